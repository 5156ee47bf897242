//! Changes to a place that lies inside lists and maps, or that owns some.

use super::Machine;
use super::window::{Window, cells, copy_slots};
use crate::program::{
    Builtin, DIRTY_SLOT, DirtyMask, Edit, EditAction, Home, Program, Reg, Root, Step, Topic,
};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::{Heap, Ref};
use crate::runtime::maps::MapType;
use crate::runtime::{Handle, World};
use crate::value::{Slot, TypeId, Types};

/// Where some slots start.
#[derive(Clone, Copy)]
pub enum Address {
    Stack(usize),
    Arena(usize),
    /// In an object that is not shared.
    Heap(Ref, usize),
}

impl Address {
    #[inline]
    fn after(self, slots: usize) -> Self {
        match self {
            Self::Stack(at) => Self::Stack(at + slots),
            Self::Arena(at) => Self::Arena(at + slots),
            Self::Heap(object, at) => Self::Heap(object, at + slots),
        }
    }
}

impl Machine<'_> {
    /// For a place that is not in a register, nor in a key of `self` or of `world`.
    pub(super) fn edit_other(&mut self, edit: &Edit, dirty: DirtyMask) -> Result {
        let (keys, at) = match edit.root {
            Root::Flag(register) => {
                let at = self.flag(register)?;
                self.wake(Handle::WORLD, Topic(at));
                self.world.mark_dirty(self.program, Handle::WORLD, Home::Slot(at));
                (0, at)
            }
            Root::Key { entity, home } => {
                let entity = self.readable(self.get(entity))?;
                match home {
                    Home::Slot(at) => (self.world.entities[entity].keys, at),
                    Home::Builtin(key) => return self.edit_builtin(entity, key, edit),
                }
            }
            Root::Local(_) | Root::Own(_) | Root::World(_) => {
                unreachable!("`interpret` edits these")
            }
        };
        self.world.edit_key(self.program, self.at(0), (keys, at), edit, dirty)
    }

    /// Edits a copy, and stores that.
    fn edit_builtin(&mut self, entity: Handle, key: Builtin, edit: &Edit) -> Result {
        let (ty, at) = (Builtin::ALL[key as usize].2, self.above() as usize);
        let mut slots = self.world.builtin(self.program, entity, key);
        self.world.heap.retain_value(self.types(), ty, &slots);
        copy_slots(&mut self.world.stack[at..], &slots);
        let edited = self.world.edit(self.program, self.at(0), Address::Stack(at), edit);
        let size = slots.len();
        slots.copy_from_slice(&self.world.stack[at..at + size]);
        let stored = edited.and_then(|()| self.store_builtin(entity, key, &slots));
        self.world.heap.release_value(self.types(), ty, &slots);
        stored
    }
}

impl Heap {
    /// A quiet run's shortcut for the commonest edits of an object that is not shared. It gives
    /// `None`, and changes nothing, for any other.
    #[inline(always)]
    pub(super) fn edit_plainly(
        &mut self,
        program: &Program,
        r: Window,
        object: Ref,
        edit: &Edit,
    ) -> Option<Result> {
        let types = &program.schema.types;
        match (&edit.path[..], edit.action) {
            _ if !self.is_unshared(object) => None,
            ([], EditAction::Print(index)) => Some(self.print_onto(program, r, object, index)),
            ([], EditAction::Push(a)) => self.push_narrow(types, (object, edit.ty), r.raw(a)),
            (&[Step::Entry { key, map }], EditAction::Store(a)) => {
                self.store_narrow(types, (object, map), r.raw(key), r.raw(a))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn push_narrow(
        &mut self,
        types: &Types,
        (list, ty): (Ref, TypeId),
        item: u64,
    ) -> Option<Result> {
        let layout = types.layout(ty);
        (layout.stride == 1).then(|| {
            self.grow(list, 1, 8)?;
            self[list].slots.push(item);
            if !layout.inner_references.is_empty() {
                self.retain(item);
            }
            Ok(())
        })
    }

    #[inline(never)]
    fn store_narrow(
        &mut self,
        types: &Types,
        (map, ty): (Ref, TypeId),
        key: u64,
        value: u64,
    ) -> Option<Result> {
        let ty = MapType::narrow(types, ty)?;
        let at = self.find_or_add_entry(map, ty, &[key]).map(|entry| ty.value_at(entry).start);
        Some(at.map(|at| self[map].slots[at] = value))
    }
}

/// `base` is where the running code's registers start in the stack.
impl World {
    /// For the key that lies `at` slots into the entity whose keys start at `keys`.
    #[inline(always)]
    pub(super) fn edit_key(
        &mut self,
        program: &Program,
        base: usize,
        (keys, at): (u32, u32),
        edit: &Edit,
        dirty: DirtyMask,
    ) -> Result {
        self.edit(program, base, Address::Arena((keys + at) as usize), edit)?;
        self.arena[keys as usize + usize::from(DIRTY_SLOT)] |= u64::from(dirty);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn edit(
        &mut self,
        program: &Program,
        base: usize,
        mut address: Address,
        edit: &Edit,
    ) -> Result {
        for (taken, &step) in (1..).zip(&edit.path) {
            let may_add = taken == edit.path.len()
                && matches!(edit.action, EditAction::Store(_) | EditAction::AppendTo { .. });
            address = self.step(program, base, address, step, may_add)?;
        }
        let (types, ty, at) = (&program.schema.types, edit.ty, |r: Reg| base + usize::from(r));
        match edit.action {
            EditAction::Store(value) => self.store_at(types, address, ty, at(value)),
            EditAction::Append(more) => self.append_at(types, address, self.stack[at(more)], ty)?,
            EditAction::Print(index) => {
                let text = self.unshare_at(types, address, ty)?;
                let r = Window::at(cells(&mut self.stack), base as u32);
                self.heap.print_onto(program, r, text, index)?;
            }
            EditAction::Push(item) => _ = self.push_at(types, address, ty, at(item))?,
            action => self.act(types, base, address, ty, action)?,
        }
        self.charge_work();
        Ok(())
    }

    #[inline(always)]
    fn slots_at(&mut self, address: Address) -> &mut [u64] {
        match address {
            Address::Stack(at) => &mut self.stack[at..],
            Address::Arena(at) => &mut self.arena[at..],
            Address::Heap(object, at) => &mut self.heap[object].slots[at..],
        }
    }

    /// The string, list or map at an address, which it copies first if that is shared.
    #[inline(always)]
    pub(super) fn unshare_at(
        &mut self,
        types: &Types,
        address: Address,
        ty: TypeId,
    ) -> Result<Ref> {
        let object = self.slots_at(address)[0];
        let own = self.heap.unshare(types, object, ty)?;
        if own != object {
            self.slots_at(address)[0] = own;
        }
        Ok(own)
    }

    #[inline(always)]
    fn step(
        &mut self,
        program: &Program,
        base: usize,
        address: Address,
        step: Step,
        may_add: bool,
    ) -> Result<Address> {
        let types = &program.schema.types;
        match step {
            Step::Field(offset) => Ok(address.after(offset.into())),
            Step::Item { index, size, list } => {
                let list = self.unshare_at(types, address, list)?;
                let index = self.index(base + usize::from(index), list, 0)?;
                Ok(Address::Heap(list, index * usize::from(size)))
            }
            Step::Entry { key, map } => {
                let (ty, key) = (MapType::new(types, map), base + usize::from(key));
                let map = self.unshare_at(types, address, map)?;
                let entry = if may_add {
                    self.heap.find_or_add_entry(map, ty, &self.stack[key..])?
                } else {
                    self.entry(program, map, ty, key)?
                };
                Ok(Address::Heap(map, ty.value_at(entry).start))
            }
        }
    }

    /// The index at `at` in the stack, into a list or up to `beyond` past its last item.
    #[inline]
    fn index(&self, at: usize, list: Ref, beyond: usize) -> Result<usize> {
        let (index, len) = (self.stack[at], self.heap[list].len);
        if index < (len + beyond) as u64 {
            Ok(index as usize)
        } else {
            Err(Fault::out_of_range(index as i64, len))
        }
    }

    /// The actions that are less common.
    #[inline(never)]
    fn act(
        &mut self,
        types: &Types,
        base: usize,
        address: Address,
        ty: TypeId,
        action: EditAction,
    ) -> Result {
        let at = |register: Reg| base + usize::from(register);
        match action {
            EditAction::AppendTo { old, more } => {
                let old = std::mem::take(&mut self.stack[at(old)]);
                // If the two are one object, this leaves it unshared, and so it is not copied.
                let present = std::mem::replace(&mut self.slots_at(address)[0], old);
                self.heap.release(types, present);
                self.append_at(types, address, self.stack[at(more)], ty)?;
            }
            EditAction::Insert { index, item } => {
                let list = self.slots_at(address)[0];
                let (index, size) = (self.index(at(index), list, 1)?, types.layout(ty).stride);
                let list = self.push_at(types, address, ty, at(item))?;
                let moved = &mut self.heap[list].slots[index * size..];
                moved.rotate_right(size);
                self.heap.work += moved.len();
            }
            EditAction::Pop { out, result } => {
                let list = self.unshare_at(types, address, ty)?;
                let last = self.heap[list].len.checked_sub(1);
                let out =
                    self.optional_result(types, (at(out), result), types.item(ty), last.is_some());
                if let Some(last) = last {
                    self.take_item(list, types.layout(ty).stride, last, out);
                }
            }
            EditAction::RemoveAt { index, out } => {
                let list = self.unshare_at(types, address, ty)?;
                let index = self.index(at(index), list, 0)?;
                self.take_item(list, types.layout(ty).stride, index, at(out));
            }
            EditAction::RemoveKey { key, out, result } => {
                let (map, ty) = (self.unshare_at(types, address, ty)?, MapType::new(types, ty));
                let entry = self.find_entry(map, ty, at(key));
                let out = self.optional_result(types, (at(out), result), ty.value, entry.is_some());
                if let Some(entry) = entry {
                    copy_slots(&mut self.stack[out..], &self.heap[map].slots[ty.value_at(entry)]);
                    self.heap.remove_entry(map, ty, entry);
                }
            }
            EditAction::Clear => {
                let object = std::mem::take(&mut self.slots_at(address)[0]);
                self.slots_at(address)[0] = self.heap.emptied(types, object);
            }
            EditAction::Reverse => {
                let list = self.unshare_at(types, address, ty)?;
                let slots = &mut self.heap[list].slots;
                slots.reverse();
                for item in slots.chunks_mut(types.layout(ty).stride) {
                    item.reverse();
                }
                self.heap.work += slots.len() * 8;
            }
            EditAction::Store(_)
            | EditAction::Append(_)
            | EditAction::Print(_)
            | EditAction::Push(_) => {
                unreachable!("`edit` does these itself")
            }
        }
        Ok(())
    }

    /// Copies the borrowed value at `from` in the stack.
    #[inline(always)]
    fn store_at(&mut self, types: &Types, address: Address, ty: TypeId, from: usize) {
        self.heap.retain_value(types, ty, &self.stack[from..]);
        for (at, &kind) in types.layout(ty).slots.iter().enumerate() {
            let slot = self.stack[from + at];
            let old = std::mem::replace(&mut self.slots_at(address)[at], slot);
            if kind == Slot::Heap {
                self.heap.release(types, old);
            }
        }
    }

    /// Adds a borrowed string or list to the one at an address.
    #[inline(never)]
    pub(super) fn append_at(
        &mut self,
        types: &Types,
        address: Address,
        more: Ref,
        ty: TypeId,
    ) -> Result {
        let object = self.unshare_at(types, address, ty)?;
        self.heap.extend(types, object, more, 0..self.heap[more].len)?;
        self.charge_work();
        Ok(())
    }

    /// Adds the borrowed item at `from` in the stack.
    #[inline(always)]
    fn push_at(&mut self, types: &Types, address: Address, ty: TypeId, from: usize) -> Result<Ref> {
        let (list, item) = (self.unshare_at(types, address, ty)?, types.item(ty));
        self.heap.push(types, list, item, &self.stack[from..from + types.size(item)])?;
        Ok(list)
    }

    /// Moves an item of `size` slots out of a list, to `at` in the stack.
    fn take_item(&mut self, list: Ref, size: usize, index: usize, at: usize) {
        let (item, object) = (index * size..(index + 1) * size, &mut self.heap[list]);
        copy_slots(&mut self.stack[at..], &object.slots[item.clone()]);
        object.len -= 1;
        let moved = object.slots.len() - item.end;
        object.slots.drain(item);
        self.heap.work += moved;
        self.heap.refund(size * 8);
    }
}
