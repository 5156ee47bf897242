//! Game level logic as text: the Wire language and its deterministic virtual machine, for a game
//! to embed.
//!
//! Compile a [`Level`], give it a [`Host`], and drive the [`Simulation`] from your own loop.
//!
//! ```
//! use tickwire::{Fire, Host, Level, Options, Simulation};
//!
//! let source = r#"
//!     use std.logic
//!     host fn sound(name: string)
//!     entity gate: Door { travel = 3t; OnOpened { sound("creak") } }
//! "#;
//! let level = Level::from_text(source, &Options::default())?;
//! let host = Host::new(Vec::<String>::new()).function("sound(name: string)", |heard, call| {
//!     heard.push(call.arg(0)?);
//!     Ok(())
//! });
//!
//! let mut simulation = Simulation::start(&level, host)?;
//! let gate = simulation.entity("gate")?;
//! simulation.fire(Fire::new(&gate, "Open"))?;
//! while simulation.state(&gate)? != "Opened" {
//!     simulation.tick();
//! }
//! assert_eq!(simulation.now(), 3);
//! assert_eq!(simulation.game(), &["creak"]);
//! # Ok::<(), tickwire::Error>(())
//! ```
//!
//! The library never prints or exits, and no level or save can make it panic. [`Limits`] bound the
//! time and memory that one may take, and a [`FileSystem`] says what it may read.
//!
//! Turn off the default feature, `cli`, to leave out the `tickwire` command and its dependencies.
//! The feature `tools` brings back the lints, the debugger, scenarios and `verify`, as the module
//! `tools`. The feature `live` lets a debugger into the running game.

use tickwire_vm::{id, limits, program, runtime, value};

mod api;
mod build;
mod check;
mod compile;
mod lint;
mod load;
mod maps;
mod replay;
mod save;
mod syntax;

pub use api::{
    Call, Diagnostic, DiagnosticKind, Error, Excerpt, Fire, Host, IfChanged, Key, Level, Location,
    MapSite, Options, Severity, Simulation, Snapshot,
};
pub use limits::{Limit, Limits};
pub use load::{Disk, FileSystem, NoFiles};
pub use maps::{Game, Mode};
pub use runtime::{Event, EventKind, FaultKind, Link};
pub use save::SaveError;
pub use value::{EntityRef, Shape, Text, Value, Vec3};

/// For the bindings, whose frequent calls cannot afford a [`Value`]. It may change in any release.
#[doc(hidden)]
pub mod plain {
    pub use crate::api::{Body, Failure, Queue};
    pub use crate::runtime::{PlainCall, Shortcut};
    pub use crate::value::Plain;
}

#[cfg(feature = "tools")]
mod convert;
#[cfg(feature = "tools")]
mod digraph;
#[cfg(feature = "tools")]
mod flow;
#[cfg(feature = "tools")]
mod fmt;
#[cfg(feature = "tools")]
mod graph;
#[cfg(feature = "tools")]
mod reference;
#[cfg(feature = "tools")]
mod scenario;
#[cfg(feature = "tools")]
mod session;
#[cfg(feature = "tools")]
mod stock;
#[cfg(feature = "tools")]
pub mod tools;
#[cfg(feature = "tools")]
mod unmodelled;
#[cfg(feature = "tools")]
mod verify;

#[cfg(feature = "live")]
mod live;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(all(any(fuzzing, test), feature = "cli"))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod watch;
#[cfg(feature = "cli")]
mod write;

/// The Rust in the manual runs as tests.
#[cfg(all(doctest, feature = "tools"))]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/limits.md")]
#[doc = include_str!("../docs/recordings.md")]
#[cfg_attr(feature = "live", doc = include_str!("../docs/live.md"))]
struct Manual;

#[cfg(test)]
mod tests;
