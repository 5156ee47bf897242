//! Shapes, their overlaps and rays. Plain data, which knows nothing of the VM.
//!
//! An entity is a handle: handles sort in order of creation, and the low 32 bits of one are a dense
//! index. The trees and caches only save time, and no result depends on them.

mod broad;
mod contacts;
mod geometry;
mod leeway;
mod overlaps;
mod ray;
mod slab;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeSet;

use broad::{Neighbours, Scratch, Side};
use contacts::Contacts;
pub use geometry::is_within;
use geometry::{Ball, Bounds, Volume};
use leeway::Leeway;
pub use overlaps::{Overlap, OverlapKind};
use slab::{NONE, Slab};
use tree::Tree;

use crate::value::{Shape, Vec3};

/// What an entity's shape is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Role {
    pub is_trigger: bool,
    pub is_solid: bool,
    /// Whether it reacts to `OnTriggerStay`.
    pub wants_stays: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Space {
    /// By entity index. Only entities that have had a shape have a body.
    body_of: Vec<u32>,
    bodies: Slab<Body>,
    /// By body, for those that stand still. One that stirs is refitted, which tells its neighbours.
    still: Vec<Ball>,
    /// First the shaped bodies that are no trigger, then the triggers.
    sides: [Side; 2],
    solids: Tree,
    contacts: Contacts,
    /// Each pair, in both orders.
    ignored: BTreeSet<(u64, u64)>,
    /// Bodies for the next update to look at.
    changed: Vec<u32>,
    /// Solid bodies for the next ray to look at.
    changed_solids: Vec<u32>,
    /// Bodies that want stays and may have a contact.
    staying: Vec<u32>,
    /// Counts the bodies looked at, so that marks need no clearing.
    visit: u64,
    scratch: Scratch,
}

/// What a neighbour reads of it comes first, so that it takes few cache lines.
#[derive(Clone, Debug)]
#[repr(C)]
struct Body {
    handle: u64,
    /// The last visit to a body that it touches.
    mark: u64,
    /// False after `shape = none` or a removal, while exits may still be owed.
    has_shape: bool,
    is_removed: bool,
    role: Role,
    /// These three say that it is in the list of that name.
    is_changed: bool,
    is_changed_solid: bool,
    is_staying: bool,
    /// False until an update has given it a range.
    has_room: bool,
    /// Whether its room is newer than its leaf.
    is_unfiled: bool,
    volume: Volume,
    /// Its origin before its latest moves.
    last_origin: Vec3,
    /// Where its origin can go without new neighbours. Its room is all that it covers meanwhile.
    range: Bounds,
    /// How far it can go in that range without starting or ending an overlap.
    leeway: Leeway,
    leaf: u32,
    solid_leaf: u32,
    neighbours: Neighbours,
}

impl Space {
    /// Adds an entity, or takes note of its new shape or role.
    pub fn set(&mut self, handle: u64, shape: Option<Shape>, origin: Vec3, role: Role) {
        let volume = shape.map(|shape| Volume::new(shape, origin));
        if shape.is_none() && self.find(handle).is_none() {
            return;
        }
        let id = self.find_or_add(handle);
        let body = &self.bodies[id];
        if (body.has_shape, body.role) != (shape.is_some(), role) {
            self.leave_trees(id);
        }
        let body = &mut self.bodies[id];
        let old = body.volume;
        (body.volume, body.has_shape, body.role) = (volume.unwrap_or(old), volume.is_some(), role);
        if body.has_room && body.volume.shape != old.shape {
            // It can keep its room, unless it stands still: then its neighbours go by its size.
            match body.volume.range_within(&old.bounds_over(&body.range)) {
                Some(range) if !self.still[id as usize].is_known() => body.range = range,
                _ => body.has_room = false,
            }
        }
        if !body.has_room || !body.is_changed {
            body.last_origin = origin;
        }
        self.note_change(id);
        self.note_staying(id);
    }

    /// Only records the move. An entity without a shape is passed over.
    #[inline(always)]
    pub fn moved(&mut self, handle: u64, origin: Vec3) {
        self.moved_to(handle, origin.x, origin.y, origin.z);
    }

    /// The axes come apart, which keeps them out of memory on the way.
    #[inline(never)]
    fn moved_to(&mut self, handle: u64, x: f64, y: f64, z: f64) {
        let Some(id) = self.find(handle) else { return };
        let body = &mut self.bodies[id];
        let old = std::mem::replace(&mut body.volume.origin, Vec3::new(x, y, z));
        if !body.has_room {
            // Putting a new body in its place is no step.
            body.last_origin = body.volume.origin;
        } else if !body.is_changed {
            body.last_origin = old;
        }
        let may_matter = !body.is_within_leeway();
        self.note_move(id, may_matter);
    }

    /// Takes an entity out, and appends the exits that it and others are owed, in order. Each must
    /// pass [`Self::claim`].
    pub fn remove(&mut self, handle: u64, out: &mut Vec<Overlap>) {
        while let Some(&(_, other)) = self.ignored.range((handle, 0)..=(handle, u64::MAX)).next() {
            self.ignored.remove(&(handle, other));
            self.ignored.remove(&(other, handle));
        }
        let Some(id) = self.find(handle) else { return };
        self.body_of[handle as u32 as usize] = NONE;
        self.leave_trees(id);
        let body = &mut self.bodies[id];
        (body.has_shape, body.is_removed) = (false, true);
        self.note_change(id);
        let start = out.len();
        self.drop_contacts(id, out);
        out[start..].sort_unstable();
    }

    /// Exempts a pair. If it overlaps now, the next update gives its exits.
    pub fn ignore(&mut self, a: u64, b: u64) {
        self.ignored.extend([(a, b), (b, a)]);
        self.note_entity(a);
    }

    /// The ignored pairs, in order, with the older entity first.
    pub fn ignores(&self) -> impl Iterator<Item = (u64, u64)> {
        self.ignored.iter().copied().filter(|(a, b)| a <= b)
    }

    /// Replaces all ignored pairs.
    pub fn restore_ignores(&mut self, pairs: impl IntoIterator<Item = (u64, u64)>) {
        for (a, _) in std::mem::take(&mut self.ignored) {
            self.note_entity(a);
        }
        for (a, b) in pairs {
            self.ignore(a, b);
        }
    }

    #[inline]
    fn find(&self, handle: u64) -> Option<u32> {
        let id = *self.body_of.get(handle as u32 as usize)?;
        (id != NONE && self.bodies[id].handle == handle).then_some(id)
    }

    fn find_or_add(&mut self, handle: u64) -> u32 {
        if let Some(id) = self.find(handle) {
            return id;
        }
        let volume = Volume::new(Shape::Sphere { radius: 0.0 }, Vec3::default());
        let id = self.bodies.insert(Body {
            handle,
            volume,
            has_shape: false,
            is_removed: false,
            role: Role::default(),
            is_changed: false,
            is_changed_solid: false,
            is_staying: false,
            has_room: false,
            is_unfiled: false,
            mark: 0,
            last_origin: volume.origin,
            range: Bounds::default(),
            leeway: Leeway::default(),
            leaf: NONE,
            solid_leaf: NONE,
            neighbours: Neighbours::Unknown,
        });
        let index = handle as u32 as usize;
        self.body_of.resize(self.body_of.len().max(index + 1), NONE);
        self.body_of[index] = id;
        self.still.resize(self.bodies.ids().len(), Ball::UNKNOWN);
        self.contacts.admit(id);
        id
    }

    fn note_entity(&mut self, handle: u64) {
        if let Some(id) = self.find(handle) {
            self.note_change(id);
        }
    }

    fn note_change(&mut self, id: u32) {
        self.bodies[id].leeway.end();
        self.note_move(id, true);
    }

    #[inline]
    fn note_move(&mut self, id: u32, may_change_overlaps: bool) {
        let body = &mut self.bodies[id];
        if may_change_overlaps && !std::mem::replace(&mut body.is_changed, true) {
            self.changed.push(id);
        }
        if body.role.is_solid && !std::mem::replace(&mut body.is_changed_solid, true) {
            self.changed_solids.push(id);
        }
    }

    fn note_staying(&mut self, id: u32) {
        let body = &mut self.bodies[id];
        if body.role.wants_stays && !std::mem::replace(&mut body.is_staying, true) {
            self.staying.push(id);
        }
    }
}
