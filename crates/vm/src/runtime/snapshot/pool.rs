//! Byte strings, each stored once, so that any value fits in one cell.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The empty string is number 0.
#[derive(Default)]
pub struct Pool {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    table: HashTable<u32>,
    longest: usize,
}

impl Pool {
    pub fn intern(&mut self, bytes: &[u8]) -> u64 {
        if bytes.is_empty() {
            return 0;
        }
        let hash = FxBuildHasher.hash_one(bytes);
        if let Some(&id) = self.table.find(hash, |&id| self.get(id.into()) == bytes) {
            return id.into();
        }
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
        self.longest = self.longest.max(bytes.len());
        let (id, mut table) = (self.ends.len() as u32, std::mem::take(&mut self.table));
        table.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(self.get(id.into())));
        self.table = table;
        id.into()
    }

    fn get(&self, id: u64) -> &[u8] {
        let end = |id: u64| id.checked_sub(1).map_or(0, |last| self.ends[last as usize]);
        &self.bytes[end(id.saturating_sub(1))..end(id)]
    }

    pub(super) fn read(&self, id: u64) -> Reader<'_> {
        Reader(self.get(id))
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn memory(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..]) + self.table.allocation_size()
    }
}

/// Writes seven bits to a byte.
#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    #[inline]
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub fn text(&mut self, text: &[u8]) {
        self.number(text.len() as u64);
        self.0.extend_from_slice(text);
    }

    pub fn optional(&mut self, number: Option<i64>) {
        self.number(number.is_some().into());
        if let Some(number) = number {
            self.number(number as u64);
        }
    }
}

/// Past its end it reads zeros.
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn number(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        while let Some(&byte) = self.0.split_off_first() {
            number |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                break;
            }
        }
        number
    }

    pub fn index(&mut self) -> usize {
        self.number() as usize
    }

    pub fn text(&mut self) -> &'a [u8] {
        let len = self.index();
        self.0.split_off(..len).unwrap_or_default()
    }

    pub fn optional(&mut self) -> Option<i64> {
        (self.number() != 0).then(|| self.number() as i64)
    }
}
