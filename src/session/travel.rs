//! Time travel: `back`, `seek` and `undo`, and the journal of commands that `record` writes.

use std::path::PathBuf;

use super::command::Command;
use super::history::Moment;
use super::{Result, Session, trace};
use crate::syntax::Span;
use crate::value::escape::Literal;

/// The commands that have mattered so far.
#[derive(Default)]
pub struct Journal {
    pub steps: Vec<Step>,
    changes: Vec<Change>,
    /// No change starts later than this.
    latest: Moment,
    /// Faults for which `steps` has an `expect`.
    faults: usize,
}

/// A step of a scenario that is yet to be written.
#[derive(Clone, Debug)]
pub enum Step {
    /// As it is typed.
    Command(String),
    /// Its path depends on where the scenario will lie.
    Load(PathBuf),
}

/// A command that `undo` can take back.
struct Change {
    command: String,
    before: Moment,
    steps_before: usize,
    is_travel: bool,
}

impl Session<'_> {
    pub(super) fn note_in_journal(
        &mut self,
        command: &Command,
        line: &str,
        before: Moment,
        is_ok: bool,
    ) {
        let now = self.history.now();
        let is_travel = matches!(command, Command::Back(_) | Command::Seek(_));
        let has_changed = now != before && *command != Command::Undo;
        if has_changed {
            // A new future has started, and the changes in the old one are gone.
            if !is_travel && self.journal.latest > before {
                self.journal.changes.retain(|change| change.before <= before);
            }
            self.journal.latest = if is_travel { self.journal.latest.max(before) } else { before };
            let steps_before = self.journal.steps.len();
            let command = line.to_owned();
            self.journal.changes.push(Change { command, before, steps_before, is_travel });
        }
        let is_kept = match command {
            Command::Undo => self.stops.were_ever_set(),
            // A scenario starts from the source as it is by then.
            Command::Reload { .. } => false,
            Command::Expect(_) | Command::Verify(_) => true,
            Command::Break(Some(_)) | Command::BreakAtLine { .. } | Command::Watch(_) => true,
            Command::Delete(_) | Command::DeleteAll => true,
            _ => has_changed,
        };
        if is_ok && let Command::Load { file, .. } = command {
            self.journal.steps.push(Step::Load(self.path(file)));
        } else if is_ok && is_kept {
            self.journal.steps.push(Step::Command(line.to_owned()));
        } else if !is_ok && has_changed {
            self.journal.steps.push(Step::Command(format!("tick {}", now.tick - before.tick)));
        }
        self.expect_what_went_wrong();
        // The recording itself tells the way here.
        if has_changed && self.tape().is_some() {
            self.journal.steps.clear();
        }
    }

    /// `back` does not reach across a load, so `undo` must.
    pub(super) fn note_load_by_game(&mut self) {
        let (command, before) = ("the game's load".into(), self.history.now());
        self.journal.latest = self.journal.latest.max(before);
        self.journal.changes.push(Change { command, before, steps_before: 0, is_travel: false });
    }

    /// A recorded scenario must pass, with all its faults and broken invariants.
    pub(super) fn expect_what_went_wrong(&mut self) {
        for name in self.breaches.end_command() {
            self.journal.steps.push(Step::Command(format!("expect broken {name}")));
        }
        let faults = self.reporter.faults;
        if std::mem::replace(&mut self.journal.faults, faults) != faults {
            let messages = &self.reporter.recent.faults;
            let text = messages.first().filter(|_| messages.len() == 1).map_or("", |only| only.0);
            self.journal
                .steps
                .push(Step::Command(format!("expect fault {}", Literal(text.as_bytes()))));
        }
    }

    pub(super) fn back(&mut self, amount: Option<Span>) -> Result {
        let ticks = amount.map_or(Ok(1), |amount| self.ticks(amount))?;
        let first = *self.history.ticks().start();
        if self.world().now() - ticks < first {
            self.console.note(&format!("the history starts at tick {first}"));
        }
        self.travel(self.history.end_of((self.world().now() - ticks).max(first)), "")
    }

    pub(super) fn seek(&mut self, tick: Span) -> Result {
        let (tick, known) = (self.ticks(tick)?, self.history.ticks());
        if tick < *known.start() {
            let message = format!("the history starts at tick {}", known.start());
            return Err(self.error("history", message).into());
        }
        if tick <= *known.end() {
            return self.travel(self.history.end_of(tick), "");
        }
        self.jump(self.history.end_of(*known.end()));
        self.pass(tick - known.end())
    }

    pub(super) fn undo(&mut self) -> Result {
        let change = self.journal.changes.pop().filter(|change| self.history.holds(change.before));
        let Some(Change { command, before, steps_before, is_travel }) = change else {
            return Err(self.error("history", "there is nothing to undo").into());
        };
        let first_line = trace::clip(command.lines().next().unwrap_or("").to_owned(), 60);
        self.travel(before, &format!("undid `{first_line}`; "))?;
        if !is_travel && self.journal.changes.iter().all(|earlier| earlier.before <= before) {
            self.history.forget_future();
        }
        if !self.stops.were_ever_set() {
            self.journal.steps.truncate(steps_before);
        }
        Ok(())
    }

    fn travel(&mut self, moment: Moment, preface: &str) -> Result {
        let build = self.history.build_number();
        self.jump(moment);
        if self.history.build_number() < build && preface.is_empty() {
            self.console.note("this is before the source changed; `reload` takes it up again");
        }
        let stopped = if self.world().is_paused() { ", stopped" } else { "" };
        self.reply(format!("{preface}at tick {}{stopped}", self.world().now()))
    }

    fn jump(&mut self, moment: Moment) {
        self.summarise();
        self.history.go_to(moment);
        self.plan = None;
        self.refresh_stops();
    }
}
