//! Which code has run on which entity, and when last, found by replaying the whole history.

use rustc_hash::FxHashMap;

use crate::level::Level;
use crate::program::{Function, Pc};
use crate::runtime::{Event, EventKind, Handle, World};
use crate::session::history::History;
use crate::session::{Console, Witness};
use crate::syntax::Span;

/// A part of a function, counted from its start, so that it outlasts an edit elsewhere.
type Part = (u32, u32);

#[derive(Default)]
pub struct Past {
    /// By the function's name and the entity's id.
    runs: FxHashMap<(String, u32), FxHashMap<Part, i64>>,
    /// By the entity's id and the name of an input or output.
    messages: FxHashMap<(u32, String), i64>,
}

impl Past {
    pub fn of(history: &History, console: &dyn Console) -> Self {
        let mut past = Self::default();
        for stretch in history.stretches().take_while(|_| !console.is_interrupted()) {
            let mut hits = Hits { console, last: FxHashMap::default(), past: &mut past };
            stretch.replay(&mut hits);
            let program = &stretch.level.program;
            for ((pc, entity), tick) in hits.last {
                let (function, span) = (program.function_at(pc), program.sites[pc as usize].span);
                let Some(function) = function else { continue };
                let parts = past.runs.entry((function.name.clone(), entity)).or_default();
                let last = parts.entry(part(function, span)).or_insert(tick);
                *last = tick.max(*last);
            }
        }
        past
    }

    /// The last tick at which any of some code ran. Without a span, any of the function.
    pub fn ran(&self, function: &Function, entity: Handle, span: Option<Span>) -> Option<i64> {
        let (start, end) = span.map_or((0, u32::MAX), |span| part(function, span));
        let parts = self.runs.get(&(function.name.clone(), entity.id()))?;
        parts.iter().filter(|(part, _)| start <= part.0 && part.1 <= end).map(|run| *run.1).max()
    }

    /// The last tick at which an entity took that input, or emitted that output.
    pub fn message(&self, entity: Handle, name: &str) -> Option<i64> {
        self.messages.get(&(entity.id(), name.to_owned())).copied()
    }
}

fn part(function: &Function, span: Span) -> Part {
    (span.start.wrapping_sub(function.span.start), span.end.wrapping_sub(function.span.start))
}

struct Hits<'a> {
    console: &'a dyn Console,
    last: FxHashMap<(Pc, u32), i64>,
    past: &'a mut Past,
}

impl Witness for Hits<'_> {
    fn event(&mut self, _: &Level, event: &Event) {
        let (entities, name) = match &event.kind {
            EventKind::Fire { matches, input, .. } => (matches.as_slice(), input),
            EventKind::Emit { entity, output, .. } => (std::slice::from_ref(entity), output),
            _ => return,
        };
        for entity in entities {
            let last = self.past.messages.entry((entity.id(), name.clone())).or_insert(event.tick);
            *last = event.tick.max(*last);
        }
    }

    fn instruction(&mut self, _: &Level, world: &World, pc: Pc) -> bool {
        self.last.extend(world.frames.last().map(|frame| ((pc, frame.this.id()), world.now)));
        false
    }

    fn should_stop(&mut self, _: &World) -> bool {
        self.console.is_interrupted()
    }
}
