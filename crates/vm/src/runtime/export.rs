//! From untagged slots to tagged values.

use super::World;
use super::heap::Ref;
use super::ids::{Handle, NameId};
use crate::program::Program;
use crate::value::{Shape, Text, Type, TypeId, Value, Vec3};

/// Lists can share their items, so a small heap can hold a vast value. Each walk has an allowance
/// of parts, and stops short when that is spent.
pub struct Exporter<'a> {
    pub world: &'a World,
    pub program: &'a Program,
    pub allowance: usize,
}

impl Exporter<'_> {
    /// `slots` may run on past the value's own.
    pub fn value(&mut self, ty: TypeId, slots: &[u64]) -> Value {
        let (world, types) = (self.world, &self.program.schema.types);
        let slot = slots.first().copied().unwrap_or(0);
        self.allowance = self.allowance.saturating_sub(1);
        match types[ty] {
            Type::Error | Type::Void => Value::None,
            Type::Bool => Value::Bool(slot != 0),
            Type::Int => Value::Int(slot as i64),
            Type::Time => Value::Time(slot as i64),
            Type::Float => Value::Float(f64::from_bits(slot)),
            Type::Vec3 => Value::Vec3(Vec3::from_slots(slots)),
            Type::Text => Value::Text(self.text(slot)),
            Type::Enum(id) => types.enums[id].enum_value(slot as i64),
            Type::Bits(id) => types.enums[id].bits_value(slot as i64),
            Type::Shape => Shape::from_slots(slots).map_or(Value::None, Value::Shape),
            Type::Optional(inner) if types.has_none(inner) => self.value(inner, slots),
            Type::FlagRef | Type::Target(_) | Type::Optional(_) if slot == 0 => Value::None,
            Type::Optional(inner) => self.value(inner, &slots[1..]),
            Type::Target(_) => Value::Target(self.text(world.names.all[NameId(slot as u32)].text)),
            Type::FlagRef => {
                let schema = &self.program.schema;
                let flag = schema.flag_at(slot).map(|key| schema.keys[key].name.clone());
                flag.map_or(Value::None, Value::Flag)
            }
            Type::Entity(_) if !world.entities.exists(Handle(slot)) => Value::None,
            Type::Entity(_) => Value::Entity(world.entity_ref(self.program, Handle(slot))),
            Type::Struct(id) => {
                let names = types.structs[id].fields.iter().map(|field| field.0.clone());
                let fields = names.zip(self.members(ty, slots)).collect();
                Value::Struct { name: types.structs[id].name.clone(), fields }
            }
            Type::Tuple(_) => Value::List(self.members(ty, slots)),
            Type::List(item) => {
                let value = |slots| (self.allowance > 0).then(|| self.value(item, slots));
                Value::List(world.items(types, item, slot).map_while(value).collect())
            }
            Type::Map(key, value) => {
                let pair = |(key_slots, value_slots)| {
                    (self.allowance > 0)
                        .then(|| (self.value(key, key_slots), self.value(value, value_slots)))
                };
                Value::Map(world.entries(types, ty, slot).map_while(pair).collect())
            }
        }
    }

    pub fn members(&mut self, ty: TypeId, slots: &[u64]) -> Vec<Value> {
        let members = self.program.schema.types.members(ty);
        members.into_iter().map(|(at, ty)| self.value(ty, &slots[at..])).collect()
    }

    /// The same for a tuple, without a list of its own.
    pub fn append_tuple(&mut self, ty: TypeId, mut slots: &[u64], out: &mut Vec<Value>) {
        let types = &self.program.schema.types;
        let Type::Tuple(members) = &types[ty] else { return };
        for &member in members {
            out.push(self.value(member, slots));
            slots = &slots[types.size(member)..];
        }
    }

    fn text(&mut self, text: Ref) -> Text {
        let bytes = self.world.heap.text(text);
        self.allowance = self.allowance.saturating_sub(bytes.len() / size_of::<Value>());
        bytes.into()
    }
}

impl World {
    /// Its allowance is enough for the largest list.
    pub(super) fn exporter<'a>(&'a self, program: &'a Program) -> Exporter<'a> {
        Exporter { world: self, program, allowance: self.limits.list_size.saturating_add(2) }
    }

    pub fn export(&self, program: &Program, ty: TypeId, slots: &[u64]) -> Value {
        self.exporter(program).value(ty, slots)
    }
}
