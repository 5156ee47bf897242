//! Values as JSON. What JSON lacks is an object with one field, which names its kind.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tickwire::{EntityRef, Fire, Shape, Value, Vec3};

/// JavaScript's `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE: u64 = (1 << 53) - 1;

pub fn write(value: &Value) -> Json {
    let axes = |Vec3 { x, y, z }| json!([x, y, z]);
    match value {
        Value::Int(number) | Value::Time(number) | Value::Bits { number, .. }
            if number.unsigned_abs() > MAX_SAFE =>
        {
            json!({ "int": number.to_string() })
        }
        Value::Vec3(vector) => json!({ "vec3": axes(*vector) }),
        Value::Entity(entity) => write_entity(entity),
        Value::Flag(name) => json!({ "flag": name }),
        Value::Shape(Shape::Sphere { radius }) => json!({ "sphere": radius }),
        Value::Shape(Shape::Box { mins, maxs }) => json!({ "box": [axes(*mins), axes(*maxs)] }),
        Value::Struct { fields, .. } => {
            let fields = fields.iter().map(|(name, value)| json!([name, write(value)]));
            json!({ "struct": Json::from_iter(fields) })
        }
        Value::List(items) => write_all(items),
        Value::Map(pairs) => {
            json!({ "map": Json::from_iter(pairs.iter().map(|(k, v)| json!([write(k), write(v)]))) })
        }
        plain => plain.to_json(),
    }
}

pub fn write_all(values: &[Value]) -> Json {
    values.iter().map(write).collect()
}

pub fn write_entity(entity: &EntityRef) -> Json {
    json!({ "entity": [entity.id(), entity.label()] })
}

/// A value from JavaScript.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Given {
    None,
    Bool(bool),
    Int(i64),
    Float(Float),
    Text(String),
    Vec3([Float; 3]),
    Entity(Entity),
    Flag(String),
    Sphere(Float),
    Box([Float; 3], [Float; 3]),
    Struct(Vec<(String, Given)>),
    List(Vec<Given>),
    Map(Vec<(Given, Given)>),
    /// An int in digits, since it may be beyond what a number holds exactly.
    BigInt(Digits),
}

/// As text, since JSON has no NaN or infinity, and JavaScript writes -0 as 0.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Float(f64);

impl TryFrom<String> for Float {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("{text} is not a number"))
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Digits(i64);

impl TryFrom<String> for Digits {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("{text} does not fit in an int"))
    }
}

/// An id and a label.
#[derive(Deserialize)]
pub struct Entity(u32, String);

impl From<Entity> for EntityRef {
    fn from(Entity(id, label): Entity) -> Self {
        // The library finds an entity by the id in the upper half, and reads no more of it.
        Self { handle: u64::from(id.saturating_add(1)) << 32, label }
    }
}

impl From<Given> for Value {
    fn from(given: Given) -> Self {
        let vector = |[x, y, z]: [Float; 3]| Vec3::new(x.0, y.0, z.0);
        match given {
            Given::None => Self::None,
            Given::Bool(value) => Self::Bool(value),
            Given::Int(number) | Given::BigInt(Digits(number)) => Self::Int(number),
            Given::Float(number) => Self::Float(number.0),
            Given::Text(text) => text.into(),
            Given::Vec3(axes) => Self::Vec3(vector(axes)),
            Given::Entity(entity) => Self::Entity(entity.into()),
            Given::Flag(name) => Self::Flag(name),
            Given::Sphere(radius) => Self::Shape(Shape::Sphere { radius: radius.0 }),
            Given::Box(mins, maxs) => {
                Self::Shape(Shape::Box { mins: vector(mins), maxs: vector(maxs) })
            }
            Given::Struct(fields) => Self::Struct {
                name: String::new(),
                fields: fields.into_iter().map(|(name, value)| (name, value.into())).collect(),
            },
            Given::List(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Given::Map(pairs) => {
                Self::Map(pairs.into_iter().map(|(k, v)| (k.into(), v.into())).collect())
            }
        }
    }
}

#[derive(Deserialize)]
pub struct GivenFire {
    target: Given,
    input: String,
    args: Vec<Given>,
    activator: Option<Entity>,
}

impl From<GivenFire> for Fire {
    fn from(GivenFire { target, input, args, activator }: GivenFire) -> Self {
        let fire = args.into_iter().fold(Self::new(target, input), Self::arg);
        match activator {
            Some(entity) => fire.by(&entity.into()),
            None => fire,
        }
    }
}
