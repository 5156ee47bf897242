//! Which entities a name or a query may find.

use rustc_hash::FxHashMap;

use super::analysis::{Analysis, Val};
use super::places::{Aspect, Place};
use super::set::Set;
use super::value_set::{Atom, ValueSet};
use super::{Code, Object};
use crate::check::ByName;
use crate::digraph::Node;
use crate::program::{Builtin, Home, PlacedId};
use crate::value::{ClassId, Text, TypeId, Value, matches_wildcard};

const NAME: Home = Home::Builtin(Builtin::Name);

pub struct Directory {
    by_name: ByName,
    /// The placed entities of each class and its subclasses.
    placed: FxHashMap<ClassId, Set<Object>>,
    /// The same with the spawned classes, as long as there are this many of those.
    members: FxHashMap<ClassId, (usize, Set<Object>)>,
    /// The placed entities that each pattern matches.
    matches: FxHashMap<Text, Vec<Object>>,
    /// The most entities that a name, a class or a stored value stands for.
    pub limit: usize,
    pub players: Vec<PlacedId>,
}

impl Directory {
    pub fn new(code: Code) -> Self {
        let (mut by_name, mut placed) = (ByName::default(), FxHashMap::default());
        for object in (0..code.schema.placed.len() as u32).map(Object) {
            if let Value::Text(name) = code.constant(object, NAME)
                && !name.as_bytes().is_empty()
            {
                by_name.add(name.clone(), PlacedId(object.0));
            }
            for class in code.schema.lineage(code.class_of(object)) {
                placed.entry(class).or_insert(Set::Empty).absorb(&Set::One(object));
            }
        }
        Self {
            by_name,
            placed,
            members: FxHashMap::default(),
            matches: FxHashMap::default(),
            limit: usize::MAX,
            players: code.schema.players(),
        }
    }

    pub fn limit_to(&mut self, limit: usize) {
        self.limit = limit;
        for objects in self.placed.values_mut() {
            *objects = objects.iter().copied().take(limit).collect();
        }
    }

    pub fn find(&mut self, pattern: &[u8], found: &mut Vec<Object>) {
        let named = || self.by_name.named(pattern).map(|it| Object(it.0)).take(self.limit);
        if pattern.contains(&b'*') {
            found.extend(&*self.matches.entry(pattern.into()).or_insert_with(|| named().collect()));
        } else {
            found.extend(named());
        }
    }
}

impl Analysis<'_> {
    /// The entities that a value of this type may mean, each with what decides that it does.
    pub fn receivers(&mut self, value: &Val, ty: TypeId, activator: &Val) -> Vec<(Object, Node)> {
        let Some(class) = self.schema.types.target_class(ty) else {
            return value.values.objects().iter().map(|&object| (object, value.node)).collect();
        };
        let mut found = vec![];
        if !value.values.has_text() {
            return found;
        }
        let mut named = self.entities_named(&value.values);
        if self.schema.campaign.is_some() {
            let running = self.schema.functions[self.walk.frame().function].span;
            let here =
                [self.schema.levels_at(running), self.code.levels_of(self.walk.frame().this)];
            named.retain(|&object| here.iter().all(|it| it.meets(self.code.levels_of(object))));
        }
        for object in named {
            let name = self.node(object.at(Aspect::Key(NAME)));
            found.push((object, self.join(value.node, name)));
        }
        let (this, caller) = (self.walk.this(), self.walk.caller.clone());
        for (word, role) in [("!self", &this), ("!caller", &caller), ("!activator", activator)] {
            if value.values.may_be_text(word.as_bytes()) {
                self.use_roles();
                let node = self.join(value.node, role.node);
                found.extend(role.values.objects().iter().map(|&object| (object, node)));
            }
        }
        found.retain(|found| self.code.is_a(found.0, class));
        found
    }

    pub fn entities_named(&mut self, names: &ValueSet) -> Vec<Object> {
        let mut patterns = names.patterns().unwrap_or_else(|| vec![b"*"]);
        patterns.retain(|pattern| !pattern.is_empty());
        let mut found = vec![];
        if patterns.is_empty() {
            return found;
        }
        for pattern in &patterns {
            self.directory.find(pattern, &mut found);
        }
        for &object in self.read(Place::Renamed).values.objects() {
            let own = self.builtin(object, Builtin::Name).values;
            let may_match = |pattern: &&[u8]| match own.names() {
                Some(names) => names.iter().any(|name| matches_wildcard(pattern, name.as_bytes())),
                None => pattern.contains(&b'*') || own.may_be_text(pattern),
            };
            if patterns.iter().any(may_match) {
                found.push(object);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn members(&mut self, class: ClassId) -> ValueSet {
        let (spawned, code) = (self.read(Place::Spawned).values.objects, self.code);
        let Directory { placed, members, .. } = &mut self.directory;
        let first = || (0, placed.get(&class).cloned().unwrap_or_default());
        let (known, members) = members.entry(class).or_insert_with(first);
        if std::mem::replace(known, spawned.len()) != spawned.len() {
            members.absorb(&spawned.filter(|&object| code.is_a(object, class)));
        }
        let all = ValueSet::from(members.clone());
        if all.objects().len() < self.directory.limit {
            all
        } else {
            all.or(&Atom::AnyEntity.into())
        }
    }

    /// Those that are of a class.
    pub fn only(&mut self, entities: &ValueSet, class: ClassId) -> ValueSet {
        if entities.has(&Atom::AnyEntity) {
            return entities.with_objects(self.members(class).objects);
        }
        entities.with_objects(entities.objects.filter(|&object| self.code.is_a(object, class)))
    }
}
