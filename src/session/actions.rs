//! What a player does: `do`, `draw` and `ent_fire`.

use super::arguments::require_choices;
use super::command::Word;
use super::history::Move;
use super::probe::Probe;
use super::subject::Message;
use super::{Result, Session, error_of, trace};
use crate::check::last_word;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Action, InputId, combinations};
use crate::replay::{self, Exact, Step};
use crate::runtime::{Call, Choice, Handle};
use crate::syntax::{Diagnostic, DiagnosticKind, Span, did_you_mean};
use crate::value::escape::Literal;
use crate::value::{Type, Value};

/// An action that an entity has in its present state.
pub(super) struct Available {
    pub entity: Handle,
    pub input: InputId,
    pub action: Action,
}

impl Session<'_> {
    pub(super) fn act(&mut self, span: Span) -> Result {
        let Some(Message { subject, name, call }) = self.message(span) else {
            let error = Diagnostic::error("usage", span, "this is not an action");
            return Err(error
                .hint("write `do TakeKey`, `do button.Press` or `do Walk(Hall)`; `do` lists them")
                .into());
        };
        let entities = subject.map_or(Ok(vec![Handle::WORLD]), |subject| self.find(&subject))?;
        let mut offers: Vec<_> =
            entities.iter().flat_map(|&entity| self.actions_of(entity)).collect();
        offers.retain(|offer| self.input_name(offer.input) == name.text);
        let Some(first) = offers.first() else {
            return Err(self.no_action(entities[0], &name).into());
        };
        let args = self.arguments(first.input, call)?;
        require_choices(&first.action, &args, call)?;
        let mut possible = vec![];
        for offer in &offers {
            // A guard that faults does so again in the handler, where it is traced like any fault.
            if self.must_ask_game(offer) || self.allows(offer, &args).unwrap_or(true) {
                possible.push(offer);
            }
        }
        if possible.is_empty() {
            return Err(self.guard_error(first, args, span).into());
        }
        for &Available { entity, input, .. } in possible {
            if self.attached.is_some() {
                let (name, args) = (name.text.clone(), Exact::all(&args));
                self.change_game(Step::Do(replay::Action { entity: entity.id(), name, args }))?;
            } else {
                self.command(Move::Act { entity, input, args: args.clone(), command: self.at })?;
            }
        }
        Ok(())
    }

    pub(super) fn list_actions(&mut self) -> Result {
        let lines = self.actions();
        self.reply_lines(lines, "no action is possible now")
    }

    /// What a player can do now, each as `do` takes it. One whose arguments cannot be listed ends
    /// in `(...)`.
    pub fn actions(&mut self) -> Vec<String> {
        let offers: Vec<_> =
            self.world().handles().flat_map(|entity| self.actions_of(entity)).collect();
        let mut lines = vec![];
        for offer in &offers {
            let name = self.action_name(offer.entity, offer.input);
            let Some(choices) = self.choices_of(&offer.action) else {
                lines.push(format!("{name}(...)"));
                continue;
            };
            for args in choices {
                if self.allows(offer, &args).unwrap_or(false) {
                    lines.push(format!("{name}{}", self.spell_arguments(&args)));
                }
            }
        }
        lines
    }

    /// As it is typed after `do`.
    pub(super) fn action_name(&self, entity: Handle, input: InputId) -> String {
        match entity {
            Handle::WORLD => self.input_name(input).to_owned(),
            _ => format!("{}.{}", self.spelling(entity), self.input_name(input)),
        }
    }

    /// Each list of arguments that is worth trying, if they can be listed.
    pub(super) fn choices_of(&self, action: &Action) -> Option<Vec<Vec<Value>>> {
        let (world, program) = (self.world(), &self.level().program);
        let lists =
            action.choices.as_ref()?.iter().map(|choices| world.candidates(program, choices));
        Some(combinations(&Vec::from_iter(lists)))
    }

    pub(super) fn actions_of(&self, entity: Handle) -> Vec<Available> {
        let choices = self.world().choices(&self.level().program, entity).into_iter();
        let offer = |Choice { input, action }| Available { entity, input, action: action.clone() };
        choices.map(offer).collect()
    }

    pub(super) fn input_name(&self, input: InputId) -> &str {
        &self.level().program.schema.inputs[input].name
    }

    /// Only an attached game knows what its host functions answer.
    fn must_ask_game(&self, offer: &Available) -> bool {
        self.attached.is_some() && offer.action.guard.is_some_and(|guard| self.may_call_host(guard))
    }

    fn guard(&self, offer: &Available, args: Vec<Value>) -> Option<Probe> {
        let program = &self.level().program;
        let Call { function, roles, .. } =
            self.world().guard(program, offer.entity, &offer.action, &args)?;
        let span = program.schema.functions[function].span;
        Some(Probe { function, roles, args, span, is_pure: true })
    }

    fn allows(&mut self, offer: &Available, args: &[Value]) -> Result<bool> {
        let guard = self.guard(offer, args.to_vec());
        guard.map_or(Ok(true), |guard| Ok(self.read(&guard)? == Value::Bool(true)))
    }

    fn no_action(&self, entity: Handle, name: &Word) -> Diagnostic {
        let label = self.label(entity);
        let handlers: Vec<_> = self.handlers(self.class_of(entity)).collect();
        let names = |actions: bool| {
            let kind = handlers.iter().filter(move |handler| handler.action.is_some() == actions);
            kind.map(|handler| self.input_name(handler.input))
        };
        let error = |message| Diagnostic::error("unknown-action", name.span, message);
        if names(true).any(|action| action == name.text) {
            let state = self.state_of(entity);
            return error(format!("`{}` is not possible now: {label} is in {state}", name.text));
        }
        let hint = if names(false).any(|input| input == name.text) {
            Some("it is an input, which no player can fire; `fire` can".into())
        } else {
            did_you_mean(&name.text, names(true))
        };
        let elsewhere = || {
            let mut offers = self.world().handles().flat_map(|other| self.actions_of(other));
            let offer =
                offers.find(|offer| last_word(self.input_name(offer.input)) == name.text)?;
            Some(format!("did you mean `do {}`?", self.action_name(offer.entity, offer.input)))
        };
        let hint = hint.or_else(|| (entity == Handle::WORLD).then(elsewhere)?);
        let hint = hint.unwrap_or_else(|| "a bare `do` lists those that are possible".into());
        error(format!("{label} has no action `{}`", name.text)).hint(hint)
    }

    fn guard_error(&mut self, offer: &Available, args: Vec<Value>, span: Span) -> Diagnostic {
        let action = trace::quote(&self.level().sources, span);
        let message = format!("{action} is not possible now");
        let mut error = error_of(DiagnosticKind::Unmet, "impossible", span, message);
        if let Some(guard) = self.guard(offer, args) {
            // That a library's function gave false means little to a reader who has not seen it.
            let is_call = |code: &Expr| matches!(code.kind, ExprKind::Method { .. });
            let is_opaque = self.level().code().is_library(guard.span)
                && self.level().bodies[guard.function.index()].code.contains(is_call);
            error.hint =
                if is_opaque { Some(self.obstacles(&guard)) } else { self.operands(&guard) };
            error = error.note(guard.span, "its guard is false");
        }
        error
    }

    pub(super) fn draw(&mut self, outcomes: &[Span]) -> Result {
        let mut values = vec![];
        for &span in outcomes {
            match self.evaluate(span, None)? {
                value @ (Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Time(_)) => {
                    values.push(value);
                }
                _ => {
                    let message = "an outcome is a number, a time, `true` or `false`";
                    return Err(Diagnostic::error("usage", span, message).into());
                }
            }
        }
        self.leave_tape();
        self.perform(Move::Draw(values));
        Ok(())
    }

    /// Becomes a `fire`. As in Source, an input's letter case is free and a spare value is ignored.
    pub(super) fn ent_fire(&mut self, words: &[Word]) -> Result {
        let word =
            |at: usize| words.get(at).map(|word| word.text.as_str()).filter(|w| !w.is_empty());
        let schema = &self.level().program.schema;
        let input = word(1).unwrap_or("Use");
        let signature = schema.inputs.iter().rfind(|known| known.name.eq_ignore_ascii_case(input));
        let param = signature.and_then(|known| schema.types.members(known.params).first().copied());
        let value = match (word(2), param.map(|(_, ty)| &schema.types[ty])) {
            (Some(text), Some(Type::Text | Type::Target(_))) => {
                format!("({})", Literal(text.as_bytes()))
            }
            (Some(text), Some(Type::Vec3)) => format!("(vec3({}))", Literal(text.as_bytes())),
            (Some(text @ ("0" | "1")), Some(Type::Bool)) => format!("({})", text == "1"),
            (Some(text), Some(_)) => format!("({text})"),
            _ => String::new(),
        };
        let target = match word(0).unwrap_or("") {
            id if id.starts_with('#') => id.to_owned(),
            _ => Literal(words[0].name().as_bytes()).to_string(),
        };
        let input = signature.map_or(input, |known| &known.name);
        let delay = word(3).map_or(String::new(), |seconds| format!(" after seconds({seconds})"));
        let fire = self.add_typed(format!("fire {target}.{input}{value}{delay}"));
        self.wire(fire)
    }
}
