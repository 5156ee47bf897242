//! Steps from whole sets of states: all that can be reached, and from where.
//!
//! A step is an action or a tick, and is made of events in the order in which the VM would run them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Halt;
use super::columns::{Column, Content, FAULT, GAP};
use super::diagram::{ANY, Blocks, Diagrams, Level, Relation, Set, Value};
use super::model::{Case, Event, MOST_SWEEPS, Model};
use crate::runtime::snapshot::piece;

/// A level that takes more steps to explore has a value that keeps growing.
const MOST_STEPS: usize = 200_000;

pub struct Space<'m, 'a, 'e> {
    pub model: &'m mut Model<'a, 'e>,
    pub diagrams: Diagrams,
    /// By level, and the reverse. The columns of the spawned entities come last, as they are.
    order: Vec<Column>,
    levels: Vec<Level>,
    /// By event.
    relations: Vec<Relations>,
    /// The diagrams' work that has been counted as effort.
    counted: u64,
}

/// An event's cases.
#[derive(Clone, Copy, Default)]
struct Relations {
    version: u32,
    cases: usize,
    /// Where it has a case, what it does there, and the same where that is anything.
    known: Relation,
    all: Relation,
    active: Relation,
    /// A set for all of which it has cases.
    checked: Set,
}

/// A step from some set, with each set that it passed through.
#[derive(Default)]
pub struct Step {
    /// One without a relation closes the gaps.
    stages: Vec<(Set, Option<Relation>)>,
    /// How many of them run code. The others tidy up.
    events: usize,
}

/// A step that is under way.
struct Pass {
    set: Set,
    step: Step,
    changed: BTreeSet<Column>,
}

/// An *actor* is a placed entity, by its position, or after those all the spawned ones together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Act(usize),
    /// A tick in which no timers but an actor's are due. It takes far less work than any tick.
    OwnTick(usize),
    Tick,
}

/// All the steps from a set.
pub struct Steps {
    pub tick: Step,
    others: FxHashMap<Kind, Step>,
}

impl<'m, 'a, 'e> Space<'m, 'a, 'e> {
    pub fn new(model: &'m mut Model<'a, 'e>, order: Vec<Column>) -> Self {
        let mut levels = vec![0; order.len()];
        for (level, &column) in (0..).zip(&order) {
            levels[column] = level;
        }
        let diagrams = Diagrams::new(model.effort.left(), model.effort.most_memory);
        Self { model, diagrams, order, levels, relations: vec![], counted: 0 }
    }

    /// Nothing may be concluded from a diagram until this has passed.
    pub fn check(&mut self) -> Result<(), Halt> {
        let work = self.diagrams.work - std::mem::replace(&mut self.counted, self.diagrams.work);
        self.model.effort.memory = self.diagrams.memory() + self.model.memory();
        self.model.effort.spend(work + 1)?;
        if self.diagrams.is_spent { Err(Halt::Memory) } else { Ok(()) }
    }

    fn level(&self, column: Column) -> Level {
        self.levels.get(column).copied().unwrap_or(column as Level)
    }

    #[inline]
    fn column(&self, level: usize) -> Column {
        self.order.get(level).copied().unwrap_or(level)
    }

    /// A state as [`Diagrams::contains`] takes it.
    pub fn by_level(&self, state: &[Value]) -> Vec<(Level, Value)> {
        let all = (0..state.len()).map(|level| (level as Level, state[self.column(level)]));
        all.filter(|pair| pair.1 != 0).collect()
    }

    pub fn single(&mut self, state: &[Value]) -> Set {
        let values = Vec::from_iter((0..state.len()).map(|level| state[self.column(level)]));
        self.diagrams.single(&values)
    }

    pub fn first(&self, set: Set) -> Option<Vec<Value>> {
        self.pick(set, |_| 0)
    }

    /// One state of a set. `choose` says which of so many values to take.
    pub fn pick(&self, set: Set, choose: impl FnMut(usize) -> usize) -> Option<Vec<Value>> {
        let mut state = vec![0; self.model.columns.len()];
        for (level, value) in self.diagrams.pick(set, choose)? {
            state[self.column(level as usize)] = value;
        }
        Some(state)
    }

    /// The relation in which each of some columns changes in one of its ways.
    fn product(&mut self, mut columns: Vec<(Column, Vec<(Value, Value)>)>) -> Relation {
        columns.sort_by_key(|it| self.level(it.0));
        columns.into_iter().rfold(Relation::IDENTITY, |rest, (column, changes)| {
            self.diagrams.work += changes.len() as u64 / 4;
            self.diagrams.prefix(self.level(column), changes, rest)
        })
    }

    pub fn cube(&mut self, reads: &[(Column, Value)], writes: &[(Column, Value)]) -> Relation {
        let find = |pairs: &[(Column, Value)], column| {
            pairs.iter().find(|it| it.0 == column).map(|it| it.1)
        };
        let read =
            reads.iter().map(|&(column, from)| (column, from, find(writes, column).unwrap_or(ANY)));
        let stored = writes.iter().filter(|write| find(reads, write.0).is_none());
        let changes = read.chain(stored.map(|&(column, to)| (column, ANY, to)));
        let mut changes =
            Vec::from_iter(changes.map(|(column, from, to)| (self.level(column), from, to)));
        changes.sort_unstable();
        let prefix = |rest, (level, from, to)| self.diagrams.prefix(level, [(from, to)], rest);
        changes.into_iter().rfold(Relation::IDENTITY, prefix)
    }

    /// It keeps the states in which a column has a value that is wanted.
    pub fn filter(
        &mut self,
        column: Column,
        is_wanted: impl Fn(&Model, Value) -> bool,
    ) -> Relation {
        let values = self.model.columns.values(column).filter(|&it| is_wanted(self.model, it));
        self.product(vec![(column, values.map(|value| (value, value)).collect())])
    }

    fn relations(&mut self, event: usize) -> Relations {
        self.relations.resize(self.relations.len().max(event + 1), Relations::default());
        let (version, mut old) = (self.model.events[event].version, self.relations[event]);
        if old.version != version {
            old = Relations::default();
        }
        let cases = std::mem::take(&mut self.model.events[event].cases);
        let (mut known, mut all, mut active) = (vec![], vec![], vec![]);
        for Case { reads, outcomes } in &cases[old.cases..] {
            known.push(self.cube(reads, &[]));
            for outcome in outcomes {
                let cube = self.cube(reads, &outcome.writes);
                all.push(cube);
                active.extend(outcome.is_active.then_some(cube));
            }
        }
        let mut with = |old, new: Vec<Relation>| {
            let new = self.diagrams.any(&new);
            self.diagrams.any(&[old, new])
        };
        let (known, all, active) =
            (with(old.known, known), with(old.all, all), with(old.active, active));
        self.relations[event] =
            Relations { version, cases: cases.len(), known, all, active, ..old };
        self.model.events[event].cases = cases;
        self.relations[event]
    }

    /// An event's relations, once they have a case for each state of a set.
    fn learned(&mut self, event: usize, set: Set) -> Result<Relations, Halt> {
        // There are many of those, and all are asked about the same set.
        let is_action = matches!(self.model.events.get_index(event), Some((Event::Act(..), _)));
        loop {
            let relations = self.relations(event);
            let fresh =
                if is_action { self.diagrams.difference(set, relations.checked) } else { set };
            let mut unknown = self.diagrams.outside(fresh, relations.known);
            if unknown.is_empty() {
                self.relations[event].checked = set;
                return Ok(relations);
            }
            while let Some(state) = self.first(unknown) {
                let case = self.model.case(event, &state)?;
                let reads = self.model.events[event].cases[case].reads.clone();
                let cube = self.cube(&reads, &[]);
                unknown = self.diagrams.outside(unknown, cube);
                self.check()?;
            }
        }
    }

    /// A step skips the tests that would do nothing, so it leaves them without those cases.
    pub fn learn_tests(&mut self, set: Set) -> Result<(), Halt> {
        for position in 0..self.model.columns.layout.placed() {
            let test = self.model.event(Event::Test(position));
            if !self.model.events[test].written.is_empty() {
                self.learned(test, set)?;
            }
        }
        Ok(())
    }

    fn advance(&mut self, pass: &mut Pass, relation: Relation) {
        pass.step.stages.push((pass.set, Some(relation)));
        pass.set = self.diagrams.image(pass.set, relation);
    }

    fn apply(&mut self, pass: &mut Pass, event: usize) -> Result<(), Halt> {
        let all = self.learned(event, pass.set)?.all;
        pass.changed.extend(&self.model.events[event].written);
        self.advance(pass, all);
        Ok(())
    }

    /// Says whether it does anything in any state.
    fn apply_if_active(&mut self, pass: &mut Pass, event: usize) -> Result<bool, Halt> {
        let active = self.learned(event, pass.set)?.active;
        let is_active = self.diagrams.outside(pass.set, active) != pass.set;
        if is_active {
            self.apply(pass, event)?;
        }
        Ok(is_active)
    }

    fn step(&mut self, set: Set, kind: Kind) -> Result<(Set, Step), Halt> {
        let mut pass = Pass { set, step: Step::default(), changed: BTreeSet::new() };
        match kind {
            Kind::Act(actor) => self.act(&mut pass, actor)?,
            Kind::OwnTick(actor) => self.tick(&mut pass, &self.agendas_of(actor))?,
            Kind::Tick => self.tick(&mut pass, &self.agendas())?,
        }
        if !pass.set.is_empty() {
            self.settle(&mut pass)?;
            if self.model.columns.plan.may_reenter {
                let event = self.model.event(Event::Reenter);
                if self.apply_if_active(&mut pass, event)? {
                    self.settle(&mut pass)?;
                }
            }
            pass.step.events = pass.step.stages.len();
            self.close_gaps(&mut pass)?;
            let agendas = self.agendas();
            let rest = self.mapping(agendas, |model, column, value| {
                Ok(Vec::from_iter(model.columns.rested(column, value)?))
            })?;
            // A timer that is still due has been overlooked, and its plays would be lost.
            if kind == Kind::Tick && !self.diagrams.outside(pass.set, rest).is_empty() {
                return Err(Halt::Diverged);
            }
            self.advance(&mut pass, rest);
        }
        self.check()?;
        Ok((pass.set, pass.step))
    }

    /// Those that have been used.
    pub fn agendas(&self) -> Vec<Column> {
        let mut columns = self.model.columns.holding(Content::Agenda);
        columns.retain(|&column| self.model.columns.values(column).len() > 1);
        columns
    }

    fn agendas_of(&self, actor: usize) -> Vec<Column> {
        let (layout, mut agendas) = (&self.model.columns.layout, self.agendas());
        let owner =
            |column| layout.locate(column).map_or(layout.placed(), |it| it.0.min(layout.placed()));
        agendas.retain(|&column| owner(column) == actor);
        agendas
    }

    /// The relation in which each of some columns changes by itself.
    fn mapping(
        &mut self,
        columns: Vec<Column>,
        map: impl Fn(&mut Model, Column, Value) -> Result<Vec<Value>, Halt>,
    ) -> Result<Relation, Halt> {
        let values = Vec::from_iter(columns.iter().map(|&it| self.model.columns.values(it)));
        let mut all = vec![];
        for (column, values) in columns.into_iter().zip(values) {
            let (count, mut changes) = (values.len(), vec![]);
            for from in values {
                changes.extend(map(self.model, column, from)?.into_iter().map(|to| (from, to)));
            }
            if changes.len() != count || changes.iter().any(|(from, to)| from != to) {
                all.push((column, changes));
            }
        }
        Ok(self.product(all))
    }

    fn act(&mut self, pass: &mut Pass, actor: usize) -> Result<(), Halt> {
        let (columns, mut actions) = (&self.model.columns, vec![]);
        for position in
            actor..if actor < columns.layout.placed() { actor + 1 } else { columns.positions }
        {
            let mut next = 0..;
            while let Some(event) = next.next().and_then(|index| self.model.action(position, index))
            {
                actions.push(self.learned(event, pass.set)?.active);
                pass.changed.extend(&self.model.events[event].written);
            }
        }
        let any = self.diagrams.any(&actions);
        self.advance(pass, any);
        Ok(())
    }

    /// Only timers of these agendas come due.
    fn tick(&mut self, pass: &mut Pass, agendas: &[Column]) -> Result<(), Halt> {
        let (timed, positions) = (self.model.timed(), self.model.columns.positions);
        let waits = |model: &Model, column| {
            model.columns.content(column) == Content::Agenda && !agendas.contains(&column)
        };
        pass.changed.extend(timed.iter().filter(|&&column| !waits(self.model, column)));
        let begin = self.mapping(timed, |model, column, value| {
            let mut begun = model.columns.begun(column, value)?;
            if waits(model, column) {
                // A value that no tick begins with is left alone, so that the column may be too.
                let is_unused = begun.is_empty();
                begun.retain(|&next| !model.columns.agenda(column, next).is_stirred);
                begun.extend(is_unused.then_some(value));
            }
            Ok(begun)
        })?;
        self.advance(pass, begin);
        for position in 0..positions {
            let columns = &self.model.columns;
            let parts = if position < columns.layout.placed() {
                position..position + 1
            } else {
                columns.layout.placed()..columns.plan.parts.len()
            };
            let waits = |part| {
                let column = columns.own_agenda(position, part);
                let mut timers =
                    columns.values(column).flat_map(|it| &columns.agenda(column, it).timers);
                agendas.contains(&column)
                    && timers.any(|timer| columns.waiter(column, timer) == Some(position))
            };
            if parts.into_iter().any(waits) {
                let event = self.model.event(Event::Expire(position));
                self.apply(pass, event)?;
            }
        }
        self.deliver(pass, agendas)?;
        for position in 0..positions {
            let columns = &self.model.columns;
            if columns.content(columns.layout.start(position) + piece::TURN) == Content::Turn {
                let event = self.model.event(Event::Tick(position));
                self.apply(pass, event)?;
            }
        }
        if self.model.columns.plan.has_space {
            let event = self.model.event(Event::Overlaps);
            self.apply(pass, event)?;
        }
        Ok(())
    }

    /// The fires of one agenda come in order, and those of different ones in any.
    fn deliver(&mut self, pass: &mut Pass, agendas: &[Column]) -> Result<(), Halt> {
        let agendas =
            Vec::from_iter(agendas.iter().copied().filter(|&it| self.model.holds_fires(it)));
        loop {
            let (mut any, mut done) = (vec![], vec![]);
            for &column in &agendas {
                let event = self.model.event(Event::Deliver(column));
                any.push(self.learned(event, pass.set)?.active);
                pass.changed.extend(&self.model.events[event].written);
                let columns = &self.model.columns;
                let values =
                    columns.values(column).filter(|&it| !columns.agenda(column, it).has_due_fire());
                done.push((column, values.map(|value| (value, value)).collect()));
            }
            let done = self.product(done);
            if self.diagrams.outside(pass.set, done).is_empty() {
                return Ok(());
            }
            any.push(done);
            let any = self.diagrams.any(&any);
            self.advance(pass, any);
        }
    }

    fn settle(&mut self, pass: &mut Pass) -> Result<(), Halt> {
        for _ in 0..MOST_SWEEPS {
            let (mut position, mut is_active) = (0, false);
            while position < self.model.columns.positions {
                if let Some(test) = self.model.test_after(position, &pass.changed) {
                    is_active |= self.apply_if_active(pass, test)?;
                }
                position += 1;
            }
            if !is_active {
                return Ok(());
            }
        }
        Err(Halt::UNSETTLED)
    }

    fn blocks(&self) -> Blocks {
        let layout = &self.model.columns.layout;
        Blocks { first: layout.first_spawned as Level, size: layout.stride as Level, gap: GAP }
    }

    /// It keeps the states that have a gap at a position.
    pub fn gap_at(&mut self, position: usize) -> Relation {
        self.cube(&[(self.model.columns.layout.start(position), GAP)], &[])
    }

    fn close_gaps(&mut self, pass: &mut Pass) -> Result<(), Halt> {
        let columns = &self.model.columns;
        let spawned = columns.layout.placed()..columns.positions;
        let gaps =
            Vec::from_iter(spawned.filter(|&it| pass.changed.contains(&columns.layout.start(it))));
        if gaps.is_empty() {
            return Ok(());
        }
        let mut mentioning = [columns.holding(Content::Pooled), self.agendas()].concat();
        mentioning.retain(|&column| columns.mentions_spawned(column));
        for &position in gaps.iter().rev().filter(|_| !mentioning.is_empty()) {
            let start = self.model.columns.layout.start(position);
            let renumbered =
                self.mapping([&mentioning[..], &[start]].concat(), |model, column, value| {
                    match column == start {
                        true => Ok(Vec::from_iter((value == GAP).then_some(GAP))),
                        false => Ok(vec![model.columns.without(column, value, position)?]),
                    }
                })?;
            let whole = self.filter(start, |_, value| value != GAP);
            let relation = self.diagrams.any(&[renumbered, whole]);
            self.advance(pass, relation);
        }
        pass.step.stages.push((pass.set, None));
        pass.set = self.diagrams.close_gaps(pass.set, self.blocks(), 0);
        Ok(())
    }

    /// Those states of a set in which a goal may hold, or an invariant may not.
    pub fn notable(&mut self, set: Set, property: usize) -> Result<Set, Halt> {
        let event = self.model.event(Event::Property(property));
        let active = self.learned(event, set)?.active;
        Ok(self.diagrams.image(set, active))
    }

    pub fn faulted(&mut self, set: Set) -> Set {
        let filter = self.filter(FAULT, |model, value| model.columns.cell(FAULT, value) != 0);
        self.diagrams.image(set, filter)
    }

    /// Those states of a set from which play goes on, if it ends at a fault and maybe at a goal.
    pub fn open(&mut self, set: Set, goal: Option<usize>) -> Result<Set, Halt> {
        let faulted = self.faulted(set);
        let set = self.diagrams.difference(set, faulted);
        let met = goal.map_or(Ok(Set::EMPTY), |goal| self.notable(set, goal))?;
        Ok(self.diagrams.difference(set, met))
    }

    /// Adds to a set what each kind of step gives, until none gives more.
    ///
    /// A diagram is small while what some entities have done is not tied to how far the rest have come.
    /// So each actor goes as far as it can. Whenever the diagram has swollen, so do the actors on whom
    /// most others depend, and time too if it `leads`.
    fn saturate(
        &mut self,
        mut all: Set,
        time_leads: bool,
        mut step: impl FnMut(&mut Self, Kind, Set) -> Result<Set, Halt>,
    ) -> Result<Set, Halt> {
        let (mut tried, mut steps) = (FxHashMap::default(), 0);
        let mut grows = |space: &mut Self, kinds: &[Kind], all: &mut Set| {
            let before = *all;
            for &kind in kinds {
                let is_idle =
                    matches!(kind, Kind::OwnTick(actor) if space.agendas_of(actor).is_empty());
                if !is_idle && tried.insert(kind, *all) != Some(*all) {
                    *all = step(space, kind, *all)?;
                    space.check()?;
                }
            }
            steps += usize::from(*all != before);
            if steps > MOST_STEPS { Err(Halt::Values) } else { Ok(*all != before) }
        };
        let own = |actor| [Kind::Act(actor), Kind::OwnTick(actor)];
        loop {
            let (before, leaders) = (all, self.model.leaders());
            let first = match time_leads || leaders.is_empty() {
                true => Vec::from_iter(leaders.into_iter().map(Kind::Act).chain([Kind::Tick])),
                false => leaders.into_iter().flat_map(own).collect(),
            };
            while grows(self, &first, &mut all)? {}
            let mut size = self.diagrams.count(all).1;
            for actor in 0..=self.model.columns.layout.placed() {
                while grows(self, &own(actor), &mut all)? {
                    if self.diagrams.count(all).1 > size + size / 4 {
                        while grows(self, &first, &mut all)? {}
                        size = self.diagrams.count(all).1;
                    }
                }
            }
            if all == before && !grows(self, &[Kind::Tick], &mut all)? {
                return Ok(all);
            }
        }
    }

    /// All that can be reached from some states, without going on from a goal, and the steps from there.
    pub fn reach(&mut self, from: Set, goal: Option<usize>) -> Result<(Set, Steps), Halt> {
        let (mut others, mut counted, resets) = (FxHashMap::default(), 0, self.model.resets);
        let reached = self.saturate(from, false, |space, kind, reached| {
            if space.diagrams.work > counted + counted / 4 {
                counted = space.diagrams.work;
                space.model.effort.states = space.diagrams.count(reached).0;
            }
            let open = space.open(reached, goal)?;
            let (next, step) = space.step(open, kind)?;
            others.insert(kind, step);
            Ok(space.diagrams.union(reached, next))
        })?;
        let tick = others.remove(&Kind::Tick).unwrap_or_default();
        // Each event is left with a case for each state.
        if self.model.resets == resets {
            Ok((reached, Steps { tick, others }))
        } else {
            self.reach(reached, goal)
        }
    }

    /// Where a step leads from some of its states. `filter` is applied once all its code has run.
    pub fn after(&mut self, step: &Step, mut set: Set, filter: Relation) -> Set {
        for (index, &(_, relation)) in step.stages.iter().enumerate() {
            if index == step.events {
                set = self.diagrams.image(set, filter);
            }
            set = match relation {
                Some(relation) => self.diagrams.image(set, relation),
                None => self.diagrams.close_gaps(set, self.blocks(), 0),
            };
        }
        set
    }

    /// The reverse.
    pub fn before(&mut self, step: &Step, mut set: Set, filter: Relation) -> Set {
        for (index, &(from, relation)) in step.stages.iter().enumerate().rev() {
            set = match relation {
                Some(relation) => self.diagrams.preimage(from, relation, set),
                None => self.diagrams.open_gaps(from, set, self.blocks(), 0),
            };
            if index == step.events {
                set = self.diagrams.image(set, filter);
            }
        }
        set
    }

    /// Ever larger sets, from `end` to all that may lead to it. Each state of one has a step to the one before.
    ///
    /// Time leads, so that a state is not ranked by a timer that has long to wait until it matters.
    pub fn ranks(&mut self, steps: &Steps, end: Set) -> Result<Vec<Set>, Halt> {
        let mut ranks = vec![end];
        self.saturate(end, true, |space, kind, all| {
            let more = space.with_earlier(steps.others.get(&kind).unwrap_or(&steps.tick), all);
            ranks.extend((more != all).then_some(more));
            Ok(more)
        })?;
        Ok(ranks)
    }

    /// All from which actions alone lead to a set.
    pub fn by_actions(&mut self, steps: &Steps, end: Set) -> Result<Set, Halt> {
        self.saturate(end, false, |space, kind, all| {
            let action = steps.others.get(&kind).filter(|_| matches!(kind, Kind::Act(_)));
            Ok(action.map_or(all, |step| space.with_earlier(step, all)))
        })
    }

    fn with_earlier(&mut self, step: &Step, set: Set) -> Set {
        // A step that leads nowhere has ended before its last stage.
        if step.events == 0 {
            return set;
        }
        let earlier = self.before(step, set, Relation::IDENTITY);
        self.diagrams.union(set, earlier)
    }
}
