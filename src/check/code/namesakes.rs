//! A fire at a name, in a level whose modules differ on an input's parameters. It becomes one fire
//! for each signature that its arguments fit, or, where it can, one for each match in turn.

use super::BodyChecker;
use super::each::Each;
use crate::check::index::Symbol;
use crate::check::tree::{Expr, ExprKind, Fire, Intrinsic};
use crate::id::enumerate;
use crate::program::InputId;
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{ClassId, Type, TypeId, Value, matches_wildcard};

impl BodyChecker<'_> {
    /// The inputs of this name that the code does not see, and that take so many arguments.
    pub(super) fn foreign_inputs(&self, name: &Name, arguments: usize) -> Vec<InputId> {
        let (names, from) = (&self.env.names, self.env.names.layer(name.span));
        let mut seen = rustc_hash::FxHashSet::default();
        let foreign = (names.inputs.everywhere(&name.text))
            .filter(|it| {
                it.0.rank <= from.rank
                    && it.0.levels.meets(from.levels)
                    && !from.sees(&names.modules, it.0)
            })
            .map(|it| it.1)
            .filter(|&id| self.env.schema.inputs[id].param_names.len() == arguments);
        let mut found: Vec<_> = foreign.filter(|&id| seen.insert(id)).collect();
        found.reverse();
        found
    }

    /// `first`, and the other inputs that a fire may mean.
    pub(super) fn namesakes(
        &self,
        target: &Expr,
        first: InputId,
        fire: &ast::Fire,
    ) -> Vec<InputId> {
        let may_differ = !self.env.names.modules.is_empty() || self.env.schema.campaign.is_some();
        let is_open = may_differ && self.known_class(target).is_none();
        let Some(name) = fire.input.as_ref().filter(|_| is_open) else { return vec![first] };
        let may_be_world = match target.as_constant() {
            Some(Value::Target(name)) => {
                name.as_bytes().starts_with(b"!") || matches_wildcard(name.as_bytes(), b"world")
            }
            _ => true,
        };
        let top_level = self.env.input_on(ClassId::WORLD, name).filter(|_| may_be_world);
        let mut all = self.foreign_inputs(name, fire.args.len());
        all.extend(top_level.filter(|id| !all.contains(id)));
        all.retain(|&id| {
            id != first && self.env.schema.inputs[id].param_names.len() == fire.args.len()
        });
        if self.env.schema.inputs[first].param_names.len() == fire.args.len() || all.is_empty() {
            all.insert(0, first);
        }
        all
    }

    /// `common` is the fire, but for its input and its arguments.
    pub(super) fn fire_each(
        &mut self,
        inputs: &[InputId],
        (mut common, mut each): (Fire, Option<Each>),
        fire: &ast::Fire,
    ) -> Expr {
        let params =
            |this: &Self, id: InputId| this.env.tuple_members(this.env.schema.inputs[id].params);
        // A bare enum value or a `none` is read anew for each input. The rest is worked out once.
        let hints = params(self, inputs[0]);
        let mut values: Vec<_> = (fire.args.iter().zip(hints))
            .map(|(arg, hint)| (!self.needs_hint(arg)).then(|| self.value(arg, Some(hint))))
            .collect();
        let target = each.is_none().then_some(&mut common.target);
        let operands = target.into_iter().chain(values.iter_mut().flatten());
        let operands = operands.chain(&mut common.delay).chain(&mut common.activator);
        let before = self.before_loops(&mut each, operands);

        let (mut fits, mut misfit) = (vec![], None);
        for &input in inputs {
            let (mark, types) = (self.env.report.mark(), params(self, input));
            let written = fire.args.iter().zip(&values).zip(types);
            let args = written.map(|((arg, value), ty)| match value {
                Some(value) => self.coerce(value.clone(), ty),
                None => self.typed(arg, ty),
            });
            let args: Vec<_> = args.collect();
            let errors = self.env.report.take_since(mark);
            if errors.iter().any(|error| error.is_error()) {
                misfit.get_or_insert(errors);
                continue;
            }
            if let Some(name) = &fire.input {
                self.env.mention(name.span, Symbol::Input(input, None));
            }
            fits.push(Fire { input, args, ..common.clone() });
        }
        if fits.is_empty() {
            self.env.report.extend(misfit.unwrap_or_default());
        }
        let code = match *self.env.kind(common.target.ty) {
            Type::Target(class) if fits.len() > 1 && can_be_found_now(&common) => {
                vec![self.fire_in_order(fits, (common.target, class), fire.span)]
            }
            _ => fits.into_iter().map(|one| sent(one, fire.span)).collect(),
        };
        Expr::statements(code, fire.span).for_each(each).after(before)
    }

    /// Gives each match of a name, in the order of creation, the fire that is for its class.
    fn fire_in_order(&mut self, fits: Vec<Fire>, (name, class): (Expr, ClassId), at: Span) -> Expr {
        let item = self.env.entity_type(class);
        let matches = Expr::intrinsic(Intrinsic::Find, vec![name], self.env.list_of(item, at), at);
        let (entity, each) = self.each_of(matches);
        let schema = &self.env.schema;
        let fire = |fire: Fire| {
            let has_it = |class| schema.all_handlers(class).any(|it| it.input == fire.input);
            let bases = enumerate::<ClassId, _>(&schema.classes).filter(|(_, class)| {
                class.handlers.iter().any(|it| it.input == fire.input)
                    && !class.base.is_some_and(has_it)
            });
            let is_for_it = is_one_of(&entity, &Vec::from_iter(bases.map(|(id, _)| id)));
            sent(Fire { target: entity.clone(), ..fire }, at).only_if(is_for_it)
        };
        Expr::statements(fits.into_iter().map(fire).collect(), at).for_each(each)
    }
}

fn sent(fire: Fire, at: Span) -> Expr {
    Expr::void(ExprKind::Fire(fire.into()), at)
}

/// A delayed fire looks its name up when it arrives, and `by` changes whom `"!activator"` means.
fn can_be_found_now(fire: &Fire) -> bool {
    let is_plain = matches!(fire.target.as_constant(), Some(Value::Target(name)) if !name.as_bytes().starts_with(b"!"));
    fire.delay.is_none() && (is_plain || fire.activator.is_none())
}

/// The list is halved, so that the test stays shallow.
fn is_one_of(entity: &Expr, classes: &[ClassId]) -> Expr {
    match *classes {
        [] => Expr::bool(false, entity.span),
        [class] => entity.clone().wrapped(|entity| ExprKind::Is { entity, class }, TypeId::BOOL),
        _ => {
            let (front, back) = classes.split_at(classes.len() / 2);
            is_one_of(entity, front).combined(BinaryOp::Or, is_one_of(entity, back), TypeId::BOOL)
        }
    }
}
