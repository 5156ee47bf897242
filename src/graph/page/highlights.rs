//! Finds the nodes and wires of a picture that an event of a run lights up.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use crate::graph::picture::{EdgeKind, NodeId, NodeKind, Picture};
use crate::id::enumerate;
use crate::session::{Effect, Entry, Recording};

pub struct Highlights<'a> {
    picture: &'a Picture,
    recording: &'a Recording,
    /// An entity's own node comes first.
    by_entity: FxHashMap<u32, Vec<NodeId>>,
    by_title: FxHashMap<(NodeKind, &'a str), NodeId>,
    edges: FxHashMap<(NodeId, NodeId), Vec<usize>>,
    /// The nodes that stand for a target that only the run knows, by source.
    unknowns: FxHashMap<NodeId, Vec<NodeId>>,
}

impl<'a> Highlights<'a> {
    pub fn new(picture: &'a Picture, recording: &'a Recording) -> Self {
        let (by_entity, by_title, edges, unknowns) = Default::default();
        let mut highlights = Self { picture, recording, by_entity, by_title, edges, unknowns };
        for (id, node) in enumerate(&picture.nodes) {
            for &entity in &node.entities {
                highlights.by_entity.entry(entity).or_default().push(id);
            }
            highlights.by_title.insert((node.kind, &node.title), id);
        }
        for (index, edge) in picture.edges.iter().enumerate() {
            highlights.edges.entry((edge.from, edge.to)).or_default().push(index);
            let target = &picture.nodes[edge.to];
            if target.kind == NodeKind::Abstract && target.entities.is_empty() {
                highlights.unknowns.entry(edge.from).or_default().push(edge.to);
            }
        }
        highlights
    }

    /// The node that shows an entity. One that was spawned belongs to its class's, or to its name's.
    pub fn node_of(&self, entity: u32) -> Option<NodeId> {
        let life = self.recording.entities.get(&entity)?;
        let titled = |kind, title: &str| self.by_title.get(&(kind, title)).copied();
        let placed = self.by_entity.get(&entity).map(|nodes| nodes[0]);
        let spawned =
            || titled(NodeKind::Class, &life.class).or(titled(NodeKind::Abstract, &life.label));
        placed.or_else(spawned).filter(|node| self.picture.nodes[*node].kind != NodeKind::Rule)
    }

    /// The nodes that an entry reached, and the edges along which it came.
    pub fn of(&self, entry: &Entry) -> (Vec<NodeId>, Vec<usize>) {
        let titled = |kind| self.by_title.get(&(kind, entry.name.as_str())).copied();
        let mut nodes = match (entry.effect, &entry.subjects[..]) {
            (Effect::Fire, []) => titled(NodeKind::Missing).into_iter().collect(),
            (Effect::Set, [0]) => titled(NodeKind::Flag).into_iter().collect(),
            (_, subjects) => self.nodes(subjects.iter().copied(), entry),
        };
        let kinds: &[_] = match entry.effect {
            Effect::Fire => &[EdgeKind::Fire, EdgeKind::Broken],
            Effect::Set => &[EdgeKind::Data],
            Effect::Remove => &[EdgeKind::Kill],
            Effect::Emit | Effect::Other => return (nodes, vec![]),
        };
        // A listener's write is drawn from the emitter, and a map's kill from the sender of its fire.
        let cause = entry.cause.map(|cause| &self.recording.entries[cause]);
        let behind = cause.and_then(|cause| match (entry.effect, cause.effect) {
            (Effect::Set | Effect::Remove, Effect::Emit) => cause.subjects.first().copied(),
            (Effect::Remove, Effect::Fire) => cause.actor,
            _ => None,
        });
        let mut edges = vec![];
        for from in self.nodes(entry.actor.into_iter().chain(behind), entry) {
            let between = |targets: &[NodeId]| -> Vec<usize> {
                let all = targets.iter().filter_map(|to| self.edges.get(&(from, *to))).flatten();
                all.copied()
                    .filter(|&edge| kinds.contains(&self.picture.edges[edge].kind))
                    .collect()
            };
            let known = between(&nodes);
            let is_inward = entry.subjects.first() == entry.actor.as_ref();
            let unknowns = self.unknowns.get(&from).filter(|_| known.is_empty() && !is_inward);
            edges.extend(unknowns.map_or(known, |targets| between(targets)));
        }
        let rules = edges.iter().map(|&edge| self.picture.edges[edge].from);
        nodes.extend(rules.filter(|from| self.picture.nodes[*from].kind == NodeKind::Rule));
        (nodes, edges)
    }

    /// Of the rules of the top level, only the one whose code made the entry counts.
    fn nodes(&self, entities: impl Iterator<Item = u32>, entry: &Entry) -> Vec<NodeId> {
        let all = |entity| {
            self.by_entity.get(&entity).into_iter().flatten().copied().chain(self.node_of(entity))
        };
        let counts = |node: &NodeId| {
            let rule = self.picture.nodes[*node].span;
            rule.is_none_or(|rule| entry.span.is_some_and(|at| rule.contains(at)))
        };
        let mut nodes: Vec<_> = entities.flat_map(all).filter(counts).collect();
        nodes.shared_sort();
        nodes.dedup();
        nodes
    }
}
