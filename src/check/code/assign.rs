//! Assignment, and what may be assigned.

use super::BodyChecker;

use super::member::axes_named;
use crate::check::tree::{ALL_AXES, Expr, ExprKind, Intrinsic};
use crate::program::KeyRole;
use crate::syntax::ast::{self, BinaryOp};
use crate::syntax::{Diagnostic, Span};
use crate::value::TypeId;

const CHANGEABLE: &str = "only a `var`, a key or a flag can, or a part of one";

/// All of `place += value` but the place.
#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub op: Option<BinaryOp>,
    pub value: &'a ast::Expr,
    pub at: Span,
}

impl BodyChecker<'_> {
    pub(super) fn assign(&mut self, place: &ast::Expr, assignment: Assignment) -> Expr {
        let Assignment { op, value, at } = assignment;
        match &place.kind {
            ast::ExprKind::Name(name) if name == "_" && op.is_none() => {
                self.value(value, None).discarded()
            }
            ast::ExprKind::Member { base, name, optional } if self.as_module(base).is_none() => {
                self.with_receiver((base, *optional), at, &mut |checker, base| match axes_named(
                    &name.text,
                ) {
                    Some(axes) if !axes.is_power_of_two() && base.ty == TypeId::VEC3 => {
                        checker.store(base, Some(axes), assignment)
                    }
                    _ => {
                        let place = checker.member_of(base, name, place.span);
                        checker.store(place, None, assignment)
                    }
                })
            }
            ast::ExprKind::Index { base, index } => {
                self.with_receiver((base, false), at, &mut |checker, base| {
                    let place = checker.item_of(base, index, place.span);
                    checker.store(place, None, assignment)
                })
            }
            _ => {
                let place = self.whole_place(place);
                self.store(place, None, assignment)
            }
        }
    }

    /// A word that is no variable is reported here, where its name is still known.
    fn whole_place(&mut self, written: &ast::Expr) -> Expr {
        let place = self.value(written, None);
        match (&written.kind, &place.kind) {
            (_, ExprKind::Local(_) | ExprKind::Key { .. } | ExprKind::Error) => place,
            (ast::ExprKind::Name(name), _) => {
                let message = format!("`{name}` cannot be changed");
                self.fail_with_hint("not-assignable", place.span, message, CHANGEABLE)
            }
            _ => place,
        }
    }

    fn store(&mut self, place: Expr, axes: Option<u8>, assignment: Assignment) -> Expr {
        let Assignment { op, value, at } = assignment;
        let mut place = self.changeable(place);
        // A scaled time or a lengthened name is read, converted, and then assigned whole.
        let scales = place.ty == TypeId::TIME && matches!(op, Some(BinaryOp::Mul | BinaryOp::Div));
        let is_named_twice = scales || op.is_some() && self.env.is_target(place.ty);
        let before = if is_named_twice { self.spill_place(&mut place) } else { vec![] };
        let value = self.value(value, Some(place.ty));
        let (op, value) = match op {
            Some(op) => {
                let whole = self.operation(op, place.clone(), value, at);
                match whole.kind {
                    ExprKind::Binary { right, .. }
                        if self.env.has_same_slots(whole.ty, place.ty) =>
                    {
                        (Some(op), *right)
                    }
                    _ => (None, self.coerce(whole, place.ty)),
                }
            }
            None if axes.is_some() && self.fits(&value, TypeId::FLOAT) => {
                let span = value.span;
                (None, self.explicit(value, TypeId::VEC3, span))
            }
            None => (None, self.coerce(value, place.ty)),
        };
        let (place, value, axes) = (place.into(), value.into(), axes.unwrap_or(ALL_AXES));
        Expr::void(ExprKind::Assign { place, op, axes, value }, at).after(before)
    }

    /// Moves the code that finds a place into locals, so that the place can be named twice. Gives
    /// the statements that must run first.
    pub(super) fn spill_place(&mut self, place: &mut Expr) -> Vec<Expr> {
        let (mut code, part) = match &mut place.kind {
            ExprKind::Field { base, .. } => return self.spill_place(base),
            ExprKind::Index { base, index } => (self.spill_place(base), index),
            ExprKind::Key { entity: part, .. } | ExprKind::FlagValue(part) => (vec![], part),
            _ => return vec![],
        };
        if !matches!(part.kind, ExprKind::This | ExprKind::Placed(_)) {
            code.push(self.frame.spill_in_place(part));
        }
        code
    }

    /// Takes a place that is about to be changed, and reports it if it cannot be.
    pub(super) fn changeable(&mut self, place: Expr) -> Expr {
        let at = place.span;
        let root = place.root();
        match root.kind {
            _ if place.is_error() => {}
            ExprKind::FlagValue(_) => {}
            ExprKind::Local(local) => match self.frame.binding_of(local) {
                Some(binding) if binding.is_assignable => self.frame.locals[local].mutable = true,
                Some(binding) => {
                    let message = format!("`{}` cannot be changed", self.frame.locals[local].name);
                    let error = Diagnostic::error("not-assignable", at, message)
                        .hint("only a `var` can: declare it with `var`, or copy it into one");
                    return self.report(error.note(binding.span, "it is declared here"));
                }
                None => {
                    let message = "this would change a copy";
                    let hint = "unwrap it into a `var`, change that, and store it again";
                    return self.fail_with_hint("not-assignable", at, message, hint);
                }
            },
            ExprKind::Key { key, .. } => {
                let info = &self.env.schema.keys[key];
                if info.role == KeyRole::Variable
                    && self.env.names.variables.get(&info.name).is_some_and(|variable| !variable.1)
                {
                    let message = format!("`{}` cannot be changed", info.name);
                    let hint = "declare it again with `var`";
                    return self.fail_with_hint("not-assignable", at, message, hint);
                }
                if !self.env.is_settable(key, at) {
                    return Expr::error(at);
                }
            }
            ExprKind::Intrinsic { op: Intrinsic::StateName, .. } => {
                let hint = "only the entity's own `goto` changes it; fire an input that has one";
                return self.fail_with_hint("not-assignable", at, "a state cannot be set", hint);
            }
            ExprKind::Const(_) => {
                return self.fail("not-assignable", at, "a constant cannot be changed");
            }
            _ => {
                let message = "this cannot be changed";
                return self.fail_with_hint("not-assignable", at, message, CHANGEABLE);
            }
        }
        place
    }
}
