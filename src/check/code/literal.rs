//! Values that are written out: times, strings, vectors, lists, maps, structs and `spawn`.

use super::{BodyChecker, Role};
use crate::check::index::{Symbol, Wanted};
use crate::check::names::ValueName;
use crate::check::tree::{Expr, ExprKind};
use crate::program::KeyId;
use crate::syntax::ast::{self, Name, TimeUnit};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, Type, TypeId, Value, time};

impl BodyChecker<'_> {
    pub(super) fn none(&mut self, hint: Option<TypeId>, at: Span) -> Expr {
        let ty = hint.filter(|&hint| self.env.takes_none(hint)).unwrap_or(TypeId::MAYBE_ENTITY);
        Expr::constant(Value::None, ty, at)
    }

    pub(super) fn time(&mut self, amount: &str, unit: TimeUnit, at: Span) -> Expr {
        let rate = self.env.schema.tickrate;
        let (ticks, per_second) = match unit {
            TimeUnit::Ticks => (time::seconds_literal(amount, 1), f64::from(rate)),
            TimeUnit::Seconds => (time::seconds_literal(amount, rate), 1.0),
            TimeUnit::Milliseconds => (time::milliseconds_literal(amount, rate), 1000.0),
        };
        if let Ok(amount) = amount.parse::<f64>() {
            self.warn_of_stretching(amount / per_second, at);
        }
        match ticks {
            Ok(ticks) => Expr::constant(Value::Time(ticks), TypeId::TIME, at),
            Err(_) => self.fail("bad-constant", at, "this time is too long to count in ticks"),
        }
    }

    /// A positive time never rounds to zero, so a very short one grows more than twofold.
    pub(super) fn warn_of_stretching(&mut self, seconds: f64, at: Span) {
        let rate = self.env.schema.tickrate;
        // A game, too, makes such a delay last until its next frame, and mappers rely on that.
        let is_map_key = self.env.names.is_game
            && matches!(self.frame.role, Role::Setting { is_placed: true, .. });
        if seconds > 0.0
            && seconds < 0.5 / f64::from(rate)
            && self.env.names.is_level(at)
            && !is_map_key
        {
            let message = "this time is under half a tick, and lasts a whole one";
            let hint =
                format!("at {rate} ticks a second it is `1t`: write that, or raise the `tickrate`");
            self.report(Diagnostic::warning("sub-tick-time", at, message).hint(hint));
        }
    }

    pub(super) fn interpolated(&mut self, parts: &[ast::Expr], at: Span) -> Expr {
        let parts = parts.iter().map(|part| self.value(part, None)).collect();
        self.fold(Expr::new(ExprKind::Concat(parts), TypeId::TEXT, at))
    }

    pub(super) fn vector(&mut self, axes: &[ast::Expr], at: Span) -> Expr {
        let parts = (0..).zip(axes.iter().map(|axis| self.typed(axis, TypeId::FLOAT))).collect();
        self.fold(Expr::new(ExprKind::Compose(parts), TypeId::VEC3, at))
    }

    pub(super) fn flag_ref(&mut self, name: &Name, at: Span) -> Expr {
        self.env.offer(name, Wanted::Flag);
        self.env.mention_modules(&name.text, name.span);
        let is_flag = |found: &_| matches!(*found, ValueName::Key(key) if self.env.is_flag(key));
        let Some(ValueName::Key(key)) = self.env.global(name).filter(is_flag) else {
            let known = self.env.names.values.visible_names(self.env.names.layer(name.span));
            let hint = self.env.report.did_you_mean(&name.text, known);
            let message = format!("there is no flag `{}`", name.text);
            return self.env.unknown("unknown-name", name, message, hint);
        };
        self.env.mention(name.span, Symbol::Value(ValueName::Key(key)));
        match self.key_type(key) {
            TypeId::BOOL | TypeId::ERROR => Expr::new(ExprKind::FlagRef(key), TypeId::FLAG_REF, at),
            ty => {
                let (word, found) = (&name.text, self.env.a_type(ty));
                let message = format!("`&` refers to a bool flag, and `{word}` is {found}");
                self.fail("type-mismatch", at, message)
            }
        }
    }

    fn hinted(&self, hint: Option<TypeId>) -> Option<&Type> {
        hint.map(|hint| self.env.kind(self.env.required(hint)))
    }

    pub(super) fn list(&mut self, items: &[ast::Expr], hint: Option<TypeId>, at: Span) -> Expr {
        let wanted = match self.hinted(hint) {
            Some(&Type::List(item)) => Some(item),
            _ => hint.filter(|&hint| hint == TypeId::ERROR),
        };
        let Some((items, item)) = self.same_typed(items.iter(), wanted) else {
            return self.untyped_empty("list", "list<int> = []", hint, at);
        };
        let ty = self.env.list_of(item, at);
        self.fold(Expr::new(ExprKind::List(items), ty, at))
    }

    pub(super) fn map(
        &mut self,
        pairs: &[(ast::Expr, ast::Expr)],
        hint: Option<TypeId>,
        at: Span,
    ) -> Expr {
        let (wanted_key, wanted_value) = match self.hinted(hint) {
            Some(&Type::Map(key, value)) => (Some(key), Some(value)),
            Some(Type::Error) => (hint, hint),
            _ => (None, None),
        };
        let keys = self.same_typed(pairs.iter().map(|pair| &pair.0), wanted_key);
        let values = self.same_typed(pairs.iter().map(|pair| &pair.1), wanted_value);
        let (Some((keys, key)), Some((values, value))) = (keys, values) else {
            return self.untyped_empty("map", "map<string, int> = [:]", hint, at);
        };
        let ty = self.env.map_of(key, value, at);
        let mut seen = rustc_hash::FxHashSet::default();
        let mut constants = keys.iter().filter_map(Expr::as_constant);
        let repeats = constants.any(|key| !seen.insert(key.quoted().to_string()));
        let map = Expr::new(ExprKind::Map(keys.into_iter().zip(values).collect()), ty, at);
        // The run settles which of two equal keys wins.
        if repeats { map } else { self.fold(map) }
    }

    fn untyped_empty(
        &mut self,
        what: &str,
        example: &str,
        wanted: Option<TypeId>,
        at: Span,
    ) -> Expr {
        let Some(wanted) = wanted else {
            let message = format!("the type of this empty {what} is not known");
            let hint = format!("give it one, as in `var xs: {example}`");
            return self.fail_with_hint("type-mismatch", at, message, hint);
        };
        let message = format!("expected `{}`, found an empty {what}", self.env.type_name(wanted));
        let hint = "an empty list is `[]`, and an empty map is `[:]`";
        self.fail_with_hint("type-mismatch", at, message, hint)
    }

    /// Items of one type: the one that is wanted, or else the one that suits them all.
    fn same_typed<'e>(
        &mut self,
        items: impl Iterator<Item = &'e ast::Expr>,
        wanted: Option<TypeId>,
    ) -> Option<(Vec<Expr>, TypeId)> {
        let mut checked: Vec<Expr> = vec![];
        for item in items {
            let hint = wanted.or(checked.first().map(|first| first.ty));
            checked.push(self.value(item, hint));
        }
        let ty = match wanted {
            Some(ty) => ty,
            None if checked.is_empty() => return None,
            None => self.common_type(&checked.iter().collect::<Vec<_>>(), None),
        };
        Some((checked.into_iter().map(|item| self.coerce(item, ty)).collect(), ty))
    }

    pub(super) fn struct_literal(
        &mut self,
        name: &Name,
        given: &[(Name, ast::Expr)],
        at: Span,
    ) -> Expr {
        let ty = self.env.type_by_name(name);
        if !matches!(self.env.kind(ty), Type::Struct(_)) {
            for (_, value) in given {
                self.typed(value, TypeId::ERROR);
            }
            let message = format!("`{}` is not a struct", name.text);
            return match self.env.kind(ty) {
                Type::Error => Expr::error(at),
                Type::Entity(_) => {
                    let hint = "to make an entity, put `spawn` before it";
                    self.fail_with_hint("bad-type", name.span, message, hint)
                }
                _ => self.fail("bad-type", name.span, message),
            };
        }
        self.given_once(given);
        let mut parts = vec![];
        for (name, value) in given {
            let (offset, field) = self.field_named(ty, name).unwrap_or((u16::MAX, TypeId::ERROR));
            parts.push((offset, self.typed(value, field)));
        }
        let members = self.env.schema.types.members(ty);
        if parts.len() < members.len() {
            let Value::Struct { fields, .. } = self.env.first_value(ty) else {
                return Expr::error(at);
            };
            for ((offset, ty), (_, value)) in members.into_iter().zip(fields) {
                if parts.iter().all(|part| usize::from(part.0) != offset) {
                    parts.push((offset as u16, Expr::constant(value, ty, at)));
                }
            }
        }
        self.fold(Expr::new(ExprKind::Compose(parts), ty, at))
    }

    fn given_once(&mut self, given: &[(Name, ast::Expr)]) {
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, _) in given.iter().filter(|field| !seen.insert(&field.0.text)) {
            self.fail("duplicate", name.span, format!("`{}` is given twice", name.text));
        }
    }

    /// The offset and type of a struct's field. One that it lacks is reported.
    pub(super) fn field_named(&mut self, ty: TypeId, name: &Name) -> Option<(u16, TypeId)> {
        self.env.offer(name, Wanted::Setting(ty));
        let Type::Struct(id) = *self.env.kind(ty) else { return None };
        let info = &self.env.schema.types.structs[id];
        if let Some(place) = info.fields.iter().position(|field| field.0 == name.text) {
            let (offset, field) = self.env.schema.types.members(ty)[place];
            self.env.mention(name.span, Symbol::Field(id, place));
            return Some((offset as u16, field));
        }
        let fields = info.fields.iter().map(|field| field.0.as_str());
        let hint = self.env.report.did_you_mean(&name.text, fields);
        let message = format!("`{}` has no field `{}`", info.name, name.text);
        self.env.unknown("unknown-key", name, message, hint);
        None
    }

    pub(super) fn spawn(&mut self, class: &Name, given: &[(Name, ast::Expr)], at: Span) -> Expr {
        let class = self.env.class_by_name(class);
        self.given_once(given);
        let mut keys = vec![];
        for (name, value) in given {
            let key = class.and_then(|class| self.key_to_spawn(class, name));
            let value =
                self.typed(value, key.map_or(TypeId::ERROR, |key| self.env.schema.keys[key].ty));
            keys.extend(key.map(|key| (key, value)));
        }
        match class {
            Some(class) => {
                Expr::new(ExprKind::Spawn { class, keys }, self.env.entity_type(class), at)
            }
            None => Expr::error(at),
        }
    }

    fn key_to_spawn(&mut self, class: ClassId, name: &Name) -> Option<KeyId> {
        self.env.key_by_name(class, name).filter(|&key| self.env.is_settable(key, name.span))
    }
}
