//! Parts and their owners. The source says which placed entities belong together, and the save
//! says it of spawned ones.

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::{Restorer, Result, require, too_large};
use crate::id::enumerate;
use crate::program::PlacedId;
use crate::runtime::Handle;
use crate::save::format;
use crate::value::ClassId;

impl Restorer<'_> {
    /// The parts of a new entity are new too, whatever in the save they resemble.
    pub(super) fn with_their_parts(
        &self,
        new: Vec<PlacedId>,
        found: &mut [Option<PlacedId>],
    ) -> Vec<PlacedId> {
        let (schema, mut new) = (&self.program.schema, new);
        let owners: FxHashSet<_> = new.iter().copied().collect();
        let has_new_owner = |id: &mut _| schema.with_owners(*id).any(|it| owners.contains(&it));
        new.extend(found.iter_mut().filter_map(|found| found.take_if(has_new_owner)));
        new.shared_sort();
        new
    }

    /// Notes the classes of an entity's parts, which come after it. It has none if it is deleted.
    pub(super) fn expect_parts(
        &mut self,
        saved: &format::Entity,
        class: Option<ClassId>,
        is_placed: bool,
    ) -> Result {
        require(!is_placed || saved.parts.is_empty(), "a placed entity lists its parts")?;
        let schema = &self.program.schema;
        let ours = class.filter(|_| !is_placed).into_iter().flat_map(|it| schema.each_part(it));
        let ours: FxHashMap<_, _> =
            ours.map(|(class, index)| (schema.part_word(class, index), class)).collect();
        for (word, id) in &saved.parts {
            let Some(id) = *id else { continue };
            let part = ours.get(word).copied();
            let is_fresh = id > saved.id && self.part_classes.insert(id, part).is_none();
            require(is_fresh, "a part is older than its owner, or has two")?;
            if part.is_none() && class.is_some() {
                self.lose(&format!("`{}` has no part `{word}`", saved.class), "it is removed")?;
            }
        }
        Ok(())
    }

    pub(super) fn link_placed_parts(&mut self) -> Result {
        let schema = &self.program.schema;
        for (id, placed) in enumerate(&schema.placed) {
            if let Some(owner) = placed.owner.or(schema.row(placed.class).map(|_| PlacedId::WORLD))
            {
                let which = (placed.class, placed.index);
                self.link(self.world.placed(owner), which, self.world.placed(id))?;
            }
        }
        Ok(())
    }

    pub(super) fn link_spawned_parts(&mut self, owner: Handle, saved: &format::Entity) -> Result {
        let schema = &self.program.schema;
        let ids: FxHashMap<_, _> = saved.parts.iter().map(|(word, id)| (word, *id)).collect();
        for which @ (class, index) in schema.each_part(self.world.class_of(self.program, owner)) {
            if let Some(&id) = ids.get(&schema.part_word(class, index)) {
                self.link(owner, which, self.handle(id)?)?;
            } else {
                require(self.is_edited, "an entity lacks one of its parts")?;
                self.plan.new_parts.push((owner, which));
            }
        }
        Ok(())
    }

    /// The part may have been removed, or left out.
    fn link(&mut self, owner: Handle, which: (ClassId, u32), entity: Handle) -> Result {
        if !self.world.exists(owner) {
            return require(!self.world.exists(entity), "a part has no owner");
        }
        let is_misfit =
            self.world.exists(entity) && self.world.class_of(self.program, entity) != which.0;
        require(!is_misfit, "a part is of the wrong class")?;
        self.build().link(owner, which, entity).map_err(too_large)
    }
}
