//! The intrinsics that read lists and maps.

use std::cmp::Ordering;

use ordered_float::OrderedFloat;

use super::window::{Window, copy_slots, put};
use crate::program::{Intrinsic, Native, Program, Reg};
use crate::runtime::World;
use crate::runtime::budget::BYTES_PER_STEP;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::{Heap, Ref};
use crate::runtime::maps::MapType;
use crate::value::{Slot, Type, TypeId, Types};

/// The commonest searches need no more than the heap and the registers. Each says how many bytes it
/// may have read.
impl Heap {
    #[inline(never)]
    pub(super) fn index_of_text(&self, r: Window, d: Reg, call: &Native) -> usize {
        let [list, wanted] = [0, 1].map(|at| r.raw(call.args[at].0));
        let (wanted, mut work) = (self.text(wanted), 0);
        let found = self[list].slots.iter().map(|&text| self.text(text)).position(|text| {
            work += 8 + text.len();
            // Most that differ do so in their length or their last byte, which takes no call to see.
            text.len() == wanted.len() && text.last() == wanted.last() && text == wanted
        });
        r.set(d, found.map(|at| at as u64));
        work
    }

    /// `get`, if it is on a narrow map of numbers. Otherwise it does nothing.
    #[inline(never)]
    pub(super) fn get_narrow(
        &self,
        types: &Types,
        r: Window,
        d: Reg,
        call: &Native,
    ) -> Option<usize> {
        let &[(map, ty), (key, _)] = call.args.first_chunk()?;
        let (map, ty, mut work) = (r.raw(map), MapType::narrow(types, ty)?, 0);
        if types.size(call.result) != 2 {
            return None;
        }
        let entry = self.find_entry(map, ty, &[r.raw(key)], &mut work);
        r.set(d, entry.map(|entry| self[map].slots[ty.value_at(entry).start]));
        Some(work)
    }
}

/// `base` is where the running code's registers start in the stack. The other places that these
/// take are in the stack too.
impl World {
    #[inline(never)]
    pub(super) fn on_collections(
        &mut self,
        program: &Program,
        base: usize,
        d: Reg,
        call: &Native,
    ) -> Result {
        let (types, d) = (&program.schema.types, base + usize::from(d));
        let arg = |index: usize| base + usize::from(call.args[index].0);
        let (object, ty) = (self.stack[arg(0)], call.args[0].1);
        self.stack[d] = match call.op {
            Intrinsic::Get => {
                self.get_part(types, (d, call.result), (object, ty), arg(1));
                return Ok(());
            }
            Intrinsic::IndexOf => return self.index_of(program, d, (object, ty), arg(1)),
            Intrinsic::ContainsKey => {
                self.find_entry(object, MapType::new(types, ty), arg(1)).is_some().into()
            }
            Intrinsic::Slice => {
                let len = self.heap[object].len as i64;
                let [from, to] =
                    [1, 2].map(|at| (self.stack[arg(at)] as i64).clamp(0, len) as usize);
                self.heap
                    .build(types, ty, |heap, part| heap.extend(types, part, object, from..to))?
            }
            Intrinsic::SortBy => {
                self.sorted(types, (object, ty), (self.stack[arg(1)], call.args[1].1))?
            }
            Intrinsic::Keys | Intrinsic::Values => {
                let (map, wants_keys) = (MapType::new(types, ty), call.op == Intrinsic::Keys);
                let item = if wants_keys { map.key } else { map.value };
                self.heap.build(types, call.result, |heap, list| {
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
        self.charge_work();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn are_equal(
        &mut self,
        program: &Program,
        ty: TypeId,
        base: usize,
        registers: [Reg; 3],
    ) -> Result {
        let ([d, a, b], mut work) = (registers.map(|it| base + usize::from(it)), 0);
        self.stack[d] =
            self.equal(program, ty, &self.stack[a..], &self.stack[b..], &mut work).into();
        self.spend(work / BYTES_PER_STEP)
    }

    #[inline(always)]
    fn index_of(
        &mut self,
        program: &Program,
        d: usize,
        (list, ty): (Ref, TypeId),
        wanted: usize,
    ) -> Result {
        let (types, heap, mut work) = (&program.schema.types, &self.heap, 0);
        let (slots, wanted) = (&heap[list].slots, &self.stack[wanted..]);
        let mut items = slots.chunks(types.layout(ty).stride);
        let found =
            items.position(|item| self.equal(program, types.item(ty), item, wanted, &mut work));
        put(&mut self.stack[d..], found.map_or([0, 0], |at| [1, at as u64]));
        self.spend(work / BYTES_PER_STEP)
    }

    /// Where the entry for a key starts. A long key costs steps.
    #[inline(never)]
    pub(super) fn find_entry(&mut self, map: Ref, ty: MapType, key: usize) -> Option<usize> {
        let mut work = 0;
        let entry = self.heap.find_entry(map, ty, &self.stack[key..], &mut work);
        self.budget.fuel -= (work / BYTES_PER_STEP) as i64;
        entry
    }

    /// The same for one that must be there.
    pub(super) fn entry(
        &mut self,
        program: &Program,
        map: Ref,
        ty: MapType,
        key: usize,
    ) -> Result<usize> {
        self.find_entry(map, ty, key).ok_or_else(|| {
            let key = self.export(program, ty.key, &self.stack[key..]);
            Fault::new(format!("the map has no key {}", key.quoted()))
        })
    }

    /// Borrows a value of a map.
    #[inline(never)]
    pub(super) fn get_entry(
        &mut self,
        program: &Program,
        ty: TypeId,
        base: usize,
        registers: [Reg; 3],
    ) -> Result {
        let [d, a, key] = registers.map(|it| base + usize::from(it));
        let (map, ty) = (self.stack[a], MapType::new(&program.schema.types, ty));
        let entry = self.entry(program, map, ty, key)?;
        copy_slots(&mut self.stack[d..], &self.heap[map].slots[ty.value_at(entry)]);
        Ok(())
    }

    /// An item of a list or a value of a map, or `none`.
    #[inline(always)]
    fn get_part(
        &mut self,
        types: &Types,
        result: (usize, TypeId),
        (object, ty): (Ref, TypeId),
        key: usize,
    ) {
        let (part, found) = match types[ty] {
            Type::List(item) => {
                let (index, size) = (self.stack[key] as usize, types.size(item));
                let is_there = index < self.heap[object].len;
                (item, is_there.then(|| index * size..(index + 1) * size))
            }
            _ => {
                let map = MapType::new(types, ty);
                (map.value, self.find_entry(object, map, key).map(|entry| map.value_at(entry)))
            }
        };
        let at = self.optional_result(types, result, part, found.is_some());
        if let Some(found) = found {
            copy_slots(&mut self.stack[at..], &self.heap[object].slots[found]);
            self.heap.retain_value(types, part, &self.stack[at..]);
        }
    }

    /// Makes a result `none`, or ready for its `inner` value, and says where that goes.
    #[inline(always)]
    pub(super) fn optional_result(
        &mut self,
        types: &Types,
        (at, ty): (usize, TypeId),
        inner: TypeId,
        is_there: bool,
    ) -> usize {
        let size = types.size(ty);
        if is_there {
            // If it has no tag, the value goes over this.
            self.stack[at] = 1;
        } else {
            self.stack[at..at + size].fill(0);
        }
        at + size - types.size(inner)
    }

    #[inline(never)]
    fn sorted(
        &mut self,
        types: &Types,
        (list, ty): (Ref, TypeId),
        (keys, keys_type): (Ref, TypeId),
    ) -> Result<Ref> {
        let len = self.heap[list].len.min(self.heap[keys].len);
        let mut order = std::mem::take(&mut self.scratch.slots);
        order.clear();
        order.extend(0..len as u64);
        let (kind, keys) = (types.layout(types.item(keys_type)).slots[0], &self.heap[keys].slots);
        // Ties go by index, so a sort that needs no buffer is stable too.
        order.sort_unstable_by(|&a, &b| {
            compare(&self.heap, kind, keys[a as usize], keys[b as usize]).then(a.cmp(&b))
        });
        self.heap.work += len * (len.max(1).ilog2() as usize) * 16;
        let sorted = self.heap.build(types, ty, |heap, sorted| {
            let mut order = order.iter().map(|&at| at as usize);
            order.try_for_each(|at| heap.extend(types, sorted, list, at..at + 1))
        });
        self.scratch.slots = order;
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
