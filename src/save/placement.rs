//! Where the source puts the entities that it attaches to a parent. Set-up derives a child's origin
//! from its offset, or its offset from its origin, so no single first value says where it starts.

use rustc_hash::FxHashMap;

use crate::id::enumerate;
use crate::limits::Limits;
use crate::program::{FnId, LevelId, PlacedId, Program};
use crate::runtime::{Handle, Observer, Task, World};
use crate::value::Vec3;

#[derive(Clone, Copy)]
pub struct Placement {
    pub origin: Vec3,
    pub offset: Vec3,
}

/// The first placements of the placed entities that have, in `world`, the parent that they start
/// with.
pub fn first_placements(program: &Program, world: &World) -> FxHashMap<Handle, Placement> {
    if world.all_placed().all(|(_, entity)| world.parent(entity).is_none()) {
        return FxHashMap::default();
    }
    let fresh = set_up(program, world.level(program), world.limits().clone(), &mut vec![]);
    let pairs = || fresh.all_placed().map(|(id, first)| (first, world.placed(id)));
    let counterparts: FxHashMap<_, _> = pairs().collect();
    let placement = |(first, child)| {
        let first_parent = *counterparts.get(&fresh.parent(first)?)?;
        let (origin, offset) = (fresh.origin(first), fresh.offset(first));
        (world.parent(child)? == first_parent).then_some((child, Placement { origin, offset }))
    };
    pairs().filter_map(placement).collect()
}

/// The level as it is just before its first `OnSpawn`.
pub fn set_up(
    program: &Program,
    level: Option<LevelId>,
    limits: Limits,
    observer: &mut dyn Observer,
) -> World {
    let schema = &program.schema;
    let mut world = World::new(program, 0, limits);
    let call = |entity, step: FnId| Task::CallOn { entity, pc: program.entry(step) };
    let is_here = |step: &&FnId| schema.has_function(level, **step);
    let mut builder = world.builder(program);
    builder.run(vec![Task::Place { placed: PlacedId::WORLD, is_asked: true }], &mut vec![]);
    // It stores only a number, which takes no room.
    _ = builder.set_level(level);
    let early = schema.early_setup.iter().filter(is_here);
    let mut creations: Vec<_> = early.map(|&step| call(Handle::WORLD, step)).collect();
    let others = enumerate(&schema.placed).skip(1);
    creations.extend(others.map(|(placed, _)| Task::Place { placed, is_asked: false }));
    world.builder(program).run(creations, observer);

    let steps = world.all_placed().flat_map(|(placed, entity)| {
        schema.placed[placed].setup.iter().filter(is_here).map(move |&step| call(entity, step))
    });
    let steps = steps.collect();
    world.builder(program).run(steps, observer);
    world
}
