//! From version 1 of the format to the present one. No other code knows how the two differ.
//!
//! Version 1 has no paths. Where declarations share a name, it calls the second `Door#2`. And it
//! numbers a site among all the keywords of its function, whatever their kind.

mod libraries;

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::code::{CodeIndex, SiteKind};
use super::datum::{Datum, Tagged};
use super::fingerprint::keywords;
use super::format::{Code, Counter, Entity, Site, TypeName, Work};
use super::labels::{Labels, variable_label};
use super::{Save, file};
use crate::compile::Level;
use crate::program::{KeyRole, Signature, is_library_path};
use crate::value::{ClassId, TypeId};
use libraries::Library;

pub fn upgrade(old: &Save, level: &Level) -> Save {
    let labels = Labels::new(level, old.level_in(level).unwrap_or_default());
    let upgrader = Upgrader::new(old, level, &labels);
    let mut save = Save { version: file::VERSION, upgraded_from: Some(1), ..old.clone() };
    save.level.shadowed = labels.classes.shadowed();

    upgrader.relabel_declarations(&mut save);
    upgrader.relabel_work(&mut save);
    save
}

/// `Door#2` is the name `Door` and the index 1.
fn split(label: &str) -> (&str, usize) {
    let numbered = |(name, number)| Some((name, str::parse::<usize>(number).ok()?.checked_sub(1)?));
    label.rsplit_once('#').and_then(numbered).unwrap_or((label, 0))
}

/// How many times a name has come before.
fn count_up(counts: &mut FxHashMap<String, usize>, name: &str) -> usize {
    let count = counts.entry(name.into()).or_default();
    *count += 1;
    *count - 1
}

struct Upgrader<'a> {
    level: &'a Level,
    labels: &'a Labels<'a>,
    /// Those that the saved level used, in its order.
    libraries: Vec<Library>,
    /// How many saved flags have each name.
    flags: FxHashMap<String, usize>,
    variables: FxHashSet<&'a str>,
}

impl<'a> Upgrader<'a> {
    fn new(old: &'a Save, level: &'a Level, labels: &'a Labels) -> Self {
        let mut flags = FxHashMap::default();
        for name in &old.level.flags {
            count_up(&mut flags, name);
        }
        let scopes = &level.program.schema.scopes;
        let position =
            |library: &Library| scopes.iter().position(|own| own.as_deref() == Some(library.scope));
        // The `use` may have been edited since, and the save tells of a library only by its flags.
        // A level that declares those itself has a copy of the library.
        let was_used = |library: &Library| {
            let is_own = |name| labels.keys(ClassId::WORLD).find(name).is_some();
            library.names("flag").all(|name| flags.contains_key(name))
                && (position(library).is_some() || !library.names("flag").all(is_own))
        };
        let mut libraries: Vec<_> = libraries::all().filter(was_used).collect();
        libraries.shared_sort_by_key(position);
        let variables = old.variables.iter().map(|variable| &*variable.name).collect();
        Self { level, labels, libraries, flags, variables }
    }

    /// What the libraries' declarations of a name are called now.
    fn library_paths(&self, kind: &str, name: &str) -> Vec<String> {
        let owners = self.libraries.iter().filter(|library| library.has(kind, name));
        owners.map(|library| format!("{}.{name}", library.scope)).collect()
    }

    /// The level's own declaration came after those of its libraries.
    fn path(&self, kind: &str, (name, index): (&str, usize)) -> String {
        self.library_paths(kind, name).into_iter().nth(index).unwrap_or_else(|| name.into())
    }

    fn relabel_class(&self, label: &mut String) {
        *label = self.path("class", split(label));
    }

    /// The labels of the keys of `world` that had a name, in their order.
    fn world_keys(&self, name: &str) -> Vec<String> {
        let (schema, plain) = (&self.level.program.schema, format!("world.{name}"));
        let is_old = |&key: &_| {
            !is_library_path(&schema.flag_path(key))
                || self.libraries.iter().any(|library| library.has("key", name))
        };
        let keys = self.labels.keys(ClassId::WORLD);
        let has_plain = keys.find(&plain).filter(is_old).is_some();
        let of_libraries = self.library_paths("flag", name);
        let has_own = self.flags.get(name).is_some_and(|&count| count > of_libraries.len())
            || keys.find(name).is_some_and(|key| schema.keys[key].role == KeyRole::Plain);
        let mut all = if has_plain { vec![plain] } else { vec![] };
        all.extend(of_libraries);
        if has_own {
            all.push(name.into());
        }
        if self.variables.contains(name) {
            all.push(variable_label(name));
        }
        all
    }

    /// A library may since have declared an input or an output of a name that the level has.
    fn relabel_signature(&self, kind: &str, namesakes: Vec<&Signature>, label: &mut String) {
        let (schema, (name, index)) = (&self.level.program.schema, split(label));
        let was_in_library = !self.library_paths(kind, name).is_empty();
        let is_old = |signature: &&Signature| {
            was_in_library || signature.about.span.and_then(|at| schema.scope(at)).is_none()
        };
        let signature = namesakes.into_iter().filter(is_old).nth(index);
        *label = signature.map_or(name.into(), |signature| schema.signature_path(signature));
    }

    fn relabel_input(&self, label: &mut String) {
        let namesakes = self.labels.inputs.namesakes(split(label).0).iter();
        let namesakes = namesakes.map(|&input| &self.level.program.schema.inputs[input]);
        self.relabel_signature("input", namesakes.collect(), label);
    }

    fn relabel_output(&self, label: &mut String) {
        let namesakes = self.labels.outputs.namesakes(split(label).0).iter();
        let namesakes = namesakes.map(|&output| &self.level.program.schema.outputs[output]);
        self.relabel_signature("output", namesakes.collect(), label);
    }

    fn relabel_declarations(&self, save: &mut Save) {
        let mut seen = FxHashMap::default();
        for name in &mut save.level.flags {
            *name = self.path("flag", (name, count_up(&mut seen, name)));
        }
        seen.clear();
        for placed in &mut save.placed {
            let label = &placed.label;
            placed.label = match label.split_once(':') {
                Some((class, name)) => format!("{}:{name}", split(class).0),
                None => self.path("entity", (label, count_up(&mut seen, label))),
            };
        }
        for variable in &mut save.variables {
            self.relabel_type(&mut variable.ty);
        }
        for entity in &mut save.entities {
            self.relabel_entity(entity);
        }
    }

    fn relabel_type(&self, ty: &mut TypeName) {
        match ty {
            TypeName::Named(_) => {}
            TypeName::Entity(class) | TypeName::Target(class) => self.relabel_class(class),
            TypeName::Optional(inner) | TypeName::List(inner) => self.relabel_type(inner),
            TypeName::Map(key, value) => {
                self.relabel_type(key);
                self.relabel_type(value);
            }
        }
    }

    fn relabel_entity(&self, entity: &mut Entity) {
        self.relabel_class(&mut entity.class);
        let mut keys = std::mem::take(&mut entity.keys.0).into_vec();
        let counts = keys.extract_if(.., |(label, _)| label.contains(" -> "));
        entity.counters = self.counters(counts.collect());
        for (_, datum) in &mut keys {
            self.relabel_value(datum);
        }
        if entity.id == 0 {
            for label in keys.iter_mut().map(|key| &mut key.0).chain(&mut entity.untouched) {
                let (name, index) = split(label);
                if let Some(new) = self.world_keys(name).into_iter().nth(index) {
                    *label = new;
                }
            }
        }
        entity.keys.0 = keys.into();
    }

    /// A `once` was counted in a key such as `bell.OnRung -> ada.Rouse#2`. Counters without
    /// fingerprints are paired in order, so the unspent ones before it are listed too.
    fn counters(&self, keys: Vec<(String, Datum)>) -> Vec<Counter> {
        let (mut counters, mut listed) = (vec![], FxHashMap::default());
        for (label, datum) in keys {
            let (name, index) = split(&label);
            let counter = |spent| Counter { name: name.into(), spent, ..Counter::default() };
            let all = self.level.program.schema.keys.iter();
            let namesakes = all.filter(|key| key.role == KeyRole::Spent && key.name == name);
            let index = namesakes.take(index).count();
            while count_up(&mut listed, name) < index {
                counters.push(counter(0));
            }
            counters.push(counter(if let Datum::Int(spent) = datum { spent } else { -1 }));
        }
        counters
    }

    /// Also numbers its sites anew.
    fn relabel_work(&self, save: &mut Save) {
        let mut index = CodeIndex::new(self.level, self.labels.current);
        let keywords: Vec<_> =
            save.code.iter_mut().map(|code| self.identify(code, &mut index)).collect();
        let renumber = |(code, number): &mut Site, kind| {
            let before = keywords.get(*code).into_iter().flatten().take(*number);
            *number = before.filter(|word| SiteKind::of_keyword(word) == Some(kind)).count();
        };
        let mut values: Vec<&mut Datum> = vec![];
        let mut sends = vec![];
        for pending in &mut save.pending {
            match &mut pending.what {
                Work::Wait(handler) => {
                    for (depth, frame) in handler.frames.iter_mut().rev().enumerate() {
                        let kind = if depth == 0 { SiteKind::Wait } else { SiteKind::Super };
                        renumber(&mut frame.at, kind);
                        values.extend(frame.locals.iter_mut().map(|local| &mut local.1));
                    }
                }
                Work::Fire(fire) => {
                    self.relabel_input(&mut fire.input);
                    if let Some(class) = &mut fire.class {
                        self.relabel_class(class);
                    }
                    values.extend(&mut fire.args);
                    sends.push(&mut fire.at);
                }
                Work::Every { .. } | Work::When { .. } => {}
            }
        }
        for wire in &mut save.wires {
            self.relabel_input(&mut wire.input);
            self.relabel_output(&mut wire.output);
            let locals = wire.closure.iter_mut().flat_map(|closure| &mut closure.locals);
            values.extend(locals.map(|local| &mut local.1));
            sends.push(&mut wire.at);
        }
        for site in sends.into_iter().flatten() {
            renumber(site, SiteKind::Send);
        }
        for datum in values.into_iter().chain(&mut save.shared) {
            self.relabel_value(datum);
        }
    }

    /// Only a reference to a flag has a label in it, which was numbered among the bools.
    fn relabel_value(&self, datum: &mut Datum) {
        let parts: Vec<&mut Datum> = match datum {
            Datum::List(items) => items.iter_mut().collect(),
            Datum::Tagged(tagged) => match &mut **tagged {
                Tagged::Struct(fields) => fields.0.iter_mut().map(|field| &mut field.1).collect(),
                Tagged::Map(pairs) => {
                    pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect()
                }
                Tagged::Flag(label) => return self.relabel_reference(label),
                _ => return,
            },
            _ => return,
        };
        for part in parts {
            self.relabel_value(part);
        }
    }

    fn relabel_reference(&self, label: &mut String) {
        let is_bool = |label: &String| {
            let key = self.labels.keys(ClassId::WORLD).find_moved(label);
            key.is_none_or(|key| self.level.program.schema.keys[key].ty == TypeId::BOOL)
        };
        let (name, index) = split(label);
        if let Some(new) = self.world_keys(name).into_iter().filter(is_bool).nth(index) {
            *label = new;
        }
    }

    /// Gives a library's code its path, and finds the keywords that the code had.
    fn identify(&self, code: &mut Code, index: &mut CodeIndex) -> Vec<String> {
        for library in &self.libraries {
            if let Some(keywords) = library.keywords(&code.name, &code.fingerprint) {
                code.name = format!("{}.{}", library.scope, code.name);
                return keywords;
            }
        }
        let Some(function) = index.find(code, None) else { return vec![] };
        let span = self.level.program.schema.functions[function].span;
        keywords(&self.level.sources, span).into_iter().map(|(_, word)| word).collect()
    }
}
