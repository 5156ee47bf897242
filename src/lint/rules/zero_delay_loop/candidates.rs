//! The entities of a map whose code is worth reading for rings.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::digraph::{Graph, Node};
use crate::lint::wiring::{Delay, LinkKind};
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};

/// Those whose keys fire one another round without a delay. Most such rings end, as the code shows.
pub fn candidates(level: Level, wiring: &Wiring) -> Vec<PlacedId> {
    let count = level.schema.placed.len();
    // Each name is a node too, after the entities.
    let mut names = IndexSet::<_, FxBuildHasher>::default();
    let mut edges = vec![];
    for link in wiring.key_links(LinkKind::Fire).filter(|link| link.delay == Delay::None) {
        if link.is_entry(level) && !level.has(link.source, Trait::Relays) {
            continue;
        }
        if link.names.as_bytes() == b"!self" {
            edges.push((link.source.0, link.source.0));
        }
        let (index, is_new) = names.insert_full(link.names);
        let name = (count + index) as Node;
        edges.push((link.source.0, name));
        if is_new {
            edges.extend(wiring.named(link.names).map(|entity| (name, entity.0)));
        }
    }
    let leaders = Graph::from_edges(count + names.len(), &edges).cycles();
    level.entities().filter(|entity| leaders[entity.index()].is_some()).collect()
}
