//! Byte strings, each stored once, so that any value fits in one cell.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// The empty string is number 0. A cell holds two numbers: that of its bytes, and above it that of
/// the entities which they mention, so that those can be listed and renumbered.
#[derive(Default)]
pub struct Pool {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    table: HashTable<u32>,
    longest: usize,
}

impl Pool {
    /// Makes one cell of all that has been written, and empties the writer.
    pub(super) fn cell(&mut self, writer: &mut Writer) -> u64 {
        while writer.mentions.pop_if(|byte| *byte == 0).is_some() {}
        let cell = self.intern(&writer.mentions) << 32 | self.intern(&writer.bytes);
        writer.bytes.clear();
        writer.mentions.clear();
        cell
    }

    /// The positions of the entities that a cell refers to.
    pub fn mentions(&self, cell: u64) -> impl Iterator<Item = usize> {
        let mut reader = self.read(cell);
        std::iter::from_fn(move || (!reader.mentions.is_empty()).then(|| reader.mention()))
            .flatten()
    }

    /// The same cell, once the entity at a position has gone and the later ones have moved up.
    pub fn without(&mut self, cell: u64, gone: usize) -> u64 {
        let (mut reader, mut writer) = (self.read(cell), Writer::default());
        while !reader.mentions.is_empty() {
            let position = reader.mention().filter(|&position| position != gone);
            writer.mention(position.map(|position| position - usize::from(position > gone)));
        }
        self.cell(&mut writer) | u64::from(cell as u32)
    }

    #[inline]
    fn intern(&mut self, bytes: &[u8]) -> u64 {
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

    pub(super) fn read(&self, cell: u64) -> Reader<'_> {
        Reader { bytes: self.get(u64::from(cell as u32)), mentions: self.get(cell >> 32) }
    }

    pub fn longest(&self) -> usize {
        self.longest
    }

    pub fn memory(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..]) + self.table.allocation_size()
    }
}

/// Seven bits to a byte.
#[inline]
fn write(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn read(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}

#[derive(Default)]
pub(super) struct Writer {
    pub bytes: Vec<u8>,
    mentions: Vec<u8>,
}

impl Writer {
    #[inline]
    pub fn number(&mut self, number: u64) {
        write(&mut self.bytes, number);
    }

    /// An entity by its position, or `none`.
    #[inline]
    pub fn mention(&mut self, position: Option<usize>) {
        write(&mut self.mentions, position.map_or(0, |position| position as u64 + 1));
    }

    pub fn text(&mut self, text: &[u8]) {
        self.number(text.len() as u64);
        self.bytes.extend_from_slice(text);
    }

    pub fn optional(&mut self, number: Option<i64>) {
        self.number(number.is_some().into());
        if let Some(number) = number {
            self.number(number as u64);
        }
    }
}

/// Past its end it reads zeros.
pub(super) struct Reader<'a> {
    bytes: &'a [u8],
    mentions: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn number(&mut self) -> u64 {
        read(&mut self.bytes)
    }

    #[inline]
    pub fn mention(&mut self) -> Option<usize> {
        (read(&mut self.mentions) as usize).checked_sub(1)
    }

    pub fn index(&mut self) -> usize {
        self.number() as usize
    }

    pub fn text(&mut self) -> &'a [u8] {
        let len = self.index();
        self.bytes.split_off(..len).unwrap_or_default()
    }

    pub fn optional(&mut self) -> Option<i64> {
        (self.number() != 0).then(|| self.number() as i64)
    }
}
