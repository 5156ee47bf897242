//! Turns the moves for one cause into a short program of tests and acts.
//!
//! A move is split into effects, such as what it does to one target or one variable. Each effect
//! tests only the variables that decide it, so independent values do not multiply.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::machine::{Cause, Machine, Move, Turn};
use super::outputs::Output;
use super::pieces::Input;
use super::variables::Variable;
use crate::value::Text;

/// A test with more branches would not fit in a map.
const MOST_BRANCHES: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Act {
    Output(Output),
    Start(usize),
    Cancel(usize),
    Turn(Turn),
    /// Lets the next of a queue in, if one has left it.
    Serve(usize),
    /// These two take a variable.
    Set(usize, i64),
    Add(usize, i64),
    Test(usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Test {
    pub variable: usize,
    /// Each is for the values from this one up to the next branch's.
    pub branches: Vec<(i64, Vec<Act>)>,
}

impl Test {
    pub fn branch(&self, value: i64) -> &Vec<Act> {
        &self.branches[self.branches.partition_point(|branch| branch.0 <= value) - 1].1
    }
}

/// The lists of acts that would each do, the best first.
type Lists = [Option<Vec<Act>>; 3];

/// The same, with each list as a number.
#[derive(Clone, Copy)]
struct Choice([Option<u32>; 3]);

impl Choice {
    fn shared_with(self, other: Self) -> Option<Self> {
        let shared = self.0.map(|own| own.filter(|_| other.0.contains(&own)));
        shared.iter().any(Option::is_some).then_some(Self(shared))
    }
}

struct Effect {
    writes: Option<usize>,
    /// By row.
    choices: Vec<Choice>,
}

/// The moves for one cause. Each row is one of them.
struct Table {
    states: Vec<usize>,
    effects: Vec<Effect>,
    /// Whether an output may come back as an input, and so must follow every change of state.
    may_return: bool,
}

pub struct Decisions<'a> {
    machine: &'a Machine,
    variables: &'a [Variable],
    /// The largest amount that can be added in one act.
    largest_step: i64,
    lists: IndexSet<Vec<Act>, FxBuildHasher>,
    pub tests: IndexSet<Test, FxBuildHasher>,
}

/// An effect, with the variables that decide it.
type Open<'t> = (&'t Effect, Vec<usize>);

impl<'a> Decisions<'a> {
    pub fn new(machine: &'a Machine, variables: &'a [Variable], largest_step: i64) -> Self {
        Self {
            machine,
            variables,
            largest_step,
            lists: IndexSet::default(),
            tests: IndexSet::default(),
        }
    }

    /// `None` if it is far too large.
    pub fn decide(&mut self, moves: &IndexMap<usize, Move, FxBuildHasher>) -> Option<Vec<Act>> {
        let table = self.table(moves);
        let mut variables = Vec::from_iter(0..self.variables.len());
        variables.sort_by_key(|&at| std::cmp::Reverse(self.variables[at].words.len()));
        let effects = Vec::from_iter(&table.effects);
        let mut acts =
            self.program(&table, &Vec::from_iter(0..moves.len()), &effects, &variables)?;
        // By now the state is the new one.
        for &turn in moves.values().flat_map(|step| &step.turns) {
            if let Turn::Leave(queue) = turn
                && !acts.contains(&Act::Serve(queue))
            {
                acts.push(Act::Serve(queue));
            }
        }
        Some(acts)
    }

    fn choice(&mut self, lists: Lists) -> Choice {
        Choice(lists.map(|list| Some(self.lists.insert_full(list?).0 as u32)))
    }

    fn table(&mut self, moves: &IndexMap<usize, Move, FxBuildHasher>) -> Table {
        let (machine, variables, largest) = (self.machine, self.variables, self.largest_step);
        let mut effects = vec![];
        let mut add = |writes, lists: &dyn Fn(usize, &Move) -> Lists| {
            let choices = moves.iter().map(|(&state, step)| self.choice(lists(state, step)));
            effects.push(Effect { writes, choices: choices.collect() });
        };
        let outputs = || moves.values().flat_map(|step| &step.outputs);
        let spreads = outputs().any(|output| output.spreads);
        let slot = |output: &Output| if spreads { Text::default() } else { output.name.clone() };
        for name in IndexSet::<_, FxBuildHasher>::from_iter(outputs().map(slot)) {
            add(None, &|_, step| {
                let own = step.outputs.iter().filter(|output| slot(output) == name);
                [Some(own.cloned().map(Act::Output).collect()), None, None]
            });
        }
        for timer in
            IndexSet::<_, FxBuildHasher>::from_iter(moves.values().flat_map(|it| &it.cancels))
        {
            add(None, &|_, step| {
                // Starting a timer that never overlaps drops its earlier run.
                let is_replaced = step.starts.contains(timer) && !machine.delays[*timer].overlaps;
                let may_cancel = !is_replaced && !step.spares.contains(timer);
                let must_cancel = !is_replaced && step.cancels.contains(timer);
                [(!must_cancel).then(Vec::new), may_cancel.then(|| vec![Act::Cancel(*timer)]), None]
            });
        }
        // Timers that come due in one frame do so in the order in which they were started.
        let lengths = moves.values().flat_map(|it| &it.starts).map(|&it| machine.delays[it].ticks);
        for ticks in BTreeSet::from_iter(lengths) {
            add(None, &|_, step| {
                let own = step.starts.iter().filter(|&&timer| machine.delays[timer].ticks == ticks);
                [Some(own.map(|&timer| Act::Start(timer)).collect()), None, None]
            });
        }
        let turns = moves.values().flat_map(|step| &step.turns);
        for turn in IndexSet::<_, FxBuildHasher>::from_iter(turns) {
            add(None, &|_, step| {
                let own = step.turns.iter().filter(|&other| other == turn);
                [Some(own.copied().map(Act::Turn).collect()), None, None]
            });
        }
        for (index, variable) in variables.iter().enumerate() {
            add(Some(index), &|state, step| {
                let (old, new) = (variable.values[state], variable.values[step.next]);
                let can_add = variable.is_counted && (1..=largest).contains(&(new - old).abs());
                [
                    (old == new).then(Vec::new),
                    Some(vec![Act::Set(index, new)]),
                    can_add.then(|| vec![Act::Add(index, new - old)]),
                ]
            });
        }
        let is_used = machine.moves.keys().any(|it| matches!(it, Cause::Input(Input::Use { .. })));
        Table { states: moves.keys().copied().collect(), effects, may_return: spreads && is_used }
    }

    /// For these rows, which the variables are enough to tell apart wherever their effects differ.
    fn program(
        &mut self,
        table: &Table,
        rows: &[usize],
        effects: &[&Effect],
        variables: &[usize],
    ) -> Option<Vec<Act>> {
        let (mut acts, mut writes, mut open) = (vec![], vec![], vec![]);
        for &effect in effects {
            let mut choices = rows.iter().map(|&row| effect.choices[row]);
            match choices.try_fold(effect.choices[rows[0]], Choice::shared_with) {
                Some(Choice(lists)) => {
                    let list = &self.lists[lists.into_iter().flatten().next()? as usize];
                    if effect.writes.is_some() { &mut writes } else { &mut acts }
                        .extend(list.iter().cloned());
                }
                None => open.push((effect, self.deciders(table, rows, effect, variables))),
            }
        }
        if table.may_return {
            if open.is_empty() {
                acts.sort_by_key(|act| matches!(act, Act::Output(_)));
                return Some([writes, acts].concat());
            }
            let is_settled =
                |effect: &&&Effect| !open.iter().any(|it| std::ptr::eq(it.0, **effect));
            let settled = Vec::from_iter(effects.iter().filter(is_settled).map(|&it| (it, vec![])));
            open.extend(settled);
            return self.test(table, rows, &open);
        }
        for cluster in clusters(open) {
            acts.extend(self.test(table, rows, &cluster)?);
        }
        // Every test has read the old values by now.
        acts.extend(writes);
        Some(acts)
    }

    /// A number for the values that some variables have in a row.
    fn key(&self, table: &Table, row: usize, variables: &[usize]) -> u64 {
        variables.iter().fold(0, |key, &at| key ^ self.variables[at].share(at, table.states[row]))
    }

    /// Drops each variable that an effect can do without.
    fn deciders(
        &self,
        table: &Table,
        rows: &[usize],
        effect: &Effect,
        all: &[usize],
    ) -> Vec<usize> {
        let mut keys = Vec::from_iter(rows.iter().map(|&row| self.key(table, row, all)));
        let (mut needed, mut seen) = (vec![], FxHashMap::default());
        for &variable in all {
            let without = |at: usize| keys[at] ^ self.key(table, rows[at], &[variable]);
            seen.clear();
            let agree = (0..rows.len()).all(|at| {
                let choice = effect.choices[rows[at]];
                let known = seen.entry(without(at)).or_insert(choice);
                known.shared_with(choice).map(|shared| *known = shared).is_some()
            });
            if agree {
                keys = (0..rows.len()).map(without).collect();
            } else {
                needed.push(variable);
            }
        }
        needed
    }

    /// Tests the variable that most of the effects need. Values that they agree on share a branch.
    fn test(&mut self, table: &Table, rows: &[usize], open: &[Open]) -> Option<Vec<Act>> {
        let mut rest = Vec::from_iter(open.iter().flat_map(|effect| effect.1.iter().copied()));
        let uses = |variable: &usize| rest.iter().filter(|&other| other == variable).count();
        let variable = *rest.iter().rev().max_by_key(|it| uses(it))?;
        rest.sort_by_key(|&at| (std::cmp::Reverse(self.variables[at].words.len()), at));
        rest.dedup();
        rest.retain(|&other| other != variable);

        let mut by_value = BTreeMap::<_, Vec<_>>::new();
        for &row in rows {
            by_value
                .entry(self.variables[variable].values[table.states[row]])
                .or_default()
                .push(row);
        }
        let others = Vec::from_iter(open.iter().map(|effect| {
            Vec::from_iter(effect.1.iter().copied().filter(|&other| other != variable))
        }));
        type Wishes = FxHashMap<(usize, u64), Choice>;
        let (mut classes, mut class_of) = (Vec::<(Wishes, Vec<usize>)>::new(), vec![]);
        for (value, rows) in by_value {
            let mut wishes = Wishes::default();
            for (index, (effect, _)) in open.iter().enumerate() {
                for &row in &rows {
                    let (key, choice) = (self.key(table, row, &others[index]), effect.choices[row]);
                    let known = wishes.entry((index, key)).or_insert(choice);
                    *known = known.shared_with(choice)?;
                }
            }
            let fits = |known: &Wishes| {
                wishes.iter().all(|(key, own)| {
                    known.get(key).is_none_or(|it| it.shared_with(*own).is_some())
                })
            };
            let class = classes.iter().rposition(|class| fits(&class.0)).unwrap_or(classes.len());
            if class >= MOST_BRANCHES {
                return None;
            }
            classes.resize_with(classes.len().max(class + 1), Default::default);
            for (key, choice) in wishes {
                let known = classes[class].0.entry(key).or_insert(choice);
                *known = known.shared_with(choice)?;
            }
            classes[class].1.extend(rows);
            class_of.push((value, class));
        }

        let effects = Vec::from_iter(open.iter().map(|effect| effect.0));
        let bodies = classes.iter().map(|class| self.program(table, &class.1, &effects, &rest));
        let bodies = Option::<Vec<_>>::from_iter(bodies)?;
        let mut branches = Vec::from_iter(class_of.iter().map(|it| (it.0, bodies[it.1].clone())));
        branches.dedup_by(|later, earlier| later.1 == earlier.1);
        if branches.len() == 1 {
            return branches.pop().map(|only| only.1);
        }
        branches[0].0 = i64::MIN;
        Some(vec![Act::Test(self.tests.insert_full(Test { variable, branches }).0)])
    }
}

/// Groups the effects that read or write the same variables.
fn clusters(open: Vec<Open>) -> Vec<Vec<Open>> {
    let touched = |effect: &Open| Vec::from_iter(effect.1.iter().copied().chain(effect.0.writes));
    let mut clusters = Vec::<Vec<Open>>::new();
    for effect in open {
        let own = touched(&effect);
        let meets =
            |cluster: &mut Vec<Open>| cluster.iter().flat_map(touched).any(|it| own.contains(&it));
        let mut joined = Vec::from_iter(clusters.extract_if(.., meets).flatten());
        joined.push(effect);
        clusters.push(joined);
    }
    clusters
}
