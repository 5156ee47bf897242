//! Errors and warnings about a level's source, with their places.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::limits::Limit;
use crate::value::escape::one_line;

/// Whether something keeps a level from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The level runs, though perhaps not as it was meant to.
    Warning,
    /// The level does not run, or a command has failed.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// An error or a warning about a level's source. It prints as `door.wire:3:5: message (hint)`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// An error or a warning.
    pub severity: Severity,
    /// A word or two that names the kind, such as `type-mismatch`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// What might put it right.
    pub hint: Option<String>,
    /// Where it starts.
    pub location: Location,
    /// Just after its last character.
    pub end: Location,
    /// Other places that explain it.
    pub notes: Vec<(Location, String)>,
    /// The source at `location`, and then at each note. A mistake in a scenario's YAML has none.
    pub excerpts: Vec<Excerpt>,
    /// What it is about.
    pub kind: DiagnosticKind,
    /// The limit that was met, if it is one that can be changed.
    pub limit: Option<Limit>,
    /// For a finding in a map.
    pub site: Option<Box<MapSite>>,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(severity: Severity, code: &'static str, message: String, at: Location) -> Self {
        Self {
            severity,
            code,
            message,
            hint: None,
            end: at.clone(),
            location: at,
            notes: vec![],
            excerpts: vec![],
            kind: DiagnosticKind::Source,
            limit: None,
            site: None,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, one_line(&self.message))?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({})", one_line(hint)))
    }
}

/// A place in a level's source. It prints as `door.wire:3:5`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// A path, or the name of a library.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Location {
    #[doc(hidden)]
    pub fn new(file: String, line: usize, column: usize) -> Self {
        Self { file, line, column }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", one_line(&self.file), self.line, self.column)
    }
}

/// What went wrong, as far as that decides how it is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    /// The text of a level or a command. The hint is advice.
    Source,
    /// A file cannot be read or written.
    File,
    /// A condition is false. Here and below, the hint is evidence.
    Unmet,
    Fault,
    Invariant,
}

/// The entity and pair that a finding in a map is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapSite {
    /// The entity's index in the file.
    pub entity: usize,
    pub classname: String,
    pub key: String,
    pub value: String,
}

/// A piece of a source file, to be quoted.
#[derive(Clone, PartialEq, Eq)]
pub struct Excerpt(#[doc(hidden)] pub Arc<str>, #[doc(hidden)] pub Range<usize>);

impl Excerpt {
    /// How many bytes of a very long line or piece are quoted, on either side of its start.
    const REACH: usize = 600;

    /// What comes before it on its first line, the piece, and what follows on its last line.
    pub fn parts(&self) -> [&str; 3] {
        let Self(text, piece) = self;
        let start = text.floor_char_boundary(piece.start);
        let before = &text[text.floor_char_boundary(start.saturating_sub(Self::REACH))..start];
        let rest = &text[start..text.floor_char_boundary(start + Self::REACH)];
        let piece = rest[..rest.floor_char_boundary(piece.len())].trim_end();
        let after = rest[piece.len()..].split(['\r', '\n']).next().unwrap_or_default();
        [before.rsplit('\n').next().unwrap_or_default(), piece, after]
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().fmt(f)
    }
}
