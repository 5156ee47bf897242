//! What a trace is made of.

use crate::syntax::Span;
use crate::value::{EntityRef, Text, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub tick: i64,
    /// Its cause is the last event of this tick that is one less deep, if there is one.
    pub depth: u16,
    /// The code that did it. What the engine does of itself has none.
    pub span: Option<Span>,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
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
    Emit {
        entity: EntityRef,
        output: String,
        args: Vec<Value>,
    },
    Set {
        entity: EntityRef,
        key: String,
        old: Value,
        new: Value,
    },
    State {
        entity: EntityRef,
        old: String,
        new: String,
    },
    Spawn {
        entity: EntityRef,
        class: Text,
    },
    Remove {
        entity: EntityRef,
        class: Text,
    },
    Print(Text),
    Host {
        name: String,
        args: Vec<Value>,
    },
    /// `chain` starts at the code that faulted. A long one lacks `omitted` links in its middle.
    Fault {
        message: String,
        chain: Vec<Link>,
        omitted: usize,
    },
}

/// A handler or `fn` that was running.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub entity: String,
    /// Such as `Door.Opening.OnEnter`.
    pub function: String,
    pub span: Span,
}
