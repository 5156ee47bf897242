//! Suspending handlers and resuming them: `wait`, `wait until`, `every` and `when`.

use super::Machine;
use super::window::copy_slots;
use crate::limits::{Limit, UNCOUNTED_SLOTS};
use crate::program::{Op, Pc, Test, Topic};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind, Roles};
use crate::runtime::ids::TimerId;
use crate::runtime::timers::{Clock, Mark, Payload, Timer, TimerKind, TimerRef};
use crate::runtime::{Cause, Handle};

impl Machine<'_> {
    #[inline]
    pub(super) fn due_after(&self, delay: i64) -> Result<i64> {
        if delay < 0 {
            let message = format!("a delay cannot be negative, but this one is {delay}t");
            return Err(Fault::new(message));
        }
        Ok(self.world.now.saturating_add(delay))
    }

    pub(super) fn wait(&mut self, ticks: i64, live: u8) -> Result {
        self.due_after(ticks)?;
        if ticks > 0
            && let Some(id) = self.suspend(TimerKind::Wait, live)?
        {
            self.start_clock(id, ticks);
        }
        Ok(())
    }

    /// Decides a `wait until`, either when it is first met or when it is tested again.
    #[inline(never)]
    pub(super) fn until(&mut self, is_true: bool, limit: Option<i64>, live: u8) -> Result {
        if let Some(id) = self.world.conditions.testing.take() {
            if is_true {
                self.world.conditions.note_run(self.world.timers[id].pc);
                self.world.timers.free(&mut self.world.entities, id);
            } else {
                // The test changed nothing, so the timer's copy of the registers still owns them.
                self.world.frames.truncate(self.handler_index());
            }
            return Ok(());
        }
        self.due_after(limit.unwrap_or(0))?;
        if !is_true
            && limit != Some(0)
            && let Some(id) = self.suspend(TimerKind::Until, live)?
        {
            if let Some(ticks) = limit {
                self.start_clock(id, ticks);
            }
            self.world.wake_new_timer(id);
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, period: i64, pc: Pc) -> Result {
        if period <= 0 {
            let message = format!("the period of an `every` must be positive, but it is {period}t");
            return Err(Fault::new(message));
        }
        let this = self.world.top().this;
        if self.world.entities.exists(this) {
            let id = self.add_timer(Roles::alone(this), TimerKind::Every, pc)?;
            self.start_clock(id, period);
        }
        Ok(())
    }

    pub(super) fn return_if_busy(&mut self) {
        let (sites, frame, timers) = (&self.program.sites, self.world.top(), &self.world.timers);
        let is_earlier_run = |id: TimerId| {
            matches!(timers[id].kind, TimerKind::Wait | TimerKind::Until)
                && sites[timers[id].pc as usize - 1].function
                    == sites[frame.pc as usize - 1].function
        };
        if timers.siblings(self.world.entities[frame.this].timers).any(is_earlier_run) {
            self.world.frames.pop();
        }
    }

    pub(super) fn watch(&mut self) -> Result {
        let frame = *self.world.top();
        let id = self.add_timer(Roles::alone(frame.this), TimerKind::When, frame.pc)?;
        self.world.wake_new_timer(id);
        self.world.frames.pop();
        Ok(())
    }

    #[inline]
    pub(super) fn return_unless_risen(&mut self, is_true: bool) {
        let Some(id) = self.world.conditions.testing.take() else { return };
        if !self.world.has_risen(id, is_true) {
            self.world.frames.pop();
        }
    }

    #[inline(always)]
    fn add_timer(&mut self, roles: Roles, kind: TimerKind, pc: Pc) -> Result<TimerId> {
        let world = &mut *self.world;
        let most = world.limits.waiting_handlers;
        if world.timers.waiting() >= most {
            return Err(Fault::limit(Limit::WaitingHandlers, "waiting handlers", most));
        }
        let owner = &mut world.entities[roles.this];
        let id = world.timers.add(owner, kind, pc, (roles.caller, roles.activator));
        self.note_cause(Cause::Scheduled(self.world.timers[id].serial));
        Ok(id)
    }

    /// Moves the running handler into a timer. A removed entity's handler ends instead.
    #[inline(always)]
    fn suspend(&mut self, kind: TimerKind, live: u8) -> Result<Option<TimerId>> {
        let (first, top) = (self.handler_index(), self.world.top());
        let (roles, pc, base) = (top.roles(), top.pc, top.base);
        if !self.world.entities.exists(roles.this) {
            self.end_handler();
            return Ok(None);
        }
        let id = self.add_timer(roles, kind, pc)?;
        let registers = self.world.frames[first].base as usize..base as usize + usize::from(live);
        self.reserve_slots(id, registers.len())?;
        let world = &mut *self.world;
        let frames = &world.frames[first..];
        if !registers.is_empty() || frames.len() > 1 {
            let payload = world.timers.payload_mut(id);
            payload.slots.extend_from_slice(&world.stack[registers]);
            let callers = frames.windows(2).map(|pair| (pair[0].pc, pair[1].base - frames[0].base));
            payload.callers.extend(callers);
        }
        world.frames.truncate(first);
        Ok(Some(id))
    }

    /// Makes room in a new timer, or else frees it. The room is kept for later timers, and so is
    /// never refunded.
    #[inline(always)]
    pub(super) fn reserve_slots(&mut self, id: TimerId, count: usize) -> Result {
        if count > UNCOUNTED_SLOTS { self.reserve_counted_slots(id, count) } else { Ok(()) }
    }

    #[cold]
    fn reserve_counted_slots(&mut self, id: TimerId, count: usize) -> Result {
        let world = &mut *self.world;
        let (slots, work) = (&mut world.timers.payload_mut(id).slots, world.heap.work);
        let charged = world.heap.charge(count.saturating_sub(slots.capacity()) * 8);
        world.heap.work = work;
        match charged {
            Ok(()) => slots.reserve_exact(count),
            Err(_) => world.timers.free(&mut world.entities, id),
        }
        charged
    }

    #[inline(always)]
    fn start_clock(&mut self, id: TimerId, ticks: i64) {
        let world = &mut *self.world;
        world.timers.start_clock(&world.entities, id, world.now, ticks);
    }

    /// Puts a timer's frames back on the stack, to go on at `pc`.
    #[inline(always)]
    fn restore(&mut self, id: TimerId, pc: Pc) {
        let (start, world) = (self.world.top().base, &mut *self.world);
        let (caller, activator) = world.timers.roles(&world.entities, id);
        let serial = world.timers[id].serial;
        let owner = world.timers.waiter(&world.entities, id);
        let roles = Roles { this: owner.handle, caller, activator };
        let mut frame = Frame::new(FrameKind::Handler, pc, (start, owner.keys), roles, 0);
        if world.timers.has_payload(id) {
            world.make_room(start + world.timers.payload(id).slots.len() as u32);
            let payload = world.timers.payload(id);
            for &(pc, next_base) in &payload.callers {
                world.frames.push(Frame { pc, ..frame });
                (frame.kind, frame.base) = (FrameKind::Call, start + next_base);
            }
            copy_slots(&mut world.stack[start as usize..], &payload.slots);
        }
        world.frames.push(frame);
        self.note_cause(Cause::Resumed(serial));
    }

    #[inline(never)]
    pub(super) fn come_due(&mut self, timer: TimerRef) -> Result {
        let Timer { kind, pc, clock, .. } = self.world.timers[timer.id];
        if !self.world.timers.is_live(timer) || clock != Clock::Due {
            return Ok(());
        }
        if kind == TimerKind::Fire {
            self.note_cause(Cause::Resumed(timer.serial));
            return self.deliver_delayed(timer.id);
        }
        self.restore(timer.id, pc);
        self.world.timers.free(&mut self.world.entities, timer.id);
        Ok(())
    }

    /// Starts the test of a `when` or a `wait until`, and says whether it has code to run. A quiet
    /// run that knows its `outcome` needs no frame for that.
    #[inline(always)]
    pub(super) fn test(&mut self, id: TimerId, test: &Test, outcome: Option<bool>) -> bool {
        let (Timer { kind, pc, .. }, world) = (self.world.timers[id], &mut *self.world);
        if kind == TimerKind::Until && world.timers.waiter(&world.entities, id).paused {
            return false;
        }
        if !world.timers[id].mark(Mark::Tested, true) {
            world.begin_tracking(id, test);
        }
        let start = match (outcome.filter(|_| !self.is_tracing), kind) {
            (Some(is_true), TimerKind::When) if world.has_risen(id, is_true) => test.body,
            (Some(_), TimerKind::When) | (Some(false), _) => return false,
            _ => {
                world.conditions.testing = Some(id);
                match self.program.code[pc as usize - 1] {
                    Op::Until { to, .. } | Op::UntilWithin { to, .. } => to,
                    _ => pc,
                }
            }
        };
        self.restore(id, start);
        true
    }

    /// After a fault in a test. A `when` counts as false, and a `wait until` ends with its handler.
    pub(super) fn fail_test(&mut self) {
        let world = &mut *self.world;
        match world.conditions.testing.take() {
            Some(id) if world.timers[id].kind == TimerKind::Until => {
                world.timers.free(&mut world.entities, id)
            }
            Some(id) => _ = world.timers.note_outcome(&mut world.entities, id, false),
            None => {}
        }
    }

    #[inline(never)]
    pub(super) fn wake(&mut self, entity: Handle, topic: Topic) {
        let depth = self.is_tracing.then(|| self.depth());
        self.world.waker(self.program).wake(entity, topic, |timer, _| {
            if let Some(depth) = depth {
                self.observer.cause(Cause::Woken(timer.serial), depth);
            }
            true
        });
    }

    /// Ends those of an entity's timers that `is_dropped` picks.
    #[inline]
    pub(super) fn drop_timers(
        &mut self,
        owner: Handle,
        is_dropped: impl Fn(&Timer, &Payload) -> bool,
    ) {
        let (mut next, mut looks) = (self.world.entities[owner].timers, 0);
        while next != TimerId::NONE {
            let (id, timers) = (next, &self.world.timers);
            (next, looks) = (timers.next_sibling(id), looks + 1);
            if is_dropped(&timers[id], timers.payload(id)) {
                self.drop_timer(id);
            }
        }
        self.world.budget.charge_looks(looks);
    }

    fn drop_timer(&mut self, id: TimerId) {
        let (program, types, world) = (self.program, self.types(), &mut *self.world);
        let (timer, payload) = (&world.timers[id], world.timers.payload(id));
        if timer.kind == TimerKind::Fire {
            let params = program.schema.inputs[world.timers.message(id).input].params;
            world.heap.release_value(types, params, &payload.slots);
        } else {
            for (at, held) in payload.held(program, timer.pc) {
                world.heap.release_value(types, held.ty, &payload.slots[at..]);
            }
        }
        world.timers.free(&mut world.entities, id);
    }

    /// Stops or restarts the clocks of an entity's waits. Its delayed fires go on.
    pub(super) fn set_paused(&mut self, entity: Handle, paused: bool) {
        if std::mem::replace(&mut self.world.entities[entity].paused, paused) == paused {
            return;
        }
        self.world.refresh_ticking(self.program, entity);
        let mut next = self.world.entities[entity].timers;
        self.world.budget.charge_looks(self.world.timers.siblings(next).count());
        while next != TimerId::NONE {
            let (id, timer @ Timer { kind, .. }) = (next, self.world.timers[next]);
            next = self.world.timers.next_sibling(id);
            if kind != TimerKind::Fire
                && let Some(left) = timer.ticks_left(self.world.now)
            {
                self.world.timers.dequeue(id);
                self.start_clock(id, left.max(1));
            }
            if kind == TimerKind::Until && !paused {
                self.world.wake_timer(id);
            }
        }
    }
}
