//! Numbers that come from `now`. The search does not know the time, so the VM holds each as a
//! token, and [the code](super::timed) asks here what an operation on one gives.

use super::clocks::{ClockId, Clocks, NOW, START};
use crate::program::Intrinsic;
use crate::syntax::ast::BinaryOp;
use crate::value::{TypeId, Value};

/// A reading counts in this many parts of a tick.
const PARTS: i128 = 1_000_000;
/// The first token. A float holds it exactly, and no level is likely to.
const TOKENS: i64 = 0x5EED_7A11_0000;
/// No game runs for this many ticks.
const FOR_EVER: i64 = 1 << 32;

#[derive(Clone, Copy)]
pub enum Operation {
    Now,
    Binary(BinaryOp),
    Negate,
    /// From a float to an int.
    Truncate,
    Intrinsic(Intrinsic),
    /// Any other use, which needs the very number.
    Exact,
}

/// The time from the start of one clock to that of another, plus an offset, in some unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reading {
    pub from: ClockId,
    pub to: ClockId,
    offset: i128,
    unit: i128,
    /// Whether it is rounded down.
    is_whole: bool,
}

impl Reading {
    fn plain(number: f64) -> Self {
        let offset = (number.clamp(-1e20, 1e20) * PARTS as f64).round() as i128;
        Self { from: START, to: START, offset, unit: PARTS, is_whole: false }
    }

    /// If that many ticks lie between the two starts.
    fn value(self, ticks: i64) -> f64 {
        let value = (i128::from(ticks) * PARTS + self.offset) as f64 / self.unit as f64;
        if self.is_whole { value.floor() } else { value }
    }

    fn as_plain(self) -> Option<f64> {
        (self.from == self.to).then(|| self.value(0))
    }

    /// If it is a tick of the level: how far that is from the start of its clock.
    pub fn as_stamp(self) -> Option<i64> {
        (self.from == START).then_some((self.offset / PARTS) as i64)
    }

    /// The same reading, once `now` has moved on.
    pub fn after(self, ticks: i64) -> Self {
        let sign = i128::from(self.from == NOW) - i128::from(self.to == NOW);
        Self { offset: self.offset + sign * i128::from(ticks) * PARTS, ..self }
    }

    /// With this clock in the place of [`NOW`].
    pub fn with_clock(self, clock: ClockId) -> Self {
        let [from, to] = [self.from, self.to].map(|own| if own == NOW { clock } else { own });
        Self { from, to, ..self }
    }

    fn plus(self, number: f64) -> Option<Self> {
        let offset = self.offset.checked_add((number * self.unit as f64).round() as i128)?;
        (!self.is_whole || number.fract() == 0.0).then_some(Self { offset, ..self })
    }

    fn negated(self) -> Self {
        let rounding = if self.is_whole { self.unit - 1 } else { 0 };
        Self { from: self.to, to: self.from, offset: rounding - self.offset, ..self }
    }

    fn over(self, divisor: f64) -> Option<Self> {
        let unit = (self.unit as f64 * divisor.abs()).round();
        let signed = if divisor < 0.0 { self.negated() } else { self };
        let is_fine = !self.is_whole && (1.0..1e18).contains(&unit);
        is_fine.then_some(Self { unit: unit as i128, ..signed })
    }

    fn floor(self) -> Self {
        Self { is_whole: self.unit != PARTS || self.offset % PARTS != 0 || self.is_whole, ..self }
    }

    fn round(self) -> Self {
        let is_whole = self.is_whole || !self.floor().is_whole;
        if is_whole { self } else { Self { offset: self.offset + self.unit / 2, ..self }.floor() }
    }
}

fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) | Value::Time(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

/// Visits each part of a value that has no parts of its own.
pub fn each_leaf(value: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Struct { fields, .. } => {
            fields.iter_mut().for_each(|it| each_leaf(&mut it.1, visit))
        }
        Value::List(items) => items.iter_mut().for_each(|item| each_leaf(item, visit)),
        Value::Map(pairs) => {
            let parts = pairs.iter_mut().flat_map(|it| [&mut it.0, &mut it.1]);
            parts.for_each(|part| each_leaf(part, visit));
        }
        leaf => visit(leaf),
    }
}

impl Clocks {
    fn reading(&self, token: &Value) -> Option<Reading> {
        let index = number(token)? - TOKENS as f64;
        self.readings.get_index(index as usize).copied().filter(|_| index >= 0.0)
    }

    pub fn readings_in(&self, value: &mut Value) -> Vec<Reading> {
        let mut all = vec![];
        each_leaf(value, &mut |leaf| all.extend(self.reading(leaf)));
        all
    }

    /// Gives each reading in a value a new meaning.
    pub fn replace(&mut self, value: &mut Value, change: &dyn Fn(&Self, Reading) -> Reading) {
        each_leaf(value, &mut |leaf| {
            if let Some(reading) = self.reading(leaf) {
                let reading = change(self, reading);
                let token = TOKENS + self.readings.insert_full(reading).0 as i64;
                match leaf {
                    Value::Int(number) | Value::Time(number) => *number = token,
                    float => *float = Value::Float(token as f64),
                }
            }
        });
    }

    /// `None` if the VM is to do it, on [exact](Operation::Exact) operands.
    pub fn operate(&mut self, operation: Operation, args: &[Value], ty: TypeId) -> Option<Value> {
        let is_now = matches!(operation, Operation::Now);
        if !is_now && args.iter().all(|arg| self.reading(arg).is_none()) {
            return None;
        }
        let read = |arg| self.reading(arg).or(number(arg).map(Reading::plain));
        let operands = Option::<Vec<_>>::from_iter(args.iter().map(read))?;
        let result = match (operation, &operands[..]) {
            (Operation::Now, _) => Reading { to: NOW, ..Reading::plain(0.0) },
            (Operation::Binary(op), &[a, b]) if ty == TypeId::BOOL => {
                return self.compare(a, op, b).map(Value::Bool);
            }
            (Operation::Binary(op), &[a, b]) => self.binary(a, op, b, ty)?,
            (Operation::Negate, &[a]) => a.negated(),
            (Operation::Truncate, &[a]) => self.quotient(a, 1.0)?,
            (Operation::Intrinsic(op), operands) => self.intrinsic(op, operands)?,
            (Operation::Exact, &[a]) => {
                let (_, age, sign) = self.locate(a);
                let value = a.value(sign * age);
                if self.needs_exact_time {
                    self.test(a, BinaryOp::Equal, value);
                }
                return Some(typed(value, ty));
            }
            _ => return None,
        };
        let token = || (TOKENS + self.readings.insert_full(result).0 as i64) as f64;
        Some(typed(result.as_plain().unwrap_or_else(token), ty))
    }

    fn binary(&mut self, a: Reading, op: BinaryOp, b: Reading, ty: TypeId) -> Option<Reading> {
        match (op, a.as_plain(), b.as_plain()) {
            (BinaryOp::Add, ..) => self.sum(a, b),
            (BinaryOp::Sub, ..) => self.sum(a, b.negated()),
            (BinaryOp::Mul, _, Some(factor)) => a.over(1.0 / factor),
            (BinaryOp::Mul, Some(factor), _) => b.over(1.0 / factor),
            (BinaryOp::Div, _, Some(divisor)) if ty == TypeId::FLOAT => a.over(divisor),
            (BinaryOp::Div, _, Some(divisor)) => self.quotient(a, divisor),
            (BinaryOp::Rem, _, Some(divisor)) => self.remainder(a, divisor),
            _ => None,
        }
    }

    fn intrinsic(&mut self, op: Intrinsic, operands: &[Reading]) -> Option<Reading> {
        use Intrinsic::*;
        let rate = f64::from(self.tickrate);
        Some(match (op, operands) {
            (InSeconds, &[a]) => a.over(rate)?,
            (Seconds, &[a]) => a.over(1.0 / rate)?.round(),
            (Round | RoundTicks, &[a]) => a.round(),
            (Floor, &[a]) => a.floor(),
            (Ceil, &[a]) => a.negated().floor().negated(),
            (Abs, &[a]) if self.test(a, BinaryOp::Less, 0.0) => a.negated(),
            (Abs, &[a]) => a,
            (Min | Max, &[a, b]) => {
                if self.compare(a, BinaryOp::Less, b)? == (op == Min) {
                    a
                } else {
                    b
                }
            }
            (Clamp, &[a, low, high]) => {
                let above = self.intrinsic(Max, &[a, low])?;
                self.intrinsic(Min, &[above, high])?
            }
            _ => return None,
        })
    }

    fn sum(&self, a: Reading, b: Reading) -> Option<Reading> {
        match (a.as_plain(), b.as_plain()) {
            (_, Some(number)) => return a.plus(number),
            (Some(number), _) => return b.plus(number),
            (None, None) => {}
        }
        let (first, second) = if a.to == b.from { (a, b) } else { (b, a) };
        // A clock that goes round has no one start.
        let is_fine = first.to == second.from && self.period(first.to).is_none();
        let offset = a.offset.checked_add(b.offset)?;
        (is_fine && a.unit == b.unit && !a.is_whole && !b.is_whole).then_some(Reading {
            to: second.to,
            offset,
            ..first
        })
    }

    /// It rounds towards zero.
    fn quotient(&mut self, a: Reading, divisor: f64) -> Option<Reading> {
        let down = |a: Reading| Some(Reading { is_whole: false, ..a }.over(divisor)?.floor());
        if divisor < 1.0 {
            None
        } else if self.test(a, BinaryOp::Less, 0.0) {
            down(a.negated()).map(Reading::negated)
        } else {
            down(a)
        }
    }

    fn remainder(&mut self, a: Reading, divisor: f64) -> Option<Reading> {
        let period = (a.unit as f64 * divisor).round() as i128;
        if a.to != NOW || period <= 0 || period % PARTS != 0 || self.test(a, BinaryOp::Less, 0.0) {
            return None;
        }
        let from = self.going_round(a.from, i64::try_from(period / PARTS).ok()?)?;
        let phase = Reading { from, offset: a.offset.rem_euclid(period), ..a };
        if self.test(phase, BinaryOp::Less, divisor) { Some(phase) } else { phase.plus(-divisor) }
    }

    fn compare(&mut self, a: Reading, op: BinaryOp, b: Reading) -> Option<bool> {
        Some(match (a.as_plain(), b.as_plain()) {
            (_, Some(limit)) => self.test(a, op, limit),
            (Some(limit), _) => self.test(b.negated(), op, -limit),
            (None, None) => self.test(self.sum(a, b.negated())?, op, 0.0),
        })
    }

    /// Compares a reading with a number, and marks the ages at which the result changes.
    fn test(&mut self, a: Reading, op: BinaryOp, limit: f64) -> bool {
        let holds = |value: f64| match op {
            BinaryOp::Less => value < limit,
            BinaryOp::LessEqual => value <= limit,
            BinaryOp::Greater => value > limit,
            BinaryOp::GreaterEqual => value >= limit,
            op => (value == limit) == (op == BinaryOp::Equal),
        };
        if let Some(value) = a.as_plain() {
            return holds(value);
        }
        let (clock, age, sign) = self.locate(a);
        let at = |age: i64| a.value(sign * age);
        let past = |age| (at(age) - limit) * sign as f64;
        for mark in [first_age(|age| past(age) >= 0.0), first_age(|age| past(age) > 0.0)] {
            if mark < FOR_EVER && holds(at(mark - 1)) != holds(at(mark)) {
                self.mark(clock, mark);
            }
        }
        holds(at(age))
    }
}

fn typed(number: f64, ty: TypeId) -> Value {
    match ty {
        TypeId::FLOAT => Value::Float(number),
        TypeId::TIME => Value::Time(number.round() as i64),
        _ => Value::Int(number.round() as i64),
    }
}

fn first_age(is_reached: impl Fn(i64) -> bool) -> i64 {
    let (mut low, mut high) = (0, FOR_EVER);
    while low < high {
        let middle = low.midpoint(high);
        if is_reached(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
