//! The keys on which the value of an expression depends.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::lint::Level;
use crate::program::{Builtin, FnId, KeyId, MethodId};

/// An expression that is larger than this, with all that it calls, is not looked into.
const MOST_PARTS: usize = 400;

pub struct Reads<'a> {
    level: Level<'a>,
    overrides: FxHashMap<MethodId, Vec<FnId>>,
    known: FxHashMap<*const Expr, Option<Rc<[KeyId]>>>,
}

impl<'a> Reads<'a> {
    pub fn new(level: Level<'a>) -> Self {
        Self { level, overrides: level.schema.overrides(), known: FxHashMap::default() }
    }

    /// `None` if it depends on more than keys: on a local, a role, a state, space or chance.
    pub fn keys(&mut self, expr: &'a Expr) -> Option<Rc<[KeyId]>> {
        if let Some(known) = self.known.get(&std::ptr::from_ref(expr)) {
            return known.clone();
        }
        let keys = self.search(expr).map(Rc::from);
        self.known.insert(expr, keys.clone());
        keys
    }

    /// The same for one that has been asked about.
    pub fn known_keys(&self, expr: &Expr) -> &[KeyId] {
        self.known.get(&std::ptr::from_ref(expr)).and_then(Option::as_deref).unwrap_or_default()
    }

    fn search(&self, whole: &'a Expr) -> Option<Vec<KeyId>> {
        let mut keys = vec![];
        let (mut pending, mut called) = (vec![(whole, true)], FxHashSet::default());
        for _ in 0..MOST_PARTS {
            let Some((expr, is_outermost)) = pending.pop() else { return Some(keys) };
            let mut callees: &[FnId] = &[];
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
                ExprKind::Key { key, .. } => keys.push(*key),
                ExprKind::Call { function, .. } => callees = std::slice::from_ref(function),
                ExprKind::Method { method, .. } => callees = self.overrides.get(method)?,
                _ => {}
            }
            let new = callees.iter().take(MOST_PARTS).filter(|&&callee| called.insert(callee));
            pending.extend(new.map(|&callee| (self.level.code(callee), false)));
            expr.each_child(&mut |child| pending.push((child, is_outermost)));
        }
        None
    }
}
