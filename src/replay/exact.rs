//! Values and bytes as JSON that loses nothing. A game may pass any value, also a wrong one.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use crate::runtime::Handle;
use crate::value::{EntityRef, Shape, Value, Vec3};

#[derive(Debug)]
pub struct Exact(pub Value);

/// A string if they are UTF-8, and otherwise hexadecimal.
#[derive(Clone, Debug, PartialEq)]
pub struct Bytes(pub std::sync::Arc<[u8]>);

impl Exact {
    pub fn all(values: &[Value]) -> Vec<Self> {
        values.iter().cloned().map(Self).collect()
    }
}

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        encode(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = decode(&Json::deserialize(deserializer)?);
        value.map(Self).ok_or_else(|| D::Error::custom("this is no value"))
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        encode_bytes(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = decode_bytes(&Json::deserialize(deserializer)?);
        bytes.map(|bytes| Self(bytes.into())).ok_or_else(|| D::Error::custom("this is no text"))
    }
}

fn encode_bytes(bytes: &[u8]) -> Json {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.into();
    }
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let hex: String = digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
    json!({ "hex": hex })
}

fn decode_bytes(json: &Json) -> Option<Vec<u8>> {
    if let Json::String(text) = json {
        return Some(text.clone().into());
    }
    let digit = |byte: Option<&u8>| Some(char::from(*byte?).to_digit(16)? as u8);
    let pairs = json.get("hex")?.as_str()?.as_bytes().chunks(2);
    pairs.map(|pair| Some(digit(pair.first())? << 4 | digit(pair.get(1))?)).collect()
}

fn encode_float(number: f64) -> Json {
    if number.is_finite() { number.into() } else { json!({ "float": number.to_string() }) }
}

fn decode_float(json: &Json) -> Option<f64> {
    json.as_f64().or_else(|| json.get("float")?.as_str()?.parse().ok())
}

fn encode_vector(Vec3 { x, y, z }: Vec3) -> Json {
    [x, y, z].into_iter().map(encode_float).collect()
}

fn decode_vector(json: &Json) -> Option<Vec3> {
    let [x, y, z] = [0, 1, 2].map(|axis| decode_float(&json[axis]));
    Some(Vec3::new(x?, y?, z?))
}

fn encode(value: &Value) -> Json {
    match value {
        Value::Bool(value) => json!(value),
        Value::Int(number) => json!(number),
        Value::Float(number) => encode_float(*number),
        Value::Text(text) => encode_bytes(text.as_bytes()),
        Value::List(items) => items.iter().map(encode).collect(),
        Value::Vec3(vector) => json!({ "vec3": encode_vector(*vector) }),
        Value::Time(ticks) => json!({ "time": ticks }),
        Value::Enum { name, number } => json!({ "enum": [name, number] }),
        Value::Bits { names, number } => json!({ "bits": [names, number] }),
        Value::Target(name) => json!({ "target": encode_bytes(name.as_bytes()) }),
        Value::Entity(entity) => json!({ "entity": [entity.label(), entity.id()] }),
        Value::Flag(name) => json!({ "flag": name }),
        Value::Shape(Shape::Sphere { radius }) => json!({ "sphere": encode_float(*radius) }),
        Value::Shape(shape) => {
            let (mins, maxs) = shape.bounds();
            json!({ "box": [encode_vector(mins), encode_vector(maxs)] })
        }
        Value::Struct { name, fields } => {
            let fields = fields.iter().flat_map(|(name, value)| [json!(name), encode(value)]);
            json!({ "struct": Json::from_iter([json!(name)].into_iter().chain(fields)) })
        }
        Value::Map(pairs) => {
            json!({ "map": Json::from_iter(pairs.iter().flat_map(|(k, v)| [encode(k), encode(v)])) })
        }
        _ => Json::Null,
    }
}

fn decode(json: &Json) -> Option<Value> {
    let (tag, inner) = match json {
        Json::Null => return Some(Value::None),
        Json::Bool(value) => return Some(Value::Bool(*value)),
        Json::Number(number) => {
            return number.as_i64().map(Value::Int).or(number.as_f64().map(Value::Float));
        }
        Json::String(text) => return Some(text.as_str().into()),
        Json::Array(items) => {
            return items.iter().map(decode).collect::<Option<_>>().map(Value::List);
        }
        Json::Object(fields) => fields.iter().next()?,
    };
    let (name, number) = (|| inner[0].as_str().map(String::from), inner[1].as_i64());
    Some(match tag.as_str() {
        "float" => Value::Float(decode_float(json)?),
        "hex" => Value::Text(decode_bytes(json)?.into()),
        "vec3" => Value::Vec3(decode_vector(inner)?),
        "time" => Value::Time(inner.as_i64()?),
        "enum" => Value::Enum { name: name()?, number: number? },
        "bits" => Value::Bits { names: name()?, number: number? },
        "target" => Value::Target(decode_bytes(inner)?.into()),
        "entity" => {
            let id = u32::try_from(number?).ok().filter(|&id| id < u32::MAX)?;
            Value::Entity(EntityRef { handle: Handle::of_removed(id).0, label: name()? })
        }
        "flag" => Value::Flag(inner.as_str()?.into()),
        "sphere" => Value::Shape(Shape::Sphere { radius: decode_float(inner)? }),
        "box" => {
            let (mins, maxs) = (decode_vector(&inner[0])?, decode_vector(&inner[1])?);
            Value::Shape(Shape::Box { mins, maxs })
        }
        "struct" => {
            let fields = pairs(inner.as_array()?.get(1..)?, |name| Some(name.as_str()?.into()))?;
            Value::Struct { name: name()?, fields }
        }
        "map" => Value::Map(pairs(inner.as_array()?, decode)?),
        _ => return None,
    })
}

fn pairs<K>(items: &[Json], key: fn(&Json) -> Option<K>) -> Option<Vec<(K, Value)>> {
    items.chunks(2).map(|pair| Some((key(&pair[0])?, decode(pair.get(1)?)?))).collect()
}

#[test]
fn every_kind_of_value_comes_back_as_it_was() {
    let corner = Vec3::new(-0.0, 0.1 + 0.2, f64::INFINITY);
    let fields = vec![("at".into(), Value::Vec3(corner))];
    let value = Value::List(vec![
        Value::None,
        Value::Bool(true),
        Value::Int(i64::MIN),
        Value::Float(3.0),
        Value::Float(f64::NAN),
        Value::Text("é\n".into()),
        Value::Text([0xE9, 0].into()),
        Value::Target("gate".into()),
        Value::Time(3),
        Value::Enum { name: "On".into(), number: 1 },
        Value::Bits { names: "A | B".into(), number: 3 },
        Value::Entity(EntityRef { handle: Handle::of_removed(7).0, label: "gate".into() }),
        Value::Flag("won".into()),
        Value::Shape(Shape::Sphere { radius: 2.0 }),
        Value::Shape(Shape::Box { mins: corner, maxs: corner }),
        Value::Map(vec![(Value::Int(1), Value::Struct { name: "Spot".into(), fields })]),
    ]);
    let text = serde_json::to_string(&Exact(value.clone())).unwrap();
    assert_eq!(
        format!("{:?}", serde_json::from_str::<Exact>(&text).unwrap().0),
        format!("{value:?}")
    );
}
