//! From spans to the files and lines that a game is given.

use super::{Diagnostic, Error, Location};
use crate::build::{OpenError, SourceErrors};
use crate::load::Unreadable;
use crate::syntax::{self, Sources, Span};

/// More would bury the first, which is usually the cause.
const MAX_DIAGNOSTICS: usize = 100;

pub fn locate(sources: &Sources, span: Span) -> Location {
    let file = sources.file(span.file);
    Location::new(file.name.clone(), file.line(span.start), file.column(span.start))
}

pub fn located(sources: &Sources, found: &syntax::Diagnostic) -> Diagnostic {
    let syntax::Diagnostic { severity, code, message, span, hint, notes, .. } = found.clone();
    let mut diagnostic = Diagnostic::new(severity, code, message, locate(sources, span));
    diagnostic.hint = hint;
    diagnostic.end = locate(sources, Span { start: span.end, ..span });
    diagnostic.notes = notes.into_iter().map(|(at, text)| (locate(sources, at), text)).collect();
    diagnostic
}

pub fn locate_first(sources: &Sources, mut found: Vec<syntax::Diagnostic>) -> Vec<Diagnostic> {
    found.sort_by_key(|one| one.span);
    found.iter().take(MAX_DIAGNOSTICS).map(|one| located(sources, one)).collect()
}

impl From<SourceErrors> for Error {
    fn from(SourceErrors { sources, errors }: SourceErrors) -> Self {
        Self::Invalid(locate_first(&sources, errors))
    }
}

impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Unreadable(Unreadable { path, cause }) => Self::Unreadable { path, cause },
            OpenError::Settings(wrong) => Self::Options(wrong.join("; ")),
            OpenError::Foreign(file) => Self::Options(format!(
                "the level has errors, and {} is outside the scenario's folder and the roots",
                file.display()
            )),
        }
    }
}
