//! What a timer needs beyond its own record. An entity's only wait seldom needs any of it.

use super::TimerKind;
use crate::program::{Held, InputId, Pc, Program, Topic};
use crate::runtime::ids::{Handle, NameId, TimerId};
use crate::value::ClassId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The caller and the activator, unless the timer's `StoredRoles` tells them.
    pub roles: (Handle, Handle),
    pub siblings: Links,
    pub condition: Condition,
    pub message: Message,
    /// Zero until it needs one.
    pub payload: u32,
}

/// The first of a list has the last as its previous.
#[derive(Clone, Copy, Debug, Default)]
pub struct Links {
    pub previous: TimerId,
    pub next: TimerId,
}

/// Whom a fire is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receiver {
    /// Empty if it was sent to an entity value.
    pub name: NameId,
    /// That value, or what `!self` and its like meant when it was sent.
    pub entity: Handle,
    pub class: ClassId,
}

impl Receiver {
    #[inline]
    pub fn entity(entity: Handle) -> Self {
        Self { entity, ..Self::default() }
    }

    #[inline]
    pub(crate) fn is_nobody(self) -> bool {
        self.name == NameId::EMPTY && self.entity == Handle::NONE
    }
}

/// What a delayed fire is, but for its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message {
    pub to: Receiver,
    pub input: InputId,
}

/// The parts that have no fixed size.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    /// A handler's registers, or a fire's arguments. They are owned.
    pub slots: Vec<u64>,
    /// The frames under a waiting `super`, the outermost first: where each goes on, and where
    /// the registers of the one above it start.
    pub callers: Vec<(Pc, u32)>,
    /// What a condition is known to read, other than of its owner.
    pub subjects: Vec<Subject>,
}

impl Payload {
    #[inline(always)]
    pub fn depends_on(&self, entity: Handle, topic: Topic) -> bool {
        self.subjects.iter().any(|subject| subject.0 == entity.index() as u32 && subject.1 == topic)
    }

    /// What a handler that goes on at `pc` holds, each with its place in `slots`.
    pub fn held<'a>(
        &self,
        program: &'a Program,
        pc: Pc,
    ) -> impl Iterator<Item = (usize, &'a Held)> {
        frames(&self.callers, pc).flat_map(|(pc, base)| {
            program.held_at(pc - 1).map(move |held| (base + usize::from(held.register), held))
        })
    }
}

/// All of a timer, as it is read from a world or built into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct TimerState<'a> {
    pub serial: u64,
    /// Who waits, or who sent the fire. A sender may be `none` by now.
    pub owner: Handle,
    pub kind: TimerKind,
    /// Just after the instruction that made it. A fire that outlived its code has 0.
    pub pc: Pc,
    /// The ticks until it is due, if time alone can make it so.
    pub left: Option<i64>,
    /// The caller and the activator.
    pub roles: (Handle, Handle),
    /// For a `when`: how it came out last.
    pub was_true: bool,
    pub message: Message,
    /// These two are as in a [`Payload`].
    pub slots: &'a [u64],
    pub callers: &'a [(Pc, u32)],
}

impl TimerState<'_> {
    /// Where each of a handler's frames goes on, and where its registers start in `slots`.
    pub fn frames(&self) -> impl Iterator<Item = (Pc, usize)> {
        frames(self.callers, self.pc)
    }
}

pub fn frames(callers: &[(Pc, u32)], pc: Pc) -> impl Iterator<Item = (Pc, usize)> {
    let places = callers.iter().map(|caller| caller.0).chain([pc]);
    places.zip([0].into_iter().chain(callers.iter().map(|caller| caller.1 as usize)))
}

/// An entity's index and a topic. A later entity with that index may wake a condition needlessly.
pub type Subject = (u32, Topic);

/// What a condition has learnt by being tested. Most learn nothing, and so need no details.
#[derive(Clone, Copy, Debug, Default)]
pub struct Condition {
    pub is_polled: bool,
    pub reads_time: bool,
    /// The [`Topic::bit`]s of what it reads of its owner, besides those of its `Test`. `world` can
    /// own too many conditions to look through, so those have no such bits.
    pub own_topics: u32,
}
