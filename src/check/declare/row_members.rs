//! What sets the members of a row apart: the variable, and the settings and the `if` that read it.
//!
//! Those are checked again for each member, with its value filled in. So the tools see the same
//! constants as if each member had been written out.

use super::Declarer;
use super::settings::{FirstValue, computed};
use crate::check::code::{BodyChecker, Frame, Role};
use crate::check::copies::{ITEM, footprint};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{FnId, FnKind, KeyId, KeyRole, PlacedId};
use crate::syntax::Span;
use crate::syntax::ast::{self, DeclKind};
use crate::value::{ClassId, TypeId, Value};

impl<'a> Declarer<'a> {
    fn row_classes(&self) -> Vec<ClassId> {
        let classes = self.outline.base_first.iter().copied();
        classes.filter(|&class| self.env.schema.row(class).is_some()).collect()
    }

    /// Gives each member the value of the variable.
    pub(super) fn row_values(&mut self) {
        for class in self.row_classes() {
            let row = self.row_mut(class);
            let (first, key, len) = (row.first, row.variable, row.members.len());
            if first != class {
                self.row_mut(class).members = self.row_mut(first).members.clone();
                continue;
            }
            let at = self.outline.rows[&class].head.over.span;
            for index in 0..len {
                let item = self.env.names.sequences[&class].item(index as u32, at);
                if let ExprKind::Const(value) = item.kind {
                    self.row_mut(class).members[index].value = value;
                } else {
                    let setup = computed(self.setting_checker(class, key), key, item, at);
                    self.row_mut(class).members[index].setup = Some(setup);
                }
            }
        }
    }

    fn setting_checker(&mut self, class: ClassId, key: KeyId) -> BodyChecker<'_> {
        let name = self.env.schema.keys[key].name.clone();
        BodyChecker::member(self.env, class, None, Role::Setting { key, is_placed: true }, &name)
    }

    /// Notes the settings that read a row's variable. The classes' own settings are known by now.
    pub(super) fn find_varying_settings(&mut self) {
        for class in self.outline.base_first.clone() {
            if self.env.row_variables(class).next().is_none() {
                continue;
            }
            let schema = &self.env.schema;
            let varies = |part: &Expr| matches!(part.kind, ExprKind::Key { key, .. } if schema.keys[key].role == KeyRole::RowVariable);
            for &(_, function) in &self.outline.computed[class.index()] {
                let info = &schema.functions[function];
                if info.class == class && self.env.bodies[function.index()].code.contains(varies) {
                    let mut body = self.outline.bodies[class.index()].iter();
                    let value =
                        body.find(|decl| decl.span == info.span).and_then(|decl| value_of(decl));
                    self.outline.varying.extend(value.map(|value| (function, value)));
                }
            }
        }
    }

    /// The first values that a placed entity has as a member of a row, or as a part of one.
    pub(super) fn member_settings(&mut self, id: PlacedId) -> Vec<(KeyId, FirstValue)> {
        let placed = &self.env.schema.placed[id];
        let (class, index, mut settings) = (placed.class, placed.index, vec![]);
        if let Some(row) = self.env.schema.row(class) {
            let member = &row.members[index as usize];
            let constant = || FirstValue::Constant(member.value.clone());
            settings.push((row.variable, member.setup.map_or_else(constant, FirstValue::Computed)));
            settings.push((row.index, FirstValue::Constant(Value::Int(index.into()))));
        }
        for at in 0..self.outline.computed[class.index()].len() {
            let (key, function) = self.outline.computed[class.index()][at];
            settings.extend(self.member_setting(id, key, function).map(|first| (key, first)));
        }
        settings
    }

    /// `None` if the code that all members share has to compute it, or to report its fault.
    pub(super) fn member_setting(
        &mut self,
        id: PlacedId,
        key: KeyId,
        shared: FnId,
    ) -> Option<FirstValue> {
        let written = *self.outline.varying.get(&shared)?;
        let (class, at) = (self.env.schema.functions[shared].class, written.span);
        let ty = self.env.schema.keys[key].ty;
        let value = self.quietly(|declarer| {
            let mut body = declarer.setting_checker(class, key);
            body.frame.instance = Some(id);
            body.typed(written, ty)
        })?;
        if let ExprKind::Const(value) = value.kind {
            let fits = self.env.may_copy(at, |_| footprint(&value) - ITEM);
            return fits.then_some(FirstValue::Constant(value));
        }
        // An entity from a table is known only with the rest of its line, unless it is set apart.
        let rows = self.env.schema.with_owners(id).map(|id| &self.env.schema.placed[id]);
        let mut members =
            rows.filter_map(|it| self.env.schema.row(it.class)?.members.get(it.index as usize));
        let is_apart = members.any(|member| member.setup.is_some()) && self.env.is_fixed(&value);
        drop(members);
        let at = self.env.schema.functions[shared].span;
        is_apart.then(|| {
            FirstValue::Computed(computed(self.setting_checker(class, key), key, value, at))
        })
    }

    /// Checks an expression again, leaving no trace. `None` if it has an error this time.
    fn quietly(&mut self, check: impl FnOnce(&mut Self) -> Expr) -> Option<Expr> {
        let (mark, recorder) = (self.env.report.mark(), self.env.recorder.take());
        let (copies, functions) = (self.env.copies.clone(), self.env.bodies.len());
        let value = check(self);
        let errors = self.env.report.take_since(mark);
        (self.env.recorder, self.env.copies) = (recorder, copies);
        let is_sound = !errors.iter().any(|error| error.is_error()) && !value.has_error();
        (is_sound && self.env.bodies.len() == functions).then_some(value)
    }

    /// Checks the `if` of each row, which runs on its owner.
    pub(super) fn row_conditions(&mut self) {
        let mut never = vec![];
        for class in self.row_classes() {
            let entity = match self.outline.parts.get(&class) {
                Some(part) => part.entity,
                None => self.outline.rows[&class].entity,
            };
            let conditions = match (&entity.condition, self.env.schema.classes[class].base) {
                (Some(test), _) => self.member_conditions(class, test, &mut never),
                (None, base) => {
                    let earlier = base.and_then(|base| self.env.schema.row(base));
                    earlier.iter().flat_map(|row| &row.members).map(|it| it.condition).collect()
                }
            };
            for (member, condition) in self.row_mut(class).members.iter_mut().zip(conditions) {
                member.condition = condition;
            }
        }
        let schema = &mut self.env.schema;
        for id in (0..schema.placed.len()).map(PlacedId::from) {
            let placed = &schema.placed[id];
            let mut is_absent = placed.owner.is_some_and(|owner| schema.placed[owner].is_absent);
            if schema.row(placed.class).is_some() {
                let condition = schema.part_condition(placed.class, placed.index);
                is_absent |= condition.is_some_and(|it| never.binary_search(&it).is_ok());
                schema.placed[id].condition = condition;
            }
            schema.placed[id].is_absent |= is_absent;
        }
    }

    /// One for each member. `never` gains the one of those that is always false.
    fn member_conditions(
        &mut self,
        class: ClassId,
        test: &ast::Expr,
        never: &mut Vec<FnId>,
    ) -> Vec<Option<FnId>> {
        let (row, at) = (self.row_mut(class), test.span);
        let (first, variable, len) = (row.first, row.variable, row.members.len());
        let ty = self.env.schema.keys[variable].ty;
        let mut body = self.condition_checker(class);
        let local = body.frame.temporary(ty);
        body.frame.row_item = Some((variable, body.frame.local(local, at)));
        let shared = body.guard(test);
        let locals = std::mem::take(&mut body.frame.locals);
        let mut size = 0;
        shared.walk(&mut |_| size += ITEM);
        let varies =
            shared.contains(|part| matches!(part.kind, ExprKind::Local(it) if it == local));
        let for_member = |declarer: &mut Self, item: Expr| {
            let mut body = declarer.condition_checker(class);
            body.frame.locals.clone_from(&locals);
            let code = if varies { shared.clone().with_local(local, item) } else { shared.clone() };
            condition(body, code, at)
        };
        if !varies || len == 0 || shared.has_error() {
            return vec![Some(for_member(self, Expr::zero(ty, at))); len];
        }
        let (mut conditions, mut false_one) = (vec![], None);
        for index in 0..len as u32 {
            let item = self.env.names.sequences[&first].item(index, at);
            let known = self.quietly(|declarer| {
                let mut body = declarer.condition_checker(class);
                body.frame.row_item = Some((variable, item.clone()));
                body.guard(test)
            });
            conditions.push(match known.filter(|known| known.as_constant().is_some()) {
                Some(known) if known.as_constant() == Some(&Value::Bool(true)) => None,
                Some(known) => Some(
                    *false_one
                        .get_or_insert_with(|| condition(self.condition_checker(class), known, at)),
                ),
                None => self.env.may_copy(at, |_| size).then(|| for_member(self, item)),
            });
        }
        never.extend(false_one);
        conditions
    }

    fn condition_checker(&mut self, class: ClassId) -> BodyChecker<'_> {
        let owner = self.env.owner_of(class).unwrap_or(ClassId::WORLD);
        let name = format!("{}.if", self.env.class_label(class));
        BodyChecker::new(self.env, Frame::new(owner, None, Role::Expression, name))
    }
}

fn condition(mut body: BodyChecker, test: Expr, at: Span) -> FnId {
    let id = body.add_function(FnKind::Condition, vec![], TypeId::BOOL, at);
    body.finish_function(id, test.returned());
    id
}

fn value_of(decl: &ast::Decl) -> Option<&ast::Expr> {
    match &decl.kind {
        DeclKind::Set { value, .. } | DeclKind::Pair { value, .. } => Some(value),
        DeclKind::Key { value, .. } => value.as_ref(),
        _ => None,
    }
}
