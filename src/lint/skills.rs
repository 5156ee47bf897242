//! The skills on which an entity exists. In deathmatch they count for nothing.

use super::Level;
use crate::program::PlacedId;

/// In the order of the masks of `@absent`.
const NAMES: [&str; 3] = ["easy", "normal", "hard"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Skill(usize);

impl Skill {
    pub const ALL: [Self; 3] = [Self(0), Self(1), Self(2)];
}

impl Level<'_> {
    pub fn exists_on(self, entity: PlacedId, Skill(skill): Skill) -> bool {
        let absence = self.attributes(entity).absence.filter(|_| !self.is_deathmatch);
        absence.is_none_or(|it| self.number(entity, it.key) & it.masks[skill] == 0)
    }

    /// There are none for an entity that is only there for deathmatch.
    pub fn skills_of(self, entity: PlacedId) -> impl Iterator<Item = Skill> {
        Skill::ALL.into_iter().filter(move |&skill| self.exists_on(entity, skill))
    }

    pub fn exist_together(self, one: PlacedId, other: PlacedId) -> bool {
        self.skills_of(one).any(|skill| self.exists_on(other, skill))
    }
}

/// The end of a message, such as ` on easy or normal`. It is empty for all of them.
pub fn on_skills(skills: &[Skill]) -> String {
    if skills.len() == NAMES.len() {
        return String::new();
    }
    format!(" on {}", Vec::from_iter(skills.iter().map(|skill| NAMES[skill.0])).join(" or "))
}
