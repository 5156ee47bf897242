//! Gives every node and label a place: dagre lays out each sheet, and the sheets are packed in rows.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use rustc_hash::FxHashMap;

use super::measure::{LINE_HEIGHT, SMALL_SIZE, TITLE_SIZE, widest, width};
use super::picture::{NodeId, Picture};
use super::placed::{Frame, Layout, PlacedEdge, PlacedNode, PlacedSheet, Point};
use super::route::{self, LOOP_HEIGHT};
use super::sheets::{self, Sheet};

pub const MARGIN: f64 = 16.0;
const SHEET_GAP: f64 = 44.0;

pub fn lay_out(picture: &Picture) -> Layout {
    let degrees = picture.degrees();
    let mut sheets: Vec<_> =
        sheets::cut(picture).iter().map(|sheet| place(picture, &degrees, sheet)).collect();
    sheets.sort_by(|a, b| b.size.y.total_cmp(&a.size.y));
    let size = pack(&mut sheets);
    Layout { sheets, size }
}

/// Fills rows, tallest sheets first. Short sheets stack up inside a tall row.
fn pack(sheets: &mut [PlacedSheet]) -> Point {
    const WIDE_AS_A_SCREEN: f64 = 2.0;
    let area: f64 = sheets.iter().map(|s| (s.size.x + SHEET_GAP) * (s.size.y + SHEET_GAP)).sum();
    let widest = sheets.iter().map(|sheet| sheet.size.x).fold(0.0, f64::max);
    let limit = MARGIN + widest.max((area * WIDE_AS_A_SCREEN).sqrt());
    let (mut at, mut end) = (Point { x: MARGIN, y: MARGIN }, Point::default());
    let (mut row_top, mut column_end) = (MARGIN, MARGIN - SHEET_GAP);
    for sheet in sheets {
        if at.y + sheet.size.y > end.y && end.y > 0.0 {
            at = Point { x: column_end + SHEET_GAP, y: row_top };
        }
        if at.x + sheet.size.x > limit {
            (row_top, column_end) = (end.y + SHEET_GAP, 0.0);
            at = Point { x: MARGIN, y: row_top };
        }
        sheet.corner = at;
        column_end = column_end.max(at.x + sheet.size.x);
        end = Point { x: end.x.max(column_end), y: end.y.max(at.y + sheet.size.y) };
        at.y += sheet.size.y + SHEET_GAP;
    }
    Point { x: end.x + MARGIN, y: end.y + MARGIN }
}

fn place(picture: &Picture, degrees: &[usize], sheet: &Sheet) -> PlacedSheet {
    let mut degrees_here = FxHashMap::<_, usize>::default();
    for edge in sheet.edges.iter().map(|&index| &picture.edges[index]) {
        [edge.from, edge.to].into_iter().for_each(|end| *degrees_here.entry(end).or_default() += 1);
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
        let ends = [edge.from, edge.to].map(|end| sheet.nodes.get_index_of(&end).unwrap_or(0));
        let width = if edge.label.is_empty() { 0.0 } else { widest(&edge.label, SMALL_SIZE) + 8.0 };
        let label =
            Frame { width, height: edge.label.len() as f64 * LINE_HEIGHT, ..Frame::default() };
        PlacedEdge { index, ends, label, points: vec![] }
    };
    let mut placed = PlacedSheet {
        corner: Point::default(),
        size: Point::default(),
        nodes: sheet.nodes.iter().map(node).collect(),
        edges: sheet.edges.iter().map(edge).collect(),
    };
    run_dagre(&mut placed);
    route::route(&mut placed);

    let frames = placed.nodes.iter().map(|n| n.frame).chain(placed.edges.iter().map(|e| e.label));
    let points = placed.edges.iter().flat_map(|edge| edge.points.iter().copied());
    let corners = frames.map(|frame| frame.far_corner()).chain(points);
    placed.size = corners.fold(Point::default(), |a, b| Point { x: a.x.max(b.x), y: a.y.max(b.y) });
    placed
}

/// Dagre is not told of loops. It gets their room as part of the node's.
fn run_dagre(sheet: &mut PlacedSheet) {
    let mut rooms: Vec<_> = sheet.nodes.iter().map(|node| node.frame).collect();
    for PlacedEdge { ends, label, .. } in sheet.edges.iter().filter(|edge| edge.is_loop()) {
        rooms[ends[0]].width = rooms[ends[0]].width.max(label.width);
        rooms[ends[0]].height += 2.0 * (LOOP_HEIGHT + label.height);
    }
    let options = GraphOptions { directed: true, multigraph: true, compound: false };
    let mut graph = Graph::<NodeLabel, EdgeLabel>::with_options(options);
    for (index, Frame { width, height, .. }) in rooms.into_iter().enumerate() {
        graph
            .set_node(index.to_string(), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    let names = |edge: &PlacedEdge| [edge.ends[0], edge.ends[1], edge.index].map(|n| n.to_string());
    for edge in sheet.edges.iter().filter(|edge| !edge.is_loop()) {
        // Only an edge whose label has some size gets a place for it.
        let (width, height) = (edge.label.width.max(1.0), edge.label.height.max(1.0));
        let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        let [from, to, name] = names(edge);
        graph.set_edge(from, to, Some(label), Some(&name));
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        nodesep: 12.0,
        edgesep: 10.0,
        // A busy sheet is tall, and its wires need wider gaps to climb in.
        ranksep: 48.0 + 1.5 * sheet.edges.len() as f64,
        // This keeps a node's wires in the order given, where crossings allow.
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    for (index, PlacedNode { frame, .. }) in sheet.nodes.iter_mut().enumerate() {
        let Some(node) = graph.node(&index.to_string()) else { continue };
        (frame.x, frame.y) = (node.x.unwrap_or(0.0), node.y.unwrap_or(0.0));
    }
    for edge in &mut sheet.edges {
        let [from, to, name] = names(edge);
        let Some(laid) = graph.edge(&from, &to, Some(&name)) else { continue };
        (edge.label.x, edge.label.y) = (laid.x.unwrap_or(0.0), laid.y.unwrap_or(0.0));
        // The first and last points are on the nodes, where the router picks its own.
        let between = laid.points.iter().skip(1).take(laid.points.len().saturating_sub(2));
        edge.points = between.map(|point| Point { x: point.x, y: point.y }).collect();
    }
}
