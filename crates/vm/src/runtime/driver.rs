//! The one way to make a world run. The library, the prompt, scenarios and `verify` all use it, so
//! a fire or an action means the same to each.

use super::frame::Task;
use super::timers::Receiver;
use super::{Answer, Collector, EventKind, Handle, Observer, Outcome, PlainKey, World};
use crate::program::{Action, FnId, InputId, KeyId, Program, Roles};
use crate::value::{Plain, Value};

/// Why nothing was run, such as an argument of the wrong type.
type Result<T = Outcome> = std::result::Result<T, String>;

/// Whom a fire from outside the level is for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Entity(Handle),
    Name(&'a [u8]),
}

/// A function, with all that it takes to call it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: FnId,
    /// `self`, `caller` and `activator`.
    pub roles: [Handle; 3],
    pub args: &'a [Value],
}

impl Call<'_> {
    /// For a goal, an invariant or other code at the top level.
    pub fn at_top_level(function: FnId) -> Self {
        Self { function, roles: [Handle::WORLD, Handle::NONE, Handle::NONE], args: &[] }
    }
}

/// After a command, the `when`s that it has woken run. During a pause, a command runs on top of
/// what was paused, which stays paused and settles for both.
pub struct Driver<'a> {
    program: &'a Program,
    world: &'a mut World,
    observer: &'a mut dyn Observer,
    steps: i64,
}

impl World {
    #[inline]
    pub fn driver<'a>(
        &'a mut self,
        program: &'a Program,
        observer: &'a mut dyn Observer,
    ) -> Driver<'a> {
        Driver { program, world: self, observer, steps: 0 }
    }

    /// Runs pure code, and leaves no mark. A fault in it is the error, and no event.
    pub fn query(
        &mut self,
        program: &Program,
        call: Call,
        host: Option<&mut dyn Observer>,
    ) -> Result<Value> {
        let (budget, answer) = (self.budget, self.answer.take());
        let mut collector = Collector { host: host.map(|host| host as _), ..Collector::default() };
        let value = self.driver(program, &mut collector).evaluate(call);
        (self.budget, self.answer) = (budget, answer);
        for event in collector.events {
            if let EventKind::Fault { message, .. } = event.kind {
                return Err(message);
            }
        }
        Ok(value?.unwrap_or(Value::None))
    }

    /// The test of an action's guard, if it has one.
    pub fn guard<'a>(
        &self,
        program: &Program,
        entity: Handle,
        action: &Action,
        args: &'a [Value],
    ) -> Option<Call<'a>> {
        let function = action.guard?;
        let roles = Roles::acted_on(entity, Handle::NONE, self.player(program)).into();
        Some(Call { function, roles, args })
    }
}

impl Driver<'_> {
    /// Creates the placed entities of an empty world, and starts them.
    pub fn load(&mut self) -> Outcome {
        self.world.begin([Task::Load]);
        self.resume()
    }

    pub fn tick(&mut self, count: u64) -> Outcome {
        self.tick_inline(count)
    }

    /// The same for a game's loop, where a call would be a good part of a small tick.
    #[inline(always)]
    pub fn tick_inline(&mut self, count: u64) -> Outcome {
        self.world.begin_ticks(count);
        let outcome = self.run_uncounted();
        if !self.world.must_settle {
            return outcome;
        }
        // A driver of its own lets this one stay in the processor's registers.
        self.world.driver(self.program, self.observer).settle_after(outcome)
    }

    pub fn fire(&mut self, to: Target, input: InputId, args: &[Value], by: Handle) -> Result {
        let (is_nested, world) = (self.world.is_paused(), &mut *self.world);
        let roles = Roles::acted_on(Handle::WORLD, Handle::NONE, by);
        let to = match to {
            Target::Entity(entity) => Receiver::entity(entity),
            Target::Name(name) => {
                roles.address(world.names.intern(&mut world.heap, name)?, Default::default())
            }
        };
        let params = self.program.schema.inputs[input].params;
        world.begin_with(self.program, params, args, roles, Task::Fire { to, input })?;
        world.must_settle |= !is_nested;
        Ok(self.resume())
    }

    /// Whether the player may do an action now. A guard that faults allows nothing.
    pub fn allows(&mut self, entity: Handle, input: InputId, args: &[Value]) -> Result<bool> {
        let Some(action) = self.world.action(self.program, entity, input) else { return Ok(false) };
        self.world
            .guard(self.program, entity, action, args)
            .map_or(Ok(true), |guard| self.holds(guard))
    }

    /// Has the player do an action that is [allowed](Self::allows).
    pub fn act(&mut self, entity: Handle, input: InputId, args: &[Value]) -> Result {
        self.fire(Target::Entity(entity), input, args, self.world.player(self.program))
    }

    /// Runs compiled statements. There is no value after a fault or a pause.
    pub fn command(&mut self, call: Call) -> Result<(Outcome, Option<Value>)> {
        let is_nested = self.world.is_paused();
        self.begin_call(call)?;
        self.world.must_settle |= !is_nested;
        let outcome = self.run();
        let value = self.world.answer.take_if(|_| outcome == Outcome::Done);
        Ok((self.settle_after(outcome), value))
    }

    /// Assigns a key as a command would.
    pub fn set_key(&mut self, entity: Handle, key: KeyId, value: &Value) -> Result {
        if !self.store_plain(entity, key, value) {
            self.world.machine(self.program, self.observer).assign_value(entity, key, value)?;
        } else if self.world.is_settled() {
            return Ok(Outcome::Done);
        }
        Ok(self.settle())
    }

    fn store_plain(&mut self, entity: Handle, key: KeyId, value: &Value) -> bool {
        let Self { program, world, observer, .. } = self;
        if observer.is_tracing() || !world.exists(entity) {
            return false;
        }
        let key = PlainKey::new(&program.schema, world.class_of(program, entity), key);
        let plain = key.zip(Plain::of(value));
        plain.is_some_and(|(key, value)| world.store_plain(program, entity, &key, value))
    }

    /// Runs the `when`s that an assignment has woken.
    pub fn settle(&mut self) -> Outcome {
        self.world.must_settle |= !self.world.is_paused();
        self.settle_after(Outcome::Done)
    }

    /// Calls a function, and settles nothing. There is no value after a fault.
    pub fn evaluate(&mut self, call: Call) -> Result<Option<Value>> {
        self.begin_call(call)?;
        self.run();
        Ok(self.world.answer.take())
    }

    /// A condition that faults is false.
    pub fn holds(&mut self, condition: Call) -> Result<bool> {
        Ok(matches!(self.evaluate(condition)?, Some(Value::Bool(true))))
    }

    /// Fixes the outcomes of the next draws of chance.
    pub fn fix_draws(&mut self, outcomes: &[Value]) {
        self.world.draws.extend(outcomes.iter().cloned());
    }

    pub fn fix_answer(&mut self, answer: Answer) {
        self.world.answers.fix(answer);
    }

    /// Goes on from a pause.
    pub fn resume(&mut self) -> Outcome {
        let outcome = self.run();
        self.settle_after(outcome)
    }

    /// How much of a budget this driver has used, ticks aside.
    pub fn steps(&self) -> i64 {
        self.steps
    }

    fn begin_call(&mut self, Call { function, roles, args }: Call) -> Result<()> {
        let params = self.program.schema.functions[function].params;
        let pc = self.program.entry(function);
        Ok(self.world.begin_with(self.program, params, args, roles.into(), Task::Call { pc })?)
    }

    #[inline(never)]
    fn settle_after(&mut self, outcome: Outcome) -> Outcome {
        if self.world.is_paused() || !std::mem::take(&mut self.world.must_settle) {
            return outcome;
        }
        self.world.begin_settle();
        self.run()
    }

    fn run(&mut self) -> Outcome {
        let before = self.world.budget;
        let outcome = self.run_uncounted();
        let after = &self.world.budget;
        self.steps += before.fuel - if after.overruns > before.overruns { 0 } else { after.fuel };
        outcome
    }

    #[inline(always)]
    fn run_uncounted(&mut self) -> Outcome {
        loop {
            let outcome = self.world.run(self.program, self.observer);
            if outcome == Outcome::Done || !self.observer.goes_on(self.world) {
                return outcome;
            }
        }
    }
}
