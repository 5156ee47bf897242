//! What a step of the logic does to the map, read from its trace.

use rustc_hash::FxHashMap;

use super::clocks::Clocks;
use super::logic::Logic;
use super::timed::Questions;
use super::{Refusal, refuse};
use crate::lint::wiring::is_pattern;
use crate::maps::Game;
use crate::program::{HostId, InputId, OutputId, PlacedId, Program};
use crate::runtime::{Draw, Event, EventKind, FaultKind, Handle, Observer, Target, World};
use crate::syntax::Span;
use crate::value::{EntityRef, Text, Value, map_text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Output {
    pub name: Text,
    pub effect: Effect,
    /// Whether it may reach further entities, so that its order among all outputs counts.
    pub spreads: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Use(i64),
    Kill,
    Write { key: Text, value: Text },
}

impl Output {
    /// Delivers it again, and records only what that leads to.
    pub fn repeat(&self, program: &Program, world: &mut World, recorder: &mut Recorder) {
        let Effect::Use(number) = self.effect else { return };
        let name = ["Off", "On", "Set"].get(number as usize).copied().unwrap_or("Toggle").into();
        let (to, mode) = (Target::Name(self.name.as_bytes()), Value::Enum { name, number });
        let start = recorder.events.len();
        if world.driver(program, recorder).fire(to, InputId::USE, &[mode], Handle::NONE).is_ok()
            && recorder.events.len() > start
        {
            recorder.events.remove(start);
        }
    }
}

/// An entity, and one of its outputs.
pub type Emitted = (PlacedId, OutputId);

pub struct Recorder<'a> {
    logic: &'a Logic<'a>,
    program: &'a Program,
    /// Where to report what has no place of its own.
    pub at: Span,
    events: Vec<Event>,
    drawn_at: Option<Span>,
    /// By entity and key: the code that last changed it.
    pub writers: FxHashMap<(PlacedId, String), Span>,
    /// The first fault that was met.
    pub fault: Option<(Span, String)>,
    questions: &'a Questions,
    /// Without them, as in the load, `now` is the real tick.
    pub clocks: Option<Clocks>,
}

impl Observer for Recorder<'_> {
    fn is_tracing(&self) -> bool {
        true
    }

    fn wants_every_store(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    fn supplies(&self, host: HostId) -> bool {
        self.questions.contains_key(&host)
    }

    fn call_host(&mut self, host: HostId, args: &[Value]) -> Result<Value, String> {
        let question = &self.questions[&host];
        let answer = self.clocks.as_mut().and_then(|clocks| {
            let is_own = !self.logic.source.is_library(question.span);
            clocks.at = if is_own { question.span } else { self.at };
            clocks.operate(question.operation, args, question.result)
        });
        Ok(answer.unwrap_or(Value::None))
    }

    fn draw(&mut self, world: &World, _: Draw) -> Option<Value> {
        let logic = self.logic;
        let mut spans = world.running(self.program).filter_map(|it| self.program.site(it.pc));
        if let Some(site) = spans.next().filter(|site| !logic.is_of_game(site.span)) {
            let mut spans = [site].into_iter().chain(spans).map(|site| site.span);
            self.drawn_at = spans.find(|&span| !logic.source.is_library(span)).or(Some(self.at));
        }
        None
    }
}

impl<'a> Recorder<'a> {
    pub fn new(
        logic: &'a Logic<'a>,
        program: &'a Program,
        questions: &'a Questions,
        at: Span,
    ) -> Self {
        Self {
            logic,
            program,
            at,
            events: vec![],
            drawn_at: None,
            writers: FxHashMap::default(),
            fault: None,
            questions,
            clocks: None,
        }
    }

    /// The outputs since it was last asked, and what a watched entity emitted first.
    pub fn take(&mut self, world: &World) -> Result<(Vec<Output>, Option<Emitted>), Refusal> {
        let (logic, mut outputs, mut emitted) = (self.logic, vec![], None);
        let placed = |entity: &EntityRef| world.placed_id(Handle(entity.handle));
        let in_map = |entity: &EntityRef| placed(entity).filter(|&it| logic.is_in_map(it));
        for Event { span, kind, .. } in std::mem::take(&mut self.events) {
            if let EventKind::Emit { entity, output, .. } = &kind
                && let Some(entity) = placed(entity).filter(|it| logic.watched.contains(it))
            {
                let output = logic.schema.outputs.iter().position(|it| it.name == *output);
                emitted = emitted.or(output.map(|output| (entity, output.into())));
            }
            if span.is_some_and(|span| logic.is_of_game(span)) {
                continue;
            }
            let at = span.filter(|&span| !logic.source.is_library(span)).unwrap_or(self.at);
            match kind {
                EventKind::Fire { target, by_name, input, args, matches, .. } => {
                    let name = Some(target).filter(|_| by_name);
                    let matches = Vec::from_iter(matches.iter().filter_map(in_map));
                    self.fire(name, &matches, (&input, &args), at, &mut outputs)?;
                }
                EventKind::Remove { entity, .. } => {
                    if let Some(entity) = in_map(&entity) {
                        outputs.push(self.aimed_at(entity, Effect::Kill, at)?);
                    }
                }
                EventKind::Set { entity, key, new, .. } => {
                    if let Some(entity) = in_map(&entity) {
                        outputs.extend(self.write(entity, &key, &new, at)?);
                    }
                    self.writers.extend(placed(&entity).map(|entity| ((entity, key), at)));
                }
                EventKind::Spawn { .. } => {
                    let hint = "place it, and let a key or a state say whether it is there";
                    return Err(refuse(at, "the game cannot `spawn` an entity").hint(hint).into());
                }
                EventKind::Host { name, .. } if !name.is_empty() => {
                    let error = refuse(at, format!("the game has no function `{name}`"));
                    return Err(error
                        .hint("fire an entity of the map that has this effect")
                        .into());
                }
                EventKind::Fault { kind: FaultKind::Code, message, .. } => {
                    self.fault.get_or_insert((at, message));
                }
                EventKind::Fault { message, .. } => return Err(refuse(at, message).into()),
                _ => {}
            }
        }
        match self.drawn_at {
            Some(at) => Err(refuse(at, "the game has no entity that draws by chance").into()),
            None => Ok((outputs, emitted)),
        }
    }

    fn fire(
        &self,
        name: Option<Text>,
        matches: &[PlacedId],
        (input, args): (&str, &[Value]),
        at: Span,
        outputs: &mut Vec<Output>,
    ) -> Result<(), Refusal> {
        let (logic, schema) = (self.logic, self.logic.schema);
        let effect = match (input, args) {
            ("Use", [mode]) => Effect::Use(mode.as_int().unwrap_or(0)),
            ("Kill", []) => Effect::Kill,
            _ => {
                let has_it = |&&entity: &&PlacedId| {
                    let mut handlers = schema.all_handlers(schema.placed[entity].class);
                    handlers.any(|handler| schema.inputs[handler.input].name == input)
                };
                let Some(&entity) = matches.iter().find(has_it) else { return Ok(()) };
                let message = format!("the game cannot fire `{}.{input}`", logic.label(entity));
                return Err(refuse(at, message)
                    .hint("it can only `Use` and `Kill` an entity")
                    .into());
            }
        };
        let is_gate = |&&entity: &&PlacedId| logic.is_a(entity, "multisource");
        if let Some(&gate) = matches.iter().find(is_gate).filter(|_| input == "Use") {
            let message =
                format!("`{}` takes whatever fires it for an input of its own", logic.label(gate));
            let hint = "in the map, give it a `trigger_relay` as an input, and fire that";
            return Err(refuse(at, message).hint(hint).into());
        }
        let start = outputs.len();
        let mut add = |name: &Text| {
            if outputs[start..].iter().all(|output| output.name != *name) {
                let spreads = logic.named(name).iter().any(|&entity| logic.is_active(entity));
                outputs.push(Output { name: name.clone(), effect: effect.clone(), spreads });
            }
        };
        match name.filter(|name| !name.as_bytes().starts_with(b"!")) {
            Some(name) if !is_pattern(&name) => {
                if !matches.is_empty() || logic.wiring.is_made(&name) {
                    add(&name);
                }
            }
            Some(_) => matches.iter().for_each(|entity| add(&logic.names[entity.index()])),
            None => {
                for &entity in matches {
                    add(&self.aimed_at(entity, effect.clone(), at)?.name);
                }
            }
        }
        Ok(())
    }

    /// The game finds an entity only by its name.
    fn aimed_at(&self, entity: PlacedId, effect: Effect, at: Span) -> Result<Output, Refusal> {
        let (logic, name) = (self.logic, &self.logic.names[entity.index()]);
        let is_players = logic.level.program.players.contains(&entity);
        if is_players || logic.named(name) != [entity] {
            let message = format!("the game cannot aim at `{}` alone", logic.label(entity));
            let hint = "only an entity of the map with a name of its own can be singled out";
            return Err(refuse(at, message).hint(hint).into());
        }
        Ok(Output { name: name.clone(), effect, spreads: logic.is_active(entity) })
    }

    fn write(
        &self,
        entity: PlacedId,
        name: &str,
        value: &Value,
        at: Span,
    ) -> Result<Option<Output>, Refusal> {
        let (logic, schema) = (self.logic, self.logic.schema);
        let key = logic.source.key_named(schema.placed[entity].class, name);
        let Some(key) = key.map(|key| &schema.keys[key]).filter(|it| !it.role.is_internal()) else {
            return Ok(None);
        };
        // Half-Life has `trigger_changetarget` alone.
        let can_write = name == "target" || logic.game != Game::HalfLife;
        let spelling = key.spelling.clone().filter(|it| can_write && !it.as_bytes().is_empty());
        let Some((key, value)) = spelling.zip(map_text::spell(value, schema.tickrate)) else {
            let message = format!("the game cannot write `{}.{name}`", logic.label(entity));
            let hint = "of a map's keys, Half-Life can change only `target`";
            return Err(refuse(at, message).maybe_hint((!can_write).then_some(hint)).into());
        };
        let output = self.aimed_at(entity, Effect::Write { key, value: value.into() }, at)?;
        Ok(Some(output))
    }
}
