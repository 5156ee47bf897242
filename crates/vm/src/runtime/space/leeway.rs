//! Among spheres that stand still, a moving one has leeway. Until it has covered the gap to the
//! nearest surface nothing is tested, and until it has crossed one no contact is looked at.

use prefetch_index::prefetch_index;

use super::broad::Neighbours;
use super::geometry::Ball;
use super::{Body, Space};
use crate::value::Vec3;
use crate::value::arithmetic::float::{max, min};

/// What was found when a body was last tested, which holds while it stays near that place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leeway {
    centre: Vec3,
    /// Zero once its shape or role has changed, or it has been told of a neighbour's new room.
    radius: f64,
    /// A bit for each of its few neighbours that it may overlap.
    pub near: u16,
}

impl Leeway {
    #[inline]
    pub fn end(&mut self) {
        self.radius = 0.0;
    }
}

impl Body {
    #[inline]
    pub(super) fn is_within_leeway(&self) -> bool {
        let offset = self.volume.origin - self.leeway.centre;
        (offset.dot(offset) < self.leeway.radius * self.leeway.radius)
            & self.range.has(self.volume.origin)
    }
}

impl Space {
    /// Asks the processor for what measuring a body's leeway will read.
    #[inline]
    pub(super) fn prefetch_neighbours(&self, id: u32) {
        if let Neighbours::Few { ids, .. } = &self.bodies[id].neighbours {
            for &other in &ids[..8] {
                prefetch_index(&self.still, other as usize);
            }
        }
    }

    /// Measures a body's leeway from where it is now. True if it is sure to overlap just what it did
    /// at the last measure.
    #[inline]
    pub(super) fn renew_leeway(&mut self, id: u32) -> bool {
        if !self.bodies[id].has_shape {
            return false;
        }
        if matches!(self.bodies[id].neighbours, Neighbours::Unknown) {
            self.find_neighbours(&[id]);
        }
        let body = &mut self.bodies[id];
        let mut new = Leeway { centre: body.volume.origin, radius: 0.0, near: 0 };
        if let Neighbours::Few { count, ids } = &body.neighbours {
            let (ball, mut least_gap) = (Ball::of(&body.volume), f64::MAX);
            for &other in ids[..usize::from(*count)].iter().rev() {
                let gap = ball.gap(&self.still[other as usize]);
                least_gap = min(gap.abs(), least_gap);
                new.near = new.near << 1 | u16::from(gap <= Ball::DOUBT);
            }
            new.radius = max(0.0, least_gap - Ball::DOUBT);
        }
        let old = std::mem::replace(&mut body.leeway, new);
        // The range of one that stands still is a point, which is all the bound that it needs.
        if self.still[id as usize].is_known() {
            body.leeway.radius = f64::MAX;
            return false;
        }
        old.radius > 0.0 && new.radius > 0.0 && old.near == new.near
    }
}
