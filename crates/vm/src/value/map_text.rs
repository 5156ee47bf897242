//! Values as a map spells them: read as the game reads them, and written so that no bit is lost.

use std::fmt;

use super::decimal::Decimal;
use super::{Value, Vec3, time};

/// A value that was read. Reading never fails, since the game's does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parsed<T> {
    pub value: T,
    pub flaw: Option<Flaw>,
}

/// What was wrong with a text, from the least serious to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// Part of it was ignored, as in `0,5`.
    Junk,
    /// The type cannot hold it. The value is the nearest that it can.
    OutOfRange,
}

impl<T> Parsed<T> {
    /// Whether the text deserves a warning.
    pub fn is_junk(&self) -> bool {
        self.flaw.is_some()
    }

    #[inline]
    fn new(value: Option<T>, number: Decimal, [lowest, highest]: [T; 2]) -> Self {
        let Some(value) = value else {
            let value = if number.negative { lowest } else { highest };
            return Self { value, flaw: Some(Flaw::OutOfRange) };
        };
        Self { value, flaw: (!number.rest.trim_ascii_start().is_empty()).then_some(Flaw::Junk) }
    }
}

/// Like C's `atoi`: `2.7` is 2, and a word is 0. So `1e2` is 1, which counts as junk.
#[inline]
pub fn read_int(text: &[u8]) -> Parsed<i64> {
    // Most are a few digits and no more, which cannot overflow.
    if text.len() <= 18 && text.iter().all(u8::is_ascii_digit) {
        let value = text.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        return Parsed { value, flaw: None };
    }
    let number = Decimal::scan(text);
    let sign = if number.negative { -1 } else { 1 };
    let push =
        |sum: i64, digit: &u8| sum.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
    let mut read = Parsed::new(number.whole.iter().try_fold(0, push), number, [i64::MIN, i64::MAX]);
    read.flaw = read.flaw.or((number.exponent != 0).then_some(Flaw::Junk));
    read
}

/// Like C's `atof`, for decimal numbers: `5kg` is 5, and a word is 0.
#[inline]
pub fn read_float(text: &[u8]) -> Parsed<f64> {
    let number = Decimal::scan(text);
    let value = Some(number.to_float()).filter(|value| value.is_finite());
    Parsed::new(value, number, [f64::MIN, f64::MAX])
}

/// One number fills all three axes, and two leave z at 0.
pub fn read_vec3(text: &[u8]) -> Parsed<Vec3> {
    let mut words = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let (mut axes, mut count, mut flaw) = ([0.0; 3], 0, None);
    for (axis, word) in axes.iter_mut().zip(&mut words) {
        let read = read_float(word);
        *axis = read.value;
        count += 1;
        flaw = flaw.max(read.flaw);
    }
    let [x, y, z] = axes;
    let value = if count == 1 { Vec3::splat(x) } else { Vec3::new(x, y, z) };
    Parsed { value, flaw: flaw.max(words.next().map(|_| Flaw::Junk)) }
}

/// Any int but 0 is true, and so is the word `true`.
pub fn read_bool(text: &[u8]) -> Parsed<bool> {
    let is = |word: &[u8]| text.trim_ascii().eq_ignore_ascii_case(word);
    if is(b"true") || is(b"false") {
        return Parsed { value: is(b"true"), flaw: None };
    }
    let Parsed { value, flaw } = read_int(text);
    Parsed { value: value != 0, flaw }
}

/// Reads seconds, which may be negative, and gives ticks. It rounds as a literal does.
pub fn read_time(text: &[u8], rate: u32) -> Parsed<i64> {
    let seconds = Decimal::scan(text);
    Parsed::new(time::from_decimal(seconds, rate).ok(), seconds, [i64::MIN, i64::MAX])
}

/// Displays a float in the fewest digits that read back the same: `7`, `0.5`, `1e300`.
pub struct FloatText(pub f64);

impl fmt::Display for FloatText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_everyday = self.0 == 0.0 || (1e-7..1e21).contains(&self.0.abs());
        if is_everyday { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

/// Displays a vector as `16 -32 8.5`.
pub struct Vec3Text(pub Vec3);

impl fmt::Display for Vec3Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", FloatText(self.0.x), FloatText(self.0.y), FloatText(self.0.z))
    }
}

/// Displays a time as seconds.
pub struct TimeText {
    pub ticks: i64,
    pub rate: u32,
}

impl fmt::Display for TimeText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, rate) = (u128::from(self.ticks.unsigned_abs()), u128::from(self.rate));
        if size < 1 << 50 {
            return FloatText(time::to_seconds(self.ticks, self.rate)).fmt(f);
        }
        // A float would lose ticks. Ten places tell any two apart, at any rate.
        let sign = if self.ticks < 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:010}", size / rate, size % rate * 10_u128.pow(10) / rate);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// A value as a map has it, if any text spells it. `rate` is the ticks in a second.
pub fn spell(value: &Value, rate: u32) -> Option<Vec<u8>> {
    let text = match value {
        Value::Text(text) | Value::Target(text) => return Some(text.as_bytes().into()),
        Value::None => String::new(),
        Value::Bool(truth) => u8::from(*truth).to_string(),
        Value::Int(number) | Value::Enum { number, .. } | Value::Bits { number, .. } => {
            number.to_string()
        }
        Value::Float(number) => FloatText(*number).to_string(),
        Value::Vec3(vector) => Vec3Text(*vector).to_string(),
        Value::Time(ticks) => TimeText { ticks: *ticks, rate }.to_string(),
        _ => return None,
    };
    Some(text.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::seeded;

    fn parts<T>(read: Parsed<T>) -> (T, bool) {
        let junk = read.is_junk();
        (read.value, junk)
    }

    #[test]
    fn numbers_are_read_as_c_reads_them() {
        for (text, int, float, junk) in [
            ("", 0, 0.0, false),
            (" +12\t", 12, 12.0, false),
            ("-2.7", -2, -2.7, false),
            (".5", 0, 0.5, false),
            ("5.", 5, 5.0, false),
            ("0,5", 0, 0.0, true),
            ("5kg", 5, 5.0, true),
            ("3e", 3, 3.0, true),
            ("1 2 3", 1, 1.0, true),
            ("-", 0, 0.0, true),
            ("nan", 0, 0.0, true),
        ] {
            assert_eq!(parts(read_int(text.as_bytes())), (int, junk), "{text}");
            assert_eq!(parts(read_float(text.as_bytes())), (float, junk), "{text}");
        }
        assert_eq!(parts(read_int(b"1e2")), (1, true));
        assert_eq!(parts(read_float(b"1e2")), (100.0, false));
    }

    #[test]
    fn a_number_out_of_range_is_the_nearest_in_range() {
        assert_eq!(parts(read_int(b"-9223372036854775808")), (i64::MIN, false));
        assert_eq!(parts(read_int(b"9223372036854775808")), (i64::MAX, true));
        assert_eq!(read_float(b"-1e999"), Parsed { value: f64::MIN, flaw: Some(Flaw::OutOfRange) });
    }

    #[test]
    fn vectors_bools_and_times() {
        assert_eq!(parts(read_vec3(b" 4 ")), (Vec3::splat(4.0), false));
        assert_eq!(parts(read_vec3(b"1  2")), (Vec3::new(1.0, 2.0, 0.0), false));
        assert_eq!(parts(read_vec3(b"1 2 3 4")), (Vec3::new(1.0, 2.0, 3.0), true));
        assert_eq!(parts(read_bool(b"2")), (true, false));
        assert_eq!(parts(read_bool(b"True")), (true, false));
        assert_eq!(parts(read_bool(b"yes")), (false, true));
        assert_eq!(parts(read_time(b"-1", 60)), (-60, false));
        assert_eq!(parts(read_time(b"0.29", 50)), (15, false));
    }

    #[test]
    fn written_text_is_short() {
        assert_eq!(Vec3Text(Vec3::new(16.0, -32.0, 8.5)).to_string(), "16 -32 8.5");
        assert_eq!(FloatText(1e300).to_string(), "1e300");
        assert_eq!(TimeText { ticks: 90, rate: 60 }.to_string(), "1.5");
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn a_float_loses_no_bit(value in any::<f64>()) {
            let read = read_float(FloatText(value).to_string().as_bytes());
            prop_assert_eq!((read.value.to_bits(), read.flaw), (value.to_bits(), None));
        }

        #[test]
        fn short_floats_round_correctly(text in "-?[0-9]{1,9}\\.[0-9]{0,9}") {
            prop_assert_eq!(read_float(text.as_bytes()).value, text.parse::<f64>().unwrap());
        }

        #[test]
        fn a_time_loses_no_tick(bits: i64, shift in 0..64, rate in 1..u32::MAX, less in 0..32) {
            let (ticks, rate) = (bits >> shift, u32::max(rate >> less, 1));
            let text = TimeText { ticks, rate }.to_string();
            prop_assert_eq!(parts(read_time(text.as_bytes(), rate)), (ticks, false));
        }
    }
}
