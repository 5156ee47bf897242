//! Whether anything that a ring sets off may bring it to an end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Graph, Node};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Effect, Guard, Port, Site};
use crate::lint::Level;
use crate::program::{Builtin, Home, KeyId};
use crate::syntax::ast::UnaryOp;

pub fn may_end(level: Level, graph: &Graph, ring: &[&Edge]) -> bool {
    let (schema, code) = (level.schema, graph.flow.code);
    // A subclass that spells a key anew gives it another id.
    let place = |key: KeyId| (&schema.keys[key].name, schema.keys[key].home);
    let tested: FxHashSet<_> =
        ring.iter().flat_map(|edge| edge.tested.iter().flatten()).map(|&key| place(key)).collect();
    let tested_homes: FxHashSet<_> = tested.iter().map(|place| place.1).collect();
    let members: FxHashSet<_> =
        ring.iter().filter_map(|edge| graph.nodes[edge.to].object()).collect();
    let is_on_member =
        |site: &Site| site.subjects().iter().any(|subject| members.contains(subject));
    let has_states =
        ring.iter().any(|edge| matches!(graph.nodes[edge.to], Node::Port(_, Port::Enter(_), _)));
    let ends_it = |(site, is_on_ring): (&Site, bool)| match site.effect {
        Effect::Remove => is_on_member(site),
        Effect::Write(Home::Builtin(Builtin::Name)) if is_on_member(site) => true,
        Effect::Write(home) => {
            tested_homes.contains(&home)
                && site.subjects().iter().any(|&it| tested.contains(&place(code.key_at(it, home))))
        }
        // It may give `find` one more match.
        Effect::Spawn => tested.contains(&place(Builtin::Name.key())),
        // A handler on the ring takes either this `goto` or the ring's, and always the same.
        Effect::Goto(_) => has_states && !is_on_ring && is_on_member(site),
        Effect::Fire(_) | Effect::Emit(_) | Effect::Call(_) | Effect::Find | Effect::Cancel => {
            false
        }
        Effect::Listen(..) | Effect::Wire(_) | Effect::Unwire(_) => false,
    };
    may_contradict(level, graph, ring) || sites_set_off(graph, ring).into_iter().any(ends_it)
}

/// For each handler on a ring, the place of the site that carries the ring on.
fn exits(ring: &[&Edge]) -> impl Iterator<Item = (usize, usize)> {
    let next = ring.iter().cycle().skip(1);
    ring.iter().zip(next).filter_map(|(edge, next)| Some((edge.to, next.site?)))
}

/// Each with whether its handler is on the ring. Such a handler never gets past the ring's site.
fn sites_set_off<'a>(graph: &Graph<'a>, ring: &[&Edge]) -> Vec<(&'a Site<'a>, bool)> {
    let exits = FxHashMap::from_iter(exits(ring));
    let (mut pending, mut seen) = (vec![ring[0].to], FxHashSet::from_iter([ring[0].to]));
    let mut found = vec![];
    while let Some(node) = pending.pop() {
        let exit = exits.get(&node).copied();
        let is_reached = |place: usize| exit.is_none_or(|exit| place <= exit);
        let edges = graph.edges[node].iter().filter(|edge| edge.site.is_none_or(is_reached));
        pending.extend(edges.map(|edge| edge.to).filter(|&next| seen.insert(next)));
        if let Node::Run(run, _) = graph.nodes[node] {
            let sites = graph.flow.sites_of(run).iter().take(exit.map_or(usize::MAX, |it| it + 1));
            let at_once = sites.filter(|site| site.is_instant && !site.is_dead);
            found.extend(at_once.map(|site| (site, exit.is_some())));
        }
    }
    found
}

/// Whether two conditions test one key and need not agree, as `if full` and `if !full` do not.
fn may_contradict(level: Level, graph: &Graph, ring: &[&Edge]) -> bool {
    let mut first_tests = FxHashMap::<KeyId, (usize, &Guard)>::default();
    for (node, place) in exits(ring) {
        let Node::Run(run, _) = graph.nodes[node] else { continue };
        let guards = graph.flow.sites_of(run)[place].guards();
        for guard in guards.filter(|guard| !level.is_library(guard.test.span)) {
            for &key in graph.reads.known_keys(guard.test) {
                let (first_node, first) = *first_tests.entry(key).or_insert((node, guard));
                if first_node != node && !agree(first, guard) {
                    return true;
                }
            }
        }
    }
    false
}

fn agree(a: &Guard, b: &Guard) -> bool {
    let wanted = |guard: &Guard| wanted_of_key(guard.test, guard.wanted);
    std::ptr::eq(a.test, b.test) && a.wanted == b.wanted
        || wanted(a).is_some() && wanted(a) == wanted(b)
}

/// What a test wants a bool key to be, if it is no more than that key.
fn wanted_of_key(test: &Expr, wanted: bool) -> Option<bool> {
    match &test.kind {
        ExprKind::Key { .. } => Some(wanted),
        ExprKind::Unary { op: UnaryOp::Not, operand } => wanted_of_key(operand, !wanted),
        _ => None,
    }
}
