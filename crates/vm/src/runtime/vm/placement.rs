//! Stores to the built-in keys, and what follows from them: names, parents, shapes and pauses.

use super::Machine;
use super::window::copy_slots;
use crate::program::{Builtin, Home, Key, KeyId, OutputId, Program};
use crate::runtime::entities::Status;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::ids::NameId;
use crate::runtime::space::Role;
use crate::runtime::{Handle, PlainKey, World};
use crate::value::arithmetic::{float, vector};
use crate::value::{Plain, Shape, Value, Vec3};

impl World {
    /// Tells space of an entity's shape and what it is for.
    pub(crate) fn refresh_body(&mut self, program: &Program, handle: Handle) {
        let (entity, stay) = (self.entities[handle], OutputId::ON_TRIGGER_STAY);
        let wants_stays =
            !program.reactions(entity.vtable, stay).is_empty() || self.is_heard(handle, stay);
        let extra = self.entities.extra(handle);
        if entity.status == Status::Alive {
            let role = Role { is_trigger: extra.trigger, is_solid: extra.solid, wants_stays };
            self.space.set(handle.0, Shape::from_slots(&extra.shape), self.origin(handle), role);
        }
    }

    /// The same after a change of state, which matters only if states differ in `OnTriggerStay`.
    #[inline]
    pub(super) fn refresh_stays(&mut self, program: &Program, handle: Handle) {
        if program.layouts[self.class_of(program, handle).index()].stays_in_states {
            self.refresh_body(program, handle);
        }
    }

    /// Writes a built-in key, but moves and wakes nothing. The entity takes over a list of tags.
    #[inline(always)]
    pub(crate) fn write_builtin(&mut self, entity: Handle, key: Builtin, value: &[u64]) -> Result {
        let (entities, slot) = (&mut self.entities, value[0]);
        match key {
            Builtin::Id => return Err(Fault::new("`id` cannot be changed")),
            Builtin::Name => {
                let name = self.names.intern_object(&mut self.heap, slot)?;
                self.rename(entity, name);
            }
            Builtin::Classname => {
                let name = self.names.intern_object(&mut self.heap, slot)?;
                entities.extra_mut(entity).classname = Some(name);
            }
            Builtin::Parent => entities.extra_mut(entity).parent = Handle(slot),
            Builtin::Offset => entities.extra_mut(entity).offset = Vec3::from_slots(value),
            Builtin::Tags => entities.extra_mut(entity).tags = slot,
            Builtin::Shape => {
                let shape = Shape::from_slots(value).map_or([0; Shape::SLOTS], Shape::to_slots);
                entities.extra_mut(entity).shape = shape;
            }
            Builtin::Trigger => entities.extra_mut(entity).trigger = slot != 0,
            Builtin::Solid => entities.extra_mut(entity).solid = slot != 0,
            Builtin::Paused => entities[entity].paused = slot != 0,
        }
        Ok(())
    }

    pub(crate) fn rename(&mut self, entity: Handle, name: NameId) {
        let old = std::mem::replace(&mut self.entities.extra_mut(entity).name, name);
        if old != name && self.entities.exists(entity) {
            self.heap.work += self.names.all[old].entities.handles().len()
                + self.names.all[name].entities.handles().len() / 64;
            self.names.all[old].entities.withdraw(entity);
            if name != NameId::EMPTY {
                self.names.all[name].entities.insert(entity);
            }
        }
    }

    /// A quiet run's shortcut for assigning a key of a readable entity from outside. It says whether
    /// it has stored the value, which leaves only [`Driver::settle`](crate::runtime::Driver::settle).
    #[inline(always)]
    pub fn store_plain(
        &mut self,
        program: &Program,
        entity: Handle,
        key: &PlainKey,
        value: Plain,
    ) -> bool {
        let record = &self.entities[entity];
        let moves = Home::Slot(key.at) == Home::ORIGIN && record.has_extra();
        // Carrying children can fail.
        if moves && !self.entities.extra(entity).moves_alone() {
            return false;
        }
        let keys = &self.arena.cells()[record.keys as usize..];
        if !value.store(key.ty, &keys[key.at as usize..]) {
            return false;
        }
        keys[key.dirty.0 as usize].update(|bits| bits | key.dirty.1);
        if moves || record.is_watched() || self.timers[record.timers].kind.is_condition() {
            self.follow_store(program, entity, Home::Slot(key.at));
        }
        true
    }

    #[inline(never)]
    fn follow_store(&mut self, program: &Program, entity: Handle, key: Home) {
        self.waker(program).wake(entity, key.into(), |_, _| true);
        if key == Home::ORIGIN && self.entities[entity].has_extra() {
            self.space.moved(entity.0, self.origin(entity));
        }
    }
}

impl Machine<'_> {
    /// Assigns a key from outside the level's code.
    #[inline(never)]
    pub(crate) fn assign_value(&mut self, entity: Handle, key: KeyId, value: &Value) -> Result {
        self.readable(entity.0)?;
        let Key { name, role, .. } = &self.program.schema.keys[key];
        if role.is_read_only() {
            return Err(Fault::new(format!("`{name}` cannot be changed")));
        }
        self.traced(entity, key, |machine| machine.store_value(entity, key, value))?;
        self.world.mark_dirty(self.program, entity, self.program.schema.keys[key].home);
        Ok(())
    }

    pub(crate) fn store_value(&mut self, entity: Handle, key: KeyId, value: &Value) -> Result {
        let ty = self.program.schema.keys[key].ty;
        self.with_imported(ty, value, |machine, slots| machine.store_key(entity, key, slots))
    }

    /// Copies a borrowed value to any key, with all that follows.
    pub(crate) fn store_key(&mut self, entity: Handle, key: KeyId, value: &[u64]) -> Result {
        let (types, key) = (self.types(), &self.program.schema.keys[key]);
        let at = match key.home {
            Home::Slot(at) => (self.world.entities[entity].keys + at) as usize,
            Home::Builtin(key) => return self.store_builtin(entity, key, value),
        };
        let world = &mut *self.world;
        world.heap.retain_value(types, key.ty, value);
        world.heap.release_value(types, key.ty, &world.arena[at..]);
        copy_slots(&mut world.arena[at..], &value[..types.size(key.ty)]);
        self.wake(entity, key.home.into());
        if key.home == Home::ORIGIN { self.moved(entity) } else { Ok(()) }
    }

    pub(super) fn store_builtin(&mut self, entity: Handle, key: Builtin, value: &[u64]) -> Result {
        let (program, world, slot) = (self.program, &mut *self.world, value[0]);
        match key {
            Builtin::Id | Builtin::Name | Builtin::Classname => {
                world.write_builtin(entity, key, value)?
            }
            Builtin::Parent => self.set_parent(entity, Handle(slot))?,
            Builtin::Offset => {
                let parent = world.entities.extra(entity).parent;
                self.follow(entity, parent, Vec3::from_slots(value))?;
            }
            Builtin::Tags => {
                world.heap.retain(slot);
                let old = std::mem::replace(&mut world.entities.extra_mut(entity).tags, slot);
                world.heap.release(&program.schema.types, old);
            }
            Builtin::Shape | Builtin::Trigger | Builtin::Solid => {
                world.write_builtin(entity, key, value)?;
                world.refresh_body(program, entity);
            }
            Builtin::Paused => self.set_paused(entity, slot != 0),
        }
        self.wake(entity, Home::Builtin(key).into());
        Ok(())
    }

    fn set_parent(&mut self, child: Handle, parent: Handle) -> Result {
        let entities = &self.world.entities;
        let parent =
            if entities.exists(parent) && entities.exists(child) { parent } else { Handle::NONE };
        let (old, mut offset) = (entities.extra(child).parent, entities.extra(child).offset);
        // A child that is placed by its origin alone stays where it was put.
        let (zero, origin) = (Vec3::default(), self.world.origin(child));
        if offset == zero && origin != zero && parent != Handle::NONE && self.is_setting_up() {
            offset = vector::each(origin, self.world.origin(parent), float::sub)?;
        }
        // Only an entity with children can be anyone's ancestor.
        let reach =
            if entities.extra(child).children.handles().is_empty() { 1 } else { usize::MAX };
        let ancestors = std::iter::successors(Some(parent), |&entity| {
            entities.get(entity).map(|_| entities.extra(entity).parent)
        });
        for ancestor in ancestors.take(reach) {
            self.world.budget.fuel -= 1;
            if ancestor == child {
                return Err(Fault::new("an entity cannot be its own parent, or its child's child"));
            }
        }
        self.follow(child, parent, offset)?;
        if self.world.entities.exists(old) {
            self.world.entities.extra_mut(old).children.withdraw(child);
        }
        if parent != Handle::NONE {
            self.world.entities.extra_mut(parent).children.insert(child);
        }
        self.world.entities.extra_mut(child).parent = parent;
        Ok(())
    }

    /// Gives an entity an offset, and puts it there if it has a parent.
    fn follow(&mut self, child: Handle, parent: Handle, offset: Vec3) -> Result {
        if self.world.entities.exists(parent) {
            self.put_at(child, vector::each(self.world.origin(parent), offset, float::add)?);
            self.carry_children(child)?;
        }
        self.world.entities.extra_mut(child).offset = offset;
        Ok(())
    }

    fn put_at(&mut self, entity: Handle, origin: Vec3) {
        self.traced(entity, KeyId::ORIGIN, |machine| {
            let keys = machine.world.entities[entity].keys as usize;
            machine.world.arena[keys..keys + 3].copy_from_slice(&origin.to_slots());
        });
        self.world.space.moved(entity.0, origin);
        self.wake(entity, Home::ORIGIN.into());
    }

    /// Follows a store to `origin`. A child that is moved by itself gets a new offset.
    #[inline(never)]
    pub(super) fn moved(&mut self, entity: Handle) -> Result {
        if !self.world.entities[entity].has_extra() {
            return Ok(());
        }
        let origin = self.world.origin(entity);
        self.world.space.moved(entity.0, origin);
        let extra = self.world.entities.extra(entity);
        let (parent, has_children) = (extra.parent, !extra.children.handles().is_empty());
        if self.world.entities.exists(parent) {
            self.world.entities.extra_mut(entity).offset =
                vector::each(origin, self.world.origin(parent), float::sub)?;
            self.wake(entity, Home::Builtin(Builtin::Offset).into());
            if !self.is_setting_up() {
                self.world.mark_dirty(self.program, entity, Home::Builtin(Builtin::Offset));
            }
        }
        if has_children { self.carry_children(entity) } else { Ok(()) }
    }

    #[inline(never)]
    fn carry_children(&mut self, root: Handle) -> Result {
        let mut pending = std::mem::take(&mut self.world.scratch.descendants);
        pending.clear();
        pending.push(root);
        while let Some(entity) = pending.pop() {
            let extra = self.world.entities.extra(entity);
            let children = extra.children.handles().iter().rev();
            pending.extend(children.filter(|&&child| self.world.entities.exists(child)));
            if entity != root {
                let base = self.world.origin(extra.parent);
                self.put_at(entity, vector::each(base, extra.offset, float::add)?);
                self.world.budget.fuel -= 1;
            }
        }
        self.world.scratch.descendants = pending;
        Ok(())
    }

    /// A removed entity's children stay where they are.
    pub(super) fn detach(&mut self, entity: Handle) {
        let extra = self.world.entities.extra_mut(entity);
        let (parent, children) = (extra.parent, std::mem::take(&mut extra.children));
        for &child in children.handles() {
            if self.world.entities.exists(child) {
                self.world.entities.extra_mut(child).parent = Handle::NONE;
                self.world.mark_dirty(self.program, child, Home::Builtin(Builtin::Parent));
                self.wake(child, Home::Builtin(Builtin::Parent).into());
            }
        }
        let entities = &mut self.world.entities;
        if entities.exists(parent) {
            let mut siblings = std::mem::take(&mut entities.extra_mut(parent).children);
            siblings.note_removal(|handle| entities.exists(handle));
            entities.extra_mut(parent).children = siblings;
        }
    }
}
