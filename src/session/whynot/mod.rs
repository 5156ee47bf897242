//! `whynot`: each way in which something could come about, and what stands in that way.
//!
//! A *need* is something that would have to happen. The flow analysis gives the sites that could do
//! it, and each is a *way*. A way has *obstacles*, such as a state or a guard, and these have needs
//! in turn. Once it is known which needs a player could meet, the answer follows those that nobody
//! can, and adds the events in the history that bear on them.

mod answer;
mod choice;
mod graph;
mod guards;
mod index;
mod levels;
mod need;
mod outline;
mod past;
mod past_events;
mod senders;
mod site_path;
mod triggers;
mod ways;
mod wording;

use graph::{Graph, Kind, Requirement};
use index::WorldIndex;
use need::Need;
use past::Past;
use rustc_hash::FxHashSet;

use super::explain::{Env, Evaluator, Fragments, result_of};
use super::probe::{Probe, Scope};
use super::subject::Message;
use super::{Result, Session, trace};
use crate::check::without_number;
use crate::compile::Level;
use crate::flow::Flow;
use crate::program::{FnId, Schema, StateId};
use crate::runtime::{Handle, World};
use crate::syntax::{Diagnostic, Span};
use crate::unmodelled::{self, Unmodelled};
use crate::value::{TypeId, Value};

/// How many needs an answer explores, the nearest first. The rest are taken to be within reach.
const MOST_NEEDS: usize = 1000;

enum Question {
    Messages(Vec<Need>),
    Condition(Probe),
}

struct Explainer<'a, 's> {
    session: &'a Session<'s>,
    level: &'a Level,
    world: &'a World,
    /// Who performs actions.
    player: Handle,
    index: WorldIndex<'a>,
    past: Past<'a>,
    graph: Graph<'a>,
    /// A copy of the world, in which conditions are evaluated.
    scratch: World,
    fragments: Fragments,
}

impl Session<'_> {
    pub(super) fn why_not(&mut self, span: Span) -> Result {
        let question = match self.message(span) {
            Some(message) => Question::Messages(self.messages(message)?),
            None => {
                let probe = self.probe(span, Some(TypeId::BOOL), Scope::World)?;
                if self.read(&probe).ok() == Some(Value::Bool(true)) {
                    let text = trace::quote(&self.level().sources, span);
                    return self.reply(format!("{text} is true; `why` tells how that came about"));
                }
                Question::Condition(probe)
            }
        };
        let lines = self.explain(question, |explainer, asked| {
            [explainer.tell(asked), explainer.unmodelled()].concat()
        });
        if self.console.is_interrupted() { Ok(()) } else { self.reply(lines.join("\n")) }
    }

    /// What makes a condition false, on one line.
    pub(super) fn obstacles(&self, condition: &Probe) -> String {
        self.explain(Question::Condition(condition.clone()), |explainer, asked| {
            wording::claims(&explainer.graph.choose(asked, false, &[]))
        })
    }

    fn explain<T: Default>(
        &self,
        question: Question,
        tell: impl FnOnce(&mut Explainer, &Requirement) -> T,
    ) -> T {
        let (level, world) = (self.level(), self.world());
        let flow = Flow::new(level.code());
        let mut explainer = Explainer {
            session: self,
            level,
            world,
            player: self.world().player(&self.level().program),
            index: WorldIndex::new(&flow, level, world),
            past: past::replay(&self.history, self.console, &[]).0,
            graph: Graph::default(),
            scratch: world.clone(),
            fragments: Fragments::default(),
        };
        explainer.explore(question).map(|asked| tell(&mut explainer, &asked)).unwrap_or_default()
    }

    fn messages(&mut self, Message { subject, name, call }: Message) -> Result<Vec<Need>> {
        self.require_message(&name)?;
        if matches!(name.text.as_str(), "OnEnter" | "OnExit") {
            let error = Diagnostic::error("usage", name.span, "each state has its own");
            return Err(error.hint("ask about the state, as in `whynot gate in Opened`").into());
        }
        let entities = subject.map_or(Ok(vec![Handle::WORLD]), |subject| self.find(&subject))?;
        let need = |&entity: &Handle| match self.input_of(entity, &name.text) {
            Some(input) => Some(Need::Fire(entity, input, vec![])),
            None => Some(Need::Emit(entity, self.output_of(entity, &name.text)?)),
        };
        let mut needs: Vec<_> = entities.iter().filter_map(need).collect();
        if needs.is_empty() {
            return Err(self.no_message(entities[0], &name).into());
        }
        for need in needs.iter_mut().filter(|_| call != name.span) {
            if let Need::Fire(_, input, args) = need {
                *args = senders::exactly(&self.arguments(*input, call)?);
            }
        }
        Ok(needs)
    }
}

impl<'a> Explainer<'a, '_> {
    fn explore(&mut self, question: Question) -> Option<Requirement> {
        let asked = match question {
            Question::Messages(needs) => {
                Requirement::All(needs.into_iter().map(|need| self.message(need)).collect())
            }
            Question::Condition(probe) => {
                let test = result_of(&self.level.bodies[probe.function.index()])?;
                let formula = self.eval().formula(&Env::of(&probe), test, true);
                self.requirement(&formula)
            }
        };
        let mut explored = 0;
        while explored < MOST_NEEDS
            && !self.session.console.is_interrupted()
            && let Some(need) = self.graph.next_unexplored()
        {
            let ways = self.ways(&need);
            // A need without a way, such as to change a setting, leads to no more.
            explored += usize::from(!ways.is_empty());
            self.graph.explore(ways);
        }
        self.graph.solve();
        Some(asked)
    }

    /// The links that the answer knows nothing of, and that end at an entity of which it needs something.
    fn unmodelled(&self) -> Vec<String> {
        let entities = self.graph.needs().filter_map(Need::entity);
        let entities = entities.filter(|&entity| self.world.exists(entity));
        let needed: FxHashSet<_> = entities.map(|entity| self.index.object(entity)).collect();
        let all = Unmodelled::new(self.level, self.world.limits());
        let links = all.bearing_on(|entity| needed.contains(&entity)).into_iter();
        unmodelled::lines(&Vec::from_iter(links.map(|link| link.describe(self.level.code()))))
    }

    /// No trace shows the outputs that every entity has, so their own causes stand for them.
    fn message(&mut self, need: Need) -> Requirement {
        let Need::Emit(entity, output) = need else { return self.require_event(need) };
        let requirement = self.require_emit(entity, output);
        if !requirement.is_met() {
            return requirement;
        }
        let claim = format!("{} is not paused, so it gets every tick", self.label(entity));
        Requirement::blocked(Kind::Trigger, claim)
    }

    fn eval(&mut self) -> Evaluator<'a, '_> {
        Evaluator { level: self.level, world: &mut self.scratch, fragments: &mut self.fragments }
    }

    fn schema(&self) -> &'a Schema {
        &self.level.program.schema
    }

    fn label(&self, entity: Handle) -> String {
        self.session.label(entity)
    }

    fn quote(&self, span: Span) -> String {
        trace::quote(&self.level.sources, span)
    }

    fn is_library(&self, span: Span) -> bool {
        self.index.flow.code.is_library(span)
    }

    fn is_in(&self, entity: Handle, state: StateId) -> bool {
        self.level.program.is_in_state(self.world.vtable(entity), state)
    }
}

/// `lock.Land.Tilt.OnExit`: a function's name, with the entity in the place of its class.
fn handler_name(level: &Level, function: FnId, entity: &str) -> String {
    let (schema, function) = (&level.program.schema, &level.program.schema.functions[function]);
    let module = level.names.modules.path(function.span.file);
    let module = module.filter(|_| function.class == crate::value::ClassId::WORLD);
    let owner = module.unwrap_or(schema.class_label(function.class));
    let name = function.name.strip_prefix(owner).unwrap_or(&function.name);
    let (entity, own) = (module.unwrap_or(entity), name.split_once('.').map_or(name, |it| it.1));
    format!("{entity}.{}", without_number(own))
}
