//! What is known about the condition of a `when` or a `wait until` without running its code.

use std::cell::Cell;

use super::{Pc, Program, Topic};

#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The [`Topic::bit`]s of the keys of `self` that it reads itself. Its code does not track those.
    pub own_topics: u32,
    /// Where a `when`'s body starts.
    pub body: Pc,
    /// A *simple* condition is true if all of these hold, unless it `is_negated`. Any other has none.
    pub comparisons: Vec<Comparison>,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub terms: [Term; 2],
    pub is_float: bool,
    /// Whether it holds when the first term is less than the second, equal to it, and greater.
    pub accepts: [bool; 3],
}

/// One slot, which nothing can keep from being read.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Number(u64),
    /// By its offset in `self`.
    Own(u32),
    Flag {
        at: u32,
        topic: Topic,
    },
}

impl Term {
    #[inline(always)]
    fn read(self, arena: &[Cell<u64>], keys: u32) -> u64 {
        match self {
            Self::Number(slot) => slot,
            Self::Own(at) => arena[(keys + at) as usize].get(),
            Self::Flag { at, .. } => arena[at as usize].get(),
        }
    }
}

impl Comparison {
    #[inline(always)]
    fn holds(&self, arena: &[Cell<u64>], keys: u32) -> bool {
        let (a, b) = (self.terms[0].read(arena, keys), self.terms[1].read(arena, keys));
        let order = if self.is_float {
            let (a, b) = (f64::from_bits(a), f64::from_bits(b));
            usize::from(a >= b) + usize::from(a > b)
        } else {
            ((a as i64).cmp(&(b as i64)) as isize + 1) as usize
        };
        self.accepts[order]
    }
}

#[inline(never)]
fn all_hold(comparisons: &[Comparison], arena: &[Cell<u64>], keys: u32) -> bool {
    comparisons.iter().all(|comparison| comparison.holds(arena, keys))
}

impl Test {
    /// How a simple condition comes out, for the entity whose keys start at `keys`.
    #[inline(always)]
    pub fn outcome(&self, arena: &[Cell<u64>], keys: u32) -> Option<bool> {
        let all_hold = match &self.comparisons[..] {
            [only] => only.holds(arena, keys),
            [] => return None,
            several => all_hold(several, arena, keys),
        };
        Some(all_hold != self.is_negated)
    }

    /// Those that a simple condition compares.
    pub fn flags(&self) -> impl Iterator<Item = Topic> {
        let terms = self.comparisons.iter().flat_map(|comparison| comparison.terms);
        terms
            .filter_map(|term| if let Term::Flag { topic, .. } = term { Some(topic) } else { None })
    }
}

impl Program {
    /// That of the condition which waits just before `pc`.
    #[inline(always)]
    pub fn test_before(&self, pc: Pc) -> &Test {
        &self.tests[self.sites[pc as usize - 1].test as usize]
    }
}
