//! Between untagged slots and tagged values, and the comparison of slots.

use super::World;
use super::entities::Handle;
use super::fault::{Fault, Result};
use super::heap::Ref;
use super::maps::MapType;
use super::names::NameId;
use crate::program::{Home, Key, KeyRole, Program};
use crate::value::{ClassId, Shape, Text, Type, TypeId, Value, Vec3};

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
            Type::FlagRef => self
                .program
                .flag_at(slot)
                .map_or(Value::None, |key| Value::Flag(self.program.schema.keys[key].name.clone())),
            Type::Entity(_) if !world.entities.exists(Handle(slot)) => Value::None,
            Type::Entity(_) => Value::Entity(world.entity_ref(self.program, Handle(slot))),
            Type::Struct(id) => {
                let names = types.structs[id].fields.iter().map(|field| field.0.clone());
                let fields = names.zip(self.members(ty, slots)).collect();
                Value::Struct { name: types.structs[id].name.clone(), fields }
            }
            Type::Tuple(_) => Value::List(self.members(ty, slots)),
            Type::List(item) => {
                let items = world.heap[slot].slots.chunks(types.size(item).max(1));
                Value::List(
                    items
                        .map_while(|slots| (self.allowance > 0).then(|| self.value(item, slots)))
                        .collect(),
                )
            }
            Type::Map(key, value) => {
                let (map, slots) = (MapType::new(types, ty), &world.heap[slot].slots);
                let pair = |entry| {
                    (self.allowance > 0).then(|| {
                        (
                            self.value(key, &slots[map.key_at(entry)]),
                            self.value(value, &slots[map.value_at(entry)]),
                        )
                    })
                };
                Value::Map(map.entries(slots).map_while(pair).collect())
            }
        }
    }

    pub fn members(&mut self, ty: TypeId, slots: &[u64]) -> Vec<Value> {
        let members = self.program.schema.types.members(ty);
        members.into_iter().map(|(at, ty)| self.value(ty, &slots[at..])).collect()
    }

    fn text(&mut self, text: Ref) -> Text {
        let bytes = self.world.heap.text(text);
        self.allowance = self.allowance.saturating_sub(bytes.len() / size_of::<Value>());
        bytes.into()
    }
}

impl Program {
    /// The flag that a reference's slot means.
    pub fn flag_at(&self, slot: u64) -> Option<crate::program::KeyId> {
        let keys = self.schema.classes[ClassId::WORLD].keys.iter().copied();
        keys.into_iter().find(|&key| self.schema.keys[key].home == Home::Slot(slot as u32))
    }
}

impl World {
    /// Its allowance is enough for the largest list.
    pub fn exporter<'a>(&'a self, program: &'a Program) -> Exporter<'a> {
        Exporter { world: self, program, allowance: self.limits.list_size.saturating_add(2) }
    }

    pub fn export(&self, program: &Program, ty: TypeId, slots: &[u64]) -> Value {
        self.exporter(program).value(ty, slots)
    }

    /// Appends a value's slots, which own what they refer to. A value of another type is a fault,
    /// and appends nothing. `Value::None` is the zero of any type.
    pub fn import(
        &mut self,
        program: &Program,
        ty: TypeId,
        value: &Value,
        out: &mut Vec<u64>,
    ) -> Result {
        let types = &program.schema.types;
        let slot = match (&types[ty], value) {
            (_, Value::None) => {
                out.resize(out.len() + types.size(ty), 0);
                return Ok(());
            }
            (&Type::Optional(inner), _) => {
                let start = out.len();
                out.extend((!types.has_none(inner)).then_some(1));
                return self
                    .import(program, inner, value, out)
                    .inspect_err(|_| out.truncate(start));
            }
            (Type::Vec3, Value::Vec3(vector)) if vector.is_finite() => {
                out.extend(vector.to_slots());
                return Ok(());
            }
            (Type::Shape, Value::Shape(shape)) if shape.is_valid() => {
                out.extend(shape.to_slots());
                return Ok(());
            }
            (&Type::Struct(id), Value::Struct { fields, .. })
                if fields.len() == types.structs[id].fields.len() =>
            {
                out.extend(fields.is_empty().then_some(0));
                return self.import_members(program, ty, fields.iter().map(|field| &field.1), out);
            }
            (Type::Bool, Value::Bool(value)) => u64::from(*value),
            (
                Type::Int | Type::Enum(_) | Type::Bits(_),
                Value::Int(number) | Value::Enum { number, .. } | Value::Bits { number, .. },
            )
            | (Type::Time, Value::Time(number) | Value::Int(number)) => *number as u64,
            (&Type::Enum(id), Value::Text(name)) => {
                let mut variants = types.enums[id].variants.iter();
                let found = variants.find(|variant| variant.0.as_bytes() == name.as_bytes());
                found.ok_or_else(|| mismatch(program, ty, value))?.1 as u64
            }
            (Type::Float, Value::Float(float)) if float.is_finite() => float.to_bits(),
            (Type::Float, Value::Int(int)) => (*int as f64).to_bits(),
            (Type::Text, Value::Text(text) | Value::Target(text)) => {
                self.heap.new_text(text.as_bytes())?
            }
            (Type::Target(_), Value::Text(text) | Value::Target(text)) => {
                self.names.intern(&mut self.heap, text.as_bytes())?.0.into()
            }
            (Type::Target(_), Value::Entity(entity)) => {
                self.name_of(self.entities.by_id(entity.id()).unwrap_or_default()).0.into()
            }
            (&Type::Entity(class), Value::Entity(entity)) => {
                match self.entities.by_id(entity.id()) {
                    Some(found) if program.is_subclass(self.class_of(program, found), class) => {
                        found.0
                    }
                    Some(_) => return Err(mismatch(program, ty, value)),
                    None => 0,
                }
            }
            (Type::FlagRef, Value::Flag(name)) => {
                let keys = program.schema.classes[ClassId::WORLD]
                    .keys
                    .iter()
                    .map(|&key| &program.schema.keys[key]);
                let is_it = |key: &&Key| {
                    key.name == *name && key.ty == TypeId::BOOL && key.role != KeyRole::Spent
                };
                match keys.into_iter().find(is_it).map(|key| key.home) {
                    Some(Home::Slot(at)) => at.into(),
                    _ => return Err(Fault::new(format!("there is no bool flag `{name}`"))),
                }
            }
            (&Type::List(item), Value::List(items)) => {
                self.import_object(program, ty, items, |world, list, value, slots| {
                    world.import(program, item, value, slots)?;
                    let pushed = world.heap.push(types, list, item, slots);
                    world.heap.release_value(types, item, slots);
                    pushed
                })?
            }
            (Type::Map(..), Value::Map(pairs)) => {
                self.import_object(program, ty, pairs, |world, map, (key, value), slots| {
                    let ty = MapType::new(types, ty);
                    world.import(program, ty.key, key, slots)?;
                    let entry = world.heap.find_or_add_entry(map, ty, slots);
                    world.heap.release_value(types, ty.key, slots);
                    let place = ty.value_at(entry?);
                    slots.clear();
                    world.import(program, ty.value, value, slots)?;
                    world.heap[map].slots[place].swap_with_slice(slots);
                    world.heap.release_value(types, ty.value, slots);
                    Ok(())
                })?
            }
            _ => return Err(mismatch(program, ty, value)),
        };
        out.push(slot);
        Ok(())
    }

    /// The same for each member of a struct or tuple.
    pub fn import_members<'v>(
        &mut self,
        program: &Program,
        ty: TypeId,
        values: impl IntoIterator<Item = &'v Value>,
        out: &mut Vec<u64>,
    ) -> Result {
        let (types, start) = (&program.schema.types, out.len());
        let mut values = values.into_iter();
        for (_, member) in types.members(ty) {
            if let Err(fault) =
                self.import(program, member, values.next().unwrap_or(&Value::None), out)
            {
                out.resize(start + types.size(ty), 0);
                self.heap.release_value(types, ty, &out[start..]);
                out.truncate(start);
                return Err(fault);
            }
        }
        Ok(())
    }

    fn import_object<T>(
        &mut self,
        program: &Program,
        ty: TypeId,
        parts: &[T],
        add: impl Fn(&mut Self, Ref, &T, &mut Vec<u64>) -> Result,
    ) -> Result<Ref> {
        if parts.is_empty() {
            return Ok(0);
        }
        let (object, mut slots) = (self.heap.allocate(ty)?, vec![]);
        for part in parts {
            slots.clear();
            add(self, object, part, &mut slots)
                .inspect_err(|_| self.heap.release(&program.schema.types, object))?;
        }
        Ok(object)
    }

    /// `==`. It counts its steps in `work`, and gives up once they are beyond any budget.
    pub fn equal(
        &self,
        program: &Program,
        ty: TypeId,
        a: &[u64],
        b: &[u64],
        work: &mut usize,
    ) -> bool {
        let (types, heap) = (&program.schema.types, &self.heap);
        *work += 8;
        match types[ty] {
            Type::Entity(_) => {
                a[0] == b[0]
                    || !self.entities.exists(Handle(a[0])) && !self.entities.exists(Handle(b[0]))
            }
            Type::Float => f64::from_bits(a[0]) == f64::from_bits(b[0]),
            Type::Vec3 => Vec3::from_slots(a) == Vec3::from_slots(b),
            Type::Shape => Shape::from_slots(a) == Shape::from_slots(b),
            Type::Optional(inner) if types.has_none(inner) => {
                self.equal(program, inner, a, b, work)
            }
            Type::Optional(inner) => {
                a[0] == b[0] && self.equal(program, inner, &a[1..], &b[1..], work)
            }
            Type::Struct(id) => {
                let mut at = 0;
                types.structs[id].fields.iter().all(|&(_, ty)| {
                    let start = at;
                    at += types.size(ty);
                    self.equal(program, ty, &a[start..], &b[start..], work)
                })
            }
            _ if a[0] == b[0] => true,
            Type::Text | Type::List(_) | Type::Map(..) if heap[a[0]].len != heap[b[0]].len => false,
            Type::Text | Type::List(_) | Type::Map(..)
                if *work / super::vm::BYTES_PER_STEP > self.limits.steps_per_tick as usize =>
            {
                false
            }
            Type::Text => {
                *work += heap[a[0]].len;
                heap.text(a[0]) == heap.text(b[0])
            }
            Type::List(item) => {
                let items = |list: u64| heap[list].slots.chunks(types.size(item));
                items(a[0]).zip(items(b[0])).all(|(a, b)| self.equal(program, item, a, b, work))
            }
            Type::Map(_, value) => {
                let (map, ours, theirs) =
                    (MapType::new(types, ty), &heap[a[0]].slots, &heap[b[0]].slots);
                map.entries(ours).all(|entry| {
                    heap.find_entry(b[0], map, &ours[map.key_at(entry)], work).is_some_and(
                        |other| {
                            self.equal(
                                program,
                                value,
                                &ours[map.value_at(entry)],
                                &theirs[map.value_at(other)],
                                work,
                            )
                        },
                    )
                })
            }
            _ => false,
        }
    }
}

fn mismatch(program: &Program, ty: TypeId, value: &Value) -> Fault {
    Fault::new(format!(
        "{} is not a value of type `{}`",
        value.quoted(),
        program.schema.type_name(ty)
    ))
}
