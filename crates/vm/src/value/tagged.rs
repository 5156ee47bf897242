//! A value that knows its own type. The VM has none of these: they exist only at its edges.

use std::hash::{Hash, Hasher};

use super::{Shape, Text, Vec3};

/// Any Wire value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `none`, of any type that has it.
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Vec3(Vec3),
    Text(Text),
    /// Whole ticks.
    Time(i64),
    Enum {
        name: String,
        number: i64,
    },
    /// `names` reads like `Dim | NoDraw`.
    Bits {
        names: String,
        number: i64,
    },
    /// A name that is not empty; the empty one is `None`.
    Target(Text),
    Entity(EntityRef),
    /// A reference to the bool flag of this name.
    Flag(String),
    Shape(Shape),
    Struct {
        name: String,
        fields: Vec<(String, Value)>,
    },
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// The number of a bool, int, time, enum or bits.
    #[doc(hidden)]
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(number) | Self::Time(number) => Some(number),
            Self::Enum { number, .. } | Self::Bits { number, .. } => Some(number),
            _ => None,
        }
    }
}

/// One entity, by its id, so it outlasts a save. No later entity is mistaken for it until the ids
/// start again, at a `reenter()` or on going back to an earlier state.
#[derive(Clone, Debug, Eq)]
pub struct EntityRef {
    #[doc(hidden)]
    pub handle: u64,
    #[doc(hidden)]
    pub label: String,
}

impl PartialEq for EntityRef {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Hash for EntityRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl EntityRef {
    /// Its place in the order of creation; `world` is 0.
    pub fn id(&self) -> u32 {
        (self.handle >> 32) as u32 - 1
    }

    /// Its name, or `classname#id` if it has none.
    pub fn label(&self) -> &str {
        &self.label
    }
}
