//! Whether a key has the value that its first value gives. One that play has not written may still
//! lack it: it was drawn by chance, or computed from what has changed, or moved with a parent.

use rustc_hash::{FxHashMap, FxHashSet};

use super::datum::Datum;
use super::encode::Encoder;
use crate::program::{FnId, FnKind, Home, KeyId, LevelId, PlacedId, Program, Schema};
use crate::runtime::{BYTES_PER_STEP, Call, Collector, Handle, World};
use crate::value::{ClassId, Value};

/// The steps that set up an entity, in order.
pub fn setup(
    schema: &Schema,
    level: Option<LevelId>,
    class: ClassId,
    placed: Option<PlacedId>,
) -> impl Iterator<Item = FnId> {
    let early = if placed == Some(PlacedId::WORLD) { &schema.early_setup[..] } else { &[] };
    let steps = placed.map_or(&schema.classes[class].setup, |placed| &schema.placed[placed].setup);
    early.iter().chain(steps).copied().filter(move |&step| schema.has_function(level, step))
}

/// The key whose first value a step of set-up computes.
pub fn computed_key(schema: &Schema, step: FnId) -> Option<KeyId> {
    if let FnKind::Setup(key) = schema.functions[step].kind { key } else { None }
}

/// An entity's constant first values. A later one overrides an earlier.
pub fn constants(
    schema: &Schema,
    class: ClassId,
    placed: Option<PlacedId>,
) -> impl Iterator<Item = &(KeyId, Value)> {
    let own = placed.map_or(&[][..], |placed| &schema.placed[placed].constants);
    schema.classes[class].constants.iter().chain(own)
}

/// Compares keys with constants, in a copy of the world that it can put the constants into.
pub struct Comparer<'a> {
    program: &'a Program,
    world: World,
    encoder: Encoder<'a>,
    /// By where the constant lies in the program, and its key.
    firsts: FxHashMap<(*const Value, KeyId), Option<Datum>>,
}

impl<'a> Comparer<'a> {
    pub fn new(program: &'a Program, world: &World, encoder: Encoder<'a>) -> Self {
        Self { program, world: world.clone(), encoder, firsts: FxHashMap::default() }
    }

    /// Without a constant, a key starts as zero.
    pub fn has(&mut self, entity: Handle, key: KeyId, constant: Option<&'a Value>) -> bool {
        let Self { program, world, encoder, firsts } = self;
        let (ty, constant) = (program.schema.keys[key].ty, constant.unwrap_or(&Value::None));
        let first = firsts.entry((constant, key)).or_insert_with(|| {
            let mut slots = vec![];
            world.builder(program).value(ty, constant, &mut slots).ok()?;
            Some(encoder.value(world, ty, &slots))
        });
        let now = world.with_key(program, entity, key, |slots| encoder.value(world, ty, slots));
        first.as_ref() == Some(&now)
    }
}

/// The keys whose first value, computed again now, has no effect and changes nothing.
pub fn still_as_computed(
    program: &Program,
    world: &World,
    placed: &FxHashMap<Handle, PlacedId>,
) -> FxHashSet<(Handle, Home)> {
    let schema = &program.schema;
    let mut untouched = FxHashSet::default();
    let mut trial: Option<Trial> = None;
    for entity in world.handles() {
        for step in setup(
            schema,
            world.level(program),
            world.class_of(program, entity),
            placed.get(&entity).copied(),
        ) {
            let Some(key) = computed_key(schema, step) else { continue };
            let trial = trial.get_or_insert_with(|| Trial { world: world.clone(), steps: 0 });
            if trial.gives_the_same(program, entity, step, key) {
                untouched.insert((entity, schema.keys[key].home));
            }
        }
    }
    untouched
}

/// A copy of the world for code to run in. All of it together gets one tick's budget.
struct Trial {
    world: World,
    steps: i64,
}

impl Trial {
    fn gives_the_same(&mut self, program: &Program, this: Handle, step: FnId, key: KeyId) -> bool {
        let (world, types, ty) =
            (&mut self.world, &program.schema.types, program.schema.keys[key].ty);
        let budget = i64::from(world.limits().steps_per_tick);
        if self.steps > budget || !world.exists(this) {
            return false;
        }
        let read =
            |world: &World| world.with_key(program, this, key, |s| s[..types.size(ty)].to_vec());
        let (old, traces) = (read(world), quiet_effects(world));
        world.builder(program).retain(ty, &old);
        let mut watcher = Collector::tracing();
        let mut driver = world.driver(program, &mut watcher);
        let is_begun =
            driver.evaluate(Call { function: step, roles: [this; 3], args: &[] }).is_ok();
        self.steps += driver.steps();
        let mut work = 0;
        let is_same = world.equal(program, ty, &old, &read(world), &mut work);
        self.steps += (work / BYTES_PER_STEP) as i64;
        let has_effect = !watcher.events.is_empty() || quiet_effects(world) != traces;
        // Later first values may read it.
        let is_put_back = is_same || world.builder(program).store(this, key, &old).is_ok();
        is_begun && is_same && is_put_back && !has_effect
    }
}

/// What code can change without an event.
fn quiet_effects(world: &World) -> impl PartialEq + use<> {
    (world.counters(), world.draws().len())
}
