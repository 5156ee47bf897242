//! The first values of keys and flags: a constant where that can be, and otherwise a function.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::outline::{Computed, Outline};
use super::pairs::Spelled;
use crate::check::Checker;
use crate::check::code::{Frame, Role};
use crate::check::copies::{ID, footprint};
use crate::check::index::{Symbol, Wanted};
use crate::check::names::ValueName;
use crate::check::tree::{Expr, ExprKind};
use crate::maps::Game;
use crate::program::{Builtin, FnId, FnKind, KeyId, PlacedId};
use crate::syntax::ast::{self, Decl, DeclKind, Name};
use crate::syntax::{Diagnostic, Severity, Span};
use crate::value::{ClassId, Text, Type, TypeId, Value};

/// A key as an entity's body sets it, for the lints.
#[derive(Clone, Debug)]
pub struct Written {
    /// The `as "*"` list, for a pair that no key spells. `None` if it went nowhere.
    pub key: Option<KeyId>,
    /// The key and the text of a map pair.
    pub pair: Option<(Text, Text)>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum First {
    Constant(Value),
    Computed(FnId),
}

/// What one body sets.
#[derive(Default)]
pub(super) struct Settings {
    /// By the key's first declaration, so that a key and its respelling are one entry.
    pub values: IndexMap<KeyId, (KeyId, First), FxBuildHasher>,
    pub written: Vec<Written>,
    /// The items for the `as "*"` list.
    pub rest: Vec<Value>,
    named_at: FxHashMap<KeyId, Span>,
}

impl Settings {
    fn split(self) -> (Vec<(KeyId, Value)>, Computed) {
        let (mut constants, mut computed) = (vec![], vec![]);
        for (key, first) in self.values.into_values() {
            match first {
                First::Constant(value) => constants.push((key, value)),
                First::Computed(function) => computed.push((key, function)),
            }
        }
        (constants, computed)
    }
}

impl Checker<'_> {
    pub(super) fn settings(
        &mut self,
        outline: &mut Outline,
        game: Option<Game>,
    ) -> Vec<Vec<Written>> {
        let mut spelled = Spelled::new(game);
        outline.computed = vec![vec![]; self.schema.classes.len()];
        for class in outline.base_first.clone() {
            self.class_settings(class, outline, &mut spelled);
        }
        for id in (0..outline.placed.len()).map(PlacedId::from) {
            let name = self.first_name(id, outline, &mut spelled);
            if let Some(name) = name.clone().filter(|name| !name.is_empty()) {
                let sole = self.names.entities_by_name.entry(name);
                sole.and_modify(|sole| *sole = None).or_insert(Some(id));
            }
            self.names.first_names.push(name);
        }
        (0..outline.placed.len())
            .map(|id| self.entity_settings(id.into(), outline, &mut spelled))
            .collect()
    }

    /// The body of an entity is left to [`Self::entity_settings`], even if it is a class too.
    fn class_settings(&mut self, class: ClassId, outline: &mut Outline, spelled: &mut Spelled) {
        let mut settings = Settings::default();
        if let Some(base) = self.schema.classes[class].base
            && self.may_copy(self.class_span(class), |checker| {
                let constants = checker.schema.classes[base].constants.iter();
                constants.map(|constant| footprint(&constant.1)).sum::<usize>()
                    + outline.computed[base.index()].len() * ID
            })
        {
            for (key, value) in &self.schema.classes[base].constants {
                self.put(&mut settings, *key, First::Constant(value.clone()));
            }
            for &(key, function) in &outline.computed[base.index()] {
                self.put(&mut settings, key, First::Computed(function));
            }
        }
        let info = &self.schema.classes[class];
        if info.only_for.is_none() || info.name == "world" {
            let exact = info.spellings.iter().find(|spelling| !spelling.as_bytes().contains(&b'*'));
            let classname = exact.cloned().unwrap_or_else(|| info.name.as_str().into());
            self.put(
                &mut settings,
                Builtin::Classname.key(),
                First::Constant(Value::Text(classname)),
            );
        }
        if info.only_for.is_none() {
            let owner = info.name.clone();
            self.apply(class, None, &owner, outline, spelled, &mut settings);
        }
        (self.schema.classes[class].constants, outline.computed[class.index()]) = settings.split();
    }

    fn entity_settings(
        &mut self,
        id: PlacedId,
        outline: &mut Outline,
        spelled: &mut Spelled,
    ) -> Vec<Written> {
        let class = self.schema.placed[id].class;
        let mut settings = Settings::default();
        let identifier = self.schema.placed[id].identifier.clone();
        let text = |bytes: &[u8]| First::Constant(Value::Text(bytes.into()));
        if let Some(name) =
            self.names.first_names[id.index()].as_ref().filter(|name| !name.is_empty())
        {
            self.put(&mut settings, Builtin::Name.key(), text(name));
        }
        if let Some(classname) = outline.placed[id.index()].classname {
            self.put(&mut settings, Builtin::Classname.key(), text(classname));
        }
        let owner = identifier.as_deref().unwrap_or("_");
        self.apply(class, Some(id), owner, outline, spelled, &mut settings);
        let written = std::mem::take(&mut settings.written);
        (self.schema.placed[id].constants, outline.placed[id.index()].computed) = settings.split();
        written
    }

    /// The name with which an entity starts, unless code has to compute it.
    fn first_name(
        &self,
        id: PlacedId,
        outline: &Outline,
        spelled: &mut Spelled,
    ) -> Option<Vec<u8>> {
        let placed = &self.schema.placed[id];
        let is_name = |key: KeyId| self.names.original(key) == Builtin::Name.key();
        let own = outline.placed[id.index()].body.iter().rev().find_map(|decl| match &decl.kind {
            DeclKind::Set { name, value } | DeclKind::Key { name, value: Some(value), .. } => {
                (name.text == "name").then_some(value)
            }
            DeclKind::Pair { key, value } => spelled
                .key(self.schema, placed.class, &key.bytes)
                .is_some_and(is_name)
                .then_some(value),
            _ => None,
        });
        if let Some(value) = own {
            let ast::ExprKind::Text(name) = &value.kind else { return None };
            return Some(name.clone());
        }
        if outline.computed[placed.class.index()].iter().any(|computed| is_name(computed.0)) {
            return None;
        }
        match self.schema.classes[placed.class]
            .constants
            .iter()
            .find(|constant| is_name(constant.0))
        {
            Some((_, Value::Text(name))) => Some(name.as_bytes().into()),
            // In a game, `world` is a name like any other, and the map's entities may bear it.
            _ if id == PlacedId::WORLD && self.names.is_game => Some(vec![]),
            _ => Some(placed.identifier.clone().unwrap_or_default().into()),
        }
    }

    pub(super) fn put(&self, settings: &mut Settings, key: KeyId, first: First) {
        settings.values.insert(self.names.original(key), (key, first));
    }

    fn apply(
        &mut self,
        class: ClassId,
        placed: Option<PlacedId>,
        owner: &str,
        outline: &Outline,
        spelled: &mut Spelled,
        settings: &mut Settings,
    ) {
        let body =
            placed.map_or(&outline.bodies[class.index()], |id| &outline.placed[id.index()].body);
        for decl in body {
            let Some((key, value)) = self.setting(class, decl, outline, spelled, settings) else {
                continue;
            };
            settings.written.push(Written { key: Some(key), pair: None, span: decl.span });
            let name = format!("{owner}.{}", self.schema.keys[key].name);
            let role = Role::Setting { key, is_placed: placed.is_some() };
            self.frame = Frame::new(class, None, role, name);
            let value = self.typed(value, self.schema.keys[key].ty);
            let first = self.first(key, value, decl.span);
            self.put(settings, key, first);
        }
        self.collect_rest(class, spelled, settings);
    }

    /// The key that a declaration sets, and the code for its value. What needs no code is done here.
    fn setting<'a>(
        &mut self,
        class: ClassId,
        decl: &'a Decl,
        outline: &Outline,
        spelled: &mut Spelled,
        settings: &mut Settings,
    ) -> Option<(KeyId, &'a ast::Expr)> {
        let (key, value) = match &decl.kind {
            DeclKind::Key { name, value, .. } | DeclKind::Flag { name, value, .. } => {
                let key = *outline.declared_keys.get(&name.span)?;
                let ty = self.schema.keys[key].ty;
                if matches!(self.kind(ty), Type::Struct(_)) && self.names.original(key) == key {
                    let defaults = self.first_value(ty);
                    self.put(settings, key, First::Constant(defaults));
                }
                (key, value.as_ref()?)
            }
            DeclKind::Set { name, value } => {
                let key = self.key_to_set(class, name, value, spelled, settings)?;
                if let Some(first) = settings.named_at.insert(key, name.span) {
                    let error = Diagnostic::error(
                        "duplicate",
                        name.span,
                        format!("`{}` is set twice", name.text),
                    );
                    self.report(error.note(first, "it is first set here"));
                }
                (key, value)
            }
            DeclKind::Pair { key, value } => {
                (self.pair(class, key, value, spelled, settings)?, value)
            }
            _ => return None,
        };
        self.is_settable(key, decl.span).then_some((key, value))
    }

    fn key_to_set(
        &mut self,
        class: ClassId,
        name: &Name,
        value: &ast::Expr,
        spelled: &mut Spelled,
        settings: &mut Settings,
    ) -> Option<KeyId> {
        self.offer(name, Wanted::Setting(self.entity_type(class)));
        if let Some(ValueName::Key(key)) = self.member_value(class, name) {
            self.mention(name.span, Symbol::Value(ValueName::Key(key)));
            return Some(key);
        }
        let pair = ast::Quoted { bytes: name.text.clone().into(), span: name.span };
        if self.names.is_game && spelled.key(self.schema, class, &pair.bytes).is_some() {
            return self.pair(class, &pair, value, spelled, settings);
        }
        let known = self.names.member_names(self.schema, class, |all| &all.values);
        let hint = self.did_you_mean(&name.text, known).unwrap_or_else(|| match class {
            ClassId::WORLD => format!("to declare it, write `flag {} = ...`", name.text),
            _ => format!("to declare it, give it a type, as in `{}: int = 0`", name.text),
        });
        let reported = self.diagnostics.len();
        self.unknown_member(class, "key", name, Some(hint));
        // The game would keep such a pair and carry on.
        let is_constant = matches!(&value.kind, ast::ExprKind::Name(word) if matches!(
            self.names.values.get(word, self.names.layer(value.span)),
            Some(ValueName::Const(_))
        ));
        if self.names.is_game
            && spelled.rest(self.schema, class).is_some()
            && (is_constant || self.pair_text(value).is_some())
        {
            self.diagnostics[reported..].iter_mut().for_each(|d| d.severity = Severity::Warning);
            self.pair(class, &pair, value, spelled, settings);
        }
        None
    }

    fn first(&mut self, key: KeyId, value: Expr, at: Span) -> First {
        match value.kind {
            ExprKind::Const(value) => First::Constant(value),
            ExprKind::Error => First::Constant(Value::None),
            _ => {
                let function =
                    self.add_function(FnKind::Setup(Some(key)), vec![], TypeId::VOID, at);
                let place = self.key_of(self.this(at), key, at);
                self.finish_function(function, place.assigned(value));
                First::Computed(function)
            }
        }
    }
}
