//! Wind tunnels and jump pads, which throw the player too fast and too far for arcs on a grid.

use super::flight::Flight;
use super::guards::{ALWAYS, NEVER};
use super::walking::AROUND;
use super::{Builder, zones};
use crate::player::{SPEED, STEEPEST};
use crate::scene::Role;
use crate::solid::{Hit, Hull, Model};
use crate::space::{Bounds, Point, Pose};

/// The speed that steering can add, inside a push and after it.
const STEERING: [f64; 2] = [40.0, 150.0];
/// The longest move between two looks at the columns.
const STRIDE: f64 = 12.0;
/// The part of its speed that a sliding player loses in a second.
const FRICTION: f64 = 4.0;
const MOST_STRIDES: usize = 600;

impl Builder<'_> {
    pub(super) fn ride_push(&mut self, body: usize, start: Point) {
        let (scene, tracks) = (self.space.scene, self.space.tracks);
        let Role::Push { velocity, .. } = scene.bodies[body].role else { return };
        let volume = scene.entity_of(body).bounds().met_by(scene.player.size).grown(1.1, 1.1);
        let fixed = (0..tracks.len())
            .filter(|&it| scene.bodies[it].role == Role::Solid && tracks[it].is_fixed());
        let walls = fixed.filter_map(|it| {
            let (entity, pose) = (scene.entity_of(it), tracks[it].poses[0]);
            let pose = entity.model_pose(pose);
            entity.model.as_ref().map(|model| (model, pose))
        });
        let walls = [(&scene.world, Pose::default())].into_iter().chain(walls);
        let walls = Vec::from_iter(
            walls.map(|(it, pose)| (it, pose, pose.place(it.bounds.met_by(scene.player.size)))),
        );
        let steerings =
            AROUND.into_iter().filter_map(|[x, y]| Point([x.into(), y.into(), 0.0]).unit());
        for steering in steerings.chain([Point::ZERO]) {
            let (mut at, mut speed, mut has_left) = (start + Point::up(0.05), velocity, false);
            let mut flight = Flight::new(None, ALWAYS, None);
            for _ in 0..MOST_STRIDES {
                let is_inside = volume.contains(at);
                if is_inside && has_left {
                    break;
                }
                has_left = !is_inside;
                let time = (STRIDE / speed.length().max(1.0)).min(0.05);
                if is_inside {
                    speed = velocity + steering * STEERING[0];
                } else {
                    speed = speed
                        + steering * (STEERING[1] - speed.dot(steering)).clamp(0.0, 1000.0 * time)
                        - Point::up(scene.player.gravity * time);
                }
                let before = at;
                let has_landed = slide(&walls, &mut at, &mut speed, time);
                if has_landed && !is_inside {
                    speed = speed * (1.0 - FRICTION * time);
                }
                let is_stuck = is_inside && (at - before).length() < 0.1;
                if !self.look_around(&mut flight, body, at, volume.contains(at))
                    || is_stuck
                    || has_landed && !is_inside && speed.length() < SPEED
                    || !scene.world.bounds.contains(at)
                {
                    break;
                }
            }
        }
    }

    /// Notes what a pushed player meets at a point. It tells whether the flight goes on.
    fn look_around(
        &mut self,
        flight: &mut Flight,
        push: usize,
        at: Point,
        is_inside: bool,
    ) -> bool {
        let Some((column, room, z)) = self.snap(at, 1) else { return true };
        if !is_inside {
            let is_own = |touch: u32| {
                let (zone, span) = self.space.touches[touch as usize];
                self.space.zones[zone].kind == zones::Kind::Push(push) && span.meets(z, z)
            };
            // The nearest column may still be in the push.
            return column.touches.clone().any(is_own) || self.pass(flight, &column, room, z);
        }
        let solids = self.space.clear(&column, [z, z], false, None);
        flight.guard = self.space.guards.both(flight.guard, solids);
        self.note_touches(flight, &column, z);
        for touch in column.touches.clone() {
            let (zone, span) = self.space.touches[touch as usize];
            let (kind, guard) = (self.space.zones[zone].kind, self.space.zones[zone].guard);
            if span.meets(z, z)
                && kind != zones::Kind::Push(push)
                && let Some(to) = self.behind(kind, at)
            {
                let guard = self.space.guards.both(flight.guard, guard);
                self.link(to, guard, [None, None]);
            }
        }
        flight.guard != NEVER
    }
}

/// Moves for a time, along whatever is in the way. It tells whether that was a floor.
fn slide(
    walls: &[(&Model, Pose, Bounds)],
    at: &mut Point,
    speed: &mut Point,
    mut time: f64,
) -> bool {
    let mut has_landed = false;
    for _ in 0..4 {
        let (ends, mut first) = ([*at, *at + *speed * time], None::<Hit>);
        for (model, pose, _) in walls.iter().filter(|wall| wall.2.entry(ends[0], ends[1]).is_some())
        {
            model.cast(Hull::Player, *pose, ends, &mut |hit| {
                if first.is_none_or(|old| hit.enter < old.enter) {
                    first = Some(Hit { normal: pose.turn(hit.normal), ..hit });
                }
                true
            });
        }
        let Some(Hit { enter, normal, .. }) = first else {
            *at = ends[1];
            break;
        };
        let way = ends[1] - ends[0];
        *at = *at + way * (enter - 0.03 / way.dot(normal).abs().max(0.03)).max(0.0);
        *speed = *speed - normal * (speed.dot(normal) * 1.001);
        time *= 1.0 - enter;
        has_landed |= normal.z() >= STEEPEST;
    }
    has_landed
}
