//! Who hears an entity's outputs, besides its own class.

use super::entities::Handle;
use super::roster::Roster;
use crate::program::{FnId, InputId, OutputId, Pc, ReactionId};

#[derive(Clone, Debug, Default)]
pub struct Wiring {
    /// In the order of their reactions.
    pub audiences: Vec<Audience>,
    /// In the order made.
    pub wires: Vec<Wire>,
}

/// The entities that listen with one reaction.
#[derive(Clone, Debug)]
pub struct Audience {
    pub reaction: ReactionId,
    pub output: OutputId,
    pub listeners: Roster,
}

/// A wire made at run time.
#[derive(Clone, Debug)]
pub struct Wire {
    pub serial: u64,
    pub output: OutputId,
    pub input: InputId,
    /// An entity's handle, or a name.
    pub target: u64,
    pub by_name: bool,
    pub delay: i64,
    /// How many more times it fires, if that is limited.
    pub left: Option<i64>,
    /// Just after the instruction that made it.
    pub pc: Pc,
    pub closure: Option<Box<Closure>>,
}

/// The code of a wire that has a guard or arguments.
#[derive(Clone, Debug)]
pub struct Closure {
    pub function: FnId,
    pub maker: Handle,
    /// Its parameters after the output's. They are owned.
    pub slots: Vec<u64>,
}

impl Closure {
    /// What it counts for in the heap.
    pub fn charge(&self) -> usize {
        self.slots.len().saturating_sub(crate::limits::UNCOUNTED_SLOTS) * 8
    }
}

impl Wiring {
    #[inline]
    pub fn hears(&self, output: OutputId) -> bool {
        self.wires.iter().any(|wire| wire.output == output)
            || self.audiences.iter().any(|audience| audience.output == output)
    }

    pub fn audience(&mut self, reaction: ReactionId, output: OutputId) -> &mut Audience {
        let found = self.audiences.binary_search_by_key(&reaction, |audience| audience.reaction);
        let at = found.unwrap_or_else(|at| {
            self.audiences.insert(at, Audience { reaction, output, listeners: Roster::default() });
            at
        });
        &mut self.audiences[at]
    }
}
