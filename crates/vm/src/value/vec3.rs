//! Three floats, with arithmetic in a fixed order.

use std::ops::{Add, Mul, Sub};

/// A point or a direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Vec3 {
    /// A vector from its three axes.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    #[doc(hidden)]
    pub fn splat(value: f64) -> Self {
        Self::new(value, value, value)
    }

    /// Reads the first three slots.
    #[inline]
    #[doc(hidden)]
    pub fn from_slots(slots: &[u64]) -> Self {
        let slots = &slots[..3];
        Self::new(f64::from_bits(slots[0]), f64::from_bits(slots[1]), f64::from_bits(slots[2]))
    }

    #[inline]
    #[doc(hidden)]
    pub fn to_slots(self) -> [u64; 3] {
        [self.x.to_bits(), self.y.to_bits(), self.z.to_bits()]
    }

    #[inline]
    #[doc(hidden)]
    pub fn zip(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        Self::new(op(self.x, other.x), op(self.y, other.y), op(self.z, other.z))
    }

    #[inline]
    #[doc(hidden)]
    pub fn is_finite(self) -> bool {
        // A finite sum settles it in one test. Only infinity and NaN times zero are NaN.
        !((self.x + self.y + self.z) * 0.0).is_nan() || {
            std::hint::cold_path();
            self.x.is_finite() && self.y.is_finite() && self.z.is_finite()
        }
    }

    #[inline]
    #[doc(hidden)]
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    #[doc(hidden)]
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, f64::sub)
    }
}

impl Mul<f64> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip(Self::splat(factor), f64::mul)
    }
}
