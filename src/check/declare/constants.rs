//! Works out what depends on other declarations: constants, enum numbers, structs and the types of
//! flags. One that needs another is set aside and tried again, so a long chain takes no stack.

use rustc_hash::FxHashSet;

use super::outline::Outline;
use crate::check::Checker;
use crate::check::code::Role;
use crate::check::names::{ConstId, ConstValue};
use crate::check::tree::ExprKind;
use crate::limits;
use crate::program::{FnId, FnKind, KeyId};
use crate::syntax::ast::{self, DeclKind};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, EnumId, StructId, Type, TypeId, Value};

/// A larger constant is not copied to each use, so constants cannot double one another's size.
const INLINE_WEIGHT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::check) enum Pending {
    Fields(StructId),
    Numbers(EnumId),
    Const(ConstId),
    Defaults(StructId),
    FlagType(KeyId),
}

impl Checker<'_> {
    pub(super) fn resolve_structs(&mut self, outline: &Outline) {
        self.resolve_all(outline.structs.keys().map(|&id| Pending::Fields(id)).collect(), outline);
    }

    pub(super) fn resolve_constants(&mut self, outline: &Outline) {
        let all = (outline.enums.keys().map(|&id| Pending::Numbers(id)))
            .chain((0..outline.consts.len()).map(|id| Pending::Const(id.into())))
            .chain(outline.structs.keys().map(|&id| Pending::Defaults(id)))
            .chain(outline.untyped_flags.keys().map(|&key| Pending::FlagType(key)));
        self.resolve_all(all.collect(), outline);
    }

    /// The caller's rate wins, then the level's, then the latest library's.
    pub(super) fn tickrate(&mut self, outline: &Outline, given: Option<u32>) -> Result<(), String> {
        let range = 1..=limits::TICKRATE;
        let out_of_range = format!("the tickrate must be from 1 to {}", limits::TICKRATE);
        let mut stated = outline.tickrates.clone();
        stated.sort_by_key(|rate| self.names.layer(rate.span));
        let mut earlier: Option<(Span, u32)> = None;
        for rate in stated {
            let Some(number) = self.patiently(outline, |checker| checker.constant_int(rate)) else {
                continue;
            };
            let Some(number) = u32::try_from(number).ok().filter(|number| range.contains(number))
            else {
                self.fail("bad-constant", rate.span, &out_of_range);
                continue;
            };

            if let Some((other, old)) = earlier
                && old != number
                && self.names.is_level(other)
            {
                let message = format!("the tickrate is already {old}");
                let error = Diagnostic::error("duplicate", rate.span, message);
                self.report(error.note(other, "it is set here"));
            }
            earlier = Some((rate.span, number));
        }
        let rate = given.filter(|rate| range.contains(rate)).or(earlier.map(|stated| stated.1));
        self.schema.tickrate = rate.unwrap_or(self.schema.tickrate);
        if given.is_some_and(|rate| !range.contains(&rate)) { Err(out_of_range) } else { Ok(()) }
    }

    /// Runs a check, first working out whatever it turns out to need.
    fn patiently<T>(&mut self, outline: &Outline, check: impl Fn(&mut Self) -> T) -> T {
        loop {
            self.enter(ClassId::WORLD, None, Role::Constant, "tickrate");
            match self.try_out(&check) {
                Ok(result) => return result,
                Err(needed) => self.resolve_all(needed, outline),
            }
        }
    }

    /// Runs a check, and takes back what it reported if it met something that is still pending.
    fn try_out<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> Result<T, Vec<Pending>> {
        let reported = self.diagnostics.len();
        let result = check(self);
        if self.blocked.is_empty() {
            return Ok(result);
        }
        self.diagnostics.truncate(reported);
        Err(std::mem::take(&mut self.blocked))
    }

    fn resolve_all(&mut self, mut stack: Vec<Pending>, outline: &Outline) {
        stack.sort_unstable_by(|a, b| b.cmp(a));
        let mut started = FxHashSet::default();
        while let Some(&item) = stack.last() {
            if self.is_resolved(item, outline) {
                stack.pop();
                continue;
            }
            started.insert(item);
            let Err(needed) = self.try_out(|checker| checker.resolve(item, outline)) else {
                continue;
            };
            for other in needed {
                if !started.contains(&other) {
                    stack.push(other);
                } else if !self.is_resolved(other, outline) {
                    self.break_ring(other, outline);
                }
            }
        }
    }

    fn is_resolved(&self, item: Pending, outline: &Outline) -> bool {
        match item {
            Pending::Fields(id) => self.names.structs[id.index()].ty.is_some(),
            Pending::Defaults(id) => self.names.structs[id.index()].first_value.is_some(),
            Pending::Numbers(id) => {
                self.schema.types.enums[id].variants.len() == outline.enums[&id].1.len()
            }
            Pending::Const(id) => self.names.consts[id].meaning.is_some(),
            Pending::FlagType(key) => !self.names.untyped_flags.contains(&key),
        }
    }

    /// Each of these keeps its result only if nothing blocked it.
    fn resolve(&mut self, item: Pending, outline: &Outline) {
        self.enter(ClassId::WORLD, None, Role::Constant, "const");
        match item {
            Pending::Fields(id) => self.struct_fields(id, outline.structs[&id]),
            Pending::Defaults(id) => self.struct_defaults(id, outline.structs[&id]),
            Pending::Numbers(id) => self.enum_numbers(id, outline.enums[&id]),
            Pending::Const(id) => self.constant(id, outline.consts[id.index()]),
            Pending::FlagType(key) => self.flag_type(key, outline.untyped_flags[&key]),
        }
    }

    fn break_ring(&mut self, item: Pending, outline: &Outline) {
        let (at, message) = match item {
            Pending::Fields(id) => {
                let info = &mut self.names.structs[id.index()];
                (info.ty, info.first_value) = (Some(TypeId::ERROR), Some(Value::None));
                (info.span, format!("`{}` contains itself", self.schema.types.structs[id].name))
            }
            Pending::Defaults(id) => {
                let info = &mut self.names.structs[id.index()];
                info.first_value = Some(Value::None);
                (info.span, "the first values of this struct depend on themselves".into())
            }
            Pending::Numbers(id) => {
                let words = outline.enums[&id].1.iter().map(|variant| variant.name.text.clone());
                self.schema.types.enums[id].variants = words.zip(0..).collect();
                (
                    self.names.enum_spans.get(&id).copied(),
                    "these numbers depend on themselves".into(),
                )
            }
            Pending::Const(id) => {
                self.names.consts[id].meaning = Some((TypeId::ERROR, ConstValue::Failed));
                (Some(self.names.consts[id].span), "this constant depends on itself".into())
            }
            Pending::FlagType(key) => {
                self.names.untyped_flags.remove(&key);
                self.schema.keys[key].ty = TypeId::ERROR;
                (
                    self.schema.keys[key].about.span,
                    "this flag's first value depends on itself".into(),
                )
            }
        };
        self.fail("ring", at.unwrap_or_default(), message);
    }

    fn struct_fields(&mut self, id: StructId, fields: &[ast::Field]) {
        self.unique_names(fields.iter().map(|field| &field.name));
        let types: Vec<_> = fields.iter().map(|field| self.stored_type(&field.ty)).collect();
        if !self.blocked.is_empty() {
            return;
        }
        let at = self.names.structs[id.index()].span.unwrap_or_default();
        let words = fields.iter().map(|field| field.name.text.clone());
        self.schema.types.structs[id].fields = words.zip(types.iter().copied()).collect();
        let slots: usize = types.iter().map(|&ty| self.schema.types.size(ty)).sum();
        let ty = if fields.is_empty() {
            self.fail("bad-type", at, "a struct needs at least one field").ty
        } else if slots > limits::STRUCT_SLOTS {
            let message = format!(
                "this struct takes {slots} slots, and the limit is {}",
                limits::STRUCT_SLOTS
            );
            self.fail_with_hint("limit", at, message, "a list takes one slot, however long it is")
                .ty
        } else {
            self.nested(Type::Struct(id), &types, at)
        };
        let info = &mut self.names.structs[id.index()];
        info.ty = Some(ty);
        info.first_value = (ty == TypeId::ERROR).then_some(Value::None);
    }

    fn struct_defaults(&mut self, id: StructId, written: &[ast::Field]) {
        let info = self.schema.types.structs[id].clone();
        let mut fields = vec![];
        for ((name, ty), field) in info.fields.into_iter().zip(written) {
            let given = field.value.as_ref().and_then(|value| self.constant_value(value, ty));
            fields.push((name, given.unwrap_or_else(|| self.first_value(ty))));
        }
        let mut value = Value::Struct { name: info.name, fields };
        if weight(&value) > INLINE_WEIGHT {
            let at = self.names.structs[id.index()].span.unwrap_or_default();
            self.fail(
                "limit",
                at,
                format!("a struct's first values may hold {INLINE_WEIGHT} items at most"),
            );
            value = Value::None;
        }
        self.names.structs[id.index()].first_value = self.blocked.is_empty().then_some(value);
    }

    /// An enum counts up from 0. Bits double from 1.
    fn enum_numbers(&mut self, id: EnumId, (is_bits, variants): (bool, &[ast::Variant])) {
        let ty = self.schema.types.intern(if is_bits { Type::Bits(id) } else { Type::Enum(id) });
        let mut next = Some(i64::from(is_bits));
        for variant in variants {
            let given = variant.value.as_ref().map(|value| {
                let value = self.value(value, Some(ty));
                let number = if value.ty == ty { value } else { self.coerce(value, TypeId::INT) };
                self.require_constant(number).as_ref().and_then(Value::as_int).unwrap_or(0)
            });
            let number = given.or(next).unwrap_or_else(|| {
                self.fail(
                    "bad-constant",
                    variant.name.span,
                    "there is no next number for this name",
                );
                0
            });
            next = match is_bits {
                true => (number as u64)
                    .checked_add(1)
                    .and_then(u64::checked_next_power_of_two)
                    .map(|mask| mask as i64),
                false => number.checked_add(1),
            };
            self.schema.types.enums[id].variants.push((variant.name.text.clone(), number));
        }
        if !self.blocked.is_empty() {
            self.schema.types.enums[id].variants.clear();
        }
    }

    fn constant(&mut self, id: ConstId, (class, decl): (ClassId, &ast::Decl)) {
        let DeclKind::Const { name, ty, value } = &decl.kind else { return };
        self.enter(class, None, Role::Constant, &name.text);
        let ty = ty.as_ref().map(|ty| self.resolve_type(ty));
        let value = self.typed_or_inferred(value, ty);
        if !self.blocked.is_empty() {
            return;
        }
        let ty = value.ty;
        let meaning = match value.kind {
            _ if ty == TypeId::ERROR => ConstValue::Failed,
            ExprKind::Const(value) if weight(&value) <= INLINE_WEIGHT => ConstValue::Folded(value),
            _ => {
                self.frame.class = ClassId::WORLD;
                let function = self.add_function(FnKind::Plain, vec![], ty, decl.span);
                self.finish_function(function, value.returned());
                ConstValue::Computed(function)
            }
        };
        self.names.consts[id].meaning = Some((ty, meaning));
    }

    pub(in crate::check) fn computed_constants(&self) -> impl Iterator<Item = FnId> {
        self.names.consts.iter().filter_map(|constant| match constant.meaning {
            Some((_, ConstValue::Computed(function))) => Some(function),
            _ => None,
        })
    }

    fn flag_type(&mut self, key: KeyId, value: &ast::Expr) {
        self.frame.role = Role::Setting { key, is_placed: false };
        let (functions, bodies) = (self.schema.functions.len(), self.bodies.len());
        let ty = self.typed_or_inferred(value, None).ty;
        // The value is checked again when it is set, and its functions are made then.
        self.schema.functions.truncate(functions);
        self.bodies.truncate(bodies);
        if self.blocked.is_empty() {
            let ty = self.widened(ty, value.span);
            self.schema.keys[key].ty = self.storable(ty, value.span);
            self.names.untyped_flags.remove(&key);
        }
    }
}

/// How many items and bytes of text a value holds.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Text(text) | Value::Target(text) => text.as_bytes().len(),
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Map(pairs) => pairs.iter().map(|(key, value)| weight(key) + weight(value)).sum(),
        Value::Struct { fields, .. } => fields.iter().map(|field| weight(&field.1)).sum(),
        _ => 0,
    }
}
