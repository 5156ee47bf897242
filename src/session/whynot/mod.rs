//! `whynot`: each way in which something could come about, and what stands in that way.
//!
//! A need leads to the code that could meet it. Code that has not run leads to further needs: its
//! state, its input, the keys that its guard reads. The answer is that tree, each need told once.

mod evaluate;
mod obstacle;
mod past;
mod reach;
mod reason;
mod sites;

use obstacle::{Kind, Obstacle};
use past::Past;
use reach::Run;
use reason::Reason;
use sites::Site;

use super::explain::Clause;
use super::probe::Scope;
use super::subject::Message;
use super::{Result, Session, trace};
use crate::check::tree::{Body, Expr};
use crate::program::{FnId, FnKind, InputId, KeyId, OutputId, Schema, StateId};
use crate::runtime::{Handle, Pending, PendingKind};
use crate::syntax::{Diagnostic, FileKind, Span, deeper};
use crate::value::{TypeId, Value};

/// How many needs an answer follows, and how many ways for each.
const MOST_NEEDS: usize = 300;
const MOST_WAYS: usize = 20;

/// Something that would have to happen to an entity.
#[derive(Clone, Debug, PartialEq)]
enum Need {
    Fire(Handle, InputId),
    Emit(Handle, OutputId),
    /// With the value that is wanted, if that is known.
    Write(Handle, KeyId, Option<Value>),
    Enter(Handle, StateId),
    Leave(Handle, StateId),
    Call(Handle, FnId),
    Removal(Handle),
}

impl Need {
    fn entity(&self) -> Handle {
        use Need::*;
        let (Fire(entity, _)
        | Emit(entity, _)
        | Write(entity, ..)
        | Enter(entity, _)
        | Leave(entity, _)
        | Call(entity, _)
        | Removal(entity)) = *self;
        entity
    }
}

struct Inquiry<'a, 's> {
    session: &'a mut Session<'s>,
    bodies: &'a [Body],
    sites: &'a [Site<'a>],
    past: Past,
    pending: Vec<Pending>,
    told: Vec<Need>,
}

enum Question {
    Messages(Vec<Need>),
    Condition(FnId, Handle, Box<Expr>),
}

impl Session<'_> {
    pub(super) fn why_not(&mut self, span: Span) -> Result {
        let question = match self.message(span) {
            Some(message) => Question::Messages(self.messages(message)?),
            None => {
                let probe = self.probe(span, Some(TypeId::BOOL), Scope::World)?;
                let test = self
                    .result_of(&probe)
                    .filter(|_| self.read(&probe).ok() != Some(Value::Bool(true)));
                let Some(test) = test else {
                    let text = trace::quote(&self.level().sources, span);
                    return self.reply(format!("{text} is true; `why` tells how that came about"));
                };
                Question::Condition(probe.function, probe.roles[0], test.into())
            }
        };
        // Evaluating a guard adds code to the level, so the trees that are walked are a copy.
        let bodies = self.level().bodies.clone();
        let sites = sites::all(&self.level().program.schema, &bodies);
        let past = Past::of(&self.history, self.console);
        if self.console.is_interrupted() {
            return Ok(());
        }
        let pending = self.world().pending(&self.level().program);
        let told = vec![];
        let mut inquiry =
            Inquiry { session: self, bodies: &bodies, sites: &sites, past, pending, told };
        let lines = reason::lines(&inquiry.answer(question));
        self.reply(lines.join("\n"))
    }

    fn messages(&mut self, Message { subject, name, .. }: Message) -> Result<Vec<Need>> {
        self.require_message(&name)?;
        let entities = subject.map_or(Ok(vec![Handle::WORLD]), |subject| self.find(&subject))?;
        let schema = &self.level().program.schema;
        let need = |&entity: &Handle| {
            let classes =
                || schema.lineage(self.class_of(entity)).map(|class| &schema.classes[class]);
            let mut inputs =
                classes().flat_map(|class| &class.handlers).map(|handler| handler.input);
            let built_in = (0..OutputId::BUILT_IN.len()).map(OutputId::from);
            let mut outputs =
                classes().flat_map(|class| class.outputs.iter().copied()).chain(built_in);
            let input = inputs.find(|&input| schema.inputs[input].name == name.text);
            let output = outputs.find(|&output| schema.outputs[output].name == name.text);
            input
                .map(|input| Need::Fire(entity, input))
                .or(output.map(|output| Need::Emit(entity, output)))
        };
        let needs: Vec<_> = entities.iter().filter_map(need).collect();
        if needs.is_empty() {
            let message =
                format!("{} has no input or output `{}`", self.label(entities[0]), name.text);
            return Err(Diagnostic::error("unknown-input", name.span, message).into());
        }
        Ok(needs)
    }
}

impl<'a> Inquiry<'a, '_> {
    fn schema(&self) -> &Schema {
        &self.session.level().program.schema
    }

    fn answer(&mut self, question: Question) -> Vec<Reason> {
        let mut reasons = vec![];
        match question {
            Question::Messages(needs) => {
                for need in needs {
                    reasons.push(Reason::new(self.heading(&need), self.reasons(&[need])));
                }
            }
            Question::Condition(function, this, test) => {
                let run = Run { function, this };
                for clause in self.unmet(run, &[Clause { test: &test, wanted: true }]) {
                    let needs = self.needs(run, clause);
                    reasons.push(Reason::new(self.claims(&[clause], &needs), self.reasons(&needs)));
                }
            }
        }
        reasons
    }

    fn heading(&self, need: &Need) -> String {
        let (schema, entity) = (self.schema(), need.entity());
        let (name, verb) = match *need {
            Need::Fire(_, input) => (&schema.inputs[input].name, "fired"),
            Need::Emit(_, output) => (&schema.outputs[output].name, "emitted"),
            _ => return String::new(),
        };
        let label = self.session.label(entity);
        let mut text = match self.past.message(entity, name) {
            Some(tick) => format!("{label}.{name} was last {verb} at tick {tick}"),
            None => format!("{label}.{name} has never been {verb}"),
        };
        if let Need::Fire(_, input) = *need {
            let (program, row) =
                (&self.session.level().program, self.session.world().entities[entity].row);
            if program.handler(row, input).is_none() {
                text += &format!(
                    "; {label} is in {}, where it does nothing",
                    self.session.state_of(entity)
                );
            }
        }
        text
    }

    /// The ways to meet some needs, each with the reasons that it has in turn.
    fn reasons(&mut self, needs: &[Need]) -> Vec<Reason> {
        let mut reasons = vec![];
        for need in needs {
            if self.told.len() < MOST_NEEDS && !self.told.contains(need) {
                self.told.push(need.clone());
                reasons.extend(deeper(|| self.reasons_for(need)));
            }
        }
        reasons
    }

    fn reasons_for(&mut self, need: &Need) -> Vec<Reason> {
        let (others, ways) = (self.other_ways(need), self.ways(need));
        let is_helper =
            matches!(*need, Need::Call(_, f) if self.is_library(self.schema().functions[f].span));
        if others.is_empty() && ways.is_empty() && !is_helper {
            return vec![Reason {
                is_minor: !matches!(need, Need::Emit(..)),
                ..Reason::new(self.dead_end(need), vec![])
            }];
        }
        let mut reasons: Vec<_> = others.into_iter().map(|way| self.reason(way)).collect();
        for &(site, run) in ways.iter().take(MOST_WAYS) {
            let found = self.reasons_at(site, run);
            if run.this == need.entity() || !self.is_library(site.code.span) {
                reasons.extend(found);
            } else if !found.is_empty() {
                reasons.push(Reason::new(self.link(run.this, need), found));
            }
        }
        if ways.len() > MOST_WAYS {
            reasons.push(Reason::new(format!("... and {} more", ways.len() - MOST_WAYS), vec![]));
        }
        reasons
    }

    /// Of a library's code only what really stands in the way is told, not each step towards it.
    fn reasons_at(&mut self, site: &Site<'a>, run: Run) -> Vec<Reason> {
        if self.is_passage(site, run) {
            return self.reasons(&[Need::Call(run.this, run.function)]);
        }
        let (mut obstacle, is_library) =
            (self.obstacle(site, run), self.is_library(site.code.span));
        let is_step = is_library && obstacle.kind == Kind::NoCause && !obstacle.needs.is_empty();
        let place = trace::place(&self.session.level().sources, site.code.span);
        let code = trace::quote_code(&self.session.level().sources, site.code);
        let handler = self.handler_name(run);
        obstacle.text = format!("{code} in {handler} ({place}) {}", obstacle.text);
        let reason = self.reason(obstacle);
        match reason.under.as_slice() {
            // Alone, a dead end would not say what it is the end of.
            [only] if is_step && only.is_minor => vec![Reason { is_minor: true, ..reason }],
            _ if is_step => reason.under,
            _ => vec![reason],
        }
    }

    fn reason(&mut self, Obstacle { text, needs, kind }: Obstacle) -> Reason {
        Reason { is_minor: kind == Kind::Setting, ..Reason::new(text, self.reasons(&needs)) }
    }

    /// What a library's code in one entity could do to another.
    fn link(&self, source: Handle, need: &Need) -> String {
        let (source, target) = (self.session.label(source), self.session.label(need.entity()));
        match need {
            Need::Fire(_, input) => {
                format!("{source} can fire {target}.{}", self.session.input_name(*input))
            }
            Need::Removal(_) => format!("{source} can remove {target}"),
            _ => format!("{source} can change {target}"),
        }
    }

    /// Code in a library's helper `fn` that nothing holds back says less than its callers do.
    fn is_passage(&mut self, site: &Site, run: Run) -> bool {
        let is_helper = self.schema().functions[run.function].kind == FnKind::Plain;
        is_helper && self.is_library(site.code.span) && !self.is_held(run, site)
    }

    fn is_library(&self, span: Span) -> bool {
        self.session.level().sources.file(span.file).kind == FileKind::Library
    }

    /// The ways that are no code: a player, a fire on its way, a wire made at run time.
    fn other_ways(&mut self, need: &Need) -> Vec<Obstacle> {
        let &Need::Fire(entity, input) = need else { return vec![] };
        let mut ways = Vec::from_iter(self.player_way(entity, input));
        let (session, world) = (&*self.session, self.session.world());
        for pending in &self.pending {
            if let PendingKind::Fire { target, input: sent, .. } = &pending.kind
                && *sent == input
                && session.matches_of(target).contains(&entity)
            {
                let due = world.now.saturating_add(pending.left.unwrap_or(0));
                let (label, input) = (session.label(entity), session.input_name(input));
                ways.push(Obstacle::new(
                    format!("{label}.{input} is on its way, and arrives at tick {due}"),
                    vec![],
                ));
            }
        }
        for source in world.handles() {
            for wire in world.wires(&session.level().program, source) {
                if wire.input == input && session.entities_in(&wire.target).contains(&entity) {
                    let cause = Need::Emit(source, wire.output);
                    ways.push(Obstacle::new(
                        format!("a wire made at run time: {}", self.heading(&cause)),
                        vec![cause],
                    ));
                }
            }
        }
        ways
    }

    fn dead_end(&self, need: &Need) -> String {
        let (schema, entity) = (self.schema(), self.session.entity_ref(need.entity()));
        match need {
            Need::Fire(_, input) => {
                format!("nothing fires {entity}.{}", schema.inputs[*input].name)
            }
            Need::Emit(
                _,
                OutputId::ON_TRIGGER_ENTER | OutputId::ON_TRIGGER_STAY | OutputId::ON_TRIGGER_EXIT,
            ) => {
                format!(
                    "it takes a trigger and a shape that overlap; {entity} is at {}",
                    self.session.world().origin(need.entity())
                )
            }
            Need::Emit(_, output) => {
                format!("nothing emits {entity}.{}", schema.outputs[*output].name)
            }
            Need::Write(_, key, wanted) => {
                let value = wanted
                    .as_ref()
                    .map_or(String::new(), |value| format!(" to {}", trace::brief(value)));
                format!("nothing sets {}{value}", trace::key_name(&entity, &schema.keys[*key].name))
            }
            Need::Enter(_, state) => {
                format!("nothing takes {entity} into {}", schema.states[*state].path)
            }
            Need::Leave(_, state) => {
                format!("nothing takes {entity} out of {}", schema.states[*state].path)
            }
            Need::Call(_, function) => {
                format!("nothing calls {} on {entity}", schema.functions[*function].name)
            }
            Need::Removal(_) => format!("nothing removes {entity}"),
        }
    }

    /// `lock.Land.Tilt.OnExit`: the function's name, with the entity in the place of its class.
    fn handler_name(&self, run: Run) -> String {
        let name = &self.schema().functions[run.function].name;
        let own = name.split_once('.').map_or(name.as_str(), |parts| parts.1);
        let own = own.split('#').next().unwrap_or(own);
        format!("{}.{own}", self.session.label(run.this))
    }

    fn quote(&self, span: Span) -> String {
        trace::quote(&self.session.level().sources, span)
    }

    fn is_in(&self, entity: Handle, state: StateId) -> bool {
        self.session.level().program.is_in_state(self.session.world().entities[entity].row, state)
    }
}
