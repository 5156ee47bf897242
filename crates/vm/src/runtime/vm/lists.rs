//! The intrinsics that read lists and maps.

use std::cmp::Ordering;

use ordered_float::OrderedFloat;

use super::Machine;
use super::window::copy_slots;
use crate::program::{Intrinsic, Native, Reg};
use crate::runtime::budget::BYTES_PER_STEP;
use crate::runtime::fault::Result;
use crate::runtime::heap::{Heap, Ref};
use crate::runtime::maps::MapType;
use crate::value::{Slot, Type, TypeId};

impl Machine<'_> {
    pub(super) fn on_collections(&mut self, d: Reg, call: &Native) -> Result {
        let (types, (object, ty)) = (self.types(), (self.get(call.args[0].0), call.args[0].1));
        let made = match call.op {
            Intrinsic::Get => {
                self.get_part(d, call);
                return Ok(());
            }
            Intrinsic::ContainsKey => {
                let entry = self.find_entry(object, MapType::new(types, ty), call.args[1].0);
                self.put(d, [entry.is_some().into()]);
                return Ok(());
            }
            Intrinsic::IndexOf => {
                let (item, mut work) = (types.item(ty), 0);
                let mut items = self.world.heap[object].slots.chunks(types.size(item));
                let wanted = self.slots(call.args[1].0);
                let heap = &self.world.heap;
                let found = items.position(|slots| match item {
                    TypeId::TEXT => {
                        work += 8 + heap[slots[0]].len;
                        heap.same_text(slots[0], wanted[0])
                    }
                    _ => self.world.equal(self.program, item, slots, wanted, &mut work),
                });
                self.put(d, found.map_or([0, 0], |at| [1, at as u64]));
                return self.spend(work / BYTES_PER_STEP);
            }
            Intrinsic::Slice => {
                let len = self.world.heap[object].len as i64;
                let [from, to] =
                    [1, 2].map(|at| (self.get(call.args[at].0) as i64).clamp(0, len) as usize);
                let heap = &mut self.world.heap;
                heap.build(types, ty, |heap, part| heap.extend(types, part, object, from..to))?
            }
            Intrinsic::SortBy => self.sorted(object, ty, call.args[1])?,
            Intrinsic::Keys | Intrinsic::Values => {
                let (map, wants_keys) = (MapType::new(types, ty), call.op == Intrinsic::Keys);
                let item = if wants_keys { map.key } else { map.value };
                self.world.heap.build(types, call.result, |heap, list| {
                    let slots = std::mem::take(&mut heap[object].slots);
                    let copied = map.entries(&slots).try_for_each(|entry| {
                        let part = if wants_keys { map.key_at(entry) } else { map.value_at(entry) };
                        heap.push(types, list, item, &slots[part])
                    });
                    heap[object].slots = slots;
                    copied
                })?
            }
            op => unreachable!("{op:?} reads no list or map"),
        };
        self.put(d, [made]);
        Ok(())
    }

    /// Where the entry for the key in a register starts. A long key costs steps.
    #[inline]
    pub(super) fn find_entry(&mut self, map: Ref, ty: MapType, key: Reg) -> Option<usize> {
        let mut work = 0;
        let entry = self.world.heap.find_entry(map, ty, self.slots(key), &mut work);
        self.world.budget.fuel -= (work / BYTES_PER_STEP) as i64;
        entry
    }

    /// An item of a list or a value of a map, or `none`.
    fn get_part(&mut self, d: Reg, call: &Native) {
        let (types, (object, ty), key) = (self.types(), call.args[0], call.args[1].0);
        let object = self.get(object);
        let (part, found) = match types[ty] {
            Type::List(item) => {
                let (index, size) = (self.get(key) as usize, types.size(item));
                let is_there = index < self.world.heap[object].len;
                (item, is_there.then(|| index * size..(index + 1) * size))
            }
            _ => {
                let map = MapType::new(types, ty);
                (map.value, self.find_entry(object, map, key).map(|entry| map.value_at(entry)))
            }
        };
        let at = self.optional_result(d, call.result, part, found.is_some());
        if let Some(found) = found {
            let world = &mut *self.world;
            copy_slots(&mut world.stack[at..], &world.heap[object].slots[found]);
            world.heap.retain_value(types, part, &world.stack[at..]);
        }
    }

    fn sorted(&mut self, list: Ref, ty: TypeId, (keys, keys_type): (Reg, TypeId)) -> Result<Ref> {
        let (types, keys, world) = (self.types(), self.get(keys), &mut *self.world);
        let len = world.heap[list].len.min(world.heap[keys].len);
        let mut order = std::mem::take(&mut world.scratch.slots);
        order.clear();
        order.extend(0..len as u64);
        let (kind, keys) = (types.layout(types.item(keys_type)).slots[0], &world.heap[keys].slots);
        // Ties go by index, so a sort that needs no buffer is stable too.
        order.sort_unstable_by(|&a, &b| {
            compare(&world.heap, kind, keys[a as usize], keys[b as usize]).then(a.cmp(&b))
        });
        world.heap.work += len * (len.max(1).ilog2() as usize) * 16;
        let sorted = world.heap.build(types, ty, |heap, sorted| {
            let mut order = order.iter().map(|&at| at as usize);
            order.try_for_each(|at| heap.extend(types, sorted, list, at..at + 1))
        });
        world.scratch.slots = order;
        sorted
    }
}

#[inline]
fn compare(heap: &Heap, kind: Slot, a: u64, b: u64) -> Ordering {
    match kind {
        Slot::Float => OrderedFloat(f64::from_bits(a)).cmp(&OrderedFloat(f64::from_bits(b))),
        Slot::Heap => heap.text(a).cmp(heap.text(b)),
        Slot::Int | Slot::Entity | Slot::Name => (a as i64).cmp(&(b as i64)),
    }
}
