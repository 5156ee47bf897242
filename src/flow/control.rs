//! The flow of control: what decides whether, and when, a statement runs.

use std::mem::replace;
use std::rc::Rc;

use super::Object;
use super::analysis::{Analysis, Val};
use super::clock::LinearTime;
use super::dependence::{Accesses, NOTHING, Pace};
use super::places::{Aspect, Pin, Port, Signal};
use super::sites::{Guard, Run, Site};
use super::value_set::{Atom, ValueSet};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::digraph::Node;
use crate::program::{FnId, Roles};
use crate::syntax::Span;

/// Where the reading of one job stands.
#[derive(Default)]
pub struct Walk<'a> {
    pub job: usize,
    pub object: Object,
    pub handler: FnId,
    /// That of the job's port.
    pub entry: Node,
    /// Of the code that is being read.
    pub span: Option<Span>,
    pub caller: Val,
    pub activator: Val,
    pub frames: Vec<Frame>,
    pub calls: Vec<(&'a Expr, Run)>,
    pub flow: Node,
    pub pace: Pace,
    /// The flow at each jump so far, by [`JumpScope`].
    jumps: [Node; 3],
    pub is_live: bool,
    /// Whether no time need have passed since the start.
    pub is_instant: bool,
    /// Whether the same held at a `continue`.
    pub continues_at_once: bool,
    /// The most ticks that may have passed, as long as every run gets this far.
    pub elapsed: Option<f64>,
    /// How many conditions are around this code, and how many loops.
    pub conditions: usize,
    pub loops: usize,
    /// How many of those conditions have no guard.
    pub unguarded: usize,
    /// Whether the code so far may have waited or jumped away, where no guard says when.
    pub may_have_left: bool,
    /// How many locals have been bound, and the number of the oldest whose values have grown.
    pub bindings: usize,
    pub oldest_grown: usize,
    /// In code that cannot run: the number of the first local that was bound in it.
    pub dead_since: Option<usize>,
    pub guard: Option<Rc<Guard<'a>>>,
    pub sites: Vec<Site<'a>>,
    pub accesses: Accesses,
}

/// What a jump leaves. A wait counts as leaving the handler, which may never go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum JumpScope {
    Loop,
    Function,
    Handler,
}

pub struct Frame {
    pub function: FnId,
    pub this: Object,
    pub locals: Vec<Option<Binding>>,
    pub may_wait: bool,
    pub result: Val,
}

#[derive(Clone, Default)]
pub struct Binding {
    pub number: usize,
    pub value: Val,
    /// Whether it is an entity or flag that was there when it was bound.
    pub is_present: bool,
    pub linear: Option<LinearTime>,
    /// How often its bounds have risen.
    pub rises: u8,
}

impl Walk<'_> {
    pub fn new(job: usize, object: Object) -> Self {
        Self { job, object, is_live: true, is_instant: true, elapsed: Some(0.0), ..Self::default() }
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("code is read inside a frame")
    }

    pub fn run(&self) -> Run {
        match self.frames.last() {
            Some(&Frame { this, function, .. }) => Run { this, function },
            None => Run { this: self.object, function: self.handler },
        }
    }

    pub fn this(&self) -> Val {
        Val::fixed(self.run().this)
    }

    pub fn roles(&self) -> Roles<Val> {
        Roles { this: self.this(), caller: self.caller.clone(), activator: self.activator.clone() }
    }

    pub fn set_roles(&mut self, roles: Roles<Val>) {
        (self.caller, self.activator) = (roles.caller, roles.activator);
    }

    /// One that is sent from here.
    pub fn signal(&self, roles: Roles<Val>) -> Signal {
        let cause = Some(self.entry).filter(|&entry| self.is_instant && entry != NOTHING);
        Signal { flow: self.flow, roles, args: vec![], cause, pace: self.pace }
    }
}

impl<'a> Analysis<'a> {
    #[cfg_attr(test, track_caller)]
    pub fn narrow(&mut self, condition: Node) {
        let condition = self.join(condition, NOTHING);
        self.add_to_flow(condition);
    }

    fn add_to_flow(&mut self, condition: Node) {
        self.walk.flow = self.join(self.walk.flow, condition);
    }

    /// The flow, and one more thing.
    #[cfg_attr(test, track_caller)]
    pub fn flow_and(&mut self, node: Node) -> Node {
        self.join(self.walk.flow, node)
    }

    /// The flow already depends on the earlier jumps.
    pub fn jump(&mut self, reach: JumpScope) {
        self.walk.jumps[reach as usize] = self.walk.flow;
    }

    /// The rest of the handler depends on this node, and so does the rest of whoever called it.
    #[cfg_attr(test, track_caller)]
    pub fn cut_short(&mut self, fault: Node) {
        let fault = self.join(fault, NOTHING);
        if fault != NOTHING {
            self.leave_handler_if(fault);
        }
    }

    fn leave_handler_if(&mut self, fault: Node) {
        self.add_to_flow(fault);
        self.walk.jumps[JumpScope::Handler as usize] =
            self.join(self.walk.jumps[JumpScope::Handler as usize], fault);
        let escape =
            self.node(self.walk.object.port(Port::Function(self.walk.handler), Pin::Escape));
        self.need(escape, fault);
    }

    /// A jump that is always taken.
    pub fn exit(&mut self, reach: JumpScope) {
        self.jump(reach);
        self.walk.is_live = false;
        self.walk.may_have_left |= self.walk.dead_since.is_none();
        if self.walk.frames.len() == 1 {
            self.walk.elapsed = None;
        }
    }

    /// Reads a part of the code, after which the flow is as before, but for its jumps. Those that
    /// reach no further than `ends` end with it. Also gives a node for all of them.
    pub fn scope<T>(
        &mut self,
        ends: Option<JumpScope>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> (T, Node) {
        let (flow, outer) = (self.walk.flow, std::mem::take(&mut self.walk.jumps));
        let guard = self.walk.guard.clone();
        let result = read(self);
        let inner = replace(&mut self.walk.jumps, outer);
        (self.walk.flow, self.walk.guard) = (flow, guard);
        if inner == [NOTHING; 3] {
            return (result, NOTHING);
        }
        for reach in [JumpScope::Loop, JumpScope::Function, JumpScope::Handler] {
            if Some(reach) > ends {
                self.narrow(inner[reach as usize]);
                self.walk.jumps[reach as usize] =
                    self.join(outer[reach as usize], inner[reach as usize]);
            }
        }
        (result, self.join_all(inner))
    }

    /// Reads code that may be passed over.
    pub fn read_conditional<T>(&mut self, condition: Node, read: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.walk.is_live, self.walk.is_instant, self.walk.pace);
        self.walk.conditions += 1;
        let (result, _) = self.scope(None, |this| {
            this.narrow(condition);
            read(this)
        });
        self.walk.conditions -= 1;
        (self.walk.is_live, self.walk.is_instant, self.walk.pace) = before;
        result
    }

    /// The same, where no guard says whether it is.
    pub fn read_unguarded<T>(
        &mut self,
        condition: Node,
        is_unguarded: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.walk.unguarded += usize::from(is_unguarded);
        let result = self.read_conditional(condition, read);
        self.walk.unguarded -= usize::from(is_unguarded);
        result
    }

    /// Code that cannot run has sites, but changes no value.
    pub fn read_dead(&mut self, read: impl FnOnce(&mut Self)) {
        if self.wants_sites() {
            let outer = self.walk.dead_since.replace(self.walk.bindings);
            self.read_conditional(NOTHING, |this| {
                this.walk.is_live = true;
                read(this);
            });
            self.walk.dead_since = outer;
        }
    }

    /// Reads a condition. A game may set the level's own keys, so for sites only a library's count.
    pub fn test(&mut self, condition: &'a Expr) -> Val {
        let value = self.value(condition);
        let is_open = self.wants_sites()
            && condition.as_constant().is_none()
            && !self.code.is_library(condition.span);
        if is_open { Val { values: ValueSet::default(), ..value } } else { value }
    }

    pub fn block(&mut self, statements: &'a [Expr]) -> Val {
        let (mut last, guard) = (Val::default(), self.walk.guard.clone());
        let mut may_have_left = false;
        for (index, statement) in statements.iter().enumerate() {
            if !self.walk.is_live {
                self.read_dead(|this| _ = this.block(&statements[index..]));
                last = Val::default();
                break;
            }
            let had_left = self.walk.may_have_left;
            last = self.value(statement);
            // After `if locked { return }` the rest runs only if it is not locked.
            if let ExprKind::If { branches, otherwise } = &statement.kind
                && self.wants_sites()
            {
                for (test, _) in branches.iter().take_while(|branch| branch.1.diverges()) {
                    self.guard(test, false);
                }
                if otherwise.is_none() && branches.iter().all(|branch| branch.1.diverges()) {
                    may_have_left |= replace(&mut self.walk.may_have_left, had_left);
                }
            }
        }
        self.walk.guard = guard;
        self.walk.may_have_left |= may_have_left;
        last
    }

    pub fn branches(&mut self, branches: &'a [(Expr, Expr)], otherwise: Option<&'a Expr>) -> Val {
        let (mut result, mut ends) = (Val::default(), vec![]);
        let (had_left, mut may_have_left) = (self.walk.may_have_left, false);
        let mut take = |this: &mut Self, body: Option<&'a Expr>, conditions: Node| {
            let value = this.read_conditional(NOTHING, |this| {
                let value = body.map(|body| this.value(body)).unwrap_or_default();
                if this.walk.is_live {
                    ends.push((this.walk.is_instant, this.walk.pace));
                }
                value
            });
            may_have_left |= replace(&mut this.walk.may_have_left, had_left);
            let value = Val { node: this.join(value.node, conditions), ..value };
            result = this.either(value, &result);
        };
        self.scope(None, |this| {
            let mut conditions = NOTHING;
            for (index, (test, body)) in branches.iter().enumerate() {
                let condition = this.test(test);
                conditions = this.join(conditions, condition.node);
                this.narrow(condition.node);
                let outer = this.walk.guard.clone();
                this.guard(test, true);
                // What a row's variable rules out is no code of this member's, so it has no sites.
                let settled = this.settled_by_row(test);
                if settled.unwrap_or(condition.values.may_be(true)) {
                    take(this, Some(body), conditions);
                } else if settled.is_none() {
                    this.read_dead(|this| _ = this.value(body));
                }
                this.walk.guard = outer;
                if settled == Some(true) {
                    return;
                }
                this.guard(test, false);
                if !condition.values.may_be(false) {
                    return this
                        .read_dead(|this| _ = this.branches(&branches[index + 1..], otherwise));
                }
            }
            take(this, otherwise, conditions);
        });
        self.walk.may_have_left |= may_have_left;
        self.walk.is_live = !ends.is_empty();
        self.walk.is_instant = ends.iter().any(|end| end.0);
        if let [(_, only)] = ends[..] {
            self.walk.pace = only;
        }
        result
    }

    pub fn short_circuit(&mut self, decisive: bool, left: &'a Expr, right: &'a Expr) -> Val {
        let left = self.test(left);
        if !left.values.may_be(!decisive) {
            self.read_dead(|this| _ = this.value(right));
            return left;
        }
        let mut result = self.read_unguarded(left.node, true, |this| this.value(right));
        if left.values.may_be(decisive) && !result.values.is_empty() {
            result.values.absorb(&Atom::Int(decisive.into()).into());
        }
        Val { node: self.join(left.node, result.node), ..result }
    }

    /// Gives the local's node.
    pub fn bind(&mut self, local: LocalId, value: Val, is_present: bool) -> Node {
        let &mut Frame { function, this, may_wait, .. } = self.walk.frame();
        let node = self.fresh(value.node);
        if may_wait && self.notes.is_some() {
            // A snapshot knows a local only by its name.
            let locals = &self.code.bodies[function.index()].locals;
            let first = locals.iter().position(|other| other.name == locals[local].name);
            let namesakes = self.node(this.at(Aspect::Local(function, first.unwrap_or(0))));
            self.need(namesakes, node);
            self.need(node, namesakes);
        }
        let values = if is_present { value.values.without(&Atom::None) } else { value.values };
        let (number, value) = (self.walk.bindings, Val { node, values });
        self.walk.bindings += 1;
        self.walk.frame().locals[local.index()] =
            Some(Binding { number, value, is_present, ..Binding::default() });
        node
    }

    pub fn leave(&mut self, value: Option<&'a Expr>) {
        if let Some(value) = value {
            let value = self.value(value);
            let value = Val { node: self.flow_and(value.node), ..value };
            let earlier = std::mem::take(&mut self.walk.frame().result);
            let is_dead = self.walk.dead_since.is_some() && !earlier.values.is_empty();
            self.walk.frame().result = if is_dead { earlier } else { self.either(earlier, &value) };
        }
        self.exit(JumpScope::Function);
    }
}
