//! Between Rust's own types and [`Value`].

use super::{EntityRef, Shape, Text, Value, Vec3};
use crate::error::Error;

/// Each row is a Rust type, what Wire calls it, and the variant that holds it.
macro_rules! both_ways {
    ($($ty:ty, $name:literal, $variant:ident;)*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        }

        impl TryFrom<Value> for $ty {
            type Error = Error;

            fn try_from(value: Value) -> Result<Self, Error> {
                match value {
                    Value::$variant(value) => Ok(value),
                    other => Err(Error::Value(format!("{} is not {}", other.quoted(), $name))),
                }
            }
        }
    )*};
}

both_ways! {
    bool, "a bool", Bool;
    i64, "an int", Int;
    f64, "a float", Float;
    Vec3, "a vec3", Vec3;
    Text, "a string", Text;
    Shape, "a shape", Shape;
    EntityRef, "an entity", Entity;
    Vec<Value>, "a list", List;
}

/// Bytes that are not UTF-8 are read as Windows-1252.
impl TryFrom<Value> for String {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        Ok(Text::try_from(value)?.to_string())
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::None
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Int(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<&EntityRef> for Value {
    fn from(entity: &EntityRef) -> Self {
        Self::Entity(entity.clone())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, T::into)
    }
}
