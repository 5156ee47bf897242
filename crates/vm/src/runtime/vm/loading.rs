//! Loading a level: at first, and again on `reenter()`.

use super::frames::Roles;
use super::{Machine, Task};
use crate::program::{FnId, FnKind, KeyId, KeyRole, PlacedId};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{Handle, World};
use crate::value::{ClassId, Value};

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
        let others = (1..schema.placed.len())
            .rev()
            .map(|placed| Task::Place { placed: placed.into(), is_asked: false });
        self.world.agenda.extend(others);
        self.push_setup(Handle::WORLD, &schema.early_setup);
        Ok(())
    }

    pub(super) fn place(&mut self, id: PlacedId, is_asked: bool) -> Result {
        let placed = &self.program.schema.placed[id];
        if let Some(condition) = placed.condition {
            if !is_asked {
                self.world.answer = None;
                let ask = Task::CallOn { entity: Handle::WORLD, pc: self.program.entry(condition) };
                self.world.agenda.extend([Task::Place { placed: id, is_asked: true }, ask]);
                return Ok(());
            }
            if self.world.answer.take() != Some(Value::Bool(true)) {
                return Ok(());
            }
        }
        let entity = self.create(placed.class)?;
        self.world.placed[id.index()] = entity;
        for (key, value) in &placed.constants {
            self.initialise(entity, *key, value);
        }
        self.world.heap.work = 0;
        Ok(())
    }

    /// Sets up every placed entity, and only then starts the first.
    pub(super) fn start_all(&mut self) {
        let placed = std::mem::take(&mut self.world.placed);
        let existing = || {
            placed
                .iter()
                .zip(&self.program.schema.placed)
                .rev()
                .filter(|pair| *pair.0 != Handle::NONE)
        };
        self.world.agenda.extend(existing().map(|(&entity, _)| Task::Start(entity)));
        for (&entity, placed) in existing() {
            self.push_setup(entity, &placed.setup);
        }
        self.world.placed = placed;
        self.world.has_reentered = false;
    }

    fn push_setup(&mut self, entity: Handle, steps: &[FnId]) {
        let (program, schema) = (self.program, &self.program.schema);
        let is_kept =
            |key: KeyId| self.world.has_reentered && outlasts_reentry(schema.keys[key].role);
        let is_needed = |step: &&FnId| !matches!(schema.functions[**step].kind, FnKind::Setup(Some(key)) if is_kept(key));
        let tasks = steps
            .iter()
            .rev()
            .filter(is_needed)
            .map(|&step| Task::CallOn { entity, pc: program.entry(step) });
        let tasks: Vec<Task> = tasks.collect();
        self.world.agenda.extend(tasks);
    }

    /// Loads the level afresh. Time and chance go on, and so do the flags that are not regional.
    #[cold]
    #[inline(never)]
    pub(super) fn reenter(&mut self) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        if self.world.loads_in_a_row >= LOADS_IN_A_ROW {
            self.world.wants_reenter = false;
            self.report_fault(Fault::new(format!(
                "the level has called `reenter()` in each of {LOADS_IN_A_ROW} loads in a row"
            )));
            return Ok(());
        }
        let keys = schema.classes[ClassId::WORLD]
            .keys
            .iter()
            .filter(|&&key| outlasts_reentry(schema.keys[key].role));
        let value = |key| without_entities(self.world.key_value(program, Handle::WORLD, key));
        let kept: Vec<_> = keys.map(|&key| (key, value(key))).collect();
        let homes = kept.iter().map(|(key, _)| schema.keys[*key].home);
        let dirty: Vec<_> =
            homes.filter(|&home| self.world.is_dirty(program, Handle::WORLD, home)).collect();
        let fresh = World::new(program, 0, self.world.limits.clone());
        let old = std::mem::replace(self.world, fresh);
        let world = &mut *self.world;
        (world.now, world.generator, world.draws, world.budget) =
            (old.now, old.generator, old.draws, old.budget);
        (world.frames, world.stack, world.agenda) = (old.frames, old.stack, old.agenda);
        (world.timers.next_serial, world.has_reentered) = (old.timers.next_serial, true);
        world.answers = old.answers;
        (world.ticks_left, world.loads_in_a_row) = (old.ticks_left, old.loads_in_a_row);
        self.open_batch_above(Roles::alone(Handle::WORLD), 0, []);
        self.load(&kept)?;
        for home in dirty {
            self.world.mark_dirty(program, Handle::WORLD, home);
        }
        Ok(())
    }
}

fn outlasts_reentry(role: KeyRole) -> bool {
    matches!(role, KeyRole::Flag { regional: false } | KeyRole::Variable)
}

/// Ids start again after a `reenter()`, so no reference may be carried over.
fn without_entities(value: Value) -> Value {
    match value {
        Value::Entity(_) => Value::None,
        Value::List(items) => Value::List(items.into_iter().map(without_entities).collect()),
        Value::Map(pairs) => Value::Map(
            pairs.into_iter().map(|(key, value)| (key, without_entities(value))).collect(),
        ),
        Value::Struct { name, fields } => Value::Struct {
            name,
            fields: fields
                .into_iter()
                .map(|(name, value)| (name, without_entities(value)))
                .collect(),
        },
        value => value,
    }
}
