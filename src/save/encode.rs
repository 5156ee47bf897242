//! From a world's slots to a save's values.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::datum::{Datum, Fields, Tagged};
use super::labels::Labels;
use crate::runtime::{Handle, NameId, World};
use crate::value::{EnumType, Shape, Type, TypeId, Types, Vec3};

/// A string, list or map of more parts and bytes than this is written once, however often it is
/// used. Lists can share their items, so a small heap can hold a vast value.
const INLINE: usize = 100;

pub struct Encoder<'a> {
    types: &'a Types,
    labels: &'a Labels<'a>,
    /// By content, so that what the heap happens to share leaves no mark on the file.
    pub shared: IndexSet<Datum, FxBuildHasher>,
    known: FxHashMap<(u64, TypeId), usize>,
    /// The parts and bytes that have been written in place.
    weight: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(types: &'a Types, labels: &'a Labels) -> Self {
        Self { types, labels, shared: IndexSet::default(), known: FxHashMap::default(), weight: 0 }
    }

    /// `slots` may run on past the value's own. Nothing in the world may be freed between calls.
    pub fn value(&mut self, world: &World, ty: TypeId, slots: &[u64]) -> Datum {
        let (types, slot) = (self.types, slots.first().copied().unwrap_or(0));
        self.weight += 1;
        match types[ty] {
            Type::Error | Type::Void | Type::Tuple(_) => Datum::None,
            Type::Bool => Datum::Bool(slot != 0),
            Type::Int => Datum::Int(slot as i64),
            Type::Float => Datum::Float(slot),
            Type::Time => Tagged::Ticks(slot as i64).into(),
            Type::Vec3 => Tagged::Vec3(axes(Vec3::from_slots(slots))).into(),
            Type::Shape => Shape::from_slots(slots).map_or(Datum::None, shape),
            Type::Enum(id) => Tagged::Enum(variant(&types.enums[id], slot as i64)).into(),
            Type::Bits(id) => Tagged::Bits(masks(&types.enums[id], slot as i64)).into(),
            Type::Optional(inner) if types.has_none(inner) => self.value(world, inner, slots),
            Type::Optional(_) | Type::Entity(_) | Type::Target(_) if slot == 0 => Datum::None,
            Type::Optional(inner) => self.value(world, inner, &slots[1..]),
            Type::Entity(_) => Tagged::Entity(Handle(slot).id()).into(),
            Type::Target(_) => self.name(world, NameId(slot as u32)),
            Type::FlagRef => {
                self.labels.flag(slot).map_or(Datum::None, |f| Tagged::Flag(f.into()).into())
            }
            Type::Struct(id) => {
                let names = types.structs[id].fields.iter().map(|field| field.0.clone());
                Tagged::Struct(Fields(names.zip(self.members(world, ty, slots)).collect())).into()
            }
            Type::Text | Type::List(_) | Type::Map(..) => self.object(world, ty, slot),
        }
    }

    pub fn members(&mut self, world: &World, ty: TypeId, slots: &[u64]) -> Vec<Datum> {
        let members = self.types.members(ty).into_iter();
        members.map(|(at, ty)| self.value(world, ty, &slots[at..])).collect()
    }

    pub fn name(&mut self, world: &World, name: NameId) -> Datum {
        self.object(world, TypeId::TEXT, world.spelling(name))
    }

    fn object(&mut self, world: &World, ty: TypeId, object: u64) -> Datum {
        if let Some(&index) = self.known.get(&(object, ty)) {
            return Tagged::Shared(index).into();
        }
        let before = self.weight;
        let contents = self.contents(world, ty, object);
        if self.weight - before <= INLINE {
            return contents;
        }
        self.weight = before;
        let index = self.shared.insert_full(contents).0;
        self.known.insert((object, ty), index);
        Tagged::Shared(index).into()
    }

    fn contents(&mut self, world: &World, ty: TypeId, object: u64) -> Datum {
        match self.types[ty] {
            Type::List(item) => {
                let items = world.items(self.types, item, object);
                Datum::List(items.map(|slots| self.value(world, item, slots)).collect())
            }
            Type::Map(key, value) => {
                let entries = world.entries(self.types, ty, object);
                let pair = |(key_slots, value_slots)| {
                    (self.value(world, key, key_slots), self.value(world, value, value_slots))
                };
                Tagged::Map(entries.map(pair).collect()).into()
            }
            _ => {
                self.weight += world.text(object).len();
                Datum::text(world.text(object))
            }
        }
    }
}

fn axes(vector: Vec3) -> Datum {
    Datum::List(vector.to_slots().map(Datum::Float).into())
}

fn shape(shape: Shape) -> Datum {
    match shape {
        Shape::Sphere { radius } => Tagged::Sphere(Datum::Float(radius.to_bits())).into(),
        Shape::Box { mins, maxs } => Tagged::Box(axes(mins), axes(maxs)).into(),
        _ => unreachable!("the format has no form for {shape:?}"),
    }
}

fn variant(ty: &EnumType, number: i64) -> Datum {
    ty.name_of(number).map_or(Datum::Int(number), |name| Datum::Text(name.into()))
}

/// Bits that have no name come last, as one number.
fn masks(ty: &EnumType, number: i64) -> Vec<Datum> {
    let (names, left) = ty.split_bits(number);
    let mut masks = Vec::from_iter(names.into_iter().map(|name| Datum::Text(name.into())));
    if left != 0 {
        masks.push(Datum::Int(left));
    }
    masks
}
