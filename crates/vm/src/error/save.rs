//! The errors of saves, and their messages.

use std::fmt;

use crate::value::escape::one_line;

/// The version of the format that this release writes.
pub const SAVE_VERSION: u64 = 2;

/// Why a save could not be made, read or restored. The running level is as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveError {
    /// The bytes are something other than a save.
    NotASave,
    /// The save ends too early.
    CutShort,
    /// A later release wrote it, in this version of the format.
    Newer(u64),
    /// It is a save of the level with this name, which has little in common with this one.
    OtherLevel(String),
    /// It contradicts itself or its level, in this way.
    Damaged(String),
    /// It goes beyond this one of the [`Limits`](crate::limits::Limits).
    TooLarge(String),
    /// These handlers were waiting, and their code has changed. A forced restore drops them.
    Changed(Vec<String>),
    /// The level stands at a breakpoint, in the middle of a tick.
    MidTick,
}

/// A message lists no more handlers than this.
const LISTED: usize = 10;

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::NotASave => "this is not a Tickwire save".into(),
            Self::CutShort => "this save is cut short".into(),
            Self::Newer(version) => format!(
                "this save is from a newer Tickwire: it has version {version}, and this release \
                 reads up to version {SAVE_VERSION}"
            ),
            Self::OtherLevel(name) => format!("this save is of another level, {name}"),
            Self::Damaged(how) => format!("this save is damaged: {how}"),
            Self::TooLarge(limit) => format!("this save is too large: {limit}"),
            Self::Changed(handlers) => {
                let listed = handlers[..handlers.len().min(LISTED)].join("; ");
                let more = match handlers.len().saturating_sub(LISTED) {
                    0 => String::new(),
                    more => format!("; and {more} more"),
                };
                format!("code has changed while it was waiting: {listed}{more}")
            }
            Self::MidTick => "the level stands in the middle of a tick".into(),
        };
        f.write_str(&one_line(&text))
    }
}

impl std::error::Error for SaveError {}
