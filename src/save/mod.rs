//! Saved games, and through them reload. docs/saves.md describes the format.
//!
//! A save holds no index, offset or register. It names all that it mentions by its path in the
//! source, so it can be restored into an edited level, and by a later release.

mod campaign;
mod capture;
mod code;
mod counters;
mod datum;
mod encode;
mod file;
mod fingerprint;
mod first_values;
mod format;
mod labels;
mod placement;
mod prompt;
#[cfg(feature = "tools")]
mod redeclare;
mod restore;
#[cfg(test)]
mod tests;
mod v1;

pub use fingerprint::hash_bytes;
pub use format::Save;
#[cfg(feature = "tools")]
pub use placement::set_up;
pub use restore::Restored;
pub use tickwire_vm::error::SaveError;

use crate::runtime::trace::clip;
use crate::value::escape::one_line;

/// Text from a save, cut to a length that suits a message.
fn shorten(text: &str) -> String {
    one_line(&clip(text.into(), 200)).into_owned()
}
