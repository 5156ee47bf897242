//! Finds the rings among a graph's steady edges.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph};
use crate::digraph;

/// A shortest ring through one node of each group of nodes that all lead to one another.
pub fn rings<'g>(graph: &'g Graph) -> impl Iterator<Item = Vec<&'g Edge>> {
    let from = |node| graph.steady(node).map(move |edge| (node as u32, edge.to as u32));
    let edges = Vec::from_iter((0..graph.nodes.len()).flat_map(from));
    let leaders = digraph::Graph::from_edges(graph.nodes.len(), &edges).cycles();
    (0..graph.nodes.len()).filter_map(move |node| {
        let is_in_group = |other: usize| leaders[other] == Some(node as u32);
        is_in_group(node).then(|| ring_through(graph, node, is_in_group))?
    })
}

fn ring_through<'g>(
    graph: &'g Graph,
    start: usize,
    is_in_group: impl Fn(usize) -> bool,
) -> Option<Vec<&'g Edge>> {
    let mut came_by: FxHashMap<usize, (usize, &Edge)> = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while !came_by.contains_key(&start) {
        let node = queue.pop_front()?;
        for edge in graph.steady(node).filter(|edge| is_in_group(edge.to)) {
            came_by.entry(edge.to).or_insert_with(|| {
                queue.push_back(edge.to);
                (node, edge)
            });
        }
    }
    let back = std::iter::successors(Some(came_by[&start]), |(from, _)| {
        (*from != start).then(|| came_by[from])
    });
    let mut ring: Vec<_> = back.map(|(_, edge)| edge).collect();
    ring.reverse();
    Some(ring)
}
