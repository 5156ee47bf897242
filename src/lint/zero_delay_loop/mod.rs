//! `zero-delay-loop`: fires and emits that lead back to themselves without a delay. Once such a
//! ring is set off, it runs until it is stopped by a fault.
//!
//! A ring is not reported if something may end it: a `once`, a handler in a state, a removal, a
//! test of a parameter or of chance, or a test of a key that the ring changes. On a game's library
//! a ring passes only through classes that say `@relays`.

mod graph;
mod steps;

use rustc_hash::FxHashSet;

use super::wiring::LinkKind;
use super::{Level, Wiring};
use crate::syntax::Diagnostic;
use graph::{Edge, Graph, Node};

/// Each ring costs a walk of all that it sets off, so only this many are looked at.
const RINGS: usize = 200;
/// The stops of a ring that its message lists.
const SHOWN_STOPS: usize = 8;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let graph = Graph::new(level, wiring);
    let rings =
        graph.rings().into_iter().filter(|ring| ring.iter().any(|edge| edge.span.is_some()));
    rings
        .take(RINGS)
        .filter(|ring| !may_end(wiring, &graph, ring))
        .filter_map(|ring| report(level, &graph, &ring))
        .collect()
}

fn may_end(wiring: &Wiring, graph: &Graph, ring: &[&Edge]) -> bool {
    let tested: FxHashSet<_> = ring.iter().flat_map(|edge| edge.tested.iter()).collect();
    let members: FxHashSet<_> =
        ring.iter().filter_map(|edge| graph.node(edge.to).entity()).collect();
    let keys = members.iter().flat_map(|&member| wiring.key_links_from(member));
    let mut killed =
        keys.filter(|link| link.kind == LinkKind::Kill).flat_map(|link| wiring.named(link.names));
    killed.any(|victim| members.contains(&victim))
        || graph.effects_from(ring[0].to).any(|(entity, effects)| {
            effects.removes_others
                || effects.removes_itself && members.contains(&entity)
                || effects.written.iter().any(|key| tested.contains(key))
        })
}

fn report(level: Level, graph: &Graph, ring: &[&Edge]) -> Option<Diagnostic> {
    let written = ring.iter().enumerate().filter_map(|(place, edge)| Some((edge.span?, place)));
    let (at, start) = written.filter(|(at, _)| !level.is_library(*at)).min()?;
    let stop = |edge: &&Edge| match graph.node(edge.to) {
        Node::Input(entity, input) => {
            Some(format!("{}.{}", level.label(*entity), level.schema.inputs[*input].name))
        }
        Node::Output(entity, output) => {
            Some(format!("{}.{}", level.label(*entity), level.schema.outputs[*output].name))
        }
        _ => None,
    };
    let mut stops: Vec<_> = ring[start..].iter().chain(&ring[..start]).filter_map(stop).collect();
    let first = stops.first()?.clone();
    if stops.len() > SHOWN_STOPS {
        let more = format!("({} more)", stops.len() - SHOWN_STOPS);
        stops.splice(SHOWN_STOPS.., [more]);
    }
    let message = format!("a ring of fires without a delay: {} -> {first}", stops.join(" -> "));
    let sender = graph.node(ring[(start + ring.len() - 1) % ring.len()].to).entity();
    let (message, hint) = match sender.filter(|_| level.is_game()) {
        Some(sender) => {
            (format!("{} is in {message}", level.describe(sender)), "give one of them a delay")
        }
        None => (message, "give one of them a delay, as in `after 1t`"),
    };
    Some(Diagnostic::warning("zero-delay-loop", at, message).hint(hint))
}
