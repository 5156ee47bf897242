//! What tells apart the counters of `once`s and `3 times`. Several can have one name.

use rustc_hash::FxHashMap;

use super::fingerprint::fingerprint;
use super::format::Counter;
use super::labels;
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::program::{KeyId, KeyRole};

/// The counter that each key of [`KeyRole::Spent`] holds, with nothing spent.
pub fn describe(level: &Level) -> FxHashMap<KeyId, Counter> {
    let schema = &level.program.schema;
    let mut counters = FxHashMap::default();
    let fingerprint = |span| fingerprint(&level.sources, span);
    for (function, body) in schema.functions.iter().zip(level.bodies.iter()) {
        let (mut counted, mut code) = (None, None);
        // A fire comes straight after the test of its counter.
        body.code.walk(&mut |expr| {
            if let ExprKind::Key { key, .. } = expr.kind
                && schema.keys[key].role == KeyRole::Spent
            {
                counted = Some(key);
            } else if let ExprKind::Fire(_) = expr.kind
                && let Some(key) = counted.take()
            {
                let name = schema.keys[key].name.clone();
                let code = code.get_or_insert_with(|| fingerprint(function.span)).clone();
                counters
                    .insert(key, Counter { name, fire: fingerprint(expr.span), code, spent: 0 });
            }
        });
    }
    counters
}

/// The key of each saved counter. Unchanged declarations are paired first, then unchanged fires,
/// and then the rest of each name in order.
pub fn pair(saved: &[Counter], ours: Vec<(KeyId, &Counter)>) -> Vec<Option<KeyId>> {
    let identities: [fn(&Counter) -> [&str; 3]; 3] = [
        |counter| [&counter.name, &counter.fire, &counter.code],
        |counter| [&counter.name, &counter.fire, ""],
        |counter| [&counter.name, "", ""],
    ];
    labels::pair(saved, ours, &identities).0
}
