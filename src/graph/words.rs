//! The words on labels.

use crate::check::Checked;
use crate::check::tree::ExprKind;
use crate::program::{FnId, FnKind};
use crate::syntax::Sources;

/// What makes a function run: an output, an input, or its `when` or `every`.
pub fn trigger(checked: &Checked, sources: &Sources, id: FnId) -> String {
    let (schema, source) = (&checked.schema, |span| on_one_line(sources.text(span)));
    let function = &schema.functions[id];
    match (function.kind, &checked.bodies[id.index()].code.kind) {
        (FnKind::Input(input), _) => schema.inputs[input].name.clone(),
        (FnKind::Reaction(output), _) => schema.outputs[output].name.clone(),
        (_, ExprKind::Every { period, .. }) => format!("every {}", source(period.span)),
        (_, ExprKind::When { condition, .. }) => format!("when {}", source(condition.span)),
        _ => format!("{}()", function.name.rsplit('.').next().unwrap_or_default()),
    }
}

/// The start of a piece of source, which is all that a label has room for.
pub fn on_one_line(source: &str) -> String {
    const MOST_WORDS: usize = 30;
    source.split_whitespace().take(MOST_WORDS).collect::<Vec<_>>().join(" ")
}
