//! Short ways to make and to look at typed expressions.

use crate::check::tree::{ALL_AXES, Expr, ExprKind, Intrinsic, LocalId};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::{TypeId, Value};

impl Expr {
    pub(in crate::check) fn new(kind: ExprKind, ty: TypeId, span: Span) -> Self {
        Self { kind, ty, span }
    }

    pub(in crate::check) fn void(kind: ExprKind, span: Span) -> Self {
        Self::new(kind, TypeId::VOID, span)
    }

    pub(in crate::check) fn error(span: Span) -> Self {
        Self::new(ExprKind::Error, TypeId::ERROR, span)
    }

    pub(in crate::check) fn nothing(span: Span) -> Self {
        Self::statements(vec![], span)
    }

    pub(in crate::check) fn statements(code: Vec<Self>, span: Span) -> Self {
        Self::void(ExprKind::Block(code), span)
    }

    pub(in crate::check) fn constant(value: Value, ty: TypeId, span: Span) -> Self {
        Self::new(ExprKind::Const(value), ty, span)
    }

    pub(in crate::check) fn bool(value: bool, span: Span) -> Self {
        Self::constant(Value::Bool(value), TypeId::BOOL, span)
    }

    pub(super) fn int(value: i64, span: Span) -> Self {
        Self::constant(Value::Int(value), TypeId::INT, span)
    }

    pub(super) fn text(bytes: impl AsRef<[u8]>, span: Span) -> Self {
        Self::constant(Value::Text(bytes.as_ref().into()), TypeId::TEXT, span)
    }

    pub(super) fn intrinsic(op: Intrinsic, args: Vec<Self>, ty: TypeId, span: Span) -> Self {
        Self::new(ExprKind::Intrinsic { op, args }, ty, span)
    }

    /// This value, once some statements have run.
    pub(super) fn after(self, mut code: Vec<Self>) -> Self {
        if code.is_empty() {
            return self;
        }
        let (ty, span) = (self.ty, self.span);
        code.push(self);
        Self::new(ExprKind::Block(code), ty, span)
    }

    pub(super) fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// Wraps this in a node of its own span.
    pub(super) fn wrapped(self, wrap: impl FnOnce(Box<Self>) -> ExprKind, ty: TypeId) -> Self {
        let span = self.span;
        Self::new(wrap(self.into()), ty, span)
    }

    pub fn returned(self) -> Self {
        self.wrapped(|value| ExprKind::Return(Some(value)), TypeId::VOID)
    }

    pub(in crate::check) fn negated(self) -> Self {
        self.wrapped(|operand| ExprKind::Unary { op: UnaryOp::Not, operand }, TypeId::BOOL)
    }

    pub(super) fn has_value(self) -> Self {
        self.wrapped(ExprKind::HasValue, TypeId::BOOL)
    }

    pub(super) fn field(self, offset: u16, ty: TypeId) -> Self {
        self.wrapped(|base| ExprKind::Field { base, offset }, ty)
    }

    pub(in crate::check) fn combined(self, op: BinaryOp, right: Self, ty: TypeId) -> Self {
        self.wrapped(|left| ExprKind::Binary { op, left, right: right.into() }, ty)
    }

    pub(in crate::check) fn assigned(self, value: Self) -> Self {
        self.updated(None, value)
    }

    pub(super) fn updated(self, op: Option<BinaryOp>, value: Self) -> Self {
        let assign = |place| ExprKind::Assign { place, op, axes: ALL_AXES, value: value.into() };
        self.wrapped(assign, TypeId::VOID)
    }

    pub(in crate::check) fn only_if(self, condition: Self) -> Self {
        let span = condition.span;
        Self::void(ExprKind::If { branches: vec![(condition, self)], otherwise: None }, span)
    }

    /// This if a condition holds, and otherwise another value of the same type.
    pub(super) fn if_else(self, condition: Self, otherwise: Self) -> Self {
        let (ty, span) = (self.ty, self.span);
        let otherwise = Some(otherwise.into());
        Self::new(ExprKind::If { branches: vec![(condition, self)], otherwise }, ty, span)
    }

    /// The same code as a statement.
    pub(super) fn discarded(self) -> Self {
        let span = self.span;
        if self.ty == TypeId::VOID { self } else { Self::statements(vec![self], span) }
    }

    pub(super) fn is_error(&self) -> bool {
        self.ty == TypeId::ERROR
    }

    pub(in crate::check) fn has_error(&self) -> bool {
        self.contains(|expr| expr.is_error() || matches!(expr.kind, ExprKind::Error))
    }

    pub fn contains(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |expr| found |= test(expr));
        found
    }

    /// The expression inside any conversions.
    pub fn bare(&self) -> &Self {
        let mut expr = self;
        while let ExprKind::Convert(inner) = &expr.kind {
            expr = inner;
        }
        expr
    }

    pub fn as_constant(&self) -> Option<&Value> {
        if let ExprKind::Const(value) = &self.kind { Some(value) } else { None }
    }

    /// The local of which this place is a part, if it is not part of a key.
    pub(in crate::check) fn root_local(&self) -> Option<LocalId> {
        if let ExprKind::Local(local) = self.root().kind { Some(local) } else { None }
    }

    /// The local, key or flag of which this place is a part.
    pub fn root(&self) -> &Self {
        let mut place = self;
        while let ExprKind::Field { base, .. } | ExprKind::Index { base, .. } = &place.kind {
            place = base;
        }
        place
    }

    /// Whether the code after this is never reached from it.
    pub fn diverges(&self) -> bool {
        use ExprKind::*;
        match &self.kind {
            Return(_) | Break | Continue | Goto(_) | Fail(_) => true,
            Block(code) => code.iter().any(Self::diverges),
            If { branches, otherwise: Some(otherwise) } => {
                // In this order, a long chain of `??` is not walked.
                branches.iter().all(|branch| branch.1.diverges()) && otherwise.diverges()
            }
            While { condition, body } => {
                condition.as_constant() == Some(&Value::Bool(true)) && !body.breaks()
            }
            _ => false,
        }
    }

    /// Whether this holds a `break` of the loop around it.
    fn breaks(&self) -> bool {
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            match expr.kind {
                ExprKind::Break => return true,
                ExprKind::While { .. } | ExprKind::ForRange { .. } | ExprKind::ForEach { .. } => {}
                _ => expr.each_child(&mut |child| pending.push(child)),
            }
        }
        false
    }
}
