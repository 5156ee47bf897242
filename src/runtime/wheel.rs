//! Timers by the tick that they are due at. Each level has 64 spokes, and a spoke of one level
//! covers a whole lap of the level below. Its timers move down when that lap begins.

use super::timers::TimerId;

const BITS: u32 = 6;
const SPOKES: usize = 1 << BITS;
pub const LEVELS: usize = 5;
/// With its two other fields, a chunk is one cache line.
const CHUNK: usize = 14;

#[derive(Clone, Copy, Debug, Default)]
struct Chunk {
    timers: [TimerId; CHUNK],
    len: u32,
    /// The one that was filled before it.
    next: u32,
}

/// Nothing is ever taken out early. Whoever empties a spoke skips what has been called off.
#[derive(Clone, Debug)]
pub struct Wheel {
    /// Each spoke's newest chunk.
    spokes: [u32; LEVELS * SPOKES],
    /// The first is full for good, and ends every list.
    chunks: Vec<Chunk>,
    vacant: u32,
    pub len: usize,
    /// The last tick that has been dealt with.
    pub now: i64,
}

impl Default for Wheel {
    fn default() -> Self {
        let end = Chunk { len: CHUNK as u32, ..Chunk::default() };
        Self { spokes: [0; _], chunks: vec![end], vacant: 0, len: 0, now: 0 }
    }
}

impl Wheel {
    pub fn restart(&mut self, now: i64) {
        if self.len > 0 {
            self.spokes.fill(0);
            self.chunks.truncate(1);
            (self.vacant, self.len) = (0, 0);
        }
        self.now = now;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.chunks[..])
    }

    #[inline]
    fn spoke(level: usize, tick: i64) -> usize {
        level * SPOKES + (tick >> (level as u32 * BITS)) as usize % SPOKES
    }

    #[inline(always)]
    pub fn insert(&mut self, timer: TimerId, due: i64) {
        let level = (((due ^ self.now) as u64 | 1).ilog2() / BITS) as usize;
        let spoke = Self::spoke(level.min(LEVELS - 1), due);
        if self.chunks[self.spokes[spoke] as usize].len == CHUNK as u32 {
            self.add_chunk(spoke);
        }
        let chunk = &mut self.chunks[self.spokes[spoke] as usize];
        chunk.timers[chunk.len as usize] = timer;
        chunk.len += 1;
        self.len += 1;
    }

    fn add_chunk(&mut self, spoke: usize) {
        if self.vacant == 0 {
            self.vacant = self.chunks.len() as u32;
            self.chunks.push(Chunk::default());
        }
        let chunk = &mut self.chunks[self.vacant as usize];
        let next_vacant = std::mem::replace(&mut chunk.next, self.spokes[spoke]);
        chunk.len = 0;
        (self.spokes[spoke], self.vacant) = (self.vacant, next_vacant);
    }

    /// How many levels turn to a new spoke at this tick.
    #[inline]
    pub fn turning_levels(&self) -> usize {
        LEVELS.min(1 + (self.now.trailing_zeros() / BITS) as usize)
    }

    /// Empties the spoke that a level has turned to, the newest timer first.
    #[inline]
    pub fn take(&mut self, level: usize, mut visit: impl FnMut(TimerId)) {
        let mut next = std::mem::take(&mut self.spokes[Self::spoke(level, self.now)]);
        while next != 0 {
            let chunk = &mut self.chunks[next as usize];
            self.len -= chunk.len as usize;
            chunk.timers[..chunk.len as usize].iter().rev().for_each(|&timer| visit(timer));
            let emptied = std::mem::replace(&mut next, chunk.next);
            chunk.next = std::mem::replace(&mut self.vacant, emptied);
        }
    }
}
