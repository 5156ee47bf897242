//! The command language, history, breakpoints and `why`.

mod command;
mod recipe;

pub use command::Script;
pub use recipe::{Draft, Recipe};
