//! Finds what the conditions of `when` and `wait until` may read, so that only those stores wake them.

use crate::check::tree::{Body, Expr, ExprKind};
use crate::program::{Schema, Watched};

/// Also says of each function whether a condition may call it.
pub fn analyse(schema: &Schema, bodies: &[Body]) -> (Watched, Vec<bool>) {
    let mut pending: Vec<&Expr> = vec![];
    for body in bodies {
        body.code.walk(&mut |expr| {
            if let ExprKind::When { condition, .. } | ExprKind::WaitUntil { condition, .. } =
                &expr.kind
            {
                pending.push(condition);
            }
        });
    }
    let mut overrides = schema.overrides();

    let mut watched = Watched::default();
    let mut tested = vec![false; bodies.len()];
    while let Some(code) = pending.pop() {
        let mut called = vec![];
        code.walk(&mut |expr| match &expr.kind {
            ExprKind::Key { key, .. } => {
                let key = &schema.keys[*key];
                watched.keys.insert((key.name.clone(), key.home));
            }
            ExprKind::FlagValue(_) => watched.any_flag = true,
            ExprKind::Call { function, .. } => called.push(*function),
            ExprKind::Method { method, .. } => {
                called.extend(overrides.remove(method).into_iter().flatten())
            }
            ExprKind::Host { host, .. } => called.extend(schema.hosts[*host].default),
            _ => {}
        });
        for function in called {
            if !std::mem::replace(&mut tested[function.index()], true) {
                pending.push(&bodies[function.index()].code);
            }
        }
    }
    (watched, tested)
}
