//! Which `when`s and `wait until`s need testing. While one is tested it notes what it reads, and
//! only a store to one of those things has it tested again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::ids::{Handle, TimerId};
use super::timers::{Mark, Subject, TimerRef, Timers};
use crate::program::Topic;

/// An owner's id, a timer's serial number and its index, which sort in the order of testing.
type Turn = u128;

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub watchers: Watchers,
    pub polled: Vec<TimerRef>,
    pub turns: Turns,
    /// How many sweeps have begun since the world was last settled.
    pub sweeps: usize,
    /// Whether this sweep has run anything.
    pub has_run: bool,
    /// The code of the last to have run, which is blamed if they never settle.
    pub last_run: u32,
    /// The `when` that has just run. It is tested again at once, so that one which clears its own
    /// condition cannot miss it being set again within the sweep.
    pub just_run: Option<TimerRef>,
    /// The one whose code is running.
    pub testing: Option<TimerId>,
}

/// The conditions that depend on each topic of an entity other than their owner. Some have ended.
#[derive(Clone, Debug, Default)]
pub struct Watchers {
    /// By the flag's slot.
    of_flags: Vec<Vec<TimerRef>>,
    of_others: FxHashMap<Subject, Vec<TimerRef>>,
}

impl Watchers {
    fn flag((entity, topic): Subject) -> Option<usize> {
        topic.slot().filter(|_| entity as usize == Handle::WORLD.index())
    }

    #[inline(always)]
    pub fn get_mut(&mut self, subject: Subject) -> Option<&mut Vec<TimerRef>> {
        match Self::flag(subject) {
            Some(at) => self.of_flags.get_mut(at),
            None => self.of_others.get_mut(&subject),
        }
    }

    pub fn entry(&mut self, subject: Subject) -> &mut Vec<TimerRef> {
        let Some(at) = Self::flag(subject) else {
            return self.of_others.entry(subject).or_default();
        };
        self.of_flags.resize(self.of_flags.len().max(at + 1), vec![]);
        &mut self.of_flags[at]
    }
}

/// The conditions that are awake, in the order of testing.
#[derive(Clone, Debug, Default)]
pub struct Turns {
    /// The last comes first.
    pub this_sweep: Vec<Turn>,
    /// Woken during this sweep, but in time for it.
    woken_late: BinaryHeap<Reverse<Turn>>,
    pub next_sweep: Vec<Turn>,
    /// The last turn, while sweeps go on.
    pub cursor: Option<Turn>,
}

impl Turns {
    #[inline(always)]
    pub fn wake(&mut self, timers: &mut Timers, owner: Handle, id: TimerId) {
        if timers[id].mark(Mark::Awake, true) {
            return;
        }
        let turn =
            Turn::from(owner.id()) << 96 | Turn::from(timers[id].serial) << 32 | Turn::from(id.0);
        match self.cursor {
            Some(cursor) if turn > cursor => self.push_late(turn),
            _ => self.next_sweep.push(turn),
        }
    }

    #[inline(never)]
    fn push_late(&mut self, turn: Turn) {
        self.woken_late.push(Reverse(turn));
    }

    /// Drops the turn of one that is asleep again, if that is quick to find. It would be skipped anyway.
    #[inline(always)]
    pub fn call_off(&mut self, timer: TimerRef) {
        self.next_sweep.pop_if(|turn| timer_of(*turn) == timer);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Turn> {
        match (self.woken_late.peek(), self.this_sweep.last()) {
            (Some(late), next) if next.is_none_or(|next| late.0 < *next) => {
                Some(self.woken_late.pop()?.0)
            }
            _ => self.this_sweep.pop(),
        }
    }
}

pub fn timer_of(turn: Turn) -> TimerRef {
    TimerRef { serial: (turn >> 32) as u64, id: TimerId(turn as u32) }
}

impl Conditions {
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.all_sleep() && self.turns.cursor.is_none()
    }

    /// Whether another sweep would test nothing.
    #[inline]
    pub fn all_sleep(&self) -> bool {
        self.turns.next_sweep.is_empty() && self.polled.is_empty()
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

    /// Ends sweeps that will not end by themselves. What is awake sleeps until it is next woken.
    pub fn give_up(&mut self, timers: &mut Timers) {
        while let Some(timer) =
            self.turns.pop().or_else(|| self.turns.next_sweep.pop()).map(timer_of)
        {
            if timers.is_live(timer) {
                timers[timer.id].mark(Mark::Awake, false);
                // One that has never been tested has nothing to wake it.
                if !timers[timer.id].is(Mark::Tested) {
                    self.testing = Some(timer.id);
                    self.poll(timers, false);
                }
            }
        }
        (self.turns.cursor, self.sweeps, self.testing) = (None, 0, None);
    }
}
