//! Runs the logic alone on the VM: from a snapshot, through one input or timer, to a snapshot.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::logic::Logic;
use super::moments::Moment;
use super::outputs::{Emitted, Output, Recorder};
use super::pieces::Input;
use super::timers::Timer;
use super::{Refusal, refuse};
use crate::flow::{Aspect, Place};
use crate::id::enumerate;
use crate::program::{Builtin, FnId, Home, InputId, PlacedId, Program};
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
    functions: FxHashMap<Input, FnId>,
}

#[derive(Clone, Copy)]
pub enum Trigger<'t> {
    Input(&'t Input),
    /// The timer at this place in the list comes due.
    Due(usize),
}

pub struct Step {
    /// They hold no timer but the `when`s.
    pub cells: Vec<u64>,
    pub outputs: Vec<Output>,
    /// By timer that was pending: whether it still is.
    pub is_left: Vec<bool>,
    pub started: Vec<Timer>,
    /// The first output of a watched entity.
    pub emitted: Option<Emitted>,
}

impl<'a> Stepper<'a> {
    /// The program is [isolated](super::programs::isolated), with these functions for these inputs.
    pub fn new(
        logic: &'a Logic<'a>,
        program: &'a Program,
        functions: FxHashMap<Input, FnId>,
        at: Span,
    ) -> Result<Self, Refusal> {
        let plan = plan(logic, functions.keys());
        let decoder = Decoder::new(program, &plan, logic.limits.clone())
            .map_err(|fault| refuse(at, String::from(fault)))?;
        Ok(Self {
            functions,
            recorder: Recorder::new(logic, program, at),
            pool: Pool::default(),
            encoder: Encoder::default(),
            logic,
            program,
            plan,
            decoder,
        })
    }

    /// Loads the level and runs it up to the startup. All that is pending then counts as started.
    pub fn start(&mut self) -> Result<Step, Refusal> {
        let mut world = World::new(self.program, 0, self.logic.limits.clone());
        world.driver(self.program, &mut self.recorder).load();
        let loaded = self.finish(Some(&world), &[])?;
        let lefts = loaded.started.iter().map(|timer| (timer, timer.ticks.unwrap_or(0)));
        self.restore(&loaded.cells, lefts)?;
        let (program, world) = (self.program, &mut self.decoder.world);
        world.driver(program, &mut self.recorder).tick(self.logic.startup() as u64);
        let mut outputs = [loaded.outputs, self.recorder.take(world)?.0].concat();
        // The game's entities hear of all this only now.
        for output in &outputs {
            output.repeat(program, world, &mut self.recorder);
        }
        let mut step = self.finish(None, &[])?;
        outputs.append(&mut step.outputs);
        Ok(Step { outputs, ..step })
    }

    pub fn step(
        &mut self,
        cells: &[u64],
        pending: &[&Timer],
        trigger: Trigger,
    ) -> Result<Step, Refusal> {
        let left = |at| if matches!(trigger, Trigger::Due(due) if due == at) { 1 } else { FAR };
        let mut cells = cells.to_vec();
        if let Trigger::Due(_) = trigger {
            // The timer takes a tick, after which all is to be as old as it is now.
            cells[cell::NOW] -= 1;
            for moment in self.logic.moments.iter().filter(|moment| moment.key.is_some()) {
                if let Some(at) = self.cell(moment) {
                    cells[at] = cells[at].wrapping_add(1);
                }
            }
        }
        let serials =
            self.restore(&cells, pending.iter().enumerate().map(|it| (*it.1, left(it.0))))?;
        let (program, world) = (self.program, &mut self.decoder.world);
        match trigger {
            Trigger::Due(_) => _ = world.driver(program, &mut self.recorder).tick(1),
            Trigger::Input(input) => {
                let roles = [world.placed(input.sender()), Handle::NONE, world.player(program)];
                if world.exists(roles[0]) {
                    let call = Call { function: self.functions[input], roles, args: &[] };
                    let done = world.driver(program, &mut self.recorder).command(call);
                    done.map_err(|failure| refuse(self.recorder.at, failure))?;
                }
            }
        }
        self.finish(None, &serials)
    }

    /// Where a snapshot keeps a moment, if that matters.
    pub fn cell(&self, moment: &Moment) -> Option<usize> {
        let Some((entity, key)) = moment.key else { return Some(cell::NOW) };
        let parts = &self.plan.parts;
        let part = parts.iter().position(|part| part.origin == Origin::Placed(entity))?;
        let kept = parts[part].keys.iter().find(|kept| kept.key == key)?;
        let earlier: usize = parts[..part].iter().map(Part::size).sum();
        Some(cell::FIRST_ENTITY + earlier + kept.cells.start)
    }

    fn restore<'t>(
        &mut self,
        cells: &[u64],
        timers: impl Iterator<Item = (&'t Timer, i64)>,
    ) -> Result<Vec<u64>, Refusal> {
        let (program, at) = (self.program, self.recorder.at);
        let decoded = self.decoder.decode(program, &self.plan, &self.pool, cells);
        decoded.map_err(|fault| refuse(at, String::from(fault)))?;
        let world = &mut self.decoder.world;
        let serials = Result::from_iter(timers.map(|it| it.0.add_to(program, world, it.1)));
        world.builder(program).wake_conditions(TimerKind::Until);
        serials.map_err(|failure| refuse(at, failure).into())
    }

    fn finish(&mut self, world: Option<&World>, earlier: &[u64]) -> Result<Step, Refusal> {
        let (logic, program) = (self.logic, self.program);
        let world = world.unwrap_or(&self.decoder.world);
        let (outputs, emitted) = self.recorder.take(world)?;
        let (mut is_left, mut started) = (vec![false; earlier.len()], vec![]);
        for timer in world.timers().filter(|timer| timer.kind != TimerKind::When) {
            let Some(site) = program.site(timer.pc.wrapping_sub(1)) else { continue };
            let owner = world.placed_id(timer.owner);
            let origin = owner.map_or(Origin::Spawned, Origin::Placed);
            if timer.kind != TimerKind::Fire
                && let Some(part) = self.plan.parts.iter_mut().find(|part| part.origin == origin)
                && let span = (Span { end: site.span.start + 1, ..site.span })
                && !part.idle_waits.contains(&span)
            {
                part.idle_waits.push(span);
            }
            let is_watched = owner.is_some_and(|owner| logic.watched.contains(&owner));
            if let Some(at) = earlier.iter().position(|&serial| serial == timer.serial) {
                is_left[at] = true;
            } else if !logic.is_of_game(site.span) || is_watched && timer.kind != TimerKind::Fire {
                started.push(Timer::new(program, world, &timer));
            }
        }
        self.encoder.encode(program, &self.plan, world, &mut self.pool);
        let mut cells = self.encoder.cells.clone();
        cells[cell::FIRES] = 0;
        Ok(Step { cells, outputs, is_left, started, emitted })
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
            let is_moment = logic.moments.iter().any(|it| it.key == Some((entity, key)));
            part.keep(schema, key, is_moment, true);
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
