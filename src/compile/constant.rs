//! Puts constants into registers.

use std::num::NonZero;

use super::builder::{Builder, offset};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Op, Reg};
use crate::value::{Type, TypeId, Value};

impl Builder<'_> {
    /// The value is borrowed from the world's copy.
    pub fn constant(&mut self, d: Reg, ty: TypeId, value: &Value) {
        let size = self.size(ty);
        match (self.types()[ty].clone(), value) {
            (_, Value::None) if size <= 2 => {
                for at in 0..size {
                    self.number(offset(d, at), 0);
                }
            }
            (_, Value::None) => self.emit(Op::Zero { d, count: size as u8 }),
            (Type::Optional(inner), _) => {
                let tag = size - self.size(inner);
                self.constant(offset(d, tag), inner, value);
                if tag > 0 {
                    self.number(d, 1);
                }
            }
            (Type::Struct(_), Value::Struct { fields, .. }) => {
                self.number(d, 0);
                for ((at, ty), (_, value)) in self.types().members(ty).into_iter().zip(fields) {
                    self.constant(offset(d, at), ty, value);
                }
            }
            (_, Value::Vec3(vector)) => {
                self.program.vectors.push(*vector);
                self.emit(Op::Vector { d, index: self.program.vectors.len() as u32 - 1 });
            }
            (_, Value::Shape(shape)) => {
                for (at, slot) in shape.to_slots().into_iter().enumerate() {
                    self.number(offset(d, at), slot);
                }
            }
            (Type::Text, Value::Text(text)) if text.as_bytes().is_empty() => self.number(d, 0),
            (_, Value::List(items)) if items.is_empty() => self.number(d, 0),
            (_, Value::Map(pairs)) if pairs.is_empty() => self.number(d, 0),
            (Type::Float, Value::Int(int)) => self.number(d, (*int as f64).to_bits()),
            (_, Value::Float(float)) => self.number(d, float.to_bits()),
            _ => match value.as_int() {
                Some(int) => self.number(d, int as u64),
                None => {
                    let index = self.program.constants.len() as u32;
                    self.program.constants.push((ty, value.clone()));
                    self.emit(Op::Constant { d, index });
                }
            },
        }
    }

    pub fn number(&mut self, d: Reg, k: u64) {
        self.emit(Op::Number { d, k });
    }
}

/// A constant of any type that is one int slot.
pub fn int_constant(expr: &Expr) -> Option<i64> {
    if let ExprKind::Const(value) = &expr.kind { value.as_int() } else { None }
}

pub fn float_constant(expr: &Expr) -> Option<f64> {
    if let ExprKind::Const(Value::Float(value)) = expr.kind { Some(value) } else { None }
}

/// A constant by which a remainder cannot fault.
pub fn divisor(expr: &Expr) -> Option<NonZero<u32>> {
    NonZero::new(int_constant(expr)?.try_into().ok()?)
}
