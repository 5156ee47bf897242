//! How entities come and go.

use super::Machine;
use super::queries::members_mut;
use crate::limits::Limit;
use crate::program::{Builtin, Home, Key, KeyId, OutputId, Program, Reg, SpawnOperands, Topic};
use crate::runtime::entities::{StatePhase, Status};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{PartStep, Roles, Task};
use crate::runtime::ids::NameId;
use crate::runtime::timers::TimerKind;
use crate::runtime::world::ClassTemplate;
use crate::runtime::{EventKind, Handle, World};
use crate::value::{ClassId, TypeId, Value};

impl World {
    pub(super) fn template(
        &mut self,
        program: &Program,
        id: ClassId,
    ) -> Result<&mut ClassTemplate> {
        if self.templates[id.index()].is_none() {
            let work = self.heap.work;
            self.templates[id.index()] = Some(Box::new(self.make_template(program, id)?));
            self.heap.work = work;
        }
        Ok(self.templates[id.index()].get_or_insert_default())
    }

    #[cold]
    fn make_template(&mut self, program: &Program, id: ClassId) -> Result<ClassTemplate> {
        let class = &program.schema.classes[id];
        let size = program.schema.entity_slots(id) as usize;
        let mut template = ClassTemplate { slots: vec![0; size], ..ClassTemplate::default() };
        let mut slots = vec![];
        for (index, (key, value)) in class.constants.iter().enumerate() {
            let key = &program.schema.keys[*key];
            slots.clear();
            match key.home {
                Home::Slot(at) => {
                    self.import(program, key.ty, value, &mut slots)?;
                    template.slots[at as usize..][..slots.len()].copy_from_slice(&slots);
                }
                Home::Builtin(Builtin::Classname) => {
                    self.import(program, TypeId::TARGET, value, &mut slots)?;
                    template.classname = NameId(slots[0] as u32);
                }
                Home::Builtin(_) => template.builtins.push(index),
            }
        }
        Ok(template)
    }

    /// Makes an entity with its class's constants for keys, the built-in ones aside.
    pub(crate) fn create_bare(&mut self, program: &Program, class: ClassId) -> Result<Handle> {
        if self.entities.count() >= self.limits.entities {
            return Err(Fault::limit(Limit::Entities, "entities", self.limits.entities));
        }
        if self.entities.next_id > Handle::MAX_ID {
            return Err(Fault::too_many("entities in one run", Handle::MAX_ID as usize));
        }
        let size = self.template(program, class)?.slots.len();
        let template = self.templates[class.index()].get_or_insert_default();
        let keys = match template.vacant.pop() {
            Some(keys) => keys as usize,
            None => {
                self.heap.charge(size * 8)?;
                self.arena.grow(size)
            }
        };
        self.arena[keys..keys + size].copy_from_slice(&template.slots);
        let layout = &program.layouts[class.index()];
        for &at in &layout.references {
            self.heap.retain(template.slots[at as usize]);
        }
        let handle = self.entities.add(keys as u32, program.vtables[layout.root].leaf);
        for class in program.schema.lineage(class) {
            if let Some(members) = members_mut(&mut self.templates, class) {
                members.insert(handle);
            }
        }
        self.refresh_ticking(program, handle);
        Ok(handle)
    }
}

impl Machine<'_> {
    pub(super) fn create(&mut self, class: ClassId) -> Result<Handle> {
        let handle = self.world.create_bare(self.program, class)?;
        if self.program.vtables[self.world.entities[handle].vtable].ticks {
            self.world.tickers.unsettle(handle, self.world.entities[handle].rank, 0);
            self.world.refresh_ticking(self.program, handle);
        }
        for position in 0..self.world.template(self.program, class)?.builtins.len() {
            let index = self.world.template(self.program, class)?.builtins[position];
            let (key, value) = &self.program.schema.classes[class].constants[index];
            self.initialise(handle, *key, value);
        }
        Ok(handle)
    }

    /// Gives a key a first value. A fault is reported, and leaves the key as it was.
    pub(super) fn initialise(&mut self, entity: Handle, key: KeyId, value: &Value) {
        if let Err(fault) = self.store_value(entity, key, value) {
            self.report_fault(fault);
        }
    }

    pub(super) fn spawn(&mut self, d: Reg, spawn: &SpawnOperands) -> Result {
        let (program, frame) = (self.program, *self.world.top());
        self.world.spend(8)?;
        let this = self.create(spawn.class)?;
        self.put(d, [this.0]);
        let is_tracing = std::mem::replace(&mut self.is_tracing, false);
        let mut slots = std::mem::take(&mut self.world.scratch.slots);
        for &(key, register) in &spawn.keys {
            let Key { ty, home, .. } = program.schema.keys[key];
            slots.clear();
            slots.extend_from_slice(&self.slots(register)[..self.types().size(ty)]);
            self.store_key(this, key, &slots).unwrap_or_else(|fault| self.report_fault(fault));
            self.world.mark_dirty(program, this, home);
        }
        self.world.scratch.slots = slots;
        self.is_tracing = is_tracing;
        self.world.charge_work();
        if self.is_tracing {
            self.report(self.spawn_event(this));
        }
        let roles = frame.roles().sent_to(this);
        let setup = spawn.setup.iter().rev().map(|&step| Task::Call { pc: program.entry(step) });
        let start = [Task::EnterFirstState, Task::Announce(OutputId::ON_SPAWN)];
        if program.schema.classes[spawn.class].parts.is_empty() {
            self.open_batch_above(roles, frame.depth + 1, start.into_iter().chain(setup));
        } else {
            self.open_batch_above(roles, frame.depth + 1, []);
            self.start_with_parts(this, setup);
        }
        Ok(())
    }

    pub(super) fn spawn_event(&self, this: Handle) -> EventKind {
        let class = self.world.name_text(self.world.classname(self.program, this));
        EventKind::Spawn { entity: self.world.entity_ref(self.program, this), class }
    }

    pub(super) fn start(&mut self, this: Handle, depth: u16) {
        let tasks = [Task::EnterFirstState, Task::Announce(OutputId::ON_SPAWN)];
        self.open_batch_above(Roles::alone(this), depth, tasks);
    }

    pub(super) fn remove_op(&mut self, target: Reg, ty: TypeId) -> Result {
        let frame = *self.world.top();
        let roles = frame.roles();
        self.with_matches(self.receiver(target, ty), |machine, matches| match *matches {
            [] => Ok(()),
            [only] => machine.remove(only, roles, frame.depth),
            _ => {
                let tasks = matches.iter().rev().map(|&entity| Task::Remove(entity));
                let roles = Roles { this: Handle::NONE, ..roles };
                machine.open_batch_above(roles, frame.depth + 1, tasks);
                Ok(())
            }
        })
    }

    pub(super) fn remove(&mut self, this: Handle, roles: Roles, depth: u16) -> Result {
        let program = self.program;
        let Some(&entity) = self.world.entities.get(this) else { return Ok(()) };
        if this == Handle::WORLD {
            return Err(Fault::new("`world` cannot be removed"));
        }
        if entity.status != Status::Alive {
            return Ok(());
        }
        self.world.entities[this].status = Status::Dying;
        if self.is_tracing {
            let class = self.world.name_text(self.world.classname(program, this));
            let kind = EventKind::Remove { entity: self.world.entity_ref(program, this), class };
            // One of several is removed by a batch, above the code that asked for it.
            let pc = self.world.running(program).next().map_or(0, |frame| frame.pc + 1);
            self.report_at(self.depth(), pc, kind);
        }
        self.open_batch_above(roles.emitted_by(this), depth + 1, [Task::FinishRemoval]);
        self.push_parts(this, PartStep::Remove);
        self.world.agenda.extend([Task::Announce(OutputId::ON_REMOVE), Task::EndOverlaps]);
        let exited = match entity.phase {
            StatePhase::Inside => 0,
            StatePhase::Leaving => 1,
            StatePhase::Unentered => usize::MAX,
        };
        let states = program.enclosing_vtables(entity.vtable).skip(exited);
        let exits = states.flat_map(|vtable| program.reactions(vtable, OutputId::ON_EXIT));
        let start = self.world.agenda.len();
        self.world.agenda.extend(exits.map(|&pc| Task::Call { pc }));
        self.world.agenda[start..].reverse();
        Ok(())
    }

    /// Ends a dying entity's overlaps.
    pub(super) fn end_overlaps(&mut self, this: Handle) {
        let World { scratch, space, agenda, .. } = &mut *self.world;
        scratch.overlaps.clear();
        space.remove(this.0, &mut scratch.overlaps);
        agenda.extend(scratch.overlaps.iter().rev().map(|&overlap| Task::Overlap(overlap)));
    }

    /// The end of a removal, after which the entity is `none`.
    pub(super) fn finish_removal(&mut self, this: Handle) {
        let program = self.program;
        self.world.entities[this].status = Status::Removed;
        self.world.entities.removed.push(this);
        self.world.refresh_ticking(program, this);
        self.drop_timers(this, |timer, _| timer.kind != TimerKind::Fire);
        let world = &mut *self.world;
        world.timers.disown(&mut world.entities[this]);
        for class in program.schema.lineage(world.class_of(program, this)) {
            if let Some(members) = members_mut(&mut world.templates, class) {
                members.note_removal(|handle| world.entities.exists(handle));
            }
        }
        if world.entities[this].has_extra() {
            let name = world.entities.extra(this).name;
            world.names.all[name].entities.note_removal(|handle| world.entities.exists(handle));
            let groups = std::mem::take(&mut world.entities.extra_mut(this).wiring.groups);
            world.wire_count -=
                groups.iter().map(|group| group.listeners.handles().len()).sum::<usize>();
            self.drop_wires(this, |_, _| true);
            self.detach(this);
        }
        self.wake(this, Topic::STATE);
    }

    /// Frees the entities removed in this tick, once no code can have them in hand.
    #[inline(never)]
    pub(super) fn free_removed(&mut self) {
        let (program, types, world) = (self.program, self.types(), &mut *self.world);
        while let Some(handle) = world.entities.removed.pop() {
            if world.timers.count() > 0 {
                let names = (world.entities.extra(handle).name, world.classname(program, handle));
                world.removed_names.insert(handle, names);
            }
            let (class, keys) = (world.class_of(program, handle), world.entities[handle].keys);
            for &at in &program.layouts[class.index()].references {
                world.heap.release(types, world.arena[(keys + at) as usize]);
            }
            world.templates[class.index()].get_or_insert_default().vacant.push(keys);
            let tags = world.entities.free(handle).tags;
            world.heap.release(types, tags);
        }
        if world.entities.compact_order() {
            world.tickers.clear();
            for rank in 0..world.entities.order.len() {
                world.refresh_ticking(program, world.entities.order[rank]);
            }
        }
        if world.removed_names.len() > 8 * world.timers.count() + 1024 {
            world.prune_removed_names();
        }
    }
}

impl World {
    /// Forgets the removed entities that no timer mentions.
    fn prune_removed_names(&mut self) {
        let mentioned = &mut self.scratch.entities;
        mentioned.clear();
        for id in self.timers.ids() {
            mentioned.extend(<[Handle; 2]>::from(self.timers.roles(&self.entities, id)));
            if self.timers[id].kind == TimerKind::Fire {
                mentioned.push(self.timers.message(id).to.entity);
            }
        }
        mentioned.sort_unstable();
        self.removed_names.retain(|handle, _| mentioned.binary_search(handle).is_ok());
    }
}
