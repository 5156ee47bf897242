//! How a subcommand ends.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use crate::tools::session::Failures;
use crate::{Diagnostic, Error};

pub const HELP: &str = "\
Exit status:
  0  fine
  1  an error in the level, a fault, a failed expectation, a broken invariant, a violated goal
     or an unfinishable map
  2  a wrong call or an unreadable file
  3  `verify` or `route` could not decide";

pub type Outcome<T = Status> = Result<T, Failure>;

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Fine = 0,
    Failed = 1,
    WrongCall = 2,
    Undecided = 3,
}

impl Status {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Fine }
    }
}

impl From<Failures> for Status {
    fn from(failures: Failures) -> Self {
        if failures.has_file_error { Self::WrongCall } else { Self::failed_if(failures.is_any()) }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Why a subcommand stopped early.
#[derive(Debug)]
pub enum Failure {
    /// It is printed after `error: `.
    Message(Status, String),
    /// They are printed with their source lines.
    Source(Status, Vec<Diagnostic>),
}

impl Failure {
    /// A wrong call, or a file that cannot be read or written.
    pub fn wrong_call(message: impl Display) -> Self {
        Self::Message(Status::WrongCall, message.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(errors) if errors.iter().all(|one| one.excerpts.is_empty()) => {
                Self::Message(
                    Status::Failed,
                    errors
                        .iter()
                        .map(|Diagnostic { location: at, message, .. }| {
                            format!("{}:{}: {message}", at.file, at.line)
                        })
                        .collect(),
                )
            }
            Error::Invalid(errors) => Self::Source(Status::Failed, errors),
            Error::Unreadable { path, cause } => super::files::cannot("read", &path, &cause),
            Error::Foreign(_) => {
                Self::Message(Status::Failed, format!("{error}; `--root FOLDER` allows another"))
            }
            _ => Self::wrong_call(error),
        }
    }
}

/// For writes to [`super::Output`]. Files go through [`super::files`], which names them.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::wrong_call(format_args!("cannot write the output: {error}"))
    }
}
