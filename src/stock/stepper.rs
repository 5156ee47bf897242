//! Runs the logic alone on the VM: from a snapshot, through one input or timer, to a snapshot.

use std::collections::{BTreeMap, BTreeSet};

use super::clocks::{Ages, Clocks, Holder, NOW};
use super::logic::Logic;
use super::outputs::{Emitted, Output, Recorder};
use super::pieces::{Input, Piece};
use super::programs::Isolated;
use super::timers::{Timer, run_of};
use super::{Refusal, refuse};
use crate::flow::{Aspect, Place};
use crate::id::enumerate;
use crate::program::{Builtin, Home, InputId, PlacedId, Program};
use crate::runtime::snapshot::{Clock, Decoder, Encoder, Origin, Part, Plan, Pool};
use crate::runtime::snapshot::{Recipient, UsedRoles, cell};
use crate::runtime::{Call, Handle, TimerKind, World};
use crate::syntax::Span;

/// The ticks that are left of a timer that is not to come due.
const FAR: i64 = 1 << 32;

pub struct Stepper<'a> {
    pub logic: &'a Logic<'a>,
    pub program: &'a Program,
    pub plan: Plan,
    pub pool: Pool,
    pub recorder: Recorder<'a>,
    encoder: Encoder,
    decoder: Decoder,
    isolated: &'a Isolated,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger<'t> {
    Input(&'t Input),
    /// The timer at this place in the list comes due.
    Due(usize),
    /// Only the conditions are tested.
    Nothing,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Snapshot {
    /// They hold no timer but the `when`s.
    pub cells: Vec<u64>,
    pub ages: Ages,
}

#[derive(Default)]
pub struct Step {
    pub snapshot: Snapshot,
    pub outputs: Vec<Output>,
    /// By timer that was pending: whether it still is.
    pub is_left: Vec<bool>,
    pub started: Vec<Timer>,
    /// The first output of a watched entity.
    pub emitted: Option<Emitted>,
}

impl<'a> Stepper<'a> {
    pub fn new(logic: &'a Logic<'a>, isolated: &'a Isolated, at: Span) -> Result<Self, Refusal> {
        let (program, plan) = (&isolated.program, plan(logic, isolated.functions.keys()));
        let decoder = Decoder::new(program, &plan, logic.limits.clone())
            .map_err(|fault| refuse(at, String::from(fault)))?;
        Ok(Self {
            recorder: Recorder::new(logic, program, &isolated.questions, at),
            pool: Pool::default(),
            encoder: Encoder::default(),
            logic,
            program,
            plan,
            decoder,
            isolated,
        })
    }

    /// Loads the level and runs it up to the startup. All that is pending then counts as started.
    pub fn start(&mut self) -> Result<Step, Refusal> {
        let mut world = World::new(self.program, 0, self.logic.limits.clone());
        world.driver(self.program, &mut self.recorder).load();
        let mut loaded = self.finish(Some(&world), &[])?;
        loaded.snapshot.cells = self.encode(Some(&world));
        self.decode(&loaded.snapshot.cells)?;
        self.add_timers(
            loaded.started.iter().map(|timer| (timer, timer.ticks.unwrap_or(0))),
            true,
        )?;
        let (program, world) = (self.program, &mut self.decoder.world);
        world.driver(program, &mut self.recorder).tick(self.logic.startup() as u64);
        let mut outputs = [loaded.outputs, self.recorder.take(world)?.0].concat();
        // The game's entities hear of all this only now.
        for output in &outputs {
            output.repeat(program, world, &mut self.recorder);
        }
        let mut step = self.finish(None, &[])?;
        outputs.append(&mut step.outputs);
        step.snapshot.cells = self.encode(None);
        Ok(Step { outputs, ..step })
    }

    /// Turns to a piece, with clocks of its own. It gives the cells without the others' `when`s.
    pub fn turn_to(&mut self, piece: &Piece, cells: &[u64]) -> Result<Vec<u64>, Refusal> {
        self.recorder.at = piece.span;
        self.recorder.clocks = self.logic.needs_time().then(|| Clocks::new(self.logic));
        self.decode(cells)?;
        let (program, world) = (self.program, &self.decoder.world);
        let before = Vec::from_iter(self.plan.parts.iter().map(|part| part.idle_waits.clone()));
        for run in world.timers().filter_map(|timer| run_of(program, world, &timer)) {
            let span = program.schema.functions[run.1].span;
            if !piece.runs.contains(&run) && !self.logic.is_of_game(span) {
                leave_out(&mut self.plan, Some(run.0), span);
            }
        }
        let cells = self.encode(None);
        self.plan.parts.iter_mut().zip(before).for_each(|(part, waits)| part.idle_waits = waits);
        Ok(cells)
    }

    /// Of the pending `wait until`s, only those before `awake` are tested.
    pub fn step(
        &mut self,
        Snapshot { cells, ages }: &Snapshot,
        (pending, awake): (&[&Timer], usize),
        trigger: Trigger,
    ) -> Result<Step, Refusal> {
        let mut rounds = vec![];
        if let Some(clocks) = &mut self.recorder.clocks {
            clocks.ages.clone_from(ages);
            if let Trigger::Due(due) = trigger
                && let Some(ageing) = pending[due].ageing
            {
                rounds = clocks.pass(ageing.clock, ageing.mark);
            }
        }
        self.decode(cells)?;
        let left = |at| (pending[at], if trigger == Trigger::Due(at) { 1 } else { FAR });
        let mut serials = self.add_timers((0..awake).map(left), true)?;
        serials.extend(self.add_timers((awake..pending.len()).map(left), false)?);
        let (program, world) = (self.program, &mut self.decoder.world);
        if let Trigger::Input(input) = trigger {
            let roles = [world.placed(input.sender()), Handle::NONE, world.player(program)];
            if world.exists(roles[0]) {
                let call = Call { function: self.isolated.functions[input], roles, args: &[] };
                let done = world.driver(program, &mut self.recorder).command(call);
                done.map_err(|failure| refuse(self.recorder.at, failure))?;
            }
        } else {
            world.driver(program, &mut self.recorder).tick(1);
        }
        let mut step = self.finish(None, &serials)?;
        self.keep_time(pending, &mut step)?;
        if matches!(trigger, Trigger::Due(due) if step.is_left[due]) {
            // Its clock still runs.
            step.started.splice(..0, rounds);
        }
        step.started.sort_by_key(Timer::turn);
        step.snapshot.cells = self.encode(None);
        step.snapshot.cells[cell::NOW] = cells[cell::NOW];
        Ok(step)
    }

    /// Gives a clock to whatever has kept `now`, and stops those that nothing reads any more.
    fn keep_time(&mut self, pending: &[&Timer], step: &mut Step) -> Result<(), Refusal> {
        let Recorder { clocks: Some(clocks), writers, at, .. } = &mut self.recorder else {
            return Ok(());
        };
        let (logic, program, world) = (self.logic, self.program, &mut self.decoder.world);
        let (mut kept, mut keys) = (vec![], vec![]);
        for (part, entity) in self.plan.placed().filter(|it| world.exists(world.placed(it.1))) {
            for key in self.plan.parts[part].keys.iter().map(|key| key.key) {
                let mut value = world.key_value(program, world.placed(entity), key);
                for reading in clocks.readings_in(&mut value) {
                    let writer = writers.get(&(entity, logic.schema.keys[key].name.clone()));
                    kept.push((reading, Holder::Key(entity, key), *writer.unwrap_or(at)));
                    keys.push((entity, key, value.clone()));
                }
            }
        }
        let left = pending.iter().zip(&step.is_left).filter(|it| *it.1).map(|it| *it.0);
        for timer in left.chain(&step.started) {
            let holder = Holder::Wait(timer.owner, timer.pc);
            let at = logic.own_span(timer.owner.unwrap_or_default(), timer.span(program));
            kept.extend(timer.readings(clocks).into_iter().map(|reading| (reading, holder, at)));
        }
        let (new, timers) = clocks.keep(&kept)?.unwrap_or((NOW, vec![]));
        for (entity, key, mut value) in keys {
            clocks.replace(&mut value, &|_, reading| reading.with_clock(new));
            let entity = world.placed(entity);
            let stored = world.builder(program).initialise(entity, key, &value);
            stored.map_err(|fault| refuse(*at, String::from(fault)))?;
        }
        for timer in &mut step.started {
            let mut values = std::mem::take(&mut timer.values);
            for (.., value) in &mut values {
                clocks.replace(value, &|clocks, it| {
                    timer.delay(clocks, it).map_or(it.with_clock(new), |ticks| it.after(ticks))
                });
            }
            timer.values = values;
        }
        for (timer, is_left) in pending.iter().zip(&mut step.is_left) {
            let Some(clock) = timer.ageing.map(|it| it.clock) else { continue };
            *is_left = clocks.ages.present.contains_key(&clock) && clocks.base(clock) != new;
        }
        step.started.splice(..0, timers);
        step.snapshot.ages = clocks.ages.clone();
        clocks.require_few_marks()
    }

    fn decode(&mut self, cells: &[u64]) -> Result<(), Refusal> {
        let decoded = self.decoder.decode(self.program, &self.plan, &self.pool, cells);
        decoded.map_err(|fault| refuse(self.recorder.at, String::from(fault)).into())
    }

    fn encode(&mut self, world: Option<&World>) -> Vec<u64> {
        let world = world.unwrap_or(&self.decoder.world);
        self.encoder.encode(self.program, &self.plan, world, &mut self.pool);
        self.encoder.cells[cell::FIRES] = 0;
        self.encoder.cells.clone()
    }

    /// Gives their serial numbers.
    fn add_timers<'t>(
        &mut self,
        timers: impl Iterator<Item = (&'t Timer, i64)>,
        are_awake: bool,
    ) -> Result<Vec<u64>, Refusal> {
        let (program, world) = (self.program, &mut self.decoder.world);
        let serials = Result::from_iter(timers.map(|it| it.0.add_to(program, world, it.1)));
        if are_awake {
            world.builder(program).wake_conditions(TimerKind::Until);
        }
        serials.map_err(|failure| refuse(self.recorder.at, failure).into())
    }

    /// All of a step but its snapshot.
    fn finish(&mut self, world: Option<&World>, earlier: &[u64]) -> Result<Step, Refusal> {
        let (logic, program) = (self.logic, self.program);
        let world = world.unwrap_or(&self.decoder.world);
        let (outputs, emitted) = self.recorder.take(world)?;
        let (mut is_left, mut started) = (vec![false; earlier.len()], vec![]);
        for timer in world.timers().filter(|timer| timer.kind != TimerKind::When) {
            let Some(site) = program.site(timer.pc.wrapping_sub(1)) else { continue };
            let owner = world.placed_id(timer.owner);
            if timer.kind != TimerKind::Fire {
                leave_out(&mut self.plan, owner, Span { end: site.span.start + 1, ..site.span });
            }
            let is_watched = owner.is_some_and(|owner| logic.watched.contains(&owner));
            if let Some(at) = earlier.iter().position(|&serial| serial == timer.serial) {
                is_left[at] = true;
            } else if !logic.is_of_game(site.span) || is_watched && timer.kind != TimerKind::Fire {
                started.push(Timer::new(program, world, &timer));
            }
        }
        Ok(Step { outputs, is_left, started, emitted, ..Step::default() })
    }
}

/// Keeps an entity's timers at some place out of the snapshots.
fn leave_out(plan: &mut Plan, owner: Option<PlacedId>, at: Span) {
    let origin = owner.map_or(Origin::Spawned, Origin::Placed);
    if let Some(part) = plan.parts.iter_mut().find(|part| part.origin == origin)
        && !part.idle_waits.contains(&at)
    {
        part.idle_waits.push(at);
    }
}

/// A snapshot has the logic, less the values that never reach the map, and the entities that it uses.
fn plan<'i>(logic: &Logic, inputs: impl Iterator<Item = &'i Input>) -> Plan {
    let (schema, graph) = (logic.schema, &logic.graph);
    let placed = |place| {
        let Place::Of(object, aspect) = place else { return None };
        Some((logic.placed(object)?, aspect))
    };
    let own = (0..schema.placed.len()).map(PlacedId::from).filter(|&it| !logic.is_in_map(it));
    let senders = inputs.map(Input::sender);
    let players = logic.level.program.players.iter().copied();
    let hosts = logic.runs.iter().map(|run| run.0);
    let mut kept: BTreeMap<_, BTreeSet<_>> =
        own.chain(senders).chain(players).chain(hosts).map(|it| (it, BTreeSet::new())).collect();
    let is_whole = |entity| match entity {
        PlacedId::WORLD => false,
        _ => !logic.is_in_map(entity) || logic.watched.contains(&entity),
    };
    let used = logic.runs.iter().flat_map(|&run| logic.used(run));
    let whole = graph.cells.iter().map(|it| (*it.0, it.1));
    let whole = whole.filter(|it| placed(it.0).is_some_and(|it| is_whole(it.0)));
    for (place, cell) in used.chain(whole) {
        let Some((entity, aspect)) = placed(place) else { continue };
        let keys = kept.entry(entity).or_default();
        let Aspect::Key(home) = aspect else { continue };
        let key = logic.key(entity, home);
        let is_needed =
            logic.matters[cell.node as usize] || schema.types.holds_entities(schema.keys[key].ty);
        if cell.is_written && is_needed && home != Home::Builtin(Builtin::Id) {
            keys.insert(key);
        }
    }

    let both = UsedRoles { caller: true, activator: true };
    let mut parts = vec![];
    for (entity, keys) in kept {
        let mut part = Part::new(Origin::Placed(entity), schema.placed[entity].class);
        part.has_state = entity == PlacedId::WORLD || is_whole(entity);
        let runs = logic.runs.iter().filter(|run| run.0 == entity);
        part.handlers.extend(runs.map(|run| (run.1, both)));
        for key in keys {
            part.keep(schema, key, false, true);
        }
        parts.push(part);
    }
    let recipients = enumerate::<InputId, _>(&schema.inputs).map(|(input, signature)| {
        let args = vec![false; schema.types.members(signature.params).len()];
        let recipient = |part| Recipient { part, needs: UsedRoles::default(), args: args.clone() };
        (input, (0..parts.len()).map(recipient).collect())
    });
    Plan { recipients: recipients.collect(), parts, clock: Clock::EXACT, ..Plan::default() }
}
