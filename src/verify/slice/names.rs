//! Which entities a name or a query may find.

use rustc_hash::FxHashMap;

use super::places::{Aspect, Place};
use super::{Analysis, Atom, Maybe, Node, Object, Val};
use crate::program::{Builtin, Home, PlacedId, Schema};
use crate::value::{ClassId, Text, TypeId, Value, matches_wildcard};

const NAME: Home = Home::Builtin(Builtin::Name);

pub struct Directory {
    /// The placed entities, by their first names.
    bearers: FxHashMap<Text, Vec<Object>>,
    pub player: Option<PlacedId>,
}

impl Directory {
    pub fn new(schema: &Schema) -> Self {
        let mut bearers: FxHashMap<Text, Vec<Object>> = FxHashMap::default();
        for (object, placed) in (0..).map(Object).zip(&schema.placed) {
            let mut constants =
                schema.classes[placed.class].constants.iter().chain(&placed.constants);
            let name = constants.rfind(|constant| schema.keys[constant.0].home == NAME);
            if let Some((_, Value::Text(name))) = name {
                bearers.entry(name.clone()).or_default().push(object);
            }
        }
        bearers.remove(&Text::default());
        Self { bearers, player: schema.player() }
    }

    fn find(&self, pattern: &[u8], found: &mut Vec<Object>) {
        if pattern.contains(&b'*') {
            let fitting =
                self.bearers.iter().filter(|entry| matches_wildcard(pattern, entry.0.as_bytes()));
            found.extend(fitting.flat_map(|entry| entry.1));
        } else {
            found.extend(self.bearers.get(&Text::from(pattern)).into_iter().flatten());
        }
    }
}

impl Analysis<'_> {
    /// The entities that a value of this type may mean, each with what decides that it does.
    pub(super) fn addressees(
        &mut self,
        value: &Val,
        ty: TypeId,
        activator: &Val,
    ) -> Vec<(Object, Node)> {
        let Some(class) = self.schema.types.target_class(ty) else {
            return value.maybe.objects().map(|object| (object, value.node)).collect();
        };
        let mut found = vec![];
        for object in self.bearers(&value.maybe) {
            let name = self.node(object.at(Aspect::Key(NAME)));
            found.push((object, self.join(value.node, name)));
        }
        let (this, caller) = (self.this(), self.walk.caller.clone());
        for (word, role) in [("!self", &this), ("!caller", &caller), ("!activator", activator)] {
            if value.maybe.has(&Atom::AnyText) || value.maybe.has(&Atom::text(word.as_bytes())) {
                let node = self.join(value.node, role.node);
                found.extend(role.maybe.objects().map(|object| (object, node)));
            }
        }
        found.retain(|found| self.is_a(found.0, class));
        found
    }

    pub(super) fn bearers(&mut self, names: &Maybe) -> Vec<Object> {
        let patterns = names.names().unwrap_or_else(|| vec![Text::from(&b"*"[..])]);
        let mut found = vec![];
        if patterns.is_empty() {
            return found;
        }
        patterns.iter().for_each(|pattern| self.directory.find(pattern.as_bytes(), &mut found));
        for object in self.read(Place::Renamed).maybe.objects() {
            let fits = |name: &Text| {
                patterns.iter().any(|pattern| matches_wildcard(pattern.as_bytes(), name.as_bytes()))
            };
            let names = self.builtin(object, Builtin::Name).maybe.names();
            found.extend(names.is_none_or(|names| names.iter().any(fits)).then_some(object));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub(super) fn members(&mut self, class: ClassId) -> Maybe {
        let spawned = self.read(Place::Spawned).maybe;
        let all = (0..self.schema.placed.len() as u32).map(Object).chain(spawned.objects());
        all.filter(|&object| self.is_a(object, class)).map(Atom::Object).collect()
    }
}
