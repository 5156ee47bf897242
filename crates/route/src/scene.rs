//! A map's entities, and the part that each plays in movement. What they do is up to the library.

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::program::{InputId, PlacedId};
use tickwire_vm::runtime::{Handle, World};
use tickwire_vm::value::map_text::{read_float, read_vec3};
use tickwire_vm::value::{Value, matches_wildcard};

use crate::player::{Engine, Player};
use crate::solid::{Fill, Model, read_bsp};
use crate::space::{Bounds, Point, Pose};
use crate::{Geometry, Input};

/// A compiler makes these a part of the world.
const WORLD: &str = "worldspawn func_group func_detail func_detail_wall func_detail_fence";
/// Any other entity with brushes is solid.
const NOT_SOLID: &str = "trigger_* func_illusionary* func_detail* func_episodegate func_friction \
    func_monsterclip func_mortar_field func_*controls env_* game_* player_* info_* light*";
/// Nothing that is done to these can open a way.
const SCENERY: &str =
    "light* ambient_* info_* path_corner env_sprite env_glow trap_* misc_fireball";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Solid,
    Liquid(Fill),
    Ladder,
    Teleporter,
    Hurt {
        kills: bool,
    },
    /// Without `holds`, the player can walk against it.
    Push {
        velocity: Point,
        holds: bool,
    },
    Exit,
    Monster,
}

pub struct Entity {
    pub placed: PlacedId,
    pub handle: Handle,
    pub class: String,
    /// Whether the game's library lacks its class.
    pub is_foreign: bool,
    /// By their spellings, in lower case.
    keys: FxHashMap<String, String>,
    pub model: Option<Model>,
    /// From its `origin` to that of its model, which a `.map` draws in place.
    pub shift: Point,
    /// Its `origin` at the start.
    pub origin: Point,
    /// Its place among the bodies.
    pub body: Option<usize>,
    /// Whether it names an entity that matters.
    pub sends: bool,
    /// Whether a change to it might open a way.
    pub matters: bool,
}

/// An entity whose place or presence bears on movement.
pub struct Body {
    pub entity: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Touch,
    Press,
    Shoot,
    /// To be seen by a monster.
    Alert,
}

pub struct Action {
    pub entity: usize,
    pub verb: Verb,
    pub input: InputId,
    pub args: Vec<Value>,
    /// Whether it can open no way. It is only of interest whether it can be reached.
    pub is_idle: bool,
}

pub struct Scene {
    pub player: Player,
    pub world: Model,
    pub entities: Vec<Entity>,
    pub bodies: Vec<Body>,
    pub actions: Vec<Action>,
    /// Entities with an action for which there is no rule of movement, and its name.
    pub untried: Vec<(usize, String)>,
}

impl Entity {
    pub fn text(&self, key: &str) -> &str {
        self.keys.get(key).map_or("", String::as_str)
    }

    pub fn number(&self, key: &str) -> f64 {
        read_float(self.text(key).as_bytes()).value
    }

    pub fn vector(&self, key: &str) -> Point {
        read_vec3(self.text(key).as_bytes()).value.into()
    }

    pub fn name(&self) -> &str {
        self.text("targetname")
    }

    pub fn has_flag(&self, mask: i64) -> bool {
        self.number("spawnflags") as i64 & mask != 0
    }

    /// Whether its class fits one of several patterns.
    pub fn is(&self, patterns: &str) -> bool {
        let fits = |pattern: &str| matches_wildcard(pattern.as_bytes(), self.class.as_bytes());
        patterns.split_whitespace().any(fits)
    }

    /// The names that it fires or removes.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let is_link = |key: &str| key.contains("target") && key != "targetname" || key == "netname";
        let links = self.keys.iter().filter(move |(key, name)| is_link(key) && !name.is_empty());
        links.map(|(_, name)| name.as_str())
    }

    /// Where its model is, when it is in a pose.
    pub fn model_pose(&self, pose: Pose) -> Pose {
        Pose { origin: pose.origin + pose.turn(self.shift), ..pose }
    }

    /// Its box at the start.
    pub fn bounds(&self) -> Bounds {
        self.model
            .as_ref()
            .map_or_else(Bounds::default, |it| it.bounds)
            .moved(self.origin + self.shift)
    }

    /// The key for which a Quake door asks.
    pub fn lock(&self, engine: Engine) -> Option<&'static str> {
        let locks = [(8, "gold key"), (16, "silver key")].into_iter();
        let mut locks = locks.filter(|_| engine == Engine::Quake && self.class == "func_door");
        locks.find(|lock| self.has_flag(lock.0)).map(|lock| lock.1)
    }

    /// Such as `button t12 (#213)`. The number is the one that commands take.
    pub fn label(&self) -> String {
        let noun = match self.class.as_str() {
            "item_key1" => return "silver key".into(),
            "item_key2" => return "gold key".into(),
            "trigger_changelevel" => return format!("exit to {}", self.text("map")),
            "trigger_once" | "trigger_multiple" => "trigger",
            "func_door_secret" => "secret door",
            "func_plat" => "lift",
            class => class.strip_prefix("func_").unwrap_or(class),
        };
        let name = [self.name(), self.text("target")].into_iter().find(|name| !name.is_empty());
        let name = name.map(|name| format!(" {name}")).unwrap_or_default();
        format!("{noun}{name} (#{})", self.handle.id())
    }

    fn role(&self, engine: Engine) -> Option<Role> {
        let is_quake = engine == Engine::Quake;
        if self.is("monster_*") {
            return self.sends.then_some(Role::Monster);
        }
        self.model.as_ref()?;
        let liquids = [(-3.0, Fill::Water), (-4.0, Fill::Slime), (-5.0, Fill::Lava)];
        let liquid = liquids.into_iter().find(|it| !is_quake && it.0 == self.number("skin"));
        Some(match (self.class.as_str(), liquid) {
            ("func_water" | "func_door" | "func_illusionary", Some((_, fill))) => {
                Role::Liquid(fill)
            }
            ("func_ladder", _) if !is_quake => Role::Ladder,
            ("trigger_teleport", _) if is_quake || !self.has_flag(2) => Role::Teleporter,
            ("trigger_changelevel", _) if is_quake => Role::Exit,
            // GoldSrc deals half of it, twice a second.
            ("trigger_hurt", _) if self.number("dmg") > 0.0 && (is_quake || !self.has_flag(8)) => {
                Role::Hurt { kills: self.number("dmg") >= if is_quake { 100.0 } else { 200.0 } }
            }
            ("trigger_push", _) => self.push(is_quake)?,
            ("func_rotating", _) if self.has_flag(64) => return None,
            ("func_conveyor", _) if self.has_flag(2) => return None,
            ("func_tracktrain" | "func_pendulum", _) if self.has_flag(8) => return None,
            ("momentary_rot_button", _) if !self.has_flag(1) => return None,
            _ if self.is(NOT_SOLID) => return None,
            _ => Role::Solid,
        })
    }

    fn push(&self, is_quake: bool) -> Option<Role> {
        let (yaw, speed) = (self.number("angle"), self.number("speed"));
        let angles =
            if is_quake && yaw != 0.0 { Point([0.0, yaw, 0.0]) } else { self.vector("angles") };
        let direction = match angles.0 {
            [0.0, 0.0, 0.0] if is_quake => return None,
            [0.0, -1.0, 0.0] => Point::up(1.0),
            [0.0, -2.0, 0.0] => Point::up(-1.0),
            _ => Pose { origin: Point::ZERO, angles }.axes()[0],
        };
        let usual = if is_quake { 1000.0 } else { 100.0 };
        let speed = if speed == 0.0 { usual } else { speed } * if is_quake { 10.0 } else { 1.0 };
        let velocity = Point((direction * speed).0.map(|axis| axis.clamp(-2000.0, 2000.0)));
        // The libraries switch no push, so one that is off, or that may be, holds nobody.
        let is_lasting = !self.has_flag(1) && (is_quake || self.name().is_empty());
        let holds = is_lasting && (is_quake || speed > crate::player::SPEED);
        (is_quake || !self.has_flag(2)).then_some(Role::Push { velocity, holds })
    }
}

impl Scene {
    /// `world` has been loaded.
    pub fn read(input: &Input, world: &mut World) -> Result<Self, String> {
        let player = Player::new(input.engine, input.name);
        let (solid, mut entities) = read_entities(input, world, &player)?;
        let is_scenery = |entity: &Entity| entity.is(SCENERY);
        // A monster matters only for what it fires, so this takes two rounds.
        for round in 0..2 {
            let matters =
                |it: &&Entity| !is_scenery(it) && (round == 0 || it.sends || !it.is("monster_*"));
            let names = entities.iter().filter(matters).map(|it| it.name().to_owned());
            let names = FxHashSet::from_iter(names);
            for entity in &mut entities {
                let sends = entity.targets().any(|name| names.contains(name));
                entity.sends = sends;
            }
        }
        let (mut bodies, mut actions, mut untried) = (vec![], vec![], vec![]);
        for (index, entity) in entities.iter_mut().enumerate() {
            let role = entity.role(input.engine);
            entity.body = role.map(|_| bodies.len());
            bodies.extend(role.map(|role| Body { entity: index, role }));
            let acts = entity.sends
                || matches!(role, Some(Role::Solid | Role::Liquid(_)))
                || entity.is("item_key* trigger_changelevel");
            entity.matters = acts
                || role.is_some()
                || !entity.name().is_empty() && !is_scenery(entity) && !entity.is("monster_*");

            let (schema, mut seen) = (&input.program.schema, vec![]);
            for handler in schema.all_handlers(world.class_of(input.program, entity.handle)) {
                let Some(action) =
                    handler.action.as_ref().filter(|_| !seen.contains(&handler.input))
                else {
                    continue;
                };
                seen.push(handler.input);
                let verb = match schema.inputs[handler.input].name.as_str() {
                    // In Quake it is another name for a touch.
                    "Press" if input.engine == Engine::Quake => continue,
                    "Touch" => Verb::Touch,
                    "Press" | "Reverse" => Verb::Press,
                    "Damage" => Verb::Shoot,
                    "Alert" => Verb::Alert,
                    other => {
                        let mut events = vec![];
                        let mut driver = world.driver(input.program, &mut events);
                        if driver.allows(entity.handle, handler.input, &[]) != Ok(false) {
                            untried.push((index, other.to_owned()));
                        }
                        continue;
                    }
                };
                let choices = action.constants().unwrap_or_default().into_iter();
                let args = choices.filter_map(|values| values.into_iter().next()).collect();
                actions.push(Action {
                    entity: index,
                    verb,
                    input: handler.input,
                    args,
                    is_idle: !acts,
                });
            }
        }
        Ok(Self { player, world: solid, entities, bodies, actions, untried })
    }

    pub fn entity_of(&self, body: usize) -> &Entity {
        &self.entities[self.bodies[body].entity]
    }

    pub fn subject(&self, action: usize) -> &Entity {
        &self.entities[self.actions[action].entity]
    }

    pub fn start(&self) -> Option<Point> {
        let classes = ["info_player_start", "info_player_coop", "info_player_deathmatch"];
        let first = |class| self.entities.iter().find(|entity| entity.class == class);
        classes.into_iter().find_map(first).map(|start| start.origin + Point::up(1.0))
    }

    /// Where a teleporter puts the player's origin.
    pub fn destination(&self, teleporter: &Entity) -> Option<Point> {
        let name = Some(teleporter.text("target")).filter(|name| !name.is_empty())?;
        let place = self.entities.iter().find(|entity| entity.name() == name)?;
        let lift = match self.player.engine {
            Engine::Quake if place.class == "info_teleport_destination" => 27.0,
            Engine::Quake => 0.0,
            Engine::GoldSrc => 1.0 - self.player.size.low.z(),
        };
        Some(place.origin + Point::up(lift))
    }
}

/// The world's model, and the entities that exist on this skill.
fn read_entities(
    input: &Input,
    world: &World,
    player: &Player,
) -> Result<(Model, Vec<Entity>), String> {
    let compiled = match input.geometry {
        Geometry::Bsp(file) => read_bsp(file, input.engine)?,
        Geometry::Map(_) => vec![],
    };
    let (mut entities, mut of_world) = (vec![], vec![]);
    for (index, &placed) in input.entities.iter().enumerate() {
        let brushes = match input.geometry {
            Geometry::Map(all) => all.get(index).map_or(&[][..], Vec::as_slice),
            Geometry::Bsp(_) => &[],
        };
        let handle = world.placed(placed);
        if placed == PlacedId::WORLD {
            of_world.extend(brushes);
        }
        if placed == PlacedId::WORLD || !world.exists(handle) {
            continue;
        }
        let keys = world.keys_as_text(input.program, handle).into_iter();
        let mut entity = Entity {
            placed,
            handle,
            class: world.name_text(world.classname(input.program, handle)).to_string(),
            keys: keys.map(|(key, text)| (key.to_str().to_lowercase(), text.to_string())).collect(),
            is_foreign: input.program.schema.is_foreign(world.class_of(input.program, handle)),
            model: None,
            shift: Point::ZERO,
            origin: world.origin(handle).into(),
            body: None,
            sends: false,
            matters: false,
        };
        if entity.is(WORLD) && !brushes.is_empty() {
            of_world.extend(brushes);
            continue;
        }
        if let Some(model) = Model::of_brushes(brushes.iter(), false, player)? {
            entity.shift = (entity.vector("_mins") - model.bounds.low).rounded();
            entity.model = Some(model);
        } else if let Some(number) = entity.text("model").strip_prefix('*')
            && !compiled.is_empty()
        {
            let model = number.parse().ok().and_then(|number: usize| compiled.get(number));
            let mut model = model.cloned().ok_or_else(|| format!("it has no model `*{number}`"))?;
            model.bounds = Bounds { low: entity.vector("_mins"), high: entity.vector("_maxs") };
            entity.model = Some(model);
        }
        entities.push(entity);
    }
    let drawn = Model::of_brushes(of_world.into_iter(), true, player)?;
    Ok((compiled.into_iter().next().or(drawn).ok_or("its world has no brushes")?, entities))
}
