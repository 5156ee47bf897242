//! The table of entities, and the handles that name them.

use prefetch_index::prefetch_index;

use super::entity_set::EntitySet;
use super::heap::Ref;
use super::ids::{Handle, NameId, TimerId};
use super::readers::Readers;
use super::routes::{Route, RouteKind, Routes};
use super::wiring::{Wire, Wiring};
use crate::program::{Program, VtableId};
use crate::value::{Shape, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Alive,
    /// Its `remove` has begun, and its last reactions run.
    Dying,
    /// Its keys stay readable until the tick ends.
    Removed,
}

/// How far an entity is through the innermost state of its vtable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatePhase {
    /// It has yet to enter its first state, but takes fires as if it had.
    Unentered,
    Inside,
    /// The state's `OnExit` has begun.
    Leaving,
}

/// What every entity needs. The rest is in its [`Extra`]. What a fire checks comes first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Entity {
    pub handle: Handle,
    pub vtable: VtableId,
    pub status: Status,
    pub phase: StatePhase,
    pub paused: bool,
    pub readers: Readers,
    /// Where its keys start in the arena.
    pub keys: u32,
    /// Zero until it needs one.
    pub extra: u32,
    /// The first of its waits and delayed fires.
    pub timers: TimerId,
    /// Its place in [`Entities::order`].
    pub rank: u32,
}

impl Entity {
    /// Whether a condition that it does not own has ever read it.
    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.readers == Readers::OTHERS
    }

    #[inline]
    pub fn has_extra(&self) -> bool {
        self.extra != 0
    }
}

#[derive(Clone, Debug, Default)]
pub struct Extra {
    pub name: NameId,
    /// Unless it is its class's.
    pub classname: Option<NameId>,
    pub parent: Handle,
    pub offset: Vec3,
    pub tags: Ref,
    pub shape: [u64; Shape::SLOTS],
    pub trigger: bool,
    pub solid: bool,
    /// Some may have been removed since.
    pub children: EntitySet,
    pub wiring: Wiring,
}

#[derive(Clone, Debug)]
pub struct Entities {
    records: Vec<Entity>,
    /// Their `keys` again. These are few enough to stay in the cache, so that an entity's keys can be
    /// asked for without waiting for its record.
    key_starts: Vec<u32>,
    vacant: Vec<u32>,
    /// The first stays empty, and is read by all who have none.
    extras: Vec<Extra>,
    /// By extra.
    routes: Vec<Routes>,
    vacant_extras: Vec<u32>,
    /// Handles in order of creation, with removed ones among them until it is compacted.
    pub order: Vec<Handle>,
    /// Those whose records are to be freed when the tick ends.
    pub removed: Vec<Handle>,
    pub next_id: u32,
}

impl Default for Entities {
    fn default() -> Self {
        Self {
            records: vec![],
            key_starts: vec![],
            vacant: vec![],
            extras: vec![Extra::default()],
            routes: vec![Routes::default()],
            vacant_extras: vec![],
            order: vec![],
            removed: vec![],
            next_id: 0,
        }
    }
}

impl std::ops::Index<Handle> for Entities {
    type Output = Entity;

    /// For a handle that is known to be readable.
    #[inline]
    fn index(&self, handle: Handle) -> &Entity {
        &self.records[handle.index()]
    }
}

impl std::ops::IndexMut<Handle> for Entities {
    #[inline]
    fn index_mut(&mut self, handle: Handle) -> &mut Entity {
        &mut self.records[handle.index()]
    }
}

impl Extra {
    /// Whether moving it moves nothing else, and changes no offset.
    #[inline(always)]
    pub fn moves_alone(&self) -> bool {
        self.parent == Handle::NONE && self.children.handles().is_empty()
    }
}

impl Entities {
    pub fn add(&mut self, keys: u32, vtable: VtableId) -> Handle {
        let index = self.vacant.pop().map_or(self.records.len(), |index| index as usize);
        self.next_id += 1;
        let handle = Handle(u64::from(self.next_id) << 32 | index as u64);
        let record = Entity {
            handle,
            keys,
            vtable,
            extra: 0,
            timers: TimerId::NONE,
            rank: self.order.len() as u32,
            status: Status::Alive,
            phase: StatePhase::Unentered,
            paused: false,
            readers: Readers::default(),
        };
        match self.records.get_mut(index) {
            // Conditions know an entity by its index, so those that read the last one may read this one.
            Some(vacant) => *vacant = Entity { readers: vacant.readers.without_tag(), ..record },
            None => self.records.push(record),
        }
        self.key_starts.resize(self.records.len(), 0);
        self.key_starts[index] = keys;
        self.order.push(handle);
        handle
    }

    /// Gives back the entity's extra, whose references the caller must release.
    pub fn free(&mut self, handle: Handle) -> Extra {
        self[handle].handle = Handle::VACANT;
        self.vacant.push(handle.index() as u32);
        match std::mem::take(&mut self[handle].extra) {
            0 => Extra::default(),
            extra => {
                self.vacant_extras.push(extra);
                std::mem::take(&mut self.extras[extra as usize])
            }
        }
    }

    /// Removed ones count until the tick ends.
    pub fn count(&self) -> usize {
        self.records.len() - self.vacant.len()
    }

    /// An entity whose keys can be read, though it may have been removed in this tick.
    #[inline(always)]
    pub fn readable(&self, handle: Handle) -> Option<&Entity> {
        self.records.get(handle.index()).filter(|entity| entity.handle == handle)
    }

    /// An entity that is other than `none`.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<&Entity> {
        self.readable(handle).filter(|entity| entity.status != Status::Removed)
    }

    #[inline(always)]
    pub fn exists(&self, handle: Handle) -> bool {
        self.get(handle).is_some()
    }

    pub fn existing(&self, set: &EntitySet) -> impl Iterator<Item = Handle> {
        set.handles().iter().copied().filter(|&handle| self.exists(handle))
    }

    /// The handle of whichever entity has this index now.
    pub fn at(&self, index: u32) -> Handle {
        self.records.get(index as usize).map_or(Handle::NONE, |entity| entity.handle)
    }

    /// Where the keys of whichever entity has this index start, or else 0.
    #[inline(always)]
    pub fn keys_at(&self, index: u32) -> u32 {
        self.key_starts.get(index as usize).copied().unwrap_or(0)
    }

    /// Asks the processor for the record at an index, if there is one, without waiting for it.
    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        prefetch_index(&self.records, index as usize);
    }

    #[inline]
    pub fn by_id(&self, id: u32) -> Option<Handle> {
        // Until something is removed, an entity's index is its id.
        let same = self.records.get(id as usize).filter(|entity| entity.handle.id() == id);
        if let Some(entity) = same.filter(|entity| entity.status != Status::Removed) {
            return Some(entity.handle);
        }
        let at = self.order.binary_search_by_key(&id, |handle| handle.id()).ok()?;
        Some(self.order[at]).filter(|&handle| self.exists(handle))
    }

    /// In order of creation.
    pub fn iter(&self) -> impl Iterator<Item = &Entity> {
        self.order.iter().filter_map(|&handle| self.get(handle))
    }

    #[inline(always)]
    pub fn extra(&self, handle: Handle) -> &Extra {
        &self.extras[self[handle].extra as usize]
    }

    /// By the number of their source's extra, as are the next two.
    #[inline(always)]
    pub fn routes(&self, extra: u32) -> &Routes {
        &self.routes[extra as usize]
    }

    #[cold]
    pub fn cache_routes(&mut self, program: &Program, extra: u32) {
        let mut routes = std::mem::take(&mut self.routes[extra as usize]);
        let wiring = &self.extras[extra as usize].wiring;
        routes.all.extend(wiring.wires.iter().map(|wire| self.route(program, wire)));
        routes.is_cached = true;
        routes.has_no_listeners = wiring.groups.is_empty();
        self.routes[extra as usize] = routes;
    }

    fn route(&self, program: &Program, wire: &Wire) -> Route {
        let Wire { output, input, pc, .. } = *wire;
        let target = Handle(wire.target);
        let is_plain = wire.closure.is_none() && wire.left.is_none();
        let kind = || match wire.delay.try_into().ok().filter(|_| is_plain)? {
            0 => {
                let Entity { vtable, keys, .. } = *self.get(target)?;
                Some(RouteKind::Now { vtable, pc: program.handler(vtable, input)?, keys })
            }
            delay => Some(RouteKind::Later { delay, pc }),
        };
        Route { target, output, input, kind: kind().unwrap_or(RouteKind::Other) }
    }

    /// For a wire whose target may have changed its state since it was cached.
    pub fn reroute(&mut self, program: &Program, extra: u32, index: usize) {
        if self.routes(extra).is_cached {
            let route = self.route(program, &self.extras[extra as usize].wiring.wires[index]);
            self.routes[extra as usize].all[index] = route;
        }
    }

    /// Asks the processor for an entity's wiring, without waiting for it.
    #[inline(always)]
    pub fn prefetch_wiring(&self, entity: &Entity) {
        prefetch_index(std::slice::from_ref(&self.extras[entity.extra as usize].wiring), 0);
    }

    pub fn extra_mut(&mut self, handle: Handle) -> &mut Extra {
        if self[handle].extra == 0 {
            self[handle].extra = self.vacant_extras.pop().unwrap_or_else(|| {
                self.extras.push(Extra::default());
                self.routes.push(Routes::default());
                self.extras.len() as u32 - 1
            });
        }
        let extra = self[handle].extra as usize;
        self.routes[extra].forget();
        &mut self.extras[extra]
    }

    /// Drops removed entities from `order` if they are most of it, and says whether it did.
    pub fn compact_order(&mut self) -> bool {
        if self.order.len() <= 2 * self.count() + 64 {
            return false;
        }
        let records = &mut self.records;
        self.order.retain(|handle| records[handle.index()].handle == *handle);
        for (rank, handle) in (0..).zip(&self.order) {
            records[handle.index()].rank = rank;
        }
        true
    }
}

#[test]
fn an_entity_record_is_half_a_cache_line() {
    assert_eq!(size_of::<Entity>(), 32);
}
