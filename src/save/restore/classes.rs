//! Which class a saved path means, when an edit has shadowed its name or has stopped doing so.

use super::Restorer;
use crate::value::ClassId;

impl<'a> Restorer<'a> {
    pub(super) fn class(&mut self, path: &'a str) -> Option<ClassId> {
        if !self.classes.contains_key(path) {
            self.classes.insert(path, self.find_class(path));
        }
        self.classes[path]
    }

    fn find_class(&self, path: &str) -> Option<ClassId> {
        let same = self.labels.classes.find_moved(path);
        let namesakes = self.labels.classes.namesakes(path);
        let nearest = namesakes.last().copied();
        let was_shadowed = || self.save.level.shadowed.iter().any(|shadowed| shadowed == path);
        if !self.is_edited || same == nearest || same.is_some() && was_shadowed() {
            return same;
        }
        // It is the one that the level's own code meant, unless only a library's code makes any.
        let is_spawned = |&class: &ClassId| self.program.spawns.iter().any(|s| s.class == class);
        namesakes.iter().copied().rfind(is_spawned).or(nearest)
    }
}
