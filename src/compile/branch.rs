//! Conditions, compiled as jumps.

use super::builder::{Builder, Label, offset};
use super::constant::{float_constant, int_constant};
use super::load::is_pure;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Op, Reg, Topic};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::{Slot, TypeId, Value};

impl Builder<'_> {
    /// Goes to `to` if the condition is `wanted`.
    pub fn jump_if(&mut self, condition: &Expr, wanted: bool, to: Label) {
        deeper(|| self.branch(condition, wanted, to));
    }

    fn branch(&mut self, condition: &Expr, wanted: bool, to: Label) {
        let outer_span = std::mem::replace(&mut self.span, condition.span);
        let mark = self.mark();
        self.open_values += 1;
        let jump = match &condition.kind {
            ExprKind::Const(Value::Bool(value)) => {
                (*value == wanted).then_some(Op::Jump { to: to.0 })
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } => {
                self.jump_if(operand, !wanted, to);
                None
            }
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), .. } => {
                self.short_circuit(condition, *op, wanted, to);
                None
            }
            ExprKind::Binary { op, left, right } if super::expr::is_test(*op) => {
                Some(self.comparison(if wanted { *op } else { opposite(*op) }, left, right, to))
            }
            ExprKind::HasValue(value) => {
                let a = self.operand(value);
                Some(self.presence(a, value.ty, wanted, to))
            }
            _ => Some(truth_test(self.operand(condition), wanted, to)),
        };
        // The jump reads only plain slots, which releasing the temporaries leaves as they are.
        self.span = condition.span;
        self.release_to(mark);
        if let Some(jump) = jump {
            self.emit(jump);
        }
        self.open_values -= 1;
        self.span = outer_span;
    }

    /// A condition as a value.
    pub fn truth(&mut self, condition: &Expr, d: Reg) {
        let end = self.label();
        self.number(d, 0);
        self.jump_if(condition, false, end);
        self.number(d, 1);
        self.place_label(end);
    }

    fn short_circuit(&mut self, condition: &Expr, op: BinaryOp, wanted: bool, to: Label) {
        let (mut first, mut rest) = (condition, vec![]);
        while let ExprKind::Binary { op: inner, left, right } = &first.kind
            && *inner == op
        {
            rest.push(&**right);
            first = left;
        }
        let decisive = op == BinaryOp::Or;
        let end = self.label();
        for next in rest.into_iter().rev() {
            self.jump_if(first, decisive, if decisive == wanted { to } else { end });
            first = next;
        }
        self.jump_if(first, wanted, to);
        self.place_label(end);
    }

    /// The jump for whether the value in `a` is other than `none`.
    pub fn presence(&mut self, a: Reg, ty: TypeId, wanted: bool, to: Label) -> Op {
        if self.types().entity_class(ty).is_some() {
            self.track(a, Topic::STATE);
            return Op::IfEntity { a, exists: wanted, to: to.0 };
        }
        if self.types().required(ty) != TypeId::SHAPE {
            return truth_test(a, wanted, to);
        }
        let none = self.allocate(ty);
        self.constant(none, ty, &Value::None);
        self.emit(Op::Equal { d: none, a, b: none, ty });
        truth_test(none, !wanted, to)
    }

    fn comparison(&mut self, op: BinaryOp, left: &Expr, right: &Expr, to: Label) -> Op {
        let slots = &self.types().layout(left.ty).slots;
        let slot = if let [slot] = slots[..] { Some(slot) } else { None };
        let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
        if let Some(fused) = slot.and_then(|slot| self.fused_comparison(op, slot, left, right, to))
        {
            return fused;
        }
        let [a, b] = self.operands([left, right]);
        match slot {
            Some(Slot::Int | Slot::Name) => ordered(op, a, b, to, false),
            Some(Slot::Float) => ordered(op, a, b, to, true),
            _ if is_equality => {
                if slot == Some(Slot::Entity) {
                    self.track(a, Topic::STATE);
                    self.track(b, Topic::STATE);
                } else {
                    self.poll_for_entities(left.ty);
                }
                let d = self.allocate_slots(1);
                self.emit(Op::Equal { d, a, b, ty: left.ty });
                truth_test(d, op == BinaryOp::Equal, to)
            }
            _ => {
                let d = self.allocate_slots(2);
                self.emit(Op::CompareText { d, a, b });
                self.number(offset(d, 1), 0);
                ordered(op, d, offset(d, 1), to, false)
            }
        }
    }

    /// The jumps that need fewer registers: against a constant, or on keys of `self`.
    fn fused_comparison(
        &mut self,
        op: BinaryOp,
        slot: Slot,
        left: &Expr,
        right: &Expr,
        Label(to): Label,
    ) -> Option<Op> {
        use BinaryOp::*;
        if let Some(float) = float_constant(right) {
            // At most a number is below the next one up, for floats as for ints.
            let (k, is_below) = match op {
                Less => (float, true),
                LessEqual => (float.next_up(), true),
                Greater => (float, false),
                GreaterEqual => (float.next_down(), false),
                _ => return None,
            };
            return Some(match (self.own_slot(left), is_below) {
                (Some(at), true) => Op::IfOwnFloatLtK { at, k, to },
                (Some(at), false) => Op::IfOwnFloatGtK { at, k, to },
                (None, true) => Op::IfFloatLtK { a: self.operand(left), k, to },
                (None, false) => Op::IfFloatGtK { a: self.operand(left), k, to },
            });
        }
        if slot == Slot::Float && !matches!(op, Equal | NotEqual) && is_pure(right) {
            let (at, b) = (self.own_slot(left)?, self.operand(right));
            let is = matches!(op, Less | Greater);
            return Some(match op {
                Less | GreaterEqual => Op::IfOwnFloatLt { at, b, is, to },
                _ => Op::IfOwnFloatGt { at, b, is, to },
            });
        }
        if let (Slot::Int, Some(a), Some(b)) = (slot, self.own_slot(left), self.own_slot(right)) {
            let (at, from) = if matches!(op, Less | GreaterEqual) { (a, b) } else { (b, a) };
            let jump = Op::IfOwnIntLtOwn { at, from, is: matches!(op, Less | Greater), to };
            return (!matches!(op, Equal | NotEqual)).then_some(jump);
        }
        let k = int_constant(right)?
            .checked_add(i64::from(op == LessEqual) - i64::from(op == GreaterEqual))?;
        let a = self.operand(left);
        Some(match op {
            Less | LessEqual => Op::IfIntLtK { a, k, to },
            Greater | GreaterEqual => Op::IfIntGtK { a, k, to },
            Equal => Op::IfIntEqK { a, k, to },
            _ => Op::IfIntNeK { a, k, to },
        })
    }
}

fn truth_test(a: Reg, wanted: bool, Label(to): Label) -> Op {
    if wanted { Op::IfIntNeK { a, k: 0, to } } else { Op::IfIntEqK { a, k: 0, to } }
}

/// It is exact for floats too, since none is NaN.
fn opposite(op: BinaryOp) -> BinaryOp {
    use BinaryOp::*;
    match op {
        Equal => NotEqual,
        NotEqual => Equal,
        Less => GreaterEqual,
        LessEqual => Greater,
        Greater => LessEqual,
        GreaterEqual => Less,
        _ => unreachable!("{op:?} is no comparison"),
    }
}

fn ordered(op: BinaryOp, a: Reg, b: Reg, label: Label, is_float: bool) -> Op {
    use BinaryOp::*;
    let to = label.0;
    match (op, is_float) {
        (Greater, _) => ordered(Less, b, a, label, is_float),
        (GreaterEqual, _) => ordered(LessEqual, b, a, label, is_float),
        (Less, false) => Op::IfIntLt { a, b, to },
        (LessEqual, false) => Op::IfIntLe { a, b, to },
        (Equal, false) => Op::IfIntEq { a, b, to },
        (_, false) => Op::IfIntNe { a, b, to },
        (Less, true) => Op::IfFloatLt { a, b, to },
        (LessEqual, true) => Op::IfFloatLe { a, b, to },
        (Equal, true) => Op::IfFloatEq { a, b, to },
        (_, true) => Op::IfFloatNe { a, b, to },
    }
}
