//! What lies between the start of a handler and one of its sites: guards and waits, through calls.

use rustc_hash::FxHashSet;

use crate::check::tree::{Expr, ExprKind};
use crate::flow::Site;
use crate::program::FnId;
use crate::runtime::Handle;
use crate::session::explain::{Clause, Env, Evaluator, Fact, Formula, Path, Step};
use crate::session::subject::handle;
use crate::syntax::Span;
use crate::value::Value;

pub enum Stage<'a> {
    Guard(&'a Expr, Formula<'a>),
    /// A statement in a function that waits, or may.
    Wait(FnId, &'a Expr),
}

pub struct SitePath<'a> {
    pub stages: Vec<Stage<'a>>,
    /// What is known at the site.
    pub env: Env<'a>,
    /// What is known as the handler begins.
    pub start: Env<'a>,
    pub outermost_loop: Option<Span>,
    /// The keys that the handler writes on the way, whose present values therefore say nothing.
    written: FxHashSet<Fact>,
}

impl<'a> SitePath<'a> {
    /// `subject` is the entity on which the site is wanted to act. `None` if a call cannot be followed.
    pub fn to(
        eval: &mut Evaluator<'a, '_>,
        env: Env<'a>,
        site: &Site<'a>,
        subject: Option<Handle>,
    ) -> Option<Self> {
        let (start, written) = (env.clone(), FxHashSet::default());
        let mut path = Self { stages: vec![], start, env, outermost_loop: None, written };
        let code = eval.level.code();
        for &(call, callee) in &site.calls {
            path.walk(eval, call, subject)?;
            let env = &path.env;
            let this = match &call.kind {
                ExprKind::Call { receiver, .. } | ExprKind::Method { receiver, .. } => {
                    eval.entity(env, receiver)
                }
                _ => Some(env.this),
            };
            // The receiver may be another by then, so a placed one is taken from the analysis.
            let placed = code.placed_id(callee.this).map(|id| eval.world.placed(id));
            let class = eval.schema().functions[callee.function].class;
            let fits = |&entity: &Handle| {
                let (world, program) = (&eval.world, &eval.level.program);
                world.exists(entity) && program.is_subclass(world.class_of(program, entity), class)
            };
            let this = placed.or(this).or(subject).filter(fits)?;
            path.env = eval.enter(env, call, callee.function, this);
        }
        path.walk(eval, site.code, subject)?;
        Some(path)
    }

    fn walk(
        &mut self,
        eval: &mut Evaluator<'a, '_>,
        end: &'a Expr,
        subject: Option<Handle>,
    ) -> Option<()> {
        let code = &eval.body(self.env.function).code;
        for step in Path::to(code, &|code| std::ptr::eq(code, end))?.steps {
            match step {
                Step::Guard(clause) => self.guard(eval, clause),
                Step::After(statement) => self.pass(eval, statement),
                Step::Loop(code) => {
                    self.outermost_loop.get_or_insert(code.span);
                    self.enter_loop(eval, code, subject);
                }
            }
        }
        Some(())
    }

    fn guard(&mut self, eval: &mut Evaluator<'a, '_>, Clause { test, wanted }: Clause<'a>) {
        let formula = self.formula(eval, test, wanted);
        self.stages.push(Stage::Guard(test, formula));
        if wanted {
            self.env = eval.inside(&self.env, test);
        }
    }

    /// What it takes for a condition to be `wanted` at this point.
    pub fn formula(
        &self,
        eval: &mut Evaluator<'a, '_>,
        test: &'a Expr,
        wanted: bool,
    ) -> Formula<'a> {
        let mut formula = eval.formula(&self.env, test, wanted);
        formula.each_leaf(&mut |atom| {
            if self.is_stale(eval, &atom.env, atom.test) {
                atom.is_met = None;
                atom.is_stale = true;
            }
        });
        formula
    }

    pub fn is_stale(&self, eval: &mut Evaluator<'a, '_>, env: &Env<'a>, code: &'a Expr) -> bool {
        !self.written.is_empty()
            && eval.facts(env, code).iter().any(|fact| self.written.contains(fact))
    }

    fn pass(&mut self, eval: &mut Evaluator<'a, '_>, statement: &'a Expr) {
        let mut waits = false;
        statement.walk(&mut |part| {
            waits |= matches!(part.kind, ExprKind::Wait(_) | ExprKind::WaitUntil { .. });
            self.written.extend(eval.written_key(&self.env, part));
        });
        if waits {
            self.stages.push(Stage::Wait(self.env.function, statement));
        }
        match &statement.kind {
            ExprKind::Let { local, value } => self.env = eval.bind(&self.env, *local, value),
            ExprKind::WaitUntil { condition, within: None } => {
                self.guard(eval, Clause { test: condition, wanted: true });
            }
            _ => {}
        }
    }

    /// Takes the turn whose item is the subject, if there is one.
    fn enter_loop(
        &mut self,
        eval: &mut Evaluator<'a, '_>,
        code: &'a Expr,
        subject: Option<Handle>,
    ) {
        let ExprKind::ForEach { item, over, .. } = &code.kind else { return };
        let is_subject = |turn: &Env| {
            let value = turn.binding(*item).and_then(|binding| binding.value.as_ref());
            matches!(value, Some(Value::Entity(entity)) if Some(handle(entity)) == subject)
        };
        let turn = eval.turns(&self.env, code).into_iter().flatten().find(is_subject);
        self.env =
            turn.unwrap_or_else(|| self.env.with(*item, None, Some((over, self.env.clone()))));
    }
}
