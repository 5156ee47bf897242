//! Works out an operation whose operands are constants, with the arithmetic that the VM uses.

use std::cmp::Ordering;

use tickwire_vm::sort::SharedSort;

use super::{BodyChecker, Role};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::value::arithmetic::{ArithmeticError, float, int, vector};
use crate::value::{Shape, Type, TypeId, Value, Vec3, time};

/// `None` if it is left to the run.
type Folded = Option<Result<Value, ArithmeticError>>;

fn axes(value: &Value) -> Option<Vec3> {
    match *value {
        Value::Float(value) => Some(Vec3::splat(value)),
        Value::Vec3(value) => Some(value),
        _ => None,
    }
}

impl BodyChecker<'_> {
    /// Folds one node. A fault is an error in a constant or a first value. Elsewhere it is left to
    /// the run, which may never come to it.
    pub(super) fn fold(&mut self, expr: Expr) -> Expr {
        if let ExprKind::Intrinsic { op, args } = &expr.kind
            && let Some(&Value::Float(amount)) = args.first().and_then(Expr::as_constant)
        {
            if *op == Intrinsic::Seconds {
                self.warn_of_stretching(amount, expr.span);
            } else if *op == Intrinsic::RoundTicks {
                self.warn_of_stretching(amount / f64::from(self.env.schema.tickrate), expr.span);
            }
        }
        if let Some(picked) = self.picked(&expr) {
            return picked;
        }
        match self.folded(&expr) {
            Some(Ok(value)) => Expr::constant(value, expr.ty, expr.span),
            Some(Err(fault))
                if matches!(self.frame.role, Role::Constant | Role::Setting { .. }) =>
            {
                self.fail("bad-constant", expr.span, fault.to_string())
            }
            _ => expr,
        }
    }

    fn folded(&self, expr: &Expr) -> Folded {
        let ty = expr.ty;
        match &expr.kind {
            ExprKind::Convert(value) => self.fold_conversion(value, ty),
            ExprKind::Unary { op, operand } => self.fold_unary(*op, operand.as_constant()?, ty),
            ExprKind::Binary { op, left, right } => {
                self.fold_binary(*op, left.as_constant()?, right.as_constant()?, ty)
            }
            ExprKind::Intrinsic { op, args } => self.fold_intrinsic(*op, &constants(args)?, ty),
            ExprKind::Concat(parts) => {
                let text = |part: &Value| match part {
                    Value::Text(text) => Some(text.as_bytes().to_vec()),
                    Value::Int(_) | Value::Float(_) | Value::Bool(_) | Value::Enum { .. } => {
                        Some(part.to_string().into())
                    }
                    _ => None,
                };
                let parts: Option<Vec<_>> = constants(parts)?.into_iter().map(text).collect();
                Some(Ok(Value::Text(parts?.concat().into())))
            }
            ExprKind::List(items) => {
                Some(Ok(Value::List(constants(items)?.into_iter().cloned().collect())))
            }
            ExprKind::Map(pairs) => {
                let pair = |(key, value): &(Expr, Expr)| {
                    Some((key.as_constant()?.clone(), value.as_constant()?.clone()))
                };
                Some(Ok(Value::Map(pairs.iter().map(pair).collect::<Option<_>>()?)))
            }
            ExprKind::Compose(parts) => self.fold_parts(parts, ty).map(Ok),
            ExprKind::Field { base, offset } => self.fold_field(base, usize::from(*offset)).map(Ok),
            ExprKind::If { branches, otherwise: Some(otherwise) } if ty != TypeId::VOID => {
                let taken = branches
                    .iter()
                    .find(|branch| branch.0.as_constant() != Some(&Value::Bool(false)));
                let value = taken
                    .map_or(Some(&**otherwise), |(test, body)| test.as_constant().map(|_| body));
                Some(Ok(value?.as_constant()?.clone()))
            }
            _ => None,
        }
    }

    fn fold_conversion(&self, from: &Expr, to: TypeId) -> Folded {
        if let (ExprKind::Placed(id), Type::Target(_), Role::Setting { .. }) =
            (&from.kind, self.env.kind(to), self.frame.role)
        {
            let name = self.env.names.first_names.get(id.index())?.as_ref();
            let name = name.filter(|_| self.env.names.conditional.binary_search(id).is_err())?;
            return Some(Ok(self.env.read_map_text(to, name)?.0));
        }
        let value = from.as_constant()?;
        Some(Ok(match (value, self.env.kind(to)) {
            (Value::Int(number), Type::Float) => Value::Float(*number as f64),
            (Value::Float(number), Type::Int) => {
                return Some(int::from_float(*number).map(Value::Int));
            }
            (Value::Float(number), Type::Vec3) => Value::Vec3(Vec3::splat(*number)),
            (Value::Target(name), Type::Text) => Value::Text(name.clone()),
            (Value::None, Type::Text) => Value::Text("".into()),
            (_, Type::Optional(_) | Type::List(_) | Type::Map(..))
            | (Value::None | Value::Target(_), _) => value.clone(),
            (Value::Text(text), _) => self.env.read_map_text(to, text.as_bytes())?.0,
            _ => self.env.numbered(to, value.as_int()?),
        }))
    }

    fn fold_unary(&self, op: UnaryOp, value: &Value, ty: TypeId) -> Folded {
        Some(match (op, value) {
            (UnaryOp::Not, Value::Bool(value)) => Ok(Value::Bool(!value)),
            (UnaryOp::Negate, Value::Float(value)) => Ok(Value::Float(-value)),
            (UnaryOp::Negate, Value::Vec3(v)) => Ok(Value::Vec3(Vec3::new(-v.x, -v.y, -v.z))),
            (UnaryOp::Negate, _) => {
                int::neg(value.as_int()?).map(|number| self.env.numbered(ty, number))
            }
            (UnaryOp::Not | UnaryOp::Complement, _) => Ok(self.env.numbered(ty, !value.as_int()?)),
        })
    }

    fn fold_binary(&self, op: BinaryOp, left: &Value, right: &Value, ty: TypeId) -> Folded {
        use BinaryOp::*;
        if let Some(test) = op.comparison() {
            return Some(Ok(Value::Bool(test(order(left, right)?))));
        }
        if let (Value::Text(left), Value::Text(right)) = (left, right) {
            return Some(Ok(Value::Text([left.as_bytes(), right.as_bytes()].concat().into())));
        }
        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
            let number = match op {
                Add => int::add(a, b),
                Sub => int::sub(a, b),
                Mul => int::mul(a, b),
                Div => int::div(a, b),
                Rem => int::rem(a, b),
                ShiftLeft => int::shift_left(a, b),
                ShiftRight => int::shift_right(a, b),
                BitAnd | And => Ok(a & b),
                BitOr | Or => Ok(a | b),
                BitXor => Ok(a ^ b),
                _ => return None,
            };
            return Some(number.map(|number| self.env.numbered(ty, number)));
        }
        let apply = match op {
            Add => float::add,
            Sub => float::sub,
            Mul => float::mul,
            Div => float::div,
            Rem => float::rem,
            _ => return None,
        };
        each_axis(axes(left)?, axes(right)?, ty, apply)
    }

    fn fold_intrinsic(&self, op: Intrinsic, args: &[&Value], ty: TypeId) -> Folded {
        use Intrinsic::*;
        let rate = self.env.schema.tickrate;
        let wholes: Option<Vec<_>> = args.iter().map(|arg| arg.as_int()).collect();
        let numbered = |number| self.env.numbered(ty, number);
        Some(match (op, args, wholes.as_deref()) {
            (Abs, _, Some(&[a])) => int::abs(a).map(numbered),
            (Min, _, Some(&[a, b])) => Ok(numbered(a.min(b))),
            (Max, _, Some(&[a, b])) => Ok(numbered(a.max(b))),
            (InSeconds, _, Some(&[ticks])) => Ok(Value::Float(time::to_seconds(ticks, rate))),
            (Seconds, [Value::Float(seconds)], _) => {
                time::from_seconds(*seconds, rate).map(Value::Time)
            }
            (RoundTicks, [Value::Float(ticks)], _) => {
                time::from_seconds(*ticks, 1).map(Value::Time)
            }
            (Sqrt, [Value::Float(a)], _) => float::sqrt(*a).map(Value::Float),
            (Sin, [Value::Float(a)], _) => Ok(Value::Float(float::sin(*a))),
            (Cos, [Value::Float(a)], _) => Ok(Value::Float(float::cos(*a))),
            (Pow, [Value::Float(a), Value::Float(b)], _) => float::pow(*a, *b).map(Value::Float),
            (Sphere, &[&Value::Float(radius)], _) if radius >= 0.0 => {
                Ok(Value::Shape(Shape::Sphere { radius }))
            }
            (Box, &[&Value::Vec3(mins), &Value::Vec3(maxs)], _)
                if mins.x <= maxs.x && mins.y <= maxs.y && mins.z <= maxs.z =>
            {
                Ok(Value::Shape(Shape::Box { mins, maxs }))
            }
            _ => return None,
        })
    }

    fn fold_parts(&self, parts: &[(u16, Expr)], ty: TypeId) -> Option<Value> {
        let mut parts: Vec<_> = parts
            .iter()
            .map(|part| Some((part.0, part.1.as_constant()?)))
            .collect::<Option<_>>()?;
        parts.shared_sort_by_key(|part| part.0);
        match (self.env.kind(ty), parts.as_slice()) {
            (&Type::Struct(id), _) => {
                let info = &self.env.schema.types.structs[id];
                let names = info.fields.iter().map(|field| field.0.clone());
                let fields = names.zip(parts.iter().map(|part| part.1.clone()));
                Some(Value::Struct { name: info.name.clone(), fields: fields.collect() })
            }
            (_, [(_, Value::Float(x)), (_, Value::Float(y)), (_, Value::Float(z))]) => {
                Some(Value::Vec3(Vec3::new(*x, *y, *z)))
            }
            _ => None,
        }
    }

    fn fold_field(&self, base: &Expr, offset: usize) -> Option<Value> {
        match base.as_constant()? {
            Value::Vec3(v) => Some(Value::Float([v.x, v.y, v.z][offset])),
            Value::Struct { fields, .. } => {
                let members = self.env.schema.types.members(base.ty);
                let place = members.iter().position(|member| member.0 == offset)?;
                Some(fields[place].1.clone())
            }
            _ => None,
        }
    }
}

fn constants(all: &[Expr]) -> Option<Vec<&Value>> {
    all.iter().map(Expr::as_constant).collect()
}

fn each_axis(
    a: Vec3,
    b: Vec3,
    ty: TypeId,
    apply: fn(f64, f64) -> Result<f64, ArithmeticError>,
) -> Folded {
    Some(match ty {
        TypeId::FLOAT => apply(a.x, b.x).map(Value::Float),
        _ => vector::each(a, b, apply).map(Value::Vec3),
    })
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ => Some(left.as_int()?.cmp(&right.as_int()?)),
    }
}
