//! The stops of attached debuggers, as the game itself looks out for them. A debugger's copy comes
//! to a stop only after the game has, and the game must not have gone on meanwhile.

use std::sync::Arc;

use super::probe::{Probe, as_block};
use super::stops::{Breakpoint, Kind, Stops, instructions_on};
use crate::build::Build;
use crate::check::CommandContext;
use crate::compile::Level;
use crate::program::Pc;
use crate::replay::{add_typed, present_in};
use crate::runtime::{Call, Event, World};
use crate::syntax::{Diagnostic, parse_expr};
use crate::value::TypeId;

pub struct Sentry {
    stops: Stops,
    build: Arc<Build>,
    is_set_off: bool,
}

impl Sentry {
    /// It adds the code of their values to the level, and is of no use once that has changed again.
    pub fn new(all: Vec<Breakpoint>, build: &mut Arc<Build>, world: &mut World) -> Self {
        let mut stops = Stops::default();
        stops.all.extend(all.into_iter().enumerate());
        for Breakpoint { text, kind } in stops.all.values_mut() {
            match kind {
                Kind::Message { .. } => {}
                Kind::Line { file, line, instructions } => {
                    *instructions = instructions_on(&build.level, file, *line);
                }
                Kind::Value { probe, is_watch, .. } => {
                    *probe = compile(&mut Arc::make_mut(build).level, world, text, *is_watch);
                }
            }
        }
        let mut sentry = Self { stops, build: build.clone(), is_set_off: false };
        // The first values are no changes.
        sentry.was_set_off(world);
        sentry
    }

    pub fn hear(&mut self, event: &Event) {
        self.stops.event(event);
    }

    /// Whether it must [`look`](Self::look) before this instruction.
    pub fn should_pause(&mut self, world: &World, pc: Pc) -> bool {
        self.stops.instruction(&self.build.level, world, pc)
    }

    pub fn look(&mut self, world: &mut World) {
        let query = |call: Call| world.query(&self.build.level.program, call, None).ok();
        self.is_set_off |= self.stops.reason(query).is_some();
    }

    /// Since this was last asked.
    pub fn was_set_off(&mut self, world: &mut World) -> bool {
        self.look(world);
        std::mem::take(&mut self.is_set_off)
    }
}

fn compile(level: &mut Level, world: &World, text: &str, is_watch: bool) -> Option<Probe> {
    let (span, mut errors) = (add_typed(level, text), vec![]);
    let block = as_block(parse_expr(text, span, world.limits(), &mut errors));
    if errors.iter().any(Diagnostic::is_error) {
        return None;
    }
    let context = CommandContext {
        expected: (!is_watch).then_some(TypeId::BOOL),
        pure: true,
        present: present_in(level, world, span),
        level: world.level(&level.program),
        ..CommandContext::default()
    };
    let Call { function, roles, .. } =
        Call::at_top_level(level.add_command(&block, &context).ok()?);
    Some(Probe { function, roles, args: vec![], span, is_pure: true })
}
