//! The machine. It never calls itself: handlers are frames on one stack, and whatever must happen
//! next is a task on one agenda. Both live in the world, so a run can pause at any instruction.

mod agenda;
mod budget;
mod change;
mod edit;
mod emit;
mod execute;
mod fire;
mod frames;
mod host;
mod interpret;
mod lifecycle;
mod lists;
mod loading;
mod natives;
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

pub use agenda::Task;
pub use budget::{BYTES_PER_STEP, Budget};
pub use frames::Frame;
use frames::Roles;
use interpret::interpret;

use super::fault::Result;
use super::timers::Addressee;
use super::{Handle, Observer, World};
use crate::program::{FnId, InputId, KeyId, Op, Pc, Program, WINDOW};
use crate::value::{TypeId, Types, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The observer asked for it. Another `run` goes on from there.
    Paused,
}

struct Machine<'a> {
    program: &'a Program,
    world: &'a mut World,
    observer: &'a mut dyn Observer,
    is_tracing: bool,
}

/// Each `begin` only sets up what the next `run` does. During a pause, a call or fire may be begun
/// and run on top of what was paused, which then stays paused.
impl World {
    /// Creates the placed entities of an empty world, and starts them.
    pub fn begin_load(&mut self) {
        self.begin([Task::Load]);
    }

    pub fn begin_ticks(&mut self, count: u64) {
        self.ticks_left = count;
        self.begin_at(if count == 0 { Op::NEXT_TASK } else { Op::BEGIN_TICK }, []);
    }

    /// Runs the `when`s that a command has woken, and finishes its removals.
    pub fn begin_settle(&mut self) {
        self.begin_at(if self.is_paused() { Op::NEXT_TASK } else { Op::NEXT_CONDITION }, []);
    }

    /// Calls a command, a condition or any other function. `roles` are `self`, `caller` and
    /// `activator`. The value of a command or condition is then in [`World::answer`].
    pub fn begin_call(
        &mut self,
        program: &Program,
        function: FnId,
        roles: [Handle; 3],
        args: &[Value],
    ) -> std::result::Result<(), String> {
        let params = program.schema.functions[function].params;
        self.begin_with(program, params, args, roles, Task::Call { pc: program.entry(function) })
    }

    /// Fires at an entity, as a command does.
    pub fn begin_fire(
        &mut self,
        program: &Program,
        target: Handle,
        input: InputId,
        args: &[Value],
        activator: Handle,
    ) -> std::result::Result<(), String> {
        let task = Task::Fire { to: Addressee::entity(target), input };
        let roles = Roles::acted_on(Handle::WORLD, Handle::NONE, activator).into();
        self.begin_with(program, program.schema.inputs[input].params, args, roles, task)
    }

    /// Fires at the matches of a name.
    pub fn begin_fire_by_name(
        &mut self,
        program: &Program,
        name: &[u8],
        input: InputId,
        args: &[Value],
        activator: Handle,
    ) -> std::result::Result<(), String> {
        let name = self.names.intern(&mut self.heap, name).map_err(|fault| fault.into_message())?;
        let roles = [Handle::WORLD, Handle::NONE, activator];
        let to = Roles::from(roles).address(name, Default::default());
        self.begin_with(
            program,
            program.schema.inputs[input].params,
            args,
            roles,
            Task::Fire { to, input },
        )
    }

    fn begin_with(
        &mut self,
        program: &Program,
        params: TypeId,
        args: &[Value],
        roles: [Handle; 3],
        task: Task,
    ) -> std::result::Result<(), String> {
        let mut slots = std::mem::take(&mut self.scratch.slots);
        slots.clear();
        self.import_members(program, params, args, &mut slots)
            .map_err(|fault| fault.into_message())?;
        self.begin([task]);
        self.give_batch(params, &slots, roles.into());
        self.scratch.slots = slots;
        Ok(())
    }

    /// Assigns a key as a command would, with all that follows from it but the settling.
    pub fn set_key(
        &mut self,
        program: &Program,
        observer: &mut dyn Observer,
        entity: Handle,
        key: KeyId,
        value: &Value,
    ) -> std::result::Result<(), String> {
        let mut machine = Machine::new(program, self, observer);
        machine.assign_value(entity, key, value).map_err(|fault| fault.into_message())
    }

    /// The same for a first value, which is unseen and does not count as written.
    pub fn initialise(
        &mut self,
        program: &Program,
        entity: Handle,
        key: KeyId,
        value: &Value,
    ) -> Result {
        Machine::new(program, self, &mut vec![]).store_value(entity, key, value)
    }

    /// The same for borrowed slots.
    pub fn store(
        &mut self,
        program: &Program,
        entity: Handle,
        key: KeyId,
        slots: &[u64],
    ) -> Result {
        Machine::new(program, self, &mut vec![]).store_key(entity, key, slots)
    }

    /// Runs what was last begun, or goes on from a pause.
    pub fn run(&mut self, program: &Program, observer: &mut dyn Observer) -> Outcome {
        let interpret = if observer.is_tracing() { interpret::<true> } else { interpret::<false> };
        while self.is_paused() {
            let result = interpret(program, self, observer);
            match result {
                Ok(outcome) => return outcome,
                Err(fault) => Machine::new(program, self, observer).recover(fault),
            }
        }
        Outcome::Done
    }

    /// The tasks run last first.
    pub fn begin(&mut self, tasks: impl IntoIterator<Item = Task>) {
        self.begin_at(Op::NEXT_TASK, tasks);
    }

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
        self.open_root(Op::HALT, base, mark);
        self.open_root(pc, base, mark);
    }
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program, world: &'a mut World, observer: &'a mut dyn Observer) -> Self {
        Self { program, world, is_tracing: observer.is_tracing(), observer }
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
            None => Err(super::fault::Fault::no_entity(Handle(slot))),
        }
    }
}
