//! What a function does besides giving a result, through all that it calls.

use rustc_hash::FxHashMap;

use super::names::{ConstValue, without_number};
use super::tree::{Expr, ExprKind};
use super::{Env, last_word};
use crate::program::{FnId, FnKind, MethodId};
use crate::syntax::{Diagnostic, Span};
use crate::value::TypeId;

/// A method stands for all its overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Function(FnId),
    Method(MethodId),
}

/// A place that changes the level, with words that finish "this ...".
#[derive(Clone, Copy, Debug)]
pub(super) struct Effect(Span, &'static str);

impl Env {
    pub fn callee(&self, expr: &Expr) -> Option<Callee> {
        match expr.kind {
            ExprKind::Call { function, .. } => Some(Callee::Function(function)),
            ExprKind::Method { method, .. } => Some(Callee::Method(method)),
            ExprKind::Host { host, .. } => self.schema.hosts[host].default.map(Callee::Function),
            _ => None,
        }
    }

    /// For each `fn` that holds or calls an expression for which `find` gives something, that.
    pub fn through_calls<T: Copy>(
        &self,
        find: impl Fn(&Expr) -> Option<T>,
    ) -> FxHashMap<Callee, T> {
        let mut callers: FxHashMap<Callee, Vec<Callee>> = FxHashMap::default();
        for &(method, function) in self.schema.classes.iter().flat_map(|class| &class.methods) {
            callers.entry(Callee::Function(function)).or_default().push(Callee::Method(method));
        }
        let mut pending = vec![];
        for (id, body) in crate::id::enumerate::<FnId, _>(&self.bodies) {
            if self.schema.functions[id].kind != FnKind::Plain {
                continue;
            }
            let mut found = None;
            body.code.walk(&mut |expr| {
                found = found.or_else(|| find(expr));
                if let Some(callee) = self.callee(expr) {
                    callers.entry(callee).or_default().push(Callee::Function(id));
                }
            });
            pending.extend(found.map(|found| (Callee::Function(id), found)));
        }
        let mut reached: FxHashMap<Callee, T> = pending.iter().copied().collect();
        while let Some((callee, found)) = pending.pop() {
            for caller in callers.remove(&callee).unwrap_or_default() {
                reached.entry(caller).or_insert_with(|| {
                    pending.push((caller, found));
                    found
                });
            }
        }
        reached
    }

    /// Reports each condition and constant, among the new bodies, that would change something.
    pub fn require_purity(&mut self) {
        if !self.is_command() {
            self.names.effects = self.through_calls(own_effect);
        }
        let mut found = vec![];
        for (function, body) in
            self.schema.functions[self.first_function..].iter().zip(&self.bodies)
        {
            if function.kind == FnKind::Condition {
                found.extend(self.impurity(&body.code, "a condition"));
            }
            body.code.walk(&mut |expr| match &expr.kind {
                ExprKind::When { condition, .. } | ExprKind::WaitUntil { condition, .. } => {
                    found.extend(self.impurity(condition, "a condition"));
                }
                ExprKind::Nearest { filter: Some((_, filter)), .. } => {
                    found.extend(self.impurity(filter, "the filter of `nearest`"));
                }
                _ => {}
            });
        }
        if !self.is_command() {
            let computed = self.computed_constants().map(|id| &self.bodies[id.index()].code);
            found.extend(computed.filter_map(|code| self.impurity(code, "a `const`")));
        }
        self.report.extend(found);
    }

    pub fn impurity(&self, code: &Expr, what: &str) -> Option<Diagnostic> {
        let mut first = None;
        code.walk(&mut |expr| {
            let called = || self.names.effects.get(&self.callee(expr)?).copied();
            first = first.or_else(|| Some((expr, own_effect(expr).or_else(called)?)));
        });
        let (expr, Effect(cause, does)) = first?;
        let callee = self.callee(expr).filter(|_| expr.span != cause);
        let subject =
            callee.map_or("this".into(), |callee| format!("`{}`", self.callee_name(callee)));
        let message = format!("{what} must be pure, but {subject} {does}");
        let error = Diagnostic::error("impure", expr.span, message)
            .hint("do that in a handler, keep the outcome in a key, and read the key here");
        Some(error.maybe_note(callee.and(Some(cause)), "it does so here"))
    }

    fn computed_constants(&self) -> impl Iterator<Item = FnId> {
        self.names.consts.iter().filter_map(|constant| match constant.meaning {
            Some((_, ConstValue::Computed(function))) => Some(function),
            _ => None,
        })
    }

    fn callee_name(&self, callee: Callee) -> &str {
        let function = match callee {
            Callee::Function(function) => function,
            Callee::Method(method) => self.names.methods[method.index()],
        };
        let path = &self.schema.functions[function].name;
        without_number(last_word(path))
    }
}

fn own_effect(expr: &Expr) -> Option<Effect> {
    use super::tree::Intrinsic as Op;
    use ExprKind::*;
    let does = match &expr.kind {
        Assign { place, .. } if place.root_local().is_none() => "changes a key",
        Intrinsic { op, args } => match op {
            op if op.edits_place() && args[0].root_local().is_none() => "changes a key",
            Op::Change | Op::Ignore => "changes an entity",
            Op::RandomInt | Op::RandomFloat | Op::Chance => "draws by chance",
            Op::Print => "prints",
            Op::Cancel => "cancels fires",
            Op::Reenter => "loads the level afresh",
            op if op.has_effect() => "changes the level",
            _ => return None,
        },
        // One with a result is taken for a question to the game.
        Host { .. } if expr.ty == TypeId::VOID => "calls the host",
        Fire(_) | Super { .. } => "fires",
        Emit { .. } => "emits",
        Spawn { .. } => "spawns an entity",
        Remove(_) => "removes an entity",
        Goto(_) => "changes state",
        Wait(_) | WaitUntil { .. } => "waits",
        Wire(_) | Unwire(_) => "changes the wiring",
        Assign { .. } | Host { .. } | Call { .. } | Method { .. } | Nearest { .. } => return None,
        // No condition can reach these: each is the body of a function that nothing calls.
        Every { .. } | When { .. } | Listen { .. } | SpendWire => return None,
        Error | Const(_) | Local(_) | This | Caller | Activator | Now | Placed(_) | ById(_)
        | FlagRef(_) | FlagValue(_) | Compose(_) | List(_) | Map(_) | Concat(_) | Convert(_)
        | HasValue(_) | Block(_) | Break | Continue | Return(_) | Fail(_) => return None,
        Key { .. } | Field { .. } | Index { .. } | Unary { .. } | Binary { .. } => return None,
        Bind { .. } | Is { .. } | InState { .. } | Let { .. } | If { .. } => return None,
        While { .. } | ForRange { .. } | ForEach { .. } => return None,
    };
    Some(Effect(expr.span, does))
}
