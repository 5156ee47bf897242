//! Outputs in use: `emit`, and the left side of a reaction or a wire.

use super::BodyChecker;
use super::call::Call;
use super::each::Each;
use crate::check::index::{Symbol, Wanted};
use crate::check::lookup::MemberKind;
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind};
use crate::program::OutputId;
use crate::syntax::ast::{self, Name, Trigger};
use crate::value::{ClassId, TypeId};

impl BodyChecker<'_> {
    /// An output of `self`, in the head of a reaction.
    pub fn own_output(&mut self, name: &Name) -> Option<OutputId> {
        self.env.offer(name, Wanted::Entity);
        for owner in Vec::from_iter(self.env.owners(self.frame.class)) {
            self.env.offer(name, Wanted::Relative(owner));
        }
        let output = self.class_output(self.frame.class, name)?;
        if matches!(output, OutputId::ON_ENTER | OutputId::ON_EXIT) && self.frame.state.is_none() {
            let hint = "`OnSpawn` and `OnRemove` do that for an entity";
            let message = format!("`{}` belongs in a state", name.text);
            self.fail_with_hint("misplaced", name.span, message, hint);
        }
        Some(output)
    }

    fn class_output(&mut self, class: ClassId, name: &Name) -> Option<OutputId> {
        self.env.offer(name, Wanted::Output(Some(class)));
        self.env.offer(name, Wanted::Relative(class));
        if let Some(output) = self.env.output_on(class, name) {
            self.env.mention(name.span, Symbol::Output(output, Some(class)));
            return Some(output);
        }
        let hint = match self.env.output_on(ClassId::WORLD, name) {
            Some(_) => Some(format!("it is a broadcast: write `world.{}`", name.text)),
            None => self.env.similar_member(class, name, |all| &all.outputs),
        };
        self.env.unknown_member(class, MemberKind::Output, name, hint);
        None
    }

    /// An output of another entity, or of each match of a name.
    pub fn output_of(&mut self, source: &Expr, name: &Name) -> Option<OutputId> {
        let output = match self.known_class(source) {
            _ if source.is_error() => return None,
            Some(class) => self.class_output(class, name)?,
            None => self.any_output(name)?,
        };
        if matches!(output, OutputId::ON_ENTER | OutputId::ON_EXIT) {
            let message = format!("only a state itself can react to its `{}`", name.text);
            let hint = "use `when`, as in `when gate in Opened { }`";
            self.fail_with_hint("misplaced", name.span, message, hint);
        }
        Some(output)
    }

    fn any_output(&mut self, name: &Name) -> Option<OutputId> {
        self.env.offer(name, Wanted::Output(None));
        let layer = self.env.names.layer(name.span);
        let found = self.env.names.outputs.nearest_anywhere(&name.text, layer);
        match found[..] {
            [output] => {
                self.env.mention(name.span, Symbol::Output(output, None));
                return Some(output);
            }
            [] => {
                let hint = self.env.report.did_you_mean(&name.text, self.env.names.outputs.names());
                let message = format!("no class has an output `{}`", name.text);
                self.env.unknown("unknown-output", name, message, hint)
            }
            _ => {
                let message = format!("classes differ on the parameters of `{}`", name.text);
                let hint = self.env.subclass_hint(ClassId::ENTITY);
                self.env.unknown("ambiguous", name, message, hint)
            }
        };
        None
    }

    /// What stands before the output in `gate.OnOpened`, and that output.
    pub fn source(
        &mut self,
        source: &ast::Expr,
        name: &Name,
    ) -> (Expr, Option<Each>, Option<OutputId>) {
        let name = &self.signal_name(Some(source), name);
        let source = self.module_as_world(source).unwrap_or_else(|| self.receiver(source));
        let (source, each) = self.each_of(source);
        let output = self.output_of(&source, name);
        if let (Some(each), Some(_)) = (&each, output) {
            self.require_of_all(each, |checker, one| _ = checker.output_of(one, name));
        }
        (source, each, output)
    }

    /// Brings the parameters of a reaction into scope, and gives the output's types.
    pub fn bind_output_params(
        &mut self,
        output: Option<OutputId>,
        trigger: &Trigger,
    ) -> Vec<TypeId> {
        let mut types = output.map_or(vec![], |output| {
            self.env.tuple_members(self.env.schema.outputs[output].params)
        });
        if let Some(extra) = trigger.params.get(types.len()) {
            if output.is_some() {
                let message =
                    format!("`{}` has {}", trigger.output.text, counted(types.len(), "parameter"));
                self.fail("argument-count", extra.name.span, message);
            }
            types.resize(trigger.params.len(), TypeId::ERROR);
        }
        self.env.report.unique_names(trigger.params.iter().map(|param| &param.name));
        for (param, &ty) in trigger.params.iter().zip(&types) {
            let Some(written) = &param.ty else { continue };
            let stated = self.env.resolve_type(written);
            if !self.env.has_same_slots(ty, stated) {
                let message =
                    format!("`{}` gives {} here", trigger.output.text, self.env.a_type(ty));
                let hint = "leave the type out; a guard such as `if other is Player` picks a class";
                self.fail_with_hint("type-mismatch", written.span, message, hint);
            }
        }
        self.bind_params(&trigger.params, &types);
        types
    }

    pub(super) fn emit(&mut self, source: Option<&ast::Expr>, call: Call) -> Expr {
        let Call { name, args, span: at } = call;
        let name = &self.signal_name(source, name);
        let has_it = |class| self.env.output_on(class, name).is_some();
        let is_member = self.env.owners(self.frame.class).chain([self.frame.class]).any(has_it);
        let is_broadcast = !is_member && has_it(ClassId::WORLD);
        let source = match source {
            Some(source) => self.module_as_world(source).unwrap_or_else(|| self.receiver(source)),
            None if is_broadcast => self.world(at),
            None => self.owner_with_output(name).unwrap_or_else(|| self.this(at)),
        };
        let (source, mut each) = self.each_of(source);
        let source = if self.env.is_target(source.ty) {
            self.coerce(source, TypeId::MAYBE_ENTITY)
        } else {
            source
        };
        let output = if OutputId::BUILT_IN.contains(&name.text.as_str()) {
            let message = format!("`{}` is built in, and only the level emits it", name.text);
            self.fail("misplaced", name.span, message);
            None
        } else {
            self.output_of(&source, name)
        };
        let Some(output) = output else {
            self.check_for_errors(args);
            return Expr::void(ExprKind::Error, at);
        };
        let signature = &self.env.schema.outputs[output];
        let types = self.env.tuple_members(signature.params);
        let mut args = self.arguments(call, &types, signature.about.span);
        let before = each.as_mut().map(|list| self.before_loops([list], &mut args));
        let emit = Expr::void(ExprKind::Emit { source: source.into(), output, args }, at);
        emit.for_each(each).after(before.unwrap_or_default())
    }
}
