//! Collects the syntax errors of one text, and keeps them from becoming a flood.

use std::ops::Range;

use tickwire_vm::sort::SharedSort;

use super::{Diagnostic, FileId, Span, Token};
use crate::limits::{Limit, Limits};

/// A text with more errors than this is probably not Wire at all.
const MAX_ERRORS: usize = 50;

/// Proof that an error has been reported, so that no caller reports another for it.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub struct Errors<'a> {
    text: &'a str,
    file: FileId,
    pub limits: &'a Limits,
    found: Vec<Diagnostic>,
    /// The lines that have an error. A second one there would most likely follow from the first.
    lines: Vec<Range<usize>>,
    over_limit: bool,
    /// How many have been read, those in the holes of strings included.
    pub tokens: usize,
}

impl<'a> Errors<'a> {
    pub fn new(text: &'a str, file: FileId, limits: &'a Limits) -> Self {
        Self { text, file, limits, found: vec![], lines: vec![], over_limit: false, tokens: 0 }
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span { file: self.file, start, end }
    }

    /// Whether an error at this offset would be dropped, so that it is not worth wording.
    pub fn is_muted(&self, at: u32) -> bool {
        self.found.len() > MAX_ERRORS || self.lines.iter().any(|line| line.contains(&(at as usize)))
    }

    pub fn report(&mut self, error: Diagnostic) -> Reported {
        if self.is_muted(error.span.start) {
            return Reported;
        }
        let at = error.span.start as usize;
        let start = self.text[..at].rfind('\n').map_or(0, |before| before + 1);
        let end = self.text[at..].find('\n').map_or(self.text.len(), |length| at + length);
        self.lines.push(start..end + 1);
        self.found.push(if self.found.len() < MAX_ERRORS {
            error
        } else {
            syntax_error(error.span, "too many syntax errors; the rest are not shown")
        });
        Reported
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.report(syntax_error(span, message))
    }

    pub fn hinted(&mut self, span: Span, message: impl Into<String>, hint: &str) -> Reported {
        self.report(syntax_error(span, message).hint(hint))
    }

    /// Reports that a limit was passed, unless one already was.
    pub fn limit(&mut self, limit: Limit, span: Span, message: String, hint: &str) -> Reported {
        if !std::mem::replace(&mut self.over_limit, true) {
            self.found.push(Diagnostic::over_limit(limit, span, message).hint(hint));
        }
        Reported
    }

    pub fn count_tokens(&mut self, tokens: &[Token]) -> Result<(), Reported> {
        let limit = self.limits.tokens;
        self.tokens += tokens.len();
        let Some(last) = tokens.last().filter(|_| self.tokens > limit) else { return Ok(()) };
        let message = format!("this file is too long: the limit is {limit} tokens");
        let hint = "`spawn` its entities in a loop";
        Err(self.limit(Limit::Tokens, self.span(last.start, last.end), message, hint))
    }

    pub fn too_deep(&mut self, span: Span) -> Reported {
        let nesting = self.limits.capped_nesting();
        let message = format!("this is nested too deeply: the limit is {nesting} levels");
        self.limit(Limit::Nesting, span, message, "move the inner parts into a `let` or a `fn`")
    }

    pub fn finish(mut self, diagnostics: &mut Vec<Diagnostic>) {
        let sorted = self.found.len().min(MAX_ERRORS);
        self.found[..sorted].shared_sort_by_key(|error| error.span.start);
        diagnostics.append(&mut self.found);
    }
}

pub fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("syntax", span, message)
}

/// A piece of the user's text, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((cut, _)) => format!("`{}...`", &text[..cut]),
        None => format!("`{text}`"),
    }
}
