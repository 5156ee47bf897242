//! The flow of control: what decides whether, and when, a statement runs.

use std::mem::replace;

use super::places::{Aspect, Gate, Pin, Place, Signal};
use super::{Analysis, Atom, Line, Maybe, NOTHING, Node, Object, Val};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::{Builtin, FnId, FnKind};
use crate::syntax::Span;
use crate::value::{Type, TypeId};

/// Calls this deep are still read anew for each caller.
const INLINE_DEPTH: usize = 8;

/// Where the reading of one job stands.
#[derive(Default)]
pub struct Walk {
    pub job: usize,
    /// The entry of the job's port, and the flow at its start.
    pub entry: Node,
    pub ground: Node,
    /// Where a function that is a job of its own says that it may end its caller.
    pub escape: Option<Place>,
    pub caller: Val,
    pub activator: Val,
    pub frames: Vec<Frame>,
    pub flow: Node,
    /// The flow at each jump so far, by [`Reach`].
    jumps: [Node; 3],
    pub is_live: bool,
    /// Whether no time need have passed since the start.
    is_instant: bool,
    /// Whether the same held at a `continue`.
    continues_at_once: bool,
    /// How many locals have been bound, and the number of the oldest whose values have grown.
    bindings: usize,
    pub oldest_grown: usize,
}

/// What a jump leaves. A wait counts as leaving the handler, which may never go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Reach {
    Loop,
    Function,
    Handler,
}

pub struct Frame {
    pub function: FnId,
    pub this: Object,
    pub locals: Vec<Option<Binding>>,
    pub may_wait: bool,
    result: Val,
}

#[derive(Clone, Default)]
pub struct Binding {
    pub number: usize,
    pub value: Val,
    /// Whether it is an entity or flag that was there when it was bound.
    pub is_present: bool,
    pub line: Option<Line>,
}

impl Walk {
    pub fn new(job: usize) -> Self {
        Self { job, is_live: true, is_instant: true, ..Self::default() }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code is read inside a frame")
    }

    pub fn cause(&self) -> Option<Node> {
        Some(self.entry).filter(|&entry| self.is_instant && entry != NOTHING)
    }
}

impl Analysis<'_> {
    pub(super) fn this(&self) -> Val {
        Val::fixed(
            self.walk.frames.iter().rev().take(1).map(|f| Atom::Object(f.this)).collect::<Maybe>(),
        )
    }

    pub(super) fn narrow(&mut self, condition: Node) {
        self.walk.flow = self.join(self.walk.flow, condition);
    }

    /// The flow, and one more thing.
    pub(super) fn flow_and(&mut self, node: Node) -> Node {
        self.join(self.walk.flow, node)
    }

    pub(super) fn jump(&mut self, reach: Reach) {
        self.walk.jumps[reach as usize] = self.flow_and(self.walk.jumps[reach as usize]);
        if let Some(escape) = self.walk.escape.filter(|_| reach == Reach::Handler) {
            self.mark(escape, self.walk.flow);
        }
    }

    /// The code may fault here, as `cause` decides.
    pub(super) fn fault(&mut self, span: Span, cause: Node) {
        self.narrow(cause);
        self.seed(span, self.walk.flow);
        self.jump(Reach::Handler);
    }

    pub(super) fn seed(&mut self, span: Span, node: Node) {
        if self.counts_faults(span) {
            self.note(|notes| notes.seeds.push(node));
        }
    }

    /// Reads a part of the code, after which the flow is as before, but for its jumps. Those that
    /// reach no further than `ends` end with it. Also gives a node for all of them.
    pub(super) fn scope<T>(
        &mut self,
        ends: Option<Reach>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> (T, Node) {
        let (flow, outer) = (self.walk.flow, std::mem::take(&mut self.walk.jumps));
        let result = read(self);
        let inner = replace(&mut self.walk.jumps, outer);
        self.walk.flow = flow;
        for reach in [Reach::Loop, Reach::Function, Reach::Handler] {
            if Some(reach) > ends {
                self.narrow(inner[reach as usize]);
                self.walk.jumps[reach as usize] =
                    self.join(outer[reach as usize], inner[reach as usize]);
            }
        }
        (result, self.join_all(inner))
    }

    /// Reads code that may be passed over.
    pub(super) fn maybe_run<T>(&mut self, condition: Node, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.walk.is_live, self.walk.is_instant);
        let (result, _) = self.scope(None, |this| {
            this.narrow(condition);
            read(this)
        });
        (self.walk.is_live, self.walk.is_instant) = before;
        result
    }

    pub(super) fn branches(&mut self, branches: &[(Expr, Expr)], otherwise: Option<&Expr>) -> Val {
        let (mut result, mut ends) = (Val::default(), vec![]);
        let mut take = |this: &mut Self, body: Option<&Expr>, conditions: Node| {
            let value = this.maybe_run(NOTHING, |this| {
                let value = body.map(|body| this.value(body)).unwrap_or_default();
                ends.extend(this.walk.is_live.then_some(this.walk.is_instant));
                value
            });
            let value = Val { node: this.join(value.node, conditions), ..value };
            result = this.either(value, &result);
        };
        self.scope(None, |this| {
            let mut conditions = NOTHING;
            for (condition, body) in branches {
                let condition = this.value(condition);
                conditions = this.join(conditions, condition.node);
                this.narrow(condition.node);
                if condition.maybe.may_be(true) {
                    take(this, Some(body), conditions);
                }
                if !condition.maybe.may_be(false) {
                    return;
                }
            }
            take(this, otherwise, conditions);
        });
        (self.walk.is_live, self.walk.is_instant) = (!ends.is_empty(), ends.contains(&true));
        result
    }

    /// Reads the turns of a loop until no local from before it grows. `turn` is given the flow at
    /// the start of one.
    fn repeat(&mut self, mut turn: impl FnMut(&mut Self, Node)) {
        let (head, before) =
            (self.fresh(self.walk.flow), (self.walk.is_instant, self.walk.continues_at_once));
        loop {
            let (outside, grown) =
                (self.walk.bindings, replace(&mut self.walk.oldest_grown, usize::MAX));
            let ((), jumps) = self.scope(Some(Reach::Loop), |this| {
                this.walk.flow = head;
                turn(this, head);
            });
            self.need(head, jumps);
            (self.walk.is_instant, self.walk.continues_at_once) = before;
            self.walk.is_live = true;
            let is_steady = self.walk.oldest_grown >= outside;
            self.walk.oldest_grown = self.walk.oldest_grown.min(grown);
            if is_steady {
                return;
            }
        }
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &Expr) {
        self.repeat(|this, head| {
            let test = this.value(condition);
            this.need(head, test.node);
            if !test.maybe.may_be(true) {
                return;
            }
            // The first turn starts no sooner than the loop, which the causes need not know.
            (this.walk.is_instant, this.walk.continues_at_once) = (true, false);
            this.value(body);
            if this.walk.is_live && this.walk.is_instant || this.walk.continues_at_once {
                this.walk.flow = head;
                this.fault(condition.span, NOTHING);
            }
        });
    }

    pub(super) fn leave_turn(&mut self, continues: bool) {
        self.jump(Reach::Loop);
        self.walk.continues_at_once |= continues && self.walk.is_instant;
        self.walk.is_live = false;
    }

    pub(super) fn for_range(&mut self, local: LocalId, bounds: [&Expr; 2], body: &Expr) {
        let bounds = bounds.map(|bound| self.value(bound).node);
        self.repeat(|this, head| {
            bounds.into_iter().for_each(|bound| this.need(head, bound));
            let counter =
                this.bind(local, Val { node: head, maybe: Atom::AnyNumber.into() }, false);
            this.need(head, counter);
            this.value(body);
        });
    }

    pub(super) fn for_each(
        &mut self,
        key: Option<LocalId>,
        item: LocalId,
        over: &Expr,
        body: &Expr,
    ) {
        let is_careful = key.is_none() && self.patience > 0 && !self.walk.frame().may_wait;
        if let Some(found) = is_careful.then(|| self.query(over)).flatten() {
            return self.for_each_entity(item, &found, body);
        }
        let list = self.value(over);
        let locals = &self.level.bodies[self.walk.frame().function.index()].locals;
        let skips_missing = matches!(self.schema.types[locals[item].ty], Type::Entity(_));
        let presence = if skips_missing { self.presence(&list.maybe) } else { NOTHING };
        self.repeat(|this, head| {
            [list.node, presence].into_iter().for_each(|node| this.need(head, node));
            for local in key.into_iter().chain([item]) {
                let maybe = list.maybe.fitted(this.sort(locals[local].ty));
                this.bind(local, Val { node: head, maybe }, skips_missing && local == item);
            }
            this.value(body);
        });
    }

    /// Each entity has a turn of its own, so that what is done to one does not depend on the rest.
    fn for_each_entity(&mut self, item: LocalId, found: &[(Object, Node)], body: &Expr) {
        self.repeat(|this, head| {
            for &(object, node) in found {
                this.walk.flow = head;
                this.maybe_run(node, |this| {
                    this.bind(item, Val { node, maybe: Atom::Object(object).into() }, true);
                    this.value(body);
                });
            }
        });
    }

    /// Gives the local's node.
    pub(super) fn bind(&mut self, local: LocalId, value: Val, is_present: bool) -> Node {
        let &mut Frame { function, this, may_wait, .. } = self.walk.frame();
        let node = self.fresh(value.node);
        if may_wait {
            // A snapshot knows a local only by its name.
            let locals = &self.level.bodies[function.index()].locals;
            let first = locals.iter().position(|other| other.name == locals[local].name);
            let namesakes = self.node(this.at(Aspect::Local(function, first.unwrap_or(0))));
            self.need(namesakes, node);
            self.need(node, namesakes);
        }
        let maybe = value.maybe.filter(|atom| !is_present || *atom != Atom::Nobody);
        let number = self.walk.bindings;
        self.walk.bindings += 1;
        let binding = Binding { number, value: Val { node, maybe }, is_present, line: None };
        self.walk.frame().locals[local.index()] = Some(binding);
        node
    }

    pub(super) fn leave(&mut self, value: Option<&Expr>) {
        if let Some(value) = value {
            let value = self.value(value);
            let value = Val { node: self.flow_and(value.node), ..value };
            let earlier = std::mem::take(&mut self.walk.frame().result);
            self.walk.frame().result = self.either(earlier, &value);
        }
        self.jump(Reach::Function);
        self.walk.is_live = false;
    }

    /// Reads a function's code as part of the running job.
    pub(super) fn inline(&mut self, this: Object, function: FnId, args: &[Val]) -> Val {
        let body = &self.level.bodies[function.index()];
        let waits = |expr: &Expr| {
            matches!(
                expr.kind,
                ExprKind::Wait(_) | ExprKind::WaitUntil { .. } | ExprKind::Super { .. }
            )
        };
        let may_wait =
            self.schema.functions[function].kind != FnKind::Plain && body.code.contains(waits);
        let locals = vec![None; body.locals.len()];
        self.walk.frames.push(Frame { function, this, locals, may_wait, result: Val::default() });
        for (index, arg) in args.iter().enumerate() {
            self.bind(index.into(), arg.clone(), false);
        }
        let before = (self.walk.is_live, self.walk.is_instant);
        self.scope(Some(Reach::Function), |this| this.value(&body.code));
        (self.walk.is_live, self.walk.is_instant) = before;
        self.walk.frames.pop().map(|frame| frame.result).unwrap_or_default()
    }

    pub(super) fn call(&mut self, this: Object, function: FnId, args: &[Val]) -> Val {
        let (callee, frames) = (&self.schema.functions[function], &self.walk.frames);
        let is_recursive = frames.iter().any(|frame| frame.function == function);
        // Such a function does the same whoever calls it.
        let is_alike = this == Object::WORLD && args.is_empty() && callee.result == TypeId::VOID;
        let is_too_much = frames.len() >= INLINE_DEPTH || self.patience <= 0;
        if !is_recursive && !is_alike && !is_too_much {
            return self.inline(this, function, args);
        }
        let gate = Gate::Function(function);
        let signal = Signal { args: args.to_vec(), ..self.signal() };
        self.send(this, gate, &signal);
        let escape = self.read(this.port(gate, Pin::Escape));
        if !escape.maybe.is_empty() {
            self.narrow(escape.node);
            self.jump(Reach::Handler);
        }
        self.read(this.port(gate, Pin::Result))
    }

    /// One that hands on the running handler's roles.
    pub(super) fn signal(&self) -> Signal {
        let Walk { flow, caller, activator, .. } = &self.walk;
        let (caller, activator) = (caller.clone(), activator.clone());
        Signal { flow: *flow, caller, activator, args: vec![], cause: self.walk.cause() }
    }

    /// The node of a timer that is made here. What is read next depends on it.
    fn timer(&mut self, span: Span) -> Node {
        let this = self.walk.frame().this;
        let (timer, paused) =
            (self.node(this.at(Aspect::Wait(span))), self.builtin(this, Builtin::Paused));
        self.need(timer, self.walk.flow);
        self.need(timer, paused.node);
        self.walk.flow = timer;
        timer
    }

    /// A delay, which faults unless it `is_valid`.
    pub(super) fn delay(&mut self, ticks: &Expr, is_valid: impl Fn(f64) -> bool) -> Val {
        let delay = self.value(ticks);
        if !delay.maybe.is_always(is_valid) {
            self.fault(ticks.span, delay.node);
        }
        delay
    }

    pub(super) fn wait(&mut self, span: Span, ticks: Option<&Expr>, condition: Option<&Expr>) {
        let delay = ticks.map(|ticks| self.delay(ticks, |ticks| ticks >= 0.0));
        let timer = self.timer(span);
        if let Some(delay) = delay {
            self.need(timer, delay.node);
            self.note(|notes| notes.timed.push(timer));
            self.walk.is_instant &=
                condition.is_some() || !delay.maybe.is_always(|ticks| ticks > 0.0);
        }
        condition.into_iter().for_each(|condition| self.watch(timer, condition, true));
        self.hold_locals(timer);
        self.jump(Reach::Handler);
    }

    /// A local that is left out comes back as zero. One that cannot be zero must be kept.
    fn hold_locals(&mut self, timer: Node) {
        let mut held = vec![];
        for frame in &self.walk.frames {
            let locals = &self.level.bodies[frame.function.index()].locals;
            for (local, binding) in locals.iter().zip(&frame.locals) {
                held.extend(binding.iter().filter_map(|Binding { value, .. }| {
                    let is_held =
                        local.name.is_empty() || !value.maybe.admits_zero(self.sort(local.ty));
                    is_held.then_some(value.node)
                }));
            }
        }
        held.into_iter().for_each(|local| self.need(timer, local));
    }

    fn watch(&mut self, timer: Node, condition: &Expr, may_wake_itself: bool) {
        let condition = self.value(condition).node;
        self.need(timer, condition);
        let tested = self.flow_and(condition);
        self.note(|notes| {
            notes.conditions.push((timer, may_wake_itself));
            notes.watched.push(tested);
        });
    }

    pub(super) fn when(&mut self, span: Span, condition: &Expr, body: &Expr) {
        let timer = self.timer(span);
        let &mut Frame { function, this, .. } = self.walk.frame();
        let comes_anew =
            self.schema.functions[function].state.is_some() || self.placed(this).is_none();
        self.watch(timer, condition, comes_anew);
        self.walk.is_instant = false;
        self.value(body);
    }

    pub(super) fn every(&mut self, span: Span, period: &Expr, body: &Expr) {
        let timer = self.timer(span);
        self.note(|notes| notes.timed.push(timer));
        let period = self.delay(period, |ticks| ticks > 0.0);
        self.need(timer, period.node);
        self.walk.is_instant = false;
        // It skips its turns while its body waits.
        let (_, stops) =
            self.scope(None, |this| this.scope(Some(Reach::Function), |this| this.value(body)));
        self.need(timer, stops);
    }
}
