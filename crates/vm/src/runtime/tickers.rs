//! The entities that have an `OnTick` to run, as bits by rank, so that the rest cost nothing.

use std::hint::cold_path;

use prefetch_index::prefetch_index;

use super::arena::prefetch_keys;
use super::ids::Handle;
use crate::program::{GROUP_REGISTERS, Group, Pc};

/// The settled depth of an entity that has entered no state in this tick.
const SETTLED: u8 = u8::MAX;

const UNKNOWN: usize = usize::MAX;
const NOBODY: usize = UNKNOWN - 1;

/// Fewer tickers in all than this are not worth sorting into groups.
const FEWEST_GROUPED: usize = 16;
/// About so many are sorted at a time, so that their keys stay in the cache until they are resumed.
const MOST_GROUPED: usize = 512;

/// All that it takes to start an entity's `OnTick`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ticker {
    pub entity: Handle,
    pub keys: u32,
    pub pc: Pc,
}

impl Ticker {
    /// The `pc` of one that takes more than a single call.
    pub const IN_BATCH: Pc = 0;
}

/// Tickers that run by group, and not by rank. See `vm/groups.rs`.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// The ranks in each.
    pub members: Vec<Vec<u32>>,
    /// Those that have stopped short of their end: a rank, above a place in `stops`. The last comes first.
    pub stopped: Vec<u64>,
    pub stops: Vec<Stopped>,
    /// Of those that are running together.
    pub registers: Vec<u64>,
}

impl Groups {
    #[inline(always)]
    fn members_mut(&mut self, group: Group) -> &mut Vec<u32> {
        let index = usize::from(group.get());
        if index >= self.members.len() {
            cold_path();
            self.members.resize(index + 1, vec![]);
        }
        &mut self.members[index]
    }
}

#[derive(Clone, Debug)]
pub struct Stopped {
    /// Its `pc` is where it goes on.
    pub ticker: Ticker,
    pub registers: [u64; GROUP_REGISTERS],
}

#[derive(Clone, Debug)]
pub struct Tickers {
    /// By rank, as are the next two. They reach only as far as they have been needed.
    pub all: Vec<Ticker>,
    group_of: Vec<Option<Group>>,
    /// An `OnTick` runs in this tick only if it is written inside fewer states than this.
    settled_depths: Vec<u8>,
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    count: usize,
    /// The rank at which the running phase goes on. All below it have had their turn in this tick.
    cursor: usize,
    /// The first rank from the cursor on, found a turn early so that starting it waits for
    /// nothing. It may also be `NOBODY`, or `UNKNOWN`.
    ahead: usize,
    /// The bits of its word that come after it.
    rest: u64,
    /// `ahead` and `rest` at the start of the phase. It is `UNKNOWN` if there may be groups.
    first: (usize, u64),
    /// The rank from which on entities were spawned in this tick.
    first_new: u32,
    /// The entities whose depth must be reset when the phase ends.
    pub unsettled: Vec<Handle>,
    pub groups: Groups,
}

impl Default for Tickers {
    fn default() -> Self {
        Self {
            all: vec![],
            group_of: vec![],
            settled_depths: vec![],
            words: vec![],
            summary: vec![],
            count: 0,
            cursor: Self::ALL_DONE,
            ahead: UNKNOWN,
            rest: 0,
            first: (UNKNOWN, 0),
            first_new: 0,
            unsettled: vec![],
            groups: Groups::default(),
        }
    }
}

impl Tickers {
    /// The cursor from the end of the phase until the next tick begins.
    const ALL_DONE: usize = usize::MAX;

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.summary.clear();
        (self.count, self.first.0) = (0, UNKNOWN);
    }

    #[inline(always)]
    pub fn set(&mut self, rank: u32, ticker: Option<Ticker>, group: Option<Group>) {
        if rank as usize >= self.cursor {
            self.ahead = UNKNOWN;
        }
        self.set_bit(rank, ticker.is_some());
        if let Some(ticker) = ticker {
            (self.all[rank as usize], self.group_of[rank as usize]) = (ticker, group);
        }
    }

    pub fn get(&self, rank: u32) -> Option<Ticker> {
        let word = self.words.get(rank as usize / 64)?;
        (word >> (rank % 64) & 1 != 0).then(|| self.all[rank as usize])
    }

    /// An `OnTick` runs in this tick only if it is written inside fewer states than this.
    pub fn settled_depth(&self, rank: u32) -> u8 {
        self.settled_depths.get(rank as usize).copied().unwrap_or(SETTLED)
    }

    /// Whether an `OnTick` that is written `depth` states deep may run in this tick.
    #[inline(always)]
    pub fn is_settled(&self, rank: u32, depth: u16) -> bool {
        self.settled_depths
            .get(rank as usize)
            .is_none_or(|&settled| settled == SETTLED || depth < settled.into())
    }

    /// Holds back, until the next tick, each `OnTick` that is written `depth` states deep or more.
    #[inline(always)]
    pub fn unsettle(&mut self, entity: Handle, rank: u32, depth: u16) {
        if (rank as usize) < self.cursor {
            return;
        }
        self.reach(rank as usize / 64);
        let settled = &mut self.settled_depths[rank as usize];
        if *settled == SETTLED {
            self.unsettled.push(entity);
        }
        *settled = depth.min(u16::from(*settled).min(u16::from(SETTLED) - 1)) as u8;
    }

    #[inline]
    pub fn settle(&mut self, rank: u32) {
        self.settled_depths[rank as usize] = SETTLED;
    }

    #[inline(always)]
    fn reach(&mut self, word: usize) {
        if word >= self.words.len() {
            self.grow(word);
        }
    }

    #[cold]
    fn grow(&mut self, word: usize) {
        self.words.resize(word + 1, 0);
        self.summary.resize(word / 64 + 1, 0);
        let ranks = self.all.len().max((word + 1) * 64);
        self.all.resize(ranks, Ticker::default());
        self.group_of.resize(ranks, None);
        self.settled_depths.resize(ranks, SETTLED);
    }

    #[inline(always)]
    fn set_bit(&mut self, rank: u32, ticks: bool) {
        let (word, bit) = (rank as usize / 64, 1 << (rank % 64));
        if self.words.get(word).is_some_and(|word| word & bit != 0) == ticks {
            return;
        }
        self.reach(word);
        self.words[word] ^= bit;
        self.first.0 = UNKNOWN;
        self.count = if ticks { self.count + 1 } else { self.count - 1 };
        self.summary[word / 64] &= !(1 << (word % 64));
        self.summary[word / 64] |= u64::from(self.words[word] != 0) << (word % 64);
    }

    /// Gives every ticker a turn to come, in a tick that begins with so many ranks.
    #[inline(always)]
    pub fn rewind(&mut self, ranks: usize) {
        if self.first.0 == UNKNOWN && self.count < FEWEST_GROUPED {
            self.find_first();
        }
        (self.cursor, (self.ahead, self.rest), self.first_new) = (0, self.first, ranks as u32);
    }

    #[inline(never)]
    fn find_first(&mut self) {
        self.look_from(0);
        self.first = (self.ahead, self.rest);
    }

    pub fn is_new(&self, rank: u32) -> bool {
        rank >= self.first_new
    }

    /// The first from the cursor on, which moves past it.
    #[inline(always)]
    pub fn advance(&mut self, arena: &[u64]) -> Option<Ticker> {
        if self.ahead == UNKNOWN {
            self.look_from(self.cursor);
        }
        let Some(&ticker) = self.all.get(self.ahead) else {
            self.cursor = Self::ALL_DONE;
            return None;
        };
        self.move_on(arena);
        Some(ticker)
    }

    /// The same, if it is known already and takes a single call.
    #[inline(always)]
    pub fn advance_to_simple<Slot>(&mut self, arena: &[Slot]) -> Option<Ticker> {
        let ticker = *self.all.get(self.ahead).filter(|ticker| ticker.pc != Ticker::IN_BATCH)?;
        self.move_on(arena);
        Some(ticker)
    }

    /// Moves the cursor past the one ahead, and finds the next.
    #[inline(always)]
    fn move_on<Slot>(&mut self, arena: &[Slot]) {
        self.cursor = self.ahead + 1;
        if self.rest == 0 && self.ahead / 64 + 1 == self.words.len() {
            self.ahead = NOBODY;
        } else if self.rest == 0 {
            self.look_past_word();
        } else {
            self.ahead = self.ahead & !63 | self.rest.trailing_zeros() as usize;
            self.rest &= self.rest - 1;
        }
        if let Some(next) = self.all.get(self.ahead) {
            prefetch_keys(arena, next.keys);
        }
    }

    /// If the next may run in a group, it stays unknown, which leaves it to the general code.
    #[cold]
    fn look_past_word(&mut self) {
        self.look_from((self.ahead | 63) + 1);
        if self.count >= FEWEST_GROUPED
            && self.group_of.get(self.ahead).is_some_and(Option::is_some)
        {
            self.ahead = UNKNOWN;
        }
    }

    /// Whether it is worth trying to [sort](Self::sort_into_groups) the next ones.
    #[inline(always)]
    pub fn may_group(&self) -> bool {
        self.count >= FEWEST_GROUPED && self.ahead == UNKNOWN
    }

    /// Moves the cursor past those next ones that have a group, and lists them there. Says whether
    /// there were any.
    pub fn sort_into_groups(&mut self) -> bool {
        let mut count = 0;
        while let Some(first) = self.next_rank(self.cursor).filter(|_| count < MOST_GROUPED) {
            let (start, mut bits) = (first & !63, self.words[first / 64] & (!0 << (first % 64)));
            while bits != 0 {
                let rank = start + bits.trailing_zeros() as usize;
                let Some(group) = self.group_of[rank] else {
                    self.cursor = rank;
                    return count > 0;
                };
                self.groups.members_mut(group).push(rank as u32);
                (bits, count) = (bits & (bits - 1), count + 1);
            }
            self.cursor = start + 64;
        }
        count > 0
    }

    #[inline(never)]
    fn look_from(&mut self, rank: usize) {
        self.ahead = self.next_rank(rank).unwrap_or(NOBODY);
        let Some(word) = self.words.get(self.ahead / 64) else { return };
        self.rest = word & (!1 << (self.ahead % 64));
        // In a crowd, the next word's tickers will be wanted too. Four fill a cache line.
        if self.rest != 0 {
            for later in (64..128).step_by(4) {
                prefetch_index(&self.all, (self.ahead & !63) + later);
            }
        }
    }

    #[inline(always)]
    fn next_rank(&self, from: usize) -> Option<usize> {
        let word = from / 64;
        match self.words.get(word)? >> (from % 64) {
            0 if word + 1 == self.words.len() => None,
            0 => self.first_from_word(word + 1),
            rest => Some(from + rest.trailing_zeros() as usize),
        }
    }

    #[inline(always)]
    fn first_from_word(&self, word: usize) -> Option<usize> {
        let word = match self.summary.get(word / 64)? >> (word % 64) {
            0 => {
                let group =
                    (word / 64 + 1..self.summary.len()).find(|&at| self.summary[at] != 0)?;
                group * 64 + self.summary[group].trailing_zeros() as usize
            }
            rest => word + rest.trailing_zeros() as usize,
        };
        Some(word * 64 + self.words[word].trailing_zeros() as usize)
    }
}

#[test]
fn ranks_come_in_order_across_words_and_groups() {
    let ranks = [0, 63, 64, 4095, 4096, 70_000];
    let mut tickers = Tickers { cursor: 0, ..Tickers::default() };
    for &rank in ranks.iter().chain(&[500]) {
        tickers.set(rank, Some(Ticker { keys: rank, ..Ticker::default() }), None);
    }
    tickers.set(500, None, None);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(tickers.advance(&[])?.keys))), ranks);
}
