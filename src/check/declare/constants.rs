//! Works out what depends on other declarations: constants, enum numbers, structs and the types of
//! flags. One that needs another is set aside and tried again, so a long chain takes no stack.

use rustc_hash::FxHashSet;
use tickwire_vm::sort::SharedSort;

use super::Declarer;
use crate::check::code::{BodyChecker, Role, Sequence};
use crate::check::names::{ConstId, ConstValue};
use crate::check::tree::ExprKind;
use crate::limits::{self, STRUCT_SLOTS};
use crate::program::{FnKind, KeyId};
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
    Row(ClassId),
}

impl Declarer<'_> {
    pub(super) fn resolve_structs(&mut self) {
        self.resolve_all(self.outline.structs.keys().map(|&id| Pending::Fields(id)).collect());
    }

    pub(super) fn resolve_constants(&mut self) {
        let all = (self.outline.enums.keys().map(|&id| Pending::Numbers(id)))
            .chain((0..self.outline.consts.len()).map(|id| Pending::Const(id.into())))
            .chain(self.outline.structs.keys().map(|&id| Pending::Defaults(id)))
            .chain(self.outline.untyped_flags.keys().map(|&key| Pending::FlagType(key)))
            .chain(self.pending_rows());
        self.resolve_all(all.collect());
    }

    /// The caller's rate wins, then the level's, then the latest library's.
    pub(super) fn tickrate(&mut self, given: Option<u32>) -> Result<(), String> {
        let range = 1..=limits::TICKRATE;
        let out_of_range = format!("the tickrate must be from 1 to {}", limits::TICKRATE);
        let mut stated = self.outline.tickrates.clone();
        stated.shared_sort_by_key(|rate| self.env.names.layer(rate.span).rank);
        let mut earlier: Option<(Span, u32)> = None;
        for rate in stated {
            let Some(number) = self.stated_rate(rate) else {
                continue;
            };
            let Some(number) = u32::try_from(number).ok().filter(|number| range.contains(number))
            else {
                self.env.report.error("bad-constant", rate.span, &out_of_range);
                continue;
            };

            if let Some((other, old)) = earlier
                && old != number
                && self.env.names.is_level(other)
            {
                let message = format!("the tickrate is already {old}");
                let error = Diagnostic::error("duplicate", rate.span, message);
                self.env.report.add(error.note(other, "it is set here"));
            }
            earlier = Some((rate.span, number));
        }
        let rate = given.filter(|rate| range.contains(rate)).or(earlier.map(|stated| stated.1));
        self.env.schema.tickrate = rate.unwrap_or(self.env.schema.tickrate);
        if given.is_some_and(|rate| !range.contains(&rate)) { Err(out_of_range) } else { Ok(()) }
    }

    /// Works out a `tickrate`, and first whatever it turns out to need.
    fn stated_rate(&mut self, rate: &ast::Expr) -> Option<i64> {
        loop {
            match self.attempt(|declarer| declarer.in_world("tickrate").constant_int(rate)) {
                Ok(number) => return number,
                Err(needed) => self.resolve_all(needed),
            }
        }
    }

    fn in_world(&mut self, name: &str) -> BodyChecker<'_> {
        BodyChecker::constant(self.env, ClassId::WORLD, name)
    }

    /// Runs a check, and takes back what it reported if it met something that is still pending.
    fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> Result<T, Vec<Pending>> {
        let mark = self.env.report.mark();
        let result = check(self);
        if self.env.blocked.is_empty() {
            return Ok(result);
        }
        self.env.report.take_since(mark);
        Err(std::mem::take(&mut self.env.blocked))
    }

    pub(super) fn resolve_all(&mut self, mut stack: Vec<Pending>) {
        stack.shared_sort_by(|a, b| b.cmp(a));
        let mut started = FxHashSet::default();
        while let Some(&item) = stack.last() {
            if self.is_resolved(item) {
                stack.pop();
                continue;
            }
            started.insert(item);
            let Err(needed) = self.attempt(|declarer| declarer.resolve(item)) else {
                continue;
            };
            for other in needed {
                if !started.contains(&other) {
                    stack.push(other);
                } else if !self.is_resolved(other) {
                    self.break_ring(other);
                }
            }
        }
    }

    fn is_resolved(&self, item: Pending) -> bool {
        match item {
            Pending::Fields(id) => self.env.names.structs[id.index()].ty.is_some(),
            Pending::Defaults(id) => self.env.names.structs[id.index()].first_value.is_some(),
            Pending::Numbers(id) => {
                self.env.schema.types.enums[id].variants.len() == self.outline.enums[&id].1.len()
            }
            Pending::Const(id) => self.env.names.consts[id].meaning.is_some(),
            Pending::FlagType(key) => !self.env.names.untyped_flags.contains(&key),
            Pending::Row(class) => self.env.names.sequences.contains_key(&class),
        }
    }

    /// Each of these keeps its result only if nothing blocked it.
    fn resolve(&mut self, item: Pending) {
        match item {
            Pending::Fields(id) => self.struct_fields(id, self.outline.structs[&id]),
            Pending::Defaults(id) => self.struct_defaults(id, self.outline.structs[&id]),
            Pending::Numbers(id) => self.enum_numbers(id, self.outline.enums[&id]),
            Pending::Const(id) => self.constant(id, self.outline.consts[id.index()]),
            Pending::FlagType(key) => self.flag_type(key, self.outline.untyped_flags[&key]),
            Pending::Row(class) => self.resolve_row(class),
        }
    }

    fn break_ring(&mut self, item: Pending) {
        let (at, message) = match item {
            Pending::Fields(id) => {
                let info = &mut self.env.names.structs[id.index()];
                info.ty = Some(TypeId::ERROR);
                info.first_value = Some(Value::None);
                let declared = &self.env.schema.types.structs[id];
                (declared.span, format!("`{}` contains itself", declared.name))
            }
            Pending::Defaults(id) => {
                self.env.names.structs[id.index()].first_value = Some(Value::None);
                let at = self.env.schema.types.structs[id].span;
                (at, "the first values of this struct depend on themselves".into())
            }
            Pending::Numbers(id) => {
                let words =
                    self.outline.enums[&id].1.iter().map(|variant| variant.name.text.clone());
                self.env.schema.types.enums[id].variants = words.zip(0..).collect();
                (self.env.schema.types.enums[id].span, "these numbers depend on themselves".into())
            }
            Pending::Const(id) => {
                self.env.names.consts[id].meaning = Some((TypeId::ERROR, ConstValue::Failed));
                (Some(self.env.names.consts[id].span), "this constant depends on itself".into())
            }
            Pending::FlagType(key) => {
                self.env.names.untyped_flags.remove(&key);
                self.env.schema.keys[key].ty = TypeId::ERROR;
                let at = self.env.schema.keys[key].about.span;
                (at, "this flag's first value depends on itself".into())
            }
            Pending::Row(class) => {
                self.env.names.sequences.insert(class, Sequence::Failed);
                (Some(self.env.class_span(class)), "this row depends on itself".into())
            }
        };
        self.env.report.error("ring", at.unwrap_or_default(), message);
    }

    fn struct_fields(&mut self, id: StructId, fields: &[ast::Field]) {
        self.env.report.unique_names(fields.iter().map(|field| &field.name));
        let types: Vec<_> = fields.iter().map(|field| self.env.stored_type(&field.ty)).collect();
        if !self.env.blocked.is_empty() {
            return;
        }
        let at = self.env.schema.types.structs[id].span.unwrap_or_default();
        let words = fields.iter().map(|field| field.name.text.clone());
        self.env.schema.types.structs[id].fields = words.zip(types.iter().copied()).collect();
        let slots: usize = types.iter().map(|&ty| self.env.schema.types.size(ty)).sum();
        let ty = if fields.is_empty() {
            self.env.bad_type(at, "a struct needs at least one field", None)
        } else if slots > STRUCT_SLOTS {
            let message =
                format!("this struct takes {slots} slots, and the limit is {STRUCT_SLOTS}");
            let hint = "a list takes one slot, however long it is";
            self.env.report.add(Diagnostic::error("limit", at, message).hint(hint));
            TypeId::ERROR
        } else {
            self.env.nested(Type::Struct(id), &types, at)
        };
        let info = &mut self.env.names.structs[id.index()];
        info.ty = Some(ty);
        info.first_value = (ty == TypeId::ERROR).then_some(Value::None);
    }

    fn struct_defaults(&mut self, id: StructId, written: &[ast::Field]) {
        let info = self.env.schema.types.structs[id].clone();
        let mut fields = vec![];
        for ((name, ty), field) in info.fields.into_iter().zip(written) {
            let mut body = self.in_world("const");
            let given = field.value.as_ref().and_then(|value| body.constant_value(value, ty));
            fields.push((name, given.unwrap_or_else(|| self.env.first_value(ty))));
        }
        let mut value = Value::Struct { name: info.name, fields };
        if weight(&value) > INLINE_WEIGHT {
            let at = self.env.schema.types.structs[id].span.unwrap_or_default();
            let message = format!("a struct's first values may hold {INLINE_WEIGHT} items at most");
            self.env.report.error("limit", at, message);
            value = Value::None;
        }
        self.env.names.structs[id.index()].first_value =
            self.env.blocked.is_empty().then_some(value);
    }

    /// An enum counts up from 0. Bits double from 1.
    fn enum_numbers(&mut self, id: EnumId, (is_bits, variants): (bool, &[ast::Variant])) {
        let ty =
            self.env.schema.types.intern(if is_bits { Type::Bits(id) } else { Type::Enum(id) });
        let mut next = Some(i64::from(is_bits));
        for variant in variants {
            let given = variant.value.as_ref().map(|value| {
                let mut body = self.in_world("const");
                let value = body.value(value, Some(ty));
                let number = if value.ty == ty { value } else { body.coerce(value, TypeId::INT) };
                body.require_constant(number).as_ref().and_then(Value::as_int).unwrap_or(0)
            });
            let number = given.or(next).unwrap_or_else(|| {
                let message = "there is no next number for this name";
                self.env.report.error("bad-constant", variant.name.span, message);
                0
            });
            next = if is_bits { next_bit(number) } else { number.checked_add(1) };
            self.env.schema.types.enums[id].variants.push((variant.name.text.clone(), number));
        }
        if !self.env.blocked.is_empty() {
            self.env.schema.types.enums[id].variants.clear();
        }
    }

    fn constant(&mut self, id: ConstId, (class, decl): (ClassId, &ast::Decl)) {
        let DeclKind::Const { name, ty, value } = &decl.kind else { return };

        let ty = ty.as_ref().map(|ty| self.env.resolve_type(ty));
        let mut body = BodyChecker::constant(self.env, class, &name.text);
        let value = body.typed_or_inferred(value, ty);
        if !body.env.blocked.is_empty() {
            return;
        }
        let ty = value.ty;
        let meaning = match value.kind {
            _ if ty == TypeId::ERROR => ConstValue::Failed,
            ExprKind::Const(value) if weight(&value) <= INLINE_WEIGHT => ConstValue::Folded(value),
            _ => {
                body.frame.class = ClassId::WORLD;
                let function = body.add_function(FnKind::Plain, vec![], ty, decl.span);
                body.finish_function(function, value.returned());
                ConstValue::Computed(function)
            }
        };
        self.env.names.consts[id].meaning = Some((ty, meaning));
    }

    fn flag_type(&mut self, key: KeyId, value: &ast::Expr) {
        let ty = self.inferred_flag_type(key, value);
        if self.env.blocked.is_empty() {
            self.env.schema.keys[key].ty = ty;
            self.env.names.untyped_flags.remove(&key);
        }
    }

    pub(super) fn inferred_flag_type(&mut self, key: KeyId, value: &ast::Expr) -> TypeId {
        let (functions, bodies) = (self.env.schema.functions.len(), self.env.bodies.len());
        let mut body = self.in_world("const");
        body.frame.role = Role::Setting { key, is_placed: false };
        let ty = body.typed_or_inferred(value, None).ty;
        // The value is checked again when it is set, and its functions are made then.
        self.env.schema.functions.truncate(functions);
        self.env.bodies.truncate(bodies);
        if !self.env.blocked.is_empty() {
            return TypeId::ERROR;
        }
        let ty = self.env.widened(ty, value.span);
        self.env.storable(ty, value.span)
    }
}

fn next_bit(mask: i64) -> Option<i64> {
    Some((mask as u64).checked_add(1)?.checked_next_power_of_two()? as i64)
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
