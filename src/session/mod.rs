//! The command language, history, breakpoints and `why`.

mod command;

pub use command::Script;
