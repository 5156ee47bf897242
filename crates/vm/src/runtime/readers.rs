//! What an entity's record knows of the conditions that read its keys, so that most stores need not
//! look at any.

use crate::program::Tag;

/// Zero if only its own may, and nothing more is known. Else it is [`Self::OTHERS`], or the tag of
/// its only condition above a bit for how that came out last. That one may have ended since.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Readers(u8);

impl Readers {
    /// A condition that it does not own has read it. That stays so.
    pub const OTHERS: Self = Self(u8::MAX);

    #[inline(always)]
    pub fn only(tag: Tag, was_true: bool) -> Self {
        Self(tag.get() << 1 | u8::from(was_true))
    }

    /// For an entity that has got another condition.
    #[inline(always)]
    pub fn without_tag(self) -> Self {
        if self == Self::OTHERS { self } else { Self::default() }
    }

    /// For an entity one of whose conditions has been tested.
    #[inline(always)]
    pub fn note_outcome(&mut self, is_true: bool) {
        if *self != self.without_tag() {
            self.0 = self.0 & !1 | u8::from(is_true);
        }
    }
}
