//! The names by which a save mentions classes, inputs, outputs, keys and placed entities.

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::fingerprint::Print;
use super::format;
use crate::id::enumerate;
use crate::level::Level;
use crate::program::{
    Builtin, Home, InputId, KeyId, KeyRole, OutputId, Placed, PlacedId, Schema, Signature,
};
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

    /// Without its id.
    pub fn placed(&self, id: PlacedId) -> format::Placed {
        let schema = &self.level.program.schema;
        let placed = &schema.placed[id];
        let (label, fingerprint) = match &placed.identifier {
            _ if id == PlacedId::WORLD => ("world".into(), String::new()),
            Some(identifier) => (identifier.clone(), String::new()),
            None => (
                format!("{}:{}", self.class(placed.class), first_name(schema, placed)),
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

/// A name without the `#2` that sets it apart in the whole level, which edits elsewhere change.
pub fn stem(name: &str) -> &str {
    let numbered = name.rsplit_once('#').filter(|parts| parts.1.parse::<u32>().is_ok());
    numbered.map_or(name, |parts| parts.0)
}
