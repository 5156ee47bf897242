//! From a save's values to slots. The type leads the way, so no save can make this recurse far.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::{Restorer, Result, check_limit, damaged, too_large};
use crate::program::{Held, Home, Key, Pc};
use crate::save::SaveError;
use crate::save::datum::{Datum, Fields, Tagged};
use crate::save::format::Locals;
use crate::value::{ClassId, EnumType, Shape, StructId, Type, TypeId, Value, Vec3};

/// Why a value was not made.
enum Failure {
    /// It is no value of the type, which an edit can explain.
    Misfit,
    Refused(SaveError),
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::Refused(error)
    }
}

type Decoded<T = ()> = std::result::Result<T, Failure>;

fn fitting<T>(value: Option<T>) -> Decoded<T> {
    value.ok_or(Failure::Misfit)
}

fn if_fitting<T>(decoded: Decoded<T>) -> Result<Option<T>> {
    match decoded {
        Ok(value) => Ok(Some(value)),
        Err(Failure::Misfit) => Ok(None),
        Err(Failure::Refused(error)) => Err(error),
    }
}

impl<'a> Restorer<'a> {
    /// `None` if it is no value of the type. The slots borrow, until [`Self::forget_objects`].
    pub(super) fn value(&mut self, ty: TypeId, datum: &'a Datum) -> Result<Option<Vec<u64>>> {
        let mut slots = vec![];
        if_fitting(self.push(ty, datum, &mut slots).map(|()| slots))
    }

    /// The slots of a tuple. They borrow.
    pub(super) fn arguments(&mut self, ty: TypeId, args: &'a [Datum]) -> Result<Option<Vec<u64>>> {
        let members = self.program.schema.types.members(ty);
        if members.len() != args.len() {
            return Ok(None);
        }
        let parts = members.into_iter().zip(args).map(|((at, ty), datum)| (at, ty, datum));
        self.assemble(&Vec::from_iter(parts))
    }

    /// The registers of a frame at an instruction, from `first` on. They borrow.
    pub(super) fn registers(
        &mut self,
        pc: Pc,
        locals: &'a Locals,
        first: usize,
    ) -> Result<Option<Vec<u64>>> {
        let mut by_name: FxHashMap<&str, Vec<&Datum>> = FxHashMap::default();
        for (name, datum) in locals {
            by_name.entry(name).or_default().push(datum);
        }
        let part = |held: &Held| {
            let datum = by_name.get_mut(&*held.name)?.pop()?;
            Some((usize::from(held.register) - first, held.ty, datum))
        };
        let held = self.program.held_at(pc).filter(|held| usize::from(held.register) >= first);
        match held.map(part).collect::<Option<Vec<_>>>() {
            Some(parts) => self.assemble(&parts),
            None => Ok(None),
        }
    }

    fn assemble(&mut self, parts: &[(usize, TypeId, &'a Datum)]) -> Result<Option<Vec<u64>>> {
        let mut slots = vec![];
        for &(at, ty, datum) in parts {
            let Some(part) = self.value(ty, datum)? else { return Ok(None) };
            slots.resize(slots.len().max(at + part.len()), 0);
            slots[at..at + part.len()].copy_from_slice(&part);
        }
        self.register_bytes += size_of_val(&slots[..]);
        check_limit(
            self.register_bytes,
            self.world.limits().heap_size,
            "bytes in locals and arguments",
        )?;
        Ok(Some(slots))
    }

    /// Leaves each string, list and map to those that have retained it.
    pub(super) fn forget_objects(&mut self) {
        let mut objects: Vec<_> =
            self.objects.drain().filter_map(|((_, ty), slot)| Some((slot?, ty))).collect();
        objects.shared_sort();
        for (slot, ty) in objects {
            self.build().release(ty, &[slot]);
        }
    }

    fn push(&mut self, ty: TypeId, datum: &'a Datum, out: &mut Vec<u64>) -> Decoded {
        let types = &self.program.schema.types;
        match (&types[ty], datum, datum.tagged()) {
            (kind, Datum::None, _) if types.has_none(ty) || matches!(kind, Type::Optional(_)) => {
                out.resize(out.len() + types.size(ty), 0);
            }
            (&Type::Optional(inner), ..) => {
                if !types.has_none(inner) {
                    out.push(1);
                }
                self.push(inner, datum, out)?;
            }
            (Type::Vec3, _, Some(Tagged::Vec3(axes))) => {
                out.extend(fitting(vector(axes))?.to_slots())
            }
            (Type::Shape, _, Some(tagged)) => {
                out.extend(fitting(shape(tagged).filter(|shape| shape.is_valid()))?.to_slots())
            }
            (&Type::Struct(id), _, Some(Tagged::Struct(fields))) => {
                self.push_fields(id, fields, out)?
            }
            _ => out.push(self.slot(ty, datum)?),
        }
        Ok(())
    }

    fn slot(&mut self, ty: TypeId, datum: &'a Datum) -> Decoded<u64> {
        let types = &self.program.schema.types;
        Ok(match (&types[ty], datum, datum.tagged()) {
            (Type::Bool, &Datum::Bool(value), _) => value.into(),
            (Type::Int, &Datum::Int(int), _) => int as u64,
            // A class may since have given names to its `spawnflags`.
            (Type::Bits(_), &Datum::Int(int), _) if self.is_edited => int as u64,
            (Type::Time, _, Some(&Tagged::Ticks(ticks))) => self.ticks(ticks) as u64,
            (Type::Float, ..) => fitting(datum.as_float())?.to_bits(),
            (&Type::Enum(id), _, Some(Tagged::Enum(name))) => {
                fitting(number(&types.enums[id], name))?
            }
            (&Type::Bits(id), _, Some(Tagged::Bits(masks))) => {
                let add = |bits, mask| Some(bits | number(&types.enums[id], mask)?);
                fitting(masks.iter().try_fold(0, add))?
            }
            (Type::FlagRef, _, Some(Tagged::Flag(name))) => {
                let key = fitting(self.labels.keys(ClassId::WORLD).find_moved(name))?;
                match self.program.schema.keys[key] {
                    Key { home: Home::Slot(slot), ty: TypeId::BOOL, .. } => slot.into(),
                    _ => return Err(Failure::Misfit),
                }
            }
            (&Type::Entity(class), _, Some(&Tagged::Entity(id))) => {
                let entity = self.handle(Some(id))?;
                fitting(Some(entity).filter(|&entity| self.could_be(entity, class)))?.0
            }
            (Type::Text | Type::Target(_) | Type::List(_) | Type::Map(..), ..) => {
                self.object(ty, datum)?
            }
            _ => return Err(Failure::Misfit),
        })
    }

    /// A field that is new takes its first value.
    fn push_fields(&mut self, id: StructId, saved: &'a Fields, out: &mut Vec<u64>) -> Decoded {
        let fields = &self.program.schema.types.structs[id].fields;
        if fields.is_empty() {
            out.push(0);
        }
        for (index, (name, ty)) in fields.iter().enumerate() {
            match saved.0.iter().find(|field| field.0 == *name) {
                Some((_, datum)) => self.push(*ty, datum, out)?,
                None if !self.is_edited => return Err(Failure::Misfit),
                None => {
                    let first = match self.level.names.struct_first_value(id) {
                        Some(Value::Struct { fields, .. }) => &fields[index].1,
                        _ => &Value::None,
                    };
                    self.build().value(*ty, first, out).map_err(too_large)?;
                }
            }
        }
        let owner = &self.program.schema.types.structs[id].name;
        for (name, _) in saved.0.iter().filter(|saved| fields.iter().all(|f| f.0 != saved.0)) {
            self.lose(&format!("`{owner}` has no field `{name}`"), "its saved value is dropped")?;
        }
        Ok(())
    }

    /// Equal values share one object, as they may have done when they were saved.
    fn object(&mut self, ty: TypeId, datum: &'a Datum) -> Decoded<u64> {
        if let Some(&known) = self.objects.get(&(datum, ty)) {
            return fitting(known);
        }
        let contents = match datum.tagged() {
            Some(&Tagged::Shared(index)) => (self.save.shared.get(index))
                .ok_or_else(|| damaged(&format!("it has no shared value {index}")))?,
            _ => datum,
        };
        let made = if_fitting(self.make(ty, contents))?;
        self.objects.insert((datum, ty), made);
        fitting(made)
    }

    fn make(&mut self, ty: TypeId, contents: &'a Datum) -> Decoded<u64> {
        match (&self.program.schema.types[ty], contents, contents.tagged()) {
            (Type::Text, ..) => {
                Ok(self.build().text(&fitting(contents.as_bytes())?).map_err(too_large)?)
            }
            (Type::Target(_), ..) => {
                let name = self.build().name(&fitting(contents.as_bytes())?);
                Ok(name.map_err(too_large)?.0.into())
            }
            (&Type::List(item), Datum::List(items), _) => {
                self.fill(ty, items, |this, list, datum, slots| {
                    this.push(item, datum, slots)?;
                    Ok(this.build().push_item(list, item, slots).map_err(too_large)?)
                })
            }
            (&Type::Map(key, value), _, Some(Tagged::Map(pairs))) => {
                self.fill(ty, pairs, |this, map, pair, slots| {
                    this.push(key, &pair.0, slots)?;
                    this.push(value, &pair.1, slots)?;
                    if !this.build().add_entry(map, ty, slots).map_err(too_large)? {
                        // Two times may round to the same tick.
                        if !this.is_edited {
                            return Err(Failure::Misfit);
                        }
                        this.lose(
                            "two keys of a map are now the same",
                            "the later entry is dropped",
                        )?;
                    }
                    Ok(())
                })
            }
            _ => Err(Failure::Misfit),
        }
    }

    fn fill<T>(
        &mut self,
        ty: TypeId,
        parts: &'a [T],
        add: impl Fn(&mut Self, u64, &'a T, &mut Vec<u64>) -> Decoded,
    ) -> Decoded<u64> {
        if parts.is_empty() {
            return Ok(0);
        }
        let (object, mut slots) = (self.build().collection(ty).map_err(too_large)?, vec![]);
        for part in parts {
            slots.clear();
            add(self, object, part, &mut slots)
                .inspect_err(|_| self.build().release(ty, &[object]))?;
        }
        Ok(object)
    }
}

fn vector(axes: &Datum) -> Option<Vec3> {
    let Datum::List(axes) = axes else { return None };
    let [x, y, z] = &axes[..] else { return None };
    Some(Vec3 { x: x.as_float()?, y: y.as_float()?, z: z.as_float()? })
}

fn shape(tagged: &Tagged) -> Option<Shape> {
    match tagged {
        Tagged::Sphere(radius) => Some(Shape::Sphere { radius: radius.as_float()? }),
        Tagged::Box(mins, maxs) => Some(Shape::Box { mins: vector(mins)?, maxs: vector(maxs)? }),
        _ => None,
    }
}

fn number(ty: &EnumType, variant: &Datum) -> Option<u64> {
    match variant {
        Datum::Int(number) => Some(*number as u64),
        Datum::Text(name) => Some(ty.variants.iter().find(|variant| variant.0 == **name)?.1 as u64),
        _ => None,
    }
}
