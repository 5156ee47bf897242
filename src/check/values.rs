//! The constants of a type: its first value, and what a number or a map's text is in it.

use super::Env;
use super::copies::footprint;
use super::declare::Pending;
use crate::value::map_text::{self, Parsed};
use crate::value::{Type, TypeId, Value, Vec3};

impl Env {
    /// An int as a value of a type that is one int underneath.
    pub fn numbered(&self, ty: TypeId, number: i64) -> Value {
        match *self.kind(ty) {
            Type::Bool => Value::Bool(number != 0),
            Type::Time => Value::Time(number),
            Type::Enum(id) => self.schema.types.enums[id].enum_value(number),
            Type::Bits(id) => self.schema.types.enums[id].bits_value(number),
            _ => Value::Int(number),
        }
    }

    /// What something holds that was given no value: zero, empty, `none`, or a struct's defaults.
    pub fn first_value(&mut self, ty: TypeId) -> Value {
        match *self.kind(ty) {
            Type::Bool | Type::Int | Type::Time | Type::Enum(_) | Type::Bits(_) => {
                self.numbered(ty, 0)
            }
            Type::Float => Value::Float(0.0),
            Type::Vec3 => Value::Vec3(Vec3::default()),
            Type::Text => Value::Text("".into()),
            Type::List(_) => Value::List(vec![]),
            Type::Map(..) => Value::Map(vec![]),
            Type::Struct(id) => {
                let at = self.schema.types.structs[id].span.unwrap_or_default();
                let size = |env: &Self| env.names.struct_first_value(id).map_or(0, footprint);
                if !self.may_copy(at, size) {
                    return Value::None;
                }
                self.names.structs[id.index()].first_value.clone().unwrap_or_else(|| {
                    self.blocked.push(Pending::Defaults(id));
                    Value::None
                })
            }
            Type::Error
            | Type::Void
            | Type::Tuple(_)
            | Type::Shape
            | Type::FlagRef
            | Type::Entity(_)
            | Type::Target(_)
            | Type::Optional(_) => Value::None,
        }
    }

    /// The value, and whether part of the text was ignored. `None` if no text spells this type.
    pub fn read_map_text(&self, ty: TypeId, text: &[u8]) -> Option<(Value, bool)> {
        fn read<T>(reading: Parsed<T>, wrap: impl Fn(T) -> Value) -> (Value, bool) {
            let is_junk = reading.is_junk();
            (wrap(reading.value), is_junk)
        }
        let ty = self.required(ty);
        Some(match self.kind(ty) {
            Type::Text => (Value::Text(text.into()), false),
            Type::Target(_) if text.is_empty() => (Value::None, false),
            Type::Target(_) => (Value::Target(text.into()), false),
            Type::Bool => read(map_text::read_bool(text), Value::Bool),
            Type::Float => read(map_text::read_float(text), Value::Float),
            Type::Vec3 => read(map_text::read_vec3(text), Value::Vec3),
            Type::Time => read(map_text::read_time(text, self.schema.tickrate), Value::Time),
            Type::Int | Type::Enum(_) | Type::Bits(_) => {
                read(map_text::read_int(text), |number| self.numbered(ty, number))
            }
            _ => return None,
        })
    }

    /// The struct's name and its two fields, if this type can be an `as "*"` list.
    pub fn rest_fields(&self, list: TypeId) -> Option<(&str, &[(String, TypeId); 2])> {
        let Type::List(item) = *self.kind(list) else { return None };
        let Type::Struct(id) = *self.kind(item) else { return None };
        let info = &self.schema.types.structs[id];
        let fields: &[_; 2] = info.fields.as_slice().try_into().ok()?;
        let is_readable = |field: &(_, TypeId)| self.read_map_text(field.1, b"").is_some();
        fields.iter().all(is_readable).then_some((&info.name, fields))
    }
}
