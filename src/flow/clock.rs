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
    /// What is added, if that is always the same.
    shift: Option<i64>,
    /// The key that holds the moment.
    source: Option<Place>,
}

/// The ages at which a use of a moment may begin to come out differently, unless any might. The
/// age of [`Place::Now`] is the tick.
pub struct Marks {
    pub user: Node,
    pub moment: Place,
    pub ages: Option<Vec<i64>>,
}

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    Horizon(i64),
    Memory(i64),
    Period(i64),
}

impl LinearTime {
    pub const NOW: Self = Self { now: 1, stamp: 0, slack: Some(0), shift: Some(0), source: None };
    const STAMP: Self = Self { now: 0, stamp: 1, ..Self::NOW };

    fn of(timed: &Timed) -> Self {
        timed.1.unwrap_or_else(|| {
            let shift = shifts(timed).filter(|all| all.len() == 1).map(|all| all[0]);
            Self { now: 0, stamp: 0, slack: magnitude(&timed.0.values), shift, source: None }
        })
    }

    /// `None` if it would take more than one `now`, or more than one stored moment.
    fn plus(self, other: Self, sign: i8) -> Option<Self> {
        let slack = self.slack.zip(other.slack).and_then(|(a, b)| a.checked_add(b));
        let (now, stamp) = (self.now + sign * other.now, self.stamp + sign * other.stamp);
        let is_linear = self.stamp * other.stamp == 0 && self.now * other.now == 0;
        let shift = || self.shift?.checked_add(other.shift?.checked_mul(sign.into())?);
        let source = self.source.or(other.source);
        is_linear.then(|| Self { now, stamp, slack, shift: shift(), source })
    }

    /// Whether a key or local that is given it can be kept as its distance from now.
    fn is_moment(self) -> bool {
        (self.now, self.stamp) == (1, 0) || (self.now, self.stamp, self.slack) == (0, 1, Some(0))
    }
}

/// A value, which is any number if it has a line.
pub type Timed = (Val, Option<LinearTime>);

/// All that a value may add to its `now` and its stored moment.
fn shifts((value, linear): &Timed) -> Option<Vec<i64>> {
    linear.map_or_else(|| value.values.ints(), |linear| Some(vec![linear.shift?]))
}

/// For a comparison of two times, whose difference grows with an age if `sign` is 1, and else shrinks.
fn turning_ages(op: BinaryOp, sign: i8, left: &Timed, right: &Timed) -> Option<Vec<i64>> {
    let (holds, rights, mut ages) = (op.comparison()?, shifts(right)?, vec![]);
    let [before, at, after] = [-sign, 0, sign].map(|difference| holds(difference.cmp(&0)));
    for left in shifts(left)? {
        for right in &rights {
            let tie = right.checked_sub(left)?.checked_mul(sign.into())?;
            ages.extend((before != at).then_some(tie));
            ages.extend((at != after).then_some(tie.checked_add(1)?));
        }
    }
    Some(ages)
}

fn magnitude(values: &ValueSet) -> Option<i64> {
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
    pub fn stored_time(&mut self, key: Place) -> Timed {
        let value = self.read(key);
        if !value.values.has(&Atom::Stamp) {
            return (value, None);
        }
        let linear = LinearTime { source: Some(key), ..LinearTime::STAMP };
        let timed = (Val { values: ValueSet::number(value.values.size), ..value }, Some(linear));
        if value.values.has(&Atom::AnyNumber) { (self.untimed(timed), None) } else { timed }
    }

    /// What is given to a key.
    pub fn storable_time(&mut self, timed: Timed, ty: TypeId) -> Val {
        match timed.1 {
            Some(linear) if linear.is_moment() && ty == TypeId::TIME => {
                self.note_marks(timed.0.node, linear.source, None);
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
        let source = timed.1.and_then(|linear| linear.source);
        let value = if linear.is_some() { timed.0 } else { self.untimed(timed) };
        if may_wait && linear.is_some() {
            self.note_marks(value.node, source, None);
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
        let (demands, moment, ages) = match op {
            Add | Sub => {
                return Some((any(operands), Some(a.plus(b, if op == Add { 1 } else { -1 })?)));
            }
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => {
                let LinearTime { now, stamp, slack, source, .. } = a.plus(b, -1)?;
                let (demand, moment) = match (now, stamp) {
                    (1 | -1, 0) => (Demand::Horizon(slack?), Some(Place::Now)),
                    _ if now == -stamp => (Demand::Memory(slack?), source),
                    _ => return None,
                };
                (vec![demand], moment, turning_ages(op, now, left, right))
            }
            Rem if a.stamp == 0 && right.1.is_none() && right.0.values.is_always(|n| n > 0.0) => {
                let periods = right.0.values.ints()?.into_iter().map(Demand::Period);
                (periods.chain([Demand::Horizon(a.slack? - 1)]).collect(), Some(Place::Now), None)
            }
            Rem | Mul | Div | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | And | Or
            | OrElse => return None,
        };
        let node = self.demanding(operands, demands);
        self.note_marks(node, moment, ages);
        Some((any(node), None))
    }

    fn note_marks(&mut self, user: Node, moment: Option<Place>, ages: Option<Vec<i64>>) {
        if let Some((notes, moment)) = self.notes.as_mut().zip(moment) {
            notes.marks.push(Marks { user, moment, ages });
        }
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
