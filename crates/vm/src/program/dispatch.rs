//! The tables through which inputs, outputs and methods find their code.

use std::num::NonZero;
use std::ops::Range;

use super::{InputId, MethodId, OutputId, Pc, Program, StateId};
use crate::id::define_id;
use crate::value::ClassId;

define_id!(RowId => Row);

/// How an entity of one class behaves in one state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub class: ClassId,
    /// `None` in a class's root row.
    pub state: Option<StateId>,
    /// How many states it is in.
    pub depth: u16,
    pub root: RowId,
    /// The row of the state around this one.
    pub outer: RowId,
    /// The row in which entering this one ends, after each first inner state.
    pub leaf: RowId,
    pub inputs: Table,
    /// Gives places in [`Program::responders`].
    pub reactions: Table,
    pub methods: Table,
    pub ticks: bool,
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
}

#[derive(Clone, Debug, Default)]
pub struct ClassLayout {
    pub root: RowId,
    /// Classes are ranked so that a class and its subclasses are a range, which it starts.
    pub family: Range<u32>,
    /// The offsets of the slots that hold strings, lists and maps.
    pub references: Vec<u32>,
    /// Whether it reacts to `OnTriggerStay` in some of its states only.
    pub stays_in_states: bool,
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
    pub fn handler(&self, row: RowId, input: InputId) -> Option<Pc> {
        self.rows[row].inputs.get(&self.cells, input.0)
    }

    pub fn method(&self, row: RowId, method: MethodId) -> Option<Pc> {
        self.rows[row].methods.get(&self.cells, method.0)
    }

    /// An entity's reactions to its own output, in order.
    #[inline(always)]
    pub fn reactions(&self, row: RowId, output: OutputId) -> &[Pc] {
        let Some(at) = self.rows[row].reactions.get(&self.cells, output.0) else { return &[] };
        let (count, rest) = (self.responders[at as usize - 1], &self.responders[at as usize..]);
        &rest[..count as usize]
    }

    #[inline]
    pub fn is_subclass(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.layouts[ancestor.index()].family.contains(&self.layouts[class.index()].family.start)
    }

    /// The row that a class has for one of its states.
    pub fn state_row(&self, root: RowId, state: StateId) -> RowId {
        RowId(root.0 + self.state_rows[state.index()])
    }

    /// A row and those around it, the innermost first, without the root.
    pub fn enclosing_rows(&self, row: RowId) -> impl Iterator<Item = RowId> {
        std::iter::successors(Some(row), |&row| Some(self.rows[row].outer))
            .take_while(|&row| self.rows[row].depth > 0)
    }

    pub fn is_in_state(&self, row: RowId, state: StateId) -> bool {
        self.enclosing_rows(row).any(|row| self.rows[row].state == Some(state))
    }

    /// `Fall.Bounce`, or nothing for a class without states.
    pub fn state_path(&self, row: RowId) -> &str {
        self.rows[row].state.map_or("", |state| &self.schema.states[state].path)
    }
}
