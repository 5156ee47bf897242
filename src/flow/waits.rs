//! `wait`, `wait until`, `every` and `when`.

use super::analysis::{Analysis, Val};
use super::control::{Frame, JumpScope};
use super::dependence::Resource;
use super::places::Aspect;
use super::value_set::ValueSet;
use crate::check::tree::Expr;
use crate::digraph::Node;
use crate::program::{Builtin, FnKind, OutputId, Roles};
use crate::syntax::Span;

impl<'a> Analysis<'a> {
    /// The node of a timer that is made here, on which what is read next depends, and whether it
    /// may be paused.
    fn timer(&mut self, span: Span) -> (Node, bool) {
        let this = self.walk.frame().this;
        let timer = self.node(this.at(Aspect::Wait(span)));
        let paused = self.builtin(this, Builtin::Paused);
        self.need(timer, self.walk.flow);
        self.need(timer, paused.node);
        self.walk.flow = timer;
        (timer, paused.values.may_be(true))
    }

    /// A delay, which faults unless it `is_valid`.
    pub fn delay(&mut self, ticks: &'a Expr, is_valid: impl Fn(f64) -> bool) -> Val {
        let delay = self.value(ticks);
        if !delay.values.is_always(is_valid) {
            self.fault(delay.node);
        }
        delay
    }

    pub fn wait(&mut self, span: Span, ticks: Option<&'a Expr>, condition: Option<&'a Expr>) {
        let delay = ticks.map(|ticks| self.delay(ticks, |ticks| ticks >= 0.0));
        let is_no_time = delay.as_ref().is_some_and(|it| it.values.is_always(|ticks| ticks == 0.0));
        self.walk.may_have_left |= !is_no_time && self.walk.dead_since.is_none();
        let (timer, may_pause) = self.timer(span);
        let (mut longest, mut takes_a_tick) = (f64::INFINITY, false);
        if let Some(delay) = delay {
            self.need(timer, delay.node);
            self.takes_time(timer);
            longest = if may_pause { longest } else { delay.values.size.limit() };
            takes_a_tick = condition.is_none() && delay.values.is_always(|ticks| ticks > 0.0);
        }
        self.walk.is_instant &= !takes_a_tick;
        self.walk.elapsed =
            self.walk.elapsed.filter(|_| self.walk.loops == 0).map(|ticks| ticks + longest);
        // Leaving a state ends its `OnEnter`, and an `every` skips its turn, so those wait just once.
        let kind = self.schema.functions[self.walk.handler].kind;
        if !matches!(kind, FnKind::Every | FnKind::Reaction(OutputId::ON_ENTER)) {
            self.backlog(Resource::Waits, self.walk.pace, longest, timer);
        } else if takes_a_tick {
            self.walk.pace = self.each_tick(self.walk.object);
        }
        if let Some(condition) = condition {
            self.watch(timer, condition, true);
            if ticks.is_none() {
                self.guard(condition, true);
            }
        }
        self.hold_locals(timer);
        self.jump(JumpScope::Handler);
    }

    /// A local that is left out comes back as zero. One that cannot be zero must be kept.
    fn hold_locals(&mut self, timer: Node) {
        let (mut held, mut growing) = (vec![], vec![]);
        for frame in &self.walk.frames {
            let locals = &self.code.bodies[frame.function.index()].locals;
            for (local, binding) in locals.iter().zip(&frame.locals) {
                let Some(Val { node, values }) = binding.as_ref().map(|bound| &bound.value) else {
                    continue;
                };
                if local.name.is_empty() || !values.admits_zero(self.sort(local.ty)) {
                    held.push(*node);
                }
                if values.length.degree() > 0 && self.walk.pace.repeats {
                    growing.push(*node);
                }
            }
        }
        for local in held {
            self.need(timer, local);
        }
        for local in growing {
            self.seed(local);
        }
    }

    fn watch(&mut self, timer: Node, condition: &'a Expr, may_wake_itself: bool) {
        let condition = self.value(condition).node;
        self.need(timer, condition);
        let tested = self.walk.flow;
        self.note(|notes| notes.watched.push(tested));
        if self.is_in_scope(self.walk.span) {
            self.note(|notes| notes.conditions.push((timer, may_wake_itself)));
        }
    }

    /// From here on, the code is what an entity does of itself, on any later tick.
    fn run_alone(&mut self) {
        // The timer still holds its roles, and loses them unless they matter.
        let alone = Roles::alone(ValueSet::from(self.walk.object).or_none());
        (self.walk.caller.values, self.walk.activator.values) = (alone.caller, alone.activator);
        self.walk.may_have_left = true;
        self.walk.is_instant = false;
        self.walk.pace = self.each_tick(self.walk.object);
    }

    pub fn when(&mut self, span: Span, condition: &'a Expr, body: &'a Expr) {
        let (timer, _) = self.timer(span);
        let &mut Frame { function, this, .. } = self.walk.frame();
        let comes_anew =
            self.schema.functions[function].state.is_some() || self.code.placed(this).is_none();
        self.run_alone();
        self.watch(timer, condition, comes_anew);
        self.guard(condition, true);
        self.value(body);
    }

    pub fn every(&mut self, span: Span, period: &'a Expr, body: &'a Expr) {
        let (timer, _) = self.timer(span);
        self.takes_time(timer);
        // The period is read first for whoever started it, and then before each turn.
        let first = self.delay(period, |ticks| ticks > 0.0);
        self.run_alone();
        let later = self.delay(period, |ticks| ticks > 0.0);
        let period = self.join(first.node, later.node);
        self.need(timer, period);
        // It skips its turns while its body waits.
        let (_, stops) =
            self.scope(None, |this| this.scope(Some(JumpScope::Function), |this| this.value(body)));
        self.need(timer, stops);
    }
}
