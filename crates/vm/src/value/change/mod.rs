//! The 14 actions of `change`. Each takes the key's old value and the source as map text, and gives
//! the new value. None allocates.

mod action;
#[cfg(test)]
mod tests;

use std::fmt;

pub use action::{Change, KeyKind};

use super::arithmetic::{self, ArithmeticError};
use super::map_text::{self, Flaw, Parsed};
use super::{Type, Vec3, time};

/// The masks of `bits Axes`, which name the axes to leave alone.
pub const AXES: [(&str, i64); 3] = [("X", 1), ("Y", 2), ("Z", 4)];

/// Why a key was left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeError {
    UnknownAction(i64),
    /// The key is of a type that no text spells.
    Unchangeable,
    Mismatch(Change, KeyKind),
    SourceOutOfRange,
    Arithmetic(ArithmeticError),
}

impl From<ArithmeticError> for ChangeError {
    fn from(error: ArithmeticError) -> Self {
        Self::Arithmetic(error)
    }
}

impl fmt::Display for ChangeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownAction(number) => write!(f, "there is no action {number}"),
            Self::Unchangeable => f.write_str("a key of this type cannot be changed from text"),
            Self::Mismatch(action, kind) => {
                write!(f, "{action} works on {}, not on {kind}", action.works_on())
            }
            Self::SourceOutOfRange => f.write_str("overflow: the value is too large for this key"),
            Self::Arithmetic(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for ChangeError {}

type Result<T> = std::result::Result<T, ChangeError>;

/// Changes an int, bits or enum key.
#[inline]
pub fn int(old: i64, action: Change, source: &[u8]) -> Result<i64> {
    combine_ints(old, action, in_range(map_text::read_int(source)))
}

/// The same for a source that has been read. An action that does not fit is the worse error.
#[inline(always)]
pub fn combine_ints(old: i64, action: Change, source: Result<i64>) -> Result<i64> {
    use arithmetic::int;
    Ok(match action {
        Change::Replace => source?,
        Change::Add => int::add(old, source?)?,
        Change::Mul => int::mul(old, source?)?,
        Change::Sub => int::sub(old, source?)?,
        Change::Div => int::div(old, source?)?,
        Change::Mod => int::rem(old, source?)?,
        Change::Pow => int::pow(old, source?)?,
        Change::And => old & source?,
        Change::Or => old | source?,
        Change::Xor => old ^ source?,
        Change::ClearBits => old & !source?,
        Change::Min => old.min(source?),
        Change::Max => old.max(source?),
        Change::Append => return Err(ChangeError::Mismatch(action, KeyKind::Int)),
    })
}

#[inline]
pub fn float(old: f64, action: Change, source: &[u8]) -> Result<f64> {
    fit(action, KeyKind::Float)?;
    combine_floats(old, action, in_range(map_text::read_float(source))?)
}

/// `skipped` holds the [`AXES`] to leave alone. Its other bits are ignored.
#[inline]
pub fn vec3(old: Vec3, action: Change, source: &[u8], skipped: i64) -> Result<Vec3> {
    fit(action, KeyKind::Vec3)?;
    combine_vectors(old, action, in_range(map_text::read_vec3(source))?, skipped)
}

/// The same for a source that has been read.
#[inline]
pub fn combine_vectors(old: Vec3, action: Change, source: Vec3, skipped: i64) -> Result<Vec3> {
    fit(action, KeyKind::Vec3)?;
    let axis = |index: usize, old, source| match skipped & AXES[index].1 {
        0 => combine_floats(old, action, source),
        _ => Ok(old),
    };
    Ok(Vec3::new(axis(0, old.x, source.x)?, axis(1, old.y, source.y)?, axis(2, old.z, source.z)?))
}

/// A time changes as the float of seconds that a map would hold, and rounds to ticks again.
pub fn time(old: i64, action: Change, source: &[u8], rate: u32) -> Result<i64> {
    fit(action, KeyKind::Time)?;
    let ticks = || in_range(map_text::read_time(source, rate));
    Ok(match action {
        Change::Replace => ticks()?,
        Change::Add => arithmetic::int::add(old, ticks()?)?,
        Change::Sub => arithmetic::int::sub(old, ticks()?)?,
        Change::Min => old.min(ticks()?),
        Change::Max => old.max(ticks()?),
        // Scaling the ticks themselves saves a rounding.
        Change::Mul | Change::Div => time::from_seconds(float(old as f64, action, source)?, 1)?,
        _ => time::from_seconds(float(time::to_seconds(old, rate), action, source)?, rate)?,
    })
}

/// A bool changes as a single bit.
pub fn bool(old: bool, action: Change, source: &[u8]) -> Result<bool> {
    fit(action, KeyKind::Bool)?;
    let bit = if map_text::read_bool(source).value { b"1" } else { b"0" };
    Ok(int(old.into(), action, bit)? != 0)
}

/// What to do with the source, for a string or target key. Its owner can then edit it in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextEdit {
    Replace,
    Append,
}

#[inline]
pub fn text(action: Change) -> Result<TextEdit> {
    fit(action, KeyKind::Text)?;
    Ok(if action == Change::Append { TextEdit::Append } else { TextEdit::Replace })
}

/// The error that a change is sure to meet, whatever the key holds by then. Pass `None` for a
/// source, or for skipped axes, that only the run will know.
pub fn must_fail(
    key: &Type,
    action: Change,
    source: Option<&[u8]>,
    skipped: Option<i64>,
) -> Option<ChangeError> {
    let Some(kind) = KeyKind::of(key) else { return Some(ChangeError::Unchangeable) };
    if let Err(error) = fit(action, kind) {
        return Some(error);
    }
    // An old value of 1 adds no division by zero of its own. Overflow depends on the old value.
    let error = match kind {
        KeyKind::Int => int(1, action, source?).err(),
        KeyKind::Float => float(1.0, action, source?).err(),
        KeyKind::Vec3 => vec3(Vec3::splat(1.0), action, source?, skipped.unwrap_or(!0)).err(),
        KeyKind::Time => time(1, action, source?, 1).err(),
        KeyKind::Bool | KeyKind::Text => None,
    };
    error.filter(|error| {
        use ChangeError::{Arithmetic, SourceOutOfRange};
        matches!(error, SourceOutOfRange | Arithmetic(ArithmeticError::DivisionByZero))
    })
}

#[inline]
fn fit(action: Change, kind: KeyKind) -> Result<()> {
    if action.fits(kind) { Ok(()) } else { Err(ChangeError::Mismatch(action, kind)) }
}

#[inline]
pub fn in_range<T>(read: Parsed<T>) -> Result<T> {
    match read.flaw {
        Some(Flaw::OutOfRange) => Err(ChangeError::SourceOutOfRange),
        _ => Ok(read.value),
    }
}

#[inline(always)]
pub fn combine_floats(old: f64, action: Change, source: f64) -> Result<f64> {
    use arithmetic::float;
    Ok(match action {
        Change::Replace => source,
        Change::Add => float::add(old, source)?,
        Change::Mul => float::mul(old, source)?,
        Change::Sub => float::sub(old, source)?,
        Change::Div => float::div(old, source)?,
        // Integers have no negative zero, and adding zero removes it.
        Change::Mod => float::rem(libm::trunc(old), libm::trunc(source))? + 0.0,
        Change::Pow => float::pow(old, source)?,
        Change::Min => float::min(old, source),
        Change::Max => float::max(old, source),
        Change::And | Change::Or | Change::Xor | Change::ClearBits | Change::Append => {
            return Err(ChangeError::Mismatch(action, KeyKind::Float));
        }
    })
}
