//! The language server.
//!
//! It keeps no incremental state: an edit loads and checks the level afresh, over the editor's
//! unsaved text, which takes milliseconds.

mod analysis;
mod builtins;
mod capabilities;
mod completion;
mod declaration;
mod diagnostics;
mod navigation;
mod outline;
mod position;
mod project;
mod rename;
mod requests;
mod server;
mod transport;
mod workspace;

pub use server::serve;
