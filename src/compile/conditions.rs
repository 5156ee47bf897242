//! The conditions of `when` and `wait until`: their code, and the comparisons that a simple one is.

use std::cmp::Ordering;

use super::builder::Builder;
use super::constant::{float_constant, int_constant};
use super::load::Owner;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Comparison, Home, Reg, Term, Test};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::{ClassId, Slot};

/// A condition with more `!`s, `&&`s and `||`s than this is not simple.
const MOST_OPERATORS: usize = 12;

impl Builder<'_> {
    /// Computes a condition with code that says what it reads.
    pub fn tested(&mut self, condition: &Expr) -> (Reg, Test) {
        let schema = &self.program.schema;
        // `world` keeps no bits for its own topics.
        let has_bits = !schema.is_subclass(ClassId::WORLD, schema.functions[self.function].class);
        let outer = std::mem::replace(&mut self.tracks, true);
        self.own_topics = has_bits.then_some(0);
        let simple = [false, true]
            .into_iter()
            .find_map(|is_negated| Some((self.conjunction(condition, !is_negated)?, is_negated)));
        let a = self.value(condition);
        self.tracks = outer;
        let (comparisons, is_negated) = simple.unwrap_or_default();
        let own_topics = self.own_topics.take().unwrap_or(0);
        (a, Test { own_topics, body: 0, comparisons, is_negated, tag: None })
    }

    /// Comparisons that all hold just when a condition is `wanted`.
    fn conjunction(&self, condition: &Expr, wanted: bool) -> Option<Vec<Comparison>> {
        let (mut all, mut pending, mut operators) = (vec![], vec![(condition, wanted)], 0);
        while let Some((part, wanted)) = pending.pop() {
            let joiner = if wanted { BinaryOp::And } else { BinaryOp::Or };
            match &part.kind {
                ExprKind::Unary { op: UnaryOp::Not, operand } => pending.push((operand, !wanted)),
                ExprKind::Binary { op, left, right } if *op == joiner => {
                    pending.extend([(&**right, wanted), (left, wanted)]);
                }
                _ => {
                    all.push(self.as_comparison(part, wanted)?);
                    continue;
                }
            }
            operators += 1;
            if operators > MOST_OPERATORS {
                return None;
            }
        }
        Some(all)
    }

    fn as_comparison(&self, test: &Expr, wanted: bool) -> Option<Comparison> {
        let (accepts, left, right) = match &test.kind {
            ExprKind::Binary { op, left, right } => (op.comparison()?, &**left, self.term(right)?),
            _ => (Ordering::is_ne as _, test, Term::Number(0)),
        };
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
        Some(Comparison {
            terms: [self.term(left)?, right],
            is_float: self.types().layout(left.ty).slots == [Slot::Float],
            accepts: orders.map(|order| accepts(order) == wanted),
        })
    }

    fn term(&self, expr: &Expr) -> Option<Term> {
        let constant = match self.types().layout(expr.ty).slots[..] {
            [Slot::Int] => int_constant(expr).map(|int| int as u64),
            [Slot::Float] => float_constant(expr).map(f64::to_bits),
            _ => return None,
        };
        constant.map(Term::Number).or_else(|| self.key_term(expr, 0))
    }

    /// The slot that lies `skip` slots into a key, or into a part of one.
    fn key_term(&self, expr: &Expr, skip: u32) -> Option<Term> {
        match &self.uncast(expr).kind {
            ExprKind::Field { base, offset } => self.key_term(base, skip + u32::from(*offset)),
            ExprKind::Key { entity, key } => {
                let home @ Home::Slot(at) = self.program.schema.keys[*key].home else {
                    return None;
                };
                match self.known_owner(entity)? {
                    Owner::Own => self.own_topics.map(|_| Term::Own(at + skip)),
                    Owner::World => Some(Term::Flag { at: at + skip, topic: home.into() }),
                    Owner::In(_) => None,
                }
            }
            _ => None,
        }
    }
}
