//! Outputs in use: `emit`, and the left side of a reaction or a wire.

use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind};
use crate::program::OutputId;
use crate::syntax::Span;
use crate::syntax::ast::{self, Name, Trigger};
use crate::value::{ClassId, TypeId};

impl Checker<'_> {
    /// An output of `self`, in the head of a reaction.
    pub(in crate::check) fn own_output(&mut self, name: &Name) -> Option<OutputId> {
        self.offer(name, Wanted::Entity);
        let output = self.class_output(self.frame.class, name)?;
        if matches!(output, OutputId::ON_ENTER | OutputId::ON_EXIT) && self.frame.state.is_none() {
            let hint = "`OnSpawn` and `OnRemove` do that for an entity";
            self.fail_with_hint(
                "misplaced",
                name.span,
                format!("`{}` belongs in a state", name.text),
                hint,
            );
        }
        Some(output)
    }

    fn class_output(&mut self, class: ClassId, name: &Name) -> Option<OutputId> {
        self.offer(name, Wanted::Output(Some(class)));
        let output_in =
            |class| self.names.member(self.schema, class, &name.text, |all| &all.outputs);
        let found = output_in(class);
        if found.is_none() {
            let hint = match output_in(ClassId::WORLD) {
                Some(_) => Some(format!("it is a broadcast: write `world.{}`", name.text)),
                None => self.did_you_mean(
                    &name.text,
                    self.names.member_names(self.schema, class, |all| &all.outputs),
                ),
            };
            self.unknown_member(class, "output", name, hint);
        }
        found.inspect(|&output| self.mention(name.span, Symbol::Output(output, Some(class))))
    }

    /// An output of another entity, or of each match of a name.
    pub(in crate::check) fn output_of(&mut self, source: &Expr, name: &Name) -> Option<OutputId> {
        let output = match self.known_class(source) {
            _ if source.is_error() => return None,
            Some(class) => self.class_output(class, name)?,
            None => self.any_output(name)?,
        };
        if matches!(output, OutputId::ON_ENTER | OutputId::ON_EXIT) {
            let message = format!("only a state itself can react to its `{}`", name.text);
            self.fail_with_hint(
                "misplaced",
                name.span,
                message,
                "use `when`, as in `when gate in Opened { }`",
            );
        }
        Some(output)
    }

    fn any_output(&mut self, name: &Name) -> Option<OutputId> {
        self.offer(name, Wanted::Output(None));
        let found: Vec<_> =
            self.names.outputs.nearest(&name.text, self.names.layer(name.span)).take(2).collect();
        let (code, message, hint) = match found[..] {
            [output] => {
                self.mention(name.span, Symbol::Output(output, None));
                return Some(output);
            }
            [] => (
                "unknown-output",
                "no class has an output",
                self.did_you_mean(&name.text, self.names.outputs.names()),
            ),
            _ => (
                "ambiguous",
                "classes differ on the parameters of",
                self.subclass_hint(ClassId::ENTITY),
            ),
        };
        self.unknown(code, name, format!("{message} `{}`", name.text), hint);
        None
    }

    /// What stands before the output in `gate.OnOpened`.
    pub(in crate::check) fn source(&mut self, source: &ast::Expr) -> Expr {
        let source = self.receiver(source);
        self.addressed(source)
    }

    pub(super) fn source_or_self(&mut self, source: Option<&ast::Expr>, at: Span) -> Expr {
        match source {
            Some(source) => self.source(source),
            None => self.this(at),
        }
    }

    /// Brings the parameters of a reaction into scope, and gives the output's types.
    pub(in crate::check) fn bind_output_params(
        &mut self,
        output: Option<OutputId>,
        trigger: &Trigger,
    ) -> Vec<TypeId> {
        let mut types =
            output.map_or(vec![], |output| self.tuple_members(self.schema.outputs[output].params));
        if let Some(extra) = trigger.params.get(types.len()) {
            if output.is_some() {
                let message =
                    format!("`{}` has {}", trigger.output.text, counted(types.len(), "parameter"));
                self.fail("argument-count", extra.name.span, message);
            }
            types.resize(trigger.params.len(), TypeId::ERROR);
        }
        self.unique_names(trigger.params.iter().map(|param| &param.name));
        for (written, &ty) in trigger
            .params
            .iter()
            .zip(&types)
            .filter_map(|(param, ty)| Some((param.ty.as_ref()?, ty)))
        {
            let stated = self.resolve_type(written);
            if !self.has_same_slots(ty, stated) {
                let message = format!("`{}` gives {} here", trigger.output.text, self.a_type(ty));
                self.fail_with_hint(
                    "type-mismatch",
                    written.span,
                    message,
                    "leave the type out; a guard such as `if other is Player` picks a class",
                );
            }
        }
        self.bind_params(&trigger.params, &types);
        types
    }

    pub(super) fn emit(
        &mut self,
        source: Option<&ast::Expr>,
        name: &Name,
        args: &[ast::Expr],
        at: Span,
    ) -> Expr {
        let has_it =
            |class| self.names.member(self.schema, class, &name.text, |all| &all.outputs).is_some();
        let is_broadcast = source.is_none() && !has_it(self.frame.class) && has_it(ClassId::WORLD);
        let source = if is_broadcast { self.world(at) } else { self.source_or_self(source, at) };
        let source = if self.is_target(source.ty) {
            self.coerce(source, TypeId::MAYBE_ENTITY)
        } else {
            source
        };
        let output = if OutputId::BUILT_IN.contains(&name.text.as_str()) {
            self.fail(
                "misplaced",
                name.span,
                format!("`{}` is built in, and only the level emits it", name.text),
            );
            None
        } else {
            self.output_of(&source, name)
        };
        let Some(output) = output else {
            self.skim(args);
            return Expr::void(ExprKind::Error, at);
        };
        let signature = &self.schema.outputs[output];
        let args =
            self.arguments(name, args, &self.tuple_members(signature.params), signature.about.span);
        Expr::void(ExprKind::Emit { source: source.into(), output, args }, at)
    }
}
