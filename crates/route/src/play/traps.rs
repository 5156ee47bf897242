//! Places and actions after which no exit can be reached.
//!
//! Each stage of a winning play is looked at, and again after all else that can be done then. So the
//! player can really get into each trap. Only where the optimist loses is one reported.

use rustc_hash::FxHashSet;
use tickwire_vm::sort::SharedSort;

use super::flood::Flood;
use super::optimist::Goal;
use super::search::Stage;
use super::{Game, Known, Outcome, Position, State};
use crate::movement::columns::{Footing, Harm};
use crate::movement::{Kind, Link, NodeId};

/// The fewest places of a trap, and of one that the player can leave by dying. A smaller one is most
/// likely a crack that the grid has made, or a ledge over lava.
const SMALLEST: [usize; 2] = [9, 256];

pub struct Trap {
    /// The stage at which it is found.
    pub stage: usize,
    /// The way in, or the action that springs it.
    pub link: Link,
    /// Where the player can then stand.
    pub regions: Vec<NodeId>,
    pub area: usize,
    pub can_die: bool,
    pub spends_key: bool,
    /// The first later stage at which the way in is safe.
    pub safe_from: Option<usize>,
}

struct Hunt<'g> {
    maps: &'g [String],
    stage: usize,
    traps: Vec<Trap>,
    is_trapped: Vec<bool>,
    /// By action, whether it has been found to lose nothing.
    is_harmless: Vec<Option<bool>>,
}

impl<'a> Game<'a> {
    pub fn find_traps(&self, stages: &[Stage], maps: &[String]) -> Vec<Trap> {
        let (is_trapped, is_harmless) =
            (vec![false; self.graph.nodes.len()], vec![None; self.scene.actions.len()]);
        let mut hunt = Hunt { maps, stage: 0, traps: vec![], is_trapped, is_harmless };
        for (index, stage) in stages.iter().enumerate() {
            hunt.stage = index;
            let (mut state, first) = (stage.state.clone(), hunt.traps.len());
            self.find_pits(&mut hunt, &mut state, stage);
            if self.try_actions(&mut hunt, &mut state, stage) {
                self.find_pits(&mut hunt, &mut state, stage);
            }
            for trap in hunt.traps[first..]
                .iter_mut()
                .filter(|it| !self.graph.is_action(it.link.to as usize))
            {
                let from = self.standing(trap.link.to as usize);
                let is_safe = |&later: &usize| {
                    self.may_win(&stages[later].state, &from, Goal { maps, nodes: &[] })
                };
                trap.safe_from = (index + 1..stages.len()).find(is_safe);
            }
        }
        hunt.traps.shared_sort_by_key(|trap| (trap.can_die, std::cmp::Reverse(trap.area)));
        hunt.traps
    }

    /// Whether the player can stay in a node, and live.
    fn is_lasting_ground(&self, node: NodeId, state: &State) -> bool {
        let Kind::Region(ground) = self.graph.nodes[node].kind else { return false };
        let is_met = |guard| {
            guard != crate::movement::guards::NEVER
                && self.graph.space.guards.holds(guard, &state.poses)
        };
        ground.footing != Footing::Slope
            && ground.harm == Harm::None
            && is_met(ground.enter)
            && is_met(ground.leave)
    }

    fn find_pits(&self, hunt: &mut Hunt, state: &mut State, stage: &Stage) {
        let all = self.reach(state, &stage.position);
        let (mut is_safe, mut is_lost) =
            (vec![false; self.graph.nodes.len()], vec![false; self.graph.nodes.len()]);
        let mut tripped = None;
        for link in &stage.turn {
            self.spread(&mut is_safe, link.from as usize, state);
        }
        for &node in &all.order {
            if is_safe[node]
                || is_lost[node]
                || hunt.is_trapped[node]
                || !self.is_lasting_ground(node, state)
            {
                continue;
            }
            let (from, goal) = (self.standing(node), Goal { maps: hunt.maps, nodes: &is_safe });
            let (flood, gets_back) = self.reach_with(state, &from, |_| true, &is_safe);
            if gets_back
                || self.may_win(state, &from, goal)
                || self.may_win(
                    tripped.get_or_insert_with(|| self.trip_all(state, &stage.position)),
                    &from,
                    goal,
                )
            {
                self.spread(&mut is_safe, node, state);
                continue;
            }
            flood.order.iter().for_each(|&it| is_lost[it] = true);
            let is_known = flood.order.iter().any(|&it| hunt.is_trapped[it]);
            let path = all.path(node);
            let Some(&last) = path.last() else { continue };
            let takeoff =
                path.iter().rev().find(|it| self.is_lasting_ground(it.from as usize, state));
            let link = Link { ends: [takeoff.unwrap_or(&last).ends[0], last.ends[1]], ..last };
            if let Some(trap) = self.trap(hunt.stage, link, &flood, state) {
                trap.regions.iter().for_each(|&it| hunt.is_trapped[it] = true);
                hunt.traps.extend((!is_known).then_some(trap));
            }
        }
    }

    /// Marks a node, and all that lead to it while the player does nothing but move.
    fn spread(&self, is_safe: &mut [bool], node: NodeId, state: &State) {
        let mut open = vec![node];
        is_safe[node] = true;
        while let Some(node) = open.pop() {
            for link in
                self.graph.incoming[node].iter().map(|&link| &self.graph.links[link as usize])
            {
                if !is_safe[link.from as usize]
                    && self.graph.space.guards.holds(link.guard, &state.poses)
                {
                    is_safe[link.from as usize] = true;
                    open.push(link.from as usize);
                }
            }
        }
    }

    /// The state after every trigger in reach. The way into a pit may not pass without one.
    fn trip_all(&self, state: &State, from: &Position) -> State {
        let is_trigger = |action| {
            self.scene
                .subject(action)
                .is("trigger_once trigger_multiple trigger_secret trigger_teleport")
        };
        let is_withheld =
            |action| !is_trigger(action) && !matches!(state.known[action], Known::Passing(_));
        let withheld = Vec::from_iter((0..self.scene.actions.len()).map(is_withheld));
        self.run(state, from, Goal::default(), &withheld).state
    }

    fn trap(&self, stage: usize, link: Link, flood: &Flood, state: &State) -> Option<Trap> {
        let regions = Vec::from_iter(
            flood.order.iter().copied().filter(|&it| self.is_lasting_ground(it, state)),
        );
        let area = regions.iter().map(|&it| self.graph.nodes[it].places.len()).sum();
        let can_die = flood.order.iter().any(|&node| match self.graph.nodes[node].kind {
            Kind::Region(ground) => ground.harm != Harm::None,
            kind => kind == Kind::Death,
        });
        (area >= SMALLEST[usize::from(can_die)]).then_some(Trap {
            stage,
            link,
            regions,
            area,
            can_die,
            spends_key: false,
            safe_from: None,
        })
    }

    /// Tries each action in reach, and does those that lose nothing, but for the stage's own. It tells
    /// whether there were any.
    fn try_actions(&self, hunt: &mut Hunt, state: &mut State, stage: &Stage) -> bool {
        let (mut tried, mut has_done) = (FxHashSet::default(), false);
        loop {
            let (flood, count) = (self.reach(state, &stage.position), tried.len());
            let calm = self.reach(state, &self.standing(stage.position.node));
            for action in flood.actions() {
                if !matches!(state.known[action], Known::Lasting) || !tried.insert(action) {
                    continue;
                }
                let is_own = stage.turn.iter().any(|link| link.to as usize == action);
                let is_harmless = hunt.is_harmless[action]
                    .unwrap_or_else(|| self.judge(hunt, state, action, [&flood, &calm]));
                hunt.is_harmless[action] = Some(is_harmless);
                if is_harmless && !is_own {
                    self.perform(state, &[action]);
                    has_done = true;
                }
            }
            if tried.len() == count {
                return has_done;
            }
        }
    }

    /// Tells whether an action loses nothing, and notes it if it is a trap. The second flood is that of
    /// a player who outruns nothing.
    fn judge(
        &self,
        hunt: &mut Hunt,
        before: &State,
        action: usize,
        [flood, calm]: [&Flood; 2],
    ) -> bool {
        let mut state = before.clone();
        let outcome = self.perform(&mut state, &[action]);
        let mut spots = flood.spots(action);
        spots.retain(|spot| !hunt.is_trapped[spot.from as usize]);
        let Some(&first) = spots.first().filter(|_| outcome.effect.exit.is_none()) else {
            return false;
        };
        let froms = Vec::from_iter(
            spots.iter().map(|spot| self.after_waiting(spot, &state, flood, &outcome)),
        );
        if !outcome.takes_away() && self.covers(&mut state, &froms[0], calm) {
            return true;
        }
        let goal = Goal { maps: hunt.maps, nodes: &[] };
        if froms.iter().any(|from| self.may_win(&state, from, goal)) {
            return false;
        }
        // The place may be lost without it, or a trigger on the way there may have saved the player.
        let (mut tripped, here) = (
            self.trip_all(before, &self.standing(flood.order[0])),
            self.standing(first.from as usize),
        );
        self.perform(&mut tripped, &[action]);
        if self.may_win(before, &Position { poses: flood.poses.clone(), ..here }, goal)
            && !self.may_win(&tripped, &froms[0], goal)
        {
            let closure = self.reach(&mut state, &froms[0]);
            let trap = self.trap(hunt.stage, first, &closure, &state);
            // The other leaf of a door does the same.
            let is_new = |trap: &Trap| {
                hunt.traps
                    .iter()
                    .all(|old| old.regions != trap.regions && !self.is_twin(old, &outcome))
            };
            if let Some(trap) = trap.filter(is_new) {
                hunt.traps.push(Trap { spends_key: outcome.effect.spends_key, ..trap });
            }
        }
        false
    }

    fn is_twin(&self, old: &Trap, outcome: &Outcome) -> bool {
        let action = self.scene.actions.get(old.link.to as usize);
        action.is_some_and(|action| outcome.effect.changed.iter().any(|it| it.0 == action.entity))
    }

    /// The player has done an action and let all come to rest, but for what it stands on or in.
    fn after_waiting(
        &self,
        spot: &Link,
        state: &State,
        flood: &Flood,
        outcome: &Outcome,
    ) -> Position {
        let mut position = self.standing(spot.from as usize);
        if !self.is_lasting_ground(position.node, state) {
            position.poses.clone_from(&flood.poses);
            outcome.poses.iter().for_each(|&(body, passed)| position.poses[body] |= passed);
        }
        position
    }
}
