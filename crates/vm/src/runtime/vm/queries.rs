//! Questions about which entities there are, and where.

use std::cell::Cell;
use std::slice::Iter;

use super::Machine;
use super::window::vector;
use crate::program::{Intrinsic, Native, Reg, Search};
use crate::runtime::entities::Entities;
use crate::runtime::entity_set::EntitySet;
use crate::runtime::fault::Result;
use crate::runtime::space::is_within;
use crate::runtime::world::ClassTemplate;
use crate::runtime::{Handle, World};
use crate::value::{ClassId, TypeId, Vec3};

/// `None` until the class keeps a set of them.
#[inline(always)]
pub fn members(templates: &[Option<Box<ClassTemplate>>], class: ClassId) -> Option<&[Handle]> {
    Some(templates[class.index()].as_ref()?.members.as_ref()?.handles())
}

#[inline]
pub fn members_mut(
    templates: &mut [Option<Box<ClassTemplate>>],
    class: ClassId,
) -> Option<&mut EntitySet> {
    templates[class.index()].as_mut()?.members.as_mut()
}

/// The search for the entity that is nearest to a point. Of two as near, the first wins.
pub struct NearestSearch<'a> {
    pub entities: &'a Entities,
    pub arena: &'a [Cell<u64>],
    pub point: Vec3,
    /// The best so far, or `none`, and its distance, or the radius.
    pub best: (Handle, f64),
}

impl NearestSearch<'_> {
    /// The next of `members` that would be better, with its distance.
    #[inline(always)]
    fn next(&self, members: &mut Iter<Handle>) -> Option<(Handle, f64)> {
        let (best, limit) = self.best;
        // Most are too far by so much that no rounding matters, which spares them the square root.
        let rough_limit = limit * limit * (1.0 + 1e-9) + f64::MIN_POSITIVE;
        for &member in members {
            // A removed member's record is still some entity's, so only a near one need be looked at.
            let keys = self.entities[member].keys as usize;
            let offset = vector(&self.arena[keys..keys + 3]) - self.point;
            let square = offset.dot(offset);
            if square <= rough_limit && self.entities.exists(member) {
                let distance = square.sqrt();
                if distance < limit || distance == limit && best == Handle::NONE {
                    return Some((member, distance));
                }
            }
        }
        None
    }

    /// The best of those whose bool key at `only_if` is true.
    #[inline(never)]
    pub fn finish(mut self, members: &[Handle], only_if: Option<u32>) -> Handle {
        let mut members = members.iter();
        while let Some(found) = self.next(&mut members) {
            let key = |at: u32| self.arena[(self.entities[found.0].keys + at) as usize].get();
            if only_if.is_none_or(|at| key(at) != 0) {
                self.best = found;
            }
        }
        self.best.0
    }
}

/// Moves a [`Search`] on to its next candidate, if it has one.
#[inline(never)]
pub fn next_nearer(
    search: &[Cell<u64>],
    templates: &[Option<Box<ClassTemplate>>],
    entities: &Entities,
    arena: &[Cell<u64>],
) -> bool {
    let part = |at: Reg| &search[usize::from(at)];
    let best = (Handle(part(Search::BEST).get()), f64::from_bits(part(Search::BEST + 1).get()));
    let nearest =
        NearestSearch { entities, arena, point: vector(&search[Search::POINT.into()..]), best };
    let members = members(templates, ClassId(part(Search::CLASS).get() as u32)).unwrap_or_default();
    let mut rest = members.get(part(Search::CURSOR).get() as usize..).unwrap_or_default().iter();
    let Some((member, distance)) = nearest.next(&mut rest) else { return false };
    part(Search::CANDIDATE).set(member.0);
    part(Search::CANDIDATE + 1).set(distance.to_bits());
    part(Search::CURSOR).set((members.len() - rest.len()) as u64);
    true
}

impl Machine<'_> {
    #[inline]
    pub(super) fn is_of_class(&self, entity: Handle, class: ClassId) -> bool {
        let entity = self.world.entities.get(entity);
        entity.is_some_and(|entity| {
            self.program.is_subclass(self.program.vtables[entity.vtable].class, class)
        })
    }

    /// Sees that a class has a set of its members, which it then keeps.
    #[inline]
    pub(super) fn keep_members(&mut self, class: ClassId) -> Result {
        if members(&self.world.templates, class).is_none() {
            let mut members = EntitySet::default();
            for entity in self.world.handles().filter(|&entity| self.is_of_class(entity, class)) {
                members.insert(entity);
            }
            self.world.template(self.program, class)?.members = Some(members);
        }
        Ok(())
    }

    pub(super) fn query(&mut self, d: Reg, call: &Native) -> Result {
        let point = |at: usize| Vec3::from_slots(self.slots(call.args[at].0));
        let entity = |at: usize| self.get(call.args[at].0);
        match call.op {
            Intrinsic::Ignore => {
                let (a, b) = (entity(0), entity(1));
                if [a, b].iter().all(|&entity| self.world.entities.exists(Handle(entity))) {
                    self.world.heap.work += 512;
                    self.world.space.ignore(a, b);
                }
            }
            Intrinsic::Raycast => {
                let (from, to) = (point(0), point(1));
                let hit = self.world.space.raycast(from, to, &[]);
                let hit = hit.map(|hit| (hit.entity, hit.point.to_slots()));
                self.put(d, hit.map_or([0; 5], |(entity, [x, y, z])| [1, entity, x, y, z]));
            }
            Intrinsic::CanSee => {
                let [a, b] = [self.readable(entity(0))?, self.readable(entity(1))?]
                    .map(|end| (end.0, self.world.origin(end)));
                let is_seen = self.world.space.can_see(a, b);
                self.put(d, [is_seen.into()]);
            }
            Intrinsic::Find => {
                let target = self.receiver(call.args[0].0, call.args[0].1);
                self.with_matches(target, |machine, matches| {
                    machine.put_entities(d, call.result, matches)
                })?;
            }
            op @ (Intrinsic::All | Intrinsic::Within) => {
                let ball = (op == Intrinsic::Within).then(|| (point(0), f64::from_bits(entity(1))));
                let class =
                    self.types().entity_class(self.types().item(call.result)).unwrap_or_default();
                self.list_members(d, call.result, class, ball)?;
            }
            op => unreachable!("{op:?} is no query"),
        }
        Ok(())
    }

    /// The entities of a class, or only those within a ball.
    fn list_members(
        &mut self,
        d: Reg,
        ty: TypeId,
        class: ClassId,
        ball: Option<(Vec3, f64)>,
    ) -> Result {
        // A class that is asked for just once is not worth a set.
        if std::mem::replace(&mut self.world.template(self.program, class)?.has_been_listed, true) {
            self.keep_members(class)?;
        }
        let (program, types) = (self.program, self.types());
        let World { heap, entities, templates, arena, .. } = &mut *self.world;
        let candidates = members(templates, class).unwrap_or(&entities.order);
        let existing = candidates.iter().filter_map(|&candidate| entities.get(candidate));
        let members = existing
            .filter(|entity| program.is_subclass(program.vtables[entity.vtable].class, class));
        let list = heap.build(types, ty, |heap, list| {
            for member in members {
                let origin = || Vec3::from_slots(&arena[member.keys as usize..]);
                heap.work += 2;
                if ball.is_none_or(|(centre, radius)| is_within(origin() - centre, radius)) {
                    heap.grow(list, 1, 8)?;
                    heap[list].slots.push(member.handle.0);
                }
            }
            Ok(())
        })?;
        self.put(d, [list]);
        Ok(())
    }

    fn put_entities(&mut self, d: Reg, ty: TypeId, entities: &[Handle]) -> Result {
        let list = self.world.heap.build(self.types(), ty, |heap, list| {
            heap.grow(list, entities.len(), entities.len() * 8)?;
            heap[list].slots.extend(entities.iter().map(|entity| entity.0));
            Ok(())
        })?;
        self.put(d, [list]);
        Ok(())
    }
}
