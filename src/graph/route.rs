//! Turns dagre's waypoints into wires that run level through each column and bend only in the gaps,
//! so that none crosses a node or a label.

use std::collections::BTreeMap;

use ordered_float::OrderedFloat;
use tickwire_vm::sort::SharedSort;

use super::placed::{Frame, PlacedCluster, Point};

/// The room that a wire from a node to itself takes above it, without its label.
pub const LOOP_HEIGHT: f64 = 16.0;
/// The most that two wires on one side of a node lie apart.
const PORT_GAP: f64 = 9.0;
/// A wire runs level for this long before it ends, to fit its arrowhead.
const ARROW_ROOM: f64 = 8.0;

pub fn route(cluster: &mut PlacedCluster) {
    let ports = ports(cluster);
    let straight = cluster.edges.iter().filter(|edge| !edge.is_loop());
    let frames = cluster.nodes.iter().map(|node| node.frame).chain(straight.map(|edge| edge.label));
    let mut half_widths = BTreeMap::<i64, f64>::new();
    for frame in frames {
        let half = half_widths.entry(frame.x.round() as i64).or_default();
        *half = half.max(frame.width / 2.0);
    }
    let half_width = |x: f64| half_widths.get(&(x.round() as i64)).copied().unwrap_or(0.0);

    let mut tops: Vec<_> = cluster.nodes.iter().map(|node| node.frame.top()).collect();
    for (edge, [start, end]) in cluster.edges.iter_mut().zip(ports) {
        let [from, to] = edge.ends.map(|end| cluster.nodes[end].frame);
        if edge.is_loop() {
            let top = &mut tops[edge.ends[0]];
            (edge.points, edge.label) = around(from, *top, edge.label);
            *top = edge.label.top();
            continue;
        }
        let way = (to.x - from.x).signum();
        let across =
            |Point { x, y }| [-way, way].map(|side| Point { x: x + side * half_width(x), y });
        let mut points = vec![Point { x: from.x + way * from.width / 2.0, y: start }];
        points.push(across(Point { x: from.x, y: start })[1]);
        points.extend(edge.points.iter().copied().flat_map(across));
        points.push(Point { x: to.x - way * (half_width(to.x) + ARROW_ROOM), y: end });
        points.push(Point { x: to.x - way * to.width / 2.0, y: end });
        points.dedup();
        edge.points = points;
    }
}

/// The heights at which each edge leaves and arrives, in an order that avoids crossings.
fn ports(cluster: &PlacedCluster) -> Vec<[f64; 2]> {
    let mut sides = BTreeMap::<_, Vec<_>>::new();
    for (index, edge) in cluster.edges.iter().enumerate() {
        for (end, near) in edge.points.first().into_iter().chain(edge.points.last()).enumerate() {
            let is_right = near.x > cluster.nodes[edge.ends[end]].frame.x;
            let side = sides.entry((edge.ends[end], is_right)).or_default();
            side.push((OrderedFloat(near.y), index, end));
        }
    }
    let mut ports = vec![[0.0; 2]; cluster.edges.len()];
    for ((node, _), mut wires) in sides {
        let Frame { y, height, .. } = cluster.nodes[node].frame;
        let gaps = (wires.len() - 1) as f64;
        let gap = PORT_GAP.min((height - 12.0) / gaps.max(1.0));
        wires.shared_sort();
        for (place, (_, index, end)) in wires.into_iter().enumerate() {
            ports[index][end] = y + (place as f64 - gaps / 2.0) * gap;
        }
    }
    ports
}

/// A loop that rises above `top`, and its label.
fn around(node: Frame, top: f64, label: Frame) -> (Vec<Point>, Frame) {
    let (left, right, high, low) =
        (node.x - 14.0, node.x + 14.0, top - LOOP_HEIGHT + 2.0, node.top());
    let points = [(right, low), (right, high), (left, high), (left, low)];
    let label = Frame { x: node.x, y: top - LOOP_HEIGHT - label.height / 2.0, ..label };
    (points.map(|(x, y)| Point { x, y }).to_vec(), label)
}
