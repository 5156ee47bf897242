//! Plays the source and the built map side by side, each on the whole of the game's library.
//!
//! On every tick, each of the map's own entities must get the same uses in both, and end with the
//! same state and keys.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::logic::Logic;
use super::origins::Origins;
use super::pieces::{Input, Piece};
use super::report::Searched;
use super::scope::{Action, MOST_WAITING, Scope};
use super::variables::mix;
use crate::program::{InputId, PlacedId, Program};
use crate::runtime::{Collector, Event, EventKind, Handle, Target, World};
use crate::value::map_text::TimeText;
use crate::value::{EntityRef, Value};

/// The times between inputs, in hundredths of a second, that are tried if every tick is too much.
const BEATS: [i64; 3] = [400, 100, 25];
/// For each of those two searches of a piece, and in bytes of worlds copied and kept.
const MOST_MOVES: usize = 20_000;
const MOST_COPIED: u64 = 1 << 34;
const MOST_KEPT: usize = 1 << 28;
pub const PLAYS: usize = 20;
pub const INPUTS_IN_A_PLAY: usize = 100;

/// The two worlds, after the same inputs.
#[derive(Clone)]
struct Play {
    worlds: [World; 2],
    inputs: Vec<(i64, usize)>,
    origins: Origins,
}

pub struct Comparison<'a> {
    logic: &'a Logic<'a>,
    programs: [&'a Program; 2],
    /// Each of the map's entities in the source, with its twin.
    twins: &'a FxHashMap<PlacedId, PlacedId>,
    /// By side and handle: the entity in the source.
    own: [FxHashMap<u64, PlacedId>; 2],
    start: Play,
}

/// By tick, entity and aspect: how often it was used so, or its last value.
type Digest = BTreeMap<(i64, PlacedId, String), String>;

/// How the two differ, and after which inputs.
pub struct Difference {
    pub what: String,
    pub after: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        logic: &'a Logic<'a>,
        programs: [&'a Program; 2],
        twins: &'a FxHashMap<PlacedId, PlacedId>,
    ) -> Result<Self, Difference> {
        let mut logs = [(); 2].map(|()| Collector::tracing());
        let mut worlds = [0, 1].map(|side| {
            let mut world = World::new(programs[side], 0, logic.limits.clone());
            let mut driver = world.driver(programs[side], &mut logs[side]);
            driver.load();
            driver.tick(logic.startup() as u64);
            world
        });
        let own = [
            twins.keys().map(|&entity| (worlds[0].placed(entity).0, entity)).collect(),
            twins.iter().map(|(&entity, &twin)| (worlds[1].placed(twin).0, entity)).collect(),
        ];
        deliver_early_fires(logic, programs[0], &mut worlds[0], &mut logs[0], &own[0]);
        let start = Play { worlds, inputs: vec![], origins: Origins::default() };
        let comparison = Self { logic, programs, twins, own, start };
        // A removal or a write comes earlier in the source, so only the uses are compared here.
        for log in &mut logs {
            log.events.retain(|it| {
                it.tick == logic.startup() && matches!(it.kind, EventKind::Fire { .. })
            });
        }
        match comparison.differ(&logs) {
            Some(what) => Err(Difference { what, after: vec![] }),
            None => Ok(comparison),
        }
    }

    /// Tries every order of inputs: at every tick if it can, or else on the finest beat that it can.
    pub fn search(&self, scope: &Scope, piece: &Piece) -> Result<Option<Searched>, Difference> {
        let most_waiting = scope.has_queue().then_some(MOST_WAITING);
        // Without timers, a large piece needs about one move for each state and action.
        let states: usize = scope.machines.iter().map(|machine| machine.states.len()).sum();
        let enough = if scope.has_timers() { 0 } else { 2 * states * (scope.actions.len() + 1) };
        let affordable = usize::try_from(MOST_COPIED / self.size() as u64).unwrap_or(usize::MAX);
        let usual = MOST_MOVES.min(affordable);
        let mut moves = if enough <= affordable { usual.max(enough) } else { usual };
        if self.try_all(self.hurried(scope, piece), scope, 1, &mut moves)? {
            return Ok(Some(Searched { beat: None, most_waiting }));
        }
        let (rate, mut moves, mut best) = (self.logic.schema.tickrate, usual, None);
        for ticks in BEATS.map(|it| (it * i64::from(rate) / 100).max(1)) {
            if !self.try_all(self.start.clone(), scope, ticks, &mut moves)? {
                break;
            }
            best = Some(Searched { beat: Some(ticks as f64 / f64::from(rate)), most_waiting });
        }
        Ok(best)
    }

    /// Of a play, in bytes.
    fn size(&self) -> usize {
        self.start.worlds.iter().map(World::heap_size).sum::<usize>().max(1)
    }

    /// Has each button and trigger ready again on the next tick. That leaves out no order of inputs,
    /// and there are far fewer situations.
    fn hurried(&self, scope: &Scope, piece: &Piece) -> Play {
        let (logic, mut play) = (self.logic, self.start.clone());
        let is_paced = scope.machines.iter().any(|machine| machine.is_paced);
        for &Action { entity, .. } in scope.actions.iter().filter(|_| !is_paced) {
            // Its return is built as a delay of the true length.
            let is_its_return = |input: &Input| matches!(*input, Input::Output(own, it) if own == entity && logic.schema.outputs[it].name == "OnReleased");
            let mut keys = vec![];
            if logic.is_a(entity, "ButtonBase") && !piece.inputs.iter().any(is_its_return) {
                keys.push(("away", logic.value(entity, "home")));
            } else if !logic.is_a(entity, "trigger_multiple") {
                continue;
            }
            keys.extend((logic.number(entity, "wait") >= 0).then_some(("wait", Value::Time(1))));
            for (side, entity) in [entity, self.twins[&entity]].into_iter().enumerate() {
                let (program, world) = (self.programs[side], &mut play.worlds[side]);
                let (schema, handle) = (&program.schema, world.placed(entity));
                for &key in &schema.classes[schema.placed[entity].class].keys {
                    let value = keys.iter().find(|it| it.0 == schema.keys[key].name);
                    if let Some((_, value)) = value.filter(|_| world.exists(handle)) {
                        _ = world.builder(program).initialise(handle, key, value);
                    }
                }
            }
        }
        play
    }

    /// One action or none on each beat. False if the moves do not suffice.
    fn try_all(
        &self,
        start: Play,
        scope: &Scope,
        beat: i64,
        moves: &mut usize,
    ) -> Result<bool, Difference> {
        let situation = |play: &Play| scope.situation(self.programs, &play.worlds);
        let mut seen = FxHashSet::from_iter([(situation(&start), false)]);
        let (mut queue, most_kept) = (VecDeque::from([start]), MOST_KEPT / self.size());
        let choices = Vec::from_iter([None].into_iter().chain((0..scope.actions.len()).map(Some)));
        // The shortest orders come first, unless all are sure to come, and would fill the memory.
        let take = if *moves > MOST_MOVES { VecDeque::pop_back } else { VecDeque::pop_front };
        while let Some(play) = take(&mut queue) {
            if (queue.len() + 1) * choices.len() > *moves || queue.len() > most_kept {
                return Ok(false);
            }
            *moves -= choices.len();
            for &action in &choices {
                let mut next = play.clone();
                if self.advance(&mut next, scope, action, beat)?
                    && !scope.has_long_queue(self.programs[0], &next.worlds[0])
                    && let situation = situation(&next)
                    // What follows a tie is judged less strictly.
                    && !seen.contains(&(situation, false))
                    && seen.insert((situation, next.origins.has_tie))
                {
                    queue.push_back(next);
                }
            }
        }
        Ok(true)
    }

    /// Plays with seeded inputs, from a tick to several seconds apart.
    pub fn wander(&self, scope: &Scope) -> Result<(), Difference> {
        let (rate, mut draws) = (u64::from(self.logic.schema.tickrate), (0..).map(mix));
        let mut below = |end: u64| draws.next().unwrap_or(0) % end.max(1);
        for _ in 0..PLAYS {
            let mut play = self.start.clone();
            for _ in 0..INPUTS_IN_A_PLAY {
                let action = Some(below(scope.actions.len() as u64) as usize)
                    .filter(|&it| it < scope.actions.len());
                let longest = [rate / 10, rate / 2, rate, 4 * rate][below(4) as usize];
                if !self.advance(&mut play, scope, action, 1 + below(longest) as i64)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Does an action, and lets time pass. False if the two have parted over a tie.
    fn advance(
        &self,
        play: &mut Play,
        scope: &Scope,
        action: Option<usize>,
        ticks: i64,
    ) -> Result<bool, Difference> {
        let mut logs = [(); 2].map(|()| Collector::tracing());
        let source = self.programs[0];
        if let Some(index) = action {
            let Action { entity, input, args } = &scope.actions[index];
            play.inputs.push((play.worlds[0].now(), index));
            for (side, entity) in [*entity, self.twins[entity]].into_iter().enumerate() {
                let (program, name) = (self.programs[side], &self.logic.schema.inputs[*input].name);
                let input = program.schema.inputs.iter().position(|it| it.name == *name);
                let (input, handle) =
                    (InputId::from(input.unwrap_or(0)), play.worlds[side].placed(entity));
                let mut driver = play.worlds[side].driver(program, &mut logs[side]);
                if driver.allows(handle, input, args).unwrap_or(false) {
                    _ = driver.act(handle, input, args);
                }
            }
            play.origins.act(source, &play.worlds[0], scope, play.inputs.len());
        }
        play.origins.tick(source, &mut play.worlds[0], &mut logs[0], scope, ticks);
        play.worlds[1].driver(self.programs[1], &mut logs[1]).tick(ticks as u64);
        match self.differ(&logs) {
            None => Ok(true),
            Some(_) if play.origins.has_tie => Ok(false),
            Some(what) => {
                let after = play.inputs.iter().map(|&(tick, index)| {
                    let Action { entity, input, .. } = &scope.actions[index];
                    let (entity, input) =
                        (self.logic.label(*entity), &self.logic.schema.inputs[*input].name);
                    format!("{entity}.{input} at {}", self.time(tick))
                });
                Err(Difference { what, after: after.collect() })
            }
        }
    }

    fn time(&self, ticks: i64) -> String {
        format!("{}s", TimeText { ticks, rate: self.logic.schema.tickrate })
    }

    fn differ(&self, logs: &[Collector; 2]) -> Option<String> {
        let [source, built] = [0, 1].map(|side| digest(&logs[side].events, &self.own[side]));
        let key = source
            .keys()
            .chain(built.keys())
            .filter(|key| source.get(*key) != built.get(*key))
            .min()?;
        let [source, built] =
            [&source, &built].map(|it| it.get(key).map_or("nothing", String::as_str));
        let (time, entity, aspect) = (self.time(key.0), self.logic.label(key.1), &key.2);
        Some(format!(
            "at {time}, `{entity}.{aspect}` has {source} in the level, and {built} in the map"
        ))
    }
}

/// The reference program has ignored these, since the game can send nothing so early.
fn deliver_early_fires(
    logic: &Logic,
    program: &Program,
    world: &mut World,
    log: &mut Collector,
    own: &FxHashMap<u64, PlacedId>,
) {
    for event in log.events.clone().into_iter().filter(|event| event.tick < logic.startup()) {
        let EventKind::Fire { input, args, caller, matches, .. } = event.kind else { continue };
        let Some(input) = program.schema.inputs.iter().position(|it| it.name == input) else {
            continue;
        };
        if caller.is_none_or(|caller| !own.contains_key(&caller.handle)) {
            for entity in matches.iter().filter(|entity| own.contains_key(&entity.handle)) {
                let to = Target::Entity(Handle(entity.handle));
                _ = world.driver(program, log).fire(to, input.into(), &args, Handle::NONE);
            }
        }
    }
}

fn digest(events: &[Event], own: &FxHashMap<u64, PlacedId>) -> Digest {
    let (mut digest, mut uses) = (Digest::new(), BTreeMap::<_, usize>::new());
    for Event { tick, kind, .. } in events {
        let key = |entity: &EntityRef, aspect: &str| {
            Some((*tick, *own.get(&entity.handle)?, aspect.to_owned()))
        };
        match kind {
            EventKind::Fire { input, args, matches, .. } if input == "Use" => {
                let mode = args.first().map(Value::to_string).unwrap_or_default();
                for key in matches.iter().filter_map(|entity| key(entity, &format!("Use({mode})")))
                {
                    *uses.entry(key).or_default() += 1;
                }
            }
            EventKind::State { entity, new, .. } => {
                digest.extend(key(entity, "state").zip(Some(new.clone())))
            }
            EventKind::Remove { entity, .. } => {
                digest.extend(key(entity, "Kill").zip(Some("a removal".into())))
            }
            EventKind::Set { entity, key: name, old, new, .. } => {
                // These depend on the activator, which a relay replaces.
                let is_personal = matches!(name.as_str(), "angles" | "avelocity")
                    || [old, new].iter().any(|it| matches!(it, Value::Entity(_) | Value::List(_)));
                digest.extend(
                    key(entity, name).filter(|_| !is_personal).map(|key| (key, new.to_string())),
                );
            }
            _ => {}
        }
    }
    let fires = |count| if count == 1 { "one fire".into() } else { format!("{count} fires") };
    digest.extend(uses.into_iter().map(|(key, count)| (key, fires(count))));
    digest
}
