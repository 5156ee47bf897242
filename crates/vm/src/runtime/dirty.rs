//! Which keys play has written. Only saves ask, so a first value sets no bit and no level can tell.

use super::entities::Entity;
use super::{Handle, World};
use crate::program::{DirtyBit, Home, Program};

impl Entity {
    /// The bit's slot in the arena, and its mask there.
    #[inline(always)]
    pub(super) fn dirty_bit(&self, program: &Program, bit: DirtyBit) -> (usize, u64) {
        let (slot, mask) = bit.place(&program.schema, || program.vtables[self.vtable].class);
        ((self.keys + slot) as usize, mask)
    }
}

/// These take an entity that is readable.
impl World {
    #[inline]
    pub(super) fn mark_dirty(&mut self, program: &Program, entity: Handle, key: Home) {
        let (slot, mask) = self.entities[entity].dirty_bit(program, key.into());
        self.arena[slot] |= mask;
    }

    pub fn is_dirty(&self, program: &Program, entity: Handle, key: Home) -> bool {
        let (slot, mask) = self.entities[entity].dirty_bit(program, key.into());
        self.arena[slot] & mask != 0
    }
}
