//! From tagged values to untagged slots.

use super::World;
use super::fault::{Fault, Result};
use super::heap::Ref;
use super::maps::MapType;
use crate::program::{Home, Key, KeyRole, Program};
use crate::value::{Type, TypeId, Value};

impl World {
    /// Appends a value's slots, which own what they refer to. A value of another type is a fault,
    /// and appends nothing. `Value::None` is the zero of any type.
    pub(super) fn import(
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
                if !types.has_none(inner) {
                    out.push(1);
                }
                let imported = self.import(program, inner, value, out);
                return imported.inspect_err(|_| out.truncate(start));
            }
            (Type::Vec3, Value::Vec3(vector)) if vector.is_finite() => {
                out.extend(vector.to_slots());
                return Ok(());
            }
            (Type::Shape, Value::Shape(shape)) if shape.is_valid() => {
                out.extend(shape.to_slots());
                return Ok(());
            }
            (&Type::Struct(id), Value::Struct { name, fields })
                if fields.len() == types.structs[id].fields.len() =>
            {
                if fields.is_empty() {
                    out.push(0);
                }
                let named = |(wanted, _): &(String, _)| fields.iter().find(|it| it.0 == *wanted);
                let by_name = Option::from_iter(types.structs[id].fields.iter().map(named));
                // One that does not say what it is has only its fields' names to go by.
                let fields: Vec<_> = by_name
                    .or_else(|| (!name.is_empty()).then(|| fields.iter().collect()))
                    .ok_or_else(|| mismatch(program, ty, value))?;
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
                let keys = program
                    .schema
                    .world_keys()
                    .filter(|it| program.schema.has_key(self.level(program), it.0));
                let mut keys = keys.map(|(_, key)| key);
                let is_it = |key: &&Key| {
                    key.name == *name && key.ty == TypeId::BOOL && key.role != KeyRole::Spent
                };
                match keys.find(is_it).map(|key| key.home) {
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
    pub(super) fn import_members<'v>(
        &mut self,
        program: &Program,
        ty: TypeId,
        values: impl IntoIterator<Item = &'v Value>,
        out: &mut Vec<u64>,
    ) -> Result {
        let (types, start) = (&program.schema.types, out.len());
        let mut values = values.into_iter();
        for (_, member) in types.members(ty) {
            let value = values.next().unwrap_or(&Value::None);
            if let Err(fault) = self.import(program, member, value, out) {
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
}

fn mismatch(program: &Program, ty: TypeId, value: &Value) -> Fault {
    let (value, ty) = (value.quoted(), program.schema.type_name(ty));
    Fault::new(format!("{value} is not a value of type `{ty}`"))
}
