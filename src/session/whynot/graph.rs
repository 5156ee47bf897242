//! Needs, their ways and what those require: an and-or graph, and which of it is within reach.
//!
//! A need is within reach if all that one of its ways requires is. That overlooks what one step
//! undoes of another, so it only chooses what the answer dwells on, and is never stated.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::need::Need;
use crate::flow::Site;
use crate::runtime::Handle;
use crate::session::explain::AndOr;
use crate::syntax::deeper;

pub type NeedId = usize;
/// How many needs lie between something and the present. `None` is out of reach.
pub type Distance = Option<usize>;

#[derive(Default)]
pub struct Graph<'a> {
    needs: IndexSet<Need, FxBuildHasher>,
    /// Those of each need that has been explored. Needs are explored in the order found.
    ways: Vec<Vec<Way<'a>>>,
    distances: Vec<Distance>,
}

pub struct Way<'a> {
    pub means: Means<'a>,
    pub requirement: Requirement,
}

pub enum Means<'a> {
    /// Code, with the entity whose handler it is, unless there is none now.
    Site(&'a Site<'a>, Option<Handle>),
    /// The command that performs an action.
    Player {
        command: String,
        is_library: bool,
    },
    Other(String),
}

pub type Requirement = AndOr<Obstacle>;

#[derive(Clone)]
pub struct Obstacle {
    pub kind: Kind,
    pub claim: String,
    /// The values behind the claim.
    pub facts: Vec<String>,
    /// Any one of them may clear it.
    pub needs: Vec<NeedId>,
    /// Whether it may go without any, as by the passing of time.
    pub may_lapse: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The fire, output or other event that starts the handler.
    Trigger,
    State,
    Wait,
    Guard,
    /// A guard that only an argument, or a key that nothing writes, decides.
    Setting,
    /// A `once` or `3 times` that is used up.
    Spent,
    /// A guard that only a run could test.
    Undecided,
    /// One that another line tells of.
    Unsaid,
}

impl Obstacle {
    pub fn new(kind: Kind, claim: String, needs: Vec<NeedId>) -> Self {
        Self { kind, claim, facts: vec![], needs, may_lapse: false }
    }
}

impl Way<'_> {
    pub fn other(text: impl Into<String>, requirement: Requirement) -> Self {
        Self { means: Means::Other(text.into()), requirement }
    }
}

impl From<Obstacle> for Requirement {
    fn from(obstacle: Obstacle) -> Self {
        Self::One(obstacle)
    }
}

impl Requirement {
    pub const MET: Self = Self::All(vec![]);

    /// An obstacle that nothing clears.
    pub fn blocked(kind: Kind, claim: String) -> Self {
        Obstacle::new(kind, claim, vec![]).into()
    }

    /// One that may go by itself.
    pub fn lapsing(kind: Kind, claim: String) -> Self {
        Obstacle { may_lapse: true, ..Obstacle::new(kind, claim, vec![]) }.into()
    }

    /// Alternatives that the settings rule out are dropped, unless there are no others.
    pub fn any(mut parts: Vec<Self>) -> Self {
        if parts.iter().any(Self::is_met) {
            return Self::MET;
        }
        // One that is false whatever happens has no obstacle to tell, so it would seem the easiest.
        parts.retain(|part| part.truth(&|_| Some(true)) == Some(true));
        if !parts.iter().all(Self::is_ruled_out) {
            parts.retain(|part| !part.is_ruled_out());
        }
        Self::Any(parts)
    }

    pub fn is_met(&self) -> bool {
        matches!(self, Self::All(parts) if parts.iter().all(|part| deeper(|| part.is_met())))
    }

    pub fn is_ruled_out(&self) -> bool {
        self.truth(&|obstacle| Some(obstacle.kind != Kind::Setting)) == Some(false)
    }
}

impl<'a> Graph<'a> {
    pub fn add(&mut self, need: Need) -> NeedId {
        self.needs.insert_full(need).0
    }

    pub fn need(&self, id: NeedId) -> &Need {
        &self.needs[id]
    }

    pub fn needs(&self) -> impl Iterator<Item = &Need> {
        self.needs.iter()
    }

    /// `None` if it has not been explored.
    pub fn ways(&self, id: NeedId) -> Option<&[Way<'a>]> {
        self.ways.get(id).map(Vec::as_slice)
    }

    pub fn next_unexplored(&self) -> Option<Need> {
        self.needs.get_index(self.ways.len()).cloned()
    }

    /// Gives that need its ways.
    pub fn explore(&mut self, ways: Vec<Way<'a>>) {
        self.ways.push(ways);
    }

    pub fn solve(&mut self) {
        self.distances = vec![None; self.ways.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for id in (0..self.ways.len()).rev() {
                let ways = self.ways[id].iter();
                let nearest = ways.filter_map(|way| self.distance_of(&way.requirement)).min();
                let distance = nearest.map(|nearest| nearest + 1);
                has_changed |= std::mem::replace(&mut self.distances[id], distance) != distance;
            }
        }
    }

    pub fn distance(&self, id: NeedId) -> Distance {
        self.distances.get(id).copied().unwrap_or(Some(0))
    }

    pub fn distance_of(&self, requirement: &Requirement) -> Distance {
        let of = |part| deeper(|| self.distance_of(part));
        match requirement {
            Requirement::One(obstacle) if obstacle.may_lapse => Some(1),
            Requirement::One(obstacle) => {
                obstacle.needs.iter().filter_map(|&id| self.distance(id)).min()
            }
            Requirement::All(parts) => {
                parts.iter().try_fold(0, |most, part| Some(most.max(of(part)?)))
            }
            Requirement::Any(parts) => parts.iter().filter_map(of).min(),
        }
    }
}
