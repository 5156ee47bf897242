//! Strings, lists and maps: counted, and copied when a shared one is written.

use std::ops::Range;

use hashbrown::HashTable;

use super::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::value::change::KeyKind;
use crate::value::{ClassId, TypeId, Types, Vec3};

/// An index into the heap. Zero is the empty string, list and map, and is not counted.
pub type Ref = u64;

/// A freed object keeps buffers up to this many bytes, for the next one to use.
const KEPT_BUFFER: usize = 512;
/// What an object counts as without its contents, on every platform.
const OBJECT_SIZE: usize = 72;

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
    reading: Option<Box<Reading>>,
}

/// What a string was last read as by `change`. It only saves time, and an edit forgets it.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Unread,
    /// The name of a key, which lies this many slots into any entity of the class.
    Key {
        class: ClassId,
        at: u32,
        kind: KeyKind,
    },
    Int(i64),
    Float(f64),
    Vec3(Vec3),
}

impl Object {
    #[inline]
    fn size(&self) -> usize {
        OBJECT_SIZE + self.bytes.len() + self.slots.len() * 8
    }

    #[inline]
    pub fn reading(&self) -> &Reading {
        self.reading.as_deref().unwrap_or(&Reading::Unread)
    }

    pub fn set_reading(&mut self, reading: Reading) {
        **self.reading.get_or_insert_with(|| Box::new(reading)) = reading;
    }

    #[inline]
    fn set_len(&mut self, len: usize) {
        self.len = len;
        if let Some(reading) = &mut self.reading {
            **reading = Reading::Unread;
        }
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

    #[inline(always)]
    pub fn same_text(&self, a: Ref, b: Ref) -> bool {
        a == b || self.text(a) == self.text(b)
    }

    #[inline]
    pub fn retain(&mut self, object: Ref) {
        if object != 0 {
            self[object].count += 1;
        }
    }

    #[inline(always)]
    pub fn release(&mut self, types: &Types, object: Ref) {
        let Object { count, ty, .. } = &mut self[object];
        match *count {
            1 if *ty == TypeId::TEXT => self.free_text(object),
            1 => self.free_collection(types, object),
            _ => *count = count.saturating_sub(1),
        }
    }

    /// The same for a string.
    #[inline(always)]
    pub fn release_text(&mut self, text: Ref) {
        match &mut self[text].count {
            1 => self.free_text(text),
            count => *count = count.saturating_sub(1),
        }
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

    #[inline(never)]
    fn free_text(&mut self, text: Ref) {
        self.clear_text(text);
        self.vacate(text, true);
    }

    #[inline(never)]
    fn free_collection(&mut self, types: &Types, object: Ref) {
        self.clear_collection(types, object);
        self.vacate(object, false);
    }

    #[inline(always)]
    fn vacate(&mut self, object: Ref, is_text: bool) {
        self.size -= OBJECT_SIZE;
        let Object { count, bytes, slots, .. } = &mut self[object];
        *count = 0;
        if bytes.capacity() + slots.capacity() * 8 > KEPT_BUFFER {
            self.drop_buffers(object);
        }
        self.vacant[usize::from(is_text)].push(object);
    }

    #[cold]
    fn drop_buffers(&mut self, object: Ref) {
        self[object] = Object::default();
    }

    /// Trades one reference to an object for one to an empty object, which keeps its buffers if
    /// it can.
    pub fn emptied(&mut self, types: &Types, object: Ref) -> Ref {
        if self[object].count != 1 {
            self.release(types, object);
            return 0;
        }
        match self[object].ty {
            TypeId::TEXT => self.clear_text(object),
            _ => self.clear_collection(types, object),
        }
        object
    }

    #[inline(always)]
    fn clear_text(&mut self, text: Ref) {
        let object = &mut self.objects[text as usize];
        self.size -= object.bytes.len();
        object.bytes.clear();
        object.set_len(0);
    }

    #[inline(always)]
    fn clear_collection(&mut self, types: &Types, object: Ref) {
        if self[object].ty == TypeId::TEXT_LIST {
            self.release_texts(object);
        } else {
            self.each_child(types, object, 0, |heap, child| heap.release(types, child));
        }
        let Object { len, slots, index, .. } = &mut self.objects[object as usize];
        self.size -= slots.len() * 8;
        *len = 0;
        slots.clear();
        if let Some(index) = index {
            index.clear();
        }
    }

    /// Lists of strings come and go so often that they get a loop of their own.
    #[inline(always)]
    fn release_texts(&mut self, list: Ref) {
        let texts = std::mem::take(&mut self[list].slots);
        for &text in &texts {
            match &mut self[text].count {
                1 => {
                    self.clear_text(text);
                    self.vacate(text, true);
                }
                count => *count = count.saturating_sub(1),
            }
        }
        self[list].slots = texts;
    }

    /// Visits the references in a list's or map's slots from `start` on.
    #[inline(always)]
    fn each_child(
        &mut self,
        types: &Types,
        object: Ref,
        start: usize,
        visit: impl Fn(&mut Self, Ref),
    ) {
        let layout = types.layout(self[object].ty);
        for &at in &layout.inner_references {
            let mut next = start + usize::from(at);
            while let Some(&child) = self[object].slots.get(next) {
                visit(self, child);
                next += layout.stride;
            }
        }
    }

    /// An empty string, list or map, with one reference.
    #[inline(always)]
    pub fn allocate(&mut self, ty: TypeId) -> Result<Ref> {
        self.charge(OBJECT_SIZE)?;
        Ok(self.allocate_charged(ty))
    }

    #[inline(always)]
    fn allocate_charged(&mut self, ty: TypeId) -> Ref {
        let vacant = self.vacant[usize::from(ty == TypeId::TEXT)].pop();
        let object = vacant.unwrap_or_else(|| self.add_object());
        (self[object].count, self[object].ty) = (1, ty);
        object
    }

    #[cold]
    fn add_object(&mut self) -> Ref {
        self.objects.push(Object::default());
        self.objects.len() as Ref - 1
    }

    #[inline(always)]
    pub fn is_unshared(&self, object: Ref) -> bool {
        self[object].count == 1
    }

    /// Trades one reference to an object for one to an equal object that is not shared.
    #[inline(always)]
    pub fn unshare(&mut self, types: &Types, object: Ref, ty: TypeId) -> Result<Ref> {
        match self[object].count {
            0 => self.allocate(ty),
            1 => Ok(object),
            _ => self.copy(types, object, ty),
        }
    }

    #[inline(never)]
    fn copy(&mut self, types: &Types, object: Ref, ty: TypeId) -> Result<Ref> {
        self.charge(self[object].size())?;
        let copy = self.allocate_charged(ty);
        let [from, to] = self.pair(object, copy);
        to.bytes.extend_from_slice(&from.bytes);
        to.slots.extend_from_slice(&from.slots);
        to.index.clone_from(&from.index);
        to.len = from.len;
        from.count -= 1;
        self.each_child(types, copy, 0, Self::retain);
        Ok(copy)
    }

    fn pair(&mut self, a: Ref, b: Ref) -> [&mut Object; 2] {
        self.objects.get_disjoint_mut([a as usize, b as usize]).expect("two different objects")
    }

    #[inline(always)]
    pub fn new_text(&mut self, bytes: &[u8]) -> Result<Ref> {
        if !bytes.is_empty() {
            self.fit_string(bytes.len())?;
            self.charge(OBJECT_SIZE + bytes.len())?;
        }
        Ok(self.charged_text(bytes))
    }

    /// For the few strings that a world cannot do without.
    pub fn unlimited_text(&mut self, bytes: &[u8]) -> Ref {
        self.size += OBJECT_SIZE + bytes.len();
        self.charged_text(bytes)
    }

    #[inline(always)]
    fn charged_text(&mut self, bytes: &[u8]) -> Ref {
        if bytes.is_empty() {
            return 0;
        }
        let text = self.allocate_charged(TypeId::TEXT);
        self[text].len = bytes.len();
        append(&mut self[text].bytes, bytes);
        text
    }

    #[inline]
    pub fn fit_string(&self, len: usize) -> Result {
        if len > self.max_string {
            return Err(Fault::limit(Limit::StringSize, "bytes in one string", self.max_string));
        }
        Ok(())
    }

    /// Adds to a string that is not shared. `write` cannot read that one, and must itself refuse to
    /// go far beyond the limits.
    #[inline(always)]
    pub fn write_text(
        &mut self,
        text: Ref,
        write: impl FnOnce(&Self, &mut Vec<u8>) -> Result,
    ) -> Result {
        let mut bytes = std::mem::take(&mut self[text].bytes);
        let before = bytes.len();
        let written = write(self, &mut bytes);
        let added = bytes.len() - before;
        let result = written.and_then(|()| self.grow(text, added, added));
        if result.is_err() {
            bytes.truncate(before);
        }
        self[text].bytes = bytes;
        result
    }

    /// Lends out a string's bytes while other objects are changed. Till then it reads as empty.
    #[inline(always)]
    pub fn with_text<T>(&mut self, text: Ref, read: impl FnOnce(&mut Self, &[u8]) -> T) -> T {
        let bytes = std::mem::take(&mut self[text].bytes);
        let result = read(self, &bytes);
        self[text].bytes = bytes;
        result
    }

    /// Adds to a string that is not shared.
    pub fn push_bytes(&mut self, text: Ref, bytes: &[u8]) -> Result {
        self.grow(text, bytes.len(), bytes.len())?;
        self[text].bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Counts `items` more in an object that is not shared. The caller adds their `bytes`.
    #[inline(always)]
    pub fn grow(&mut self, object: Ref, items: usize, bytes: usize) -> Result {
        let len = self[object].len + items;
        if self[object].ty == TypeId::TEXT {
            self.fit_string(len)?;
        } else if len > self.max_list {
            return Err(Fault::limit(Limit::ListSize, "items in one list or map", self.max_list));
        }
        self.charge(bytes)?;
        self[object].set_len(len);
        Ok(())
    }

    /// Adds a borrowed item to a list that is not shared.
    #[inline(always)]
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
            self.grow(object, part.len(), part.len())?;
            match self.objects.get_disjoint_mut([from as usize, object as usize]) {
                Ok([from, to]) => to.bytes.extend_from_slice(&from.bytes[part]),
                Err(_) => self[object].bytes.extend_from_within(part),
            }
            return Ok(());
        }
        let stride = types.layout(self[object].ty).stride;
        let (start, slots) = (self[object].slots.len(), part.start * stride..part.end * stride);
        self.grow(object, part.len(), slots.len() * 8)?;
        match self.objects.get_disjoint_mut([from as usize, object as usize]) {
            Ok([from, to]) => to.slots.extend_from_slice(&from.slots[slots]),
            Err(_) => self[object].slots.extend_from_within(slots),
        }
        self.each_child(types, object, start, Self::retain);
        Ok(())
    }

    /// Makes a list of one-slot items, which `fill` hands over. They are counted only then, so it
    /// must not make many more than a string has bytes.
    #[inline(always)]
    pub fn build_list(
        &mut self,
        types: &Types,
        ty: TypeId,
        fill: impl FnOnce(&mut Self, &mut Vec<u64>) -> Result,
    ) -> Result<Ref> {
        self.build(types, ty, |heap, list| {
            let mut items = std::mem::take(&mut heap[list].slots);
            let filled =
                fill(heap, &mut items).and_then(|()| heap.grow(list, items.len(), items.len() * 8));
            if filled.is_err() {
                // Freeing the list will refund this.
                heap.size += items.len() * 8;
            }
            heap[list].slots = items;
            filled
        })
    }

    /// Makes an object and fills it. A fault frees it again.
    #[inline(always)]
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

/// Many strings are one byte, which a call of `memcpy` would be slow for.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    match *bytes {
        [byte] => out.push(byte),
        _ => out.extend_from_slice(bytes),
    }
}
