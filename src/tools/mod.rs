//! What the `tickwire` command can do, for a game or an editor to call. It needs the feature `tools`.
//!
//! | To | Use |
//! |---|---|
//! | Find errors and wiring mistakes | [`CheckedLevel::diagnostics`] |
//! | Draw the wiring or a state machine | [`CheckedLevel::wiring`], [`CheckedLevel::states`] |
//! | Draw the floor plan | [`Level::floor_plan`](crate::Level::floor_plan) |
//! | Play, stop, rewind and ask why | [`Debugger`] |
//! | Run a scenario | [`test()`] |
//! | Prove that there is no softlock | [`verify()`] |
//! | Lay out source | [`format()`] |
//!
//! All results are data. Nothing here prints, reads a clock or writes a file, and files are read
//! only through the [`FileSystem`](crate::FileSystem) that is passed.

mod check;
mod debugger;
mod output;
mod scenario;
pub mod search;

pub use check::{Graph, format};
pub use debugger::Debugger;
pub use output::{Output, Stop, Traced};
pub use scenario::{TestResult, test};
#[doc(inline)]
pub use search::verify;

pub use crate::build::CheckedLevel;
