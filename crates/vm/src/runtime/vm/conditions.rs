//! Noting what a condition reads, waking it when that changes, and choosing the next one to test.

use std::cell::Cell;
use std::cmp::Reverse;
use std::hint::cold_path;

use super::window::Window;
use crate::program::{LikelyCondition, Program, Test, Topic};
use crate::runtime::budget::Budget;
use crate::runtime::conditions::{Conditions, timer_of};
use crate::runtime::entities::{Entities, Entity};
use crate::runtime::ids::TimerId;
use crate::runtime::readers::Readers;
use crate::runtime::timers::{Mark, Subject, Timer, Timers};
use crate::runtime::{Handle, World};

/// A condition that reads more of other entities than this is polled instead.
const MAX_SUBJECTS: usize = 64;

/// The parts of a world that it takes to wake conditions, so that the loop can keep its hold on the rest.
pub struct Waker<'a> {
    pub program: &'a Program,
    pub conditions: &'a mut Conditions,
    pub timers: &'a mut Timers,
    pub entities: &'a Entities,
    pub budget: &'a mut Budget,
    pub arena: &'a [Cell<u64>],
}

impl Waker<'_> {
    /// Wakes those of the conditions that depend on a topic of a readable entity which `is_picked`
    /// picks, given each with its owner.
    #[inline(always)]
    pub fn wake(
        mut self,
        entity: Handle,
        topic: Topic,
        mut is_picked: impl FnMut(&Timer, &Entity) -> bool,
    ) {
        let record = &self.entities[entity];
        if entity != Handle::WORLD {
            self.wake_own(record, topic, &mut is_picked);
        }
        if record.is_watched() {
            self.wake_watchers((entity.index() as u32, topic), is_picked);
        }
    }

    #[inline(always)]
    fn wake_own(
        &mut self,
        owner: &Entity,
        topic: Topic,
        mut is_picked: impl FnMut(&Timer, &Entity) -> bool,
    ) {
        let (timers, mut next, mut looks) = (&mut *self.timers, owner.timers, 0);
        // An entity's conditions are the first of its timers.
        while timers[next].kind.is_condition() {
            let (id, timer) = (next, &timers[next]);
            let topics =
                self.program.test_before(timer.pc).own_topics | timers.condition(id).own_topics;
            (next, looks) = (timers.next_sibling(id), looks + 1);
            if topics & topic.bit() != 0 && timer.is(Mark::Tested) && is_picked(timer, owner) {
                self.conditions.turns.wake(timers, owner.handle, id);
            }
        }
        self.budget.charge_looks(looks);
    }

    #[inline(always)]
    fn wake_watchers(self, subject: Subject, mut is_picked: impl FnMut(&Timer, &Entity) -> bool) {
        let Self { conditions: Conditions { watchers, turns, .. }, timers, entities, .. } = self;
        let Some(watchers) = watchers.get_mut(subject) else { return };
        self.budget.charge_looks(watchers.len());
        let mut at = 0;
        while let Some(&watcher) = watchers.get(at) {
            if !timers.is_live(watcher) {
                watchers.swap_remove(at);
                continue;
            }
            let owner = timers.waiter(entities, watcher.id);
            if is_picked(&timers[watcher.id], owner) {
                turns.wake(timers, owner.handle, watcher.id);
            }
            at += 1;
        }
    }

    /// A quiet run's shortcut after a store: a simple condition that still comes out as it did last
    /// sleeps on. Any later store that changes that will wake it.
    #[inline(never)]
    pub fn wake_changed(self, entity: Handle, topic: Topic) {
        let (program, arena) = (self.program, self.arena);
        self.wake(
            entity,
            topic,
            #[inline(always)]
            |timer, owner| has_changed(program, arena, timer, owner),
        );
    }

    /// The same, if the entity has no condition but the likely one. It says whether that was so.
    #[inline(always)]
    pub fn wake_likely(self, entity: Handle, likely: &LikelyCondition, own: Window) -> bool {
        let owner = &self.entities[entity];
        let holds = likely.holds(|at| own.raw(at));
        if owner.readers != Readers::only(likely.tag, holds) {
            cold_path();
            if owner.readers != Readers::only(likely.tag, !holds) {
                return false;
            }
            wake_only(self.conditions, self.timers, owner);
        }
        true
    }

    /// Whether only the likely condition reads a flag, and it still comes out as it did last.
    #[inline(always)]
    pub fn sleeps_on(self, likely: &LikelyCondition) -> bool {
        let subject = (Handle::WORLD.index() as u32, likely.topic());
        let Some(&mut [watcher]) = self.conditions.watchers.get_mut(subject).map(|it| &mut it[..])
        else {
            return false;
        };
        let (timer, flags) = (&self.timers[watcher.id], Window::at(self.arena, 0));
        (timer.serial, timer.pc) == (watcher.serial, likely.waiter)
            && likely.holds(|at| flags.raw(at)) == timer.was_true()
    }

    /// As [`Self::wake_changed`], for a flag.
    #[inline(never)]
    pub fn wake_changed_by_flag(self, topic: Topic) {
        let (program, arena) = (self.program, self.arena);
        let subject = (Handle::WORLD.index() as u32, topic);
        self.wake_watchers(
            subject,
            #[inline(always)]
            |timer, owner| has_changed(program, arena, timer, owner),
        );
    }
}

#[inline(never)]
fn wake_only(conditions: &mut Conditions, timers: &mut Timers, owner: &Entity) {
    if conditions.just_run == Some(timers.reference(owner.timers)) {
        // It is tested next anyway, so it needs no turn.
        timers[owner.timers].mark(Mark::Awake, true);
    } else if timers[owner.timers].is(Mark::Tested) {
        conditions.turns.wake(timers, owner.handle, owner.timers);
    }
}

#[inline(always)]
fn has_changed(program: &Program, arena: &[Cell<u64>], timer: &Timer, owner: &Entity) -> bool {
    program.test_before(timer.pc).outcome(arena, owner.keys) != Some(timer.was_true())
}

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
            self.timers.condition_mut(id).own_topics |= topic.bit();
            return;
        }
        self.entities[entity].readers = Readers::OTHERS;
        self.add_watcher(id, subject);
    }

    #[cold]
    fn add_watcher(&mut self, id: TimerId, subject: Subject) {
        let subjects = &mut self.timers.payload_mut(id).subjects;
        if subjects.len() == MAX_SUBJECTS {
            return self.conditions.poll(&mut self.timers, false);
        }
        subjects.push(subject);
        let watchers = self.conditions.watchers.entry(subject);
        if watchers.len() == watchers.capacity() {
            watchers.retain(|&watcher| self.timers.is_live(watcher));
            watchers.reserve(watchers.len());
        }
        watchers.push(self.timers.reference(id));
    }

    #[inline(always)]
    pub(super) fn waker<'a>(&'a mut self, program: &'a Program) -> Waker<'a> {
        let Self { conditions, timers, entities, budget, arena, .. } = self;
        Waker { program, conditions, timers, entities, budget, arena: arena.cells() }
    }

    /// At a condition's first test. A simple one depends on all of its flags, even on those that a
    /// test of it skips.
    #[cold]
    pub(super) fn begin_tracking(&mut self, id: TimerId, test: &Test) {
        let (owner, timers) = (self.timers.owner(&self.entities, id), &self.timers);
        let owner = &mut self.entities[owner];
        let is_only = owner.timers == id && !timers[timers.next_sibling(id)].kind.is_condition();
        if let Some(tag) = test.tag.filter(|_| is_only && !owner.is_watched()) {
            owner.readers = Readers::only(tag, timers[id].was_true());
        }
        self.conditions.testing = Some(id);
        for topic in test.flags() {
            self.track(Handle::WORLD, topic);
        }
        self.conditions.testing = None;
    }

    /// Notes how a `when` has come out, and says whether it is to run.
    #[inline(always)]
    pub(super) fn has_risen(&mut self, id: TimerId, is_true: bool) -> bool {
        let has_risen = !self.timers.note_outcome(&mut self.entities, id, is_true) && is_true;
        if has_risen {
            self.conditions.note_run(self.timers[id].pc);
            self.conditions.just_run = Some(self.timers.reference(id));
        }
        has_risen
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
    #[inline(always)]
    pub(super) fn next_turn(&mut self) -> Option<TimerId> {
        if let Some(timer) =
            self.conditions.just_run.take().filter(|&timer| self.timers.is_live(timer))
        {
            let was_awake = self.timers[timer.id].mark(Mark::Awake, false);
            self.conditions.turns.call_off(timer);
            if was_awake || self.timers.condition(timer.id).is_polled {
                return Some(timer.id);
            }
        }
        loop {
            let conditions = &mut self.conditions;
            if let Some(turn) = conditions.turns.pop() {
                conditions.turns.cursor = Some(turn);
                let timer = timer_of(turn);
                if self.timers.is_live(timer) && self.timers[timer.id].mark(Mark::Awake, false) {
                    return Some(timer.id);
                }
            } else if conditions.turns.cursor.is_some()
                && (!conditions.has_run || conditions.all_sleep())
            {
                (conditions.turns.cursor, conditions.sweeps, conditions.has_run) = (None, 0, false);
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
