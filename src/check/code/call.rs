//! Calls of the level's own functions, and their arguments.

use super::builtin::{function_names, is_function};
use super::method::has_method;
use super::{BodyChecker, Role};
use crate::check::index::{Symbol, Wanted};
use crate::check::lookup::MemberKind;
use crate::check::names::FnName;
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::{InputId, Property};
use crate::syntax::ast::{self, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, Text, TypeId};

/// `name(args)`, as it is written.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub name: &'a Name,
    pub args: &'a [ast::Expr],
    /// With its receiver, if it has one.
    pub span: Span,
}

impl BodyChecker<'_> {
    pub(super) fn function_named(&self, name: &Name) -> Option<FnName> {
        self.member_fn(name).map(|found| found.1).or_else(|| self.env.top_level_fn(name))
    }

    /// That of `self`, or else of the nearest owner that has one.
    fn member_fn(&self, name: &Name) -> Option<(ClassId, FnName)> {
        let mut classes = [self.frame.class].into_iter().chain(self.env.owners(self.frame.class));
        classes.find_map(|class| Some((class, self.env.function_of(class, name)?)))
    }

    /// The nearest function of this name that takes so many arguments, or else the nearest.
    pub(super) fn call(&mut self, call @ Call { name, args, span: at }: Call) -> Expr {
        self.env.offer(name, Wanted::Value(None, &self.frame));
        if let Some(property) = self.property_test(call) {
            return property;
        }
        let (class, member) = self.member_fn(name).unzip();
        let mut declared = [member, self.env.top_level_fn(name)];
        let [own, top_level] = declared.map(|function| self.env.signature_of(function?).2);
        if self.env.shadows(top_level, own) {
            declared.reverse();
        }
        let takes_these = |function: &FnName| {
            self.env.tuple_members(self.env.signature_of(*function).0).len() == args.len()
        };
        let fitting = declared.into_iter().flatten().find(takes_these);
        let is_built_in = is_function(&name.text);
        let Some(function) = fitting.or(self.function_named(name).filter(|_| !is_built_in)) else {
            return self.built_in(call);
        };
        let receiver = match function {
            FnName::Method(..) if self.frame.role == Role::Constant => {
                return self.not_constant(&name.text, at);
            }
            FnName::Method(..) => self.enclosing(class.unwrap_or(self.frame.class), name.span),
            FnName::TopLevel(_) | FnName::Host(_) => self.world(name.span),
        };
        self.invoke(function, receiver, call)
    }

    /// `holds("north.open")`, by which a command tests a goal or an invariant.
    fn property_test(&mut self, Call { name, args, span: at }: Call) -> Option<Expr> {
        let [ast::Expr { kind: ast::ExprKind::Text(word), span }] = args else { return None };
        if name.text != "holds" || !self.env.is_command() {
            return None;
        }
        let (schema, word) = (&self.env.schema, Text::decode(word));
        let all = || schema.goals.iter().chain(&schema.invariants);
        let is_declared = self.function_named(name).is_some();
        // The level's own `holds` gives way only for a name that no other text could test.
        let is_meant = |it: &&Property| it.name == word && (it.instance.is_some() || !is_declared);
        if let Some(&Property { condition: function, .. }) = all().find(is_meant) {
            let call = ExprKind::Call { receiver: self.world(at).into(), function, args: vec![] };
            return Some(Expr::new(call, TypeId::BOOL, at));
        }
        let hint = self.env.report.did_you_mean(&word, all().map(|it| it.name.as_str()));
        let message = format!("the level has no goal or invariant `{word}`");
        let error = Diagnostic::error("unknown-name", *span, message).maybe_hint(hint);
        (!is_declared).then(|| self.report(error))
    }

    fn invoke(&mut self, function: FnName, receiver: Expr, call: Call) -> Expr {
        self.env.mention(call.name.span, Symbol::Fn(function));
        let (params, result, declared) = self.env.signature_of(function);
        let args = self.arguments(call, &self.env.tuple_members(params), declared);
        let receiver = receiver.into();
        let kind = match function {
            FnName::TopLevel(function) => ExprKind::Call { receiver, function, args },
            FnName::Method(method, _) => ExprKind::Method { receiver, method, args },
            FnName::Host(host) => ExprKind::Host { host, args },
        };
        Expr::new(kind, result, call.span)
    }

    /// Gives one argument for each type, whatever was written.
    pub(super) fn arguments(
        &mut self,
        call: Call,
        types: &[TypeId],
        declared: Option<Span>,
    ) -> Vec<Expr> {
        if call.args.len() == types.len() {
            return call.args.iter().zip(types).map(|(arg, &ty)| self.typed(arg, ty)).collect();
        }
        let wanted: Vec<_> = types.iter().map(|&ty| self.env.type_name(ty)).collect();
        let hint = format!("it is `{}({})`", call.name.text, wanted.join(", "));
        let error = self.wrong_count(call, types.len()).hint(hint);
        vec![self.report(error.maybe_note(declared, "it is declared here")); types.len()]
    }

    pub(super) fn wrong_count(
        &mut self,
        Call { name, args, .. }: Call,
        wanted: usize,
    ) -> Diagnostic {
        self.check_for_errors(args);
        let wanted = counted(wanted, "argument");
        let message = format!("`{}` takes {wanted}, but is given {}", name.text, args.len());
        Diagnostic::error("argument-count", name.span, message)
    }

    /// Looks for errors in the arguments of a call that is in error itself.
    pub(super) fn check_for_errors(&mut self, args: &[ast::Expr]) {
        use ast::ExprKind::{Lambda, Range};
        for arg in args.iter().filter(|arg| !matches!(arg.kind, Lambda { .. } | Range { .. })) {
            self.expr(arg, Some(TypeId::ERROR));
        }
    }

    pub(super) fn unknown_function(&mut self, Call { name, args, .. }: Call) -> Expr {
        self.check_for_errors(args);
        let (class, word) = (self.frame.class, name.text.as_str());
        let hint = if self.env.input_named(class, word).is_some() {
            Some(format!("it is an input: write `fire self.{word}`"))
        } else if self.env.output_named(class, word).is_some() {
            Some(format!("it is an output: write `emit {word}`"))
        } else if has_method(self.env.kind(TypeId::TEXT_LIST), word) {
            Some(format!("it is a method, as in `xs.{word}(...)`"))
        } else {
            let own = self.env.member_names(class, |all| &all.fns);
            let top_level = self.env.names.fns.visible_names(self.env.names.layer(name.span));
            self.env.report.did_you_mean(word, own.chain(top_level).chain(function_names()))
        };
        if self.env.is_broken(class) {
            return Expr::error(name.span);
        }
        self.env.unknown("unknown-name", name, format!("there is no function `{word}`"), hint)
    }

    pub(super) fn method_of(&mut self, receiver: Expr, call @ Call { name, .. }: Call) -> Expr {
        self.env.offer(name, Wanted::Member(receiver.ty));
        let Some(class) = self.env.class_of(receiver.ty) else {
            return self.built_in_method(receiver, call);
        };
        if let Some(function) = self.env.function_of(class, name) {
            return self.invoke(function, receiver, call);
        }
        self.check_for_errors(call.args);
        let hint = match self.env.input_named(class, &name.text) {
            Some(_) => Some("it is an input: put `fire` before it".into()),
            None => self.env.similar_member(class, name, |all| &all.fns),
        };
        let hint = hint.or_else(|| self.env.subclass_hint(class));
        self.env.unknown_member(class, MemberKind::Fn, name, hint)
    }

    /// `super` on its own, or with arguments.
    pub(super) fn super_call(&mut self, args: Option<&[ast::Expr]>, at: Span) -> Expr {
        if let Some(text) = self.frame.fn_name.clone() {
            return self.inherited_fn(&Name { text, span: at }, args, at);
        }
        let is_in_place = !self.frame.is_inline || self.frame.is_input_guard;
        let (Role::Input(input), true) = (self.frame.role, is_in_place) else {
            let hint = "the reactions of a base class run by themselves";
            let message = "`super` belongs in an input or a `fn`";
            return self.fail_with_hint("misplaced", at, message, hint);
        };
        let signature = &self.env.schema.inputs[input];
        if (input != InputId::USE || self.frame.is_input_guard)
            && !self.inherits_handler(input)
            && !self.env.is_broken(self.frame.class)
        {
            let message = format!("`super` has no other `{}` to call", signature.name);
            let hint = "it calls that of a base class, or the one outside this state";
            return self.fail_with_hint("misplaced", at, message, hint);
        }
        let name = Name { text: signature.name.clone(), span: at };
        let types = self.env.tuple_members(signature.params);
        let args = match args {
            Some(args) if !args.is_empty() => {
                self.arguments(Call { name: &name, args, span: at }, &types, None)
            }
            _ => self.own_arguments(at),
        };
        if self.frame.is_input_guard {
            return self.inherited_guard(input, &args, at);
        }
        self.note_wait(at);
        Expr::void(ExprKind::Super { input, args }, at)
    }

    fn inherits_handler(&self, input: InputId) -> bool {
        let word = &self.env.schema.inputs[input].name;
        let base = self.env.schema.classes[self.frame.class].base;
        base.is_some_and(|base| self.env.input_named(base, word).is_some())
            || self.env.schema.handlers(self.frame.class, self.frame.state, input).nth(1).is_some()
    }

    fn own_arguments(&self, at: Span) -> Vec<Expr> {
        (0..self.frame.param_count)
            .map(|index| self.frame.local(LocalId::from(index), at))
            .collect()
    }

    /// Without `args`, it is given the running function's own.
    pub(super) fn inherited_fn(
        &mut self,
        name: &Name,
        args: Option<&[ast::Expr]>,
        at: Span,
    ) -> Expr {
        let base = self.env.schema.classes[self.frame.class].base.unwrap_or(ClassId::ENTITY);
        let Some(inherited @ FnName::Method(_, function)) =
            self.env.function_of(base, name).filter(|_| self.frame.role != Role::Constant)
        else {
            if self.env.is_broken(self.frame.class) {
                return Expr::error(at);
            }
            return self.env.unknown_member(base, MemberKind::Fn, name, None);
        };
        self.env.mention(name.span, Symbol::Fn(inherited));
        let (params, result, declared) = self.env.signature_of(inherited);
        let types = self.env.tuple_members(params);
        let args = match args {
            Some(args) => self.arguments(Call { name, args, span: at }, &types, declared),
            None => self.own_arguments(at),
        };
        Expr::new(ExprKind::Call { receiver: self.this(at).into(), function, args }, result, at)
    }
}
