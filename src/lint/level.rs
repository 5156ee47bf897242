//! Questions that every lint asks of a checked level.

use crate::check::tree::{Body, Expr, ExprKind};
use crate::check::{Checked, whole};
use crate::load::Loaded;
use crate::program::{About, Builtin, FnId, FnKind, Function, KeyId, PlacedId, Schema};
use crate::syntax::ast::Attribute;
use crate::syntax::{FileKind, Span};
use crate::value::{ClassId, Text, Value};

/// A level without errors.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub loaded: &'a Loaded,
    pub checked: &'a Checked,
    pub schema: &'a Schema,
}

impl<'a> Level<'a> {
    pub fn new(loaded: &'a Loaded, checked: &'a Checked) -> Self {
        Self { loaded, checked, schema: &checked.schema }
    }

    pub fn entities(self) -> impl Iterator<Item = PlacedId> + use<> {
        (0..self.schema.placed.len()).map(PlacedId::from)
    }

    pub fn functions(self) -> impl Iterator<Item = (FnId, &'a Function, &'a Body)> {
        let functions = crate::id::enumerate(&self.schema.functions);
        functions.zip(&self.checked.bodies).map(|((id, function), body)| (id, function, body))
    }

    pub fn code(self, function: FnId) -> &'a Expr {
        &self.checked.bodies[function.index()].code
    }

    pub fn is_library(self, at: Span) -> bool {
        self.loaded.sources.file(at.file).kind == FileKind::Library
    }

    /// Whether the level stands on a game's library, where what the game would load is no error.
    pub fn is_game(self) -> bool {
        self.checked.names.is_game
    }

    pub fn class_of(self, entity: PlacedId) -> ClassId {
        self.schema.placed[entity].class
    }

    /// The constant with which a key starts. `None` if it is zero for want of one, or computed.
    pub fn value(self, entity: PlacedId, key: KeyId) -> Option<&'a Value> {
        let home = self.schema.keys[key].home;
        let find =
            |all: &'a [(KeyId, Value)]| all.iter().find(|set| self.schema.keys[set.0].home == home);
        let own = find(&self.schema.placed[entity].constants);
        let inherited = || find(&self.schema.classes[self.class_of(entity)].constants);
        Some(&own.or_else(|| inherited().filter(|_| !self.is_computed(entity, key)))?.1)
    }

    pub fn is_computed(self, entity: PlacedId, key: KeyId) -> bool {
        let home = self.schema.keys[key].home;
        self.computed(entity).any(|(key, _)| self.schema.keys[key].home == home)
    }

    /// The keys whose first value takes code, each with that code.
    pub fn computed(self, entity: PlacedId) -> impl Iterator<Item = (KeyId, &'a Expr)> {
        self.schema.placed[entity].setup.iter().filter_map(move |&function| {
            match (self.schema.functions[function].kind, &self.code(function).kind) {
                (FnKind::Setup(Some(key)), ExprKind::Assign { value, .. }) => Some((key, &**value)),
                _ => None,
            }
        })
    }

    /// Every constant first value of an entity, under the key as its own class declares it.
    pub fn constants(self, entity: PlacedId) -> impl Iterator<Item = (KeyId, &'a Value)> {
        let class = self.class_of(entity);
        let inherited = self.schema.classes[class].constants.iter().filter(move |(key, value)| {
            self.value(entity, *key).is_some_and(|found| std::ptr::eq(found, value))
        });
        let all = inherited.chain(&self.schema.placed[entity].constants);
        all.map(move |(key, value)| {
            (self.key_named(class, &self.schema.keys[*key].name).unwrap_or(*key), value)
        })
    }

    pub fn key_named(self, class: ClassId, name: &str) -> Option<KeyId> {
        self.checked.names.key_named(self.schema, class, name)
    }

    /// The first value of the key of this name in Wire.
    pub fn value_named(self, entity: PlacedId, name: &str) -> Option<&'a Value> {
        self.value(entity, self.key_named(self.class_of(entity), name)?)
    }

    /// The same for a bool, int, time, enum or bits, or 0.
    pub fn number_named(self, entity: PlacedId, name: &str) -> i64 {
        self.value_named(entity, name).and_then(whole).unwrap_or(0)
    }

    pub fn name(self, entity: PlacedId) -> Option<&'a Text> {
        text_of(self.value(entity, Builtin::Name.key())?)
    }

    /// Its name, or `classname#id`.
    pub fn label(self, entity: PlacedId) -> String {
        let classname = self.value(entity, Builtin::Classname.key()).and_then(text_of);
        match (self.name(entity), classname) {
            (Some(name), _) => name.to_string(),
            (None, classname) => format!("{}#{}", classname.cloned().unwrap_or_default(), entity.0),
        }
    }

    /// Where an entity's body sets a key, or else where the entity is named.
    pub fn span_of(self, entity: PlacedId, key: KeyId) -> Span {
        let home = self.schema.keys[key].home;
        let mut written = self.checked.written[entity.index()].iter().rev();
        let set = written.find(|set| set.key.is_some_and(|key| self.schema.keys[key].home == home));
        set.map_or_else(|| self.head_of(entity), |set| set.span)
    }

    pub fn head_of(self, entity: PlacedId) -> Span {
        let placed = &self.schema.placed[entity];
        placed.about.span.unwrap_or(placed.span)
    }

    /// An attribute of a class, or of the nearest base that has one of this name.
    pub fn class_attribute(self, class: ClassId, name: &str) -> Option<&'a Attribute> {
        self.schema
            .lineage(class)
            .find_map(|class| attribute(&self.schema.classes[class].about, name))
    }

    /// Whether an entity's class has an attribute, and its condition [holds](Self::holds).
    pub fn has(self, entity: PlacedId, attribute: &str) -> bool {
        let found = self.class_attribute(self.class_of(entity), attribute);
        found.is_some_and(|attribute| self.holds(entity, attribute))
    }

    /// Tests the arguments `(key)`, `(key, mask)` or `(key, mask, clear)`: whether the key is not
    /// zero, has one of those bits, or has none of them. Without arguments it holds.
    pub fn holds(self, entity: PlacedId, attribute: &Attribute) -> bool {
        let [key, rest @ ..] = attribute.args.as_slice() else { return true };
        let mask = rest.first().and_then(|mask| mask.text.parse().ok()).unwrap_or(!0);
        (self.number_named(entity, &key.text) & mask != 0) != (rest.len() > 1)
    }
}

pub fn attribute<'a>(about: &'a About, name: &str) -> Option<&'a Attribute> {
    about.attributes.iter().find(|attribute| attribute.name.text == name)
}

/// A string or a target that is not empty.
pub fn text_of(value: &Value) -> Option<&Text> {
    match value {
        Value::Text(text) | Value::Target(text) if !text.as_bytes().is_empty() => Some(text),
        _ => None,
    }
}
