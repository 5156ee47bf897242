//! Gives every node and label a place: dagre lays out each cluster, and the clusters are packed in rows.

use std::collections::BTreeSet;

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::clusters::{self, Cluster};
use super::measure::{LINE_HEIGHT, SMALL_SIZE, TITLE_SIZE, widest, width};
use super::picture::{GroupId, NodeId, Picture};
use super::placed::{Frame, Layout, PlacedCluster, PlacedEdge, PlacedGroup, PlacedNode, Point};
use super::route::{self, LOOP_HEIGHT};

pub const MARGIN: f64 = 16.0;
const CLUSTER_GAP: f64 = 44.0;

pub fn lay_out(picture: &Picture) -> Layout {
    let degrees = picture.degrees();
    let mut clusters: Vec<_> =
        clusters::cut(picture).iter().map(|cluster| place(picture, &degrees, cluster)).collect();
    clusters.shared_sort_by(|a, b| b.size.y.total_cmp(&a.size.y));
    let size = pack(&mut clusters);
    Layout { clusters, size }
}

/// Fills rows, tallest clusters first. Short clusters stack up inside a tall row.
fn pack(clusters: &mut [PlacedCluster]) -> Point {
    const WIDE_AS_A_SCREEN: f64 = 2.0;
    let area: f64 =
        clusters.iter().map(|s| (s.size.x + CLUSTER_GAP) * (s.size.y + CLUSTER_GAP)).sum();
    let widest = clusters.iter().map(|cluster| cluster.size.x).fold(0.0, f64::max);
    let limit = MARGIN + widest.max((area * WIDE_AS_A_SCREEN).sqrt());
    let (mut at, mut end) = (Point { x: MARGIN, y: MARGIN }, Point::default());
    let (mut row_top, mut column_end) = (MARGIN, MARGIN - CLUSTER_GAP);
    for cluster in clusters {
        if at.y + cluster.size.y > end.y && end.y > 0.0 {
            at = Point { x: column_end + CLUSTER_GAP, y: row_top };
        }
        if at.x + cluster.size.x > limit {
            row_top = end.y + CLUSTER_GAP;
            column_end = 0.0;
            at = Point { x: MARGIN, y: row_top };
        }
        cluster.corner = at;
        column_end = column_end.max(at.x + cluster.size.x);
        end = Point { x: end.x.max(column_end), y: end.y.max(at.y + cluster.size.y) };
        at.y += cluster.size.y + CLUSTER_GAP;
    }
    Point { x: end.x + MARGIN, y: end.y + MARGIN }
}

fn place(picture: &Picture, degrees: &[usize], cluster: &Cluster) -> PlacedCluster {
    let mut degrees_here = FxHashMap::<_, usize>::default();
    for edge in cluster.edges.iter().map(|&index| &picture.edges[index]) {
        for end in [edge.from, edge.to] {
            *degrees_here.entry(end).or_default() += 1;
        }
    }
    let node = |(&id, &is_ghost): (&NodeId, &bool)| {
        let mut lines =
            picture.nodes[id].lines(degrees[id.index()] - degrees_here.get(&id).unwrap_or(&0));
        lines.truncate(if is_ghost { 1 } else { lines.len() });
        let below = &lines[1..];
        let width = width(&lines[0], TITLE_SIZE).max(widest(below, SMALL_SIZE)) + 22.0;
        let height = (below.len() + 1) as f64 * LINE_HEIGHT + if is_ghost { 8.0 } else { 12.0 };
        PlacedNode { id, is_ghost, lines, frame: Frame { width, height, ..Frame::default() } }
    };
    let edge = |&index: &usize| {
        let edge = &picture.edges[index];
        let ends = [edge.from, edge.to].map(|end| cluster.nodes.get_index_of(&end).unwrap_or(0));
        let width = if edge.label.is_empty() { 0.0 } else { widest(&edge.label, SMALL_SIZE) + 8.0 };
        let label =
            Frame { width, height: edge.label.len() as f64 * LINE_HEIGHT, ..Frame::default() };
        PlacedEdge { index, ends, label, points: vec![] }
    };
    let real = cluster.nodes.iter().filter(|(_, is_ghost)| !**is_ghost);
    let groups: BTreeSet<_> = real.flat_map(|(&id, _)| picture.boxes_of(id)).collect();
    let mut placed = PlacedCluster {
        groups: groups.into_iter().map(|id| PlacedGroup { id, frame: Frame::default() }).collect(),
        corner: Point::default(),
        size: Point::default(),
        nodes: cluster.nodes.iter().map(node).collect(),
        edges: cluster.edges.iter().map(edge).collect(),
    };
    run_dagre(picture, &mut placed);
    route::route(&mut placed);

    let frames = placed.nodes.iter().map(|n| n.frame).chain(placed.edges.iter().map(|e| e.label));
    let frames = frames.chain(placed.groups.iter().map(|group| group.frame));
    let points = placed.edges.iter().flat_map(|edge| edge.points.iter().copied());
    let corners = frames.map(|frame| frame.far_corner()).chain(points);
    placed.size = corners.fold(Point::default(), |a, b| Point { x: a.x.max(b.x), y: a.y.max(b.y) });
    placed
}

/// Dagre is not told of loops. It gets their room as part of the node's.
fn run_dagre(picture: &Picture, cluster: &mut PlacedCluster) {
    let mut rooms: Vec<_> = cluster.nodes.iter().map(|node| node.frame).collect();
    for PlacedEdge { ends, label, .. } in cluster.edges.iter().filter(|edge| edge.is_loop()) {
        rooms[ends[0]].width = rooms[ends[0]].width.max(label.width);
        rooms[ends[0]].height += 2.0 * (LOOP_HEIGHT + label.height);
    }
    let group_of = |node: &PlacedNode| picture.nodes[node.id].group.filter(|_| !node.is_ghost);
    for (room, node) in rooms.iter_mut().zip(&cluster.nodes) {
        for group in picture.boxes_of(node.id).filter(|_| !node.is_ghost) {
            room.width = room.width.max(width(&picture.groups[group].heading(), SMALL_SIZE));
        }
    }
    let compound = !cluster.groups.is_empty();
    let options = GraphOptions { directed: true, multigraph: true, compound };
    let mut graph = Graph::<NodeLabel, EdgeLabel>::with_options(options);
    for (index, Frame { width, height, .. }) in rooms.into_iter().enumerate() {
        graph
            .set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    let group_name = |id: GroupId| format!("g{}", id.0);
    for &PlacedGroup { id, .. } in &cluster.groups {
        graph.set_node(group_name(id), Some(NodeLabel::default()));
        if let Some(parent) = picture.groups[id].parent {
            graph.set_parent(&group_name(id), Some(&group_name(parent)));
        }
    }
    for (index, node) in cluster.nodes.iter().enumerate() {
        if let Some(group) = group_of(node) {
            graph.set_parent(&index.to_string(), Some(&group_name(group)));
        }
    }
    let names = |edge: &PlacedEdge| [edge.ends[0], edge.ends[1], edge.index].map(|n| n.to_string());
    for edge in cluster.edges.iter().filter(|edge| !edge.is_loop()) {
        // Only an edge whose label has some size gets a place for it.
        let (width, height) = (edge.label.width.max(1.0), edge.label.height.max(1.0));
        let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        let [from, to, name] = names(edge);
        graph.set_edge(from, to, Some(label), Some(&name));
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        // A box has its heading in the gap inside its border.
        nodesep: if compound { 22.0 } else { 12.0 },
        edgesep: if compound { 22.0 } else { 10.0 },
        // A busy cluster is tall, and its wires need wider gaps to climb in.
        // The borders of boxes add gaps of their own.
        ranksep: 48.0 + if compound { 0.3 } else { 1.5 } * cluster.edges.len() as f64,
        // This keeps a node's wires in the order given, where crossings allow.
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    for (index, PlacedNode { frame, .. }) in cluster.nodes.iter_mut().enumerate() {
        let Some(node) = graph.node(&index.to_string()) else { continue };
        (frame.x, frame.y) = (node.x.unwrap_or(0.0), node.y.unwrap_or(0.0));
    }
    for PlacedGroup { id, frame } in &mut cluster.groups {
        let Some(&NodeLabel { x, y, width, height, .. }) = graph.node(&group_name(*id)) else {
            continue;
        };
        *frame = Frame { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0), width, height };
    }
    for edge in &mut cluster.edges {
        let [from, to, name] = names(edge);
        let Some(laid) = graph.edge(&from, &to, Some(&name)) else { continue };
        (edge.label.x, edge.label.y) = (laid.x.unwrap_or(0.0), laid.y.unwrap_or(0.0));
        // The first and last points are on the nodes, where the router picks its own.
        let between = laid.points.iter().skip(1).take(laid.points.len().saturating_sub(2));
        edge.points = between.map(|point| Point { x: point.x, y: point.y }).collect();
    }
}
