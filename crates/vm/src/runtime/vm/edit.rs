//! Changes to a place that lies inside lists and maps, or that owns some.

use super::Machine;
use super::window::copy_slots;
use crate::program::{
    Builtin, DIRTY_SLOT, DirtyMask, Edit, EditAction, Home, Reg, Root, Step, Topic,
};
use crate::runtime::Handle;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::Ref;
use crate::runtime::maps::MapType;
use crate::value::TypeId;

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
    #[inline(never)]
    pub(super) fn edit(&mut self, edit: &Edit, dirty: DirtyMask) -> Result {
        let (keys, at) = match edit.root {
            Root::Local(register) => {
                return self.edit_from(Address::Stack(self.at(register)), edit);
            }
            Root::Own(at) => (self.world.top().keys, at),
            Root::World(at) => (0, at),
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
        };
        self.edit_from(Address::Arena((keys + at) as usize), edit)?;
        self.world.arena[keys as usize + usize::from(DIRTY_SLOT)] |= u64::from(dirty);
        Ok(())
    }

    /// Edits a copy, and stores that.
    fn edit_builtin(&mut self, entity: Handle, key: Builtin, edit: &Edit) -> Result {
        let (ty, at) = (Builtin::ALL[key as usize].2, self.above() as usize);
        let mut slots = self.world.builtin(self.program, entity, key);
        self.world.heap.retain_value(self.types(), ty, &slots);
        copy_slots(&mut self.world.stack[at..], &slots);
        let edited = self.edit_from(Address::Stack(at), edit);
        let size = slots.len();
        slots.copy_from_slice(&self.world.stack[at..at + size]);
        let stored = edited.and_then(|()| self.store_builtin(entity, key, &slots));
        self.world.heap.release_value(self.types(), ty, &slots);
        stored
    }

    #[inline]
    fn edit_from(&mut self, mut address: Address, edit: &Edit) -> Result {
        for (taken, &step) in (1..).zip(&edit.path) {
            let may_add = taken == edit.path.len()
                && matches!(edit.action, EditAction::Store(_) | EditAction::AppendTo { .. });
            address = self.step(address, step, may_add)?;
        }
        let result = self.act(address, edit.ty, edit.action);
        self.charge_work();
        result
    }

    #[inline]
    fn slots_at(&mut self, address: Address) -> &mut [u64] {
        match address {
            Address::Stack(at) => &mut self.world.stack[at..],
            Address::Arena(at) => &mut self.world.arena[at..],
            Address::Heap(object, at) => &mut self.world.heap[object].slots[at..],
        }
    }

    /// The string, list or map at an address, which it copies first if that is shared.
    #[inline]
    pub(super) fn unshare_at(&mut self, address: Address, ty: TypeId) -> Result<Ref> {
        let object = self.slots_at(address)[0];
        let own = self.world.heap.unshare(self.types(), object, ty)?;
        if own != object {
            self.slots_at(address)[0] = own;
        }
        Ok(own)
    }

    #[inline]
    fn step(&mut self, address: Address, step: Step, may_add: bool) -> Result<Address> {
        match step {
            Step::Field(offset) => Ok(address.after(offset.into())),
            Step::Item { index, size, list } => {
                let list = self.unshare_at(address, list)?;
                let index = self.index(index, self.world.heap[list].len, 0)?;
                Ok(Address::Heap(list, index * usize::from(size)))
            }
            Step::Entry { key, map } => {
                let (ty, map, at) =
                    (MapType::new(self.types(), map), self.unshare_at(address, map)?, self.at(key));
                let entry = if may_add {
                    self.world.heap.find_or_add_entry(map, ty, &self.world.stack[at..])?
                } else {
                    self.find_entry(map, ty, key).ok_or_else(|| self.missing_key(ty.key, key))?
                };
                Ok(Address::Heap(map, ty.value_at(entry).start))
            }
        }
    }

    /// An index into `len` items, or up to `beyond` past the last.
    #[inline]
    fn index(&self, register: Reg, len: usize, beyond: usize) -> Result<usize> {
        let index = self.get(register);
        if index < (len + beyond) as u64 {
            Ok(index as usize)
        } else {
            Err(Fault::out_of_range(index as i64, len))
        }
    }

    #[inline]
    fn act(&mut self, address: Address, ty: TypeId, action: EditAction) -> Result {
        let types = self.types();
        match action {
            EditAction::Store(value) => self.store_at(address, ty, self.at(value)),
            EditAction::Append(value) => self.append_at(address, self.get(value), ty)?,
            EditAction::AppendTo { old, more } => {
                let at = self.at(old);
                let old = std::mem::take(&mut self.world.stack[at]);
                // If the two are one object, this leaves it unshared, and so it is not copied.
                let present = std::mem::replace(&mut self.slots_at(address)[0], old);
                self.world.heap.release(types, present);
                self.append_at(address, self.get(more), ty)?;
            }
            EditAction::Push(item) => self.push_at(address, ty, item).map(drop)?,
            EditAction::Insert { index, item } => {
                let list = self.slots_at(address)[0];
                let index = self.index(index, self.world.heap[list].len, 1)?;
                let (list, size) = (self.push_at(address, ty, item)?, types.size(types.item(ty)));
                let moved = &mut self.world.heap[list].slots[index * size..];
                moved.rotate_right(size);
                self.world.heap.work += moved.len();
            }
            EditAction::Pop { out, result } => {
                let list = self.unshare_at(address, ty)?;
                let last = self.world.heap[list].len.checked_sub(1);
                let at = self.optional_result(out, result, types.item(ty), last.is_some());
                if let Some(last) = last {
                    self.take_item(list, ty, last, at);
                }
            }
            EditAction::RemoveAt { index, out } => {
                let list = self.unshare_at(address, ty)?;
                let index = self.index(index, self.world.heap[list].len, 0)?;
                self.take_item(list, ty, index, self.at(out));
            }
            EditAction::RemoveKey { key, out, result } => {
                let (map, ty) = (self.unshare_at(address, ty)?, MapType::new(types, ty));
                let entry = self.find_entry(map, ty, key);
                let at = self.optional_result(out, result, ty.value, entry.is_some());
                if let Some(entry) = entry {
                    let value = &self.world.heap[map].slots[ty.value_at(entry)];
                    copy_slots(&mut self.world.stack[at..], value);
                    self.world.heap.remove_entry(map, ty, entry);
                }
            }
            EditAction::Clear => {
                let object = std::mem::take(&mut self.slots_at(address)[0]);
                self.slots_at(address)[0] = self.world.heap.emptied(types, object);
            }
            EditAction::Reverse => {
                let list = self.unshare_at(address, ty)?;
                let slots = &mut self.world.heap[list].slots;
                slots.reverse();
                for item in slots.chunks_mut(types.size(types.item(ty))) {
                    item.reverse();
                }
                self.world.heap.work += slots.len() * 8;
            }
        }
        Ok(())
    }

    /// Copies the borrowed value at `from` in the stack.
    #[inline]
    fn store_at(&mut self, address: Address, ty: TypeId, from: usize) {
        let (types, layout) = (self.types(), self.types().layout(ty));
        self.world.heap.retain_value(types, ty, &self.world.stack[from..]);
        for &at in &layout.references {
            let old = self.slots_at(address)[usize::from(at)];
            self.world.heap.release(types, old);
        }
        for at in 0..layout.slots.len() {
            let slot = self.world.stack[from + at];
            self.slots_at(address)[at] = slot;
        }
    }

    /// Adds a borrowed string or list to the one at an address.
    #[inline]
    pub(super) fn append_at(&mut self, address: Address, more: Ref, ty: TypeId) -> Result {
        let object = self.unshare_at(address, ty)?;
        let len = self.world.heap[more].len;
        self.world.heap.extend(self.types(), object, more, 0..len)
    }

    #[inline]
    fn push_at(&mut self, address: Address, ty: TypeId, item: Reg) -> Result<Ref> {
        let (types, list, at) = (self.types(), self.unshare_at(address, ty)?, self.at(item));
        let item = types.item(ty);
        self.world.heap.push(types, list, item, &self.world.stack[at..at + types.size(item)])?;
        Ok(list)
    }

    /// Moves an item out of a list, to `at` in the stack.
    fn take_item(&mut self, list: Ref, ty: TypeId, index: usize, at: usize) {
        let size = self.types().size(self.types().item(ty));
        let (item, object) = (index * size..(index + 1) * size, &mut self.world.heap[list]);
        copy_slots(&mut self.world.stack[at..], &object.slots[item.clone()]);
        object.len -= 1;
        let moved = object.slots.len() - item.end;
        object.slots.drain(item);
        self.world.heap.work += moved;
        self.world.heap.refund(size * 8);
    }

    /// Makes `d` a `result` that is `none`, or ready for its `inner` value, and says where that goes.
    #[inline]
    pub(super) fn optional_result(
        &mut self,
        d: Reg,
        result: TypeId,
        inner: TypeId,
        is_there: bool,
    ) -> usize {
        let (at, size) = (self.at(d), self.types().size(result));
        let tag = size - self.types().size(inner);
        if is_there {
            self.world.stack[at..at + tag].fill(1);
        } else {
            self.world.stack[at..at + size].fill(0);
        }
        at + tag
    }
}
