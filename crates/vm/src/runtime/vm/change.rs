//! Keys by name: `change`, `get_key` and `has_key`.

use super::Machine;
use super::edit::Address;
use super::window::{copy_slots, put};
use crate::program::{Home, Intrinsic, Native, Program, Reg};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::heap::{Reading, Ref};
use crate::runtime::ids::NameId;
use crate::runtime::keys::{Named, fixed_key};
use crate::runtime::{Handle, World};
use crate::value::change::{self, Change, ChangeError, KeyKind, TextEdit};
use crate::value::{ClassId, Text, TypeId, Vec3, map_text};

impl From<ChangeError> for Fault {
    #[cold]
    fn from(error: ChangeError) -> Self {
        Self::new(error.to_string())
    }
}

impl World {
    /// A quiet run's shortcut through `change`, for a number, vector or string in an entity that
    /// has nothing to wake or to move. It says no, having changed nothing, where that would fault.
    #[inline(never)]
    pub(super) fn change_plainly(
        &mut self,
        program: &Program,
        base: usize,
        call: &Native,
    ) -> Option<()> {
        let (args, r) = (call.args.first_chunk()?, &self.stack[base..]);
        let [entity, name, action, source, axes] = args.map(|arg| r[usize::from(arg.0)]);
        let entity = *self.entities.readable(Handle(entity))?;
        let class = program.vtables[entity.vtable].class;
        let (at, kind) = match *self.heap[name].reading() {
            Reading::Key { class: known, at, kind } if known == class => (at, kind),
            _ => self.read_as_key(program, class, name)?,
        };
        let is_noticed = entity.is_watched()
            || self.timers[entity.timers].kind.is_condition()
            || entity.has_extra() && Home::Slot(at) == Home::ORIGIN;
        let action = Change::from_number(action as i64).ok().filter(|_| !is_noticed)?;
        let value = &mut self.arena[(entity.keys + at) as usize..];
        match (kind, *self.heap[source].reading()) {
            (KeyKind::Int, Reading::Int(by)) => {
                value[0] = change::combine_ints(value[0] as i64, action, Ok(by)).ok()? as u64;
            }
            (KeyKind::Float, Reading::Float(by)) => {
                value[0] =
                    change::combine_floats(f64::from_bits(value[0]), action, by).ok()?.to_bits();
            }
            (KeyKind::Vec3, Reading::Vec3(by)) => {
                let new = change::combine_vectors(Vec3::from_slots(value), action, by, axes as i64);
                put(value, new.ok()?.to_slots());
            }
            (KeyKind::Text, _) => {
                let (types, old) = (&program.schema.types, value[0]);
                let new = self.changed_text(old, change::text(action).ok()?, source).ok()?;
                self.arena[(entity.keys + at) as usize] = new;
                self.heap.release(types, old);
            }
            _ => return self.read_as_source(source, kind),
        }
        let (slot, mask) = entity.dirty_bit(program, Home::Slot(at).into());
        self.arena[slot] |= mask;
        self.charge_work();
        Some(())
    }

    /// Where the key of a name lies and what it holds, if that is plain. The name remembers it.
    #[cold]
    fn read_as_key(
        &mut self,
        program: &Program,
        class: ClassId,
        name: Ref,
    ) -> Option<(u32, KeyKind)> {
        let schema = &program.schema;
        let key = &schema.keys[fixed_key(schema, class, self.heap.text(name))?];
        let kind = KeyKind::of(&schema.types[key.ty])?;
        let Home::Slot(at) = key.home else { return None };
        if kind == KeyKind::Text && key.ty != TypeId::TEXT {
            return None;
        }
        self.heap[name].set_reading(Reading::Key { class, at, kind });
        Some((at, kind))
    }

    /// Has a source remember its number for next time, and says no to this time.
    #[cold]
    fn read_as_source(&mut self, source: Ref, kind: KeyKind) -> Option<()> {
        let text = self.heap.text(source);
        let reading = match kind {
            KeyKind::Int => change::in_range(map_text::read_int(text)).map(Reading::Int),
            KeyKind::Float => change::in_range(map_text::read_float(text)).map(Reading::Float),
            KeyKind::Vec3 => change::in_range(map_text::read_vec3(text)).map(Reading::Vec3),
            KeyKind::Time | KeyKind::Bool | KeyKind::Text => return None,
        };
        self.heap[source].set_reading(reading.ok()?);
        None
    }

    /// The new value of a string key, owned.
    fn changed_text(&mut self, old: Ref, edit: TextEdit, source: Ref) -> Result<Ref> {
        if edit == TextEdit::Replace {
            self.heap.retain(source);
            return Ok(source);
        }
        let join = |world: &Self, out: &mut Vec<u8>| {
            out.extend_from_slice(world.heap.text(old));
            out.extend_from_slice(world.heap.text(source));
            Ok(())
        };
        self.with_bytes(join, |world, bytes| world.heap.new_text(bytes))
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
                let program = self.program;
                let spell = |world: &World, out: &mut Vec<u8>| {
                    world.with_named(program, Handle(entity), key, |slots| {
                        world.write_map_text(program, key.ty, slots, out)
                    });
                    Ok(())
                };
                let text =
                    self.world.with_bytes(spell, |world, bytes| world.heap.new_text(bytes))?;
                self.put(d, [text]);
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
            KeyKind::Text if inner == TypeId::TEXT => {
                value[0] = self.world.changed_text(old, change::text(action)?, source)?
            }
            KeyKind::Text => value[0] = self.changed_name(old, change::text(action)?, source)?,
        }
        let stored = self
            .traced(entity, key.key, |machine| machine.store_named(entity, key, &slots[..size]));
        self.world.heap.release_value(types, key.ty, &slots);
        stored?;
        self.world.mark_dirty(program, entity, program.schema.keys[key.key].home);
        Ok(())
    }

    /// The new slot of a target key.
    fn changed_name(&mut self, old: u64, edit: TextEdit, source: Ref) -> Result<u64> {
        let kept = if edit == TextEdit::Append { NameId(old as u32) } else { NameId::EMPTY };
        let join = |world: &World, out: &mut Vec<u8>| {
            out.extend_from_slice(world.names.text(&world.heap, kept));
            out.extend_from_slice(world.heap.text(source));
            Ok(())
        };
        let intern = |world: &mut World, bytes: &[u8]| world.names.intern(&mut world.heap, bytes);
        Ok(self.world.with_bytes(join, intern)?.0.into())
    }

    fn store_named(&mut self, entity: Handle, named: Named, value: &[u64]) -> Result {
        let (types, key) = (self.types(), &self.program.schema.keys[named.key]);
        let (Some((index, skip)), Home::Slot(at)) = (named.pair, key.home) else {
            return self.store_key(entity, named.key, value);
        };
        let address = Address::Arena((self.world.entities[entity].keys + at) as usize);
        let list = self.world.unshare_at(types, address, key.ty)?;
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
