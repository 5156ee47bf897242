//! What a trace is made of.

use crate::limits::Limit;
use crate::program::FnKind;
use crate::span::Span;
use crate::value::{EntityRef, Text, Value};

/// Something that has happened in a level: one line of its trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The load is tick 0.
    pub tick: i64,
    /// Its cause is the last event of this tick that is one less deep, if there is one.
    pub depth: u16,
    /// The code that did it. What the engine does of itself has none.
    #[doc(hidden)]
    pub span: Option<Span>,
    /// What it was.
    pub kind: EventKind,
}

impl Event {
    /// One that no code of the level's has caused.
    #[doc(hidden)]
    pub fn fault(tick: i64, kind: FaultKind, message: String) -> Self {
        let kind = EventKind::Fault { kind, message, chain: vec![], omitted: 0 };
        Self { tick, depth: 0, span: None, kind }
    }
}

/// An entity that has been removed keeps its last name in these.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// A fire has been delivered to `matches`, which may be empty. The host's has no `caller`.
    #[non_exhaustive]
    Fire {
        /// The name as fired, or the entity's label.
        target: Text,
        by_name: bool,
        input: String,
        args: Vec<Value>,
        caller: Option<EntityRef>,
        activator: Option<EntityRef>,
        matches: Vec<EntityRef>,
    },
    /// An entity has emitted an output.
    #[non_exhaustive]
    Emit { entity: EntityRef, output: String, args: Vec<Value> },
    /// A key has changed. A flag is a key of `world`.
    #[non_exhaustive]
    Set { entity: EntityRef, key: String, old: Value, new: Value },
    /// An entity has changed its state. Both are paths, such as `Fall.Bounce`.
    #[non_exhaustive]
    State { entity: EntityRef, old: String, new: String },
    /// An entity has been spawned.
    #[non_exhaustive]
    Spawn { entity: EntityRef, class: Text },
    /// An entity is being removed.
    #[non_exhaustive]
    Remove { entity: EntityRef, class: Text },
    /// What `print` has printed.
    Print(Text),
    /// The level has called a `host fn`.
    #[non_exhaustive]
    Host { name: String, args: Vec<Value> },
    /// A handler has failed, and the level goes on. `chain` starts at the code that faulted. A long
    /// one lacks `omitted` links in its middle.
    #[non_exhaustive]
    Fault { kind: FaultKind, message: String, chain: Vec<Link>, omitted: usize },
}

/// What caused a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The code could not go on, as after a division by zero or a failed `assert`.
    Code,
    /// The level has met this limit.
    Limit(Limit),
    /// This tick has had so many faults that no more of them are reported.
    Flood,
}

/// A handler or `fn` that was running.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The label of its `self`.
    pub entity: String,
    /// Such as `Door.Opening.OnEnter`.
    pub function: String,
    #[doc(hidden)]
    pub kind: FnKind,
    #[doc(hidden)]
    pub span: Span,
}
