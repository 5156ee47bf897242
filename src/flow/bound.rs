//! How large a number can get, or how long a string or a list, in any real play.

/// A real play has fewer ticks than this, and adds to no value more often. At 60 ticks a second it
/// is 36 years.
const LONGEST_PLAY: f64 = (1u64 << 36) as f64;
/// What grows faster than this power of time counts as unbounded.
const STEEPEST: u8 = 3;

/// After `n` additions, a magnitude is at most `base + rate * n^degree`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bound {
    base: f64,
    rate: f64,
    degree: u8,
}

impl Bound {
    pub const ZERO: Self = Self::of(0.0);
    pub const ONE: Self = Self::of(1.0);
    pub const NONE: Self = Self { base: f64::INFINITY, rate: f64::INFINITY, degree: STEEPEST + 1 };
    /// That of `now`.
    pub const TICKS: Self = Self { base: 0.0, rate: 1.0, degree: 1 };

    pub const fn of(number: f64) -> Self {
        Self { base: number.abs(), rate: 0.0, degree: 0 }
    }

    /// The most that it can be in any play, however long.
    pub fn limit(self) -> f64 {
        if self.degree == 0 { self.base } else { f64::INFINITY }
    }

    pub fn degree(self) -> u8 {
        self.degree
    }

    fn in_real_play(self) -> f64 {
        self.base + (0..self.degree).fold(self.rate, |rate, _| rate * LONGEST_PLAY)
    }

    /// Whether a real play may take it this far.
    pub fn may_reach(self, limit: f64) -> bool {
        self.in_real_play() >= limit
    }

    pub fn max(self, other: Self) -> Self {
        let (base, rate) = (self.base.max(other.base), self.rate.max(other.rate));
        Self { base, rate, degree: self.degree.max(other.degree) }
    }

    /// To add something slower is one more step of the growth that the faster side already has.
    pub fn plus(self, other: Self) -> Self {
        if self.degree == other.degree {
            return Self { base: self.base + other.base, rate: self.rate + other.rate, ..self };
        }
        let (fast, slow) = if self.degree > other.degree { (self, other) } else { (other, self) };
        let step = slow.rate + slow.base.min(fast.base);
        Self { base: fast.base.max(slow.base), rate: fast.rate.max(step), degree: fast.degree }
    }

    pub fn times(self, other: Self) -> Self {
        let rate = self.base * other.rate + self.rate * other.base + self.rate * other.rate;
        Self { base: self.base * other.base, rate, degree: self.degree + other.degree }.checked()
    }

    /// For a square that is computed on the way, and need not settle.
    pub fn squared(self) -> Self {
        let most = self.in_real_play();
        Self::of(most * most * 16.0)
    }

    pub fn rounded_up(self) -> Self {
        Self { base: self.base.ceil(), rate: self.rate.ceil(), ..self }
    }

    /// A guess at where a bound that keeps rising will settle.
    pub fn widened(self) -> Self {
        Self { degree: self.degree + 1, ..self }.checked()
    }

    fn checked(self) -> Self {
        let is_bounded = self.degree <= STEEPEST && (self.base + self.rate).is_finite();
        if is_bounded { self } else { Self::NONE }
    }
}

#[test]
fn a_score_settles_and_a_doubling_does_not() {
    let score = Bound::of(1e12).widened().plus(Bound::of(100.0));
    assert_eq!(score.plus(Bound::of(100.0)), score);
    assert!(!score.times(Bound::of(1000.0)).may_reach(i64::MAX as f64));
    assert!(score.times(score).may_reach(i64::MAX as f64));
    assert_ne!(score.plus(score), score);
}
