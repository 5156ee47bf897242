//! What is running, and what must run next: the frames on the stack, and the tasks on the agenda.

use super::ids::{Handle, NameId};
use super::space::Overlap;
use super::timers::Receiver;
use crate::program::{InputId, Op, OutputId, Pc, PlacedId, Reg, VtableId};
use crate::value::{ClassId, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// A `fn` or a `super`, which belongs to the handler below.
    Call,
    Handler,
    /// It runs the tasks above its mark, one by one. Its registers are their arguments.
    Batch,
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub this: Handle,
    pub caller: Handle,
    pub activator: Handle,
    /// The next instruction.
    pub pc: Pc,
    /// Where its registers start in the stack.
    pub base: u32,
    /// Where the keys of `this` start in the arena.
    pub keys: u32,
    /// For a batch: the length of the agenda without its tasks. For the code of a wire: the low
    /// bits of the wire's number.
    pub mark: u32,
    /// For a batch: the tuple in its registers.
    pub args: TypeId,
    /// How many fires, emits and changes of state led here without a delay.
    pub depth: u16,
    pub kind: FrameKind,
    /// Whether the run paused before `pc`, rather than in the instruction before it.
    pub is_interrupted: bool,
    /// For the batch of an output.
    pub cursor: WireCursor,
}

/// The part of `this`'s run-time wires that an emit has yet to look at.
#[derive(Clone, Copy, Debug, Default)]
pub struct WireCursor {
    pub output: OutputId,
    /// The number of its extra.
    pub source: u32,
    pub next: u32,
    pub end: u32,
}

impl Frame {
    #[inline(always)]
    pub fn new(
        kind: FrameKind,
        pc: Pc,
        (base, keys): (u32, u32),
        roles: Roles,
        depth: u16,
    ) -> Self {
        let Roles { this, caller, activator } = roles;

        Self {
            this,
            caller,
            activator,
            pc,
            base,
            keys,
            mark: 0,
            args: TypeId::NO_PARAMS,
            depth,
            kind,
            is_interrupted: false,
            cursor: WireCursor::default(),
        }
    }

    /// A batch that is about no entity, whose tasks are those above `mark`.
    #[inline(always)]
    pub fn root(pc: Pc, base: u32, mark: usize) -> Self {
        let roles = Roles { this: Handle::NONE, ..Roles::alone(Handle::WORLD) };
        Self { mark: mark as u32, ..Self::new(FrameKind::Batch, pc, (base, 0), roles, 0) }
    }

    /// The frame of a call from this one, on the entity whose keys start at `keys`.
    #[inline(always)]
    pub fn callee(&self, (this, keys): (Handle, u32), args: Reg, pc: Pc) -> Self {
        let roles = self.roles().passed_to(this);
        Self::new(FrameKind::Call, pc, (self.base + u32::from(args), keys), roles, self.depth)
    }

    /// Makes it the frame of another handler.
    #[inline(always)]
    pub fn reuse_for(&mut self, roles: Roles, keys: u32, depth: u16) {
        (self.this, self.caller, self.activator) = (roles.this, roles.caller, roles.activator);
        (self.keys, self.depth) = (keys, depth);
    }

    /// The instruction that it is in, or is paused at.
    #[inline]
    pub fn current(&self) -> Pc {
        if self.is_interrupted || self.pc <= Op::ENDED { self.pc } else { self.pc - 1 }
    }

    #[inline]
    pub fn roles(&self) -> Roles {
        Roles { this: self.this, caller: self.caller, activator: self.activator }
    }
}

pub type Roles = crate::program::Roles<Handle>;

impl Roles {
    /// Settles what `!self` and its like mean.
    #[inline]
    pub fn address(self, name: NameId, class: ClassId) -> Receiver {
        let entity = match name {
            NameId::SELF => self.this,
            NameId::CALLER => self.caller,
            NameId::ACTIVATOR => self.activator,
            _ => Handle::NONE,
        };
        Receiver { name, entity, class }
    }
}

/// Each step goes on to the part's own parts. A load makes and starts placed parts by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartStep {
    /// Makes it, first asking its `if`.
    Ask,
    MakeIfGranted,
    SetUp,
    /// Tells the observer of it, now that it has its name.
    Report,
    Start,
    Remove,
}

/// Unless it names an entity, a task is about its batch's `this`.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// One that has been called off.
    Nothing,
    /// Runs a function or one of the entity's own reactions.
    Call {
        pc: Pc,
    },
    /// Runs a listener's reaction, or a step of an entity's set-up.
    CallOn {
        entity: Handle,
        pc: Pc,
    },
    /// Runs an input on one match of a fire.
    Deliver {
        entity: Handle,
        input: InputId,
    },
    Fire {
        to: Receiver,
        input: InputId,
    },
    /// Runs the reactions to a built-in output, which is no event.
    Announce(OutputId),
    /// Leaves the states deeper than `keep`, then enters those down to `leaf`.
    Transit {
        leaf: VtableId,
        keep: u16,
    },

    /// Runs a new entity's `OnSpawn`, and then enters its first state.
    Start(Handle),
    EnterFirstState,
    /// Enters the first states inside the one in which a restore has left an entity.
    Descend(Handle),
    Remove(Handle),
    /// Does to a part what is being done to its owner.
    Part {
        owner: Handle,
        class: ClassId,
        index: u32,
        step: PartStep,
    },
    /// The middle and the end of a removal.
    EndOverlaps,
    FinishRemoval,

    Load,
    /// Creates a placed entity, first asking its `if` unless `is_asked`.
    Place {
        placed: PlacedId,
        is_asked: bool,
    },
    /// Sets up and starts the placed entities.
    StartAll,

    /// Runs the conditions that are awake, and all else that ends a tick.
    Settle,
    Overlap(Overlap),
    Refuel(i64),
}
