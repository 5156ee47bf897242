//! Quick ways through the commonest changes of frame, for a quiet run. Each first makes sure that
//! the case is plain, and otherwise says no and leaves it to the general code, which a traced run
//! always takes. Both must leave the same world.

use super::budget::LOOKS_PER_STEP;
use super::frames::{Frame, FrameKind, Roles, Walk};
use crate::program::{Op, OutputId, Program, Reg, StateId};
use crate::runtime::World;
use crate::runtime::entities::{Status, Stay};
use crate::runtime::names::NameId;
use crate::runtime::routes::Way;
use crate::runtime::timers::{Addressee, Clock, Letter, Timer, TimerId, TimerKind};
use crate::value::TypeId;

impl World {
    /// Goes to a state beside the present one, if there is nothing to end or to wake, no `OnExit`
    /// and at most one `OnEnter`, which takes over the running frame.
    #[inline(never)]
    pub(super) fn step_aside(&mut self, program: &Program, state: StateId) -> bool {
        let Some((frame, below)) = self.frames.split_last_mut() else { return false };
        let (this, entity) = (frame.this, &self.entities[frame.this]);
        let old = &program.rows[entity.row];
        let target = program.state_row(old.root, state);
        let new = &program.rows[target];
        let is_plain = (entity.status, entity.stay) == (Status::Alive, Stay::Inside)
            && (entity.timers, entity.is_watched) == (TimerId::NONE, false)
            && (old.outer, old.depth, target) == (new.outer, new.depth, new.leaf)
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
        self.entities[this].row = target;
        frame.pc = new.only_entry.map_or(Op::ENDED, Into::into);
        frame.depth += 1;
        self.budget.fuel -= i64::from(new.only_entry.is_some());
        self.note_entry(program, this, target);
        self.refresh_ticking(program, this);
        true
    }

    /// Emits an output of `self` that has no arguments, and that only run-time wires hear.
    #[inline(never)]
    pub(super) fn emit_to_wires(&mut self, program: &Program, free: Reg, output: OutputId) -> bool {
        let Some(frame) = self.frames.last() else { return false };
        let Some(source) = self.entities.readable(frame.this) else { return false };
        let routes = self.entities.routes(source.extra);
        if !routes.has_no_audience || program.rows[source.row].reactions.may_have(output.0) {
            return false;
        }
        self.budget.charge_looks(routes.all.len());
        let (place, depth) = ((frame.base + u32::from(free), 0), frame.depth + 1);
        let roles = Roles { caller: frame.this, ..frame.roles() };
        let mut batch = Frame {
            walk: Walk { output, source: source.extra, next: 0, end: routes.all.len() as u32 },
            mark: self.agenda.len() as u32,
            ..Frame::new(FrameKind::Batch, Op::NEXT_WIRE, place, roles, depth)
        };
        if let Some((this, keys, pc)) = batch.plain_wire(&self.entities)
            && self.has_room_for(2, depth + 1)
        {
            batch.walk.next = 1;
            let roles = Roles { this, ..roles };
            let first = Frame::new(FrameKind::Wired, pc, (place.0, keys), roles, depth + 1);
            self.budget.fuel -= 1;
            self.frames.push(batch);
            self.frames.push(first);
        } else {
            self.frames.push(batch);
        }
        true
    }

    /// Sends the running batch's delayed fires, up to the next wire that it can start at once.
    #[inline(never)]
    pub(super) fn follow_wires(&mut self, program: &Program) -> bool {
        let batch = *self.top();
        let Walk { output, source, next, end } = batch.walk;
        if batch.args != TypeId::NO_PARAMS {
            return false;
        }
        if next == 0 && !self.entities.routes(source).is_charted {
            self.entities.chart(program, source);
        }
        for index in next..end {
            let Some(&route) = self.entities.routes(source).all.get(index as usize) else {
                return false;
            };
            match (route.way, self.entities.get(route.target)) {
                _ if route.output != output => {}
                (Way::Now { row, pc, keys }, Some(target))
                    if row == target.row && self.has_room_for(1, batch.depth + 1) =>
                {
                    let roles = Roles { this: route.target, ..batch.roles() };
                    self.top_mut().walk.next = index + 1;
                    self.budget.fuel -= 1;
                    self.frames.push(Frame::new(
                        FrameKind::Wired,
                        pc,
                        (batch.base, keys),
                        roles,
                        batch.depth + 1,
                    ));
                    return true;
                }
                (Way::Later { delay, pc }, Some(_))
                    if self.timers.fires < self.limits.pending_fires =>
                {
                    let letter = Letter { to: Addressee::entity(route.target), input: route.input };
                    self.send(letter, batch.roles(), self.now.saturating_add(delay.into()), pc);
                }
                _ => {
                    self.entities.reroute(program, source, index as usize);
                    return false;
                }
            }
            self.top_mut().walk.next = index + 1;
        }
        self.frames.pop();
        true
    }

    /// Makes the running handler wait, if it is a single frame with nothing to keep.
    #[inline(never)]
    pub(super) fn sleep(&mut self, ticks: i64) -> bool {
        let Some(&Frame { this, caller, activator, pc, kind, .. }) = self.frames.last() else {
            return false;
        };
        let is_plain = kind != FrameKind::Call
            && self.entities.get(this).is_some_and(|entity| !entity.paused)
            && self.timers.waiting() < self.limits.waiting_handlers;
        let Some(due) = self.now.checked_add(ticks).filter(|_| is_plain && ticks > 0) else {
            return false;
        };
        self.frames.pop();
        let id =
            self.timers.add(&mut self.entities, this, TimerKind::Wait, pc, (caller, activator));
        self.timers.enqueue(id, due);
        true
    }

    /// Starts what is next due, if it has no values with it and is for one entity.
    #[inline(never)]
    pub(super) fn start_due(&mut self, program: &Program) -> bool {
        let Some(&(_, due)) = self.timers.due.last() else { return false };
        let Timer { serial, clock, kind, pc, .. } = self.timers[due.id];
        if (serial, clock) != (due.serial, Clock::Due) || self.timers.has_payload(due.id) {
            return false;
        }
        let (entity, pc, depth) = if kind == TimerKind::Fire {
            let Letter { to, input } = self.timers.letter(due.id);
            let target = self
                .entities
                .get(to.entity)
                .filter(|_| to.name == NameId::EMPTY && self.has_room_for(1, 1));
            let Some(target) = target else { return false };
            let Some(pc) = program.handler(target.row, input) else { return false };
            (target, pc, 1)
        } else {
            (self.timers.waiter(&self.entities, due.id), pc, 0)
        };
        let (caller, activator) = self.timers.roles(&self.entities, due.id);
        let (place, roles) =
            ((self.top().base, entity.keys), Roles { this: entity.handle, caller, activator });
        self.budget.chain_start = self.budget.fuel;
        self.budget.fuel -= i64::from(depth);
        self.timers.due.pop();
        self.frames.push(Frame::new(FrameKind::Handler, pc, place, roles, depth));
        self.timers.free(&mut self.entities, due.id);
        true
    }

    /// Whether so many more frames, and a handler this deep in its chain, would meet no limit.
    #[inline(always)]
    fn has_room_for(&self, frames: usize, depth: u16) -> bool {
        self.frames.len() + frames <= self.limits.call_depth
            && depth <= self.limits.chain_depth
            && self.budget.fuel > 0
    }
}
