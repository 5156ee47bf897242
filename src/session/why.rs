//! `why` and `where`: the chain of causes that ends in a value, or in the stop.

use super::causes::Latest;
use super::chain::Chain;
use super::explain::Clause;
use super::probe::{Probe, Scope};
use super::subject::handle;
use super::{Result, Session, trace};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Intrinsic, KeyId, KeyRole};
use crate::runtime::{EventKind, Handle};
use crate::syntax::{Diagnostic, Span, deeper};
use crate::value::Value;

/// How many of the running handlers `where` lists.
const FRAMES_SHOWN: usize = 20;

/// What `why` can be asked about.
#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Key(Handle, KeyId),
    State(Handle),
}

impl Session<'_> {
    pub(super) fn why(&mut self, span: Span) -> Result {
        let word = self.word(span);
        let name = word.text.split('.').next().unwrap_or_default();
        if let Some(id) = self.removed(name) {
            let chain = Chain::of(Latest::Removal(id), &self.history, self.console);
            return self.reply(
                [vec![format!("{name} has been removed")], chain.lines()].concat().join("\n"),
            );
        }
        let mut facts = self.facts_named(span);
        if facts.is_empty() {
            let probe = self
                .probe(span, None, Scope::Here)
                .map_err(|refusal| self.asked_about_a_fire(span).map_or(refusal, Into::into))?;
            let test = self.result_of(&probe);
            for clause in test.iter().flat_map(|test| Clause { test, wanted: true }.parts()) {
                self.facts_in(&probe, clause.test, &mut facts);
            }
        }
        if facts.is_empty() {
            let error = Diagnostic::error("usage", span, "this reads no key, flag or state");
            return Err(error.hint("as in `why gate.travel` or `why gate.state`").into());
        }
        let answers: Vec<_> = facts.into_iter().flat_map(|fact| self.explain_fact(fact)).collect();
        self.reply(answers.join("\n"))
    }

    /// The error for `why gate.Open`.
    fn asked_about_a_fire(&self, span: Span) -> Option<Diagnostic> {
        self.require_message(&self.message(span)?.name).ok()?;
        let hint = format!("`whynot {}` tells whether it ran, and when", self.text(span));
        Some(Diagnostic::error("usage", span, "`why` takes a key, a flag or a state").hint(hint))
    }

    /// The id of a placed entity that is gone.
    fn removed(&self, identifier: &str) -> Option<u32> {
        let entity = self.placed(identifier).filter(|&entity| entity != Handle::NONE)?;
        (!self.world().entities.exists(entity)).then(|| entity.id())
    }

    /// `gate` for its state, or `"lamp_*".frame` for a key by any of its names.
    fn facts_named(&self, span: Span) -> Vec<Fact> {
        let text = self.text(span);
        let Some(dot) = text.rfind('.').filter(|_| !text.contains(' ') || text.starts_with('"'))
        else {
            let entities = self.lookup(&self.word(span)).into_iter();
            return entities
                .filter(|&entity| !self.state_of(entity).is_empty())
                .map(Fact::State)
                .collect();
        };
        let key = &text[dot + 1..];
        let fact =
            |entity| match self.world().find_key(&self.level().program, entity, key.as_bytes()) {
                Some(found) => Some(Fact::Key(entity, found.key)),
                None => (key == "state" && !self.state_of(entity).is_empty())
                    .then_some(Fact::State(entity)),
            };
        let subject = self.word(Span { end: span.start + dot as u32, ..span });
        self.lookup(&subject).into_iter().filter_map(fact).collect()
    }

    /// The keys and states that an expression is made of, but not those that only lead to them.
    fn facts_in(&mut self, scope: &Probe, expr: &Expr, facts: &mut Vec<Fact>) {
        let (entity, key) = match &expr.kind {
            ExprKind::Key { entity, key } => (&**entity, Some(*key)),
            ExprKind::InState { entity, .. } => (&**entity, None),
            ExprKind::Intrinsic { op: Intrinsic::StateName, args } => (&args[0], None),
            _ => {
                return expr.each_child(&mut |child| deeper(|| self.facts_in(scope, child, facts)));
            }
        };
        if let Some(Value::Entity(entity)) = self.value_of(scope, entity) {
            let fact =
                key.map_or(Fact::State(handle(&entity)), |key| Fact::Key(handle(&entity), key));
            let is_new = !facts.contains(&fact) && self.world().entities.exists(handle(&entity));
            facts.extend(is_new.then_some(fact));
        }
    }

    fn explain_fact(&self, fact: Fact) -> Vec<String> {
        let (heading, wanted, value) = match fact {
            Fact::State(entity) => {
                let heading = format!("{} is in {}", self.label(entity), self.state_of(entity));
                (heading, Latest::State(entity.id()), None)
            }
            Fact::Key(entity, id) => {
                let (key, value) =
                    (&self.level().program.schema.keys[id], self.key_value(entity, id));
                let name = trace::key_name(&self.entity_ref(entity), &key.name);
                let heading = format!("{name} is {}", trace::brief(&value));
                if key.role == KeyRole::Variable {
                    return vec![format!("{heading}; it is a variable of the prompt")];
                }
                (heading, Latest::Write(entity.id(), key.name.clone()), Some(value))
            }
        };
        let chain = Chain::of(wanted, &self.history, self.console);
        // `reenter()` and `reload` give first values without an event.
        let is_stale = match (chain.last_event.as_ref().map(|event| &event.kind), &value) {
            (Some(EventKind::Set { new, .. }), Some(value)) => {
                trace::brief(new) != trace::brief(value)
            }
            _ => false,
        };
        match (chain.steps.is_empty(), chain.is_cut) {
            (true, true) => vec![format!("{heading}, as far back as the history was searched")],
            (true, false) => {
                vec![format!("{heading}, as it was from the start{}", self.declared(fact))]
            }
            _ if is_stale => {
                [vec![format!("{heading}, and has been reset since its last write")], chain.lines()]
                    .concat()
            }
            _ => [vec![heading], chain.lines()].concat(),
        }
    }

    /// Where its first value is given, in brackets.
    fn declared(&self, fact: Fact) -> String {
        let (Fact::Key(entity, _) | Fact::State(entity)) = fact;
        let schema = &self.level().program.schema;
        let placed = self.world().placed.iter().position(|&placed| placed == entity);
        let span = match fact {
            Fact::Key(Handle::WORLD, key) => schema.keys[key].about.span,
            _ => placed.map(|placed| schema.placed[placed].span),
        };
        span.map_or(String::new(), |span| {
            format!(" ({})", trace::place(&self.level().sources, span))
        })
    }

    pub(super) fn chain_to_here(&mut self) -> Result {
        if !self.world().is_paused() {
            return self
                .reply(format!("at the end of tick {}; nothing is running", self.world().now));
        }
        let mut lines = Chain::of(Latest::Running, &self.history, self.console).lines();
        let running = self.world().running(&self.level().program);
        lines.extend(running.take(FRAMES_SHOWN).enumerate().filter_map(|(index, frame)| {
            Some(format!("{} {}", if index == 0 { "in" } else { "from" }, self.position(&frame)?))
        }));
        self.reply(lines.join("\n"))
    }
}
