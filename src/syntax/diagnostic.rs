//! A diagnostic is data. Only the command and the language server render it.

pub use tickwire_vm::error::{DiagnosticKind, MapSite, Severity};

use super::Span;
use crate::limits::Limit;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub kind: DiagnosticKind,
    /// A word or two that names the kind, such as `dangling-target`.
    pub code: &'static str,
    /// A short fact. Advice goes in the hint.
    pub message: String,
    pub span: Span,
    pub hint: Option<String>,
    /// Other places that explain this one.
    pub notes: Vec<(Span, String)>,
    pub site: Option<Box<MapSite>>,
    /// The limit that was met, if it is one that can be changed.
    pub limit: Option<Limit>,
}

// Hundreds of places make one, so inlining these would only make a game larger.
impl Diagnostic {
    #[inline(never)]
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            severity: Severity::Error,
            kind: DiagnosticKind::Source,
            code,
            message,
            span,
            hint: None,
            notes: vec![],
            site: None,
            limit: None,
        }
    }

    pub fn over_limit(limit: Limit, span: Span, message: String) -> Self {
        Self { limit: Some(limit), ..Self::error("limit", span, message) }
    }

    #[inline(never)]
    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, span, message) }
    }

    #[inline(never)]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    #[inline(never)]
    pub fn maybe_hint(self, hint: Option<impl Into<String>>) -> Self {
        Self { hint: hint.map(Into::into), ..self }
    }

    /// What is built in has no place, and so gets no note.
    pub fn maybe_note(self, span: Option<Span>, text: &str) -> Self {
        match span {
            Some(span) => self.note(span, text),
            None => self,
        }
    }

    #[inline(never)]
    pub fn note(mut self, span: Span, text: impl Into<String>) -> Self {
        self.notes.push((span, text.into()));
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The code of every warning, which `@allow` and `--allow` can silence.
pub const WARNING_CODES: &[&str] = &[
    "bad-changevalue",
    "button-fires-twice",
    "button-jams",
    "cannot-work",
    "dangling-edit",
    "dangling-master",
    "dangling-name",
    "dangling-path",
    "dangling-target",
    "door-stays-shut",
    "duplicate-entity",
    "empty-name",
    "escaped-quote",
    "fgd-slip",
    "game-error",
    "hidden-flag",
    "ignored-key",
    "impossible-state",
    "junk-value",
    "killtarget-blocks-target",
    "light-style",
    "manager-builtin-key",
    "manager-over-16",
    "manager-self-target",
    "manager-use-type",
    "master-not-multisource",
    "missing-landmark",
    "multisource-stranger",
    "never-fills",
    "never-fired",
    "never-switched",
    "skill-gap",
    "sub-tick-time",
    "unknown-class",
    "unknown-key",
    "unknown-lint",
    "unreachable-state",
    "unset-global",
    "unused-fgd",
    "zero-delay-loop",
];

#[test]
fn the_manual_lists_every_code() {
    let manual = include_str!("../../docs/lints.md");
    let is_missing = |code: &&&str| !manual.contains(&format!("| `{code}` |"));
    assert_eq!(WARNING_CODES.iter().find(is_missing), None);
}
