//! The world, and the machine that runs a program on it.
//!
//! A [`World`]'s fields are private. A [`Driver`] runs it, its own methods read it (`view`, `keys`
//! and `inspect`), and a [`Builder`] puts one together by hand.
//!
//! The modules form layers. Each imports only those that are named before it:
//!
//! 1. `ids`, `event`, `arena`, `answers`, `random` and `space`.
//! 2. `fault`, `budget`, `heap`, `maps`, `tickers`, `entity_set`, `wiring` and `routes`.
//! 3. `entities`, `names`, `timers`, `conditions`, `frame` and `plain`.
//! 4. `world`, which is made of all these, and the modules that read one.
//! 5. `vm`, and then `driver`, `builder` and `snapshot`.

mod answers;
mod arena;
mod budget;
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
mod frame;
mod heap;
mod history;
mod ids;
mod import;
mod inspect;
mod keys;
mod maps;
mod names;
mod observer;
mod plain;
mod random;
mod readers;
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
pub use budget::{BYTES_PER_STEP, Budget};
pub use builder::Builder;
pub use driver::{Call, Driver, Target};
pub use event::{Event, EventKind, FaultKind, Link};
pub use fault::Fault;
pub use frame::{PartStep, Task};
pub use ids::{Handle, NameId};
pub use inspect::{Choice, FrameInfo, Pending, PendingKind, WireInfo};

pub use observer::{Cause, Collector, Observer};
pub use plain::{PlainCall, PlainKey, Shortcut};
pub use random::{Draw, Generator};
pub use timers::{Message, Receiver, TimerKind, TimerState};
pub use view::Counters;
pub use vm::Outcome;
pub use wiring::{Closure, Wire};
pub use world::World;
