//! From the states to findings and wins, each of which has been played on the whole level.

use super::goals::{GoalResult, judge};
use super::property::condition_text;
use super::replay::{Replay, message};
use super::report::{Finding, Kind, Win, script};
use super::runner::Runner;
use super::search::{FaultSite, StateSpace};
use crate::compile::Level;
use crate::digraph::Node;
use crate::program::{FnId, Property};
use crate::runtime::EventKind;
use crate::syntax::{FileKind, Span};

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
            None => results.wins.push(win(goal, replay)),
            Some(kind) => {
                let details = if kind == Kind::Softlock { replay.describe_end() } else { vec![] };
                results.findings.push(Finding { details, ..refutation(kind, goal, replay) });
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
        let finding = refutation(Kind::Invariant, invariant, replay);
        results.findings.push(Finding { details, ..finding });
    }
    let mut reported = vec![];
    for (site, state) in &space.faults {
        if reported.len() < MOST_FAULTS && !reported.contains(&site.0) {
            let path = state.map(|state| tree.path(state)).unwrap_or_default();
            match fault(runner, space, site, &path) {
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

fn win(goal: &Property, replay: Replay) -> Win {
    let script = script_of(&replay, Some(text_of(&replay, goal.condition)));
    Win { name: goal.name.clone(), steps: replay.steps, is_doubted: false, script }
}

fn fault(
    runner: &mut Runner,
    space: &StateSpace,
    site: &FaultSite,
    path: &[Node],
) -> Option<Finding> {
    let level = runner.rules.level;
    let replay = Replay::to_fault(runner, &space.keys, path, site)?;
    let event = replay.faults.iter().find(|event| event.span == site.0)?;
    let EventKind::Fault { message: text, chain, .. } = &event.kind else { return None };
    let details = chain.iter().map(|link| {
        let (file, line) = level.sources.place(link.span);
        format!("{} of {} ({file}:{line})", link.function, link.entity)
    });
    let (details, name) = (details.collect(), text.clone());
    Some(Finding { details, ..finding(Kind::Fault, name, site.0, None, replay) })
}

/// For steps after which a property does not hold.
fn refutation(kind: Kind, property: &Property, replay: Replay) -> Finding {
    let span = replay.runner.rules.program.schema.functions[property.condition].span;
    let ending = format!("!({})", text_of(&replay, property.condition));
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
    let script = script_of(&replay, ending);
    Finding {
        kind,
        name,
        steps: replay.steps,
        file,
        line,
        details: vec![],
        is_doubted: false,
        script,
    }
}

fn text_of(replay: &Replay, condition: FnId) -> String {
    condition_text(replay.runner.rules.level, condition)
}

fn script_of(replay: &Replay, ending: Option<String>) -> Vec<String> {
    script(replay.load_faults.iter().filter_map(message), &replay.steps, ending)
}

fn place(level: &Level, span: Span) -> Option<(String, usize)> {
    let (file, line) = level.sources.place(span);
    (level.sources.file(span.file).kind != FileKind::Command).then(|| (file.into(), line))
}
