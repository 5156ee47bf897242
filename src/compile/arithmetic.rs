//! Arithmetic, with fused forms for constant operands.

use super::builder::{Builder, offset};
use super::constant::{divisor, float_constant, int_constant};
use super::expr::is_test;
use super::load::is_pure;
use crate::check::tree::{ALL_AXES, Expr, ExprKind};
use crate::program::{Op, Reg};
use crate::syntax::ast::BinaryOp;
use crate::value::{Slot, TypeId};

/// A value that is in registers already.
#[derive(Clone, Copy)]
pub struct Operand {
    pub register: Reg,
    pub ty: TypeId,
}

impl Builder<'_> {
    /// Computes `a + b - c ...` in a loop, so that a long sum needs neither stack nor registers.
    pub fn chain(&mut self, expr: &Expr, d: Reg) {
        let (mut first, mut links) = (expr, vec![]);
        while let ExprKind::Binary { op, left, right } = &first.kind
            && !is_test(*op)
        {
            // A constant goes on the right, where it can be fused. No bit depends on the order.
            let is_number = int_constant(left).is_some() || float_constant(left).is_some();
            let swaps = is_number && matches!(op, BinaryOp::Add | BinaryOp::Mul);
            links.push((*op, &**if swaps { left } else { right }, first));
            first = if swaps { right } else { left };
        }
        if let Some(&(op, right, whole)) = links.last()
            && self.on_own_int(op, [first, right, whole], d)
        {
            links.pop();
            return self.apply_links(Operand { register: d, ty: whole.ty }, links, expr.ty, d);
        }
        let is_counted = self.is_counted(expr.ty);
        let borrowed = self.in_place(first).filter(|_| !is_counted);
        let borrowed = borrowed.filter(|_| links.last().is_some_and(|link| is_pure(link.1)));
        let register = borrowed.unwrap_or_else(|| {
            self.value_into(first, d);
            d
        });
        self.apply_links(Operand { register, ty: first.ty }, links, expr.ty, d);
    }

    /// Computes `whole`, which is `left op right`, if an instruction can read `left` from a key.
    fn on_own_int(&mut self, op: BinaryOp, [left, right, whole]: [&Expr; 3], d: Reg) -> bool {
        use BinaryOp::{Add, Mul, Rem, Sub};
        let k = int_constant(right);
        let fits = self.types().layout(left.ty).slots == [Slot::Int]
            && is_pure(right)
            && matches!((op, k), (Add | Mul, _) | (Sub | Rem, None) | (Sub, Some(0..)));
        let Some(at) = fits.then(|| self.own_slot(left)).flatten() else { return false };
        self.span = whole.span;
        self.scoped(|builder| {
            builder.emit_last(|this| match (op, k) {
                (Add, Some(k)) => Op::IntAddOwnK { d, at, k },
                (Sub, Some(k)) => Op::IntAddOwnK { d, at, k: -k },
                (Mul, Some(k)) => Op::IntMulOwnK { d, at, k },
                (Add, None) => Op::IntAddOwn { d, at, b: this.operand(right) },
                (Sub, None) => Op::IntSubOwn { d, at, b: this.operand(right) },
                (Mul, None) => Op::IntMulOwn { d, at, b: this.operand(right) },
                _ => Op::IntRemOwn { d, at, b: this.operand(right) },
            });
        });
        true
    }

    /// Each link is an operator, its right operand and all up to that. The last comes first.
    fn apply_links(
        &mut self,
        mut left: Operand,
        links: Vec<(BinaryOp, &Expr, &Expr)>,
        ty: TypeId,
        d: Reg,
    ) {
        let mark = self.mark();
        self.hold(d, ty);
        for (op, right, whole) in links.into_iter().rev() {
            self.span = whole.span;
            self.scoped(|builder| builder.apply(op, left, right, d));
            left = Operand { register: d, ty: whole.ty };
        }
        self.reset(mark);
    }

    /// `d = left op right`, which writes `d` only after it has read both. A string or list must
    /// be owned, and in `d`.
    pub fn apply(&mut self, op: BinaryOp, left: Operand, right: &Expr, d: Reg) {
        let (a, slot) = (left.register, self.types().layout(left.ty).slots[0]);
        if self.size(left.ty) == 1
            && let Some(fused) = with_constant(op, d, a, right)
        {
            return self.emit(fused);
        }
        let span = self.span;
        let b = self.operand(right);
        self.span = span;
        match slot {
            Slot::Heap => self.emit(Op::Extend { d, a: b, ty: left.ty }),
            Slot::Float => {
                self.on_floats(op, d, left, Operand { register: b, ty: right.ty }, ALL_AXES)
            }
            _ => self.emit(int_op(op, d, a, b)),
        }
    }

    /// Each operand is a float or a vector. Only `axes` are computed.
    pub fn on_floats(&mut self, op: BinaryOp, d: Reg, left: Operand, right: Operand, axes: u8) {
        let (a, b) = (left.register, right.register);
        match (op, self.size(left.ty), self.size(right.ty), axes) {
            (_, 1, 1, _) => self.emit(float_op(op, d, a, b)),
            (BinaryOp::Add, 3, 3, ALL_AXES) => self.emit(Op::VecAdd { d, a, b }),
            (BinaryOp::Sub, 3, 3, ALL_AXES) => self.emit(Op::VecSub { d, a, b }),
            (BinaryOp::Mul, 3, 1, ALL_AXES) => self.emit(Op::VecScale { d, a, b }),
            (BinaryOp::Mul, 1, 3, ALL_AXES) => self.emit(Op::VecScale { d, a: b, b: a }),
            _ => {
                // A float may lie in `d` itself, so it is set aside first.
                let [left, right] = [left, right].map(|Operand { register, ty }| {
                    let size = self.size(ty);
                    let aside = if size == 1 { self.allocate_slots(1) } else { register };
                    self.copy(aside, register, size);
                    move |axis: usize| offset(aside, axis % size)
                });
                for axis in (0..3).filter(|axis| axes >> axis & 1 == 1) {
                    self.emit(float_op(op, offset(d, axis), left(axis), right(axis)));
                }
            }
        }
    }

    pub fn negate(&mut self, operand: &Expr, d: Reg) {
        let a = self.operand_in(operand, d);
        if self.types().layout(operand.ty).slots[0] == Slot::Int {
            return self.emit(Op::IntMulK { d, a, k: -1 });
        }
        for axis in 0..self.size(operand.ty) {
            self.emit(Op::FloatNeg { d: offset(d, axis), a: offset(a, axis) });
        }
    }
}

fn with_constant(op: BinaryOp, d: Reg, a: Reg, right: &Expr) -> Option<Op> {
    Some(match (op, float_constant(right), int_constant(right)) {
        (BinaryOp::Add, Some(k), _) => Op::FloatAddK { d, a, k },
        (BinaryOp::Sub, Some(k), _) => Op::FloatAddK { d, a, k: -k },
        (BinaryOp::Mul, Some(k), _) => Op::FloatMulK { d, a, k },
        (BinaryOp::Add, _, Some(k)) => Op::IntAddK { d, a, k },
        (BinaryOp::Sub, _, Some(k)) => Op::IntAddK { d, a, k: k.checked_neg()? },
        (BinaryOp::Mul, _, Some(k)) => Op::IntMulK { d, a, k },
        (BinaryOp::Rem, _, Some(_)) => Op::IntRemK { d, a, k: divisor(right)? },
        (BinaryOp::BitXor, _, Some(k)) => Op::BitXorK { d, a, k },
        _ => return None,
    })
}

fn int_op(op: BinaryOp, d: Reg, a: Reg, b: Reg) -> Op {
    match op {
        BinaryOp::Add => Op::IntAdd { d, a, b },
        BinaryOp::Sub => Op::IntSub { d, a, b },
        BinaryOp::Mul => Op::IntMul { d, a, b },
        BinaryOp::Div => Op::IntDiv { d, a, b },
        BinaryOp::Rem => Op::IntRem { d, a, b },
        BinaryOp::BitAnd => Op::BitAnd { d, a, b },
        BinaryOp::BitOr => Op::BitOr { d, a, b },
        BinaryOp::BitXor => Op::BitXor { d, a, b },
        BinaryOp::ShiftLeft => Op::ShiftLeft { d, a, b },
        BinaryOp::ShiftRight => Op::ShiftRight { d, a, b },
        _ => unreachable!("{op:?} is no arithmetic on ints"),
    }
}

fn float_op(op: BinaryOp, d: Reg, a: Reg, b: Reg) -> Op {
    match op {
        BinaryOp::Add => Op::FloatAdd { d, a, b },
        BinaryOp::Sub => Op::FloatSub { d, a, b },
        BinaryOp::Mul => Op::FloatMul { d, a, b },
        BinaryOp::Div => Op::FloatDiv { d, a, b },
        BinaryOp::Rem => Op::FloatRem { d, a, b },
        _ => unreachable!("{op:?} is no arithmetic on floats"),
    }
}
