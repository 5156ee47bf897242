//! Values as they appear in JSON traces.

use serde_json::{Value as Json, json};

use super::{Shape, Value, Vec3};

impl Value {
    /// A time is its ticks, an enum its name, bits their number and an entity its label. A struct
    /// or a map is an object.
    #[doc(hidden)]
    pub fn to_json(&self) -> Json {
        match self {
            Self::None => Json::Null,
            Self::Bool(value) => json!(value),
            Self::Int(number) | Self::Time(number) | Self::Bits { number, .. } => json!(number),
            Self::Float(value) => json!(value),
            Self::Vec3(value) => axes(*value),
            Self::Text(text) | Self::Target(text) => json!(text.to_str()),
            Self::Enum { name, .. } | Self::Flag(name) => json!(name),
            Self::Entity(entity) => json!(entity.label()),
            Self::Shape(Shape::Sphere { radius }) => json!({ "radius": radius }),
            Self::Shape(Shape::Box { mins, maxs }) => {
                json!({ "mins": axes(*mins), "maxs": axes(*maxs) })
            }
            Self::Struct { fields, .. } => {
                fields.iter().map(|(name, value)| (name, value.to_json())).collect()
            }
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(pairs) => pairs.iter().map(|(k, v)| (k.to_string(), v.to_json())).collect(),
        }
    }
}

fn axes(Vec3 { x, y, z }: Vec3) -> Json {
    json!([x, y, z])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_use_plain_json() {
        let open = Value::Enum { name: "Open".into(), number: 1 };
        let items = vec![Value::Time(30), open, Value::Vec3(Vec3::splat(0.5)), Value::None];
        let json = Value::Map(vec![(Value::Int(7), Value::List(items))]).to_json();
        assert_eq!(json.to_string(), r#"{"7":[30,"Open",[0.5,0.5,0.5],null]}"#);
    }
}
