//! Interned names, each with the entities that bear it.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::entities::Entities;
use super::entity_set::EntitySet;
use super::fault::Result;
use super::heap::{Heap, Ref};
use super::ids::{Handle, NameId};
use crate::value::matches_wildcard;

crate::index_by_id!(NameId => Name);

/// Those of the constants of [`NameId`].
const SPECIAL: [&str; 4] = ["", "!activator", "!caller", "!self"];
/// What a name costs beyond its text. None is ever freed.
const NAME_SIZE: usize = size_of::<Name>() + 8;

#[derive(Clone, Debug, Default)]
pub struct Name {
    pub text: Ref,
    pub entities: EntitySet,
    /// For a name with a `*` in it.
    pattern: Option<Box<Pattern>>,
}

/// The names that fit, among the first `scanned` of all.
#[derive(Clone, Debug, Default)]
struct Pattern {
    fits: Vec<NameId>,
    scanned: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    pub all: Vec<Name>,
    table: HashTable<NameId>,
}

impl Names {
    pub fn new(heap: &mut Heap) -> Self {
        let mut names = Self::default();
        for text in SPECIAL {
            let object = heap.unlimited_text(text.as_bytes());
            names.add(heap, object);
        }
        names
    }

    pub fn find(&self, heap: &Heap, text: &[u8]) -> Option<NameId> {
        let is_it = |&id: &NameId| heap.text(self.all[id].text) == text;
        self.table.find(FxBuildHasher.hash_one(text), is_it).copied()
    }

    pub fn intern(&mut self, heap: &mut Heap, text: &[u8]) -> Result<NameId> {
        if let Some(id) = self.find(heap, text) {
            return Ok(id);
        }
        heap.charge(NAME_SIZE)?;
        let text = heap.new_text(text)?;
        Ok(self.add(heap, text))
    }

    /// The same for a string on the heap, which it shares.
    pub fn intern_object(&mut self, heap: &mut Heap, text: Ref) -> Result<NameId> {
        heap.work += heap.text(text).len();
        if let Some(id) = self.find(heap, heap.text(text)) {
            return Ok(id);
        }
        heap.charge(NAME_SIZE)?;
        heap.retain(text);
        Ok(self.add(heap, text))
    }

    fn add(&mut self, heap: &Heap, text: Ref) -> NameId {
        let pattern = heap.text(text).contains(&b'*').then(Box::default);
        let id = crate::id::push(&mut self.all, Name { text, pattern, ..Name::default() });
        let hash = |&id: &NameId| FxBuildHasher.hash_one(heap.text(self.all[id].text));
        self.table.insert_unique(hash(&id), id, hash);
        id
    }

    pub fn text<'a>(&self, heap: &'a Heap, id: NameId) -> &'a [u8] {
        heap.text(self.all[id].text)
    }

    /// Adds the entities that a name or pattern matches, in order of creation.
    pub fn matches(
        &mut self,
        heap: &mut Heap,
        entities: &Entities,
        id: NameId,
        out: &mut Vec<Handle>,
    ) {
        let Some(mut pattern) = self.all[id].pattern.take() else {
            return out.extend(entities.existing(&self.all[id].entities));
        };
        let unseen = (pattern.scanned.max(1)..self.all.len()).map(NameId::from);
        let fits = |&name: &NameId| matches_wildcard(self.text(heap, id), self.text(heap, name));
        pattern.fits.extend(unseen.filter(fits));
        heap.work += (self.all.len() - pattern.scanned + pattern.fits.len()) * 8;
        pattern.scanned = self.all.len();
        let start = out.len();
        out.extend(pattern.fits.iter().flat_map(|&id| entities.existing(&self.all[id].entities)));
        out[start..].sort_unstable();
        self.all[id].pattern = Some(pattern);
    }
}
