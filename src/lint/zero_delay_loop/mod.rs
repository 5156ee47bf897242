//! `zero-delay-loop`: fires and emits that lead back to themselves without a delay. Once such a
//! ring is set off, it runs until it is stopped by a fault.
//!
//! A ring is not reported if something may end it: a `once`, a handler in a state, a removal, a
//! test of a parameter, a role, space or chance, or a test of a key or name that the ring changes.
//! On a game's library a ring passes only through classes that say `@relays`.

mod graph;
mod rings;
mod steps;

use rustc_hash::FxHashSet;

use super::code_links::own_key;
use super::level::text_of;
use super::wiring::LinkKind;
use super::{Level, Wiring};
use crate::check::tree::Expr;
use crate::program::{KeyId, PlacedId};
use crate::syntax::Diagnostic;
use crate::value::Text;
use graph::{Edge, Graph, Node};

/// Each ring costs a walk of all that it sets off, so only this many are looked at.
const RINGS: usize = 200;
/// The stops of a ring that its message lists.
const SHOWN_STOPS: usize = 8;

pub(super) fn check(level: Level, wiring: &Wiring) -> Vec<Diagnostic> {
    let graph = Graph::new(level, wiring);
    let rings = rings::rings(&graph).filter(|ring| ring.iter().any(|edge| edge.span.is_some()));
    rings
        .take(RINGS)
        .filter(|ring| !may_end(level, wiring, &graph, ring))
        .filter_map(|ring| report(level, &graph, &ring))
        .collect()
}

fn may_end(level: Level, wiring: &Wiring, graph: &Graph, ring: &[&Edge]) -> bool {
    let tested: FxHashSet<_> = ring.iter().flat_map(|edge| edge.tested.iter().copied()).collect();
    let tested = || tested.iter().map(|&key| &level.schema.keys[key]);
    // A subclass that spells a key anew gives it another id.
    let places: FxHashSet<_> = tested().map(|key| (&key.name, key.home)).collect();
    let is_tested = |&key: &KeyId| {
        let key = &level.schema.keys[key];
        places.contains(&(&key.name, key.home))
    };
    let may_be_tested = |word: Option<&Text>| {
        let word = word.map(Text::as_bytes);
        tested().any(|key| word.is_none_or(|word| key.is_spelled(word) || key.is_named(word)))
    };
    let members: FxHashSet<_> =
        ring.iter().filter_map(|edge| graph.node(edge.to).entity()).collect();
    let links = members.iter().flat_map(|&member| wiring.key_links_from(member));
    let killed: FxHashSet<_> =
        links.filter(|link| link.kind == LinkKind::Kill).map(|link| link.names).collect();
    killed.into_iter().flat_map(|names| wiring.named(names)).any(|victim| members.contains(&victim))
        || graph.effects_from(ring[0].to).any(|(entity, effects)| {
            effects.removes_others
                || effects.removes_itself && members.contains(&entity)
                || effects.written.iter().any(is_tested)
                || effects.changed.iter().any(|key| may_be_tested(known_text(level, entity, key)))
        })
}

/// That of a constant, or of a key of `this` as it starts.
fn known_text<'a>(level: Level<'a>, this: PlacedId, expr: &'a Expr) -> Option<&'a Text> {
    text_of(expr.as_constant().or_else(|| level.value(this, own_key(expr)?))?)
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
