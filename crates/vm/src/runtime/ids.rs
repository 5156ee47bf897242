//! How the parts of a world refer to each other, without needing to know each other.

use crate::id::define_id;

/// An entity's id plus one, above its index in the table. So handles sort in order of creation,
/// none is ever used twice, and zero is `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub u64);

impl Handle {
    pub const NONE: Self = Self(0);
    pub const WORLD: Self = Self(1 << 32);
    /// What a free record holds. No value is ever equal to it.
    pub(super) const VACANT: Self = Self(u64::MAX);
    /// The last id leaves room for that.
    pub const MAX_ID: u32 = u32::MAX - 2;

    /// One that reads as removed. Its index is that of `world`, which no other entity ever has.
    pub fn of_removed(id: u32) -> Self {
        Self((u64::from(id) + 1) << 32)
    }

    #[inline]
    pub fn id(self) -> u32 {
        ((self.0 >> 32) as u32).wrapping_sub(1)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

define_id!(NameId);

impl NameId {
    pub const EMPTY: Self = Self(0);
    pub const ACTIVATOR: Self = Self(1);
    pub const CALLER: Self = Self(2);
    pub const SELF: Self = Self(3);
}

define_id!(TimerId);

impl TimerId {
    /// The first timer is a dummy that ends every list, so unlinking needs few tests.
    pub const NONE: Self = Self(0);
}
