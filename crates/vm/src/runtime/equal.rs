//! Whether two values in slots are equal.

use super::World;
use super::budget::BYTES_PER_STEP;
use super::ids::Handle;
use super::maps::MapType;
use crate::program::Program;
use crate::value::{Shape, Type, TypeId, Vec3};

impl World {
    /// `==`. It counts the bytes that it reads in `work`, and gives up once they are beyond any budget.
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
                if *work / BYTES_PER_STEP > self.limits.steps_per_tick as usize =>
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
                let (map, theirs) = (MapType::new(types, ty), &heap[b[0]].slots);
                self.entries(types, ty, a[0]).all(|(key, ours)| {
                    let Some(entry) = heap.find_entry(b[0], map, key, work) else { return false };
                    self.equal(program, value, ours, &theirs[map.value_at(entry)], work)
                })
            }
            // These are equal only in their slot.
            Type::Bool | Type::Int | Type::Time | Type::Enum(_) | Type::Bits(_) => false,
            Type::FlagRef | Type::Target(_) | Type::Tuple(_) | Type::Void | Type::Error => false,
        }
    }
}
