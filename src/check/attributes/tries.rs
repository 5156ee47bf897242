//! The values that an action's parameters, or the result of a `host fn`, may have. A bool, an enum,
//! a range and a class list themselves, and `@tries` lists any type.

use super::known;
use super::table::Rule;
use crate::check::Checker;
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

impl Checker<'_> {
    /// One list for each parameter, unless one has none or they make too many combinations.
    pub(in crate::check) fn action_choices(
        &mut self,
        types: &[TypeId],
        params: &[ast::Param],
        decl: &Decl,
    ) -> Option<Vec<Choices>> {
        let choices = self.in_class(self.frame.class, |checker| {
            let written = |place: usize| params.get(place)?.ty.as_ref();
            let slots =
                types.iter().enumerate().map(|(place, &ty)| checker.slot(ty, written(place)));
            let slots = slots.collect();
            checker.choices(slots, decl)
        })?;
        let count =
            choices.iter().fold(1, |count: usize, one| count.saturating_mul(one.values.len()));
        (count <= ACTION_CHOICES).then_some(choices)
    }

    pub(in crate::check) fn host_results(&mut self, host: HostId, class: ClassId, decl: &Decl) {
        let ty = self.schema.hosts[host].result;
        if ty != TypeId::VOID {
            let slot = self.slot(ty, None);
            let choices = self.in_class(class, |checker| checker.choices(vec![slot], decl));
            self.schema.hosts[host].results = choices.and_then(|mut only| only.pop());
        }
    }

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
            if let Some(class) = self.schema.types.entity_class(ty) {
                let mut values = vec![Candidate::Each(class)];
                if self.schema.types.required(ty) != ty {
                    values.push(Candidate::Value(Value::None));
                }
                return Some(Choices { values, is_complete: true });
            }
            let all = all?;
            self.may_copy(decl.span, |_| all.iter().map(footprint).sum()).then_some(())?;
            Some(Choices {
                values: all.into_iter().map(Candidate::Value).collect(),
                is_complete: true,
            })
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
                self.fail(
                    "bad-constant",
                    *span,
                    "this range is empty, so the action has no choices",
                );
            }
            let count = usize::try_from(count).ok().filter(|&count| count <= ACTION_CHOICES)?;
            return Some((start..=end).take(count).map(Value::Int).collect());
        }
        match *self.kind(ty) {
            Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
            Type::Enum(id) => {
                let variants = &self.schema.types.enums[id].variants;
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
        open.sort_by_key(|slot| slot.all.is_some());
        if attribute.args.is_empty() {
            let hint = "list them, as in `@tries(10, 250)`";
            self.fail_with_hint(
                "argument-count",
                attribute.name.span,
                "`@tries` has no values",
                hint,
            );
        } else if open.is_empty() {
            self.misplaced(attribute, "an action with a parameter that is not a range");
        }
        for argument in &attribute.args {
            if !self.may_copy(argument.span, |_| open.len() * size_of::<Candidate>()) {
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
                self.diagnostics.extend(first_errors.unwrap_or_default());
            }
        }
    }

    /// What is wrong with it is handed back rather than reported.
    fn candidate(
        &mut self,
        argument: &ast::Expr,
        ty: TypeId,
    ) -> Result<Candidate, Vec<Diagnostic>> {
        let reported = self.diagnostics.len();
        let value = self.typed(argument, ty);
        if let ExprKind::Placed(entity) = value.bare().kind {
            return Ok(Candidate::Entity(entity));
        }
        let constant = self.require_constant(value);
        constant.map(Candidate::Value).ok_or_else(|| self.diagnostics.split_off(reported))
    }
}
