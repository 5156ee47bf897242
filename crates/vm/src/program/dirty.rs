//! Where an entity's dirty bits lie. Each key has one, which says that play has written it.
//!
//! The slot after `origin` holds those of the built-in keys and of the first keys, so that a store
//! instruction can set one from a mask of its own. The rest follow the entity's last key.

use super::{Home, PROMPT_SLOTS, Schema};
use crate::value::ClassId;

/// The slot of every entity that holds its first 64 dirty bits.
pub const DIRTY_SLOT: u8 = 3;

/// Bits of [`DIRTY_SLOT`]. An instruction has room for no more beside a constant.
pub type DirtyMask = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DirtyBit(u32);

impl From<Home> for DirtyBit {
    #[inline]
    fn from(home: Home) -> Self {
        Self(match home {
            Home::Slot(at) if at < DirtyMask::BITS => at,
            Home::Builtin(key) => DirtyMask::BITS + key as u32,
            Home::Slot(at) => DirtyMask::BITS + at,
        })
    }
}

impl DirtyBit {
    /// `None` if a store cannot set this bit itself.
    pub fn mask(self) -> Option<DirtyMask> {
        DirtyMask::checked_shl(1, self.0)
    }

    /// Its slot in an entity, and its mask there. Few bits need to ask for the entity's class.
    #[inline(always)]
    pub fn place(self, schema: &Schema, class: impl FnOnce() -> ClassId) -> (u32, u64) {
        let slot = match self.0 / u64::BITS {
            0 => DIRTY_SLOT.into(),
            word => schema.end_of_keys(class()) + word - 1,
        };
        (slot, 1 << (self.0 % u64::BITS))
    }
}

impl Schema {
    #[inline]
    fn end_of_keys(&self, class: ClassId) -> u32 {
        self.classes[class].size + if class == ClassId::WORLD { PROMPT_SLOTS } else { 0 }
    }

    /// All that an entity takes in the arena.
    pub fn entity_slots(&self, class: ClassId) -> u32 {
        let end = self.end_of_keys(class);
        end + (DirtyMask::BITS + end).div_ceil(u64::BITS) - 1
    }
}
