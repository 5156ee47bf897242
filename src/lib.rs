//! Game level logic as text.

// Much of the front end serves tools that only the command has.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod check;
mod compile;
mod id;
mod level;
mod limits;
mod load;
mod maps;
mod program;
mod runtime;
mod save;
mod syntax;
mod value;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod convert;
#[cfg(feature = "cli")]
mod fmt;
#[cfg(all(any(fuzzing, test), feature = "cli"))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "cli")]
mod graph;
#[cfg(feature = "cli")]
mod lint;
#[cfg(feature = "cli")]
mod lsp;
#[cfg(feature = "cli")]
mod reference;
#[cfg(feature = "cli")]
mod scenario;
#[cfg(feature = "cli")]
mod session;
#[cfg(feature = "cli")]
mod verify;

#[cfg(all(test, feature = "cli"))]
mod tests;
