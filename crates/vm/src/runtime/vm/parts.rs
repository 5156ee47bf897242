//! Parts: entities that are made, started and removed with their owner.

use super::Machine;
use crate::program::{FnId, KeyId, OutputId, Program};
use crate::runtime::entities::{StatePhase, Status};
use crate::runtime::fault::Result;
use crate::runtime::frame::{Frame, PartStep, Task};
use crate::runtime::{Handle, World};
use crate::value::{ClassId, Value};

impl World {
    /// The entity in a key that holds a part or an owner.
    pub fn linked(&self, program: &Program, entity: Handle, key: KeyId) -> Handle {
        self.with_key(program, entity, key, |slots| Handle(slots[0]))
    }
}

impl Machine<'_> {
    /// Tells a new part and its owner of each other.
    pub(super) fn link(&mut self, owner: Handle, entity: Handle) -> Result {
        let class = self.world.class_of(self.program, entity);
        let Some(part) = &self.program.schema.classes[class].part else { return Ok(()) };
        self.store_key(owner, part.key, &[entity.0])?;
        self.store_key(entity, part.outer, &[owner.0])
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
        let parts = &self.program.schema.classes[self.world.class_of(self.program, owner)].parts;
        self.world.agenda.extend(parts.iter().rev().map(|&class| Task::Part {
            owner,
            class,
            step,
        }));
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
        (owner, class): (Handle, ClassId),
        step: PartStep,
        batch: &Frame,
    ) -> Result {
        let (program, info) = (self.program, &self.program.schema.classes[class]);
        let Some(part) = info.part.as_ref().filter(|_| self.world.exists(owner)) else {
            return Ok(());
        };
        let entity = self.world.linked(program, owner, part.key);
        let next = |step| Task::Part { owner, class, step };
        match step {
            PartStep::Ask => match part.condition {
                Some(condition) => self.ask(owner, condition, next(PartStep::MakeIfGranted)),
                None => self.make_part(owner, class)?,
            },
            PartStep::MakeIfGranted if self.is_granted() => self.make_part(owner, class)?,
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

    fn make_part(&mut self, owner: Handle, class: ClassId) -> Result {
        self.spend(8)?;
        let entity = self.create(class)?;
        self.link(owner, entity)?;
        self.charge_work();
        self.push_parts(entity, PartStep::Ask);
        Ok(())
    }

    fn report_part(&mut self, entity: Handle, depth: u16) {
        if self.is_tracing {
            let pc = self.world.running(self.program).next().map_or(0, |frame| frame.pc + 1);
            self.report_at(depth, pc, self.spawn_event(entity));
        }
    }

    /// In a chain that is abandoned, a part still starts or goes, but runs no code.
    pub(super) fn abandon_part(&mut self, owner: Handle, class: ClassId, step: PartStep) {
        let Some(part) = &self.program.schema.classes[class].part else { return };
        let entity = self.world.linked(self.program, owner, part.key);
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
