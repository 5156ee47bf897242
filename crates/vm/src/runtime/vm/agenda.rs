//! Tasks: the steps of a fan-out, a change of state, a removal or a tick. A batch pushes all of
//! its tasks at once, last first, so it walks the entities that existed when it began.

use super::Machine;
use crate::program::{FnKind, Op, Pc};
use crate::runtime::Handle;
use crate::runtime::fault::Result;
use crate::runtime::frame::{Frame, FrameKind, Task};

impl Machine<'_> {
    /// Starts the running batch's next task, or goes on to its wires.
    #[inline(never)]
    pub(super) fn next_task(&mut self) -> Result {
        let batch = *self.world.top();
        let has_task = self.world.agenda.len() > batch.mark as usize;
        let Some(task) = self.world.agenda.pop_if(|_| has_task) else {
            self.world.top_mut().pc = Op::NEXT_WIRE;
            return self.next_wire();
        };
        if batch.depth == 0 {
            self.begin_chain();
        }
        match task {
            Task::Call { pc } => self.react(batch.this, pc, &batch),
            _ => self.do_task(task, &batch),
        }
    }

    #[inline(never)]
    fn do_task(&mut self, task: Task, batch: &Frame) -> Result {
        match task {
            Task::CallOn { entity, pc } => {
                // A state's listeners are set up with their entity, whatever state that is in.
                let program = self.program;
                let reaction =
                    program.function_at(pc).filter(|it| !matches!(it.kind, FnKind::Setup(_)));
                let state = reaction.and_then(|function| function.state);
                if let Some(record) = self.world.entities.get(entity)
                    && state.is_none_or(|state| program.is_in_state(record.vtable, state))
                {
                    self.react(entity, pc, batch)?;
                }
            }
            Task::Deliver { entity, input } => {
                let base = self.lend_args();
                self.dispatch(input, base, batch.roles().passed_to(entity), batch.depth)?;
            }
            Task::Fire { to, input } => {
                let base = self.lend_args();
                self.deliver(to, input, base, batch.roles(), batch.depth, 0)?;
            }
            Task::Transit { leaf, keep } => self.transit(batch.this, leaf, keep),
            Task::Announce(output) => self.announce(output, batch.roles(), batch.depth),
            Task::Start(entity) => self.start(entity, batch.depth),
            Task::EnterFirstState => self.enter_first_state(batch.this),
            Task::Descend(entity) => self.descend(entity, batch.depth),
            // A batch of removals is no event, so they are as deep as the code that asked for them.
            Task::Remove(entity) => {
                self.remove(entity, batch.roles(), batch.depth.saturating_sub(1))?
            }
            Task::Part { owner, class, index, step } => {
                self.part_step(owner, (class, index), step, batch)?
            }
            Task::EndOverlaps => self.end_overlaps(batch.this),
            Task::FinishRemoval => self.finish_removal(batch.this),
            Task::Load => {
                self.world.agenda.push(Task::Settle);
                self.load(&[])?;
            }
            Task::Place { placed, is_asked } => self.place(placed, is_asked)?,
            Task::StartAll => self.start_all(),
            Task::Settle => {
                let frame = Frame::root(Op::NEXT_CONDITION, self.above(), self.world.agenda.len());
                self.world.make_room(frame.base);
                self.world.frames.push(frame);
            }
            Task::Overlap(overlap) => self.overlap(overlap, batch.depth)?,
            Task::Refuel(fuel) => {
                let budget = &mut self.world.budget;
                budget.granted += fuel - budget.fuel;
                (budget.fuel, budget.chain_start) = (fuel, fuel);
            }
            Task::Nothing | Task::Call { .. } => {}
        }
        Ok(())
    }

    /// Runs code on an entity with the batch's arguments, unless the entity has been removed.
    #[inline]
    fn react(&mut self, this: Handle, pc: Pc, batch: &Frame) -> Result {
        if !self.world.entities.exists(this) {
            return Ok(());
        }
        let base = self.lend_args();
        self.enter(pc, base, batch.roles().passed_to(this), batch.depth)
    }

    /// Calls off some tasks of the batches that are about an entity.
    #[inline]
    pub(super) fn cancel_tasks(&mut self, entity: Handle, is_picked: impl Fn(&Task) -> bool) {
        let world = &mut *self.world;
        let mut end = world.agenda.len();
        for frame in world.frames.iter().rev().filter(|frame| frame.kind == FrameKind::Batch) {
            let start = frame.mark as usize;
            if frame.this == entity {
                for task in world.agenda[start..end].iter_mut().filter(|task| is_picked(task)) {
                    *task = Task::Nothing;
                }
                world.budget.charge_looks(end - start);
            }
            end = start;
        }
    }
}
