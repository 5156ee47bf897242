//! Seconds to ticks and back. Times round to the nearest tick, halves up, and a positive time is
//! never zero. `rate` is ticks in a second, and is not zero.

use super::arithmetic::{ArithmeticError, int};
use super::decimal::Decimal;

/// The ticks in a literal such as `0.29s`, given its digits. For `30t`, the rate is 1.
pub fn seconds_literal(amount: &str, rate: u32) -> Result<i64, ArithmeticError> {
    from_decimal(Decimal::scan(amount.as_bytes()), rate)
}

/// The ticks in a literal such as `290ms`, given its digits.
pub fn milliseconds_literal(amount: &str, rate: u32) -> Result<i64, ArithmeticError> {
    let mut seconds = Decimal::scan(amount.as_bytes());
    seconds.exponent = seconds.exponent.saturating_sub(3);
    from_decimal(seconds, rate)
}

pub(super) fn from_decimal(seconds: Decimal, rate: u32) -> Result<i64, ArithmeticError> {
    let (halves, inexact) = seconds.times(2 * u64::from(rate)).ok_or(ArithmeticError::Overflow)?;
    let ticks = if seconds.negative {
        // Up is towards zero here, so only more than a half rounds away.
        -((halves.saturating_add(inexact.into()) / 2) as i128)
    } else {
        (halves.saturating_add(1) / 2).max(inexact.into()) as i128
    };
    ticks.try_into().map_err(|_| ArithmeticError::Overflow)
}

/// The ticks in a float. One that is as near to a half as a float can be counts as that half, so
/// `seconds(0.29)` is always `0.29s`.
pub fn from_seconds(seconds: f64, rate: u32) -> Result<i64, ArithmeticError> {
    let rate = f64::from(rate);
    let ticks = seconds * rate;
    let below = libm::floor(ticks);
    let rounds_up = ticks > below && seconds >= (below + 0.5) / rate;
    let rounded = int::from_float(below)? + i64::from(rounds_up);
    Ok(if seconds > 0.0 { rounded.max(1) } else { rounded })
}

#[inline]
pub fn to_seconds(ticks: i64, rate: u32) -> f64 {
    ticks as f64 / f64::from(rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_round_exactly() {
        assert_eq!(milliseconds_literal("290", 50), Ok(15));
        assert_eq!(seconds_literal("0.29", 50), Ok(15));
        assert_eq!(seconds_literal("0.289999999999999999999999999999999999999999999", 50), Ok(14));
        assert_eq!(seconds_literal("2.5e1", 60), Ok(1500));
        assert_eq!(seconds_literal("0", 60), Ok(0));
    }

    #[test]
    fn a_positive_time_is_never_zero() {
        assert_eq!(seconds_literal("1e-99999999999999999999", 60), Ok(1));
        assert_eq!(from_seconds(1e-300, 60), Ok(1));
        assert_eq!(from_seconds(-1e-300, 60), Ok(0));
    }

    #[test]
    fn too_long_a_time_overflows() {
        assert_eq!(seconds_literal("9223372036854775807", 1), Ok(i64::MAX));
        assert_eq!(seconds_literal("9223372036854775807.5", 1), Err(ArithmeticError::Overflow));
        assert_eq!(seconds_literal("1e99999999999999999999", 1), Err(ArithmeticError::Overflow));
        assert_eq!(seconds_literal("0e99999999999999999999", 1), Ok(0));
        assert_eq!(from_seconds(1e308, 60), Err(ArithmeticError::Overflow));
    }

    #[test]
    fn literals_and_floats_agree_with_whole_numbers() {
        for rate in [1, 30, 35, 50, 60, 100, 1000] {
            for millis in -1500..1500_i64 {
                let nearest = (millis * i64::from(rate) + 500).div_euclid(1000);
                let expected = Ok(if millis > 0 { nearest.max(1) } else { nearest });
                assert_eq!(milliseconds_literal(&millis.to_string(), rate), expected);
                assert_eq!(from_seconds(millis as f64 / 1000.0, rate), expected, "{millis} {rate}");
            }
        }
    }
}
