//! Wires that are made and unmade while the level runs.

use super::{Frame, Role};
use crate::check::Checker;
use crate::check::copies::ITEM;
use crate::check::tree::{Expr, ExprKind, LocalId, Wire};
use crate::program::{FnId, FnKind, InputId, OutputId};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name, Trigger};
use crate::value::TypeId;

impl Checker<'_> {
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
        if !is_plain && self.may_copy(at, |checker| checker.frame.bindings.len() * ITEM) {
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
