//! What a class's states have besides code: timeouts and history.

use rustc_hash::FxHashSet;

use super::{KeyId, KeyRole, Reaction, Schema, StateId};
use crate::value::ClassId;

impl Schema {
    /// A class's reactions to its own outputs, inherited ones included, in the order of running.
    /// A timeout comes last, so that an `OnEnter` can set its time.
    pub fn own_reactions(&self, class: ClassId) -> impl Iterator<Item = &Reaction> {
        let bases_first = Vec::from_iter(self.lineage(class)).into_iter().rev();
        let written = bases_first.flat_map(|class| &self.classes[class].reactions);
        written.map(|&id| &self.reactions[id]).chain(self.timeouts(class))
    }

    /// For each state that has one, that of the most derived class.
    pub fn timeouts(&self, class: ClassId) -> impl Iterator<Item = &Reaction> {
        let all = self.lineage(class).flat_map(|class| &self.classes[class].timeouts);
        let mut seen = FxHashSet::default();
        all.map(|&id| &self.reactions[id])
            .filter(move |timeout| seen.insert(self.functions[timeout.function].state))
    }

    /// A class's history states, each with the key that holds its memory.
    pub fn histories(&self, class: ClassId) -> impl Iterator<Item = (StateId, KeyId)> {
        self.classes[class].keys.iter().filter_map(|&key| {
            if let KeyRole::History(state) = self.keys[key].role {
                Some((state, key))
            } else {
                None
            }
        })
    }

    /// Whether a state is `outer`, or lies inside it.
    pub fn is_within(&self, state: StateId, outer: StateId) -> bool {
        self.enclosing(Some(state)).any(|state| state == outer)
    }
}
