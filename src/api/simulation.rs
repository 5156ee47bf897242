//! A running level.

use std::fmt;

use super::fire::require_count;
use super::host::Bridge;
use super::{Error, Fire, Host, Level, Result};
use crate::program::{Handler, InputId, KeyId};
use crate::replay::{Action, Exact, Step};
use crate::runtime::{Driver, EventKind, Handle, Observer, World};
use crate::syntax::did_you_mean;
use crate::value::{EntityRef, Value};

/// A running level. The game owns the loop, and calls [`tick`](Self::tick).
///
/// Each call runs to its end: the `when`s that it wakes, and the fires that host functions queue.
/// The same level, options and calls give the same events on every platform. It is `Send` if the
/// game's state is.
pub struct Simulation<G = ()> {
    pub(super) level: Level,
    pub(crate) world: World,
    pub(super) bridge: Bridge<G>,
    /// A pointer, so that a game that never records links none of the code.
    pub(super) recorded_tick: Option<fn(&mut Self)>,
    #[cfg(feature = "live")]
    pub(super) server: Option<Box<crate::live::Server>>,
}

impl<G> Simulation<G> {
    /// Creates the level's entities and runs their `OnSpawn`, at tick 0.
    ///
    /// It fails if the host lacks a `host fn` that has no default body, or has one with another
    /// signature.
    pub fn start(level: &Level, host: Host<G>) -> Result<Self> {
        let mut simulation = Self::empty(level, host)?;
        simulation.driver().load();
        simulation.note(|| Step::Start);
        simulation.send_queued();
        if !simulation.world.exists(Handle::WORLD) {
            return Err(Error::Options("the limits leave no room even for `world`".into()));
        }
        Ok(simulation)
    }

    pub(super) fn empty(level: &Level, host: Host<G>) -> Result<Self> {
        let (bound, world) = (host.bind(&level.program().schema, true)?, level.build.empty_world());
        let bridge = Bridge::new(host, bound, world.limits());
        let mut simulation = Self {
            level: level.clone(),
            world,
            bridge,
            recorded_tick: None,
            #[cfg(feature = "live")]
            server: None,
        };
        if let Some(start_recording) = simulation.bridge.host.start_recording {
            start_recording(&mut simulation);
        }
        Ok(simulation)
    }

    /// Runs one tick, unless a debugger holds the level.
    pub fn tick(&mut self) {
        if let Some(tick) = self.recorded_tick {
            return tick(self);
        }
        self.driver().tick_inline(1);
        self.send_queued();
    }

    /// How many ticks have run.
    pub fn now(&self) -> i64 {
        self.world.now()
    }

    /// Whether nothing is pending, so that ticks alone would change nothing.
    pub fn is_idle(&self) -> bool {
        self.world.is_idle()
    }

    /// Delivers a fire at once.
    pub fn fire(&mut self, fire: Fire) -> Result {
        let step = self.bridge.recorder.is_some().then(|| fire.to_step());
        fire.deliver(self.level.program(), &mut self.world, &mut self.bridge)?;
        if let Some(step) = step {
            self.note(|| step);
        }
        self.send_queued();
        Ok(())
    }

    /// Performs an `action` of an entity, or of [`world`](Self::world) for one at top level, by the
    /// entity `player` if there is one. It gives false, and does nothing, if the action's guard or
    /// the entity's state does not allow it now.
    pub fn perform(&mut self, entity: &EntityRef, action: &str, args: &[Value]) -> Result<bool> {
        let level = self.level.clone();
        let (target, program) = (self.handle(entity)?, level.program());
        let (schema, class) = (&program.schema, self.world.class_of(program, target));
        let is_it = |input: InputId| schema.inputs[input].name == action;
        let is_here = |it: &&Handler| schema.has_function(self.world.level(program), it.function);
        let mut handlers = schema.all_handlers(class).filter(is_here);
        let Some(declared) = handlers.find(|found| found.action.is_some() && is_it(found.input))
        else {
            return Err(Error::NotFound(format!("{} has no action `{action}`", entity.label())));
        };
        require_count(action, schema.inputs[declared.input].param_names.len(), args)?;
        let choices = self.world.choices(program, target);
        let Some(input) = choices.iter().map(|choice| choice.input).find(|&it| is_it(it)) else {
            return Ok(false);
        };
        let is_allowed = self.driver().allows(target, input, args).map_err(Error::Value)?;
        let recorded =
            || Action { entity: entity.id(), name: action.into(), args: Exact::all(args) };
        self.note(|| Step::Ask(recorded()));
        if is_allowed {
            self.driver().act(target, input, args).map_err(Error::Value)?;
            self.note(|| Step::Do(recorded()));
        }
        self.send_queued();
        Ok(is_allowed)
    }

    /// The entity whose body is the top level.
    pub fn world(&self) -> EntityRef {
        self.world.entity_ref(self.level.program(), Handle::WORLD)
    }

    /// The first entity with this name, or else the one that the source calls so.
    pub fn entity(&self, name: &str) -> Result<EntityRef> {
        let missing = || Error::NotFound(format!("there is no entity `{name}`"));
        Ok(self
            .world
            .entity_ref(self.level.program(), self.handle_named(name).ok_or_else(missing)?))
    }

    /// The entity with this [`id`](EntityRef::id).
    pub fn by_id(&self, id: u32) -> Result<EntityRef> {
        Ok(self.world.entity_ref(self.level.program(), self.handle_of(id)?))
    }

    /// The entities whose names fit a pattern such as `lamp_*`, in order of creation.
    pub fn find(&self, pattern: &str) -> Vec<EntityRef> {
        let found = self.world.named(pattern.as_bytes()).into_iter();
        found.map(|entity| self.world.entity_ref(self.level.program(), entity)).collect()
    }

    /// Every entity, in order of creation.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef> {
        self.world.handles().map(|entity| self.world.entity_ref(self.level.program(), entity))
    }

    /// An entity's state, such as `Fall.Bounce`. It is empty if its class has none.
    pub fn state(&self, entity: &EntityRef) -> Result<&str> {
        Ok(self.world.state_path(self.level.program(), self.handle(entity)?))
    }

    /// A key's value, by the key's name in Wire or else by its spelling in a map.
    pub fn get(&self, entity: &EntityRef, key: &str) -> Result<Value> {
        self.read(self.handle(entity)?, key)
    }

    /// Assigns a key. An enum's value may be given by its name, and a time as its ticks.
    pub fn set(&mut self, entity: &EntityRef, key: &str, value: impl Into<Value>) -> Result {
        self.write(self.handle(entity)?, key, &value.into())
    }

    /// A flag's value.
    pub fn flag(&self, name: &str) -> Result<Value> {
        self.read(Handle::WORLD, name)
    }

    /// Assigns a flag.
    pub fn set_flag(&mut self, name: &str, value: impl Into<Value>) -> Result {
        self.write(Handle::WORLD, name, &value.into())
    }

    /// The name of the level that the player is in, if this is a campaign. Ids start again in each
    /// level, so look your entities up anew when it changes.
    pub fn current_level(&self) -> Option<&str> {
        let program = self.level.program();
        program.schema.level_name(self.world.level(program))
    }

    /// Goes to one of [`Level::levels`] at once, as the statement `leave` would.
    pub fn leave(&mut self, level: &str) -> Result {
        let compiled = self.level.clone();
        let campaign = compiled.program().schema.campaign.as_ref();
        let Some((flag, id)) = campaign.and_then(|it| Some((it.flag, it.level_named(level)?)))
        else {
            let hint = did_you_mean(level, compiled.levels().iter().map(String::as_str));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            return Err(Error::NotFound(format!("there is no level `{level}`{hint}")));
        };
        self.world.builder(compiled.program()).request_reenter();
        self.driver()
            .set_key(Handle::WORLD, flag, &Value::Int(id.0.into()))
            .map_err(Error::Value)?;
        self.note(|| Step::Leave(level.into()));
        self.send_queued();
        Ok(())
    }

    /// Turns [`Host::tracing`] on or off.
    pub fn set_tracing(&mut self, is_on: bool) {
        self.bridge.host.is_tracing = is_on;
    }

    /// The level that is running.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The state that the host was made with.
    pub fn game(&self) -> &G {
        &self.bridge.host.game
    }

    /// The same, to change it.
    pub fn game_mut(&mut self) -> &mut G {
        &mut self.bridge.host.game
    }

    /// Ends the simulation, and gives the host back for the next level.
    pub fn into_host(self) -> Host<G> {
        self.bridge.host
    }

    /// An id outlasts a save, which a handle does not.
    fn handle(&self, entity: &EntityRef) -> Result<Handle> {
        let gone = || Error::NotFound(format!("{} has been removed", entity.label()));
        self.world.by_id(entity.id()).ok_or_else(gone)
    }

    #[inline]
    pub(super) fn handle_of(&self, id: u32) -> Result<Handle> {
        self.world.by_id(id).ok_or_else(|| no_such_id(id))
    }

    fn handle_named(&self, name: &str) -> Option<Handle> {
        self.world.named(name.as_bytes()).first().copied().or_else(|| {
            let placed = &self.level.program().schema.placed;
            let named = self
                .world
                .all_placed()
                .filter(|(id, _)| placed[*id].identifier.as_deref() == Some(name));
            named.map(|(_, entity)| entity).find(|&entity| self.world.exists(entity))
        })
    }

    pub(super) fn key(&self, entity: Handle, name: &str) -> Result<KeyId> {
        let (program, schema) = (self.level.program(), &self.level.program().schema);
        let ids = schema.classes[self.world.class_of(program, entity)].keys.iter().rev();
        let ids = ids.filter(|&&id| schema.has_key(self.world.level(program), id));
        let keys = ids.map(|&id| (id, &schema.keys[id])).filter(|(_, key)| !key.role.is_internal());
        let named = keys.clone().find(|(_, key)| key.name == name).map(|(id, _)| id);
        let spelled = || {
            self.world.find_key(program, entity, name.as_bytes()).filter(|key| key.pair.is_none())
        };
        named.or_else(|| Some(spelled()?.key)).ok_or_else(|| {
            let hint = did_you_mean(name, keys.map(|(_, key)| key.name.as_str()));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            let owner = self.world.entity_ref(program, entity);
            let kind = if entity == Handle::WORLD { "flag" } else { "key" };
            Error::NotFound(format!("{} has no {kind} `{name}`{hint}", owner.label()))
        })
    }

    fn read(&self, entity: Handle, name: &str) -> Result<Value> {
        Ok(self.world.key_value(self.level.program(), entity, self.key(entity, name)?))
    }

    fn write(&mut self, entity: Handle, name: &str, value: &Value) -> Result {
        self.assign(entity, self.key(entity, name)?, value)
    }

    pub(super) fn is_level_flag(&self, key: KeyId) -> bool {
        Some(key) == self.level.build.level.names.level_flag()
    }

    pub(super) fn assign(&mut self, entity: Handle, key: KeyId, value: &Value) -> Result {
        if self.is_level_flag(key) {
            return Err(Error::Value("`current_level` cannot be set; `leave` changes it".into()));
        }
        let stored = self.driver().set_key(entity, key, value);
        if self.bridge.recorder.is_some() {
            // Even one that has failed may have changed something.
            let name = self.level.program().schema.keys[key].name.clone();
            self.note(|| Step::Set(entity.id(), name, Exact(value.clone())));
        }
        stored.map_err(Error::Value)?;
        self.send_queued();
        Ok(())
    }

    pub(super) fn driver(&mut self) -> Driver<'_> {
        self.world.driver(self.level.program(), &mut self.bridge)
    }

    #[inline(always)]
    pub(super) fn send_queued(&mut self) {
        if !self.bridge.queue.fires.is_empty() {
            self.send_each_queued();
        }
    }

    #[cold]
    fn send_each_queued(&mut self) {
        while let Some(next) = self.bridge.queue.next(&self.world) {
            match next {
                Ok(fire) => {
                    let step = self.bridge.recorder.is_some().then(|| fire.to_step());
                    self.bridge.queue.spent +=
                        fire.send(self.level.program(), &mut self.world, &mut self.bridge);
                    if let Some(step) = step {
                        self.note(|| step);
                    }
                }
                Err(fault) => {
                    if let EventKind::Fault { message, .. } = &fault.kind {
                        self.note(|| Step::Overrun(message.clone()));
                    }
                    self.bridge.event(*fault);
                }
            }
        }
    }
}

#[cold]
fn no_such_id(id: u32) -> Error {
    Error::NotFound(format!("no entity has the id {id}; it may have been removed"))
}

impl<G> fmt::Debug for Simulation<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("now", &self.now()).finish_non_exhaustive()
    }
}
