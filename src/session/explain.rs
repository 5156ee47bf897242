//! Why a condition is not met: which of its clauses fail, and what their operands are now.

use rustc_hash::FxHashSet;

use super::probe::Probe;
use super::{Session, subject, trace};
use crate::check::tree::{Body, Expr, ExprKind};
use crate::program::{FnKind, Function};
use crate::syntax::ast::{BinaryOp, UnaryOp};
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

impl Session<'_> {
    /// The values behind a pure condition that is false, one on each line.
    pub(super) fn operands(&mut self, condition: &Probe) -> Option<String> {
        let test = self.result_of(condition).filter(|_| condition.is_pure)?;
        let mut lines = vec![];
        for clause in (Clause { test: &test, wanted: true }).parts() {
            if lines.len() < MOST_OPERANDS && self.is_met(condition, clause) != Some(true) {
                lines.extend(self.values_in(condition, clause.test));
            }
        }
        lines.dedup();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The expression that a command or a guard gives.
    pub(super) fn result_of(&self, probe: &Probe) -> Option<Expr> {
        let mut code = &self.level().bodies[probe.function.index()].code;
        loop {
            match &code.kind {
                ExprKind::Block(all) => code = all.last()?,
                ExprKind::Return(value) => return value.as_deref().cloned(),
                _ => return None,
            }
        }
    }

    /// `None` if that cannot be told from outside its function.
    pub(super) fn is_met(&mut self, scope: &Probe, clause: Clause) -> Option<bool> {
        Some(self.value_of(scope, clause.test)? == Value::Bool(clause.wanted))
    }

    fn values_in(&mut self, scope: &Probe, test: &Expr) -> Vec<String> {
        let operands: Vec<&Expr> = match &test.kind {
            ExprKind::InState { entity, .. } => {
                let name = self.text(entity.span).to_owned();
                return Vec::from_iter(self.value_of(scope, entity).map(|value| match value {
                    Value::Entity(entity)
                        if self.world().entities.exists(subject::handle(&entity)) =>
                    {
                        format!("{name} is in {}", self.state_of(subject::handle(&entity)))
                    }
                    _ => format!("{name} is none"),
                }));
            }
            ExprKind::Binary { left, right, .. } => vec![left, right],
            ExprKind::HasValue(value) | ExprKind::Is { entity: value, .. } => vec![value],
            ExprKind::Intrinsic { args, .. } => args.iter().collect(),
            ExprKind::Call { args, .. } => args.iter().chain([test]).collect(),
            _ => vec![test],
        };
        let describe = |operand: &Expr| {
            let value = trace::brief(&self.value_of(scope, operand)?);
            let text = trace::quote(&self.level().sources, operand.span);
            let text = text.trim_matches('`');
            let is_plain = operand.as_constant().is_some() && !matches!(operand.ty, TypeId::TIME);
            (!is_plain && text != value).then(|| format!("{text} is {value}"))
        };
        operands.into_iter().filter_map(describe).collect()
    }

    /// Evaluates a part of a function, unless it needs a local that only a run would have.
    /// `scope` gives the function, the roles, and all of the arguments or none.
    pub(super) fn value_of(&mut self, scope: &Probe, part: &Expr) -> Option<Value> {
        if let Some(value) = part.as_constant() {
            return Some(value.clone());
        }
        let mut part = part.clone();
        if let ExprKind::Bind { value, .. } = part.kind {
            part.kind = ExprKind::HasValue(value);
        }
        if !is_closed(&part, scope.args.len()) {
            return None;
        }
        let (level, world) = self.history.parts();
        let outer = level.program.schema.functions[scope.function].clone();
        let params = if scope.args.is_empty() { TypeId::NO_PARAMS } else { outer.params };
        let function = Function { kind: FnKind::Command, params, result: part.ty, ..outer };
        let locals = level.bodies[scope.function.index()].locals.clone();
        let function = level.add_function(function, Body { locals, code: part.returned() })?;
        let probe = Probe { function, ..scope.clone() };
        if scope.is_pure {
            probe.read(level, world).ok()
        } else {
            probe.read(level, &mut world.clone()).ok()
        }
    }
}

/// Whether each local in it is one of the first `params`, or is bound inside it.
fn is_closed(expr: &Expr, params: usize) -> bool {
    let (mut bound, mut is_closed) = (FxHashSet::default(), true);
    expr.walk(&mut |part| match &part.kind {
        ExprKind::Let { local, .. }
        | ExprKind::Bind { local, .. }
        | ExprKind::ForRange { local, .. } => {
            bound.insert(*local);
        }
        ExprKind::ForEach { key, item, .. } => bound.extend(key.iter().chain([item])),
        ExprKind::Nearest { filter, .. } => bound.extend(filter.iter().map(|filter| filter.0)),
        ExprKind::Local(local) => is_closed &= local.index() < params || bound.contains(local),
        ExprKind::Return(_) | ExprKind::Goto(_) | ExprKind::Super { .. } => is_closed = false,
        _ => {}
    });
    is_closed
}
