//! The arguments of an action or an input, as they are typed.

use super::subject::handle;
use super::{Result, Session, error_of, trace};
use crate::check::counted;
use crate::program::{Action, Candidate, Choices, InputId};
use crate::runtime::Handle;
use crate::syntax::ast::{Expr, ExprKind};
use crate::syntax::{Diagnostic, DiagnosticKind, Span, parse_expr};
use crate::value::{ClassId, TypeId, Value};

impl Session<'_> {
    /// `call` is the input's name, with the arguments after it.
    pub(super) fn arguments(&mut self, input: InputId, call: Span) -> Result<Vec<Value>> {
        let given = match self.parse(call, parse_expr)?.kind {
            ExprKind::Call { args, .. } => args,
            _ => vec![],
        };
        let schema = &self.level().program.schema;
        let params = schema.types.members(schema.inputs[input].params);
        if given.len() != params.len() {
            let (name, count) = (self.input_name(input), counted(params.len(), "argument"));
            return Err(Diagnostic::error("usage", call, format!("`{name}` takes {count}")).into());
        }
        let types = Vec::from_iter(params.into_iter().map(|(_, ty)| ty));
        given.into_iter().zip(types).map(|(arg, ty)| self.argument(arg, ty)).collect()
    }

    fn argument(&mut self, arg: Expr, ty: TypeId) -> Result<Value> {
        let (word, types) = (self.word(arg.span), &self.level().program.schema.types);
        let (class, is_required) = (types.entity_class(ty), types.required(ty) == ty);
        let value = self.evaluate_tree(arg, ty);
        let Some(class) = class else { return value };
        match value {
            Ok(Value::None) if is_required => Err(self.no_entity(&word).into()),
            // As wherever a command wants an entity, its name will do.
            Err(_) if word.is_quoted || !self.is_name(&word.text) => match self.lookup(&word)[..] {
                [] if !word.is_quoted => value,
                [] => Err(self.no_entity(&word).into()),
                ref named => self.only_one(named, class, word.span),
            },
            value => value,
        }
    }

    fn only_one(&self, named: &[Handle], class: ClassId, at: Span) -> Result<Value> {
        let program = &self.level().program;
        let fits = |&&entity: &&Handle| program.is_subclass(self.class_of(entity), class);
        let (class, name) = (&program.schema.classes[class].name, self.text(at));
        let message = match named.iter().filter(fits).collect::<Vec<_>>()[..] {
            [&only] => return Ok(Value::Entity(self.entity_ref(only))),
            [] => format!("{name} names no `{class}`"),
            [first, ..] => format!("{name} names more than one `{class}`, such as #{}", first.id()),
        };
        Err(Diagnostic::error("type-mismatch", at, message).into())
    }

    /// As they are typed after the action's name.
    pub(super) fn spell_arguments(&self, args: &[Value]) -> String {
        let all: Vec<_> = args.iter().map(|arg| self.spell_argument(arg)).collect();
        if all.is_empty() { String::new() } else { format!("({})", all.join(", ")) }
    }

    pub(super) fn spell_argument(&self, arg: &Value) -> String {
        let Value::Entity(entity) = arg else { return trace::brief(arg) };
        if let Some(identifier) = self.identifier(handle(entity)) {
            return identifier.into();
        }
        let spelling = self.spelling(handle(entity));
        // An argument is first read as an expression, in which a name may mean something else.
        if self.is_name(&spelling) { format!("#{}", entity.id()) } else { spelling }
    }
}

/// A parameter whose type is a range takes no other number.
pub fn require_choices(action: &Action, args: &[Value], call: Span) -> Result {
    for (choices, value) in action.choices.iter().flatten().zip(args) {
        if let Choices { values, is_complete: true } = choices
            && let [Candidate::Value(first @ Value::Int(_)), .., Candidate::Value(last)] =
                &values[..]
            && !values.contains(&Candidate::Value(value.clone()))
        {
            let message = format!("{value} is not one of the choices, {first} to {last}");
            return Err(error_of(DiagnosticKind::Unmet, "impossible", call, message).into());
        }
    }
    Ok(())
}
