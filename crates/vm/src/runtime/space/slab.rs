//! A vector whose places are used again, so that steady coming and going allocates nothing.

use std::ops::{Index, IndexMut};

/// The id of no item.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Slab<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { items: vec![], free: vec![] }
    }
}

impl<T> Slab<T> {
    pub fn insert(&mut self, item: T) -> u32 {
        if let Some(id) = self.free.pop() {
            self[id] = item;
            return id;
        }
        self.items.push(item);
        self.free.reserve(self.items.capacity());
        self.items.len() as u32 - 1
    }

    /// The item stays readable until its place is taken.
    pub fn release(&mut self, id: u32) {
        self.free.push(id);
    }

    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    /// Asks the processor for the start of an item, without waiting for it.
    #[inline(always)]
    pub fn prefetch(&self, id: u32) {
        prefetch_index::prefetch_index(&self.items, id as usize);
    }

    /// Every id given so far, released or not.
    pub fn ids(&self) -> std::ops::Range<u32> {
        0..self.items.len() as u32
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: u32) -> &T {
        &self.items[id as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut T {
        &mut self.items[id as usize]
    }
}
