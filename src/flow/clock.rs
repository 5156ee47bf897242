//! How much of `now` matters.
//!
//! Most levels only compare `now` with a constant, or with a moment that they took from it. Then
//! all moments that lie far enough back are alike, and the search ends. Any other use of time
//! depends on [`Place::ExactTime`].

use super::analysis::{Analysis, Val};
use super::control::Frame;
use super::dependence::NOTHING;
use super::places::{Aspect, Place};
use super::value_set::{Atom, ValueSet};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::digraph::Node;
use crate::syntax::ast::BinaryOp;
use crate::value::{Type, TypeId};

/// A time that is `now` times one number, plus a stored moment times another, plus a bit more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearTime {
    now: i8,
    stamp: i8,
    /// The most that is added or taken away, if that is known.
    slack: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    Horizon(i64),
    Memory(i64),
    Period(i64),
}

impl LinearTime {
    pub const NOW: Self = Self { now: 1, stamp: 0, slack: Some(0) };
    const STAMP: Self = Self { now: 0, stamp: 1, slack: Some(0) };

    fn of(timed: &Timed) -> Self {
        timed.1.unwrap_or_else(|| Self { now: 0, stamp: 0, slack: magnitude(&timed.0.values) })
    }

    /// `None` if it would take more than one `now`, or more than one stored moment.
    fn plus(self, other: Self, sign: i8) -> Option<Self> {
        let slack = self.slack.zip(other.slack).and_then(|(a, b)| a.checked_add(b));
        let (now, stamp) = (self.now + sign * other.now, self.stamp + sign * other.stamp);
        let is_linear = self.stamp * other.stamp == 0 && self.now * other.now == 0;
        is_linear.then_some(Self { now, stamp, slack })
    }

    /// Whether a key or local that is given it can be kept as its distance from now.
    fn is_moment(self) -> bool {
        (self.now, self.stamp) == (1, 0) || self == Self::STAMP
    }
}

/// A value, which is any number if it has a line.
pub type Timed = (Val, Option<LinearTime>);

pub fn magnitude(values: &ValueSet) -> Option<i64> {
    values.ints()?.into_iter().try_fold(0, |most: i64, int| Some(most.max(int.checked_abs()?)))
}

impl Analysis<'_> {
    /// For any use of a time but those below.
    pub fn untimed(&mut self, (value, linear): Timed) -> Val {
        if linear.is_none() {
            return value;
        }
        let exact = self.node(Place::ExactTime);
        Val { node: self.join(value.node, exact), ..value }
    }

    /// What a key holds.
    pub fn stored_time(&mut self, value: Val) -> Timed {
        if !value.values.has(&Atom::Stamp) {
            return (value, None);
        }
        let timed =
            (Val { values: ValueSet::number(value.values.size), ..value }, Some(LinearTime::STAMP));
        if value.values.has(&Atom::AnyNumber) { (self.untimed(timed), None) } else { timed }
    }

    /// What is given to a key.
    pub fn storable_time(&mut self, timed: Timed, ty: TypeId) -> Val {
        match timed.1 {
            Some(linear) if linear.is_moment() && ty == TypeId::TIME => {
                Val { values: ValueSet::from(Atom::Stamp).sized(timed.0.values.size), ..timed.0 }
            }
            _ => self.untimed(timed),
        }
    }

    pub fn bind_time(&mut self, local: LocalId, timed: Timed) {
        let &mut Frame { function, this, may_wait, .. } = self.walk.frame();
        let locals = &self.code.bodies[function.index()].locals;
        let is_unique =
            || locals.iter().filter(|other| other.name == locals[local].name).count() == 1;
        let linear = timed.1.filter(|_| !locals[local].mutable).and_then(|linear| {
            let can_be_kept = linear.is_moment() && is_unique() && !locals[local].name.is_empty();
            if may_wait { can_be_kept.then_some(LinearTime::STAMP) } else { Some(linear) }
        });
        let value = if linear.is_some() { timed.0 } else { self.untimed(timed) };
        if may_wait && linear.is_some() {
            let place = this.at(Aspect::Local(function, local.index()));
            self.write(place, &Val::fixed(Atom::Stamp));
        }
        self.bind(local, value, false);
        if let Some(binding) = &mut self.walk.frame().locals[local.index()] {
            binding.linear = linear;
        }
    }

    /// `t.ticks` and `ticks(n)` change nothing.
    pub fn is_same_time(&self, expr: &Expr) -> bool {
        let is_count = |ty| matches!(self.schema.types[ty], Type::Int | Type::Time);
        matches!(&expr.kind, ExprKind::Convert(inner) if is_count(inner.ty) && is_count(expr.ty))
    }

    /// `None` if neither side has to do with `now`, or if it is no use that can be bounded.
    pub fn time_binary(&mut self, op: BinaryOp, left: &Timed, right: &Timed) -> Option<Timed> {
        use BinaryOp::*;
        left.1.or(right.1)?;
        let (a, b) = (LinearTime::of(left), LinearTime::of(right));
        let any = |node| Val { node, values: Atom::AnyNumber.into() };
        let operands = self.join(left.0.node, right.0.node);
        let demands = match op {
            Add | Sub => {
                return Some((any(operands), Some(a.plus(b, if op == Add { 1 } else { -1 })?)));
            }
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => match a.plus(b, -1)? {
                LinearTime { now: 1 | -1, stamp: 0, slack } => vec![Demand::Horizon(slack?)],
                LinearTime { now, stamp, slack } if now == -stamp => vec![Demand::Memory(slack?)],
                _ => return None,
            },
            Rem if a.stamp == 0 && right.1.is_none() && right.0.values.is_always(|n| n > 0.0) => {
                let periods = right.0.values.ints()?.into_iter().map(Demand::Period);
                periods.chain([Demand::Horizon(a.slack? - 1)]).collect()
            }
            Rem | Mul | Div | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | And | Or
            | OrElse => return None,
        };
        Some((any(self.demanding(operands, demands)), None))
    }

    fn demanding(&mut self, needed: Node, demands: Vec<Demand>) -> Node {
        let node = self.fresh(needed);
        if node != NOTHING
            && let Some(notes) = &mut self.notes
        {
            notes.demands.extend(demands.into_iter().map(|demand| (node, demand)));
        }
        node
    }
}
