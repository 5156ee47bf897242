//! Waits, `when`s and delayed fires. Each is on its owner's list, and on a wheel while it has a
//! tick to be due at.

use super::entities::{Entities, Handle};
use super::names::NameId;
use crate::id::define_id;
use crate::program::{Held, InputId, Pc, Program};
use crate::value::ClassId;

define_id!(TimerId => Timer);

impl TimerId {
    /// The first timer is a dummy that ends every list, so unlinking needs few tests.
    pub const NONE: Self = Self(0);
}

/// The owner of a fire whose sender has been removed.
const NOBODY: u32 = u32::MAX;
const FIRST_WHEEL_SIZE: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimerKind {
    #[default]
    Wait,
    Until,
    Every,
    When,
    Fire,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    /// It has no tick to be due at.
    #[default]
    Unset,
    /// It is on the wheel.
    Running,
    /// It has been taken off, and its turn comes in this tick.
    Due,
    /// Its owner is paused, and `due` is the ticks that were left.
    Frozen,
}

#[derive(Clone, Copy, Debug, Default)]
struct Links {
    previous: TimerId,
    next: TimerId,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timer {
    /// Timers are numbered from 1 as they are made. A free one has 0.
    pub serial: u64,
    pub due: i64,
    pub caller: Handle,
    pub activator: Handle,
    /// Just after the instruction that made it. A fire that outlived its code has 0.
    pub pc: Pc,
    pub kind: TimerKind,
    pub clock: Clock,
    /// An entity's index.
    owner: u32,
    payload: u32,
    siblings: Links,
    wheel: Links,
}

/// A timer that may have been freed since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimerRef {
    pub serial: u64,
    pub id: TimerId,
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

/// What only some timers need.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    /// A handler's registers, or a fire's arguments. They are owned.
    pub slots: Vec<u64>,
    /// The frames under a waiting `super`, the outermost first: where each goes on, and where
    /// the registers of the one above it start.
    pub callers: Vec<(Pc, u32)>,
    pub addressee: Addressee,
    pub input: InputId,
    pub condition: super::conditions::Condition,
}

impl Payload {
    /// What a handler that goes on at `pc` holds, each with its place in `slots`.
    pub fn held<'a>(
        &self,
        program: &'a Program,
        pc: Pc,
    ) -> impl Iterator<Item = (usize, &'a Held)> {
        let places = self.callers.iter().map(|caller| caller.0).chain([pc]);
        let bases = [0].into_iter().chain(self.callers.iter().map(|caller| caller.1 as usize));
        places.zip(bases).flat_map(|(pc, base)| {
            program.held_at(pc - 1).map(move |held| (base + usize::from(held.register), held))
        })
    }
}

#[derive(Clone, Debug)]
pub struct Timers {
    all: Vec<Timer>,
    vacant: Vec<TimerId>,
    /// The first stays empty, and is read by all who have none.
    payloads: Vec<Payload>,
    vacant_payloads: Vec<u32>,
    /// Lists by due tick, modulo its size. It grows with the timers, so a tick meets about one
    /// that belongs to a later lap.
    wheel: Vec<TimerId>,
    queued: usize,
    pub fires: usize,
    pub next_serial: u64,
}

impl Default for Timers {
    fn default() -> Self {
        Self {
            all: vec![Timer::default()],
            vacant: vec![],
            payloads: vec![Payload::default()],
            vacant_payloads: vec![],
            wheel: vec![TimerId::NONE; FIRST_WHEEL_SIZE],
            queued: 0,
            fires: 0,
            next_serial: 1,
        }
    }
}

impl std::ops::Index<TimerId> for Timers {
    type Output = Timer;

    #[inline]
    fn index(&self, id: TimerId) -> &Timer {
        &self.all[id]
    }
}

impl std::ops::IndexMut<TimerId> for Timers {
    #[inline]
    fn index_mut(&mut self, id: TimerId) -> &mut Timer {
        &mut self.all[id]
    }
}

impl Timers {
    pub fn count(&self) -> usize {
        self.all.len() - 1 - self.vacant.len()
    }

    pub fn any_queued(&self) -> bool {
        self.queued > 0
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..]) + size_of_val(&self.payloads[..]) + size_of_val(&self.wheel[..])
    }

    /// In no useful order.
    pub fn ids(&self) -> impl Iterator<Item = TimerId> {
        crate::id::enumerate(&self.all).filter(|(_, timer)| timer.serial != 0).map(|(id, _)| id)
    }

    /// The timers of a list that starts at `first`, the newest first.
    pub fn siblings(&self, first: TimerId) -> impl Iterator<Item = TimerId> {
        std::iter::successors(Some(first), |&id| Some(self.next_sibling(id)))
            .take_while(|&id| id != TimerId::NONE)
    }

    #[inline]
    pub fn next_sibling(&self, id: TimerId) -> TimerId {
        self[id].siblings.next
    }

    #[inline]
    pub fn reference(&self, id: TimerId) -> TimerRef {
        TimerRef { serial: self[id].serial, id }
    }

    #[inline]
    pub fn is_live(&self, timer: TimerRef) -> bool {
        self[timer.id].serial == timer.serial
    }

    #[inline]
    pub fn owner(&self, entities: &Entities, id: TimerId) -> Handle {
        entities.at(self[id].owner)
    }

    #[inline]
    pub fn payload(&self, id: TimerId) -> &Payload {
        &self.payloads[self[id].payload as usize]
    }

    #[inline]
    pub fn payload_mut(&mut self, id: TimerId) -> &mut Payload {
        if self[id].payload == 0 {
            self[id].payload = self.vacant_payloads.pop().unwrap_or_else(|| {
                self.payloads.push(Payload::default());
                self.payloads.len() as u32 - 1
            });
        }
        let payload = self[id].payload;
        &mut self.payloads[payload as usize]
    }

    /// `roles` are the caller and the activator.
    #[inline]
    pub fn add(
        &mut self,
        entities: &mut Entities,
        owner: Handle,
        kind: TimerKind,
        pc: Pc,
        roles: (Handle, Handle),
    ) -> TimerId {
        let id =
            self.vacant.pop().unwrap_or_else(|| crate::id::push(&mut self.all, Timer::default()));
        let (caller, activator) = roles;
        let serial = self.next_serial;
        self[id] = Timer { serial, caller, activator, pc, kind, owner: NOBODY, ..Timer::default() };
        self.next_serial += 1;
        self.fires += usize::from(kind == TimerKind::Fire);
        if entities.exists(owner) {
            let next = std::mem::replace(&mut entities[owner].timers, id);
            (self[id].owner, self[id].siblings.next) = (owner.index() as u32, next);
            self[next].siblings.previous = id;
        }
        id
    }

    /// The caller has dealt with what its payload owns.
    #[inline]
    pub fn free(&mut self, entities: &mut Entities, id: TimerId) {
        self.disown(entities, id);
        self.dequeue(id);
        self.fires -= usize::from(self[id].kind == TimerKind::Fire);
        self[id].serial = 0;
        self.vacant.push(id);
        let index = std::mem::take(&mut self[id].payload);
        if index != 0 {
            let payload = &mut self.payloads[index as usize];
            payload.slots.clear();
            payload.callers.clear();
            payload.condition.reset();
            self.vacant_payloads.push(index);
        }
    }

    #[inline]
    pub fn disown(&mut self, entities: &mut Entities, id: TimerId) {
        let owner = std::mem::replace(&mut self[id].owner, NOBODY);
        if owner == NOBODY {
            return;
        }
        let Links { previous, next } = std::mem::take(&mut self[id].siblings);
        self[next].siblings.previous = previous;
        match previous {
            TimerId::NONE => entities[Handle(owner.into())].timers = next,
            _ => self[previous].siblings.next = next,
        }
    }

    #[inline]
    pub fn enqueue(&mut self, id: TimerId, due: i64) {
        if self.queued >= self.wheel.len() {
            self.grow_wheel();
        }
        self.queued += 1;
        (self[id].due, self[id].clock) = (due, Clock::Running);
        self.link(id);
    }

    #[inline]
    fn spoke(&self, tick: i64) -> usize {
        tick as usize & (self.wheel.len() - 1)
    }

    #[inline]
    fn link(&mut self, id: TimerId) {
        let spoke = self.spoke(self[id].due);
        let next = std::mem::replace(&mut self.wheel[spoke], id);
        self[id].wheel = Links { previous: TimerId::NONE, next };
        self[next].wheel.previous = id;
    }

    #[cold]
    fn grow_wheel(&mut self) {
        self.wheel = vec![TimerId::NONE; self.wheel.len() * 2];
        for id in (1..self.all.len()).map(TimerId::from) {
            if self[id].clock == Clock::Running {
                self.link(id);
            }
        }
    }

    #[inline]
    pub fn dequeue(&mut self, id: TimerId) {
        if std::mem::take(&mut self[id].clock) != Clock::Running {
            return;
        }
        self.queued -= 1;
        let (Links { previous, next }, spoke) = (self[id].wheel, self.spoke(self[id].due));
        self[next].wheel.previous = previous;
        match previous {
            TimerId::NONE => self.wheel[spoke] = next,
            _ => self[previous].wheel.next = next,
        }
    }

    /// Takes the timers of this tick off the wheel, in no useful order.
    #[inline]
    pub fn take_due(&mut self, now: i64, mut found: impl FnMut(&Self, TimerId)) {
        let mut next = self.wheel[self.spoke(now)];
        while next != TimerId::NONE {
            let id = next;
            next = self[id].wheel.next;
            if self[id].due == now {
                self.dequeue(id);
                self[id].clock = Clock::Due;
                found(self, id);
            }
        }
    }
}

#[test]
fn a_timer_is_one_cache_line() {
    assert_eq!(size_of::<Timer>(), 64);
}
