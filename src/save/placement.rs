//! Where the source puts the entities that it attaches to a parent. Set-up derives a child's origin
//! from its offset, or its offset from its origin, so no single first value says where it starts.

use rustc_hash::FxHashMap;

use crate::id::enumerate;
use crate::limits::Limits;
use crate::program::{FnId, PlacedId, Program};
use crate::runtime::vm::Task;
use crate::runtime::{Handle, World};
use crate::value::Vec3;

#[derive(Clone, Copy)]
pub struct Placement {
    pub origin: Vec3,
    pub offset: Vec3,
}

/// The first placements of the placed entities that have, in `world`, the parent that they start
/// with.
pub fn first_placements(program: &Program, world: &World) -> FxHashMap<Handle, Placement> {
    let parent = |world: &World, child| {
        Some(world.entities.extra(world.entities.get(child)?.handle).parent)
            .filter(|&parent| world.entities.exists(parent))
    };
    if world.placed.iter().all(|&entity| parent(world, entity).is_none()) {
        return FxHashMap::default();
    }
    let fresh = set_up(program, world.limits.clone());
    let counterparts: FxHashMap<_, _> = fresh.placed.iter().zip(&world.placed).collect();
    let placement = |(&first, &child): (&Handle, &Handle)| {
        let first_parent = **counterparts.get(&parent(&fresh, first)?)?;
        let (origin, offset) = (fresh.origin(first), fresh.entities.extra(first).offset);
        (parent(world, child)? == first_parent).then_some((child, Placement { origin, offset }))
    };
    fresh.placed.iter().zip(&world.placed).filter_map(placement).collect()
}

/// The level as it is just before its first `OnSpawn`.
fn set_up(program: &Program, limits: Limits) -> World {
    let (schema, mut world) = (&program.schema, World::new(program, 0, limits));
    let call = |entity, step: FnId| Task::CallOn { entity, pc: program.entry(step) };
    let run = |world: &mut World, tasks: Vec<Task>| {
        world.begin(tasks.into_iter().rev());
        world.run(program, &mut vec![]);
    };
    let mut creations = vec![Task::Place { placed: PlacedId::WORLD, is_asked: true }];
    creations.extend(schema.early_setup.iter().map(|&step| call(Handle::WORLD, step)));
    let others = enumerate(&schema.placed).skip(1);
    creations.extend(others.map(|(placed, _)| Task::Place { placed, is_asked: false }));
    run(&mut world, creations);

    let all = world.placed.iter().zip(&schema.placed);
    let steps =
        all.flat_map(|(&entity, placed)| placed.setup.iter().map(move |&step| call(entity, step)));
    let steps = steps.collect();
    run(&mut world, steps);
    world
}
