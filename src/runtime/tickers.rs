//! The entities that have an `OnTick` to run, as bits by rank, so that the rest cost nothing.

use super::entities::Handle;

#[derive(Clone, Debug, Default)]
pub struct Tickers {
    words: Vec<u64>,
    /// A bit for each word that is not zero.
    summary: Vec<u64>,
    count: usize,
    /// The rank at which the running phase goes on.
    pub cursor: usize,
    /// The entities whose `settled_depth` must be reset before the next tick.
    pub unsettled: Vec<Handle>,
}

impl Tickers {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.summary.clear();
        self.count = 0;
    }

    #[inline]
    pub fn set(&mut self, rank: u32, ticks: bool) {
        let (word, bit) = (rank as usize / 64, 1 << (rank % 64));
        if self.words.get(word).is_some_and(|word| word & bit != 0) == ticks {
            return;
        }
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
            self.summary.resize(word / 64 + 1, 0);
        }
        self.words[word] ^= bit;
        self.count = if ticks { self.count + 1 } else { self.count - 1 };
        self.summary[word / 64] &= !(1 << (word % 64));
        self.summary[word / 64] |= u64::from(self.words[word] != 0) << (word % 64);
    }

    /// The first rank from the cursor on, which it moves past.
    #[inline]
    pub fn advance(&mut self) -> Option<usize> {
        let word = self.cursor / 64;
        let rank = match self.words.get(word)? >> (self.cursor % 64) {
            0 => self.first_from_word(word + 1)?,
            rest => self.cursor + rest.trailing_zeros() as usize,
        };
        self.cursor = rank + 1;
        Some(rank)
    }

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
    ranks.iter().chain(&[500]).for_each(|&rank| tickers.set(rank as u32, true));
    tickers.set(500, false);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| tickers.advance())), ranks);
}
