//! Assignments, and the other changes to a place.

use super::arithmetic::Operand;
use super::builder::{Builder, offset};
use super::constant::{divisor, float_constant, int_constant};
use super::expr::{PRINTED_AT_ONCE, prints_plainly};
use super::load::{Owner, is_pure};
use crate::check::tree::{ALL_AXES, Expr, ExprKind};
use crate::program::{
    DirtyBit, DirtyMask, Edit, EditAction, FnKind, Home, KeyId, Op, Own, Reg, Root, Step, Write,
};
use crate::syntax::ast::BinaryOp;
use crate::value::{Slot, Type, TypeId};

/// A place whose entity and indices have been computed.
pub struct Place {
    base: Base,
    /// Each with the type that it leads to.
    path: Vec<(Step, TypeId)>,
    ty: TypeId,
}

#[derive(Clone, Copy)]
enum Base {
    Local(Reg),
    Key(Owner, KeyId),
    Flag(Reg),
}

impl Place {
    /// How far into its base it lies, unless a list or map is on the way.
    fn flat_offset(&self) -> Option<usize> {
        let field = |step: &(Step, _)| {
            if let Step::Field(at) = step.0 { Some(usize::from(at)) } else { None }
        };
        self.path.iter().map(field).sum()
    }
}

impl Builder<'_> {
    pub fn assign(&mut self, place: &Expr, op: Option<BinaryOp>, axes: u8, value: &Expr) {
        let span = self.span;
        let is_pure = is_pure(value);
        let place = self.resolve(place, is_pure);
        self.span = span;
        let is_counted = self.is_counted(place.ty);
        if axes == ALL_AXES && !is_counted && is_pure && self.assign_fused(&place, op, value) {
            return;
        }
        if is_counted && op.is_some() && !is_pure {
            let old = self.allocate(place.ty);
            self.read(&place, old);
            self.retain(old, place.ty);
            self.hold(old, place.ty);
            let more = self.value(value);
            self.span = span;
            return self.change(&place, EditAction::AppendTo { old, more });
        }
        if let (Some(_), TypeId::TEXT, ExprKind::Concat(parts)) = (op, place.ty, &value.kind)
            && parts.len() <= PRINTED_AT_ONCE
            && prints_plainly(parts)
        {
            let index = self.printed(parts);
            self.span = span;
            return self.change(&place, EditAction::Print(index));
        }
        if op.is_none() && axes == ALL_AXES || is_counted {
            let a = self.operand(value);
            self.span = span;
            return match op {
                None => self.store(&place, a),
                Some(_) => self.change(&place, EditAction::Append(a)),
            };
        }
        let d = self.allocate(place.ty);
        let old = Operand { register: d, ty: place.ty };
        if let (Some(op), ALL_AXES) = (op, axes) {
            self.read(&place, d);
            self.apply(op, old, value, d);
        } else {
            // The value comes first, since computing it may change the axes that are left alone.
            let (b, size) = (self.operand(value), self.size(value.ty));
            self.read(&place, d);
            if let Some(op) = op {
                self.on_floats(op, d, old, Operand { register: b, ty: value.ty }, axes);
            } else {
                for axis in (0..3).filter(|axis| axes >> axis & 1 == 1) {
                    self.copy(offset(d, axis), offset(b, axis % size), 1);
                }
            }
        }
        self.span = span;
        self.store(&place, d);
    }

    /// The assignments that take one instruction once their value is there.
    fn assign_fused(&mut self, place: &Place, op: Option<BinaryOp>, value: &Expr) -> bool {
        let Some(skip) = place.flat_offset() else { return false };
        match (place.base, op) {
            (Base::Local(register), Some(op)) if self.size(place.ty) == 1 => {
                let d = offset(register, skip);
                self.apply(op, Operand { register: d, ty: place.ty }, value, d);
                true
            }
            (Base::Local(register), None) if self.size(place.ty) == 1 => {
                let ExprKind::Binary { op, left, right } = &value.kind else { return false };
                let is_plain = !super::expr::is_test(*op);
                if is_plain {
                    let left = Operand { register: self.operand(left), ty: left.ty };
                    self.apply(*op, left, right, offset(register, skip));
                }
                is_plain
            }
            (Base::Key(owner, key), _) => {
                let Home::Slot(at) = self.program.schema.keys[key].home else { return false };
                let span = self.span;
                let (at, dirty) = (at + skip as u32, self.dirty_mask(key));
                let fused = match (owner, Own::try_from(at)) {
                    (_, Ok(at)) if self.is_own(owner) => {
                        self.own_update(at, dirty, place.ty, op, value)
                    }
                    (Owner::In(entity), _)
                        if op == Some(BinaryOp::Add) && place.ty == TypeId::INT =>
                    {
                        Some(Op::KeyIntAdd { a: self.operand(value), entity, at, dirty })
                    }
                    _ => None,
                };
                let Some(fused) = fused else { return false };
                self.span = span;
                self.emit_write(fused, Some(write_of(owner, key)));
                self.after_store(owner, key);
                true
            }
            _ => false,
        }
    }

    fn own_update(
        &mut self,
        at: Own,
        dirty: DirtyMask,
        ty: TypeId,
        op: Option<BinaryOp>,
        value: &Expr,
    ) -> Option<Op> {
        use BinaryOp::{Add, Mul, Rem, Sub};
        use Slot::{Float, Int};
        let kinds = (self.types().layout(ty).slots[0], self.size(ty), self.size(value.ty));
        let (int, float) = (int_constant(value), float_constant(value));
        let Some(op) = op else {
            return match (kinds, int, float) {
                ((Int, 1, _), Some(k), _) => Some(Op::SetOwnK { k: k as u64, at, dirty }),
                ((Float, 1, _), _, Some(k)) => Some(Op::SetOwnK { k: k.to_bits(), at, dirty }),
                ((Int, 1, _), ..) => {
                    let ExprKind::Binary { op: Rem, left, right } = &value.kind else {
                        return None;
                    };
                    Some(Op::SetOwnRemK { k: divisor(right)?, a: self.operand(left), at, dirty })
                }
                _ => None,
            };
        };
        Some(match (kinds, op, int, float, self.own_slot(value)) {
            ((Int, ..), Add, Some(k), ..) => Op::OwnIntAddK { k, at, dirty },
            ((Int, ..), Sub, Some(k), ..) => Op::OwnIntAddK { k: k.checked_neg()?, at, dirty },
            ((Int, ..), Add, ..) => Op::OwnIntAdd { a: self.operand(value), at, dirty },
            ((Float, 1, _), Add, _, Some(k), _) => Op::OwnFloatAddK { k, at, dirty },
            ((Float, 1, _), Sub, _, Some(k), _) => Op::OwnFloatAddK { k: -k, at, dirty },
            ((Float, 1, _), Mul, _, Some(k), _) => Op::OwnFloatMulK { k, at, dirty },
            ((Float, 1, _), Add, .., Some(from)) => Op::OwnFloatAddOwn { from, at, dirty },
            ((Float, 1, _), Sub, .., Some(from)) => Op::OwnFloatSubOwn { from, at, dirty },
            ((Float, 1, _), Add, ..) => Op::OwnFloatAdd { a: self.operand(value), at, dirty },
            ((Float, 1, _), Sub, ..) => Op::OwnFloatSub { a: self.operand(value), at, dirty },
            ((Float, 1, _), Mul, ..) => Op::OwnFloatMul { a: self.operand(value), at, dirty },
            ((Float, 3, 3), Add, .., Some(from)) => Op::OwnVecAddOwn { from, at, dirty },
            ((Float, 3, 3), Add, ..) => Op::OwnVecAdd { a: self.operand(value), at, dirty },
            ((Float, 3, 1), Mul, _, Some(k), _) => Op::OwnVecScaleK { k, at, dirty },
            ((Float, 3, 1), Mul, ..) => Op::OwnVecScale { a: self.operand(value), at, dirty },
            _ => return None,
        })
    }

    /// `is_rest_pure` says whether what is computed before the change can change anything.
    pub fn resolve(&mut self, expr: &Expr, is_rest_pure: bool) -> Place {
        let ty = expr.ty;
        let operand = |builder: &mut Self, expr| {
            if is_rest_pure { builder.operand(expr) } else { builder.value(expr) }
        };
        let (mut place, step) = match &self.uncast(expr).kind {
            ExprKind::Field { base, offset } => {
                (self.resolve(base, is_rest_pure), Step::Field(*offset))
            }
            ExprKind::Index { base, index } => {
                let place = self.resolve(base, is_rest_pure && is_pure(index));
                let index = operand(self, index);
                let step = match self.types()[base.ty] {
                    Type::Map(..) => Step::Entry { key: index, map: base.ty },
                    _ => Step::Item { index, size: self.size(ty) as u8, list: base.ty },
                };
                (place, step)
            }
            kind => {
                let base = match kind {
                    ExprKind::Key { entity, key } => {
                        let owner = self.known_owner(entity);
                        Base::Key(owner.unwrap_or_else(|| Owner::In(operand(self, entity))), *key)
                    }
                    ExprKind::FlagValue(flag) => Base::Flag(operand(self, flag)),
                    _ => Base::Local(self.in_place(expr).unwrap_or_else(|| self.value(expr))),
                };
                return Place { base, path: vec![], ty };
            }
        };
        place.path.push((step, ty));
        Place { ty, ..place }
    }

    /// Borrows what a place holds now.
    fn read(&mut self, place: &Place, d: Reg) {
        let size = self.size(place.ty);
        let mut at = match (place.base, place.flat_offset()) {
            (Base::Flag(a), _) => return self.emit(Op::GetFlagAt { d, a }),
            (Base::Key(owner, key), Some(skip)) => return self.load_key(owner, key, skip, size, d),
            (Base::Local(register), _) => register,
            (Base::Key(owner, key), None) => {
                let ty = self.program.schema.keys[key].ty;
                let whole = self.allocate(ty);
                self.load_key(owner, key, 0, self.size(ty), whole);
                whole
            }
        };
        for &(step, ty) in &place.path {
            let a = at;
            match step {
                Step::Field(skip) => at = offset(a, skip.into()),
                Step::Item { index, size, .. } => {
                    at = self.allocate(ty);
                    self.emit(Op::GetItem { d: at, a, b: index, size })
                }
                Step::Entry { key, map } => {
                    at = self.allocate(ty);
                    self.emit(Op::GetEntry { d: at, a, b: key, ty: map })
                }
            }
        }
        self.copy(d, at, size);
    }

    /// Copies the borrowed value `a` to a place.
    fn store(&mut self, place: &Place, a: Reg) {
        let size = self.size(place.ty);
        let skip = place.flat_offset().filter(|_| !self.is_counted(place.ty));
        match (place.base, skip) {
            (Base::Local(register), Some(skip)) => self.copy(offset(register, skip), a, size),
            (Base::Key(owner, key), Some(skip)) => {
                let Home::Slot(at) = self.program.schema.keys[key].home else {
                    return self.change(place, EditAction::Store(a));
                };
                let way = self.owner_in_range(owner, Home::Slot(at), skip);
                let owner = if let Owner::In(_) = way { way } else { owner };
                let (at, dirty) = (at + skip as u32, self.dirty_mask(key));
                let op = match (way, size) {
                    (Owner::Own, 1) => Op::SetOwn { a, at: at as Own, dirty },
                    (Owner::Own, 3) => Op::SetOwn3 { a, at: at as Own, dirty },
                    (Owner::World, 1) => Op::SetFlag { a, at, dirty },
                    (Owner::In(entity), 1) => Op::SetKey { a, entity, at, dirty },
                    (Owner::In(entity), 3) => Op::SetKey3 { a, entity, at, dirty },
                    _ => return self.change(place, EditAction::Store(a)),
                };
                self.emit_write(op, Some(write_of(owner, key)));
                self.after_store(owner, key);
            }
            _ => self.change(place, EditAction::Store(a)),
        }
    }

    pub fn change(&mut self, place: &Place, action: EditAction) {
        let (root, write) = match place.base {
            Base::Local(register) => (Root::Local(register), None),
            Base::Flag(register) => (Root::Flag(register), Some(Write::Flag(register))),
            Base::Key(owner, key) => {
                let home = self.program.schema.keys[key].home;
                let root = match (owner, home) {
                    (_, Home::Slot(at)) if self.is_own(owner) => Root::Own(at),
                    (Owner::World, Home::Slot(at)) => Root::World(at),
                    _ => Root::Key { entity: self.owner_register(owner), home },
                };
                (root, Some(write_of(owner, key)))
            }
        };
        let path = place.path.iter().map(|step| step.0).collect();
        self.edit(Edit { root, path, ty: place.ty, action }, write);
        if let Base::Key(owner, key) = place.base {
            self.after_store(owner, key);
        }
    }

    pub fn edit(&mut self, edit: Edit, write: Option<Write>) {
        self.program.edits.push(edit);
        let dirty = match write {
            Some(Write::Own(key) | Write::World(key) | Write::Of(_, key)) => self.dirty_mask(key),
            Some(Write::Flag(_)) | None => 0,
        };
        self.emit_write(Op::Edit { index: self.program.edits.len() as u32 - 1, dirty }, write);
    }

    /// What a store to a key must set. A first value sets nothing.
    fn dirty_bit(&self, key: KeyId) -> Option<DirtyBit> {
        let is_first_value = matches!(self.kind(), FnKind::Setup(_));
        (!is_first_value).then(|| self.program.schema.keys[key].home.into())
    }

    fn dirty_mask(&self, key: KeyId) -> DirtyMask {
        self.dirty_bit(key).and_then(DirtyBit::mask).unwrap_or(0)
    }

    /// The built-in keys other than `origin` wake and move what they must themselves.
    fn after_store(&mut self, owner: Owner, key: KeyId) {
        if let Some(bit) = self.dirty_bit(key).filter(|bit| bit.mask().is_none()) {
            let entity = self.owner_register(owner);
            self.emit(Op::MarkDirty { entity, bit });
        }
        let key = &self.program.schema.keys[key];
        let (home, is_watched) = (key.home, self.program.watched.contains(key));
        if is_watched && matches!(home, Home::Slot(_)) {
            let op = match owner {
                Owner::Own => Op::WakeOwn { topic: home.into() },
                Owner::World => Op::WakeWorld { topic: home.into() },
                Owner::In(entity) => Op::Wake { entity, topic: home.into() },
            };
            self.emit(op);
        }
        if home == Home::ORIGIN {
            let op = match owner {
                Owner::Own => Op::MovedSelf,
                Owner::World | Owner::In(_) => Op::Moved { entity: self.owner_register(owner) },
            };
            self.emit(op);
        }
    }
}

fn write_of(owner: Owner, key: KeyId) -> Write {
    match owner {
        Owner::Own => Write::Own(key),
        Owner::World => Write::World(key),
        Owner::In(entity) => Write::Of(entity, key),
    }
}
