//! Arithmetic that reports what it cannot represent, and gives the same bits on every platform.

use std::fmt;

use super::Vec3;

/// Why a sum has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticError {
    DivisionByZero,
    Overflow,
    NotFinite,
    BadShift,
}

impl fmt::Display for ArithmeticError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DivisionByZero => "division by zero",
            Self::Overflow => "overflow: the result does not fit in 64 bits",
            Self::NotFinite => "the result is not a finite number",
            Self::BadShift => "a shift must be by 0 to 63 bits",
        })
    }
}

impl std::error::Error for ArithmeticError {}

type Result<T> = std::result::Result<T, ArithmeticError>;

/// Ints, and times as ticks.
pub mod int {
    use super::ArithmeticError::{BadShift, DivisionByZero, Overflow};
    use super::Result;

    #[inline]
    pub fn add(a: i64, b: i64) -> Result<i64> {
        a.checked_add(b).ok_or(Overflow)
    }

    #[inline]
    pub fn sub(a: i64, b: i64) -> Result<i64> {
        a.checked_sub(b).ok_or(Overflow)
    }

    #[inline]
    pub fn mul(a: i64, b: i64) -> Result<i64> {
        a.checked_mul(b).ok_or(Overflow)
    }

    #[inline]
    pub fn div(a: i64, b: i64) -> Result<i64> {
        if b == 0 { Err(DivisionByZero) } else { a.checked_div(b).ok_or(Overflow) }
    }

    /// Takes the sign of `a`.
    #[inline]
    pub fn rem(a: i64, b: i64) -> Result<i64> {
        if b == 0 { Err(DivisionByZero) } else { Ok(a.wrapping_rem(b)) }
    }

    #[inline]
    pub fn neg(a: i64) -> Result<i64> {
        a.checked_neg().ok_or(Overflow)
    }

    #[inline]
    pub fn abs(a: i64) -> Result<i64> {
        a.checked_abs().ok_or(Overflow)
    }

    /// A negative power truncates, so it is 0 unless the base is 1 or -1.
    pub fn pow(base: i64, power: i64) -> Result<i64> {
        match base {
            0 if power < 0 => Err(DivisionByZero),
            0 => Ok((power == 0).into()),
            1 | -1 => Ok(if power % 2 == 0 { 1 } else { base }),
            _ if power < 0 => Ok(0),
            _ => power.try_into().ok().and_then(|power| base.checked_pow(power)).ok_or(Overflow),
        }
    }

    /// Bits that leave the top are lost, as masks need.
    #[inline]
    pub fn shift_left(a: i64, bits: i64) -> Result<i64> {
        if (0..64).contains(&bits) { Ok(a << bits) } else { Err(BadShift) }
    }

    /// Keeps the sign.
    #[inline]
    pub fn shift_right(a: i64, bits: i64) -> Result<i64> {
        if (0..64).contains(&bits) { Ok(a >> bits) } else { Err(BadShift) }
    }

    /// Truncates.
    #[inline]
    pub fn from_float(a: f64) -> Result<i64> {
        const LIMIT: f64 = -(i64::MIN as f64);
        if (-LIMIT..LIMIT).contains(&a) { Ok(a as i64) } else { Err(Overflow) }
    }
}

/// Floats. Operands are finite, and so is every result.
pub mod float {
    /// These are finite for every finite operand. `round` takes halves away from zero.
    pub use libm::{atan2, ceil, cos, floor, round, sin, tan};

    use super::ArithmeticError::{DivisionByZero, NotFinite};
    use super::Result;

    #[inline]
    pub fn finite(a: f64) -> Result<f64> {
        // Only infinity and NaN times zero are NaN, and that is the quickest test for them.
        if (a * 0.0).is_nan() { Err(NotFinite) } else { Ok(a) }
    }

    #[inline]
    pub fn add(a: f64, b: f64) -> Result<f64> {
        finite(a + b)
    }

    #[inline]
    pub fn sub(a: f64, b: f64) -> Result<f64> {
        finite(a - b)
    }

    #[inline]
    pub fn mul(a: f64, b: f64) -> Result<f64> {
        finite(a * b)
    }

    #[inline]
    pub fn div(a: f64, b: f64) -> Result<f64> {
        if b == 0.0 { Err(DivisionByZero) } else { finite(a / b) }
    }

    /// Takes the sign of `a`.
    pub fn rem(a: f64, b: f64) -> Result<f64> {
        if b == 0.0 { Err(DivisionByZero) } else { Ok(libm::fmod(a, b)) }
    }

    pub fn pow(base: f64, power: f64) -> Result<f64> {
        if base == 0.0 && power < 0.0 {
            return Err(DivisionByZero);
        }
        finite(libm::pow(base, power))
    }

    #[inline]
    pub fn sqrt(a: f64) -> Result<f64> {
        finite(a.sqrt())
    }

    pub fn exp(a: f64) -> Result<f64> {
        finite(libm::exp(a))
    }

    /// The natural logarithm.
    pub fn log(a: f64) -> Result<f64> {
        finite(libm::log(a))
    }

    /// Unlike `f64::min`, this settles which zero it gives: the first.
    #[inline]
    pub fn min(a: f64, b: f64) -> f64 {
        if b < a { b } else { a }
    }

    /// Of two zeros, gives the first.
    #[inline]
    pub fn max(a: f64, b: f64) -> f64 {
        if b > a { b } else { a }
    }

    /// -1, 0 or 1.
    #[inline]
    pub fn sign(a: f64) -> f64 {
        if a == 0.0 { 0.0 } else { a.signum() }
    }

    #[inline]
    pub fn lerp(from: f64, to: f64, share: f64) -> Result<f64> {
        finite(from + (to - from) * share)
    }
}

/// Vectors.
pub mod vector {
    use super::{Result, Vec3, float};

    #[inline]
    pub fn finite(a: Vec3) -> Result<Vec3> {
        if a.is_finite() { Ok(a) } else { Err(super::ArithmeticError::NotFinite) }
    }

    /// Applies a function of [`float`] to each axis.
    #[inline]
    pub fn each(a: Vec3, b: Vec3, op: impl Fn(f64, f64) -> Result<f64>) -> Result<Vec3> {
        Ok(Vec3::new(op(a.x, b.x)?, op(a.y, b.y)?, op(a.z, b.z)?))
    }

    pub fn cross(a: Vec3, b: Vec3) -> Result<Vec3> {
        let plus = Vec3::new(a.y * b.z, a.z * b.x, a.x * b.y);
        let minus = Vec3::new(a.z * b.y, a.x * b.z, a.y * b.x);
        each(plus, minus, float::sub)
    }

    /// A vector without length has no direction, and gives zero.
    #[inline]
    pub fn normalize(a: Vec3) -> Result<Vec3> {
        let length = float::finite(a.length())?;
        if length == 0.0 { Ok(Vec3::default()) } else { each(a, Vec3::splat(length), float::div) }
    }
}

#[cfg(test)]
mod tests {
    use super::ArithmeticError::*;
    use super::*;

    #[test]
    fn ints_fail_only_past_their_range() {
        assert_eq!(int::div(i64::MIN, -1), Err(Overflow));
        assert_eq!(int::rem(i64::MIN, -1), Ok(0));
        assert_eq!((int::div(-7, 2), int::rem(-7, 2)), (Ok(-3), Ok(-1)));
        assert_eq!((int::pow(-2, 63), int::pow(2, 63)), (Ok(i64::MIN), Err(Overflow)));
        assert_eq!((int::pow(-1, i64::MAX), int::pow(0, -1)), (Ok(-1), Err(DivisionByZero)));
        assert_eq!((int::shift_left(1, 63), int::shift_left(1, 64)), (Ok(i64::MIN), Err(BadShift)));
        assert_eq!((int::shift_right(-8, 1), int::shift_right(8, -1)), (Ok(-4), Err(BadShift)));
        assert_eq!(int::from_float(i64::MIN as f64), Ok(i64::MIN));
        assert_eq!(int::from_float(i64::MAX as f64), Err(Overflow));
    }

    #[test]
    fn floats_stay_finite() {
        assert_eq!(float::mul(1e200, 1e200), Err(NotFinite));
        assert_eq!(float::div(0.0, -0.0), Err(DivisionByZero));
        assert_eq!((float::sqrt(-1.0), float::pow(-8.0, 0.5)), (Err(NotFinite), Err(NotFinite)));
        assert_eq!([2.5, -2.5, 0.49999999999999994].map(float::round), [3.0, -3.0, 0.0]);
    }

    #[test]
    fn vectors_are_right_handed_and_zero_has_no_direction() {
        let (x, y) = (Vec3::new(2.0, 0.0, 0.0), Vec3::new(0.0, 3.0, 0.0));
        assert_eq!(vector::cross(x, y), Ok(Vec3::new(0.0, 0.0, 6.0)));
        assert_eq!(vector::normalize(y), Ok(Vec3::new(0.0, 1.0, 0.0)));
        assert_eq!(vector::normalize(Vec3::default()), Ok(Vec3::default()));
    }
}
