//! Checks statements and expressions, and rewrites them into the typed tree.

mod assign;
mod build;
mod builtin;
mod call;
mod chain;
mod control;
mod convert;
mod each;
mod fire;
mod fold;
mod frame;
mod guard;
mod leave;
mod literal;
mod member;
mod membership;
mod method;
mod name;
mod namesakes;
mod narrow;
mod operator;
mod output;
mod part;
mod path;
mod row;
mod state;
mod stmt;
mod wire;

pub(super) use builtin::function_names;
pub(super) use frame::{Frame, Role};
pub(super) use guard::Guards;
pub(super) use member::part_names;
pub(super) use method::method_names;
pub(super) use part::OUTER;
pub(super) use row::Sequence;

use super::Env;
use super::tree::{Expr, ExprKind};
use crate::program::StateId;
use crate::syntax::{Diagnostic, Span, ast, deeper};
use crate::value::{ClassId, TypeId, Value};

/// Checks one function, or one constant expression. It knows no declaration's syntax.
pub(super) struct BodyChecker<'e> {
    pub env: &'e mut Env,
    pub frame: Frame,
}

impl<'e> BodyChecker<'e> {
    pub fn new(env: &'e mut Env, frame: Frame) -> Self {
        Self { env, frame }
    }

    /// For a function that is written in a class or state, and is named after it.
    pub fn member(
        env: &'e mut Env,
        class: ClassId,
        state: Option<StateId>,
        role: Role,
        name: &str,
    ) -> Self {
        let owner = env.class_label(class);
        let name = match state {
            Some(state) => format!("{owner}.{}.{name}", env.schema.states[state].path),
            None => format!("{owner}.{name}"),
        };
        Self::new(env, Frame::new(class, state, role, name))
    }

    /// For what has no `self`, but may name the constants of a class.
    pub fn constant(env: &'e mut Env, class: ClassId, name: &str) -> Self {
        Self::member(env, class, None, Role::Constant, name)
    }

    /// Records an error, and gives an expression to stand in for what was wrong.
    fn report(&mut self, error: Diagnostic) -> Expr {
        let stand_in = Expr::error(error.span);
        self.env.report.add(error);
        stand_in
    }

    pub fn fail(&mut self, code: &'static str, at: Span, message: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(code, at, message))
    }

    pub fn fail_with_hint(
        &mut self,
        code: &'static str,
        at: Span,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Expr {
        self.report(Diagnostic::error(code, at, message).hint(hint))
    }

    /// Checks an expression, which may give no value. The hint is the type that is wanted: it
    /// gives a meaning to `none`, `[]` and `Locked`, but nothing is converted to it.
    pub(super) fn expr(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Expr {
        deeper(|| self.expr_by_kind(expr, hint))
    }

    fn expr_by_kind(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Expr {
        use ast::ExprKind::*;
        let at = expr.span;
        match &expr.kind {
            None => self.none(hint, at),
            Bool(value) => Expr::bool(*value, at),
            Int(value) => Expr::int(*value, at),
            Float(value) => Expr::constant(Value::Float(*value), TypeId::FLOAT, at),
            Time { amount, unit } => self.time(amount, *unit, at),
            Text(bytes) => Expr::text(bytes, at),
            Interpolated(parts) => self.interpolated(parts, at),
            Name(text) => self.name(&ast::Name { text: text.clone(), span: at }, hint),
            EntityId(id) => self.by_id(*id, at),
            Super(args) => self.super_call(args.as_deref(), at),
            FlagRef(name) => self.flag_ref(name, at),
            Vector(axes) => self.vector(axes.as_slice(), at),
            List(items) => self.list(items, hint, at),
            Map(pairs) => self.map(pairs, hint, at),
            Struct { name, fields } => self.struct_literal(name, fields, at),
            Spawn { class, fields } => self.spawn(class, fields, at),
            Lambda { .. } => {
                let message = "a lambda may only be passed straight to a built-in";
                let hint =
                    "`filter`, `map`, `sort_by`, `any`, `all`, `count` and `nearest` take one";
                self.fail_with_hint("misplaced", at, message, hint)
            }
            Range { .. } => self.fail(
                "misplaced",
                at,
                "a range belongs after `in`, in `random` or in a `match` arm",
            ),
            Unary { op, operand } => self.unary(*op, operand, hint, at),
            Binary { op, left, right } => self.binary(*op, left, right, hint, at),
            Member { .. } | Method { .. } | Index { .. } => {
                self.path(expr, hint).unwrap_or_else(|| self.chain(expr))
            }
            Call { name, args } => self.call(call::Call { name, args, span: at }),
            Is { value, class } => self.is(value, class, at),
            As { value, ty } => self.cast(value, ty, at),
            In { value, among } => self.in_operator(value, among, at),
            If { .. } | Match { .. } => self.branching(expr, control::Want::Value(hint)),
            Error => Expr::error(at),
        }
    }

    /// Checks an expression that must give a value.
    pub(super) fn value(&mut self, expr: &ast::Expr, hint: Option<TypeId>) -> Expr {
        let value = self.expr(expr, hint);
        if value.ty != TypeId::VOID {
            return value;
        }
        let hint = match expr.kind {
            ast::ExprKind::If { otherwise: None, .. } => "an `if` needs an `else` to have a value",
            ast::ExprKind::If { .. } | ast::ExprKind::Match { .. } => {
                "every branch must end in one"
            }
            _ => "a `fn` gives one only if it has a result, as in `-> int`",
        };
        self.fail_with_hint("type-mismatch", expr.span, "this gives no value", hint)
    }

    /// Checks an expression, and converts it to a type.
    pub(super) fn typed(&mut self, expr: &ast::Expr, ty: TypeId) -> Expr {
        let value = self.value(expr, Some(ty));
        self.coerce(value, ty)
    }

    pub(super) fn typed_or_inferred(&mut self, expr: &ast::Expr, ty: Option<TypeId>) -> Expr {
        match ty {
            Some(ty) => self.typed(expr, ty),
            None => self.value(expr, None),
        }
    }

    /// A condition that is tested apart from the code around it.
    pub(super) fn guard(&mut self, condition: &ast::Expr) -> Expr {
        self.inline(|checker| checker.typed(condition, TypeId::BOOL))
    }

    pub(super) fn constant_value(&mut self, expr: &ast::Expr, ty: TypeId) -> Option<Value> {
        let value = self.typed(expr, ty);
        self.require_constant(value)
    }

    pub(super) fn constant_int(&mut self, expr: &ast::Expr) -> Option<i64> {
        self.constant_value(expr, TypeId::INT)?.as_int()
    }

    pub(super) fn require_constant(&mut self, value: Expr) -> Option<Value> {
        match value.kind {
            ExprKind::Const(value) => return Some(value),
            _ if value.has_error() => {}
            _ => _ = self.fail("bad-constant", value.span, "this must be a constant"),
        }
        None
    }
}
