//! Follows an event back to its first cause, by replaying the past from its end backwards.

use super::causes::{Latest, Node, Origin, Tracker, What};
use super::history::History;
use super::table::table;
use super::{Console, trace};
use crate::level::Level;
use crate::runtime::Event;
use crate::value::EntityRef;

/// A very long chain keeps this many links at each end.
const CHAIN_END: usize = 30;

/// One step of a chain, ready to print.
pub struct Step {
    tick: i64,
    text: String,
    place: String,
}

#[derive(Default)]
pub struct Chain {
    /// The first cause comes first.
    pub steps: Vec<Step>,
    /// How many are left out after the first [`CHAIN_END`].
    omitted: usize,
    /// The last step, if it is an event.
    pub last_event: Option<Event>,
    /// Whether the history ends, or the user's patience did, before the first cause.
    pub is_cut: bool,
}

impl Chain {
    pub fn of(mut wanted: Latest, history: &History, console: &dyn Console) -> Self {
        let mut chain = Self::default();
        let mut latest_first = std::collections::VecDeque::new();
        for stretch in history.stretches() {
            let mut tracker = Tracker::new(console);
            stretch.replay(&mut tracker);
            if console.is_interrupted() {
                break;
            }
            let mut origin = tracker.find(wanted);
            while let Origin::Known(node) = origin {
                if let (What::Event(event), true) = (&node.what, latest_first.is_empty()) {
                    chain.last_event = Some(event.clone());
                }
                latest_first.push_back(node.step(stretch.level));
                if latest_first.len() > 2 * CHAIN_END {
                    latest_first.remove(CHAIN_END);
                    chain.omitted += 1;
                }
                origin = node.origin.clone();
            }
            match origin {
                Origin::Earlier(Latest::Trigger { tick, state: None, .. })
                    if stretch.world.now < tick - 1 => {}
                Origin::Earlier(earlier) => {
                    (wanted, chain.is_cut) = (earlier, !history.is_whole());
                    continue;
                }
                _ => {}
            }
            chain.is_cut = false;
            break;
        }
        chain.is_cut |= console.is_interrupted();
        chain.steps = latest_first.into_iter().rev().collect();
        chain
    }

    pub fn lines(&self) -> Vec<String> {
        let row =
            |step: &Step| vec![format!("{:>5}", step.tick), step.text.clone(), step.place.clone()];
        let mut lines = table(self.steps.iter().map(row).collect());
        if self.omitted > 0 {
            lines.insert(CHAIN_END, format!("       ... {} more ...", self.omitted));
        }
        if self.is_cut {
            lines.insert(0, "       ... what came before is not known ...".into());
        }
        lines
    }
}

impl Node {
    fn step(&self, level: &Level) -> Step {
        let sources = &level.sources;
        let (text, span) = match &self.what {
            What::Event(event) => (trace::text(event, sources), event.span),
            What::Start => ("the level starts".into(), None),
            What::Tick(entity, span) => (format!("{entity} runs OnTick"), Some(*span)),
            What::Command(span) => (format!("the command {}", trace::quote(sources, *span)), None),
            What::Delay(entity, span) => {
                let entity = entity.as_ref().map_or("", EntityRef::label);
                let is_wait = sources.text(*span).starts_with("wait");
                let verb = if is_wait { "runs" } else { "sends" };
                (format!("{entity} {verb} {}", trace::quote(sources, *span)), Some(*span))
            }
        };
        let span = span.filter(|span| sources.file(span.file).name != super::PROMPT);
        Step {
            tick: self.tick,
            text,
            place: span.map_or(String::new(), |s| trace::place(sources, s)),
        }
    }
}
