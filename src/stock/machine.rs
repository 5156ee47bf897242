//! The states of a piece, and what each input and timer does in each. [`search`](super::search)
//! lists them.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::clocks::Stamps;
use super::outputs::Output;
use super::pieces::Input;
use super::stepper::Snapshot;
use crate::syntax::Span;

#[derive(Default)]
pub struct Machine {
    /// It starts in the first.
    pub states: IndexSet<State, FxBuildHasher>,
    /// By cause and state. A state in which a cause cannot come has no move for it.
    pub moves: IndexMap<Cause, IndexMap<usize, Move, FxBuildHasher>, FxBuildHasher>,
    /// By timer.
    pub delays: Vec<Delay>,
    /// It starts what is pending at the startup.
    pub opening: Move,
    pub stamps: Stamps,
    /// Whether it has a bound only because its buttons take time to come out.
    pub is_paced: bool,
    pub has_queue: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub snapshot: Snapshot,
    /// The pending timers that other code can tell of.
    pub held: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Input(Input),
    Timer(usize),
    /// The next handler in a queue becomes its first.
    Next(usize),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Move {
    pub next: usize,
    pub outputs: Vec<Output>,
    pub starts: Vec<usize>,
    /// The timers that it ends if they are pending, and those that it leaves. Others never are.
    pub cancels: Vec<usize>,
    pub spares: Vec<usize>,
    pub turns: Vec<Turn>,
}

/// Handlers that pile up at a `wait until` are a queue, of which a state holds only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// One lines up behind the first.
    Join(usize),
    /// The first goes on.
    Leave(usize),
    /// It does so before its `within` has run out.
    Wake(usize),
}

pub struct Delay {
    /// Zero for a plain `wait until`.
    pub ticks: i64,
    pub span: Span,
    /// Whether it may be started again while it is pending.
    pub overlaps: bool,
}

impl Machine {
    /// The lengths of the timers that start again as they end.
    pub fn loops(&self) -> impl Iterator<Item = i64> {
        self.moves.iter().filter_map(|(cause, moves)| {
            let &Cause::Timer(timer) = cause else { return None };
            moves.values().any(|it| it.starts.contains(&timer)).then(|| self.delays[timer].ticks)
        })
    }
}
