//! Which change made a `when`, a `wait until` or the `if` of an `OnTick` come true.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Latest, Node, NodeKind, Origin, Tracker, kinds};
use crate::check::tree::{Expr, ExprKind};
use crate::compile::Level;
use crate::program::{Op, Pc};
use crate::runtime::{EventKind, Handle, PendingKind, World};
use crate::session::explain::{Bound, Clause, Env, Evaluator, Fact, Path, Step};
use crate::value::{TypeId, Value};

/// The last change of something that a condition rests on, and what the condition asks of it.
pub type Support = (Latest, Option<Bound>);

/// Code that stands at a condition.
pub struct Waiter {
    pub pc: Pc,
    pub this: Handle,
    pub locals: Vec<(String, TypeId, Value)>,
}

#[derive(Default)]
pub struct Conditions {
    /// By serial number, each with how many events had come when it was last tested.
    waiters: FxHashMap<u64, (Rc<Waiter>, u64)>,
    /// That of the running instruction, which may or may not have to wait.
    arriving: Option<Waiter>,
    /// Those that a change has woken, each with that change.
    pub woken: Vec<(u64, Origin)>,
    /// The change since which a condition has been true, until it is tested.
    turned: FxHashMap<u64, Origin>,
    testing: Option<Test>,
    passed: Option<Test>,
    /// The instruction of an `OnTick` that is about to do something.
    pub ticking: Option<Waiter>,
}

struct Test {
    serial: u64,
    waiter: Rc<Waiter>,
    /// How many events had come at the test before it.
    since: u64,
    turned: Option<Origin>,
}

impl Conditions {
    pub fn of(level: &Level, world: &World) -> Self {
        let mut conditions = Self::default();
        for pending in world.pending(&level.program) {
            if let (PendingKind::Until | PendingKind::When, Some(pc)) = (pending.kind, pending.pc) {
                let waiter = Waiter { pc, this: pending.owner, locals: pending.locals };
                conditions.waiters.insert(pending.serial, (waiter.into(), 0));
            }
        }
        conditions
    }

    pub fn instruction(&mut self, level: &Level, world: &World, pc: Pc) {
        if !world.is_testing() {
            self.passed = self.testing.take().filter(|_| pc > Op::ENDED);
        }
        let program = &level.program;
        self.arriving = match program.code[pc as usize] {
            Op::Until { .. } | Op::UntilWithin { .. } | Op::Watch => Waiter::running(level, world),
            _ => None,
        };
    }

    pub fn schedule(&mut self, serial: u64, events: u64) {
        if let Some(waiter) = self.arriving.take() {
            self.waiters.insert(serial, (waiter.into(), events));
        }
    }

    pub fn resume(&mut self, serial: u64, events: u64) {
        self.testing = self.waiters.get_mut(&serial).map(|(waiter, tested)| Test {
            serial,
            waiter: waiter.clone(),
            since: std::mem::replace(tested, events),
            turned: self.turned.remove(&serial),
        });
    }

    pub fn has_questions(&self) -> bool {
        !self.woken.is_empty() || self.passed.is_some() || self.ticking.is_some()
    }
}

impl Waiter {
    pub fn running(level: &Level, world: &World) -> Option<Self> {
        let frame = world.running(&level.program).next()?;
        Some(Self { pc: frame.pc, this: frame.this, locals: world.locals(&level.program, &frame) })
    }

    fn env<'a>(&self, level: &'a Level) -> (Env<'a>, &'a Expr) {
        let function = level.program.sites[self.pc as usize].function;
        let body = &level.bodies[function.index()];
        (Env::new(function, self.this).with_named(body, &self.locals), &body.code)
    }

    fn condition<'a>(&self, level: &'a Level) -> Option<(Env<'a>, &'a Expr)> {
        let ((env, code), span) = (self.env(level), level.program.sites[self.pc as usize].span);
        let is_when = matches!(level.program.code[self.pc as usize], Op::Watch);
        let mut found = None;
        code.walk(&mut |part| match &part.kind {
            ExprKind::When { condition, .. } if is_when => found = Some(&**condition),
            ExprKind::WaitUntil { condition, .. } if part.span == span => found = Some(condition),
            _ => {}
        });
        Some((env, found?))
    }
}

impl Tracker {
    pub(super) fn answer_questions(&mut self, eval: &mut Evaluator) {
        for (serial, change) in std::mem::take(&mut self.conditions.woken) {
            let waiter = self.conditions.waiters.get(&serial);
            let condition = waiter.and_then(|waiter| waiter.0.condition(eval.level));
            match condition.and_then(|(env, test)| eval.truth(&env, test)) {
                Some(true) => _ = self.conditions.turned.entry(serial).or_insert(change),
                Some(false) => _ = self.conditions.turned.remove(&serial),
                None => _ = self.conditions.turned.insert(serial, change),
            }
        }
        if let Some(test) = self.conditions.passed.take() {
            let serial = test.serial;
            let cause = self.cause_of_passing(eval, test);
            self.stack.root = cause.unwrap_or_else(|| self.find(Latest::Timer(serial)));
        }
        if let Some(waiter) = self.conditions.ticking.take() {
            self.stack.root = self.cause_of_tick(eval, &waiter);
        }
    }

    /// `None` if only time has passed since the code began to wait.
    fn cause_of_passing(&self, eval: &mut Evaluator, test: Test) -> Option<Origin> {
        let (env, condition) = test.waiter.condition(eval.level)?;
        let demands = supports(eval, &env, Clause { test: condition, wanted: true });
        let reads_time = demands.iter().any(|demand| demand.0 == Fact::Time);
        let supports = as_changes(eval, demands);
        let turning = test.turned.as_ref().and_then(Origin::node);
        if turning.is_some_and(|node| supports.iter().any(|support| gives(node, support))) {
            return test.turned;
        }
        // It is not woken by what it has never had to read, nor by who comes and goes.
        let recent = self.changes(&supports).into_iter().filter(|node| node.order >= test.since);
        let last = recent.max_by_key(|node| node.order).map(Origin::Known);
        last.or(test.turned.filter(|_| !reads_time))
    }

    fn cause_of_tick(&self, eval: &mut Evaluator, waiter: &Waiter) -> Origin {
        let (env, code) = waiter.env(eval.level);
        let function = &eval.schema().functions[env.function];
        let span = eval.level.program.sites[waiter.pc as usize].span;
        let path =
            Path::to(code, &|code| code.span == span && !matches!(code.kind, ExprKind::If { .. }));
        let mut demands = vec![];
        for step in path.into_iter().flat_map(|path| path.steps) {
            if let Step::Guard(guard) = step {
                demands.extend(supports(eval, &env, guard));
            }
        }
        // What it writes itself would only lead to the tick before, and so on.
        if !demands.is_empty() {
            code.walk(&mut |part| {
                if let Some(written) = eval.written_key(&env, part) {
                    demands.retain(|demand| demand.0 != written);
                }
            });
        }
        let origin = self.find(Latest::Trigger {
            changes: as_changes(eval, demands),
            tick: self.tick,
            state: function.state.map(|_| waiter.this.id()),
        });
        let entity = eval.world.entity_ref(&eval.level.program, waiter.this);
        self.node(NodeKind::Tick(entity, function.span), origin)
    }

    /// Those of them that this segment has seen.
    pub(super) fn changes(&self, supports: &[Support]) -> Vec<Rc<Node>> {
        let change = |(kind, bound): &Support| {
            self.latest.get(kind)?.node().filter(|node| !is_idle(node, bound)).cloned()
        };
        supports.iter().filter_map(change).collect()
    }
}

fn gives(change: &Node, (kind, bound): &Support) -> bool {
    matches!(&change.what, NodeKind::Event(event) if kinds(&event.kind).contains(kind))
        && !is_idle(change, bound)
}

/// Whether it is a write that replaced a value just as good.
fn is_idle(change: &Node, bound: &Option<Bound>) -> bool {
    let (NodeKind::Event(event), Some(bound)) = (&change.what, bound) else { return false };
    matches!(&event.kind, EventKind::Set { old, .. } if bound.admits(old))
}

/// What a clause that is met rests on.
fn supports<'a>(
    eval: &mut Evaluator<'a, '_>,
    env: &Env<'a>,
    clause: Clause<'a>,
) -> Vec<(Fact, Option<Bound>)> {
    let formula = eval.formula(env, clause.test, clause.wanted);
    if formula.is_met() != Some(true) {
        return vec![];
    }
    let atoms = formula.deciding(Some(true));
    let mut demands: Vec<_> = atoms.into_iter().flat_map(|atom| eval.demands(atom)).collect();
    // The atoms of an `all` do not show that it would fail for an entity that is gone.
    let members =
        eval.facts(env, clause.test).into_iter().filter(|fact| matches!(fact, Fact::Members(_)));
    demands.extend(members.map(|fact| (fact, None)));
    demands
}

fn as_changes(eval: &Evaluator, demands: Vec<(Fact, Option<Bound>)>) -> Vec<Support> {
    let change = |(fact, bound)| Some((Latest::change_of(fact, eval.level, eval.world)?, bound));
    demands.into_iter().filter_map(change).collect()
}
