//! Finds the block of a map that each of a level's entities came from, even after edits.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::{DERIVED, MAXS, MINS, PIVOT, derived_pairs};
use super::write::Entity;
use super::{Block, CLASSNAME, TARGETNAME, WORLDSPAWN};
use crate::value::map_text::{FloatText, read_float};

/// What can be compared between an entity and a block. Numbers count by their value.
struct Likeness {
    /// `classname`, `targetname` and the bounds, in that order, then the other pairs in theirs.
    pairs: Vec<(Vec<u8>, Vec<u8>)>,
    /// Whether it is a block with brushes, or any entity.
    may_have_brushes: bool,
}

impl Likeness {
    fn new<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>, may_have_brushes: bool) -> Self {
        const FIRST: [&[u8]; 5] = [CLASSNAME, TARGETNAME, MINS, MAXS, PIVOT];
        let by_value = |word: &[u8]| match read_float(word) {
            number if number.is_junk() || word.is_empty() => word.to_vec(),
            number => FloatText(number.value).to_string().into_bytes(),
        };
        let normal = |(key, value): (&[u8], &[u8])| {
            let words: Vec<_> = value.split(|&byte| byte == b' ').map(by_value).collect();
            (key.to_vec(), words.join(&b' '))
        };
        let mut pairs: Vec<_> = pairs.map(normal).collect();
        pairs.sort_by_key(|(key, _)| FIRST.iter().position(|first| first == key).unwrap_or(9));
        pairs.dedup_by(|a, b| a == b && a.0 == CLASSNAME);
        Self { pairs, may_have_brushes }
    }

    fn of_block(block: &Block) -> Self {
        let derived: Vec<_> = derived_pairs(block).collect();
        let written = block.pairs.iter().map(|pair| (&pair.key.bytes[..], &pair.value.bytes[..]));
        let derived = derived.iter().map(|(key, text)| (*key, text.as_bytes()));
        Self::new(written.chain(derived), !block.brushes.is_empty())
    }

    /// The values of these keys, if it has them all.
    fn brush_marks(&self, keys: &[&[u8]]) -> Option<Vec<&[u8]>> {
        let value = |key| self.pairs.iter().find(|pair| pair.0 == key).map(|pair| &pair.1[..]);
        keys.iter().map(|&key| value(key).filter(|_| self.may_have_brushes)).collect()
    }
}

/// Which block each entity came from.
pub(super) struct Origins {
    /// The block's index, and whether the entity is unchanged.
    pub of_entity: Vec<Option<(usize, bool)>>,
    pub is_claimed: Vec<bool>,
}

impl Origins {
    pub fn find(entities: &[Entity], blocks: &[Block]) -> Self {
        let new: Vec<_> = entities.iter().map(|e| Likeness::new(e.pairs(), true)).collect();
        let old: Vec<_> = blocks.iter().map(Likeness::of_block).collect();
        let mut origins =
            Self { of_entity: vec![None; new.len()], is_claimed: vec![false; old.len()] };
        let sides = (&new[..], &old[..]);

        origins.pair_up(sides, |likeness| Some(&likeness.pairs));
        for (origin, entity) in origins.of_entity.iter_mut().zip(entities) {
            if let Some((index, is_same)) = origin {
                *is_same = has_its_strings(&blocks[*index], entity);
            }
        }
        let world = (CLASSNAME.to_vec(), WORLDSPAWN.to_vec());
        origins.pair_up(sides, |likeness| likeness.pairs.contains(&world).then_some(()));
        // From the surest sign to the weakest, since any one of these may have been edited.
        let marks: [&[&[u8]]; 4] = [
            &[CLASSNAME, TARGETNAME, MINS, MAXS],
            &[CLASSNAME, MINS, MAXS],
            &[MINS, MAXS],
            &[CLASSNAME, TARGETNAME],
        ];
        for keys in marks {
            origins.pair_up(sides, |likeness| likeness.brush_marks(keys));
        }
        origins
    }

    /// Gives each entity that is left the first block that is left with the same mark.
    fn pair_up<'a, Mark: Hash + Eq>(
        &mut self,
        (new, old): (&'a [Likeness], &'a [Likeness]),
        mark: impl Fn(&'a Likeness) -> Option<Mark>,
    ) {
        let mut waiting = FxHashMap::<Mark, VecDeque<usize>>::default();
        for (index, block) in old.iter().enumerate().filter(|(index, _)| !self.is_claimed[*index]) {
            if let Some(mark) = mark(block) {
                waiting.entry(mark).or_default().push_back(index);
            }
        }
        for (origin, entity) in self.of_entity.iter_mut().zip(new).filter(|(o, _)| o.is_none()) {
            if let Some(index) = mark(entity).and_then(|mark| waiting.get_mut(&mark)?.pop_front()) {
                self.is_claimed[index] = true;
                *origin = Some((index, false));
            }
        }
    }
}

/// The numbers `7` and `007` are alike, but those two strings are not.
fn has_its_strings(block: &Block, entity: &Entity) -> bool {
    let old: FxHashSet<_> =
        block.pairs.iter().map(|pair| (&pair.key.bytes, &pair.value.bytes)).collect();
    let mut strings = entity.pairs.iter().filter(|pair| pair.is_string);
    strings.all(|pair| old.contains(&(&pair.key, &pair.value)) || DERIVED.contains(&&pair.key[..]))
}
