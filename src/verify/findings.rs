//! From the states to findings and wins, each of which has been played on the whole level.

use super::goals::{GoalResult, judge};
use super::property::{condition_text, is_tied_to_level};
use super::replay::{Replay, message};
use super::report::{Finding, Kind, Win};
use super::runner::Runner;
use super::search::StateSpace;
use crate::program::Property;
use crate::runtime::EventKind;
use crate::syntax::{FileKind, Span};
use crate::value::escape::Literal;

/// Each costs a replay, and the first few say enough.
const MOST_FAULTS: usize = 20;

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    pub wins: Vec<Win>,
    pub stuck_states: usize,
}

/// Gives nothing if the whole level fails to do as the search did.
pub fn results(runner: &mut Runner, space: &StateSpace, goals: &[Property]) -> Option<Results> {
    let (outcomes, stuck_states) = judge(space);
    let mut results = Results { stuck_states, ..Results::default() };
    for (index, (goal, result)) in goals.iter().zip(outcomes).enumerate() {
        let (kind, path) = match result {
            GoalResult::Unknown => continue,
            GoalResult::Safe(path) => (None, path),
            GoalResult::Softlock(path) => (Some(Kind::Softlock), path),
            GoalResult::Unreachable => (Some(Kind::Unreachable), vec![0]),
        };
        let mut replay = Replay::along(runner, &space.keys, &path)?;
        replay.make_property(index, kind.is_none())?;
        match kind {
            None => results.wins.push(replay.into_win(goal)),
            Some(kind) => {
                let details = if kind == Kind::Softlock { replay.describe_end() } else { vec![] };
                let finding = replay.into_refutation(kind, goal, details);
                results.findings.push(Finding { is_shortest: space.is_whole(), ..finding });
            }
        }
    }
    if space.faults.is_empty() && space.broken.iter().all(Option::is_none) {
        return Some(results);
    }
    let tree = space.graph.tree(space.keys.len(), space.roots, |_| true);
    for (index, invariant) in runner.rules.program.schema.invariants.iter().enumerate() {
        let Some(state) = space.broken[index] else { continue };
        let mut replay = Replay::along(runner, &space.keys, &tree.path(state))?;
        replay.make_property(goals.len() + index, false)?;
        let details = replay.changes();
        results.findings.push(replay.into_refutation(Kind::Invariant, invariant, details));
    }
    let mut reported = vec![];
    for (site, state) in &space.faults {
        if reported.len() < MOST_FAULTS && !reported.contains(&site.0) {
            let path = state.map(|state| tree.path(state)).unwrap_or_default();
            let replay = Replay::to_fault(runner, &space.keys, &path, site);
            match replay.and_then(|replay| replay.into_fault(site.0)) {
                Some(finding) => results.findings.push(finding),
                None if runner.rules.covers(site.0) => return None,
                // Code that does not matter has faulted for want of what was left out.
                None => continue,
            }
            reported.push(site.0);
        }
    }
    Some(results)
}

impl Replay<'_, '_> {
    /// For steps of which the last has faulted there.
    pub fn into_fault(self, at: Option<Span>) -> Option<Finding> {
        let level = self.runner.rules.level;
        let event = self.faults.iter().find(|event| event.span == at)?;
        let EventKind::Fault { message: text, chain, .. } = &event.kind else { return None };
        let details = chain.iter().map(|link| {
            let (file, line) = level.sources.place(link.span);
            format!("{} of {} ({file}:{line})", link.function, link.entity)
        });
        let (details, name) = (details.collect(), text.clone());
        Some(self.into_finding(Kind::Fault, name, at, details))
    }

    pub fn into_win(self, goal: &Property) -> Win {
        let mut script = self.script();
        script.push(format!("expect {}", condition_text(self.runner.rules.level, goal.condition)));
        Win {
            name: goal.name.clone(),
            steps: self.steps,
            is_shortest: true,
            is_doubted: false,
            script,
        }
    }

    /// For steps after which a property does not hold.
    pub fn into_refutation(self, kind: Kind, property: &Property, details: Vec<String>) -> Finding {
        let level = self.runner.rules.level;
        let span = level.program.schema.functions[property.condition].span;
        let mut finding = self.into_finding(kind, property.name.clone(), Some(span), details);
        if !is_tied_to_level(level, property.condition) {
            finding.script.push(format!("expect !({})", condition_text(level, property.condition)));
        }
        finding
    }

    fn into_finding(
        self,
        kind: Kind,
        name: String,
        at: Option<Span>,
        details: Vec<String>,
    ) -> Finding {
        let sources = &self.runner.rules.level.sources;
        let at = at.filter(|span| sources.file(span.file).kind != FileKind::Command);
        let (file, line) = at.map(|span| sources.place(span)).unzip();
        let (file, script) = (file.map(String::from), self.script());
        Finding {
            kind,
            name,
            steps: self.steps,
            file,
            line,
            details,
            is_shortest: true,
            is_doubted: false,
            script,
        }
    }

    /// Steps that pass as a scenario, since they expect each fault.
    fn script(&self) -> Vec<String> {
        let mut script = Vec::from_iter(expectation(self.load_faults.iter().filter_map(message)));
        for step in &self.steps {
            script.push(step.command.clone());
            script.extend(expectation(step.faults.iter().map(String::as_str)));
        }
        script
    }
}

/// One `expect` must claim all of a step's faults, so it takes the start that they share.
fn expectation<'a>(faults: impl Iterator<Item = &'a str>) -> Option<String> {
    let shared = faults.reduce(|a, b| {
        let alike = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
        &a[..alike.map(|pair| pair.0.len_utf8()).sum()]
    });
    Some(format!("expect fault {}", Literal(shared?.as_bytes())))
}
