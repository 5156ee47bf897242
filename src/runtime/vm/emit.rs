//! Outputs: an entity's own reactions run first, then its listeners, then its run-time wires.

use super::frames::{FrameKind, Roles};
use super::{Machine, Task};
use crate::program::{OutputId, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::space::{Overlap, OverlapKind};
use crate::runtime::{EventKind, Handle};

impl Machine<'_> {
    #[inline]
    pub(super) fn emit_op(&mut self, entity: Reg, args: Reg, output: OutputId) -> Result {
        let frame = self.world.top();
        let (base, activator, depth) = (frame.base + u32::from(args), frame.activator, frame.depth);
        let source = Handle(self.get(entity));
        if self.world.entities.readable(source).is_none() {
            self.discard(self.program.schema.outputs[output].params, base);
            return Err(Fault::no_entity(source));
        }
        self.emit(output, base, Roles { this: source, caller: source, activator }, depth)
    }

    /// Emits an output of `roles.this`, whose arguments are at `base`.
    #[inline]
    fn emit(&mut self, output: OutputId, base: u32, roles: Roles, depth: u16) -> Result {
        let params = self.program.schema.outputs[output].params;
        if self.is_tracing {
            self.report_emit(roles.this, output, base, depth);
        }
        let Some(entity) = self.world.entities.get(roles.this) else {
            self.discard(params, base);
            return Ok(());
        };
        if let &[only] = self.program.reactions(entity.row, output)
            && !self.world.entities.extra(roles.this).wiring.hears(output)
        {
            return self.enter(FrameKind::Handler, only, base, roles, depth + 1);
        }
        self.open_batch(base, params, roles, depth + 1);
        self.push_reactions(roles.this, output);
        Ok(())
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

    /// Gives the running batch a task for everything that reacts to an output of its entity.
    #[inline]
    pub(super) fn push_reactions(&mut self, source: Handle, output: OutputId) {
        let (program, world) = (self.program, &mut *self.world);
        let Some(entity) = world.entities.get(source) else { return };
        let (row, wiring) = (entity.row, &world.entities.extra(source).wiring);
        let mut has_leftovers = false;
        for wire in wiring.wires.iter().rev().filter(|wire| wire.output == output) {
            let target = Handle(wire.target);
            has_leftovers |=
                !wire.by_name && !world.entities.exists(target) || wire.left == Some(0);
            world.agenda.push(match (&wire.closure, wire.left) {
                (None, None) => {
                    Task::Relay { target, input: wire.input, delay: wire.delay, pc: wire.pc }
                }
                _ => Task::Wire { serial: wire.serial },
            });
        }
        for audience in wiring.audiences.iter().rev().filter(|audience| audience.output == output) {
            let pc = program.entry(program.schema.reactions[audience.reaction].function);
            for &entity in audience.listeners.handles().iter().rev() {
                has_leftovers |= !world.entities.exists(entity);
                world.agenda.push(Task::CallOn { entity, pc });
            }
        }
        for &pc in program.reactions(row, output).iter().rev() {
            world.agenda.push(Task::Call { pc });
        }
        world.budget.fuel -= ((wiring.wires.len() + wiring.audiences.len()) / 8) as i64;
        if has_leftovers {
            self.prune_wiring(source);
        }
    }

    #[inline]
    pub(super) fn reacts_to(&self, entity: Handle, output: OutputId) -> bool {
        self.world.entities.get(entity).is_some_and(|record| {
            !self.program.reactions(record.row, output).is_empty()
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
        self.emit(
            output,
            base,
            Roles { this, caller: this, activator: Handle(overlap.other) },
            depth,
        )
    }
}
