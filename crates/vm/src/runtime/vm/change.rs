//! Keys by name: `change`, `get_key` and `has_key`.

use super::Machine;
use super::edit::Address;
use super::window::copy_slots;
use crate::program::{Home, Intrinsic, Native, Reg};
use crate::runtime::Handle;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::Ref;
use crate::runtime::ids::NameId;
use crate::runtime::keys::Named;
use crate::value::change::{self, Change, ChangeError, KeyKind, TextEdit};
use crate::value::{Text, TypeId, Vec3};

impl From<ChangeError> for Fault {
    #[cold]
    fn from(error: ChangeError) -> Self {
        Self::new(error.to_string())
    }
}

impl Machine<'_> {
    pub(super) fn by_name(&mut self, d: Reg, call: &Native) -> Result {
        let args: [u64; 5] =
            std::array::from_fn(|at| call.args.get(at).map_or(0, |arg| self.get(arg.0)));
        let [entity, name, action, source, axes] = args;
        match call.op {
            Intrinsic::Change => {
                let result = self.find_key(entity, name).and_then(|key| {
                    let changed =
                        self.change(Handle(entity), key, action as i64, source, axes as i64);
                    changed.map_err(|fault| self.cannot_change(Handle(entity), name, fault))
                });
                self.put(d, [result.is_ok().into()]);
                result.unwrap_or_else(|fault| self.report_fault(fault));
            }
            Intrinsic::HasKey => {
                let entity = Handle(entity);
                let has =
                    self.world.entities.exists(entity) && self.look_up(entity, name).is_some();
                self.put(d, [has.into()]);
            }
            Intrinsic::GetKey => {
                let key = self.find_key(entity, name)?;
                self.put_text(d, |Self { world, program, .. }, out| {
                    world.with_named(program, Handle(entity), key, |slots| {
                        world.write_map_text(program, key.ty, slots, out)
                    });
                    Ok(())
                })?;
            }
            Intrinsic::StateName => {
                let path = self.world.state_path(self.program, self.readable(entity)?);
                let text = self.world.heap.new_text(path.as_bytes())?;
                self.put(d, [text]);
            }
            op => unreachable!("{op:?} takes no key's name"),
        }
        Ok(())
    }

    #[inline]
    fn look_up(&mut self, entity: Handle, name: Ref) -> Option<Named> {
        let (name, mut looks) = (self.world.heap.text(name), 0);
        let key = self.world.search_keys(self.program, entity, name, &mut looks);
        self.world.budget.charge_looks(looks);
        key
    }

    #[inline]
    fn find_key(&mut self, entity: u64, name: Ref) -> Result<Named> {
        let entity = self.readable(entity)?;
        self.look_up(entity, name).ok_or_else(|| {
            let name = self.world.heap.text(name);
            let label = self.world.entity_ref(self.program, entity).label;
            Fault::new(format!("`{label}` has no key `{}`", Text::decode(name)))
        })
    }

    #[cold]
    fn cannot_change(&self, entity: Handle, name: Ref, cause: Fault) -> Fault {
        let label = self.world.entity_ref(self.program, entity).label;
        let name = Text::decode(self.world.heap.text(name));
        cause.within(&format!("cannot change `{name}` of `{label}`"))
    }

    /// An optional key that is `none` counts as zero, and is there afterwards.
    fn change(
        &mut self,
        entity: Handle,
        key: Named,
        action: i64,
        source: Ref,
        axes: i64,
    ) -> Result {
        let (program, types) = (self.program, self.types());
        let (action, inner) = (Change::from_number(action)?, types.required(key.ty));
        let kind = KeyKind::of(&types[inner]).ok_or(ChangeError::Unchangeable)?;
        let size = types.size(key.ty);
        let mut slots = [0; 4];
        self.world.with_named(program, entity, key, |old| copy_slots(&mut slots, &old[..size]));
        let tag = size - types.size(inner);
        slots[..tag].fill(1);
        let (value, text) = (&mut slots[tag..], self.world.heap.text(source));
        let (old, rate) = (value[0], program.schema.tickrate);
        match kind {
            KeyKind::Int => value[0] = change::int(old as i64, action, text)? as u64,
            KeyKind::Float => {
                value[0] = change::float(f64::from_bits(old), action, text)?.to_bits()
            }
            KeyKind::Bool => value[0] = change::bool(old != 0, action, text)?.into(),
            KeyKind::Time => value[0] = change::time(old as i64, action, text, rate)? as u64,
            KeyKind::Vec3 => {
                let new = change::vec3(Vec3::from_slots(value), action, text, axes)?;
                copy_slots(value, &new.to_slots());
            }
            KeyKind::Text => {
                value[0] = self.changed_text(inner, old, change::text(action)?, source)?
            }
        }
        let stored = self
            .traced(entity, key.key, |machine| machine.store_named(entity, key, &slots[..size]));
        self.world.heap.release_value(types, key.ty, &slots);
        stored?;
        self.world.mark_dirty(program, entity, program.schema.keys[key.key].home);
        Ok(())
    }

    /// The new slot of a string or target key. A string is owned.
    fn changed_text(&mut self, ty: TypeId, old: u64, edit: TextEdit, source: Ref) -> Result<u64> {
        let is_name = ty != TypeId::TEXT;
        let old = if is_name { self.world.names.all[NameId(old as u32)].text } else { old };
        let parts = [if edit == TextEdit::Append { old } else { 0 }, source];
        let join = |machine: &Self, out: &mut Vec<u8>| {
            for &part in &parts {
                out.extend_from_slice(machine.world.heap.text(part));
            }
            Ok(())
        };
        self.with_bytes(join, |Self { world, .. }, bytes| {
            if is_name {
                Ok(world.names.intern(&mut world.heap, bytes)?.0.into())
            } else {
                world.heap.new_text(bytes)
            }
        })
    }

    fn store_named(&mut self, entity: Handle, named: Named, value: &[u64]) -> Result {
        let (types, key) = (self.types(), &self.program.schema.keys[named.key]);
        let (Some((index, skip)), Home::Slot(at)) = (named.pair, key.home) else {
            return self.store_key(entity, named.key, value);
        };
        let list = self
            .unshare_at(Address::Arena((self.world.entities[entity].keys + at) as usize), key.ty)?;
        let (heap, start) = (&mut self.world.heap, index * types.size(types.item(key.ty)) + skip);
        heap.retain_value(types, named.ty, value);
        for &at in &types.layout(named.ty).references {
            heap.release(types, heap[list].slots[start + usize::from(at)]);
        }
        copy_slots(&mut heap[list].slots[start..], value);
        self.wake(entity, key.home.into());
        Ok(())
    }
}
