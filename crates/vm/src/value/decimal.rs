//! The number at the start of a text, split into its parts but not yet rounded.

/// What C's `atof` would take from a text, and what it would leave.
#[derive(Clone, Copy, Default)]
pub(super) struct Decimal<'a> {
    pub negative: bool,
    pub whole: &'a [u8],
    fraction: &'a [u8],
    pub exponent: i64,
    /// The number as written, without its sign. Empty if there is none.
    written: &'a [u8],
    pub rest: &'a [u8],
}

/// Powers of ten that a float holds exactly.
const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

impl<'a> Decimal<'a> {
    #[inline]
    pub fn scan(text: &'a [u8]) -> Self {
        let (negative, start) = split_sign(text.trim_ascii_start());
        let (whole, rest) = split_digits(start);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        if whole.is_empty() && fraction.is_empty() {
            return Self { rest: text, ..Self::default() };
        }
        let (exponent, rest) = split_exponent(rest).unwrap_or((0, rest));
        let written = &start[..start.len() - rest.len()];
        Self { negative, whole, fraction, exponent, written, rest }
    }

    /// The nearest float, which may be infinite.
    #[inline]
    pub fn to_float(self) -> f64 {
        let is_short = self.exponent == 0 && self.whole.len() + self.fraction.len() < POWERS.len();
        let size = if is_short {
            // Both operands are exact, so the one division rounds correctly.
            let digits = self.digits().fold(0, |sum, digit| sum * 10 + i64::from(digit));
            digits as f64 / POWERS[self.fraction.len()]
        } else {
            str::from_utf8(self.written).ok().and_then(|text| text.parse().ok()).unwrap_or(0.0)
        };
        if self.negative { -size } else { size }
    }

    /// The size of the number times `factor`: its whole part, and whether a fraction is left.
    /// This is long multiplication, so any count of digits is exact.
    pub fn times(self, factor: u64) -> Option<(u128, bool)> {
        let factor = u128::from(factor);
        let count = self.whole.len() + self.fraction.len();
        let point = (self.whole.len() as i64).saturating_add(self.exponent);
        let whole_digits = point.clamp(0, count as i64) as usize;
        // Forty more zeros on either side already overflow, or leave nothing.
        let zeros = |count: i64| std::iter::repeat_n(0, count.clamp(0, 40) as usize);

        let (mut carry, mut inexact) = (0, false);
        let after_point = self.digits().rev().take(count - whole_digits);
        for digit in after_point.chain(zeros(point.saturating_neg())) {
            let product = u128::from(digit) * factor + carry;
            inexact |= product % 10 != 0;
            carry = product / 10;
        }
        let padding = zeros(point.saturating_sub(count as i64));
        let mut before_point = self.digits().take(whole_digits).chain(padding);
        let whole = before_point
            .try_fold(0_u128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?;
        Some((whole.checked_mul(factor)?.checked_add(carry)?, inexact))
    }

    #[inline]
    fn digits(self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.iter().chain(self.fraction).map(|digit| digit - b'0')
    }
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

#[inline]
fn split_exponent(text: &[u8]) -> Option<(i64, &[u8])> {
    let [b'e' | b'E', rest @ ..] = text else { return None };
    let (negative, rest) = split_sign(rest);
    let (digits, rest) = split_digits(rest);
    let push = |sum: i64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    let size = digits.iter().fold(0, push);
    (!digits.is_empty()).then_some((if negative { -size } else { size }, rest))
}
