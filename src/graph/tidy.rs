//! Takes the clutter out of a picture, and narrows it to a neighbourhood.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::picture::{Edge, EdgeKind, NodeId, NodeKind, Picture};
use crate::id::enumerate;

/// An edge shows this many lines, and counts the rest.
const LABEL_LINES: usize = 6;
/// A path is folded if it has this many stops in a row at which nothing happens.
const SHORTEST_FOLD: usize = 3;

impl Picture {
    pub fn tidy(&mut self) {
        self.merge_parallel_edges();
        self.merge_twins();
        self.fold_paths();
        self.merge_parallel_edges();
        self.shorten_labels();
        let degrees = self.degrees();
        let is_shown = |(id, node): (NodeId, &super::picture::Node)| {
            degrees[id.index()] > 0 || node.is_focus || node.kind == NodeKind::State
        };
        self.keep(&enumerate(&self.nodes).map(is_shown).collect::<Vec<_>>());
    }

    /// Keeps what leads to the focus and what follows from it, each up to `depth` links away.
    /// Going only one way at a time leaves out the other work of a busy neighbour.
    pub fn narrow(&mut self, depth: usize) {
        let before = self.reach(depth, |edge| (edge.to, edge.from));
        let after = self.reach(depth, |edge| (edge.from, edge.to));
        let is_near: Vec<_> =
            before.iter().zip(after).map(|(before, after)| *before || after).collect();
        for edge in &self.edges {
            for (end, other) in [(edge.from, edge.to), (edge.to, edge.from)] {
                self.nodes[end].hidden_links += usize::from(!is_near[other.index()]);
            }
        }
        self.keep(&is_near);
    }

    fn reach(&self, depth: usize, ends: impl Fn(&Edge) -> (NodeId, NodeId)) -> Vec<bool> {
        let mut next = vec![vec![]; self.nodes.len()];
        self.edges.iter().map(ends).for_each(|(from, to)| next[from.index()].push(to.index()));
        let mut is_reached: Vec<_> = self.nodes.iter().map(|node| node.is_focus).collect();
        let mut rim: Vec<_> = (0..next.len()).filter(|&node| is_reached[node]).collect();
        for _ in 0..depth.min(next.len()) {
            let beyond = rim.iter().flat_map(|&node| &next[node]).copied();
            rim = beyond.filter(|&node| !std::mem::replace(&mut is_reached[node], true)).collect();
        }
        is_reached
    }

    fn merge_parallel_edges(&mut self) {
        let mut labels = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for Edge { from, to, kind, label } in self.edges.drain(..) {
            labels.entry((from, to, kind)).or_default().push(label);
        }
        for ((from, to, kind), labels) in labels {
            let distinct: indexmap::IndexSet<_, FxBuildHasher> = labels.into_iter().collect();
            self.edges.push(Edge {
                from,
                to,
                kind,
                label: distinct.into_iter().flatten().collect(),
            });
        }
    }

    fn shorten_labels(&mut self) {
        for Edge { label, .. } in self.edges.iter_mut().filter(|e| e.label.len() > LABEL_LINES) {
            let rest = label.drain(LABEL_LINES - 1..).count();
            label.push(format!("+{rest} more"));
        }
    }

    /// Unnamed entities of one class with the same links become one node.
    fn merge_twins(&mut self) {
        let mut links = vec![vec![]; self.nodes.len()];
        for edge in &self.edges {
            links[edge.from.index()].push((true, edge.to, edge.kind, &edge.label));
            links[edge.to.index()].push((false, edge.from, edge.kind, &edge.label));
        }
        let mut twins = IndexMap::<_, Vec<NodeId>, FxBuildHasher>::default();
        for (id, node) in enumerate::<NodeId, _>(&self.nodes) {
            if node.kind == NodeKind::Unnamed && !node.is_focus {
                twins.entry((&node.title, &links[id.index()])).or_default().push(id);
            }
        }
        let groups: Vec<_> = twins.into_values().filter(|group| group.len() > 1).collect();
        for group in &groups {
            self.nodes[group[0]].detail = format!("×{}", group.len());
        }
        self.merge(&groups);
    }

    /// A run of stops that have only a way in and a way on becomes one node.
    fn fold_paths(&mut self) {
        let paths = || self.edges.iter().filter(|edge| edge.kind == EdgeKind::Path);
        let next: FxHashMap<_, _> = paths().map(|edge| (edge.from, edge.to)).collect();
        let previous: FxHashMap<_, _> = paths().map(|edge| (edge.to, edge.from)).collect();
        let degrees = self.degrees();
        let is_plain = |id: &NodeId| {
            let is_between = next.contains_key(id) && previous.contains_key(id);
            is_between && degrees[id.index()] == 2 && !self.nodes[*id].is_focus
        };
        let starts = paths().filter(|edge| !is_plain(&edge.from)).map(|edge| edge.to);
        let run = |start| std::iter::successors(Some(start), |id| next.get(id).copied());
        let runs = starts.map(|start| run(start).take_while(is_plain).collect::<Vec<_>>());
        let runs: Vec<_> = runs.filter(|run| run.len() >= SHORTEST_FOLD).collect();
        for run in &runs {
            let last = self.nodes[run[run.len() - 1]].title.clone();
            let first = &mut self.nodes[run[0]];
            first.title = format!("{} … {last}", first.title);
            first.detail = format!("{} stops", run.len());
        }
        self.merge(&runs);
    }

    /// The first node of each group takes over the entities and outer edges of the rest.
    fn merge(&mut self, groups: &[Vec<NodeId>]) {
        let mut heir: Vec<NodeId> = (0..self.nodes.len()).map(NodeId::from).collect();
        for group in groups {
            for &id in &group[1..] {
                heir[id.index()] = group[0];
                let entities = std::mem::take(&mut self.nodes[id].entities);
                self.nodes[group[0]].entities.extend(entities);
            }
        }
        self.edges.retain_mut(|edge| {
            let was_loop = edge.from == edge.to;
            (edge.from, edge.to) = (heir[edge.from.index()], heir[edge.to.index()]);
            was_loop || edge.from != edge.to
        });
    }

    fn keep(&mut self, is_kept: &[bool]) {
        let mut kept = vec![];
        let nodes = self.nodes.drain(..).zip(is_kept);
        let new_ids: Vec<Option<NodeId>> = nodes
            .map(|(node, is_kept)| is_kept.then(|| crate::id::push(&mut kept, node)))
            .collect();
        self.nodes = kept;
        self.edges.retain_mut(|edge| {
            let ends = new_ids[edge.from.index()].zip(new_ids[edge.to.index()]);
            ends.map(|ends| (edge.from, edge.to) = ends).is_some()
        });
    }
}
