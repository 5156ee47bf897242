//! Space against brute force, and the cases that a designer would try by hand.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::OverlapKind::{Enter, Exit, Stay};
use super::overlaps::TooManyContacts;
use super::ray::{Hit, Ray};
use super::*;
use crate::value::seeded;

const TRIGGER: Role = Role { is_trigger: true, is_solid: false, wants_stays: false };
const SOLID: Role = Role { is_trigger: false, is_solid: true, wants_stays: false };

type Told = (OverlapKind, u64, u64);

fn ball(radius: f64) -> Option<Shape> {
    Some(Shape::Sphere { radius })
}

fn cube(half: f64) -> Option<Shape> {
    Some(Shape::Box { mins: Vec3::splat(-half), maxs: Vec3::splat(half) })
}

fn at(x: f64) -> Vec3 {
    Vec3::new(x, 0.0, 0.0)
}

fn deliver(space: &mut Space, events: &[Overlap]) -> Vec<Told> {
    events.iter().filter(|e| space.claim(e)).map(|e| (e.kind, e.receiver, e.other)).collect()
}

fn update(space: &mut Space) -> Vec<Overlap> {
    let mut events = vec![];
    space.update(usize::MAX, &mut events).unwrap();
    events
}

fn tick(space: &mut Space) -> Vec<Told> {
    let events = update(space);
    deliver(space, &events)
}

fn remove(space: &mut Space, handle: u64) -> Vec<Told> {
    let mut events = vec![];
    space.remove(handle, &mut events);
    deliver(space, &events)
}

fn touching_pair() -> Space {
    let mut space = Space::default();
    space.set(1, cube(1.0), at(0.0), TRIGGER);
    space.set(2, ball(0.5), at(1.5), SOLID);
    space
}

#[test]
fn shapes_that_just_touch_overlap() {
    let overlap = |a: Option<Shape>, b: Option<Shape>, origin| {
        Volume::new(a.unwrap(), at(0.0)).overlaps(&Volume::new(b.unwrap(), origin))
    };
    for (a, b) in [(ball(1.0), ball(2.0)), (cube(1.0), ball(2.0)), (cube(1.0), cube(2.0))] {
        assert!(overlap(a, b, at(3.0)) && overlap(b, a, at(-3.0)));
        assert!(!overlap(a, b, at(3.000001)));
    }
    assert!(overlap(cube(1.0), ball(5.0), Vec3::new(4.0, 5.0, 0.0)));
    assert!(!overlap(cube(1.0), ball(5.0), Vec3::new(5.0, 5.0, 0.0)));
    assert!(!overlap(ball(1e200), ball(1e200), at(1e300)));
}

#[test]
fn a_removal_gives_exits_only_to_those_that_had_their_enter() {
    let mut space = touching_pair();
    let events = update(&mut space);
    assert_eq!(deliver(&mut space, &events[..1]), [(Enter, 1, 2)]);
    assert_eq!(remove(&mut space, 2), [(Exit, 1, 2)]);
    assert_eq!(deliver(&mut space, &events[1..]), []);
    assert_eq!(tick(&mut space), []);
    assert!(space.is_idle());
}

#[test]
fn a_removal_brings_a_pending_exit_forward() {
    let mut space = touching_pair();
    tick(&mut space);
    space.moved(2, at(9.0));
    let events = update(&mut space);
    assert_eq!(deliver(&mut space, &events[..1]), [(Exit, 1, 2)]);
    assert_eq!(remove(&mut space, 2), [(Exit, 2, 1)]);
    assert_eq!(deliver(&mut space, &events[1..]), []);
}

#[test]
fn past_the_limit_nothing_enters_until_there_is_room() {
    let mut space = touching_pair();
    space.set(3, ball(1.0), at(0.0), SOLID);
    let mut events = vec![];
    assert_eq!((space.update(1, &mut events), events.len()), (Err(TooManyContacts), 0));
    remove(&mut space, 3);
    assert_eq!(space.update(1, &mut events), Ok(()));
    assert_eq!(deliver(&mut space, &events), [(Enter, 1, 2), (Enter, 2, 1)]);
}

#[test]
fn bodies_that_are_near_more_often_than_the_limit_still_find_their_overlaps() {
    let mut space = Space::default();
    // The boxes around these spheres all meet, but the spheres do not.
    let corner = Vec3::splat(1.9);
    for id in 1..=100 {
        space.set(id, ball(1.0), at(0.0), TRIGGER);
        space.set(100 + id, ball(1.0), corner, SOLID);
    }
    space.set(201, ball(1.0), at(50.0), TRIGGER);
    space.set(202, ball(1.0), at(51.0), SOLID);
    let mut events = vec![];
    space.update(1, &mut events).unwrap();
    assert_eq!(deliver(&mut space, &events), [(Enter, 201, 202), (Enter, 202, 201)]);
    space.moved(200, at(1.0));
    assert_eq!(tick(&mut space).len(), 200);
}

#[test]
fn a_crowd_at_one_point_enters_a_huge_trigger() {
    let mut space = Space::default();
    (1..=5000).for_each(|handle| space.set(handle, ball(0.5), at(7.0), SOLID));
    assert_eq!(tick(&mut space), []);
    space.set(0, cube(1e300), at(0.0), TRIGGER);
    assert_eq!(tick(&mut space).len(), 10_000);
    assert!(space.is_idle());
}

#[test]
fn a_trigger_that_moves_at_last_finds_each_body_where_it_is_now() {
    let mut space = Space::default();
    space.set(1, ball(1.0), at(-100.0), TRIGGER);
    space.set(2, ball(1.0), at(0.0), SOLID);
    for step in 1..=500_u32 {
        // Each takes the place in the slab that the last has left.
        let passer = u64::from(step) << 32 | 3;
        space.set(passer, ball(1.0), at(500.0), SOLID);
        space.moved(2, at(step.into()));
        assert_eq!(tick(&mut space), []);
        remove(&mut space, passer);
    }
    space.moved(1, at(0.0));
    assert_eq!(tick(&mut space), []);
    space.moved(1, at(500.0));
    assert_eq!(tick(&mut space), [(Enter, 1, 2), (Enter, 2, 1)]);
}

#[test]
fn leeway_ends_with_a_new_shape_and_at_the_edge_of_the_room() {
    let mut space = Space::default();
    space.set(1, ball(1.0), at(10.0), TRIGGER);
    space.set(2, ball(1.0), at(0.0), SOLID);
    assert_eq!(tick(&mut space), []);
    space.moved(2, at(0.125));
    assert_eq!(tick(&mut space), []);
    space.moved(2, at(0.25));
    assert!(space.is_idle());
    space.set(2, ball(9.0), at(0.25), SOLID);
    assert_eq!(tick(&mut space), [(Enter, 1, 2), (Enter, 2, 1)]);
    space.set(2, ball(1.0), at(0.25), SOLID);
    space.moved(2, at(0.375));
    assert_eq!(tick(&mut space), [(Exit, 1, 2), (Exit, 2, 1)]);
    space.moved(2, at(8.0));
    assert_eq!(tick(&mut space), [(Enter, 1, 2), (Enter, 2, 1)]);
}

#[test]
fn leeway_ends_when_a_trigger_is_put_in_the_way() {
    let mut space = Space::default();
    space.set(2, ball(1.0), at(0.0), SOLID);
    assert_eq!(tick(&mut space), []);
    space.moved(2, at(0.125));
    assert_eq!(tick(&mut space), []);
    space.set(1, ball(1.0), at(3.0), TRIGGER);
    assert_eq!(tick(&mut space), []);
    space.moved(2, at(1.0));
    assert_eq!(tick(&mut space), [(Enter, 1, 2), (Enter, 2, 1)]);
}

#[test]
fn a_ray_hits_the_nearest_solid_and_then_the_oldest() {
    let mut space = Space::default();
    space.set(3, cube(1.0), at(4.0), SOLID);
    space.set(2, ball(2.0), at(5.0), SOLID);
    space.set(1, ball(1.0), at(1.0), TRIGGER);
    let mut stored_roles = |from, to, skip: &[u64]| {
        space.raycast(at(from), at(to), skip).map(|hit| (hit.entity, hit.point.x))
    };
    assert_eq!(stored_roles(0.0, 10.0, &[]), Some((2, 3.0)));
    assert_eq!(stored_roles(0.0, 10.0, &[2]), Some((3, 3.0)));
    assert_eq!(stored_roles(10.0, 7.0, &[]), Some((2, 7.0)));
    assert_eq!(stored_roles(6.0, 6.0, &[]), Some((2, 6.0)));
    assert_eq!(stored_roles(0.0, 2.9, &[]), None);
    assert!(space.can_see((2, at(5.0)), (3, at(4.0))));
}

/// Tries every pair on every tick.
#[derive(Default)]
struct Model {
    bodies: BTreeMap<u64, (Option<Shape>, Vec3, Role)>,
    inside: BTreeSet<(u64, u64)>,
    ignored: BTreeSet<(u64, u64)>,
}

impl Model {
    fn volumes(&self) -> impl Iterator<Item = (u64, Volume, Role)> + Clone {
        let bodies = self.bodies.iter();
        bodies.filter_map(|(&id, &(shape, at, role))| Some((id, Volume::new(shape?, at), role)))
    }

    fn tick(&mut self) -> Vec<Told> {
        let mut now = BTreeSet::new();
        for (a, first, role) in self.volumes() {
            let others = self.volumes().filter(|other| other.2.is_trigger != role.is_trigger);
            now.extend(others.filter(|other| first.overlaps(&other.1)).map(|other| (a, other.0)));
        }
        let now = &now - &self.ignored;
        let exits = self.inside.difference(&now).map(|&(a, b)| (Exit, a, b));
        let enters = now.difference(&self.inside).map(|&(a, b)| (Enter, a, b));
        let stays =
            now.intersection(&self.inside).filter(|pair| self.bodies[&pair.0].2.wants_stays);
        let told = exits.chain(enters).chain(stays.map(|&(a, b)| (Stay, a, b))).collect();
        self.inside = now;
        told
    }

    fn remove(&mut self, handle: u64) -> Vec<Told> {
        self.bodies.remove(&handle);
        self.ignored.retain(|&(a, b)| a != handle && b != handle);
        let (gone, kept) = self.inside.iter().partition(|(a, b)| [*a, *b].contains(&handle));
        self.inside = kept;
        BTreeSet::into_iter(gone).map(|(a, b)| (Exit, a, b)).collect()
    }

    fn raycast(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        let ray = Ray { from, way: to - from };
        let solids = self.volumes().filter(|body| body.2.is_solid);
        let hits = solids.filter_map(|(entity, volume, _)| Some((ray.hit(&volume)?, entity)));
        let first = hits.min_by(|a, b| a.0.0.total_cmp(&b.0.0));
        first.map(|((_, point), entity)| Hit { entity, point })
    }
}

#[derive(Clone, Debug)]
enum Step {
    Set(Option<Shape>, Vec3, Role),
    Move(Vec3),
    Resize(f64),
    Remove,
    Ignore(usize),
    Ray(Vec3, Vec3),
    Tick,
    Restore,
}

fn numbers(reach: i32) -> impl Strategy<Value = f64> {
    let scale =
        prop_oneof![60 => Just(0.25), 2 => Just(800.0), 1 => Just(1e300), 1 => Just(1e-300)];
    (-reach..=reach, scale).prop_map(|(count, scale)| f64::from(count) * scale)
}

fn points(reach: i32) -> impl Strategy<Value = Vec3> {
    (numbers(reach), numbers(reach), numbers(2)).prop_map(|(x, y, z)| Vec3::new(x, y, z))
}

fn steps() -> impl Strategy<Value = Step> {
    let shapes = prop_oneof![
        1 => Just(None),
        5 => numbers(12).prop_map(|radius| ball(radius.abs())),
        5 => (points(8), points(8)).prop_map(|(mins, maxs)| Some(Shape::Box { mins, maxs })),
    ];
    let roles = any::<[bool; 3]>().prop_map(|[is_trigger, is_solid, wants_stays]| Role {
        is_trigger,
        is_solid,
        wants_stays,
    });
    prop_oneof![
        8 => (shapes, points(24), roles).prop_map(|(shape, at, role)| Step::Set(shape, at, role)),
        20 => points(3).prop_map(Step::Move),
        2 => Just(Step::Remove),
        1 => (0..ENTITIES).prop_map(Step::Ignore),
        2 => (points(24), points(24)).prop_map(|(from, to)| Step::Ray(from, to)),
        4 => Just(Step::Tick),
        1 => Just(Step::Restore),
    ]
}

const ENTITIES: usize = 48;

fn agree(script: Vec<(usize, Step)>) {
    let (mut space, mut model) = (Space::default(), Model::default());
    let mut handles: Vec<u64> = (0..ENTITIES as u64).collect();
    for (index, step) in script {
        let handle = handles[index];
        match step {
            Step::Set(shape, origin, role) => {
                model.bodies.insert(handle, (shape, origin, role));
                space.set(handle, shape, origin, role);
            }
            Step::Move(by) => {
                let Some((_, origin, _)) = model.bodies.get_mut(&handle) else { continue };
                *origin = *origin + by;
                space.moved(handle, *origin);
            }
            Step::Resize(radius) => {
                let Some((shape, origin, role)) = model.bodies.get_mut(&handle) else { continue };
                *shape = ball(radius);
                space.set(handle, *shape, *origin, *role);
            }
            Step::Remove => {
                assert_eq!(remove(&mut space, handle), model.remove(handle));
                handles[index] += 1 << 32;
            }
            Step::Ignore(other) => {
                model.ignored.extend([(handle, handles[other]), (handles[other], handle)]);
                space.ignore(handle, handles[other]);
            }
            Step::Ray(from, to) => {
                assert_eq!(space.raycast(from, to, &[]), model.raycast(from, to))
            }
            Step::Tick => assert_eq!(tick(&mut space), model.tick()),
            Step::Restore => {
                let (contacts, ignores) = (space.contacts(), space.ignores().collect::<Vec<_>>());
                space.ignore(handle, handles[0]);
                tick(&mut space);
                space.restore_contacts(contacts);
                space.restore_ignores(ignores);
            }
        }
    }
}

/// Few changes but small moves, among spheres that mostly stand still: where the caches work hardest.
fn drifts() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let ball = (1..10, points(40), any::<bool>()).prop_map(|(radius, at, is_trigger)| {
        Step::Set(ball(f64::from(radius) / 4.0), at, Role { is_trigger, ..SOLID })
    });
    let step = prop_oneof![
        20 => (0..4_usize, points(2).prop_map(Step::Move)),
        10 => Just((0, Step::Tick)),
        3 => (0..8_usize, (1..10).prop_map(|radius| Step::Resize(f64::from(radius) / 4.0))),
        1 => (0..ENTITIES, steps()),
    ];
    let (balls, steps) = (prop::collection::vec(ball, ENTITIES), prop::collection::vec(step, 400));
    (balls, steps).prop_map(|(balls, steps)| balls.into_iter().enumerate().chain(steps).collect())
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn space_agrees_with_brute_force(script in prop::collection::vec((0..ENTITIES, steps()), 400..800)) {
        agree(script);
    }

    #[test]
    fn drifting_spheres_agree_with_brute_force(script in drifts()) {
        agree(script);
    }
}
