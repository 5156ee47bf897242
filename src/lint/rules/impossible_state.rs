//! `impossible-state`: a comparison of an entity's `state` with a text that is the path of none of
//! the states that it can have, as in `gate.state == "Opend"`.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use super::Context;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::lint::SUGGESTIONS;
use crate::program::Schema;
use crate::syntax::ast::BinaryOp;
use crate::syntax::{Diagnostic, did_you_mean};
use crate::value::escape::Literal;
use crate::value::{ClassId, Value};

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    let schema = level.schema;
    let mut paths = FxHashMap::default();
    for (_, _, body) in level.own_functions() {
        body.code.walk(&mut |expr| {
            let Some((entity, text)) = comparison(expr) else { return };
            let Some(Value::Text(written)) = text.as_constant() else { return };
            let Some(class) = schema.types.entity_class(entity.ty) else { return };
            let is_exact = matches!(entity.kind, ExprKind::Placed(_))
                || schema.classes[class].only_for.is_some();
            let known: &Vec<_> =
                paths.entry((class, is_exact)).or_insert_with(|| paths_of(schema, class, is_exact));
            let path = written.to_str();
            // An entity is in no state before it enters its first.
            if path.is_empty() || known.binary_search(&&*path).is_ok() {
                return;
            }
            let written = Literal(written.as_bytes());
            let message = format!("this entity's state is never {written}");
            let hint = (found.len() < SUGGESTIONS).then(|| hint(&path, known));
            let warning = Diagnostic::warning("impossible-state", text.span, message);
            found.push(Diagnostic { hint, ..warning });
        });
    }
}

/// The entity whose `state` is compared, and the other side.
fn comparison(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let ExprKind::Binary { op: BinaryOp::Equal | BinaryOp::NotEqual, left, right } = &expr.kind
    else {
        return None;
    };
    [(left, right), (right, left)].into_iter().find_map(|(state, other)| match &state.kind {
        ExprKind::Intrinsic { op: Intrinsic::StateName, args } => Some((args[0].bare(), &**other)),
        _ => None,
    })
}

/// Those of a class and, unless it is known exactly, of its subclasses. They are sorted.
fn paths_of(schema: &Schema, class: ClassId, is_exact: bool) -> Vec<&str> {
    let mut states =
        Vec::from_iter(schema.classes[class].states.iter().map(|&id| &schema.states[id]));
    if !is_exact {
        states.extend(schema.states.iter().filter(|state| schema.is_subclass(state.class, class)));
    }
    let mut paths = Vec::from_iter(states.into_iter().map(|state| state.path.as_str()));
    paths.shared_sort();
    paths.dedup();
    paths
}

fn hint(written: &str, known: &[&str]) -> String {
    let ends_so =
        |path: &&&str| path.strip_suffix(written).is_some_and(|outer| outer.ends_with('.'));
    match known.iter().find(ends_so) {
        Some(path) => format!("`state` is the whole path, `{path}`"),
        None => did_you_mean(written, known.iter().copied())
            .unwrap_or_else(|| "test it with `in`, whose states are checked".into()),
    }
}
