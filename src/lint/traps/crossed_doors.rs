//! `game-error`: two doors that are `@linked` both take the same third door into their teams.
//!
//! Quake links each door to the first later one that touches it, and bears no door in two teams.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lint::skills::Skill;
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;
use crate::value::{Value, Vec3};

#[derive(Clone, Copy)]
struct Door {
    entity: PlacedId,
    low: [f64; 3],
    high: [f64; 3],
}

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let doors: Vec<_> = level.entities().filter_map(|entity| door(level, entity)).collect();
    let (mut found, mut reported) = (vec![], FxHashSet::default());
    for skill in Skill::ALL {
        let present = || doors.iter().filter(|door| level.exists_on(door.entity, skill));
        let next = first_later_neighbours(present().copied().collect());
        let mut taken_by = FxHashMap::default();
        for &Door { entity, .. } in present() {
            // One that starts no team still carries on the team that took it.
            let links = level.has(entity, Trait::Linked) || taken_by.contains_key(&entity);
            let Some(&shared) = next.get(&entity).filter(|_| links) else { continue };
            if let Some(other) = taken_by.insert(shared, entity)
                && reported.insert(shared)
            {
                found.push(warn(level, shared, other, entity));
            }
        }
    }
    found
}

fn door(level: Level, entity: PlacedId) -> Option<Door> {
    level.attributes(entity).condition(Trait::Linked)?;
    let corner = |key| match level.value_named(entity, key) {
        Some(&Value::Vec3(Vec3 { x, y, z })) => [x, y, z],
        _ => [0.0; 3],
    };
    let (low, high) = (corner("brush_mins"), corner("brush_maxs"));
    (low != high).then_some(Door { entity, low, high })
}

/// It sweeps along the axis on which the doors start in the most places.
fn first_later_neighbours(mut doors: Vec<Door>) -> FxHashMap<PlacedId, PlacedId> {
    let places = |&axis: &usize| {
        FxHashSet::from_iter(doors.iter().map(|door| door.low[axis].to_bits())).len()
    };
    let axis = (0..3).max_by_key(places).unwrap_or(0);
    doors.sort_by(|one, other| one.low[axis].total_cmp(&other.low[axis]));
    let mut next = FxHashMap::<PlacedId, PlacedId>::default();
    for (at, one) in doors.iter().enumerate() {
        for other in doors[at + 1..].iter().take_while(|other| other.low[axis] <= one.high[axis]) {
            if (0..3).all(|n| one.low[n] <= other.high[n] && other.low[n] <= one.high[n]) {
                let later = one.entity.max(other.entity);
                let first = next.entry(one.entity.min(other.entity)).or_insert(later);
                *first = later.min(*first);
            }
        }
    }
    next
}

fn warn(level: Level, shared: PlacedId, one: PlacedId, other: PlacedId) -> Diagnostic {
    let [door, first, second] = [shared, one, other].map(|entity| level.describe(entity));
    let message =
        format!("{door} is linked to both {first} and {second}, so the game stops with an error");
    Diagnostic::warning("game-error", level.head_of(shared), message)
        .hint("leave a gap between the doors, or keep them from linking with a spawnflag")
        .note(level.head_of(one), "one door that touches it")
        .note(level.head_of(other), "the other")
}
