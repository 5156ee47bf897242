//! Questions that every lint asks of a checked level.

use rustc_hash::FxHashSet;

use crate::check::tree::{Body, Expr, ExprKind};
use crate::check::{Checked, Written};
use crate::flow::{self, Effect, Flow};
use crate::load::Loaded;
use crate::maps::Mode;
use crate::program::{
    Builtin, Class, ClassAttributes, Crossing, FnId, FnKind, Function, KeyId, KeyRole, PlacedId,
    Schema, Trait,
};
use crate::syntax::{Diagnostic, Span};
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

    pub fn entities_with(self, wanted: Trait) -> impl Iterator<Item = PlacedId> + use<'a> {
        self.entities().filter(move |&entity| self.has(entity, wanted))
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

    pub fn flow_code(self) -> flow::Code<'a> {
        flow::Code {
            schema: self.schema,
            bodies: &self.checked.bodies,
            sources: &self.loaded.sources,
        }
    }

    /// The flow of the level. Of a map's entities it has only these, those with code of the level's
    /// own, and what they set off: attributes say what the rest do with their keys.
    pub fn flow(self, also: &[PlacedId]) -> Flow<'a> {
        let own: FxHashSet<_> =
            self.own_functions().map(|(_, function, _)| function.class).collect();
        let has_own_code = |entity: PlacedId| {
            self.schema.lineage(self.class_of(entity)).any(|class| own.contains(&class))
        };
        let roots = self.entities().filter(|&entity| !self.is_game() || has_own_code(entity));
        Flow::sample(self.flow_code(), roots.chain(also.iter().copied()).map(Into::into))
    }

    pub fn code(self, function: FnId) -> &'a Expr {
        &self.checked.bodies[function.index()].code
    }

    pub fn is_library(self, at: Span) -> bool {
        self.flow_code().is_library(at)
    }

    /// Whether the level stands on a game's library, where what the game would load is no error.
    pub fn is_game(self) -> bool {
        self.checked.names.is_game
    }

    /// The classes that have an entity, placed or spawned, and their bases.
    pub fn classes_in_use(self, flow: &Flow) -> FxHashSet<ClassId> {
        let mut made: FxHashSet<_> = self.entities().map(|entity| self.class_of(entity)).collect();
        for site in flow.sites().iter().filter(|site| site.effect == Effect::Spawn) {
            made.extend(site.subjects().iter().map(|&new| flow.code.class_of(new)));
        }
        made.into_iter().flat_map(|class| self.schema.lineage(class)).collect()
    }

    /// If a condition is one that the checker made of `once` or `3 times`, the number of times.
    pub fn use_limit(self, condition: &Expr) -> Option<&Expr> {
        let ExprKind::Binary { left, right, .. } = &condition.kind else { return None };
        let ExprKind::Key { key, .. } = left.kind else { return None };
        (self.schema.keys[key].role == KeyRole::Spent).then_some(right)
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

    /// Every constant first value of an entity, under the key as its own class declares it.
    pub fn constants(self, entity: PlacedId) -> impl Iterator<Item = (KeyId, &'a Value)> {
        let class = self.class_of(entity);
        let home = move |key: KeyId| self.schema.keys[key].home;
        let own = self.schema.placed[entity].constants.iter().map(|set| set.0);
        let own: FxHashSet<_> =
            own.chain(self.computed(entity).map(|set| set.0)).map(home).collect();
        let inherited = self.schema.classes[class].constants.iter();
        let inherited = inherited.filter(move |set| !own.contains(&home(set.0)));
        let all = inherited.chain(&self.schema.placed[entity].constants);
        all.map(move |(key, value)| (self.own_key(entity, *key), value))
    }

    /// The keys that reach beyond its map, each with its text.
    pub fn crossings(
        self,
        entity: PlacedId,
    ) -> impl Iterator<Item = (KeyId, &'a Crossing, &'a Text)> {
        let keys = self.schema.classes[self.class_of(entity)].keys.iter();
        keys.filter_map(move |&key| {
            let crossing = self.schema.keys[key].attributes.crossing.as_ref()?;
            let text = self.text(entity, key)?;
            (self.own_key(entity, key) == key).then_some((key, crossing, text))
        })
    }

    pub fn key_named(self, class: ClassId, name: &str) -> Option<KeyId> {
        self.checked.names.key_named(self.schema, class, name)
    }

    /// The first value of the key of this name in Wire.
    pub fn value_named(self, entity: PlacedId, name: &str) -> Option<&'a Value> {
        self.value(entity, self.key_named(self.class_of(entity), name)?)
    }

    /// The same as a whole number, or 0.
    pub fn number_named(self, entity: PlacedId, name: &str) -> i64 {
        self.key_named(self.class_of(entity), name).map_or(0, |key| self.number(entity, key))
    }

    /// The same for a string or a target that is not empty.
    pub fn text_named(self, entity: PlacedId, name: &str) -> Option<&'a Text> {
        text_of(self.value_named(entity, name)?)
    }

    /// The keys that an entity's own body sets.
    pub fn written(self, entity: PlacedId) -> &'a [Written] {
        &self.checked.written[entity.index()]
    }

    pub fn classname(self, entity: PlacedId) -> Option<&'a Text> {
        text_of(self.value(entity, Builtin::Classname.key())?)
    }

    /// Whether no class would have it but the one that takes any classname.
    pub fn is_unknown(self, entity: PlacedId) -> bool {
        self.named_class(entity).is_some_and(|class| class.spellings.contains(&"*".into()))
    }

    /// Whether its class is one of the game's own, rather than a mod's or the level's.
    pub fn is_stock(self, entity: PlacedId) -> bool {
        let at = self.named_class(entity).and_then(|class| class.about.span);
        at.is_some_and(|at| self.is_library(at)) && !self.schema.is_foreign(self.class_of(entity))
    }

    fn named_class(self, entity: PlacedId) -> Option<&'a Class> {
        let mut classes =
            self.schema.lineage(self.class_of(entity)).map(|id| &self.schema.classes[id]);
        classes.find(|class| class.only_for.is_none())
    }

    pub fn name(self, entity: PlacedId) -> Option<&'a Text> {
        text_of(self.value(entity, Builtin::Name.key())?)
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

    /// A warning whose message starts with an entity's description.
    pub fn warning(self, code: &'static str, at: Span, about: PlacedId, fact: &str) -> Diagnostic {
        Diagnostic::warning(code, at, format!("{} {fact}", self.describe(about)))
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

    /// The same as [`Self::span_of`], for the key of this name in Wire.
    pub fn span_named(self, entity: PlacedId, name: &str) -> Span {
        let key = self.key_named(self.class_of(entity), name);
        key.map_or(self.head_of(entity), |key| self.span_of(entity, key))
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
