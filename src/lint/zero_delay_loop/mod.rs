//! `zero-delay-loop`: fires, emits, `goto`s and `spawn`s that lead back to themselves without a
//! delay. Once such a ring is set off, it runs until it is stopped by a fault.
//!
//! A ring is not reported if something may end it: a `once`, a state that it does not enter itself,
//! a removal, a test of a parameter, a role, space or chance, or a test of a key or name that the
//! ring changes.

mod ending;
mod graph;
mod reads;
mod rings;
mod suspects;

use super::{Level, Wiring};
use crate::flow::{Flow, Object, Port};
use crate::program::OutputId;
use crate::syntax::Diagnostic;
use graph::{Edge, Graph, Node};

/// Each ring costs a walk of all that it sets off, so only this many are looked at.
const RINGS: usize = 200;
/// The stops of a ring that its message lists.
const SHOWN_STOPS: usize = 8;

pub(super) fn check(level: Level, wiring: &Wiring, flow: &Flow) -> Vec<Diagnostic> {
    let suspects = if level.is_game() { suspects::suspects(level, wiring) } else { vec![] };
    let wider = (!suspects.is_empty()).then(|| level.flow(&suspects));
    let graph = Graph::new(level, wiring, wider.as_ref().unwrap_or(flow));
    let is_own = |edge: &&Edge| edge.span.is_some_and(|at| !level.is_library(at));
    let rings = rings::rings(&graph).filter(|ring| ring.iter().any(is_own)).take(RINGS);
    let endless = rings.filter(|ring| !ending::may_end(level, &graph, ring));
    let mut found = Vec::from_iter(endless.filter_map(|ring| report(level, &graph, &ring)));
    // A ring that needs no state is found again in each.
    found.sort_by_key(|finding| finding.span);
    found.dedup_by_key(|finding| finding.span);
    found
}

fn report(level: Level, graph: &Graph, ring: &[&Edge]) -> Option<Diagnostic> {
    let (schema, code) = (level.schema, graph.flow.code);
    let written = ring.iter().enumerate().filter_map(|(place, edge)| Some((edge.span?, place)));
    let (at, start) = written.filter(|(at, _)| !level.is_library(*at)).min()?;
    let gate = |edge: &&Edge| match *graph.node(edge.to) {
        Node::Gate(object, gate, _) => Some((object, gate)),
        Node::Run(..) | Node::Name(..) | Node::Heard(..) => None,
    };
    let gates = Vec::from_iter(ring[start..].iter().chain(&ring[..start]).filter_map(gate));
    let stop = |&(object, gate): &(Object, Port)| {
        let member = match gate {
            Port::Input(input) => &schema.inputs[input].name,
            Port::Output(output) => &schema.outputs[output].name,
            Port::Enter(state) => &schema.states[state].path,
            Port::Function(_) => return None,
        };
        let class = || schema.classes[code.class_of(object)].name.clone();
        let owner = code.placed_id(object).map_or_else(class, |entity| level.label(entity));
        Some(format!("{owner}.{member}"))
    };
    let mut stops = Vec::from_iter(gates.iter().filter_map(stop));
    let first = stops.first()?.clone();
    if stops.len() > SHOWN_STOPS {
        let more = format!("({} more)", stops.len() - SHOWN_STOPS);
        stops.splice(SHOWN_STOPS.., [more]);
    }
    let (steps, hint) = if gates.iter().all(|(_, gate)| matches!(gate, Port::Enter(_))) {
        ("state changes", "put a `wait` before one of the `goto`s, as in `wait 1t`")
    } else if gates.iter().all(|(_, gate)| *gate == Port::Output(OutputId::ON_SPAWN)) {
        ("spawns", "put a `wait` or a condition before one of them")
    } else if level.is_game() {
        ("fires", "give one of them a delay")
    } else {
        ("fires", "give one of them a delay, as in `after 1t`")
    };
    let mut message =
        format!("a ring of {steps} without a delay: {} -> {first}", stops.join(" -> "));
    let sender = graph.node(ring[(start + ring.len() - 1) % ring.len()].to).object();
    if let Some(sender) = sender.and_then(|it| code.placed_id(it)).filter(|_| level.is_game()) {
        message = format!("{} is in {message}", level.describe(sender));
    }
    Some(Diagnostic::warning("zero-delay-loop", at, message).hint(hint))
}
