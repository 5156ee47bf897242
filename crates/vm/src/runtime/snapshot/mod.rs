//! A world between two steps, as a row of numbers, and back.
//!
//! Two worlds with the same future, as far as a [`Plan`] cares, give the same row: timers count from
//! now, entities are numbered by their place in it, and strings and lists go by their contents.

mod decode;
mod encode;
mod pieces;
mod plan;
mod pool;
mod uses;

pub use decode::Decoder;
pub use encode::Encoder;
pub use pieces::{Layout, Pieces, Timed, head, piece};
pub use plan::{Clock, EntityCells, KeptKey, Local, Origin, Part, Plan, Recipient, UsedRoles};
pub use pool::Pool;
pub use uses::{Job, Tracker, Use};

use super::timers::TimerKind;

/// The cells about the whole world. After them come those of each placed entity that is kept,
/// whether it exists or not, and then those of each spawned one. An entity's first cell holds its
/// state, its second what it waits for and who hears it, and the rest its keys.
pub mod cell {
    /// Which entities have been spawned.
    pub const SPAWNED: usize = 0;
    pub const FIRES: usize = 1;
    pub const SPACE: usize = 2;
    pub const NOW: usize = 3;
    /// Whether a `reenter()` is pending, and the next id.
    pub const LEVEL: usize = 4;
    pub const FIRST_ENTITY: usize = 5;

    /// These count from an entity's first cell.
    pub const STATE: usize = 0;
    pub const ACTIVITY: usize = 1;
    pub const FIRST_KEY: usize = 2;
}

/// A kind is written as its place in this list.
const TIMER_KINDS: [TimerKind; 4] =
    [TimerKind::Wait, TimerKind::Until, TimerKind::Every, TimerKind::When];
