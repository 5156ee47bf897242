//! Source text to syntax tree, and the diagnostics that point back into it.
//!
//! `lexer` cuts the text into tokens, `brackets` balances them, `lines` decides which line breaks
//! end a statement, `stream` hands the result to the pest grammar, and `build` makes the tree.

pub mod ast;
mod brackets;
mod build;
mod diagnostic;
mod errors;
#[cfg(feature = "tools")]
mod excerpt;
mod lexer;
mod lines;
#[cfg(test)]
pub mod mutate;
mod parse;
#[cfg(feature = "tools")]
mod snippet;
mod source;
mod stream;
mod suggest;
#[cfg(test)]
mod tests;
mod token;

#[cfg(feature = "tools")]
pub use diagnostic::DiagnosticKind;
pub use diagnostic::{Diagnostic, MapSite, Severity, WARNING_CODES};
#[cfg(feature = "tools")]
pub use excerpt::{on_one_line, without_comments};
#[cfg(feature = "tools")]
pub use lines::goes_on;

pub use parse::{exits, parse_and_count, parse_expr, parse_file, tokenize};
#[cfg(feature = "tools")]
pub use snippet::{is_incomplete, operand_starts, parse_snippet};
pub use source::{FileId, FileKind, PROMPT, SourceFile, Sources, Span};
pub use suggest::{did_you_mean, suggest};
#[cfg(feature = "tools")]
pub use token::STATEMENT_WORDS;
pub use token::{Bracket, CONTEXT_WORDS, Token, TokenKind, is_name};
#[cfg(feature = "cli")]
pub use token::{DECLARATION_WORDS, continues_word};

/// Runs one level of a recursive pass over a tree, on a fresh stack if this one is nearly used up.
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
