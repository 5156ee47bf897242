//! What a comparison has to try, and to look at, for some of the logic.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::compare::run_of;
use super::logic::{Logic, Run};
use super::moments::Moment;
use super::pieces::Input;
use crate::flow::{Aspect, Object, Pin, Place, Port};
use crate::program::{InputId, KeyId, PlacedId, Program};
use crate::runtime::{TimerState, World};
use crate::value::Value;

pub struct Action {
    pub entity: PlacedId,
    pub input: InputId,
    pub args: Vec<Value>,
}

pub struct Scope {
    /// What a player can do to the map that may reach the logic.
    pub actions: Vec<Action>,
    /// In the source and in the built map: the entities that decide what follows, with their keys.
    pub keys: [BTreeMap<PlacedId, Vec<KeyId>>; 2],
    /// With the marks that were built. They count by their age, and are not among the keys.
    pub moments: Vec<Moment>,
    runs: FxHashSet<Run>,
    /// The entities that run the code, and those of the map that it uses.
    used: FxHashSet<PlacedId>,
}

impl Scope {
    /// `made` are the places of the entities that were built for this code.
    pub fn new<'i>(
        logic: &Logic,
        runs: &[Run],
        inputs: impl Iterator<Item = &'i Input>,
        twins: &FxHashMap<PlacedId, PlacedId>,
        (built, made): (&Program, Range<usize>),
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
                    let counts = (logic.matters[cell.node as usize] || logic.is_games_key(key))
                        && logic.moments.iter().all(|moment| moment.place != place);
                    source.entry(entity).or_default().extend(counts.then_some(key));
                }
                (Some(entity), Aspect::State) => _ = source.entry(entity).or_default(),
                _ => {}
            }
        }
        let holders = made.map(PlacedId::from).map(|entity| {
            let keys = &built.schema.classes[built.schema.placed[entity].class].keys;
            let is_state =
                |&key: &KeyId| matches!(built.schema.keys[key].name.as_str(), "target" | "frags");
            (entity, keys.iter().copied().filter(is_state).collect())
        });
        let used = used().filter_map(|cell| {
            let Place::Of(object, _) = cell.0 else { return None };
            logic.placed(object).filter(|&entity| logic.is_in_map(entity))
        });
        Self {
            actions,
            keys: [source, holders.collect()],
            moments: vec![],
            runs: runs.iter().copied().collect(),
            used: used.chain(runs.iter().map(|run| run.0)).collect(),
        }
    }

    pub fn has_timer(
        &self,
        side: usize,
        program: &Program,
        world: &World,
        timer: &TimerState,
    ) -> bool {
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
