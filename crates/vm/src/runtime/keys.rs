//! Reading an entity's keys, by id or by the name that a map or `change` gives.

use std::io::Write;

use super::World;
use super::heap::Ref;
use super::ids::{Handle, NameId};
use crate::program::{Builtin, Home, Key, KeyId, KeyRole, Program, Schema};
use crate::value::map_text::{FloatText, TimeText, Vec3Text};
use crate::value::{ClassId, EntityRef, Shape, Text, Type, TypeId, Value, Vec3};

/// Room for any built-in key.
type BuiltinSlots = [u64; Shape::SLOTS];

/// A key found by name.
#[derive(Clone, Copy)]
pub struct Named {
    pub key: KeyId,
    /// If `key` is the `as "*"` list: which item, and the offset of the value in it.
    pub pair: Option<(usize, usize)>,
    pub ty: TypeId,
}

/// The key that a name means in every entity of a class, whatever pairs it has.
pub fn fixed_key(schema: &Schema, class: ClassId, name: &[u8]) -> Option<KeyId> {
    find_among(schema, class, |key| key.is_spelled(name)).or_else(|| {
        let has_pairs = find_among(schema, class, |key| key.role == KeyRole::Rest).is_some();
        find_among(schema, class, |key| !has_pairs && key.is_named(name))
    })
}

/// Looks through the keys that a name can mean, the most derived first.
fn find_among(schema: &Schema, class: ClassId, is_it: impl Fn(&Key) -> bool) -> Option<KeyId> {
    schema.classes[class].keys.iter().copied().rfind(|&id| {
        let key = &schema.keys[id];
        matches!(key.role, KeyRole::Plain | KeyRole::Flag { .. } | KeyRole::Rest) && is_it(key)
    })
}

/// These take an entity that is readable, unless they say otherwise.
impl World {
    #[inline]
    pub fn class_of(&self, program: &Program, entity: Handle) -> ClassId {
        program.vtables[self.entities[entity].vtable].class
    }

    #[inline]
    pub fn origin(&self, entity: Handle) -> Vec3 {
        Vec3::from_slots(&self.arena[self.entities[entity].keys as usize..])
    }

    pub fn classname(&self, program: &Program, entity: Handle) -> NameId {
        let template = &self.templates[self.class_of(program, entity).index()];
        let own = self.entities.extra(entity).classname;
        own.or(template.as_ref().map(|template| template.classname)).unwrap_or_default()
    }

    /// Empty for `none`.
    pub fn name_of(&self, entity: Handle) -> NameId {
        self.entities.get(entity).map_or(NameId::EMPTY, |_| self.entities.extra(entity).name)
    }

    pub fn name_text(&self, name: NameId) -> Text {
        self.names.text(&self.heap, name).into()
    }

    /// The last name and classname of any entity, unless it is long gone.
    pub fn last_names(&self, program: &Program, entity: Handle) -> Option<(NameId, NameId)> {
        match self.entities.readable(entity) {
            Some(_) => Some((self.entities.extra(entity).name, self.classname(program, entity))),
            None => self.removed_names.get(&entity).copied(),
        }
    }

    /// Any entity, as a trace names it.
    pub fn entity_ref(&self, program: &Program, entity: Handle) -> EntityRef {
        let (name, classname) = self.last_names(program, entity).unwrap_or_default();
        let label = match name {
            _ if entity == Handle::WORLD => "world".into(),
            NameId::EMPTY => format!("{}#{}", self.name_text(classname), entity.id()),
            _ => Text::decode(self.names.text(&self.heap, name)).into_owned(),
        };
        EntityRef { handle: entity.0, label }
    }

    pub fn role_ref(&self, program: &Program, entity: Handle) -> Option<EntityRef> {
        (entity != Handle::NONE).then(|| self.entity_ref(program, entity))
    }

    /// What it refers to is borrowed.
    pub(super) fn builtin(&self, program: &Program, entity: Handle, key: Builtin) -> BuiltinSlots {
        let extra = self.entities.extra(entity);
        let mut slots = BuiltinSlots::default();
        match key {
            Builtin::Id => slots[0] = entity.id().into(),
            Builtin::Name => slots[0] = self.names.all[extra.name].text,
            Builtin::Classname => slots[0] = self.names.all[self.classname(program, entity)].text,
            Builtin::Parent => slots[0] = extra.parent.0,
            Builtin::Offset => slots[..3].copy_from_slice(&extra.offset.to_slots()),
            Builtin::Tags => slots[0] = extra.tags,
            Builtin::Shape => slots = extra.shape,
            Builtin::Trigger => slots[0] = extra.trigger.into(),
            Builtin::Solid => slots[0] = extra.solid.into(),
            Builtin::Paused => slots[0] = self.entities[entity].paused.into(),
        }
        slots
    }

    /// Lends `read` slots that start with the key's.
    #[inline]
    pub fn with_key<T>(
        &self,
        program: &Program,
        entity: Handle,
        key: KeyId,
        read: impl FnOnce(&[u64]) -> T,
    ) -> T {
        match program.schema.keys[key].home {
            Home::Slot(at) => read(&self.arena[(self.entities[entity].keys + at) as usize..]),
            Home::Builtin(key) => read(&self.builtin(program, entity, key)),
        }
    }

    pub fn key_value(&self, program: &Program, entity: Handle, key: KeyId) -> Value {
        self.with_key(program, entity, key, |slots| {
            self.export(program, program.schema.keys[key].ty, slots)
        })
    }

    /// Tries each key's spelling, then the pairs that no key spells, then each key's name, ignoring
    /// case.
    pub fn find_key(&self, program: &Program, entity: Handle, name: &[u8]) -> Option<Named> {
        self.search_keys(program, entity, name, &mut 0)
    }

    /// The same, counting in `looks` the pairs that it looks at.
    pub(super) fn search_keys(
        &self,
        program: &Program,
        entity: Handle,
        name: &[u8],
        looks: &mut usize,
    ) -> Option<Named> {
        let (schema, class) = (&program.schema, self.class_of(program, entity));
        let whole = |key| Named { key, pair: None, ty: schema.keys[key].ty };
        fixed_key(schema, class, name).map(whole).or_else(|| {
            let rest = find_among(schema, class, |key| key.role == KeyRole::Rest)?;
            let mut pairs = self.pairs(program, entity, rest).inspect(|_| *looks += 1);
            let pair = pairs.find(|pair| pair.0.eq_ignore_ascii_case(name));
            // A key that maps cannot spell must not hide a map's pair of that name.
            let named = || find_among(schema, class, |key| key.is_named(name)).map(whole);
            pair.map(|pair| pair.1).or_else(named)
        })
    }

    /// The items of an `as "*"` list, each with its name.
    pub(super) fn pairs(
        &self,
        program: &Program,
        entity: Handle,
        key: KeyId,
    ) -> impl Iterator<Item = (&[u8], Named)> {
        let types = &program.schema.types;
        let item = types.item(program.schema.keys[key].ty);
        let fields =
            if let Type::Struct(id) = types[item] { &types.structs[id].fields[..] } else { &[] };
        let (name_type, ty) =
            if let [name, value] = fields { (name.1, value.1) } else { (item, item) };
        let list: Ref = self.with_key(program, entity, key, |slots| slots[0]);
        self.heap[list].slots.chunks(types.size(item)).enumerate().map(move |(index, slots)| {
            let name = match types[name_type] {
                Type::Target(_) => self.names.text(&self.heap, NameId(slots[0] as u32)),
                Type::Text => self.heap.text(slots[0]),
                _ => &[],
            };
            (name, Named { key, pair: Some((index, types.size(name_type))), ty })
        })
    }

    pub fn with_named<T>(
        &self,
        program: &Program,
        entity: Handle,
        named: Named,
        read: impl FnOnce(&[u64]) -> T,
    ) -> T {
        self.with_key(program, entity, named.key, |slots| match named.pair {
            None => read(slots),
            Some((index, skip)) => {
                let list = &self.heap[slots[0]];
                read(&list.slots[index * (list.slots.len() / list.len) + skip..])
            }
        })
    }

    /// Appends a value as `get_key` gives it.
    pub fn write_map_text(&self, program: &Program, ty: TypeId, slots: &[u64], out: &mut Vec<u8>) {
        let (types, rate) = (&program.schema.types, program.schema.tickrate);
        // Writing to a vector cannot fail.
        _ = match types[ty] {
            Type::Bool | Type::Int | Type::Enum(_) | Type::Bits(_) => {
                write!(out, "{}", slots[0] as i64)
            }
            Type::Float => write!(out, "{}", FloatText(f64::from_bits(slots[0]))),
            Type::Vec3 => write!(out, "{}", Vec3Text(Vec3::from_slots(slots))),
            Type::Time => write!(out, "{}", TimeText { ticks: slots[0] as i64, rate }),
            Type::Text => out.write_all(self.heap.text(slots[0])),
            Type::Target(_) => out.write_all(self.names.text(&self.heap, NameId(slots[0] as u32))),
            Type::Optional(inner) if slots[0] != 0 => {
                let tag = types.size(ty) - types.size(inner);
                return self.write_map_text(program, inner, &slots[tag..], out);
            }
            _ => match self.export(program, ty, slots) {
                Value::None => Ok(()),
                value => write!(out, "{value}"),
            },
        };
    }
}
