//! A value as a save spells it, which needs no type to be read.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::format::Id;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Datum {
    None,
    Bool(bool),
    Int(i64),
    /// Its bits, so that the two zeros differ.
    Float(#[serde(serialize_with = "float")] u64),
    Text(Box<str>),
    List(Box<[Datum]>),
    Tagged(Box<Tagged>),
}

/// What JSON has no form for: an object with one field, whose name says what it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tagged {
    /// A string that is not UTF-8. Each character is one byte.
    Bytes(String),
    Ticks(i64),
    Vec3(Datum),
    Sphere(Datum),
    Box(Datum, Datum),
    /// A name, or a number that has none.
    Enum(Datum),
    Bits(Vec<Datum>),
    Entity(Id),
    Flag(String),
    Struct(Fields),
    Map(Vec<(Datum, Datum)>),
    /// An index into [`super::Save::shared`].
    Shared(usize),
}

/// A JSON object, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fields(pub Box<[(String, Datum)]>);

impl From<Tagged> for Datum {
    fn from(tagged: Tagged) -> Self {
        Self::Tagged(Box::new(tagged))
    }
}

impl Datum {
    pub fn text(bytes: &[u8]) -> Self {
        match std::str::from_utf8(bytes) {
            Ok(text) => Self::Text(text.into()),
            Err(_) => Tagged::Bytes(bytes.iter().copied().map(char::from).collect()).into(),
        }
    }

    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        match (self, self.tagged()) {
            (Self::Text(text), _) => Some(text.as_bytes().into()),
            (_, Some(Tagged::Bytes(text))) => text.chars().map(|c| c.try_into().ok()).collect(),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(bits) => Some(f64::from_bits(bits)),
            Self::Int(int) => Some(int as f64),
            _ => None,
        }
    }

    pub fn tagged(&self) -> Option<&Tagged> {
        if let Self::Tagged(tagged) = self { Some(tagged) } else { None }
    }
}

fn float<S: Serializer>(bits: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(f64::from_bits(*bits))
}

// A derived one would copy each value once for every level around it.
impl<'de> Deserialize<'de> for Datum {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(DatumVisitor)
    }
}

struct DatumVisitor;

impl<'de> Visitor<'de> for DatumVisitor {
    type Value = Datum;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Datum, E> {
        Ok(Datum::None)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Datum, E> {
        Ok(Datum::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Datum, E> {
        Ok(Datum::Int(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Datum, E> {
        value.try_into().map(Datum::Int).map_err(|_| E::custom("number out of range"))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Datum, E> {
        Ok(Datum::Float(value.to_bits()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Datum, E> {
        Ok(Datum::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Datum, A::Error> {
        collect_exact(|| items.next_element()).map(Datum::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Datum, A::Error> {
        Tagged::deserialize(MapAccessDeserializer::new(fields)).map(Datum::from)
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Fields, A::Error> {
        collect_exact(|| fields.next_entry()).map(Fields)
    }
}

/// Collects without spare room, which in a file of tiny lists would be most of the memory.
fn collect_exact<T, E>(mut next: impl FnMut() -> Result<Option<T>, E>) -> Result<Box<[T]>, E> {
    let mut items = vec![];
    while let Some(item) = next()? {
        items.reserve_exact(usize::from(items.is_empty()));
        items.push(item);
    }
    Ok(items.into())
}
