//! The world, and the machine that runs a program on it.

mod conditions;
mod convert;
mod entities;
mod event;
mod fault;
mod heap;
mod inspect;
mod keys;
mod maps;
mod names;
mod observer;
mod random;
mod roster;
mod space;
#[cfg(test)]
pub mod tests;
mod tickers;
mod timers;
mod vm;
mod wiring;
mod world;

pub use entities::Handle;
pub use event::{Event, EventKind, Link};
pub use inspect::{Choice, FrameInfo, Pending, PendingKind, WireInfo};
pub use observer::{Cause, Draw, Observer};
pub use vm::{OVERRUN, Outcome};
pub use world::World;
