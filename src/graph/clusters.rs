//! Cuts a picture into clusters that are laid out alone.
//!
//! A cluster is a connected group of nodes. A group too large to read is cut, as a circuit diagram is:
//! a node appears in full on one cluster, and as a ghost on each other cluster that links to it. That
//! also keeps the time of a layout linear.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use tickwire_vm::sort::SharedSort;

use super::picture::{Edge, EdgeKind, NodeId, Picture};
use crate::id::enumerate;

const MOST_NODES: usize = 40;
const MOST_EDGES: usize = 100;
/// In a large group, a node with this many wires into it would tangle them all, so they end at ghosts.
const HUB_ARRIVALS: usize = 5;

#[derive(Default)]
pub struct Cluster {
    /// Each node, and whether it is a ghost here.
    pub nodes: IndexMap<NodeId, bool, FxBuildHasher>,
    /// Indices of the picture's edges.
    pub edges: Vec<usize>,
}

pub fn cut(picture: &Picture) -> Vec<Cluster> {
    let degrees = picture.degrees();
    let group_of = group(picture, &degrees);
    let mut edges_of = vec![vec![]; picture.nodes.len()];
    for (index, edge) in picture.edges.iter().enumerate() {
        // A cut edge stays with its source, unless that is by far the busier end.
        let is_fan = degrees[edge.from.index()] > 2 * degrees[edge.to.index()];
        let real = if is_fan { edge.to } else { edge.from };
        edges_of[group_of[real.index()]].push(index);
    }
    let mut is_target = vec![false; picture.nodes.len()];
    for edge in picture.edges.iter().filter(|edge| edge.kind != EdgeKind::Data) {
        is_target[edge.to.index()] = true;
    }
    // What is in a box stays with the rest of it, even if its wires are drawn elsewhere.
    let mut boxed = vec![vec![]; picture.nodes.len()];
    for (id, _) in enumerate::<NodeId, _>(&picture.nodes).filter(|it| it.1.group.is_some()) {
        boxed[group_of[id.index()]].push(id);
    }
    let mut is_drawn = vec![false; picture.nodes.len()];
    let mut clusters = vec![];
    for (group, edges) in edges_of.iter().enumerate() {
        let only_boxed = (edges.is_empty() && !boxed[group].is_empty()).then_some(&edges[..]);
        for edges in edges.chunks(MOST_EDGES).chain(only_boxed) {
            let ends = edges.iter().flat_map(|&at| [picture.edges[at].from, picture.edges[at].to]);
            let mut is_ghost = |id: NodeId| {
                group_of[id.index()] != group || std::mem::replace(&mut is_drawn[id.index()], true)
            };
            let mut ends: IndexSet<_, FxBuildHasher> = ends.chain(boxed[group].drain(..)).collect();
            // The layout breaks a ring where it first comes back, so it must start from the outside.
            ends.sort_by_key(|id| is_target[id.index()]);
            let nodes = ends.into_iter().map(|id| (id, is_ghost(id))).collect();
            clusters.push(Cluster { nodes, edges: edges.to_vec() });
        }
    }
    // A node with no edge on its own cluster takes the place of its first ghost, or stands alone.
    for (id, is_ghost) in clusters.iter_mut().flat_map(|cluster| &mut cluster.nodes) {
        *is_ghost &= std::mem::replace(&mut is_drawn[id.index()], true);
    }
    let alone = (0..is_drawn.len()).filter(|&node| !is_drawn[node]);
    let cluster = |node: usize| Cluster {
        nodes: [(node.into(), false)].into_iter().collect(),
        edges: vec![],
    };
    clusters.extend(alone.map(cluster));
    clusters
}

/// Joins nodes along edges while their group stays small. A leaf always stays with its parent. Then
/// come the edges that matter most, and of those the ones with a quiet end.
fn group(picture: &Picture, degrees: &[usize]) -> Vec<usize> {
    let quieter = |edge: &Edge| degrees[edge.from.index()].min(degrees[edge.to.index()]);
    let (mut whole, mut arrivals) = (Groups::new(degrees.len()), vec![0; degrees.len()]);
    for edge in &picture.edges {
        whole.join([edge.to, edge.from], usize::MAX);
        arrivals[edge.to.index()] += 1;
    }
    let leads_to_hub =
        |edge: &Edge| arrivals[edge.to.index()] >= HUB_ARRIVALS && whole.size(edge.to) > MOST_NODES;

    let mut edges: Vec<_> = picture.edges.iter().collect();
    edges.shared_sort_by_key(|edge| (quieter(edge) > 1, edge.kind, quieter(edge)));
    let mut groups = Groups::new(degrees.len());
    // Inner boxes are made after those around them, and are the first to be kept whole.
    let mut contents = vec![vec![]; picture.groups.len()];
    for node in (0..degrees.len()).map(NodeId::from) {
        for group in picture.boxes_of(node) {
            contents[group.index()].push(node);
        }
    }
    for pair in contents.iter().rev().flat_map(|nodes| nodes.windows(2)) {
        groups.join([pair[0], pair[1]], MOST_NODES);
    }
    let is_loose_leaf =
        |end: NodeId| degrees[end.index()] == 1 && picture.nodes[end].group.is_none();
    for edge in edges {
        if is_loose_leaf(edge.from) || is_loose_leaf(edge.to) {
            groups.join([edge.to, edge.from], usize::MAX);
        } else if !leads_to_hub(edge) {
            groups.join([edge.to, edge.from], MOST_NODES);
        }
    }
    groups.group_of
}

struct Groups {
    group_of: Vec<usize>,
    members: Vec<Vec<usize>>,
}

impl Groups {
    fn new(nodes: usize) -> Self {
        Self {
            group_of: (0..nodes).collect(),
            members: (0..nodes).map(|node| vec![node]).collect(),
        }
    }

    fn size(&self, node: NodeId) -> usize {
        self.members[self.group_of[node.index()]].len()
    }

    fn join(&mut self, mut ends: [NodeId; 2], most: usize) {
        ends.shared_sort_by_key(|end| self.size(*end));
        let [small, large] = ends.map(|end| self.group_of[end.index()]);
        if small != large && self.size(ends[0]) + self.size(ends[1]) <= most {
            for node in std::mem::take(&mut self.members[small]) {
                self.group_of[node] = large;
                self.members[large].push(node);
            }
        }
    }
}
