//! What each event does, as far as it has been learned by running the level's code.
//!
//! A run shows what an event does in every state that agrees with that one on the columns that it
//! has read. That is one *case*.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::agenda::{Groups, Source};
use super::columns::{Column, Columns, Content, value_in};
use super::diagram::Value;
use super::{Effort, Halt};
use crate::program::InputId;
use crate::runtime::snapshot::{Decoder, Encoder, Local, Part, piece};
use crate::verify::chooser::ChoicePath;
use crate::verify::rules::Rules;
use crate::verify::slice::Slice;

/// More than this many would take too deep a stack.
const MOST_CELLS: usize = 10_000;
/// The conditions of a step are tested this often at most.
pub const MOST_SWEEPS: usize = 32;

/// Entities are given by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// With the number of a combination of arguments.
    Act(usize, InputId, usize),
    /// An entity's waits that are due.
    Expire(usize),
    /// The first fire of an agenda that is due.
    Deliver(Column),
    /// An entity's `OnTick`.
    Tick(usize),
    Overlaps,
    /// One sweep over an entity's conditions.
    Test(usize),
    /// It is active where the step has called `reenter()`.
    Reenter,
    /// It is active where a goal may hold, or an invariant may not.
    Property(usize),
}

impl Event {
    /// The parts whose timers it runs in a state.
    pub fn timed_parts(self, columns: &Columns, state: &[Value]) -> Vec<usize> {
        match self {
            Self::Expire(position) => Vec::from_iter(columns.part(state, position)),
            Self::Deliver(column) => columns.parts_in(state, column),
            Self::Act(..)
            | Self::Tick(_)
            | Self::Overlaps
            | Self::Test(_)
            | Self::Reenter
            | Self::Property(_) => vec![],
        }
    }
}

#[derive(Default)]
pub struct Case {
    pub reads: Vec<(Column, Value)>,
    /// One for each way that its draws may go. An action has only those that change something.
    pub outcomes: Vec<Outcome>,
}

#[derive(Default)]
pub struct Outcome {
    pub writes: Vec<(Column, Value)>,
    /// For each agenda among them: where its timers come from.
    pub edits: Vec<(Column, Vec<Source>)>,
    pub draws: ChoicePath,
    /// Whether anything happened.
    pub is_active: bool,
}

#[derive(Default)]
pub struct Knowledge {
    pub cases: Vec<Case>,
    /// How often they have all been forgotten.
    pub version: u32,
    /// A tree that leads to them, by one column after another.
    root: Option<Branch>,
    branches: FxHashMap<(u32, Value), Branch>,
    /// All that any case has ever used, and all that one has changed.
    pub support: BTreeSet<Column>,
    pub written: BTreeSet<Column>,
    /// The most steps that a run took, and the most things that one made.
    pub steps: u64,
    pub made: u64,
}

#[derive(Clone, Copy)]
enum Branch {
    /// With its number.
    Fork(Column, u32),
    Case(usize),
}

pub struct Model<'a, 'e> {
    pub rules: &'a Rules<'a>,
    pub columns: Columns<'a>,
    pub events: IndexMap<Event, Knowledge, FxBuildHasher>,
    /// By position: the actions that have been offered there.
    actions: Vec<Vec<usize>>,
    /// The lengths of the timers that have been started.
    pub durations: BTreeSet<i64>,
    pub encoder: Encoder,
    pub decoder: Decoder,
    pub effort: &'a mut Effort<'e>,
    cases: usize,
    /// How often cases have been forgotten.
    pub resets: usize,
    pub has_removed: bool,
    /// Whether an event that may follow another in its step has faulted, and whether in code that
    /// is not searched for faults.
    pub has_late_fault: bool,
    pub has_ignored_fault: bool,
}

impl Knowledge {
    #[inline]
    fn find(&self, state: &[Value]) -> Option<usize> {
        let mut branch = self.root?;
        loop {
            branch = match branch {
                Branch::Fork(column, fork) => {
                    *self.branches.get(&(fork, value_in(state, column)))?
                }
                Branch::Case(case) => return Some(case),
            }
        }
    }

    /// For a state that has none yet.
    fn add(&mut self, state: &[Value], case: Case) {
        let (mut edge, mut next, mut tested) = (None, self.root, vec![]);
        while let Some(Branch::Fork(column, fork)) = next {
            tested.push(column);
            edge = Some((fork, value_in(state, column)));
            next = edge.and_then(|edge| self.branches.get(&edge).copied());
        }
        let rest = case.reads.iter().filter(|read| !tested.contains(&read.0));
        for read in rest.map(Some).chain([None]) {
            let fork = self.branches.len() as u32 + u32::from(edge.is_some());
            let branch = read.map_or(Branch::Case(self.cases.len()), |it| Branch::Fork(it.0, fork));
            match edge {
                Some(edge) => _ = self.branches.insert(edge, branch),
                None => self.root = Some(branch),
            }
            edge = read.map(|read| (fork, read.1));
        }
        self.cases.push(case);
    }
}

/// What a slice has that no model can hold.
pub fn obstacle(slice: &Slice) -> Option<Halt> {
    let plan = &slice.plan;
    let locals = plan.parts.iter().flat_map(|part| &part.locals);
    let moments = locals.flat_map(|(&function, locals)| {
        locals
            .iter()
            .filter(|local| local.1 == Local::Stamp)
            .map(move |it| (function, it.0.clone()))
    });
    let obstacles = [
        (slice.polls_host, "a condition asks the host"),
        (plan.has_ids, "ids matter"),
        (plan.clock.horizon == i64::MAX, "the very tick matters"),
        (plan.parts.iter().map(Part::size).sum::<usize>() > MOST_CELLS, "too many entities matter"),
    ];
    let first = obstacles.into_iter().find_map(|(is_there, why)| is_there.then_some(why));
    first
        .map(Halt::Unsupported)
        .or(moments.min().map(|(function, name)| Halt::Variable(function, name)))
}

impl<'a, 'e> Model<'a, 'e> {
    pub fn new(
        rules: &'a Rules<'a>,
        groups: Groups,
        effort: &'a mut Effort<'e>,
    ) -> Result<Self, Halt> {
        let (slice, plan) = (rules.slice, &rules.slice.plan);
        if let Some(halt) = obstacle(slice) {
            return Err(halt);
        }
        let columns = Columns::new(rules.program, plan, groups);
        let decoder = Decoder::new(rules.program, plan, slice.limits.clone());
        Ok(Self {
            rules,
            columns,
            events: IndexMap::default(),
            actions: vec![],
            durations: BTreeSet::new(),
            encoder: Encoder::default(),
            decoder: decoder.map_err(|_| Halt::LIMIT)?,
            effort,
            cases: 0,
            resets: 0,
            has_removed: false,
            has_late_fault: false,
            has_ignored_fault: false,
        })
    }

    /// Its number.
    pub fn event(&mut self, event: Event) -> usize {
        let entry = self.events.entry(event);
        let index = entry.index();
        entry.or_default();
        index
    }

    /// One of the actions at a position. Learning about one may bring more to light.
    pub fn action(&mut self, position: usize, index: usize) -> Option<usize> {
        while self.actions.len() <= position {
            let (next, placed) = (self.actions.len(), self.columns.layout.placed());
            let all = &self.rules.slice.actions;
            let offers = if next < placed { &all[next..=next] } else { &all[placed..] };
            self.actions.push(vec![]);
            for &(input, _) in offers.iter().flatten() {
                self.offer(next, input, 1);
            }
        }
        self.actions[position].get(index).copied()
    }

    pub fn offer(&mut self, position: usize, input: InputId, combinations: usize) {
        let event = |index| Event::Act(position, input, index);
        let is_new = |&index: &usize| !self.events.contains_key(&event(index));
        let first = (0..combinations).rev().take_while(is_new).last().unwrap_or(combinations);
        for index in first..combinations {
            let event = self.event(event(index));
            self.actions[position].push(event);
        }
    }

    /// The number of the case that a state falls under.
    #[inline]
    pub fn case(&mut self, event: usize, state: &[Value]) -> Result<usize, Halt> {
        match self.events[event].find(state) {
            Some(case) => Ok(case),
            None => self.learn(event, state),
        }
    }

    /// A case leaves out the columns that have had only one value, and is forgotten if they get another.
    #[inline(never)]
    fn learn(&mut self, event: usize, state: &[Value]) -> Result<usize, Halt> {
        let (mut case, woken) = self.run(event, state)?;
        for knowledge in self.events.values_mut() {
            if woken.iter().any(|column| knowledge.support.contains(column)) {
                self.cases -= knowledge.cases.len();
                self.resets += 1;
                knowledge.cases.clear();
                knowledge.branches.clear();
                (knowledge.root, knowledge.version) = (None, knowledge.version + 1);
            }
        }
        let (knowledge, columns) = (&mut self.events[event], &self.columns);
        knowledge.support.extend(case.reads.iter().map(|read| read.0));
        case.reads.retain(|read| !columns.is_constant(read.0));
        for outcome in &mut case.outcomes {
            knowledge.support.extend(outcome.writes.iter().map(|write| write.0));
            outcome.writes.retain(|write| !columns.is_constant(write.0));
            knowledge.written.extend(outcome.writes.iter().map(|write| write.0));
        }
        knowledge.add(state, case);
        self.cases += 1;
        Ok(knowledge.cases.len() - 1)
    }

    /// The test of an entity's conditions, unless it cannot matter that these columns have changed.
    pub fn test_after(&mut self, position: usize, changed: &BTreeSet<Column>) -> Option<usize> {
        let layout = &self.columns.layout;
        let (conditions, spawned) =
            (layout.start(position) + piece::CONDITIONS, layout.first_spawned);
        if !self.columns.is_used(conditions) {
            return None;
        }
        let event = self.event(Event::Test(position));
        let support = &self.events[event].support;
        // A spawned entity may have been at another position when it was last tested.
        let is_due = support.last().is_none_or(|&last| last >= spawned)
            || changed.contains(&conditions)
            || !changed.is_disjoint(support);
        is_due.then_some(event)
    }

    /// The columns that a tick changes by itself, in order.
    pub fn timed(&self) -> Vec<Column> {
        let is_timed = |&column: &Column| match self.columns.content(column) {
            Content::Agenda => self.columns.values(column).len() > 1,
            Content::Clock | Content::Turn => true,
            Content::Number | Content::Pooled | Content::Marked => false,
        };
        (0..self.columns.len()).filter(is_timed).collect()
    }

    /// Each event has been run with all the room that the limits leave. A real step has to share it.
    pub fn check_limits(&self) -> Result<(), Halt> {
        let total = |of: fn(&Knowledge) -> u64| {
            let (mut action, mut rest) = (0, 0_u64);
            for (event, knowledge) in &self.events {
                match event {
                    Event::Act(..) | Event::Property(_) => action = action.max(of(knowledge)),
                    Event::Expire(_) | Event::Tick(_) | Event::Overlaps | Event::Reenter => {
                        rest += of(knowledge)
                    }
                    Event::Deliver(_) | Event::Test(_) => {
                        rest += of(knowledge) * MOST_SWEEPS as u64
                    }
                }
            }
            action + rest
        };
        let (limits, columns) = (&self.rules.slice.limits, &self.columns);
        let held = (columns.len() * (columns.pool.longest() + MOST_SWEEPS)) as u64;
        let counts = [limits.entities, limits.pending_fires, limits.waiting_handlers, limits.wires];
        let room = counts.into_iter().fold(limits.heap_size / 128, usize::min) as u64;
        let fits = total(|it| it.steps + 1) <= limits.steps_per_tick.into()
            && held + total(|it| it.made) <= room
            && MOST_SWEEPS < limits.chain_depth.into();
        if fits { Ok(()) } else { Err(Halt::LIMIT) }
    }

    pub fn memory(&self) -> usize {
        /// With its outcomes, and its share of the tree.
        const CASE: usize = 640;
        self.cases * CASE + self.columns.memory()
    }
}
