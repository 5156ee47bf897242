//! Questions about a level that only the warnings and the other tools ask.

use super::Level;
use super::level::text_of;
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{self, Effect, Flow};
use crate::program::Condition;
use crate::program::{Class, Crossing, KeyId, KeyRole, PlacedId, Trait};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, Text, Value};
use rustc_hash::FxHashSet;

impl<'a> Level<'a> {
    pub fn entities_with(self, wanted: Trait) -> impl Iterator<Item = PlacedId> + use<'a> {
        self.entities().filter(move |&entity| self.has(entity, wanted))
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

    /// The part or the owner that an expression in an entity's code stands for, or the entity itself.
    pub fn relative(self, this: PlacedId, expr: &Expr) -> Option<PlacedId> {
        let (entity, key) = match &expr.bare().kind {
            ExprKind::This => return Some(this),
            ExprKind::Key { entity, key } => (entity, &self.schema.keys[*key]),
            _ => return None,
        };
        let holder = &self.schema.placed[self.relative(this, entity)?];
        let is_in_key = |&part: &PlacedId| {
            let part = self.schema.part(self.class_of(part));
            part.is_some_and(|part| self.schema.keys[part.key].home == key.home)
        };
        match key.role {
            KeyRole::Part if self.schema.types.entity_class(key.ty).is_some() => {
                holder.parts.iter().copied().find(is_in_key)
            }
            KeyRole::Outer => holder.owner,
            _ => None,
        }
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

    /// The same as a whole number, or 0.
    pub fn number_named(self, entity: PlacedId, name: &str) -> i64 {
        self.key_named(self.class_of(entity), name).map_or(0, |key| self.number(entity, key))
    }

    /// The same for a string or a target that is not empty.
    pub fn text_named(self, entity: PlacedId, name: &str) -> Option<&'a Text> {
        text_of(self.value_named(entity, name)?)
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
        classes.find(|class| class.is_named())
    }

    /// A warning whose message starts with an entity's description.
    pub fn warning(self, code: &'static str, at: Span, about: PlacedId, fact: &str) -> Diagnostic {
        Diagnostic::warning(code, at, format!("{} {fact}", self.describe(about)))
    }

    /// The same as [`Self::span_of`], for the key of this name in Wire.
    pub fn span_named(self, entity: PlacedId, name: &str) -> Span {
        let key = self.key_named(self.class_of(entity), name);
        key.map_or(self.head_of(entity), |key| self.span_of(entity, key))
    }

    /// Where an entity sets the first key that a condition tests, or else where it is named.
    pub fn span_of_test(self, entity: PlacedId, mut condition: &Condition) -> Span {
        loop {
            condition = match condition {
                Condition::Set(key)
                | Condition::Blank(key)
                | Condition::AnyBits(key, _)
                | Condition::AllBits(key, _)
                | Condition::Compares(key, ..) => return self.span_of(entity, *key),
                Condition::Always | Condition::Fact(_) => return self.head_of(entity),
                Condition::Not(part) => part,
                Condition::All(parts) | Condition::Any(parts) => &parts[0],
            };
        }
    }
}
