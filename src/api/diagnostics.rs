//! From spans to the files and lines that a game is given.

use tickwire_vm::sort::SharedSort;

use super::{Diagnostic, Error, Excerpt, Location};
use crate::build::SourceErrors;
use crate::load::Unreadable;
use crate::syntax::{self, Sources, Span};

/// More would bury the first, which is usually the cause.
const MAX_DIAGNOSTICS: usize = 100;

pub fn locate(sources: &Sources, span: Span) -> Location {
    let file = sources.file(span.file);
    Location::new(file.name.clone(), file.line(span.start), file.column(span.start))
}

fn located(sources: &Sources, found: &syntax::Diagnostic) -> Diagnostic {
    let syntax::Diagnostic { severity, code, message, span, hint, notes, kind, limit, site } =
        found.clone();
    let mut diagnostic = Diagnostic::new(severity, code, message, locate(sources, span));
    (diagnostic.hint, diagnostic.kind, diagnostic.limit, diagnostic.site) =
        (hint, kind, limit, site);
    let excerpt =
        |at: Span| Excerpt(sources.file(at.file).text.clone(), at.start as usize..at.end as usize);
    diagnostic.excerpts =
        [span].into_iter().chain(notes.iter().map(|note| note.0)).map(excerpt).collect();
    diagnostic.end = locate(sources, Span { start: span.end, ..span });
    diagnostic.notes = notes.into_iter().map(|(at, text)| (locate(sources, at), text)).collect();
    diagnostic
}

pub fn locate_all(sources: &Sources, found: &[syntax::Diagnostic]) -> Vec<Diagnostic> {
    found.iter().map(|one| located(sources, one)).collect()
}

pub fn locate_first(sources: &Sources, mut found: Vec<syntax::Diagnostic>) -> Vec<Diagnostic> {
    found.shared_sort_by_key(|one| one.span);
    found.truncate(MAX_DIAGNOSTICS);
    locate_all(sources, &found)
}

impl From<SourceErrors> for Error {
    fn from(SourceErrors { sources, errors }: SourceErrors) -> Self {
        Self::Invalid(locate_first(&sources, errors))
    }
}

impl From<Unreadable> for Error {
    fn from(Unreadable { path, cause }: Unreadable) -> Self {
        Self::Unreadable { path, cause }
    }
}
