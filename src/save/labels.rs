//! The labels by which a save mentions classes, inputs, outputs, keys and placed entities.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::fingerprint::fingerprint;
use super::{counters, format};
use crate::compile::Level;
use crate::id::enumerate;
use crate::program::{
    About, Builtin, Home, InputId, KeyId, KeyRole, LevelId, OutputId, Placed, PlacedId, Schema,
    Signature, is_library_path, without_library,
};
use crate::value::{ClassId, Value};

/// A label for each id, and the way back.
pub struct Table<I> {
    labels: FxHashMap<I, String>,
    ids: FxHashMap<String, I>,
    by_name: FxHashMap<String, Vec<I>>,
}

impl<I: Copy + Eq + Hash> Table<I> {
    fn new(labels: impl Iterator<Item = (I, String)>) -> Self {
        let mut table = Self {
            labels: Default::default(),
            ids: Default::default(),
            by_name: Default::default(),
        };
        for (id, label) in labels {
            table.by_name.entry(name_in(&label).into()).or_default().push(id);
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

    /// All that have the name in a label, in the order declared. The last shadows the others.
    pub fn namesakes(&self, label: &str) -> &[I] {
        self.by_name.get(name_in(label)).map_or(&[], Vec::as_slice)
    }

    /// As [`Self::find`], but a library's declaration may have moved to another library.
    pub fn find_moved(&self, label: &str) -> Option<I> {
        let mut namesakes = self.namesakes(label).iter().copied();
        let moved =
            namesakes.rfind(|id| is_library_path(label) && is_library_path(&self.labels[id]));
        self.find(label).or(moved)
    }

    /// The one that has a label, or else another of its name, if it fits.
    pub fn find_fitting(&self, label: &str, mut fits: impl FnMut(I) -> bool) -> Option<I> {
        let exact = self.find(label).filter(|&id| fits(id));
        exact.or_else(|| self.namesakes(label).iter().copied().rfind(|&id| fits(id)))
    }

    /// The labels of those that another shadows, sorted.
    pub fn shadowed(&self) -> Vec<String> {
        let shadowed = self.by_name.values().flat_map(|all| &all[..all.len() - 1]);
        let mut labels: Vec<_> = shadowed.map(|&id| self.owned(id)).collect();
        labels.shared_sort();
        labels
    }
}

/// Finds each saved item among the level's: first by the strictest identity, then what is left by
/// the next. Items that are alike are paired in order. Also gives the level's that stay unpaired.
pub fn pair<'a, I: Copy + Ord, T, K: Eq + Hash>(
    saved: &'a [T],
    mut free: Vec<(I, &'a T)>,
    identities: &[impl Fn(&'a T) -> K],
) -> (Vec<Option<I>>, Vec<I>) {
    let mut found = vec![None; saved.len()];
    for identity in identities {
        let mut alike: FxHashMap<_, VecDeque<_>> = FxHashMap::default();
        for (id, item) in free {
            alike.entry(identity(item)).or_default().push_back((id, item));
        }
        for (item, found) in saved.iter().zip(&mut found).filter(|pair| pair.1.is_none()) {
            *found = alike.get_mut(&identity(item)).and_then(VecDeque::pop_front).map(|(id, _)| id);
        }
        free = alike.into_values().flatten().collect();
        free.shared_sort_by_key(|&(id, _)| id);
    }
    (found, free.into_iter().map(|(id, _)| id).collect())
}

/// A label without its library and its parameters.
pub fn name_in(label: &str) -> &str {
    without_library(label.split_once('(').map_or(label, |(name, _)| name))
}

/// The label of a variable that was typed at the prompt, among the keys of `world`.
pub fn variable_label(name: &str) -> String {
    format!("<prompt>.{name}")
}

pub struct Labels<'a> {
    level: &'a Level,
    /// Of a campaign, only what this level has is labelled.
    pub current: Option<LevelId>,
    /// Only those that the source names.
    pub classes: Table<ClassId>,
    pub inputs: Table<InputId>,
    pub outputs: Table<OutputId>,
    /// The keys of `world`, by the slot that a reference to one holds.
    flags: FxHashMap<u64, KeyId>,
    /// By class.
    keys: Vec<OnceCell<Table<KeyId>>>,
    counters: OnceCell<FxHashMap<KeyId, format::Counter>>,
}

impl<'a> Labels<'a> {
    pub fn new(level: &'a Level, current: Option<LevelId>) -> Self {
        let schema = &level.program.schema;
        let is_here = |about: &About| about.span.is_none_or(|at| schema.levels_at(at).has(current));
        let classes = enumerate(&schema.classes).filter(|(_, class)| class.is_named());
        let classes = classes.filter(|(_, class)| is_here(&class.about));
        // Levels may have inputs of one label. The one that this level handles comes last, and wins.
        let handlers = schema.classes.iter().flat_map(|class| &class.handlers);
        let handlers =
            handlers.filter(|it| current.is_some() && schema.has_function(current, it.function));
        let handled: FxHashSet<_> = handlers.map(|handler| handler.input).collect();
        let flags = schema.world_keys().filter_map(|(id, key)| match key.home {
            Home::Slot(slot) => Some((slot.into(), id)),
            Home::Builtin(_) => None,
        });
        Self {
            level,
            current,
            classes: Table::new(classes.map(|(id, _)| (id, schema.class_path(id)))),
            inputs: signatures(schema, &schema.inputs, |id| handled.contains(&id)),
            outputs: signatures(schema, &schema.outputs, |id: OutputId| {
                is_here(&schema.outputs[id].about)
            }),
            flags: flags.collect(),
            keys: schema.classes.iter().map(|_| OnceCell::new()).collect(),
            counters: OnceCell::new(),
        }
    }

    /// The keys of a class that a save holds.
    pub fn keys(&self, class: ClassId) -> &Table<KeyId> {
        let (schema, variables) = (&self.level.program.schema, &self.level.names.variables);
        let labelled = |&id: &KeyId| {
            let key = &schema.keys[id];
            let label = match key.role {
                _ if key.home == Home::Builtin(Builtin::Id) => return None,
                _ if !schema.has_key(self.current, id) => return None,
                KeyRole::Spent | KeyRole::History(_) | KeyRole::Part | KeyRole::Outer => {
                    return None;
                }
                // The variable may be renamed.
                KeyRole::RowVariable if key.about.span.is_some() => "#variable".into(),
                KeyRole::RowVariable => key.name.clone(),
                KeyRole::Variable if !variables.contains_key(&key.name) => return None,
                KeyRole::Variable => variable_label(&key.name),
                _ if key.class == ClassId::WORLD => schema.flag_path(id),
                _ if class == ClassId::WORLD => {
                    format!("world.{}", key.name)
                }
                KeyRole::Plain | KeyRole::Rest | KeyRole::Flag { .. } => key.name.clone(),
            };
            Some((id, label))
        };
        let all = || Table::new(schema.classes[class].keys.iter().filter_map(labelled));
        self.keys[class.index()].get_or_init(all)
    }

    /// Of the flag that a reference's slot means.
    pub fn flag(&self, slot: u64) -> Option<&str> {
        let key = self.flags.get(&slot).filter(|&&key| key != KeyId::ORIGIN)?;
        self.keys(ClassId::WORLD).label(*key)
    }

    /// Those of a class, with nothing spent.
    pub fn counters(&self, class: ClassId) -> Vec<(KeyId, &format::Counter)> {
        let schema = &self.level.program.schema;
        let keys = schema.classes[class].keys.iter();
        let keys = keys.filter(|&&key| {
            schema.keys[key].role == KeyRole::Spent && schema.has_key(self.current, key)
        });
        let all = || self.counters.get_or_init(|| counters::describe(self.level));
        let mut found: Vec<_> = keys.filter_map(|&key| Some((key, all().get(&key)?))).collect();
        found.shared_sort_by_key(|&(key, _)| key);
        found
    }

    /// The placed entities of the current level.
    pub fn all_placed(&self) -> impl Iterator<Item = PlacedId> {
        let schema = &self.level.program.schema;
        let all = (0..schema.placed.len()).map(PlacedId::from);
        all.filter(|&id| schema.levels_of(id).has(self.current))
    }

    /// Without its id.
    pub fn placed(&self, id: PlacedId) -> format::Placed {
        let schema = &self.level.program.schema;
        let placed = &schema.placed[id];
        let owner = placed.owner.zip(schema.part(placed.class));
        let (label, fingerprint) = match (schema.placed_path(id), owner) {
            (Some(path), _) => (path, String::new()),
            (None, Some((owner, part))) => {
                let owner = self.placed(owner);
                match part.word.rsplit_once('#') {
                    None => (format!("{}.{}", owner.label, part.word), owner.fingerprint),
                    Some((class, _)) => (
                        format!("{class}:{}._", owner.label),
                        owner.fingerprint + &fingerprint(&self.level.sources, placed.span),
                    ),
                }
            }
            (None, None) => (
                format!("{}:{}", schema.classes[placed.class].name, first_name(schema, placed)),
                fingerprint(&self.level.sources, placed.span),
            ),
        };
        format::Placed { label, fingerprint, id: None }
    }
}

fn signatures<I: Copy + Eq + Hash + From<usize>>(
    schema: &Schema,
    all: &[Signature],
    is_here: impl Fn(I) -> bool,
) -> Table<I> {
    let mut all: Vec<_> = enumerate(all).collect();
    all.shared_sort_by_key(|&(id, _)| is_here(id));
    Table::new(all.into_iter().map(|(id, signature)| (id, schema.signature_path(signature))))
}

fn first_name(schema: &Schema, placed: &Placed) -> String {
    let is_name = |key: KeyId| schema.keys[key].home == Home::Builtin(Builtin::Name);
    match placed.constants.iter().find(|constant| is_name(constant.0)) {
        Some((_, Value::Text(name))) => name.to_string(),
        _ => String::new(),
    }
}
