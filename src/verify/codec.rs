//! Packs the cells of a snapshot into as few bits as their values so far need.
//!
//! Each cell numbers its values as they turn up, and takes the key's next free bit whenever it runs
//! out of numbers. Older keys have a zero there, so they stay right. A cell that never changes
//! takes no bit at all.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub struct Codec {
    columns: Vec<Column>,
    bits: u32,
    values: usize,
    most_values: usize,
}

struct Column {
    values: IndexSet<u64, FxBuildHasher>,
    /// Where each bit of a value's number is, the lowest first.
    bits: Vec<u32>,
}

impl Column {
    #[inline]
    fn get(&self, key: &[u64]) -> u64 {
        let bit = |&at: &u32| key.get(at as usize / 64).map_or(0, |word| word >> (at % 64) & 1);
        self.values[self.bits.iter().rev().fold(0, |number, at| number << 1 | bit(at)) as usize]
    }

    #[inline]
    fn put(&self, key: &mut [u64], number: usize) {
        for (shift, &at) in self.bits.iter().enumerate() {
            let word = &mut key[at as usize / 64];
            *word = *word & !(1 << (at % 64)) | (number as u64 >> shift & 1) << (at % 64);
        }
    }
}

impl Codec {
    /// How many are in use.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    pub fn bits_of(&self, cell: usize) -> &[u32] {
        self.columns.get(cell).map_or(&[], |column| &column.bits)
    }

    /// How many values each cell has had.
    pub fn variety(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|column| column.values.len())
    }

    pub fn most_values(&self) -> usize {
        self.most_values
    }

    pub fn memory(&self) -> usize {
        /// A value, its hash, and its share of a table.
        const VALUE: usize = 32;
        self.values * VALUE
    }

    #[inline]
    pub fn cell(&self, key: &[u64], cell: usize) -> u64 {
        self.columns[cell].get(key)
    }

    /// It may give more cells than were packed.
    pub fn unpack(&self, key: &[u64], cells: &mut Vec<u64>) {
        cells.clear();
        cells.extend(self.columns.iter().map(|column| column.get(key)));
    }

    /// Changes a key that unpacks to `old` into that of `new`.
    pub fn repack(&mut self, key: &mut Vec<u64>, old: &[u64], new: &[u64]) {
        key.resize(self.bits.div_ceil(64).max(1) as usize, 0);
        for (cell, &value) in new.iter().enumerate() {
            if old.get(cell) != Some(&value) {
                let number = self.number(cell, value);
                key.resize(self.bits.div_ceil(64).max(1) as usize, 0);
                self.columns[cell].put(key, number);
            }
        }
        for column in &self.columns[new.len()..] {
            column.put(key, 0);
        }
    }

    fn number(&mut self, cell: usize, value: u64) -> usize {
        if cell == self.columns.len() {
            self.columns.push(Column { values: IndexSet::default(), bits: vec![] });
        }
        let column = &mut self.columns[cell];
        let (number, is_new) = column.values.insert_full(value);
        if number >> column.bits.len() != 0 {
            column.bits.push(self.bits);
            self.bits += 1;
        }
        self.values += usize::from(is_new);
        self.most_values = self.most_values.max(number + 1);
        number
    }
}

#[test]
fn old_keys_stay_right_as_cells_take_more_bits() {
    let mut codec = Codec::default();
    let rows = Vec::from_iter((0..300).map(|n: u64| Vec::from_iter((1..=20).map(|k| n * 7 / k))));
    let keys = Vec::from_iter(rows.iter().map(|row| {
        let mut key = vec![];
        codec.repack(&mut key, &[], row);
        key
    }));
    assert!(keys[0] == [0] && keys[299].len() > 1);
    for (key, row) in keys.iter().zip(&rows) {
        let mut cells = vec![];
        codec.unpack(key, &mut cells);
        assert_eq!(&cells, row);
    }
}
