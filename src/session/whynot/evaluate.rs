//! Evaluates the guards of a function from outside it.

use rustc_hash::FxHashSet;

use crate::check::tree::{Body, Expr, ExprKind};
use crate::program::{FnKind, Function};
use crate::session::Session;
use crate::session::explain::Clause;
use crate::session::probe::Probe;
use crate::value::{TypeId, Value};

impl Session<'_> {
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
