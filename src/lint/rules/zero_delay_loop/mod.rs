//! `zero-delay-loop`: fires, emits, `goto`s and `spawn`s that lead back to themselves without a
//! delay. Once such a ring is set off, it runs until it is stopped by a fault.
//!
//! A ring is not reported if something may end it: a `once`, a state that it does not enter itself,
//! a removal, a test of a parameter, a role, space or chance, or a test of a key or name that the
//! ring changes.

mod candidates;
mod ending;
mod graph;
mod reads;
mod rings;

use super::Context;
use crate::flow::{Object, Port};
use crate::lint::Level;
use crate::program::OutputId;
use crate::syntax::Diagnostic;
use graph::{Edge, Graph, Node};
use tickwire_vm::sort::SharedSort;

/// Each ring costs a walk of all that it sets off, so only this many are looked at.
const RINGS: usize = 200;
/// The stops of a ring that its message lists.
const SHOWN_STOPS: usize = 8;

pub(super) fn check(Context { level, wiring, flow, .. }: Context, found: &mut Vec<Diagnostic>) {
    let candidates = if level.is_game() { candidates::candidates(level, wiring) } else { vec![] };
    let wider = (!candidates.is_empty()).then(|| level.flow(&candidates));
    let graph = Graph::new(level, wiring, wider.as_ref().unwrap_or(flow));
    let is_own = |edge: &&Edge| edge.span.is_some_and(|at| !level.is_library(at));
    let rings = rings::rings(&graph).filter(|ring| ring.iter().any(is_own)).take(RINGS);
    let endless = rings.filter(|ring| !ending::may_end(level, &graph, ring));
    found.extend(endless.filter_map(|ring| report(level, &graph, &ring)));
    // A ring that needs no state is found again in each.
    found.shared_sort_by_key(|finding| finding.span);
    found.dedup_by_key(|finding| finding.span);
}

fn report(level: Level, graph: &Graph, ring: &[&Edge]) -> Option<Diagnostic> {
    let (schema, code) = (level.schema, graph.flow.code);
    let written = ring.iter().enumerate().filter_map(|(place, edge)| Some((edge.span?, place)));
    let (at, start) = written.filter(|(at, _)| !level.is_library(*at)).min()?;
    let port = |edge: &&Edge| match graph.nodes[edge.to] {
        Node::Port(object, port, _) => Some((object, port)),
        Node::Run(..) | Node::Name(..) | Node::Heard(..) => None,
    };
    let ports = Vec::from_iter(ring[start..].iter().chain(&ring[..start]).filter_map(port));
    let stop = |&(object, port): &(Object, Port)| {
        let member = match port {
            Port::Input(input) => &schema.inputs[input].name,
            Port::Output(output) => &schema.outputs[output].name,
            Port::Enter(state) => &schema.states[state].path,
            Port::Function(_) => return None,
        };
        let class = || schema.classes[code.class_of(object)].name.clone();
        let owner = code.placed_id(object).map_or_else(class, |entity| level.label(entity));
        Some(format!("{owner}.{member}"))
    };
    let mut stops = Vec::from_iter(ports.iter().filter_map(stop));
    let first = stops.first()?.clone();
    if stops.len() > SHOWN_STOPS {
        let more = format!("({} more)", stops.len() - SHOWN_STOPS);
        stops.splice(SHOWN_STOPS.., [more]);
    }
    let (steps, hint) = if ports.iter().all(|(_, port)| matches!(port, Port::Enter(_))) {
        ("state changes", "put a `wait` before one of the `goto`s, as in `wait 1t`")
    } else if ports.iter().all(|(_, port)| *port == Port::Output(OutputId::ON_SPAWN)) {
        ("spawns", "put a `wait` or a condition before one of them")
    } else if level.is_game() {
        ("fires", "give one of them a delay")
    } else {
        ("fires", "give one of them a delay, as in `after 1t`")
    };
    let mut message =
        format!("a ring of {steps} without a delay: {} -> {first}", stops.join(" -> "));
    let sender = graph.nodes[ring[(start + ring.len() - 1) % ring.len()].to].object();
    if let Some(sender) = sender.and_then(|it| code.placed_id(it)).filter(|_| level.is_game()) {
        message = format!("{} is in {message}", level.describe(sender));
    }
    Some(Diagnostic::warning("zero-delay-loop", at, message).hint(hint))
}
