//! Reading without owning: operands, and the loads of locals, keys, fields and items.

use super::builder::{Builder, offset};
use super::reach::Functions;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{FnKind, Home, KeyId, Op, Own, PlacedId, Reg, Topic};
use crate::value::{ClassId, Type};

/// Whose key is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Own,
    World,
    In(Reg),
}

impl Builder<'_> {
    /// The registers of a value that is used at once, so it may be borrowed.
    pub fn operand(&mut self, expr: &Expr) -> Reg {
        if let Some(register) = self.in_place(expr) {
            return register;
        }
        if !self.is_load(expr) {
            return self.value(expr);
        }
        let d = self.allocate(expr.ty);
        self.load(expr, d);
        d
    }

    /// The same, using `spare` if the value needs registers and owns nothing.
    pub fn operand_in(&mut self, expr: &Expr, spare: Reg) -> Reg {
        self.in_place(expr).unwrap_or_else(|| {
            self.value_into(expr, spare);
            spare
        })
    }

    /// An operand that must still be as it was after `later` have been computed.
    pub fn operand_before<'e>(
        &mut self,
        expr: &Expr,
        later: impl IntoIterator<Item = &'e Expr>,
    ) -> Reg {
        if later.into_iter().all(is_pure) { self.operand(expr) } else { self.value(expr) }
    }

    pub fn operands<const N: usize>(&mut self, all: [&Expr; N]) -> [Reg; N] {
        std::array::from_fn(|at| self.operand_before(all[at], all[at + 1..].iter().copied()))
    }

    pub fn operand_list(&mut self, all: &[&Expr]) -> Vec<Reg> {
        let last_impure = all.iter().rposition(|expr| !is_pure(expr)).unwrap_or(0);
        let operand = |(at, expr): (usize, &&Expr)| {
            if at < last_impure && !matches!(expr.kind, ExprKind::Const(_)) {
                self.value(expr)
            } else {
                self.operand(expr)
            }
        };
        all.iter().enumerate().map(operand).collect()
    }

    /// The registers of a local or of a part of one.
    pub fn in_place(&self, expr: &Expr) -> Option<Reg> {
        match &self.uncast(expr).kind {
            ExprKind::Local(local) => Some(self.local(*local)),
            ExprKind::Field { base, offset: at } => {
                Some(offset(self.in_place(base)?, usize::from(*at)))
            }
            _ => None,
        }
    }

    /// Looks through conversions that change no slot.
    pub fn uncast<'e>(&self, mut expr: &'e Expr) -> &'e Expr {
        while let ExprKind::Convert(inner) = &expr.kind
            && self.types().layout(inner.ty).slots == self.types().layout(expr.ty).slots
        {
            expr = inner;
        }
        expr
    }

    pub fn is_load(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        let kind = &self.uncast(expr).kind;
        matches!(
            kind,
            Const(_) | Local(_) | Key { .. } | Field { .. } | Index { .. } | FlagValue(_)
        )
    }

    /// Borrows a value into `d`. What it is borrowed from stays held until the scope ends.
    pub fn load(&mut self, expr: &Expr, d: Reg) {
        self.open_values += 1;
        self.load_part(expr, 0, self.size(expr.ty), d);
        self.open_values -= 1;
    }

    fn load_part(&mut self, expr: &Expr, skip: usize, count: usize, d: Reg) {
        let expr = self.uncast(expr);
        match &expr.kind {
            ExprKind::Field { base, offset } => {
                self.load_part(base, skip + usize::from(*offset), count, d);
            }
            ExprKind::Key { entity, key } => {
                let mark = self.mark();
                let owner = self.owner(entity, []);
                self.span = expr.span;
                self.load_key(owner, *key, skip, count, d);
                self.free_since(mark);
            }
            ExprKind::Const(value) if count == self.size(expr.ty) => {
                self.constant(d, expr.ty, value)
            }
            ExprKind::FlagValue(flag) => {
                let a = self.operand(flag);
                self.emit(Op::GetFlagAt { d, a });
            }
            ExprKind::Index { base, index } if count == self.size(expr.ty) => {
                let (mark, is_late) = (self.mark(), self.may_load_later(base, index));
                if count == 1
                    && matches!(self.types()[base.ty], Type::List(_))
                    && (is_late || is_pure(index))
                    && let Some(at) = self.own_slot(base)
                {
                    let b = self.operand(index);
                    self.span = expr.span;
                    self.emit(Op::GetOwnItem { d, at, b });
                    return self.free_since(mark);
                }
                let [a, b] = if is_late {
                    let b = self.operand(index);
                    [self.operand(base), b]
                } else {
                    self.operands([base, index])
                };
                self.span = expr.span;
                self.emit(match self.types()[base.ty] {
                    Type::Map(..) => Op::GetEntry { d, a, b, ty: base.ty },
                    _ => Op::GetItem { d, a, b, size: count as u8 },
                });
                self.free_since(mark);
            }
            _ => {
                let whole = self.operand(expr);
                self.copy(d, offset(whole, skip), count);
            }
        }
    }

    /// Whether a list or map is in a key that a call in its index leaves alone. Loading it after
    /// the call saves holding on to it.
    fn may_load_later(&self, base: &Expr, index: &Expr) -> bool {
        let reach = |all: &Functions| all.reach_of(&self.program.schema, self.function, index);
        matches!(&base.kind, ExprKind::Key { entity, .. } if self.known_owner(entity).is_some())
            && !is_pure(index)
            && self.functions.is_some_and(|all| !reach(all).heap_keys)
    }

    /// Gives back the registers taken since a mark, unless one owns what was borrowed.
    fn free_since(&mut self, mark: super::builder::Mark) {
        if !self.owns_since(mark) {
            self.reset(mark);
        }
    }

    pub fn load_key(&mut self, owner: Owner, key: KeyId, skip: usize, count: usize, d: Reg) {
        let key = &self.program.schema.keys[key];
        let (home, ty) = (key.home, key.ty);
        if let (Some(topics), Owner::Own) = (&mut self.own_topics, owner) {
            *topics |= Topic::from(home).bit();
        } else if self.tracks && owner == Owner::World {
            self.emit(Op::TrackWorld { topic: home.into() });
        } else if self.tracks {
            let entity = self.owner_register(owner);
            self.track(entity, home.into());
        }
        let owner = self.owner_in_range(owner, home, skip + count);
        match home {
            Home::Slot(start) => self.in_runs(count, |part, is_vector| {
                let (d, at) = (offset(d, part), start + (skip + part) as u32);
                match (owner, is_vector) {
                    (Owner::Own, false) => Op::GetOwn { d, at: at as Own },
                    (Owner::Own, true) => Op::GetOwn3 { d, at: at as Own },
                    (Owner::World, false) => Op::GetFlag { d, at },
                    (Owner::World, true) => Op::GetFlag3 { d, at },
                    (Owner::In(entity), false) => Op::GetKey { d, entity, at },
                    (Owner::In(entity), true) => Op::GetKey3 { d, entity, at },
                }
            }),
            Home::Builtin(key) => {
                let entity = self.owner_register(owner);
                let whole = if count == self.size(ty) { d } else { self.allocate(ty) };
                self.emit(Op::GetBuiltin { d: whole, entity, key });
                self.copy(d, offset(whole, skip), count);
            }
        }
    }

    pub fn owner<'e>(&mut self, entity: &Expr, later: impl IntoIterator<Item = &'e Expr>) -> Owner {
        self.known_owner(entity).unwrap_or_else(|| Owner::In(self.operand_before(entity, later)))
    }

    /// The owners that need no register.
    pub fn known_owner(&self, entity: &Expr) -> Option<Owner> {
        let class = self.program.schema.functions[self.function].class;
        match self.uncast(entity).kind {
            ExprKind::Placed(PlacedId::WORLD) => Some(Owner::World),
            ExprKind::This if class == ClassId::WORLD => Some(Owner::World),
            // A run-time wire may outlast the entity that made it.
            ExprKind::This if self.kind() != FnKind::Wire => Some(Owner::Own),
            _ => None,
        }
    }

    /// Whether an owner is surely `self`. In the code of `world` flags are its keys, for which
    /// there are more instructions.
    pub fn is_own(&self, owner: Owner) -> bool {
        let class = self.program.schema.functions[self.function].class;
        let is_in_world = class == ClassId::WORLD
            && matches!(
                self.kind(),
                FnKind::Plain
                    | FnKind::Input(_)
                    | FnKind::Reaction(_)
                    | FnKind::Every
                    | FnKind::When
            );
        owner == Owner::Own || owner == Owner::World && is_in_world
    }

    /// The quickest way to some slots of an owner. Those far into `self` need it in a register.
    pub fn owner_in_range(&mut self, owner: Owner, home: Home, slots: usize) -> Owner {
        match home {
            Home::Slot(at) if at as usize + slots <= Own::MAX.into() && self.is_own(owner) => {
                Owner::Own
            }
            Home::Slot(_) if owner == Owner::Own => Owner::In(self.owner_register(owner)),
            _ => owner,
        }
    }

    /// Where a key of `self`, or a part of one, lies, if an instruction may read it in place.
    pub fn own_slot(&mut self, expr: &Expr) -> Option<Own> {
        match &self.uncast(expr).kind {
            ExprKind::Field { base, offset } => {
                self.own_slot(base)?.checked_add((*offset).try_into().ok()?)
            }
            ExprKind::Key { entity, key }
                if self.known_owner(entity).is_some_and(|it| self.is_own(it)) =>
            {
                let home @ Home::Slot(at) = self.program.schema.keys[*key].home else {
                    return None;
                };
                if let Some(topics) = &mut self.own_topics {
                    *topics |= Topic::from(home).bit();
                }
                at.try_into().ok().filter(|_| !self.tracks || self.own_topics.is_some())
            }
            _ => None,
        }
    }

    pub fn owner_register(&mut self, owner: Owner) -> Reg {
        if let Owner::In(register) = owner {
            return register;
        }
        let d = self.allocate_slots(1);
        let is_own = owner == Owner::Own;
        self.emit(if is_own { Op::This { d } } else { Op::Placed { d, placed: PlacedId::WORLD } });
        d
    }
}

/// Whether computing an expression surely changes no local and no key.
pub fn is_pure(expr: &Expr) -> bool {
    /// Looking further would cost more than the copy that it might save.
    const NODES: usize = 24;
    fn within(expr: &Expr, budget: &mut usize) -> bool {
        use ExprKind::*;
        let has_effect = match &expr.kind {
            Intrinsic { op, .. } => op.edits_place() || *op == crate::program::Intrinsic::Change,
            Const(_) | Local(_) | This | Caller | Activator | Now | Placed(_) | ById(_)
            | FlagRef(_) | FlagValue(_) | Compose(_) | List(_) | Map(_) | Concat(_)
            | Convert(_) | HasValue(_) => false,
            Key { .. } | Field { .. } | Index { .. } | Unary { .. } | Binary { .. } => false,
            Bind { .. } | Is { .. } | InState { .. } | Nearest { .. } => false,
            If { .. } => expr.ty == crate::value::TypeId::VOID,
            // Calls, statements, and whatever is added later.
            _ => true,
        };
        let mut is_pure = !has_effect && *budget > 0;
        *budget = budget.saturating_sub(1);
        if is_pure {
            expr.each_child(&mut |child| is_pure = is_pure && within(child, budget));
        }
        is_pure
    }
    within(expr, &mut { NODES })
}
