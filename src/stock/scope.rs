//! What a comparison has to try, and to look at, for some of the logic.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::Part;
use super::logic::{Logic, Run, startup};
use super::machine::Machine;
use super::pieces::Input;
use super::readings::each_leaf;
use super::timers::run_of;
use crate::flow::{Aspect, Object, Pin, Place, Port};
use crate::program::{InputId, KeyId, PlacedId, Program};
use crate::runtime::{TimerKind, TimerState, World};
use crate::value::{Type, Value};

/// A queue has no bound, so a search of every order lets only this many handlers wait.
pub const MOST_WAITING: usize = 4;

pub struct Action {
    pub entity: PlacedId,
    pub input: InputId,
    pub args: Vec<Value>,
}

pub struct Scope<'m> {
    /// What a player can do to the map that may reach the logic.
    pub actions: Vec<Action>,
    /// In the source and in the built map: the entities that decide what follows, with their keys.
    keys: [BTreeMap<PlacedId, Vec<KeyId>>; 2],
    pub machines: Vec<&'m Machine>,
    runs: FxHashSet<Run>,
    /// The entities that run the code, and those of the map that it uses.
    used: FxHashSet<PlacedId>,
}

impl<'m> Scope<'m> {
    pub fn new(
        logic: &Logic,
        runs: &[Run],
        parts: &'m [Part],
        twins: &FxHashMap<PlacedId, PlacedId>,
        built: &Program,
    ) -> Self {
        let cells = &logic.graph.cells;
        let entry = |&(entity, function): &Run| {
            Object::from(entity).at(Aspect::Handler(function, Pin::Entry))
        };
        let entries = runs.iter().filter_map(|run| cells.get(&entry(run)));
        let used = || runs.iter().flat_map(|&run| logic.used(run));
        let values =
            used().filter(|it| matches!(it.0, Place::Of(_, Aspect::Key(_) | Aspect::State)));
        let matters = logic.needed_by(entries.chain(values.map(|it| it.1)).map(|cell| cell.node));

        // A rewired entity must go on doing what it did, even if the logic ignores it.
        let inputs = parts.iter().flat_map(|part| &part.piece.inputs);
        let senders: FxHashSet<_> = inputs.map(Input::sender).collect();
        let mut offers = vec![];
        for offer in &logic.graph.notes.actions {
            let entity = logic.placed(offer.object).filter(|entity| twins.contains_key(entity));
            let entity =
                entity.filter(|it| matters[offer.effects as usize] || senders.contains(it));
            offers.extend(entity.map(|entity| (entity, offer.input)));
        }
        offers.sort_unstable();
        offers.dedup();
        let mut actions = vec![];
        for (entity, wanted) in offers {
            let own = logic.actions(entity).into_iter().filter(|action| action.0 == wanted);
            let (port, object) = (Port::Input(wanted), Object::from(entity));
            if cells.get(&object.port(port, Pin::Entry)).is_some_and(|cell| cell.is_written) {
                actions.extend(own.map(|(input, args)| Action { entity, input, args }));
            }
        }

        let mut source = BTreeMap::<_, Vec<_>>::new();
        for (&place, cell) in cells.iter().filter(|it| matters[it.1.node as usize]) {
            let Place::Of(object, aspect) = place else { continue };
            match (logic.placed(object), aspect) {
                (Some(entity), Aspect::Key(home)) if cell.is_written => {
                    let key = logic.key(entity, home);
                    let counts = logic.matters[cell.node as usize] || logic.is_games_key(key);
                    source.entry(entity).or_default().extend(counts.then_some(key));
                }
                (Some(entity), Aspect::State) => _ = source.entry(entity).or_default(),
                _ => {}
            }
        }
        let holders =
            parts.iter().flat_map(|part| part.made.clone()).map(PlacedId::from).map(|entity| {
                let keys = &built.schema.classes[built.schema.placed[entity].class].keys;
                let is_state = |&key: &KeyId| {
                    matches!(built.schema.keys[key].name.as_str(), "target" | "frags")
                };
                (entity, keys.iter().copied().filter(is_state).collect())
            });
        let used = used().filter_map(|cell| {
            let Place::Of(object, _) = cell.0 else { return None };
            logic.placed(object).filter(|&entity| logic.is_in_map(entity))
        });
        Self {
            actions,
            keys: [source, holders.collect()],
            machines: parts.iter().map(|part| &part.machine).collect(),
            runs: runs.iter().copied().collect(),
            used: used.chain(runs.iter().map(|run| run.0)).collect(),
        }
    }

    /// A hash of all that decides what follows, in the source and in the built map.
    pub fn situation(&self, programs: [&Program; 2], worlds: &[World; 2]) -> u64 {
        let (mut hasher, now) = (FxHasher::default(), worlds[0].now());
        let stamps = || self.machines.iter().map(|machine| &machine.stamps);
        stamps().for_each(|stamps| stamps.folds[0].fold(now).hash(&mut hasher));
        for (side, (program, world)) in programs.into_iter().zip(worlds).enumerate() {
            for (&entity, keys) in &self.keys[side] {
                let (handle, types) = (world.placed(entity), &program.schema.types);
                world.exists(handle).then(|| world.vtable(handle)).hash(&mut hasher);
                for &key in keys.iter().filter(|_| world.exists(handle)) {
                    let stamps = stamps().find(|it| side == 0 && it.keys.contains(&(entity, key)));
                    let ty = program.schema.keys[key].ty;
                    if stamps.is_none()
                        && types.layout(ty).references.is_empty()
                        && !matches!(types[ty], Type::Optional(_))
                    {
                        world.with_key(program, handle, key, |it| {
                            it[..types.size(ty)].hash(&mut hasher)
                        });
                        continue;
                    }
                    let mut value = world.key_value(program, handle, key);
                    each_leaf(&mut value, &mut |leaf| {
                        if let Some((stamps, tick)) = stamps.zip(as_tick(leaf, program)) {
                            *leaf =
                                Value::List(vec![Value::Time(stamps.folds[1].fold(now - tick))]);
                        }
                    });
                    format!("{value:?}").hash(&mut hasher);
                }
            }
            let own = world.timers().filter(|timer| self.has_timer(side, program, world, timer));
            let mut timers =
                Vec::from_iter(own.map(|it| (it.left, it.owner.0, it.pc, it.was_true, it.slots)));
            timers.sort_unstable();
            timers.hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn has_timers(&self) -> bool {
        self.machines.iter().any(|machine| !machine.delays.is_empty())
    }

    pub fn has_queue(&self) -> bool {
        self.machines.iter().any(|machine| machine.has_queue)
    }

    pub fn has_long_queue(&self, program: &Program, world: &World) -> bool {
        let waiting = || world.timers().filter(|timer| timer.kind == TimerKind::Until);
        self.has_queue()
            && waiting().filter(|it| self.has_timer(0, program, world, it)).count() > MOST_WAITING
    }

    fn has_timer(&self, side: usize, program: &Program, world: &World, timer: &TimerState) -> bool {
        run_of(program, world, timer).is_some_and(|run| {
            let is_own = side == 0 && self.runs.contains(&run);
            is_own || run.0 != PlacedId::WORLD && self.keys[side].contains_key(&run.0)
        })
    }

    /// Whether it can matter that a timer of the source comes due together with another.
    pub fn may_tie(&self, program: &Program, world: &World, timer: &TimerState) -> bool {
        self.has_timer(0, program, world, timer)
            || world
                .placed_id(timer.owner)
                .is_some_and(|it| it == PlacedId::WORLD || self.used.contains(&it))
    }
}

/// The tick that a part of a key stands for, if the key is given `now`. One in the first tenth of a
/// second is a first value, which may mean "never".
pub fn as_tick(leaf: &Value, program: &Program) -> Option<i64> {
    let rate = program.schema.tickrate;
    let tick = match *leaf {
        Value::Time(tick) | Value::Int(tick) => tick,
        Value::Float(seconds) => (seconds * f64::from(rate)).round() as i64,
        _ => return None,
    };
    Some(tick).filter(|&tick| tick >= startup(rate))
}
