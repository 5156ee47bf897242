//! Questions that every lint asks of a checked level.

use crate::check::tree::{Body, Expr, ExprKind};
use crate::check::{ByName, Checked, Written};
use crate::load::Loaded;
use crate::maps::Mode;
use crate::program::{
    Builtin, ClassAttributes, FnId, FnKind, Function, KeyId, PlacedId, Schema, Trait,
};
use crate::syntax::{FileKind, Span};
use crate::value::escape::Shown;
use crate::value::map_text::Vec3Text;
use crate::value::{ClassId, Text, Value, Vec3};

/// A level without errors.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub loaded: &'a Loaded,
    pub checked: &'a Checked,
    pub schema: &'a Schema,
    pub is_deathmatch: bool,
}

impl<'a> Level<'a> {
    pub fn new(loaded: &'a Loaded, checked: &'a Checked) -> Self {
        let schema = &checked.schema;
        let is_deathmatch = schema.placed[PlacedId::WORLD]
            .constants
            .iter()
            .any(|(key, value)| schema.keys[*key].name == Mode::FLAG && Mode::Deathmatch.is(value));
        Self { loaded, checked, schema, is_deathmatch }
    }

    /// Those that may exist, in the mode in which the level is played.
    pub fn entities(self) -> impl Iterator<Item = PlacedId> + use<'a> {
        self.declared().filter(move |&entity| self.may_exist(entity))
    }

    pub fn may_exist(self, entity: PlacedId) -> bool {
        let is_left_out = self.is_deathmatch && self.has(entity, Trait::NotInDeathmatch);
        !self.schema.placed[entity].is_absent && !is_left_out
    }

    /// All of them, for a table with a place for each.
    pub fn declared(self) -> impl Iterator<Item = PlacedId> + use<> {
        (0..self.schema.placed.len()).map(PlacedId::from)
    }

    pub fn functions(self) -> impl Iterator<Item = (FnId, &'a Function, &'a Body)> {
        let functions = crate::id::enumerate(&self.schema.functions);
        functions.zip(&self.checked.bodies).map(|((id, function), body)| (id, function, body))
    }

    /// Those that are not a library's.
    pub fn own_functions(self) -> impl Iterator<Item = (FnId, &'a Function, &'a Body)> {
        self.functions().filter(move |(_, function, _)| !self.is_library(function.span))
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

    /// The same as a whole number, or 0.
    pub fn number(self, entity: PlacedId, key: KeyId) -> i64 {
        match self.value(entity, key) {
            Some(Value::Float(number)) => *number as i64,
            value => value.and_then(Value::as_int).unwrap_or(0),
        }
    }

    /// The same for a string or a target that is not empty.
    pub fn text(self, entity: PlacedId, key: KeyId) -> Option<&'a Text> {
        text_of(self.value(entity, key)?)
    }

    /// A key as an entity's class declares it, which may be anew.
    pub fn own_key(self, entity: PlacedId, key: KeyId) -> KeyId {
        self.key_named(self.class_of(entity), &self.schema.keys[key].name).unwrap_or(key)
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

    pub fn key_named(self, class: ClassId, name: &str) -> Option<KeyId> {
        self.checked.names.key_named(self.schema, class, name)
    }

    /// The first value of the key of this name in Wire.
    pub fn value_named(self, entity: PlacedId, name: &str) -> Option<&'a Value> {
        self.value(entity, self.key_named(self.class_of(entity), name)?)
    }

    /// The keys that an entity's own body sets.
    pub fn written(self, entity: PlacedId) -> &'a [Written] {
        &self.checked.written[entity.index()]
    }

    pub fn classname(self, entity: PlacedId) -> Option<&'a Text> {
        self.text(entity, Builtin::Classname.key())
    }

    pub fn name(self, entity: PlacedId) -> Option<&'a Text> {
        self.text(entity, Builtin::Name.key())
    }

    pub fn by_name(self) -> ByName {
        let mut all = ByName::default();
        for entity in self.entities() {
            if let Some(name) = self.name(entity) {
                all.add(name.clone(), entity);
            }
        }
        all
    }

    /// Its name, or `classname#id`.
    pub fn label(self, entity: PlacedId) -> String {
        match (self.name(entity), self.classname(entity)) {
            (Some(name), _) => name.to_string(),
            (None, classname) => format!("{}#{}", classname.cloned().unwrap_or_default(), entity.0),
        }
    }

    /// An entity as a mapper would look for it: `func_door "gate" at (8 -16 64)`.
    pub fn describe(self, entity: PlacedId) -> String {
        let class = self.classname(entity).map_or("entity".into(), Text::to_str);
        let name = match self.name(entity) {
            Some(name) => format!(" {}", Shown(name.as_bytes())),
            None => format!("#{}", entity.0),
        };
        let position = self.position(entity).map(|at| format!(" at ({})", Vec3Text(at)));
        format!("{class}{name}{}", position.unwrap_or_default())
    }

    /// The middle of its brushes, or its origin.
    fn position(self, entity: PlacedId) -> Option<Vec3> {
        let vector = |name| match self.value_named(entity, name) {
            Some(Value::Vec3(vector)) => Some(*vector),
            _ => None,
        };
        let middle = vector("brush_mins").zip(vector("brush_maxs")).map(|(a, b)| (a + b) * 0.5);
        let origin = vector("brush_pivot").or(vector("origin"));
        [origin, middle].into_iter().flatten().reduce(|a, b| a + b)
    }

    /// Where an entity's body sets a key, or else where the entity is named.
    pub fn span_of(self, entity: PlacedId, key: KeyId) -> Span {
        self.last_written(entity, key).map_or_else(|| self.head_of(entity), |set| set.span)
    }

    pub fn last_written(self, entity: PlacedId, key: KeyId) -> Option<&'a Written> {
        let home = |key: KeyId| self.schema.keys[key].home;
        self.written(entity).iter().rfind(|set| set.key.map(home) == Some(home(key)))
    }

    pub fn head_of(self, entity: PlacedId) -> Span {
        let placed = &self.schema.placed[entity];
        placed.about.span.unwrap_or(placed.span)
    }

    /// Those of its class.
    pub fn attributes(self, entity: PlacedId) -> &'a ClassAttributes {
        &self.schema.classes[self.class_of(entity)].attributes
    }

    pub fn has(self, entity: PlacedId, wanted: Trait) -> bool {
        self.attributes(entity).condition(wanted).is_some_and(|it| self.holds(entity, it))
    }
}

/// A string or a target that is not empty.
pub fn text_of(value: &Value) -> Option<&Text> {
    match value {
        Value::Text(text) | Value::Target(text) if !text.as_bytes().is_empty() => Some(text),
        _ => None,
    }
}
