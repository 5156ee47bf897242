//! Follows an event back to its first cause, by replaying the past from its end backwards.

use super::causes::{Latest, Node, NodeKind, Origin, Tracker};
use super::history::{History, Segment};
use super::table::table;
use super::{Console, trace};
use crate::compile::Level;

/// A very long chain keeps this many links at each end.
const CHAIN_END: usize = 30;

#[derive(Default)]
pub struct Chain {
    /// A row of a table for each. The first cause comes first.
    pub steps: Vec<Vec<String>>,
    /// How many are left out after the first [`CHAIN_END`].
    omitted: usize,
    /// Whether the history ends, or the user interrupted, before the first cause.
    pub is_cut: bool,
}

impl Chain {
    pub fn of(mut wanted: Latest, history: &History, console: &dyn Console) -> Self {
        let mut chain = Self::default();
        let mut latest_first = std::collections::VecDeque::new();
        let (mut tracker, mut later) = (Tracker::default(), None::<Segment>);
        for segment in history.segments() {
            tracker = tracker.seeking(&wanted);
            let end = segment.replay(&mut tracker, console);
            if console.is_interrupted() {
                break;
            }
            // A reload gives first values without an event.
            if let Some(later) = later.filter(|later| !std::ptr::eq(later.level, segment.level))
                && wanted.subject_in(later.level, later.world)
                    != wanted.subject_in(segment.level, &end)
            {
                latest_first.push_back(vec![tick_cell(end.now()), "the level is reloaded".into()]);
                chain.is_cut = false;
                break;
            }
            let mut origin = tracker.find(wanted);
            while let Origin::Known(node) = origin {
                latest_first.push_back(node.step(segment.level));
                if latest_first.len() > 2 * CHAIN_END {
                    latest_first.remove(CHAIN_END);
                    chain.omitted += 1;
                }
                origin = node.origin.clone();
            }
            match origin {
                Origin::Earlier(Latest::Trigger { tick, state: None, .. })
                    if segment.world.now() < tick - 1 => {}
                Origin::Earlier(earlier) => {
                    wanted = earlier;
                    chain.is_cut = !history.is_whole();
                    later = Some(segment);
                    continue;
                }
                Origin::Known(_) | Origin::Nothing => {}
            }
            chain.is_cut = false;
            break;
        }
        chain.is_cut |= console.is_interrupted();
        chain.steps = latest_first.into_iter().rev().collect();
        chain
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = table(self.steps.clone());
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
    fn step(&self, level: &Level) -> Vec<String> {
        let sources = &level.sources;
        let (text, span) = match &self.what {
            NodeKind::Event(event) => (trace::text(event, sources), event.span),
            NodeKind::Start => ("the level starts".into(), None),
            NodeKind::Tick(entity, span) => (format!("{entity} runs OnTick"), Some(*span)),
            NodeKind::Command(span) => {
                (format!("the command {}", trace::quote(sources, *span)), None)
            }
            NodeKind::Wait(entity, span) => {
                (format!("{entity} runs {}", trace::quote(sources, *span)), Some(*span))
            }
            NodeKind::Send(entity, span) => {
                (format!("{entity} sends {}", trace::quote(sources, *span)), Some(*span))
            }
            NodeKind::Game(deed) => ((*deed).into(), None),
            NodeKind::Reentry => ("the level is entered again".into(), None),
        };
        let span = span.filter(|span| sources.typed.binary_search(&span.file).is_err());
        let place = span.map_or(String::new(), |span| trace::place(sources, span));
        vec![tick_cell(self.tick), text, place]
    }
}

fn tick_cell(number: i64) -> String {
    format!("{number:>5}")
}
