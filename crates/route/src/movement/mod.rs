//! From geometry to a graph: regions in which the player walks freely, and guarded links between them.

pub mod columns;
mod flight;
pub mod guards;
mod pushes;
mod sight;
mod walking;
pub mod zones;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Progress;
use crate::space::Point;
use columns::{Cell, Columns, Ground};
use guards::{ALWAYS, Guard, NEVER};

/// About 400 MB of them.
pub const MOST_COLUMNS: usize = 1_500_000;
const MOST_LINKS: usize = 4_000_000;

/// The first nodes are the actions, by their numbers.
pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// To reach it is to be able to do it. No link leaves it.
    Action,
    Death,
    Region(Ground),
    /// The start, or the far end of a teleporter.
    Arrival(Point),
    /// A body has begun to push the player here.
    Pushed(usize, Point),
    /// The player has touched something in the air, and will land in one node.
    Airborne,
}

pub struct Node {
    pub kind: Kind,
    /// What it takes to be here.
    pub guard: Guard,
    pub places: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub from: u32,
    pub to: u32,
    pub guard: Guard,
    /// The places at its ends, of those that are regions.
    pub ends: [Option<u32>; 2],
}

pub struct Graph<'a> {
    pub space: Columns<'a>,
    pub nodes: Vec<Node>,
    /// In the order of `from`.
    pub links: Vec<Link>,
    first_links: Vec<usize>,
    /// By node, the links that end there.
    pub incoming: Vec<Vec<u32>>,
    /// Actions that can be done from any place, while a guard holds.
    pub anywhere: Vec<(NodeId, Guard)>,
    pub start: NodeId,
    pub death: NodeId,
    /// Whether the map was small enough to be explored to the end.
    pub is_complete: bool,
}

/// What tells apart the nodes that have no places.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Teleporter(usize),
    Pushed(usize, Cell, i32),
    Airborne(NodeId, NodeId),
}

struct Builder<'a> {
    space: Columns<'a>,
    nodes: Vec<Node>,
    links: Vec<Link>,
    keyed: FxHashMap<Key, NodeId>,
    death: NodeId,
    /// The node whose links are being found, and those found so far.
    current: NodeId,
    found: Vec<Link>,
    seen: FxHashSet<(NodeId, Guard)>,
    /// By node, the last node that was found to lead to it with no guard.
    free_from: Vec<NodeId>,
}

impl<'a> Graph<'a> {
    pub fn new(
        space: Columns<'a>,
        start: Point,
        is_offered: &[bool],
        progress: &dyn Fn(Progress),
    ) -> Self {
        let (keyed, seen) = Default::default();
        let death = space.scene.actions.len();
        let (nodes, links, found, free_from) = Default::default();
        let mut builder =
            Builder { space, nodes, links, keyed, death, current: 0, found, seen, free_from };
        for _ in 0..death {
            builder.add(Kind::Action, ALWAYS);
        }
        builder.add(Kind::Death, ALWAYS);
        let start = builder.add(Kind::Arrival(start), ALWAYS);
        let mut next = start;
        while next < builder.nodes.len() && !builder.is_full() {
            builder.current = next;
            match builder.nodes[next].kind {
                Kind::Region(_) => builder.leave_region(),
                Kind::Arrival(at) => builder.arrive(at, next != start),
                Kind::Pushed(body, at) => builder.ride_push(body, at),
                Kind::Action | Kind::Death | Kind::Airborne => {}
            }
            builder.keep_weakest();
            progress(Progress::Places(builder.space.places.len()));
            next += 1;
        }
        let is_complete = !builder.is_full();
        let anywhere = builder.link_sights(is_offered);

        let Builder { space, nodes, mut links, .. } = builder;
        links.sort_by_key(|link| link.from);
        let first = |node: usize| links.partition_point(|link| (link.from as usize) < node);
        let (first_links, mut incoming) =
            ((0..=nodes.len()).map(first).collect(), vec![vec![]; nodes.len()]);
        for (index, link) in links.iter().enumerate() {
            incoming[link.to as usize].push(index as u32);
        }
        Self { space, nodes, links, first_links, incoming, anywhere, start, death, is_complete }
    }

    pub fn outgoing(&self, node: NodeId) -> Range<usize> {
        self.first_links[node]..self.first_links[node + 1]
    }

    pub fn is_action(&self, node: NodeId) -> bool {
        node < self.death
    }
}

impl Builder<'_> {
    fn is_full(&self) -> bool {
        self.space.columns.len() > MOST_COLUMNS
            || self.space.places.len() > 2 * MOST_COLUMNS
            || self.links.len() > MOST_LINKS
    }

    fn add(&mut self, kind: Kind, guard: Guard) -> NodeId {
        self.nodes.push(Node { kind, guard, places: vec![] });
        self.free_from.push(NodeId::MAX);
        self.nodes.len() - 1
    }

    fn keyed(&mut self, key: Key, kind: Kind, guard: Guard) -> NodeId {
        let fresh = self.nodes.len();
        let node = *self.keyed.entry(key).or_insert(fresh);
        if node == fresh { self.add(kind, guard) } else { node }
    }

    fn is_free(&self, to: NodeId) -> bool {
        self.free_from[to] == self.current
    }

    /// Adds a link from the current node.
    #[inline]
    fn link(&mut self, to: NodeId, guard: Guard, ends: [Option<u32>; 2]) {
        if guard == NEVER
            || to == self.current
            || self.is_free(to)
            || !self.seen.insert((to, guard))
        {
            return;
        }
        if guard == ALWAYS {
            self.free_from[to] = self.current;
        }
        self.found.push(Link { from: self.current as u32, to: to as u32, guard, ends });
    }

    /// Of the links to one node, drops each that asks for more than another.
    fn keep_weakest(&mut self) {
        self.found.sort_by_key(|link| link.to);
        for rivals in self.found.chunk_by(|a, b| a.to == b.to) {
            let mut kept: Vec<Link> = vec![];
            for link in rivals {
                if !kept.iter().any(|old| self.space.guards.implies(link.guard, old.guard)) {
                    kept.retain(|old| !self.space.guards.implies(old.guard, link.guard));
                    kept.push(*link);
                }
            }
            self.links.extend(kept);
        }
        self.found.clear();
        self.seen.clear();
    }

    /// The node that touching a zone at a point leads to.
    fn behind(&mut self, zone: zones::Kind, at: Point) -> Option<NodeId> {
        /// Pushes that start in one cube of this size are taken to be the same.
        const CUBE: f64 = 64.0;
        Some(match zone {
            zones::Kind::Action(it) | zones::Kind::Glance(it) | zones::Kind::Field(it) => it,
            zones::Kind::Death => self.death,
            zones::Kind::Teleporter(body) => {
                if let Some(&node) = self.keyed.get(&Key::Teleporter(body)) {
                    return Some(node);
                }
                let end = self.space.scene.destination(self.space.scene.entity_of(body))?;
                self.keyed(Key::Teleporter(body), Kind::Arrival(end), ALWAYS)
            }
            zones::Kind::Push(body) => {
                let [x, y, z] = at.0.map(|axis| (axis / CUBE).floor() as i32);
                self.keyed(Key::Pushed(body, [x, y], z), Kind::Pushed(body, at), ALWAYS)
            }
        })
    }
}
