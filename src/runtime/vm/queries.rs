//! Questions about which entities there are, and where.

use std::cell::Cell;

use super::Machine;
use super::window::vector;
use crate::program::{Intrinsic, Native, Reg, Search};
use crate::runtime::Handle;
use crate::runtime::entities::Entities;
use crate::runtime::fault::Result;
use crate::runtime::roster::Roster;
use crate::runtime::space::is_within;
use crate::runtime::world::Mold;
use crate::value::{ClassId, TypeId, Vec3};

#[inline]
fn members(molds: &[Option<Box<Mold>>], class: ClassId) -> &[Handle] {
    let members = molds[class.index()].as_ref().and_then(|mold| mold.members.as_ref());
    members.map_or(&[], Roster::handles)
}

/// Moves a [`Search`] on to its next candidate, if it has one.
#[inline(always)]
pub fn next_nearer(
    search: &[Cell<u64>],
    molds: &[Option<Box<Mold>>],
    entities: &Entities,
    arena: &[Cell<u64>],
) -> bool {
    let part = |at: Reg| &search[usize::from(at)];
    let (point, limit) =
        (vector(&search[Search::POINT.into()..]), f64::from_bits(part(Search::BEST + 1).get()));
    // Most are too far by so much that no rounding matters, which spares them the square root.
    let rough_limit = limit * limit * (1.0 + 1e-9) + f64::MIN_POSITIVE;
    let members = members(molds, ClassId(part(Search::CLASS).get() as u32));
    let mut rest = members.get(part(Search::CURSOR).get() as usize..).unwrap_or_default().iter();
    while let Some(&member) = rest.next() {
        // A removed member's record is still some entity's, so only a near one need be looked at.
        let keys = entities[member].keys as usize;
        let offset = vector(&arena[keys..keys + 3]) - point;
        let square = offset.dot(offset);
        if square <= rough_limit && entities.exists(member) {
            let distance = square.sqrt();
            if distance < limit || distance == limit && part(Search::BEST).get() == 0 {
                part(Search::CANDIDATE).set(member.0);
                part(Search::CANDIDATE + 1).set(distance.to_bits());
                part(Search::CURSOR).set((members.len() - rest.len()) as u64);
                return true;
            }
        }
    }
    false
}

impl Machine<'_> {
    #[inline]
    pub(super) fn is_of_class(&self, entity: Handle, class: ClassId) -> bool {
        let entity = self.world.entities.get(entity);
        entity.is_some_and(|entity| {
            self.program.is_subclass(self.program.rows[entity.row].class, class)
        })
    }

    /// Sees that a class has a roster, which it then keeps.
    #[inline]
    pub(super) fn enrol(&mut self, class: ClassId) -> Result {
        if self.world.molds[class.index()].as_ref().is_none_or(|mold| mold.members.is_none()) {
            let mut members = Roster::default();
            let found = self.world.handles().filter(|&entity| self.is_of_class(entity, class));
            found.for_each(|entity| members.insert(entity));
            self.world.mold(self.program, class)?.members = Some(members);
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
                let hit = self
                    .world
                    .space
                    .raycast(from, to, &[])
                    .map(|hit| (hit.entity, hit.point.to_slots()));
                self.put(d, hit.map_or([0; 5], |(entity, [x, y, z])| [1, entity, x, y, z]));
            }
            Intrinsic::CanSee => {
                let [a, b] = [self.readable(entity(0))?, self.readable(entity(1))?]
                    .map(|end| (end.0, self.world.origin(end)));
                let is_seen = self.world.space.can_see(a, b);
                self.put(d, [is_seen.into()]);
            }
            Intrinsic::Find => {
                let target = self.addressee(call.args[0].0, call.args[0].1);
                self.with_matches(target, |machine, matches| {
                    machine.put_entities(d, call.result, matches)
                })?;
            }
            op => {
                let ball = (op == Intrinsic::Within).then(|| (point(0), f64::from_bits(entity(1))));
                let class =
                    self.types().entity_class(self.types().item(call.result)).unwrap_or_default();
                self.enrol(class)?;
                let mut found = std::mem::take(&mut self.world.scratch.entities);
                found.clear();
                found.extend(members(&self.world.molds, class).iter().filter(|&&member| {
                    self.world.entities.exists(member)
                        && ball.is_none_or(|(centre, radius)| {
                            is_within(self.world.origin(member) - centre, radius)
                        })
                }));
                self.world.heap.work += members(&self.world.molds, class).len() * 2;
                let result = self.put_entities(d, call.result, &found);
                self.world.scratch.entities = found;
                result?;
            }
        }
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
