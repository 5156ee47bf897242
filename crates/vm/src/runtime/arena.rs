//! Every entity's keys, end to end.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use prefetch_index::prefetch_index;

use crate::program::{DIRTY_SLOT, WINDOW};

/// It is a slice of slots with spare ones after it, so that the keys of any entity can be seen
/// through a window of a fixed size, which needs no bounds checks.
#[derive(Clone, Debug)]
pub struct Arena {
    slots: Vec<u64>,
    len: usize,
}

impl Default for Arena {
    fn default() -> Self {
        Self { slots: vec![0; WINDOW], len: 0 }
    }
}

impl Arena {
    /// Adds slots of any value, and says where they start.
    pub fn grow(&mut self, count: usize) -> usize {
        self.len += count;
        self.slots.resize(self.slots.len().max(self.len + WINDOW), 0);
        self.len - count
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// With the spare slots, as is the next.
    #[inline]
    pub fn all(&self) -> &[u64] {
        &self.slots
    }

    #[inline]
    pub fn cells(&mut self) -> &[Cell<u64>] {
        Cell::from_mut(&mut self.slots[..]).as_slice_of_cells()
    }
}

/// Asks the processor for the first keys of an entity, without waiting for them.
#[inline(always)]
pub fn prefetch_keys<Slot>(arena: &[Slot], start: u32) {
    prefetch_index(arena, start as usize);
    prefetch_index(arena, start as usize + 7);
}

/// The same for just the first few after `origin`, which most handlers leave alone.
#[inline(always)]
pub fn prefetch_own_keys<Slot>(arena: &[Slot], start: u32) {
    prefetch_index(arena, start as usize + usize::from(DIRTY_SLOT));
    prefetch_index(arena, start as usize + usize::from(DIRTY_SLOT) + 3);
}

impl Deref for Arena {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.slots[..self.len]
    }
}

impl DerefMut for Arena {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.slots[..self.len]
    }
}
