//! What has run, and what has gone wrong, found by replaying the whole history.

mod recorder;

use std::rc::Rc;

pub use recorder::replay;
use rustc_hash::FxHashMap;

use super::handler_name;
use super::index::ByTarget;
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::program::{FnId, FnKind, Function, InputId, Pc};
use crate::runtime::{FrameInfo, Handle, World};
use crate::session::trace;
use crate::syntax::Span;
use crate::value::{EntityRef, Value};

/// A point in the history, as the number of instructions before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub instructions: u64,
    pub tick: i64,
}

/// An instruction as it once ran.
pub struct Execution<'a> {
    pub time: Time,
    level: &'a Level,
    pc: Pc,
    this: EntityRef,
    caller: Option<EntityRef>,
}

#[derive(Clone)]
pub struct Change<'a> {
    pub exec: Rc<Execution<'a>>,
    pub old: Value,
    pub new: Value,
}

/// Entities are given by id, and code by name, since both outlast a reload.
type Named = (u32, String);

/// A part of a function, counted from its start, so that it outlasts an edit elsewhere.
type Part = [u32; 2];

/// What dropped a delayed fire, and when that was due.
type Cancellation<'a> = (Rc<Execution<'a>>, i64);

/// For each key, the last change that each writer has made from each value or in each direction.
pub type Changes<'a> = FxHashMap<Named, FxHashMap<(Pc, u32, Option<i64>), Change<'a>>>;

#[derive(Default)]
pub struct Past<'a> {
    /// The tick before which nothing is known, or nothing counts: that of a `load` or a `reenter()`.
    pub since: Option<i64>,
    /// By function and its length: when each part last ran.
    runs: FxHashMap<(Named, u32), Vec<(Part, Time)>>,
    /// By input or output.
    messages: FxHashMap<Named, i64>,
    pub changes: Changes<'a>,
    /// By state.
    pub exits: FxHashMap<Named, Rc<Execution<'a>>>,
    pub removals: FxHashMap<u32, Rc<Execution<'a>>>,
    /// By class, with the entity's label.
    pub last_removed: FxHashMap<String, (String, Rc<Execution<'a>>)>,
    /// By function: the tick and the message.
    pub faults: FxHashMap<(String, String), (Time, String)>,
    /// By input: when it came in a state that has no use for it, and that state.
    pub ignored: FxHashMap<Named, (i64, String)>,
    /// By input.
    pub cancelled: FxHashMap<String, ByTarget<Option<Cancellation<'a>>>>,
    /// The next three are only for the present build. This has the wait at which a `goto` ended a handler.
    pub ended_waits: FxHashMap<(u32, FnId), (Span, Rc<Execution<'a>>)>,
    pub starts: FxHashMap<(u32, FnId), Time>,
    /// The last run that did nothing at all.
    pub idle_starts: FxHashMap<(u32, FnId), Time>,
}

/// The world just as a handler began.
pub struct Snapshot<'a> {
    pub time: Time,
    pub world: World,
    pub frame: FrameInfo,
    pub changes: Changes<'a>,
}

impl Past<'_> {
    /// When some code last did what it is there for.
    pub fn ran(&self, function: &Function, entity: Handle, code: Span) -> Option<Time> {
        let [start, end] = part(function, code);
        let parts = self.runs.get(&run_key(function, entity.id()))?;
        parts.iter().filter(|(part, _)| start <= part[0] && part[1] <= end).map(|run| run.1).max()
    }

    /// The last tick at which an entity took that input, or emitted that output.
    pub fn message(&self, entity: Handle, name: &str) -> Option<i64> {
        self.messages.get(&(entity.id(), name.to_owned())).copied()
    }
}

fn run_key(function: &Function, entity: u32) -> (Named, u32) {
    ((entity, function.name.clone()), function.span.end - function.span.start)
}

fn part(function: &Function, span: Span) -> Part {
    [span.start, span.end].map(|at| at.wrapping_sub(function.span.start))
}

impl Execution<'_> {
    fn kind(&self) -> Option<FnKind> {
        Some(self.level.program.function_at(self.pc)?.kind)
    }

    /// The other entity whose fire it answered.
    fn sender(&self) -> Option<&EntityRef> {
        self.caller
            .as_ref()
            .filter(|&caller| matches!(self.kind(), Some(FnKind::Input(_))) && *caller != self.this)
    }

    /// Whether a library did it of its own accord.
    pub fn is_routine(&self) -> bool {
        self.level.code().is_library(self.level.program.sites[self.pc as usize].span)
            && self.sender().is_none()
    }
}

impl std::fmt::Display for Execution<'_> {
    /// "at tick 3, `goto Shut` in gate.Close (hall.wire:4), fired by lever,"
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (sources, site) = (&self.level.sources, &self.level.program.sites[self.pc as usize]);
        write!(f, "at tick {}, ", self.time.tick)?;
        let code = trace::quote(sources, site.span);
        if self.kind() == Some(FnKind::Command) {
            return write!(f, "the command {code}");
        }
        let handler = handler_name(self.level, site.function, self.this.label());
        write!(f, "{code} in {handler} ({})", trace::place(sources, site.span))?;
        self.sender().map_or(Ok(()), |sender| write!(f, ", fired by {sender},"))
    }
}

/// Whether an input would do nothing in an entity's present state, for want of any code.
pub fn ignores(level: &Level, world: &World, entity: Handle, input: InputId) -> bool {
    let handler = level.program.handler(world.vtable(entity), input);
    handler.and_then(|pc| level.program.site(pc)).is_none_or(|site| {
        matches!(&level.bodies[site.function.index()].code.kind, ExprKind::Block(all) if all.is_empty())
    })
}
