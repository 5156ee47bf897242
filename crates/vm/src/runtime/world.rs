//! All that changes while a level runs. It is plain data, so a clone is a snapshot.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::answers::Answers;
use super::arena::Arena;
use super::budget::Budget;
use super::conditions::Conditions;
use super::entities::Entities;
use super::entity_set::EntitySet;
use super::frame::{Frame, Task};
use super::heap::Heap;
use super::ids::{Handle, NameId};
use super::names::Names;
use super::random::Generator;
use super::space::{Overlap, Space};
use super::tickers::Tickers;
use super::timers::Timers;
use crate::limits::{CHAIN_DEPTH, Limits};
use crate::program::Program;
use crate::value::Value;

#[derive(Clone, Debug)]
#[repr(C)]
pub struct World {
    /// It comes first, so that the loop needs no processor register for its address.
    pub(super) budget: Budget,
    pub(super) limits: Limits,
    pub(super) now: i64,
    pub(super) generator: Generator,
    /// The outcomes that `draw` has fixed.
    pub(super) draws: VecDeque<Value>,
    pub(super) answers: Answers,

    pub(super) entities: Entities,
    /// Every entity's keys. Those of `world` start at 0.
    pub(super) arena: Arena,
    /// By class.
    pub(super) templates: Vec<Option<Box<ClassTemplate>>>,
    /// Each placed entity, or `none` if it was left out.
    pub(super) placed: Vec<Handle>,
    pub(super) heap: Heap,
    pub(super) names: Names,
    /// The program's constants, each zero until it is first needed.
    pub(super) constants: Vec<u64>,
    /// The last name and classname of each removed entity that pending work may still mention.
    pub(super) removed_names: FxHashMap<Handle, (NameId, NameId)>,

    pub(super) timers: Timers,
    pub(super) conditions: Conditions,
    pub(super) tickers: Tickers,
    pub(super) space: Space,
    /// Run-time wires and listeners, some of which may have ended unnoticed.
    pub(super) wire_count: usize,
    pub(super) next_wire: u64,
    pub(super) wants_reenter: bool,
    /// Whether the load that is under way keeps flags from before a `reenter()`.
    pub(super) has_reentered: bool,
    /// How many loads have begun since the level last came to rest.
    pub(super) loads_in_a_row: u32,
    /// How many ticks are still to begin in this run.
    pub(super) ticks_left: u64,
    /// What is left to deliver in this tick. The last comes first.
    pub(super) overlaps: Vec<Overlap>,

    /// These three are empty, or mean nothing, unless the VM runs or is paused.
    pub(super) frames: Vec<Frame>,
    pub(super) stack: Vec<u64>,
    pub(super) agenda: Vec<Task>,
    /// The value of the last command or condition that ran to its end.
    pub(super) answer: Option<Value>,
    /// Whether a command has yet to be followed by the `when`s that it has woken.
    pub(super) must_settle: bool,
    pub(super) scratch: Scratch,
}

/// What the entities of one class are made from.
#[derive(Clone, Debug, Default)]
pub struct ClassTemplate {
    /// The constant first values.
    pub slots: Vec<u64>,
    pub classname: NameId,
    /// Which of the class's constants are for other built-in keys.
    pub builtins: Vec<usize>,
    /// Places in the arena that removed entities have left.
    pub vacant: Vec<u32>,
    /// The class's entities and its subclasses', once queries have asked for them.
    pub members: Option<EntitySet>,
    pub has_been_listed: bool,
}

/// Buffers that are kept only so that a steady tick allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub entities: Vec<Handle>,
    pub descendants: Vec<Handle>,
    pub overlaps: Vec<Overlap>,
    pub slots: Vec<u64>,
    pub bytes: Vec<u8>,
    pub args: Vec<Value>,
}

impl World {
    /// A world with nothing in it, not even `world`. [`Driver::load`](super::Driver::load) fills it.
    pub fn new(program: &Program, seed: u64, mut limits: Limits) -> Self {
        limits.chain_depth = limits.chain_depth.min(CHAIN_DEPTH);
        let mut heap = Heap::new(&limits);
        Self {
            now: 0,
            generator: Generator::new(seed),
            draws: VecDeque::new(),
            answers: Answers::default(),
            entities: Entities::default(),
            arena: Arena::default(),
            templates: vec![None; program.schema.classes.len()],
            placed: vec![Handle::NONE; program.schema.placed.len()],
            names: Names::new(&mut heap),
            heap,
            constants: vec![],
            removed_names: FxHashMap::default(),
            timers: Timers::default(),
            conditions: Conditions::default(),
            tickers: Tickers::default(),
            space: Space::default(),
            wire_count: 0,
            next_wire: 1,
            wants_reenter: false,
            has_reentered: false,
            loads_in_a_row: 0,
            budget: Budget::default(),
            ticks_left: 0,
            overlaps: vec![],
            frames: vec![],
            stack: vec![],
            agenda: vec![],
            answer: None,
            must_settle: false,
            scratch: Scratch::default(),
            limits,
        }
    }

    /// Whether it stands in the middle of a tick or command.
    #[inline]
    pub fn is_paused(&self) -> bool {
        !self.frames.is_empty()
    }

    /// Whether the phase that follows a command would find nothing to do.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.conditions.is_settled()
            && self.entities.removed.is_empty()
            && !(self.wants_reenter || self.must_settle || self.is_loading())
    }

    /// From the start of a load until it has settled.
    #[inline]
    pub fn is_loading(&self) -> bool {
        self.loads_in_a_row > 0
    }

    /// Whether no later tick could change anything.
    pub fn is_idle(&self) -> bool {
        !self.timers.any_queued()
            && self.tickers.is_empty()
            && self.space.is_idle()
            && !self.conditions.awaits_time(&self.timers)
            && !self.wants_reenter
    }

    /// Roughly what a clone takes.
    pub fn bytes(&self) -> usize {
        /// An entity's record, and its share of names, space and wires.
        const ENTITY: usize = 128;
        self.heap.size()
            + self.entities.count() * ENTITY
            + self.timers.bytes()
            + self.wire_count * 64
    }
}
