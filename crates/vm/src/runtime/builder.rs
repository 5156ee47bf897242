//! The one way to put a world together by hand, as a save or a state of the search describes it.
//! It checks nothing that the description can get wrong. All slots that it is given are borrowed.

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::entities::StatePhase;
use super::fault::Result;
use super::frame::Task;
use super::ids::{NameId, TimerId};
use super::maps::MapType;
use super::random::Generator;
use super::timers::{Mark, TimerKind, TimerState};
use super::wiring::Wire;
use super::{Counters, Handle, Observer, Outcome, World};
use crate::limits::Limits;
use crate::program::{Builtin, Home, KeyId, LevelId, PlacedId, Program, ReactionId, VtableId};
use crate::value::{ClassId, TypeId, Value};

pub struct Builder<'a> {
    program: &'a Program,
    world: &'a mut World,
}

impl World {
    #[inline]
    pub fn builder<'a>(&'a mut self, program: &'a Program) -> Builder<'a> {
        Builder { program, world: self }
    }
}

/// The world as a whole.
impl Builder<'_> {
    pub fn set_counters(&mut self, counters: Counters) {
        let world = &mut *self.world;
        world.now = counters.now;
        world.generator = Generator::from_state(counters.generator);
        world.entities.next_id = counters.next_id;
        world.timers.next_serial = counters.next_serial;
        world.next_wire = counters.next_wire;
    }

    /// The heap keeps the limits that it was made with.
    pub fn set_limits(&mut self, limits: Limits) {
        self.world.limits = limits;
    }

    pub fn set_budget(&mut self, budget: Budget) {
        self.world.budget = budget;
    }

    pub fn set_draws(&mut self, outcomes: impl IntoIterator<Item = Value>) {
        self.world.draws = outcomes.into_iter().collect();
    }

    pub fn copy_answers(&mut self, from: &World) {
        self.world.answers = from.answers.clone();
    }

    /// Makes a level of a campaign the current one, in a world that has no other entity yet.
    pub fn set_level(&mut self, level: Option<LevelId>) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        let (Some(campaign), Some(level)) = (&schema.campaign, level) else { return Ok(()) };
        let root = program.layouts[ClassId::WORLD.index()].root;
        self.set_vtable(Handle::WORLD, program.state_vtable(root, campaign.states[level.index()]));
        self.put(Handle::WORLD, campaign.flag, &[level.0.into()])
    }

    pub fn request_reenter(&mut self) {
        self.world.wants_reenter = true;
    }

    /// Both are sorted pairs of handles.
    pub fn set_space(&mut self, contacts: Vec<(u64, u64)>, ignored: Vec<(u64, u64)>) {
        self.world.space.restore_contacts(contacts);
        self.world.space.restore_ignores(ignored);
    }
}

/// Entities.
impl Builder<'_> {
    /// It has its class's constant first values, and counts as started. Ids must rise.
    pub fn add_entity(&mut self, id: u32, class: ClassId) -> Result<Handle> {
        let next_id = std::mem::replace(&mut self.world.entities.next_id, id);
        let entity = self.world.create_bare(self.program, class)?;
        self.world.entities[entity].phase = StatePhase::Inside;
        self.world.entities.next_id = next_id.max(id + 1);
        Ok(entity)
    }

    pub fn set_placed(&mut self, placed: PlacedId, entity: Handle) {
        self.world.placed[placed.index()] = entity;
    }

    /// Makes an entity, which may be gone, a part of another or a member of its row.
    pub fn link(&mut self, owner: Handle, which: (ClassId, u32), entity: Handle) -> Result {
        self.world.machine(self.program, &mut vec![]).link(owner, which, entity)
    }

    pub fn set_vtable(&mut self, entity: Handle, vtable: VtableId) {
        self.world.entities[entity].vtable = vtable;
        self.world.remember(self.program, entity, vtable, vtable);
    }

    /// `inner` must lie inside `state`. False if that is no history state.
    pub fn set_memory(&mut self, entity: Handle, state: VtableId, inner: VtableId) -> bool {
        self.world.set_memory(self.program, entity, state, inner)
    }

    pub fn set_names(&mut self, entity: Handle, name: NameId, classname: NameId) {
        self.world.rename(entity, name);
        self.world.entities.extra_mut(entity).classname = Some(classname);
    }

    /// What a trace calls an entity that has been removed.
    pub fn set_last_names(&mut self, entity: Handle, name: NameId, classname: NameId) {
        self.world.removed_names.insert(entity, (name, classname));
    }

    /// Stores a first value, which does not count as written.
    pub fn initialise(&mut self, entity: Handle, key: KeyId, value: &Value) -> Result {
        self.world.machine(self.program, &mut vec![]).store_value(entity, key, value)
    }

    /// Stores a key, and moves whatever is attached to the entity.
    pub fn store(&mut self, entity: Handle, key: KeyId, slots: &[u64]) -> Result {
        self.world.machine(self.program, &mut vec![]).store_key(entity, key, slots)
    }

    /// The same, but a parent or an offset moves nothing. [`Self::link_children`] must follow.
    pub fn put(&mut self, entity: Handle, key: KeyId, slots: &[u64]) -> Result {
        match self.program.schema.keys[key].home {
            Home::Builtin(key @ (Builtin::Parent | Builtin::Offset)) => {
                self.world.write_builtin(entity, key, slots)
            }
            _ => self.store(entity, key, slots),
        }
    }

    pub fn mark_dirty(&mut self, entity: Handle, key: Home) {
        self.world.mark_dirty(self.program, entity, key);
    }

    /// Tells parents of their children. False if one is its own ancestor.
    pub fn link_children(&mut self) -> bool {
        let entities = &mut self.world.entities;
        let mut first_visitors: FxHashMap<Handle, Handle> = FxHashMap::default();
        for child in entities.order.clone() {
            let parent = entities.extra(child).parent;
            if entities.exists(parent) {
                entities.extra_mut(parent).children.insert(child);
            } else if parent != Handle::NONE {
                entities.extra_mut(child).parent = Handle::NONE;
            }
            let mut ancestor = child;
            while entities.exists(ancestor) && !first_visitors.contains_key(&ancestor) {
                first_visitors.insert(ancestor, child);
                ancestor = entities.extra(ancestor).parent;
                if first_visitors.get(&ancestor) == Some(&child) {
                    return false;
                }
            }
        }
        true
    }

    /// Once its keys and wires are in place: has it tick and overlap, if it does.
    pub fn activate(&mut self, entity: Handle) {
        self.world.refresh_ticking(self.program, entity);
        self.world.refresh_body(self.program, entity);
    }
}

/// Timers and wires.
impl Builder<'_> {
    /// Serial numbers must rise. A condition sleeps until it is [woken](Self::wake_conditions).
    #[inline]
    pub fn add_timer(&mut self, timer: &TimerState) -> TimerId {
        let &TimerState { serial, owner, kind, pc, left, roles, slots, callers, .. } = timer;
        let schema = &self.program.schema;
        let World { timers, entities, heap, now, .. } = &mut *self.world;
        let next_serial = std::mem::replace(&mut timers.next_serial, serial);
        let id = if kind == TimerKind::Fire {
            heap.retain_value(&schema.types, schema.inputs[timer.message.input].params, slots);
            timers.add_fire(entities, owner, timer.message, pc, roles)
        } else {
            timers.add(&mut entities[owner], kind, pc, roles)
        };
        timers.next_serial = next_serial.max(serial + 1);
        timers[id].mark(Mark::WasTrue, timer.was_true);
        if !slots.is_empty() || !callers.is_empty() {
            let payload = timers.payload_mut(id);
            payload.slots.extend(slots);
            payload.callers.extend(callers);
            if kind != TimerKind::Fire {
                for (at, held) in payload.held(self.program, pc) {
                    heap.retain_value(&schema.types, held.ty, &slots[at..]);
                }
            }
        }
        match left {
            Some(left) if kind == TimerKind::Fire => timers.enqueue(id, now.saturating_add(left)),
            Some(left) => timers.start_clock(entities, id, *now, left),
            None => {}
        }
        id
    }

    /// Has each condition of a kind tested at the next chance, by which it learns what it reads.
    pub fn wake_conditions(&mut self, kind: TimerKind) -> Vec<TimerId> {
        let world = &mut *self.world;
        let ids = Vec::from_iter(world.timers.ids().filter(|&id| world.timers[id].kind == kind));
        for &id in &ids {
            world.wake_timer(id);
        }
        ids
    }

    /// Tests each `when` now, unseen, as if it were true already so that none can run.
    pub fn test_whens_unseen(&mut self) {
        let whens = self.wake_conditions(TimerKind::When);
        let swap = |world: &mut World, id, value| {
            world.timers.note_outcome(&mut world.entities, id, value)
        };
        let saved = Vec::from_iter(whens.iter().map(|&id| swap(self.world, id, true)));
        self.settle(&mut vec![]);
        self.world.budget = Budget::default();
        for (id, value) in whens.into_iter().zip(saved) {
            swap(self.world, id, value);
        }
    }

    /// It gets the next serial number.
    pub fn add_wire(&mut self, source: Handle, wire: Wire) -> Result {
        self.world.add_wire(self.program, source, wire)?;
        self.world.wire_count += 1;
        Ok(())
    }

    pub fn add_listener(&mut self, source: Handle, reaction: ReactionId, listener: Handle) {
        let output = self.program.schema.reactions[reaction].output;
        let wiring = &mut self.world.entities.extra_mut(source).wiring;
        wiring.group(reaction, output).listeners.insert(listener);
        self.world.wire_count += 1;
    }
}

/// Values. What is made here is the caller's until it is [released](Self::release).
impl Builder<'_> {
    pub fn name(&mut self, text: &[u8]) -> Result<NameId> {
        self.world.names.intern(&mut self.world.heap, text)
    }

    pub fn text(&mut self, text: &[u8]) -> Result<u64> {
        self.world.heap.new_text(text)
    }

    /// Appends a value's slots.
    pub fn value(&mut self, ty: TypeId, value: &Value, slots: &mut Vec<u64>) -> Result {
        self.world.import(self.program, ty, value, slots)
    }

    /// A list or a map, which must not stay empty.
    pub fn collection(&mut self, ty: TypeId) -> Result<u64> {
        self.world.heap.allocate(ty)
    }

    pub fn push_item(&mut self, list: u64, item: TypeId, slots: &[u64]) -> Result {
        self.world.heap.push(&self.program.schema.types, list, item, slots)
    }

    /// `slots` are a key and then its value. False if the map has the key already.
    pub fn add_entry(&mut self, map: u64, ty: TypeId, slots: &[u64]) -> Result<bool> {
        let (types, heap) = (&self.program.schema.types, &mut self.world.heap);
        let (ty, len) = (MapType::new(types, ty), heap[map].len);
        let (key, value) = slots.split_at(types.size(ty.key));
        let entry = heap.find_or_add_entry(map, ty, key)?;
        if heap[map].len > len {
            heap.retain_value(types, ty.value, value);
            heap[map].slots[ty.value_at(entry)].copy_from_slice(value);
        }
        Ok(heap[map].len > len)
    }

    pub fn retain(&mut self, ty: TypeId, slots: &[u64]) {
        self.world.heap.retain_value(&self.program.schema.types, ty, slots);
    }

    pub fn release(&mut self, ty: TypeId, slots: &[u64]) {
        self.world.heap.release_value(&self.program.schema.types, ty, slots);
    }

    /// Keeps the work of building from being charged to the first code that runs.
    pub fn finish(&mut self) {
        self.world.heap.work = 0;
    }
}

/// Starting what a description lacks. Neither of these pauses.
impl Builder<'_> {
    /// The tasks run in order.
    pub fn run(&mut self, tasks: Vec<Task>, observer: &mut dyn Observer) {
        self.world.begin(tasks.into_iter().rev());
        while self.world.run(self.program, observer) == Outcome::Paused {}
    }

    pub fn settle(&mut self, observer: &mut dyn Observer) {
        self.world.begin_settle();
        while self.world.run(self.program, observer) == Outcome::Paused {}
    }
}
