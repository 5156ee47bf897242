//! Saved games, and through them reload. docs/saves.md describes the format.
//!
//! A save holds no index, offset or register. It names all that it mentions as the source does,
//! so it can be restored into an edited level, and by a later release.

mod capture;
mod code;
mod counters;
mod datum;
mod encode;
mod error;
mod file;
mod fingerprint;
mod first_values;
mod format;
mod labels;
mod placement;
mod prompt;
mod restore;
#[cfg(test)]
mod tests;

pub use error::SaveError;
pub use format::Save;
pub use restore::Restored;
