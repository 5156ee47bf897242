//! Making and ending listeners and run-time wires.

use super::Machine;
use crate::limits::Limit;
use crate::program::{OutputId, Program, ReactionId, Reg, WireOperands};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, WireCursor};
use crate::runtime::timers::{Message, Receiver};
use crate::runtime::wiring::{Closure, Wire};
use crate::runtime::{Handle, World};
use crate::value::TypeId;

impl World {
    /// Whether a wire or a listener hears an output of a readable entity. Looking costs steps.
    #[inline]
    pub(super) fn is_heard(&mut self, source: Handle, output: OutputId) -> bool {
        let wiring = &self.entities.extra(source).wiring;
        self.budget.charge_looks(wiring.wires.len());
        wiring.hears(output)
    }

    /// Gives the wire the next serial number, and makes its closure own its slots. The caller counts it.
    #[inline]
    pub(crate) fn add_wire(&mut self, program: &Program, source: Handle, wire: Wire) -> Result {
        if let Some(closure) = &wire.closure {
            self.heap.charge(closure.charge())?;
            for (at, ty) in program.captures(&wire, closure) {
                self.heap.retain_value(&program.schema.types, ty, &closure.slots[at..]);
            }
        }
        self.entities.extra_mut(source).wiring.wires.push(Wire { serial: self.next_wire, ..wire });
        self.next_wire += 1;
        Ok(())
    }

    pub fn has_ended(&self, wire: &Wire) -> bool {
        wire.left == Some(0) || !wire.by_name && !self.entities.exists(Handle(wire.target))
    }
}

impl Program {
    /// The type and offset of each value in a closure.
    pub(crate) fn captures(
        &self,
        wire: &Wire,
        closure: &Closure,
    ) -> impl Iterator<Item = (usize, TypeId)> + use<> {
        let schema = &self.schema;
        let passed = schema.types.size(schema.outputs[wire.output].params);
        let params = schema.types.members(schema.functions[closure.function].params);
        params.into_iter().filter_map(move |(at, ty)| Some((at.checked_sub(passed)?, ty)))
    }
}

impl Machine<'_> {
    pub(super) fn listen(&mut self, source: Reg, by_name: bool, reaction: ReactionId) -> Result {
        let this = self.world.top().this;
        let output = self.program.schema.reactions[reaction].output;
        let sources = self.receiver(source, if by_name { TypeId::TARGET } else { TypeId::ENTITY });
        self.with_matches(sources, |machine, sources| {
            for &source in sources {
                let wiring = &mut machine.world.entities.extra_mut(source).wiring;
                let listeners = wiring.group(reaction, output).listeners.handles();
                // A reload may ask again.
                if listeners.binary_search(&this).is_err() {
                    let size = listeners.len();
                    machine.admit_one(source, size)?;
                    let wiring = &mut machine.world.entities.extra_mut(source).wiring;
                    wiring.group(reaction, output).listeners.insert(this);
                    machine.note_listener(source, output);
                }
            }
            Ok(())
        })
    }

    pub(super) fn wire(&mut self, operands: &WireOperands) -> Result {
        let delay = self.get(operands.delay) as i64;
        self.due_after(delay)?;
        let wire = Wire {
            serial: 0,
            output: operands.output,
            input: operands.input,
            target: self.get(operands.target),
            by_name: self.types().target_class(operands.target_type).is_some(),
            delay,
            left: operands.times.map(|times| (self.get(times) as i64).max(0)),
            pc: self.world.top().pc,
            closure: None,
        };
        if self.world.has_ended(&wire) {
            return Ok(());
        }
        let sources = self.receiver(operands.source, operands.source_type);
        self.with_matches(sources, |machine, sources| {
            sources.iter().try_for_each(|&source| machine.attach(source, wire.clone(), operands))
        })
    }

    fn attach(&mut self, source: Handle, mut wire: Wire, operands: &WireOperands) -> Result {
        self.admit_one(source, self.world.entities.extra(source).wiring.wires.len())?;
        if let Some(function) = operands.closure {
            let (schema, types) = (&self.program.schema, self.types());
            let size = types.size(schema.functions[function].params)
                - types.size(schema.outputs[wire.output].params);
            let slots = self.slots(operands.target)[..size].to_vec();
            wire.closure = Some(Closure { function, maker: self.world.top().this, slots }.into());
        }
        let added = self.world.add_wire(self.program, source, wire);
        added.inspect_err(|_| self.world.wire_count -= 1)?;
        self.note_listener(source, operands.output);
        Ok(())
    }

    /// Counts one more in a list of `size`. Those that have ended are swept out each time that
    /// the list doubles, and everywhere before the limit refuses one.
    fn admit_one(&mut self, source: Handle, size: usize) -> Result {
        if size >= 8 && size.is_power_of_two() {
            self.prune_wiring(source);
        }
        let limit = self.world.limits.wires;
        if self.world.wire_count >= limit {
            self.world.spend(limit)?;
            for entity in Vec::from_iter(self.world.handles()) {
                self.prune_wiring(entity);
            }
        }
        if self.world.wire_count >= limit {
            return Err(Fault::limit(Limit::Wires, "run-time wires and listeners", limit));
        }
        self.world.wire_count += 1;
        Ok(())
    }

    /// Two outputs happen only for entities that ask for them.
    fn note_listener(&mut self, source: Handle, output: OutputId) {
        match output {
            OutputId::ON_TICK => self.world.refresh_ticking(self.program, source),
            OutputId::ON_TRIGGER_STAY => self.world.refresh_body(self.program, source),
            _ => {}
        }
    }

    pub(super) fn unwire(&mut self, operands: &WireOperands) {
        let by_name = self.types().target_class(operands.target_type).is_some();
        let wanted = (operands.output, operands.input, self.get(operands.target), by_name);
        let sources = self.receiver(operands.source, operands.source_type);
        self.with_matches(sources, |machine, sources| {
            for &source in sources {
                machine.drop_wires(source, |_, wire| {
                    (wire.output, wire.input, wire.target, wire.by_name) == wanted
                });
            }
        });
    }

    pub(super) fn drop_wires(
        &mut self,
        source: Handle,
        is_dropped: impl Fn(&World, &Wire) -> bool,
    ) {
        if self.world.entities.extra(source).wiring.wires.is_empty() {
            return;
        }
        let mut wires = std::mem::take(&mut self.world.entities.extra_mut(source).wiring.wires);
        self.world.budget.fuel -= (wires.len() / 8) as i64;
        // The emits that are under way must go on from the same wires.
        for at in 0..self.world.frames.len() {
            let Frame { this, cursor, .. } = self.world.frames[at];
            if this == source && cursor.end > 0 {
                let is_kept = |wire: &&Wire| !is_dropped(self.world, wire);
                let kept = |end: u32| wires[..end as usize].iter().filter(is_kept).count() as u32;
                let (next, end) = (kept(cursor.next), kept(cursor.end));
                self.world.frames[at].cursor = WireCursor { next, end, ..cursor };
            }
        }
        let types = self.types();
        wires.retain(|wire| {
            let is_dropped = is_dropped(self.world, wire);
            if let Some(closure) = wire.closure.as_ref().filter(|_| is_dropped) {
                self.world.heap.refund(closure.charge());
                for (at, ty) in self.program.captures(wire, closure) {
                    self.world.heap.release_value(types, ty, &closure.slots[at..]);
                }
            }
            self.world.wire_count -= usize::from(is_dropped);
            !is_dropped
        });
        self.world.entities.extra_mut(source).wiring.wires = wires;
    }

    /// Sweeps out the wires and listeners that have ended.
    #[cold]
    pub(super) fn prune_wiring(&mut self, source: Handle) {
        if !self.world.entities[source].has_extra() {
            return;
        }
        self.drop_wires(source, World::has_ended);
        let mut groups = std::mem::take(&mut self.world.entities.extra_mut(source).wiring.groups);
        groups.retain_mut(|group| {
            self.world.wire_count -= group.listeners.prune(|handle| self.world.exists(handle));
            !group.listeners.handles().is_empty()
        });
        self.world.entities.extra_mut(source).wiring.groups = groups;
    }

    /// Fires a wire, from the batch of its output.
    pub(super) fn fire_wire(&mut self, index: usize) -> Result {
        let batch = &{ *self.world.top() };
        let wire = &self.world.entities.extra(batch.this).wiring.wires[index];
        let serial = wire.serial;
        if self.world.has_ended(wire) {
            self.prune_wiring(batch.this);
            return Ok(());
        }
        if wire.closure.is_none() {
            let (target, input, delay, pc) = (Handle(wire.target), wire.input, wire.delay, wire.pc);
            if wire.left.is_some() {
                self.spend_wire(batch.this, index);
            }
            return self.relay(Message { to: Receiver::entity(target), input }, delay, pc);
        }
        let base = self.lend_args();
        let (program, world) = (self.program, &mut *self.world);
        let wire = &world.entities.extra(batch.this).wiring.wires[index];
        let Some(closure) = &wire.closure else { return Ok(()) };
        let start = base as usize + program.schema.types.size(batch.args);
        world.stack[start..start + closure.slots.len()].copy_from_slice(&closure.slots);
        let params = program.schema.functions[closure.function].params;
        for &at in &program.schema.types.layout(params).references {
            let at = base as usize + usize::from(at);
            if at >= start {
                world.heap.retain(world.stack[at]);
            }
        }
        let (roles, pc) = (batch.roles().passed_to(closure.maker), program.entry(closure.function));
        let entered = self.enter(pc, base, roles, batch.depth);
        self.world.top_mut().mark = serial as u32;
        entered
    }

    /// A wire's frame has the low bits of the wire's number as its mark.
    pub(super) fn spend_running_wire(&mut self) {
        let Frame { caller: source, mark, .. } = *self.world.top();
        let wires = &self.world.entities.extra(source).wiring.wires;
        let oldest = wires.first().map_or(0, |wire| wire.serial as u32);
        let since_oldest = |wire: &Wire| (wire.serial as u32).wrapping_sub(oldest);
        if let Ok(index) = wires.binary_search_by_key(&mark.wrapping_sub(oldest), since_oldest) {
            self.spend_wire(source, index);
        }
    }

    fn spend_wire(&mut self, source: Handle, index: usize) {
        let wire = &mut self.world.entities.extra_mut(source).wiring.wires[index];
        wire.left = wire.left.map(|left| (left - 1).max(0));
    }
}
