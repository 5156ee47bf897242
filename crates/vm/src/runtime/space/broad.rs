//! Keeps the trees up to date, and remembers who is near whom.
//!
//! A moving body gets room to move in. While it stays there, and nobody's room comes to meet it, it
//! is tested against a short list of neighbours and no tree is touched. A sphere that stands still is
//! not told who comes near, since whoever comes tests the pair.

use super::geometry::{Ball, Bounds, Hull};
use super::slab::NONE;
use super::tree::{Key, Tree};
use super::{Body, Space};
use crate::value::Vec3;

const MOST_NEIGHBOURS: usize = 15;
const SEARCHES_AT_ONCE: usize = 32;
/// In a crowd each search finds everyone, so a large level makes fewer at once.
const FINDS_AT_ONCE: usize = 1 << 21;

/// The triggers, or the other bodies. Its tree need not catch up until the other side searches it.
/// So while no trigger moves, the bodies that do cost no work on a tree.
#[derive(Clone, Debug, Default)]
pub struct Side {
    rooms: Tree,
    /// Those whose room is newer than their leaf, among others that once were.
    unfiled: Vec<u32>,
    /// Those that have new room in this update.
    refitted: Vec<u32>,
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

/// The bodies of the other side whose room meets this body's. A sphere that stands still knows only
/// those that were there when it came.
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
        if !body.has_shape || body.has_room && body.range.has(body.volume.origin) {
            return;
        }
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

    /// Finds the neighbours of the bodies that have new room, and tells those of them. It gives up
    /// after `most` finds, since a crowd has them in the square of its size.
    pub(super) fn meet_neighbours(&mut self, most: usize) {
        let mut finds = 0;
        let at_once = (FINDS_AT_ONCE / self.bodies.len().max(1)).clamp(1, SEARCHES_AT_ONCE);
        for side in 0..2 {
            // Bodies that come and go would fill the list of a tree that is never searched.
            if self.sides[side].unfiled.len() > 2 * self.bodies.len() {
                self.file(side);
            }
            let mut refitted = std::mem::take(&mut self.sides[side].refitted);
            for ids in refitted.chunks(at_once) {
                if finds > most {
                    self.forget_neighbours();
                    break;
                }
                self.find_neighbours(ids);
                finds += self.scratch.found.len();
                for [at, other] in self.scratch.found.drain(..) {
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

    /// Has every body search the tree for itself, until it next gets new room.
    #[cold]
    fn forget_neighbours(&mut self) {
        for id in self.bodies.ids() {
            self.bodies[id].neighbours = Neighbours::Many;
            self.bodies[id].leeway.end();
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
            self.scratch.candidates.extend(self.scratch.found.drain(..).map(|[_, other]| other));
        }
    }

    /// For some bodies of one side. It leaves all that it has found in the scratch space.
    pub(super) fn find_neighbours(&mut self, ids: &[u32]) {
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
