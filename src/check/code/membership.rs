//! `x in [A, B]`, `x in 1..4` and `x in xs`. Each becomes the comparisons that one would write by
//! hand, so the tools see through it.

use super::BodyChecker;
use super::state::dotted;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name, UnaryOp};
use crate::value::{Type, TypeId};

impl BodyChecker<'_> {
    pub(super) fn in_operator(&mut self, value: &ast::Expr, among: &ast::Expr, at: Span) -> Expr {
        if let ast::ExprKind::Unary { op: UnaryOp::Not, .. } = value.kind {
            let hint = "write `!(gate in Opened)`";
            return self.fail_with_hint("type-mismatch", at, "`!` binds tighter than `in`", hint);
        }
        let choices = match &among.kind {
            ast::ExprKind::List(items) => items,
            ast::ExprKind::Range { .. } => std::slice::from_ref(among),
            _ => return self.in_state_or_collection(value, among, at),
        };
        let mut subject = self.receiver(value);
        let keep = self.kept_for_reuse(&mut subject, choices.iter().all(is_inert));
        let test = |choice| self.is_choice(&subject, choice, at);
        let tests = choices.iter().map(test).collect();
        self.any_of(tests).unwrap_or(Expr::bool(false, at)).at(at).after(keep)
    }

    /// The code that evaluates a value once, unless reading it again is as good.
    fn kept_for_reuse(&mut self, value: &mut Expr, stays: bool) -> Vec<Expr> {
        if let ExprKind::Intrinsic { op: Intrinsic::StateName, args } = &mut value.kind {
            return self.kept_for_reuse(&mut args[0], stays);
        }
        let takes_work = |part: &Expr| {
            use ExprKind::*;
            let is_plain = matches!(
                part.kind,
                Const(_) | Local(_) | This | Caller | Activator | Now | Placed(_) | Convert(_)
            );
            !is_plain && !matches!(part.kind, Key { .. } | Field { .. } | Index { .. })
        };
        let is_reread = stays && !value.contains(takes_work);
        Vec::from_iter((!is_reread).then(|| self.frame.spill_in_place(value)))
    }

    fn is_choice(&mut self, subject: &Expr, choice: &ast::Expr, at: Span) -> Expr {
        let mut test = match dotted(choice).filter(|path| self.is_state_of(subject.ty, path)) {
            Some(path) => self.in_state(subject.clone(), &path, at),
            None => self.pattern(subject, choice, &mut vec![]),
        };
        // An explanation quotes the whole test, of which one choice says too little.
        if let ExprKind::Binary { left, right, .. } = &mut test.kind
            && matches!(choice.kind, ast::ExprKind::Range { .. })
        {
            (left.span, right.span) = (at, at);
        }
        test.at(at)
    }

    /// A word that is both a state of the entity and a value means the state.
    fn is_state_of(&self, ty: TypeId, path: &[Name]) -> bool {
        let is_state = path.last().is_some_and(|last| self.env.has_state(ty, &last.text));
        self.env.class_of(ty).is_some() && (is_state || !self.starts_with_value(path))
    }

    /// `doors`, `hall.doors` or `Hall.DOORS`.
    fn starts_with_value(&self, path: &[Name]) -> bool {
        let is_class_constant = || {
            let class = self.env.class_named(&path[0])?;
            self.env.member_value(class, path.get(1)?)
        };
        self.is_value(&path[0]) || self.is_module(&path[0]) || is_class_constant().is_some()
    }

    fn in_state_or_collection(&mut self, value: &ast::Expr, among: &ast::Expr, at: Span) -> Expr {
        let subject = (!self.needs_hint(value)).then(|| self.receiver(value));
        if let (Some(entity), Some(path)) = (&subject, dotted(among)) {
            let is_entity = self.env.class_of(entity.ty).is_some();
            let may_be_state = path.iter().all(|name| name.text.starts_with(char::is_uppercase));
            if self.is_state_of(entity.ty, &path) && (may_be_state || path.len() == 1)
                || !is_entity && may_be_state && !self.starts_with_value(&path)
            {
                return self.in_state(entity.clone(), &path, at);
            }
        }
        let collection = self.value(among, None);
        let sought = match *self.env.kind(collection.ty) {
            Type::List(item) if self.env.class_of(item).is_some() => TypeId::MAYBE_ENTITY,
            Type::List(sought) | Type::Map(sought, _) => sought,
            Type::Error => return Expr::error(at),
            ref other => {
                let hint = match other {
                    Type::Text => "to look in a string, write `text.contains(part)`",
                    Type::Bits(_) => "to test bits, write `mask & Bit != 0`",
                    _ => "it takes a state, a list, a map or a range",
                };
                let message = format!("`in` cannot look in {}", self.env.a_type(collection.ty));
                return self.fail_with_hint("type-mismatch", among.span, message, hint);
            }
        };
        let subject = subject.unwrap_or_else(|| self.value(value, Some(sought)));
        let mut subject = self.coerce(subject, sought);
        let keep = self.kept_for_reuse(&mut subject, is_inert(among));
        let is_map = matches!(self.env.kind(collection.ty), Type::Map(..));
        let args = vec![collection, subject];
        let test = if is_map {
            Expr::intrinsic(Intrinsic::ContainsKey, args, TypeId::BOOL, at)
        } else {
            let index = self.env.optional(TypeId::INT);
            Expr::intrinsic(Intrinsic::IndexOf, args, index, among.span).has_value().at(at)
        };
        test.after(keep)
    }
}

/// Whether evaluating it plainly changes nothing.
fn is_inert(expr: &ast::Expr) -> bool {
    use ast::ExprKind::*;
    match &expr.kind {
        None | Bool(_) | Int(_) | Float(_) | Time { .. } | Text(_) | Name(_) => true,
        Member { base, .. } => is_inert(base),
        Range { start, end, .. } => is_inert(start) && is_inert(end),
        _ => false,
    }
}
