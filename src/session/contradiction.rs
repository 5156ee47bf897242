//! Whether two conditions cannot both be true, as far as their `!`, `&&`, `||` and comparisons show.

use std::cmp::Ordering;
use std::mem::{Discriminant, discriminant};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::explain::{AndOr, bound_locals};
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::{TypeId, Value};

/// After this many tries, they are taken to be compatible.
const MOST_TRIES: usize = 100_000;

type Formula = AndOr<Comparison>;

/// An unknown against a number.
struct Comparison {
    unknown: usize,
    number: f64,
    holds: fn(Ordering) -> bool,
    wanted: bool,
}

/// Whatever is not taken apart is an unknown, by its shape, with the values that are worth a try.
#[derive(Default)]
struct Unknowns(IndexMap<Vec<Shape>, Vec<f64>, FxBuildHasher>);

/// One node of the tree without its place: its kind, type, number of children, and the rest.
type Shape = (Discriminant<ExprKind>, TypeId, usize, String);

pub fn contradict(conditions: [&Expr; 2]) -> bool {
    let mut unknowns = Unknowns::default();
    let both = Formula::All(conditions.map(|code| unknowns.read(code, true)).into());
    let choices = Vec::from_iter(unknowns.0.into_values());
    !may_hold(&both, &choices, &mut vec![], &mut { MOST_TRIES })
}

fn may_hold(
    formula: &Formula,
    choices: &[Vec<f64>],
    chosen: &mut Vec<f64>,
    tries: &mut usize,
) -> bool {
    *tries = tries.saturating_sub(1);
    let is_met = |test: &Comparison| {
        let order = chosen.get(test.unknown)?.partial_cmp(&test.number)?;
        Some((test.holds)(order) == test.wanted)
    };
    formula.truth(&is_met).unwrap_or_else(|| {
        *tries == 0
            || choices[chosen.len()].iter().any(|&value| {
                chosen.push(value);
                let holds = deeper(|| may_hold(formula, choices, chosen, tries));
                chosen.pop();
                holds
            })
    })
}

impl Unknowns {
    fn read(&mut self, code: &Expr, wanted: bool) -> Formula {
        let mut read = |code, wanted| deeper(|| self.read(code, wanted));
        let (sides, number, holds): (&[&Expr], _, fn(Ordering) -> bool) = match &code.kind {
            ExprKind::Return(Some(inner)) => return read(inner, wanted),
            ExprKind::Block(all) if all.len() == 1 => return read(&all[0], wanted),
            ExprKind::Unary { op: UnaryOp::Not, operand } => return read(operand, !wanted),
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                let parts = vec![read(left, wanted), read(right, wanted)];
                let needs_all = (*op == BinaryOp::And) == wanted;
                return if needs_all { Formula::All(parts) } else { Formula::Any(parts) };
            }
            ExprKind::Binary { op, left, right } if let Some(holds) = op.comparison() => {
                match number(right) {
                    Some(number) => (&[&**left], number, holds),
                    // The difference of the two is the unknown.
                    None => (&[&**left, &**right], 0.0, holds),
                }
            }
            // `e != none` has become a test for a value, which stands where the whole did.
            ExprKind::HasValue(inner) => (&[&**inner], 0.0, Ordering::is_ne),
            _ => (&[code], 0.0, Ordering::is_ne),
        };
        let entry = self.0.entry(sides.iter().flat_map(|side| shapes(side)).collect());
        let unknown = entry.index();
        entry.or_default().extend(match sides {
            [only] if only.ty == TypeId::BOOL => vec![0.0, 1.0],
            [only] if only.ty == TypeId::INT => vec![number - 1.0, number, number + 1.0],
            _ => vec![number.next_down(), number, number.next_up()],
        });
        Formula::One(Comparison { unknown, number, holds, wanted })
    }
}

fn number(code: &Expr) -> Option<f64> {
    match code.as_constant()? {
        Value::Float(number) => Some(*number),
        value => value.as_int().map(|int| int as f64),
    }
}

/// Two expressions that have the same shapes have the same value.
fn shapes(code: &Expr) -> Vec<Shape> {
    let mut shapes = vec![];
    // Each function numbers its locals anew, so those that are bound here go by their order.
    let mut bound = IndexSet::<_, FxBuildHasher>::default();
    code.walk(&mut |part| {
        bound.extend(bound_locals(part));
        let detail = match &part.kind {
            // An int is compared with a float as it is.
            ExprKind::Convert(inner) if inner.ty == TypeId::INT && part.ty == TypeId::FLOAT => {
                return;
            }
            ExprKind::Local(local) => format!("{:?}", bound.get_index_of(local).ok_or(local)),
            ExprKind::Const(_) | ExprKind::Placed(_) | ExprKind::ById(_) | ExprKind::FlagRef(_) => {
                format!("{:?}", part.kind)
            }
            ExprKind::Key { key, .. } => format!("{key:?}"),
            ExprKind::Field { offset, .. } => format!("{offset}"),
            ExprKind::Unary { op, .. } => format!("{op:?}"),
            ExprKind::Binary { op, .. } => format!("{op:?}"),
            ExprKind::Intrinsic { op, .. } => format!("{op:?}"),
            ExprKind::Is { class, .. } => format!("{class:?}"),
            ExprKind::InState { state, .. } => format!("{state:?}"),
            ExprKind::Call { function, .. } => format!("{function:?}"),
            ExprKind::Method { method, .. } => format!("{method:?}"),
            ExprKind::Host { host, .. } => format!("{host:?}"),
            _ => String::new(),
        };
        let mut children = 0;
        part.each_child(&mut |_| children += 1);
        shapes.push((discriminant(&part.kind), part.ty, children, detail));
    });
    shapes
}
