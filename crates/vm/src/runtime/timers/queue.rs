//! Which timers are due at each tick, and in what order.

use std::cmp::Reverse;

use prefetch_index::prefetch_index;

use super::{Clock, TimerKind, TimerRef, Timers};
use crate::runtime::arena::prefetch_keys;
use crate::runtime::entities::Entities;
use crate::runtime::ids::{Handle, TimerId};

/// About as many timers as stay in the cache with their owners.
const CACHED_TIMERS: usize = 2048;

impl Timers {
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
        if self.wheel.len == 0 {
            self.wheel.restart(now);
        } else {
            self.turn_wheel(now, entities, arena);
        }
    }

    #[inline(never)]
    fn turn_wheel(&mut self, now: i64, entities: &Entities, arena: &[u64]) {
        if self.wheel.now != now - 1 || self.wheel.len > 2 * self.all.len() + 256 {
            self.refill_wheel(now - 1);
        }
        self.wheel
            .turn(|id| Some(self.all[id].due).filter(|_| self.all[id].clock == Clock::Running));
        if self.queued > CACHED_TIMERS {
            self.prefetch_waiters(entities, arena);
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
            } else {
                prefetch_index(&self.details, timer.details as usize);
            }
            timer.clock = Clock::Due;
            self.due.push((order, TimerRef { serial: timer.serial, id }));
        });
        self.queued -= self.due.len();
        self.due.sort_unstable_by_key(|&(order, timer)| {
            Reverse(u128::from(order) << 64 | u128::from(timer.serial))
        });
    }

    /// Among many, a waiting entity has long left the cache. Its timer, its record and its keys each lead
    /// to the next, so they are prefetched in the three ticks before it wakes.
    #[inline(never)]
    fn prefetch_waiters(&self, entities: &Entities, arena: &[u64]) {
        // A timer or a record may end in the cache line in which the next one starts.
        for id in self.wheel.peek(3) {
            prefetch_index(&self.all, id.index());
            prefetch_index(&self.all, id.index() + 1);
        }
        for id in self.wheel.peek(2) {
            entities.prefetch(self[id].owner);
            entities.prefetch(self[id].owner.wrapping_add(1));
        }
        for id in self.wheel.peek(1) {
            prefetch_keys(arena, entities.keys_at(self[id].owner));
        }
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
