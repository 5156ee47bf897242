//! Cuts a picture into sheets that are laid out alone.
//!
//! A sheet is a connected group of nodes. A group too large to read is cut, as a circuit diagram is:
//! a node appears in full on one sheet, and as a ghost on each other sheet that links to it. That
//! also keeps the time of a layout linear.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::picture::{Edge, NodeId, Picture};

const MOST_NODES: usize = 40;
const MOST_EDGES: usize = 100;

#[derive(Default)]
pub struct Sheet {
    /// Each node, and whether it is a ghost here.
    pub nodes: IndexMap<NodeId, bool, FxBuildHasher>,
    /// Indices of the picture's edges.
    pub edges: Vec<usize>,
}

pub fn cut(picture: &Picture) -> Vec<Sheet> {
    let degrees = picture.degrees();
    let group_of = group(picture, &degrees);
    let mut edges_of = vec![vec![]; picture.nodes.len()];
    for (index, edge) in picture.edges.iter().enumerate() {
        // The busier end is the ghost, since one ghost can serve many edges.
        let is_busier = degrees[edge.from.index()] > degrees[edge.to.index()];
        let real = if is_busier { edge.to } else { edge.from };
        edges_of[group_of[real.index()]].push(index);
    }
    let mut is_target = vec![false; picture.nodes.len()];
    picture.edges.iter().for_each(|edge| is_target[edge.to.index()] = true);
    let mut is_drawn = vec![false; picture.nodes.len()];
    let mut sheets = vec![];
    for (group, edges) in edges_of.iter().enumerate() {
        for edges in edges.chunks(MOST_EDGES) {
            let ends = edges.iter().flat_map(|&at| [picture.edges[at].from, picture.edges[at].to]);
            let mut is_ghost = |id: NodeId| {
                group_of[id.index()] != group || std::mem::replace(&mut is_drawn[id.index()], true)
            };
            let mut ends: IndexSet<_, FxBuildHasher> = ends.collect();
            // The layout breaks a ring where it first comes back, so it must start from the outside.
            ends.sort_by_key(|id| is_target[id.index()]);
            let nodes = ends.into_iter().map(|id| (id, is_ghost(id))).collect();
            sheets.push(Sheet { nodes, edges: edges.to_vec() });
        }
    }
    // A node with no edge on its own sheet takes the place of its first ghost, or stands alone.
    for (id, is_ghost) in sheets.iter_mut().flat_map(|sheet| &mut sheet.nodes) {
        *is_ghost &= std::mem::replace(&mut is_drawn[id.index()], true);
    }
    let alone = (0..is_drawn.len()).filter(|&node| !is_drawn[node]);
    let sheet =
        |node: usize| Sheet { nodes: [(node.into(), false)].into_iter().collect(), edges: vec![] };
    sheets.extend(alone.map(sheet));
    sheets
}

/// Joins nodes along edges while their group stays small. Edges that matter most go first, and of
/// those the ones with a quiet end, so that a leaf stays with its parent.
fn group(picture: &Picture, degrees: &[usize]) -> Vec<usize> {
    let quieter = |edge: &Edge| degrees[edge.from.index()].min(degrees[edge.to.index()]);
    let mut edges: Vec<_> = picture.edges.iter().collect();
    edges.sort_by_key(|edge| (quieter(edge) > 1, edge.kind, quieter(edge)));

    let mut group_of: Vec<_> = (0..degrees.len()).collect();
    let mut members: Vec<_> = (0..degrees.len()).map(|node| vec![node]).collect();
    for edge in edges {
        let ends = [edge.from, edge.to].map(|end| group_of[end.index()]);
        let (first, second) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let most = if quieter(edge) == 1 { MOST_EDGES } else { MOST_NODES };
        if first != second && members[first].len() + members[second].len() <= most {
            for node in std::mem::take(&mut members[second]) {
                group_of[node] = first;
                members[first].push(node);
            }
        }
    }
    group_of
}
