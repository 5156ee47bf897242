//! What lies between the start of a handler and one of its sites: guards and waits, through calls.

use rustc_hash::FxHashSet;

use crate::check::tree::{Expr, ExprKind};
use crate::flow::Site;
use crate::program::FnId;
use crate::runtime::Handle;
use crate::session::explain::{Clause, Env, Fact, Formula, Path, Reader, Step, written_place};
use crate::session::subject::handle;
use crate::syntax::Span;
use crate::value::Value;

pub enum Stage<'a> {
    Guard(&'a Expr, Formula<'a>),
    /// A statement in a function that waits, or may.
    Wait(FnId, &'a Expr),
}

pub struct Approach<'a> {
    pub stages: Vec<Stage<'a>>,
    /// What is known at the site.
    pub env: Env<'a>,
    /// What is known as the handler begins.
    pub start: Env<'a>,
    pub outermost_loop: Option<Span>,
    /// The keys that the handler writes on the way, whose present values therefore say nothing.
    written: FxHashSet<Fact>,
}

impl<'a> Approach<'a> {
    /// `subject` is the entity on which the site is wanted to act. `None` if a call cannot be followed.
    pub fn to(
        reader: &mut Reader<'a, '_>,
        env: Env<'a>,
        site: &Site<'a>,
        subject: Option<Handle>,
    ) -> Option<Self> {
        let mut approach = Self {
            stages: vec![],
            start: env.clone(),
            env,
            outermost_loop: None,
            written: FxHashSet::default(),
        };
        let code = reader.level.code();
        for &(call, callee) in &site.calls {
            approach.walk(reader, call, subject)?;
            let env = &approach.env;
            let this = match &call.kind {
                ExprKind::Call { receiver, .. } | ExprKind::Method { receiver, .. } => {
                    reader.entity(env, receiver)
                }
                _ => Some(env.this),
            };
            // The receiver may be another by then, so a placed one is taken from the analysis.
            let placed = code.placed_id(callee.this).map(|id| reader.world.placed(id));
            let class = reader.schema().functions[callee.function].class;
            let fits = |&entity: &Handle| {
                let (world, program) = (&reader.world, &reader.level.program);
                world.exists(entity) && program.is_subclass(world.class_of(program, entity), class)
            };
            let this = placed.or(this).or(subject).filter(fits)?;
            approach.env = reader.enter(env, call, callee.function, this);
        }
        approach.walk(reader, site.code, subject)?;
        Some(approach)
    }

    fn walk(
        &mut self,
        reader: &mut Reader<'a, '_>,
        end: &'a Expr,
        subject: Option<Handle>,
    ) -> Option<()> {
        let code = &reader.body(self.env.function).code;
        for step in Path::to(code, &|code| std::ptr::eq(code, end))?.steps {
            match step {
                Step::Guard(clause) => self.guard(reader, clause),
                Step::After(statement) => self.pass(reader, statement),
                Step::Loop(code) => {
                    self.outermost_loop.get_or_insert(code.span);
                    self.enter_loop(reader, code, subject);
                }
            }
        }
        Some(())
    }

    fn guard(&mut self, reader: &mut Reader<'a, '_>, Clause { test, wanted }: Clause<'a>) {
        let formula = self.formula(reader, test, wanted);
        self.stages.push(Stage::Guard(test, formula));
        if wanted {
            self.env = reader.inside(&self.env, test);
        }
    }

    /// What it takes for a condition to be `wanted` at this point.
    pub fn formula(
        &self,
        reader: &mut Reader<'a, '_>,
        test: &'a Expr,
        wanted: bool,
    ) -> Formula<'a> {
        let mut formula = reader.formula(&self.env, test, wanted);
        formula.each_atom(&mut |atom| {
            if self.is_stale(reader, &atom.env, atom.test) {
                (atom.is_met, atom.is_stale) = (None, true);
            }
        });
        formula
    }

    pub fn is_stale(&self, reader: &mut Reader<'a, '_>, env: &Env<'a>, code: &'a Expr) -> bool {
        !self.written.is_empty()
            && reader.facts(env, code).iter().any(|fact| self.written.contains(fact))
    }

    fn pass(&mut self, reader: &mut Reader<'a, '_>, statement: &'a Expr) {
        let mut waits = false;
        statement.walk(&mut |part| {
            waits |= matches!(part.kind, ExprKind::Wait(_) | ExprKind::WaitUntil { .. });
            if let Some((entity, key)) =
                written_place(part).and_then(|place| reader.key(&self.env, place))
            {
                self.written.insert(Fact::Key(entity, key));
            }
        });
        if waits {
            self.stages.push(Stage::Wait(self.env.function, statement));
        }
        match &statement.kind {
            ExprKind::Let { local, value } => self.env = reader.bind(&self.env, *local, value),
            ExprKind::WaitUntil { condition, within: None } => {
                self.guard(reader, Clause { test: condition, wanted: true });
            }
            _ => {}
        }
    }

    /// Takes the turn whose item is the subject, if there is one.
    fn enter_loop(&mut self, reader: &mut Reader<'a, '_>, code: &'a Expr, subject: Option<Handle>) {
        let ExprKind::ForEach { item, over, .. } = &code.kind else { return };
        let is_subject = |turn: &Env| {
            let value = turn.binding(*item).and_then(|binding| binding.value.as_ref());
            matches!(value, Some(Value::Entity(entity)) if Some(handle(entity)) == subject)
        };
        let turn = reader.turns(&self.env, code).into_iter().flatten().find(is_subject);
        self.env =
            turn.unwrap_or_else(|| self.env.with(*item, None, Some((over, self.env.clone()))));
    }
}
