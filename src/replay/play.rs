//! Does a recorded step again, through the same calls of the driver as the game made.

use std::collections::BTreeSet;

use super::{Action, Exact, Step};
use crate::check::{CommandContext, Present};
use crate::compile::Level;
use crate::program::{FnId, FnKind, InputId, KeyId, Program};
use crate::runtime::{Event, FaultKind, Handle, Observer, World};
use crate::syntax::ast::{Snippet, StmtKind};
use crate::syntax::{Diagnostic, FileKind, PROMPT, Span, parse_snippet};
use crate::value::Value;
use crate::{Fire, Limit};

impl Exact {
    pub fn values(all: &[Self]) -> Vec<Value> {
        all.iter().map(|exact| exact.0.clone()).collect()
    }
}

impl Step {
    /// For one that leaves the world in its place. What is wrong in it did nothing the first time.
    pub fn play(&self, program: &Program, world: &mut World, observer: &mut dyn Observer) {
        match self {
            Self::Fire { target, input, args, by } => {
                let activator = if let Value::Entity(by) = &by.0 { Some(by.clone()) } else { None };
                let (target, input, args) = (target.0.clone(), input.clone(), Exact::values(args));
                Fire { target, input, args, activator }.send(program, world, observer);
            }
            Self::Set(entity, key, value) => {
                if let Some((entity, key)) = key_named(program, world, *entity, key) {
                    _ = world.driver(program, observer).set_key(entity, key, &value.0);
                }
            }
            Self::Ask(action) | Self::Do(action) => {
                let Some((entity, input)) = action.find(program, world) else { return };
                let (mut driver, args) =
                    (world.driver(program, observer), Exact::values(&action.args));
                if let Self::Ask(_) = self {
                    _ = driver.allows(entity, input, &args);
                } else {
                    _ = driver.act(entity, input, &args);
                }
            }
            Self::Leave(level) => {
                let campaign = program.schema.campaign.as_ref();
                if let Some((flag, id)) =
                    campaign.and_then(|it| Some((it.flag, it.level_named(level)?)))
                {
                    world.builder(program).request_reenter();
                    _ = world.driver(program, observer).set_key(
                        Handle::WORLD,
                        flag,
                        &Value::Int(id.0.into()),
                    );
                }
            }
            Self::Overrun(message) => {
                let kind = FaultKind::Limit(Limit::StepsPerTick);
                observer.event(Event::fault(world.now(), kind, message.clone()));
            }
            Self::Start
            | Self::Tick(_)
            | Self::Answer(..)
            | Self::Failure(..)
            | Self::Load { .. }
            | Self::Reload { .. }
            | Self::Command(_)
            | Self::End(_) => {}
        }
    }

    /// What `why` says of it, if it may be a first cause.
    pub fn deed(&self) -> Option<&'static str> {
        match self {
            Self::Fire { .. } => Some("the game fires"),
            Self::Set(..) => Some("the game sets a key"),
            Self::Do(_) => Some("the game performs an action"),
            Self::Leave(_) => Some("the game leaves the level"),
            _ => None,
        }
    }
}

impl Action {
    pub fn find(&self, program: &Program, world: &World) -> Option<(Handle, InputId)> {
        let entity = world.by_id(self.entity)?;
        let mut inputs = world.choices(program, entity).into_iter().map(|choice| choice.input);
        Some((entity, inputs.find(|&input| program.schema.inputs[input].name == self.name)?))
    }
}

pub fn key_named(program: &Program, world: &World, id: u32, name: &str) -> Option<(Handle, KeyId)> {
    let (schema, entity) = (&program.schema, world.by_id(id)?);
    let is_it = |&&key: &&KeyId| {
        schema.keys[key].name == name
            && !schema.keys[key].role.is_internal()
            && schema.has_key(world.level(program), key)
    };
    Some((entity, *schema.classes[world.class_of(program, entity)].keys.iter().rfind(is_it)?))
}

/// Compiles a debugger's command, alike in the game and in each copy of it. It may leave nothing
/// in the world that needs its code, since the game's saves and snapshots must fit the plain level.
pub fn compile_command(
    level: &mut Level,
    world: &World,
    text: &str,
) -> Result<(FnId, Span), Vec<Diagnostic>> {
    let (whole, mut errors) = (add_typed(level, text), vec![]);
    let refuse = |what: &str| {
        let error =
            Diagnostic::error("usage", whole, format!("{what} cannot be added to a running game"));
        vec![error.hint("add it to the level's file, and `reload`")]
    };
    let Snippet::Statements(block) = parse_snippet(text, whole, world.limits(), &mut errors) else {
        return Err(refuse("a declaration"));
    };
    if errors.iter().any(Diagnostic::is_error) {
        return Err(errors);
    }
    if block.stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Let { .. })) {
        return Err(refuse("a variable"));
    }
    let (present, here) = (present_in(level, world, whole), world.level(&level.program));
    let function = level
        .add_command(&block, &CommandContext { present, level: here, ..Default::default() })?;
    let mut added = level.program.schema.functions.iter().skip(function.index());
    if added.any(|function| function.kind != FnKind::Command) {
        return Err(refuse("a wire"));
    }
    Ok((function, whole))
}

/// Adds a line from the prompt to a level's sources.
pub fn add_typed(level: &mut Level, text: &str) -> Span {
    let file = level.sources.add(PROMPT, FileKind::Command, text.into());
    level.sources.typed.push(file);
    Span { file, start: 0, end: text.len() as u32 }
}

/// The entities for which the words of a command may stand. Two of a name tell that it is shared.
pub fn present_in(level: &Level, world: &World, command: Span) -> Vec<Present> {
    let ends_word = |c: char| !c.is_alphanumeric() && c != '_' && c != '#';
    let words: BTreeSet<_> = level.sources.text(command).split(ends_word).collect();
    let mut present = vec![];
    for word in words {
        let bearers = match word.strip_prefix('#').and_then(|id| id.parse().ok()) {
            Some(id) => Vec::from_iter(world.by_id(id)),
            None => world.named(word.as_bytes()),
        };
        present.extend(bearers.into_iter().take(2).map(|entity| Present {
            word: word.into(),
            id: entity.id(),
            class: world.class_of(&level.program, entity),
        }));
    }
    present
}
