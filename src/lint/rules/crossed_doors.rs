//! `game-error`: two doors that are `@linked` both take the same third door into their teams.
//!
//! Quake links each door to the first later one that touches it, and bears no door in two teams.

use std::array;

use ordered_float::OrderedFloat;
use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::Context;
use crate::lint::Level;
use crate::lint::skills::Skill;
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;
use crate::value::{Value, Vec3};

#[derive(Clone, Copy)]
struct Door {
    entity: PlacedId,
    low: [f64; 3],
    high: [f64; 3],
}

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    let doors: Vec<_> = level.entities().filter_map(|entity| door(level, entity)).collect();
    let mut reported = FxHashSet::default();
    for skill in Skill::ALL {
        let mut present = doors.clone();
        present.retain(|door| level.exists_on(door.entity, skill));
        let tree = Tree::new(&mut present.clone());
        let mut taken_by = FxHashMap::default();
        for door @ &Door { entity, .. } in &present {
            // One that starts no team still carries on the team that took it.
            let links = level.has(entity, Trait::Linked) || taken_by.contains_key(&entity);
            if links
                && let Some(shared) = tree.first_after(door, None)
                && let Some(other) = taken_by.insert(shared, entity)
                && reported.insert(shared)
            {
                found.push(warn(level, shared, other, entity));
            }
        }
    }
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

/// A bounding volume hierarchy, so that no search compares a door with all the others.
struct Tree {
    /// Its doors in order, and their bounds.
    entities: Vec<PlacedId>,
    low: [f64; 3],
    high: [f64; 3],
    /// A single door has none.
    halves: Vec<Tree>,
}

impl Tree {
    fn new(doors: &mut [Door]) -> Self {
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for door in &*doors {
            low = array::from_fn(|axis| low[axis].min(door.low[axis]));
            high = array::from_fn(|axis| high[axis].max(door.high[axis]));
        }
        let mut halves = vec![];
        if doors.len() > 1 {
            // It splits the axis on which they start furthest apart, and doors in one place by order.
            let spread =
                |axis: usize| doors.iter().map(|it| OrderedFloat(it.low[axis] - low[axis])).max();
            let axis = (0..3).max_by_key(|&axis| spread(axis)).unwrap_or(0);
            let middle = doors.len() / 2;
            doors.select_nth_unstable_by_key(middle, |it| (OrderedFloat(it.low[axis]), it.entity));
            let (left, right) = doors.split_at_mut(middle);
            halves = vec![Self::new(left), Self::new(right)];
        }
        let mut entities = Vec::from_iter(doors.iter().map(|door| door.entity));
        entities.shared_sort();
        Self { entities, low, high, halves }
    }

    fn next(&self, door: &Door) -> Option<PlacedId> {
        self.entities.get(self.entities.partition_point(|&it| it <= door.entity)).copied()
    }

    /// The first door after this one that touches it, unless the `best` so far comes earlier.
    fn first_after(&self, door: &Door, best: Option<PlacedId>) -> Option<PlacedId> {
        #[cfg(test)]
        VISITS.set(VISITS.get() + 1);
        let touches = (0..3).all(|n| door.low[n] <= self.high[n] && self.low[n] <= door.high[n]);
        let is_better = |&next: &PlacedId| touches && best.is_none_or(|best| next < best);
        let Some(next) = self.next(door).filter(is_better) else { return best };
        let [one, other] = &self.halves[..] else { return Some(next) };
        let (early, late) = if one.next(door) == Some(next) { (one, other) } else { (other, one) };
        late.first_after(door, early.first_after(door, best))
    }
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

#[cfg(test)]
thread_local!(static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

#[test]
fn the_next_door_is_found_without_visiting_all_the_others() {
    const DOORS: u32 = 1024;
    // In one place, in a dense heap, and scattered.
    for room in [1, 20, 400] {
        let door = |n| {
            let low = [389, 617, 953].map(|step| f64::from(n * step % 1021 % room));
            Door { entity: PlacedId(n), low, high: low.map(|at| at + 16.0) }
        };
        let doors = Vec::from_iter((1..=DOORS).map(door));
        let tree = Tree::new(&mut doors.clone());
        VISITS.set(0);
        for (at, one) in doors.iter().enumerate() {
            let touches = |it: &&Door| (0..3).all(|n| (one.low[n] - it.low[n]).abs() <= 16.0);
            assert_eq!(
                tree.first_after(one, None),
                doors[at + 1..].iter().find(touches).map(|it| it.entity)
            );
        }
        assert!(VISITS.get() < 150 * doors.len(), "{}", VISITS.get());
    }
}
