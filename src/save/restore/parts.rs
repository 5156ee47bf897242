//! Parts and their owners. The source says which placed entities belong together, and the save
//! says it of spawned ones.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Restorer, Result, require, too_large};
use crate::id::enumerate;
use crate::program::{Part, PlacedId};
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
        new.sort_unstable();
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
        let ours = class.iter().flat_map(|&class| &schema.classes[class].parts);
        let ours = ours.filter_map(|&class| Some((&schema.part(class)?.word, class)));
        let ours: FxHashMap<_, _> = ours.filter(|_| !is_placed).collect();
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
            if let Some((owner, part)) = placed.owner.zip(schema.part(placed.class)) {
                self.link(self.world.placed(owner), part, self.world.placed(id))?;
            }
        }
        Ok(())
    }

    pub(super) fn link_spawned_parts(&mut self, owner: Handle, saved: &format::Entity) -> Result {
        let schema = &self.program.schema;
        let ids: FxHashMap<_, _> = saved.parts.iter().map(|(word, id)| (word, *id)).collect();
        for &class in &schema.classes[self.world.class_of(self.program, owner)].parts {
            let Some(part) = schema.part(class) else { continue };
            if let Some(&id) = ids.get(&part.word) {
                self.link(owner, part, self.handle(id)?)?;
            } else {
                require(self.is_edited, "an entity lacks one of its parts")?;
                self.plan.new_parts.push((owner, class));
            }
        }
        Ok(())
    }

    /// The part may have been removed, or left out.
    fn link(&mut self, owner: Handle, part: &Part, entity: Handle) -> Result {
        if !self.world.exists(owner) {
            return require(!self.world.exists(entity), "a part has no owner");
        }
        if self.world.exists(entity) {
            let class = self.world.class_of(self.program, entity);
            let own = self.program.schema.part(class).map(|own| own.key);
            require(own == Some(part.key), "a part is of the wrong class")?;
            self.build().store(entity, part.outer, &[owner.0]).map_err(too_large)?;
        }
        self.build().store(owner, part.key, &[entity.0]).map_err(too_large)
    }
}
