//! Bounds, and the exact test of whether two shapes overlap.

use crate::value::arithmetic::float::{max, min};
use crate::value::{Shape, Vec3};

/// A box along the axes, which includes its faces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    #[inline]
    fn meets(&self, other: &Self) -> bool {
        is_below(self.low, other.high) & is_below(other.low, self.high)
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        is_below(self.low, other.low) & is_below(other.high, self.high)
    }

    /// The longest side, kept small enough to multiply.
    pub fn size(&self) -> f64 {
        min(largest_axis(self.high - self.low), 1e300)
    }

    #[inline]
    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        point.zip(self.low, max).zip(self.high, min)
    }

    #[inline]
    pub fn has(&self, point: Vec3) -> bool {
        is_below(self.low, point) & is_below(point, self.high)
    }
}

/// Bounds rounded outwards to half the size, so that more of a tree stays in the cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hull {
    low: [f32; 3],
    high: [f32; 3],
}

impl Hull {
    #[inline]
    pub fn around(bounds: &Bounds) -> Self {
        let axes = |corner: Vec3| [corner.x, corner.y, corner.z].map(|axis| axis as f32);
        Self {
            low: axes(bounds.low).map(f32::next_down),
            high: axes(bounds.high).map(f32::next_up),
        }
    }

    #[inline]
    pub fn bounds(&self) -> Bounds {
        let corner = |[x, y, z]: [f32; 3]| Vec3::new(x.into(), y.into(), z.into());
        Bounds { low: corner(self.low), high: corner(self.high) }
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        let meets = |axis: usize| {
            (self.low[axis] <= other.high[axis]) & (other.low[axis] <= self.high[axis])
        };
        meets(0) & meets(1) & meets(2)
    }

    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        let min = |a: f32, b: f32| if b < a { b } else { a };
        let max = |a: f32, b: f32| if b > a { b } else { a };
        Self {
            low: std::array::from_fn(|axis| min(self.low[axis], other.low[axis])),
            high: std::array::from_fn(|axis| max(self.high[axis], other.high[axis])),
        }
    }
}

/// A shape where it stands.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Volume {
    pub origin: Vec3,
    pub shape: Shape,
}

impl Volume {
    /// A negative radius counts as zero, and a box's corners may come in any order.
    pub fn new(shape: Shape, origin: Vec3) -> Self {
        let shape = match shape {
            Shape::Sphere { radius } => Shape::Sphere { radius: max(radius, 0.0) },
            Shape::Box { mins, maxs } => {
                Shape::Box { mins: mins.zip(maxs, min), maxs: mins.zip(maxs, max) }
            }
        };
        Self { origin, shape }
    }

    /// Exact for a box. A sphere's are wider than any rounding in [`Self::overlaps`].
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds_over(&Bounds { low: self.origin, high: self.origin })
    }

    /// They hold its bounds at any of these origins.
    #[inline]
    pub fn bounds_over(&self, origins: &Bounds) -> Bounds {
        const SLACK: f64 = 16.0 * f64::EPSILON;
        let (mins, maxs) = match self.shape {
            Shape::Box { mins, maxs } => (mins, maxs),
            Shape::Sphere { radius } => {
                let farthest = max(largest_axis(origins.low), largest_axis(origins.high));
                let reach = radius + radius * SLACK + farthest * SLACK;
                (Vec3::splat(-reach), Vec3::splat(reach))
            }
        };
        Bounds { low: origins.low + mins, high: origins.high + maxs }
    }

    /// Where its origin can go while it stays in a room. That may be nowhere, and is `None` if
    /// rounding leaves a doubt.
    pub fn range_within(&self, room: &Bounds) -> Option<Bounds> {
        /// Keeps it off the walls by more than it can usually be rounded by.
        const SHARE: f64 = 0.999;
        let Bounds { low, high } = self.bounds();
        let range = Bounds {
            low: self.origin + (room.low - low) * SHARE,
            high: self.origin + (room.high - high) * SHARE,
        };
        room.contains(&self.bounds_over(&range)).then_some(range)
    }

    /// Where its origin is likely to go, after it has just moved by `step`. That is bounded by its
    /// own size, so a teleport does not make it a neighbour of everything.
    pub fn range_after(&self, step: Vec3) -> Bounds {
        const STEPS_AHEAD: f64 = 32.0;
        const SIZES_AHEAD: f64 = 12.0;
        let (size, speed) = (self.bounds().size(), largest_axis(step));
        if speed == 0.0 || speed > size * SIZES_AHEAD {
            return Bounds { low: self.origin, high: self.origin };
        }
        let ahead = step * min(STEPS_AHEAD, size * SIZES_AHEAD / speed);
        let around = Vec3::splat(min(size, speed * STEPS_AHEAD) / 2.0);
        Bounds {
            low: self.origin + ahead.zip(around * -1.0, min),
            high: self.origin + ahead.zip(around, max),
        }
    }

    /// Shapes that just touch overlap.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let reaches = |ball: &Self, radius, block: &Self| {
            is_within(block.bounds().nearest_to(ball.origin) - ball.origin, radius)
        };
        match (self.shape, other.shape) {
            (Shape::Sphere { radius: a }, Shape::Sphere { radius: b }) => {
                is_within(self.origin - other.origin, a + b)
            }
            (Shape::Sphere { radius }, Shape::Box { .. }) => reaches(self, radius, other),
            (Shape::Box { .. }, Shape::Sphere { radius }) => reaches(other, radius, self),
            (Shape::Box { .. }, Shape::Box { .. }) => self.bounds().meets(&other.bounds()),
        }
    }
}

/// A sphere in half a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub struct Ball {
    pub origin: Vec3,
    pub radius: f64,
}

impl Ball {
    /// Stands for any volume that is not a ball of everyday size. No gap to it is known.
    pub const UNKNOWN: Self = Self { origin: Vec3::new(0.0, 0.0, 0.0), radius: f64::NAN };
    /// Far more than a gap between two balls can be rounded by.
    pub const DOUBT: f64 = 1e-5;

    #[inline]
    pub fn of(volume: &Volume) -> Self {
        match volume.shape {
            Shape::Sphere { radius } if max(radius, largest_axis(volume.origin)) < 1e8 => {
                Self { origin: volume.origin, radius }
            }
            _ => Self::UNKNOWN,
        }
    }

    pub fn is_known(&self) -> bool {
        !self.radius.is_nan()
    }

    /// The distance between the surfaces: negative in an overlap, and zero if it is not known.
    #[inline]
    pub fn gap(&self, other: &Self) -> f64 {
        let gap = (self.origin - other.origin).length() - (self.radius + other.radius);
        if gap.is_nan() { 0.0 } else { gap }
    }
}

/// Whether an offset is no longer than `reach`, which is not negative.
#[inline]
pub fn is_within(offset: Vec3, reach: f64) -> bool {
    if (1e-150..1e150).contains(&reach) {
        return offset.dot(offset) <= reach * reach;
    }
    // The squares would overflow or vanish. Scaling by a power of two loses nothing.
    let scale = libm::scalbn(1.0, if reach > 1.0 { -600 } else { 600 });
    let (offset, reach) = (offset * scale, reach * scale);
    offset.dot(offset) <= reach * reach
}

#[inline]
fn is_below(a: Vec3, b: Vec3) -> bool {
    (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)
}

#[inline]
fn largest_axis(v: Vec3) -> f64 {
    max(max(v.x.abs(), v.y.abs()), v.z.abs())
}
