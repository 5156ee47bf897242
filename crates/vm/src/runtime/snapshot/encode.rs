//! From a world to its cells.

use super::pool::Writer;
use super::{Clock, KeptKey, Local, Part, Plan, Pool, Recipient, TIMER_KINDS, UsedRoles, cell};
use crate::program::{FnId, InputId, Program};
use crate::runtime::ids::{NameId, TimerId};
use crate::runtime::timers::{Message, Receiver, TimerKind, frames};
use crate::runtime::wiring::Wire;
use crate::runtime::{Handle, World};
use crate::value::{Type, TypeId, matches_wildcard};

/// It keeps its buffers from one snapshot to the next.
#[derive(Default)]
pub struct Encoder {
    pub cells: Vec<u64>,
    /// The entities, in the order of their cells, each with its part. A placed one may be `none`.
    pub entities: Vec<(Handle, usize)>,
    /// By an entity's index: its position in `entities` plus one, or zero if it is not kept.
    pub(super) numbers: Vec<u32>,
    pub(super) out: Writer,
    timers: Vec<TimerId>,
}

impl Encoder {
    pub fn encode(&mut self, program: &Program, plan: &Plan, world: &World, pool: &mut Pool) {
        self.list_entities(program, plan, world);
        self.number_entities();
        let Self { cells, entities, numbers, out, timers } = self;
        let mut encoding = Encoding { program, plan, world, entities, numbers, out, pool };
        cells.clear();
        cells.resize(cell::FIRST_ENTITY, 0);
        cells[cell::SPAWNED] = encoding.spawned_set();
        cells[cell::FIRES] = encoding.fires(timers);
        cells[cell::SPACE] = if plan.has_space { encoding.space() } else { 0 };
        cells[cell::NOW] = plan.clock.fold(world.now) as u64;
        let next_id = if plan.has_ids { world.entities.next_id } else { 0 };
        cells[cell::LEVEL] = u64::from(next_id) << 1 | u64::from(world.wants_reenter);
        for &(entity, part) in &*entities {
            let (part, first) = (&plan.parts[part], cells.len());
            cells.resize(first + part.size(), 0);
            if entity != Handle::NONE {
                encoding.entity(entity, part, &mut cells[first..], timers);
            }
        }
    }

    pub(super) fn list_entities(&mut self, program: &Program, plan: &Plan, world: &World) {
        self.entities.clear();
        self.entities.extend(plan.placed().map(|(part, placed)| {
            let entity = world.placed(placed);
            (if world.exists(entity) { entity } else { Handle::NONE }, part)
        }));
        if self.entities.len() < plan.parts.len() {
            let entry = |entity| Some((entity, plan.spawned_part(program, world, entity)?));
            self.entities.extend(world.handles().filter_map(entry));
        }
    }

    pub(super) fn number_entities(&mut self) {
        self.numbers.clear();
        for (number, (entity, _)) in
            (1..).zip(&self.entities).filter(|entry| entry.1.0 != Handle::NONE)
        {
            self.numbers.resize(self.numbers.len().max(entity.index() + 1), 0);
            self.numbers[entity.index()] = number;
        }
    }
}

pub(super) struct Encoding<'a> {
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub world: &'a World,
    pub entities: &'a [(Handle, usize)],
    pub numbers: &'a [u32],
    pub out: &'a mut Writer,
    pub pool: &'a mut Pool,
}

impl<'a> Encoding<'a> {
    /// Makes one cell of all that has been written.
    pub fn finish(&mut self) -> u64 {
        self.pool.cell(self.out)
    }

    pub fn position_of(&self, entity: Handle) -> Option<usize> {
        let number =
            self.numbers.get(entity.index()).filter(|_| self.world.entities.exists(entity));
        (*number? as usize).checked_sub(1)
    }

    fn part_of(&self, entity: Handle) -> Option<usize> {
        Some(self.entities[self.position_of(entity)?].1)
    }

    fn reference(&mut self, entity: Handle) {
        self.out.mention(self.position_of(entity));
    }

    fn name(&mut self, name: NameId) {
        self.out.text(self.world.names.text(&self.world.heap, name));
    }

    fn value(&mut self, ty: TypeId, slots: &[u64]) {
        let (types, heap) = (&self.program.schema.types, &self.world.heap);
        match types[ty] {
            Type::Text => self.out.text(heap.text(slots[0])),
            Type::Target(_) => self.name(NameId(slots[0] as u32)),
            Type::Entity(_) => self.reference(Handle(slots[0])),
            Type::Optional(inner) if types.has_none(inner) => self.value(inner, slots),
            Type::Optional(inner) => {
                self.out.number(slots[0]);
                self.value(inner, &slots[1..]);
            }
            Type::List(item) => {
                self.out.number(heap[slots[0]].len as u64);
                for slots in self.world.items(types, item, slots[0]) {
                    self.value(item, slots);
                }
            }
            Type::Map(key, value) => {
                self.out.number(heap[slots[0]].len as u64);
                for entry in self.world.entries(types, ty, slots[0]) {
                    self.value(key, entry.0);
                    self.value(value, entry.1);
                }
            }
            Type::Struct(_) => {
                for (at, ty) in types.members(ty) {
                    self.value(ty, &slots[at..]);
                }
            }
            Type::Bool
            | Type::Int
            | Type::Float
            | Type::Time
            | Type::Enum(_)
            | Type::Bits(_)
            | Type::FlagRef
            | Type::Vec3
            | Type::Shape
            | Type::Tuple(_)
            | Type::Void
            | Type::Error => {
                for &slot in &slots[..types.size(ty)] {
                    self.out.number(slot);
                }
            }
        }
    }

    fn spawned_set(&mut self) -> u64 {
        let spawned = &self.entities[self.plan.placed().count()..];
        for entry in spawned {
            self.out.number(entry.1 as u64);
        }
        self.finish()
    }

    pub fn state(&self, entity: Handle, part: &Part) -> u64 {
        let vtable = if part.has_state { self.world.vtable(entity).0 + 2 } else { 1 };
        let id = if self.plan.has_ids { entity.id() } else { 0 };
        u64::from(id) << 32 | u64::from(vtable)
    }

    fn entity(&mut self, entity: Handle, part: &Part, cells: &mut [u64], ids: &mut Vec<TimerId>) {
        cells[cell::STATE] = self.state(entity, part);
        self.waits(entity, part, ids);
        self.wiring(entity);
        if self.out.bytes == [0, 0] {
            self.out.bytes.clear();
        }
        cells[cell::ACTIVITY] = self.finish();
        for key in &part.keys {
            self.key(entity, key, &mut cells[key.cells.clone()]);
        }
    }

    pub fn key(&mut self, entity: Handle, key: &KeptKey, cells: &mut [u64]) {
        let world = self.world;
        world.with_key(self.program, entity, key.key, |slots| {
            if key.is_stamp {
                let clock = self.plan.clock;
                let memory = key.marks.last().copied().unwrap_or(clock.memory);
                cells[0] = Clock { memory, ..clock }.relative(slots[0], world.now);
            } else if key.is_numeric {
                for (cell, slot) in cells.iter_mut().zip(slots) {
                    *cell = *slot;
                }
            } else {
                self.value(key.ty, slots);
                cells[0] = self.finish();
            }
        });
    }

    fn ticks_left(&self, id: TimerId) -> Option<i64> {
        self.world.timers[id].ticks_left(self.world.now)
    }

    /// The waits, `every`s and `when`s of an entity that are kept.
    pub fn list_waits(&self, entity: Handle, part: &Part, ids: &mut Vec<TimerId>) {
        let (timers, sites) = (&self.world.timers, &self.program.sites);
        ids.clear();
        ids.extend(timers.siblings(self.world.entities[entity].timers).filter(|&id| {
            let timer = &timers[id];
            timer.kind != TimerKind::Fire && !part.is_idle_wait(sites[timer.pc as usize - 1].span)
        }));
    }

    fn waits(&mut self, entity: Handle, part: &Part, ids: &mut Vec<TimerId>) {
        self.list_waits(entity, part, ids);
        let timers = &self.world.timers;
        // Age only orders the conditions, and the waits that are due together. A `wait until`
        // with a limit is both.
        let is_both =
            |&id: &TimerId| timers[id].kind == TimerKind::Until && self.ticks_left(id).is_some();
        let goes_by_age = ids.iter().any(is_both);
        ids.sort_unstable_by_key(|&id| match timers[id].kind {
            TimerKind::Every => (i64::MAX, timers[id].pc.into()),
            TimerKind::Wait if !goes_by_age => (timers[id].due, timers[id].serial),
            _ => (0, timers[id].serial),
        });
        self.out.number(ids.len() as u64);
        for &id in &*ids {
            self.out.optional(self.ticks_left(id));
            self.wait(id, part);
        }
    }

    /// All of it but the time that it has left.
    pub fn wait(&mut self, id: TimerId, part: &Part) {
        let (program, world) = (self.program, self.world);
        let (timer, payload) = (&world.timers[id], world.timers.payload(id));
        let kind = TIMER_KINDS.iter().position(|&kind| kind == timer.kind).unwrap_or(0);
        self.out.number(kind as u64 * 2 + u64::from(world.timers[id].was_true()));
        self.out.number(timer.pc.into());
        let function_before = |pc| -> FnId { program.sites[pc as usize - 1].function };
        let handler = function_before(payload.callers.first().map_or(timer.pc, |caller| caller.0));
        self.roles(id, part.handlers.get(&handler).copied().unwrap_or_default());
        self.out.number(payload.callers.len() as u64);
        for &(pc, base) in &payload.callers {
            self.out.number(pc.into());
            self.out.number(base.into());
        }
        self.out.number(payload.slots.len() as u64);
        for (pc, base) in frames(&payload.callers, timer.pc) {
            for held in program.held_at(pc - 1) {
                let slots = &payload.slots[base + usize::from(held.register)..];
                match part.local(function_before(pc), &held.name) {
                    Some(Local::Stamp) => {
                        self.out.number(self.plan.clock.relative(slots[0], world.now));
                    }
                    Some(Local::Dropped) => {}
                    None => self.value(held.ty, slots),
                }
            }
        }
    }

    fn roles(&mut self, id: TimerId, needs: UsedRoles) {
        let (caller, activator) = self.world.timers.roles(&self.world.entities, id);
        self.reference(if needs.caller { caller } else { Handle::NONE });
        self.reference(if needs.activator { activator } else { Handle::NONE });
    }

    pub fn wiring(&mut self, entity: Handle) {
        let (schema, wiring) = (&self.program.schema, &self.world.entities.extra(entity).wiring);
        for group in &wiring.groups {
            let function = schema.reactions[group.reaction].function;
            for &listener in group.listeners.handles() {
                let part = self.part_of(listener).map(|part| &self.plan.parts[part]);
                if part.is_some_and(|part| part.handlers.contains_key(&function)) {
                    self.out.number(u64::from(group.reaction.0) + 1);
                    self.reference(listener);
                }
            }
        }
        self.out.number(0);
        for wire in self.world.wires_from(entity) {
            if self.wire_matters(wire) {
                self.wire(wire);
            }
        }
    }

    fn wire_matters(&self, wire: &Wire) -> bool {
        match &wire.closure {
            Some(closure) => {
                self.plan.parts.iter().any(|part| part.handlers.contains_key(&closure.function))
            }
            None => self.recipients(Receiver::entity(Handle(wire.target)), wire.input).count() > 0,
        }
    }

    fn wire(&mut self, wire: &Wire) {
        let numbers = [wire.pc, wire.output.0, wire.input.0, wire.by_name.into()];
        for number in numbers {
            self.out.number(number.into());
        }
        self.value(wire.target_type(), &[wire.target]);
        self.out.number(wire.delay as u64);
        self.out.optional(wire.left);
        self.out.optional(wire.closure.as_ref().map(|closure| closure.function.0.into()));
        if let Some(closure) = &wire.closure {
            self.reference(closure.maker);
            for (at, ty) in self.program.captures(wire, closure) {
                self.value(ty, &closure.slots[at..]);
            }
        }
    }

    /// Those to whom a fire matters, of all whom it may reach.
    fn recipients(
        &self,
        to: Receiver,
        input: InputId,
    ) -> impl Iterator<Item = &'a Recipient> + use<'a> {
        let (program, plan, only) = (self.program, self.plan, self.part_of(to.entity));
        let name = self.world.names.text(&self.world.heap, to.name);
        plan.recipients.get(&input).into_iter().flatten().filter(move |recipient| {
            let part = &plan.parts[recipient.part];
            let may_match = || match &part.names {
                Some(names) => names.iter().any(|own| matches_wildcard(name, own.as_bytes())),
                None => true,
            };
            program.is_subclass(part.class, to.class)
                && if to.name > NameId::SELF { may_match() } else { only == Some(recipient.part) }
        })
    }

    fn fires(&mut self, ids: &mut Vec<TimerId>) -> u64 {
        let timers = &self.world.timers;
        if timers.fires == 0 {
            return 0;
        }
        ids.clear();
        ids.extend(timers.ids().filter(|&id| timers[id].kind == TimerKind::Fire));
        ids.sort_unstable_by_key(|&id| (timers[id].due, timers[id].serial));
        for &id in &*ids {
            if let Some(needs) = self.needs_of_fire(id) {
                self.out.number(self.ticks_left(id).unwrap_or(0) as u64);
                self.fire(id, needs);
            }
        }
        self.finish()
    }

    /// Gives nothing for one that matters to nobody.
    pub fn needs_of_fire(&self, id: TimerId) -> Option<UsedRoles> {
        let Message { to, input } = self.world.timers.message(id);
        self.recipients(to, input).map(|recipient| recipient.needs).reduce(|a, b| UsedRoles {
            caller: a.caller || b.caller,
            activator: a.activator || b.activator,
        })
    }

    /// All of it but the time that it has left, and where it was sent from, which only traces tell.
    pub fn fire(&mut self, id: TimerId, needs: UsedRoles) {
        let (schema, world) = (&self.program.schema, self.world);
        let payload = world.timers.payload(id);
        let Message { to, input } = world.timers.message(id);
        let sender = world.timers.owner(&world.entities, id);
        let cancels = self.part_of(sender).is_some_and(|part| self.plan.parts[part].cancels);
        self.reference(if cancels { sender } else { Handle::NONE });
        self.roles(id, needs);
        self.name(to.name);
        self.reference(to.entity);
        self.out.number(to.class.0.into());
        self.out.number(input.0.into());
        let params = schema.types.members(schema.inputs[input].params);
        for (index, (at, ty)) in params.into_iter().enumerate() {
            let is_kept = self.recipients(to, input).any(|recipient| recipient.args[index]);
            self.out.number(is_kept.into());
            if is_kept {
                self.value(ty, &payload.slots[at..]);
            }
        }
    }

    pub fn space(&mut self) -> u64 {
        let world = self.world;
        let contacts = world.contacts().into_iter().map(|pair| (pair, false));
        for ((a, b), is_ignored) in contacts.chain(world.ignored_pairs().map(|pair| (pair, true))) {
            let (Some(first), Some(second)) = (self.part_of(Handle(a)), self.part_of(Handle(b)))
            else {
                continue;
            };
            if is_ignored || self.plan.parts[first].overlaps || self.plan.parts[second].overlaps {
                self.out.number(is_ignored.into());
                self.reference(Handle(a));
                self.reference(Handle(b));
            }
        }
        self.finish()
    }
}
