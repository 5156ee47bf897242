//! What can be read of a world from outside. `keys` reads an entity's keys, and `inspect` describes
//! the same things in a user's terms.

use super::budget::Budget;
use super::ids::{NameId, TimerId};
use super::maps::MapType;
use super::timers::TimerState;
use super::wiring::Wire;
use super::{Handle, World};
use crate::limits::Limits;
use crate::program::{Action, InputId, LevelId, PlacedId, Program, ReactionId, VtableId};
use crate::value::{TypeId, Types, Value, Vec3};

/// What only ever moves on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    pub now: i64,
    /// The state of the generator of chance.
    pub generator: u128,
    pub next_id: u32,
    pub next_serial: u64,
    pub next_wire: u64,
}

/// The world as a whole.
impl World {
    #[inline]
    pub fn now(&self) -> i64 {
        self.now
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn counters(&self) -> Counters {
        Counters {
            now: self.now,
            generator: self.generator.state(),
            next_id: self.entities.next_id,
            next_serial: self.timers.next_serial,
            next_wire: self.next_wire,
        }
    }

    #[inline]
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The outcomes that `draw` has fixed.
    pub fn draws(&self) -> impl ExactSizeIterator<Item = &Value> {
        self.draws.iter()
    }

    /// The level of a campaign whose entities exist.
    pub fn level(&self, program: &Program) -> Option<LevelId> {
        program.schema.campaign.as_ref()?;
        let vtable = self.entities.get(Handle::WORLD)?.vtable;
        program.schema.level_of_state(program.vtables[vtable].state)
    }

    pub fn wants_reenter(&self) -> bool {
        self.wants_reenter
    }

    /// Whether the load that is under way keeps flags from before a `reenter()`.
    pub fn has_reentered(&self) -> bool {
        self.has_reentered
    }

    /// Whether the running code is the test of a `when` or a `wait until`.
    pub fn is_testing(&self) -> bool {
        self.conditions.testing.is_some()
    }

    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    /// The `self` of the running code, and how deep it is in its chain of events.
    pub fn top_frame(&self) -> Option<(Handle, u16)> {
        self.frames.last().map(|frame| (frame.this, frame.depth))
    }

    /// The pairs of handles that overlap, sorted.
    pub fn contacts(&self) -> Vec<(u64, u64)> {
        self.space.contacts()
    }

    /// The same for those that ignore each other.
    pub fn ignored_pairs(&self) -> impl Iterator<Item = (u64, u64)> {
        self.space.ignores()
    }

    /// Bytes in all keys, strings, lists and maps.
    pub fn heap_size(&self) -> usize {
        self.heap.size()
    }
}

/// Entities. Each of these takes any handle, unless it needs one that [is readable](Self::is_readable).
impl World {
    #[inline]
    pub fn exists(&self, entity: Handle) -> bool {
        self.entities.exists(entity)
    }

    /// Its keys can be read, though it may have been removed in this tick.
    #[inline]
    pub fn is_readable(&self, entity: Handle) -> bool {
        self.entities.readable(entity).is_some()
    }

    /// Every entity, in order of creation.
    pub fn handles(&self) -> impl Iterator<Item = Handle> {
        self.entities.iter().map(|entity| entity.handle)
    }

    #[inline]
    pub fn by_id(&self, id: u32) -> Option<Handle> {
        self.entities.by_id(id)
    }

    /// It is `none` if it was left out, and may have been removed.
    #[inline]
    pub fn placed(&self, placed: PlacedId) -> Handle {
        self.placed[placed.index()]
    }

    pub fn all_placed(&self) -> impl Iterator<Item = (PlacedId, Handle)> {
        crate::id::enumerate(&self.placed).map(|(id, &entity)| (id, entity))
    }

    pub fn placed_id(&self, entity: Handle) -> Option<PlacedId> {
        // Its place is its id, but for the entities before it that were left out.
        let start = self.placed.len().min(entity.id() as usize);
        let mut places = (start..self.placed.len()).chain(0..start);
        places.find(|&place| self.placed[place] == entity).map(PlacedId::from)
    }

    /// Who performs actions: the entity that the source calls `player`, or else the last of that name.
    pub fn player(&self, program: &Program) -> Handle {
        let is_here = |&&id: &&PlacedId| program.schema.levels_of(id).has(self.level(program));
        let player = program.players.iter().find(is_here).map(|&id| self.placed(id));
        let player = player.or_else(|| self.named(b"player").pop());
        player.filter(|&player| self.exists(player)).unwrap_or(Handle::NONE)
    }

    /// The action that an entity has for an input in its present state.
    pub fn action<'a>(
        &self,
        program: &'a Program,
        entity: Handle,
        input: InputId,
    ) -> Option<&'a Action> {
        let vtable = &program.vtables[self.entities.get(entity)?.vtable];
        program.schema.action(vtable.class, vtable.state, input)
    }

    /// Its class and its state. It needs a readable entity.
    #[inline]
    pub fn vtable(&self, entity: Handle) -> VtableId {
        self.entities[entity].vtable
    }

    pub fn has_paused(&self, entity: Handle) -> bool {
        self.entities.get(entity).is_some_and(|record| record.paused)
    }

    pub fn parent(&self, child: Handle) -> Option<Handle> {
        let parent = self.entities.extra(self.entities.get(child)?.handle).parent;
        self.exists(parent).then_some(parent)
    }

    /// From its parent. It needs a readable entity.
    pub fn offset(&self, child: Handle) -> Vec3 {
        self.entities.extra(child).offset
    }

    /// The run-time wires from a readable entity's outputs, in the order made.
    pub fn wires_from(&self, source: Handle) -> impl Iterator<Item = &Wire> {
        self.entities.extra(source).wiring.wires.iter().filter(|wire| !self.has_ended(wire))
    }

    /// Who reacts to a readable entity's outputs, and with what.
    pub fn listeners(&self, source: Handle) -> impl Iterator<Item = (Handle, ReactionId)> {
        self.entities.extra(source).wiring.groups.iter().flat_map(|group| {
            self.entities.existing(&group.listeners).map(|owner| (owner, group.reaction))
        })
    }

    /// In the order made.
    pub fn timers(&self) -> impl Iterator<Item = TimerState<'_>> {
        let mut ids = Vec::from_iter(self.timers.ids());
        ids.sort_unstable_by_key(|&id| self.timers[id].serial);
        ids.into_iter().map(|id| self.timer(id))
    }

    pub(super) fn timer(&self, id: TimerId) -> TimerState<'_> {
        let (timers, timer, payload) = (&self.timers, &self.timers[id], self.timers.payload(id));
        TimerState {
            serial: timer.serial,
            owner: timers.owner(&self.entities, id),
            kind: timer.kind,
            pc: timer.pc,
            left: timer.ticks_left(self.now),
            roles: timers.roles(&self.entities, id),
            was_true: timers[id].was_true(),
            message: timers.message(id),
            slots: &payload.slots,
            callers: &payload.callers,
        }
    }
}

/// What a slot refers to.
impl World {
    pub fn text(&self, text: u64) -> &[u8] {
        self.heap.text(text)
    }

    /// The string that spells a name.
    pub fn spelling(&self, name: NameId) -> u64 {
        self.names.all[name].text
    }

    /// The slots of each item of a list.
    pub fn items(&self, types: &Types, item: TypeId, list: u64) -> std::slice::Chunks<'_, u64> {
        self.heap[list].slots.chunks(types.size(item).max(1))
    }

    /// The slots of each key of a map, and of its value.
    pub fn entries<'a>(
        &'a self,
        types: &'a Types,
        ty: TypeId,
        map: u64,
    ) -> impl Iterator<Item = (&'a [u64], &'a [u64])> {
        let (ty, slots) = (MapType::new(types, ty), &self.heap[map].slots);
        ty.entries(slots).map(move |entry| (&slots[ty.key_at(entry)], &slots[ty.value_at(entry)]))
    }
}
