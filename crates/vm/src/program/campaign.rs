//! Several levels in one program.
//!
//! `world` has one outermost state for each level, which a load chooses by the flag
//! `current_level`. In that state only the top-level code of the level's own files applies.

use super::{FnId, KeyId, PlacedId, Property, Schema, StateId};
use crate::id::define_id;
use crate::span::Span;

define_id!(
    /// The game starts in the first. It is also the number of the level's value in the enum `Level`.
    LevelId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LevelSet(u128);

impl Default for LevelSet {
    fn default() -> Self {
        Self::ALL
    }
}

impl LevelSet {
    /// However many levels there are.
    pub const ALL: Self = Self(u128::MAX);
    pub const NONE: Self = Self(0);

    /// A program that is no campaign has no `LevelId`, and all of it counts.
    pub fn only(level: Option<LevelId>) -> Self {
        level.map_or(Self::ALL, |level| Self(1 << level.0))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has(self, level: Option<LevelId>) -> bool {
        self.meets(Self::only(level))
    }

    /// Its level, if it has just one.
    pub fn sole(self) -> Option<LevelId> {
        self.0.is_power_of_two().then(|| LevelId(self.0.trailing_zeros()))
    }
}

#[derive(Clone, Debug)]
pub struct Campaign {
    /// By level, as is `states`.
    pub names: Vec<String>,
    /// Their paths are empty, so no trace or save shows them.
    pub states: Vec<StateId>,
    /// `current_level`. After a `leave` it is ahead of the state, until the tick ends.
    pub flag: KeyId,
    /// By file: the levels that use it.
    pub files: Vec<LevelSet>,
    /// For a flag whose first value depends on the level that first declares it in play: the
    /// hidden flag that says whether it has been given one.
    pub given: Vec<(KeyId, KeyId)>,
}

impl Campaign {
    pub fn levels(&self) -> impl Iterator<Item = LevelId> + use<> {
        (0..self.names.len()).map(LevelId::from)
    }

    pub fn level_named(&self, name: &str) -> Option<LevelId> {
        self.names.iter().position(|known| known == name).map(LevelId::from)
    }
}

impl Schema {
    /// The levels that have what is declared here.
    pub fn levels_at(&self, at: Span) -> LevelSet {
        let files = self.campaign.as_ref().map_or(&[][..], |campaign| &campaign.files);
        files.get(at.file.index()).copied().unwrap_or(LevelSet::ALL)
    }

    pub fn levels_of(&self, placed: PlacedId) -> LevelSet {
        if placed == PlacedId::WORLD {
            return LevelSet::ALL;
        }
        self.levels_at(self.placed_at(placed))
    }

    /// The declaration that puts an entity in a level: its own, or its outermost owner's.
    pub fn placed_at(&self, placed: PlacedId) -> Span {
        self.placed[self.with_owners(placed).last().unwrap_or(placed)].span
    }

    /// Those in which a goal or an invariant is declared, or has its instance.
    pub fn levels_with(&self, property: &Property) -> LevelSet {
        let declared = || self.levels_at(self.functions[property.condition].span);
        property.instance.map_or_else(declared, |instance| self.levels_of(instance))
    }

    pub fn has_function(&self, level: Option<LevelId>, function: FnId) -> bool {
        self.levels_at(self.functions[function].span).has(level)
    }

    /// Whether a key is in sight in a level. A flag that carries over always is.
    pub fn has_key(&self, level: Option<LevelId>, key: KeyId) -> bool {
        let key = &self.keys[key];
        key.role.carries_over() || key.about.span.is_none_or(|at| self.levels_at(at).has(level))
    }

    /// The level to which a state of `world` belongs.
    pub fn level_of_state(&self, state: Option<StateId>) -> Option<LevelId> {
        let states = &self.campaign.as_ref()?.states;
        states.binary_search(&self.enclosing(state).last()?).ok().map(LevelId::from)
    }

    /// The state of `world` that stands for a level.
    pub fn level_state(&self, level: Option<LevelId>) -> Option<StateId> {
        self.campaign.as_ref()?.states.get(level?.index()).copied()
    }

    /// Those in a set, or the one `None` of a program that is no campaign.
    pub fn each_level(&self, levels: LevelSet) -> impl Iterator<Item = Option<LevelId>> + use<> {
        let all = self.campaign.as_ref().map(Campaign::levels);
        let alone = all.is_none().then_some(None);
        all.into_iter().flatten().map(Some).chain(alone).filter(move |&level| levels.has(level))
    }

    pub fn start_level(&self) -> Option<LevelId> {
        self.campaign.as_ref().map(|_| LevelId(0))
    }

    pub fn level_name(&self, level: Option<LevelId>) -> Option<&str> {
        Some(&self.campaign.as_ref()?.names[level?.index()])
    }
}
