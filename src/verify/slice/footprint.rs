//! The cells of a snapshot that a condition or an action uses, where it can use no others.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Relevance, Slice};
use crate::flow::{Aspect, Object, Place, Port};
use crate::program::{FnId, Home, InputId};
use crate::runtime::snapshot::{EntityCells, KeptKey, Plan, cell};

/// That of a function which does nothing but change keys that wake no condition.
#[derive(Default)]
pub struct Footprint {
    /// Cells about the whole world.
    shared: Vec<usize>,
    /// These count from the first cell of `self`, and of each entity of a part.
    own: Vec<usize>,
    of_parts: Vec<(usize, usize)>,
}

impl Slice {
    /// The cells that some functions use when one of these entities runs them.
    pub fn footprint(
        &self,
        entities: &[EntityCells],
        EntityCells { part, first }: EntityCells,
        functions: impl IntoIterator<Item = FnId>,
    ) -> Option<Vec<usize>> {
        let mut cells = vec![cell::LEVEL, first + cell::STATE];
        for function in functions {
            let Footprint { shared, own, of_parts } = self.footprints.get(&(part, function))?;
            cells.extend(shared);
            cells.extend(own.iter().map(|cell| first + cell));
            for &(part, cell) in of_parts {
                // The placed entities come first, in order.
                let is_placed =
                    entities.get(part).is_some_and(|_| self.plan.parts[part].is_placed());
                let candidates = if is_placed { &entities[part..=part] } else { entities };
                cells.extend(
                    candidates.iter().filter(|it| it.part == part).map(|it| it.first + cell),
                );
            }
        }
        Some(cells)
    }
}

impl Relevance<'_> {
    pub(super) fn footprints(
        &self,
        plan: &Plan,
        properties: &[FnId],
        actions: &[Vec<(InputId, bool)>],
    ) -> FxHashMap<(usize, FnId), Footprint> {
        let mut wanted = Vec::from_iter(properties.iter().map(|&property| (0, property)));
        for (part, inputs) in actions.iter().enumerate() {
            for handler in self.code.schema.all_handlers(plan.parts[part].class) {
                if inputs.iter().any(|tried| tried.0 == handler.input) {
                    let guard = handler.action.as_ref().and_then(|action| action.guard);
                    wanted.extend(guard.into_iter().chain([handler.function]).map(|it| (part, it)));
                }
            }
        }
        let footprint = |(part, function)| {
            Some(((part, function), self.footprint(plan, self.kept[part], function)?))
        };
        wanted.into_iter().filter_map(footprint).collect()
    }

    fn footprint(&self, plan: &Plan, this: Object, function: FnId) -> Option<Footprint> {
        let mut footprint = Footprint::default();
        let (mut pending, mut seen) = (vec![(this, function)], FxHashSet::default());
        while let Some(run) = pending.pop() {
            // One that was never read is overridden, or only ever run as `super`.
            let Some(accesses) = self.graph.notes.accesses.get(&run) else { continue };
            let own = (run == (this, function) && !accesses.is_aliased).then_some(this);
            if accesses.is_partial {
                return None;
            }
            for &index in &accesses.used {
                let is_written = accesses.written.binary_search(&index).is_ok();
                let (object, aspect) = match *self.graph.cells.get_index(index)?.0 {
                    Place::Of(object, Aspect::Port(Port::Function(callee), _)) => {
                        if seen.insert((object, callee)) {
                            pending.push((object, callee));
                        }
                        continue;
                    }
                    Place::Of(object, aspect) => (object, aspect),
                    Place::Now | Place::ExactTime => {
                        footprint.shared.push(cell::NOW);
                        continue;
                    }
                    Place::Spawned | Place::Renamed | Place::Ids if !is_written => continue,
                    Place::Spawned
                    | Place::Renamed
                    | Place::Ids
                    | Place::Bodies { .. }
                    | Place::Solids
                    | Place::Ignores
                    | Place::Reenter => return None,
                };
                let key = self.key_used(plan, object, aspect, is_written)?;
                let Some(part) = self.part_of(object) else { continue };
                if key.is_some_and(|key| key.is_stamp) {
                    footprint.shared.push(cell::NOW);
                }
                let cells = key.into_iter().flat_map(|key| key.cells.clone()).chain([cell::STATE]);
                if own == Some(object) {
                    footprint.own.extend(cells);
                } else {
                    footprint.of_parts.extend(cells.map(|cell| (part, cell)));
                }
            }
        }
        Some(footprint)
    }

    /// The kept key that an aspect is, if any. Gives nothing at all for a use that may do more.
    fn key_used<'p>(
        &self,
        plan: &'p Plan,
        object: Object,
        aspect: Aspect,
        is_written: bool,
    ) -> Option<Option<&'p KeptKey>> {
        match aspect {
            Aspect::Key(home) => {
                let keys = self.part_of(object).map_or(&[][..], |part| &plan.parts[part].keys);
                let kept = keys.iter().find(|kept| kept.home == home);
                let is_plain = matches!(home, Home::Slot(_)) && home != Home::ORIGIN;
                (!is_written || is_plain && kept.is_none_or(|kept| !kept.is_watched))
                    .then_some(kept)
            }
            Aspect::Exists | Aspect::State if !is_written => Some(None),
            Aspect::Extent(_) | Aspect::Local(..) => Some(None),
            Aspect::Exists
            | Aspect::State
            | Aspect::Cancel
            | Aspect::Unwire(_)
            | Aspect::Port(..)
            | Aspect::Handler(..)
            | Aspect::Wait(_)
            | Aspect::Draw(_)
            | Aspect::Answer(..) => None,
        }
    }
}
