//! Numbers for entities that outlast a load. Ids do not: they start again, and skip what is left out.

use rustc_hash::FxHashMap;

use crate::program::Schema;
use crate::runtime::{Handle, World};

/// A placed entity's number is its place in the schema. Spawned ones come after those.
#[derive(Default)]
pub struct Numbering {
    /// By id.
    places: FxHashMap<u32, u32>,
    /// How many places there are, and how many of them have been looked at.
    count: usize,
    seen: usize,
    /// How many ids this load has given out, and how many the earlier ones did.
    ids: u32,
    earlier_ids: u32,
    is_reentering: bool,
}

impl Numbering {
    /// Catches up with a world, which may be halfway through a load.
    pub fn follow(&mut self, schema: &Schema, world: &World) {
        if std::mem::replace(&mut self.is_reentering, world.wants_reenter()) && !self.is_reentering
        {
            self.earlier_ids = self.earlier_ids.saturating_add(self.ids);
            self.forget_places();
        }
        (self.count, self.ids) = (schema.placed.len(), world.counters().next_id);
        while self.seen < self.count && self.places.len() < self.ids as usize {
            let entity = world.placed(self.seen.into());
            if entity != Handle::NONE {
                self.places.insert(entity.id(), self.seen as u32);
            }
            self.seen += 1;
        }
    }

    pub fn forget_places(&mut self) {
        self.places.clear();
        self.seen = 0;
    }

    pub fn of(&self, id: u32) -> u32 {
        let spawned = || (self.count as u32).saturating_add(self.earlier_ids).saturating_add(id);
        self.places.get(&id).copied().unwrap_or_else(spawned)
    }
}
