//! `fire`, and the right side of every wire: a target, an input and its arguments.

use super::Role;
use crate::check::Checker;
use crate::check::index::{Symbol, Wanted};
use crate::check::tree::{Expr, ExprKind, Fire};
use crate::program::{About, Home, InputId, Key, KeyRole};
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{ClassId, Text, Type, TypeId};

impl Checker<'_> {
    /// An entity, optional or not, or a target.
    pub(super) fn addressee(&mut self, expr: &ast::Expr) -> Expr {
        let value = self.value(expr, Some(TypeId::TARGET));
        let value = self.narrowed(value);
        self.addressed(value)
    }

    pub(super) fn addressed(&mut self, value: Expr) -> Expr {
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
    pub(super) fn known_class(&self, value: &Expr) -> Option<ClassId> {
        let class = if let Type::Target(class) = *self.kind(value.ty) {
            class
        } else {
            self.class_of(value.ty)?
        };
        (class != ClassId::ENTITY || matches!(value.kind, ExprKind::Placed(_))).then_some(class)
    }

    pub(super) fn input_of(&mut self, target: &Expr, fire: &ast::Fire) -> Option<InputId> {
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

    pub(super) fn send(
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
            ast::ExprKind::Text(name) => Text::decode(name).into_owned(),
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
            attributes: Default::default(),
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
}
