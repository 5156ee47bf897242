//! Plays the source and the built map side by side, each on the whole of the game's library.
//!
//! On every tick, each of the map's own entities must get the same uses in both, and end with the
//! same state and keys.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::logic::{Logic, Run};
use super::scope::{Action, Scope};
use super::variables::mix;
use crate::program::{InputId, KeyId, PlacedId, Program};
use crate::runtime::{Collector, Event, EventKind, Handle, Target, TimerState, World};
use crate::value::map_text::TimeText;
use crate::value::{EntityRef, Type, Value};

/// The times between inputs, in hundredths of a second, that a full search tries in turn.
const PACES: [i64; 3] = [400, 100, 25];
/// For each piece, and in bytes of worlds copied and kept.
const MOST_MOVES: usize = 20_000;
const MOST_COPIED: u64 = 1 << 33;
const MOST_KEPT: usize = 1 << 28;
pub const PLAYS: usize = 20;
pub const INPUTS_IN_A_PLAY: usize = 100;

/// The two worlds, after the same inputs.
#[derive(Clone)]
struct Play {
    worlds: [World; 2],
    inputs: Vec<(i64, usize)>,
    /// By timer of the source: the number of the input that led to it.
    origins: FxHashMap<u64, usize>,
    /// By moment of the scope: its tick, and the input that led to that.
    moments: Vec<(i64, usize)>,
    /// The last tick on which something happened, and the input that led to that.
    last: (i64, usize),
    /// Whether two inputs have led to something on one tick. The game may take either first.
    has_tie: bool,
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
        let start = Play {
            worlds,
            inputs: vec![],
            origins: FxHashMap::default(),
            moments: vec![],
            last: (-1, 0),
            has_tie: false,
        };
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

    /// Tries every sequence of inputs at ever finer paces. It gives the finest that it could finish,
    /// in ticks, and the number of situations that were met at it.
    pub fn search(&self, scope: &Scope) -> Result<Option<(i64, usize)>, Difference> {
        let size: usize = self.start.worlds.iter().map(World::heap_size).sum::<usize>().max(1);
        let affordable = usize::try_from(MOST_COPIED / size as u64).unwrap_or(usize::MAX);
        let (mut moves, mut best) = (MOST_MOVES.min(affordable), None);
        for pace in PACES.map(|it| (it * i64::from(self.logic.schema.tickrate) / 100).max(1)) {
            let mut queue = VecDeque::from([self.start.clone()]);
            let mut seen = FxHashSet::from_iter([self.situation(&self.start, scope)]);
            while let Some(play) = queue.pop_front() {
                for action in [None].into_iter().chain((0..scope.actions.len()).map(Some)) {
                    if moves == 0 || queue.len() > MOST_KEPT / size {
                        return Ok(best);
                    }
                    moves -= 1;
                    let mut next = play.clone();
                    if self.advance(&mut next, scope, action, pace)?
                        && seen.insert(self.situation(&next, scope))
                    {
                        queue.push_back(next);
                    }
                }
            }
            best = Some((pace, seen.len()));
        }
        Ok(best)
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
        play.adopt_moments(self.programs[0], scope, 0);
        if let Some(index) = action {
            let Action { entity, input, args } = &scope.actions[index];
            play.inputs.push((play.worlds[0].now(), index));
            let origin = play.inputs.len();
            play.note(origin);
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
            play.adopt_timers(origin);
            play.adopt_moments(self.programs[0], scope, origin);
        }
        let mut left = ticks;
        while left > 0 {
            let world = &play.worlds[0];
            let step = world.timers().filter_map(|timer| timer.left).fold(left, i64::min).max(1);
            let due = world.timers().filter(|timer| timer.left == Some(step));
            let origin = |timer: &TimerState| play.origins.get(&timer.serial).copied().unwrap_or(0);
            let due = Vec::from_iter(
                due.map(|it| (scope.may_tie(self.programs[0], world, &it), origin(&it))),
            );
            play.worlds[0].driver(self.programs[0], &mut logs[0]).tick(step as u64);
            due.iter().filter(|timer| timer.0).for_each(|timer| play.note(timer.1));
            for (at, moment) in scope.moments.iter().enumerate() {
                let (tick, origin) = play.moments[at];
                if moment.marks.contains(&play.worlds[0].now().saturating_sub(tick))
                    && due.iter().any(|timer| timer.0)
                {
                    play.note(origin);
                }
            }
            let origin = due.iter().max().map_or(0, |timer| timer.1);
            play.adopt_timers(origin);
            play.adopt_moments(self.programs[0], scope, origin);
            left -= step;
        }
        play.worlds[1].driver(self.programs[1], &mut logs[1]).tick(ticks as u64);
        match self.differ(&logs) {
            None => Ok(true),
            Some(_) if play.has_tie => Ok(false),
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

    /// A hash of all that decides what a piece will do.
    fn situation(&self, play: &Play, scope: &Scope) -> u64 {
        let mut hasher = FxHasher::default();
        play.has_tie.hash(&mut hasher);
        for moment in &scope.moments {
            moment.folded(moment.age(self.programs[0], &play.worlds[0])).hash(&mut hasher);
        }
        for (side, world) in play.worlds.iter().enumerate() {
            let program = self.programs[side];
            for (entity, keys) in &scope.keys[side] {
                let handle = world.placed(*entity);
                world.exists(handle).then(|| world.vtable(handle)).hash(&mut hasher);
                for &key in keys.iter().filter(|_| world.exists(handle)) {
                    hash_key(program, world, handle, key, &mut hasher);
                }
            }
            let mut timers = vec![];
            for timer in world.timers().filter(|timer| scope.has_timer(side, program, world, timer))
            {
                timers.push((
                    timer.left,
                    timer.owner.0,
                    timer.pc,
                    timer.was_true,
                    timer.slots.to_vec(),
                ));
            }
            timers.sort_unstable();
            timers.hash(&mut hasher);
        }
        hasher.finish()
    }
}

impl Play {
    fn note(&mut self, origin: usize) {
        let now = self.worlds[0].now();
        self.has_tie |= self.last.0 == now && self.last.1 != origin;
        self.last = (now, origin);
    }

    /// Credits the moments that have changed to an input.
    fn adopt_moments(&mut self, program: &Program, scope: &Scope, origin: usize) {
        let ticks = scope.moments.iter().map(|moment| moment.tick(program, &self.worlds[0]));
        let known = |at: usize, tick| self.moments.get(at).copied().filter(|it| it.0 == tick);
        self.moments =
            ticks.enumerate().map(|(at, tick)| known(at, tick).unwrap_or((tick, origin))).collect();
    }

    /// Credits the timers that are new to an input, and forgets those that have ended.
    fn adopt_timers(&mut self, origin: usize) {
        let serials = self.worlds[0].timers().map(|timer| timer.serial);
        self.origins =
            serials.map(|it| (it, self.origins.get(&it).copied().unwrap_or(origin))).collect();
    }
}

/// The entity that waits, and the function in which it does.
pub fn run_of(program: &Program, world: &World, timer: &TimerState) -> Option<Run> {
    let pc = timer.callers.first().map_or(timer.pc, |caller| caller.0);
    Some((world.placed_id(timer.owner)?, program.site(pc.wrapping_sub(1))?.function))
}

fn hash_key(program: &Program, world: &World, entity: Handle, key: KeyId, hasher: &mut FxHasher) {
    let (types, ty) = (&program.schema.types, program.schema.keys[key].ty);
    if matches!(
        types[ty],
        Type::Text | Type::List(_) | Type::Map(..) | Type::Struct(_) | Type::Optional(_)
    ) {
        format!("{:?}", world.key_value(program, entity, key)).hash(hasher);
    } else {
        world.with_key(program, entity, key, |slots| slots[..types.size(ty)].hash(hasher));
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
