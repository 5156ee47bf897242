//! The shape of a map. One query serves both formats: what a segment passes through.

mod brushes;
mod bsp;

use std::rc::Rc;

pub use brushes::Brush;
pub use bsp::read_bsp;

use crate::space::{Bounds, Point, Pose};

/// No engine has a larger world.
pub const WORLD_EDGE: f64 = 131_072.0;

#[derive(Clone, Copy)]
pub enum Hull {
    /// All is grown by the player's box, so that the player is a point. It has no liquids.
    Player,
    Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Solid,
    Water,
    Slime,
    Lava,
}

/// A part of a segment that is not empty. Its ends are from 0 to 1.
#[derive(Clone, Copy)]
pub struct Hit {
    pub enter: f64,
    pub leave: f64,
    /// That of the surface at `enter`.
    pub normal: Point,
    pub fill: Fill,
}

/// The brushes of the world, or of one entity.
#[derive(Clone)]
pub struct Model {
    pub bounds: Bounds,
    shape: Shape,
}

#[derive(Clone)]
enum Shape {
    /// By hull.
    Compiled([bsp::Tree; 2]),
    Brushes(Rc<[brushes::Tree; 2]>),
}

impl Model {
    /// Visits hits in any order, for as long as `visit` gives true. It tells whether it saw all.
    pub fn cast(
        &self,
        hull: Hull,
        pose: Pose,
        ends: [Point; 2],
        visit: &mut impl FnMut(Hit) -> bool,
    ) -> bool {
        let ends = ends.map(|end| pose.in_model(end));
        match &self.shape {
            Shape::Compiled(trees) => trees[hull as usize].cast(ends, visit),
            Shape::Brushes(trees) => trees[hull as usize].cast(ends, visit),
        }
    }

    pub fn hides(&self, pose: Pose, ends: [Point; 2]) -> bool {
        !self.cast(Hull::Point, pose, ends, &mut |hit| hit.fill != Fill::Solid)
    }
}
