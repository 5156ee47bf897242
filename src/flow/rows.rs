//! Rows. A placed member's variable is a constant, so `torch[i + 1]` means one entity for each,
//! and the members stay apart as if they had been written out.

use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::places::{Aspect, Port, Signal};
use super::set::Set;
use super::value_set::{Atom, ValueSet};
use super::{Code, Object};
use crate::check::tree::{Expr, ExprKind};
use crate::digraph::Node;
use crate::program::{KeyId, KeyRole, PlacedId, Row};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::arithmetic::int;
use crate::value::{TypeId, Value};

/// What an expression gives in every run of the entity in hand.
#[derive(Clone, Copy)]
enum Fixed<'a> {
    Int(i64),
    Constant(&'a Value),
    Entity(PlacedId),
}

impl Fixed<'_> {
    fn int(self) -> Option<i64> {
        match self {
            Self::Int(int) => Some(int),
            Self::Constant(value) => value.as_int(),
            Self::Entity(_) => None,
        }
    }
}

impl Code<'_> {
    /// Whether it is a placed member of a row, or a part of one.
    pub fn is_in_row(self, object: Object) -> bool {
        let is_member =
            |placed: PlacedId| self.schema.row(self.schema.placed[placed].class).is_some();
        self.placed_id(object).is_some_and(|placed| self.schema.with_owners(placed).any(is_member))
    }
}

impl<'a> Analysis<'a> {
    /// What the key that lists a row holds, for a placed owner.
    pub fn listed_members(&self, owner: PlacedId, row: &Row) -> ValueSet {
        let members = self.schema.members(owner, row);
        let sample = members.iter().take(self.directory.limit).copied().map(Object::from);
        let values = ValueSet::from(Set::from_iter(sample));
        let is_cut = members.len() >= self.directory.limit;
        let values = if is_cut { values.or(&Atom::AnyEntity.into()) } else { values };
        values.with_length(Bound::of(members.len() as f64))
    }

    /// One object stands for all the members of a spawned owner's row.
    pub fn give_variable(&mut self, members: Object, row: &Row, signal: &Signal) {
        let [variable, index] = [row.variable, row.index].map(|key| &self.schema.keys[key]);
        let indices = ValueSet::number(Bound::of(row.members.len() as f64));
        self.write_key(members, index.home, &Val::fixed(indices), false);
        for member in &row.members {
            let value = ValueSet::constant(&self.schema.types, variable.ty, &member.value);
            self.write_key(members, variable.home, &Val::fixed(value), true);
            if let Some(setup) = member.setup {
                self.send(members, Port::Function(setup), signal);
            }
        }
    }

    /// The row that an expression is, with the entity that has it and the key.
    fn as_row(&self, list: &'a Expr) -> Option<(&'a Row, &'a Expr, KeyId)> {
        let ExprKind::Key { entity, key } = &list.bare().kind else { return None };
        Some((self.schema.row_in(*key)?, entity, *key))
    }

    /// The member that `torch[index]` means, or `torch.get(index)` unless it `must_exist`.
    pub fn member(&mut self, list: &'a Expr, index: &'a Expr, must_exist: bool) -> Option<Val> {
        let (row, entity, key) = self.as_row(list)?;
        let (entity, index) = (self.present(entity), self.value(index));
        let (indices, len) = (index.values.ints(), row.members.len() as i64);
        let mut found = Val { node: self.join(entity.node, index.node), ..Val::default() };
        let owners = self.owners(&entity.values, key);
        if must_exist {
            self.keep_links(&owners, key);
        }
        for &owner in owners.objects() {
            let mut held = self.read_key(owner, key).0;
            if let Some((owner, indices)) = self.code.placed_id(owner).zip(indices.as_ref()) {
                let members = self.schema.members(owner, row);
                let member = |&index: &i64| members.get(usize::try_from(index).ok()?).copied();
                held.values =
                    Set::from_iter(indices.iter().filter_map(member).map(Object::from)).into();
            }
            held.values = held.values.with_length(Bound::ZERO);
            found = self.either(found, &held);
        }
        let is_inside = indices.is_some_and(|all| all.iter().all(|at| (0..len).contains(at)));
        if !must_exist {
            found.values = found.values.or_none();
        } else if !is_inside && !self.wants_sites() {
            self.fault(index.node);
        }
        Some(found)
    }

    /// For a loop over a row: each member, and what decides that it has a turn.
    pub fn members_in_turn(&mut self, list: &'a Expr) -> Option<Vec<(Object, Node)>> {
        self.as_row(list)?;
        let list = self.value(list);
        let turn = |&member: &Object| {
            let exists = self.node(member.at(Aspect::Exists));
            (member, self.join(list.node, exists))
        };
        Some(list.values.objects().iter().map(turn).collect())
    }

    /// The value of arithmetic on a row's variable, or of what that picks from a table.
    pub fn exact_value(&self, expr: &'a Expr) -> Option<ValueSet> {
        match self.code.is_in_row(self.walk.run().this).then(|| self.fixed(expr))?? {
            Fixed::Int(int) => Some(Atom::Int(int).into()),
            Fixed::Constant(value) => Some(ValueSet::constant(&self.schema.types, expr.ty, value)),
            Fixed::Entity(_) => None,
        }
    }

    /// The same for an item of a constant, which may be too large to be read for each member.
    pub fn exact_item(&mut self, item: &'a Expr, table: &'a Expr, index: &'a Expr) -> Option<Val> {
        let is_constant = matches!(table.kind, ExprKind::Const(_) | ExprKind::Call { .. });
        let values = is_constant.then(|| self.exact_value(item))??;
        Some(Val { node: self.value(index).node, values })
    }

    /// The outcome of a test, if a row's variable settles it for the member in hand.
    pub fn settled_by_row(&self, test: &'a Expr) -> Option<bool> {
        self.code.is_in_row(self.walk.run().this).then(|| self.settled(test))?
    }

    fn settled(&self, test: &'a Expr) -> Option<bool> {
        let is_variable = |part: &Expr| matches!(part.kind, ExprKind::Key { key, .. } if self.schema.keys[key].role == KeyRole::RowVariable);
        if let ExprKind::Unary { op: UnaryOp::Not, operand } = &test.kind {
            return deeper(|| self.settled(operand)).map(|outcome| !outcome);
        }
        let ExprKind::Binary { op, left, right } = &test.kind else {
            return Some(self.fixed(test)?.int()? != 0).filter(|_| test.contains(is_variable));
        };
        if let Some(holds) = op.comparison() {
            let order = self.fixed(left)?.int()?.cmp(&self.fixed(right)?.int()?);
            return test.contains(is_variable).then(|| holds(order));
        }
        let decisive = Some(*op == BinaryOp::Or).filter(|&is_or| is_or || *op == BinaryOp::And)?;
        let sides = [left, right].map(|side| deeper(|| self.settled(side)));
        if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
    }

    fn fixed(&self, expr: &'a Expr) -> Option<Fixed<'a>> {
        let of = |operand| deeper(|| self.fixed(operand));
        let schema = self.schema;
        #[expect(clippy::wildcard_enum_match_arm, reason = "it takes the rest to be unknown")]
        Some(match &expr.kind {
            ExprKind::Const(Value::None) => return None,
            ExprKind::Const(value) => Fixed::Constant(value),
            ExprKind::This => Fixed::Entity(self.code.placed_id(self.walk.run().this)?),
            ExprKind::Local(local) if expr.ty == TypeId::INT => {
                let frame = self.walk.frames.last()?;
                let is_mutable = self.code.bodies[frame.function.index()].locals[*local].mutable;
                let binding = frame.locals[local.index()].as_ref().filter(|_| !is_mutable)?;
                let &[Atom::Int(int)] = binding.value.values.atoms() else { return None };
                Fixed::Int(int)
            }
            // A `const` that is too large to be copied.
            ExprKind::Call { function, .. } if schema.functions[*function].about.span.is_none() => {
                let code = &self.code.bodies[function.index()].code;
                let ExprKind::Return(Some(value)) = &code.kind else { return None };
                Fixed::Constant(value.as_constant()?)
            }
            ExprKind::Key { entity, key } => {
                let Fixed::Entity(entity) = of(entity)? else { return None };
                let (placed, role) = (&schema.placed[entity], schema.keys[*key].role);
                if role == KeyRole::Outer {
                    return placed.owner.map(Fixed::Entity);
                }
                let row = schema.row(placed.class).filter(|row| row.variable == *key)?;
                let member = &row.members[placed.index as usize];
                Fixed::Constant(Some(&member.value).filter(|_| member.setup.is_none())?)
            }
            ExprKind::Field { base, offset } => {
                let Fixed::Constant(Value::Struct { fields, .. }) = of(base)? else { return None };
                let members = schema.types.members(base.ty);
                Fixed::Constant(
                    &fields[members.iter().position(|it| it.0 == usize::from(*offset))?].1,
                )
            }
            ExprKind::Index { base, index } => {
                Fixed::Constant(match (of(base)?, of(index)?.int()?) {
                    (Fixed::Constant(Value::List(items)), at) => {
                        items.get(usize::try_from(at).ok()?)?
                    }
                    (Fixed::Constant(Value::Map(pairs)), at) => {
                        &pairs.iter().find(|pair| pair.0.as_int() == Some(at))?.1
                    }
                    _ => return None,
                })
            }
            ExprKind::Convert(inner) if expr.ty == TypeId::INT => Fixed::Int(of(inner)?.int()?),
            ExprKind::Unary { op: UnaryOp::Negate, operand } if expr.ty == TypeId::INT => {
                Fixed::Int(of(operand)?.int()?.checked_neg()?)
            }
            ExprKind::Binary { op, left, right } if expr.ty == TypeId::INT => {
                let (b, a) = (of(right)?.int()?, of(left)?.int()?);
                let result = match op {
                    BinaryOp::Add => int::add(a, b),
                    BinaryOp::Sub => int::sub(a, b),
                    BinaryOp::Mul => int::mul(a, b),
                    BinaryOp::Div => int::div(a, b),
                    BinaryOp::Rem => int::rem(a, b),
                    BinaryOp::BitXor => Ok(a ^ b),
                    _ => return None,
                };
                Fixed::Int(result.ok()?)
            }
            _ => return None,
        })
    }
}
