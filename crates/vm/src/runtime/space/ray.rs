//! Rays against solid shapes.

use std::cell::Cell;

use super::Space;
use super::geometry::{Bounds, Hull, Volume, is_within};
use super::slab::NONE;
use super::tree::Key;
use crate::value::arithmetic::float::{max, min};
use crate::value::{Shape, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub entity: u64,
    pub point: Vec3,
}

impl Space {
    /// The first solid on the way, both ends included; of two as near, the older. A ray that starts
    /// inside a solid hits it there.
    pub fn raycast(&mut self, from: Vec3, to: Vec3, skip: &[u64]) -> Option<Hit> {
        self.refit_solids();
        let ray = Ray { from, way: to - from };
        let (nearest, mut best) = (Cell::new(1.0), None::<Hit>);
        let may_hit = |hull: &Hull| ray.entry(&hull.bounds()).is_some_and(|at| at <= nearest.get());
        self.solids.search(may_hit, |id| {
            let body = &self.bodies[id];
            let Some((share, point)) = ray.hit(&body.volume) else { return };
            let is_first =
                (share, body.handle) < (nearest.get(), best.map_or(!0, |hit| hit.entity));
            if is_first && !skip.contains(&body.handle) {
                nearest.set(share);
                best = Some(Hit { entity: body.handle, point });
            }
        });
        best
    }

    /// Whether no other solid lies between two entities, each given with its origin.
    pub fn can_see(&mut self, (a, from): (u64, Vec3), (b, to): (u64, Vec3)) -> bool {
        self.raycast(from, to, &[a, b]).is_none()
    }

    /// Solids are looked at only when a ray needs them.
    pub(super) fn refit_solids(&mut self) {
        for id in self.changed_solids.drain(..) {
            let body = &mut self.bodies[id];
            body.is_changed_solid = false;
            let bounds = body.volume.bounds();
            if body.solid_leaf != NONE {
                if self.solids.hull(body.solid_leaf).bounds().contains(&bounds) {
                    continue;
                }
                self.solids.remove(body.solid_leaf);
            }
            if body.has_shape && body.role.is_solid {
                body.solid_leaf = self.solids.insert(Key::of(id, &bounds), &bounds);
            }
        }
    }
}

/// Places on it are shares of the way, from 0 to 1.
pub(super) struct Ray {
    pub from: Vec3,
    pub way: Vec3,
}

impl Ray {
    /// Never sooner than the entry to any bounds around the volume, so pruning changes no result.
    pub fn hit(&self, volume: &Volume) -> Option<(f64, Vec3)> {
        let bounds = volume.bounds();
        let entry = self.entry(&bounds)?;
        let (share, point) = match volume.shape {
            Shape::Sphere { radius } => self.hit_sphere(volume.origin, radius)?,
            Shape::Box { .. } => (entry, self.point_on(&bounds, entry)),
        };
        (share <= 1.0 && point.is_finite()).then_some((max(share, entry), point))
    }

    fn entry(&self, bounds: &Bounds) -> Option<f64> {
        let (mut enters, mut leaves) = (0.0, 1.0);
        for [from, way, low, high] in self.axes(bounds) {
            if way != 0.0 {
                let (near, far) = if way > 0.0 { (low, high) } else { (high, low) };
                enters = max(enters, (near - from) / way);
                leaves = min(leaves, (far - from) / way);
            } else if from < low || from > high {
                return None;
            }
        }
        (enters <= leaves).then_some(enters)
    }

    /// The point lies exactly on the face that was hit, whatever the division lost.
    fn point_on(&self, bounds: &Bounds, share: f64) -> Vec3 {
        let [x, y, z] = self.axes(bounds).map(|[from, way, low, high]| {
            let face = if way > 0.0 { low } else { high };
            if (face - from) / way == share { face } else { from + way * share }
        });
        bounds.nearest_to(Vec3::new(x, y, z))
    }

    fn hit_sphere(&self, centre: Vec3, radius: f64) -> Option<(f64, Vec3)> {
        let to_centre = centre - self.from;
        if is_within(to_centre, radius) {
            return Some((0.0, self.from));
        }
        let full = length(self.way);
        let direction = self.way.zip(Vec3::splat(full), |way, full| way / full);
        let along = to_centre.dot(direction);
        let aside = length(to_centre - direction * along);
        let is_ahead = along > 0.0 && aside <= radius;
        let sine = if aside == 0.0 { 0.0 } else { aside / radius };
        let distance = max(along - radius * (1.0 - sine * sine).sqrt(), 0.0);
        is_ahead.then_some((distance / full, self.from + direction * distance))
    }

    fn axes(&self, Bounds { low, high }: &Bounds) -> [[f64; 4]; 3] {
        let Self { from, way } = self;
        [
            [from.x, way.x, low.x, high.x],
            [from.y, way.y, low.y, high.y],
            [from.z, way.z, low.z, high.z],
        ]
    }
}

/// Without the squares, which overflow long before the length does.
fn length(v: Vec3) -> f64 {
    libm::hypot(libm::hypot(v.x, v.y), v.z)
}
