//! Entities, with their states and parents.

use rustc_hash::FxHashMap;

use super::{Restorer, Result, damaged, require, too_large};
use crate::program::{PlacedId, StateId, VtableId, without_library};
use crate::runtime::{Handle, NameId};
use crate::save::datum::Datum;
use crate::save::format::{self, Id, LevelInfo};
use crate::save::labels;
use crate::value::{ClassId, TypeId};

/// What the edited source has for each placed entity of the save.
type Matches = FxHashMap<Id, Option<PlacedId>>;

impl<'a> Restorer<'a> {
    pub(super) fn entities(&mut self, current: &LevelInfo) -> Result {
        let save = self.save;
        let ids = || save.entities.iter().map(|entity| entity.id);
        require(ids().next() == Some(0), "it has no `world`")?;
        require(
            ids().chain([save.next_id]).is_sorted_by(|a, b| a < b),
            "its ids are out of order",
        )?;
        require(save.next_id <= Handle::MAX_ID + 1, "its next id is out of range")?;
        let found = self.match_placed(current)?;
        let matches = self.index_matches(&found)?;
        for entity in &save.entities {
            self.create(entity, matches.get(&entity.id).copied())?;
        }
        for (saved, id) in save.placed.iter().zip(found) {
            match id {
                Some(id) => {
                    let entity = self.handle(saved.id)?;
                    self.build().set_placed(id, entity);
                }
                None => self.lose_placed(saved)?,
            }
        }
        self.link_placed_parts()?;
        for entity in &save.entities {
            let Some(&handle) = self.handles.get(&entity.id) else { continue };
            if !matches.contains_key(&entity.id) {
                self.link_spawned_parts(handle, entity)?;
            }
            self.keys(handle, entity, matches.get(&entity.id).copied().flatten())?;
            self.history(handle, entity)?;
            self.state(handle, &entity.state)?;
        }
        require(self.build().link_children(), "its parents form a ring")?;
        for removed in &save.removed {
            let (name, classname) = (self.name(&removed.name)?, self.name(&removed.classname)?);
            let entity = self.handle(Some(removed.id))?;
            self.build().set_last_names(entity, name, classname);
        }
        Ok(())
    }

    /// Pairs the save's placed entities with the level's: first those that are unchanged, so that
    /// a new one without an identifier does not take the place of the next.
    fn match_placed(&mut self, current: &LevelInfo) -> Result<Vec<Option<PlacedId>>> {
        let ours: Vec<_> =
            self.labels.all_placed().map(|id| (id, self.labels.placed(id))).collect();
        let names = ours.iter().map(|(_, placed)| without_library(&placed.label));
        self.require_same_level(current, &names.collect())?;
        type Identity = fn(&format::Placed) -> (&str, Option<&str>);
        let identities: [Identity; 2] = [
            |placed| match placed.label.split_once(':') {
                // A library may since have given a map's unchanged entity a class of its own.
                Some((_, name)) => (name, Some(&placed.fingerprint)),
                None => (&placed.label, None),
            },
            |placed| (without_library(&placed.label), None),
        ];
        let (mut found, new) = labels::pair(
            &self.save.placed,
            ours.iter().map(|(id, it)| (*id, it)).collect(),
            &identities,
        );
        self.plan.new_placed = self.with_their_parts(new, &mut found);
        let is_whole = self.plan.new_placed.is_empty() && found.iter().all(Option::is_some);
        require(self.is_edited || is_whole, "its placed entities are not the level's")?;
        Ok(found)
    }

    /// The edit has deleted or renamed it, which loses something only if play has changed it.
    fn lose_placed(&mut self, placed: &format::Placed) -> Result {
        let Some(id) = placed.id else { return Ok(()) };
        let entities = &self.save.entities;
        let outcome = match entities.binary_search_by_key(&id, |entity| entity.id) {
            Ok(at) if entities[at].has_saved_values() => "its saved values are dropped",
            Ok(_) => return Ok(()),
            Err(_) => "its removal is forgotten",
        };
        self.lose(&format!("there is no entity `{}`", placed.label), outcome)
    }

    fn index_matches(&self, found: &[Option<PlacedId>]) -> Result<Matches> {
        let mut matches = Matches::default();
        for (saved, &found) in self.save.placed.iter().zip(found) {
            let is_repeated = saved.id.is_some_and(|id| matches.insert(id, found).is_some());
            require(!is_repeated, "two placed entities have one id")?;
        }
        require(matches.get(&0) == Some(&Some(PlacedId::WORLD)), "entity #0 is not `world`")?;
        Ok(matches)
    }

    /// One that the edit has deleted is made as a bare entity, so that it can be removed in order.
    fn create(&mut self, saved: &'a format::Entity, placed: Option<Option<PlacedId>>) -> Result {
        let part = self.part_classes.get(&saved.id).copied();
        let class = match placed {
            Some(placed) => placed.map(|placed| self.program.schema.placed[placed].class),
            None => part.unwrap_or_else(|| self.class(&saved.class)),
        };
        self.expect_parts(saved, class, placed.is_some())?;
        let made = self.build().add_entity(saved.id, class.unwrap_or(ClassId::ENTITY));
        let handle = made.map_err(too_large)?;
        if class.is_some() {
            self.handles.insert(saved.id, handle);
            return Ok(());
        }
        if placed.is_none() && part.is_none() {
            self.lose(&format!("there is no class `{}`", saved.class), "its entities are removed")?;
        }
        let name = saved.name.as_ref().map_or(Ok(NameId::EMPTY), |name| self.name(name))?;
        let classname =
            self.build().name(without_library(&saved.class).as_bytes()).map_err(too_large)?;
        self.build().set_names(handle, name, classname);
        self.build().set_last_names(Handle::of_removed(saved.id), name, classname);
        self.plan.deleted.push(handle);
        Ok(())
    }

    pub(super) fn name(&mut self, name: &'a Datum) -> Result<NameId> {
        let slots =
            self.value(TypeId::TARGET, name)?.ok_or_else(|| damaged("a name is no string"))?;
        Ok(NameId(slots[0] as u32))
    }

    /// True for one that is `none`, too.
    pub(super) fn could_be(&self, entity: Handle, class: ClassId) -> bool {
        let (program, world) = (self.program, &self.world);
        !world.exists(entity) || program.is_subclass(world.class_of(program, entity), class)
    }

    /// The innermost state of a path that an entity's class still has.
    fn nearest_state(&mut self, entity: Handle, path: &str) -> VtableId {
        let program = self.program;
        let root = program.vtables[self.world.vtable(entity)].root;
        let class = program.vtables[root].class;
        let level = self.labels.current.filter(|_| class == ClassId::WORLD);
        let outermost =
            program.schema.level_state(level).map_or(root, |it| program.state_vtable(root, it));
        let vtables = self.plan.vtables.entry(class).or_insert_with(|| {
            let states = program.schema.classes[class].states.iter();
            let states = states.filter(|&&it| program.schema.level_of_state(Some(it)) == level);
            let vtable = |&state: &StateId| {
                (program.schema.states[state].path.clone(), program.state_vtable(root, state))
            };
            states.map(vtable).collect()
        });
        let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]);
        ends.map_while(|end| vtables.get(&path[..end]).copied()).last().unwrap_or(outermost)
    }

    fn class_name(&self, entity: Handle) -> &'a str {
        &self.program.schema.classes[self.world.class_of(self.program, entity)].name
    }

    fn state(&mut self, entity: Handle, path: &str) -> Result {
        let (program, vtable) = (self.program, self.nearest_state(entity, path));
        self.build().set_vtable(entity, vtable);
        if program.state_path(vtable) != path {
            let outcome = match program.state_path(self.world.destination(program, entity, vtable))
            {
                "" => "its entities are in none".into(),
                first => format!("its entities enter `{first}`"),
            };
            self.lose(&format!("`{}` has no state `{path}`", self.class_name(entity)), &outcome)?;
        }
        Ok(())
    }

    fn history(&mut self, entity: Handle, saved: &format::Entity) -> Result {
        let (program, class) = (self.program, self.class_name(entity));
        for (outer, path) in &saved.history {
            let is_inside = path.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
            require(is_inside, "a history state remembers a state that is outside it")?;
            let [state, inner] = [outer, path].map(|path| self.nearest_state(entity, path));
            let inner = if inner == state { program.vtables[state].leaf } else { inner };
            let is_kept =
                program.state_path(state) == outer && self.build().set_memory(entity, state, inner);
            // What has become of the present state is told with that.
            if *path == saved.state {
                continue;
            }
            if !is_kept {
                let misfit = format!("`{class}` has no history state `{outer}`");
                self.lose(&misfit, "its entities forget where they left it")?;
            } else if program.state_path(inner) != path {
                let next = program.state_path(self.world.destination(program, entity, state));
                let outcome = format!("`{outer}` is next entered at `{next}`");
                self.lose(&format!("`{class}` has no state `{path}`"), &outcome)?;
            }
        }
        Ok(())
    }
}
