//! Unary and binary operators, and the types that each one takes.

use super::BodyChecker;

use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::ast::{self, BinaryOp, Name, UnaryOp};
use crate::syntax::{Diagnostic, Span};
use crate::value::{Type, TypeId};

impl BodyChecker<'_> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: &ast::Expr,
        hint: Option<TypeId>,
        at: Span,
    ) -> Expr {
        let operand = match op {
            UnaryOp::Not => self.typed(operand, TypeId::BOOL),
            UnaryOp::Negate | UnaryOp::Complement => self.value(operand, hint),
        };
        let (symbol, is_fit) = match (op, self.env.kind(operand.ty)) {
            (_, Type::Error) => return Expr::error(at),
            (UnaryOp::Not, _) => ("!", true),
            (UnaryOp::Negate, kind) => {
                ("-", matches!(kind, Type::Int | Type::Float | Type::Vec3 | Type::Time))
            }
            (UnaryOp::Complement, kind) => ("~", matches!(kind, Type::Int | Type::Bits(_))),
        };
        if !is_fit {
            let message = format!("`{symbol}` does not work on {}", self.env.a_type(operand.ty));
            return self.fail("type-mismatch", at, message);
        }
        let ty = operand.ty;
        self.fold(Expr::new(ExprKind::Unary { op, operand: operand.into() }, ty, at))
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
        hint: Option<TypeId>,
        at: Span,
    ) -> Expr {
        match op {
            BinaryOp::And | BinaryOp::Or => return self.logical(op, left, right).at(at),
            BinaryOp::OrElse => return self.or_else(left, right, hint).at(at),
            _ => {}
        }
        // Only masks and lists are operands of their result's own type.
        let is_passed_on = |&ty: &TypeId| {
            let required = self.env.kind(self.env.required(ty));
            matches!(required, Type::Bits(_) | Type::List(_) | Type::Error)
        };
        let hint = hint.filter(|ty| op.comparison().is_none() && is_passed_on(ty));
        if self.needs_hint(left) && !self.needs_hint(right) {
            let right = self.value(right, hint);
            let left =
                self.value(left, hint.filter(|_| right.ty == TypeId::INT).or(Some(right.ty)));
            return self.operation(op, left, right, at);
        }
        let left = self.value(left, hint);
        let left = match self.state_test(op, left, right, at) {
            Ok(test) => return test,
            Err(left) => *left,
        };
        let is_mask = left.ty == TypeId::INT && hint.is_some();
        let right = self.value(right, if is_mask { hint } else { Some(left.ty) });
        self.operation(op, left, right, at)
    }

    /// Whether only the other operand can say what this one is.
    pub(super) fn needs_hint(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ast::ExprKind::None => true,
            ast::ExprKind::List(items) => items.is_empty(),
            ast::ExprKind::Map(pairs) => pairs.is_empty(),
            ast::ExprKind::Name(text) => {
                text.starts_with(char::is_uppercase)
                    && !self.is_value(&Name { text: text.clone(), span: expr.span })
            }
            _ => false,
        }
    }

    fn logical(&mut self, op: BinaryOp, left: &ast::Expr, right: &ast::Expr) -> Expr {
        let left = self.typed(left, TypeId::BOOL);
        let right = self.scoped(|checker| {
            checker.assume(&left, op == BinaryOp::And);
            checker.typed(right, TypeId::BOOL)
        });
        self.fold(left.combined(op, right, TypeId::BOOL))
    }

    fn or_else(&mut self, left: &ast::Expr, right: &ast::Expr, hint: Option<TypeId>) -> Expr {
        let left = self.value(left, None);
        let left = self.require_optional(left, "`??`");
        let (test, present) = self.unwrap(left);
        let fallback = self.expr(right, Some(present.ty));
        if fallback.diverges() {
            return present.if_else(test, fallback);
        }
        let ty =
            self.common_type(&[&present, &fallback], hint.filter(|&hint| hint != TypeId::ERROR));
        let (present, fallback) = (self.coerce(present, ty), self.coerce(fallback, ty));
        present.if_else(test, fallback)
    }

    pub(super) fn require_optional(&mut self, value: Expr, what: &str) -> Expr {
        if self.env.may_be_none(value.ty) {
            return value;
        }
        let found = self.env.a_type(value.ty);
        let message = format!("{what} needs something that may be `none`, and {found} never is");
        self.fail("type-mismatch", value.span, message)
    }

    /// An arithmetic, bitwise or comparing operator, on operands that have been checked.
    pub(super) fn operation(&mut self, op: BinaryOp, left: Expr, right: Expr, at: Span) -> Expr {
        if left.is_error() || right.is_error() {
            return Expr::error(at);
        }
        let types = (left.ty, right.ty);
        let result = match op {
            BinaryOp::Equal | BinaryOp::NotEqual => self.equality(op, left, right),
            _ if op.comparison().is_some() => self.ordering(op, left, right),
            _ => self.arithmetic(op, left, right, at),
        };
        match result {
            Some(result) => self.fold(result.at(at)),
            None => self.bad_operands(op, types, at),
        }
    }

    /// Both operands in the type that suits them both.
    fn unified(&mut self, left: Expr, right: Expr) -> Option<(Expr, Expr)> {
        let ty = self.common_type(&[&left, &right], None);
        (self.fits(&left, ty) && self.fits(&right, ty))
            .then(|| (self.coerce(left, ty), self.coerce(right, ty)))
    }

    fn equality(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Option<Expr> {
        if self.is_none(&left) || self.is_none(&right) {
            let value = if self.is_none(&right) { left } else { right };
            let test = self.env.may_be_none(value.ty).then(|| value.has_value())?;
            return Some(if op == BinaryOp::Equal { test.negated() } else { test });
        }
        let (left, right) = self.unified(left, right)?;
        Some(left.combined(op, right, TypeId::BOOL))
    }

    fn ordering(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Option<Expr> {
        let (left, right) = self.unified(left, right)?;
        self.env.has_order(left.ty).then(|| left.combined(op, right, TypeId::BOOL))
    }

    fn arithmetic(&mut self, op: BinaryOp, left: Expr, right: Expr, at: Span) -> Option<Expr> {
        use BinaryOp::*;
        use Type::*;
        let ty = match (self.env.kind(left.ty), op, self.env.kind(right.ty)) {
            (Bits(a), _, Bits(b)) if a != b => return None,
            (Bits(_), BitAnd | BitOr | BitXor, Int | Bits(_))
            | (Bool, BitAnd | BitOr | BitXor, Bool) => left.ty,
            (Int, BitAnd | BitOr | BitXor, Bits(_)) => right.ty,
            (Int | Bits(_), _, Int | Bits(_)) => TypeId::INT,
            (_, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight, _) => return None,
            (Time, Mul, Int) | (Int, Mul, Time) => TypeId::TIME,
            (Time, Mul | Div, Int | Float) | (Float, Mul, Time) | (Time, Div, Time) => {
                return Some(self.scale_time(op, left, right, at));
            }
            (Int | Bits(_) | Float | Vec3, _, Int | Bits(_) | Float | Vec3) => {
                let ty = if [left.ty, right.ty].contains(&TypeId::VEC3) {
                    TypeId::VEC3
                } else {
                    TypeId::FLOAT
                };
                let [left, right] = [left, right].map(|side| {
                    if side.ty == TypeId::VEC3 { side } else { self.coerce(side, TypeId::FLOAT) }
                });
                return Some(left.combined(op, right, ty));
            }
            (Text | Target(_), Add, Text | Target(_)) => {
                let [left, right] = [left, right].map(|side| self.cast_once(side, TypeId::TEXT));
                return Some(left.combined(op, right, TypeId::TEXT));
            }
            (Time, Add | Sub | Rem, _) | (_, Add | Sub, Time) | (List(_), Add, List(_)) => {
                let (left, right) = self.unified(left, right)?;
                let ty = left.ty;
                return (!self.env.takes_none(ty)).then(|| left.combined(op, right, ty));
            }
            _ => return None,
        };
        Some(left.combined(op, right, ty))
    }

    /// A scaled time rounds to ticks, as every time does. One time over another is a float.
    fn scale_time(&mut self, op: BinaryOp, left: Expr, right: Expr, at: Span) -> Expr {
        let is_ratio = left.ty == right.ty;
        let [left, right] = [left, right].map(|side| {
            let side =
                if side.ty == TypeId::TIME { self.cast_once(side, TypeId::INT) } else { side };
            self.coerce(side, TypeId::FLOAT)
        });
        let ticks = self.fold(left.combined(op, right, TypeId::FLOAT).at(at));
        if is_ratio {
            ticks
        } else {
            Expr::intrinsic(Intrinsic::RoundTicks, vec![ticks], TypeId::TIME, at)
        }
    }

    fn bad_operands(&mut self, op: BinaryOp, (left, right): (TypeId, TypeId), at: Span) -> Expr {
        use Type::*;
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        let hint = match (self.env.kind(left), self.env.kind(right)) {
            (Optional(_), _) | (_, Optional(_)) if !is_equality => {
                Some("one may be `none`: give it a fallback with `??`")
            }
            (Text, _) | (_, Text) if op == BinaryOp::Add => {
                Some("put the value into the string, as in `\"{count} keys\"`")
            }
            (Time, Int | Float) | (Int | Float, Time) => {
                Some("give the number a unit, as in `2s` or `30t`, or take the time's `.seconds`")
            }
            (Enum(_), Int) | (Int, Enum(_)) => Some("`int(...)` gives an enum's number"),
            (Vec3, _) | (_, Vec3) if op.comparison().is_some() => {
                Some("compare an axis, or its `length(...)`")
            }
            _ => None,
        };
        let (left, right) = (self.env.type_name(left), self.env.type_name(right));
        let message = format!("`{}` does not work on `{left}` and `{right}`", op.symbol());
        self.report(Diagnostic::error("type-mismatch", at, message).maybe_hint(hint))
    }
}
