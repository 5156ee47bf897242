//! What the graph of states says of each goal.

use super::search::Survey;
use crate::digraph::Node;

pub enum Fate {
    /// With the shortest way to it.
    Safe(Vec<Node>),
    /// With the shortest way to a state from which it cannot be reached.
    Softlock(Vec<Node>),
    Unreachable,
    Unknown,
}

/// Also counts the states that are stuck, for any goal.
pub fn judge(survey: &Survey) -> (Vec<Fate>, usize) {
    let states = survey.keys.len();
    let is_whole = survey.stop.is_none() && survey.gaps.is_empty();
    let mut is_stuck = vec![false; states];
    let fate = |(met, has_hope): (&Vec<Node>, Vec<bool>)| {
        // A goal is met once it has been reached, so what lies behind it is of no concern.
        let mut is_met = vec![false; states];
        met.iter().for_each(|&state| is_met[state as usize] = true);
        let tree = survey.graph.tree(states, survey.roots, |state| !is_met[state as usize]);
        let stuck = || tree.order.iter().copied().filter(|&state| !has_hope[state as usize]);
        stuck().for_each(|state| is_stuck[state as usize] = true);
        match (stuck().next(), met.first()) {
            (_, None) if is_whole => Fate::Unreachable,
            (Some(state), _) => Fate::Softlock(tree.path(state)),
            (None, Some(&state)) if is_whole => Fate::Safe(tree.path(state)),
            _ => Fate::Unknown,
        }
    };
    let fates = survey.met.iter().zip(hopes(survey)).map(fate).collect();
    (fates, is_stuck.into_iter().filter(|&is_stuck| is_stuck).count())
}

/// By goal: whether each state leads to it, or to a state whose successors are not all known.
fn hopes(survey: &Survey) -> Vec<Vec<bool>> {
    if survey.met.is_empty() {
        return vec![];
    }
    let states = survey.keys.len();
    let backwards = survey.graph.reversed(states);
    let open = || (survey.graph.nodes() as Node..states as Node).chain(survey.open.iter().copied());
    let hope =
        |met: &Vec<Node>| backwards.flood(states, met.iter().copied().chain(open()), |_| true);
    survey.met.iter().map(hope).collect()
}
