//! The states that have been found, each as a few words.

use std::hint::black_box;
use std::ops::Range;

use crate::digraph::Node;

/// What a hash multiplies by, to spread the low bits of a word over its high ones.
pub const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Keys of one width, side by side. Zeros at the end of a key mean nothing, so it can widen.
pub struct Keys {
    words: Vec<u64>,
    width: usize,
    len: usize,
}

impl Default for Keys {
    fn default() -> Self {
        Self { words: vec![], width: 1, len: 0 }
    }
}

impl Keys {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Gives the copy, which may still be changed.
    #[inline(always)]
    pub fn push(&mut self, key: &[u64]) -> &mut [u64] {
        self.widen(key.len());
        let start = self.words.len();
        match *key {
            [word] if self.width == 1 => self.words.push(word),
            _ => {
                self.words.extend_from_slice(key);
                self.words.resize(start + self.width, 0);
            }
        }
        self.len += 1;
        &mut self.words[start..]
    }

    fn hashes(&self, range: Range<usize>) -> Vec<u64> {
        range.map(|index| hash(self.get(index))).collect()
    }

    #[inline]
    fn widen(&mut self, width: usize) {
        if width > self.width {
            self.words.resize(self.len * width, 0);
            for index in (0..self.len).rev() {
                self.words.copy_within(index * self.width..(index + 1) * self.width, index * width);
                self.words[index * width + self.width..(index + 1) * width].fill(0);
            }
            self.width = width;
        }
    }
}

#[inline]
pub fn is_same(a: &[u64], b: &[u64]) -> bool {
    let word = |key: &[u64], at| key.get(at).copied().unwrap_or(0);
    (0..a.len().max(b.len())).all(|at| word(a, at) == word(b, at))
}

#[inline]
fn hash(key: &[u64]) -> u64 {
    // Zero mixes to zero, so the hash is the same after the key has widened.
    let mix = |word: u64| (word ^ word >> 32).wrapping_mul(ODD);
    key.iter().rev().fold(0, |hash, &word| mix(mix(hash ^ word)))
}

/// Keys, numbered in the order found.
pub struct States {
    pub keys: Keys,
    /// Open addressing. The low bits of a slot are a number plus one, and the bits that the numbers
    /// do not need yet are from its key's hash, which spares most looks at other keys.
    slots: Vec<u32>,
}

impl Default for States {
    fn default() -> Self {
        Self { keys: Keys::default(), slots: vec![0; 1 << 10] }
    }
}

impl States {
    pub fn len(&self) -> usize {
        self.keys.len
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.keys.words[..]) + size_of_val(&self.slots[..])
    }

    /// Once no more states are to be looked up.
    pub fn into_keys(self) -> Keys {
        self.keys
    }

    /// The first slot to try, and the tag.
    #[inline]
    fn home(&self, hash: u64) -> (usize, u32) {
        let mask = self.slots.len() - 1;
        ((hash >> 32) as usize & mask, hash as u32 & !(mask as u32))
    }

    /// Brings the slots of many keys into the cache, which costs little more than waiting for one.
    /// The loop is kept this short so that the processor has many of its turns under way at once.
    fn fetch(&self, hashes: &[u64]) {
        black_box(hashes.iter().fold(0, |all, &hash| all ^ self.slots[self.home(hash).0]));
    }

    /// The key's number. A new one is added, unless there are `limit` already.
    pub fn intern(&mut self, key: &[u64], limit: usize) -> Option<Node> {
        self.intern_hashed(key, hash(key), limit)
    }

    /// The same for each of many keys, and faster.
    #[inline]
    pub fn intern_all(&mut self, keys: &Keys, limit: usize) -> impl Iterator<Item = Option<Node>> {
        let hashes = keys.hashes(0..keys.len);
        self.fetch(&hashes);
        let hashes = hashes.into_iter().enumerate();
        hashes.map(move |(index, hash)| self.intern_hashed(keys.get(index), hash, limit))
    }

    #[inline(always)]
    fn intern_hashed(&mut self, key: &[u64], hash: u64, limit: usize) -> Option<Node> {
        let ((mut at, tag), mask) = (self.home(hash), self.slots.len() - 1);
        while self.slots[at] != 0 {
            let number = (self.slots[at] ^ tag) as usize;
            if number <= mask && is_same(self.keys.get(number - 1), key) {
                return Some(number as Node - 1);
            }
            at = (at + 1) & mask;
        }
        if self.len() >= limit {
            return None;
        }
        self.keys.push(key);
        self.slots[at] = tag | self.len() as u32;
        if self.len() > mask / 4 * 3 {
            self.grow();
        }
        Some(self.len() as Node - 1)
    }

    #[cold]
    fn grow(&mut self) {
        const BATCH: usize = 256;
        // The old slots go first, so that both never take memory at once. The new ones are written
        // and not just reserved, or each page would fault twice: for `fetch`, and for a store.
        let size = std::mem::take(&mut self.slots).len() * 2;
        self.slots.resize(size, 0);
        for start in (0..self.len()).step_by(BATCH) {
            let hashes = self.keys.hashes(start..self.len().min(start + BATCH));
            self.fetch(&hashes);
            for (index, hash) in (start..).zip(hashes) {
                let (mut at, tag) = self.home(hash);
                while self.slots[at] != 0 {
                    at = (at + 1) & (size - 1);
                }
                self.slots[at] = tag | (index as u32 + 1);
            }
        }
    }
}

#[test]
fn a_key_keeps_its_number_as_the_table_grows_and_widens() {
    let mut states = States::default();
    for word in 0..5000 {
        assert_eq!(states.intern(&[word], usize::MAX), Some(word as Node));
    }
    assert_eq!(states.intern(&[7, 1], usize::MAX), Some(5000));
    for word in 0..5000 {
        assert_eq!(states.intern(&[word, 0], 0), Some(word as Node));
    }
    assert_eq!(states.intern(&[7, 2], 5001), None);
}
