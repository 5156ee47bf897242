//! What `build` needs of a map's text: to undo an earlier build, and to find room for the next.

use tickwire_vm::sort::SharedSort;

use super::brush::Solid;
use super::cursor::Cursor;
use super::{Block, Bounds, CLASSNAME, Format, Map, WORLDSPAWN};
use crate::syntax::Sources;
use crate::value::{Text, Vec3};

/// The key that marks a new entity. With `_` and a key's name after it, it keeps that key's old
/// value. The engine skips keys that start so.
pub const MADE_FOR: &str = "_tickwire";
/// It stands before an old value, since editors drop an empty one.
pub const WAS: &[u8] = b"was ";

/// From the origin of a standing player to the corner of the player's box.
const PLAYER: [f64; 3] = [16.0, 16.0, 36.0];
/// How far the free space is followed from there, and in what steps.
const REACH: f64 = 256.0;
const STRIDE: f64 = 8.0;

fn read(name: &str, bytes: &[u8]) -> Map {
    Map::read(name, bytes, &mut Sources::default())
}

/// Whether a map may hold the result of a build.
pub fn is_built(bytes: &[u8]) -> bool {
    bytes.windows(MADE_FOR.len()).any(|window| window == MADE_FOR.as_bytes())
}

/// A `.map` or an `.ent` without the entities that were built, and with its own keys as they were.
pub fn unbuilt(name: &str, bytes: Vec<u8>) -> Vec<u8> {
    if Format::of(name).is_none_or(|format| format == Format::Bsp) || !is_built(&bytes) {
        return bytes;
    }
    let map = read(name, &bytes);
    let (mut edits, mut end) = (vec![], 0);
    for block in &map.blocks {
        if block.get(MADE_FOR.as_bytes()).is_some() {
            edits.push((end..block.range.end, vec![]));
        }
        end = block.range.end;
        // A pair goes with the blanks in front of it.
        let whole = |at: usize| {
            let start = at
                .checked_sub(1)
                .map_or(block.range.start + 1, |it| block.pairs[it].value.range.end);
            let gap = &map.text.bytes[start..block.pairs[at].key.range.start];
            start + gap.trim_ascii_end().len()..block.pairs[at].value.range.end
        };
        for (at, pair) in block.pairs.iter().enumerate() {
            let key = pair
                .key
                .bytes
                .strip_prefix(MADE_FOR.as_bytes())
                .and_then(|it| it.strip_prefix(b"_"));
            let Some(key) = key else { continue };
            let old = pair.value.bytes.strip_prefix(WAS).unwrap_or_default();
            edits.push((whole(at), vec![]));
            match block.pairs.iter().rposition(|it| it.key.bytes.eq_ignore_ascii_case(key)) {
                Some(new) if old.is_empty() => edits.push((whole(new), vec![])),
                Some(new) => {
                    edits.push((block.pairs[new].value.range.clone(), [b"\"", old, b"\""].concat()))
                }
                // An editor has dropped the key, which was emptied.
                None if !old.is_empty() => {
                    let end = pair.value.range.end;
                    edits.push((end..end, [b"\n\"", key, b"\" \"", old, b"\""].concat()));
                }
                None => {}
            }
        }
    }
    edits.shared_sort_by_key(|edit| edit.0.start);
    let (mut text, mut done) = (vec![], 0);
    for (range, new) in edits {
        if range.start >= done {
            text.extend([&map.text.bytes[done..range.start], &new].concat());
            done = range.end;
        }
    }
    text.extend(&map.text.bytes[done..]);
    text
}

/// A box that is inside the map. An entity outside it would make the compile tools report a leak.
pub struct Space {
    low: [f64; 3],
    high: [f64; 3],
}

fn axes(point: Vec3) -> [f64; 3] {
    [point.x, point.y, point.z]
}

fn origin(block: &Block) -> Option<[f64; 3]> {
    let text = Text::decode(block.get(b"origin")?).into_owned();
    let numbers = Option::<Vec<f64>>::from_iter(text.split_whitespace().map(|it| it.parse().ok()))?;
    numbers.try_into().ok().filter(|it: &[f64; 3]| it.iter().all(|axis| axis.is_finite()))
}

impl Space {
    /// It grows from where the player starts, until it meets a brush of the world on each side.
    pub fn find(name: &str, bytes: &[u8]) -> Self {
        let map = read(name, bytes);
        let is_a = |block: &Block, start: &[u8]| {
            block.get(CLASSNAME).is_some_and(|it| it.starts_with(start))
        };
        let points = || map.blocks.iter().filter(|it| it.bounds.is_none() && !it.is_omitted);
        let start = points().filter(|it| is_a(it, b"info_player_")).find_map(origin);
        let centre = |it: Bounds| axes((it.mins + it.maxs) * 0.5);
        let other = || {
            points()
                .find_map(origin)
                .or_else(|| map.blocks.iter().find_map(|it| it.bounds).map(centre))
        };
        let (seed, half) =
            start.map_or_else(|| (other().unwrap_or_default(), [1.0; 3]), |it| (it, PLAYER));
        let corner = |sign: f64| [0, 1, 2].map(|axis| seed[axis].round() + sign * half[axis]);
        let mut space = Self { low: corner(-1.0), high: corner(1.0) };

        let world = map.blocks.iter().filter(|it| {
            is_a(it, WORLDSPAWN) || is_a(it, b"func_group") || is_a(it, b"func_detail")
        });
        let walls = Vec::from_iter(world.flat_map(|block| &block.brushes).filter_map(|brush| {
            let mut solid = Solid::default();
            solid
                .read_brush(&mut Cursor { text: &map.text.bytes, at: brush.start + 1 }, true)
                .ok()?;
            solid.bounds_around(Vec3::default()).map(|it| (axes(it.mins), axes(it.maxs)))
        }));
        for _ in 0..(REACH / STRIDE) as usize {
            for (axis, is_up) in
                [0, 1, 2].into_iter().flat_map(|axis| [(axis, false), (axis, true)])
            {
                let (mut low, mut high) = (space.low, space.high);
                (low[axis], high[axis]) = if is_up {
                    (high[axis], high[axis] + STRIDE)
                } else {
                    (low[axis] - STRIDE, low[axis])
                };
                if !walls
                    .iter()
                    .any(|wall| (0..3).all(|it| wall.0[it] < high[it] && low[it] < wall.1[it]))
                {
                    space.low[axis] = space.low[axis].min(low[axis]);
                    space.high[axis] = space.high[axis].max(high[axis]);
                }
            }
        }
        space
    }

    /// Places on the widest grid that fits, from the top down. Each count starts a new row.
    pub fn rows(&self, counts: &[usize]) -> Vec<Vec3> {
        let size = |gap: f64| {
            [0, 1, 2].map(|it| (((self.high[it] - self.low[it]) / gap) as usize).max(2) - 1)
        };
        let fits = |&gap: &f64| {
            let [across, deep, high] = size(gap);
            counts.iter().map(|count| count.div_ceil(across)).sum::<usize>() <= deep * high
        };
        let gap = [32.0, 16.0, 8.0, 4.0, 2.0].into_iter().find(fits).unwrap_or(1.0);
        let ([across, deep, high], mut places, mut row) = (size(gap), vec![], 0);
        for &count in counts {
            places.extend((0..count).map(|at| {
                let row = row + at / across;
                let [x, y, z] =
                    [at % across, row % deep, row / deep % high].map(|it| (it + 1) as f64 * gap);
                Vec3::new(self.low[0] + x, self.low[1] + y, self.high[2] - z)
            }));
            row += count.div_ceil(across);
        }
        places
    }
}
