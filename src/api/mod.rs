//! The public interface, for games. All of it stays supported, so it is small.

mod convert;
mod error;
mod fire;
mod host;
mod level;
mod persist;
mod simulation;
#[cfg(test)]
mod tests;

pub use error::{Diagnostic, Error, Location};
pub use fire::Fire;
pub use host::{Call, Host};
pub use level::{Level, Options};
pub use persist::{IfChanged, Snapshot};
pub use simulation::Simulation;

type Result<T = ()> = std::result::Result<T, Error>;
