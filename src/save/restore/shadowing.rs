//! Which class or flag a saved label means, when an edit has shadowed its name or has stopped doing so.

use rustc_hash::FxHashMap;

use super::Restorer;
use crate::program::{KeyId, KeyRole};
use crate::save::format::Origin;
use crate::save::labels::{is_of_library, stem};
use crate::value::ClassId;

/// For each name: how many saved flags have it, and how many of those were a library's.
pub(super) type FlagCounts<'a> = FxHashMap<&'a str, (usize, usize)>;

pub(super) fn count_flags(origin: &Origin) -> FlagCounts<'_> {
    let mut counts = FlagCounts::default();
    for name in &origin.flags {
        counts.entry(name).or_default().0 += 1;
    }
    for name in &origin.library_flags {
        counts.entry(name).or_default().1 += 1;
    }
    counts
}

impl<'a> Restorer<'a> {
    /// A key of `world`. The level's own flag stays the level's, and a library's stays a library's.
    pub(super) fn flag(&self, label: &str) -> Option<KeyId> {
        let (keys, labels) = (&self.program.schema.keys, self.labels.keys(ClassId::WORLD));
        let (saved, of_libraries) = self.flag_counts.get(stem(label)).copied().unwrap_or_default();
        let mut all = labels.homonyms(label);
        all.retain(|&key| matches!(keys[key].role, KeyRole::Flag { .. }));
        if !self.is_edited || all.len() == saved || number(label) > saved {
            return labels.find(label);
        }
        let is_library_flag = |key: &KeyId| is_of_library(self.level, &keys[*key]);
        if number(label) <= of_libraries {
            all.into_iter().filter(is_library_flag).nth(number(label).checked_sub(1)?)
        } else {
            // Version 1 does not say whose they were, so the last counts as the level's.
            all.pop().filter(|key| number(label) == saved && !is_library_flag(key))
        }
    }

    pub(super) fn class(&mut self, label: &'a str) -> Option<ClassId> {
        if !self.classes.contains_key(label) {
            self.classes.insert(label, self.find_class(label));
        }
        self.classes[label]
    }

    fn find_class(&self, label: &str) -> Option<ClassId> {
        let (exact, all) = (self.labels.classes.find(label), self.labels.classes.homonyms(label));
        let (&nearest, _) = all.split_last()?;
        if !self.is_edited || all.len() == 1 && exact.is_some() {
            return exact;
        }
        let saved_count = self.saved_homonyms(stem(label));
        if all.len() == saved_count || number(label) < saved_count {
            return exact.or(Some(nearest));
        }
        // It is the one that the level's own code meant, unless only a library's code makes any.
        let is_spawned = |&class: &ClassId| self.program.spawns.iter().any(|s| s.class == class);
        all.into_iter().rfind(is_spawned).or(Some(nearest))
    }

    /// How many classes had a name. Version 1 tells only by its entities.
    fn saved_homonyms(&self, name: &str) -> usize {
        let of_entities = self.save.entities.iter().map(|entity| &entity.class);
        let labels = self.save.level.shadowing.iter().chain(of_entities);
        labels.filter(|label| stem(label) == name).map(|label| number(label)).max().unwrap_or(1)
    }
}

/// The 2 of `Door#2`.
fn number(label: &str) -> usize {
    label.rsplit_once('#').and_then(|(_, number)| number.parse().ok()).unwrap_or(1)
}
