//! What is known about the condition of a `when` or a `wait until` without running its code.

use std::cell::Cell;
use std::num::NonZero;

use super::{Own, Pc, Program, Topic};

#[derive(Clone, Debug, Default)]
pub struct Test {
    /// The [`Topic::bit`]s of the keys of `self` that it reads itself. Its code does not track those.
    pub own_topics: u32,
    /// Where a `when`'s body starts.
    pub body: Pc,
    /// A *simple* condition is true if all of these hold, unless it `is_negated`. Any other has none.
    pub comparisons: Vec<Comparison>,
    pub is_negated: bool,
    /// Only a [`LikelyCondition`] on keys of `self` has one.
    pub tag: Option<Tag>,
}

/// A number from 1 to [`MAX_TAG`], which fits in an entity's record.
pub type Tag = NonZero<u8>;
pub const MAX_TAG: u8 = 126;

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
        self.accepts[order(a, b, self.is_float)]
    }
}

/// 0, 1 or 2, as `a` is less than `b`, equal to it or greater.
#[inline(always)]
fn order(a: u64, b: u64, is_float: bool) -> usize {
    if is_float {
        let (a, b) = (f64::from_bits(a), f64::from_bits(b));
        usize::from(a >= b) + usize::from(a > b)
    } else {
        usize::from(a as i64 >= b as i64) + usize::from(a as i64 > b as i64)
    }
}

/// A condition that is one comparison of a key, packed into the instruction that follows a store
/// to that key. Its other side is a constant, or another key of the same entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
pub struct LikelyCondition {
    at: Own,
    /// A bit for each [`order`] in which it is true, and then the two below.
    form: u8,
    pub tag: Tag,
    /// The `pc` of its timers.
    pub waiter: Pc,
    other: u64,
}

impl LikelyCondition {
    const IS_FLOAT: u8 = 1 << 3;
    const OTHER_IS_KEY: u8 = 1 << 4;

    /// One for each side of a test that can be packed, with whether that side is a flag.
    pub fn of(test: &Test, tag: Tag, waiter: Pc) -> impl Iterator<Item = (Self, bool)> {
        let key = |term| match term {
            Term::Own(at) => Some((Own::try_from(at).ok()?, false)),
            Term::Flag { at, topic } if topic == Topic(at) => Some((at.try_into().ok()?, true)),
            Term::Flag { .. } | Term::Number(_) => None,
        };
        [0, 1].into_iter().filter_map(move |side| {
            let [Comparison { terms, is_float, accepts }] = test.comparisons[..] else {
                return None;
            };
            let (at, is_flag) = key(terms[side])?;
            let (other, kind) = match terms[1 - side] {
                Term::Number(constant) => (constant, 0),
                term => (key(term).filter(|it| it.1 == is_flag)?.0.into(), Self::OTHER_IS_KEY),
            };
            let is_true = |&order: &usize| accepts[order.abs_diff(2 * side)] != test.is_negated;
            let orders: u8 = (0..3).filter(is_true).map(|order| 1 << order).sum();
            let form = orders | kind | if is_float { Self::IS_FLOAT } else { 0 };
            Some((Self { at, form, tag, waiter, other }, is_flag))
        })
    }

    #[inline(always)]
    pub fn topic(&self) -> Topic {
        Topic(self.at.into())
    }

    #[inline(always)]
    pub fn holds(&self, key: impl Fn(Own) -> u64) -> bool {
        let other =
            if self.form & Self::OTHER_IS_KEY == 0 { self.other } else { key(self.other as Own) };
        self.form >> order(key(self.at), other, self.form & Self::IS_FLOAT != 0) & 1 != 0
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
