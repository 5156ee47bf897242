//! `fire`, and the right side of every wire: a target, an input and its arguments.

use tickwire_vm::sort::SharedSort;

use super::call::Call;
use super::each::Each;
use super::{BodyChecker, Role};
use crate::check::index::{Symbol, Wanted};
use crate::check::lookup::MemberKind;
use crate::check::new_key;
use crate::check::tree::{Expr, ExprKind, Fire, Intrinsic};
use crate::program::{InputId, KeyRole};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{ClassId, Text, Type, TypeId};

/// A hint lists the inputs of a class that has no more than this.
const LISTED_INPUTS: usize = 11;

impl BodyChecker<'_> {
    /// An entity, optional or not, or a target, or each item of a list of those.
    pub(super) fn entity_or_target(&mut self, expr: &ast::Expr) -> (Expr, Option<Each>) {
        let value = self.value(expr, Some(TypeId::TARGET));
        let value = self.narrowed(value);
        self.each_of(value)
    }

    pub(super) fn target_of(&mut self, fire: &ast::Fire) -> (Expr, Option<Each>) {
        match self.module_as_world(&fire.target) {
            Some(world) => (world, None),
            None => self.entity_or_target(&fire.target),
        }
    }

    pub(super) fn as_entity_or_target(&mut self, value: Expr) -> Expr {
        match self.env.kind(value.ty) {
            _ if self.env.class_of(value.ty).is_some() => value,
            Type::Target(_) | Type::Error => value,
            Type::Text => self.cast_once(value, TypeId::TARGET),
            kind => {
                let hint = if matches!(kind, Type::List(_)) {
                    "a list must be of entities or of names"
                } else {
                    "a name goes in quotes"
                };
                let found = self.env.type_name(value.ty);
                let message = format!("expected an entity or a name, found `{found}`");
                self.fail_with_hint("type-mismatch", value.span, message, hint)
            }
        }
    }

    /// The class that an entity or a target is known to have. `None` if it may be of any.
    pub(super) fn known_class(&self, value: &Expr) -> Option<ClassId> {
        let class = self.env.schema.types.target_class(value.ty).or(self.env.class_of(value.ty))?;
        (class != ClassId::ENTITY || matches!(value.kind, ExprKind::Placed(_))).then_some(class)
    }

    pub(super) fn input_of(&mut self, target: &Expr, fire: &ast::Fire) -> Option<InputId> {
        let plain = Name { text: "Use".into(), span: target.span };
        let name = &self.signal_name(Some(&fire.target), fire.input.as_ref().unwrap_or(&plain));
        if target.is_error() {
            return None;
        }
        let class = self.known_class(target);
        self.env.offer(name, Wanted::Input(class));
        self.env.offer(name, Wanted::Relative(class.unwrap_or(ClassId::ENTITY)));
        let input = match class {
            Some(class) => self.class_input(target, class, name, fire),
            None => self.any_input(name, fire.args.len()),
        }?;
        self.env.mention(name.span, Symbol::Input(input, class));
        Some(input)
    }

    fn class_input(
        &mut self,
        target: &Expr,
        class: ClassId,
        name: &Name,
        fire: &ast::Fire,
    ) -> Option<InputId> {
        let found = self.env.input_on(class, name);
        let may_be_subclass = !matches!(target.kind, ExprKind::Placed(_))
            && self.env.names.members[class.index()].is_used_below;
        if found.is_some() {
            return found;
        }
        if name.text == "Use" && may_be_subclass {
            return Some(InputId::USE);
        }
        let inputs = || self.env.member_names(class, |all| &all.inputs);
        let mut few: Vec<_> = inputs().take(LISTED_INPUTS + 1).collect();
        few.shared_sort();
        let listed = (1..=LISTED_INPUTS)
            .contains(&few.len())
            .then(|| format!("its inputs are `{}`", few.join("`, `")));
        let hint = match fire.input {
            Some(_) => self.env.report.did_you_mean(&name.text, inputs()).or(listed),
            None => listed.or(Some("a fire that names no input is `Use(Toggle)`".into())),
        };
        self.env.unknown_member(class, MemberKind::Input, name, hint);
        None
    }

    /// Where the level shadows a library's input, the number of arguments says which is meant.
    fn any_input(&mut self, name: &Name, arguments: usize) -> Option<InputId> {
        let layer = self.env.names.layer(name.span);
        let all = || self.env.names.inputs.all(&name.text, layer).map(|entry| entry.1);
        let found = all()
            .find(|&id| self.env.schema.inputs[id].param_names.len() == arguments)
            .or_else(|| self.foreign_inputs(name, arguments).first().copied())
            .or(all().next())
            .or_else(|| self.env.names.inputs.nearest_anywhere(&name.text, layer).first().copied())
            .or_else(|| self.env.input_on(ClassId::WORLD, name));
        if found.is_none() {
            let hint = self.env.report.did_you_mean(&name.text, self.env.names.inputs.names());
            let message = format!("no class has an input `{}`", name.text);
            self.env.unknown("unknown-input", name, message, hint);
        }
        found.filter(|_| !self.env.names.broken.contains(&name.text))
    }

    fn input_arguments(&mut self, input: Option<InputId>, fire: &ast::Fire) -> Vec<Expr> {
        let Some(input) = input else {
            self.check_for_errors(&fire.args);
            return vec![];
        };
        let signature = &self.env.schema.inputs[input];
        let (types, declared) = (self.env.tuple_members(signature.params), signature.about.span);
        match &fire.input {
            Some(name) if name.text != "Use" || !fire.args.is_empty() => {
                self.arguments(Call { name, args: &fire.args, span: fire.span }, &types, declared)
            }
            _ => {
                let toggle = Name { text: "Toggle".into(), span: fire.span };
                Vec::from_iter(types.first().and_then(|&ty| self.variant(ty, &toggle)))
            }
        }
    }

    pub fn fire(&mut self, fire: &ast::Fire, relayed: bool) -> Expr {
        let (target, each) = self.target_of(fire);
        let input = self.input_of(&target, fire);
        if let (Some(each), Some(_)) = (&each, input) {
            self.require_of_all(each, |checker, one| _ = checker.input_of(one, fire));
        }
        let delay = fire.after.as_ref().map(|delay| self.typed(delay, TypeId::TIME));
        let code = self.fire_at((target, each), input, delay, fire, relayed);
        match &fire.times {
            Some(times) => self.limited(code, times, fire),
            None => code,
        }
    }

    pub(super) fn fire_at(
        &mut self,
        (target, mut each): (Expr, Option<Each>),
        input: Option<InputId>,
        delay: Option<Expr>,
        fire: &ast::Fire,
        relayed: bool,
    ) -> Expr {
        let inputs = input.map_or(vec![], |input| self.namesakes(&target, input, fire));
        let input = inputs.first().copied();
        let args = if inputs.len() > 1 { vec![] } else { self.input_arguments(input, fire) };
        let activator = fire.by.as_ref().map(|by| self.typed(by, TypeId::MAYBE_ENTITY));
        let Some(input) = input else { return Expr::void(ExprKind::Error, fire.span) };
        let mut sent = Fire { target, input, args, delay, activator, relayed };
        if inputs.len() > 1 {
            return self.fire_each(&inputs, (sent, each), fire);
        }
        let operands = sent.args.iter_mut().chain(&mut sent.delay).chain(&mut sent.activator);
        let before = each.as_mut().map_or(vec![], |list| self.before_loops([list], operands));
        Expr::void(ExprKind::Fire(sent.into()), fire.span).for_each(each).after(before)
    }

    /// `cancel door.Close`
    pub(super) fn cancel(&mut self, fire: &ast::Fire, at: Span) -> Expr {
        let (target, each) = self.target_of(fire);
        let Some(input) = self.input_of(&target, fire) else {
            return Expr::void(ExprKind::Error, at);
        };
        let input = Expr::text(&self.env.schema.inputs[input].name, at);
        Expr::intrinsic(Intrinsic::Cancel, vec![target, input], TypeId::VOID, at).for_each(each)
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
            _ => self.as_name(&fire.target).map_or("_".into(), |path| path.text),
        };
        let input = fire.input.as_ref().map_or("Use", |input| &input.text);
        let name = format!("{} -> {target}.{input}", self.frame.name);
        let key = new_key(self.frame.class, name, TypeId::INT, KeyRole::Spent, Some(at));
        let (this, key) = (self.this(at), self.env.add_key(key));
        let spent = self.key_of(this, key, at);
        let spend = spent.clone().updated(Some(BinaryOp::Add), Expr::int(1, at));
        let has_some_left = spent.combined(BinaryOp::Less, limit, TypeId::BOOL);
        Expr::statements(vec![spend, code], at).only_if(has_some_left)
    }
}
