//! Plays the map: the logic says what each action does, and the graph says which can be reached.

pub mod flood;
pub mod optimist;
pub mod search;
pub mod steps;
pub mod traps;

use std::cell::Cell;
use std::rc::Rc;

use crate::Progress;
use crate::logic::{AWAKE, Effect, Logic, Play, Poses, Sighting, Track};
use crate::movement::guards::Term;
use crate::movement::{Graph, NodeId};
use crate::scene::Scene;
use flood::Flood;
use tickwire_vm::sort::SharedSort;

/// What an action does in some state.
#[derive(Clone)]
pub enum Known {
    Untried,
    Refused,
    /// It moves things for a while, and then all is as it was. So it can be done at will.
    Passing(Rc<Passing>),
    Lasting,
}

pub struct Passing {
    pub poses: Vec<Term>,
    pub ticks: u64,
}

#[derive(Clone)]
pub struct State {
    pub play: Play,
    /// By body, the poses that it takes if the player only waits.
    pub poses: Vec<Poses>,
    pub known: Vec<Known>,
}

/// Where the player is, and the poses of the doors that it may still outrun.
#[derive(Clone)]
pub struct Position {
    pub node: NodeId,
    pub poses: Vec<Poses>,
}

pub struct Outcome {
    pub effect: Effect,
    /// All that bodies have passed through.
    pub poses: Vec<Term>,
    /// Whether something has been removed that a `killtarget` names.
    pub removes: bool,
}

impl Outcome {
    pub fn is_lasting(&self) -> bool {
        !self.effect.changed.is_empty() || self.effect.exit.is_some()
    }

    /// Whether it may have been a mistake, wherever the player is.
    pub fn takes_away(&self) -> bool {
        self.removes || self.effect.spends_key
    }
}

pub struct Game<'a> {
    pub scene: &'a Scene,
    pub logic: &'a Logic<'a>,
    pub graph: &'a Graph<'a>,
    progress: &'a dyn Fn(Progress),
    is_victim: Vec<bool>,
    first_sightings: Vec<Sighting>,
    plays: Cell<usize>,
    /// A body that has been seen off its track, where the graph does not know it.
    pub stray: Cell<Option<usize>>,
    /// Whether a search has been cut short.
    pub has_given_up: Cell<bool>,
}

/// By body, the poses that it takes if the player only waits.
pub fn poses_at_rest(logic: &Logic, tracks: &[Track], play: &Play) -> Vec<Poses> {
    let mut poses = Vec::from_iter(tracks.iter().enumerate().map(|(body, track)| {
        track.at(play.sightings[body]).unwrap_or(0)
            | if logic.is_awake(play, body) { AWAKE } else { 0 }
    }));
    for &step in &play.restless.moves {
        let track = &tracks[step.body];
        if poses[step.body] != track.possible {
            poses[step.body] |= track.passed(step);
        }
    }
    poses
}

impl<'a> Game<'a> {
    pub fn new(
        logic: &'a Logic<'a>,
        graph: &'a Graph<'a>,
        start: &Play,
        progress: &'a dyn Fn(Progress),
    ) -> Self {
        let scene = graph.space.scene;
        let victims =
            rustc_hash::FxHashSet::from_iter(scene.entities.iter().map(|it| it.text("killtarget")));
        let is_victim =
            scene.entities.iter().map(|it| !it.name().is_empty() && victims.contains(it.name()));
        let (plays, stray, has_given_up) = Default::default();
        Self {
            scene,
            logic,
            graph,
            progress,
            is_victim: is_victim.collect(),
            first_sightings: start.sightings.clone(),
            plays,
            stray,
            has_given_up,
        }
    }

    pub fn first_state(&self, play: Play, poses: Vec<Poses>) -> State {
        let mut state =
            State { play, poses, known: vec![Known::Untried; self.scene.actions.len()] };
        for action in (0..state.known.len()).filter(|&it| !self.graph.incoming[it].is_empty()) {
            self.try_out(&mut state, action);
        }
        state
    }

    pub fn standing(&self, node: NodeId) -> Position {
        Position { node, poses: vec![0; self.scene.bodies.len()] }
    }

    /// Does one action, or several in a hurry.
    pub fn perform(&self, state: &mut State, actions: &[usize]) -> Outcome {
        let restless = state.play.restless.clone();
        let outcome = self.outcome(&mut state.play, actions);
        if let [action] = *actions {
            state.known[action] = known(&outcome);
        }
        if outcome.effect.changed.is_empty() && Rc::ptr_eq(&restless, &state.play.restless) {
            return outcome;
        }
        let (tracks, entities) = (self.graph.space.tracks, &self.scene.entities);
        let mut is_changed = vec![false; entities.len() + 1];
        outcome.effect.changed.iter().for_each(|it| is_changed[it.0] = true);
        if Rc::ptr_eq(&restless, &state.play.restless) {
            for body in outcome.effect.changed.iter().filter_map(|it| entities.get(it.0)?.body) {
                let awake = if self.logic.is_awake(&state.play, body) { AWAKE } else { 0 };
                let pose = tracks[body].at(state.play.sightings[body]);
                self.stray.set(self.stray.get().or(pose.is_none().then_some(body)));
                state.poses[body] = pose.unwrap_or(0) | awake;
            }
        } else {
            state.poses = poses_at_rest(self.logic, tracks, &state.play);
        }
        // A flag, a relay or a master may have a say in what other actions do.
        let is_rewired = outcome.effect.changed.iter().any(|&(index, _)| {
            entities.get(index).is_none_or(|it| !it.name().is_empty() && it.body.is_none())
        });
        for (action, known) in state.known.iter_mut().enumerate() {
            let is_stale = match known {
                Known::Untried | Known::Refused => true,
                Known::Lasting => false,
                Known::Passing(passing) => {
                    let entity = self.scene.subject(action);
                    let is_wired = entity.sends
                        || passing.poses.is_empty()
                        || !entity.text("master").is_empty();
                    is_rewired && is_wired
                        || entity.sends
                            && entity.targets().any(|name| {
                                outcome.effect.changed.iter().any(|it| {
                                    entities.get(it.0).is_some_and(|it| it.name() == name)
                                })
                            })
                        || passing.poses.iter().any(|it| is_changed[self.scene.bodies[it.0].entity])
                }
            };
            if is_stale || is_changed[self.scene.actions[action].entity] {
                *known = Known::Untried;
            }
        }
        outcome
    }

    fn outcome(&self, play: &mut Play, actions: &[usize]) -> Outcome {
        let (effect, tracks) = (self.logic.act(play, actions), self.graph.space.tracks);
        let mut poses: Vec<Term> = vec![];
        for &step in &effect.moves {
            let passed = tracks[step.body].passed(step);
            match poses.iter_mut().find(|term| term.0 == step.body) {
                Some(term) => term.1 |= passed,
                None => poses.push((step.body, passed)),
            }
        }
        let is_victim = |entity: usize| self.is_victim.get(entity) == Some(&true);
        let removes =
            effect.changed.iter().any(|it| is_victim(it.0) && Logic::is_removed(play, it.0));
        Outcome { effect, poses, removes }
    }

    /// Finds out what an action would do.
    fn try_out(&self, state: &mut State, action: usize) {
        if matches!(state.known[action], Known::Untried) {
            let is_allowed =
                !self.scene.actions[action].is_idle && self.logic.allows(&mut state.play, action);
            state.known[action] = if is_allowed {
                known(&self.outcome(&mut state.play.clone(), &[action]))
            } else {
                Known::Refused
            };
        }
    }

    fn flood(&self, state: &State, from: &Position) -> Flood<'a> {
        let poses = state.poses.iter().zip(&from.poses).map(|(a, b)| a | b);
        Flood::new(self.graph, from.node, poses.collect())
    }

    /// Where the player can go without changing anything for good.
    pub fn reach(&self, state: &mut State, from: &Position) -> Flood<'a> {
        self.reach_with(state, from, |_| true, &[]).0
    }

    /// The same with only some of the actions. It stops at a node that is a `goal`, and tells so.
    fn reach_with(
        &self,
        state: &mut State,
        from: &Position,
        is_used: impl Fn(usize) -> bool,
        goal: &[bool],
    ) -> (Flood<'a>, bool) {
        let mut flood = self.flood(state, from);
        while let Some(node) = flood.advance() {
            if goal.get(node) == Some(&true) {
                return (flood, true);
            }
            if self.graph.is_action(node) {
                self.try_out(state, node);
                if let Known::Passing(passing) = &state.known[node]
                    && is_used(node)
                {
                    flood.grant(&passing.poses);
                }
            }
        }
        (flood, false)
    }

    /// The buttons and triggers whose effects pass, the slowest first. Together they may do more.
    fn to_hurry(&self, state: &State, flood: &Flood) -> Vec<usize> {
        let ticks = |action: usize| match &state.known[action] {
            Known::Passing(it) if self.scene.subject(action).sends && !it.poses.is_empty() => {
                Some(it.ticks)
            }
            _ => None,
        };
        let mut actions = Vec::from_iter(flood.actions().filter(|&it| ticks(it).is_some()));
        actions.shared_sort_by_key(|&action| std::cmp::Reverse(ticks(action)));
        if actions.len() < 2 { vec![] } else { actions }
    }

    fn holds(&self, node: NodeId, poses: &[Poses]) -> bool {
        self.graph.space.guards.holds(self.graph.nodes[node].guard, poses)
    }
}

fn known(outcome: &Outcome) -> Known {
    match outcome.effect.done.first() {
        None => Known::Refused,
        Some(_) if outcome.is_lasting() => Known::Lasting,
        Some(&(_, ticks)) => {
            Known::Passing(Rc::new(Passing { poses: outcome.poses.clone(), ticks }))
        }
    }
}
