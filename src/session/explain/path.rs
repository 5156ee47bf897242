//! The way from the start of a function to one piece of its code.

use super::Clause;
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::deeper;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// A condition that must come out so.
    Guard(Clause<'a>),
    /// A statement that runs first.
    After(&'a Expr),
    /// A loop that the code stands in.
    Loop(&'a Expr),
}

pub struct Path<'a> {
    pub steps: Vec<Step<'a>>,
    pub end: &'a Expr,
}

impl<'a> Path<'a> {
    /// To the first code that fits.
    pub fn to(code: &'a Expr, fits: &dyn Fn(&Expr) -> bool) -> Option<Self> {
        let mut search = Search { fits, steps: vec![] };
        let end = search.visit(code)?;
        Some(Self { steps: search.steps, end })
    }
}

struct Search<'a, 'f> {
    fits: &'f dyn Fn(&Expr) -> bool,
    steps: Vec<Step<'a>>,
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, code: &'a Expr) -> Option<&'a Expr> {
        if (self.fits)(code) {
            return Some(code);
        }
        let outer = self.steps.len();
        let found = deeper(|| self.visit_parts(code));
        if found.is_none() {
            self.steps.truncate(outer);
        }
        found
    }

    fn visit_parts(&mut self, code: &'a Expr) -> Option<&'a Expr> {
        match &code.kind {
            ExprKind::If { branches, otherwise } => {
                for (test, body) in branches {
                    if let Some(found) = self.visit_guarded(test, body) {
                        return Some(found);
                    }
                    self.guard(test, false);
                }
                self.visit(otherwise.as_ref()?)
            }
            ExprKind::When { condition, body } => self.visit_guarded(condition, body),
            ExprKind::While { condition, body } => {
                self.steps.push(Step::Loop(code));
                self.visit_guarded(condition, body)
            }
            ExprKind::ForEach { .. } | ExprKind::ForRange { .. } => {
                self.steps.push(Step::Loop(code));
                self.visit_children(code)
            }
            ExprKind::Block(all) => all.iter().find_map(|step| {
                let found = self.visit(step);
                if found.is_none() {
                    self.pass(step);
                }
                found
            }),
            _ => self.visit_children(code),
        }
    }

    fn visit_children(&mut self, code: &'a Expr) -> Option<&'a Expr> {
        let mut found = None;
        code.each_child(&mut |child| found = found.or_else(|| self.visit(child)));
        found
    }

    fn visit_guarded(&mut self, test: &'a Expr, body: &'a Expr) -> Option<&'a Expr> {
        self.visit(test).or_else(|| {
            self.guard(test, true);
            let found = self.visit(body);
            if found.is_none() {
                self.steps.pop();
            }
            found
        })
    }

    /// After `if locked { return }` the rest runs only if it is not locked.
    fn pass(&mut self, statement: &'a Expr) {
        if let ExprKind::If { branches, otherwise } = &statement.kind {
            let exits = branches.iter().take_while(|branch| branch.1.diverges()).count();
            for (test, _) in &branches[..exits] {
                self.guard(test, false);
            }
            if let ([(test, _)], Some(otherwise)) = (&branches[exits..], otherwise)
                && otherwise.diverges()
            {
                self.guard(test, true);
            }
            // What an exit does never comes before the rest.
            if exits == branches.len() && otherwise.is_none() {
                return;
            }
        }
        self.steps.push(Step::After(statement));
    }

    fn guard(&mut self, test: &'a Expr, wanted: bool) {
        self.steps.push(Step::Guard(Clause { test, wanted }));
    }
}
