//! Calls of the level's own functions, and their arguments.

use super::Role;
use super::builtin::BUILT_IN_NAMES;
use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::names::FnName;
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::InputId;
use crate::syntax::ast::{self, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{ClassId, TypeId};

impl Checker<'_> {
    /// The `fn` of this name in a class. Those of `world` include what is at top level.
    fn function_of(&self, class: ClassId, name: &Name) -> Option<FnName> {
        let own = self.names.member(self.schema, class, &name.text, |all| &all.fns);
        own.or_else(|| self.top_level_fn(name).filter(|_| class == ClassId::WORLD))
    }

    fn top_level_fn(&self, name: &Name) -> Option<FnName> {
        self.names.fns.get(&name.text, self.names.layer(name.span))
    }

    pub(super) fn function_named(&self, name: &Name) -> Option<FnName> {
        self.function_of(self.frame.class, name).or_else(|| self.top_level_fn(name))
    }

    fn signature_of(&self, function: FnName) -> (TypeId, TypeId, Option<Span>) {
        match function {
            FnName::Host(id) => {
                let host = &self.schema.hosts[id];
                (host.params, host.result, host.about.span)
            }
            FnName::TopLevel(id) | FnName::Method(_, id) => {
                let function = &self.schema.functions[id];
                (function.params, function.result, function.about.span)
            }
        }
    }

    /// The nearest function of this name that takes so many arguments, or else the nearest.
    pub(super) fn call(&mut self, name: &Name, args: &[ast::Expr], at: Span) -> Expr {
        self.offer(name, Wanted::Value(None));
        let mut declared = [self.function_of(self.frame.class, name), self.top_level_fn(name)];
        let [own, top_level] = declared.map(|function| self.signature_of(function?).2);
        if self.shadows(top_level, own) {
            declared.reverse();
        }
        let takes_these = |function: &FnName| {
            self.tuple_members(self.signature_of(*function).0).len() == args.len()
        };
        let fitting = declared.into_iter().flatten().find(takes_these);
        let is_built_in = BUILT_IN_NAMES.contains(&name.text.as_str());
        let Some(function) = fitting.or(self.function_named(name).filter(|_| !is_built_in)) else {
            return self.built_in(name, args, at);
        };
        let receiver = match function {
            FnName::Method(..) if self.frame.role == Role::Constant => {
                return self.not_constant(&name.text, at);
            }
            FnName::Method(..) => self.this(name.span),
            _ => self.world(name.span),
        };
        self.invoke(function, receiver, name, args, at)
    }

    fn invoke(
        &mut self,
        function: FnName,
        receiver: Expr,
        name: &Name,
        args: &[ast::Expr],
        at: Span,
    ) -> Expr {
        self.mention(name.span, Symbol::Fn(function));
        let (params, result, declared) = self.signature_of(function);
        let args = self.arguments(name, args, &self.tuple_members(params), declared);
        let receiver = receiver.into();
        let call = match function {
            FnName::TopLevel(function) => ExprKind::Call { receiver, function, args },
            FnName::Method(method, _) => ExprKind::Method { receiver, method, args },
            FnName::Host(host) => ExprKind::Host { host, args },
        };
        Expr::new(call, result, at)
    }

    /// Gives one argument for each type, whatever was written.
    pub(super) fn arguments(
        &mut self,
        name: &Name,
        args: &[ast::Expr],
        types: &[TypeId],
        declared: Option<Span>,
    ) -> Vec<Expr> {
        if args.len() == types.len() {
            return args.iter().zip(types).map(|(arg, &ty)| self.typed(arg, ty)).collect();
        }
        let wanted: Vec<_> = types.iter().map(|&ty| self.type_name(ty)).collect();
        let mut error = self.wrong_count(name, types.len(), args);
        error.hint = Some(format!("it is `{}({})`", name.text, wanted.join(", ")));
        error.notes.extend(declared.map(|at| (at, "it is declared here".into())));
        vec![self.report(error); types.len()]
    }

    pub(super) fn wrong_count(
        &mut self,
        name: &Name,
        wanted: usize,
        args: &[ast::Expr],
    ) -> Diagnostic {
        self.skim(args);
        let message = format!(
            "`{}` takes {}, but is given {}",
            name.text,
            counted(wanted, "argument"),
            args.len()
        );
        Diagnostic::error("argument-count", name.span, message)
    }

    /// Looks for errors in the arguments of a call that is in error itself.
    pub(super) fn skim(&mut self, args: &[ast::Expr]) {
        use ast::ExprKind::{Lambda, Range};
        for arg in args.iter().filter(|arg| !matches!(arg.kind, Lambda { .. } | Range { .. })) {
            self.expr(arg, Some(TypeId::ERROR));
        }
    }

    pub(super) fn unknown_function(&mut self, name: &Name, args: &[ast::Expr]) -> Expr {
        self.skim(args);
        let (names, schema, class) = (&*self.names, &*self.schema, self.frame.class);
        let word = name.text.as_str();
        let hint = if names.member(schema, class, word, |all| &all.inputs).is_some() {
            Some(format!("it is an input: write `fire self.{word}`"))
        } else if names.member(schema, class, word, |all| &all.outputs).is_some() {
            Some(format!("it is an output: write `emit {word}`"))
        } else if self.method_names(TypeId::TEXT_LIST).contains(&word) {
            Some(format!("it is a method, as in `xs.{word}(...)`"))
        } else {
            let own = names.member_names(schema, class, |all| &all.fns);
            self.did_you_mean(word, own.chain(names.fns.names()).chain(BUILT_IN_NAMES))
        };
        if self.is_broken(class) {
            return Expr::error(name.span);
        }
        self.unknown("unknown-name", name, format!("there is no function `{word}`"), hint)
    }

    pub(super) fn method_call(
        &mut self,
        base: &ast::Expr,
        name: &Name,
        args: &[ast::Expr],
        optional: bool,
        at: Span,
    ) -> Expr {
        if matches!(base.kind, ast::ExprKind::Super(None)) {
            return self.inherited_fn(name, Some(args), at);
        }
        self.through(base, optional, at, &mut |checker, receiver| {
            checker.method_of(receiver, name, args, at)
        })
    }

    pub(super) fn method_of(
        &mut self,
        receiver: Expr,
        name: &Name,
        args: &[ast::Expr],
        at: Span,
    ) -> Expr {
        self.offer(name, Wanted::Member(receiver.ty));
        match self.class_of(receiver.ty) {
            Some(class) => self.entity_method(receiver, class, name, args, at),
            None => self.built_in_method(receiver, name, args, at),
        }
    }

    fn entity_method(
        &mut self,
        receiver: Expr,
        class: ClassId,
        name: &Name,
        args: &[ast::Expr],
        at: Span,
    ) -> Expr {
        if let Some(function) = self.function_of(class, name) {
            return self.invoke(function, receiver, name, args, at);
        }
        self.skim(args);
        let hint = match self.names.member(self.schema, class, &name.text, |all| &all.inputs) {
            Some(_) => Some("it is an input: put `fire` before it".into()),
            None => self.did_you_mean(
                &name.text,
                self.names.member_names(self.schema, class, |all| &all.fns),
            ),
        };
        self.unknown_member(class, "fn", name, hint.or_else(|| self.subclass_hint(class)))
    }

    /// `super` on its own, or with arguments.
    pub(super) fn super_call(&mut self, args: Option<&[ast::Expr]>, at: Span) -> Expr {
        if let Some(text) = self.frame.fn_name.clone() {
            return self.inherited_fn(&Name { text, span: at }, args, at);
        }
        let (Role::Input(input), false) = (self.frame.role, self.frame.is_inline) else {
            let hint = "the reactions of a base class run by themselves";
            return self.fail_with_hint(
                "misplaced",
                at,
                "`super` belongs in an input or a `fn`",
                hint,
            );
        };
        let signature = &self.schema.inputs[input];
        if input != InputId::USE
            && !self.inherits_handler(input)
            && !self.is_broken(self.frame.class)
        {
            let message = format!("`super` has no other `{}` to call", signature.name);
            return self.fail_with_hint(
                "misplaced",
                at,
                message,
                "it calls that of a base class, or the one outside this state",
            );
        }
        let (name, types) =
            (Name { text: signature.name.clone(), span: at }, self.tuple_members(signature.params));
        let args = match args {
            Some(args) if !args.is_empty() => self.arguments(&name, args, &types, None),
            _ => self.own_arguments(at),
        };
        self.note_wait(at);
        Expr::void(ExprKind::Super { input, args }, at)
    }

    fn inherits_handler(&self, input: InputId) -> bool {
        let (class, word) =
            (&self.schema.classes[self.frame.class], &self.schema.inputs[input].name);
        let in_base = class
            .base
            .and_then(|base| self.names.member(self.schema, base, word, |all| &all.inputs));
        in_base.is_some()
            || self.schema.handlers(self.frame.class, self.frame.state, input).nth(1).is_some()
    }

    fn own_arguments(&self, at: Span) -> Vec<Expr> {
        (0..self.frame.param_count).map(|index| self.local(LocalId::from(index), at)).collect()
    }

    /// Without `args`, it is given the running function's own.
    fn inherited_fn(&mut self, name: &Name, args: Option<&[ast::Expr]>, at: Span) -> Expr {
        let base = self.schema.classes[self.frame.class].base.unwrap_or(ClassId::ENTITY);
        let Some(inherited @ FnName::Method(_, function)) =
            self.function_of(base, name).filter(|_| self.frame.role != Role::Constant)
        else {
            if self.is_broken(self.frame.class) {
                return Expr::error(at);
            }
            return self.unknown_member(base, "fn", name, None);
        };
        self.mention(name.span, Symbol::Fn(inherited));
        let (params, result, declared) = self.signature_of(inherited);
        let args = match args {
            Some(args) => self.arguments(name, args, &self.tuple_members(params), declared),
            None => self.own_arguments(at),
        };
        Expr::new(ExprKind::Call { receiver: self.this(at).into(), function, args }, result, at)
    }
}
