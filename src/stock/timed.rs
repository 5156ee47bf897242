//! Rewrites code so that it can hold [readings](super::readings). Each operation on numbers first
//! asks a host function, which answers only if an operand is a reading.

use super::readings::Operation;
use crate::check::tree::{Body, Expr, ExprKind, Intrinsic, Local, LocalId};
use crate::program::{About, Host, HostId, Schema};
use crate::syntax::Span;
use crate::syntax::ast::UnaryOp;
use crate::value::{Type, TypeId};

/// What one of the new host functions is asked.
pub struct Question {
    pub operation: Operation,
    pub result: TypeId,
    pub span: Span,
}

pub type Questions = rustc_hash::FxHashMap<HostId, Question>;

pub fn rewrite(schema: &mut Schema, body: &mut Body, questions: &mut Questions) {
    Rewriter { schema, locals: &mut body.locals, questions }.rewrite(&mut body.code);
}

struct Rewriter<'a> {
    schema: &'a mut Schema,
    locals: &'a mut Vec<Local>,
    questions: &'a mut Questions,
}

fn is_number(ty: TypeId) -> bool {
    matches!(ty, TypeId::INT | TypeId::TIME | TypeId::FLOAT)
}

impl Rewriter<'_> {
    fn rewrite(&mut self, expr: &mut Expr) {
        use ExprKind::*;
        if let Assign { place, op, value, .. } = &mut expr.kind
            && let Some(op) = op.take_if(|_| is_number(place.ty))
        {
            let kind = Binary { op, left: place.clone(), right: value.clone() };
            **value = Expr { kind, ty: place.ty, span: expr.span };
        } else if matches!(expr.kind, Intrinsic { op: self::Intrinsic::Print, .. }) {
            return;
        }
        let mut has_only_numbers = true;
        expr.each_child_mut(&mut |child| {
            self.rewrite(child);
            has_only_numbers &= is_number(child.ty);
        });
        let is_arithmetic = has_only_numbers && is_number(expr.ty);
        match &mut expr.kind {
            Now => self.ask(Operation::Now, expr),
            &mut Binary { op, .. } if has_only_numbers => self.ask(Operation::Binary(op), expr),
            Unary { op: UnaryOp::Negate, .. } if is_arithmetic => self.ask(Operation::Negate, expr),
            Convert(from) if from.ty == TypeId::FLOAT && expr.ty == TypeId::INT => {
                self.ask(Operation::Truncate, expr);
            }
            &mut Intrinsic { op, .. } if is_arithmetic => self.ask(Operation::Intrinsic(op), expr),
            Fire(fire) => fire.delay.iter_mut().for_each(|delay| self.make_exact(delay)),
            // These only pass a value on.
            Convert(_) if is_number(self.schema.types.required(expr.ty)) => {}
            Compose(_) if expr.ty != TypeId::VEC3 => {}
            Intrinsic { op: self::Intrinsic::Push | self::Intrinsic::Insert, .. } => {}
            Block(_) | Let { .. } | Assign { .. } | If { .. } | Return(_) | List(_) | Map(_) => {}
            Call { .. } | Method { .. } | Super { .. } | Emit { .. } => {}
            _ => expr.each_child_mut(&mut |child| self.make_exact(child)),
        }
    }

    fn make_exact(&mut self, expr: &mut Expr) {
        if is_number(expr.ty) && !matches!(expr.kind, ExprKind::Const(_)) {
            let operand = self.local(expr.ty, expr.span);
            let binding = bind(operand.0, std::mem::replace(expr, operand.1.clone()));
            *expr = self.asking(Operation::Exact, vec![binding], vec![operand.1], expr.clone());
        }
    }

    fn ask(&mut self, operation: Operation, expr: &mut Expr) {
        let (mut bindings, mut operands) = (vec![], vec![]);
        expr.each_child_mut(&mut |child| {
            let (local, operand) = self.local(child.ty, child.span);
            bindings.push(bind(local, std::mem::replace(child, operand.clone())));
            operands.push(operand);
            self.make_exact(child);
        });
        *expr = self.asking(operation, bindings, operands, expr.clone());
    }

    /// `{ bindings; host(args) ?? otherwise }`
    fn asking(
        &mut self,
        operation: Operation,
        mut bindings: Vec<Expr>,
        args: Vec<Expr>,
        otherwise: Expr,
    ) -> Expr {
        let (ty, span, types) = (otherwise.ty, otherwise.span, &mut self.schema.types);
        let params = types.intern(Type::Tuple(args.iter().map(|arg| arg.ty).collect()));
        let result = types.intern(Type::Optional(ty));
        let (name, about) = (String::new(), About::default());
        let host =
            Host { name, params, plain_params: None, result, default: None, results: None, about };
        let host = crate::id::push(&mut self.schema.hosts, host);
        self.questions.insert(host, Question { operation, result: ty, span });

        let (local, answer) = self.local(ty, span);
        let value = Box::new(Expr { kind: ExprKind::Host { host, args }, ty: result, span });
        let test = Expr { kind: ExprKind::Bind { local, value }, ty: TypeId::BOOL, span };
        let kind =
            ExprKind::If { branches: vec![(test, answer)], otherwise: Some(otherwise.into()) };
        bindings.push(Expr { kind, ty, span });
        Expr { kind: ExprKind::Block(bindings), ty, span }
    }

    fn local(&mut self, ty: TypeId, span: Span) -> (LocalId, Expr) {
        let local = crate::id::push(self.locals, Local { name: String::new(), ty, mutable: false });
        (local, Expr { kind: ExprKind::Local(local), ty, span })
    }
}

fn bind(local: LocalId, value: Expr) -> Expr {
    Expr { span: value.span, kind: ExprKind::Let { local, value: value.into() }, ty: TypeId::VOID }
}
