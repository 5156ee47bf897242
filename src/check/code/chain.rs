//! Chains of dots and indices, in which a `?.` that meets `none` skips all the rest.

use super::call::Call;
use super::{BodyChecker, Role};
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{self, ExprKind as Written};
use crate::syntax::{Span, deeper};
use crate::value::{Type, TypeId, Value};

/// The rest of a chain. It is given the value so far, and is called once.
type Access<'a, 'c> = &'a mut dyn FnMut(&mut BodyChecker<'c>, Expr) -> Expr;

/// What a step of a chain applies to, and whether that step is a `?.`.
type Step<'a> = (&'a ast::Expr, bool);

fn last_step(expr: &ast::Expr) -> Option<Step<'_>> {
    match &expr.kind {
        Written::Member { base, optional, .. } | Written::Method { base, optional, .. } => {
            Some((base, *optional))
        }
        Written::Index { base, .. } => Some((base, false)),
        _ => None,
    }
}

fn has_optional_step(expr: &ast::Expr) -> bool {
    std::iter::successors(last_step(expr), |step| last_step(step.0)).any(|step| step.1)
}

impl<'c> BodyChecker<'c> {
    /// An expression whose last step is a `.`, a `?.` or a `[`.
    pub(super) fn chain(&mut self, expr: &ast::Expr) -> Expr {
        let at = expr.span;
        if let Written::Method { base, name, args, .. } = &expr.kind
            && matches!(base.kind, Written::Super(None))
        {
            return self.inherited_fn(name, Some(args), at);
        }
        if let Written::Member { base, name, .. } = &expr.kind
            && let Some(member) = self.member_of_type(base, name)
        {
            return member.at(at);
        }
        let Some(step) = last_step(expr) else { return Expr::error(at) };
        self.with_receiver(step, at, &mut |checker, base| checker.step_of_chain(base, expr))
    }

    /// What stands before a dot.
    pub fn receiver(&mut self, base: &ast::Expr) -> Expr {
        let is_name = matches!(base.kind, Written::Name(_));
        let value = self.value(base, is_name.then_some(TypeId::ENTITY));
        self.narrowed(value)
    }

    /// Applies `access` to what stands before a `.`, a `?.` or a `[`.
    pub(super) fn with_receiver(&mut self, step: Step, at: Span, access: Access<'_, 'c>) -> Expr {
        let (base, optional) = step;
        let Some(inner) = last_step(base).filter(|_| has_optional_step(base)) else {
            let value = self.receiver(base);
            return self.access_present(value, optional, at, access);
        };
        deeper(|| {
            self.with_receiver(inner, at, &mut |checker, value| {
                let value = checker.step_of_chain(value, base);
                let optional = optional || matches!(checker.env.kind(value.ty), Type::Optional(_));
                checker.access_present(value, optional, at, access)
            })
        })
    }

    fn step_of_chain(&mut self, value: Expr, step: &ast::Expr) -> Expr {
        match &step.kind {
            Written::Member { name, .. } => self.member_of(value, name, step.span),
            Written::Method { name, args, .. } => {
                self.method_of(value, Call { name, args, span: step.span })
            }
            Written::Index { index, .. } => self.item_of(value, index, step.span),
            _ => value,
        }
    }

    fn access_present(
        &mut self,
        value: Expr,
        optional: bool,
        at: Span,
        access: Access<'_, 'c>,
    ) -> Expr {
        if optional && self.env.may_be_none(value.ty) {
            let (test, present) = self.unwrap(value);
            let result = access(self, present);
            if result.ty == TypeId::VOID {
                return result.only_if(test).at(at);
            }
            let ty = self.env.optional(result.ty);
            let none = Expr::constant(Value::None, ty, at);
            return self.coerce(result, ty).if_else(test, none).at(at);
        }
        // At the prompt a fault does no harm, so the test is not asked for.
        let is_excused = self.frame.role == Role::Command && self.env.class_of(value.ty).is_some();
        if is_excused || !matches!(self.env.kind(value.ty), Type::Optional(_)) {
            return access(self, value);
        }
        let message = format!("this is {}, so it may be `none`", self.env.a_type(value.ty));
        let hint = "use `?.`, or unwrap it with `if let`";
        let error = self.fail_with_hint("type-mismatch", value.span, message, hint);
        access(self, error)
    }

    /// The test that a value is there, and the local that then holds it.
    pub(super) fn unwrap(&mut self, value: Expr) -> (Expr, Expr) {
        let local = self.frame.temporary(self.env.required(value.ty));
        let present = self.frame.local(local, value.span);
        (value.wrapped(|value| ExprKind::Bind { local, value }, TypeId::BOOL), present)
    }
}
