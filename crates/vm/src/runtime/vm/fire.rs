//! Fires: sent now or later, to an entity or to the matches of a name.

use rustc_hash::FxHashSet;

use super::Machine;
use crate::limits::Limit;
use crate::program::{FireOperands, InputId, Pc, Program, Reg};
use crate::runtime::entities::{Entities, Entity};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind, Roles, Task};
use crate::runtime::ids::{NameId, TimerId};
use crate::runtime::timers::{Message, Receiver, TimerKind, Timers};
use crate::runtime::{Cause, EventKind, Handle, World};
use crate::value::{ClassId, Text, TypeId};

/// Makes the timer of a delayed fire, without its arguments.
#[inline(never)]
pub fn send(
    timers: &mut Timers,
    entities: &mut Entities,
    message: Message,
    roles: Roles,
    due: i64,
    pc: Pc,
) -> TimerId {
    let id = timers.add_fire(entities, roles.this, message, pc, (roles.caller, roles.activator));
    timers.enqueue(id, due);
    id
}

impl World {
    pub(crate) fn receiver_text(&self, program: &Program, to: Receiver) -> Text {
        match to.name {
            NameId::EMPTY => self.entity_ref(program, to.entity).label.into(),
            name => self.name_text(name),
        }
    }
}

impl Machine<'_> {
    /// A removed entity is `none`, and a fire at `none` is no event.
    #[inline]
    fn if_existing(&self, slot: u64) -> Receiver {
        let entity = Handle(slot);
        Receiver::entity(if self.world.entities.exists(entity) { entity } else { Handle::NONE })
    }

    pub(super) fn fire_at(&mut self, entity: Reg, args: Reg, input: InputId) -> Result {
        let frame = self.world.top();
        let (roles, depth, pc) = (frame.roles().sent_to(frame.this), frame.depth, frame.pc);
        let to = self.if_existing(self.get(entity));
        self.deliver(to, input, self.at(args) as u32, roles, depth, pc)
    }

    pub(super) fn fire(&mut self, fire: &FireOperands) -> Result {
        let frame = *self.world.top();
        let activator =
            fire.activator.map_or(frame.activator, |by| self.if_existing(self.get(by)).entity);
        let roles = Roles { activator, ..frame.roles() };
        let to = match fire.by_name {
            Some(class) => roles.address(NameId(self.get(fire.target) as u32), class),
            None => self.if_existing(self.get(fire.target)),
        };
        // Until the fire is delivered, `this` is who can cancel it.
        let sender = if fire.wired { frame.caller } else { frame.this };
        let roles = if fire.relayed { roles.passed_to(sender) } else { roles.sent_to(sender) };
        let base = self.at(fire.args) as u32;
        match fire.delay.map_or(0, |delay| self.get(delay) as i64) {
            0 => self.deliver(to, fire.input, base, roles, frame.depth, frame.pc),
            delay => {
                self.send_delayed(Message { to, input: fire.input }, base, roles, delay, frame.pc)
            }
        }
    }

    /// Fires a run-time wire without arguments, from the batch of its output.
    pub(super) fn relay(&mut self, message: Message, delay: i64, pc: Pc) -> Result {
        let batch = self.world.top();
        let base = if batch.args == TypeId::NO_PARAMS { batch.base } else { self.above() };
        match delay {
            0 => self.deliver(message.to, message.input, base, batch.roles(), batch.depth, pc),
            _ => self.send_delayed(message, base, batch.roles(), delay, pc),
        }
    }

    /// Delivers a fire whose arguments are at `base`. `pc` is just after the code that sent it.
    #[inline(always)]
    pub(super) fn deliver(
        &mut self,
        to: Receiver,
        input: InputId,
        base: u32,
        roles: Roles,
        depth: u16,
        pc: Pc,
    ) -> Result {
        if to.name == NameId::EMPTY && !self.is_tracing {
            return self.dispatch(input, base, Roles { this: to.entity, ..roles }, depth + 1);
        }
        self.deliver_to_matches(to, input, base, roles, depth, pc)
    }

    #[inline(never)]
    fn deliver_to_matches(
        &mut self,
        to: Receiver,
        input: InputId,
        base: u32,
        roles: Roles,
        depth: u16,
        pc: Pc,
    ) -> Result {
        let signature = &self.program.schema.inputs[input];
        self.with_matches(to, |machine, matches| {
            if machine.is_tracing && !to.is_nobody() {
                let (program, world) = (machine.program, &*machine.world);
                let entity_ref = |&entity| world.entity_ref(program, entity);
                let kind = EventKind::Fire {
                    target: world.receiver_text(program, to),
                    by_name: to.name != NameId::EMPTY,
                    input: signature.name.clone(),
                    args: machine.traced_members(signature.params, base),
                    caller: world.role_ref(program, roles.caller),
                    activator: world.role_ref(program, roles.activator),
                    matches: matches.iter().map(entity_ref).collect(),
                };
                machine.report_at(depth, pc, kind);
            }
            if matches.len() <= 1 {
                let this = matches.first().copied().unwrap_or_default();
                return machine.dispatch(input, base, Roles { this, ..roles }, depth + 1);
            }
            let roles = Roles { this: Handle::NONE, ..roles };
            machine.open_batch(base, signature.params, roles, depth + 1);
            let tasks = matches.iter().rev().map(|&entity| Task::Deliver { entity, input });
            machine.world.agenda.extend(tasks);
            machine.world.spend(matches.len())
        })
    }

    /// Lends `visit` the entities that a receiver means now, in order of creation.
    pub(super) fn with_matches<T>(
        &mut self,
        to: Receiver,
        visit: impl FnOnce(&mut Self, &[Handle]) -> T,
    ) -> T {
        let world = &mut *self.world;
        let mut matches = std::mem::take(&mut world.scratch.entities);
        matches.clear();
        if to.name > NameId::SELF {
            world.names.matches(&mut world.heap, &world.entities, to.name, &mut matches);
            self.world.charge_work();
        } else if world.entities.exists(to.entity) {
            matches.push(to.entity);
        }
        if to.class != ClassId::ENTITY {
            matches.retain(|&entity| self.is_of_class(entity, to.class));
        }
        let result = visit(self, &matches);
        self.world.scratch.entities = matches;
        result
    }

    /// What the entity or target in a register means to the running code.
    pub(super) fn receiver(&self, register: Reg, ty: TypeId) -> Receiver {
        match self.types().target_class(ty) {
            Some(class) => {
                self.world.top().roles().address(NameId(self.get(register) as u32), class)
            }
            None => Receiver::entity(Handle(self.get(register))),
        }
    }

    /// Runs an input on `roles.this`, if that exists and has it.
    #[inline(always)]
    pub(super) fn dispatch(
        &mut self,
        input: InputId,
        base: u32,
        roles: Roles,
        depth: u16,
    ) -> Result {
        if let Some(&Entity { vtable, keys, .. }) = self.world.entities.get(roles.this)
            && let Some(pc) = self.program.handler(vtable, input)
        {
            let frame = Frame::new(FrameKind::Handler, pc, (base, keys), roles, depth);
            return self.world.enter(frame);
        }
        self.discard(self.program.schema.inputs[input].params, base);
        Ok(())
    }

    /// Sends a delayed fire, which `roles.this` can cancel.
    fn send_delayed(
        &mut self,
        message: Message,
        base: u32,
        roles: Roles,
        delay: i64,
        pc: Pc,
    ) -> Result {
        let params = self.program.schema.inputs[message.input].params;
        let limit = self.world.limits.pending_fires;
        let mut due = self.due_after(delay);
        if due.is_ok() && self.world.timers.fires >= limit {
            due = Err(Fault::limit(Limit::PendingFires, "delayed fires", limit));
        }
        if due.is_err() || message.to.is_nobody() {
            self.discard(params, base);
            return due.map(drop);
        }
        let id = send(&mut self.world.timers, &mut self.world.entities, message, roles, due?, pc);
        let size = self.types().size(params);
        if size > 0 {
            self.reserve_slots(id, size).inspect_err(|_| self.discard(params, base))?;
            let args = &self.world.stack[base as usize..][..size];
            self.world.timers.payload_mut(id).slots.extend_from_slice(args);
        }
        self.note_cause(Cause::Scheduled(self.world.timers[id].serial));
        Ok(())
    }

    /// Drops the delayed fires of `self`: all, or those of one input that were sent to one target.
    pub(super) fn cancel(&mut self, args: &[(Reg, TypeId)]) {
        let roles = self.world.top().roles();
        let &[(target, ty), (input, _)] = args else {
            return self.drop_timers(roles.this, |timer, _| timer.kind == TimerKind::Fire);
        };
        let wanted = match self.types().target_class(ty) {
            Some(class) => roles.address(NameId(self.get(target) as u32), class),
            None => self.if_existing(self.get(target)),
        };
        // By name, since a fire at a name may mean any input that is called so.
        let (timers, name) = (&self.world.timers, self.world.heap.text(self.get(input)));
        let is_meant = |&id: &TimerId| {
            let Message { to, input } = timers.message(id);
            timers[id].kind == TimerKind::Fire
                && to.entity == wanted.entity
                && (to.entity != Handle::NONE || to.name == wanted.name)
                && self.program.schema.inputs[input].name.as_bytes() == name
        };
        let meant = timers.siblings(self.world.entities[roles.this].timers).filter(is_meant);
        let serials: FxHashSet<_> = meant.map(|id| timers[id].serial).collect();
        self.drop_timers(roles.this, |timer, _| serials.contains(&timer.serial));
    }

    /// Delivers a delayed fire, from the batch of the tick.
    #[inline(always)]
    pub(super) fn deliver_delayed(&mut self, id: TimerId) -> Result {
        let base = self.world.top().base;
        let world = &mut *self.world;
        let (timer, Message { to, input }) = (world.timers[id], world.timers.message(id));
        if world.timers.has_payload(id) {
            let args = &world.timers.payload(id).slots;
            world.stack[base as usize..][..args.len()].copy_from_slice(args);
        }
        let (caller, activator) = world.timers.roles(&world.entities, id);
        world.timers.free(&mut world.entities, id);
        let roles = Roles { this: Handle::NONE, caller, activator };
        self.deliver(to, input, base, roles, 0, timer.pc)
    }
}
