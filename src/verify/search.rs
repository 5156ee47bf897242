//! Finds every state, the nearest first, and every step between two of them.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::chooser::Gap;
use super::keys::{Keys, States};
use super::model::Model;
use super::runner::Problems;
use super::{Options, Progress};
use crate::digraph::{Graph, Node};
use crate::runtime::{Event, EventKind};
use crate::syntax::Span;

/// States are expanded this many at a time, so that their successors can be fetched together.
const BATCH: usize = 64;
/// Without a limit from the user, a cell is taken never to repeat once it has had this many
/// values, or has grown by this many bytes.
const MOST_VALUES: usize = 1_000_000;
const MOST_GROWTH: usize = 4096;
/// Work that piles up, such as the fires of a button that can be pressed without end, takes many
/// forms as it grows. It is given up on at this much growth, once its forms take this many bytes.
const PILE_GROWTH: usize = 256;
const PILE_BYTES: usize = 8 << 20;
const DEFAULT_STATES: usize = 20_000_000;
/// A number must fit in the table's slots.
const MOST_STATES: usize = 1 << 31;
/// Each takes long, and there can be no proof after the first.
const MOST_OVERRUNS: usize = 4;
const MOST_FAULTS: usize = 256;
/// What judging the goals takes, in bytes.
const PER_STATE: usize = 20;
const PER_EDGE: usize = 8;

/// Why a search ended before the whole graph.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    States(usize),
    /// It was only a first try.
    Patience,
    Memory,
    Growth,
    Interrupt,
    Overruns,
    Failure(String),
}

/// When a search has done enough.
#[derive(Clone, Copy)]
pub struct Patience {
    /// The states and the runner's work together.
    pub work: usize,
    pub ends_at_goal: bool,
}

/// The code that faults, and for which entity.
pub type FaultSite = (Option<Span>, String);

pub fn fault_site(event: &Event) -> FaultSite {
    let EventKind::Fault { chain, .. } = &event.kind else { return (None, String::new()) };
    (event.span, chain.first().map(|link| link.entity.clone()).unwrap_or_default())
}

#[derive(Default)]
pub struct StateSpace {
    pub keys: Keys,
    /// The first states are those in which the level may start.
    pub roots: Node,
    pub graph: Graph,
    /// The states whose successors are not all known, besides those that the graph has not ended.
    pub open: Vec<Node>,
    /// By goal: the states in which it holds.
    pub met: Vec<Vec<Node>>,
    /// By invariant: the first state in which it does not.
    pub broken: Vec<Option<Node>>,
    /// The first state from which each occurs, or `None` for the load.
    pub faults: IndexMap<FaultSite, Option<Node>, FxBuildHasher>,
    pub gaps: Vec<Gap>,
    pub stop: Option<Stop>,
}

impl StateSpace {
    /// Whether it has every state and every step.
    pub fn is_whole(&self) -> bool {
        self.stop.is_none() && self.gaps.is_empty()
    }
}

struct Search<'m, 'a> {
    model: &'m mut Model<'a>,
    options: &'m Options,
    states: States,
    limit: usize,
    patience: Patience,
    space: StateSpace,
    overruns: usize,
    /// The successors of a batch, and where each state's end.
    successors: Keys,
    ends: Vec<usize>,
}

/// The first `goals` of the model's properties are goals. `should_stop` is asked now and then.
pub fn search(
    model: &mut Model,
    goals: usize,
    options: &Options,
    patience: Patience,
    should_stop: &mut dyn FnMut(Progress) -> bool,
) -> StateSpace {
    let invariants = model.runner.rules.properties.len() - goals;
    let mut search = Search {
        model,
        options,
        patience,
        states: States::default(),
        limit: options.max_states.unwrap_or(DEFAULT_STATES).clamp(1, MOST_STATES),
        space: StateSpace {
            met: vec![vec![]; goals],
            broken: vec![None; invariants],
            ..StateSpace::default()
        },
        overruns: 0,
        successors: Keys::default(),
        ends: vec![],
    };
    search.load();
    search.explore(should_stop);
    StateSpace { keys: search.states.into_keys(), ..search.space }
}

impl Search<'_, '_> {
    fn load(&mut self) {
        let (states, mut is_full) = (&mut self.states, false);
        self.model.runner.load(&mut |key, _| {
            is_full = states.intern(key, self.limit).is_none();
            is_full
        });
        self.space.roots = self.states.len() as Node;
        self.space.stop = is_full.then_some(Stop::States(self.limit));
        self.take_problems(None);
    }

    fn explore(&mut self, should_stop: &mut dyn FnMut(Progress) -> bool) {
        let longest = self.model.runner.pool.longest();
        // At the limit on states, those that were found are still worth a look.
        while matches!(self.space.stop, None | Some(Stop::States(_))) {
            let (explored, found) = (self.space.graph.nodes(), self.states.len());
            if explored == found {
                return;
            }
            let (runner, memory) = (&self.model.runner, self.memory());
            let has_grown = runner.codec.most_values() > MOST_VALUES
                || runner.pool.longest() > longest + MOST_GROWTH
                || runner.pool.longest() > longest + PILE_GROWTH
                    && runner.pool.memory() > PILE_BYTES;
            if should_stop(Progress { explored, found, memory }) {
                self.space.stop = Some(Stop::Interrupt);
            } else if memory > self.options.max_memory || self.space.graph.edges() > MOST_STATES {
                self.space.stop = Some(Stop::Memory);
            } else if has_grown && self.options.max_states.is_none() {
                self.space.stop = Some(Stop::Growth);
            } else if found + runner.work > self.patience.work
                || self.patience.ends_at_goal && self.space.met.iter().all(|met| !met.is_empty())
            {
                self.space.stop = Some(Stop::Patience);
            } else {
                self.expand(explored..found.min(explored + BATCH));
                self.link();
            }
        }
    }

    fn memory(&self) -> usize {
        let runner = &self.model.runner;
        let graph = self.states.len() * PER_STATE + self.space.graph.edges() * PER_EDGE;
        graph + self.states.memory() + runner.codec.memory() + runner.pool.memory()
    }

    fn expand(&mut self, batch: std::ops::Range<usize>) {
        self.successors.clear();
        self.ends.clear();
        let goals = self.space.met.len();
        for index in batch {
            let state = index as Node;
            self.model.visit(self.states.keys.get(index));
            for (goal, met) in self.space.met.iter_mut().enumerate() {
                if self.model.may_be(goal, true) {
                    met.push(state);
                }
            }
            for (invariant, broken) in self.space.broken.iter_mut().enumerate() {
                if self.model.may_be(goals + invariant, false) {
                    broken.get_or_insert(state);
                }
            }
            self.model.expand(&mut self.successors);
            self.ends.push(self.successors.len());
            if !self.model.runner.problems.is_none() {
                return self.take_problems(Some(state));
            }
            if self.successors.len() > BATCH * BATCH {
                return;
            }
        }
    }

    fn link(&mut self) {
        let mut numbers = self.states.intern_all(&self.successors, self.limit);
        let mut start = 0;
        for &end in &self.ends {
            let mut is_open = false;
            for number in numbers.by_ref().take(end - std::mem::replace(&mut start, end)) {
                match number {
                    Some(to) => self.space.graph.push(to),
                    None => is_open = true,
                }
            }
            if is_open {
                self.space.open.push(self.space.graph.nodes() as Node);
                self.space.stop.get_or_insert(Stop::States(self.limit));
            }
            self.space.graph.end_node();
        }
    }

    fn take_problems(&mut self, state: Option<Node>) {
        let Problems { faults, gaps, overruns, failure } =
            std::mem::take(&mut self.model.runner.problems);
        let space = &mut self.space;
        for site in faults.iter().map(fault_site) {
            let is_new_code = || space.faults.keys().all(|known| known.0 != site.0);
            if !space.faults.contains_key(&site)
                && (space.faults.len() < MOST_FAULTS || is_new_code())
            {
                space.faults.insert(site, state);
            }
        }
        if !gaps.is_empty() || failure.is_some() {
            space.open.extend(state);
        }
        for gap in gaps {
            if !space.gaps.contains(&gap) {
                space.gaps.push(gap);
            }
        }
        self.overruns += overruns;
        if let Some(failure) = failure {
            space.stop = Some(Stop::Failure(failure));
        } else if self.overruns >= MOST_OVERRUNS {
            space.stop = Some(Stop::Overruns);
        }
    }
}
