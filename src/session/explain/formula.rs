//! A condition as `and`s and `or`s of plain tests, seen through calls, `if`s, `any` and `all`.

use super::facts::MOST_CALLS;
use super::{Clause, Env, Evaluator};
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::deeper;
use crate::value::Value;

/// Past this many atoms, a formula takes no call or loop apart.
const MOST_ATOMS: usize = 2000;
/// Nor does it ever take apart a `fn` that has more statements, or turns of a loop.
const MOST_STATEMENTS: usize = 100;

/// Leaves that are joined by `and`s and `or`s.
#[derive(Clone)]
pub enum AndOr<T> {
    One(T),
    All(Vec<Self>),
    Any(Vec<Self>),
}

pub type Formula<'a> = AndOr<Atom<'a>>;

#[derive(Clone)]
pub struct Atom<'a> {
    pub env: Env<'a>,
    pub test: &'a Expr,
    pub wanted: bool,
    /// `None` if only a run could tell.
    pub is_met: Option<bool>,
    /// Whether that is because the run changes what it reads.
    pub is_stale: bool,
    /// What a user is shown: itself, or the call of a library's `fn` in which it stands.
    pub shown: Clause<'a>,
}

impl<T> AndOr<T> {
    /// `None` if it depends on leaves whose truth is not known.
    pub fn truth(&self, of_leaf: &impl Fn(&T) -> Option<bool>) -> Option<bool> {
        let (parts, decisive) = match self {
            Self::One(leaf) => return of_leaf(leaf),
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        let mut result = Some(!decisive);
        for part in parts {
            match deeper(|| part.truth(of_leaf)) {
                Some(found) if found == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    pub fn each_leaf(&mut self, visit: &mut dyn FnMut(&mut T)) {
        match self {
            Self::One(leaf) => visit(leaf),
            Self::All(parts) | Self::Any(parts) => {
                for part in parts {
                    deeper(|| part.each_leaf(visit));
                }
            }
        }
    }
}

impl<'a> Formula<'a> {
    fn constant(holds: bool) -> Self {
        if holds { Self::All(vec![]) } else { Self::Any(vec![]) }
    }

    pub fn is_met(&self) -> Option<bool> {
        self.truth(&|atom| atom.is_met)
    }

    /// The atoms that make it come out as it does, if that is `is_met`.
    pub fn deciding(&self, is_met: Option<bool>) -> Vec<&Atom<'a>> {
        match self {
            _ if self.is_met() != is_met => vec![],
            Self::One(atom) => vec![atom],
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(|part| deeper(|| part.deciding(is_met))).collect()
            }
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    /// What it takes for a condition to be `wanted`.
    pub fn formula(&mut self, env: &Env<'a>, test: &'a Expr, wanted: bool) -> Formula<'a> {
        Expansion { eval: self, atoms: 0, library_call: None }.test(env, test, wanted)
    }

    /// Like [`Self::truth`], but it also takes the condition of an `if let`.
    pub fn is_met(&mut self, env: &Env<'a>, test: &'a Expr) -> Option<bool> {
        match &test.kind {
            ExprKind::Bind { value, .. } => Some(self.value(env, value)? != Value::None),
            _ => self.truth(env, test),
        }
    }
}

struct Expansion<'r, 'a, 'w> {
    eval: &'r mut Evaluator<'a, 'w>,
    atoms: usize,
    /// The outermost that is being taken apart.
    library_call: Option<Clause<'a>>,
}

/// What it takes for some statements to return the wanted value, and to end without returning.
struct Exits<'a> {
    returns: Formula<'a>,
    ends: Formula<'a>,
}

impl<'a> Expansion<'_, 'a, '_> {
    fn test(&mut self, env: &Env<'a>, test: &'a Expr, wanted: bool) -> Formula<'a> {
        deeper(|| self.take_apart(env, test, wanted)).unwrap_or_else(|| {
            self.atoms += 1;
            let is_met = self.eval.is_met(env, test).map(|truth| truth == wanted);
            let shown = self.library_call.unwrap_or(Clause { test, wanted });
            Formula::One(Atom { env: env.clone(), test, wanted, is_met, is_stale: false, shown })
        })
    }

    fn take_apart(&mut self, env: &Env<'a>, test: &'a Expr, wanted: bool) -> Option<Formula<'a>> {
        match &test.kind {
            ExprKind::Const(value) => {
                Some(Formula::constant((*value == Value::Bool(true)) == wanted))
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } => Some(self.test(env, operand, !wanted)),
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), .. } => {
                let operands = operands_of(test, *op).into_iter();
                let parts = operands.map(|part| self.test(env, part, wanted)).collect();
                let needs_all = (*op == BinaryOp::And) == wanted;
                Some(if needs_all { Formula::All(parts) } else { Formula::Any(parts) })
            }
            _ if self.atoms > MOST_ATOMS => None,
            ExprKind::Local(local) => {
                let binding = env.binding(*local).filter(|binding| binding.value.is_some())?;
                let (code, env) =
                    binding.definition.as_ref().filter(|(code, _)| code.ty == test.ty)?;
                Some(self.test(env, code, wanted))
            }
            ExprKind::Call { .. } | ExprKind::Method { .. } => {
                // A call with an effect may change what its own tests read.
                self.eval.value(env, test)?;
                let callee = self.eval.callee(env, test).filter(|env| env.depth < MOST_CALLS)?;
                let code = &self.eval.body(callee.function).code;
                let outer = self.library_call;
                if self.eval.level.code().is_library(code.span) {
                    self.library_call.get_or_insert(Clause { test, wanted });
                }
                let exits = self.statement(&callee, code, wanted);
                self.library_call = outer;
                Some(exits?.returns)
            }
            ExprKind::If { branches, otherwise } if branches.len() < MOST_STATEMENTS => {
                let mut rest = self.test(env, otherwise.as_ref()?, wanted);
                for (condition, value) in branches.iter().rev() {
                    let inside = self.eval.inside(env, condition);
                    let value = self.test(&inside, value, wanted);
                    rest = self.choice(env, condition, value, rest);
                }
                Some(rest)
            }
            ExprKind::Block(all) => self.quantifier(env, all, wanted).or_else(|| {
                let last = all.last()?;
                let [(env, only)] = &self.eval.statements(env, all)[..] else { return None };
                std::ptr::eq(*only, last).then(|| self.test(env, last, wanted))
            }),
            _ => None,
        }
    }

    fn choice(
        &mut self,
        env: &Env<'a>,
        condition: &'a Expr,
        then: Formula<'a>,
        otherwise: Formula<'a>,
    ) -> Formula<'a> {
        let mut arms = vec![];
        for (wanted, outcome) in [(true, then), (false, otherwise)] {
            if !matches!(&outcome, Formula::Any(ways) if ways.is_empty()) {
                arms.push(Formula::All(vec![self.test(env, condition, wanted), outcome]));
            }
        }
        Formula::Any(arms)
    }

    /// The checker writes `any` and `all` as a loop that overturns a first answer.
    fn quantifier(&mut self, env: &Env<'a>, code: &'a [Expr], wanted: bool) -> Option<Formula<'a>> {
        let [start, search, _] = code else { return None };
        let ExprKind::Let { local, value: first } = &start.kind else { return None };
        let ExprKind::ForEach { body, .. } = &search.kind else { return None };
        let ExprKind::If { branches, otherwise: None } = &body.kind else { return None };
        let is_made_up = self.eval.body(env.function).locals[*local].name.is_empty();
        let Some(Value::Bool(first)) = first.as_constant().filter(|_| is_made_up) else {
            return None;
        };
        let turns = self.eval.turns(env, search)?;
        if turns.is_empty() || turns.len() > MOST_ATOMS {
            return None;
        }
        let overturns = *first != wanted;
        let parts = turns.iter().map(|turn| self.test(turn, &branches[0].0, overturns)).collect();
        Some(if overturns { Formula::Any(parts) } else { Formula::All(parts) })
    }

    /// `None` unless it only binds, tests and returns.
    fn statement(&mut self, env: &Env<'a>, code: &'a Expr, wanted: bool) -> Option<Exits<'a>> {
        match &code.kind {
            ExprKind::Return(value) => {
                let returns = self.test(env, value.as_ref()?, wanted);
                Some(Exits { returns, ends: Formula::constant(false) })
            }
            ExprKind::Block(all) => {
                let steps = self.eval.statements(env, all);
                self.sequence(steps, wanted)
            }
            ExprKind::ForEach { body, .. } => {
                let turns = self.eval.turns(env, code)?;
                self.sequence(turns.into_iter().map(|turn| (turn, &**body)).collect(), wanted)
            }
            ExprKind::If { branches, otherwise } if branches.len() < MOST_STATEMENTS => {
                let otherwise = otherwise.iter().map(|body| (env.clone(), &**body)).collect();
                let mut rest = self.sequence(otherwise, wanted)?;
                for (condition, body) in branches.iter().rev() {
                    let inside = self.eval.inside(env, condition);
                    let branch = deeper(|| self.statement(&inside, body, wanted))?;
                    rest = Exits {
                        returns: self.choice(env, condition, branch.returns, rest.returns),
                        ends: self.choice(env, condition, branch.ends, rest.ends),
                    };
                }
                Some(rest)
            }
            _ => None,
        }
    }

    fn sequence(&mut self, steps: Vec<(Env<'a>, &'a Expr)>, wanted: bool) -> Option<Exits<'a>> {
        if steps.len() > MOST_STATEMENTS || self.atoms > MOST_ATOMS {
            return None;
        }
        let mut rest = Exits { returns: Formula::constant(false), ends: Formula::constant(true) };
        for (env, step) in steps.into_iter().rev() {
            let Exits { returns, ends } = deeper(|| self.statement(&env, step, wanted))?;
            let later = Formula::All(vec![ends.clone(), rest.returns]);
            rest.returns = Formula::Any(vec![returns, later]);
            rest.ends = Formula::All(vec![ends, rest.ends]);
        }
        Some(rest)
    }
}

/// Those of `a && b && c`, which may be too many for recursion.
fn operands_of(test: &Expr, wanted: BinaryOp) -> Vec<&Expr> {
    let (mut open, mut operands) = (vec![test], vec![]);
    while let Some(part) = open.pop() {
        match &part.kind {
            ExprKind::Binary { op, left, right } if *op == wanted => open.extend([&**right, left]),
            _ => operands.push(part),
        }
    }
    operands
}
