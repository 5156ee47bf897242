//! From a survey to findings and wins, each of which has been played on the whole level.

use super::goals::{Fate, judge};
use super::property::condition_text;
use super::replay::{Replay, message};
use super::report::{Finding, Kind, Win, script};
use super::runner::Runner;
use super::search::{FaultSite, Survey};
use crate::digraph::Node;
use crate::level::Level;
use crate::program::Property;
use crate::runtime::EventKind;
use crate::syntax::{FileKind, Span};

/// Each costs a replay, and the first few say enough.
const MOST_FAULTS: usize = 20;

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    pub wins: Vec<Win>,
    pub stuck_states: usize,
    /// Whether the whole level has failed to do as the search did.
    pub has_diverged: bool,
}

pub fn results(runner: &mut Runner, survey: &Survey, goals: &[Property]) -> Results {
    let (fates, stuck_states) = judge(survey);
    let mut results = Results { stuck_states, ..Results::default() };
    for (goal, fate) in goals.iter().zip(fates) {
        results.has_diverged |= results.goal(runner, survey, goal, fate).is_none();
    }
    if survey.faults.is_empty() && survey.broken.iter().all(Option::is_none) {
        return results;
    }
    let tree = survey.graph.tree(survey.keys.len(), survey.roots, |_| true);
    let invariants = runner.rules.program.schema.invariants.iter().zip(&survey.broken);
    for (invariant, state) in
        invariants.filter_map(|(invariant, state)| Some((invariant, (*state)?)))
    {
        results.has_diverged |=
            results.invariant(runner, survey, invariant, &tree.path(state)).is_none();
    }
    let mut reported = vec![];
    for (site, state) in &survey.faults {
        if reported.len() < MOST_FAULTS && !reported.contains(&site.0) {
            let path = state.map(|state| tree.path(state)).unwrap_or_default();
            match results.fault(runner, survey, site, &path) {
                Some(is_real) => reported.extend(is_real.then_some(site.0)),
                None => results.has_diverged = true,
            }
        }
    }
    results
}

impl Results {
    fn goal(
        &mut self,
        runner: &mut Runner,
        survey: &Survey,
        goal: &Property,
        fate: Fate,
    ) -> Option<()> {
        let (kind, path) = match fate {
            Fate::Unknown => return Some(()),
            Fate::Safe(path) => (None, path),
            Fate::Softlock(path) => (Some(Kind::Softlock), path),
            Fate::Unreachable => (Some(Kind::Unreachable), vec![0]),
        };
        let mut replay = Replay::along(runner, &survey.keys, &path)?;
        let Some(kind) = kind else {
            let condition = condition_text(replay.runner.rules.level, goal.condition);
            let script = script(
                replay.load_faults.iter().filter_map(message),
                &replay.steps,
                Some(condition),
            );
            self.wins.push(Win { name: goal.name.clone(), steps: replay.steps, script });
            return Some(());
        };
        let details = if kind == Kind::Softlock { replay.describe_end() } else { vec![] };
        self.findings.push(Finding { details, ..refutation(kind, goal, replay) });
        Some(())
    }

    fn invariant(
        &mut self,
        runner: &mut Runner,
        survey: &Survey,
        invariant: &Property,
        path: &[Node],
    ) -> Option<()> {
        let mut replay = Replay::along(runner, &survey.keys, path)?;
        let details = replay.changes();
        self.findings.push(Finding { details, ..refutation(Kind::Invariant, invariant, replay) });
        Some(())
    }

    /// Says whether it is real. Code that does not matter may fault for want of what was left out.
    fn fault(
        &mut self,
        runner: &mut Runner,
        survey: &Survey,
        site: &FaultSite,
        path: &[Node],
    ) -> Option<bool> {
        let level = runner.rules.level;
        let replay = Replay::to_fault(runner, &survey.keys, path, site)?;
        let event = replay.faults.iter().find(|event| event.span == site.0);
        let Some(EventKind::Fault { message: text, chain, .. }) = event.map(|event| &event.kind)
        else {
            return Some(false);
        };
        let details = chain.iter().map(|link| {
            let (file, line) = level.sources.place(link.span);
            format!("{} of {} ({file}:{line})", link.function, link.entity)
        });
        let (details, name) = (details.collect(), text.clone());
        self.findings.push(Finding { details, ..finding(Kind::Fault, name, site.0, None, replay) });
        Some(true)
    }
}

/// For steps after which a property does not hold.
fn refutation(kind: Kind, property: &Property, replay: Replay) -> Finding {
    let level = replay.runner.rules.level;
    let span = level.program.schema.functions[property.condition].span;
    let ending = format!("!({})", condition_text(level, property.condition));
    finding(kind, property.name.clone(), Some(span), Some(ending), replay)
}

fn finding(
    kind: Kind,
    name: String,
    at: Option<Span>,
    ending: Option<String>,
    replay: Replay,
) -> Finding {
    let (file, line) = at.and_then(|span| place(replay.runner.rules.level, span)).unzip();
    let script = script(replay.load_faults.iter().filter_map(message), &replay.steps, ending);
    Finding { kind, name, steps: replay.steps, file, line, details: vec![], script }
}

fn place(level: &Level, span: Span) -> Option<(String, usize)> {
    let (file, line) = level.sources.place(span);
    (level.sources.file(span.file).kind != FileKind::Command).then(|| (file.into(), line))
}
