//! Values as `print`, traces and the prompt show them.

use std::fmt::{self, Display, Formatter};

use super::escape::{Literal, one_line};
use super::map_text::FloatText;
use super::{EntityRef, EnumType, Shape, Value, Vec3};

/// As `print` shows it: a string is bare, unless it is inside a collection.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Target(text) => text.fmt(f),
            Self::Entity(entity) => entity.fmt(f),
            _ => self.quoted().fmt(f),
        }
    }
}

impl Value {
    /// As traces and the prompt show it: on one line, with strings as literals.
    #[doc(hidden)]
    pub fn quoted(&self) -> Quoted<'_> {
        Quoted(self)
    }
}

pub struct Quoted<'a>(&'a Value);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::None => f.write_str("none"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Float(value) => FloatText(*value).fmt(f),
            Value::Vec3(value) => value.fmt(f),
            Value::Text(text) | Value::Target(text) => Literal(text.as_bytes()).fmt(f),
            Value::Time(ticks) => write!(f, "{ticks}t"),
            Value::Enum { name, .. } | Value::Bits { names: name, .. } => name.fmt(f),
            Value::Entity(entity) => one_line(entity.label()).fmt(f),
            Value::Flag(name) => write!(f, "&{name}"),
            Value::Shape(shape) => shape.fmt(f),
            Value::Struct { name, fields } if fields.is_empty() => write!(f, "{name} {{ }}"),
            Value::Struct { name, fields } => {
                name.fmt(f)?;
                list(f, [" { ", " }"], fields, |f, (key, v)| write!(f, "{key} = {}", v.quoted()))
            }
            Value::List(items) => list(f, ["[", "]"], items, |f, item| item.quoted().fmt(f)),
            Value::Map(pairs) if pairs.is_empty() => f.write_str("[:]"),
            Value::Map(pairs) => {
                list(f, ["[", "]"], pairs, |f, (k, v)| write!(f, "{}: {}", k.quoted(), v.quoted()))
            }
        }
    }
}

fn list<T>(
    f: &mut Formatter<'_>,
    [open, close]: [&str; 2],
    items: &[T],
    write: impl Fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index > 0 { ", " } else { "" })?;
        write(f, item)?;
    }
    f.write_str(close)
}

impl Display for Vec3 {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", FloatText(self.x), FloatText(self.y), FloatText(self.z))
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sphere { radius } => write!(f, "sphere({})", FloatText(*radius)),
            Self::Box { mins, maxs } => write!(f, "box({mins}, {maxs})"),
        }
    }
}

impl Display for EntityRef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.label().fmt(f)
    }
}

impl EnumType {
    /// A map can hold a number that has no name. Then the number is its name.
    pub fn enum_value(&self, number: i64) -> Value {
        let name = self.name_of(number).map_or_else(|| number.to_string(), str::to_owned);
        Value::Enum { name, number }
    }

    /// Bits that have no name come last, as one number.
    pub fn bits_value(&self, number: i64) -> Value {
        if let Some(name) = self.name_of(number) {
            return Value::Bits { names: name.to_owned(), number };
        }
        let (names, left) = self.split_bits(number);
        let mut names = Vec::from_iter(names.into_iter().map(String::from));
        if left != 0 || names.is_empty() {
            names.push(left.to_string());
        }
        Value::Bits { names: names.join(" | "), number }
    }

    /// The names of the masks that are set, and the bits that have none.
    pub fn split_bits(&self, mut left: i64) -> (Vec<&str>, i64) {
        let mut names = vec![];
        for (name, mask) in &self.variants {
            if *mask != 0 && left & mask == *mask {
                names.push(name.as_str());
                left &= !mask;
            }
        }
        (names, left)
    }

    pub fn name_of(&self, number: i64) -> Option<&str> {
        self.variants.iter().find(|variant| variant.1 == number).map(|variant| &*variant.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_bare_only_at_the_top() {
        let text = Value::Text("a b".into());
        assert_eq!((text.to_string(), text.quoted().to_string()), ("a b".into(), "\"a b\"".into()));
        let items = vec![Value::Float(40.0), Value::Time(30), Value::None, Value::Map(vec![])];
        let fields = vec![("all".into(), Value::Map(vec![(text, Value::List(items))]))];
        let value = Value::Struct { name: "Bag".into(), fields };
        assert_eq!(value.to_string(), r#"Bag { all = ["a b": [40, 30t, none, [:]]] }"#);
    }

    #[test]
    fn bits_show_their_names() {
        let variants = vec![("Dim".into(), 8), ("NoDraw".into(), 128)];
        let effects = EnumType { name: "Effects".into(), span: None, variants };
        let shown = [136, 8, 0, 131].map(|number| effects.bits_value(number).to_string());
        assert_eq!(shown, ["Dim | NoDraw", "Dim", "0", "NoDraw | 3"]);
        assert_eq!(effects.enum_value(9).to_string(), "9");
    }
}
