//! Turns a play into steps that a person can follow. It adds the buttons whose effect passes, which
//! the search takes for granted, and makes sure that the player can get from each to the next.

use super::flood::Flood;
use super::search::{Stage, actions_of};
use super::{Game, Known, Position, State};
use crate::movement::{Link, NodeId};
use crate::scene::Verb;

pub struct Leg {
    /// The links that lead to an action, and last the one that does it.
    pub path: Vec<Link>,
    /// The nodes that are open to the player before it.
    pub open: Vec<NodeId>,
    /// Whether the next follows at once.
    pub is_hurried: bool,
}

impl Leg {
    pub fn action(&self) -> usize {
        self.path.last().map_or(0, |link| link.to as usize)
    }
}

impl Game<'_> {
    pub fn legs(&self, stages: &[Stage]) -> Option<Vec<Leg>> {
        let (mut legs, mut position) = (vec![], self.standing(self.graph.start));
        for stage in stages {
            let mut state = stage.state.clone();
            position
                .poses
                .iter_mut()
                .zip(&stage.position.poses)
                .for_each(|(own, most)| *own &= most);
            for (at, link) in stage.turn.iter().enumerate() {
                let found = self.go(&mut state, position.clone(), link).or_else(|| {
                    self.go(
                        &mut state,
                        Position { node: position.node, ..stage.position.clone() },
                        link,
                    )
                })?;
                legs.extend(found.0);
                legs.last_mut()?.is_hurried = at + 1 < stage.turn.len();
                position = found.1;
            }
            for (body, passed) in self.perform(&mut state, &actions_of(&stage.turn)).poses {
                position.poses[body] |= passed;
            }
        }
        Some(legs)
    }

    /// Doors and lifts that work by themselves are no steps.
    fn is_automatic(&self, action: usize) -> bool {
        self.scene.actions[action].verb == Verb::Touch
            && self.scene.subject(action).is("func_door* func_plat*")
    }

    fn go(
        &self,
        state: &mut State,
        mut from: Position,
        goal: &Link,
    ) -> Option<(Vec<Leg>, Position)> {
        let (mut legs, mut used) = (vec![], vec![]);
        let leg = |flood: &Flood, last: &Link| {
            let path = [flood.path(last.from as usize), vec![*last]].concat();
            Leg { path, open: flood.order.clone(), is_hurried: false }
        };
        loop {
            let near = self.reach_with(state, &from, |it| self.is_automatic(it), &[]).0;
            if near.can_follow(goal) {
                legs.push(leg(&near, goal));
                return Some((legs, Position { node: goal.from as usize, poses: near.poses }));
            }
            let all = self.reach(state, &from);
            let is_button = |&it: &usize| {
                !self.is_automatic(it)
                    && !used.contains(&it)
                    && matches!(state.known[it], Known::Passing(_))
            };
            let mut needed = Vec::from_iter(all.actions().filter(is_button));
            for action in needed.clone().into_iter().rev() {
                let is_used = |it| self.is_automatic(it) || it != action && needed.contains(&it);
                if self.reach_with(state, &from, is_used, &[]).0.can_follow(goal) {
                    needed.retain(|&it| it != action);
                }
            }
            let first = needed.into_iter().find(|&action| near.has(action))?;
            let Known::Passing(passing) = state.known[first].clone() else { return None };
            from.poses.clone_from(&near.poses);
            passing.poses.iter().for_each(|&(body, poses)| from.poses[body] |= poses);
            let spot = near.spots(first).into_iter().find(|spot| {
                from.node = spot.from as usize;
                self.reach(state, &from).can_follow(goal)
            })?;
            legs.push(leg(&near, &spot));
            used.push(first);
        }
    }
}
