//! Parts: entities that are made, started and removed with their owner.

use super::Machine;
use crate::program::{FnId, Home, Key, KeyId, OutputId, Program};
use crate::runtime::entities::{StatePhase, Status};
use crate::runtime::fault::Result;
use crate::runtime::frame::{Frame, PartStep, Task};
use crate::runtime::{Handle, World};
use crate::value::{ClassId, Value};

/// The class of a part, and its index if that is a row.
type Which = (ClassId, u32);

impl World {
    /// One of an entity's parts, which may have been removed or left out.
    pub fn part_of(&self, program: &Program, owner: Handle, (class, index): Which) -> Handle {
        let Some(part) = program.schema.part(class) else { return Handle::NONE };
        let held = self.with_key(program, owner, part.key, |slots| slots[0]);
        Handle(program.schema.row(class).map_or(held, |_| self.heap[held].slots[index as usize]))
    }
}

impl Machine<'_> {
    /// Tells an owner of its part, or of a member of its row, and a part of its owner.
    pub(crate) fn link(&mut self, owner: Handle, (class, index): Which, entity: Handle) -> Result {
        let schema = &self.program.schema;
        if let Some(row) = schema.row(class) {
            self.set_member(owner, row.list, index, entity)?;
        } else if let Some(part) = schema.part(class) {
            self.store_key(owner, part.key, &[entity.0])?;
        }
        match schema.part(class).filter(|_| self.world.exists(entity)) {
            Some(part) => self.store_key(entity, part.outer, &[owner.0]),
            None => Ok(()),
        }
    }

    /// The list has its full length from the start.
    fn set_member(&mut self, owner: Handle, list: KeyId, index: u32, entity: Handle) -> Result {
        let schema = &self.program.schema;
        let Key { home: home @ Home::Slot(at), ty, .. } = schema.keys[list] else { return Ok(()) };
        let world = &mut *self.world;
        let at = (world.entities[owner].keys + at) as usize;
        let list = world.heap.unshare(&schema.types, world.arena[at], ty)?;
        world.arena[at] = list;
        world.heap[list].slots[index as usize] = entity.0;
        self.wake(owner, home.into());
        Ok(())
    }

    /// Has an entity's `if` tested, and then a task run, which calls [`Self::is_granted`].
    pub(super) fn ask(&mut self, owner: Handle, condition: FnId, then: Task) {
        self.world.answer = None;
        let ask = Task::CallOn { entity: owner, pc: self.program.entry(condition) };
        self.world.agenda.extend([then, ask]);
    }

    pub(super) fn is_granted(&mut self) -> bool {
        self.world.answer.take() == Some(Value::Bool(true))
    }

    /// Puts a step on the agenda for each of an entity's parts, so that the first is next.
    pub(super) fn push_parts(&mut self, owner: Handle, step: PartStep) {
        let parts = self.program.schema.each_part(self.world.class_of(self.program, owner));
        let task = |(class, index)| Task::Part { owner, class, index, step };
        self.world.agenda.extend(parts.rev().map(task));
    }

    /// Gives the batch that starts a spawned owner its tasks: as in a load, all are made, then all
    /// are set up, and then each starts.
    #[inline(never)]
    pub(super) fn start_with_parts(&mut self, owner: Handle, setup: impl Iterator<Item = Task>) {
        self.push_parts(owner, PartStep::Start);
        self.world.agenda.extend([Task::EnterFirstState, Task::Announce(OutputId::ON_SPAWN)]);
        self.push_parts(owner, PartStep::SetUp);
        self.world.agenda.extend(setup);
        self.push_parts(owner, PartStep::Ask);
    }

    pub(super) fn part_step(
        &mut self,
        owner: Handle,
        which @ (class, index): Which,
        step: PartStep,
        batch: &Frame,
    ) -> Result {
        let (program, info) = (self.program, &self.program.schema.classes[class]);
        if !self.world.exists(owner) {
            return Ok(());
        }
        let entity = self.world.part_of(program, owner, which);
        let next = |step| Task::Part { owner, class, index, step };
        match step {
            PartStep::Ask => match program.schema.part_condition(class, index) {
                Some(condition) => self.ask(owner, condition, next(PartStep::MakeIfGranted)),
                None => self.make_part(owner, which)?,
            },
            PartStep::MakeIfGranted if self.is_granted() => self.make_part(owner, which)?,
            PartStep::MakeIfGranted => {}
            _ if !self.world.exists(entity) => {}
            PartStep::SetUp => {
                self.push_parts(entity, PartStep::SetUp);
                self.world.agenda.push(next(PartStep::Report));
                let call = |&step: &FnId| Task::CallOn { entity, pc: program.entry(step) };
                self.world.agenda.extend(info.setup.iter().rev().map(call));
            }
            PartStep::Report => self.report_part(entity, batch.depth),
            PartStep::Start => {
                self.push_parts(entity, PartStep::Start);
                let tasks = [Task::EnterFirstState, Task::Announce(OutputId::ON_SPAWN)];
                self.open_batch_above(batch.roles().passed_to(entity), batch.depth, tasks);
            }
            PartStep::Remove => self.remove(entity, batch.roles(), batch.depth)?,
        }
        Ok(())
    }

    fn make_part(&mut self, owner: Handle, which @ (class, index): Which) -> Result {
        self.world.spend(8)?;
        let entity = self.create(class)?;
        self.link(owner, which, entity)?;
        self.push_parts(entity, PartStep::Ask);
        if let Some(row) = self.program.schema.row(class) {
            let member = &row.members[index as usize];
            self.store_key(entity, row.index, &[index.into()])?;
            self.store_value(entity, row.variable, &member.value)?;
            let setup =
                member.setup.map(|step| Task::CallOn { entity, pc: self.program.entry(step) });
            self.world.agenda.extend(setup);
        }
        self.world.charge_work();
        Ok(())
    }

    fn report_part(&mut self, entity: Handle, depth: u16) {
        if self.is_tracing {
            let pc = self.world.running(self.program).next().map_or(0, |frame| frame.pc + 1);
            self.report_at(depth, pc, self.spawn_event(entity));
        }
    }

    /// In a chain that is abandoned, a part still starts or goes, but runs no code.
    pub(super) fn abandon_part(&mut self, owner: Handle, which: Which, step: PartStep) {
        let entity = self.world.part_of(self.program, owner, which);
        let Some(&record) = self.world.entities.get(entity) else { return };
        if step == PartStep::Start {
            self.push_parts(entity, step);
            if record.phase == StatePhase::Unentered {
                self.world.entities[entity].phase = StatePhase::Inside;
            }
        } else if step == PartStep::Remove && record.status == Status::Alive {
            self.push_parts(entity, step);
            self.world.entities[entity].status = Status::Dying;
            self.end_overlaps(entity);
            self.finish_removal(entity);
        }
    }
}
