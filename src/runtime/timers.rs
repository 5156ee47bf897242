//! Waits, `when`s and delayed fires. Each is on its owner's list, and on a wheel while it has a
//! tick to be due at.

use std::cmp::Reverse;

use prefetch_index::prefetch_index;

use super::arena::prefetch_keys;
use super::conditions::{Condition, Subject};
use super::entities::{Entities, Entity, Handle};
use super::names::NameId;
use super::wheel::Wheel;
use crate::id::define_id;
use crate::program::{Held, InputId, Pc, Program, Topic};
use crate::value::ClassId;

define_id!(TimerId => Timer);

impl TimerId {
    /// The first timer is a dummy that ends every list, so unlinking needs few tests.
    pub const NONE: Self = Self(0);
}

/// About as many timers as stay in the cache with their owners.
const CACHED_TIMERS: usize = 2048;

/// The owner of a fire whose sender has been removed.
const NOBODY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// The first of a list has the last as its previous.
#[derive(Clone, Copy, Debug, Default)]
struct Links {
    previous: TimerId,
    next: TimerId,
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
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
    pub condition: Condition,
}

impl Timer {
    pub fn ticks_left(&self, now: i64) -> Option<i64> {
        match self.clock {
            Clock::Unset => None,
            Clock::Frozen => Some(self.due),
            Clock::Running | Clock::Due => Some(self.due - now),
        }
    }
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

/// What a delayed fire is, but for its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Letter {
    pub to: Addressee,
    pub input: InputId,
}

/// What only some timers need.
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

#[derive(Clone, Debug)]
pub struct Timers {
    all: Vec<Timer>,
    /// The first of the free ones, which are linked as siblings are.
    vacant: TimerId,
    count: usize,
    /// By timer, as far as fires have needed.
    letters: Vec<Letter>,
    /// The first stays empty, and is read by all who have none.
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
            letters: vec![],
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
        self.payloads.truncate(1);
        self.vacant_payloads.clear();
        self.due.clear();
        self.wheel.restart(0);
        (self.vacant, self.count, self.queued, self.fires, self.next_serial) =
            (TimerId::NONE, 0, 0, 0, 1);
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
            + size_of_val(&self.letters[..])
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

    /// The owner of any timer but a fire, which cannot have gone.
    #[inline(always)]
    pub fn waiter<'a>(&self, entities: &'a Entities, id: TimerId) -> &'a Entity {
        &entities[Handle(self[id].owner.into())]
    }

    #[inline(always)]
    pub fn letter(&self, fire: TimerId) -> Letter {
        self.letters[fire.index()]
    }

    #[inline(always)]
    pub fn set_letter(&mut self, fire: TimerId, letter: Letter) {
        if self.letters.len() <= fire.index() {
            self.letters.resize(fire.index() + 1, Letter::default());
        }
        self.letters[fire.index()] = letter;
    }

    #[inline]
    pub fn has_payload(&self, id: TimerId) -> bool {
        self[id].payload != 0
    }

    #[inline]
    pub fn payload(&self, id: TimerId) -> &Payload {
        &self.payloads[self[id].payload as usize]
    }

    #[inline(always)]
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
    #[inline(always)]
    pub fn add(
        &mut self,
        entities: &mut Entities,
        owner: Handle,
        kind: TimerKind,
        pc: Pc,
        roles: (Handle, Handle),
    ) -> TimerId {
        if self.vacant == TimerId::NONE {
            self.grow();
        }
        let id = self.vacant;
        self.vacant = self[id].siblings.next;
        prefetch_index(&self.all, self.vacant.index());
        self.count += 1;
        let (mut index, mut siblings) = (NOBODY, Links { previous: id, next: TimerId::NONE });
        if entities.exists(owner) {
            let first = &mut entities[owner].timers;
            index = owner.index() as u32;
            if *first != TimerId::NONE {
                siblings.previous = std::mem::replace(&mut self[*first].siblings.previous, id);
            }
            if kind.is_condition() || *first == TimerId::NONE {
                siblings.next = std::mem::replace(first, id);
            } else {
                self[siblings.previous].siblings.next = id;
            }
        }
        let ((caller, activator), serial) = (roles, self.next_serial);
        self[id] = Timer {
            serial,
            caller,
            activator,
            pc,
            kind,
            owner: index,
            siblings,
            ..Timer::default()
        };
        self.next_serial += 1;
        self.fires += usize::from(kind == TimerKind::Fire);
        id
    }

    #[cold]
    fn grow(&mut self) {
        self.vacant = crate::id::push(&mut self.all, Timer::default());
    }

    /// The caller has dealt with what its payload owns.
    #[inline(always)]
    pub fn free(&mut self, entities: &mut Entities, id: TimerId) {
        self.disown(entities, id);
        let timer = &mut self.all[id];
        self.queued -= usize::from(std::mem::take(&mut timer.clock) == Clock::Running);
        self.fires -= usize::from(timer.kind == TimerKind::Fire);
        self.count -= 1;
        (timer.serial, timer.siblings.next) = (0, std::mem::replace(&mut self.vacant, id));
        if timer.payload != 0 {
            let payload = std::mem::take(&mut timer.payload);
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

    #[inline(always)]
    pub fn disown(&mut self, entities: &mut Entities, id: TimerId) {
        let timer = &mut self[id];
        let (owner, Links { previous, next }) =
            (std::mem::replace(&mut timer.owner, NOBODY), timer.siblings);
        if owner == NOBODY {
            return;
        }
        let first = &mut entities[Handle(owner.into())].timers;
        if *first == id {
            *first = next;
        } else {
            self[previous].siblings.next = next;
        }
        if *first != TimerId::NONE {
            self[if next == TimerId::NONE { *first } else { next }].siblings.previous = previous;
        }
    }

    #[inline(always)]
    pub fn enqueue(&mut self, id: TimerId, due: i64) {
        let timer = &mut self[id];
        (timer.due, timer.clock) = (due, Clock::Running);
        self.queued += 1;
        self.wheel.insert(id, due);
    }

    /// Makes any timer but a fire due in so many ticks, which do not pass while its owner is paused.
    #[inline(always)]
    pub fn start_clock(&mut self, entities: &Entities, id: TimerId, now: i64, ticks: i64) {
        if self.waiter(entities, id).paused {
            (self[id].due, self[id].clock) = (ticks, Clock::Frozen);
        } else {
            self.enqueue(id, now.saturating_add(ticks));
        }
    }

    #[inline(always)]
    pub fn dequeue(&mut self, id: TimerId) {
        let was_running = std::mem::take(&mut self[id].clock) == Clock::Running;
        self.queued -= usize::from(was_running);
    }

    /// Fills [`Self::due`] for a new tick: waits, then `every`s in the order written, entity by
    /// entity; and then fires.
    #[inline(always)]
    pub fn advance(&mut self, now: i64, entities: &Entities, arena: &[u64]) {
        if self.wheel.now != now - 1 || self.wheel.len > 2 * self.all.len() + 256 {
            self.refill_wheel(now - 1);
        }
        self.wheel
            .turn(|id| Some(self.all[id].due).filter(|_| self.all[id].clock == Clock::Running));
        if self.count > CACHED_TIMERS {
            self.send_for_sleepers(entities, arena);
        }
        self.wheel.take_due(|id| {
            let timer = &mut self.all[id];
            if timer.clock != Clock::Running || timer.due != now {
                return;
            }
            let mut order = u64::MAX;
            if timer.kind != TimerKind::Fire {
                let owner = &entities[Handle(timer.owner.into())];
                prefetch_keys(arena, owner.keys);
                let written_at = if timer.kind == TimerKind::Every { timer.pc } else { 0 };
                order = u64::from(owner.handle.id()) << 32 | u64::from(written_at);
            }
            timer.clock = Clock::Due;
            self.due.push((order, TimerRef { serial: timer.serial, id }));
        });
        self.queued -= self.due.len();
        self.due.sort_unstable_by_key(|&(order, timer)| {
            Reverse(u128::from(order) << 64 | u128::from(timer.serial))
        });
    }

    /// Among many, a sleeper has long left the cache. Its timer, its record and its keys each lead
    /// to the next, so they are sent for in the three ticks before it wakes.
    #[inline(never)]
    fn send_for_sleepers(&self, entities: &Entities, arena: &[u64]) {
        self.wheel.peek(3).for_each(|id| prefetch_index(&self.all, id.index()));
        self.wheel.peek(2).for_each(|id| entities.prefetch(self[id].owner));
        self.wheel.peek(1).for_each(|id| prefetch_keys(arena, entities.keys_at(self[id].owner)));
    }

    /// After time has jumped, or when the wheel holds mostly timers that were called off.
    #[cold]
    fn refill_wheel(&mut self, now: i64) {
        self.wheel.restart(now);
        for (id, timer) in crate::id::enumerate(&self.all) {
            if timer.clock == Clock::Running {
                self.wheel.insert(id, timer.due);
            }
        }
    }
}

#[test]
fn a_timer_is_one_cache_line() {
    assert_eq!(size_of::<Timer>(), 64);
}
