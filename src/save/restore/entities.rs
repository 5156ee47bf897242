//! Entities, with their keys, states and parents.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Restorer, Result, damaged, require, too_large};
use crate::program::{Builtin, Home, KeyId, KeyRole, PROMPT_SLOTS, PlacedId, RowId, StateId};
use crate::runtime::Handle;
use crate::runtime::entities::{Entities, Stay};
use crate::runtime::names::NameId;
use crate::save::datum::Datum;
use crate::save::error::brief;
use crate::save::format::{self, Id, Origin};
use crate::save::{SaveError, first_values};
use crate::value::{ClassId, TypeId};

/// What the edited source has for each placed entity of the save.
type Matches = FxHashMap<Id, Option<PlacedId>>;

impl<'a> Restorer<'a> {
    pub(super) fn entities(&mut self, origin: &Origin) -> Result {
        let save = self.save;
        let ids = || save.entities.iter().map(|entity| entity.id);
        require(ids().next() == Some(0), "it has no `world`")?;
        require(
            ids().chain([save.next_id]).is_sorted_by(|a, b| a < b),
            "its ids are out of order",
        )?;
        require(save.next_id <= Entities::MAX_ID + 1, "its next id is out of range")?;
        let found = self.match_placed(origin)?;
        let matches = self.index_matches(&found)?;
        for entity in &save.entities {
            self.create(entity, matches.get(&entity.id).copied())?;
        }
        self.world.entities.next_id = save.next_id;
        for (saved, id) in save.placed.iter().zip(found) {
            let Some(id) = id else { continue };
            self.world.placed[id.index()] = self.handle(saved.id)?;
        }
        for entity in &save.entities {
            let Some(&handle) = self.handles.get(&entity.id) else { continue };
            self.keys(handle, entity, matches.get(&entity.id).copied().flatten())?;
            self.state(handle, &entity.state)?;
        }
        self.families()?;
        save.removed.iter().try_for_each(|removed| self.bury(removed))
    }

    /// Pairs the save's placed entities with the level's: first those that are unchanged, so that
    /// a new one without an identifier does not take the place of the next.
    fn match_placed(&mut self, origin: &Origin) -> Result<Vec<Option<PlacedId>>> {
        let count = self.program.schema.placed.len();
        let ours: Vec<_> = (0..count).map(|id| self.labels.placed(id.into())).collect();
        self.require_same_level(origin, &ours.iter().map(|placed| &*placed.label).collect())?;
        let (mut found, mut is_new) = (vec![None; self.save.placed.len()], vec![true; count]);
        for is_exact in [true, false] {
            let key = |placed: &format::Placed| {
                (placed.label.clone(), is_exact.then(|| placed.fingerprint.clone()))
            };
            let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
            for (id, placed) in ours.iter().enumerate().filter(|(id, _)| is_new[*id]) {
                free.entry(key(placed)).or_default().push_back(id);
            }
            for (saved, found) in self.save.placed.iter().zip(&mut found).filter(|p| p.1.is_none())
            {
                let Some(id) = free.get_mut(&key(saved)).and_then(VecDeque::pop_front) else {
                    continue;
                };
                (*found, is_new[id]) = (Some(PlacedId::from(id)), false);
            }
        }
        self.plan.new_placed = (0..count).filter(|&id| is_new[id]).map(PlacedId::from).collect();
        let is_whole = self.plan.new_placed.is_empty() && found.iter().all(Option::is_some);
        require(self.is_edited || is_whole, "its placed entities are not the level's")?;
        Ok(found)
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
        let class = match placed {
            Some(placed) => placed.map(|placed| self.program.schema.placed[placed].class),
            None => self.labels.classes.find(&saved.class),
        };
        self.world.entities.next_id = saved.id;
        let made = self.world.create_bare(self.program, class.unwrap_or(ClassId::ENTITY));
        let handle = made.map_err(too_large)?;
        self.world.entities[handle].stay = Stay::Inside;
        if class.is_some() {
            self.handles.insert(saved.id, handle);
            return Ok(());
        }
        if placed.is_none() {
            self.lose(&format!("there is no class `{}`", saved.class), "its entities are removed")?;
        }
        let name = saved.name.as_ref().map_or(Ok(NameId::EMPTY), |name| self.name(name))?;
        let classname = self.world.names.intern(&mut self.world.heap, saved.class.as_bytes());
        let classname = classname.map_err(too_large)?;
        self.world.rename(handle, name);
        self.world.entities.extra_mut(handle).classname = Some(classname);
        self.world.graveyard.insert(Handle::of_removed(saved.id), (name, classname));
        self.plan.deleted.push(handle);
        Ok(())
    }

    pub(super) fn name(&mut self, name: &'a Datum) -> Result<NameId> {
        let slots =
            self.value(TypeId::TARGET, name)?.ok_or_else(|| damaged("a name is no string"))?;
        Ok(NameId(slots[0] as u32))
    }

    fn bury(&mut self, removed: &'a format::Removed) -> Result {
        let names = (self.name(&removed.name)?, self.name(&removed.classname)?);
        self.world.graveyard.insert(self.handle(Some(removed.id))?, names);
        Ok(())
    }

    /// True for one that is `none`, too.
    pub(super) fn could_be(&self, entity: Handle, class: ClassId) -> bool {
        let (program, found) = (self.program, self.world.entities.get(entity));
        found.is_none_or(|found| program.is_subclass(program.rows[found.row].class, class))
    }

    fn keys(
        &mut self,
        entity: Handle,
        saved: &'a format::Entity,
        placed: Option<PlacedId>,
    ) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        let class = self.world.class_of(program, entity);
        for (key, value) in schema.later_constants(class, placed) {
            let set = self.world.set_key(program, &mut vec![], entity, *key, value);
            set.map_err(SaveError::TooLarge)?;
        }
        let home = |step| first_values::computed_key(schema, step).map(|key| schema.keys[key].home);
        let computed: FxHashSet<_> =
            first_values::setup(schema, class, placed).filter_map(home).collect();
        let untouched: FxHashSet<_> = saved.untouched.iter().filter(|_| self.is_edited).collect();
        let (labels, mut kept) = (self.labels.keys(class), FxHashSet::default());
        let mut seen = FxHashSet::default();
        for (label, datum) in &saved.keys.0 {
            require(seen.insert(label), "an entity has a key twice")?;
            let Some(key) = labels.find(label) else {
                self.unknown_key(entity, label)?;
                continue;
            };
            // One that is computed again keeps its value until then, since others may read it.
            let (home, is_untouched) = (schema.keys[key].home, untouched.contains(label));
            if (!is_untouched || computed.contains(&home)) && self.put(entity, key, datum)? {
                kept.extend((!is_untouched).then_some(home));
            }
        }
        let steps = first_values::setup(schema, class, placed);
        let steps =
            steps.filter(|&step| home(step).map_or(self.is_edited, |home| !kept.contains(&home)));
        self.plan.setup.extend(steps.map(|step| (entity, step)));
        Ok(())
    }

    fn unknown_key(&mut self, entity: Handle, label: &str) -> Result {
        let mut variables = self.save.variables.iter().take(PROMPT_SLOTS as usize);
        if entity == Handle::WORLD && variables.any(|variable| variable.name == label) {
            self.note(&format!("the variable `{label}` cannot be declared"), "it is dropped");
            return Ok(());
        }
        if self.is_edited {
            return Ok(());
        }
        Err(damaged(&brief(&format!("{} has no key `{label}`", self.label(entity)))))
    }

    /// Says whether the value fits the key.
    fn put(&mut self, entity: Handle, id: KeyId, datum: &'a Datum) -> Result<bool> {
        let key = &self.program.schema.keys[id];
        let Some(slots) = self.value(key.ty, datum)? else {
            let (class, ty) = (
                &self.program.schema.classes[key.class].name,
                self.program.schema.type_name(key.ty),
            );
            let owner =
                if key.role == KeyRole::Plain { format!("{class}.") } else { String::new() };
            let misfit = format!("a saved value of `{owner}{}` is no `{ty}`", key.name);
            return self.lose(&misfit, "it takes its first value").map(|()| false);
        };
        if key.home == Home::Builtin(Builtin::Parent) {
            // Assigning it would move the child.
            self.world.entities.extra_mut(entity).parent = Handle(slots[0]);
        } else {
            self.world.store(self.program, entity, id, &slots).map_err(too_large)?;
        }
        Ok(true)
    }

    /// Puts an entity in the innermost of its saved states that is still there.
    fn state(&mut self, entity: Handle, path: &str) -> Result {
        let program = self.program;
        let root = program.rows[self.world.entities[entity].row].root;
        let class = program.rows[root].class;
        let rows = self.plan.rows.entry(class).or_insert_with(|| {
            let states = program.schema.classes[class].states.iter();
            let row = |&state: &StateId| {
                (program.schema.states[state].path.clone(), program.state_row(root, state))
            };
            states.map(row).collect()
        });
        let ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]);
        let row: RowId =
            ends.map_while(|end| rows.get(&path[..end]).copied()).last().unwrap_or(root);
        self.world.entities[entity].row = row;
        if program.rows[row].leaf != row {
            self.plan.unfinished.push(entity);
        }
        if program.state_path(row) != path {
            let (class, leaf) = (&program.schema.classes[class].name, program.rows[row].leaf);
            let outcome = match program.state_path(leaf) {
                "" => "its entities are in none".into(),
                first => format!("its entities enter `{first}`"),
            };
            self.lose(&format!("`{class}` has no state `{path}`"), &outcome)?;
        }
        Ok(())
    }

    /// Tells parents of their children, once it is sure that none is its own ancestor.
    fn families(&mut self) -> Result {
        let entities = &mut self.world.entities;
        let mut first_visitors: FxHashMap<Handle, Handle> = FxHashMap::default();
        for child in entities.order.clone() {
            let parent = entities.extra(child).parent;
            if entities.exists(parent) {
                entities.extra_mut(parent).children.insert(child);
            } else if parent != Handle::NONE {
                entities.extra_mut(child).parent = Handle::NONE;
            }
            let mut ancestor = child;
            while entities.exists(ancestor) && !first_visitors.contains_key(&ancestor) {
                first_visitors.insert(ancestor, child);
                ancestor = entities.extra(ancestor).parent;
                require(first_visitors.get(&ancestor) != Some(&child), "its parents form a ring")?;
            }
        }
        Ok(())
    }
}
