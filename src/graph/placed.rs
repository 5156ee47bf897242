//! A picture's parts with their coordinates.

use super::picture::{GroupId, NodeId};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// A rectangle, by its centre.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct PlacedNode {
    pub id: NodeId,
    pub is_ghost: bool,
    /// They also count the links that are on other clusters.
    pub lines: Vec<String>,
    pub frame: Frame,
}

pub struct PlacedEdge {
    /// Its index in the picture.
    pub index: usize,
    /// Its ends, as indices of the cluster's nodes.
    pub ends: [usize; 2],
    pub label: Frame,
    pub points: Vec<Point>,
}

pub struct PlacedGroup {
    pub id: GroupId,
    pub frame: Frame,
}

/// Its nodes and edges lie relative to `corner`.
pub struct PlacedCluster {
    pub corner: Point,
    pub size: Point,
    /// Each comes after the one around it.
    pub groups: Vec<PlacedGroup>,
    pub nodes: Vec<PlacedNode>,
    pub edges: Vec<PlacedEdge>,
}

pub struct Layout {
    pub clusters: Vec<PlacedCluster>,
    pub size: Point,
}

impl Frame {
    pub fn left(&self) -> f64 {
        self.x - self.width / 2.0
    }

    pub fn top(&self) -> f64 {
        self.y - self.height / 2.0
    }

    pub fn far_corner(&self) -> Point {
        Point { x: self.left() + self.width, y: self.top() + self.height }
    }
}

impl PlacedEdge {
    pub fn is_loop(&self) -> bool {
        self.ends[0] == self.ends[1]
    }
}
