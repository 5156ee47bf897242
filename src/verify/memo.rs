//! Remembers what the VM made of a guard or an action, by the bits of the key that it uses.

use hashbrown::HashTable;

use super::codec::Codec;
use super::keys::ODD;

/// One that has seen this many cases is not worth more memory.
const MOST_CASES: usize = 1 << 14;

pub struct Memo {
    cells: Vec<usize>,
    /// They gather the cells' bits into one word. `None` if those do not fit.
    pieces: Option<Vec<Piece>>,
    /// Each with its result. A lookup in a `HashMap` is not inlined without LTO.
    cases: HashTable<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Piece {
    word: usize,
    mask: u64,
    turn: u32,
}

impl Memo {
    pub fn new(cells: Vec<usize>, codec: &Codec) -> Self {
        Self { pieces: pieces(&cells, codec), cells, cases: HashTable::new() }
    }

    /// After the codec has handed out more bits.
    pub fn refit(&mut self, codec: &Codec) {
        let pieces = pieces(&self.cells, codec);
        if pieces != self.pieces {
            self.pieces = pieces;
            self.cases.clear();
        }
    }

    #[inline]
    fn gather(&self, key: &[u64]) -> Option<u64> {
        let part = |piece: &Piece| (key[piece.word] & piece.mask).rotate_left(piece.turn);
        Some(self.pieces.as_ref()?.iter().fold(0, |case, piece| case | part(piece)))
    }

    #[inline(always)]
    pub fn recall(&self, key: &[u64]) -> Option<u64> {
        let case = self.gather(key)?;
        self.cases.find(spread(case), |known| known.0 == case).map(|known| known.1)
    }

    /// Says whether it took the case.
    pub fn learn(&mut self, key: &[u64], result: u64) -> bool {
        let Some(case) = self.gather(key) else { return false };
        let is_new = self.cases.len() < MOST_CASES && self.recall(key).is_none();
        if is_new {
            self.cases.insert_unique(spread(case), (case, result), |known| spread(known.0));
        }
        is_new
    }

    /// The bits in which two keys differ, as a result that [`Self::apply`] takes.
    pub fn difference(&self, key: &[u64], next: &[u64]) -> u64 {
        self.gather(key).zip(self.gather(next)).map_or(0, |(a, b)| a ^ b)
    }

    #[inline]
    pub fn apply(&self, key: &mut [u64], difference: u64) {
        for piece in self.pieces.iter().flatten() {
            key[piece.word] ^= difference.rotate_right(piece.turn) & piece.mask;
        }
    }
}

fn pieces(cells: &[usize], codec: &Codec) -> Option<Vec<Piece>> {
    let mut masks = vec![0u64; codec.bits().div_ceil(64) as usize];
    for &bit in cells.iter().flat_map(|&cell| codec.bits_of(cell)) {
        masks[bit as usize / 64] |= 1 << (bit % 64);
    }
    let mut taken = 0;
    let place = |(word, mask): (usize, u64)| {
        let turn = (0..64).find(|&turn| mask.rotate_left(turn) & taken == 0)?;
        taken |= mask.rotate_left(turn);
        Some(Piece { word, mask, turn })
    };
    masks.into_iter().enumerate().filter(|(_, mask)| *mask != 0).map(place).collect()
}

/// A table uses the lowest bits of a hash and the highest, so both must depend on all of a case.
#[inline]
fn spread(case: u64) -> u64 {
    case.wrapping_mul(ODD).rotate_left(26)
}
