//! The machine. It never calls itself: handlers are frames on one stack, and whatever must happen
//! next is a task on one agenda. Both live in the world, so a run can pause at any instruction.

mod agenda;
mod alone;
mod change;
mod conditions;
mod edit;
mod emit;
mod execute;
mod fire;
mod frames;
mod groups;
mod host;
mod interpret;
mod lifecycle;
mod lists;
mod loading;
mod local;
mod natives;
mod parts;
mod phases;
mod placement;
mod queries;
mod recover;
mod shortcuts;
mod states;
mod strings;
mod trace;
mod waits;
mod window;
mod wires;

use interpret::interpret;

use super::fault::{Fault, Result};
use super::frame::{Frame, Roles, Task};
use super::{Handle, Observer, World};
use crate::program::{Op, Pc, Program, WINDOW};
use crate::value::{TypeId, Types, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The observer asked for it. Another `run` goes on from there.
    Paused,
}

pub(super) struct Machine<'a> {
    program: &'a Program,
    world: &'a mut World,
    observer: &'a mut dyn Observer,
    is_tracing: bool,
}

/// Each `begin` only sets up what the next `run` does. During a pause, a call or fire may be begun
/// and run on top of what was paused, which then stays paused.
impl World {
    #[inline(always)]
    pub(super) fn begin_ticks(&mut self, count: u64) {
        self.ticks_left = count;
        self.begin_at(if count == 0 { Op::NEXT_TASK } else { Op::BEGIN_TICK }, []);
    }

    /// Runs the `when`s that a command has woken, and finishes its removals.
    pub(super) fn begin_settle(&mut self) {
        self.begin_at(if self.is_paused() { Op::NEXT_TASK } else { Op::NEXT_CONDITION }, []);
    }

    /// Begins a task that takes arguments.
    pub(super) fn begin_with(
        &mut self,
        program: &Program,
        params: TypeId,
        args: &[Value],
        roles: Roles,
        task: Task,
    ) -> Result {
        let mut slots = std::mem::take(&mut self.scratch.slots);
        slots.clear();
        self.import_members(program, params, args, &mut slots)?;
        self.begin([task]);
        self.give_batch(params, &slots, roles);
        self.scratch.slots = slots;
        Ok(())
    }

    pub(super) fn machine<'a>(
        &'a mut self,
        program: &'a Program,
        observer: &'a mut dyn Observer,
    ) -> Machine<'a> {
        Machine { program, world: self, is_tracing: observer.is_tracing(), observer }
    }

    /// Runs what was last begun, or goes on from a pause.
    #[inline(always)]
    pub(super) fn run(&mut self, program: &Program, observer: &mut dyn Observer) -> Outcome {
        if !self.is_paused() {
            return Outcome::Done;
        }
        self.run_to_fault(program, observer)
            .unwrap_or_else(|fault| self.run_past(program, observer, fault))
    }

    #[inline(always)]
    fn run_to_fault(&mut self, program: &Program, observer: &mut dyn Observer) -> Result<Outcome> {
        let interpret = if observer.is_tracing() { interpret::<true> } else { interpret::<false> };
        interpret(program, self, observer)
    }

    #[cold]
    #[inline(never)]
    fn run_past(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        mut fault: Fault,
    ) -> Outcome {
        loop {
            self.machine(program, observer).recover(fault);
            match self.run_to_fault(program, observer) {
                Ok(outcome) => return outcome,
                Err(next) => fault = next,
            }
        }
    }

    /// The tasks run last first.
    pub(super) fn begin(&mut self, tasks: impl IntoIterator<Item = Task>) {
        self.begin_at(Op::NEXT_TASK, tasks);
    }

    #[inline(always)]
    fn begin_at(&mut self, pc: Pc, tasks: impl IntoIterator<Item = Task>) {
        self.answer = None;
        let base = self.frames.last().map_or(0, |frame| frame.base + WINDOW as u32);
        let mark = self.agenda.len();
        if self.is_paused() {
            // What is asked during a pause must not cost the paused tick anything.
            self.agenda.push(Task::Refuel(self.budget.fuel));
        }
        self.budget.fill(&self.limits);
        self.agenda.extend(tasks);
        self.make_room(base);
        self.frames.extend([Op::HALT, pc].map(|pc| Frame::root(pc, base, mark)));
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result {
        self.budget.spend(&self.limits, steps)
    }

    #[inline]
    fn charge_work(&mut self) {
        self.budget.charge_work(&mut self.heap.work);
    }
}

impl<'a> Machine<'a> {
    /// For a call from a hot path. If this one's address is never taken, it can stay in registers.
    #[inline(always)]
    fn reborrow(&mut self) -> Machine<'_> {
        Machine { world: self.world, observer: self.observer, ..*self }
    }

    #[inline]
    fn types(&self) -> &'a Types {
        &self.program.schema.types
    }

    /// An entity whose keys are about to be used.
    #[inline]
    fn readable(&self, slot: u64) -> Result<Handle> {
        match self.world.entities.readable(Handle(slot)) {
            Some(_) => Ok(Handle(slot)),
            None => Err(Fault::no_entity(Handle(slot))),
        }
    }
}
