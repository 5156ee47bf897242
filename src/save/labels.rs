//! The names by which a save mentions classes, inputs, outputs, keys and placed entities.

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::fingerprint::Print;
use super::{counters, format};
use crate::compile::Level;
use crate::id::enumerate;
use crate::program::{
    Builtin, Home, InputId, Key, KeyId, KeyRole, OutputId, Placed, PlacedId, Schema, Signature,
};
use crate::syntax::FileKind;
use crate::value::{ClassId, TypeId, Value};

/// A label for each id. Where one name shadows another, the later is `Name#2`.
pub struct Table<I> {
    labels: FxHashMap<I, String>,
    ids: FxHashMap<String, I>,
}

impl<I: Copy + Eq + Hash> Table<I> {
    fn new<'a>(names: impl Iterator<Item = (I, &'a str)>) -> Self {
        let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
        let mut table = Self { labels: FxHashMap::default(), ids: FxHashMap::default() };
        for (id, name) in names {
            let label = match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
                1 => name.to_owned(),
                count => format!("{name}#{count}"),
            };
            table.ids.insert(label.clone(), id);
            table.labels.insert(id, label);
        }
        table
    }

    pub fn label(&self, id: I) -> Option<&str> {
        self.labels.get(&id).map(String::as_str)
    }

    /// For an id that is known to have one.
    pub fn owned(&self, id: I) -> String {
        self.label(id).unwrap_or_default().to_owned()
    }

    pub fn find(&self, label: &str) -> Option<I> {
        self.ids.get(label).copied()
    }

    /// All that have the name in a label. The last shadows the others.
    pub fn homonyms(&self, label: &str) -> Vec<I> {
        let name = stem(label);
        let later = (2..).map_while(|count| self.find(&format!("{name}#{count}")));
        self.find(name).into_iter().chain(later).collect()
    }

    /// The one that has a label, or else another of its name, if it fits. An edit that shadows a
    /// name, or stops doing so, moves labels.
    pub fn find_fitting(&self, label: &str, mut fits: impl FnMut(I) -> bool) -> Option<I> {
        let exact = self.find(label).filter(|&id| fits(id));
        exact.or_else(|| self.homonyms(label).into_iter().rfind(|&id| fits(id)))
    }

    /// The labels that end in a number, sorted.
    pub fn shadowing(&self) -> Vec<String> {
        let mut all: Vec<_> = self.ids.keys().filter(|l| stem(l) != *l).cloned().collect();
        all.sort_unstable();
        all
    }
}

pub struct Labels<'a> {
    level: &'a Level,
    /// Only those that the source names.
    pub classes: Table<ClassId>,
    pub inputs: Table<InputId>,
    pub outputs: Table<OutputId>,
    /// By the slot that a reference holds.
    pub bool_flags: Table<u64>,
    /// By class.
    keys: Vec<OnceCell<Table<KeyId>>>,
    counters: OnceCell<FxHashMap<KeyId, format::Counter>>,
}

impl<'a> Labels<'a> {
    pub fn new(level: &'a Level) -> Self {
        let schema = &level.program.schema;
        let classes = enumerate(&schema.classes).filter(|(_, class)| class.only_for.is_none());
        let flags = schema.world_keys().filter_map(|(_, key)| match key.home {
            Home::Slot(at) if key.ty == TypeId::BOOL => Some((at.into(), &*key.name)),
            _ => None,
        });
        Self {
            level,
            classes: Table::new(classes.map(|(id, class)| (id, &*class.name))),
            inputs: signatures(&schema.inputs),
            outputs: signatures(&schema.outputs),
            bool_flags: Table::new(flags),
            keys: schema.classes.iter().map(|_| OnceCell::new()).collect(),
            counters: OnceCell::new(),
        }
    }

    /// That of its base, for the class of one entity alone.
    pub fn class(&self, class: ClassId) -> String {
        let mut lineage = self.level.program.schema.lineage(class);
        lineage.find_map(|class| self.classes.label(class)).unwrap_or_default().to_owned()
    }

    /// The keys of a class that a save holds.
    pub fn keys(&self, class: ClassId) -> &Table<KeyId> {
        let (schema, variables) = (&self.level.program.schema, &self.level.names.variables);
        let named = |&id: &KeyId| {
            let key = &schema.keys[id];
            match key.role {
                _ if key.home == Home::Builtin(Builtin::Id) => None,
                KeyRole::Variable if !variables.contains_key(&key.name) => None,
                _ => Some((id, stem(&key.name))),
            }
        };
        let all = || Table::new(schema.classes[class].keys.iter().filter_map(named));
        self.keys[class.index()].get_or_init(all)
    }

    /// Those of a class, with nothing spent.
    pub fn counters(&self, class: ClassId) -> Vec<(KeyId, &format::Counter)> {
        let schema = &self.level.program.schema;
        let keys = schema.classes[class].keys.iter();
        let keys = keys.filter(|&&key| schema.keys[key].role == KeyRole::Spent);
        let all = || self.counters.get_or_init(|| counters::describe(self.level));
        let mut found: Vec<_> = keys.filter_map(|&key| Some((key, all().get(&key)?))).collect();
        found.sort_unstable_by_key(|&(key, _)| key);
        found
    }

    /// Without its id.
    pub fn placed(&self, id: PlacedId) -> format::Placed {
        let schema = &self.level.program.schema;
        let placed = &schema.placed[id];
        let (label, fingerprint) = match &placed.identifier {
            _ if id == PlacedId::WORLD => ("world".into(), String::new()),
            Some(identifier) => (identifier.clone(), String::new()),
            None => (
                format!("{}:{}", schema.classes[placed.class].name, first_name(schema, placed)),
                Print::of(&self.level.sources, placed.span).fingerprint,
            ),
        };
        format::Placed { label, fingerprint, id: None }
    }
}

fn signatures<I: Copy + Eq + Hash + From<usize>>(all: &[Signature]) -> Table<I> {
    Table::new(enumerate(all).map(|(id, signature)| (id, &*signature.name)))
}

fn first_name(schema: &Schema, placed: &Placed) -> String {
    let is_name = |key: KeyId| schema.keys[key].home == Home::Builtin(Builtin::Name);
    match placed.constants.iter().find(|constant| is_name(constant.0)) {
        Some((_, Value::Text(name))) => name.to_string(),
        _ => String::new(),
    }
}

pub fn is_of_library(level: &Level, key: &Key) -> bool {
    key.about.span.is_some_and(|span| level.sources.file(span.file).kind == FileKind::Library)
}

/// The label of a placed entity. Version 1 has `Door#2:name` where the class shadows another.
pub fn placed_label(saved: &str) -> String {
    match saved.split_once(':') {
        Some((class, name)) => format!("{}:{name}", stem(class)),
        None => saved.to_owned(),
    }
}

/// A name without the `#2` that sets it apart in the whole level, which edits elsewhere change.
pub fn stem(name: &str) -> &str {
    let numbered = name.rsplit_once('#').filter(|parts| parts.1.parse::<u32>().is_ok());
    numbered.map_or(name, |parts| parts.0)
}
