//! An entity's keys: the saved values that it keeps, and the first values that it takes.

use rustc_hash::FxHashSet;

use super::{Restorer, Result, require, too_large};
use crate::program::{Builtin, Home, KeyId, KeyRole, PROMPT_SLOTS, PlacedId};
use crate::runtime::Handle;
use crate::save::datum::Datum;
use crate::save::labels::variable_label;
use crate::save::{counters, first_values, format};

impl<'a> Restorer<'a> {
    pub(super) fn keys(
        &mut self,
        entity: Handle,
        saved: &'a format::Entity,
        placed: Option<PlacedId>,
    ) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        let class = self.world.class_of(program, entity);
        for (key, value) in schema.later_constants(class, placed) {
            self.build().initialise(entity, *key, value).map_err(too_large)?;
        }
        if entity == Handle::WORLD {
            let level = self.labels.current;
            self.build().set_level(level).map_err(too_large)?;
        }
        let home = |step| first_values::computed_key(schema, step).map(|key| schema.keys[key].home);
        let computed: FxHashSet<_> =
            first_values::setup(schema, self.labels.current, class, placed)
                .filter_map(home)
                .collect();
        let untouched: FxHashSet<_> = saved.untouched.iter().filter(|_| self.is_edited).collect();
        let unwritten: FxHashSet<_> = saved.untouched.iter().chain(&saved.unwritten).collect();
        let labels = self.labels.keys(class);
        let (mut seen, mut kept) = (FxHashSet::default(), FxHashSet::default());
        for (label, datum) in &saved.keys.0 {
            require(seen.insert(label), "an entity has a key twice")?;
            let is_untouched = untouched.contains(label);
            let Some(key) = labels.find_moved(label) else {
                if !is_untouched {
                    self.lose_key(entity, label)?;
                }
                continue;
            };
            // One that is computed again keeps its value until then, since others may read it.
            let home = schema.keys[key].home;
            if (!is_untouched || computed.contains(&home)) && self.put(entity, key, datum)? {
                if !is_untouched {
                    kept.insert(home);
                }
                if !unwritten.contains(label) {
                    self.build().mark_dirty(entity, home);
                }
            }
        }
        // A flag that has come to differ between levels since the save has had its first value.
        for &(flag, given) in schema.campaign.iter().flat_map(|campaign| &campaign.given) {
            let is_new = !self.save.level.flags.contains(&schema.flag_path(given));
            if entity == Handle::WORLD && is_new && kept.contains(&schema.keys[flag].home) {
                self.build().put(entity, given, &[1]).map_err(too_large)?;
            }
        }
        let steps = first_values::setup(schema, self.labels.current, class, placed);
        let steps =
            steps.filter(|&step| home(step).map_or(self.is_edited, |home| !kept.contains(&home)));
        self.plan.setup.extend(steps.map(|step| (entity, step)));
        let offset = Home::Builtin(Builtin::Offset);
        if kept.contains(&offset) {
            self.plan.kept_offsets.insert(entity);
        } else if computed.contains(&offset) {
            self.plan.computed_offsets.insert(entity);
        }
        self.counters(entity, &saved.counters)
    }

    fn lose_key(&mut self, entity: Handle, label: &str) -> Result {
        let mut variables = self.save.variables.iter().take(PROMPT_SLOTS as usize);
        if let Some(variable) = variables.find(|variable| variable_label(&variable.name) == label) {
            self.note(
                &format!("the variable `{}` cannot be declared", variable.name),
                "it is dropped",
            );
            return Ok(());
        }
        if label.ends_with("#given") {
            return require(self.is_edited, "it has a flag that the level lacks");
        }
        let misfit = if entity == Handle::WORLD {
            format!("there is no flag `{label}`")
        } else {
            let class = self.world.class_of(self.program, entity);
            format!("`{}` has no key `{label}`", self.program.schema.class_label(class))
        };
        self.lose(&misfit, "its saved value is dropped")
    }

    /// Says whether the value fits the key.
    fn put(&mut self, entity: Handle, id: KeyId, datum: &'a Datum) -> Result<bool> {
        let key = &self.program.schema.keys[id];
        let Some(slots) = self.value(key.ty, datum)? else {
            let class = &self.program.schema.classes[key.class].name;
            let ty = self.program.schema.type_name(key.ty);
            let owner =
                if key.role == KeyRole::Plain { format!("{class}.") } else { String::new() };
            let misfit = format!("a saved value of `{owner}{}` is no `{ty}`", key.name);
            return self.lose(&misfit, "it takes its first value").map(|()| false);
        };
        self.build().put(entity, id, &slots).map_err(too_large)?;
        Ok(true)
    }

    fn counters(&mut self, entity: Handle, saved: &[format::Counter]) -> Result {
        if saved.is_empty() {
            return Ok(());
        }
        let ours = self.labels.counters(self.world.class_of(self.program, entity));
        for (counter, key) in saved.iter().zip(counters::pair(saved, ours)) {
            require(counter.spent >= 0, "a fire has been sent fewer than no times")?;
            if let Some(key) = key {
                let spent = [counter.spent as u64];
                self.build().store(entity, key, &spent).map_err(too_large)?;
            } else if counter.spent > 0 {
                let misfit = format!("nothing counts the fires of `{}`", counter.name);
                self.lose(&misfit, "its saved count is dropped")?;
            }
        }
        Ok(())
    }
}
