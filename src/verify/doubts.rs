//! Takes back the results that wiring which is not modelled could change.

use std::collections::BTreeSet;

use super::report::{Kind, Report, Verdict, Win, listed};
use super::{Task, slice};
use crate::digraph::{Graph, Node};
use crate::flow::{Aspect, Object};
use crate::program::{ModKey, Property, Schema};
use crate::unmodelled::Unmodelled;

pub(super) fn raise(task: &Task, report: &mut Report) {
    let (code, schema) = (task.level.code(), &task.level.program.schema);
    report.assumptions.extend(followed_keys(schema));
    let unmodelled = Unmodelled::new(task.level, task.limits);
    if unmodelled.is_empty() {
        return;
    }
    // A link may set off code that no modelled play runs, and that the slice has never read.
    let graph = slice::dependences(task.level, &task.properties, task.scope(), unmodelled.ends());
    let needs = Graph::from_edges(graph.nodes, &graph.notes.needs);
    let bearing_on = |seeds: Vec<Node>| {
        let matters = needs.reachable(graph.nodes, seeds, |_| true);
        unmodelled.bearing_on(|entity: Object| {
            let cell = graph.cells.get(&entity.at(Aspect::Exists));
            cell.is_some_and(|cell| matters[cell.node as usize])
        })
    };
    let is_doubted = |properties: &[Property], name: &str| {
        let named = properties.iter().filter(|property| property.name == name);
        !bearing_on(named.flat_map(|it| slice::results(&graph, it.condition)).collect()).is_empty()
    };
    for win in &mut report.wins {
        win.is_doubted = is_doubted(task.goals, &win.name);
    }
    for finding in &mut report.findings {
        finding.is_doubted = match finding.kind {
            Kind::Softlock | Kind::Unreachable => is_doubted(task.goals, &finding.name),
            Kind::Invariant => is_doubted(&schema.invariants, &finding.name),
            // It is the modelled code that faults.
            Kind::Fault => false,
        };
    }
    let results = task.properties.iter().flat_map(|&it| slice::results(&graph, it));
    let links = bearing_on(results.chain(graph.notes.faults.iter().map(|it| it.0)).collect());
    report.unmodelled = links.into_iter().map(|link| link.describe(code)).collect();
    if !report.unmodelled.is_empty() && report.findings.iter().all(|finding| finding.is_doubted) {
        report.verdict = Verdict::Inconclusive;
        report.reasons.push("wiring that is not modelled may change the verdict".into());
    }
}

fn followed_keys(schema: &Schema) -> Option<String> {
    let keys = schema.placed.iter().flat_map(|placed| &placed.constants);
    let keys = keys.map(|(key, _)| &schema.keys[*key]);
    let followed = keys.filter(|key| key.attributes.from_mod == Some(ModKey::Followed));
    let names = Vec::from_iter(BTreeSet::from_iter(followed.map(|key| format!("`{}`", key.name))));
    let rule = "as in most mods, these keys act together with `target`";
    (!names.is_empty()).then(|| format!("{rule}: {}", listed(&names)))
}

/// Why a task's goal may be within reach after all, though no modelled play reaches it.
pub(super) fn about_goal(task: &Task) -> Option<String> {
    let mut report = Report::inconclusive(task.options.reduction);
    let (name, is_shortest) = (task.goals[0].name.clone(), false);
    report.wins.push(Win { name, steps: vec![], is_shortest, is_doubted: false, script: vec![] });
    raise(task, &mut report);
    report.reasons.pop().filter(|_| report.wins[0].is_doubted)
}
