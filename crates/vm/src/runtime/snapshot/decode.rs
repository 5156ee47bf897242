//! From cells to a world.

use super::pool::Reader;
use super::{EntityCells, KeptKey, Local, Origin, Part, Plan, Pool, TIMER_KINDS, cell};
use crate::limits::Limits;
use crate::program::{Builtin, FnId, Home, InputId, Program, VtableId};
use crate::runtime::entities::{Extra, StatePhase};
use crate::runtime::fault::Result;
use crate::runtime::ids::{NameId, TimerId};
use crate::runtime::timers::{Message, Receiver, TimerKind, TimerState, frames};
use crate::runtime::wiring::{Closure, Wire};
use crate::runtime::{Builder, Handle, World};
use crate::value::{Shape, Type, TypeId};

/// A decoder never frees what its last world held. It starts afresh once that is this many bytes.
const MAX_GARBAGE: usize = 1 << 20;

/// One world, which is emptied and filled again. It holds only the entities that are kept.
pub struct Decoder {
    pub world: World,
    /// The entities, in the order of their cells. A placed one may be `none`.
    pub entities: Vec<Handle>,
    /// An empty world with the strings and lists of the prototypes.
    blank: World,
    /// One for each part.
    prototypes: Vec<Prototype>,
    slots: Vec<u64>,
}

/// An entity with its constant first values.
pub(super) struct Prototype {
    slots: Vec<u64>,
    extra: Option<Extra>,
    paused: bool,
}

impl Decoder {
    pub fn new(program: &Program, plan: &Plan, limits: Limits) -> Result<Self> {
        let mut blank = World::new(program, 0, limits);
        let prototypes = plan.parts.iter().map(|part| Prototype::new(program, part, &mut blank));
        let prototypes = prototypes.collect::<Result<_>>()?;
        clear(&mut blank);
        Ok(Self { world: blank.clone(), entities: vec![], blank, prototypes, slots: vec![] })
    }

    /// It fails only if a limit is reached.
    pub fn decode(&mut self, program: &Program, plan: &Plan, pool: &Pool, cells: &[u64]) -> Result {
        self.begin(program, plan, pool).build(cells)
    }

    /// Whether the entities of a part start with a shape.
    pub(super) fn has_shape(&self, part: usize) -> bool {
        let extra = self.prototypes[part].extra.as_ref();
        extra.is_some_and(|extra| Shape::from_slots(&extra.shape).is_some())
    }

    /// Empties the world.
    pub(super) fn begin<'a>(
        &'a mut self,
        program: &'a Program,
        plan: &'a Plan,
        pool: &'a Pool,
    ) -> Decoding<'a> {
        // A `reenter()` makes a new heap, which lacks what the prototypes refer to.
        if plan.may_reenter || self.world.heap.size() > self.blank.heap.size() + MAX_GARBAGE {
            self.world = self.blank.clone();
        } else {
            clear(&mut self.world);
        }
        self.entities.clear();
        let Self { world, entities, slots, prototypes, .. } = self;
        Decoding { program, plan, pool, world, entities, slots, prototypes }
    }
}

impl Prototype {
    fn new(program: &Program, part: &Part, world: &mut World) -> Result<Self> {
        let entity = world.create_bare(program, part.class)?;
        let placed = if let Origin::Placed(placed) = part.origin { Some(placed) } else { None };
        for (key, value) in program.schema.later_constants(part.class, placed) {
            // A value that the key refuses is a fault of the load, which reports it.
            _ = world.machine(program, &mut vec![]).store_value(entity, *key, value);
        }
        let record = world.entities[entity];
        Ok(Self {
            slots: world.arena[record.keys as usize..].to_vec(),
            extra: record.has_extra().then(|| world.entities.extra(entity).clone()),
            paused: record.paused,
        })
    }
}

fn clear(world: &mut World) {
    for entity in world.entities.iter().filter(|entity| entity.has_extra()) {
        let name = world.entities.extra(entity.handle).name;
        world.names.all[name].entities = Default::default();
    }
    for template in world.templates.iter_mut().flatten() {
        template.vacant.clear();
        if let Some(members) = &mut template.members {
            *members = Default::default();
        }
    }
    world.arena.clear();
    world.removed_names.clear();
    world.entities = Default::default();
    world.timers.clear();
    world.conditions = Default::default();
    world.tickers = Default::default();
    world.space = Default::default();
    world.budget = Default::default();
    world.wire_count = 0;
}

pub(super) struct Decoding<'a> {
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub pool: &'a Pool,
    pub world: &'a mut World,
    pub entities: &'a mut Vec<Handle>,
    prototypes: &'a [Prototype],
    /// Where values are put as they are read.
    slots: &'a mut Vec<u64>,
}

impl Decoding<'_> {
    fn build(&mut self, cells: &[u64]) -> Result {
        let (plan, pool) = (self.plan, self.pool);
        self.world.now = cells[cell::NOW] as i64;
        self.world.wants_reenter = cells[cell::LEVEL] & 1 != 0;
        for EntityCells { part, first } in plan.layout(pool, cells[cell::SPAWNED]) {
            let entity = self.create(part, cells[first])?;
            self.entities.push(entity);
        }
        if plan.has_ids {
            self.world.entities.next_id = (cells[cell::LEVEL] >> 1) as u32;
        }
        for (position, layout) in plan.layout(pool, cells[cell::SPAWNED]).enumerate() {
            let entity = self.entities[position];
            if entity != Handle::NONE {
                self.fill(entity, &plan.parts[layout.part], &cells[layout.first..])?;
            }
        }
        let mut fires = pool.read(cells[cell::FIRES]);
        while !fires.is_empty() {
            let left = fires.number() as i64;
            self.fire(self.world.timers.next_serial, left, &mut fires)?;
        }
        self.space(pool.read(cells[cell::SPACE]));
        self.builder().finish();
        Ok(())
    }

    pub fn create(&mut self, part: usize, state: u64) -> Result<Handle> {
        let (part, prototype) = (&self.plan.parts[part], &self.prototypes[part]);
        let (program, world) = (self.program, &mut *self.world);
        if self.plan.has_ids {
            world.entities.next_id = (state >> 32) as u32;
        } else if let Origin::Placed(placed) = part.origin {
            world.entities.next_id = placed.0;
        } else {
            world.entities.next_id = world.entities.next_id.max(world.placed.len() as u32);
        }
        let entity =
            if state == 0 { Handle::NONE } else { world.create_bare(program, part.class)? };
        if let Origin::Placed(placed) = part.origin {
            world.placed[placed.index()] = entity;
        }
        if entity == Handle::NONE {
            return Ok(entity);
        }
        let record = &mut world.entities[entity];
        record.vtable = (state as u32).checked_sub(2).map_or(record.vtable, VtableId);
        record.phase = StatePhase::Inside;
        record.paused = prototype.paused;
        world.arena[record.keys as usize..].copy_from_slice(&prototype.slots);
        for &at in &program.layouts[part.class.index()].references {
            world.heap.retain(prototype.slots[at as usize]);
        }
        if let Some(extra) = &prototype.extra {
            world.heap.retain(extra.tags);
            *world.entities.extra_mut(entity) = Extra { name: NameId::EMPTY, ..extra.clone() };
            world.rename(entity, extra.name);
        }
        Ok(entity)
    }

    fn fill(&mut self, entity: Handle, part: &Part, cells: &[u64]) -> Result {
        for key in &part.keys {
            self.key(entity, key, &cells[key.cells.clone()])?;
        }
        let mut activity = self.pool.read(cells[cell::ACTIVITY]);
        for _ in 0..activity.number() {
            let (serial, left) = (self.world.timers.next_serial, activity.optional());
            self.wait(entity, part, serial, left, &mut activity)?;
        }
        self.wiring(entity, &mut activity)?;
        self.world.refresh_ticking(self.program, entity);
        if self.plan.has_space {
            self.world.refresh_body(self.program, entity);
        }
        Ok(())
    }

    #[inline]
    fn builder(&mut self) -> Builder<'_> {
        self.world.builder(self.program)
    }

    fn reference(&self, from: &mut Reader) -> Handle {
        from.mention().map_or(Handle::NONE, |position| self.entities[position])
    }

    fn name(&mut self, from: &mut Reader) -> Result<NameId> {
        self.builder().name(from.text())
    }

    /// Appends a value to `slots`.
    fn value(&mut self, ty: TypeId, from: &mut Reader) -> Result {
        let types = &self.program.schema.types;
        let end = self.slots.len() + types.size(ty);
        let slot = match types[ty] {
            Type::Text => self.builder().text(from.text())?,
            Type::Target(_) => self.name(from)?.0.into(),
            Type::Entity(_) => self.reference(from).0,
            Type::List(item) => self.list(ty, item, from)?,
            Type::Map(key, value) => self.map(ty, key, value, from)?,
            Type::Optional(inner) => {
                if !types.has_none(inner) {
                    self.slots.push(from.number());
                }
                return self.value(inner, from);
            }
            Type::Struct(id) => {
                types.structs[id].fields.iter().try_for_each(|field| self.value(field.1, from))?;
                self.slots.resize(end, 0);
                return Ok(());
            }
            Type::Bool
            | Type::Int
            | Type::Float
            | Type::Time
            | Type::Enum(_)
            | Type::Bits(_)
            | Type::FlagRef => from.number(),
            Type::Vec3 | Type::Shape | Type::Tuple(_) | Type::Void | Type::Error => {
                self.slots.resize_with(end, || from.number());
                return Ok(());
            }
        };
        self.slots.push(slot);
        Ok(())
    }

    fn list(&mut self, ty: TypeId, item: TypeId, from: &mut Reader) -> Result<u64> {
        let (len, start) = (from.index(), self.slots.len());
        if len == 0 {
            return Ok(0);
        }
        (0..len).try_for_each(|_| self.value(item, from))?;
        let heap = &mut self.world.heap;
        let list = heap.allocate(ty)?;
        heap.grow(list, len, (self.slots.len() - start) * 8)?;
        heap[list].slots.extend(self.slots.drain(start..));
        Ok(list)
    }

    fn map(&mut self, ty: TypeId, key: TypeId, value: TypeId, from: &mut Reader) -> Result<u64> {
        let (len, start) = (from.index(), self.slots.len());
        if len == 0 {
            return Ok(0);
        }
        let map = self.builder().collection(ty)?;
        for _ in 0..len {
            self.value(key, from)?;
            self.value(value, from)?;
            self.world.builder(self.program).add_entry(map, ty, &self.slots[start..])?;
            self.slots.truncate(start);
        }
        Ok(map)
    }

    fn absolute(&self, stamp: u64) -> u64 {
        self.world.now.saturating_add(stamp as i64) as u64
    }

    pub fn key(&mut self, entity: Handle, key: &KeptKey, cells: &[u64]) -> Result {
        self.slots.clear();
        if key.is_stamp {
            self.slots.push(self.absolute(cells[0]));
        } else if key.is_numeric {
            self.slots.extend(cells);
        } else {
            self.value(key.ty, &mut self.pool.read(cells[0]))?;
        }
        match key.home {
            Home::Slot(at) => {
                let start = (self.world.entities[entity].keys + at) as usize;
                self.world.arena[start..][..self.slots.len()].copy_from_slice(self.slots);
                Ok(())
            }
            Home::Builtin(key) => self.builtin(entity, key),
        }
    }

    /// Unlike a store, it moves nothing: each entity's place is restored by itself.
    fn builtin(&mut self, entity: Handle, key: Builtin) -> Result {
        if key != Builtin::Id {
            self.world.write_builtin(entity, key, self.slots)?;
        }
        if let (Builtin::Parent, parent @ Handle(1..)) = (key, Handle(self.slots[0])) {
            self.world.entities.extra_mut(parent).children.insert(entity);
        }
        Ok(())
    }

    pub fn wait(
        &mut self,
        entity: Handle,
        part: &Part,
        serial: u64,
        left: Option<i64>,
        from: &mut Reader,
    ) -> Result<TimerId> {
        let (kind, pc) = (from.index(), from.number() as u32);
        let (kind, was_true) = (TIMER_KINDS[kind / 2], kind % 2 == 1);
        let roles = (self.reference(from), self.reference(from));
        let callers = (0..from.number()).map(|_| (from.number() as u32, from.number() as u32));
        let callers = &Vec::from_iter(callers)[..];
        let mut registers = vec![0; from.index()];
        if !registers.is_empty() {
            for (pc, base) in frames(callers, pc) {
                self.locals(part, pc - 1, &mut registers[base..], from)?;
            }
        }
        let (owner, message, slots) = (entity, Message::default(), &registers[..]);
        let timer =
            TimerState { serial, owner, kind, pc, left, roles, was_true, message, slots, callers };
        let id = self.world.builder(self.program).add_timer(&timer);
        // A condition learns what it reads by being tested, and a needless test changes nothing.
        if kind.is_condition() {
            self.world.wake_timer(id);
        }
        Ok(id)
    }

    fn locals(&mut self, part: &Part, pc: u32, registers: &mut [u64], from: &mut Reader) -> Result {
        let program = self.program;
        for held in program.held_at(pc) {
            self.slots.clear();
            match part.local(program.sites[pc as usize].function, &held.name) {
                Some(Local::Stamp) => self.slots.push(self.absolute(from.number())),
                Some(Local::Dropped) => {}
                None => self.value(held.ty, from)?,
            }
            registers[held.register.into()..][..self.slots.len()].copy_from_slice(self.slots);
        }
        Ok(())
    }

    pub fn wiring(&mut self, entity: Handle, from: &mut Reader) -> Result {
        while let Some(reaction) = from.index().checked_sub(1) {
            if let listener @ Handle(1..) = self.reference(from) {
                self.builder().add_listener(entity, reaction.into(), listener);
            }
        }
        while !from.is_empty() {
            let wire = self.wire(from)?;
            self.builder().add_wire(entity, wire)?;
        }
        Ok(())
    }

    fn wire(&mut self, from: &mut Reader) -> Result<Wire> {
        let (pc, output, input) = (from.number() as u32, from.index().into(), from.index().into());
        let by_name = from.number() != 0;
        let target = if by_name { self.name(from)?.0.into() } else { self.reference(from).0 };
        let (serial, delay, left) = (0, from.number() as i64, from.optional());
        let mut wire =
            Wire { serial, output, input, target, by_name, delay, left, pc, closure: None };
        if let Some(function) = from.optional() {
            let (function, maker) = (FnId(function as u32), self.reference(from));
            let mut closure = Closure { function, maker, slots: vec![] };
            self.slots.clear();
            self.program.captures(&wire, &closure).try_for_each(|(_, ty)| self.value(ty, from))?;
            closure.slots.clone_from(self.slots);
            wire.closure = Some(Box::new(closure));
        }
        Ok(wire)
    }

    pub fn fire(&mut self, serial: u64, left: i64, from: &mut Reader) -> Result<TimerId> {
        let schema = &self.program.schema;
        let sender = self.reference(from);
        let roles = (self.reference(from), self.reference(from));
        let (name, entity) = (self.name(from)?, self.reference(from));
        let receiver = Receiver { name, entity, class: from.index().into() };
        let input = InputId::from(from.index());
        self.slots.clear();
        for (at, ty) in schema.types.members(schema.inputs[input].params) {
            if from.number() != 0 {
                self.value(ty, from)?;
            }
            self.slots.resize(at + schema.types.size(ty), 0);
        }
        let timer = TimerState {
            serial,
            owner: sender,
            kind: TimerKind::Fire,
            left: Some(left),
            roles,
            message: Message { to: receiver, input },
            slots: self.slots,
            ..TimerState::default()
        };
        Ok(self.world.builder(self.program).add_timer(&timer))
    }

    pub fn space(&mut self, mut from: Reader) {
        let mut contacts = vec![];
        while !from.is_empty() {
            let is_ignored = from.number() != 0;
            let (a, b) = (self.reference(&mut from).0, self.reference(&mut from).0);
            if is_ignored { self.world.space.ignore(a, b) } else { contacts.push((a, b)) }
        }
        self.world.space.restore_contacts(contacts);
    }
}
