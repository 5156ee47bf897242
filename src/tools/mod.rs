//! What the `tickwire` command can do, for a game or an editor to call. It needs the feature `tools`.
//!
//! | To | Use |
//! |---|---|
//! | Find errors and wiring mistakes | [`CheckedLevel::diagnostics`] |
//! | Find what a folder's maps get wrong about one another | [`FolderLints`] |
//! | Draw the wiring or a state machine | [`CheckedLevel::wiring`], [`CheckedLevel::states`] |
//! | Draw the floor plan | [`Level::floor_plan`](crate::Level::floor_plan) |
//! | Play, stop, rewind and ask why | [`Debugger`], or [`session::Session`] for results as they come |
//! | Play a game's recording | [`Replay`], [`Debugger::replay`] |
//! | Run a scenario | [`test()`], or [`scenario::Scenario`] for more control and coverage |
//! | Prove that there is no softlock | [`verify()`] |
//! | Find the way through a map, and its traps | [`route::route`] |
//! | Ask whether a game can still be won, and how | [`search::solve`] |
//! | Lay out source | [`format()`] |
//! | Go between a map and Wire | [`CheckedLevel::import`], [`CheckedLevel::export`] |
//! | Compile a level's logic to a game's own entities | [`build()`] |
//! | Make a reference page | [`reference()`] |
//!
//! All results are data. Nothing here prints, reads a clock or writes a file, and files are read
//! only through the [`FileSystem`](crate::FileSystem) that is passed.

mod building;
mod check;
mod convert;
mod debugger;
mod output;
pub mod route;
pub mod scenario;
pub mod search;

pub use building::{Built, build};
pub use check::{Graph, format, format_named};
pub use convert::{Converted, reference};
pub use debugger::{Debugger, Page};
pub use output::{Output, Traced};
#[doc(inline)]
pub use scenario::{TestResult, test};
#[doc(inline)]
pub use search::verify;

pub use crate::build::{BuildConfig, CheckedLevel};
pub use crate::lint::{FolderLints, FolderReport};
pub use crate::load::library::main_names as libraries;
pub use crate::replay::Replay;
pub use crate::session::Stop;
pub use crate::stock::{PieceCost, Searched, Summary};
pub use crate::syntax::WARNING_CODES;

/// A running level that gives its results as they come, as `tickwire run` and `repl` do.
pub mod session {
    pub use crate::runtime::trace::brief;
    #[cfg(feature = "cli")]
    pub use crate::session::Motion;
    pub use crate::session::{
        Completion, Console, Destination, Failures, Files, NoConsole, Open, Script, Session,
        Settings,
    };
}
