//! Inputs and outputs in use: `fire`, `emit`, the heads of reactions, `wire` and `unwire`.

use super::{Frame, Role};
use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind, Fire, LocalId, Wire};
use crate::program::{About, FnId, FnKind, Home, InputId, Key, KeyRole, OutputId};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name, Trigger};
use crate::value::{ClassId, Type, TypeId};

impl Checker<'_> {
    /// An entity, optional or not, or a target.
    pub(super) fn addressee(&mut self, expr: &ast::Expr) -> Expr {
        let value = self.value(expr, Some(TypeId::TARGET));
        let value = self.narrowed(value);
        self.addressed(value)
    }

    fn addressed(&mut self, value: Expr) -> Expr {
        match self.kind(value.ty) {
            _ if self.class_of(value.ty).is_some() => value,
            Type::Target(_) | Type::Error => value,
            Type::Text => self.step(value, TypeId::TARGET),
            kind => {
                let hint = if matches!(kind, Type::List(_)) {
                    "walk it with `for`"
                } else {
                    "a name goes in quotes"
                };
                let message =
                    format!("expected an entity or a name, found `{}`", self.type_name(value.ty));
                self.fail_with_hint("type-mismatch", value.span, message, hint)
            }
        }
    }

    /// The class that an entity or a target is known to have. `None` if it may be of any.
    fn known_class(&self, value: &Expr) -> Option<ClassId> {
        let class = if let Type::Target(class) = *self.kind(value.ty) {
            class
        } else {
            self.class_of(value.ty)?
        };
        (class != ClassId::ENTITY || matches!(value.kind, ExprKind::Placed(_))).then_some(class)
    }

    fn input_of(&mut self, target: &Expr, fire: &ast::Fire) -> Option<InputId> {
        let plain = Name { text: "Use".into(), span: target.span };
        let name = fire.input.as_ref().unwrap_or(&plain);
        if target.is_error() {
            return None;
        }
        let class = self.known_class(target);
        self.offer(name, Wanted::Input(class));
        let input = match class {
            Some(class) => self.class_input(target, class, name, fire),
            None => self.any_input(name, fire.args.len()),
        }?;
        self.mention(name.span, Symbol::Input(input, class));
        Some(input)
    }

    fn class_input(
        &mut self,
        target: &Expr,
        class: ClassId,
        name: &Name,
        fire: &ast::Fire,
    ) -> Option<InputId> {
        let found = self.names.member(self.schema, class, &name.text, |all| &all.inputs);
        let may_be_subclass = !matches!(target.kind, ExprKind::Placed(_))
            && self.names.members[class.index()].is_used_below;
        let found = found.or((name.text == "Use" && may_be_subclass).then_some(InputId::USE));
        if found.is_none() {
            let mut inputs: Vec<_> =
                self.names.member_names(self.schema, class, |all| &all.inputs).take(12).collect();
            inputs.sort_unstable();
            let listed = (1..12)
                .contains(&inputs.len())
                .then(|| format!("its inputs are `{}`", inputs.join("`, `")));
            let likely = self.did_you_mean(
                &name.text,
                self.names.member_names(self.schema, class, |all| &all.inputs),
            );
            let implied =
                fire.input.is_none().then(|| "a fire that names no input is `Use(Toggle)`".into());
            self.unknown_member(
                class,
                "input",
                name,
                likely.filter(|_| fire.input.is_some()).or(listed).or(implied),
            );
        }
        found
    }

    /// Where the level shadows a library's input, the number of arguments says which is meant.
    fn any_input(&mut self, name: &Name, arguments: usize) -> Option<InputId> {
        let all =
            || self.names.inputs.all(&name.text, self.names.layer(name.span)).map(|entry| entry.1);
        let found = all()
            .find(|&id| self.schema.inputs[id].param_names.len() == arguments)
            .or(all().next());
        if found.is_none() {
            let hint = self.did_you_mean(&name.text, self.names.inputs.names());
            self.unknown(
                "unknown-input",
                name,
                format!("no class has an input `{}`", name.text),
                hint,
            );
        }
        found.filter(|_| !self.names.broken.contains(&name.text))
    }

    fn input_arguments(&mut self, input: Option<InputId>, fire: &ast::Fire) -> Vec<Expr> {
        let Some(input) = input else {
            self.skim(&fire.args);
            return vec![];
        };
        let signature = &self.schema.inputs[input];
        let (types, declared) = (self.tuple_members(signature.params), signature.about.span);
        match &fire.input {
            Some(name) if input != InputId::USE || !fire.args.is_empty() => {
                self.arguments(name, &fire.args, &types, declared)
            }
            _ => self
                .variant(types[0], &Name { text: "Toggle".into(), span: fire.span })
                .into_iter()
                .collect(),
        }
    }

    pub(in crate::check) fn fire(&mut self, fire: &ast::Fire, relayed: bool) -> Expr {
        let target = self.addressee(&fire.target);
        let input = self.input_of(&target, fire);
        let delay = fire.after.as_ref().map(|delay| self.typed(delay, TypeId::TIME));
        let code = self.send(target, input, delay, fire, relayed);
        match &fire.times {
            Some(times) => self.limited(code, times, fire),
            None => code,
        }
    }

    fn send(
        &mut self,
        target: Expr,
        input: Option<InputId>,
        delay: Option<Expr>,
        fire: &ast::Fire,
        relayed: bool,
    ) -> Expr {
        let args = self.input_arguments(input, fire);
        let activator = fire.by.as_ref().map(|by| self.typed(by, TypeId::MAYBE_ENTITY));
        let Some(input) = input else { return Expr::void(ExprKind::Error, fire.span) };
        Expr::void(
            ExprKind::Fire(Fire { target, input, args, delay, activator, relayed }.into()),
            fire.span,
        )
    }

    /// Lets code run only so many times for each entity.
    fn limited(&mut self, code: Expr, times: &ast::Expr, fire: &ast::Fire) -> Expr {
        let at = times.span;
        if !matches!(self.frame.role, Role::Fn | Role::Input(_) | Role::Reaction(_)) {
            return self
                .fail("misplaced", at, "only a wire or a handler can count its fires")
                .discarded();
        }
        let limit = self.typed(times, TypeId::INT);
        // The name says what is fired rather than where, so that it outlasts edits nearby.
        let target = match &fire.target.kind {
            ast::ExprKind::Name(name) => name.clone(),
            ast::ExprKind::Text(name) => crate::value::Text::decode(name).into_owned(),
            _ => "_".into(),
        };
        let input = fire.input.as_ref().map_or("Use", |input| &input.text);
        let key = Key {
            name: self.names.unique(format!("{} -> {target}.{input}", self.frame.name)),
            spelling: None,
            ty: TypeId::INT,
            home: Home::ORIGIN,
            role: KeyRole::Spent,
            class: self.frame.class,
            about: About { span: Some(at), ..About::default() },
        };
        let (this, key) = (self.this(at), self.add_key(key));
        let spent = self.key_of(this, key, at);
        let spend = spent.clone().updated(Some(BinaryOp::Add), Expr::int(1, at));
        Expr::statements(vec![spend, code], at).only_if(spent.combined(
            BinaryOp::Less,
            limit,
            TypeId::BOOL,
        ))
    }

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

    fn source_or_self(&mut self, source: Option<&ast::Expr>, at: Span) -> Expr {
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
                let message =
                    format!("`{}` gives a `{}` here", trigger.output.text, self.type_name(ty));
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

    /// The two ends of a `wire` or an `unwire`.
    fn ends(
        &mut self,
        trigger: &Trigger,
        fire: &ast::Fire,
    ) -> Option<(Expr, OutputId, Expr, InputId)> {
        let source = self.source_or_self(trigger.source.as_ref(), trigger.output.span);
        let output = self.output_of(&source, &trigger.output);
        let target = self.addressee(&fire.target);
        let input = self.input_of(&target, fire);
        Some((source, output?, target, input?))
    }

    pub(super) fn unwire(&mut self, trigger: &Trigger, fire: &ast::Fire, at: Span) -> Expr {
        let Some((source, output, target, input)) = self.ends(trigger, fire) else {
            return Expr::void(ExprKind::Error, at);
        };
        Expr::void(
            ExprKind::Unwire { source: source.into(), output, target: target.into(), input },
            at,
        )
    }

    pub(super) fn wire(&mut self, trigger: &Trigger, fire: &ast::Fire, at: Span) -> Expr {
        if self.frame.role == Role::Wire {
            return self
                .fail("misplaced", at, "the guard and arguments of a wire cannot make another")
                .discarded();
        }
        let Some((source, output, target, input)) = self.ends(trigger, fire) else {
            return Expr::void(ExprKind::Error, at);
        };
        let delay = fire.after.as_ref().map(|delay| self.typed(delay, TypeId::TIME));
        let times = fire.times.as_ref().map(|times| self.typed(times, TypeId::INT));
        let is_plain = trigger.params.is_empty()
            && trigger.guard.is_none()
            && fire.by.is_none()
            && fire.args.is_empty();
        let is_plain = is_plain
            && self.schema.inputs[input].params == TypeId::NO_PARAMS
            && self.class_of(target.ty).is_some();
        let mut wire = Wire { source, output, target, input, delay, times, closure: None };
        if !is_plain {
            wire.closure = Some(self.closure(&wire, trigger, fire, at));
        }
        Expr::void(ExprKind::Wire(wire.into()), at)
    }

    /// The function that fires a wire. It is checked twice: first to learn which locals it uses.
    fn closure(
        &mut self,
        wire: &Wire,
        trigger: &Trigger,
        fire: &ast::Fire,
        at: Span,
    ) -> (FnId, Vec<LocalId>) {
        let inner = |outer: &Frame| {
            Frame::new(outer.class, None, Role::Wire, format!("{}.wire", outer.name))
        };
        let outer = std::mem::take(&mut self.frame);
        let visible = outer.bindings.iter().map(|binding| binding.local);
        let visible: Vec<_> = visible.filter(|&local| outer.binding_of(local).is_some()).collect();
        let reported = self.diagnostics.len();
        self.frame = inner(&outer);
        let trial = self.closure_code(wire, trigger, fire, &outer, &visible);
        self.diagnostics.truncate(reported);
        let mut is_used = vec![false; self.frame.locals.len()];
        trial.walk(&mut |expr| {
            if let ExprKind::Local(local) = expr.kind {
                is_used[local.index()] = true;
            }
        });
        let first_capture = self.frame.param_count - visible.len();
        let captures: Vec<_> = visible
            .into_iter()
            .zip(&is_used[first_capture..])
            .filter(|c| *c.1)
            .map(|c| c.0)
            .collect();

        self.frame = inner(&outer);
        let code = self.closure_code(wire, trigger, fire, &outer, &captures);
        let params =
            self.frame.locals[..self.frame.param_count].iter().map(|local| local.ty).collect();
        let function = self.add_function(FnKind::Wire, params, TypeId::VOID, at);
        self.finish_function(function, code);
        self.frame = outer;
        (function, captures)
    }

    fn closure_code(
        &mut self,
        wire: &Wire,
        trigger: &Trigger,
        fire: &ast::Fire,
        outer: &Frame,
        captures: &[LocalId],
    ) -> Expr {
        let at = fire.span;
        self.bind_output_params(Some(wire.output), trigger);
        let [target, delay] = [wire.target.ty, TypeId::TIME].map(|ty| {
            let local = self.temporary(ty);
            self.local(local, at)
        });
        for &local in captures {
            let captured = &outer.locals[local];
            let span = outer.binding_of(local).map_or(at, |binding| binding.span);
            let is_hidden = self.frame.lookup(&captured.name).is_some();
            let text = if is_hidden { "_".into() } else { captured.name.clone() };
            self.bind(&Name { text, span }, captured.ty, false);
        }
        self.frame.param_count = self.frame.locals.len();
        let guard = trigger.guard.as_ref().map(|guard| self.guard(guard));
        guard.iter().for_each(|guard| self.assume(guard, true));
        let send =
            self.send(target, Some(wire.input), wire.delay.is_some().then_some(delay), fire, true);
        let code = Expr::statements(vec![Expr::void(ExprKind::SpendWire, at), send], at);
        match guard {
            Some(guard) => code.only_if(guard),
            None => code,
        }
    }
}
