//! Loading a level: at first, and again on `reenter()` or `leave`.

use super::Machine;
use crate::program::{FnId, FnKind, KeyId, PlacedId};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Roles, Task};
use crate::runtime::{Handle, World};
use crate::value::Value;

/// A level that calls `reenter()` whenever it loads would never start.
const LOADS_IN_A_ROW: u32 = 100;

impl Machine<'_> {
    /// `kept` are the flags that outlast a `reenter()`.
    pub(super) fn load(&mut self, kept: &[(KeyId, Value)]) -> Result {
        let schema = &self.program.schema;
        self.world.loads_in_a_row += 1;
        self.world.agenda.push(Task::StartAll);
        self.place(PlacedId::WORLD, true)?;
        for (key, value) in kept {
            self.initialise(Handle::WORLD, *key, value);
        }
        self.enter_level();
        let place = |index: usize| Task::Place { placed: index.into(), is_asked: false };
        self.world.agenda.extend((1..schema.placed.len()).rev().map(place));
        self.push_setup(Handle::WORLD, &schema.early_setup);
        Ok(())
    }

    /// Puts `world`, which has yet to start, in the state of the level that `current_level` names.
    fn enter_level(&mut self) {
        let (program, world) = (self.program, Handle::WORLD);
        let Some(campaign) = &program.schema.campaign else { return };
        let number = self.world.with_key(program, world, campaign.flag, |slots| slots[0]);
        let state = campaign.states.get(number as usize).unwrap_or_else(|| {
            self.report_fault(Fault::new(format!("there is no level {}", number as i64)));
            self.initialise(world, campaign.flag, &Value::None);
            &campaign.states[0]
        });
        let entity = &mut self.world.entities[world];
        let vtable = program.state_vtable(program.vtables[entity.vtable].root, *state);
        entity.vtable = program.vtables[vtable].leaf;
        if program.vtables[entity.vtable].ticks {
            self.world.tickers.unsettle(world, entity.rank, 0);
        }
        self.world.refresh_ticking(program, world);
    }

    pub(super) fn place(&mut self, id: PlacedId, is_asked: bool) -> Result {
        let placed = &self.program.schema.placed[id];
        let owner = placed.owner.map(|owner| self.world.placed[owner.index()]);
        if owner.is_some_and(|owner| !self.world.exists(owner)) {
            return Ok(());
        }
        if let Some(condition) = placed.condition {
            if !is_asked {
                let again = Task::Place { placed: id, is_asked: true };
                self.ask(owner.unwrap_or(Handle::WORLD), condition, again);
                return Ok(());
            }
            if !self.is_granted() {
                return Ok(());
            }
        }
        let entity = self.create(placed.class)?;
        self.world.placed[id.index()] = entity;
        self.link(owner.unwrap_or(Handle::WORLD), (placed.class, placed.index), entity)?;
        for (key, value) in &placed.constants {
            self.initialise(entity, *key, value);
        }
        self.world.heap.work = 0;
        Ok(())
    }

    /// Sets up every placed entity, and only then starts the first.
    pub(super) fn start_all(&mut self) {
        let mut existing = Vec::from_iter(self.world.all_placed());
        existing.retain(|&(_, entity)| entity != Handle::NONE);
        self.world.agenda.extend(existing.iter().rev().map(|&(_, entity)| Task::Start(entity)));
        for &(id, entity) in existing.iter().rev() {
            self.push_setup(entity, &self.program.schema.placed[id].setup);
        }
        self.world.has_reentered = false;
    }

    fn push_setup(&mut self, entity: Handle, steps: &[FnId]) {
        let (program, schema) = (self.program, &self.program.schema);
        let level = self.world.level(program);
        for &step in steps.iter().rev().filter(|&&step| schema.has_function(level, step)) {
            let is_kept = self.world.has_reentered
                && matches!(schema.functions[step].kind, FnKind::Setup(Some(key)) if schema.keys[key].role.outlasts_reentry());
            if !is_kept {
                self.world.agenda.push(Task::CallOn { entity, pc: program.entry(step) });
            }
        }
    }

    /// Loads the level afresh. Time and chance go on, and so do the flags that are not regional.
    #[cold]
    #[inline(never)]
    pub(super) fn reenter(&mut self) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        if self.world.loads_in_a_row >= LOADS_IN_A_ROW {
            self.world.wants_reenter = false;
            let cause = if schema.campaign.is_some() { "been left" } else { "called `reenter()`" };
            self.report_fault(Fault::new(format!(
                "the level has {cause} in each of {LOADS_IN_A_ROW} loads in a row"
            )));
            if let Some((campaign, level)) = schema.campaign.as_ref().zip(self.world.level(program))
            {
                self.initialise(Handle::WORLD, campaign.flag, &Value::Int(level.0.into()));
            }
            return Ok(());
        }
        let keys = schema.world_keys().filter(|(_, key)| key.role.outlasts_reentry());
        let value = |key| without_entities(self.world.key_value(program, Handle::WORLD, key));
        let kept: Vec<_> = keys.map(|(key, _)| (key, value(key))).collect();
        let homes = kept.iter().map(|(key, _)| schema.keys[*key].home);
        let dirty: Vec<_> =
            homes.filter(|&home| self.world.is_dirty(program, Handle::WORLD, home)).collect();
        let fresh = World::new(program, 0, self.world.limits.clone());
        let old = std::mem::replace(self.world, fresh);
        self.world.carry_over(old);
        self.open_batch_above(Roles::alone(Handle::WORLD), 0, []);
        self.load(&kept)?;
        for home in dirty {
            self.world.mark_dirty(program, Handle::WORLD, home);
        }
        Ok(())
    }
}

impl World {
    /// Takes what goes on through a `reenter()` from the world before it.
    fn carry_over(&mut self, old: Self) {
        self.now = old.now;
        self.generator = old.generator;
        (self.draws, self.answers) = (old.draws, old.answers);
        (self.frames, self.stack, self.agenda) = (old.frames, old.stack, old.agenda);
        self.budget = old.budget;
        self.ticks_left = old.ticks_left;
        self.timers.next_serial = old.timers.next_serial;
        self.loads_in_a_row = old.loads_in_a_row;
        self.has_reentered = true;
    }
}

/// Ids start again after a `reenter()`, so no reference may be carried over.
fn without_entities(value: Value) -> Value {
    fn second<K>((key, value): (K, Value)) -> (K, Value) {
        (key, without_entities(value))
    }
    match value {
        Value::Entity(_) => Value::None,
        Value::List(items) => Value::List(items.into_iter().map(without_entities).collect()),
        Value::Map(pairs) => Value::Map(pairs.into_iter().map(second).collect()),
        Value::Struct { name, fields } => {
            Value::Struct { name, fields: fields.into_iter().map(second).collect() }
        }
        value => value,
    }
}
