//! The pairs that overlap, and which side of each has been told so.

use super::slab::{NONE, Slab};

/// One side of a contact. The two ends of a contact have ids that differ only in the lowest bit.
#[derive(Clone, Copy, Debug)]
pub struct End {
    pub body: u32,
    /// Whether this side has had its enter, and not yet its exit.
    pub is_inside: bool,
    /// False once the pair has parted, while the contact waits for its exits.
    pub is_touching: bool,
    /// The neighbours in the list of this body's ends.
    next: u32,
    previous: u32,
}

/// Linked lists in one pool, so that neither a first contact nor a crowd costs more.
#[derive(Clone, Debug, Default)]
pub struct Contacts {
    pairs: Slab<[End; 2]>,
    /// The first end of each body.
    heads: Vec<u32>,
}

impl Contacts {
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Makes room for a body. It has no contacts.
    pub fn admit(&mut self, body: u32) {
        self.heads.resize(self.heads.len().max(body as usize + 1), NONE);
    }

    /// Gives the end of `a`.
    pub fn add(&mut self, a: u32, b: u32, is_inside: bool) -> u32 {
        let new = |body| {
            let next = self.heads[body as usize];
            End { body, is_inside, is_touching: true, next, previous: NONE }
        };
        let first = self.pairs.insert([new(a), new(b)]) * 2;
        for id in [first, first ^ 1] {
            let End { body, next, .. } = self[id];
            self.heads[body as usize] = id;
            if next != NONE {
                self[next].previous = id;
            }
        }
        first
    }

    /// Marks a pair as no longer touching, and forgets it if neither side is owed an exit.
    pub fn part(&mut self, end: u32) {
        let is_owed = self[end].is_inside || self[end ^ 1].is_inside;
        for id in [end, end ^ 1] {
            self[id].is_touching = false;
            if !is_owed {
                self.unlink(id);
            }
        }
        if !is_owed {
            self.pairs.release(end / 2);
        }
    }

    /// Forgets a pair, whatever it is owed.
    pub fn forget(&mut self, end: u32) {
        self[end].is_inside = false;
        self[end ^ 1].is_inside = false;
        self.part(end);
    }

    pub fn is_alone(&self, body: u32) -> bool {
        self.heads[body as usize] == NONE
    }

    /// Walks the ends of a body without borrowing, so the current one may be parted.
    #[inline]
    pub fn walk(&self, body: u32) -> Walk {
        Walk(self.heads[body as usize])
    }

    /// One end of each pair that either side knows of.
    pub fn known(&self) -> impl Iterator<Item = u32> {
        let is_known = |pair: &u32| self.pairs[*pair].iter().any(|end| end.is_inside);
        self.pairs.ids().filter(is_known).map(|pair| pair * 2)
    }

    fn unlink(&mut self, id: u32) {
        let End { body, next, previous, .. } = self[id];
        if next != NONE {
            self[next].previous = previous;
        }
        if previous != NONE {
            self[previous].next = next;
        } else {
            self.heads[body as usize] = next;
        }
    }
}

pub struct Walk(u32);

impl Walk {
    #[inline]
    pub fn next(&mut self, contacts: &Contacts) -> Option<u32> {
        (self.0 != NONE).then(|| {
            let next = contacts[self.0].next;
            std::mem::replace(&mut self.0, next)
        })
    }
}

impl std::ops::Index<u32> for Contacts {
    type Output = End;

    #[inline]
    fn index(&self, end: u32) -> &End {
        &self.pairs[end / 2][end as usize & 1]
    }
}

impl std::ops::IndexMut<u32> for Contacts {
    #[inline]
    fn index_mut(&mut self, end: u32) -> &mut End {
        &mut self.pairs[end / 2][end as usize & 1]
    }
}
