//! Loads the level once, to see what its opening handlers store.

use rustc_hash::FxHashMap;

use crate::compile::Level;
use crate::flow::{Loaded, Object, Stored};
use crate::limits::Limits;
use crate::program::{FnKind, HostId, Pc, Program};
use crate::runtime::{Draw, Event, EventKind, Handle, Observer, World};
use crate::value::Value;

/// Gives nothing unless every load goes this way, without a fault, and among placed entities only.
pub fn record(level: &Level, limits: &Limits) -> Option<Loaded> {
    let (program, loaded) = (&level.program, Loaded::new(level.code()));
    if !loaded.is_replaced.contains(&true) {
        return None;
    }
    let mut recorder = Recorder { program, loaded: Some(loaded), objects: None, changes: vec![] };
    let mut world = World::new(program, 0, limits.clone());
    world.driver(program, &mut recorder).load();
    recorder.loaded
}

struct Recorder<'a> {
    program: &'a Program,
    loaded: Option<Loaded>,
    /// By handle.
    objects: Option<FxHashMap<u64, Object>>,
    /// What the last instruction has changed. An event shows only the start of a long value.
    changes: Vec<(Handle, String)>,
}

impl Recorder<'_> {
    fn note(&mut self, world: &World, entity: Handle, name: &str) -> Option<()> {
        let (program, schema, loaded) = (self.program, &self.program.schema, self.loaded.as_mut()?);
        let mut frames = world.running(program);
        let handler = frames.find(|frame| schema.functions[frame.function].kind != FnKind::Plain);
        let Some(handler) = handler.filter(|it| loaded.is_replaced[it.function.index()]) else {
            return Some(());
        };
        let objects = self.objects.get_or_insert_with(|| {
            world.all_placed().map(|(id, entity)| (entity.0, id.into())).collect()
        });
        let (writer, owner) = (*objects.get(&handler.this.0)?, *objects.get(&entity.0)?);
        // A level's flag may have the name of a library's.
        let keys = &schema.classes[world.class_of(program, entity)].keys;
        for &key in keys.iter().filter(|&&key| schema.keys[key].name == name) {
            let (value, mut entities) = (world.key_value(program, entity, key), vec![]);
            find_entities(&value, objects, &mut entities)?;
            let stores = loaded.stores.entry((writer, handler.function)).or_default();
            stores.push(Stored { owner, key, value, entities });
        }
        Some(())
    }
}

/// Fails at a reference to a flag, which is known only by its name.
fn find_entities(
    value: &Value,
    objects: &FxHashMap<u64, Object>,
    found: &mut Vec<Object>,
) -> Option<()> {
    let mut inside = |part| find_entities(part, objects, found);
    match value {
        Value::Entity(entity) => objects.get(&entity.handle).map(|&object| found.push(object)),
        Value::Flag(_) => None,
        Value::Struct { fields, .. } => fields.iter().try_for_each(|field| inside(&field.1)),
        Value::List(items) => items.iter().try_for_each(inside),
        Value::Map(pairs) => pairs.iter().try_for_each(|pair| inside(&pair.0).and(inside(&pair.1))),
        // A shape, a number, a text or `none` holds no entity.
        _ => Some(()),
    }
}

impl Observer for Recorder<'_> {
    fn is_tracing(&self) -> bool {
        true
    }

    fn wants_every_store(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        match event.kind {
            EventKind::Set { entity, key, .. } => self.changes.push((Handle(entity.handle), key)),
            EventKind::Spawn { .. } | EventKind::Fault { .. } => self.loaded = None,
            _ => {}
        }
    }

    fn should_pause(&mut self, world: &World, _: Pc) -> bool {
        for (entity, key) in std::mem::take(&mut self.changes) {
            if self.note(world, entity, &key).is_none() {
                self.loaded = None;
            }
        }
        self.loaded.is_none()
    }

    fn answers(&self, _: HostId) -> bool {
        true
    }

    fn answer(&mut self, _: &World, _: HostId, _: Vec<Value>, _: bool) -> Option<Value> {
        self.loaded = None;
        None
    }

    fn draw(&mut self, _: &World, _: Draw) -> Option<Value> {
        self.loaded = None;
        None
    }
}
