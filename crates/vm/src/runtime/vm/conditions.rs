//! Noting what a condition reads, waking it when that changes, and choosing the next one to test.

use std::cmp::Reverse;

use crate::program::Topic;
use crate::runtime::conditions::timer_of;
use crate::runtime::ids::TimerId;
use crate::runtime::timers::Subject;
use crate::runtime::{Handle, World};

/// A condition that reads more of other entities than this is polled instead.
const MAX_SUBJECTS: usize = 64;

impl World {
    /// Notes that the condition under test, if there is one, reads a topic of an entity.
    #[inline]
    pub(super) fn track(&mut self, entity: Handle, topic: Topic) {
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
    pub(super) fn wake(&mut self, entity: Handle, topic: Topic, mut woken: impl FnMut(u64)) {
        let mut next = self.entities[entity].timers;
        let is_watched = self.entities[entity].is_watched;
        let mut looks = 0;
        // An entity's conditions are the first of its timers.
        while entity != Handle::WORLD && self.timers[next].kind.is_condition() {
            if self.timers.condition(next).own_topics & topic.bit() != 0 {
                self.conditions.turns.wake(&mut self.timers, entity, next);
                woken(self.timers[next].serial);
            }
            next = self.timers.next_sibling(next);
            looks += 1;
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
                let owner = timers.waiter(entities, watcher.id).handle;
                conditions.turns.wake(timers, owner, watcher.id);
                woken(watcher.serial);
            }
            is_live
        });
    }

    /// Has a condition tested at the next chance.
    #[inline]
    pub(crate) fn wake_timer(&mut self, id: TimerId) {
        let owner = self.timers.owner(&self.entities, id);
        self.conditions.turns.wake(&mut self.timers, owner, id);
    }

    /// The same for a new one. An entity whose turn has begun has it tested in the next sweep, so
    /// that states which keep entering each other count as sweeps.
    pub(super) fn wake_new_timer(&mut self, id: TimerId) {
        let (owner, cursor) = (self.timers.owner(&self.entities, id), self.conditions.turns.cursor);
        self.conditions.turns.cursor = cursor.filter(|&turn| turn >> 96 < owner.id().into());
        self.wake_timer(id);
        self.conditions.turns.cursor = cursor;
    }

    /// The next condition to test, or `None` once a whole sweep has run nothing.
    #[inline]
    pub(super) fn next_turn(&mut self) -> Option<TimerId> {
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
