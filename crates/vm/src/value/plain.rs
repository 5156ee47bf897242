//! The values that cross to and from a game on every frame.

use std::cell::Cell;

use super::{TypeId, Value, Vec3};

/// A [`Value`] that owns nothing, so that it can stay in the processor's registers.
#[derive(Clone, Copy, Debug)]
pub enum Plain<'a> {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Vec3(Vec3),
    Text(&'a [u8]),
}

impl<'a> Plain<'a> {
    /// The types whose values are all plain.
    pub const TYPES: [TypeId; 5] =
        [TypeId::BOOL, TypeId::INT, TypeId::FLOAT, TypeId::VEC3, TypeId::TEXT];

    #[inline(always)]
    pub fn of(value: &'a Value) -> Option<Self> {
        Some(match *value {
            Value::None => Self::None,
            Value::Bool(bool) => Self::Bool(bool),
            Value::Int(int) => Self::Int(int),
            Value::Float(float) => Self::Float(float),
            Value::Vec3(vector) => Self::Vec3(vector),
            Value::Text(ref text) => Self::Text(text.as_bytes()),
            _ => return None,
        })
    }

    /// Writes a number, bool or vector that fits the type, and says whether it has.
    #[inline(always)]
    pub(crate) fn store(self, ty: TypeId, to: &[Cell<u64>]) -> bool {
        match self {
            Self::Float(float) if ty == TypeId::FLOAT && float.is_finite() => {
                to[0].set(float.to_bits())
            }
            Self::Int(int) if ty == TypeId::INT => to[0].set(int as u64),
            Self::Int(int) if ty == TypeId::FLOAT => to[0].set((int as f64).to_bits()),
            Self::Bool(bool) if ty == TypeId::BOOL => to[0].set(bool.into()),
            Self::Vec3(vector) if ty == TypeId::VEC3 && vector.is_finite() => {
                to[..3].iter().zip(vector.to_slots()).for_each(|(cell, slot)| cell.set(slot));
            }
            _ => return false,
        }
        true
    }
}

impl From<Plain<'_>> for Value {
    #[inline(always)]
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::None => Self::None,
            Plain::Bool(bool) => Self::Bool(bool),
            Plain::Int(int) => Self::Int(int),
            Plain::Float(float) => Self::Float(float),
            Plain::Vec3(vector) => Self::Vec3(vector),
            Plain::Text(bytes) => Self::Text(bytes.into()),
        }
    }
}
