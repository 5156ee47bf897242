//! Keys that a game reads or writes on every frame.

use std::fmt;
use std::sync::{Arc, Weak};

use super::{Result, Simulation};
use crate::build::Build;
use crate::program::KeyId;
use crate::runtime::{Handle, PlainKey};
use crate::value::{Plain, Value};

/// The name of a key or flag, which remembers where each class keeps it. It suits any entity of any
/// simulation, also after a load or a reload.
///
/// ```
/// # use tickwire::{Host, Key, Level, Options, Simulation};
/// let level = Level::from_text("entity hero { health: float }", &Options::default())?;
/// let mut simulation = Simulation::start(&level, Host::new(()))?;
/// let (hero, mut health) = (simulation.entity("hero")?.id(), Key::new("health"));
/// simulation.set_key(hero, &mut health, &7.5.into())?;
/// assert_eq!(simulation.get_key(hero, &mut health)?, 7.5.into());
/// # Ok::<(), tickwire::Error>(())
/// ```
#[derive(Clone)]
pub struct Key {
    name: String,
    /// The level that `by_vtable` is for. Holding it keeps another from taking its address.
    build: Weak<Build>,
    by_vtable: Vec<Option<Found>>,
}

#[derive(Clone, Copy)]
struct Found {
    id: KeyId,
    plain: Option<PlainKey>,
}

impl Key {
    /// By its name in Wire, or else by its spelling in a map.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), build: Weak::new(), by_vtable: vec![] }
    }

    /// As it was given.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl<G> Simulation<G> {
    /// As [`get`](Self::get), for the entity with this [`id`](crate::EntityRef::id).
    #[inline]
    pub fn get_key(&self, id: u32, key: &mut Key) -> Result<Value> {
        let entity = self.handle_of(id)?;
        Ok(self.world.key_value(self.level.program(), entity, self.resolve(entity, key)?))
    }

    /// As [`set`](Self::set). For a number, a bool or a vector it allocates nothing.
    #[inline]
    pub fn set_key(&mut self, id: u32, key: &mut Key, value: &Value) -> Result {
        if Plain::of(value).is_some_and(|value| self.set_plain(id, key, value)) {
            return Ok(());
        }
        let entity = self.handle_of(id)?;
        self.assign(entity, self.resolve(entity, key)?, value)
    }

    /// A shortcut for [`set_key`](Self::set_key). If it says no, it has changed nothing.
    #[doc(hidden)]
    #[inline(always)]
    pub fn set_plain(&mut self, id: u32, key: &Key, value: Plain) -> bool {
        let is_quiet = !self.bridge.host.is_tracing && self.bridge.recorder.is_none();
        let Some(entity) = self.world.by_id(id).filter(|_| is_quiet) else { return false };
        let Some(key) = self.found(entity, key).and_then(|found| found.plain.as_ref()) else {
            return false;
        };
        let is_stored = self.world.store_plain(self.level.program(), entity, key, value);
        if is_stored && !self.world.is_settled() {
            self.settle();
        }
        is_stored
    }

    #[inline(never)]
    fn settle(&mut self) {
        self.driver().settle();
        self.send_queued();
    }

    #[inline(always)]
    fn found<'a>(&self, entity: Handle, key: &'a Key) -> Option<&'a Found> {
        let found = key.by_vtable.get(self.world.vtable(entity).index())?.as_ref();
        found.filter(|_| key.build.as_ptr() == Arc::as_ptr(&self.level.build))
    }

    #[inline]
    fn resolve(&self, entity: Handle, key: &mut Key) -> Result<KeyId> {
        match self.found(entity, key) {
            Some(found) => Ok(found.id),
            None => self.look_up(entity, key),
        }
    }

    #[cold]
    fn look_up(&self, entity: Handle, key: &mut Key) -> Result<KeyId> {
        if key.build.as_ptr() != Arc::as_ptr(&self.level.build) {
            key.build = Arc::downgrade(&self.level.build);
            key.by_vtable.clear();
        }
        let (id, at) = (self.key(entity, &key.name)?, self.world.vtable(entity).index());
        let program = self.level.program();
        let found = &program.schema.keys[id];
        // Any other match depends on the entity's own pairs.
        if found.name == key.name || found.is_spelled(key.name.as_bytes()) {
            key.by_vtable.resize(key.by_vtable.len().max(at + 1), None);
            let plain = PlainKey::new(&program.schema, self.world.class_of(program, entity), id);
            let plain = plain.filter(|_| !self.is_level_flag(id));
            key.by_vtable[at] = Some(Found { id, plain });
        }
        Ok(id)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Key").field(&self.name).finish()
    }
}
