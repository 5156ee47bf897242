//! Who can do what to whom, read from the code.
//!
//! This is an abstract interpreter. It reads each handler once for each entity that can run it,
//! with the values that the entity's keys may have, and again whenever one of those grows. It gives
//! one of two results:
//!
//! - [`Flow`]: the sites that fire, emit, write, spawn and remove, and what each can reach. The
//!   lints, `graph` and `whynot` ask it.
//! - [`Dependences`]: what depends on what, in any play. `verify` slices a level by it.
//!
//! A construct that it overlooked would make a false proof, so every match names its variants.
#![warn(clippy::wildcard_enum_match_arm)]

mod analysis;
mod bound;
mod builtins;
mod by_name;
mod calls;
mod clock;
mod control;
mod dependence;
mod engine;
mod events;
mod loaded;
mod loops;
#[cfg(test)]
pub mod mutation;
mod names;
mod operators;
mod parts;
mod places;
mod rows;
mod set;
mod sites;
mod stores;
#[cfg(test)]
#[cfg(feature = "cli")]
mod tests;
mod value_set;
mod values;
mod waits;

pub use clock::Demand;
pub use dependence::{Backlog, Dependences, MAX_INSTANCES, NOTHING, Pace, Resource, Risk, Scope};
pub use loaded::{Loaded, Stored};
pub use names::Directory;
pub use places::{Aspect, Cell, Pin, Place, Port};
pub use sites::{Effect, Flow, Guard, Run, SAMPLE, Site};
pub use value_set::{Atom, MOST_NUMBERS, Sort, ValueSet};

use crate::check::tree::Body;
use crate::program::{Home, KeyId, LevelSet, Placed, PlacedId, Schema, StateId};
use crate::syntax::{FileKind, Sources, Span};
use crate::value::{ClassId, Value};

/// A level that has passed the checker.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub schema: &'a Schema,
    pub bodies: &'a [Body],
    pub sources: &'a Sources,
}

/// A placed entity, or all the spawned entities of one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(u32);

impl Object {
    pub const WORLD: Self = Self(0);
}

impl From<PlacedId> for Object {
    fn from(placed: PlacedId) -> Self {
        Self(placed.0)
    }
}

impl<'a> Code<'a> {
    pub fn spawned(self, class: ClassId) -> Object {
        Object(self.schema.placed.len() as u32 + class.0)
    }

    pub fn placed_id(self, object: Object) -> Option<PlacedId> {
        self.placed(object).map(|_| PlacedId(object.0))
    }

    pub fn placed(self, object: Object) -> Option<&'a Placed> {
        self.schema.placed.get(object.0 as usize)
    }

    pub fn class_of(self, object: Object) -> ClassId {
        let spawned = || ClassId(object.0 - self.schema.placed.len() as u32);
        self.placed(object).map_or_else(spawned, |placed| placed.class)
    }

    /// The levels of a campaign in which it may exist.
    pub fn levels_of(self, object: Object) -> LevelSet {
        self.placed_id(object).map_or(LevelSet::ALL, |placed| self.schema.levels_of(placed))
    }

    pub fn is_a(self, object: Object, class: ClassId) -> bool {
        class == ClassId::ENTITY || self.schema.is_subclass(self.class_of(object), class)
    }

    /// The key that an entity has in a place. A subclass that spells a key anew gives it another id.
    pub fn key_at(self, object: Object, home: Home) -> KeyId {
        let keys = &self.schema.classes[self.class_of(object)].keys;
        keys.iter().copied().find(|&key| self.schema.keys[key].home == home).unwrap_or_default()
    }

    /// What a key holds before any code has run.
    pub fn constant(self, object: Object, home: Home) -> &'a Value {
        let own = self.placed(object).into_iter().flat_map(|placed| &placed.constants);
        let mut constants = self.schema.classes[self.class_of(object)].constants.iter().chain(own);
        let found = constants.rfind(|constant| self.schema.keys[constant.0].home == home);
        found.map_or(&Value::None, |constant| &constant.1)
    }

    /// Where entering a state ends, after each first inner state.
    pub fn leaf(self, object: Object, state: Option<StateId>) -> Option<StateId> {
        // An inner state is listed after its outer one.
        let all = self.schema.classes[self.class_of(object)].states.iter();
        let is_inside = |leaf, next: StateId| self.schema.states[next].parent == leaf;
        all.fold(state, |leaf, &next| if is_inside(leaf, next) { Some(next) } else { leaf })
    }

    /// The states that a `goto` enters or not as a history state remembers.
    pub fn recalled(self, object: Object, goal: StateId) -> Vec<StateId> {
        let (schema, class) = (self.schema, self.class_of(object));
        let is_entered = |&history: &StateId| {
            schema.is_within(history, goal)
                && schema.enclosing(self.leaf(object, Some(goal))).any(|it| it == history)
        };
        // An inner state is listed after its outer one.
        let outermost = schema.histories(class).map(|(state, _)| state).filter(is_entered).min();
        let Some(history) = outermost else { return vec![] };
        let all = schema.classes[class].states.iter().copied();
        all.filter(|&state| state != history && schema.is_within(state, history)).collect()
    }

    /// Whether a state lies around both ends of a `goto`.
    pub fn stays_in(self, state: StateId, from: Option<StateId>, goal: StateId) -> bool {
        let ends = [from, self.schema.states[goal].parent];
        ends.iter().all(|&end| self.schema.enclosing(end).any(|outer| outer == state))
    }

    pub fn is_library(self, span: Span) -> bool {
        self.sources.file(span.file).kind == FileKind::Library
    }
}
