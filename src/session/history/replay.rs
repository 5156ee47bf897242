//! The moves that the log holds, and making one, for the first time or again.

use std::sync::Arc;

use super::hosting::{CallLog, Game};
use crate::Fire;
use crate::api::supplier;
use crate::compile::Level;
use crate::program::{FnId, HostId, InputId, Pc};
use crate::replay::Step;
use crate::runtime::{Answer, Call, Cause, Event, Handle, Observer, Outcome, World};
use crate::session::{Console, NoConsole};
use crate::syntax::Span;
use crate::value::Value;

/// What a tick or a move costs in itself, in steps of the VM.
const OVERHEAD: u64 = 2;

#[derive(Clone, Debug)]
pub enum Move {
    /// The start of the level.
    Load,
    /// One tick that may pause.
    Tick,
    Call {
        function: FnId,
        roles: [Handle; 3],
        args: Vec<Value>,
        command: Span,
    },
    Act {
        entity: Handle,
        input: InputId,
        args: Vec<Value>,
        command: Span,
    },
    /// One that a host function has queued.
    Fire(Fire),
    /// What a game did, by its recording.
    Game(Arc<Step>),
    Draw(Vec<Value>),
    Answer(Answer),
    Resume,
    /// These two are never replayed: a checkpoint holds the world after each.
    Reload,
    Restore,
}

impl Move {
    /// The test of a guard cannot be left halfway.
    pub fn may_pause(&self) -> bool {
        !matches!(self, Self::Game(step) if matches!(**step, Step::Ask(_)))
    }

    pub fn command(&self) -> Option<Span> {
        match *self {
            Self::Call { command, .. } | Self::Act { command, .. } => Some(command),
            _ => None,
        }
    }
}

pub(super) struct Entry {
    pub action: Move,
    /// The tick when it was over.
    pub tick: i64,
    /// The number of instructions after which it paused.
    pub paused_after: Option<u64>,
}

impl Entry {
    /// The tick that must have passed before it.
    pub fn start(&self) -> i64 {
        if matches!(self.action, Move::Tick) { self.tick - 1 } else { self.tick }
    }
}

/// An [`Observer`] that also gets the level, and hears of each move.
pub trait Listener {
    /// Without this it gets only prints and faults.
    fn is_tracing(&self) -> bool {
        true
    }

    fn event(&mut self, _level: &Level, _event: &Event) {}

    fn cause(&mut self, _level: &Level, _cause: Cause, _depth: u16) {}

    /// Called before each instruction. True asks for a pause.
    fn instruction(&mut self, _level: &Level, _world: &World, _pc: Pc) -> bool {
        false
    }

    /// Asked after [`Self::instruction`]. True asks for [`Self::borrow_world`] before it runs.
    fn wants_world(&self) -> bool {
        false
    }

    /// It may run pure code in the world. This never comes while a condition is tested.
    fn borrow_world(&mut self, _level: &Level, _world: &mut World) {}

    fn before(&mut self, _action: &Move, _world: &World) {}

    fn after(&mut self, _action: &Move, _outcome: Outcome) {}

    /// Asked between ticks.
    fn should_stop(&mut self, _world: &World) -> bool {
        false
    }
}

pub struct NoListener;

impl Listener for NoListener {
    fn is_tracing(&self) -> bool {
        false
    }
}

/// Makes moves on a world, and tells a listener of them.
pub(super) struct Executor<'a> {
    level: &'a Level,
    listener: &'a mut dyn Listener,
    log: &'a CallLog,
    /// Only what happens for the first time reaches it.
    pub game: Option<&'a mut dyn Game>,
    /// How many calls of its functions there have been, and the results for the log.
    pub calls: u64,
    pub results: Vec<(u64, Result<Value, String>)>,
    /// It can interrupt between ticks.
    pub console: &'a dyn Console,
    /// How many the present move has come to.
    pub instructions: u64,
    /// The work done so far, by which checkpoints are spaced.
    pub steps: u64,
    pause_after: Option<u64>,
    /// Whether the last pause was asked for, rather than only a loan of the world.
    must_pause: bool,
}

impl<'a> Executor<'a> {
    pub fn new(
        level: &'a Level,
        listener: &'a mut dyn Listener,
        log: &'a CallLog,
        calls: u64,
    ) -> Self {
        Self {
            level,
            listener,
            log,
            game: None,
            calls,
            results: vec![],
            console: &NoConsole,
            instructions: 0,
            steps: 0,
            pause_after: None,
            must_pause: false,
        }
    }

    /// False if the listener stopped it short.
    pub fn tick_to(&mut self, world: &mut World, tick: i64) -> bool {
        if world.now() < tick {
            let ticks = tick.abs_diff(world.now());
            world.driver(&self.level.program, self).tick(ticks);
            self.steps += steps_this_tick(world) + OVERHEAD;
        }
        world.now() >= tick
    }

    pub fn replay(&mut self, world: &mut World, entry: &Entry) {
        self.instructions = 0;
        self.pause_after = entry.paused_after;
        self.perform(world, entry);
        self.pause_after = None;
    }

    pub fn perform(&mut self, world: &mut World, entry: &Entry) -> (Outcome, Option<Value>) {
        let action = &entry.action;
        self.listener.before(action, world);
        let earlier = if matches!(action, Move::Tick) { 0 } else { steps_this_tick(world) };
        let mut driver = world.driver(&self.level.program, self);
        let (mut outcome, mut value) = (Outcome::Done, None);
        match *action {
            Move::Load => outcome = driver.load(),
            Move::Tick => outcome = driver.tick(1),
            Move::Resume => outcome = driver.resume(),
            Move::Call { function, roles, ref args, .. } => {
                (outcome, value) =
                    driver.command(Call { function, roles, args }).unwrap_or((outcome, None));
            }
            Move::Act { entity, input, ref args, .. } => {
                outcome = driver.act(entity, input, args).unwrap_or(outcome);
            }
            Move::Fire(ref fire) => {
                let steps = fire.clone().send(&self.level.program, world, self);
                if let Some(game) = &mut self.game {
                    game.queue().spent += steps;
                }
                outcome = if world.is_paused() { Outcome::Paused } else { Outcome::Done };
            }
            Move::Game(ref step) => {
                step.play(&self.level.program, world, self);
                outcome = if world.is_paused() { Outcome::Paused } else { Outcome::Done };
            }
            Move::Draw(ref outcomes) => driver.fix_draws(outcomes),
            Move::Answer(ref answer) => driver.fix_answer(answer.clone()),
            Move::Reload | Move::Restore => {}
        }
        self.steps += steps_this_tick(world).saturating_sub(earlier) + OVERHEAD;
        self.listener.after(action, outcome);
        (outcome, value)
    }
}

fn steps_this_tick(world: &World) -> u64 {
    (world.budget().granted - world.budget().fuel).max(0) as u64
}

impl Observer for Executor<'_> {
    fn is_tracing(&self) -> bool {
        self.pause_after.is_some()
            || self.listener.is_tracing()
            || self.game.as_ref().is_some_and(|game| game.is_tracing())
    }

    fn event(&mut self, event: Event) {
        self.listener.event(self.level, &event);
        if let Some(game) = &mut self.game {
            game.hear(&event);
        }
    }

    fn supplies(&self, host: HostId) -> bool {
        supplier(&self.log.names, &self.level.program.schema.hosts[host].name).is_some()
            && self.log.end.is_none_or(|end| self.calls < end)
    }

    fn call_host(&mut self, host: HostId, args: &[Value]) -> Result<Value, String> {
        self.calls += 1;
        let Some(game) = &mut self.game else {
            return self.log.results.get(&(self.calls - 1)).cloned().unwrap_or(Ok(Value::None));
        };
        let result = game.call_host(host, args);
        if result != Ok(Value::None) {
            self.results.push((self.calls - 1, result.clone()));
        }
        result
    }

    fn cause(&mut self, cause: Cause, depth: u16) {
        self.listener.cause(self.level, cause, depth);
    }

    fn should_pause(&mut self, world: &World, pc: Pc) -> bool {
        self.instructions += 1;
        self.must_pause = self.listener.instruction(self.level, world, pc)
            || self.pause_after.is_some_and(|count| self.instructions >= count);
        self.must_pause || self.listener.wants_world()
    }

    fn goes_on(&mut self, world: &mut World) -> bool {
        if self.listener.wants_world() {
            self.listener.borrow_world(self.level, world);
        }
        !self.must_pause
    }

    fn should_stop(&mut self, world: &World) -> bool {
        self.steps += steps_this_tick(world) + OVERHEAD;
        self.listener.should_stop(world)
            || self.console.is_interrupted()
            || self.game.as_mut().is_some_and(|game| !game.queue().fires.is_empty())
    }
}
