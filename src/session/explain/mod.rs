//! Taking conditions apart: which of their clauses fail, what those read, and what that is now.

mod evaluator;
mod facts;
mod formula;
mod part;
mod path;

pub use evaluator::{Env, Evaluator, Fragments, bound_locals, written_place};
pub use facts::{Bound, Fact, compare, level_names, members};
pub use formula::{AndOr, Atom, Formula};
pub use part::Part;
pub use path::{Path, Step};

use super::probe::Probe;
use super::{Session, subject, trace};
use crate::check::tree::{Body, Expr, ExprKind};

use crate::program::FnKind;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::{TypeId, Value};

/// A long condition shows this many values.
const MOST_OPERANDS: usize = 12;

/// A part of a condition, and what it must be for the whole to hold.
#[derive(Clone, Copy)]
pub struct Clause<'a> {
    pub test: &'a Expr,
    pub wanted: bool,
}

impl<'a> Clause<'a> {
    /// What is left once `&&`, `||` and `!` are taken apart.
    pub fn parts(self) -> Vec<Self> {
        let (mut open, mut parts) = (vec![self], vec![]);
        while let Some(Self { test, wanted }) = open.pop() {
            match &test.kind {
                ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or, left, right } => {
                    open.extend([right, left].map(|test| Self { test, wanted }));
                }
                ExprKind::Unary { op: UnaryOp::Not, operand } => {
                    open.push(Self { test: operand, wanted: !wanted });
                }
                _ => parts.push(Self { test, wanted }),
            }
        }
        parts
    }
}

/// The expression that a command or a guard gives.
pub fn result_of(body: &Body) -> Option<&Expr> {
    let mut code = &body.code;
    loop {
        match &code.kind {
            ExprKind::Block(all) => code = all.last()?,
            ExprKind::Return(value) => return value.as_deref(),
            _ => return None,
        }
    }
}

impl Session<'_> {
    /// Lends a reader of the present world.
    pub(super) fn with_evaluator<T>(&self, read: impl FnOnce(&mut Evaluator) -> T) -> T {
        let (level, world) = (self.level(), &mut self.world().clone());
        read(&mut Evaluator { level, world, fragments: &mut Fragments::default() })
    }

    /// The values behind a pure condition that is false, one on each line.
    pub(super) fn operands(&self, condition: &Probe) -> Option<String> {
        let mut lines = self.with_evaluator(|eval| {
            let test = result_of(eval.body(condition.function)).filter(|_| condition.is_pure)?;
            Some(eval.unmet_operands(&Env::of(condition), test))
        })?;
        lines.dedup();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

impl<'a> Evaluator<'a, '_> {
    fn unmet_operands(&mut self, env: &Env<'a>, condition: &'a Expr) -> Vec<String> {
        let mut lines = vec![];
        for Clause { test, wanted } in (Clause { test: condition, wanted: true }).parts() {
            if lines.len() < MOST_OPERANDS && self.truth(env, test) != Some(wanted) {
                lines.extend(self.operands(env, test));
            }
        }
        lines
    }

    fn operands(&mut self, env: &Env<'a>, test: &'a Expr) -> Vec<String> {
        let (sources, program) = (&self.level.sources, &self.level.program);
        let operands: Vec<&Expr> = match &test.kind {
            ExprKind::InState { entity, .. } => {
                let name = sources.text(entity.span);
                return Vec::from_iter(self.value(env, entity).map(|value| match value {
                    Value::Entity(entity) => {
                        let state = self.world.state_path(program, subject::handle(&entity));
                        format!("{name} is in {state}")
                    }
                    _ => format!("{name} is none"),
                }));
            }
            ExprKind::Binary { left, right, .. } => vec![left, right],
            ExprKind::HasValue(value) | ExprKind::Is { entity: value, .. } => vec![value],
            ExprKind::Intrinsic { args, .. } => args.iter().collect(),
            // `super` in a guard, or `holds`.
            &ExprKind::Call { function, .. }
                if program.schema.functions[function].name.ends_with(".super")
                    || program.schema.functions[function].kind == FnKind::Condition =>
            {
                let inherited = self.callee(env, test).zip(result_of(self.body(function)));
                return inherited
                    .map(|(env, guard)| deeper(|| self.unmet_operands(&env, guard)))
                    .unwrap_or_default();
            }
            ExprKind::Call { args, .. } => args.iter().chain([test]).collect(),
            _ => vec![test],
        };
        let describe = |operand: &'a Expr| {
            let value = trace::brief(&self.value(env, operand)?);
            let text = trace::excerpt(sources, operand.span);
            let is_plain = operand.as_constant().is_some() && !matches!(operand.ty, TypeId::TIME);
            (!is_plain && !text.is_empty() && text != value).then(|| format!("{text} is {value}"))
        };
        operands.into_iter().filter_map(describe).collect()
    }
}
