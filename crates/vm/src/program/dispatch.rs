//! The tables through which inputs, outputs and methods find their code.

use std::num::NonZero;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{InputId, MethodId, OutputId, Pc, Program, StateId};
use crate::id::define_id;
use crate::value::ClassId;

define_id!(VtableId => Vtable);

/// How an entity of one class behaves in one state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vtable {
    pub class: ClassId,
    /// `None` in a class's root vtable.
    pub state: Option<StateId>,
    /// How many states it is in.
    pub depth: u16,
    pub root: VtableId,
    /// The vtable of the state around this one.
    pub outer: VtableId,
    /// The vtable in which entering this one ends, after each first inner state.
    pub leaf: VtableId,
    pub inputs: Table,
    /// Gives places in [`Program::responders`].
    pub reactions: Table,
    pub methods: Table,
    pub ticks: bool,
    /// Whether its class has a history state.
    pub has_history: bool,
    /// Its `OnEnter`, if it has exactly one.
    pub only_entry: Option<NonZero<Pc>>,
    /// Its `OnTick`, if it has exactly one.
    pub only_tick: Option<Tick>,
}

#[derive(Clone, Copy, Debug)]
pub struct Tick {
    pub pc: Pc,
    /// How many states it is written in.
    pub depth: u16,
    /// Unless it may use another entity's keys, change a flag, or run others' code.
    pub group: Option<Group>,
}

/// The number of an `OnTick` that entities may run together. Only the first 255 in a level get one.
pub type Group = NonZero<u8>;
/// An `OnTick` that needs more registers is in no group.
pub const GROUP_REGISTERS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct ClassLayout {
    pub root: VtableId,
    /// Classes are ranked so that a class and its subclasses are a range, which it starts.
    pub family: Range<u32>,
    /// The offsets of the slots that hold strings, lists and maps.
    pub references: Vec<u32>,
    /// Whether it reacts to `OnTriggerStay` in some of its states only.
    pub stays_in_states: bool,
    /// For each of its history states, the slot that holds the memory.
    pub memories: FxHashMap<VtableId, u32>,
}

/// An open hash table in [`Program::cells`], from ids to numbers other than zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Table {
    start: u32,
    mask: u32,
    /// A bit for each id, modulo 32, which settles most misses at once.
    filter: u32,
}

impl Table {
    /// The ids must differ.
    pub fn new(cells: &mut Vec<(u32, u32)>, entries: &[(u32, u32)]) -> Self {
        if entries.is_empty() {
            return Self::default();
        }
        let size = (entries.len() * 2).next_power_of_two();
        let filter = entries.iter().fold(0, |filter, (id, _)| filter | 1 << (id % 32));
        let table = Self { start: cells.len() as u32, mask: size as u32 - 1, filter };
        cells.resize(cells.len() + size, (0, 0));
        for &(id, value) in entries {
            let at = table.probe(cells, id);
            cells[at] = (id, value);
        }
        table
    }

    /// A no is certain.
    #[inline(always)]
    pub fn may_have(self, id: u32) -> bool {
        self.filter >> (id % 32) & 1 == 1
    }

    #[inline(always)]
    fn get(self, cells: &[(u32, u32)], id: u32) -> Option<u32> {
        if !self.may_have(id) {
            return None;
        }
        Some(cells[self.probe(cells, id)].1).filter(|&value| value != 0)
    }

    /// The cell that holds an id, or else the empty one where it belongs.
    #[inline(always)]
    fn probe(self, cells: &[(u32, u32)], id: u32) -> usize {
        let mut step = id;
        loop {
            let at = (self.start + (step & self.mask)) as usize;
            if cells[at].0 == id || cells[at].1 == 0 {
                return at;
            }
            step += 1;
        }
    }
}

impl Program {
    #[inline(always)]
    pub fn handler(&self, vtable: VtableId, input: InputId) -> Option<Pc> {
        self.vtables[vtable].inputs.get(&self.cells, input.0)
    }

    pub fn method(&self, vtable: VtableId, method: MethodId) -> Option<Pc> {
        self.vtables[vtable].methods.get(&self.cells, method.0)
    }

    /// An entity's reactions to its own output, in order.
    #[inline(always)]
    pub fn reactions(&self, vtable: VtableId, output: OutputId) -> &[Pc] {
        let Some(at) = self.vtables[vtable].reactions.get(&self.cells, output.0) else {
            return &[];
        };
        let (count, rest) = (self.responders[at as usize - 1], &self.responders[at as usize..]);
        &rest[..count as usize]
    }

    #[inline]
    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.layouts[ancestor.index()].family.contains(&self.layouts[class.index()].family.start)
    }

    /// The vtable that a class has for one of its states.
    pub fn state_vtable(&self, root: VtableId, state: StateId) -> VtableId {
        VtableId(root.0 + self.state_vtables[state.index()])
    }

    /// A vtable and those around it, the innermost first, without the root.
    pub fn enclosing_vtables(&self, vtable: VtableId) -> impl Iterator<Item = VtableId> {
        std::iter::successors(Some(vtable), |&vtable| Some(self.vtables[vtable].outer))
            .take_while(|&vtable| self.vtables[vtable].depth > 0)
    }

    pub fn is_in_state(&self, vtable: VtableId, state: StateId) -> bool {
        self.enclosing_vtables(vtable).any(|vtable| self.vtables[vtable].state == Some(state))
    }

    /// `Fall.Bounce`, or nothing for a class without states.
    pub fn state_path(&self, vtable: VtableId) -> &str {
        self.vtables[vtable].state.map_or("", |state| &self.schema.states[state].path)
    }
}
