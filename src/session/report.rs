//! Decides what of a run is printed, and remembers what `expect` may ask about.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::{Value as Json, json};

use super::command::Word;
use super::faults::{self, Detail, FaultCounts, FaultyTicks};
use super::fold::Folder;
use super::{Console, Result, Session, Settings, pattern, trace};
use crate::limits::Limit;
use crate::runtime::{Event, EventKind, FaultKind};
use crate::syntax::Sources;
use crate::value::escape::printable;

/// The bytes of trace that `expect trace` can look back over.
const RECENT_BYTES: usize = 64 << 20;
/// The different messages that `expect fault` can tell apart.
const RECENT_FAULTS: usize = 1000;
/// The characters of a fault's message that are kept.
const LONGEST_FAULT: usize = 1000;

#[derive(Clone, Default, PartialEq)]
enum Filter {
    #[default]
    All,
    Nothing,
    Pattern(String),
}

#[derive(Default)]
pub struct Reporter {
    pub settings: Settings,
    filter: Filter,
    /// Whether events are shown whatever the filter says.
    pub is_stepping: bool,
    /// Whether writes and changes of state are not.
    pub hides_changes: bool,
    /// Whether the command is `why` or `whynot`, whose answer is a result of a quiet run too.
    pub is_question: bool,
    pub faulty_ticks: FaultyTicks,
    pub folder: Folder,
    trace_size: usize,
    bytes_left: usize,
    pub fault_counts: FaultCounts,
    /// Every fault so far, claimed or not.
    pub faults: usize,
    /// Those that no `expect fault` has claimed.
    pub unclaimed_faults: usize,
    pub recent: Recent,
}

/// What has happened since the last `expect`.
#[derive(Default)]
pub struct Recent {
    pub lines: String,
    /// Whether some lines are missing.
    pub has_gaps: bool,
    /// How often each message came.
    pub faults: IndexMap<String, usize, FxBuildHasher>,
}

impl Reporter {
    pub fn new(settings: Settings, trace_size: usize) -> Self {
        let filter = if settings.is_quiet { Filter::Nothing } else { Filter::All };
        Self { settings, filter, trace_size, bytes_left: trace_size, ..Self::default() }
    }

    pub fn show_trace(&mut self, is_on: bool) {
        self.filter = if is_on { Filter::All } else { Filter::Nothing };
    }

    pub fn is_tracing(&self) -> bool {
        self.settings.keeps_trace
            || self.is_stepping
            || self.filter != Filter::Nothing && self.bytes_left > 0
    }

    pub fn event(&mut self, console: &mut dyn Console, sources: &Sources, event: &Event) {
        let is_kept = self.settings.keeps_trace || self.settings.is_prompt;
        let needs_text = is_kept || !self.settings.is_json || self.filter != Filter::All;
        let line = if needs_text { trace::line(event, sources) } else { String::new() };
        if is_kept {
            self.recent.keep(&line);
        }
        let is_shown = self.is_stepping && !self.settings.is_quiet
            || match &self.filter {
                Filter::Pattern(pattern) => pattern::contains(&line, pattern),
                Filter::All => true,
                Filter::Nothing => false,
            };
        let is_change = matches!(event.kind, EventKind::Set { .. } | EventKind::State { .. });
        let is_shown = is_shown && self.bytes_left > 0 && !(self.hides_changes && is_change);
        let line = if self.settings.is_json { trace::json(event, sources) } else { line };
        match &event.kind {
            EventKind::Fault { kind: FaultKind::Flood, .. } => {
                self.faulty_ticks.flood();
                self.fault_counts.has_gaps = true;
            }
            EventKind::Fault { message, .. } => {
                self.folder.flush(console);
                let message = trace::clip(message.clone(), LONGEST_FAULT);
                self.faults += 1;
                self.unclaimed_faults += 1;
                self.faulty_ticks.fault(event.tick);
                self.recent.keep_fault(&message);
                let detail = self.fault_counts.add(sources, event, &message);
                if detail != Detail::Nothing && (is_shown || self.settings.is_json) {
                    console.show(sources, event, &line);
                }
                if detail == Detail::Explanation {
                    faults::explain(console, sources, event, &message);
                }
            }
            _ if is_shown => self.emit(console, sources, event, &line),
            EventKind::Print(_) if self.settings.is_json => console.result(&line),
            EventKind::Print(text) => {
                self.folder.flush(console);
                console.show(sources, event, &printable(&text.to_str()));
            }
            _ => {}
        }
    }

    fn emit(&mut self, console: &mut dyn Console, sources: &Sources, event: &Event, line: &str) {
        if self.settings.folds_chains && !self.settings.is_json && !self.is_stepping {
            self.folder.add(console, event, line);
        } else {
            console.show(sources, event, line);
        }
        self.bytes_left = self.bytes_left.saturating_sub(line.len() + 1);
        if self.bytes_left == 0 {
            self.folder.flush(console);
            let (limit, hint) = (self.trace_size, Limit::TraceSize.hint());
            console.note(&format!(
                "the trace has reached its limit of {limit} bytes; only prints and faults follow; {hint}"
            ));
        }
        // At the prompt, `expect trace` sees only what is traced.
        if console.is_closed() && !self.settings.is_prompt {
            self.bytes_left = 0;
        }
    }

    pub fn summarise(&mut self, console: &mut dyn Console) {
        self.fault_counts.summarise(console);
        self.bytes_left = self.trace_size;
    }
}

impl Recent {
    fn keep_fault(&mut self, message: &str) {
        let is_room = self.faults.len() < RECENT_FAULTS || self.faults.contains_key(message);
        *self.faults.entry(if is_room { message } else { "" }.into()).or_default() += 1;
    }

    fn keep(&mut self, line: &str) {
        if self.lines.len() > RECENT_BYTES {
            let half = self.lines.as_bytes()[RECENT_BYTES / 2..].iter().position(|&b| b == b'\n');
            self.lines.drain(..=RECENT_BYTES / 2 + half.unwrap_or(0));
            self.has_gaps = true;
        }
        self.lines.extend([line, "\n"]);
    }
}

impl Session<'_> {
    /// Prints what a verb has to say.
    pub(super) fn reply(&mut self, text: impl AsRef<str>) -> Result {
        self.reply_as(text.as_ref(), "reply", json!({ "text": text.as_ref() }));
        Ok(())
    }

    /// Prints an answer as this text, or as this kind of JSON event.
    pub(super) fn reply_as(&mut self, text: &str, kind: &str, fields: Json) {
        let text = if self.settings().is_json {
            trace::json_line(self.world().now(), kind, &fields).into()
        } else {
            printable(text)
        };
        let is_aside = self.settings().is_quiet && !self.reporter.is_question;
        if is_aside { self.console.aside(&text) } else { self.console.result(&text) }
    }

    pub(super) fn choose_trace(&mut self, choice: Option<&Word>) -> Result {
        let Some(choice) = choice else {
            return self.reply(match &self.reporter.filter {
                Filter::All => "the trace is on".into(),
                Filter::Nothing => "the trace is off".into(),
                Filter::Pattern(pattern) => format!("the trace shows the lines with `{pattern}`"),
            });
        };
        self.reporter.filter = match choice.text.as_str() {
            "on" if !choice.is_quoted => Filter::All,
            "off" if !choice.is_quoted => Filter::Nothing,
            pattern => Filter::Pattern(pattern.to_owned()),
        };
        Ok(())
    }
}
