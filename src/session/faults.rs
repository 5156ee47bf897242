//! Keeps a fault that comes again and again from flooding the output, or from going on for ever.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Console, error_of, trace};
use crate::check::counted;
use crate::limits::Limit;
use crate::program::FnKind;
use crate::runtime::{Event, EventKind, FaultKind, World};
use crate::syntax::{Diagnostic, DiagnosticKind, FileKind, Sources, Span};

/// The trace shows one fault this many times in a command, and then only counts it.
const REPEATS_SHOWN: usize = 10;
/// Different faults that are explained in full. The rest are counted together.
const FAULTS_EXPLAINED: usize = 50;
/// A run with no stated length ends after this many ticks with a fault.
const FAULTY_TICKS: usize = 20;
/// Any run ends after this many ticks with more faults than the engine reports.
const FLOODED_TICKS: usize = 12;
/// Or after this many, if the last had [`COSTLY_FAULTS`]. Such a tick takes long.
const COSTLY_TICKS: usize = 3;
const COSTLY_FAULTS: u32 = 100_000;

/// The faults since the last summary.
#[derive(Default)]
pub struct FaultCounts {
    kinds: IndexMap<Trouble, Repeats, FxBuildHasher>,
    /// Those that came after `kinds` was full.
    others: usize,
    /// Whether some were not even reported.
    pub has_gaps: bool,
}

/// Faults are the same if they have one place, one limit and, in a library, one entity.
type Trouble = (Option<Span>, Option<Limit>, Option<String>);

struct Repeats {
    count: usize,
    in_command: usize,
    first_message: String,
}

/// How much of a fault is worth printing.
#[derive(PartialEq)]
pub enum Detail {
    Explanation,
    Line,
    Nothing,
}

impl FaultCounts {
    /// A command's trace does not depend on what was traced before it, so it is the same after a
    /// rewind or a load.
    pub fn begin_command(&mut self) {
        for repeats in self.kinds.values_mut() {
            repeats.in_command = 0;
        }
    }

    pub fn add(&mut self, sources: &Sources, event: &Event, message: &str) -> Detail {
        let EventKind::Fault { kind, chain, .. } = &event.kind else { return Detail::Nothing };
        // Room that has run out is one trouble, whichever line asks for more.
        let span = event.span.filter(|_| !is_out_of_room(*kind));
        // A library's line serves many entities, and each that is set up wrongly is a mistake of its own.
        let is_library = span.is_some_and(|span| sources.file(span.file).kind == FileKind::Library);
        let link = chain.first().filter(|_| is_library && *kind == FaultKind::Code);
        let kind = (span, limit_of(*kind), link.map(|link| link.entity.clone()));
        if self.kinds.len() >= FAULTS_EXPLAINED && !self.kinds.contains_key(&kind) {
            self.others += 1;
            return Detail::Nothing;
        }
        let first = || Repeats { count: 0, in_command: 0, first_message: message.into() };
        let repeats = self.kinds.entry(kind).or_insert_with(first);
        repeats.count += 1;
        repeats.in_command += 1;
        match repeats {
            Repeats { count: 1, .. } => Detail::Explanation,
            Repeats { in_command: ..=REPEATS_SHOWN, .. } => Detail::Line,
            _ => Detail::Nothing,
        }
    }

    /// Says how often each was repeated, and starts afresh.
    pub fn summarise(&mut self, console: &mut dyn Console) {
        let Self { kinds, others, has_gaps } = std::mem::take(self);
        let bound = if has_gaps { "at least " } else { "" };
        for Repeats { count, first_message, .. } in kinds.values().filter(|kind| kind.count > 1) {
            console.note(&format!("this fault came {bound}{count} times: {first_message}"));
        }
        if others > 0 {
            console.note(&format!("{bound}{} not shown", counted(others, "more fault")));
        }
    }
}

/// Counts the ticks of one command that have gone wrong, so that a level that has run away can be
/// ended.
#[derive(Default)]
pub struct FaultyTicks {
    is_open_ended: bool,
    last_faulty_tick: Option<i64>,
    faulty_ticks: usize,
    flooded_ticks: usize,
}

impl FaultyTicks {
    pub fn new(is_open_ended: bool) -> Self {
        Self { is_open_ended, ..Self::default() }
    }

    pub fn fault(&mut self, tick: i64) {
        if self.last_faulty_tick != Some(tick) {
            self.last_faulty_tick = Some(tick);
            self.faulty_ticks += 1;
        }
    }

    pub fn flood(&mut self) {
        self.flooded_ticks += 1;
    }

    pub fn should_give_up(&self, world: &World) -> bool {
        self.flooded_ticks >= FLOODED_TICKS
            || self.flooded_ticks >= COSTLY_TICKS && world.budget().faults >= COSTLY_FAULTS
            || self.is_open_ended && self.faulty_ticks >= FAULTY_TICKS
    }
}

fn limit_of(kind: FaultKind) -> Option<Limit> {
    if let FaultKind::Limit(limit) = kind { Some(limit) } else { None }
}

fn is_out_of_room(kind: FaultKind) -> bool {
    !matches!(
        limit_of(kind),
        None | Some(Limit::ChainDepth | Limit::CallDepth | Limit::StepsPerTick)
    )
}

/// Prints a fault with its source line, and the chain that led to it.
pub fn explain(console: &mut dyn Console, sources: &Sources, event: &Event, message: &str) {
    let message = format!("{message} (at tick {})", event.tick);
    let EventKind::Fault { kind, chain, omitted, .. } = &event.kind else { return };
    let limit = limit_of(*kind);
    let Some(span) = event.span else {
        let hint = limit.map(|limit| format!("; {}", limit.hint()));
        return console.note(&format!("fault: {message}{}", hint.unwrap_or_default()));
    };
    let mut lines = vec![];
    for link in chain {
        let word = if lines.is_empty() { "in" } else { "from" };
        let place = trace::place(sources, link.span);
        let is_typed = sources.file(link.span.file).kind == FileKind::Command;
        lines.push(if is_typed && matches!(link.kind, FnKind::Command | FnKind::Wire) {
            format!("{word} a command ({place})")
        } else {
            format!("{word} {} of {} ({place})", link.function, link.entity)
        });
    }
    if *omitted > 0 {
        lines.insert(chain.len() / 2, format!("... {omitted} more ..."));
    }
    let hint = (!lines.is_empty()).then(|| lines.join("\n"));
    let error = error_of(DiagnosticKind::Fault, "fault", span, message);
    console.report(sources, &[Diagnostic { hint, limit, ..error }]);
}
