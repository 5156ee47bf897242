//! Which `when`s and `wait until`s need testing. While one is tested it notes what it reads, and
//! only a store to one of those things has it tested again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::entities::{Entities, Handle};
use super::timers::{TimerId, TimerRef, Timers};
use crate::program::Topic;

/// A condition that reads more things than this is polled instead.
const MAX_TOPICS: usize = 64;

/// An entity's index and a topic. A later entity with that index may wake a condition needlessly.
type Subject = (u32, Topic);

/// The part of a timer that makes it a condition.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    /// For a `when`: how it came out last.
    pub was_true: bool,
    is_awake: bool,
    is_polled: bool,
    reads_time: bool,
    subjects: Vec<Subject>,
}

impl Condition {
    #[inline]
    pub fn reset(&mut self) {
        self.subjects.clear();
        (self.was_true, self.is_awake, self.is_polled, self.reads_time) = Default::default();
    }
}

/// Turns come in order of their owners' creation, then of their own.
type Turn = (Handle, TimerRef);

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    watchers: FxHashMap<Subject, Vec<TimerRef>>,
    polled: Vec<TimerRef>,
    this_sweep: BinaryHeap<Reverse<Turn>>,
    next_sweep: Vec<Turn>,
    /// The last turn, while sweeps go on.
    cursor: Option<Turn>,
    /// How many sweeps have begun since the world was last settled.
    pub sweeps: usize,
    /// Whether this sweep has run anything.
    pub has_run: bool,
    /// The one whose code is running.
    pub testing: Option<TimerId>,
}

impl Conditions {
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.next_sweep.is_empty() && self.polled.is_empty() && self.cursor.is_none()
    }

    /// Whether ticks alone could make one true.
    pub fn awaits_time(&self, timers: &Timers) -> bool {
        let reads_time = |timer: &TimerRef| {
            timers.is_live(*timer) && timers.payload(timer.id).condition.reads_time
        };
        !self.next_sweep.is_empty() || self.polled.iter().any(reads_time)
    }

    pub fn track(&mut self, timers: &mut Timers, entity: Handle, topic: Topic) {
        let Some(id) = self.testing else { return };
        let subject = (entity.index() as u32, topic);
        let subjects = &mut timers.payload_mut(id).condition.subjects;
        if subjects.contains(&subject) {
            return;
        }
        if subjects.len() == MAX_TOPICS {
            return self.poll(timers, false);
        }
        subjects.push(subject);
        let watchers = self.watchers.entry(subject).or_default();
        if watchers.len() == watchers.capacity() {
            watchers.retain(|&watcher| timers.is_live(watcher));
            watchers.reserve(watchers.len());
        }
        watchers.push(timers.reference(id));
    }

    /// Has the condition under test tested again in the next sweep, whatever happens.
    pub fn poll(&mut self, timers: &mut Timers, reads_time: bool) {
        let Some(id) = self.testing else { return };
        let condition = &mut timers.payload_mut(id).condition;
        condition.reads_time |= reads_time;
        if !std::mem::replace(&mut condition.is_polled, true) {
            self.polled.push(timers.reference(id));
        }
    }

    /// Wakes those that depend on a topic, and tells `woken` of each.
    pub fn wake(
        &mut self,
        timers: &mut Timers,
        entities: &Entities,
        (entity, topic): (Handle, Topic),
        mut woken: impl FnMut(TimerRef),
    ) {
        let subject = (entity.index() as u32, topic);
        let Some(mut watchers) = self.watchers.get_mut(&subject).map(std::mem::take) else {
            return;
        };
        watchers.retain(|&watcher| timers.is_live(watcher));
        for &watcher in &watchers {
            self.wake_one(timers, entities, watcher.id);
            woken(watcher);
        }
        self.watchers.insert(subject, watchers);
    }

    #[inline]
    pub fn is_anything_watched(&self) -> bool {
        !self.watchers.is_empty()
    }

    pub fn wake_one(&mut self, timers: &mut Timers, entities: &Entities, id: TimerId) {
        if std::mem::replace(&mut timers.payload_mut(id).condition.is_awake, true) {
            return;
        }
        let turn = (timers.owner(entities, id), timers.reference(id));
        match self.cursor {
            Some(cursor) if turn > cursor => self.this_sweep.push(Reverse(turn)),
            _ => self.next_sweep.push(turn),
        }
    }

    /// The next one to test, or `None` once a whole sweep has run nothing.
    pub fn next_turn(&mut self, timers: &mut Timers, entities: &Entities) -> Option<TimerId> {
        loop {
            if let Some(Reverse(turn)) = self.this_sweep.pop() {
                self.cursor = Some(turn);
                if timers.is_live(turn.1) {
                    timers.payload_mut(turn.1.id).condition.is_awake = false;
                    return Some(turn.1.id);
                }
            } else if self.cursor.is_some() && !self.has_run {
                (self.cursor, self.sweeps) = (None, 0);
                return None;
            } else {
                self.begin_sweep(timers, entities);
            }
        }
    }

    fn begin_sweep(&mut self, timers: &mut Timers, entities: &Entities) {
        (self.cursor, self.has_run) = (Some(Turn::default()), false);
        self.sweeps += 1;
        self.this_sweep.extend(self.next_sweep.drain(..).map(Reverse));
        while let Some(timer) = self.polled.pop() {
            if timers.is_live(timer) {
                let condition = &mut timers.payload_mut(timer.id).condition;
                (condition.is_polled, condition.reads_time) = (false, false);
                self.wake_one(timers, entities, timer.id);
            }
        }
    }

    /// Ends sweeps that will not end by themselves. What is awake sleeps until it is next woken.
    pub fn give_up(&mut self, timers: &mut Timers) {
        let awake = self.this_sweep.drain().map(|turn| turn.0).chain(self.next_sweep.drain(..));
        for (_, timer) in awake {
            if timers.is_live(timer) {
                let condition = &mut timers.payload_mut(timer.id).condition;
                condition.is_awake = false;
                // One that has never been tested has nothing to wake it.
                if condition.subjects.is_empty()
                    && !std::mem::replace(&mut condition.is_polled, true)
                {
                    self.polled.push(timer);
                }
            }
        }
        (self.cursor, self.sweeps) = (None, 0);
    }
}
