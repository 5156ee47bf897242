//! Keeps the trees up to date, and remembers who is near whom.
//!
//! A moving body gets room to move in. While it stays there, and nobody's room comes to meet it, it
//! is tested against a short list of neighbours and no tree is touched. Among spheres that stand
//! still it also gets leeway: until it has covered the gap to the nearest surface, nothing is tested.

use prefetch_index::prefetch_index;

use super::geometry::{Ball, Hull};
use super::slab::NONE;
use super::{Body, Space};
use crate::value::Vec3;
use crate::value::arithmetic::float::{max, min};

const MOST_NEIGHBOURS: usize = 15;

/// The bodies of the other side whose room meets this body's.
#[derive(Clone, Copy, Debug)]
pub enum Neighbours {
    Unknown,
    /// It may also list some that have since gone, or changed sides.
    Few {
        count: u8,
        ids: [u32; MOST_NEIGHBOURS],
    },
    /// Too many to keep, which holds memory to the number of bodies.
    Many,
}

impl Space {
    pub(super) fn leave_trees(&mut self, id: u32) {
        let body = &mut self.bodies[id];
        let side = &mut self.sides[usize::from(body.role.is_trigger)];
        for (tree, leaf) in [(side, &mut body.leaf), (&mut self.solids, &mut body.solid_leaf)] {
            if *leaf != NONE {
                tree.remove(std::mem::replace(leaf, NONE));
            }
        }
    }

    /// Gives a body new room if it has left the old.
    #[inline]
    pub(super) fn refit(&mut self, id: u32) {
        let body = &mut self.bodies[id];
        let step =
            body.volume.origin - std::mem::replace(&mut body.last_origin, body.volume.origin);
        let bounds = body.volume.bounds();
        let still = &mut self.still[id as usize];
        let has_stirred = still.is_known() && *still != Ball::of(&body.volume);
        if !body.has_shape || body.leaf != NONE && !has_stirred && body.room.contains(&bounds) {
            return;
        }
        let tree = &mut self.sides[usize::from(body.role.is_trigger)];
        if body.leaf != NONE {
            tree.remove(body.leaf);
        }
        *still = if step == Vec3::default() { Ball::of(&body.volume) } else { Ball::UNKNOWN };
        body.leeway.radius = 0.0;
        body.room = bounds.with_room_for(step);
        body.leaf = tree.insert(id, body.room);
        self.find_neighbours(id);
        for &other in &self.found {
            self.bodies[other].neighbours.add(id);
            self.bodies[other].leeway.radius = 0.0;
        }
    }

    #[inline]
    pub(super) fn is_within_leeway(&self, id: u32) -> bool {
        let Body { volume, leeway, .. } = &self.bodies[id];
        let offset = volume.origin - leeway.origin;
        offset.dot(offset) < leeway.radius * leeway.radius
    }

    /// Asks the processor for what testing a body's contacts and neighbours will read.
    #[inline]
    pub(super) fn send_for_neighbours(&self, id: u32) {
        if let Neighbours::Few { ids, .. } = &self.bodies[id].neighbours {
            ids[..8].iter().for_each(|&other| prefetch_index(&self.still, other as usize));
        }
        let mut ends = self.contacts.walk(id);
        if let Some(end) = ends.next(&self.contacts) {
            self.bodies.prefetch(self.contacts[end ^ 1].body);
        }
    }

    /// Leaves in `found` every body that this one might overlap, and works out its leeway.
    #[inline]
    pub(super) fn find_candidates(&mut self, id: u32) {
        match &self.bodies[id].neighbours {
            Neighbours::Few { count, ids } => {
                let volume = self.bodies[id].volume;
                let ball = Ball::of(&volume);
                let (mut least_gap, mut kept) = (f64::MAX, 0);
                self.found.clear();
                self.found.extend_from_slice(ids);
                for &other in &ids[..usize::from(*count)] {
                    let gap = ball.gap(&self.still[other as usize]);
                    least_gap = min(gap.abs(), least_gap);
                    self.found[kept] = other;
                    kept += usize::from(gap <= Ball::DOUBT);
                }
                self.found.truncate(kept);
                let radius = max(0.0, least_gap - Ball::DOUBT);
                self.bodies[id].leeway = Ball { origin: volume.origin, radius };
            }
            Neighbours::Unknown => self.find_neighbours(id),
            Neighbours::Many => self.search(id, self.bodies[id].volume.bounds()),
        }
    }

    fn find_neighbours(&mut self, id: u32) {
        self.search(id, self.bodies[id].room);
        let mut ids = [id; MOST_NEIGHBOURS];
        self.bodies[id].neighbours = match ids.get_mut(..self.found.len()) {
            Some(start) => {
                start.copy_from_slice(&self.found);
                Neighbours::Few { count: self.found.len() as u8, ids }
            }
            None => Neighbours::Many,
        };
    }

    fn search(&mut self, id: u32, area: super::Bounds) {
        let other_side = &self.sides[usize::from(!self.bodies[id].role.is_trigger)];
        self.found.clear();
        other_side.list(&Hull::around(&area), &mut self.queue, &mut self.found);
    }
}

impl Neighbours {
    fn add(&mut self, id: u32) {
        let Self::Few { count, ids } = self else { return };
        if ids[..usize::from(*count)].contains(&id) {
            return;
        }
        match ids.get_mut(usize::from(*count)) {
            Some(place) => (*place, *count) = (id, *count + 1),
            // Some of the list may be long gone, so a search could find it short again.
            None => *self = Self::Unknown,
        }
    }
}
