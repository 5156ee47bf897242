//! Finds the block of a map that each of a level's entities came from, even after edits to either.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::lower::{DERIVED, MAXS, MINS, PIVOT, derived_pairs};
use super::write::Entity;
use super::{Block, CLASSNAME, MODEL, TARGETNAME, WORLDSPAWN};
use crate::value::map_text::{FloatText, read_float};

const ORIGIN: &[u8] = b"origin";

/// What can be compared between an entity and a block. Numbers count by their value.
struct NormalPairs {
    /// `classname`, `targetname` and the bounds, in that order, then the other pairs in theirs.
    pairs: Vec<(Vec<u8>, Vec<u8>)>,
}

impl NormalPairs {
    fn new<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Self {
        const FIRST: [&[u8]; 5] = [CLASSNAME, TARGETNAME, MINS, MAXS, PIVOT];
        let by_value = |word: &[u8]| match read_float(word) {
            number if number.is_junk() || word.is_empty() => word.to_vec(),
            number => FloatText(number.value).to_string().into_bytes(),
        };
        let normal = |(key, value): (&[u8], &[u8])| {
            let words = value.split(|&byte| byte == b' ').map(by_value);
            let value =
                if key == TARGETNAME { value.to_vec() } else { Vec::from_iter(words).join(&b' ') };
            (key.to_vec(), value)
        };
        let mut pairs: Vec<_> = pairs.map(normal).collect();
        pairs.shared_sort_by_key(|(key, _)| {
            FIRST.iter().position(|first| first == key).unwrap_or(9)
        });
        pairs.dedup_by(|a, b| a == b && a.0 == CLASSNAME);
        Self { pairs }
    }

    fn of_block(block: &Block) -> Self {
        let derived: Vec<_> = derived_pairs(block).collect();
        let written = block.pairs.iter().map(|pair| (&pair.key.bytes[..], &pair.value.bytes[..]));
        let derived = derived.iter().map(|(key, text)| (*key, text.as_bytes()));
        Self::new(written.chain(derived))
    }

    fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.pairs.iter().find(|pair| pair.0 == key).map(|pair| &pair.1[..])
    }

    /// The values of these keys, if it has them all.
    fn values(&self, keys: &[&[u8]]) -> Option<Vec<&[u8]>> {
        keys.iter().map(|key| self.get(key)).collect()
    }

    fn without(&self, keys: &[&[u8]]) -> Vec<&(Vec<u8>, Vec<u8>)> {
        self.pairs.iter().filter(|pair| !keys.contains(&&pair.0[..])).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub block: usize,
    pub is_unchanged: bool,
    /// Whether the entity says that its brushes are elsewhere than they are.
    pub has_other_bounds: bool,
    /// A block elsewhere that has just the entity's keys. The two may have changed places.
    pub rival: Option<usize>,
}

/// Which block each entity came from.
pub(super) struct Origins {
    pub of_entity: Vec<Option<Origin>>,
    pub is_claimed: Vec<bool>,
}

/// What becomes of a key that several entities or several blocks have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Duplicates {
    PairInOrder,
    Skip,
}

impl Origins {
    pub fn find(entities: &[Entity], blocks: &[Block]) -> Self {
        let new: Vec<_> = entities.iter().map(|entity| NormalPairs::new(entity.pairs())).collect();
        let old: Vec<_> = blocks.iter().map(NormalPairs::of_block).collect();
        let mut matcher = Matcher {
            new: &new,
            old: &old,
            found: vec![None; new.len()],
            is_claimed: vec![false; old.len()],
        };
        matcher.pair_up(Duplicates::PairInOrder, |it| Some(&it.pairs));
        let edited = old.iter().enumerate().filter(|(index, _)| !matcher.is_claimed[*index]);
        let by_keys: FxHashMap<_, _> = (edited.filter(|(_, it)| it.get(MINS).is_some()))
            .map(|(index, it)| (it.without(&DERIVED), index))
            .collect();
        matcher.pair_edited();
        let origin = |((entity, new), found): ((&Entity, &NormalPairs), Option<usize>)| {
            let (block, old) = (found?, &old[found?]);
            let differs = |key: &&[u8]| new.get(key).is_some_and(|own| Some(own) != old.get(key));
            let keys = new.without(&DERIVED);
            Some(Origin {
                rival: by_keys.get(&keys).copied().filter(|_| keys != old.without(&DERIVED)),
                block,
                is_unchanged: new.pairs == old.pairs && has_its_texts(&blocks[block], entity),
                has_other_bounds: DERIVED.iter().any(differs),
            })
        };
        let of_entity = entities.iter().zip(&new).zip(matcher.found).map(origin).collect();
        Self { of_entity, is_claimed: matcher.is_claimed }
    }
}

struct Matcher<'a> {
    new: &'a [NormalPairs],
    old: &'a [NormalPairs],
    found: Vec<Option<usize>>,
    is_claimed: Vec<bool>,
}

impl<'a> Matcher<'a> {
    /// From the surest sign to the weakest, since any one key may have been edited.
    fn pair_edited(&mut self) {
        use Duplicates::{PairInOrder, Skip};
        self.pair_up(PairInOrder, |it| (it.get(CLASSNAME) == Some(WORLDSPAWN)).then_some(()));
        self.pair_up(PairInOrder, |it| it.values(&[CLASSNAME, TARGETNAME, MINS, MAXS]));
        // It was moved in the editor, or else renamed in the level.
        self.pair_up(Skip, |it| it.get(TARGETNAME).map(|_| it.without(&DERIVED)));
        self.pair_up(PairInOrder, |it| it.get(MINS).map(|_| it.without(&[TARGETNAME])));
        self.pair_up(Skip, |it| it.values(&[CLASSNAME, TARGETNAME]));
        let key_sets: [&[&[u8]]; 4] = [
            &[CLASSNAME, MINS, MAXS],
            &[MINS, MAXS],
            &[CLASSNAME, TARGETNAME, ORIGIN],
            &[CLASSNAME, TARGETNAME],
        ];
        for keys in key_sets {
            self.pair_up(PairInOrder, |it| it.values(keys));
        }
        self.pair_up(Skip, |it| it.get(MINS).map(|_| it.without(&DERIVED)));
        self.pair_up(PairInOrder, |it| it.get(MODEL).filter(|model| model.starts_with(b"*")));
        // No brushes pass by these, which only tell a point entity's edit from its removal.
        for keys in [[CLASSNAME, ORIGIN], [TARGETNAME, ORIGIN]] {
            self.pair_up(PairInOrder, |it| it.values(&keys).filter(|_| it.get(MINS).is_none()));
        }
    }

    /// Pairs the entities and the blocks that are left, where they have the same key.
    fn pair_up<Key: Hash + Eq>(
        &mut self,
        duplicates: Duplicates,
        key: impl Fn(&'a NormalPairs) -> Option<Key>,
    ) {
        let mut groups = FxHashMap::<Key, (usize, VecDeque<usize>)>::default();
        for (index, block) in self.old.iter().enumerate() {
            if let Some(key) = (!self.is_claimed[index]).then(|| key(block)).flatten() {
                groups.entry(key).or_default().1.push_back(index);
            }
        }
        let left = self.new.iter().enumerate().filter(|(index, _)| self.found[*index].is_none());
        let left: Vec<_> = left.filter_map(|(index, it)| Some((index, key(it)?))).collect();
        for (_, key) in &left {
            if let Some((entities, _)) = groups.get_mut(key) {
                *entities += 1;
            }
        }
        for (entity, key) in left {
            if let Some((entities, blocks)) = groups.get_mut(&key)
                && (duplicates == Duplicates::PairInOrder || (*entities, blocks.len()) == (1, 1))
                && let Some(block) = blocks.pop_front()
            {
                self.found[entity] = Some(block);
                self.is_claimed[block] = true;
            }
        }
    }
}

/// The numbers `7` and `007` are alike, but those two texts are not.
fn has_its_texts(block: &Block, entity: &Entity) -> bool {
    let old: FxHashSet<_> =
        block.pairs.iter().map(|pair| (&pair.key.bytes, &pair.value.bytes)).collect();
    let mut texts = entity.pairs.iter().filter(|pair| !pair.is_number);
    texts.all(|pair| old.contains(&(&pair.key, &pair.value)) || DERIVED.contains(&&pair.key[..]))
}
