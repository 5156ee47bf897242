//! Whether each goal can still be reached from a world that is being played, and how.

use std::fmt::{self, Display, Formatter};

use super::methods::{PATIENCE, ShouldStop};
use super::model::Model;
use super::replay::Replay;
use super::report::{Win, write_steps};
use super::runner::Runner;
use super::search::{self, Patience, Stop};
use super::sets::{self, Answer, Effort, Halt, Prover, Question};
use super::slice::Slice;
use super::{Options, Reduction, Task, caveats, walks};
use crate::program::Property;
use crate::runtime::World;
use crate::value::escape::one_line;

const BY_PLAY: &str =
    "actions and time alone have led here, and nothing that was set or fired from outside";

/// What can still come of one goal. It prints as the prompt's `solve` does.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outlook {
    pub goal: String,
    pub prospect: Prospect,
    /// What it rests on, if the goal is lost.
    pub assumptions: Vec<String>,
}

/// Whether a goal can be reached.
#[derive(Debug)]
pub enum Prospect {
    /// The steps have been played on a copy of the world.
    Winnable(Win),
    Lost,
    /// With the reasons.
    Unknown(Vec<String>),
}

impl Task<'_> {
    /// The world must not be paused.
    pub fn solve(&self, world: &World, should_stop: &mut ShouldStop) -> Vec<Outlook> {
        let outlook = |goal: &Property| {
            // The other goals, and the actions that only they need, are left out.
            let options = Options { goals: vec![goal.name.clone()], ..self.options.clone() };
            let task = Task::new(self.level, self.limits, std::slice::from_ref(goal), &options);
            Task { start: Some(world), ..task }.outlook(world, should_stop)
        };
        self.goals.iter().map(outlook).collect()
    }

    /// A slice holds for all that play can lead to, but the world may have been put in any state.
    /// So what it calls lost is asked again of the whole level.
    fn outlook(&self, world: &World, should_stop: &mut ShouldStop) -> Outlook {
        let mut outlook = Outlook {
            goal: self.goals[0].name.clone(),
            prospect: Prospect::Unknown(vec![]),
            assumptions: vec![],
        };
        let mut is_stopped = false;
        let should_stop = &mut |progress| {
            is_stopped |= should_stop(progress);
            is_stopped
        };
        if let Some(slice) = self.slice().filter(|_| self.options.reduction != Reduction::None) {
            outlook.assumptions = caveats::assumptions(&self.rules(&slice), self.has_map);
            outlook.prospect = match self.list_wins(&slice, should_stop) {
                Prospect::Unknown(listed) => match self.hunt_win(&slice, should_stop) {
                    Prospect::Unknown(more) => Prospect::Unknown([listed, more].concat()),
                    known => known,
                },
                known => known,
            };
        }
        if !matches!(outlook.prospect, Prospect::Winnable(_)) {
            let (program, whole) =
                (&self.level.program, Slice::whole(self.level.code(), self.limits));
            let has_all =
                world.handles().all(|it| whole.plan.part_of(program, world, it).is_some());
            match (self.list_wins(&whole, should_stop), &mut outlook.prospect) {
                (win @ Prospect::Winnable(_), prospect) => *prospect = win,
                (Prospect::Lost, prospect) if has_all => *prospect = Prospect::Lost,
                (_, Prospect::Lost) => outlook.assumptions.push(BY_PLAY.into()),
                (Prospect::Unknown(more), Prospect::Unknown(reasons)) if reasons.is_empty() => {
                    *reasons = more
                }
                _ => {}
            }
        }
        if !matches!(outlook.prospect, Prospect::Lost) {
            outlook.assumptions.clear();
        } else if let Some(doubt) = super::doubts::about_goal(self) {
            (outlook.prospect, outlook.assumptions) = (Prospect::Unknown(vec![doubt]), vec![]);
        }
        outlook
    }

    fn list_wins(&self, slice: &Slice, should_stop: &mut ShouldStop) -> Prospect {
        let rules = self.rules(slice);
        let mut model = match Runner::new(&rules) {
            Ok(runner) => Model::new(runner),
            Err(failure) => return Prospect::Unknown(vec![failure]),
        };
        let patience = Patience { work: PATIENCE, ends_at_goal: true };
        let space = search::search(&mut model, 1, self.options, patience, should_stop);
        let found = match space.met[0].first() {
            Some(&state) => {
                let path = space.graph.tree(space.keys.len(), space.roots, |_| true).path(state);
                Replay::along(&mut model.runner, &space.keys, &path).and_then(|mut replay| {
                    replay.make_property(0, true)?;
                    Some(Prospect::Winnable(replay.into_win(&self.goals[0])))
                })
            }
            None if space.is_whole() => {
                walks::agree(&mut model.runner, &space).then_some(Prospect::Lost)
            }
            None if space.stop == Some(Stop::Patience) => Some(Prospect::Unknown(vec![])),
            None => Some(Prospect::Unknown(caveats::reasons(&rules, &space))),
        };
        found.unwrap_or(Prospect::Unknown(vec![]))
    }

    fn hunt_win(&self, slice: &Slice, should_stop: &mut ShouldStop) -> Prospect {
        let rules = self.rules(slice);
        let mut effort = Effort::new(sets::USUAL_EFFORT, self.options.max_memory, should_stop);
        let (answers, halt) = Prover::new(&rules, self.goals).answer(Question::Win(0), &mut effort);
        match answers.properties.into_iter().next().flatten() {
            Some(Answer::Win(win)) => Prospect::Winnable(Win { is_shortest: false, ..win }),
            Some(Answer::Finding(_)) => Prospect::Lost,
            Some(Answer::Holds) | None => {
                let halt = halt.filter(|halt| !matches!(halt, Halt::Diverged | Halt::Interrupt));
                Prospect::Unknown(Vec::from_iter(
                    halt.map(|halt| caveats::halt(&rules, &halt, effort.states)),
                ))
            }
        }
    }
}

impl Display for Outlook {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let goal = one_line(&self.goal);
        match &self.prospect {
            Prospect::Winnable(win) if win.steps.is_empty() => {
                writeln!(f, "goal `{goal}` holds now")
            }
            Prospect::Winnable(win) => {
                writeln!(f, "goal `{goal}` can still be reached")?;
                write_steps(f, ("win", win.is_shortest), &win.steps, None)
            }
            Prospect::Lost => {
                writeln!(f, "goal `{goal}` can no longer be reached")?;
                self.assumptions
                    .iter()
                    .try_for_each(|it| writeln!(f, "  assumed: {}", one_line(it)))
            }
            Prospect::Unknown(reasons) => {
                writeln!(f, "no way to goal `{goal}` was found, but there may be one")?;
                reasons.iter().try_for_each(|it| writeln!(f, "  incomplete: {}", one_line(it)))
            }
        }
    }
}
