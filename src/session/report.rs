//! Decides what of a run is printed, and remembers what `expect` may ask about.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde_json::{Value as Json, json};

use super::command::Word;
use super::play::Health;
use super::{Console, Result, Session, Settings, pattern, trace};
use crate::check::counted;
use crate::runtime::{Event, EventKind, Link};
use crate::syntax::{Diagnostic, Sources, Span};
use crate::value::escape::printable;

/// The trace shows one fault this many times, and then only counts it.
const REPEATS_SHOWN: usize = 10;
/// Different faults that are explained in full. The rest are counted together.
const FAULTS_EXPLAINED: usize = 50;
/// The bytes of trace that `expect trace` can look back over.
const RECENT_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq)]
enum Filter {
    All,
    Nothing,
    Pattern(String),
}

pub struct Reporter {
    settings: Settings,
    filter: Filter,
    /// Whether events are shown whatever the filter says.
    pub is_stepping: bool,
    /// Whether writes and changes of state are not.
    pub is_hushed: bool,
    /// Whether the console has one, which needs every event.
    pub has_witness: bool,
    pub health: Health,
    bytes_left: usize,
    /// Each by its place and its message without digits, with its count and first wording.
    repeats: IndexMap<(Option<Span>, String), Repeats, FxBuildHasher>,
    /// Every fault so far, claimed or not.
    pub faults: usize,
    claimed: usize,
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
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            filter: if settings.is_quiet { Filter::Nothing } else { Filter::All },
            is_stepping: false,
            is_hushed: false,
            has_witness: false,
            health: Health::default(),
            bytes_left: settings.trace_limit,
            repeats: IndexMap::default(),
            faults: 0,
            claimed: 0,
            recent: Recent::default(),
        }
    }

    pub fn is_tracing(&self) -> bool {
        self.settings.keeps_trace || self.filter != Filter::Nothing && self.bytes_left > 0
    }

    pub fn unclaimed_faults(&self) -> usize {
        self.faults - self.claimed
    }

    pub fn claim_faults(&mut self, count: usize) {
        self.claimed += count;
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
                filter => *filter == Filter::All,
            };
        let is_change = matches!(event.kind, EventKind::Set { .. } | EventKind::State { .. });
        let is_shown = is_shown && self.bytes_left > 0 && !(self.is_hushed && is_change);
        let line = if self.settings.is_json { trace::json(event, sources) } else { line };
        match &event.kind {
            EventKind::Fault { message, chain, omitted } => {
                self.health.fault(event.tick);
                let Repeats { count, in_command, .. } = *self.count_fault(event.span, message);
                if in_command <= REPEATS_SHOWN && (is_shown || self.settings.is_json) {
                    console.result(&line);
                }
                if count == 1 {
                    explain(console, sources, event, message, chain, *omitted);
                }
            }
            _ if is_shown => self.emit(console, &line),
            EventKind::Print(_) if self.settings.is_json => console.result(&line),
            EventKind::Print(text) => console.result(&printable(&text.to_str())),
            _ => {}
        }
    }

    fn emit(&mut self, console: &mut dyn Console, line: &str) {
        console.result(line);
        self.bytes_left = self.bytes_left.saturating_sub(line.len() + 1);
        if self.bytes_left == 0 {
            let limit = self.settings.trace_limit >> 20;
            console.note(&format!(
                "the trace has reached its limit of {limit} MB; only prints and faults follow"
            ));
        }
    }

    /// A command's trace does not depend on what was traced before it, so it is the same after a
    /// rewind or a load.
    pub fn begin_command(&mut self) {
        let kinds = self.repeats.values_mut().filter(|repeats| !repeats.message.is_empty());
        kinds.for_each(|repeats| repeats.in_command = 0);
    }

    fn count_fault(&mut self, span: Option<Span>, message: &str) -> &Repeats {
        self.faults += 1;
        let message = trace::clip(message.to_owned(), 1000);
        let mut kind = (span, message.replace(|c: char| c.is_ascii_digit(), ""));
        let mut first = Repeats { count: 0, in_command: 0, message: message.clone() };
        if self.repeats.len() >= FAULTS_EXPLAINED && !self.repeats.contains_key(&kind) {
            kind = (None, String::new());
            first =
                Repeats { count: REPEATS_SHOWN, in_command: REPEATS_SHOWN, message: String::new() };
        }
        let is_room = self.recent.faults.len() < 1000 || self.recent.faults.contains_key(&message);
        *self.recent.faults.entry(if is_room { message } else { String::new() }).or_default() += 1;

        let repeats = self.repeats.entry(kind).or_insert(first);
        repeats.count += 1;
        repeats.in_command += 1;
        repeats
    }

    pub fn summarise(&mut self, console: &mut dyn Console) {
        for (_, Repeats { count, message, .. }) in
            self.repeats.drain(..).filter(|kind| kind.1.count > 1)
        {
            console.note(&match message.as_str() {
                "" => format!("{} not shown", counted(count - REPEATS_SHOWN, "more fault")),
                _ => format!("this fault came {count} times: {message}"),
            });
        }
        self.bytes_left = self.settings.trace_limit;
    }

    pub fn reply(&mut self, console: &mut dyn Console, tick: i64, text: &str) {
        self.answer(console, tick, text, ("reply", json!({ "text": text })));
    }

    /// Prints an answer as this text, or as this kind of JSON event.
    pub fn answer(&mut self, console: &mut dyn Console, tick: i64, text: &str, json: (&str, Json)) {
        let text = match self.settings.is_json {
            true => trace::json_line(tick, json.0, &json.1).into(),
            false => printable(text),
        };
        if self.settings.is_quiet { console.aside(&text) } else { console.result(&text) }
    }
}

impl Recent {
    fn keep(&mut self, line: &str) {
        if self.lines.len() > RECENT_BYTES {
            let half = self.lines.as_bytes()[RECENT_BYTES / 2..].iter().position(|&b| b == b'\n');
            self.lines.drain(..=RECENT_BYTES / 2 + half.unwrap_or(0));
            self.has_gaps = true;
        }
        self.lines.extend([line, "\n"]);
    }
}

/// A fault with its source line, and the chain that led to it.
fn explain(
    console: &mut dyn Console,
    sources: &Sources,
    event: &Event,
    message: &str,
    chain: &[Link],
    omitted: usize,
) {
    let message = format!("{} (at tick {})", trace::clip(message.to_owned(), 1000), event.tick);
    let Some(span) = event.span else { return console.note(&format!("fault: {message}")) };
    let describe = |link: &Link| match link.function.as_str() {
        name if name.split('#').next() == Some("command") => {
            format!("a command ({})", trace::place(sources, link.span))
        }
        name => format!("{name} of {} ({})", link.entity, trace::place(sources, link.span)),
    };
    let mut lines: Vec<_> = chain.iter().map(|link| format!("from {}", describe(link))).collect();
    if let Some(first) = lines.first_mut() {
        first.replace_range(.."from".len(), "in");
    }
    if omitted > 0 {
        lines.insert(chain.len() / 2, format!("... {omitted} more ..."));
    }
    let hint = (!lines.is_empty()).then(|| lines.join("\n"));
    console.diagnostics(
        sources,
        &[Diagnostic { hint, ..Diagnostic::error(super::FAULT, span, message) }],
    );
}

impl Session<'_> {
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

/// How often one kind of fault has come.
struct Repeats {
    count: usize,
    in_command: usize,
    message: String,
}
