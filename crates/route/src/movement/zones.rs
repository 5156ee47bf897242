//! Where the player's origin must be to touch or use each thing.

use super::columns::{CELL, present};
use super::guards::{ALWAYS, Guard, Guards};
use crate::logic::{ABSENT, Poses, Track, each_pose};
use crate::player::Engine;
use crate::scene::{Entity, Role, Scene, Verb};
use crate::solid::{Fill, Hull, Model};
use crate::space::{Bounds, Point, Pose};

/// How much farther than its box a Quake item is taken from, sideways.
const ITEM_REACH: f64 = 15.0;
/// How far around it a Quake door opens from.
const DOOR_REACH: [f64; 2] = [60.0, 8.0];
/// How far inside a lift's edge its trigger starts.
const LIFT_RIM: f64 = 25.0;
const USE_REACH: f64 = 64.0;
const LONGEST_DROP: f64 = 256.0;
/// The nearest column may be almost a cell from a wall, but must not reach through a thin door.
const CONTACT: f64 = CELL - 0.005;
const OVERLAP: f64 = CELL / 2.0 + 1.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An action after which it matters where the player lands.
    Action(usize),
    /// One after which it does not.
    Glance(usize),
    /// The space around a door or on a lift. Falling through it is no use.
    Field(usize),
    Teleporter(usize),
    Push(usize),
    Death,
}

pub struct Zone {
    pub kind: Kind,
    pub bounds: Bounds,
    /// Its true shape, if that is not the box.
    pub model: Option<(Model, Pose)>,
    pub guard: Guard,
}

/// `start` has each body's poses at the start, and `is_offered` tells the actions that can be done.
pub fn zones(
    scene: &Scene,
    tracks: &[Track],
    start: &[Poses],
    is_offered: &[bool],
    guards: &mut Guards,
) -> Vec<Zone> {
    let (size, is_quake) = (scene.player.size, scene.player.engine == Engine::Quake);
    let volume = |entity: &Entity, kind, margin: f64, guard| {
        let pose = Pose { origin: entity.origin + entity.shift, angles: Point::ZERO };
        let model = entity.model.clone().filter(|_| !is_quake).map(|model| (model, pose));
        Zone { kind, bounds: entity.bounds().met_by(size).grown(margin, 1.0), model, guard }
    };
    let mut zones = vec![];
    for (body, track) in tracks.iter().enumerate() {
        let kind = match scene.bodies[body].role {
            Role::Teleporter => Kind::Teleporter(body),
            Role::Push { .. } => Kind::Push(body),
            Role::Hurt { kills: true } => Kind::Death,
            _ => continue,
        };
        let guard = if track.is_fixed() { ALWAYS } else { guards.of(body, present(track)) };
        let margin = if matches!(kind, Kind::Teleporter(_)) { OVERLAP } else { 1.0 };
        zones.push(volume(scene.entity_of(body), kind, margin, guard));
    }
    for (index, action) in scene.actions.iter().enumerate() {
        let entity = scene.subject(index);
        if !is_offered[index] || matches!(action.verb, Verb::Shoot | Verb::Alert) {
            continue;
        }
        let is_glance = action.is_idle || entity.is("trigger_changelevel");
        let kind = if is_glance { Kind::Glance(index) } else { Kind::Action(index) };
        if entity.is("trigger_*") {
            zones.push(volume(entity, kind, OVERLAP, ALWAYS));
            continue;
        }
        let mut add =
            |kind, bounds: Bounds, guard| zones.push(Zone { kind, bounds, model: None, guard });
        let Some(model) = &entity.model else {
            for (bounds, guard) in item(scene, entity, tracks, start, guards) {
                add(
                    kind,
                    bounds
                        .met_by(size)
                        .grown(OVERLAP + if is_quake { ITEM_REACH } else { 0.0 }, 1.0),
                    guard,
                );
            }
            continue;
        };
        let own = model.bounds.moved(entity.shift);
        let track = entity.body.map(|body| (body, &tracks[body]));
        let at = |pose: Pose| match action.verb {
            Verb::Press => pose.place(own).grown(USE_REACH - CELL, USE_REACH),
            _ => pose.place(own).met_by(size).grown(CONTACT, 1.0),
        };
        match track {
            Some((_, track)) if entity.is("func_plat*") => {
                let tops = track.poses.iter().map(|pose| pose.origin + own.high);
                let Some(tops) = Bounds::around(tops) else { continue };
                let rim = |axis: usize| LIFT_RIM.min(own.size()[axis] / 2.0);
                let (inner, rim) = (entity.bounds(), Point([rim(0), rim(1), 0.0]));
                let top = if is_quake && entity.has_flag(1) { tops.low.z() } else { tops.high.z() };
                let low = (inner.low + rim).at_height(tops.low.z());
                let field = Bounds { low, high: (inner.high - rim).at_height(top + 8.0) };
                add(Kind::Field(index), field.met_by(size).grown(OVERLAP, 1.0), ALWAYS);
            }
            // The field lies where the door was drawn, even if it starts open.
            _ if is_quake && entity.is("func_door") && entity.lock(Engine::Quake).is_none() => {
                add(
                    Kind::Field(index),
                    own.grown(DOOR_REACH[0], DOOR_REACH[1]).met_by(size),
                    ALWAYS,
                );
            }
            Some((body, track)) if entity.is("func_tracktrain") => {
                for (pose, &placed) in track.poses.iter().enumerate() {
                    add(Kind::Field(index), at(placed), guards.of(body, 1 << pose));
                }
            }
            _ => {
                let first =
                    track.and_then(|(body, it)| Some(it.poses[each_pose(start[body]).next()?]));
                add(
                    kind,
                    at(first.unwrap_or(Pose { origin: entity.origin, angles: Point::ZERO })),
                    ALWAYS,
                );
            }
        }
    }
    zones
}

/// An item drops to the floor, and rides what it lands on.
fn item(
    scene: &Scene,
    item: &Entity,
    tracks: &[Track],
    start: &[Poses],
    guards: &mut Guards,
) -> Vec<(Bounds, Guard)> {
    let size = match scene.player.engine {
        Engine::GoldSrc => Bounds::new([-16.0, -16.0, 0.0], [16.0, 16.0, 16.0]),
        Engine::Quake
            if item
                .is("item_health item_shells item_spikes item_rockets item_cells item_weapon") =>
        {
            Bounds::new([0.0; 3], [32.0, 32.0, 56.0])
        }
        Engine::Quake if item.is("weapon_* item_armor*") => {
            Bounds::new([-16.0, -16.0, 0.0], [16.0, 16.0, 56.0])
        }
        Engine::Quake => scene.player.size,
    };
    // Off the exact planes, since items often stand against a wall.
    let from = item.origin + size.low - scene.player.size.low + Point([0.013, 0.031, 6.0]);
    let ends = [from, from - Point::up(LONGEST_DROP)];
    let mut landing = None::<(f64, Option<(usize, Pose)>)>;
    let mut fall_on = |model: &Model, pose, carrier| {
        model.cast(Hull::Player, pose, ends, &mut |hit| {
            let is_floor =
                hit.fill == Fill::Solid && (hit.enter > 0.0 || Option::is_none(&carrier));
            if is_floor && landing.is_none_or(|old| hit.enter < old.0) {
                landing = Some((hit.enter, carrier));
            }
            true
        });
    };
    fall_on(&scene.world, Pose::default(), None);
    for body in (0..tracks.len()).filter(|&body| scene.bodies[body].role == Role::Solid) {
        let entity = scene.entity_of(body);
        if let (Some(model), Some(pose)) = (&entity.model, each_pose(start[body]).next()) {
            let pose = tracks[body].poses[pose];
            fall_on(model, entity.model_pose(pose), Some((body, pose)));
        }
    }
    let (part, carrier) = landing.unwrap_or_default();
    let bounds = size.moved(item.origin + Point::up(6.0 - part * LONGEST_DROP));
    let Some((body, first)) = carrier.filter(|it| !tracks[it.0].is_fixed()) else {
        return vec![(bounds, ALWAYS)];
    };
    let poses = tracks[body].poses.iter().enumerate();
    let mut all = Vec::from_iter(poses.map(|(index, pose)| {
        (bounds.moved(pose.origin - first.origin), guards.of(body, 1 << index))
    }));
    if tracks[body].possible & ABSENT != 0 {
        let fallen = bounds.union(bounds.moved(Point::up(-LONGEST_DROP)));
        all.push((fallen, guards.of(body, ABSENT)));
    }
    all
}
