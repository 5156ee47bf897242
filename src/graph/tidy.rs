//! Takes the clutter out of a picture, and narrows it to a neighbourhood.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::picture::{Edge, EdgeKind, Node, NodeId, NodeKind, Picture};
use crate::id::enumerate;

/// An edge shows this many lines, and counts the rest.
const LABEL_LINES: usize = 6;

impl Picture {
    pub fn tidy(&mut self) {
        self.drop_tests_of_own_writes();
        self.merge_parallel_edges();
        self.merge_twins();
        self.fold_paths();
        self.merge_parallel_edges();
        self.shorten_labels();
        let degrees = self.degrees();
        let is_shown = |(id, node): (NodeId, &Node)| {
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
        self.keep_near(&is_near);
    }

    /// The nodes that stay count their links to the rest.
    pub fn keep_near(&mut self, is_near: &[bool]) {
        for edge in &self.edges {
            for (end, other) in [(edge.from, edge.to), (edge.to, edge.from)] {
                self.nodes[end].hidden_links += usize::from(!is_near[other.index()]);
            }
        }
        self.keep(is_near);
    }

    fn reach(&self, depth: usize, ends: impl Fn(&Edge) -> (NodeId, NodeId)) -> Vec<bool> {
        let mut next = vec![vec![]; self.nodes.len()];
        for (from, to) in self.edges.iter().map(ends) {
            next[from.index()].push(to.index());
        }
        let mut is_reached: Vec<_> = self.nodes.iter().map(|node| node.is_focus).collect();
        let mut frontier: Vec<_> = (0..next.len()).filter(|&node| is_reached[node]).collect();
        for _ in 0..depth.min(next.len()) {
            let beyond = frontier.iter().flat_map(|&node| &next[node]).copied();
            frontier =
                beyond.filter(|&node| !std::mem::replace(&mut is_reached[node], true)).collect();
        }
        is_reached
    }

    pub(super) fn merge_parallel_edges(&mut self) {
        let mut labels = IndexMap::<_, IndexSet<_, FxBuildHasher>, FxBuildHasher>::default();
        for Edge { from, to, kind, label, .. } in self.edges.drain(..) {
            labels.entry((from, to, kind)).or_default().insert(label);
        }
        for ((from, to, kind), labels) in labels {
            let label = labels.into_iter().flatten().collect();
            self.edges.push(Edge::new(from, to, kind, label));
        }
    }

    pub(super) fn shorten_labels(&mut self) {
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
                twins.entry((&node.title, node.group, &links[id.index()])).or_default().push(id);
            }
        }
        let groups: Vec<_> = twins.into_values().filter(|group| group.len() > 1).collect();
        for group in &groups {
            self.nodes[group[0]].detail = format!("×{}", group.len());
        }
        self.merge(&groups);
    }

    /// Stops in a row at which nothing happens become one node.
    fn fold_paths(&mut self) {
        let paths = || self.edges.iter().filter(|edge| edge.kind == EdgeKind::Path);
        let mut next: FxHashMap<_, _> = paths().map(|edge| (edge.from, edge.to)).collect();
        let reached: FxHashSet<_> = paths().map(|edge| edge.to).collect();
        next.retain(|stop, _| reached.contains(stop) && !self.nodes[*stop].is_focus);
        for edge in self.edges.iter().filter(|edge| edge.kind != EdgeKind::Path) {
            next.remove(&edge.from);
            // A monster names its patrol as it would name something to fire.
            if edge.kind != EdgeKind::Fire || !edge.label.is_empty() {
                next.remove(&edge.to);
            }
        }
        // Runs start where a path is entered. What is left after those are rings.
        let entries = self.edges.iter().filter(|edge| !next.contains_key(&edge.from));
        let starts: Vec<_> = entries.chain(paths()).map(|edge| edge.to).collect();
        let mut runs = vec![];
        for mut stop in starts {
            let mut run = vec![];
            while let Some(to) = next.remove(&stop) {
                run.push(std::mem::replace(&mut stop, to));
            }
            if run.len() > 1 {
                runs.push(run);
            }
        }
        for run in &runs {
            let last = self.nodes[run[run.len() - 1]].title.clone();
            let first = &mut self.nodes[run[0]];
            first.title = format!("{} … {last}", first.title);
            first.detail = format!("{} stops", run.len());
        }
        self.merge(&runs);
    }

    /// A handler that writes a flag and also tests it keeps only the write.
    fn drop_tests_of_own_writes(&mut self) {
        let writes = self.edges.iter().filter(|edge| self.nodes[edge.to].kind == NodeKind::Flag);
        let tests: FxHashSet<_> =
            writes.map(|edge| Edge { from: edge.to, to: edge.from, ..edge.clone() }).collect();
        self.edges.retain(|edge| !tests.contains(edge));
    }

    /// The first node of each group takes over the entities and outer edges of the rest.
    pub(super) fn merge(&mut self, groups: &[Vec<NodeId>]) {
        let mut merged_into: Vec<NodeId> = (0..self.nodes.len()).map(NodeId::from).collect();
        for group in groups {
            for &id in &group[1..] {
                merged_into[id.index()] = group[0];
                let entities = std::mem::take(&mut self.nodes[id].entities);
                self.nodes[group[0]].entities.extend(entities);
            }
        }
        self.edges.retain_mut(|edge| {
            let was_loop = edge.from == edge.to;
            (edge.from, edge.to) = (merged_into[edge.from.index()], merged_into[edge.to.index()]);
            was_loop || edge.from != edge.to
        });
    }

    pub(super) fn keep(&mut self, is_kept: &[bool]) {
        let mut kept = vec![];
        let nodes = self.nodes.drain(..).zip(is_kept);
        let new_ids: Vec<Option<NodeId>> = nodes
            .map(|(node, is_kept)| is_kept.then(|| crate::id::push(&mut kept, node)))
            .collect();
        self.nodes = kept;
        self.edges.retain_mut(|edge| {
            let ends = new_ids[edge.from.index()].zip(new_ids[edge.to.index()]);
            let Some(ends) = ends else { return false };
            (edge.from, edge.to) = ends;
            true
        });
    }
}
