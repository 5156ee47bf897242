//! The public interface, for games. All of it stays supported, so it is small.

mod diagnostics;
mod fire;
mod host;
mod key;
mod level;
#[cfg(feature = "live")]
mod live;
mod persist;
mod record;
mod simulation;
#[cfg(test)]
mod tests;

#[cfg(feature = "tools")]
pub use diagnostics::{locate, locate_all};
pub use fire::Fire;
pub use host::{Body, Call, Failure, Host, Queue};
#[cfg(feature = "tools")]
pub use host::{Bridge, supplier};
pub use key::Key;
pub use level::{Level, Options};
pub use persist::{IfChanged, Snapshot};
pub use simulation::Simulation;
pub use tickwire_vm::error::{
    Diagnostic, DiagnosticKind, Error, Excerpt, Location, MapSite, Severity,
};

pub type Result<T = ()> = std::result::Result<T, Error>;
