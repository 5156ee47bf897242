//! A running level.

use std::convert::identity;

use tickwire::{Key, Level, Simulation};

use crate::error::{Result, TickwireErrorHandle, TickwireStatus, failure, guard};
use crate::handle::{self, TickwireHandle};
use crate::host::{self, Game, TickwireHost};
use crate::level::TickwireLevel;
use crate::pointer::{Out, TickwireString, put, required};
use crate::records;
use crate::value::{TickwireEntity, TickwireValue, decode_all, give};

/// A running level.
pub type TickwireSimulation = TickwireHandle;

/// The name of a key or flag, looked up in advance. It suits any entity of the simulation that gave
/// it, also after a load or a reload, and is not freed.
pub type TickwireKey = u64;

pub struct Running {
    simulation: Simulation<Game>,
    keys: Vec<Key>,
}

pub fn insert(simulation: Simulation<Game>) -> Result<TickwireSimulation> {
    handle::insert(Running { simulation, keys: vec![] })
}

#[inline(always)]
pub fn with<R>(
    simulation: TickwireSimulation,
    body: impl FnOnce(&mut Simulation<Game>) -> Result<R>,
) -> Result<R> {
    handle::with(simulation, |running: &mut Running| body(&mut running.simulation))
}

/// Turns an index into a key, and back. Another simulation's key gives an index far too large.
#[inline(always)]
fn tagged(simulation: TickwireSimulation, number: u64) -> u64 {
    number ^ simulation.rotate_left(20)
}

#[inline(always)]
fn with_key<R>(
    (simulation, key): (TickwireSimulation, TickwireKey),
    body: impl FnOnce(&mut Simulation<Game>, &mut Key) -> Result<R>,
) -> Result<R> {
    handle::with(simulation, |running: &mut Running| {
        let index = usize::try_from(tagged(simulation, key)).unwrap_or(usize::MAX);
        let foreign = || failure(TickwireErrorHandle, "the key is not one of this simulation's");
        body(&mut running.simulation, running.keys.get_mut(index).ok_or_else(foreign)?)
    })
}

/// Creates the level's entities and runs their `OnSpawn`, at tick 0.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_start(
    level: TickwireLevel,
    host: TickwireHost,
    simulation: Out<TickwireSimulation>,
) -> TickwireStatus {
    put(simulation, || {
        let level = handle::copy::<Level>(level)?;
        insert(Simulation::start(&level, host::for_level(host, Some(&level))?)?)
    })
}

/// Runs one tick.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_tick(simulation: TickwireSimulation) -> TickwireStatus {
    guard(|| {
        with(simulation, |simulation| {
            simulation.tick();
            Ok(())
        })
    })
}

/// How many ticks have run.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_now(simulation: TickwireSimulation, now: Out<i64>) -> TickwireStatus {
    put(now, || with(simulation, |simulation| Ok(simulation.now())))
}

/// Whether ticks alone would change nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_is_idle(
    simulation: TickwireSimulation,
    is_idle: Out<bool>,
) -> TickwireStatus {
    put(is_idle, || with(simulation, |simulation| Ok(simulation.is_idle())))
}

/// Performs an `action`, if its guard and the entity's state allow it now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_perform(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    action: TickwireString,
    args: *const TickwireValue,
    count: usize,
    is_allowed: Out<bool>,
) -> TickwireStatus {
    put(is_allowed, || {
        // SAFETY: The caller promises the array.
        let args = unsafe { decode_all(args, count) }?;
        with(simulation, |it| Ok(it.perform(&it.by_id(entity)?, action.get()?, &args)?))
    })
}

/// The first entity with this name, or else the one that the source calls so.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_entity(
    simulation: TickwireSimulation,
    name: TickwireString,
    entity: Out<TickwireEntity>,
) -> TickwireStatus {
    put(entity, || with(simulation, |simulation| Ok(simulation.entity(name.get()?)?.id())))
}

/// The entity with this id, as a value with its label.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_by_id(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    value: Out<TickwireValue>,
) -> TickwireStatus {
    give(value, || with(simulation, |simulation| Ok(simulation.by_id(entity)?.into())))
}

/// A list of the entities whose names fit a pattern such as `"lamp_*"`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_find(
    simulation: TickwireSimulation,
    pattern: TickwireString,
    entities: Out<TickwireValue>,
) -> TickwireStatus {
    give(entities, || with(simulation, |it| Ok(records::list(it.find(pattern.get()?)))))
}

/// A list of every entity, in order of creation.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_entities(
    simulation: TickwireSimulation,
    entities: Out<TickwireValue>,
) -> TickwireStatus {
    give(entities, || with(simulation, |simulation| Ok(records::list(simulation.entities()))))
}

/// An entity's state as text, such as `Fall.Bounce`.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_state(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    state: Out<TickwireValue>,
) -> TickwireStatus {
    give(state, || with(simulation, |it| Ok(it.state(&it.by_id(entity)?)?.into())))
}

/// A key's value, by the key's name in Wire or else by its spelling in a map.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_get(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    key: TickwireString,
    value: Out<TickwireValue>,
) -> TickwireStatus {
    give(value, || with(simulation, |it| Ok(it.get(&it.by_id(entity)?, key.get()?)?)))
}

/// Assigns a key.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_set(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    key: TickwireString,
    value: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| {
        with(simulation, |it| {
            Ok(it.set(&it.by_id(entity)?, key.get()?, required(value)?.decode()?)?)
        })
    })
}

/// A flag's value.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_flag(
    simulation: TickwireSimulation,
    name: TickwireString,
    value: Out<TickwireValue>,
) -> TickwireStatus {
    give(value, || with(simulation, |simulation| Ok(simulation.flag(name.get()?)?)))
}

/// Assigns a flag.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_set_flag(
    simulation: TickwireSimulation,
    name: TickwireString,
    value: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| with(simulation, |it| Ok(it.set_flag(name.get()?, required(value)?.decode()?)?)))
}

/// For a key that you read or write on every frame. The same name gives the same key. A name that
/// an entity lacks is an error only when the key is used.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_key(
    simulation: TickwireSimulation,
    name: TickwireString,
    key: Out<TickwireKey>,
) -> TickwireStatus {
    put(key, || {
        handle::with(simulation, |Running { keys, .. }| {
            let name = name.get()?;
            let index = keys.iter().position(|key| key.name() == name).unwrap_or_else(|| {
                keys.push(Key::new(name));
                keys.len() - 1
            });
            Ok(tagged(simulation, index as u64))
        })
    })
}

/// As `tickwire_get`, but it looks no name up.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_get_key(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    key: TickwireKey,
    value: Out<TickwireValue>,
) -> TickwireStatus {
    give(value, || {
        with_key((simulation, key), |simulation, key| Ok(simulation.get_key(entity, key)?))
    })
}

/// As `tickwire_set`, but it looks no name up. For a number, a bool or a vector it allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_set_key(
    simulation: TickwireSimulation,
    entity: TickwireEntity,
    key: TickwireKey,
    value: Option<&TickwireValue>,
) -> TickwireStatus {
    guard(|| {
        with_key(
            (simulation, key),
            #[inline(always)]
            |simulation, key| match value.and_then(|value| value.with_plain(identity)) {
                Some(plain) if simulation.set_plain(entity, key, plain) => Ok(()),
                _ => set_any(simulation, entity, key, value),
            },
        )
    })
}

#[inline(never)]
fn set_any(
    simulation: &mut Simulation<Game>,
    entity: TickwireEntity,
    key: &mut Key,
    value: Option<&TickwireValue>,
) -> Result {
    Ok(simulation.set_key(entity, key, &required(value)?.decode()?)?)
}

/// Turns tracing on or off.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_set_tracing(
    simulation: TickwireSimulation,
    is_on: bool,
) -> TickwireStatus {
    guard(|| {
        with(simulation, |simulation| {
            simulation.set_tracing(is_on);
            Ok(())
        })
    })
}

/// The name of the level that the player is in, or none if this is no campaign. Ids start again in
/// each level.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_current_level(
    simulation: TickwireSimulation,
    name: Out<TickwireValue>,
) -> TickwireStatus {
    give(name, || with(simulation, |simulation| Ok(simulation.current_level().into())))
}

/// Goes to another level of the campaign at once.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_leave(
    simulation: TickwireSimulation,
    level: TickwireString,
) -> TickwireStatus {
    guard(|| with(simulation, |simulation| Ok(simulation.leave(level.get()?)?)))
}
