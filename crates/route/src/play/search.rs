//! A real play to an exit, in which the player is in one place at a time.
//!
//! It tries the actions of the optimist's plan first, and drops a state from which the optimist loses.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::flood::Flood;
use super::optimist::Goal;
use super::{Game, Known, Outcome, Position, State};
use crate::movement::Link;

/// How many states the search looks at, and how long a play may be.
const MOST_STATES: usize = 1000;
const MOST_TURNS: usize = 300;

/// One action that changes something for good, or several in a hurry, each with where it is done.
pub type Turn = Vec<Link>;

/// A turn, and how things stood before it.
pub struct Stage {
    pub state: State,
    pub position: Position,
    pub turn: Turn,
}

struct Search<'g> {
    goal: Goal<'g>,
    plan: Vec<usize>,
    outside_plan: Vec<bool>,
    must_hurry: bool,
    seen: FxHashSet<u64>,
    turns: Vec<Turn>,
}

pub fn actions_of(turn: &[Link]) -> Vec<usize> {
    turn.iter().map(|link| link.to as usize).collect()
}

impl Game<'_> {
    pub fn find_play(&self, start: &State, goal: Goal) -> Option<Vec<Stage>> {
        let from = self.standing(self.graph.start);
        let (run, outside_plan) = self.plan(start, &from, goal)?;
        let (seen, turns) = Default::default();
        let mut search =
            Search { goal, plan: run.done, outside_plan, must_hurry: run.has_hurried, seen, turns };
        if !self.search(&mut search, start.clone(), &from) {
            return None;
        }
        let mut turns = search.turns;
        for at in (0..turns.len()).rev() {
            for part in (0..turns[at].len()).rev() {
                let action = turns[at][part].to as usize;
                let mut fewer = turns.clone();
                fewer[at].remove(part);
                let is_planned =
                    turns.iter().flatten().filter(|it| it.to as usize == action).count()
                        <= search.plan.iter().filter(|&&it| it == action).count();
                if !is_planned && self.replay(start, &fewer, goal).is_some() {
                    turns = fewer;
                }
            }
        }
        self.replay(start, &turns, goal)
    }

    fn replay(&self, start: &State, turns: &[Turn], goal: Goal) -> Option<Vec<Stage>> {
        let (mut state, mut position, mut stages) =
            (start.clone(), self.standing(self.graph.start), vec![]);
        for turn in turns.iter().filter(|turn| !turn.is_empty()) {
            let flood = self.reach(&mut state, &position);
            if !turn.iter().all(|link| flood.has(link.to as usize) && flood.can_follow(link)) {
                return None;
            }
            let before = state.clone();
            let outcome = self.perform(&mut state, &actions_of(turn));
            let next = self.after(&before, &state, &flood, &outcome, turn);
            stages.push(Stage { state: before, position, turn: turn.clone() });
            if let Some(map) = outcome.effect.exit {
                return goal.maps.contains(&map).then_some(stages);
            }
            position = next;
        }
        None
    }

    /// A mover that has come to a new rest can be outrun only until the next turn.
    fn after(
        &self,
        before: &State,
        now: &State,
        flood: &Flood,
        outcome: &Outcome,
        turn: &[Link],
    ) -> Position {
        let kept = |body: usize| {
            let rest = now.poses[body];
            let has_stayed = rest == before.poses[body];
            let has_moved_before = now.play.sightings[body] != self.first_sightings[body];
            if has_stayed && !has_moved_before { flood.poses[body] } else { 0 }
        };
        let mut poses = Vec::from_iter((0..now.poses.len()).map(kept));
        let node = turn.last().map_or(self.graph.start, |link| link.from as usize);
        for &(body, _) in self.graph.space.guards.terms(self.graph.nodes[node].guard) {
            poses[body] |= flood.poses[body];
        }
        outcome.poses.iter().for_each(|&(body, passed)| poses[body] |= passed);
        Position { node, poses }
    }

    fn search(&self, search: &mut Search, mut state: State, from: &Position) -> bool {
        let flood = self.reach(&mut state, from);
        let count =
            |all: &mut dyn Iterator<Item = usize>, action| all.filter(|&it| it == action).count();
        let lasting =
            flood.actions().filter(|&action| matches!(state.known[action], Known::Lasting));
        let mut options = Vec::from_iter(lasting.map(|action| {
            let done = count(&mut search.turns.iter().flatten().map(|it| it.to as usize), action);
            let is_planned = done < count(&mut search.plan.iter().copied(), action);
            (if is_planned { 0 } else { 2 + done }, vec![action])
        }));
        options
            .push((if search.must_hurry { 1 } else { usize::MAX }, self.to_hurry(&state, &flood)));
        options.sort_by_key(|option| option.0);
        for (_, actions) in options {
            let Some((&last, earlier)) = actions.split_last() else { continue };
            let mut next = state.clone();
            let outcome = self.perform(&mut next, &actions);
            if !outcome.is_lasting()
                || outcome.effect.exit.as_ref().is_some_and(|map| !search.goal.maps.contains(map))
            {
                continue;
            }
            for spot in flood.spots(last) {
                let turn =
                    Vec::from_iter(earlier.iter().map(|&it| flood.spots(it)[0]).chain([spot]));
                if outcome.effect.exit.is_some() {
                    search.turns.push(turn);
                    return true;
                }
                if search.seen.len() >= MOST_STATES || search.turns.len() >= MOST_TURNS {
                    self.has_given_up.set(true);
                    return false;
                }
                let position = self.after(&state, &next, &flood, &outcome, &turn);
                if !search.seen.insert(FxBuildHasher.hash_one((&next.play.marks, position.node)))
                    || !self.run(&next, &position, search.goal, &search.outside_plan).is_won
                        && !self.may_win(&next, &position, search.goal)
                {
                    continue;
                }
                search.turns.push(turn);
                if self.search(search, next.clone(), &position) {
                    return true;
                }
                search.turns.pop();
                // If nothing was lost by it, no other order can do better.
                if !outcome.takes_away()
                    && self.covers(&mut next, &self.standing(position.node), &flood)
                {
                    return false;
                }
            }
        }
        false
    }

    /// Whether the player can still go to each place of an earlier flood that is still there.
    pub(super) fn covers(&self, state: &mut State, from: &Position, earlier: &Flood) -> bool {
        let flood = self.reach(state, from);
        let is_place = |&&node: &&usize| !self.graph.nodes[node].places.is_empty();
        earlier
            .order
            .iter()
            .filter(is_place)
            .all(|&node| flood.has(node) || !self.holds(node, &state.poses))
    }
}
