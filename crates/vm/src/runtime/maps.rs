//! Maps on the heap. An entry is its hash, its key and its value, in the order of insertion. One
//! that has been removed is all zeros, until such gaps are most of the map.

use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::FxHasher;

use super::fault::Result;
use super::heap::{Heap, Ref};
use crate::value::{Slot, Type, TypeId, Types};

#[derive(Clone, Copy)]
pub struct MapType<'a> {
    types: &'a Types,
    pub key: TypeId,
    pub value: TypeId,
    key_slots: &'a [Slot],
    stride: usize,
}

impl<'a> MapType<'a> {
    #[inline(always)]
    pub fn new(types: &'a Types, map: TypeId) -> Self {
        let (key, value) =
            if let Type::Map(key, value) = types[map] { (key, value) } else { (map, map) };
        let key_slots = &types.layout(key).slots;
        Self { types, key, value, key_slots, stride: types.layout(map).stride }
    }

    /// Only for a map whose keys and values take one slot each, and whose values own nothing.
    #[inline(always)]
    pub fn narrow(types: &'a Types, map: TypeId) -> Option<Self> {
        let Type::Map(key, value) = types[map] else { return None };
        let (key_slots @ [_], [Slot::Int | Slot::Float | Slot::Name | Slot::Entity]) =
            (&types.layout(key).slots[..], &types.layout(value).slots[..])
        else {
            return None;
        };
        Some(Self { types, key, value, key_slots, stride: 3 })
    }

    /// The slots of the key of the entry that starts at `entry`.
    #[inline(always)]
    pub fn key_at(&self, entry: usize) -> Range<usize> {
        entry + 1..entry + 1 + self.key_slots.len()
    }

    #[inline(always)]
    pub fn value_at(&self, entry: usize) -> Range<usize> {
        self.key_at(entry).end..entry + self.stride
    }

    /// Where each entry starts.
    pub fn entries(self, slots: &[u64]) -> impl Iterator<Item = usize> {
        (0..slots.len()).step_by(self.stride).filter(|&entry| slots[entry] != 0)
    }
}

/// The two zeros of a float are one key.
fn canonical(kind: Slot, slot: u64) -> u64 {
    if kind == Slot::Float { (f64::from_bits(slot) + 0.0).to_bits() } else { slot }
}

impl Heap {
    /// Never zero. The table takes its top and bottom bits, so one in the middle is set.
    #[inline(always)]
    fn hash(&self, ty: MapType, key: &[u64], work: &mut usize) -> u64 {
        let mut hasher = FxHasher::default();
        if ty.key == TypeId::TEXT {
            *work += self.text(key[0]).len();
            hasher.write(self.text(key[0]));
        } else {
            for (&kind, &slot) in ty.key_slots.iter().zip(key) {
                hasher.write_u64(canonical(kind, slot));
            }
        }
        hasher.finish() | 1 << 40
    }

    /// Where the entry for a key starts. `key` may run on past the key's own slots. The bytes
    /// that it reads are added to `work`.
    #[inline(always)]
    pub fn find_entry(
        &self,
        map: Ref,
        ty: MapType,
        key: &[u64],
        work: &mut usize,
    ) -> Option<usize> {
        self.find_hashed(map, ty, key, self.hash(ty, key, work))
    }

    /// A key is a string, or else holds none.
    #[inline(always)]
    fn find_hashed(&self, map: Ref, ty: MapType, key: &[u64], hash: u64) -> Option<usize> {
        let slots = &self[map].slots;
        for &entry in self[map].index.as_ref()?.iter_hash(hash) {
            let is_it = slots[entry] == hash
                && if ty.key == TypeId::TEXT {
                    self.same_text(key[0], slots[entry + 1])
                } else {
                    let mut parts = ty.key_slots.iter().zip(key.iter().zip(&slots[entry + 1..]));
                    parts.all(|(&kind, (&a, &b))| canonical(kind, a) == canonical(kind, b))
                };
            if is_it {
                return Some(entry);
            }
        }
        None
    }

    /// The same in a map that is not shared, adding an entry with a zero value if there is none.
    #[inline(always)]
    pub fn find_or_add_entry(&mut self, map: Ref, ty: MapType, key: &[u64]) -> Result<usize> {
        let mut work = 0;
        let hash = self.hash(ty, key, &mut work);
        self.work += work;
        if let Some(entry) = self.find_hashed(map, ty, key, hash) {
            return Ok(entry);
        }
        self.add_entry(map, ty, key, hash)
    }

    #[inline(never)]
    fn add_entry(&mut self, map: Ref, ty: MapType, key: &[u64], hash: u64) -> Result<usize> {
        self.grow(map, 1, ty.stride * 8)?;
        self.retain_value(ty.types, ty.key, key);
        let object = &mut self[map];
        let entry = object.slots.len();
        object.slots.push(hash);
        object.slots.extend_from_slice(&key[..ty.key_slots.len()]);
        object.slots.resize(entry + ty.stride, 0);
        let index = object.index.get_or_insert_default();
        index.insert_unique(hash, entry, |&entry| object.slots[entry]);
        Ok(entry)
    }

    /// Removes an entry from a map that is not shared. The caller has taken over its value.
    pub fn remove_entry(&mut self, map: Ref, ty: MapType, entry: usize) {
        for &at in &ty.types.layout(ty.key).references {
            self.release(ty.types, self[map].slots[entry + 1 + usize::from(at)]);
        }
        let object = &mut self[map];
        let index = object.index.get_or_insert_default();
        if let Ok(found) = index.find_entry(object.slots[entry], |&other| other == entry) {
            found.remove();
        }
        object.slots[entry..entry + ty.stride].fill(0);
        object.len -= 1;
        if object.len * ty.stride * 2 < object.slots.len() {
            self.close_gaps(map, ty);
        }
    }

    fn close_gaps(&mut self, map: Ref, ty: MapType) {
        let object = &mut self[map];
        let (slots, index) = (&mut object.slots, object.index.get_or_insert_default());
        index.clear();
        index.shrink_to(object.len * 2 + 8, |_| 0);
        let mut end = 0;
        for entry in (0..slots.len()).step_by(ty.stride) {
            if slots[entry] != 0 {
                slots.copy_within(entry..entry + ty.stride, end);
                index.insert_unique(slots[end], end, |&entry| slots[entry]);
                end += ty.stride;
            }
        }
        let freed = slots.len() - end;
        slots.truncate(end);
        self.refund(freed * 8);
    }
}
