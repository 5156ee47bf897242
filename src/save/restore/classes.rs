//! Which class a saved label means, when an edit has shadowed its name or has stopped doing so.

use super::Restorer;
use crate::save::labels::stem;
use crate::value::ClassId;

impl<'a> Restorer<'a> {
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
