//! Points, boxes, and where a model stands.

use std::fmt;
use std::ops::{Add, Index, Mul, Sub};

use serde::Serialize;
use tickwire_vm::value::Vec3;

/// A place or a direction, in the map's units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Point(pub [f64; 3]);

impl Point {
    pub(crate) const ZERO: Self = Self([0.0; 3]);
    pub(crate) const AXES: [Self; 3] =
        [Self([1.0, 0.0, 0.0]), Self([0.0, 1.0, 0.0]), Self([0.0, 0.0, 1.0])];

    pub(crate) fn up(height: f64) -> Self {
        Self([0.0, 0.0, height])
    }

    pub(crate) fn z(self) -> f64 {
        self.0[2]
    }

    pub(crate) fn at_height(self, z: f64) -> Self {
        Self([self[0], self[1], z])
    }

    pub(crate) fn zip(self, other: Self, op: impl Fn(f64, f64) -> f64) -> Self {
        Self([op(self[0], other[0]), op(self[1], other[1]), op(self[2], other[2])])
    }

    pub(crate) fn dot(self, other: Self) -> f64 {
        self[0] * other[0] + self[1] * other[1] + self[2] * other[2]
    }

    pub(crate) fn cross(self, Self([x, y, z]): Self) -> Self {
        Self([self[1] * z - self[2] * y, self[2] * x - self[0] * z, self[0] * y - self[1] * x])
    }

    pub(crate) fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub(crate) fn unit(self) -> Option<Self> {
        let length = self.length();
        (length > 1e-6 && length.is_finite()).then(|| self * (1.0 / length))
    }

    pub(crate) fn rounded(self) -> Self {
        Self(self.0.map(|axis| axis.round() + 0.0))
    }
}

impl From<Vec3> for Point {
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        Self([x, y, z])
    }
}

impl Index<usize> for Point {
    type Output = f64;

    fn index(&self, axis: usize) -> &f64 {
        &self.0[axis]
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, f64::sub)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip(Self([factor; 3]), f64::mul)
    }
}

/// As an editor's "go to position" takes it.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self([x, y, z]) = self.rounded();
        write!(f, "({x} {y} {z})")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    pub const fn new(low: [f64; 3], high: [f64; 3]) -> Self {
        Self { low: Point(low), high: Point(high) }
    }

    pub fn around(points: impl IntoIterator<Item = Point>) -> Option<Self> {
        points.into_iter().map(|at| Self { low: at, high: at }).reduce(Self::union)
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.zip(other.low, f64::min), high: self.high.zip(other.high, f64::max) }
    }

    pub fn moved(self, by: Point) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    pub fn grown(self, sideways: f64, upwards: f64) -> Self {
        let by = Point([sideways, sideways, upwards]);
        Self { low: self.low - by, high: self.high + by }
    }

    /// Where the origin of another box is when the two touch.
    pub fn met_by(self, other: Self) -> Self {
        Self { low: self.low - other.high, high: self.high - other.low }
    }

    pub fn centre(self) -> Point {
        (self.low + self.high) * 0.5
    }

    pub fn size(self) -> Point {
        self.high - self.low
    }

    pub fn nearest(self, to: Point) -> Point {
        to.zip(self.low, f64::max).zip(self.high, f64::min)
    }

    pub fn distance(self, to: Point) -> f64 {
        (self.nearest(to) - to).length()
    }

    /// Whether it holds a point, seen from above.
    pub fn covers(&self, point: Point) -> bool {
        (0..2).all(|axis| self.low[axis] <= point[axis] && point[axis] <= self.high[axis])
    }

    pub fn contains(&self, point: Point) -> bool {
        self.covers(point) && self.low.z() <= point.z() && point.z() <= self.high.z()
    }

    pub fn meets(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }

    /// How far along a segment it enters, from 0 to 1.
    pub fn entry(&self, from: Point, to: Point) -> Option<f64> {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let (low, high) = (self.low[axis] - from[axis], self.high[axis] - from[axis]);
            let way = to[axis] - from[axis];
            if way != 0.0 {
                let (a, b) = (low / way, high / way);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }
        (enter <= leave).then_some(enter)
    }
}

/// The values of a mover's `origin` and `angles`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub origin: Point,
    pub angles: Point,
}

impl Pose {
    pub fn towards(self, other: Self, part: f64) -> Self {
        let between = |from: Point, to: Point| from + (to - from) * part;
        Self {
            origin: between(self.origin, other.origin),
            angles: between(self.angles, other.angles),
        }
    }

    /// The model's own axes: forward, left and up.
    pub fn axes(self) -> [Point; 3] {
        if self.angles == Point::ZERO {
            return Point::AXES;
        }
        let [(sp, cp), (sy, cy), (sr, cr)] = self.angles.0.map(|it| libm::sincos(it.to_radians()));
        [
            Point([cp * cy, cp * sy, -sp]),
            Point([sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, sr * cp]),
            Point([cr * sp * cy + sr * sy, cr * sp * sy - sr * cy, cr * cp]),
        ]
    }

    pub fn in_model(self, point: Point) -> Point {
        Point(self.axes().map(|axis| axis.dot(point - self.origin)))
    }

    pub fn turn(self, direction: Point) -> Point {
        let [x, y, z] = self.axes();
        x * direction[0] + y * direction[1] + z * direction[2]
    }

    /// A box around one of the model's.
    pub fn place(self, bounds: Bounds) -> Bounds {
        let corner = |bits: usize| {
            let side = |axis: usize| [bounds.low, bounds.high][bits >> axis & 1][axis];
            self.origin + self.turn(Point([0, 1, 2].map(side)))
        };
        Bounds::around((0..8).map(corner)).unwrap_or(bounds)
    }
}
