//! Times as the source has them. The checker rounds them to ticks, which a map must not inherit.

use rustc_hash::FxHashMap;

use crate::load::{Modules, View};
use crate::program::LevelSet;
use crate::syntax::ast::{BinaryOp, Decl, DeclKind, Expr, ExprKind, TimeUnit, UnaryOp};
use crate::syntax::deeper;

/// Constants that each use the one before twice would take for ever without it.
const BUDGET: u32 = 10_000;

/// The constants of one body, or of the top level.
pub(super) struct Constants<'a> {
    /// In the order of the source. Each module may have one of the same name.
    by_name: FxHashMap<&'a str, Vec<&'a Expr>>,
    outer: Option<&'a Self>,
    modules: &'a Modules,
    tickrate: u32,
}

#[derive(Clone, Copy)]
struct Number {
    amount: f64,
    is_int: bool,
}

impl<'a> Constants<'a> {
    pub fn new(decls: impl Iterator<Item = &'a Decl>, modules: &'a Modules, tickrate: u32) -> Self {
        let each = decls.filter_map(|decl| match &decl.kind {
            DeclKind::Const { name, value, .. } => Some((&name.text[..], value)),
            _ => None,
        });
        Self { by_name: by_name(each), outer: None, modules, tickrate }
    }

    pub fn inside(&'a self, body: impl Iterator<Item = &'a Decl>) -> Self {
        Self { outer: Some(self), ..Self::new(body, self.modules, self.tickrate) }
    }

    /// The same with the first values of keys, as a part reads them of its owners. The last wins.
    pub fn with_keys(&'a self, bodies: impl Iterator<Item = &'a Decl>) -> Self {
        let each = bodies.filter_map(|decl| match &decl.kind {
            DeclKind::Const { name, value, .. }
            | DeclKind::Set { name, value }
            | DeclKind::Key { name, value: Some(value), .. } => Some((&name.text[..], value)),
            _ => None,
        });
        Self { by_name: by_name(each), outer: Some(self), ..*self }
    }

    /// A time in seconds, or a number, if plain arithmetic gives it.
    pub fn seconds(&self, expr: &Expr) -> Option<f64> {
        Some(self.evaluate(expr, &mut { BUDGET })?.amount)
    }

    fn named(&self, name: &str, from: Option<View>) -> Option<&'a Expr> {
        let from = from.filter(|_| self.outer.is_none());
        let is_seen = |value: &&Expr| from.is_none_or(|it| self.modules.sees(it, value.span.file));
        self.by_name.get(name)?.iter().copied().rfind(is_seen)
    }

    /// What may follow a path such as `crypt.tomb` and a dot.
    fn module(&self, path: &Expr) -> Option<View> {
        let (from, word) = match &path.kind {
            ExprKind::Name(word) => (self.modules.view(path.span.file)?, word),
            ExprKind::Member { base, name, .. } => (deeper(|| self.module(base))?, &name.text),
            _ => return None,
        };
        Some(self.modules.alias(from, LevelSet::NONE, word)?.view)
    }

    fn evaluate(&self, expr: &Expr, budget: &mut u32) -> Option<Number> {
        *budget = budget.checked_sub(1)?;
        let mut inner = |expr| deeper(|| self.evaluate(expr, budget));
        let real = |amount| Number { amount, is_int: false };
        let exact = match &expr.kind {
            ExprKind::Int(number) => Number { amount: *number as f64, is_int: true },
            ExprKind::Float(number) => real(*number),
            ExprKind::Time { amount, unit } => real(match unit {
                TimeUnit::Seconds => amount.parse().ok()?,
                TimeUnit::Milliseconds => format!("{amount}e-3").parse().ok()?,
                TimeUnit::Ticks => amount.parse::<f64>().ok()? / f64::from(self.tickrate),
            }),
            ExprKind::Name(name) => match self.named(name, self.modules.view(expr.span.file)) {
                Some(value) => inner(value)?,
                None => self.outer?.evaluate(expr, budget)?,
            },
            ExprKind::Member { base, name, .. } => match self.outer {
                Some(outer) => outer.evaluate(expr, budget)?,
                None => inner(self.named(&name.text, Some(self.module(base)?))?)?,
            },
            ExprKind::Call { name, args } if name.text == "seconds" => {
                real(inner(args.first()?)?.amount)
            }
            ExprKind::Unary { op: UnaryOp::Negate, operand } => {
                inner(operand).map(|it| Number { amount: -it.amount, ..it })?
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (inner(left)?, inner(right)?);
                let is_int = left.is_int && right.is_int;
                let result = match op {
                    BinaryOp::Add => left.amount + right.amount,
                    BinaryOp::Sub => left.amount - right.amount,
                    BinaryOp::Mul => left.amount * right.amount,
                    BinaryOp::Div if !is_int => left.amount / right.amount,
                    _ => return None,
                };
                // To the nanosecond, so that `0.1s + 0.2s` is 0.3.
                Number { amount: (result * 1e9).round() / 1e9, is_int }
            }
            _ => return None,
        };
        Some(exact).filter(|exact| exact.amount.is_finite())
    }
}

fn by_name<'a>(
    constants: impl Iterator<Item = (&'a str, &'a Expr)>,
) -> FxHashMap<&'a str, Vec<&'a Expr>> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for (name, value) in constants {
        all.entry(name).or_default().push(value);
    }
    all
}
