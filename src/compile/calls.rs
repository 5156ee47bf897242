//! Calls of functions, of the host, and of what is built in.

use super::builder::Builder;
use super::load::{Owner, is_pure};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::{EditAction, FnId, MethodId, Native, Op, Reg};
use crate::value::TypeId;

impl Builder<'_> {
    pub fn call(&mut self, expr: &Expr, d: Reg) {
        let size = self.size(expr.ty);
        // The callee's frame may start at `d` if nothing lies above it.
        let is_on_top = self.is_on_top(d, size);
        let (receiver, args) = match &expr.kind {
            ExprKind::Call { receiver, args, .. } | ExprKind::Method { receiver, args, .. } => {
                (Some(receiver), args)
            }
            ExprKind::Super { args, .. } | ExprKind::Host { args, .. } => (None, args),
            _ => return,
        };
        let before = self.free_register();
        let owner = receiver.map_or(Owner::Own, |receiver| self.owner(receiver, args));
        let function = match &expr.kind {
            ExprKind::Call { function, .. } => Some(*function),
            ExprKind::Method { method, .. } => self.sole_function(*method),
            _ => None,
        };
        let owner = match (&expr.kind, function) {
            (ExprKind::Method { .. }, None) => Owner::In(self.owner_register(owner)),
            _ => owner,
        };
        if is_on_top && before == self.free_register() {
            self.deallocate(size);
        }
        let args = self.arguments(args);
        self.span = expr.span;
        let op = match (&expr.kind, function, owner) {
            (_, Some(FnId(to)), _) if self.is_own(owner) => Op::Call { args, to },
            (_, Some(FnId(to)), Owner::World) => Op::CallWorld { args, to },
            (_, Some(FnId(to)), Owner::In(entity)) => Op::CallOn { entity, args, to },
            (ExprKind::Method { method, .. }, _, Owner::In(entity)) => {
                Op::CallMethod { entity, args, method: *method }
            }
            (ExprKind::Super { input, .. }, ..) => Op::CallSuper { args, input: *input },
            (ExprKind::Host { host, .. }, ..) => {
                self.poll();
                Op::CallHost { args, host: *host }
            }
            _ => return,
        };
        self.emit(op);
        self.allocate_slots(size);
        self.copy(d, args, size);
    }

    /// A method that has only one function needs no table.
    fn sole_function(&self, method: MethodId) -> Option<FnId> {
        if let [sole] = self.functions?.overrides.get(&method)?[..] { Some(sole) } else { None }
    }

    /// Computes arguments in a row, above all else, and hands them to the next instruction.
    pub fn arguments(&mut self, args: &[Expr]) -> Reg {
        let (mark, first) = (self.mark(), self.free_register());
        for arg in args {
            self.value(arg);
        }
        self.reset(mark);
        first
    }

    pub fn intrinsic(&mut self, op: Intrinsic, args: &[Expr], result: TypeId, d: Reg) {
        let span = self.span;
        let (place, args) = match args {
            [place, rest @ ..] if op.edits_place() => {
                (Some(self.resolve(place, rest.iter().all(is_pure))), rest)
            }
            _ => (None, args),
        };
        let registers = self.operand_list(&Vec::from_iter(args));
        self.span = span;
        if let Some(place) = place {
            let action = match (op, &registers[..]) {
                (Intrinsic::Push, &[item]) => EditAction::Push(item),
                (Intrinsic::Insert, &[index, item]) => EditAction::Insert { index, item },
                (Intrinsic::Pop, _) => EditAction::Pop { out: d, result },
                (Intrinsic::RemoveAt, &[index]) => EditAction::RemoveAt { index, out: d },
                (Intrinsic::RemoveKey, &[key]) => EditAction::RemoveKey { key, out: d, result },
                (Intrinsic::Reverse, _) => EditAction::Reverse,
                (Intrinsic::Clear, _) => EditAction::Clear,
                _ => unreachable!("{op:?} edits a place, and has no action"),
            };
            return self.change(&place, action);
        }
        match (op, &registers[..]) {
            (Intrinsic::Len, &[a]) => self.emit(Op::Len { d, a }),
            (Intrinsic::Length, &[a]) => self.emit(Op::VecLength { d, a }),
            _ => {
                if op.reads_world() {
                    self.poll();
                } else if op == Intrinsic::IndexOf {
                    self.poll_for_entities(args[0].ty);
                }
                let types = args.iter().map(|arg| arg.ty);
                self.native(op, registers.into_iter().zip(types).collect(), result, d);
            }
        }
    }

    pub fn native(&mut self, op: Intrinsic, args: Vec<(Reg, TypeId)>, result: TypeId, d: Reg) {
        self.program.natives.push(Native { op, args, result });
        self.emit(Op::Native { d, index: self.program.natives.len() as u32 - 1 });
    }
}
