//! The entities that have an `OnTick` to run, as bits by rank, so that the rest cost nothing.

use super::entities::Handle;

use crate::program::Pc;

/// The depth below which every `OnTick` is, of an entity that has entered no state in this tick.
const SETTLED: u8 = u8::MAX;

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

#[derive(Clone, Debug, Default)]
pub struct Tickers {
    /// By rank, as is the next. They reach only as far as they have been needed.
    all: Vec<Ticker>,
    /// An `OnTick` runs in this tick only if it is written inside fewer states than this.
    settled_depths: Vec<u8>,
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    count: usize,
    /// The rank at which the running phase goes on.
    pub cursor: usize,
    /// The entities whose depth must be reset before the next tick.
    pub unsettled: Vec<Handle>,
}

impl Tickers {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        self.settled_depths.fill(SETTLED);
        self.unsettled.clear();
        self.words.clear();
        self.summary.clear();
        self.count = 0;
    }

    #[inline]
    pub fn set(&mut self, rank: u32, ticker: Option<Ticker>) {
        self.set_bit(rank, ticker.is_some());
        if let Some(ticker) = ticker {
            let pc = if self.settled_depths[rank as usize] == SETTLED {
                ticker.pc
            } else {
                Ticker::IN_BATCH
            };
            self.all[rank as usize] = Ticker { pc, ..ticker };
        }
    }

    pub fn settled_depth(&self, rank: usize) -> u8 {
        self.settled_depths[rank]
    }

    /// Holds back, until the next tick, each `OnTick` that is written `depth` states deep or more.
    #[inline]
    pub fn unsettle(&mut self, entity: Handle, rank: u32, depth: u16) {
        self.reach(rank as usize / 64);
        let settled = &mut self.settled_depths[rank as usize];
        if *settled == SETTLED {
            self.unsettled.push(entity);
        }
        *settled = depth.min(u16::from(*settled).min(u16::from(SETTLED) - 1)) as u8;
        self.all[rank as usize].pc = Ticker::IN_BATCH;
    }

    #[inline]
    pub fn settle(&mut self, rank: u32) {
        self.settled_depths[rank as usize] = SETTLED;
    }

    #[inline]
    fn reach(&mut self, word: usize) {
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
            self.summary.resize(word / 64 + 1, 0);
            let ranks = self.all.len().max((word + 1) * 64);
            self.all.resize(ranks, Ticker::default());
            self.settled_depths.resize(ranks, SETTLED);
        }
    }

    #[inline]
    fn set_bit(&mut self, rank: u32, ticks: bool) {
        let (word, bit) = (rank as usize / 64, 1 << (rank % 64));
        if self.words.get(word).is_some_and(|word| word & bit != 0) == ticks {
            return;
        }
        self.reach(word);
        self.words[word] ^= bit;
        self.count = if ticks { self.count + 1 } else { self.count - 1 };
        self.summary[word / 64] &= !(1 << (word % 64));
        self.summary[word / 64] |= u64::from(self.words[word] != 0) << (word % 64);
    }

    /// The first from the cursor on, with its rank. The cursor moves past it.
    #[inline]
    pub fn advance(&mut self) -> Option<(usize, Ticker)> {
        let rank = self.next_rank()?;
        self.cursor = rank + 1;
        Some((rank, self.all[rank]))
    }

    /// The same, if it is one that takes a single call.
    #[inline(always)]
    pub fn advance_to_simple(&mut self) -> Option<Ticker> {
        let rank = self.next_rank()?;
        let ticker = self.all.get(rank).filter(|ticker| ticker.pc != Ticker::IN_BATCH)?;
        self.cursor = rank + 1;
        Some(*ticker)
    }

    #[inline(always)]
    fn next_rank(&self) -> Option<usize> {
        let word = self.cursor / 64;
        match self.words.get(word)? >> (self.cursor % 64) {
            0 => self.first_from_word(word + 1),
            rest => Some(self.cursor + rest.trailing_zeros() as usize),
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
    let mut tickers = Tickers::default();
    ranks.iter().chain(&[500]).for_each(|&rank| tickers.set(rank as u32, Some(Ticker::default())));
    tickers.set(500, None);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(tickers.advance()?.0))), ranks);
}
