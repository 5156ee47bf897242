//! Timers by the tick that they are due at. Each level has 256 spokes, and a spoke of one level
//! covers a whole lap of the level below. Its timers move down when that lap begins.

use prefetch_index::prefetch_index;

use crate::runtime::ids::TimerId;

const BITS: u32 = 8;
const SPOKES: usize = 1 << BITS;
const LEVELS: usize = 4;
/// With its link, a chunk is about two cache lines.
const CHUNK: usize = 15;

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    timer: TimerId,
    /// The low bits of its tick, so that it can move down without a look at the timer.
    due: u32,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Chunk {
    /// The one that was filled before it.
    older: u32,
    entries: [Entry; CHUNK],
}

/// Its length is kept here, so that adding an entry waits for no chunk to be read.
#[derive(Clone, Copy, Debug, Default)]
struct Spoke {
    newest: u32,
    /// The entries in that chunk.
    len: u32,
}

/// Nothing is ever taken out early. Whoever empties a spoke skips what has been called off.
#[derive(Clone, Debug)]
pub struct Wheel {
    spokes: Box<[Spoke; LEVELS * SPOKES]>,
    /// The first is never used, and ends every list.
    chunks: Vec<Chunk>,
    vacant: u32,
    pub len: usize,
    /// The tick that it has turned to.
    pub now: i64,
}

impl Default for Wheel {
    fn default() -> Self {
        Self {
            spokes: Box::new([Spoke::default(); _]),
            chunks: vec![Chunk::default()],
            vacant: 0,
            len: 0,
            now: 0,
        }
    }
}

impl Wheel {
    #[inline]
    pub fn restart(&mut self, now: i64) {
        if self.len > 0 {
            self.spokes.fill(Spoke::default());
            self.chunks.truncate(1);
            (self.vacant, self.len) = (0, 0);
        }
        self.now = now;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.spokes) + size_of_val(&self.chunks[..])
    }

    #[inline(always)]
    fn spoke(level: usize, tick: i64) -> usize {
        level * SPOKES + (tick >> (level as u32 * BITS)) as usize % SPOKES
    }

    #[inline(always)]
    pub fn insert(&mut self, timer: TimerId, due: i64) {
        let level = (((due ^ self.now) as u64 | 1).ilog2() / BITS) as usize;
        let spoke = Self::spoke(level.min(LEVELS - 1), due);
        let entry = Entry { timer, due: due as u32 };
        self.len += 1;
        let Spoke { newest, len } = self.spokes[spoke];
        if (1..CHUNK).contains(&(len as usize)) {
            // A store that misses the cache holds up every store after it.
            prefetch_index(&self.chunks[newest as usize].entries[..], len as usize + 1);
            self.chunks[newest as usize].entries[len as usize] = entry;
            self.spokes[spoke].len += 1;
        } else {
            self.begin_chunk(spoke, entry);
        }
    }

    #[inline(never)]
    fn begin_chunk(&mut self, spoke: usize, entry: Entry) {
        if self.vacant == 0 {
            self.vacant = self.chunks.len() as u32;
            self.chunks.push(Chunk::default());
        }
        let chunk = &mut self.chunks[self.vacant as usize];
        let next_vacant = std::mem::replace(&mut chunk.older, self.spokes[spoke].newest);
        chunk.entries[0] = entry;
        (self.spokes[spoke], self.vacant) = (Spoke { newest: self.vacant, len: 1 }, next_vacant);
    }

    /// Goes on by one tick. The top level holds timers however far off, so it asks `due_of`, which
    /// gives `None` for one that has been called off.
    #[inline(always)]
    pub fn turn(&mut self, due_of: impl Fn(TimerId) -> Option<i64>) {
        self.now += 1;
        if self.now % SPOKES as i64 == 0 {
            self.move_down(&due_of);
        }
    }

    #[inline(never)]
    fn move_down(&mut self, due_of: &dyn Fn(TimerId) -> Option<i64>) {
        let turning = LEVELS.min(1 + (self.now.trailing_zeros() / BITS) as usize);
        for level in (1..turning).rev() {
            self.take(level, |wheel, Entry { timer, due }| {
                let near = wheel.now >> 32 << 32 | i64::from(due);
                if let Some(due) = if level == LEVELS - 1 { due_of(timer) } else { Some(near) } {
                    wheel.insert(timer, due);
                }
            });
        }
    }

    /// Some of the timers that may be due in so many ticks.
    #[inline(always)]
    pub fn peek(&self, ticks: i64) -> impl Iterator<Item = TimerId> {
        let Spoke { newest, len } = self.spokes[Self::spoke(0, self.now.wrapping_add(ticks))];
        self.chunks[newest as usize].entries[..len as usize].iter().map(|entry| entry.timer)
    }

    /// Takes out the timers of this tick, the newest first.
    #[inline(always)]
    pub fn take_due(&mut self, mut visit: impl FnMut(TimerId)) {
        self.take(0, |_, entry| visit(entry.timer));
    }

    /// Empties the spoke that a level has turned to.
    #[inline(always)]
    fn take(&mut self, level: usize, mut visit: impl FnMut(&mut Self, Entry)) {
        let Spoke { mut newest, mut len } =
            std::mem::take(&mut self.spokes[Self::spoke(level, self.now)]);
        while newest != 0 {
            let older = self.chunks[newest as usize].older;
            prefetch_index(&self.chunks, older as usize);
            for at in (0..CHUNK.min(len as usize)).rev() {
                visit(self, self.chunks[newest as usize].entries[at]);
            }
            self.len -= len as usize;
            self.chunks[newest as usize].older = std::mem::replace(&mut self.vacant, newest);
            (newest, len) = (older, CHUNK as u32);
        }
    }
}

#[test]
fn each_timer_comes_out_at_its_tick_wherever_the_levels_turn() {
    let delays = [1, 2, 255, 256, 257, 511, 512, 65_535, 65_536, 65_537, 70_000];
    for start in [0, 200, (1 << 24) - 300, (1 << 32) - 300, (5 << 40) - 66_000] {
        let mut wheel = Wheel::default();
        wheel.restart(start);
        // More than a chunk of each, and one so far off that only its low bits come round.
        let mut dues = Vec::from_iter(delays.iter().flat_map(|delay| [start + delay; CHUNK + 2]));
        dues.push(start + (1 << 32) + 400);
        for (id, &due) in crate::id::enumerate(&dues) {
            wheel.insert(id, due);
        }
        for now in start + 1..=start + 70_000 {
            wheel.turn(|id| Some(dues[id.index()]));
            wheel.take_due(|id| assert_eq!(dues[id.index()], now));
        }
        assert_eq!(wheel.len, 1);
    }
}
