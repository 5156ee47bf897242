//! The part of a key that some code reads: `origin.x`, `bag["key"]`.

use std::fmt;

use super::{Env, Evaluator, Fact};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::value::{Type, Value};

/// With no selectors, it is the whole key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Part(Vec<Selector>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Selector {
    Axis(usize),
    Field(String),
    /// The index as it is written.
    Item(String),
}

impl Part {
    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    /// `None` if the value has no such item.
    pub fn of(&self, whole: &Value) -> Option<Value> {
        self.0.iter().try_fold(whole.clone(), |value, selector| match (value, selector) {
            (Value::Vec3(vector), &Selector::Axis(axis)) => {
                Some(Value::Float([vector.x, vector.y, vector.z][axis]))
            }
            (Value::Struct { fields, .. }, Selector::Field(name)) => {
                Some(fields.into_iter().find(|field| field.0 == *name)?.1)
            }
            (Value::List(items), Selector::Item(index)) => {
                items.into_iter().nth(index.parse().ok()?)
            }
            (Value::Map(pairs), Selector::Item(index)) => {
                Some(pairs.into_iter().find(|pair| pair.0.quoted().to_string() == *index)?.1)
            }
            _ => None,
        })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|selector| match selector {
            Selector::Axis(axis) => write!(out, ".{}", ["x", "y", "z"][*axis]),
            Selector::Field(name) => write!(out, ".{name}"),
            Selector::Item(index) => write!(out, "[{index}]"),
        })
    }
}

/// The collection and the index, if the code picks an item.
pub(super) fn item(code: &Expr) -> Option<(&Expr, &Expr)> {
    match &code.kind {
        ExprKind::Index { base, index } => Some((base, index)),
        ExprKind::Intrinsic { op: Intrinsic::Get | Intrinsic::ContainsKey, args } => {
            Some((&args[0], &args[1]))
        }
        _ => None,
    }
}

impl<'a> Evaluator<'a, '_> {
    /// Adds the expressions that choose its items to `indices`.
    pub(super) fn part(
        &mut self,
        env: &Env<'a>,
        code: &'a Expr,
        indices: &mut Vec<&'a Expr>,
    ) -> Option<(Fact, Part)> {
        let (base, selector) = if let Some((base, index)) = item(code) {
            indices.push(index);
            (base, Selector::Item(self.value(env, index)?.quoted().to_string()))
        } else if let ExprKind::Field { base, offset } = &code.kind {
            let (types, offset) = (&self.schema().types, usize::from(*offset));
            let selector = match types[base.ty] {
                Type::Vec3 => Selector::Axis(offset),
                Type::Struct(id) => {
                    let index = types.members(base.ty).iter().position(|it| it.0 == offset)?;
                    Selector::Field(types.structs[id].fields[index].0.clone())
                }
                _ => return None,
            };
            (&**base, selector)
        } else {
            let (entity, key) = self.key(env, code)?;
            return Some((Fact::Key(entity, key), Part::default()));
        };
        let (fact, mut part) = self.part(env, base, indices)?;
        part.0.push(selector);
        Some((fact, part))
    }
}
