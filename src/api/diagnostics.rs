//! From spans to the files and lines that a game is given.

use super::{Diagnostic, Location};
use crate::syntax::{self, Sources, Span};

/// Finding a column takes as long as its line, which may be the whole file.
const MAX_DIAGNOSTICS: usize = 100;

pub fn locate(sources: &Sources, span: Span) -> Location {
    let file = sources.file(span.file);
    Location::new(file.name.clone(), file.line(span.start), file.column(span.start))
}

pub fn locate_all(sources: &Sources, mut found: Vec<syntax::Diagnostic>) -> Vec<Diagnostic> {
    found.sort_by_key(|one| one.span);
    let convert = |syntax::Diagnostic { code, message, hint, span, .. }| {
        Diagnostic::new(code, message, hint, locate(sources, span))
    };
    found.into_iter().take(MAX_DIAGNOSTICS).map(convert).collect()
}
