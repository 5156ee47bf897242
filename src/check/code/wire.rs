//! Wires that are made and unmade while the level runs.

use super::each::Each;
use super::{BodyChecker, Frame, Role};
use crate::check::copies::ITEM;
use crate::check::tree::{Expr, ExprKind, LocalId, Wire};
use crate::program::{FnId, FnKind};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name, Trigger};
use crate::value::TypeId;

/// The two sides of the arrow.
type Written<'a> = (&'a Trigger, &'a ast::Fire);

impl BodyChecker<'_> {
    /// The two ends of a `wire` or an `unwire`, either of which may be each item of a list.
    fn ends(&mut self, (trigger, fire): Written) -> Option<(Wire, [Option<Each>; 2])> {
        let (source, sources, output) = match &trigger.source {
            Some(source) => self.source(source, &trigger.output),
            None => {
                let owner = self.owner_with_output(&trigger.output);
                let this = owner.unwrap_or_else(|| self.this(trigger.output.span));
                let output = self.output_of(&this, &trigger.output);
                (this, None, output)
            }
        };
        let (target, targets) = self.target_of(fire);
        let (input, output) = (self.input_of(&target, fire)?, output?);
        if let Some(each) = &targets {
            self.require_of_all(each, |checker, one| _ = checker.input_of(one, fire));
        }
        let wire = Wire { source, output, target, input, delay: None, times: None, closure: None };
        Some((wire, [sources, targets]))
    }

    /// A `wire` or an `unwire` for each pair of a source and a target.
    fn for_each_pair(
        &mut self,
        (mut wire, mut lists): (Wire, [Option<Each>; 2]),
        statement: fn(Box<Wire>) -> ExprKind,
        at: Span,
    ) -> Expr {
        let mut before = vec![];
        if lists.iter().any(Option::is_some) {
            let ends = [&mut wire.source, &mut wire.target].into_iter().zip(&lists);
            let single = Vec::from_iter(ends.filter(|end| end.1.is_none()).map(|end| end.0));
            let operands = single.into_iter().chain(&mut wire.delay).chain(&mut wire.times);
            before = self.before_loops(lists.iter_mut().flatten(), operands);
        }
        let [sources, targets] = lists;
        Expr::void(statement(wire.into()), at).for_each(targets).for_each(sources).after(before)
    }

    pub(super) fn unwire(&mut self, trigger: &Trigger, fire: &ast::Fire, at: Span) -> Expr {
        match self.ends((trigger, fire)) {
            Some(ends) => self.for_each_pair(ends, ExprKind::Unwire, at),
            None => Expr::void(ExprKind::Error, at),
        }
    }

    pub(super) fn wire(&mut self, trigger: &Trigger, fire: &ast::Fire, at: Span) -> Expr {
        if self.frame.role == Role::Wire {
            return self
                .fail("misplaced", at, "the guard and arguments of a wire cannot make another")
                .discarded();
        }
        let Some((mut wire, lists)) = self.ends((trigger, fire)) else {
            return Expr::void(ExprKind::Error, at);
        };
        wire.delay = fire.after.as_ref().map(|delay| self.typed(delay, TypeId::TIME));
        wire.times = fire.times.as_ref().map(|times| self.typed(times, TypeId::INT));
        let is_plain = trigger.params.is_empty()
            && trigger.guard.is_none()
            && fire.by.is_none()
            && fire.args.is_empty()
            && self.env.schema.inputs[wire.input].params == TypeId::NO_PARAMS
            && self.env.class_of(wire.target.ty).is_some();
        if !is_plain && self.env.may_copy(at, |_| self.frame.bindings.len() * ITEM) {
            wire.closure = Some(self.closure(&wire, (trigger, fire), at));
        }
        self.for_each_pair((wire, lists), ExprKind::Wire, at)
    }

    /// The function that fires a wire. It is checked twice: first to learn which locals it uses.
    fn closure(&mut self, wire: &Wire, written: Written, at: Span) -> (FnId, Vec<LocalId>) {
        let outer = &self.frame;
        let frame = || Frame::new(outer.class, None, Role::Wire, format!("{}.wire", outer.name));
        let visible = outer.bindings.iter().map(|binding| binding.local);
        let mut captures: Vec<_> =
            visible.filter(|&local| outer.binding_of(local).is_some()).collect();
        let mark = self.env.report.mark();
        let mut trial = BodyChecker::new(self.env, frame());

        let code = trial.closure_code(wire, written, outer, &captures);
        let mut is_used = vec![false; trial.frame.locals.len()];
        code.walk(&mut |expr| {
            if let ExprKind::Local(local) = expr.kind {
                is_used[local.index()] = true;
            }
        });
        let mut is_used = is_used[trial.frame.param_count - captures.len()..].iter();
        captures.retain(|_| is_used.next() == Some(&true));
        self.env.report.take_since(mark);

        let mut inner = BodyChecker::new(self.env, frame());
        let code = inner.closure_code(wire, written, outer, &captures);
        let params = inner.frame.locals[..inner.frame.param_count].iter().map(|local| local.ty);
        let function = inner.add_function(FnKind::Wire, params.collect(), TypeId::VOID, at);
        inner.finish_function(function, code);
        (function, captures)
    }

    fn closure_code(
        &mut self,
        wire: &Wire,
        (trigger, fire): Written,
        outer: &Frame,
        captures: &[LocalId],
    ) -> Expr {
        let at = fire.span;
        self.bind_output_params(Some(wire.output), trigger);
        let [target, delay] = [wire.target.ty, TypeId::TIME].map(|ty| {
            let local = self.frame.temporary(ty);
            self.frame.local(local, at)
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
        let delay = wire.delay.is_some().then_some(delay);
        self.guarded(guard, |checker| {
            let send = checker.fire_at((target, None), Some(wire.input), delay, fire, true);
            Expr::statements(vec![Expr::void(ExprKind::SpendWire, at), send], at)
        })
    }
}
