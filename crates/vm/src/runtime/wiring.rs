//! Who hears an entity's outputs, besides its own class.

use super::entity_set::EntitySet;
use super::ids::Handle;
use crate::program::{FnId, InputId, OutputId, Pc, ReactionId};
use crate::value::TypeId;

#[derive(Clone, Debug, Default)]
pub struct Wiring {
    /// In the order of their reactions.
    pub groups: Vec<ListenerGroup>,
    /// In the order made.
    pub wires: Vec<Wire>,
}

/// The entities that listen with one reaction.
#[derive(Clone, Debug)]
pub struct ListenerGroup {
    pub reaction: ReactionId,
    pub output: OutputId,
    pub listeners: EntitySet,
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

impl Wire {
    pub fn target_type(&self) -> TypeId {
        if self.by_name { TypeId::TARGET } else { TypeId::ENTITY }
    }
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
            || self.groups.iter().any(|group| group.output == output)
    }

    pub fn group(&mut self, reaction: ReactionId, output: OutputId) -> &mut ListenerGroup {
        let found = self.groups.binary_search_by_key(&reaction, |group| group.reaction);
        let at = found.unwrap_or_else(|at| {
            self.groups
                .insert(at, ListenerGroup { reaction, output, listeners: EntitySet::default() });
            at
        });
        &mut self.groups[at]
    }
}
