//! Source text to syntax tree, and the diagnostics that point back into it.

pub mod ast;
mod diagnostic;
mod source;

pub use diagnostic::{Diagnostic, MapSite, Severity};
pub use source::{FileId, FileKind, SourceFile, Sources, Span};
