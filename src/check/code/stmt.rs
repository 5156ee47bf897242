//! Blocks and statements, and the rules on where a handler may wait or jump.

use super::assign::Assignment;
use super::call::Call;
use super::control::Want;
use super::{BodyChecker, Role};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::program::OutputId;
use crate::syntax::ast::{self, BinaryOp, Name, StmtKind};
use crate::syntax::{Diagnostic, Span, deeper};
use crate::value::{Type, TypeId, Value};

/// The ways in which a handler gives up control.
#[derive(PartialEq)]
enum Transfer {
    Wait,
    Goto,
}

impl BodyChecker<'_> {
    pub fn block(&mut self, block: &ast::Block) -> Expr {
        self.block_for(block, Want::Nothing)
    }

    /// Where a value is wanted, a last expression gives it.
    pub(super) fn block_for(&mut self, block: &ast::Block, want: Want) -> Expr {
        self.scoped(|checker| {
            let mut code = vec![];
            for (index, stmt) in block.stmts.iter().enumerate() {
                match (&stmt.kind, want) {
                    (StmtKind::Expr(last), Want::Value(hint)) if index + 1 == block.stmts.len() => {
                        return checker.expr(last, hint).after(code);
                    }
                    (StmtKind::Error, Want::Value(_)) if index + 1 == block.stmts.len() => {
                        return Expr::error(stmt.span);
                    }
                    _ => code.push(checker.stmt(stmt)),
                }
            }
            Expr::statements(code, block.span)
        })
    }

    pub fn function_block(&mut self, block: &ast::Block, name: &Name) -> Expr {
        let result = self.frame.result;
        if result == TypeId::VOID {
            return self.block(block);
        }
        let code = self.block_for(block, Want::Value(Some(result)));
        if code.ty != TypeId::VOID {
            return self.coerce(code, result).returned();
        }
        if code.diverges() || result == TypeId::ERROR || code.has_error() {
            return code;
        }
        let message =
            format!("`{}` can end without giving its `{}`", name.text, self.env.type_name(result));
        self.fail_with_hint("missing-return", name.span, message, "every path needs a `return`")
    }

    /// Code that runs if its guard holds.
    pub fn guarded(&mut self, guard: Option<Expr>, check: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let Some(guard) = guard else { return check(self) };
        self.assume(&guard, true);
        check(self).only_if(guard)
    }

    pub fn response(&mut self, response: &ast::Response, relayed: bool) -> Expr {
        match response {
            ast::Response::Block(block) => self.block(block),
            ast::Response::Wire(fire) => self.fire(fire, relayed),
        }
    }

    pub fn stmt(&mut self, stmt: &ast::Stmt) -> Expr {
        deeper(|| self.stmt_by_kind(stmt))
    }

    fn stmt_by_kind(&mut self, stmt: &ast::Stmt) -> Expr {
        let at = stmt.span;
        match &stmt.kind {
            StmtKind::Let { name, mutable, ty, value } => {
                let value = self.let_value(name, *mutable, ty.as_ref(), value.as_ref());
                let local = self.bind(name, value.ty, *mutable);
                Expr::void(ExprKind::Let { local, value: value.into() }, at)
            }
            StmtKind::Assign { place, op, value } => {
                self.assign(place, Assignment { op: *op, value, at })
            }
            StmtKind::Expr(expr) => self.expr_stmt(expr),
            StmtKind::While { condition, body } => self.scoped(|checker| {
                let condition = checker.condition(condition).into();
                Expr::void(ExprKind::While { condition, body: checker.loop_body(body) }, at)
            }),
            StmtKind::For { first, second, over, body } => {
                let names = (first, second.as_ref());
                Expr::void(self.scoped(|checker| checker.for_loop(names, over, body)), at)
            }
            StmtKind::Break => self.loop_jump(ExprKind::Break, "break", at),
            StmtKind::Continue => self.loop_jump(ExprKind::Continue, "continue", at),
            StmtKind::Return(value) => self.return_stmt(value.as_ref(), at),
            StmtKind::Print(value) => {
                let value = self.value(value, None);
                Expr::intrinsic(Intrinsic::Print, vec![self.printed(value)], TypeId::VOID, at)
            }
            StmtKind::Leave(to) => self.leave(to, at),
            StmtKind::Assert { condition, message } => self.assert(condition, message.as_ref(), at),
            StmtKind::Fire(fire) => self.fire(fire, self.frame.role == Role::Command).at(at),
            StmtKind::Emit { source, output, args } => {
                self.emit(source.as_ref(), Call { name: output, args, span: at })
            }
            StmtKind::Wire { trigger, fire } => self.wire(trigger, fire, at),
            StmtKind::Unwire { trigger, fire } => self.unwire(trigger, fire, at),
            StmtKind::Cancel(None) => Expr::intrinsic(Intrinsic::Cancel, vec![], TypeId::VOID, at),
            StmtKind::Cancel(Some(fire)) => self.cancel(fire, at),
            StmtKind::Remove(what) => {
                let (what, each) = self.entity_or_target(what);
                Expr::void(ExprKind::Remove(what.into()), at).for_each(each)
            }
            StmtKind::Goto(path) => {
                self.require_handler(Transfer::Goto, at);
                self.goto(path, at)
            }
            StmtKind::Wait(time) => {
                self.require_handler(Transfer::Wait, at);
                self.note_wait(at);
                Expr::void(ExprKind::Wait(self.typed(time, TypeId::TIME).into()), at)
            }
            StmtKind::WaitUntil { condition, within } => {
                self.require_handler(Transfer::Wait, at);
                self.note_wait(at);
                let condition = self.guard(condition);
                let within = within.as_ref().map(|within| self.typed(within, TypeId::TIME).into());
                if within.is_none() {
                    self.assume(&condition, true);
                }
                Expr::void(ExprKind::WaitUntil { condition: condition.into(), within }, at)
            }
            StmtKind::Error => Expr::void(ExprKind::Error, at),
        }
    }

    pub fn let_value(
        &mut self,
        name: &Name,
        mutable: bool,
        ty: Option<&ast::Type>,
        value: Option<&ast::Expr>,
    ) -> Expr {
        let at = name.span;
        match (ty.map(|ty| self.env.resolve_type(ty)), value) {
            (Some(ty), Some(value)) => Expr { ty, ..self.typed(value, ty) },
            (None, Some(value)) if mutable => {
                let value = self.value(value, None);
                let ty = self.env.widened(value.ty, at);
                self.coerce(value, ty)
            }
            (None, Some(value)) => self.value(value, None),
            (Some(ty), None) if mutable && !matches!(self.env.kind(ty), Type::Entity(_)) => {
                Expr::constant(self.env.first_value(ty), ty, at)
            }
            (_, None) => self.fail("missing-value", at, format!("`{}` needs a value", name.text)),
        }
    }

    fn expr_stmt(&mut self, expr: &ast::Expr) -> Expr {
        use ast::ExprKind::*;
        if matches!(expr.kind, If { .. } | Match { .. }) {
            let code = self.branching(expr, Want::Nothing);
            // What follows `if door == none { return }` knows that the door is there.
            if let ExprKind::If { branches, .. } = &code.kind {
                for (condition, _) in branches.iter().take_while(|branch| branch.1.diverges()) {
                    self.assume(condition, false);
                }
            }
            return code;
        }
        let value = self.expr(expr, Option::None);
        if value.is_error()
            || matches!(expr.kind, Call { .. } | Method { .. } | Spawn { .. } | Super(_))
            || matches!(value.kind, ExprKind::Spawn { .. })
        {
            return value.discarded();
        }
        let hint = match expr.kind {
            Binary { op: BinaryOp::Equal, .. } => "to assign, write `=`",
            _ if self.frame.role == Role::Fn => "to give it as the result, `return` it",
            _ => "assign it, or `print` it",
        };
        self.fail_with_hint("unused-value", expr.span, "this value is not used", hint).discarded()
    }

    fn assert(&mut self, condition: &ast::Expr, why: Option<&ast::Expr>, at: Span) -> Expr {
        let condition = self.typed(condition, TypeId::BOOL);
        let message = match why {
            Some(why) => {
                let parts = vec![Expr::text("assertion failed: ", at), self.value(why, None)];
                self.fold(Expr::new(ExprKind::Concat(parts), TypeId::TEXT, at))
            }
            None => Expr::text("assertion failed", at),
        };
        self.assume(&condition, true);
        let fail = Expr::void(ExprKind::Fail(message.into()), at);
        match condition.as_constant() {
            Some(Value::Bool(false)) => fail,
            _ => fail.only_if(condition.negated()).at(at),
        }
    }

    fn loop_jump(&mut self, jump: ExprKind, word: &str, at: Span) -> Expr {
        if self.frame.loops == 0 {
            self.fail("misplaced", at, format!("`{word}` belongs in a loop"));
        }
        Expr::void(jump, at)
    }

    fn return_stmt(&mut self, value: Option<&ast::Expr>, at: Span) -> Expr {
        let result = self.frame.result;
        if self.frame.is_inline
            || !matches!(self.frame.role, Role::Fn | Role::Input(_) | Role::Reaction(_))
        {
            self.fail("misplaced", at, "`return` belongs in the body of a `fn` or a handler");
            return Expr::void(ExprKind::Return(None), at);
        }
        let value = match value {
            Some(value) if result == TypeId::VOID => {
                let (message, hint) = match self.frame.role {
                    Role::Fn => {
                        ("this `fn` has no result", "to give one, state its type, as in `-> int`")
                    }
                    _ => ("a handler has no result", "keep the value in a key, or `emit` it"),
                };
                Some(self.fail_with_hint("type-mismatch", value.span, message, hint))
            }
            Some(value) => Some(self.typed(value, result)),
            None if [TypeId::VOID, TypeId::ERROR].contains(&result) => None,
            None => {
                let message = format!("this `return` needs {}", self.env.a_type(result));
                Some(self.fail("type-mismatch", at, message))
            }
        };
        Expr::void(ExprKind::Return(value.map(Box::new)), at)
    }

    /// Reports a `wait` or a `goto` where there can be none.
    fn require_handler(&mut self, transfer: Transfer, at: Span) {
        let is_wait = transfer == Transfer::Wait;
        let (who, hint) = match self.frame.role {
            _ if self.frame.is_inline => ("a lambda or a condition", None),
            Role::Fn => ("a `fn`", Some("make it an input, and `fire` it")),
            Role::Reaction(Some(OutputId::ON_TICK)) if is_wait => {
                ("`OnTick`", Some("use `every`, or `fire` an input that waits"))
            }
            Role::Reaction(Some(OutputId::ON_EXIT)) => ("`OnExit`", None),
            Role::Reaction(Some(OutputId::ON_REMOVE)) => ("`OnRemove`", None),
            Role::Input(_) | Role::Reaction(_) => return,
            Role::Command => ("a command", is_wait.then_some("`tick` and `until` let time pass")),
            Role::Constant | Role::Setting { .. } | Role::Expression | Role::Wire => {
                ("an expression", None)
            }
        };
        let word = if is_wait { "wait" } else { "goto" };
        let error = Diagnostic::error("misplaced", at, format!("{who} cannot `{word}`"));
        self.report(error.maybe_hint(hint));
    }
}
