//! Digests of entities, which tell an action that changes something for good from one that does not.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use tickwire_vm::program::{Home, KeyId, Program};
use tickwire_vm::runtime::{Handle, World};
use tickwire_vm::value::Type;

use super::Play;
use crate::scene::Scene;

pub const REMOVED: u64 = 1;
const RESTLESS: u64 = 2;

/// Of the many keys that every entity has, those that logic reads.
const COMMON_KEYS: [&str; 6] =
    ["spawnflags", "solidity", "health", "target", "frame", "takedamage"];

pub struct Marker {
    /// By entity, the slots to read.
    slots: Vec<Vec<usize>>,
    /// The flags but for tallies, and those among them that are sets, such as the keys held.
    flags: Vec<KeyId>,
    sets: Vec<KeyId>,
}

impl Marker {
    pub fn new(program: &Program, scene: &Scene, world: &World) -> Self {
        let schema = &program.schema;
        let slot = |&key: &KeyId| {
            let key = &schema.keys[key];
            let is_plain = matches!(
                schema.types[key.ty],
                Type::Bool
                    | Type::Int
                    | Type::Float
                    | Type::Enum(_)
                    | Type::Bits(_)
                    | Type::Target(_)
            );
            let is_read =
                schema.classes[key.class].name != "Base" || COMMON_KEYS.contains(&&*key.name);
            let Home::Slot(at) = key.home else { return None };
            (is_plain && is_read).then_some(at as usize)
        };
        let slots = scene.entities.iter().map(|entity| {
            schema.classes[world.class_of(program, entity.handle)]
                .keys
                .iter()
                .filter_map(slot)
                .collect()
        });
        let flags = |is_wanted: fn(&Type) -> bool| {
            let keys = schema.world_keys().filter(|(_, key)| key.role.carries_over());
            keys.filter(|(_, key)| is_wanted(&schema.types[key.ty])).map(|(id, _)| id).collect()
        };
        Self {
            slots: slots.collect(),
            flags: flags(|ty| matches!(ty, Type::Bool | Type::Bits(_) | Type::Map(..))),
            sets: flags(|ty| matches!(ty, Type::Bits(_))),
        }
    }

    pub fn keys_held(&self, program: &Program, world: &World) -> u64 {
        let read = |&key: &KeyId| world.with_key(program, Handle::WORLD, key, |slots| slots[0]);
        self.sets.iter().map(read).fold(0, |all, set| all << 8 ^ set)
    }

    pub fn read(&self, program: &Program, scene: &Scene, play: &Play) -> Vec<u64> {
        let world = &play.world;
        let entities = scene.entities.iter().zip(&self.slots).map(|(entity, watched)| {
            if !world.exists(entity.handle) {
                return if entity.matters { REMOVED } else { 0 };
            }
            if !entity.matters {
                return 0;
            }
            if play.restless.entities.contains(&entity.handle) {
                return RESTLESS;
            }
            let mut digest = FxHasher::default();
            world.vtable(entity.handle).0.hash(&mut digest);
            world.with_key(program, entity.handle, KeyId::ORIGIN, |slots| {
                watched.iter().for_each(|&at| slots[at].hash(&mut digest));
            });
            let pose = entity.body.and_then(|body| play.sightings[body]);
            pose.map(|it| [it.origin, it.angles].map(|it| it.rounded().0.map(f64::to_bits)))
                .hash(&mut digest);
            digest.finish()
        });
        let mut flags = FxHasher::default();
        for &key in &self.flags {
            world.key_value(program, Handle::WORLD, key).to_string().hash(&mut flags);
        }
        entities.chain([flags.finish()]).collect()
    }
}
