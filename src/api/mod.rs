//! The public interface, for games. All of it stays supported, so it is small.

mod diagnostics;
mod fire;
mod host;
mod level;
mod persist;
mod simulation;
#[cfg(test)]
mod tests;

#[cfg(feature = "tools")]
pub use diagnostics::{locate, located};
pub use fire::Fire;
pub use host::{Call, Host};
pub use level::{Level, Options};
pub use persist::{IfChanged, Snapshot};
pub use simulation::Simulation;
pub use tickwire_vm::error::{Diagnostic, Error, Location, Severity};

pub type Result<T = ()> = std::result::Result<T, Error>;
