//! Which `when`s and `wait until`s need testing. While one is tested it notes what it reads, and
//! only a store to one of those things has it tested again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::timers::{TimerId, TimerRef, Timers};
use super::{Handle, World};
use crate::program::Topic;

/// A condition that reads more of other entities than this is polled instead.
const MAX_SUBJECTS: usize = 64;

/// An entity's index and a topic. A later entity with that index may wake a condition needlessly.
pub type Subject = (u32, Topic);

/// The part of a timer that makes it a condition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Condition {
    /// For a `when`: how it came out last.
    pub was_true: bool,
    is_awake: bool,
    is_polled: bool,
    reads_time: bool,
    /// The [`Topic::bit`]s of what it reads of its owner. Most read nothing else, and so need no
    /// place among the watchers. `world` can own too many to look through, so it has no such bits.
    own_topics: u32,
}

/// An owner's id, a timer's serial number and its index, which sort in the order of testing.
type Turn = u128;

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    watchers: FxHashMap<Subject, Vec<TimerRef>>,
    polled: Vec<TimerRef>,
    turns: Turns,
    /// How many sweeps have begun since the world was last settled.
    pub sweeps: usize,
    /// Whether this sweep has run anything.
    has_run: bool,
    /// The code of the last to have run, which is blamed if they never settle.
    pub last_run: u32,
    /// The `when` that has just run. It is tested again at once, so that one which clears its own
    /// condition cannot miss it being set again within the sweep.
    pub just_run: Option<TimerRef>,
    /// The one whose code is running.
    pub testing: Option<TimerId>,
}

/// The conditions that are awake, in the order of testing.
#[derive(Clone, Debug, Default)]
struct Turns {
    /// The last comes first.
    this_sweep: Vec<Turn>,
    /// Woken during this sweep, but in time for it.
    woken_late: BinaryHeap<Reverse<Turn>>,
    next_sweep: Vec<Turn>,
    /// The last turn, while sweeps go on.
    cursor: Option<Turn>,
}

impl Turns {
    #[inline(always)]
    fn wake(&mut self, timers: &mut Timers, owner: Handle, id: TimerId) {
        if std::mem::replace(&mut timers.condition_mut(id).is_awake, true) {
            return;
        }
        let turn =
            Turn::from(owner.id()) << 96 | Turn::from(timers[id].serial) << 32 | Turn::from(id.0);
        match self.cursor {
            Some(cursor) if turn > cursor => self.woken_late.push(Reverse(turn)),
            _ => self.next_sweep.push(turn),
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Turn> {
        match (self.woken_late.peek(), self.this_sweep.last()) {
            (Some(late), next) if next.is_none_or(|next| late.0 < *next) => {
                Some(self.woken_late.pop()?.0)
            }
            _ => self.this_sweep.pop(),
        }
    }
}

fn timer_of(turn: Turn) -> TimerRef {
    TimerRef { serial: (turn >> 32) as u64, id: TimerId(turn as u32) }
}

impl Conditions {
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.turns.next_sweep.is_empty() && self.polled.is_empty() && self.turns.cursor.is_none()
    }

    #[inline]
    pub fn note_run(&mut self, pc: u32) {
        (self.has_run, self.last_run) = (true, pc);
    }

    /// Whether ticks alone could make one true.
    pub fn awaits_time(&self, timers: &Timers) -> bool {
        let reads_time =
            |timer: &TimerRef| timers.is_live(*timer) && timers.condition(timer.id).reads_time;
        !self.turns.next_sweep.is_empty() || self.polled.iter().any(reads_time)
    }

    /// Has the condition under test tested again in the next sweep, whatever happens.
    pub fn poll(&mut self, timers: &mut Timers, reads_time: bool) {
        let Some(id) = self.testing else { return };
        let condition = timers.condition_mut(id);
        condition.reads_time |= reads_time;
        if !std::mem::replace(&mut condition.is_polled, true) {
            self.polled.push(timers.reference(id));
        }
    }

    /// Whether there is nothing to note about this read: no condition is under test, or it has made it before.
    #[inline(always)]
    pub fn knows(&self, timers: &Timers, entity: Handle, topic: Topic) -> bool {
        self.testing.is_none_or(|id| timers.payload(id).depends_on(entity, topic))
    }

    /// Notes that the condition under test reads these topics of its owner.
    #[inline]
    pub fn track_own(&self, timers: &mut Timers, topics: u32) {
        if let Some(id) = self.testing {
            timers.condition_mut(id).own_topics |= topics;
        }
    }

    /// Ends sweeps that will not end by themselves. What is awake sleeps until it is next woken.
    pub fn give_up(&mut self, timers: &mut Timers) {
        while let Some(timer) =
            self.turns.pop().or_else(|| self.turns.next_sweep.pop()).map(timer_of)
        {
            if timers.is_live(timer) {
                timers.condition_mut(timer.id).is_awake = false;
                // One that has never been tested has nothing to wake it.
                if timers.condition(timer.id).own_topics == 0
                    && timers.payload(timer.id).subjects.is_empty()
                {
                    self.testing = Some(timer.id);
                    self.poll(timers, false);
                }
            }
        }
        (self.turns.cursor, self.sweeps, self.testing) = (None, 0, None);
    }
}

impl World {
    /// Notes that the condition under test, if there is one, reads a topic of an entity.
    #[inline]
    pub fn track(&mut self, entity: Handle, topic: Topic) {
        let Some(id) = self.conditions.testing else { return };
        let subject = (entity.index() as u32, topic);
        if self.conditions.knows(&self.timers, entity, topic)
            || self.entities.readable(entity).is_none()
        {
            return;
        }
        if entity != Handle::WORLD && entity == self.timers.owner(&self.entities, id) {
            return self.conditions.track_own(&mut self.timers, topic.bit());
        }
        self.entities[entity].is_watched = true;
        self.add_watcher(id, subject);
    }

    #[cold]
    fn add_watcher(&mut self, id: TimerId, subject: Subject) {
        let subjects = &mut self.timers.payload_mut(id).subjects;
        if subjects.len() == MAX_SUBJECTS {
            return self.conditions.poll(&mut self.timers, false);
        }
        subjects.push(subject);
        let watchers = self.conditions.watchers.entry(subject).or_default();
        if watchers.len() == watchers.capacity() {
            watchers.retain(|&watcher| self.timers.is_live(watcher));
            watchers.reserve(watchers.len());
        }
        watchers.push(self.timers.reference(id));
    }

    /// Wakes the conditions that depend on a topic of a readable entity, and tells `woken` of each.
    #[inline]
    pub fn wake(&mut self, entity: Handle, topic: Topic, mut woken: impl FnMut(u64)) {
        let (mut next, is_watched) =
            (self.entities[entity].timers, self.entities[entity].is_watched);
        let mut looks = 0;
        // An entity's conditions are the first of its timers.
        while entity != Handle::WORLD && self.timers[next].kind.is_condition() {
            if self.timers.condition(next).own_topics & topic.bit() != 0 {
                self.conditions.turns.wake(&mut self.timers, entity, next);
                woken(self.timers[next].serial);
            }
            (next, looks) = (self.timers.next_sibling(next), looks + 1);
        }
        self.budget.charge_looks(looks);
        if is_watched {
            self.wake_watchers((entity.index() as u32, topic), woken);
        }
    }

    #[inline(always)]
    fn wake_watchers(&mut self, subject: Subject, mut woken: impl FnMut(u64)) {
        let Self { conditions, timers, entities, budget, .. } = self;
        let Some(watchers) = conditions.watchers.get_mut(&subject) else { return };
        budget.charge_looks(watchers.len());
        watchers.retain(|&watcher| {
            let is_live = timers.is_live(watcher);
            if is_live {
                conditions.turns.wake(
                    timers,
                    timers.waiter(entities, watcher.id).handle,
                    watcher.id,
                );
                woken(watcher.serial);
            }
            is_live
        });
    }

    /// Has a condition tested at the next chance.
    #[inline]
    pub fn wake_timer(&mut self, id: TimerId) {
        let owner = self.timers.owner(&self.entities, id);
        self.conditions.turns.wake(&mut self.timers, owner, id);
    }

    /// The same for a new one. An entity whose turn has begun has it tested in the next sweep, so
    /// that states which keep entering each other count as sweeps.
    pub fn wake_new_timer(&mut self, id: TimerId) {
        let (owner, cursor) = (self.timers.owner(&self.entities, id), self.conditions.turns.cursor);
        self.conditions.turns.cursor = cursor.filter(|&turn| turn >> 96 < owner.id().into());
        self.wake_timer(id);
        self.conditions.turns.cursor = cursor;
    }

    /// The next condition to test, or `None` once a whole sweep has run nothing.
    #[inline]
    pub fn next_turn(&mut self) -> Option<TimerId> {
        if let Some(timer) =
            self.conditions.just_run.take().filter(|&timer| self.timers.is_live(timer))
        {
            let condition = self.timers.condition_mut(timer.id);
            if std::mem::take(&mut condition.is_awake) || condition.is_polled {
                return Some(timer.id);
            }
        }
        loop {
            let conditions = &mut self.conditions;
            if let Some(turn) = conditions.turns.pop() {
                conditions.turns.cursor = Some(turn);
                let timer = timer_of(turn);
                if self.timers.is_live(timer)
                    && std::mem::take(&mut self.timers.condition_mut(timer.id).is_awake)
                {
                    return Some(timer.id);
                }
            } else if conditions.turns.cursor.is_some() && !conditions.has_run {
                (conditions.turns.cursor, conditions.sweeps) = (None, 0);
                return None;
            } else {
                self.begin_sweep();
            }
        }
    }

    fn begin_sweep(&mut self) {
        self.conditions.turns.cursor = None;
        while let Some(timer) = self.conditions.polled.pop() {
            if self.timers.is_live(timer) {
                let condition = self.timers.condition_mut(timer.id);
                (condition.is_polled, condition.reads_time) = (false, false);
                self.wake_timer(timer.id);
            }
        }
        let conditions = &mut self.conditions;
        (conditions.turns.cursor, conditions.has_run) = (Some(0), false);
        conditions.sweeps += 1;
        std::mem::swap(&mut conditions.turns.this_sweep, &mut conditions.turns.next_sweep);
        conditions.turns.this_sweep.sort_unstable_by_key(|&turn| Reverse(turn));
    }
}
