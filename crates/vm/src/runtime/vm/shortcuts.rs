//! Quick ways through the commonest changes of frame, for a quiet run. Each first makes sure that
//! the case is plain, and otherwise says no and leaves it to the general code, which a traced run
//! always takes. Both must leave the same world.

use std::cell::Cell;

use super::fire::send;
use super::frames::top_of;
use crate::limits::Limits;
use crate::program::{Op, OutputId, Pc, Program, StateId};
use crate::runtime::World;
use crate::runtime::budget::{Budget, LOOKS_PER_STEP};
use crate::runtime::entities::{Entities, Entity, StatePhase, Status};
use crate::runtime::frame::{Frame, FrameKind, Roles, WireCursor};
use crate::runtime::ids::{NameId, TimerId};
use crate::runtime::routes::RouteKind;
use crate::runtime::tickers::{Ticker, Tickers};
use crate::runtime::timers::{Clock, Message, Receiver, Timer, TimerKind, Timers};
use crate::value::TypeId;

impl World {
    /// Goes to a state beside the present one, if there is nothing to end or to wake, no `OnExit`
    /// and at most one `OnEnter`, which takes over the running frame.
    #[inline(never)]
    pub(super) fn goto_sibling(&mut self, program: &Program, state: StateId) -> bool {
        let Some((frame, below)) = self.frames.split_last_mut() else { return false };
        let (this, entity) = (frame.this, &self.entities[frame.this]);
        let old = &program.vtables[entity.vtable];
        let target = program.state_vtable(old.root, state);
        let new = &program.vtables[target];
        let is_plain = (entity.status, entity.phase) == (Status::Alive, StatePhase::Inside)
            && (entity.timers, entity.is_watched()) == (TimerId::NONE, false)
            && (old.outer, old.depth, target) == (new.outer, new.depth, new.leaf)
            && !new.has_history
            && !old.reactions.may_have(OutputId::ON_EXIT.0)
            && (new.only_entry.is_some() || !new.reactions.may_have(OutputId::ON_ENTER.0))
            && !(entity.has_extra()
                && (program.layouts[old.class.index()].stays_in_states
                    || self.entities.extra(this).wiring.wires.len() >= LOOKS_PER_STEP))
            && (frame.depth < self.limits.chain_depth && self.budget.fuel > 0)
            && frame.kind != FrameKind::Call
            && program.sites[frame.pc as usize - 1].held.is_none()
            && below.iter().all(|outer| outer.this != this);
        if !is_plain {
            return false;
        }
        self.entities[this].vtable = target;
        frame.pc = new.only_entry.map_or(Op::ENDED, Into::into);
        frame.depth += 1;
        self.budget.fuel -= i64::from(new.only_entry.is_some());
        self.note_entry(program, this, target);
        self.refresh_ticking(program, this);
        true
    }
}

/// The parts of a world that settle what runs next. The stack and the arena are not among them, so
/// the loop can keep its hold on those.
pub struct Scheduler<'a> {
    pub program: &'a Program,
    pub frames: &'a mut Vec<Frame>,
    pub entities: &'a mut Entities,
    pub timers: &'a mut Timers,
    pub tickers: &'a mut Tickers,
    pub budget: &'a mut Budget,
    pub limits: &'a Limits,
    pub now: &'a i64,
}

/// A handler that has taken over the running frame.
type Successor = Ticker;

impl Scheduler<'_> {
    /// Opens the batch of an output of `self` that has no arguments, if only run-time wires hear it.
    /// Above that goes a frame with nothing to do, for the first wire to take over.
    #[inline(always)]
    pub fn emit(self, output: OutputId, pc: Pc, base: u32, mark: usize) -> Option<()> {
        let frame = top_of(self.frames);
        let Entity { vtable, extra: source, .. } = self.entities[frame.this];
        let routes = self.entities.routes(source);
        if !routes.has_no_listeners || self.program.vtables[vtable].reactions.may_have(output.0) {
            return None;
        }
        let roles = frame.roles().sent_to(frame.this);
        let batch = Frame {
            cursor: WireCursor { output, source, next: 0, end: routes.all.len() as u32 },
            mark: mark as u32,
            ..Frame::new(FrameKind::Batch, Op::NEXT_WIRE, (base, 0), roles, frame.depth + 1)
        };
        frame.pc = pc;
        self.budget.charge_looks(routes.all.len());
        self.frames.extend([batch, Frame::new(FrameKind::Handler, Op::ENDED, (base, 0), roles, 0)]);
        Some(())
    }

    /// Makes the running handler wait and go on at `pc`, if it is a single frame with nothing to
    /// keep. That frame is then done with.
    #[inline(always)]
    pub fn sleep(self, ticks: i64, pc: Pc) -> Option<()> {
        let Frame { this, caller, activator, kind, .. } = *top_of(self.frames);
        let entity = &mut self.entities[this];
        let is_plain = kind != FrameKind::Call
            && (entity.status, entity.paused) == (Status::Alive, false)
            && self.timers.waiting() < self.limits.waiting_handlers
            && ticks > 0;
        let due = self.now.checked_add(ticks).filter(|_| is_plain)?;
        let id = self.timers.add(entity, TimerKind::Wait, pc, (caller, activator));
        self.timers.enqueue(id, due);
        Some(())
    }

    /// Gives a frame that is done with to the handler that the frame below would start next, or
    /// else leaves it.
    #[inline(always)]
    pub fn hand_over(mut self, arena: &[Cell<u64>]) -> Option<Successor> {
        let successor = match self.frames[..] {
            [.., Frame { pc: Op::NEXT_TICKER, .. }, _] => self.next_ticker(arena),
            [.., Frame { pc: Op::NEXT_WIRE, .. }, _] => self.next_wire(),
            [.., Frame { pc: Op::NEXT_DUE, .. }, _] => self.next_due(),
            _ => None,
        };
        if successor.is_none() {
            self.frames.pop();
        }
        successor
    }

    #[inline(always)]
    fn next_ticker(&mut self, arena: &[Cell<u64>]) -> Option<Successor> {
        let frame = top_of(self.frames);
        let ticker @ Ticker { entity, keys, .. } = self.tickers.advance_to_simple(arena)?;
        self.entities.prefetch(entity.index() as u32);
        self.budget.chain_start = self.budget.fuel;
        frame.reuse_for(Roles::alone(entity), keys, 0);
        Some(ticker)
    }

    /// Starts the handler of the batch's next wire. It sends delayed fires on the way, and ends a
    /// batch that has no more wires. All handlers of one batch have its caller and its activator.
    #[inline(always)]
    fn next_wire(&mut self) -> Option<Successor> {
        let has_room = self.frames.len() <= self.limits.call_depth;
        let [.., batch, frame] = &mut self.frames[..] else { return None };
        while batch.cursor.next < batch.cursor.end {
            let routes = &self.entities.routes(batch.cursor.source).all;
            let route = routes.get(batch.cursor.next as usize)?;
            if route.output == batch.cursor.output {
                let target = self.entities.get(route.target)?;
                match route.kind {
                    RouteKind::Now { vtable, pc, keys }
                        if vtable == target.vtable
                            && has_room
                            && batch.depth < self.limits.chain_depth
                            && self.budget.fuel > 0 =>
                    {
                        self.budget.fuel -= 1;
                        batch.cursor.next += 1;
                        (frame.this, frame.keys) = (route.target, keys);
                        frame.depth = batch.depth + 1;
                        return Some(Successor { entity: route.target, keys, pc });
                    }
                    RouteKind::Later { delay, pc }
                        if self.timers.fires < self.limits.pending_fires =>
                    {
                        let message =
                            Message { to: Receiver::entity(route.target), input: route.input };
                        let due = self.now.saturating_add(delay.into());
                        send(self.timers, self.entities, message, batch.roles(), due, pc);
                    }
                    _ => return None,
                }
            }
            batch.cursor.next += 1;
        }
        if batch.args == TypeId::NO_PARAMS {
            self.frames.pop();
        }
        None
    }

    /// Starts what is next due, if it has no values with it and is for one entity.
    #[inline(always)]
    fn next_due(&mut self) -> Option<Successor> {
        let &(_, due) = self.timers.due.last()?;
        let Timer { serial, clock, kind, pc, .. } = self.timers[due.id];
        if (serial, clock) != (due.serial, Clock::Due) || self.timers.has_payload(due.id) {
            return None;
        }
        let (entity, pc, depth) = if kind == TimerKind::Fire {
            let Message { to, input } = self.timers.message(due.id);
            let is_plain = to.name == NameId::EMPTY
                && self.frames.len() <= self.limits.call_depth
                && self.limits.chain_depth > 0
                && self.budget.fuel > 0;
            let target = self.entities.get(to.entity).filter(|_| is_plain)?;
            (target, self.program.handler(target.vtable, input)?, 1)
        } else {
            (self.timers.waiter(self.entities, due.id), pc, 0)
        };
        let ((caller, activator), keys) = (self.timers.roles(self.entities, due.id), entity.keys);
        let roles = Roles { this: entity.handle, caller, activator };
        self.timers.due.pop();
        self.timers.free(self.entities, due.id);
        top_of(self.frames).reuse_for(roles, keys, depth);
        self.budget.chain_start = self.budget.fuel;
        self.budget.fuel -= i64::from(depth);
        Some(Successor { entity: roles.this, keys, pc })
    }
}
