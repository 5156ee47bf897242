//! `why` and `where`: the chain of causes that ends in a value, or in the stop.

use super::causes::Latest;
use super::chain::Chain;
use super::explain::{Env, Fact, Part, result_of};
use super::probe::{Probe, Scope};
use super::{Result, Session, trace};
use crate::program::KeyRole;
use crate::runtime::Handle;
use crate::syntax::{Diagnostic, Span};

/// How many of the keys and states in a condition `why` explains. Each takes a replay.
const MOST_FACTS: usize = 20;
/// How many of the running handlers `where` lists.
const FRAMES_SHOWN: usize = 20;

impl Session<'_> {
    pub(super) fn why(&mut self, span: Span) -> Result {
        let word = self.word(span);
        let ends = word.text.match_indices('.').map(|(end, _)| end).chain([word.text.len()]);
        let mut paths = ends.rev().map(|end| &word.text[..end]);
        if let Some((name, id)) = paths.find_map(|path| Some((path, self.removed(path)?))) {
            let chain = Chain::of(Latest::Removal(id), &self.history, self.console);
            let lines = [vec![format!("{name} has been removed")], chain.lines()].concat();
            return self.reply(lines.join("\n"));
        }
        let whole = |fact| (fact, Part::default());
        let mut facts = Vec::from_iter(self.facts_named(span).into_iter().map(whole));
        if facts.is_empty() {
            let probe = self
                .probe(span, None, Scope::Here)
                .map_err(|refusal| self.asked_about_a_fire(span).map_or(refusal, Into::into))?;
            facts = self.facts_in(&probe);
        }
        if facts.is_empty() {
            let error = Diagnostic::error("usage", span, "this reads no key, flag or state");
            return Err(error.hint("as in `why gate.travel` or `why gate.state`").into());
        }
        let explained = facts.iter().take(MOST_FACTS);
        let mut answers: Vec<_> =
            explained.flat_map(|(fact, part)| self.explain_fact(*fact, part)).collect();
        if facts.len() > MOST_FACTS {
            answers.push(format!("... and {} more", facts.len() - MOST_FACTS));
        }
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
        (!self.world().exists(entity)).then(|| entity.id())
    }

    /// `gate` for its state, or `"lamp_*".frame` for a key by any of its names.
    fn facts_named(&self, span: Span) -> Vec<Fact> {
        let text = self.text(span);
        let Some(dot) = text.rfind('.').filter(|_| !text.contains(' ') || text.starts_with('"'))
        else {
            let entities = self.lookup(&self.word(span)).into_iter();
            let with_states = entities.filter(|&entity| !self.state_of(entity).is_empty());
            return with_states.map(Fact::State).collect();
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

    /// What an expression is made of. Which entities there are is told only for want of better.
    fn facts_in(&self, probe: &Probe) -> Vec<(Fact, Part)> {
        let mut facts = self.with_evaluator(|eval| {
            let code = result_of(eval.body(probe.function));
            code.map_or(vec![], |code| eval.parts(&Env::of(probe), code))
        });
        facts.retain(|(fact, _)| match *fact {
            Fact::Existence(_) => fact.is_gone(self.world()),
            fact => fact != Fact::Time,
        });
        if facts.iter().any(|(fact, _)| !matches!(fact, Fact::Members(_))) {
            facts.retain(|(fact, _)| !matches!(fact, Fact::Members(_)));
        }
        facts
    }

    fn explain_fact(&self, fact: Fact, part: &Part) -> Vec<String> {
        let (level, world) = (self.level(), self.world());
        let mut heading = fact.describe("is", level, world, trace::brief);
        let keys = &level.program.schema.keys;
        if matches!(fact, Fact::Key(_, key) if keys[key].role == KeyRole::Variable) {
            return vec![format!("{heading}; it is a variable of the prompt")];
        }
        let Some(mut wanted) = Latest::change_of(fact, level, world) else { return vec![heading] };
        if let (Fact::Key(entity, _), Latest::Write(id, key)) = (fact, &wanted)
            && !part.is_whole()
        {
            let name = trace::key_name(&self.entity_ref(entity), key);
            wanted = Latest::Part(*id, key.clone(), part.clone());
            let value = wanted.subject_in(level, world);
            let value = value.as_ref().map_or("missing".into(), trace::brief);
            heading = format!("{name}{part} is {value}");
        }
        let chain = Chain::of(wanted, &self.history, self.console);
        match (chain.steps.is_empty(), chain.is_cut) {
            (true, true) => vec![format!("{heading}, as far back as the history was searched")],
            (true, false) => {
                vec![format!("{heading}, as it was from the start{}", self.declared(fact))]
            }
            _ => [vec![heading], chain.lines()].concat(),
        }
    }

    /// Where its first value is given, in brackets.
    fn declared(&self, fact: Fact) -> String {
        let (Fact::Key(entity, _) | Fact::State(entity)) = fact else { return String::new() };
        let schema = &self.level().program.schema;
        let placed = self.world().placed_id(entity);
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
                .reply(format!("at the end of tick {}; nothing is running", self.world().now()));
        }
        let mut lines = Chain::of(Latest::Running, &self.history, self.console).lines();
        let running = self.world().running(&self.level().program);
        lines.extend(running.take(FRAMES_SHOWN).enumerate().filter_map(|(index, frame)| {
            Some(format!("{} {}", if index == 0 { "in" } else { "from" }, self.position(&frame)?))
        }));
        self.reply(lines.join("\n"))
    }
}
