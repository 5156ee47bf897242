//! The world, and the machine that runs a program on it.

mod answers;
mod arena;
mod conditions;
mod dirty;
pub mod entities;
mod equal;
mod event;
mod export;
pub mod fault;
mod heap;
mod import;
mod inspect;
mod keys;
pub mod maps;
pub mod names;
mod observer;
pub mod random;
mod roster;
mod routes;
#[cfg(feature = "cli")]
pub mod snapshot;
mod space;
#[cfg(test)]
pub mod tests;
mod tickers;
pub mod timers;
pub mod vm;
pub mod wiring;
mod world;

pub use answers::Answer;
pub use entities::Handle;
pub use event::{Event, EventKind, FaultKind, Link};
pub use inspect::{Choice, FrameInfo, Pending, PendingKind, WireInfo};
pub use observer::{Cause, Draw, Observer};
pub use vm::Outcome;
pub use world::World;
