//! `if`, `match` and loops.

use rustc_hash::FxHashSet;
use tickwire_vm::sort::SharedSort;

use super::BodyChecker;
use crate::check::copies::footprint;
use crate::check::declare::Pending;
use crate::check::names::TypeName;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Block, Name};
use crate::value::{Type, TypeId, Value};

/// The one or two that a `for` binds.
type Names<'a> = (&'a Name, Option<&'a Name>);

/// What is asked of a block or a branch.
#[derive(Clone, Copy)]
pub(super) enum Want {
    Nothing,
    /// Its value if it has one, with the hint for it.
    Value(Option<TypeId>),
}

impl Want {
    /// Without a hint from outside, the first branch gives one to the others.
    fn following(self, branch: &Expr) -> Self {
        match self {
            Self::Value(None) if branch.ty != TypeId::VOID => Self::Value(Some(branch.ty)),
            _ => self,
        }
    }
}

impl BodyChecker<'_> {
    pub(super) fn branching(&mut self, expr: &ast::Expr, want: Want) -> Expr {
        self.scoped(|checker| match &expr.kind {
            ast::ExprKind::If { branches, otherwise } => {
                checker.if_chain(branches, otherwise.as_ref(), want, expr.span)
            }
            ast::ExprKind::Match { subject, arms } => {
                checker.match_arms(subject, arms, want, expr.span)
            }
            _ => Expr::error(expr.span),
        })
    }

    /// Checks the head of an `if` or a `while`, and takes it to hold.
    pub(super) fn condition(&mut self, condition: &ast::Condition) -> Expr {
        let Some(name) = &condition.binding else {
            let test = self.typed(&condition.value, TypeId::BOOL);
            self.assume(&test, true);
            return test;
        };
        let value = self.value(&condition.value, None);
        let value = self.require_optional(value, "`if let`");
        let local = self.bind(name, self.env.required(value.ty), false);
        value.wrapped(|value| ExprKind::Bind { local, value }, TypeId::BOOL)
    }

    fn if_chain(
        &mut self,
        written: &[(ast::Condition, Block)],
        otherwise: Option<&Block>,
        want: Want,
        at: Span,
    ) -> Expr {
        let mut inner = want;
        let mut branches = vec![];
        for (condition, block) in written {
            let (test, body) = self
                .scoped(|checker| (checker.condition(condition), checker.block_for(block, inner)));
            self.assume(&test, false);
            inner = inner.following(&body);
            branches.push((test, body));
        }
        let otherwise = otherwise.map(|block| self.block_for(block, inner));
        self.conditional(branches, otherwise, want, at)
    }

    /// An `If`. It has a value if every branch that comes to its end has one.
    fn conditional(
        &mut self,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Expr>,
        want: Want,
        at: Span,
    ) -> Expr {
        let ty = match want {
            Want::Value(hint) if otherwise.is_some() => {
                let bodies = branches.iter().map(|branch| &branch.1).chain(&otherwise);
                let values: Vec<_> =
                    bodies.filter(|body| body.ty != TypeId::VOID || !body.diverges()).collect();
                let has_value =
                    !values.is_empty() && values.iter().all(|body| body.ty != TypeId::VOID);
                if has_value { self.common_type(&values, hint) } else { TypeId::VOID }
            }
            _ => TypeId::VOID,
        };
        let mut convert = |body: Expr| {
            if ty == TypeId::VOID || body.ty == TypeId::VOID {
                body.discarded()
            } else {
                self.coerce(body, ty)
            }
        };
        let branches = branches.into_iter().map(|(test, body)| (test, convert(body))).collect();
        let otherwise = otherwise.map(|body| convert(body).into());
        self.fold(Expr::new(ExprKind::If { branches, otherwise }, ty, at))
    }

    fn match_arms(&mut self, subject: &ast::Expr, arms: &[ast::Arm], want: Want, at: Span) -> Expr {
        let value = self.value(subject, None);
        let (keep, value) = self.subject(value);
        let (mut branches, mut otherwise, mut covered, mut inner) = (vec![], None, vec![], want);
        for arm in arms {
            if otherwise.is_some() {
                let message = "this arm follows `_`, so it is never reached";
                self.fail("misplaced", arm.body.span, message);
            }
            let test = |pattern| self.pattern(&value, pattern, &mut covered);
            let tests = arm.patterns.iter().map(test).collect();
            let body = self.block_for(&arm.body, inner);
            inner = inner.following(&body);
            match self.any_of(tests) {
                Some(test) => branches.push((test, body)),
                None => otherwise = Some(body),
            }
        }
        if otherwise.is_none() {
            let missing = self.uncovered(value.ty, covered);
            let gives_values = branches.iter().any(|branch| branch.1.ty != TypeId::VOID);
            let is_sound = !value.is_error() && branches.iter().all(|branch| !branch.0.has_error());
            if let Some(missing) = missing.as_ref().filter(|_| gives_values && is_sound) {
                let message = format!("this `match` has no arm for {missing}");
                let hint = "add one, or end with `_ => ...`";
                self.fail_with_hint("missing-arm", subject.span, message, hint);
            }
            // A map may give an enum a number that has no name.
            if gives_values
                || missing.is_none() && branches.iter().all(|branch| branch.1.diverges())
            {
                let message = vec![Expr::text("no arm of this `match` is for ", at), value];
                let message = Expr::new(ExprKind::Concat(message), TypeId::TEXT, at);
                otherwise = Some(message.wrapped(ExprKind::Fail, TypeId::VOID));
            }
        }
        if branches.is_empty() {
            return otherwise.unwrap_or(Expr::nothing(at)).after(keep);
        }
        self.conditional(branches, otherwise, want, at).after(keep)
    }

    /// The code that evaluates the subject of a `match` once, and what the arms then test.
    fn subject(&mut self, mut value: Expr) -> (Vec<Expr>, Expr) {
        let kept = match &mut value.kind {
            ExprKind::Const(constant) if constant.as_int().is_some() => return (vec![], value),
            ExprKind::Intrinsic { op: Intrinsic::StateName, args } => &mut args[0],
            _ => &mut value,
        };
        (vec![self.frame.spill_in_place(kept)], value)
    }

    pub(super) fn pattern(
        &mut self,
        subject: &Expr,
        pattern: &ast::Expr,
        covered: &mut Vec<i64>,
    ) -> Expr {
        let at = pattern.span;
        if let Ok(test) = self.state_test(BinaryOp::Equal, subject.clone(), pattern, at) {
            return test;
        }
        let mut compare = |op, bound: &ast::Expr| {
            let bound = self.value(bound, Some(subject.ty));
            let number = bound.as_constant().and_then(Value::as_int);
            (self.operation(op, subject.clone(), bound, at), number)
        };
        let ast::ExprKind::Range { start, end, inclusive } = &pattern.kind else {
            let (test, number) = compare(BinaryOp::Equal, pattern);
            covered.extend(number);
            return test;
        };
        let low = compare(BinaryOp::GreaterEqual, start).0;
        let high = compare(if *inclusive { BinaryOp::LessEqual } else { BinaryOp::Less }, end).0;
        self.fold(low.combined(BinaryOp::And, high, TypeId::BOOL))
    }

    /// Joins tests with `||`, in halves so that many make no deep tree.
    pub(super) fn any_of(&mut self, mut tests: Vec<Expr>) -> Option<Expr> {
        if tests.len() < 2 {
            return tests.pop();
        }
        let later = tests.split_off(tests.len() / 2);
        let either = self.any_of(tests)?.combined(BinaryOp::Or, self.any_of(later)?, TypeId::BOOL);
        Some(self.fold(either))
    }

    /// A value of this type that none of these numbers stands for, in words.
    fn uncovered(&self, ty: TypeId, mut covered: Vec<i64>) -> Option<String> {
        covered.shared_sort();
        let is_missing = |number: i64| covered.binary_search(&number).is_err();
        match *self.env.kind(ty) {
            Type::Bool => [false, true]
                .into_iter()
                .find(|&value| is_missing(value.into()))
                .map(|value| format!("`{value}`")),
            Type::Enum(_) => {
                let mut variants = self.env.variants(ty).iter();
                variants.find(|variant| is_missing(variant.1)).map(|(name, _)| format!("`{name}`"))
            }
            _ => Some(format!("every `{}`", self.env.type_name(ty))),
        }
    }

    pub(super) fn loop_body(&mut self, body: &Block) -> Box<Expr> {
        self.frame.loops += 1;
        let body = self.block(body);
        self.frame.loops -= 1;
        body.into()
    }

    pub(super) fn for_loop(&mut self, names: Names, over: &ast::Expr, body: &Block) -> ExprKind {
        let ast::ExprKind::Range { start, end, inclusive } = &over.kind else {
            return self.for_each(names, over, body);
        };
        let [start, end] = [start, end].map(|bound| self.typed(bound, TypeId::INT).into());
        let local = self.bind(names.0, TypeId::INT, false);
        if let Some(second) = names.1 {
            self.fail("misplaced", second.span, "a range gives one number at a time");
            self.bind(second, TypeId::ERROR, false);
        }
        ExprKind::ForRange { local, start, end, inclusive: *inclusive, body: self.loop_body(body) }
    }

    /// The name of an enum stands for the list of its values, each once.
    pub fn walked(&mut self, over: &ast::Expr) -> Expr {
        let (at, Some(ty)) = (over.span, self.enum_named(over)) else {
            return self.value(over, None);
        };
        let mut seen = FxHashSet::default();
        let numbers = self.env.variants(ty).iter().map(|variant| variant.1);
        let values = numbers.filter(|&number| seen.insert(number));
        let values = Value::List(values.map(|number| self.env.numbered(ty, number)).collect());
        if !self.env.may_copy(at, |_| footprint(&values)) {
            return Expr::error(at);
        }
        Expr::constant(values, self.env.list_of(ty, at), at)
    }

    pub fn enum_named(&mut self, expr: &ast::Expr) -> Option<TypeId> {
        let name = self.as_name(expr).filter(|name| !self.is_value(name))?;
        let TypeName::Enum(ty) = self.env.find_type(&name)? else { return None };
        let id = self.env.enum_id(ty)?;
        if self.env.variants(ty).is_empty()
            && self.env.names.variant_places.keys().any(|variant| variant.0 == ty)
        {
            self.env.blocked.push(Pending::Numbers(id));
        }
        Some(ty)
    }

    fn for_each(&mut self, (first, second): Names, over: &ast::Expr, body: &Block) -> ExprKind {
        let over = self.walked(over);
        let (key, item) = self.env.key_and_item(over.ty).unwrap_or_else(|| {
            let hint = match self.env.kind(over.ty) {
                Type::Target(_) | Type::Text => "`find(...)` lists the entities of a name",
                Type::Int => "to count, write `0..n`",
                _ => "it walks a list, a map, a range or an enum",
            };
            let message = format!("`for` cannot walk {}", self.env.a_type(over.ty));
            (TypeId::ERROR, self.fail_with_hint("type-mismatch", over.span, message, hint).ty)
        });
        let (key, item) = match second {
            Some(second) => (Some(self.bind(first, key, false)), self.bind(second, item, false)),
            None if matches!(self.env.kind(over.ty), Type::Map(..)) => {
                (Some(self.bind(first, key, false)), self.frame.temporary(item))
            }
            None => (None, self.bind(first, item, false)),
        };
        ExprKind::ForEach { key, item, over: over.into(), body: self.loop_body(body) }
    }
}
