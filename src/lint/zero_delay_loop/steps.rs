//! What one function does before it first waits, and under which conditions.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::lint::Level;
use crate::program::{Builtin, FnId, KeyId};
use crate::syntax::deeper;
use crate::value::Value;

/// A condition that reads more than this, through all that it calls, is taken to be unsteady.
const CONDITION_SIZE: usize = 400;

/// The keys that the conditions before a step read. `None` if they depend on more than keys.
pub type Tested = Option<Rc<[KeyId]>>;

#[derive(Default)]
pub struct Effects<'a> {
    /// Each fire, emit and call.
    pub steps: Vec<(&'a Expr, Tested)>,
    pub written: Vec<KeyId>,
    /// The `key` argument of each `change`.
    pub changed: Vec<&'a Expr>,
    pub removes_itself: bool,
    pub removes_others: bool,
}

pub struct Reader<'a, 'r> {
    pub level: Level<'a>,
    /// The functions that a call may run.
    pub callees: &'r dyn Fn(&Expr) -> Vec<FnId>,
}

impl<'a> Reader<'a, '_> {
    pub fn effects(&self, function: FnId) -> Effects<'a> {
        let mut effects = Effects::default();
        self.visit(self.level.code(function), &mut Some(Rc::from([])), &mut effects);
        effects
    }

    /// Leaves in `tested` what holds for the code that follows.
    fn visit(&self, expr: &'a Expr, tested: &mut Tested, effects: &mut Effects<'a>) {
        deeper(|| match &expr.kind {
            ExprKind::If { branches, otherwise } => {
                let mut chosen = tested.clone();
                let branches = branches.iter().map(|(test, body)| (Some(test), body));
                for (condition, body) in
                    branches.chain(otherwise.iter().map(|body| (None, &**body)))
                {
                    if let Some(condition) = condition {
                        self.visit(condition, &mut None, effects);
                        chosen = self.with_reads(&chosen, condition);
                    }
                    self.visit(body, &mut chosen.clone(), effects);
                    if tested.is_some() && body.contains(leaves) {
                        *tested = chosen.clone().filter(|_| body.diverges());
                    }
                }
            }
            ExprKind::While { .. } | ExprKind::ForEach { .. } | ExprKind::ForRange { .. } => {
                expr.each_child(&mut |child| self.visit(child, &mut None, effects));
                *tested = tested.take().filter(|_| !expr.contains(leaves));
            }
            _ => {
                expr.each_child(&mut |child| self.visit(child, tested, effects));
                self.note(expr, tested, effects);
                *tested = tested.take().filter(|_| !leaves(expr));
            }
        });
    }

    fn note(&self, expr: &'a Expr, tested: &Tested, effects: &mut Effects<'a>) {
        use ExprKind::*;
        let changed = match &expr.kind {
            Fire(_) | Emit { .. } | Call { .. } | Method { .. } | Super { .. } => {
                return effects.steps.push((expr, tested.clone()));
            }
            Remove(what) if matches!(what.bare().kind, This) => {
                return effects.removes_itself = true;
            }
            Remove(_) | Unwire { .. } => return effects.removes_others = true,
            // It may give `find` one more match.
            Spawn { .. } => return effects.written.push(Builtin::Name.key()),
            Intrinsic { op: self::Intrinsic::Change, args } => {
                return effects.changed.push(&args[1]);
            }
            Assign { place, .. } => &**place,
            Intrinsic { op, args } if op.edits_place() => &args[0],
            _ => return,
        };
        effects.written.extend(key_of(changed.root()));
    }

    fn with_reads(&self, tested: &Tested, condition: &'a Expr) -> Tested {
        let mut keys = tested.as_deref()?.to_vec();
        let (mut pending, mut called) = (vec![(condition, true)], FxHashSet::default());
        for _ in 0..CONDITION_SIZE {
            let Some((expr, is_outermost)) = pending.pop() else {
                return (keys.len() < CONDITION_SIZE).then(|| keys.into());
            };
            match &expr.kind {
                ExprKind::Local(_) if is_outermost => return None,
                ExprKind::InState { .. }
                | ExprKind::Host { .. }
                | ExprKind::FlagValue(_)
                | ExprKind::Nearest { .. }
                | ExprKind::Caller
                | ExprKind::Activator => return None,
                ExprKind::Intrinsic { op, .. } => match op {
                    Intrinsic::Find => keys.push(Builtin::Name.key()),
                    Intrinsic::Chance | Intrinsic::RandomInt | Intrinsic::RandomFloat => {
                        return None;
                    }
                    op if op.reads_world() => return None,
                    _ => {}
                },
                _ => keys.extend(key_of(expr)),
            }
            let new_callees =
                (self.callees)(expr).into_iter().filter(|&callee| called.insert(callee));
            pending.extend(new_callees.map(|callee| (self.level.code(callee), false)));
            expr.each_child(&mut |child| pending.push((child, is_outermost)));
        }
        None
    }
}

fn key_of(expr: &Expr) -> Option<KeyId> {
    if let ExprKind::Key { key, .. } = expr.kind { Some(key) } else { None }
}

/// Whether what follows this may not run, or not at once.
fn leaves(expr: &Expr) -> bool {
    use ExprKind::*;
    match &expr.kind {
        Wait(time) => time.as_constant().and_then(Value::as_int) != Some(0),
        Return(_) | Goto(_) | Fail(_) | WaitUntil { .. } => true,
        _ => false,
    }
}
