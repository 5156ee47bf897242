//! The volume that an entity fills.

use super::Vec3;

/// A volume, relative to its entity's origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    Sphere { radius: f64 },
    Box { mins: Vec3, maxs: Vec3 },
}

const NONE: u64 = 0;
const SPHERE: u64 = 1;
const BOX: u64 = 2;

impl Shape {
    /// A shape is its kind and its two corners. All zeros is `none`.
    #[doc(hidden)]
    pub const SLOTS: usize = 7;
    #[doc(hidden)]
    pub const MINS_SLOT: u16 = 1;
    #[doc(hidden)]
    pub const MAXS_SLOT: u16 = 4;

    #[doc(hidden)]
    pub fn bounds(self) -> (Vec3, Vec3) {
        match self {
            Self::Sphere { radius } => (Vec3::splat(-radius), Vec3::splat(radius)),
            Self::Box { mins, maxs } => (mins, maxs),
        }
    }

    /// Whether Wire code could have made it.
    #[doc(hidden)]
    pub fn is_valid(self) -> bool {
        let (mins, maxs) = self.bounds();
        mins.is_finite()
            && maxs.is_finite()
            && !matches!(self, Self::Sphere { radius } if radius < 0.0)
    }

    /// Code may assign a corner alone, which turns a sphere or `none` into a box.
    #[doc(hidden)]
    pub fn from_slots(slots: &[u64]) -> Option<Self> {
        let mins = Vec3::from_slots(&slots[Self::MINS_SLOT.into()..]);
        let maxs = Vec3::from_slots(&slots[Self::MAXS_SLOT.into()..]);
        let sphere = Self::Sphere { radius: maxs.x };
        match slots[0] {
            NONE if (mins, maxs) == Default::default() => None,
            SPHERE if sphere.bounds() == (mins, maxs) => Some(sphere),
            _ => Some(Self::Box { mins, maxs }),
        }
    }

    #[doc(hidden)]
    pub fn to_slots(self) -> [u64; Self::SLOTS] {
        let (mins, maxs) = self.bounds();
        let ([a, b, c], [d, e, f]) = (mins.to_slots(), maxs.to_slots());
        [if matches!(self, Self::Sphere { .. }) { SPHERE } else { BOX }, a, b, c, d, e, f]
    }
}
