//! Outputs: an entity's own reactions run first, then its listeners, then its run-time wires.

use super::Machine;
use crate::program::{Op, OutputId, Pc, Reg};
use crate::runtime::entities::Status;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind, Roles, Task, WireCursor};
use crate::runtime::space::{Overlap, OverlapKind};
use crate::runtime::{EventKind, Handle};

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn emit_op(&mut self, source: Handle, args: Reg, output: OutputId) -> Result {
        let frame = self.world.top();
        let (base, roles, depth) = (frame.base + u32::from(args), frame.roles(), frame.depth);
        if self.world.entities.readable(source).is_none() {
            self.discard(self.program.schema.outputs[output].params, base);
            return Err(Fault::no_entity(source));
        }
        self.emit(output, base, roles.emitted_by(source), depth)
    }

    /// Emits an output of `roles.this`, which is readable. Its arguments are at `base`.
    #[inline(always)]
    fn emit(&mut self, output: OutputId, base: u32, roles: Roles, depth: u16) -> Result {
        if self.is_tracing {
            self.report_emit(roles.this, output, base, depth);
        }
        self.world.budget.charge_looks(self.world.entities.extra(roles.this).wiring.wires.len());
        let entity = &self.world.entities[roles.this];
        if let &[only] = self.program.reactions(entity.vtable, output)
            && entity.status != Status::Removed
            && !self.world.entities.extra(roles.this).wiring.hears(output)
        {
            return self.enter(only, base, roles, depth + 1);
        }
        self.open_output(output, base, roles, depth + 1);
        Ok(())
    }

    /// Runs the reactions to a built-in output without arguments, which is no event.
    pub(super) fn announce(&mut self, output: OutputId, roles: Roles, depth: u16) {
        self.open_output(output, self.above(), roles, depth);
    }

    #[inline(never)]
    fn report_emit(&mut self, source: Handle, output: OutputId, base: u32, depth: u16) {
        let output = &self.program.schema.outputs[output];
        let kind = EventKind::Emit {
            entity: self.world.entity_ref(self.program, source),
            output: output.name.clone(),
            args: self.traced_members(output.params, base),
        };
        self.report_at(depth, self.world.top().pc, kind);
    }

    /// Opens the batch that runs all that reacts to an output of `roles.this`.
    #[inline(always)]
    fn open_output(&mut self, output: OutputId, base: u32, roles: Roles, depth: u16) {
        let (program, world) = (self.program, &mut *self.world);
        let entity = &world.entities[roles.this];
        let wiring = &world.entities.extra(roles.this).wiring;
        let is_removed = entity.status == Status::Removed;
        let own = if is_removed { &[] } else { program.reactions(entity.vtable, output) };
        let has_tasks = !own.is_empty() || !wiring.groups.is_empty();
        let pc = if has_tasks { Op::NEXT_TASK } else { Op::NEXT_WIRE };
        world.frames.push(Frame {
            args: program.schema.outputs[output].params,
            mark: world.agenda.len() as u32,
            cursor: WireCursor {
                output,
                source: entity.extra,
                next: 0,
                end: wiring.wires.len() as u32,
            },
            ..Frame::new(FrameKind::Batch, pc, (base, 0), roles, depth)
        });
        if has_tasks {
            self.push_reactions(roles.this, output, own);
        }
    }

    fn push_reactions(&mut self, source: Handle, output: OutputId, own: &[Pc]) {
        let (program, world) = (self.program, &mut *self.world);
        let groups = &world.entities.extra(source).wiring.groups;
        let mut has_leftovers = false;
        for group in groups.iter().rev().filter(|group| group.output == output) {
            let pc = program.entry(program.schema.reactions[group.reaction].function);
            for &entity in group.listeners.handles().iter().rev() {
                has_leftovers |= !world.entities.exists(entity);
                world.agenda.push(Task::CallOn { entity, pc });
            }
        }
        world.agenda.extend(own.iter().rev().map(|&pc| Task::Call { pc }));
        world.budget.fuel -= (groups.len() / 8) as i64;
        if has_leftovers {
            self.prune_wiring(source);
        }
    }

    /// Fires the running batch's next wire, or leaves the batch.
    #[inline(never)]
    pub(super) fn next_wire(&mut self) -> Result {
        let world = &mut *self.world;
        let Some(batch) = world.frames.last_mut() else { return Ok(()) };
        if batch.cursor.next == 0 && !world.entities.routes(batch.cursor.source).is_cached {
            world.entities.cache_routes(self.program, batch.cursor.source);
        }
        while batch.cursor.next < batch.cursor.end {
            let index = batch.cursor.next as usize;
            batch.cursor.next += 1;
            if world.entities.extra(batch.this).wiring.wires[index].output == batch.cursor.output {
                world.entities.reroute(self.program, batch.cursor.source, index);
                return self.fire_wire(index);
            }
        }
        let (args, base) = (batch.args, batch.base);
        world.frames.pop();
        self.discard(args, base);
        Ok(())
    }

    #[inline]
    fn reacts_to(&self, entity: Handle, output: OutputId) -> bool {
        self.world.entities.get(entity).is_some_and(|record| {
            !self.program.reactions(record.vtable, output).is_empty()
                || self.world.entities.extra(entity).wiring.hears(output)
        })
    }

    /// An overlap that nothing reacts to is no event.
    pub(super) fn overlap(&mut self, overlap: Overlap, depth: u16) -> Result {
        let output = match overlap.kind {
            OverlapKind::Exit => OutputId::ON_TRIGGER_EXIT,
            OverlapKind::Enter => OutputId::ON_TRIGGER_ENTER,
            OverlapKind::Stay => OutputId::ON_TRIGGER_STAY,
        };
        let this = Handle(overlap.receiver);
        if !self.world.space.claim(&overlap) || !self.reacts_to(this, output) {
            return Ok(());
        }
        let base = self.above();
        self.world.stack[base as usize] = overlap.other;
        self.emit(output, base, Roles::overlapping(this, Handle(overlap.other)), depth)
    }
}
