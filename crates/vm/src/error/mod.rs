//! What can go wrong, as data that needs no level to be read. These are the library's errors. They
//! stand here since converting a [`Value`](crate::value::Value) gives one.

mod diagnostic;
mod save;

use std::path::PathBuf;
use std::{fmt, io};

pub use diagnostic::{Diagnostic, DiagnosticKind, Excerpt, Location, MapSite, Severity};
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
    /// The level has errors that would quote this file, which a scenario names outside its own
    /// folder and the roots.
    Foreign(PathBuf),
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
            Self::Foreign(file) => write!(
                f,
                "the level has errors, which are not shown since {} is outside the scenario's folder",
                one_line(&file.to_string_lossy())
            ),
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
