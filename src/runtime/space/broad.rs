//! Keeps the trees up to date, and remembers who is near whom.
//!
//! A moving body gets room to move in. While it stays there, and nobody's room comes to meet it, it
//! is tested against a short list of neighbours and no tree is touched. Among spheres that stand
//! still it also gets leeway: until it has covered the gap to the nearest surface, nothing is tested.
//! A sphere that stands still is not told who comes near, since whoever comes tests the pair.

use prefetch_index::prefetch_index;

use super::geometry::{Ball, Bounds, Hull};
use super::slab::NONE;
use super::tree::{Key, Tree};
use super::{Body, Space};
use crate::value::Vec3;
use crate::value::arithmetic::float::{max, min};

const MOST_NEIGHBOURS: usize = 15;
const SEARCHES_AT_ONCE: usize = 32;

/// The triggers, or the other bodies. Its tree catches up only when the other side searches it,
/// which in a level of fixed triggers is never.
#[derive(Clone, Debug, Default)]
pub struct Side {
    rooms: Tree,
    /// Those whose room is newer than their leaf, among others that once were.
    unfiled: Vec<u32>,
    /// Those that have new room in this update.
    refitted: Vec<u32>,
}

/// What was found when a body was last tested, which holds while it stays near that place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leeway {
    centre: Vec3,
    /// Zero once anything but its own move has changed.
    radius: f64,
    /// A bit for each of its few neighbours that it may overlap.
    near: u16,
}

/// Buffers that are kept only so that a steady tick allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub candidates: Vec<u32>,
    keys: Vec<Key>,
    areas: Vec<Hull>,
    queue: Vec<[u32; 2]>,
    found: Vec<[u32; 2]>,
}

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
        (body.has_room, body.is_unfiled) = (false, false);
        let side = &mut self.sides[body.side()].rooms;
        for (tree, leaf) in [(side, &mut body.leaf), (&mut self.solids, &mut body.solid_leaf)] {
            if *leaf != NONE {
                tree.remove(std::mem::replace(leaf, NONE));
            }
        }
    }

    /// Gives a body new room if it has left the old. [`Self::meet_neighbours`] must follow.
    #[inline]
    pub(super) fn refit(&mut self, id: u32) {
        let body = &mut self.bodies[id];
        if body.has_shape && !(body.has_room && body.range.has(body.volume.origin)) {
            self.make_room(id);
        } else if self.still[id as usize].is_known() {
            body.neighbours = Neighbours::Unknown;
        }
    }

    fn make_room(&mut self, id: u32) {
        let body = &mut self.bodies[id];
        let step = body.volume.origin - body.last_origin;
        self.still[id as usize] =
            if step == Vec3::default() { Ball::of(&body.volume) } else { Ball::UNKNOWN };
        (body.range, body.has_room) = (body.volume.range_after(step), true);
        body.leeway.end();
        let side = &mut self.sides[body.side()];
        side.refitted.push(id);
        if !std::mem::replace(&mut body.is_unfiled, true) {
            side.unfiled.push(id);
        }
    }

    /// Finds the neighbours of the bodies that have new room, and tells those of them.
    pub(super) fn meet_neighbours(&mut self) {
        for side in 0..2 {
            // Bodies that come and go would fill the list of a tree that is never searched.
            if self.sides[side].unfiled.len() > 2 * self.bodies.len() {
                self.file(side);
            }
            let mut refitted = std::mem::take(&mut self.sides[side].refitted);
            for ids in refitted.chunks(SEARCHES_AT_ONCE) {
                self.find_neighbours(ids);
                for &[at, other] in &self.scratch.found {
                    if !self.still[other as usize].is_known() {
                        self.bodies[other].neighbours.add(ids[at as usize]);
                        self.bodies[other].leeway.end();
                    }
                }
            }
            refitted.clear();
            self.sides[side].refitted = refitted;
        }
    }

    /// Brings a side's tree up to date. In the order of their keys, near bodies get near nodes.
    fn file(&mut self, side: usize) {
        let (Side { rooms, unfiled, .. }, keys) = (&mut self.sides[side], &mut self.scratch.keys);
        for id in unfiled.drain(..) {
            let body = &mut self.bodies[id];
            if body.side() == side && std::mem::take(&mut body.is_unfiled) {
                if body.leaf != NONE {
                    rooms.remove(body.leaf);
                }
                keys.push(Key::of(id, &body.room()));
            }
        }
        keys.sort_unstable();
        for key in keys.drain(..) {
            let body = &mut self.bodies[key.item()];
            body.leaf = rooms.insert(key, &body.room());
        }
    }

    /// Asks the processor for what measuring a body's leeway will read.
    #[inline]
    pub(super) fn send_for_neighbours(&self, id: u32) {
        if let Neighbours::Few { ids, .. } = &self.bodies[id].neighbours {
            ids[..8].iter().for_each(|&other| prefetch_index(&self.still, other as usize));
        }
    }

    /// Measures a body's leeway from where it is now. True if it has crossed no surface since.
    #[inline]
    pub(super) fn renew_leeway(&mut self, id: u32) -> bool {
        if !self.bodies[id].has_shape {
            return false;
        }
        if matches!(self.bodies[id].neighbours, Neighbours::Unknown) {
            self.find_neighbours(&[id]);
        }
        let body = &mut self.bodies[id];
        let mut new = Leeway { centre: body.volume.origin, radius: 0.0, near: 0 };
        if let Neighbours::Few { count, ids } = &body.neighbours {
            let (ball, mut least_gap) = (Ball::of(&body.volume), f64::MAX);
            for &other in ids[..usize::from(*count)].iter().rev() {
                let gap = ball.gap(&self.still[other as usize]);
                least_gap = min(gap.abs(), least_gap);
                new.near = new.near << 1 | u16::from(gap <= Ball::DOUBT);
            }
            new.radius = max(0.0, least_gap - Ball::DOUBT);
        }
        let old = std::mem::replace(&mut body.leeway, new);
        // The range of one that stands still is a point, which is all the bound that it needs.
        if self.still[id as usize].is_known() {
            body.leeway.radius = f64::MAX;
            return false;
        }
        old.radius > 0.0 && new.radius > 0.0 && old.near == new.near
    }

    /// Lists as candidates every body that this one might overlap. Its leeway has been renewed.
    #[inline]
    pub(super) fn find_candidates(&mut self, id: u32) {
        let body = &self.bodies[id];
        self.scratch.candidates.clear();
        if let Neighbours::Few { ids, .. } = &body.neighbours {
            let mut near = body.leeway.near;
            while near != 0 {
                self.scratch.candidates.push(ids[near.trailing_zeros() as usize]);
                near &= near - 1;
            }
        } else {
            self.scratch.areas.clear();
            self.scratch.areas.push(Hull::around(&body.volume.bounds()));
            self.search(body.side());
            self.scratch.candidates.extend(self.scratch.found.iter().map(|&[_, other]| other));
        }
    }

    /// For some bodies of one side.
    fn find_neighbours(&mut self, ids: &[u32]) {
        self.scratch.areas.clear();
        for &id in ids {
            let body = &mut self.bodies[id];
            body.neighbours = Neighbours::Few { count: 0, ids: [id; MOST_NEIGHBOURS] };
            self.scratch.areas.push(Hull::around(&body.room()));
        }
        self.search(self.bodies[ids[0]].side());
        for &[at, other] in &self.scratch.found {
            self.bodies[ids[at as usize]].neighbours.push(other, Neighbours::Many);
        }
    }

    /// Finds who, of the side other than this, meets each of the areas in the scratch space.
    fn search(&mut self, side: usize) {
        self.file(1 - side);
        let Scratch { areas, queue, found, .. } = &mut self.scratch;
        self.sides[1 - side].rooms.list(areas, queue, found);
    }
}

impl Body {
    fn side(&self) -> usize {
        usize::from(self.role.is_trigger)
    }

    fn room(&self) -> Bounds {
        self.volume.bounds_over(&self.range)
    }

    #[inline]
    pub(super) fn is_within_leeway(&self) -> bool {
        let offset = self.volume.origin - self.leeway.centre;
        (offset.dot(offset) < self.leeway.radius * self.leeway.radius)
            & self.range.has(self.volume.origin)
    }
}

impl Leeway {
    #[inline]
    pub fn end(&mut self) {
        self.radius = 0.0;
    }
}

impl Neighbours {
    fn add(&mut self, id: u32) {
        if matches!(self, Self::Few { count, ids } if !ids[..usize::from(*count)].contains(&id)) {
            // Some of the list may be long gone, so a search could find it short again.
            self.push(id, Self::Unknown);
        }
    }

    #[inline]
    fn push(&mut self, id: u32, if_full: Self) {
        let Self::Few { count, ids } = self else { return };
        match ids.get_mut(usize::from(*count)) {
            Some(place) => (*place, *count) = (id, *count + 1),
            None => *self = if_full,
        }
    }
}
