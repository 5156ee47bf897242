//! The actions, their numbers in a map, and the kinds of key that each one fits.

use std::fmt;

use super::ChangeError;
use crate::value::Type;

/// An action, numbered as Half-Life Featureful numbers `m_iszValueType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Replace = 0,
    Add = 1,
    Mul = 2,
    Sub = 3,
    Div = 4,
    Mod = 12,
    Pow = 16,
    And = 5,
    Or = 6,
    Xor = 13,
    ClearBits = 15,
    Append = 11,
    Min = 30,
    Max = 31,
}

impl Change {
    /// In the order of the Wire enum.
    pub const ALL: [Self; 14] = {
        use Change::*;
        [Replace, Add, Mul, Sub, Div, Mod, Pow, And, Or, Xor, ClearBits, Append, Min, Max]
    };

    pub fn number(self) -> i64 {
        self as i64
    }

    #[inline]
    pub fn from_number(number: i64) -> Result<Self, ChangeError> {
        const BY_NUMBER: [Option<Change>; 32] = {
            let (mut table, mut index) = ([None; 32], 0);
            while index < Change::ALL.len() {
                table[Change::ALL[index] as usize] = Some(Change::ALL[index]);
                index += 1;
            }
            table
        };
        let action = usize::try_from(number).ok().and_then(|index| *BY_NUMBER.get(index)?);
        action.ok_or(ChangeError::UnknownAction(number))
    }

    #[inline]
    pub(super) fn fits(self, kind: KeyKind) -> bool {
        match self {
            Self::Replace => true,
            Self::Append => kind == KeyKind::Text,
            Self::And | Self::Or | Self::Xor | Self::ClearBits => {
                matches!(kind, KeyKind::Int | KeyKind::Bool)
            }
            Self::Add
            | Self::Sub
            | Self::Mul
            | Self::Div
            | Self::Mod
            | Self::Pow
            | Self::Min
            | Self::Max => !matches!(kind, KeyKind::Text | KeyKind::Bool),
        }
    }

    pub(super) fn works_on(self) -> &'static str {
        match (self.fits(KeyKind::Float), self.fits(KeyKind::Int)) {
            (true, _) => "numbers, vectors and times",
            (_, true) => "ints, bits and bools",
            _ => "strings",
        }
    }
}

/// Its name in Wire.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How a key reads map text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// An int, bits or enum.
    Int,
    Float,
    Vec3,
    Time,
    Bool,
    /// A string or target.
    Text,
}

impl KeyKind {
    /// `None` for a type that no text spells.
    pub fn of(ty: &Type) -> Option<Self> {
        Some(match ty {
            Type::Int | Type::Bits(_) | Type::Enum(_) => Self::Int,
            Type::Float => Self::Float,
            Type::Vec3 => Self::Vec3,
            Type::Time => Self::Time,
            Type::Bool => Self::Bool,
            Type::Text | Type::Target(_) => Self::Text,
            _ => return None,
        })
    }
}

impl fmt::Display for KeyKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int => "an int",
            Self::Float => "a float",
            Self::Vec3 => "a vec3",
            Self::Time => "a time",
            Self::Bool => "a bool",
            Self::Text => "a string",
        })
    }
}
