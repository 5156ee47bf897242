//! Loading a level, and the phases of a tick.

use super::frames::{FrameKind, Roles};
use super::{Machine, Task};
use crate::program::{FnId, FnKind, KeyId, KeyRole, Op, OutputId, PlacedId};
use crate::runtime::entities::Entity;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::timers::TimerKind;
use crate::runtime::{Handle, World};
use crate::value::{ClassId, Value};

/// What is left of a tick once its timers have run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Tickers,
    Overlaps,
    Settle,
    /// The same after a `reenter()`. Another must wait for the next tick.
    SettleAgain,
}

impl Machine<'_> {
    /// `kept` are the flags that outlast a `reenter()`.
    pub(super) fn load(&mut self, kept: &[(KeyId, Value)]) -> Result {
        let schema = &self.program.schema;
        self.world
            .agenda
            .extend([Task::Phase { phase: Phase::SettleAgain, left: 0 }, Task::StartAll]);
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
    fn reenter(&mut self) -> Result {
        let (program, schema) = (self.program, &self.program.schema);
        let keys = schema.classes[ClassId::WORLD]
            .keys
            .iter()
            .filter(|&&key| outlasts_reentry(schema.keys[key].role));
        let value = |key| without_entities(self.world.key_value(program, Handle::WORLD, key));
        let kept: Vec<_> = keys.map(|&key| (key, value(key))).collect();
        let fresh = World::new(program, 0, self.world.limits.clone());
        let old = std::mem::replace(self.world, fresh);
        let world = &mut *self.world;
        (world.now, world.generator, world.draws, world.budget) =
            (old.now, old.generator, old.draws, old.budget);
        (world.frames, world.stack, world.agenda) = (old.frames, old.stack, old.agenda);
        (world.timers.next_serial, world.has_reentered) = (old.timers.next_serial, true);
        self.load(&kept)
    }

    pub(super) fn tick(&mut self, left: u64) -> Result {
        if left == 0 {
            return Ok(());
        }
        let world = &mut *self.world;
        world.now += 1;
        world.budget.start_tick(&world.limits);
        while let Some(handle) = world.tickers.unsettled.pop() {
            world.entities[handle].settled_depth = Entity::SETTLED;
        }
        world.agenda.push(Task::Phase { phase: Phase::Tickers, left: left - 1 });
        let start = world.agenda.len();
        let (agenda, entities) = (&mut world.agenda, &world.entities);
        world.timers.take_due(world.now, |timers, id| {
            // An entity's waits come before its `every`s, which run in the order written.
            let owner = || u64::from(timers.owner(entities, id).id()) << 32;
            let order = match timers[id].kind {
                TimerKind::Fire => u64::MAX,
                TimerKind::Every => owner() | u64::from(timers[id].pc),
                _ => owner(),
            };
            agenda.push(Task::Due { order, timer: timers.reference(id) });
        });
        agenda[start..].sort_unstable_by_key(|task| match *task {
            Task::Due { order, timer } => std::cmp::Reverse((order, timer.serial)),
            _ => Default::default(),
        });
        Ok(())
    }

    /// Runs on through the phases until one has work for the batch.
    pub(super) fn run_phase(&mut self, phase: Phase, left: u64) -> Result {
        let (base, world) = (self.above(), &mut *self.world);
        if phase == Phase::Tickers && !world.tickers.is_empty() {
            world.agenda.push(Task::Phase { phase: Phase::Overlaps, left });
            world.tickers.cursor = 0;
            world.push_frame(FrameKind::Batch, Op::NEXT_TICKER, base, Roles::default(), 0);
            return Ok(());
        }
        if phase <= Phase::Overlaps && !world.space.is_idle() {
            world.agenda.push(Task::Phase { phase: Phase::Settle, left });
            let limit = world.limits.contacts;
            let result = world.space.update(limit, &mut world.scratch.overlaps);
            world
                .agenda
                .extend(world.scratch.overlaps.iter().rev().map(|&overlap| Task::Overlap(overlap)));
            return result.map_err(|_| Fault::limit("overlapping pairs", limit));
        }
        let phase = phase.max(Phase::Settle);
        if !world.conditions.is_settled() && self.settle(Task::Phase { phase, left }) {
            return Ok(());
        }
        self.end_tick(phase, left)
    }

    /// Starts the next test, after which `again` goes on. False once all is settled.
    fn settle(&mut self, again: Task) -> bool {
        let world = &mut *self.world;
        let Some(id) = world.conditions.next_turn(&mut world.timers, &world.entities) else {
            return false;
        };
        // A chain that runs backwards through the entities takes one sweep for each link.
        let sweeps = world.conditions.sweeps;
        let is_endless = sweeps > usize::from(world.limits.chain_depth) + world.timers.count()
            || sweeps > 2 && world.budget.fuel < 0
            || sweeps > 16 && world.budget.has_overrun;
        if is_endless {
            let pc = world.timers[id].pc;
            world.conditions.give_up(&mut world.timers);
            self.report_fault_at(
                Fault::new("`when`s keep waking each other, so the level never settles"),
                pc,
            );
            return false;
        }
        world.budget.fuel -= i64::from(world.conditions.sweeps > 1);
        world.agenda.push(again);
        self.test(id);
        true
    }

    fn end_tick(&mut self, phase: Phase, left: u64) -> Result {
        if !self.world.entities.removed.is_empty() {
            self.reap();
        }
        if phase == Phase::Settle && self.world.wants_reenter {
            self.world.agenda.push(Task::NextTick { left });
            return self.reenter();
        }
        self.next_tick(left)
    }

    pub(super) fn next_tick(&mut self, left: u64) -> Result {
        if left > 0 && !self.observer.should_stop(self.world) { self.tick(left) } else { Ok(()) }
    }

    /// Starts the next entity's `OnTick`, or ends the phase.
    #[inline]
    pub(super) fn next_ticker(&mut self) -> Result {
        let world = &mut *self.world;
        let Some(rank) = world.tickers.advance() else {
            world.frames.pop();
            return Ok(());
        };
        let (this, base) = (world.entities.order[rank], world.top().base);
        let entity = world.entities[this];
        self.begin_chain();
        let is_heard =
            entity.has_extra() && self.world.entities.extra(this).wiring.hears(OutputId::ON_TICK);
        match self.program.rows[entity.row].only_tick {
            Some(pc) if entity.settled_depth == Entity::SETTLED && !is_heard => {
                self.world.push_frame(FrameKind::Handler, pc, base, Roles::alone(this), 0);
            }
            _ => self.tick_in_batch(this, entity.settled_depth),
        }
        Ok(())
    }

    #[inline(never)]
    fn tick_in_batch(&mut self, this: Handle, settled_depth: u8) {
        let schema = &self.program.schema;
        self.open_batch_above(Roles::alone(this), 0, []);
        let start = self.world.agenda.len();
        self.push_reactions(this, OutputId::ON_TICK);
        for task in &mut self.world.agenda[start..] {
            let state = if let Task::Call { pc } = *task {
                self.program.function_at(pc).and_then(|function| function.state)
            } else {
                None
            };
            if schema.enclosing(state).count() >= usize::from(settled_depth) {
                *task = Task::Nothing;
            }
        }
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
