//! The ways to search, in the order in which they are tried, and the report that each gives.

use super::findings::{self, Results};
use super::model::Model;
use super::report::{Finding, Kind, Report, Verdict, Win};
use super::rules::Rules;
use super::runner::Runner;
use super::search::{self, Patience, Stop};
use super::sets::{self, Answer, Effort, Halt, Prover, Question};
use super::slice::Slice;
use super::{Progress, Reduction, Task, caveats, cores, walks};

/// The states are listed for about two seconds, before sets are tried.
pub const PATIENCE: usize = 5_000_000;
/// Timers seldom stop multiplying once they have made this many states.
const EARLY: usize = 50_000;

pub const BUG: &str = "the level does not play as the search says, which is a bug in Tickwire";

/// The whole level has not done what a search of so many states says that it does.
pub struct Divergence(usize);

pub type ShouldStop<'s> = dyn FnMut(Progress) -> bool + 's;

impl Task<'_> {
    pub(super) fn explore(&self, should_stop: &mut ShouldStop) -> Report {
        if self.options.reduction != Reduction::None
            && let Some(slice) = self.slice()
            && let Ok(report) = self.explore_slice(&slice, should_stop)
        {
            return report;
        }
        let whole = Slice::whole(self.level.code(), self.limits);
        self.search(&whole, Reduction::None, should_stop).unwrap_or_else(|Divergence(states)| {
            Report { states, reasons: vec![BUG.into()], ..Report::inconclusive(Reduction::None) }
        })
    }

    fn explore_slice(
        &self,
        slice: &Slice,
        should_stop: &mut ShouldStop,
    ) -> Result<Report, Divergence> {
        let options = self.options;
        if options.reduction == Reduction::Sets {
            return Ok(self.search_sets(slice, sets::USUAL_EFFORT, should_stop).0);
        }
        let only_lists = options.reduction == Reduction::Slice
            || options.grain > 1
            || options.max_states.is_some();
        let obstacle = sets::obstacle(slice).filter(|_| !only_lists);
        let mut reasons =
            Vec::from_iter(obstacle.as_ref().map(|it| caveats::halt(&self.rules(slice), it, 0)));
        if !only_lists && obstacle.is_none() {
            let (first, second) = cores::in_turn(
                |should_stop| self.list(slice, Reduction::Slice, PATIENCE, should_stop),
                |should_stop| self.search_sets(slice, sets::USUAL_EFFORT, should_stop),
                |first| matches!(first, Ok((_, Some(Stop::Patience | Stop::Memory)))),
                if slice.is_timed { EARLY } else { usize::MAX },
                should_stop,
            );
            let (first, stop) = first?;
            let Some((mut report, halt)) = second else { return Ok(first) };
            if report.verdict != Verdict::Inconclusive || matches!(halt, Some(Halt::Interrupt)) {
                report.adopt(first);
                return Ok(report);
            } else if stop == Some(Stop::Memory) {
                return Ok(Report {
                    reasons: [first.reasons.clone(), report.reasons].concat(),
                    ..first
                });
            }
            reasons = report.reasons;
        }
        let (mut report, stop) = self.list(slice, Reduction::Slice, usize::MAX, should_stop)?;
        if matches!(stop, Some(Stop::States(_) | Stop::Memory | Stop::Interrupt)) {
            report.reasons.append(&mut reasons);
        }
        Ok(report)
    }

    pub(super) fn rules<'r>(&'r self, slice: &'r Slice) -> Rules<'r> {
        Rules {
            level: self.level,
            program: &self.level.program,
            slice,
            scope: self.scope(),
            properties: &self.properties,
            grain: self.options.grain.max(1),
            start: self.start,
        }
    }

    fn blank_report(&self, rules: &Rules, reduction: Reduction) -> Report {
        Report {
            grain: rules.grain,
            ignores_walls: self.has_map,
            assumptions: caveats::assumptions(rules, self.has_map),
            ..Report::inconclusive(reduction)
        }
    }

    /// Lists the states, as far as the options allow.
    pub(super) fn search(
        &self,
        slice: &Slice,
        reduction: Reduction,
        should_stop: &mut ShouldStop,
    ) -> Result<Report, Divergence> {
        Ok(self.list(slice, reduction, usize::MAX, should_stop)?.0)
    }

    fn list(
        &self,
        slice: &Slice,
        reduction: Reduction,
        work: usize,
        should_stop: &mut ShouldStop,
    ) -> Result<(Report, Option<Stop>), Divergence> {
        let rules = self.rules(slice);
        let mut report = self.blank_report(&rules, reduction);
        let mut model = match Runner::new(&rules) {
            Ok(runner) => Model::new(runner),
            Err(failure) => return Ok((Report { reasons: vec![failure], ..report }, None)),
        };
        let patience = Patience { work, ends_at_goal: false };
        let space =
            search::search(&mut model, self.goals.len(), self.options, patience, should_stop);
        report.states = space.keys.len();
        report.grew = caveats::growth(&model.runner, &space);
        report.reasons = caveats::reasons(&rules, &space);
        let results = findings::results(&mut model.runner, &space, self.goals);
        let Results { findings, wins, stuck_states } = results.ok_or(Divergence(report.states))?;
        // A broken invariant or a fault has been replayed, but all else rests on the graph.
        let rests_on_graph = report.reasons.is_empty() || stuck_states > 0;
        if rests_on_graph && !walks::agree(&mut model.runner, &space) {
            return Err(Divergence(report.states));
        }
        Ok((Report { findings, wins, stuck_states, ..report }.judged(), space.stop))
    }

    pub(super) fn search_sets(
        &self,
        slice: &Slice,
        effort: u64,
        should_stop: &mut ShouldStop,
    ) -> (Report, Option<Halt>) {
        let rules = Rules { grain: 1, ..self.rules(slice) };
        let mut report = self.blank_report(&rules, Reduction::Sets);
        let mut effort = Effort::new(effort, self.options.max_memory, should_stop);
        let (answers, halt) = Prover::new(&rules, self.goals).answer(Question::All, &mut effort);
        let states = if answers.states > 0 { answers.states } else { effort.states };
        report.states = usize::try_from(states).unwrap_or(usize::MAX);
        report.reasons.extend(halt.as_ref().map(|halt| caveats::halt(&rules, halt, states)));
        if matches!(answers.faults, Some(Answer::Finding(_))) {
            report
                .reasons
                .push("play was not followed past a fault, so there may be more findings".into());
        }
        for answer in answers.properties.into_iter().chain([answers.faults]).flatten() {
            match answer {
                Answer::Holds => {}
                Answer::Win(win) => {
                    report.wins.push(Win { is_shortest: win.steps.is_empty(), ..win })
                }
                Answer::Finding(it) => {
                    report.findings.push(Finding { is_shortest: it.steps.is_empty(), ..it })
                }
            }
        }
        (report.judged(), halt)
    }
}

impl Report {
    fn judged(self) -> Self {
        let verdict = if !self.findings.is_empty() {
            Verdict::Violated
        } else if self.reasons.is_empty() {
            Verdict::Proved
        } else {
            Verdict::Inconclusive
        };
        Self { verdict, ..self }
    }

    /// Takes over what an unfinished list of states has found, whose steps are shorter.
    fn adopt(&mut self, listed: Self) {
        if !self.reasons.is_empty() && self.findings.is_empty() {
            self.grew = listed.grew;
        }
        for finding in listed.findings {
            let is_same = |own: &Finding| {
                (own.kind == Kind::Fault) == (finding.kind == Kind::Fault)
                    && (&own.file, own.line) == (&finding.file, finding.line)
                    && (own.kind == Kind::Fault || own.name == finding.name)
            };
            self.wins.retain(|win| finding.kind != Kind::Softlock || win.name != finding.name);
            match self.findings.iter_mut().find(|own| is_same(own)) {
                Some(own) if own.kind == finding.kind => *own = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
            self.verdict = Verdict::Violated;
        }
    }
}
