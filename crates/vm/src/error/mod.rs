//! What can go wrong, as data that needs no level to be read. These are the library's errors. They
//! stand here since converting a [`Value`](crate::value::Value) gives one.

mod save;

use std::path::PathBuf;
use std::{fmt, io};

pub use save::{SAVE_VERSION, SaveError};

use crate::value::escape::one_line;

/// Why a call did nothing. What goes wrong in a level's own code is no error, but an
/// [`EventKind::Fault`](crate::runtime::EventKind::Fault).
///
/// It prints without control characters.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The level's file could not be read.
    Unreadable {
        /// As it was given.
        path: PathBuf,
        /// What the file system said.
        cause: io::Error,
    },
    /// The level has these errors, in the order of its source.
    Invalid(Vec<Diagnostic>),
    /// One of the `Options` does not fit the level.
    Options(String),
    /// A `host fn` is missing, or is supplied with another signature.
    Host(String),
    /// There is no such entity, key, flag, input or action.
    NotFound(String),
    /// A value has the wrong type, or is beyond a limit.
    Value(String),
    /// A save could not be made or restored, or a snapshot is of another level.
    Save(SaveError),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable { path, .. } => {
                write!(f, "cannot read {}", one_line(&path.to_string_lossy()))
            }
            Self::Invalid(errors) => {
                f.write_str(&Vec::from_iter(errors.iter().map(Diagnostic::to_string)).join("\n"))
            }
            Self::Options(why) | Self::Host(why) | Self::NotFound(why) | Self::Value(why) => {
                f.write_str(&one_line(why))
            }
            Self::Save(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Unreadable { cause, .. } = self { Some(cause) } else { None }
    }
}

impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        Self::Save(error)
    }
}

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
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(severity: Severity, code: &'static str, message: String, at: Location) -> Self {
        Self { severity, code, message, hint: None, end: at.clone(), location: at, notes: vec![] }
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
