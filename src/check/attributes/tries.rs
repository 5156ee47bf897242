//! The values that an action's parameters, or the result of a `host fn`, may have. A bool, an enum,
//! a range and a class list themselves, and `@tries` lists any type.

use tickwire_vm::sort::SharedSort;

use super::table::Rule;
use super::{known, misplaced};
use crate::check::Env;
use crate::check::code::BodyChecker;
use crate::check::copies::footprint;
use crate::check::tree::ExprKind;
use crate::limits::ACTION_CHOICES;
use crate::program::{Candidate, Choices, HostId};
use crate::syntax::Diagnostic;
use crate::syntax::ast::{self, Attribute, Decl, TypeKind};
use crate::value::{ClassId, Type, TypeId, Value};

/// A parameter or a result.
struct Slot {
    ty: TypeId,
    /// All its values, if they are few enough.
    all: Option<Vec<Value>>,
    tried: Vec<Candidate>,
}

/// One list for each parameter, unless one has none or they make too many combinations.
pub(in crate::check) fn action_choices(
    env: &mut Env,
    class: ClassId,
    types: &[TypeId],
    params: &[ast::Param],
    decl: &Decl,
) -> Option<Vec<Choices>> {
    let mut body = BodyChecker::constant(env, class, "attribute");
    let written = |place: usize| params.get(place)?.ty.as_ref();
    let slots = types.iter().enumerate().map(|(place, &ty)| body.slot(ty, written(place)));
    let slots = slots.collect();
    let choices = body.choices(slots, decl)?;
    let count = choices.iter().map(|one| one.values.len()).fold(1, usize::saturating_mul);
    (count <= ACTION_CHOICES).then_some(choices)
}

pub(in crate::check) fn host_results(env: &mut Env, host: HostId, class: ClassId, decl: &Decl) {
    let ty = env.schema.hosts[host].result;
    if ty != TypeId::VOID {
        let mut body = BodyChecker::constant(env, class, "attribute");
        let slot = body.slot(ty, None);
        env.schema.hosts[host].results =
            body.choices(vec![slot], decl).and_then(|mut only| only.pop());
    }
}

impl BodyChecker<'_> {
    fn choices(&mut self, mut slots: Vec<Slot>, decl: &Decl) -> Option<Vec<Choices>> {
        for (entry, attribute) in known(&decl.attributes) {
            if let Rule::Tries = entry.rule {
                self.tries(attribute, &mut slots);
            }
        }
        let choices = |Slot { ty, all, tried }| {
            if !tried.is_empty() {
                return Some(Choices { values: tried, is_complete: false });
            }
            if let Some(class) = self.env.class_of(ty) {
                let mut values = vec![Candidate::Each(class)];
                if self.env.required(ty) != ty {
                    values.push(Candidate::Value(Value::None));
                }
                return Some(Choices { values, is_complete: true });
            }
            let all = all?;
            let fits = self.env.may_copy(decl.span, |_| all.iter().map(footprint).sum());
            let values = all.into_iter().map(Candidate::Value).collect();
            fits.then_some(Choices { values, is_complete: true })
        };
        slots.into_iter().map(choices).collect()
    }

    fn slot(&mut self, ty: TypeId, written: Option<&ast::Type>) -> Slot {
        Slot { ty, all: self.all_values(ty, written), tried: vec![] }
    }

    fn all_values(&mut self, ty: TypeId, written: Option<&ast::Type>) -> Option<Vec<Value>> {
        if let Some(ast::Type { kind: TypeKind::Range { start, end, inclusive }, span }) = written {
            let (start, end) = (self.constant_int(start)?, self.constant_int(end)?);
            let count = i128::from(end) - i128::from(start) + i128::from(*inclusive);
            if count <= 0 {
                let message = "this range is empty, so the action has no choices";
                self.fail("bad-constant", *span, message);
            }
            let count = usize::try_from(count).ok().filter(|&count| count <= ACTION_CHOICES)?;
            return Some((start..=end).take(count).map(Value::Int).collect());
        }
        match *self.env.kind(ty) {
            Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
            Type::Enum(id) => {
                let variants = &self.env.schema.types.enums[id].variants;
                let value = |(name, number)| Value::Enum { name, number };
                (variants.len() <= ACTION_CHOICES)
                    .then(|| variants.iter().cloned().map(value).collect())
            }
            _ => None,
        }
    }

    /// Each value goes to every slot whose type it has. A range keeps its own numbers.
    fn tries(&mut self, attribute: &Attribute, slots: &mut [Slot]) {
        let mut open: Vec<_> =
            slots.iter_mut().filter(|slot| slot.ty != TypeId::INT || slot.all.is_none()).collect();
        // An error speaks of the first slot, which had best be one that needs a list.
        open.shared_sort_by_key(|slot| slot.all.is_some());
        if attribute.args.is_empty() {
            let hint = "list them, as in `@tries(10, 250)`";
            let message = "`@tries` has no values";
            self.fail_with_hint("argument-count", attribute.name.span, message, hint);
        } else if open.is_empty() {
            misplaced(self.env, attribute, "an action with a parameter that is not a range");
        }
        for argument in &attribute.args {
            if !self.env.may_copy(argument.span, |_| open.len() * size_of::<Candidate>()) {
                return;
            }
            let (mut is_taken, mut first_errors) = (false, None);
            for slot in &mut open {
                match self.candidate(argument, slot.ty) {
                    Ok(candidate) => {
                        slot.tried.push(candidate);
                        is_taken = true;
                    }
                    Err(errors) => _ = first_errors.get_or_insert(errors),
                }
            }
            if !is_taken {
                self.env.report.extend(first_errors.unwrap_or_default());
            }
        }
    }

    /// What is wrong with it is handed back rather than reported.
    fn candidate(
        &mut self,
        argument: &ast::Expr,
        ty: TypeId,
    ) -> Result<Candidate, Vec<Diagnostic>> {
        let mark = self.env.report.mark();
        let value = self.typed(argument, ty);
        if let ExprKind::Placed(entity) = value.bare().kind {
            return Ok(Candidate::Entity(entity));
        }
        let constant = self.require_constant(value);
        constant.map(Candidate::Value).ok_or_else(|| self.env.report.take_since(mark))
    }
}
