//! Whether two conditions cannot both be true, as far as their `!`, `&&`, `||` and comparisons show.

use std::cmp::Ordering;
use std::mem::{Discriminant, discriminant};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::explain::accepted_orders;
use crate::check::tree::{Body, Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::{TypeId, Value};

/// After this many tries, they are taken to be compatible.
const MOST_TRIES: usize = 100_000;

enum Formula {
    Not(Box<Formula>),
    Both(Box<[Formula; 2]>),
    /// An unknown against a number, with the orders for which that is true.
    Compare(usize, f64, fn(Ordering) -> bool),
}

/// Whatever is not taken apart is an unknown, by its shape, with the values that are worth a try.
#[derive(Default)]
struct Unknowns(IndexMap<Vec<Shape>, Vec<f64>, FxBuildHasher>);

/// One node of the tree without its place: its kind, type, number of children, and the rest.
type Shape = (Discriminant<ExprKind>, TypeId, usize, String);

pub fn contradict(conditions: [&Body; 2]) -> bool {
    let mut unknowns = Unknowns::default();
    let both = Formula::Both(conditions.map(|body| unknowns.read(&body.code)).into());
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
    formula.truth(chosen).unwrap_or_else(|| {
        *tries == 0
            || choices[chosen.len()].iter().any(|&value| {
                chosen.push(value);
                let holds = deeper(|| may_hold(formula, choices, chosen, tries));
                chosen.pop();
                holds
            })
    })
}

impl Formula {
    fn not(self) -> Self {
        Self::Not(self.into())
    }

    /// `None` if it depends on unknowns that have no value yet.
    fn truth(&self, values: &[f64]) -> Option<bool> {
        match self {
            Self::Not(inner) => deeper(|| inner.truth(values)).map(|truth| !truth),
            Self::Both(sides) => match sides.each_ref().map(|side| deeper(|| side.truth(values))) {
                [Some(false), _] | [_, Some(false)] => Some(false),
                [left, right] => left.and(right),
            },
            Self::Compare(unknown, number, holds) => {
                values.get(*unknown)?.partial_cmp(number).map(holds)
            }
        }
    }
}

impl Unknowns {
    fn read(&mut self, code: &Expr) -> Formula {
        let mut read = |code| deeper(|| self.read(code));
        match &code.kind {
            ExprKind::Return(Some(inner)) => read(inner),
            ExprKind::Block(all) if all.len() == 1 => read(&all[0]),
            ExprKind::Unary { op: UnaryOp::Not, operand } => read(operand).not(),
            ExprKind::Binary { op: BinaryOp::And, left, right } => {
                Formula::Both([read(left), read(right)].into())
            }
            ExprKind::Binary { op: BinaryOp::Or, left, right } => {
                Formula::Both([read(left).not(), read(right).not()].into()).not()
            }
            ExprKind::Binary { op, left, right } if let Some(holds) = accepted_orders(*op) => {
                match number(right) {
                    Some(number) => self.compare(&[left], number, holds),
                    // The difference of the two is the unknown.
                    None => self.compare(&[left, right], 0.0, holds),
                }
            }
            // `e != none` has become a test for a value, which stands where the whole did.
            ExprKind::HasValue(inner) => self.compare(&[inner], 0.0, Ordering::is_ne),
            _ => self.compare(&[code], 0.0, Ordering::is_ne),
        }
    }

    fn compare(&mut self, sides: &[&Expr], number: f64, holds: fn(Ordering) -> bool) -> Formula {
        let entry = self.0.entry(sides.iter().flat_map(|side| shapes(side)).collect());
        let unknown = entry.index();
        entry.or_default().extend(match sides {
            [only] if only.ty == TypeId::BOOL => vec![0.0, 1.0],
            [only] if only.ty == TypeId::INT => vec![number - 1.0, number, number + 1.0],
            _ => vec![number.next_down(), number, number.next_up()],
        });
        Formula::Compare(unknown, number, holds)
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
        let detail = match &part.kind {
            // An int is compared with a float as it is.
            ExprKind::Convert(inner) if inner.ty == TypeId::INT && part.ty == TypeId::FLOAT => {
                return;
            }
            ExprKind::Let { local, .. }
            | ExprKind::Bind { local, .. }
            | ExprKind::Nearest { filter: Some((local, _)), .. } => {
                bound.insert(*local);
                String::new()
            }
            ExprKind::ForEach { key, item, .. } => {
                bound.extend(key.iter().chain([item]));
                String::new()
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
