//! A fire that the host sends.

use super::{Error, Result};
use crate::check::counted;
use crate::program::{InputId, Program};
use crate::replay::{Exact, Step};
use crate::runtime::{Event, FaultKind, Handle, Observer, Target, World};
use crate::value::{ClassId, EntityRef, Value};

/// An input, whom it is for, and its arguments: Wire's `fire gate.SetSpeed(3) by hero`.
///
/// ```
/// # use tickwire::Fire;
/// let fire = Fire::new("lamp_*", "Dim").arg(0.5);
/// ```
#[derive(Clone, Debug)]
#[must_use = "it does nothing until a simulation or a call is given it"]
pub struct Fire {
    pub(crate) target: Value,
    pub(crate) input: String,
    pub(crate) args: Vec<Value>,
    pub(crate) activator: Option<EntityRef>,
}

impl Fire {
    /// `target` is an [`EntityRef`], or a name that may match no entity or many. `Use` without an
    /// argument is `Use(Toggle)`.
    pub fn new(target: impl Into<Value>, input: impl Into<String>) -> Self {
        Self { target: target.into(), input: input.into(), args: vec![], activator: None }
    }

    /// Adds an argument. An enum's value may be given by its name, and a time as its ticks.
    pub fn arg(mut self, value: impl Into<Value>) -> Self {
        self.args.push(value.into());
        self
    }

    /// Sets the `activator`, which is otherwise `none`.
    pub fn by(self, activator: &EntityRef) -> Self {
        Self { activator: Some(activator.clone()), ..self }
    }

    pub(super) fn to_step(&self) -> Step {
        let (target, input) = (Exact(self.target.clone()), self.input.clone());
        let by = Exact(self.activator.clone().map_or(Value::None, Value::Entity));
        Step::Fire { target, input, args: Exact::all(&self.args), by }
    }

    /// For one that a host function has queued, which is a fault if it is wrong.
    pub(crate) fn send(
        self,
        program: &Program,
        world: &mut World,
        observer: &mut dyn Observer,
    ) -> i64 {
        self.deliver(program, world, observer).unwrap_or_else(|error| {
            let message = format!("a host function has queued a wrong fire: {error}");
            observer.event(Event::fault(world.now(), FaultKind::Code, message));
            0
        })
    }

    /// Gives the steps that it took.
    pub(super) fn deliver(
        mut self,
        program: &Program,
        world: &mut World,
        observer: &mut dyn Observer,
    ) -> Result<i64> {
        if self.input == "Use" && self.args.is_empty() {
            self.args.push("Toggle".into());
        }
        let find = |entity: &EntityRef| world.by_id(entity.id()).unwrap_or(Handle::NONE);
        let by = self.activator.as_ref().map_or(Handle::NONE, find);
        let (target, input) = match &self.target {
            Value::Text(name) | Value::Target(name) => {
                (Target::Name(name.as_bytes()), self.input(program, |_| true)?)
            }
            Value::Entity(entity) => {
                let entity = find(entity);
                let input = self.input(program, |input| may_take(program, world, entity, input))?;
                (Target::Entity(entity), input)
            }
            other => return Err(Error::Value(format!("{other} is neither an entity nor a name"))),
        };
        let namesakes = match target {
            Target::Name(_) => self.namesakes(program, input),
            Target::Entity(_) => vec![],
        };
        let mut driver = world.driver(program, observer);
        let mut outcome = driver.fire(target, input, &self.args, by);
        for other in namesakes {
            // A library's input is hidden by one of the level's that the arguments fit.
            let declared = program.schema.inputs[other].about.span;
            if outcome.is_err() || declared.is_some_and(|at| program.schema.scope(at).is_none()) {
                outcome = outcome.or(driver.fire(target, other, &self.args, by));
            }
        }
        outcome.map_err(Error::Value)?;
        Ok(driver.steps())
    }

    /// Modules may differ on an input's parameters.
    fn namesakes(&self, program: &Program, first: InputId) -> Vec<InputId> {
        let all = crate::id::enumerate(&program.schema.inputs);
        let named = all.filter(|(id, input)| *id != first && input.name == self.input);
        named.filter(|it| it.1.param_names.len() == self.args.len()).map(|it| it.0).collect()
    }

    /// Where a level's input shadows a library's, the level's comes last.
    fn input(&self, program: &Program, is_taken: impl Fn(InputId) -> bool) -> Result<InputId> {
        let all = crate::id::enumerate(&program.schema.inputs);
        let named = all.filter(|(id, input)| input.name == self.input && is_taken(*id));
        match named.max_by_key(|(_, input)| input.param_names.len() == self.args.len()) {
            Some((id, input)) => {
                require_count(&input.name, input.param_names.len(), &self.args).map(|()| id)
            }
            None => Err(Error::NotFound(format!(
                "{} has no input `{}`",
                self.target.quoted(),
                self.input
            ))),
        }
    }
}

/// In any of its states. Everything takes `Use`, and a fire at `none` is no error.
fn may_take(program: &Program, world: &World, entity: Handle, input: InputId) -> bool {
    let schema = &program.schema;
    let has_it = |class: ClassId| {
        schema.classes[class].handlers.iter().any(|handler| handler.input == input)
    };
    input == InputId::USE
        || entity == Handle::NONE
        || schema.lineage(world.class_of(program, entity)).any(has_it)
}

pub(super) fn require_count(name: &str, count: usize, args: &[Value]) -> Result {
    if args.len() == count {
        return Ok(());
    }
    let count = counted(count, "argument");
    Err(Error::Value(format!("`{name}` takes {count}, not {}", args.len())))
}
