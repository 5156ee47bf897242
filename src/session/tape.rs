//! Playing a game's recording. While time passes, the game's steps are done at their ticks, until a
//! command changes the level. Going back to before that command takes the recording up again.

use std::sync::Arc;

use super::history::{Hosting, Moment, Move};
use super::{CommandError, Console, Files, Result, Session, Settings};
use crate::api::Options;
use crate::replay::{Replay, Step, checksum, compile_command};
use crate::runtime::{Call, Handle};
use crate::save::Save;
use crate::value::Value;

#[derive(Default)]
pub struct Tape {
    pub steps: Vec<Arc<Step>>,
    cues: Vec<Cue>,
    /// The ticks after the last cue.
    ticks: i64,
    /// How many answers there are, and how many of them belong to steps that have come.
    answers: u64,
    settled_answers: u64,
    /// Where a command has changed the level.
    pub left_at: Option<Moment>,
    has_drifted: bool,
    /// The value of the last command of an attached debugger.
    pub value: Option<Value>,
    outer: Options,
    release: String,
}

/// A step that is an entry of the history.
struct Cue {
    step: Arc<Step>,
    /// The ticks between the cue before and this one.
    ticks: i64,
    answers_before: u64,
}

impl<'a> Session<'a> {
    /// Plays a recording to its end. At a prompt it shows only the prints and faults.
    pub fn replay(
        replay: Replay,
        settings: Settings,
        console: &'a mut dyn Console,
        files: &'a dyn Files,
    ) -> Self {
        let Replay { level, outer, release, hosts, steps } = replay;
        let is_prompt = settings.is_prompt;
        let mut session =
            Self::new(level, settings, console, files, Hosting::recorded(hosts), None);
        session.tape = Some(Tape { outer, release, ..Tape::default() });
        session.add_to_tape(steps);
        session.reporter.show_trace(!is_prompt && !session.settings().is_quiet);
        let played = session.play_cue().and_then(|_| {
            if session.world().exists(Handle::WORLD) { session.play_tape() } else { Ok(()) }
        });
        session.report_failure(played);
        session.has_quit = !session.world().exists(Handle::WORLD);
        session.reporter.show_trace(!session.settings().is_quiet);
        session.summarise();
        session.expect_what_went_wrong();
        session.journal.steps.clear();
        session
    }

    /// Says so if the end of a recording that has just been played is not as it was in the game.
    pub fn check_replay(&mut self) {
        let Some(tape) = self.tape.as_ref().filter(|_| !self.has_quit && !self.has_tape_left())
        else {
            return;
        };
        match tape.steps.last().map(|step| &**step) {
            Some(Step::End(sum))
                if sum.is_some() && *sum != checksum(self.level(), self.world()) =>
            {
                self.note_drift()
            }
            Some(Step::End(_)) => {}
            _ => self
                .console
                .note("the recording is cut short, and has been played as far as it goes"),
        }
    }

    pub(super) fn add_to_tape(&mut self, steps: Vec<Step>) {
        let Some(tape) = &mut self.tape else { return };
        for step in steps.into_iter().map(Arc::new) {
            tape.steps.push(step.clone());
            let answer = match &*step {
                Step::Answer(_, _, result) => Some(Ok(result.0.clone())),
                Step::Failure(_, _, why) => Some(Err(why.clone())),
                Step::Tick(count) => {
                    tape.ticks = tape.ticks.saturating_add((*count).into());
                    None
                }
                Step::End(_) => None,
                _ => {
                    let ticks = std::mem::take(&mut tape.ticks);
                    tape.cues.push(Cue { step, ticks, answers_before: tape.settled_answers });
                    None
                }
            };
            match answer {
                Some(answer) => {
                    self.history.hosting.add_answer(tape.answers, answer);
                    tape.answers += 1;
                }
                None => tape.settled_answers = tape.answers,
            }
        }
        self.history.hosting.end_answers(tape.answers);
    }

    /// The recording, unless a command has changed the level by now.
    pub(super) fn tape(&self) -> Option<&Tape> {
        self.tape.as_ref().filter(|tape| tape.left_at.is_none_or(|left| self.history.now() <= left))
    }

    /// A command is about to change the level, so the game's later steps and answers do not apply.
    pub(super) fn leave_tape(&mut self) {
        if self.has_tape_left() {
            self.console.note("this leaves the recording; `undo` returns to it");
        }
        if self.tape().is_some()
            && let Some(tape) = &mut self.tape
        {
            tape.left_at = Some(self.history.now());
            self.history.end_answers_here();
        }
    }

    /// Time is about to pass, so a change that has been gone back over is forgotten.
    pub(super) fn rejoin_tape(&mut self) {
        if self.tape().is_some_and(|tape| tape.left_at.is_some())
            && let Some(tape) = &mut self.tape
        {
            tape.left_at = None;
            self.history.forget_future();
            self.history.hosting.end_answers(tape.answers);
        }
    }

    /// The tick of the next cue, with that, or else the tick at which the recording ends.
    fn next_on_tape(&self) -> Option<(i64, Option<&Cue>)> {
        let (tape, (played, since)) = (self.tape()?, self.history.marks_before(self.history.now()));
        let cue = tape.cues.get(played);
        Some((since.saturating_add(cue.map_or(tape.ticks, |cue| cue.ticks)), cue))
    }

    pub(super) fn is_cue_due(&self) -> bool {
        self.next_on_tape().is_some_and(|(tick, cue)| cue.is_some() && tick <= self.now())
    }

    /// How far plain ticks may run.
    pub(super) fn next_tick_on_tape(&self) -> Option<i64> {
        self.next_on_tape().map(|next| next.0).filter(|&tick| tick > self.now())
    }

    pub(super) fn has_tape_left(&self) -> bool {
        self.next_on_tape().is_some_and(|(tick, cue)| cue.is_some() || tick > self.now())
    }

    /// True if a stop holds. If the step cannot be done, the recording ends before it.
    pub(super) fn play_cue(&mut self) -> Result<bool> {
        let Some((_, Some(cue))) = self.next_on_tape() else { return Ok(false) };
        let step = cue.step.clone();
        if cue.answers_before != self.history.calls() {
            self.note_drift();
        }
        let played = self.history.marks_before(self.history.now()).0;
        self.play_step(&step, played == 0).inspect_err(|_| {
            self.console.note(&format!("the recording cannot be played past tick {}", self.now()));
            self.attached = None;
            if let Some(tape) = &mut self.tape {
                tape.ticks = tape.cues.drain(played..).next().map_or(0, |cue| cue.ticks);
                tape.has_drifted = true;
            }
        })
    }

    fn play_step(&mut self, step: &Arc<Step>, is_first: bool) -> Result<bool> {
        let action = match &**step {
            Step::Start if is_first => Move::Load,
            Step::Load { save, force, continues } => {
                let save = Save::read(&save.0, self.world().limits());
                let save = save.map_err(|error| self.replay_error(error))?;
                return self
                    .load_as_game(&save, None, *force, *continues && !is_first)
                    .map(|()| false);
            }
            _ if is_first || matches!(**step, Step::Start) => {
                return Err(
                    self.replay_error("the recording is damaged: its start is out of place")
                );
            }
            Step::Reload { level, force } => {
                let outer = self.tape.as_ref().map(|tape| tape.outer.clone()).unwrap_or_default();
                let edited = level.compile(&outer).map_err(|error| self.replay_error(error))?;
                let save =
                    Save::of(self.level(), self.world()).map_err(|e| self.replay_error(e))?;
                let build = Some(Arc::unwrap_or_clone(edited.build));
                return self.load_as_game(&save, build, *force, true).map(|()| false);
            }
            Step::Command(text) => {
                let (level, world) = self.history.level_and_world();
                let (function, command) =
                    compile_command(level, world, text).map_err(CommandError)?;
                let roles = Call::at_top_level(function).roles;
                Move::Call { function, roles, args: vec![], command }
            }
            _ => Move::Game(step.clone()),
        };
        let was_stepping = self.reporter.is_stepping;
        self.reporter.is_stepping |=
            self.is_asking() && matches!(**step, Step::Command(_) | Step::Do(_));
        self.history.mark();
        let is_command = action.command().is_some();
        let may_stop = self.stops.is_any() && action.may_pause();
        let (outcome, value) = self.perform_with(action, may_stop);
        if let Some(tape) = self.tape.as_mut().filter(|_| is_command) {
            tape.value = value;
        }
        let has_stopped = self.finish(outcome);
        self.reporter.is_stepping = was_stepping;
        has_stopped
    }

    pub(super) fn replay_error(&mut self, why: impl ToString) -> CommandError {
        self.at = self.add_typed("replay".into());
        self.error("replay", why.to_string()).into()
    }

    fn note_drift(&mut self) {
        let now = self.now();
        let Some(tape) = self.tape.as_mut().filter(|tape| !tape.has_drifted) else { return };
        tape.has_drifted = true;
        self.failures.failed_commands += 1;
        self.console.note(&format!(
            "by tick {now} the replay differs from what happened in the game, which had Tickwire {}; \
             another release, a lower `--limit` or an edit of the recording can cause that",
            crate::value::escape::one_line(&tape.release)
        ));
    }
}
