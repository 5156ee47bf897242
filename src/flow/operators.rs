//! Operators and conversions: what they may give, and when they may fault.

use super::analysis::{Analysis, Purpose, Val};
use super::bound::Bound;
use super::clock::Timed;
use super::dependence::Scope;
use super::value_set::{Atom, Sort, ValueSet};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, Intrinsic};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::{Type, TypeId, map_text};

/// A string that is put together is known only up to this length.
const LONGEST_TEXT: usize = 128;
/// The most that a number, or the words around an entity's name, print as.
pub const PRINTED: Bound = Bound::of(400.0);

impl<'a> Analysis<'a> {
    /// A result that faults if it does not fit its type, or is over the limit on length.
    pub fn checked(&mut self, ty: TypeId, result: Val) -> Val {
        use Type::*;
        let Purpose::Dependences(Scope { limits, .. }) = self.purpose else { return result };
        let ValueSet { size, length, .. } = result.values;
        let is_too_long = match self.schema.types[ty] {
            Text => may_pass(length, limits.string_size),
            List(_) | Map(..) => may_pass(length, limits.list_size),
            Int | Time | Bits(_) | Enum(_) => size.may_reach(i64::MAX as f64),
            Float | Vec3 => size.may_reach(f64::MAX),
            Error | Void | Bool | Shape | FlagRef | Entity(_) | Target(_) | Struct(_)
            | Optional(_) | Tuple(_) => false,
        };
        if is_too_long {
            self.fault(result.node);
        }
        result
    }

    pub fn unary(&mut self, op: UnaryOp, operand: &'a Expr) -> Val {
        let (ty, operand) = (operand.ty, self.value(operand));
        let apply = |int: i64| match op {
            UnaryOp::Not => Atom::Int(1 - int),
            UnaryOp::Negate => Atom::Int(int.wrapping_neg()),
            UnaryOp::Complement => Atom::Int(!int),
        };
        let result = match operand.values.ints().filter(|_| self.sort(ty) == Sort::Number) {
            Some(ints) => Val { values: ints.into_iter().map(apply).collect(), ..operand },
            None => self.assemble(ty, &[operand]),
        };
        match op {
            UnaryOp::Not => result,
            UnaryOp::Negate => self.checked(ty, result),
            UnaryOp::Complement => Val { values: result.values.sized(Bound::NONE), ..result },
        }
    }

    /// `sides` is the code of the operands.
    pub fn binary(
        &mut self,
        op: BinaryOp,
        operands: [Timed; 2],
        sides: [&Expr; 2],
        ty: TypeId,
    ) -> Timed {
        use BinaryOp::*;
        let [left, right] = operands.each_ref().map(|operand| operand.0.values.clone());
        let divisors = right.numbers().filter(|all| !all.is_empty() && !all.contains(&0.0));
        let size = match op {
            Add | Sub => left.size.plus(right.size),
            Mul => left.size.times(right.size),
            Div => match &divisors {
                Some(all) => left.size.times(Bound::of(
                    1.0 / all.iter().fold(f64::MAX, |least, x| x.abs().min(least)),
                )),
                None => left.size.times(self.reciprocal(sides[1])),
            },
            Rem => right.size,
            BitAnd if right.is_always(|mask| mask >= 0.0) => right.size,
            ShiftRight => left.size,
            BitAnd | BitOr | BitXor | ShiftLeft | OrElse => Bound::NONE,
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | And | Or => Bound::ONE,
        };
        let (mut result, linear) =
            self.time_binary(op, &operands[0], &operands[1]).unwrap_or_else(|| {
                let operands = operands.map(|operand| self.untimed(operand));
                let is_safe = match op {
                    Div | Rem => divisors.is_some(),
                    ShiftLeft | ShiftRight => right.is_always(|count| (0.0..64.0).contains(&count)),
                    Add | Sub | Mul | BitAnd | BitOr | BitXor | OrElse | Equal | NotEqual
                    | Less | LessEqual | Greater | GreaterEqual | And | Or => true,
                };
                if !is_safe {
                    self.fault(operands[1].node);
                }
                (self.blend(ty, &operands), None)
            });
        let known = match (self.sort(sides[0].ty), self.sort(ty)) {
            (_, Sort::Text) => Some(joined(&left, &right)),
            (Sort::Number | Sort::Text, Sort::Number) if linear.is_none() => {
                fold(op, &left, &right)
            }
            (_, Sort::Number | Sort::Reference | Sort::Compound) => None,
        };
        result.values = match known {
            Some(known) => known,
            None if matches!(self.schema.types[ty], Type::List(_)) => {
                result.values.with_length(left.length.plus(right.length))
            }
            None => result.values.sized(size),
        };
        if matches!(op, Add | Sub | Mul | Div) {
            result = self.checked(ty, result);
        }
        (result, linear)
    }

    /// How large one over a divisor can be, unless that is zero.
    fn reciprocal(&self, divisor: &Expr) -> Bound {
        if let ExprKind::Intrinsic { op: Intrinsic::InSeconds, .. } = divisor.kind {
            return Bound::of(self.schema.tickrate.into());
        }
        let is_whole = |expr: &Expr| matches!(expr.ty, TypeId::INT | TypeId::TIME);
        let is_whole = is_whole(divisor)
            || matches!(&divisor.kind, ExprKind::Convert(inner) if is_whole(inner));
        if is_whole { Bound::ONE } else { Bound::NONE }
    }

    pub fn convert(&mut self, inner: &'a Expr, ty: TypeId) -> Val {
        let value = self.value(inner);
        match (self.sort(inner.ty), self.sort(ty)) {
            (Sort::Reference, Sort::Text) => self.name_of(&value),
            (Sort::Reference, Sort::Reference) => match self.schema.types.entity_class(ty) {
                Some(class) => Val { values: self.only(&value.values, class), ..value },
                None => value,
            },
            (Sort::Text, Sort::Text) => value,
            (Sort::Text, Sort::Number | Sort::Reference | Sort::Compound) => {
                let size = self.size_as_text(&value.values, ty);
                let result = self.assemble(ty, &[value]);
                Val { values: result.values.sized(size), ..result }
            }
            (Sort::Number, Sort::Number) if inner.ty == TypeId::FLOAT => {
                let result = self.assemble(ty, &[value]);
                self.checked(ty, result)
            }
            (Sort::Number, Sort::Number) => {
                let floats = value.values.numbers().filter(|_| ty == TypeId::FLOAT);
                let floats =
                    floats.map(|all| all.into_iter().map(|x| Atom::Float(x.to_bits())).collect());
                Val { values: floats.unwrap_or(value.values), ..value }
            }
            (Sort::Number | Sort::Reference | Sort::Compound, _) => self.assemble(ty, &[value]),
        }
    }

    pub fn name_of(&mut self, entity: &Val) -> Val {
        let nameless = Val { node: entity.node, values: Atom::text(b"").into() };
        entity.values.objects().iter().fold(nameless, |all, &object| {
            let name = self.builtin(object, Builtin::Name);
            self.either(all, &name)
        })
    }

    /// Of what map text may be read as.
    pub fn size_as_text(&self, texts: &ValueSet, ty: TypeId) -> Bound {
        let Some(texts) = texts.texts() else { return Bound::NONE };
        let is_time = self.schema.types.required(ty) == TypeId::TIME;
        let scale = if is_time { self.schema.tickrate.into() } else { 1.0 };
        // `1e-9` is 1 as an int.
        let size = |text| {
            let as_int = map_text::read_int(text).value as f64;
            map_text::read_vec3(text).value.length().max(as_int.abs())
        };
        Bound::of(texts.into_iter().map(size).fold(1.0, f64::max) * scale)
    }

    pub fn concat(&mut self, parts: &'a [Expr]) -> Val {
        let mut whole = Val::fixed(Atom::text(b""));
        for part in parts {
            let value = self.value(part);
            let printed = self.printed(&value);
            let values = joined(&whole.values, &self.as_printed(&value.values, part.ty));
            whole = Val { node: self.join(whole.node, printed), values };
        }
        self.checked(TypeId::TEXT, whole)
    }

    pub fn as_printed(&self, value: &ValueSet, ty: TypeId) -> ValueSet {
        if let Some(ints) = value.ints().filter(|ints| ty == TypeId::INT && !ints.is_empty()) {
            return ints.into_iter().map(|int| Atom::text(int.to_string().as_bytes())).collect();
        }
        match self.sort(ty) {
            Sort::Text if ty == TypeId::TEXT => value.clone(),
            // An empty target prints as `none`.
            Sort::Text if value.may_be_text(b"") => value.clone().or(&Atom::text(b"none").into()),
            Sort::Text => value.clone(),
            Sort::Number | Sort::Reference => ValueSet::any_text(PRINTED),
            Sort::Compound => ValueSet::any_text(value.length.max(Bound::ONE).times(PRINTED)),
        }
    }
}

/// Whether a string or a list may get longer than a limit. One that is added to in a loop is no
/// longer than the loop, and counts as growing only once it is stored.
fn may_pass(length: Bound, limit: usize) -> bool {
    length.degree() > 1 || length.degree() == 0 && length.limit() > limit as f64
}

/// Two strings, one after the other. What is not known of them is a `*` in a pattern.
fn joined(left: &ValueSet, right: &ValueSet) -> ValueSet {
    fn parts(side: &ValueSet) -> Option<Vec<(&[u8], bool)>> {
        let is_exact = side.texts().is_some();
        let patterns = side.patterns().unwrap_or_else(|| vec![b"*"]);
        Some(patterns.into_iter().map(|pattern| (pattern, is_exact)).collect())
    }
    let texts =
        ValueSet::pairwise((parts(left), parts(right)), |(a, a_is_exact), (b, b_is_exact)| {
            let mut text = [a, b].concat();
            text.dedup_by(|next, last| {
                !(a_is_exact && b_is_exact) && (*next, *last) == (b'*', b'*')
            });
            if text.len() > LONGEST_TEXT || text == b"*" {
                Atom::AnyText
            } else if a_is_exact && b_is_exact {
                Atom::Text(text.into())
            } else {
                Atom::Pattern(text.into())
            }
        });
    texts.unwrap_or(Atom::AnyText.into()).with_length(left.length.plus(right.length))
}

/// Only what tests of constant keys need is worked out.
fn fold(op: BinaryOp, left: &ValueSet, right: &ValueSet) -> Option<ValueSet> {
    use std::cmp::Ordering;

    use BinaryOp::*;
    let ints = (left.ints(), right.ints());
    let holds: fn(Ordering) -> bool = match op {
        _ if left.is_empty() || right.is_empty() => return None,
        BitAnd => return ValueSet::pairwise(ints, |a, b| Atom::Int(a & b)),
        BitOr => return ValueSet::pairwise(ints, |a, b| Atom::Int(a | b)),
        Equal => Ordering::is_eq,
        NotEqual => Ordering::is_ne,
        Less => Ordering::is_lt,
        LessEqual => Ordering::is_le,
        Greater => Ordering::is_gt,
        GreaterEqual => Ordering::is_ge,
        Add | Sub | Mul | Div | Rem | BitXor | ShiftLeft | ShiftRight | And | Or | OrElse => {
            return None;
        }
    };
    fn compare<T: Copy + PartialOrd>(
        pair: (Option<Vec<T>>, Option<Vec<T>>),
        holds: fn(Ordering) -> bool,
    ) -> Option<ValueSet> {
        ValueSet::pairwise(pair, |a, b| Atom::Int(a.partial_cmp(&b).is_some_and(holds).into()))
    }
    compare(ints, holds)
        .or_else(|| compare((left.texts(), right.texts()), holds))
        .or_else(|| compare((left.numbers(), right.numbers()), holds))
}
