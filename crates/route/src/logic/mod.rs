//! Runs the map's own logic: does an action, lets time pass until all is still, and notes what moved.

mod marks;
mod tracks;

use std::rc::Rc;

use rustc_hash::FxHashSet;
use tickwire_vm::program::{FnId, InputId, KeyId, Program};
use tickwire_vm::runtime::{Call, Handle, Target, World};
use tickwire_vm::value::Value;
use tickwire_vm::value::Vec3;
pub use tracks::{ABSENT, AWAKE, Poses, Track, each_pose};

use crate::player::Engine;
use crate::scene::{Role, Scene};
use crate::space::{Point, Pose};
use marks::{Marker, REMOVED};

/// What still moves after this many seconds is taken to go on for ever.
const LONGEST: u64 = 180;
/// By this second, all else is taken to have come to rest.
const SETTLING: u64 = 60;
/// How often movers are looked at in a second. None pauses for less.
const LOOKS: u64 = 10;
/// The most seconds between two actions that are done in a hurry.
const HURRY: u64 = 5;

/// Where a body is, unless it is gone or switched off.
pub type Sighting = Option<Pose>;

#[derive(Clone, Copy)]
pub struct Move {
    pub body: usize,
    pub from: Sighting,
    pub to: Sighting,
}

/// What never comes to rest, such as a train on a ring.
#[derive(Default)]
pub struct Restless {
    entities: FxHashSet<Handle>,
    /// Those that always have a timer. If one has none, the rest may have stopped too.
    clocks: Vec<Handle>,
    pub moves: Vec<Move>,
}

/// The logic at rest.
#[derive(Clone)]
pub struct Play {
    world: World,
    pub sightings: Vec<Sighting>,
    /// A digest of each entity's state, and last of the flags.
    pub marks: Vec<u64>,
    pub restless: Rc<Restless>,
}

/// What came of one action, or of several.
#[derive(Default)]
pub struct Effect {
    pub moves: Vec<Move>,
    /// Each mark that is not as it was, with its old value.
    pub changed: Vec<(usize, u64)>,
    pub spends_key: bool,
    /// The map that the level has asked for.
    pub exit: Option<String>,
    /// Each action that was allowed, and the ticks that passed after it.
    pub done: Vec<(usize, u64)>,
}

/// How to see where a body is.
struct Probe {
    handle: Handle,
    angles: Option<KeyId>,
    solidity: Option<KeyId>,
    /// A teleporter is there while this action is allowed, and this function holds.
    touch: Option<InputId>,
    is_unlocked: Option<FnId>,
}

pub struct Logic<'a> {
    program: &'a Program,
    scene: &'a Scene,
    probes: Vec<Probe>,
    marker: Marker,
    next_map: Option<KeyId>,
    /// The bodies that are looked at while time passes. The rest are looked at afterwards.
    lively: Vec<usize>,
}

impl<'a> Logic<'a> {
    pub fn new(program: &'a Program, scene: &'a Scene, world: &World) -> Self {
        let schema = &program.schema;
        let key = |handle, name: &str| {
            let keys = &schema.classes[world.class_of(program, handle)].keys;
            keys.iter().copied().rfind(|&key| schema.keys[key].name == name)
        };
        let probes = scene.bodies.iter().map(|body| {
            let entity = &scene.entities[body.entity];
            let (handle, class) = (entity.handle, world.class_of(program, entity.handle));
            let is_teleporter = body.role == Role::Teleporter;
            let can_switch = entity.is(
                "func_door* func_train func_wall_toggle func_breakable func_rot_button trigger_hurt",
            );
            let mut inputs = schema.all_handlers(class).map(|handler| handler.input);
            let methods = schema.lineage(class).flat_map(|class| &schema.classes[class].methods);
            Probe {
                handle,
                angles: key(handle, "angles").filter(|_| {
                    scene.player.engine == Engine::GoldSrc
                        && entity.is("func_door_rotating func_rot_button func_rotating")
                }),
                solidity: key(handle, "solidity")
                    .filter(|_| can_switch && !matches!(body.role, Role::Liquid(_))),
                touch: inputs.find(|&input| is_teleporter && schema.inputs[input].name == "Touch"),
                is_unlocked: methods.map(|method| method.1).find(|&function| {
                    is_teleporter && schema.functions[function].name.ends_with(".is_unlocked")
                }),
            }
        });
        let is_lively = |&body: &usize| scene.bodies[body].role != Role::Monster;
        Self {
            program,
            scene,
            probes: probes.collect(),
            marker: Marker::new(program, scene, world),
            next_map: key(Handle::WORLD, "next_map"),
            lively: (0..scene.bodies.len()).filter(is_lively).collect(),
        }
    }

    /// Lets a world that has just been loaded come to rest.
    pub fn start(&self, mut world: World) -> (Play, Effect) {
        let sightings = self.probes.iter().map(|probe| self.sight(&mut world, probe)).collect();
        let mut play = Play { world, sightings, marks: vec![], restless: Rc::default() };
        let mut effect = Effect::default();
        self.settle(&mut play, &mut effect);
        play.marks = self.marks(&play);
        (play, effect)
    }

    pub fn allows(&self, play: &mut Play, action: usize) -> bool {
        let (entity, action) = (self.scene.subject(action).handle, &self.scene.actions[action]);
        play.world.driver(self.program, &mut vec![]).allows(entity, action.input, &action.args)
            == Ok(true)
    }

    /// Does each action as soon as what the last has started stands still, and then waits.
    pub fn act(&self, play: &mut Play, actions: &[usize]) -> Effect {
        let (mut effect, keys) =
            (Effect::default(), self.marker.keys_held(self.program, &play.world));
        for (at, &index) in actions.iter().enumerate() {
            if self.allows(play, index) {
                let (entity, action) = (self.scene.subject(index), &self.scene.actions[index]);
                let mut events = vec![];
                let mut driver = play.world.driver(self.program, &mut events);
                _ = driver.act(entity.handle, action.input, &action.args);
                effect.done.push((index, 0));
                if at + 1 < actions.len() {
                    self.hurry(play, &mut effect);
                }
            }
        }
        if !effect.done.is_empty() {
            self.settle(play, &mut effect);
            let marks = self.marks(play);
            let old = std::mem::replace(&mut play.marks, marks).into_iter().enumerate();
            effect.changed = old.filter(|&(at, mark)| mark != play.marks[at]).collect();
            effect.spends_key = keys & !self.marker.keys_held(self.program, &play.world) != 0;
        }
        effect
    }

    /// An action, as `do` takes it.
    pub fn command(&self, action: usize) -> String {
        let (entity, action) = (self.scene.subject(action).handle, &self.scene.actions[action]);
        let args = Vec::from_iter(action.args.iter().map(|arg| arg.quoted().to_string()));
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        format!("#{}.{}{args}", entity.id(), self.program.schema.inputs[action.input].name)
    }

    /// Fires an entity, whether or not a player could.
    fn force(&self, play: &mut Play, entity: Handle) -> Effect {
        let (mut effect, mut events) = (Effect::default(), vec![]);
        let (toggle, player) = ([Value::from("Toggle")], play.world.player(self.program));
        let mut driver = play.world.driver(self.program, &mut events);
        _ = driver.fire(Target::Entity(entity), InputId::USE, &toggle, player);
        self.settle(play, &mut effect);
        effect
    }

    pub fn is_removed(play: &Play, entity: usize) -> bool {
        play.marks[entity] == REMOVED
    }

    pub fn is_restless(&self, play: &Play, body: usize) -> bool {
        play.restless.entities.contains(&self.probes[body].handle)
    }

    pub fn is_awake(&self, play: &Play, body: usize) -> bool {
        let handle = self.probes[body].handle;
        self.scene.bodies[body].role == Role::Monster
            && play.world.exists(handle)
            && play.world.state_path(self.program, handle).ends_with("Awake")
    }

    pub fn now(play: &Play) -> i64 {
        play.world.now()
    }

    fn marks(&self, play: &Play) -> Vec<u64> {
        self.marker.read(self.program, self.scene, play)
    }

    fn sight(&self, world: &mut World, probe: &Probe) -> Sighting {
        let (program, handle) = (self.program, probe.handle);
        if !world.exists(handle)
            || probe
                .solidity
                .is_some_and(|key| world.with_key(program, handle, key, |it| it[0] == 0))
        {
            return None;
        }
        if let Some(touch) = probe.touch {
            let mut events = vec![];
            let (mut driver, roles) = (world.driver(program, &mut events), [handle; 3]);
            let is_open = |function| driver.holds(Call { function, roles, args: &[] }) == Ok(true);
            if !probe.is_unlocked.is_none_or(is_open)
                || driver.allows(handle, touch, &[]) != Ok(true)
            {
                return None;
            }
        }
        let angles = probe.angles.map(|key| world.with_key(program, handle, key, Vec3::from_slots));
        Some(Pose {
            origin: world.origin(handle).into(),
            angles: angles.map_or(Point::ZERO, Point::from),
        })
    }

    fn look(&self, play: &mut Play, bodies: impl Iterator<Item = usize>, moves: &mut Vec<Move>) {
        for body in bodies {
            let to = self.sight(&mut play.world, &self.probes[body]);
            let from = std::mem::replace(&mut play.sightings[body], to);
            if from != to && !self.is_restless(play, body) {
                moves.push(Move { body, from, to });
            }
        }
    }

    fn pass_time(&self, play: &mut Play, effect: &mut Effect) {
        let ticks = (u64::from(self.program.schema.tickrate) / LOOKS).max(1);
        self.look(play, self.lively.iter().copied(), &mut effect.moves);
        play.world.driver(self.program, &mut vec![]).tick(ticks);
        if let Some(last) = effect.done.last_mut() {
            last.1 += ticks;
        }
    }

    fn hurry(&self, play: &mut Play, effect: &mut Effect) {
        let soon = i64::from(self.program.schema.tickrate) / LOOKS as i64;
        for _ in 0..HURRY * LOOKS {
            self.pass_time(play, effect);
            let mut timers =
                play.world.timers().filter(|it| it.left.is_some_and(|left| left <= soon));
            if timers.all(|timer| play.restless.entities.contains(&timer.owner)) {
                break;
            }
        }
    }

    fn settle(&self, play: &mut Play, effect: &mut Effect) {
        // What has gone on since `SETTLING`: from which move, with which marks, and whose timers.
        let mut late = None::<(usize, Vec<u64>, Restless)>;
        for look in 0..=LONGEST * LOOKS {
            // Listing the timers costs more than the ticks do.
            let period = if look < SETTLING * LOOKS { LOOKS / 2 } else { 2 * LOOKS + 1 };
            if look % period == 0 || play.world.is_idle() {
                effect.exit = self.take_exit(play);
                let timers = play.world.timers().filter(|timer| timer.left.is_some());
                let owners = Vec::from_iter(timers.map(|timer| timer.owner));
                if !play.restless.clocks.iter().all(|clock| owners.contains(clock)) {
                    play.restless = Rc::default();
                }
                let is_known = |owner| play.restless.entities.contains(owner);
                if effect.exit.is_some() || owners.iter().all(is_known) {
                    late = None;
                    break;
                }
                if look >= SETTLING * LOOKS {
                    let marks = self.marks(play);
                    let (_, first, found) = late.get_or_insert_with(|| {
                        let found = Restless { clocks: owners.clone(), ..Restless::default() };
                        (effect.moves.len(), marks.clone(), found)
                    });
                    let entities = self.scene.entities.iter().zip(first.iter().zip(&marks));
                    found
                        .entities
                        .extend(entities.filter(|(_, it)| it.0 != it.1).map(|it| it.0.handle));
                    found.clocks.retain(|clock| owners.contains(clock));
                    found.entities.extend(owners);
                }
            }
            self.pass_time(play, effect);
        }
        self.look(play, 0..self.probes.len(), &mut effect.moves);
        if let Some((first_move, _, mut found)) = late {
            found.moves = [&play.restless.moves[..], &effect.moves[first_move..]].concat();
            found.entities.extend(found.moves.iter().map(|it| self.probes[it.body].handle));
            found.entities.extend(&play.restless.entities);
            play.restless = Rc::new(found);
        }
    }

    /// The level plays on as if it had not asked, so that other exits can be found too.
    fn take_exit(&self, play: &mut Play) -> Option<String> {
        let key = self.next_map?;
        let Value::Text(map) = play.world.key_value(self.program, Handle::WORLD, key) else {
            return None;
        };
        if map.as_bytes().is_empty() {
            return None;
        }
        _ = play.world.driver(self.program, &mut vec![]).set_key(Handle::WORLD, key, &"".into());
        Some(map.to_string())
    }
}
