//! The places in a level's code that could bring something about, and what stands before each.

use crate::check::tree::{Body, Expr, ExprKind, LocalId};
use crate::id::enumerate;
use crate::program::{FnId, FnKind, Intrinsic, Schema};
use crate::session::explain::Clause;
use crate::syntax::deeper;

/// A fire, an emit, a write, a `goto`, a call, a removal or a listener.
pub struct Site<'a> {
    pub function: FnId,
    pub code: &'a Expr,
    /// What must hold for it to be reached, the outermost first.
    pub guards: Vec<Clause<'a>>,
}

/// Those of every function that the source declares.
pub fn all<'a>(schema: &Schema, bodies: &'a [Body]) -> Vec<Site<'a>> {
    let mut walk = Walk { function: FnId::default(), guards: vec![], sites: vec![] };
    for (function, body) in enumerate::<FnId, _>(bodies) {
        if !matches!(schema.functions[function].kind, FnKind::Command | FnKind::Condition) {
            walk.function = function;
            walk.visit(&body.code);
        }
    }
    walk.sites
}

/// Only the innermost guards are kept, or a long `else if` would cost its square.
const MOST_GUARDS: usize = 16;

struct Walk<'a> {
    function: FnId,
    guards: Vec<Clause<'a>>,
    sites: Vec<Site<'a>>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, code: &'a Expr) {
        let outer = self.guards.len();
        if is_site(code) {
            let guards = self.guards[outer.saturating_sub(MOST_GUARDS)..].to_vec();
            self.sites.push(Site { function: self.function, code, guards });
        }
        deeper(|| self.visit_parts(code));
        self.guards.truncate(outer);
    }

    fn visit_parts(&mut self, code: &'a Expr) {
        match &code.kind {
            ExprKind::If { branches, otherwise } => {
                for (test, body) in branches {
                    self.visit_guarded(test, body);
                    self.guards.push(Clause { test, wanted: false });
                }
                otherwise.iter().for_each(|body| self.visit(body));
            }
            ExprKind::When { condition, body } | ExprKind::While { condition, body } => {
                self.visit_guarded(condition, body);
            }
            ExprKind::Block(all) => {
                for step in all {
                    self.visit(step);
                    // After `if locked { return }` the rest runs only if it is not locked.
                    if let ExprKind::If { branches, .. } = &step.kind {
                        let exits = branches.iter().take_while(|branch| branch.1.diverges());
                        self.guards.extend(exits.map(|(test, _)| Clause { test, wanted: false }));
                    }
                }
            }
            _ => code.each_child(&mut |child| self.visit(child)),
        }
    }

    fn visit_guarded(&mut self, test: &'a Expr, body: &'a Expr) {
        self.visit(test);
        self.guards.push(Clause { test, wanted: true });
        self.visit(body);
        self.guards.pop();
    }
}

fn is_site(code: &Expr) -> bool {
    use ExprKind::*;
    match &code.kind {
        Assign { place, .. } => !matches!(place.root().kind, Local(_)),
        Intrinsic { op, .. } => *op == self::Intrinsic::Change || op.edits_place(),
        Fire(_)
        | Emit { .. }
        | Goto(_)
        | Remove(_)
        | Listen { .. }
        | Call { .. }
        | Method { .. } => true,
        _ => false,
    }
}

/// What a local that never changes was bound to. For a loop's item, that is what it walks.
pub fn definition(body: &Body, wanted: LocalId) -> Option<&Expr> {
    let mut found = None;
    body.code.walk(&mut |part| match &part.kind {
        ExprKind::Let { local, value }
        | ExprKind::Bind { local, value }
        | ExprKind::ForEach { item: local, over: value, .. }
            if *local == wanted =>
        {
            found = Some(&**value);
        }
        _ => {}
    });
    found.filter(|_| !body.locals[wanted].mutable)
}
