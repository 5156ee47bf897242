//! Reads the conditions of attributes, such as `name && !(spawnflags & StartOn)`.

use std::cmp::Ordering;

use super::arguments::{Arguments, KeyKind};
use crate::program::{Condition, Fact};
use crate::syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use crate::syntax::{Diagnostic, deeper};
use crate::value::{TypeId, Value};

/// What a condition may ask about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Entity,
    /// The wiring is built from the other conditions, so only those of flaws can ask about it.
    Level,
}

impl Arguments<'_> {
    /// All the arguments that are left: a test or `key, mask`, and then perhaps `clear`.
    pub fn condition(&mut self) -> Option<Condition> {
        let first = self.next()?;
        let is_negated = self.last_word("clear");
        let condition = if self.is_empty() {
            self.test(first, Scope::Entity)?
        } else {
            let key = self.key_in(first, KeyKind::Number)?;
            Condition::AllBits(key, self.mask(key)?)
        };
        Some(if is_negated { !condition } else { condition })
    }

    pub fn optional_condition(&mut self) -> Option<Condition> {
        if self.is_empty() { Some(Condition::Always) } else { self.condition() }
    }

    pub fn test(&mut self, test: &Expr, scope: Scope) -> Option<Condition> {
        deeper(|| match &test.kind {
            ExprKind::Bool(true) => Some(Condition::Always),
            ExprKind::Bool(false) => Some(!Condition::Always),
            ExprKind::Unary { op: UnaryOp::Not, operand } => Some(!self.test(operand, scope)?),
            ExprKind::Binary { op, left, right } => self.binary(*op, left, right, scope),
            ExprKind::Call { name, args } => match (&*name.text, &args[..], scope) {
                ("blank", [key], _) => self.key_in(key, KeyKind::Text).map(Condition::Blank),
                ("fired", [], Scope::Level) => Some(Condition::Fact(Fact::Fired)),
                ("placed", [classname], Scope::Level) => {
                    let classname = self.checker.constant_value(classname, TypeId::TEXT)?;
                    let Value::Text(classname) = classname else { return None };
                    Some(Condition::Fact(Fact::Placed(classname)))
                }
                _ => self.no_test(test),
            },
            _ => self.key_in(test, KeyKind::Either).map(Condition::Set),
        })
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        scope: Scope,
    ) -> Option<Condition> {
        let (order, is_wanted) = match op {
            BinaryOp::And | BinaryOp::Or => {
                let both = vec![self.test(left, scope)?, self.test(right, scope)?];
                let join = if op == BinaryOp::And { Condition::All } else { Condition::Any };
                return Some(join(both));
            }
            BinaryOp::BitAnd => {
                let key = self.key_in(left, KeyKind::Number)?;
                return Some(Condition::AnyBits(key, self.mask_in(right, key)?));
            }
            BinaryOp::Equal => (Ordering::Equal, true),
            BinaryOp::NotEqual => (Ordering::Equal, false),
            BinaryOp::Less => (Ordering::Less, true),
            BinaryOp::GreaterEqual => (Ordering::Less, false),
            BinaryOp::Greater => (Ordering::Greater, true),
            BinaryOp::LessEqual => (Ordering::Greater, false),
            _ => return self.no_test(left),
        };
        let kind = if order == Ordering::Equal { KeyKind::Either } else { KeyKind::Number };
        let key = self.key_in(left, kind)?;
        let value = self.checker.constant_value(right, self.checker.env.schema.keys[key].ty)?;
        let condition = Condition::Compares(key, order, value);
        Some(if is_wanted { condition } else { !condition })
    }

    fn no_test(&mut self, test: &Expr) -> Option<Condition> {
        let error = Diagnostic::error("misplaced", test.span, "this attribute cannot test that");
        self.fail(error.hint("it can test `key`, `key & mask`, `key < constant` and `blank(key)`"))
    }
}
