//! What a timer needs beyond its own record. An entity's only wait seldom needs any of it.

use super::TimerId;
use crate::program::{Held, InputId, Pc, Program, Topic};
use crate::runtime::Handle;
use crate::runtime::conditions::{Condition, Subject};
use crate::runtime::names::NameId;
use crate::value::ClassId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Details {
    /// The caller and the activator, unless the timer's `Cast` tells them.
    pub roles: (Handle, Handle),
    pub siblings: Links,
    pub condition: Condition,
    pub letter: Letter,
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
pub struct Addressee {
    /// Empty if it was sent to an entity value.
    pub name: NameId,
    /// That value, or what `!self` and its like meant when it was sent.
    pub entity: Handle,
    pub class: ClassId,
}

/// What a delayed fire is, but for its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Letter {
    pub to: Addressee,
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
        self.frames(pc).flat_map(|(pc, base)| {
            program.held_at(pc - 1).map(move |held| (base + usize::from(held.register), held))
        })
    }

    /// Where each of its frames goes on, and where its registers start in `slots`.
    pub fn frames(&self, pc: Pc) -> impl Iterator<Item = (Pc, usize)> {
        let places = self.callers.iter().map(|caller| caller.0).chain([pc]);
        places.zip([0].into_iter().chain(self.callers.iter().map(|caller| caller.1 as usize)))
    }
}
