//! What the graph of states says of each goal.

use super::search::StateSpace;
use crate::digraph::Node;

pub enum GoalResult {
    /// With the shortest way to it.
    Safe(Vec<Node>),
    /// With the shortest way to a state from which it cannot be reached.
    Softlock(Vec<Node>),
    Unreachable,
    Unknown,
}

/// Also counts the states that are stuck, for any goal.
pub fn judge(space: &StateSpace) -> (Vec<GoalResult>, usize) {
    let states = space.keys.len();
    let is_whole = space.is_whole();
    let mut is_stuck = vec![false; states];
    let result = |(met, may_win): (&Vec<Node>, Vec<bool>)| {
        // A goal is met once it has been reached, so what lies behind it is of no concern.
        let mut is_met = vec![false; states];
        for &state in met {
            is_met[state as usize] = true;
        }
        let tree = space.graph.tree(states, space.roots, |state| !is_met[state as usize]);
        let stuck = || tree.order.iter().copied().filter(|&state| !may_win[state as usize]);
        for state in stuck() {
            is_stuck[state as usize] = true;
        }
        match (stuck().next(), met.first()) {
            (_, None) if is_whole => GoalResult::Unreachable,
            (Some(state), _) => GoalResult::Softlock(tree.path(state)),
            (None, Some(&state)) if is_whole => GoalResult::Safe(tree.path(state)),
            _ => GoalResult::Unknown,
        }
    };
    let outcomes = space.met.iter().zip(winnable_states(space)).map(result).collect();
    (outcomes, is_stuck.into_iter().filter(|&is_stuck| is_stuck).count())
}

/// By goal: whether each state leads to it, or to a state whose successors are not all known.
fn winnable_states(space: &StateSpace) -> Vec<Vec<bool>> {
    if space.met.is_empty() {
        return vec![];
    }
    let states = space.keys.len();
    let backwards = space.graph.reversed(states);
    let open = || (space.graph.nodes() as Node..states as Node).chain(space.open.iter().copied());
    let may_reach =
        |met: &Vec<Node>| backwards.reachable(states, met.iter().copied().chain(open()), |_| true);
    space.met.iter().map(may_reach).collect()
}
