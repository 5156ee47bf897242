//! Waits, `when`s and delayed fires. Each is on its owner's list, and on a wheel while it has a
//! tick to be due at.

mod details;
mod queue;
mod wheel;

pub use details::{Condition, Message, Payload, Receiver, Subject, TimerState, frames};
use details::{Details, Links};
use wheel::Wheel;

use super::entities::{Entities, Entity};
use super::ids::{Handle, TimerId};
use crate::program::Pc;

crate::index_by_id!(TimerId => Timer);

/// The owner of a fire whose sender has been removed.
const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TimerKind {
    #[default]
    Wait,
    Until,
    Every,
    When,
    Fire,
}

impl TimerKind {
    #[inline]
    pub fn is_condition(self) -> bool {
        matches!(self, Self::Until | Self::When)
    }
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

/// What every timer needs. The rest is in its [`Details`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Timer {
    /// Timers are numbered from 1 as they are made. A free one has 0.
    pub serial: u64,
    /// In a free one, the next that is free.
    pub due: i64,
    /// Just after the instruction that made it. A fire that outlived its code has 0.
    pub pc: Pc,
    pub kind: TimerKind,
    pub clock: Clock,
    stored_roles: StoredRoles,
    /// A bit for each [`Mark`].
    marks: u8,
    /// An entity's index.
    owner: u32,
    /// Zero until it needs them.
    details: u32,
}

/// The state of a condition.
#[derive(Clone, Copy)]
pub enum Mark {
    /// For a `when`: how it came out last.
    WasTrue = 1,
    Awake = 2,
    Tested = 4,
}

impl Timer {
    #[inline(always)]
    pub fn is(&self, mark: Mark) -> bool {
        self.marks & mark as u8 != 0
    }

    #[inline(always)]
    pub fn was_true(&self) -> bool {
        self.is(Mark::WasTrue)
    }

    /// Says what it was before.
    #[inline(always)]
    pub fn mark(&mut self, mark: Mark, value: bool) -> bool {
        let old = self.is(mark);
        self.marks = self.marks & !(mark as u8) | if value { mark as u8 } else { 0 };
        old
    }

    pub fn ticks_left(&self, now: i64) -> Option<i64> {
        match self.clock {
            Clock::Unset => None,
            Clock::Frozen => Some(self.due),
            Clock::Running | Clock::Due => Some(self.due - now),
        }
    }
}

/// Who a timer's caller and activator both are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum StoredRoles {
    #[default]
    World,
    Owner,
    /// Its details tell.
    Others,
}

/// A timer that may have been freed since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TimerRef {
    pub serial: u64,
    pub id: TimerId,
}

#[derive(Clone, Debug)]
pub struct Timers {
    all: Vec<Timer>,
    /// The first of the free ones.
    vacant: TimerId,
    count: usize,
    /// The first of these, and of the payloads, stays empty, and is read by all who have none.
    details: Vec<Details>,
    vacant_details: Vec<u32>,
    payloads: Vec<Payload>,
    vacant_payloads: Vec<u32>,
    wheel: Wheel,
    /// What is left to run in this tick, each with the key that it sorts by. The last comes first.
    pub due: Vec<(u64, TimerRef)>,
    queued: usize,
    pub fires: usize,
    pub next_serial: u64,
}

impl Default for Timers {
    fn default() -> Self {
        Self {
            all: vec![Timer::default()],
            vacant: TimerId::NONE,
            count: 0,
            details: vec![Details::default()],
            vacant_details: vec![],
            payloads: vec![Payload::default()],
            vacant_payloads: vec![],
            wheel: Wheel::default(),
            due: vec![],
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
    /// Drops them all, whatever they own. The wheel is too large to make anew each time.
    pub fn clear(&mut self) {
        self.all.truncate(1);
        self.details.truncate(1);
        self.vacant_details.clear();
        self.payloads.truncate(1);
        self.vacant_payloads.clear();
        self.due.clear();
        self.wheel.restart(0);
        self.vacant = TimerId::NONE;
        (self.count, self.queued, self.fires) = (0, 0, 0);
        self.next_serial = 1;
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// All but the fires.
    #[inline(always)]
    pub fn waiting(&self) -> usize {
        self.count - self.fires
    }

    pub fn any_queued(&self) -> bool {
        self.queued > 0
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..])
            + size_of_val(&self.payloads[..])
            + size_of_val(&self.details[..])
            + self.wheel.bytes()
    }

    /// In no useful order.
    pub fn ids(&self) -> impl Iterator<Item = TimerId> {
        crate::id::enumerate(&self.all).filter(|(_, timer)| timer.serial != 0).map(|(id, _)| id)
    }

    /// The timers of a list that starts at `first`, conditions first.
    pub fn siblings(&self, first: TimerId) -> impl Iterator<Item = TimerId> {
        std::iter::successors(Some(first), |&id| Some(self.next_sibling(id)))
            .take_while(|&id| id != TimerId::NONE)
    }

    #[inline]
    pub fn next_sibling(&self, id: TimerId) -> TimerId {
        self.details(id).siblings.next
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

    /// The owner of any timer but a fire, which cannot have gone.
    #[inline(always)]
    pub fn waiter<'a>(&self, entities: &'a Entities, id: TimerId) -> &'a Entity {
        &entities[Handle(self[id].owner.into())]
    }

    /// Notes how a `when` has come out, and says how it had before.
    #[inline(always)]
    pub fn note_outcome(&mut self, entities: &mut Entities, id: TimerId, is_true: bool) -> bool {
        entities[Handle(self[id].owner.into())].readers.note_outcome(is_true);
        self[id].mark(Mark::WasTrue, is_true)
    }

    /// The caller and the activator.
    #[inline(always)]
    pub fn roles(&self, entities: &Entities, id: TimerId) -> (Handle, Handle) {
        match self[id].stored_roles {
            StoredRoles::World => (Handle::WORLD, Handle::WORLD),
            StoredRoles::Owner => [self.waiter(entities, id).handle; 2].into(),
            StoredRoles::Others => self.details(id).roles,
        }
    }

    #[inline(always)]
    fn details(&self, id: TimerId) -> &Details {
        &self.details[self[id].details as usize]
    }

    /// A timer that had none is the only one of its owner.
    #[inline(always)]
    fn details_mut(&mut self, id: TimerId) -> &mut Details {
        if self[id].details == 0 {
            let siblings = Links { previous: id, next: TimerId::NONE };
            self[id].details = self.add_details(Details { siblings, ..Details::default() });
        }
        &mut self.details[self.all[id].details as usize]
    }

    #[inline(always)]
    fn add_details(&mut self, details: Details) -> u32 {
        let index = self.vacant_details.pop().unwrap_or_else(|| self.grow_details());
        self.details[index as usize] = details;
        index
    }

    #[cold]
    fn grow_details(&mut self) -> u32 {
        self.details.push(Details::default());
        self.details.len() as u32 - 1
    }

    #[inline(always)]
    pub fn condition(&self, id: TimerId) -> &Condition {
        &self.details(id).condition
    }

    pub fn condition_mut(&mut self, id: TimerId) -> &mut Condition {
        &mut self.details_mut(id).condition
    }

    #[inline(always)]
    pub fn message(&self, fire: TimerId) -> Message {
        self.details(fire).message
    }

    #[inline(always)]
    pub fn has_payload(&self, id: TimerId) -> bool {
        self[id].details != 0 && self.details(id).payload != 0
    }

    #[inline(always)]
    pub fn payload(&self, id: TimerId) -> &Payload {
        &self.payloads[self.details(id).payload as usize]
    }

    pub fn payload_mut(&mut self, id: TimerId) -> &mut Payload {
        if !self.has_payload(id) {
            self.details_mut(id).payload = self.vacant_payloads.pop().unwrap_or_else(|| {
                self.payloads.push(Payload::default());
                self.payloads.len() as u32 - 1
            });
        }
        let payload = self.details(id).payload;
        &mut self.payloads[payload as usize]
    }

    /// Adds any timer but a fire. `roles` are the caller and the activator.
    #[inline(always)]
    pub fn add(
        &mut self,
        owner: &mut Entity,
        kind: TimerKind,
        pc: Pc,
        roles: (Handle, Handle),
    ) -> TimerId {
        let stored_roles = match roles {
            (Handle::WORLD, Handle::WORLD) => StoredRoles::World,
            _ if roles == (owner.handle, owner.handle) => StoredRoles::Owner,
            _ => StoredRoles::Others,
        };
        let timer = Timer {
            pc,
            kind,
            stored_roles,
            owner: owner.handle.index() as u32,
            ..Timer::default()
        };
        if kind.is_condition() {
            owner.readers = owner.readers.without_tag();
        }
        if owner.timers == TimerId::NONE && stored_roles != StoredRoles::Others {
            owner.timers = self.insert(timer);
            return owner.timers;
        }
        self.insert_in_list(timer, Details { roles, ..Details::default() }, &mut owner.timers)
    }

    /// Its sender, who can cancel it, may be `none`.
    #[inline(always)]
    pub fn add_fire(
        &mut self,
        entities: &mut Entities,
        sender: Handle,
        message: Message,
        pc: Pc,
        roles: (Handle, Handle),
    ) -> TimerId {
        let mut no_list = TimerId::NONE;
        let (owner, first) = if entities.exists(sender) {
            (sender.index() as u32, &mut entities[sender].timers)
        } else {
            (NOBODY, &mut no_list)
        };
        self.fires += 1;
        let timer = Timer {
            pc,
            kind: TimerKind::Fire,
            stored_roles: StoredRoles::Others,
            owner,
            ..Timer::default()
        };
        self.insert_in_list(timer, Details { roles, message, ..Details::default() }, first)
    }

    #[inline(always)]
    fn insert(&mut self, timer: Timer) -> TimerId {
        let (id, serial) = (self.next_id(), self.next_serial);
        let vacancy = std::mem::replace(&mut self.all[id], Timer { serial, ..timer });
        self.vacant = TimerId(vacancy.due as u32);
        self.next_serial = serial + 1;
        self.count += 1;
        id
    }

    #[inline(always)]
    fn next_id(&mut self) -> TimerId {
        if self.vacant == TimerId::NONE {
            self.grow();
        }
        self.vacant
    }

    #[cold]
    fn grow(&mut self) {
        self.vacant = crate::id::push(&mut self.all, Timer::default());
    }

    /// Conditions go at the start of the list, and the others at its end.
    #[inline(always)]
    fn insert_in_list(&mut self, timer: Timer, details: Details, first: &mut TimerId) -> TimerId {
        let (id, old_first) = (self.next_id(), *first);
        let mut siblings = Links { previous: id, next: TimerId::NONE };
        if old_first != TimerId::NONE {
            siblings.previous =
                std::mem::replace(&mut self.details_mut(old_first).siblings.previous, id);
        }
        if timer.kind.is_condition() || old_first == TimerId::NONE {
            (siblings.next, *first) = (old_first, id);
        } else {
            self.siblings_mut(siblings.previous).next = id;
        }
        let details = self.add_details(Details { siblings, ..details });
        self.insert(Timer { details, ..timer })
    }

    /// For one that is not alone on its list, and so has details.
    #[inline(always)]
    fn siblings_mut(&mut self, id: TimerId) -> &mut Links {
        &mut self.details[self.all[id].details as usize].siblings
    }

    /// The caller has dealt with what its payload owns.
    #[inline(always)]
    pub fn free(&mut self, entities: &mut Entities, id: TimerId) {
        let vacancy = Timer { due: self.vacant.0.into(), ..Timer::default() };
        let Timer { kind, clock, owner, details, .. } =
            std::mem::replace(&mut self.all[id], vacancy);
        self.vacant = id;
        self.count -= 1;
        self.queued -= usize::from(clock == Clock::Running);
        if details == 0 {
            entities[Handle(owner.into())].timers = TimerId::NONE;
            return;
        }
        self.fires -= usize::from(kind == TimerKind::Fire);
        let Details { siblings, payload, .. } = self.details[details as usize];
        if owner != NOBODY {
            self.unlink(&mut entities[Handle(owner.into())].timers, id, siblings);
        }
        self.vacant_details.push(details);
        if payload != 0 {
            self.free_payload(payload);
        }
    }

    #[inline(never)]
    fn free_payload(&mut self, index: u32) {
        let payload = &mut self.payloads[index as usize];
        payload.slots.clear();
        payload.callers.clear();
        payload.subjects.clear();
        self.vacant_payloads.push(index);
    }

    /// Lets the fires of a removed entity go on without it. It has no other timers left.
    pub fn disown(&mut self, owner: &mut Entity) {
        while owner.timers != TimerId::NONE {
            self[owner.timers].owner = NOBODY;
            owner.timers = self.next_sibling(owner.timers);
        }
    }

    #[inline(always)]
    fn unlink(&mut self, first: &mut TimerId, id: TimerId, Links { previous, next }: Links) {
        if *first == id {
            *first = next;
        } else {
            self.siblings_mut(previous).next = next;
        }
        if *first != TimerId::NONE {
            self.siblings_mut(if next == TimerId::NONE { *first } else { next }).previous =
                previous;
        }
    }
}

#[test]
fn a_timer_is_half_a_cache_line() {
    assert_eq!(size_of::<Timer>(), 32);
}
