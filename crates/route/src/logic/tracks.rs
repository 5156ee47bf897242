//! The poses that each body can take. They are found by playing the logic with no regard to walls.

use super::{Effect, Logic, Move, Play, Sighting};
use crate::scene::Role;
use crate::space::{Point, Pose};

/// A set of one body's poses, with a bit for each.
pub type Poses = u64;

/// It has been removed, or is switched off.
pub const ABSENT: Poses = 1 << 63;
/// A monster is after the player.
pub const AWAKE: Poses = 1 << 62;
const MOST_POSES: usize = 62;
/// Between two poses, unless the way is too long for that. Any ledge is then within a step of one.
const SPACING: f64 = 32.0;

pub fn each_pose(mut poses: Poses) -> impl Iterator<Item = usize> {
    poses &= !(ABSENT | AWAKE);
    std::iter::from_fn(move || {
        let first = (poses != 0).then(|| poses.trailing_zeros() as usize)?;
        poses &= poses - 1;
        Some(first)
    })
}

#[derive(Clone, Default)]
pub struct Track {
    pub poses: Vec<Pose>,
    /// By pose, those to which it goes on.
    pub next: Vec<Poses>,
    pub possible: Poses,
    /// Those in which it has been seen to stay.
    pub rests: Poses,
    spacing: f64,
    /// How far its edge moves for each degree.
    leverage: f64,
}

/// What has been seen of one body.
#[derive(Clone, Default)]
struct Log {
    rests: Vec<Sighting>,
    /// Its straight runs.
    runs: Vec<[Pose; 2]>,
    others: Vec<Sighting>,
}

impl Log {
    fn add(&mut self, Move { from, to, .. }: Move, role: Role) {
        let (Some(from), Some(to), false) = (from, to, role == Role::Monster) else {
            return self.others.extend([from, to]);
        };
        let heading =
            |from: Pose, to: Pose| (to.origin - from.origin).unit().unwrap_or(Point::ZERO);
        match self.runs.last_mut() {
            Some([start, end])
                if *end == from && heading(*start, from).dot(heading(from, to)) > 0.9999 =>
            {
                *end = to;
            }
            _ => {
                // The last is complete, and may have been seen before.
                if let Some((last, earlier)) = self.runs.split_last()
                    && earlier.contains(last)
                {
                    self.runs.pop();
                }
                self.runs.push([from, to]);
            }
        }
    }
}

impl Track {
    fn new(log: &Log, radius: f64) -> Self {
        let mut track = Self { spacing: SPACING, leverage: radius.to_radians(), ..Self::default() };
        let sightings = || log.rests.iter().chain(&log.others);
        while !track.lay_out(sightings().flatten().copied(), &log.runs) {
            track.spacing *= 1.25;
        }
        track.next = vec![0; track.poses.len()];
        for &[from, to] in &log.runs {
            let way = Vec::from_iter(track.along(from, to, 4.0).filter_map(|it| track.nearest(it)));
            for pair in way.windows(2).filter(|pair| pair[0] != pair[1]) {
                track.next[pair[0]] |= 1 << pair[1];
            }
        }
        let all = |sightings: &mut dyn Iterator<Item = &Sighting>| {
            sightings.filter_map(|&it| track.at(it)).fold(0, |all, one| all | one)
        };
        let (rests, seen) = (all(&mut log.rests.iter()), all(&mut sightings()));
        Self { rests, possible: seen | ((1 << track.poses.len()) - 1), ..track }
    }

    /// Tells whether there are few enough poses at this spacing.
    fn lay_out(&mut self, stops: impl Iterator<Item = Pose>, runs: &[[Pose; 2]]) -> bool {
        let exact = 1.0 + (self.spacing - SPACING) / 4.0;
        let stops = stops.chain(runs.iter().flatten().copied()).map(|stop| (stop, exact));
        let between = runs.iter().flat_map(|&[from, to]| self.along(from, to, 1.0));
        let mut poses = vec![];
        for (pose, slack) in stops.chain(between.map(|pose| (pose, self.spacing * 0.45))) {
            if poses.iter().all(|&old| self.distance(old, pose) > slack) {
                poses.push(pose);
            }
            if poses.len() > MOST_POSES {
                return false;
            }
        }
        self.poses = poses;
        true
    }

    fn distance(&self, a: Pose, b: Pose) -> f64 {
        (a.origin - b.origin).length() + (a.angles - b.angles).length() * self.leverage
    }

    fn along(&self, from: Pose, to: Pose, fineness: f64) -> impl Iterator<Item = Pose> + use<> {
        let count = (self.distance(from, to) * fineness / self.spacing).ceil().clamp(1.0, 1024.0);
        (0..=count as u32).map(move |at| from.towards(to, f64::from(at) / count))
    }

    fn nearest(&self, pose: Pose) -> Option<usize> {
        let distances = self.poses.iter().map(|&own| self.distance(own, pose)).enumerate();
        let (index, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1))?;
        (distance <= self.spacing).then_some(index)
    }

    /// There is none if the body has left its track.
    pub fn at(&self, sighting: Sighting) -> Option<Poses> {
        sighting.map_or(Some(ABSENT), |pose| self.nearest(pose).map(|index| 1 << index))
    }

    /// All that a move passes through.
    pub fn passed(&self, step: Move) -> Poses {
        let ends = self.at(step.from).unwrap_or(0) | self.at(step.to).unwrap_or(0);
        let (Some(from), Some(to)) = (step.from, step.to) else { return ends };
        let way = self.along(from, to, 4.0).filter_map(|pose| self.nearest(pose));
        way.fold(ends, |all, index| all | 1 << index)
    }

    pub fn is_fixed(&self) -> bool {
        self.possible == 1
    }
}

impl Logic<'_> {
    /// Each body's track, and by action whether it is ever allowed.
    pub fn discover(&mut self, start: &Play, opening: &Effect) -> (Vec<Track>, Vec<bool>) {
        let (scene, mut play) = (self.scene, start.clone());
        let mut logs = vec![Log::default(); scene.bodies.len()];
        let mut note = |play: &Play, effect: &Effect| {
            for &step in &effect.moves {
                logs[step.body].add(step, scene.bodies[step.body].role);
            }
            for (body, (log, sighting)) in logs.iter_mut().zip(&play.sightings).enumerate() {
                if !log.rests.contains(sighting) && !self.is_restless(play, body) {
                    log.rests.push(*sighting);
                } else if log.rests.is_empty() && log.others.is_empty() && log.runs.is_empty() {
                    log.others.push(*sighting);
                }
            }
        };
        note(start, opening);
        for entity in &scene.entities {
            let is_mover = entity.model.is_some() && entity.body.is_some();
            let is_fired = !entity.name().is_empty() || entity.lock(scene.player.engine).is_some();
            if is_fired && (is_mover || !entity.text("killtarget").is_empty()) {
                let mut play = start.clone();
                for _ in 0..2 {
                    let effect = self.force(&mut play, entity.handle);
                    note(&play, &effect);
                }
            }
        }
        let actions = 0..scene.actions.len();
        let mut is_allowed = Vec::from_iter(actions.clone().map(|it| self.allows(&mut play, it)));
        let mut is_spent = vec![false; actions.len()];
        for round in 0..3 {
            for action in actions.clone().filter(|&action| !scene.actions[action].is_idle) {
                if !is_spent[action] {
                    let effect = self.act(&mut play, &[action]);
                    is_allowed[action] |= !effect.done.is_empty();
                    is_spent[action] =
                        effect.changed.is_empty() && (round > 0 || !effect.moves.is_empty());
                    note(&play, &effect);
                }
            }
        }
        let tracks = Vec::from_iter(logs.iter().enumerate().map(|(body, log)| {
            let bounds = scene.entity_of(body).bounds().moved(scene.entity_of(body).origin * -1.0);
            Track::new(log, bounds.low.length().max(bounds.high.length()))
        }));
        self.lively.retain(|&body| !tracks[body].is_fixed());
        (tracks, is_allowed)
    }
}
