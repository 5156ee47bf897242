//! One try at every question, with the timers grouped in one way.

use rustc_hash::FxHashSet;

use super::diagram::Set;
use super::game::Doubt;
use super::hunt::{Hunt, Timing, Trail};
use super::model::Model;
use super::plans::TRIES;
use super::play::Play;
use super::space::{Space, Steps};
use super::walks::Starts;
use super::{Answer, Answers, Halt, Prover, Question, Suspicion};
use crate::program::Property;
use crate::runtime::World;
use crate::verify::replay::Replay;
use crate::verify::report::Kind;
use crate::verify::rules::Rules;
use crate::verify::runner::Runner;

/// How many real plays are made to a state that is in doubt, and how many of them may be hard to win from.
const SAMPLES: u64 = 400;
const HARD_SAMPLES: usize = 3;
const LEAST_SAMPLING: u64 = 10_000_000;

pub struct Round<'r, 'm, 'a, 'e, 'l> {
    space: Space<'m, 'a, 'e>,
    runner: &'r mut Runner<'l>,
    goals: &'r [Property],
    starts: Starts,
}

/// Either an answer, or why there is none.
type Try<T> = Result<Result<T, Suspicion>, Halt>;

impl<'r, 'm, 'a, 'e, 'l> Round<'r, 'm, 'a, 'e, 'l> {
    /// Fills in the answers that it can, and gives the first suspicion about the rest.
    pub fn run(
        model: &'m mut Model<'a, 'e>,
        runner: &'r mut Runner<'l>,
        goals: &'r [Property],
        question: Question,
        answers: &mut Answers,
    ) -> Result<Option<Suspicion>, Halt> {
        let starts = model.starts()?;
        let visited = model.walk(runner, &starts.0)?;
        let order = model.order();
        let (mut space, mut roots) = (Space::new(model, order), Set::EMPTY);
        for start in &starts.0 {
            let root = space.single(&start.state);
            roots = space.diagrams.union(roots, root);
        }
        let mut round = Self { space, runner, goals, starts };
        if let Question::Win(goal) = question {
            let (reached, steps) = round.space.reach(roots, Some(goal))?;
            round.space.model.check_limits()?;
            let found = round.win(&goals[goal], goal, reached, &steps)?.1;
            return Ok(found.map(|answer| answers.properties[goal] = Some(answer)).err());
        }
        let first = (!goals.is_empty()).then_some(0);
        let mut before_first = Some(round.space.reach(roots, first)?);
        let reached = before_first.as_ref().map_or(roots, |it| it.0);
        let (all, steps) = round.space.reach(reached, None)?;
        round.space.model.check_limits()?;
        answers.states = round.space.diagrams.count(all).0;
        if !visited.iter().all(|it| round.space.diagrams.contains(all, &round.space.by_level(it))) {
            return Err(Halt::Diverged);
        }

        let mut suspicion = None;
        let mut note = |slot: &mut Option<Answer>, found: Result<Answer, Suspicion>| match found {
            Ok(answer) => *slot = Some(answer),
            Err(why) => _ = suspicion.get_or_insert(why),
        };
        let faulted = round.space.faulted(all);
        if answers.faults.is_none() {
            note(&mut answers.faults, round.fault(faulted, &steps)?);
        }
        let invariants = &round.space.model.rules.program.schema.invariants;
        for (index, property) in goals.iter().chain(invariants).enumerate() {
            if answers.properties[index].is_some() {
                continue;
            }
            let found = if index < goals.len() {
                let (reached, steps) = match before_first.take().filter(|_| index == 0) {
                    Some(known) => known,
                    None => round.space.reach(roots, Some(index))?,
                };
                round.goal(property, index, reached, &steps)?
            } else {
                round.invariant(property, index, all, &steps)?
            };
            // Play is not followed past a fault.
            if matches!(answers.faults, Some(Answer::Holds))
                || matches!(found, Ok(Answer::Finding(_)) | Err(_))
            {
                note(&mut answers.properties[index], found);
            }
        }
        Ok(suspicion)
    }

    fn replay(&mut self, trail: &Trail) -> Result<Replay<'_, 'l>, Halt> {
        self.space.model.replay(self.runner, &self.starts.1[trail.start], &trail.moves, &trail.end)
    }

    /// Real steps from the start to the first of some ranks.
    fn trail(&mut self, ranks: &[Set], what: impl Fn() -> String) -> Try<Trail> {
        let mut nearest = None;
        for (seed, (timing, patience)) in (self.space.model.effort.spent..).zip(TRIES) {
            let hunt = Hunt { ranks, end: ranks[0], timing, patience, seed };
            match self.space.hunt(hunt, &self.starts.0)?.ok_or(Halt::Diverged)? {
                trail if trail.is_found => return Ok(Ok(trail)),
                trail => nearest = Some(trail.end),
            }
        }
        Ok(Err(self.suspect(&nearest.ok_or(Halt::Diverged)?, ranks, what())?))
    }

    fn suspect(&mut self, play: &Play, ranks: &[Set], what: String) -> Result<Suspicion, Halt> {
        Ok(Suspicion { what, parts: self.space.suspects(play, ranks, &self.starts.0)? })
    }

    fn fault(&mut self, faulted: Set, steps: &Steps) -> Try<Answer> {
        self.space.check()?;
        if faulted.is_empty() {
            return Ok(Ok(Answer::Holds));
        }
        let ranks = self.space.ranks(steps, faulted)?;
        let trail = match self.trail(&ranks, || "that nothing faults".into())? {
            Ok(trail) => trail,
            Err(suspicion) => return Ok(Err(suspicion)),
        };
        let (rules, replay) = (self.space.model.rules, self.replay(&trail)?);
        let at = replay.faults.iter().map(|fault| fault.span).find(|&at| rules.covers(at));
        let finding = at.and_then(|at| replay.into_fault(at)).ok_or(Halt::Diverged)?;
        Ok(Ok(Answer::Finding(finding)))
    }

    fn invariant(
        &mut self,
        invariant: &Property,
        index: usize,
        all: Set,
        steps: &Steps,
    ) -> Try<Answer> {
        let open = self.space.open(all, None)?;
        let broken = self.space.notable(open, index)?;
        self.space.check()?;
        if broken.is_empty() {
            return Ok(Ok(Answer::Holds));
        }
        let ranks = self.space.ranks(steps, broken)?;
        let trail =
            match self.trail(&ranks, || format!("that `{}` always holds", invariant.name))? {
                Ok(trail) => trail,
                Err(suspicion) => return Ok(Err(suspicion)),
            };
        let mut replay = self.replay(&trail)?;
        replay.make_property(index, false).ok_or(Halt::Diverged)?;
        let details = replay.changes();
        Ok(Ok(Answer::Finding(replay.into_refutation(Kind::Invariant, invariant, details))))
    }

    /// Whether a goal can be reached at all, and the ranks that lead to it or to a fault.
    fn win(
        &mut self,
        goal: &Property,
        index: usize,
        reached: Set,
        steps: &Steps,
    ) -> Result<(Vec<Set>, Result<Answer, Suspicion>), Halt> {
        let open = self.space.open(reached, Some(index))?;
        let ends = self.space.diagrams.difference(reached, open);
        let ranks = self.space.ranks(steps, ends)?;
        let what = || format!("whether goal `{}` can be reached", goal.name);
        if ends.is_empty() {
            let start =
                Trail { is_found: true, start: 0, moves: vec![], end: self.starts.0[0].clone() };
            let mut replay = self.replay(&start)?;
            replay.make_property(index, false).ok_or(Halt::Diverged)?;
            let finding = replay.into_refutation(Kind::Unreachable, goal, vec![]);
            return Ok((ranks, Ok(Answer::Finding(finding))));
        }
        let trail = match self.trail(&ranks, what)? {
            Ok(trail) => trail,
            Err(suspicion) => return Ok((ranks, Err(suspicion))),
        };
        let mut replay = self.replay(&trail)?;
        let answer = match replay.make_property(index, true) {
            Some(()) => Ok(Answer::Win(replay.into_win(goal))),
            None if replay.faults.is_empty() => return Err(Halt::Diverged),
            None => Err(Suspicion { what: what(), parts: vec![] }),
        };
        Ok((ranks, answer))
    }

    fn goal(&mut self, goal: &Property, index: usize, reached: Set, steps: &Steps) -> Try<Answer> {
        let (ranks, win) = self.win(goal, index, reached, steps)?;
        let Ok(Answer::Win(_)) = win else { return Ok(win) };
        let what = || format!("that goal `{}` stays in reach", goal.name);
        let stuck = self.space.diagrams.difference(reached, ranks[ranks.len() - 1]);
        self.space.check()?;
        let found = if stuck.is_empty() {
            let Some(doubt) = self.space.doubt(steps, &ranks, &self.starts.0)? else {
                return Ok(win);
            };
            self.lost_play(index, &doubt, steps, &ranks, what())?
        } else {
            let ranks = self.space.ranks(steps, stuck)?;
            self.trail(&ranks, what)?
        };
        let trail = match found {
            Ok(trail) => trail,
            Err(suspicion) => return Ok(Err(suspicion)),
        };
        let mut replay = self.replay(&trail)?;
        replay.make_property(index, false).ok_or(Halt::Diverged)?;
        let details = replay.describe_end();
        Ok(Ok(Answer::Finding(replay.into_refutation(Kind::Softlock, goal, details))))
    }

    /// Plays to a state that is in doubt with many timings, until one of them leaves no way to win.
    fn lost_play(
        &mut self,
        goal: usize,
        doubt: &Doubt,
        steps: &Steps,
        wins: &[Set],
        what: String,
    ) -> Try<Trail> {
        let end = self.space.single(&doubt.play.state);
        let ranks = self.space.ranks(steps, end)?;
        let (mut trail, nearest) = match self.trail(&ranks, || what.clone())? {
            Ok(trail) => (Some(trail), vec![]),
            Err(suspicion) => (None, suspicion.parts),
        };
        let (mut seen, mut hard) = (FxHashSet::default(), 0);
        // To join timers is often the quicker way, so each round looks longer than the last.
        let spent = self.space.model.effort.spent;
        let enough = if trail.is_some() { spent + spent.max(LEAST_SAMPLING) / 2 } else { 0 };
        for seed in 0..SAMPLES {
            if let Some(trail) =
                trail.filter(|trail| trail.is_found && seen.insert(trail.end.hashes()))
                && self.space.win(&trail.end, wins, doubt.sure, &TRIES[..2])?.is_none()
            {
                let world = self.replay(&trail)?.world;
                if self.is_lost(goal, &world)? {
                    return Ok(Ok(trail));
                }
                hard += 1;
            }
            if hard == HARD_SAMPLES || self.space.model.effort.spent > enough {
                break;
            }
            let hunt =
                Hunt { ranks: &ranks, end, timing: Timing::Dawdling, patience: TRIES[0].1, seed };
            trail = self.space.hunt(hunt, &self.starts.0)?;
        }
        // The state's own timers come first, and those on the way to it only before all the rest.
        let mut suspicion = self.suspect(&doubt.play, wins, what)?;
        let last = suspicion.parts.len() - 2;
        suspicion.parts.splice(last..last, nearest.into_iter().take(last));
        Ok(Err(suspicion))
    }

    /// Whether it is certain that a goal cannot be reached from a world. That is a search of its own,
    /// in which the timers start from their very times.
    fn is_lost(&mut self, goal: usize, world: &World) -> Result<bool, Halt> {
        let model = &mut *self.space.model;
        let rules = Rules { start: Some(world), ..*model.rules };
        let (groups, effort) = (model.columns.groups.clone(), &mut *model.effort);
        let (most, states) = (effort.most, effort.states);
        effort.most -= effort.left() / 2;
        let goals = self.goals;
        let (answers, halt) =
            Prover { rules: &rules, goals, groups }.answer(Question::Win(goal), effort);
        (effort.most, effort.states) = (most, states);
        match halt {
            Some(halt @ (Halt::Interrupt | Halt::Diverged)) => Err(halt),
            _ => Ok(matches!(answers.properties[goal], Some(Answer::Finding(_)))),
        }
    }
}
