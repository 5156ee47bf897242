//! Follows which input has led to each timer of the source, to notice when two inputs lead to the
//! same tick. The game may take either first.

use rustc_hash::FxHashMap;

use super::readings::each_leaf;
use super::scope::{Scope, as_tick};
use crate::program::Program;
use crate::runtime::{Collector, World};
use crate::value::Value;

/// An origin is the number of an input, or zero for the load.
#[derive(Clone, Default)]
pub struct Origins {
    pub has_tie: bool,
    /// By serial number.
    timers: FxHashMap<u64, usize>,
    stamps: Vec<Stamp>,
    /// The last tick on which something happened, and its origin.
    last: Option<(i64, usize)>,
}

/// A value that a key has taken from `now`.
#[derive(Clone)]
struct Stamp {
    machine: usize,
    value: Value,
    since: i64,
    origin: usize,
}

impl Origins {
    /// Takes note of the action that has just been done.
    pub fn act(&mut self, program: &Program, world: &World, scope: &Scope, origin: usize) {
        // A float rounds otherwise on each tick, so that its marks may be one out.
        self.has_tie |= self.stamps.iter().any(|stamp| {
            let (stamps, age) = (&scope.machines[stamp.machine].stamps, world.now() - stamp.since);
            matches!(stamp.value, Value::Float(_))
                && stamps.until_mark(true, age - 1).is_some_and(|it| it <= 2)
        });
        self.note(world.now(), origin);
        self.adopt(program, world, scope, origin);
    }

    /// Lets time pass in the source, from one timer or mark to the next.
    pub fn tick(
        &mut self,
        program: &Program,
        world: &mut World,
        log: &mut Collector,
        scope: &Scope,
        ticks: i64,
    ) {
        let end = world.now() + ticks;
        while world.now() < end {
            // Each has the ticks until it is due, whether it matters, and its origin.
            let mut all = Vec::from_iter(world.timers().filter_map(|timer| {
                let origin = self.timers.get(&timer.serial).copied().unwrap_or(0);
                Some((timer.left?, scope.may_tie(program, world, &timer), origin))
            }));
            let timers = all.len();
            let starts = (0..scope.machines.len()).map(|machine| (machine, false, 0, 0));
            let kept = self.stamps.iter().map(|it| (it.machine, true, it.since, it.origin));
            for (machine, is_kept, since, origin) in starts.chain(kept) {
                let left = scope.machines[machine].stamps.until_mark(is_kept, world.now() - since);
                all.extend(left.map(|left| (left, true, origin)));
            }
            let step = all.iter().map(|it| it.0).fold(end - world.now(), i64::min).max(1);
            world.driver(program, log).tick(step as u64);
            let is_due = |it: &&(i64, bool, usize)| it.0 == step && it.1;
            // An action sees a mark exactly, so one alone ties with nothing.
            if all[..timers].iter().any(|it| is_due(&it)) || all.iter().filter(is_due).count() > 1 {
                all.iter().filter(is_due).for_each(|it| self.note(world.now(), it.2));
            }
            let origin = all.iter().filter(|it| it.0 == step).max().map_or(0, |it| it.2);
            self.adopt(program, world, scope, origin);
        }
    }

    fn note(&mut self, now: i64, origin: usize) {
        let last = self.last.replace((now, origin));
        self.has_tie |= last.is_some_and(|last| last.0 == now && last.1 != origin);
    }

    /// Credits all that is new to an input, and forgets what has ended.
    fn adopt(&mut self, program: &Program, world: &World, scope: &Scope, origin: usize) {
        let serials = world.timers().map(|timer| timer.serial);
        self.timers =
            serials.map(|it| (it, self.timers.get(&it).copied().unwrap_or(origin))).collect();
        let old = std::mem::take(&mut self.stamps);
        for (machine, keys) in scope.machines.iter().map(|it| &it.stamps.keys).enumerate() {
            for &(entity, key) in keys.iter().filter(|it| world.exists(world.placed(it.0))) {
                each_leaf(&mut world.key_value(program, world.placed(entity), key), &mut |value| {
                    let known = old.iter().find(|it| it.machine == machine && it.value == *value);
                    let new =
                        || Stamp { machine, value: value.clone(), since: world.now(), origin };
                    self.stamps.extend(
                        as_tick(value, program).map(|_| known.cloned().unwrap_or_else(new)),
                    );
                });
            }
        }
    }
}
