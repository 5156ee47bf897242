//! Lines of sight, from a sample of each region's places to what can be shot.

use super::columns::{Footing, Harm, cell_of};
use super::guards::{ALWAYS, Guard, NEVER};
use super::{Builder, Kind, NodeId};
use crate::logic::{AWAKE, Poses, each_pose};
use crate::scene::{Role, Verb};
use crate::space::{Bounds, Point, Pose};

/// How far a shot is tried from one cell in 8, in 4 and in 2, along each axis.
const RANGES: [f64; 3] = [2048.0, 400.0, 128.0];
/// A door or a crate that fires nothing is only in the way of one who is near it.
const NEAR: f64 = 400.0;
const MONSTER: Bounds = Bounds::new([-16.0, -16.0, -8.0], [16.0, 16.0, 40.0]);

struct Target {
    action: NodeId,
    body: Option<usize>,
    bounds: Bounds,
    guard: Guard,
    range: f64,
}

impl Builder<'_> {
    /// It gives the monsters that come to the player once they are awake.
    pub(super) fn link_sights(&mut self, is_offered: &[bool]) -> Vec<(NodeId, Guard)> {
        let (scene, tracks) = (self.space.scene, self.space.tracks);
        let (mut targets, mut anywhere) = (vec![], vec![]);
        for (action, about) in scene.actions.iter().enumerate() {
            let entity = scene.subject(action);
            let is_wanted = !about.is_idle || entity.is("trigger_secret");
            if !is_offered[action] || !is_wanted || !matches!(about.verb, Verb::Shoot | Verb::Alert)
            {
                continue;
            }
            let range = if entity.sends { RANGES[0] } else { NEAR };
            let target =
                Target { action, body: entity.body, bounds: entity.bounds(), guard: ALWAYS, range };
            match entity.body.filter(|&body| scene.bodies[body].role == Role::Monster) {
                Some(body) => {
                    anywhere.push((action, self.space.guards.of(body, AWAKE)));
                    for (index, pose) in tracks[body].poses.iter().enumerate() {
                        let guard = self.space.guards.of(body, 1 << index);
                        targets.push(Target {
                            bounds: MONSTER.moved(pose.origin),
                            guard,
                            ..target
                        });
                    }
                }
                None => targets.push(target),
            }
        }
        let solids = (0..tracks.len()).filter(|&body| scene.bodies[body].role == Role::Solid);
        let screens = Vec::from_iter(solids.filter_map(|body| {
            let entity = scene.entity_of(body);
            let own = entity.model.as_ref()?.bounds.moved(entity.shift);
            Some((
                body,
                tracks[body].poses.iter().map(|pose| pose.place(own)).reduce(Bounds::union)?,
            ))
        }));
        for node in 0..self.nodes.len() {
            let Kind::Region(ground) = self.nodes[node].kind else { continue };
            if ground.footing == Footing::Slope || ground.harm == Harm::Kills || self.is_full() {
                continue;
            }
            self.current = node;
            let eyes = self.eyes(node);
            for target in &targets {
                // A button may show only through a slit, where a monster would come out.
                let is_button = target.range > NEAR && scene.subject(target.action).model.is_some();
                let care = if is_button { 2.5 } else { 1.0 };
                for &(place, eye, range) in &eyes {
                    if target.bounds.distance(eye) > (range * care).min(target.range) {
                        continue;
                    }
                    let guard = self.line_of_sight(eye, target, &screens);
                    let both = self.space.guards.both(guard, target.guard);
                    self.link(target.action, both, [Some(place), None]);
                    if guard == ALWAYS {
                        break;
                    }
                }
            }
            self.keep_weakest();
        }
        anywhere
    }

    /// Each with its place and its range.
    fn eyes(&self, region: NodeId) -> Vec<(u32, Point, f64)> {
        let (mut eyes, heights) = (vec![], self.space.scene.player.eyes);
        let places = &self.nodes[region].places;
        for (at, &index) in places.iter().enumerate() {
            let (place, point) = (&self.space.places[index as usize], self.space.point(index));
            let [x, y] = cell_of(point);
            let fineness =
                if at == places.len() / 2 { 1 } else { 3 - (x | y).trailing_zeros().min(3) };
            let Some(&range) = RANGES.get(fineness as usize) else { continue };
            let highest = (place.high + heights[1]).min(place.room.high + heights[0]);
            eyes.push((index, point.at_height(place.low + heights[0]), range));
            eyes.push((index, point.at_height(highest), range.min(RANGES[1])));
        }
        eyes
    }

    fn line_of_sight(&mut self, eye: Point, target: &Target, screens: &[(usize, Bounds)]) -> Guard {
        let (scene, bounds) = (self.space.scene, target.bounds);
        let core = Bounds {
            low: bounds.low + bounds.size() * 0.2,
            high: bounds.high - bounds.size() * 0.2,
        };
        let ends = [core.nearest(eye), bounds.centre()].into_iter().map(|aim| {
            let part = bounds.grown(0.5, 0.5).entry(eye, aim).unwrap_or(1.0);
            [eye, eye + (aim - eye) * part]
        });
        let mut ends = ends.take(if bounds.distance(eye) < NEAR { 2 } else { 1 });
        let Some(ends) = ends.find(|&ends| !scene.world.hides(Pose::default(), ends)) else {
            return NEVER;
        };
        let mut guard = ALWAYS;
        for &(body, swept) in screens {
            if Some(body) == target.body || swept.entry(ends[0], ends[1]).is_none() {
                continue;
            }
            let (entity, track) = (scene.entity_of(body), &self.space.tracks[body]);
            let hides = |&index: &usize| {
                let pose = track.poses[index];
                let pose = entity.model_pose(pose);
                entity.model.as_ref().is_some_and(|model| model.hides(pose, ends))
            };
            let barred =
                each_pose(track.possible).filter(hides).fold(0, |all: Poses, it| all | 1 << it);
            if barred & track.rests != 0 {
                let term = self.space.guards.of(body, track.possible & !barred);
                guard = self.space.guards.both(guard, term);
            }
        }
        guard
    }
}
