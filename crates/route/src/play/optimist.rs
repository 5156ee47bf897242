//! The optimistic play: the player is in every place reached at once, and no mover loses a pose.
//!
//! It is quick, and where it fails no real play succeeds.

use rustc_hash::FxHashSet;

use super::flood::Flood;
use super::{Game, Known, Position, State};
use crate::Progress;

/// How often one action is done, as when one button fills a counter.
const MOST_REPEATS: u8 = 32;
/// How many other uses of the keys are tried.
const MOST_RETRIES: usize = 64;

/// What ends a play: a change to one of these maps, or one of these nodes.
#[derive(Clone, Copy, Default)]
pub struct Goal<'g> {
    pub maps: &'g [String],
    pub nodes: &'g [bool],
}

pub struct Run<'a> {
    pub is_won: bool,
    pub flood: Flood<'a>,
    pub state: State,
    /// The actions that changed something for good, in order and as often as they did.
    pub done: Vec<usize>,
    /// Those whose effect has passed.
    pub passing: Vec<usize>,
    /// Those that only brought back an earlier state of the logic.
    pub toggles: Vec<usize>,
    pub exits: Vec<String>,
    pub has_hurried: bool,
    spenders: Vec<usize>,
    removers: Vec<usize>,
}

impl<'a> Game<'a> {
    /// Does all that can be done, but for the actions that are withheld.
    pub fn run(&self, state: &State, from: &Position, goal: Goal, withheld: &[bool]) -> Run<'a> {
        self.plays.set(self.plays.get() + 1);
        (self.progress)(Progress::Plays(self.plays.get()));
        let (flood, state) = (self.flood(state, from), state.clone());
        let (done, passing, toggles, exits, spenders, removers) = Default::default();
        let mut run = Run {
            is_won: false,
            flood,
            state,
            done,
            passing,
            toggles,
            exits,
            has_hurried: false,
            spenders,
            removers,
        };
        let (mut touched, mut repeats, mut hurries) = (vec![], vec![0; withheld.len()], 0);
        let mut seen = FxHashSet::default();
        loop {
            while let Some(node) = run.flood.advance() {
                if goal.nodes.get(node) == Some(&true) {
                    return Run { is_won: true, ..run };
                }
                if self.graph.is_action(node)
                    && !self.scene.actions[node].is_idle
                    && !withheld[node]
                {
                    let is_exit = self.scene.subject(node).is("trigger_changelevel");
                    touched.insert(if is_exit { 0 } else { touched.len() }, node);
                    if let Known::Passing(passing) = &run.state.known[node] {
                        run.flood.grant(&passing.poses);
                        run.passing.push(node);
                    }
                }
            }
            let mut has_gained = false;
            for &action in &touched {
                if matches!(run.state.known[action], Known::Untried | Known::Lasting)
                    && repeats[action] < MOST_REPEATS
                {
                    let is_news = self.advance(&mut run, &[action], goal, &mut seen);
                    repeats[action] += u8::from(is_news);
                    has_gained |= is_news;
                }
                if run.is_won {
                    return run;
                }
            }
            if !has_gained {
                let mut actions = self.to_hurry(&run.state, &run.flood);
                actions.retain(|&action| !withheld[action]);
                hurries += 1;
                if actions.len() < 2
                    || hurries > MOST_REPEATS
                    || !self.advance(&mut run, &actions, goal, &mut seen)
                {
                    return run;
                }
                run.has_hurried = true;
                if run.is_won {
                    return run;
                }
            }
        }
    }

    /// It tells whether anything came of the actions that has not been `seen` in this run.
    fn advance(
        &self,
        run: &mut Run,
        actions: &[usize],
        goal: Goal,
        seen: &mut FxHashSet<(usize, u64)>,
    ) -> bool {
        let outcome = self.perform(&mut run.state, actions);
        let mut is_news = run.flood.grant(&outcome.poses);
        for &(entity, old) in &outcome.effect.changed {
            seen.insert((entity, old));
            is_news |= seen.insert((entity, run.state.play.marks[entity]));
            if let Some(body) = self.scene.entities.get(entity).and_then(|it| it.body) {
                is_news |= run.flood.grant(&[(body, run.state.poses[body])]);
            }
        }
        if let Some(map) = &outcome.effect.exit {
            run.is_won = goal.maps.contains(map);
            is_news |= run.is_won || !run.exits.contains(map);
            run.exits.push(map.clone());
        }
        if let [action] = *actions {
            match (outcome.is_lasting(), is_news) {
                (true, true) => run.done.push(action),
                (true, false) => {
                    // A mover keeps all its poses anyway.
                    let mut changed = outcome
                        .effect
                        .changed
                        .iter()
                        .filter_map(|it| self.scene.entities.get(it.0));
                    run.toggles.extend(changed.any(|it| it.body.is_none()).then_some(action));
                }
                (false, _) => run.passing.extend((!outcome.poses.is_empty()).then_some(action)),
            }
            run.spenders.extend(outcome.effect.spends_key.then_some(action));
            run.removers.extend(outcome.removes.then_some(action));
        }
        is_news
    }

    /// Runs until one wins. The first may have spent a key on the wrong door, or removed what it
    /// needed, so the others each do without some of those actions. `lost` is given each that fails.
    pub fn attempt(
        &self,
        state: &State,
        from: &Position,
        goal: Goal,
        mut lost: impl FnMut(Run<'a>),
    ) -> Option<(Run<'a>, Vec<bool>)> {
        let (mut queue, mut next) = (vec![vec![]], 0);
        while let Some(left_out) = queue.get(next).cloned() {
            let mut withheld = vec![false; self.scene.actions.len()];
            left_out.iter().for_each(|&action: &usize| withheld[action] = true);
            let run = self.run(state, from, goal, &withheld);
            if run.is_won {
                return Some((run, withheld));
            }
            let lacks_key = run.flood.actions().any(|action| {
                let door = self.scene.subject(action);
                door.lock(self.scene.player.engine).is_some()
                    && !withheld[action]
                    && door.body.is_some_and(|body| run.flood.poses[body].is_power_of_two())
                    && matches!(run.state.known[action], Known::Passing(_))
            });
            let spenders = run.spenders.iter().filter(|_| lacks_key);
            for &action in spenders.chain(run.removers.iter().filter(|_| next == 0)) {
                let mut more = [&left_out[..], &[action]].concat();
                more.sort_unstable();
                if !queue.contains(&more) {
                    queue.push(more);
                }
            }
            lost(run);
            next += 1;
            if next == MOST_RETRIES {
                self.has_given_up.set(true);
                break;
            }
        }
        None
    }

    pub fn may_win(&self, state: &State, from: &Position, goal: Goal) -> bool {
        self.attempt(state, from, goal, drop).is_some()
    }

    /// A run that wins with as few actions as can be found, and those that it does without.
    pub fn plan(&self, state: &State, from: &Position, goal: Goal) -> Option<(Run<'a>, Vec<bool>)> {
        let (mut best, mut withheld) = self.attempt(state, from, goal, drop)?;
        withheld.fill(true);
        best.done.iter().chain(&best.passing).for_each(|&action| withheld[action] = false);
        let mut seen = FxHashSet::default();
        let mut chunks =
            vec![Vec::from_iter(best.done.iter().copied().filter(|&it| seen.insert(it)))];
        while let Some(chunk) = chunks.pop() {
            chunk.iter().for_each(|&action| withheld[action] = true);
            let run = self.run(state, from, goal, &withheld);
            if run.is_won {
                best = run;
                continue;
            }
            chunk.iter().for_each(|&action| withheld[action] = false);
            if chunk.len() > 1 {
                chunks.extend(chunk.chunks(chunk.len().div_ceil(3)).map(<[usize]>::to_vec));
            }
        }
        Some((best, withheld))
    }
}
