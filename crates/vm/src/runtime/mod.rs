//! The world, and the machine that runs a program on it.
//!
//! A [`World`]'s fields are private. A [`Driver`] runs it, its own methods read it (`view`, `keys`
//! and `inspect`), and a [`Builder`] puts one together by hand.

mod answers;
mod arena;
mod builder;
mod conditions;
mod dirty;
mod driver;
mod entities;
mod entity_set;
mod equal;
mod event;
mod export;
mod fault;
mod heap;
mod import;
mod inspect;
mod keys;
mod maps;
mod names;
mod observer;
mod random;
mod routes;
pub mod snapshot;
mod space;
mod tickers;
mod timers;
pub mod trace;
mod view;
mod vm;
mod wiring;
mod world;

pub use answers::Answer;
pub use builder::Builder;
pub use driver::{Call, Driver, Target};
pub use entities::Handle;
pub use event::{Event, EventKind, FaultKind, Link};
pub use fault::Fault;
pub use inspect::{Choice, FrameInfo, Pending, PendingKind, WireInfo};
pub use names::NameId;
pub use observer::{Cause, Draw, Observer};
pub use random::Generator;
pub use timers::{Message, Receiver, TimerKind, TimerState};
pub use view::Counters;
pub use vm::{BYTES_PER_STEP, Budget, Outcome, Task};
pub use wiring::{Closure, Wire};
pub use world::World;
