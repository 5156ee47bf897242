//! Strings, lists and maps: counted, and copied when a shared one is written.

use std::ops::{Range, RangeBounds};
use std::slice::SliceIndex;

use hashbrown::HashTable;

use super::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::value::{Type, TypeId, Types};

/// An index into the heap. Zero is the empty string, list and map, and is not counted.
pub type Ref = u64;

/// A freed object keeps buffers up to this many bytes, for the next one to use.
const KEPT_BUFFER: usize = 512;

#[derive(Clone, Debug, Default)]
pub struct Object {
    count: u32,
    ty: TypeId,
    /// Bytes, items or entries.
    pub len: usize,
    bytes: Vec<u8>,
    /// A list's items, or a map's entries.
    pub slots: Vec<u64>,
    /// Where each of a map's entries starts.
    pub index: Option<Box<HashTable<usize>>>,
}

impl Object {
    fn size(&self) -> usize {
        size_of::<Self>() + self.bytes.len() + self.slots.len() * 8
    }
}

#[derive(Clone, Debug)]
pub struct Heap {
    objects: Vec<Object>,
    /// Lists and maps, then strings: each kind has buffers that the other could not use.
    vacant: [Vec<Ref>; 2],
    size: usize,
    /// Bytes copied or scanned since they were last charged to the step budget.
    pub work: usize,
    max_size: usize,
    max_string: usize,
    max_list: usize,
}

impl std::ops::Index<Ref> for Heap {
    type Output = Object;

    #[inline]
    fn index(&self, object: Ref) -> &Object {
        &self.objects[object as usize]
    }
}

impl std::ops::IndexMut<Ref> for Heap {
    #[inline]
    fn index_mut(&mut self, object: Ref) -> &mut Object {
        &mut self.objects[object as usize]
    }
}

impl Heap {
    pub fn new(limits: &Limits) -> Self {
        Self {
            objects: vec![Object::default()],
            vacant: Default::default(),
            size: 0,
            work: 0,
            max_size: limits.heap_size,
            max_string: limits.string_size,
            max_list: limits.list_size,
        }
    }

    /// In bytes, with all else that has been charged.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result {
        if self.size + bytes > self.max_size {
            let what = "bytes in keys, strings, lists and maps";
            return Err(Fault::limit(Limit::HeapSize, what, self.max_size));
        }
        self.size += bytes;
        self.work += bytes;
        Ok(())
    }

    #[inline]
    pub fn refund(&mut self, bytes: usize) {
        self.size -= bytes;
    }

    #[inline]
    pub fn text(&self, text: Ref) -> &[u8] {
        &self[text].bytes
    }

    /// Most strings that differ do so in their length or their last byte, which takes no call to see.
    #[inline]
    pub fn same_text(&self, a: Ref, b: Ref) -> bool {
        let (ours, theirs) = (self.text(a), self.text(b));
        a == b || ours.len() == theirs.len() && ours.last() == theirs.last() && ours == theirs
    }

    #[inline]
    pub fn retain(&mut self, object: Ref) {
        if object != 0 {
            self[object].count += 1;
        }
    }

    #[inline]
    pub fn release(&mut self, types: &Types, object: Ref) {
        if object != 0 {
            self[object].count -= 1;
            if self[object].count == 0 {
                self.free(types, object);
            }
        }
    }

    /// The same, unless that would free it. Says whether it did.
    #[inline(always)]
    pub fn release_shared(&mut self, object: Ref) -> bool {
        let count = &mut self[object].count;
        let is_last = *count == 1;
        *count -= u32::from(*count > 1);
        !is_last
    }

    /// Retains all that a value refers to.
    #[inline]
    pub fn retain_value(&mut self, types: &Types, ty: TypeId, slots: &[u64]) {
        for &at in &types.layout(ty).references {
            self.retain(slots[usize::from(at)]);
        }
    }

    #[inline]
    pub fn release_value(&mut self, types: &Types, ty: TypeId, slots: &[u64]) {
        for &at in &types.layout(ty).references {
            self.release(types, slots[usize::from(at)]);
        }
    }

    fn free(&mut self, types: &Types, object: Ref) {
        self.clear(types, object);
        self.size -= size_of::<Object>();
        let Object { bytes, slots, ty, .. } = &mut self[object];
        let is_text = *ty == TypeId::TEXT;
        if bytes.capacity() + slots.capacity() * 8 > KEPT_BUFFER {
            self[object] = Object::default();
        }
        self.vacant[usize::from(is_text)].push(object);
    }

    /// Trades one reference to an object for one to an empty object, which keeps its buffers if
    /// it can.
    pub fn emptied(&mut self, types: &Types, object: Ref) -> Ref {
        if self[object].count == 1 {
            self.clear(types, object);
            return object;
        }
        self.release(types, object);
        0
    }

    fn clear(&mut self, types: &Types, object: Ref) {
        self.size -= self[object].size() - size_of::<Object>();
        if !self[object].slots.is_empty() {
            self.each_child(types, object, 0, |heap, child| heap.release(types, child));
            self[object].slots.clear();
        }
        let Object { len, bytes, index, .. } = &mut self[object];
        *len = 0;
        bytes.clear();
        if let Some(index) = index {
            index.clear();
        }
    }

    /// Visits the references in a list's or map's slots from `start` on.
    fn each_child(
        &mut self,
        types: &Types,
        object: Ref,
        start: usize,
        visit: impl Fn(&mut Self, Ref),
    ) {
        let (parts, stride) = match types[self[object].ty] {
            Type::List(item) => ([(0, item), (0, TypeId::VOID)], types.size(item)),
            Type::Map(key, value) => {
                let value_at = 1 + types.size(key);
                ([(1, key), (value_at, value)], value_at + types.size(value))
            }
            _ => return,
        };
        for (skip, ty) in parts {
            for &at in &types.layout(ty).references {
                let mut next = start + skip + usize::from(at);
                while let Some(&child) = self[object].slots.get(next) {
                    visit(self, child);
                    next += stride;
                }
            }
        }
    }

    /// An empty string, list or map, with one reference.
    #[inline]
    pub fn allocate(&mut self, ty: TypeId) -> Result<Ref> {
        self.charge(size_of::<Object>())?;
        Ok(self.allocate_charged(ty))
    }

    #[inline]
    fn allocate_charged(&mut self, ty: TypeId) -> Ref {
        let object = self.vacant[usize::from(ty == TypeId::TEXT)].pop().unwrap_or_else(|| {
            self.objects.push(Object::default());
            self.objects.len() as Ref - 1
        });
        (self[object].count, self[object].ty) = (1, ty);
        object
    }

    /// Trades one reference to an object for one to an equal object that is not shared.
    #[inline]
    pub fn unshare(&mut self, types: &Types, object: Ref, ty: TypeId) -> Result<Ref> {
        if self[object].count == 1 { Ok(object) } else { self.copy(types, object, ty) }
    }

    fn copy(&mut self, types: &Types, object: Ref, ty: TypeId) -> Result<Ref> {
        self.charge(self[object].size())?;
        let copy = self.allocate_charged(ty);
        if object != 0 {
            let [from, to] = self.pair(object, copy);
            to.bytes.extend_from_slice(&from.bytes);
            to.slots.extend_from_slice(&from.slots);
            to.index.clone_from(&from.index);
            to.len = from.len;
            from.count -= 1;
            self.each_child(types, copy, 0, Self::retain);
        }
        Ok(copy)
    }

    fn pair(&mut self, a: Ref, b: Ref) -> [&mut Object; 2] {
        self.objects.get_disjoint_mut([a as usize, b as usize]).expect("two different objects")
    }

    pub fn new_text(&mut self, bytes: &[u8]) -> Result<Ref> {
        if !bytes.is_empty() {
            self.fit_string(bytes.len())?;
            self.charge(size_of::<Object>() + bytes.len())?;
        }
        Ok(self.charged_text(bytes))
    }

    /// For the few strings that a world cannot do without.
    pub fn unlimited_text(&mut self, bytes: &[u8]) -> Ref {
        self.size += size_of::<Object>() + bytes.len();
        self.charged_text(bytes)
    }

    fn charged_text(&mut self, bytes: &[u8]) -> Ref {
        if bytes.is_empty() {
            return 0;
        }
        let text = self.allocate_charged(TypeId::TEXT);
        self[text].bytes.extend_from_slice(bytes);
        self[text].len = bytes.len();
        text
    }

    pub fn fit_string(&self, len: usize) -> Result {
        if len > self.max_string {
            return Err(Fault::limit(Limit::StringSize, "bytes in one string", self.max_string));
        }
        Ok(())
    }

    /// Adds to a string that is not shared.
    #[inline]
    pub fn push_bytes(&mut self, text: Ref, bytes: &[u8]) -> Result {
        self.grow(text, bytes.len(), bytes.len())?;
        self[text].bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// The same for a part of another string, which may be the same object.
    #[inline]
    pub fn push_text<R>(&mut self, text: Ref, from: Ref, part: R) -> Result
    where
        R: SliceIndex<[u8], Output = [u8]> + RangeBounds<usize> + Clone,
    {
        let len = self.text(from)[part.clone()].len();
        self.grow(text, len, len)?;
        match self.objects.get_disjoint_mut([from as usize, text as usize]) {
            Ok([from, to]) => to.bytes.extend_from_slice(&from.bytes[part]),
            Err(_) => self[text].bytes.extend_from_within(part),
        }
        Ok(())
    }

    /// Counts `items` more in an object that is not shared. The caller adds their `bytes`.
    #[inline]
    pub fn grow(&mut self, object: Ref, items: usize, bytes: usize) -> Result {
        let len = self[object].len + items;
        if self[object].ty == TypeId::TEXT {
            self.fit_string(len)?;
        } else if len > self.max_list {
            return Err(Fault::limit(Limit::ListSize, "items in one list or map", self.max_list));
        }
        self.charge(bytes)?;
        self[object].len = len;
        Ok(())
    }

    /// Adds a borrowed item to a list that is not shared.
    #[inline]
    pub fn push(&mut self, types: &Types, list: Ref, ty: TypeId, item: &[u64]) -> Result {
        self.grow(list, 1, item.len() * 8)?;
        self.retain_value(types, ty, item);
        match item {
            [slot] => self[list].slots.push(*slot),
            _ => self[list].slots.extend_from_slice(item),
        }
        Ok(())
    }

    /// Adds some of a string's bytes, or of a list's items, to one that is not shared. The two
    /// may be the same.
    #[inline]
    pub fn extend(&mut self, types: &Types, object: Ref, from: Ref, part: Range<usize>) -> Result {
        if part.is_empty() {
            return Ok(());
        }
        if self[object].ty == TypeId::TEXT {
            return self.push_text(object, from, part);
        }
        let stride = types.size(types.item(self[object].ty));
        let (start, slots) = (self[object].slots.len(), part.start * stride..part.end * stride);
        self.grow(object, part.len(), slots.len() * 8)?;
        match self.objects.get_disjoint_mut([from as usize, object as usize]) {
            Ok([from, to]) => to.slots.extend_from_slice(&from.slots[slots]),
            Err(_) => self[object].slots.extend_from_within(slots),
        }
        self.each_child(types, object, start, Self::retain);
        Ok(())
    }

    /// Makes an object and fills it. A fault frees it again.
    pub fn build(
        &mut self,
        types: &Types,
        ty: TypeId,
        fill: impl FnOnce(&mut Self, Ref) -> Result,
    ) -> Result<Ref> {
        let object = self.allocate(ty)?;
        fill(self, object).inspect_err(|_| self.release(types, object))?;
        Ok(object)
    }
}
