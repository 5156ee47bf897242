//! The part of a key that some code reads: `origin.x`, `bag["key"]`.

use std::fmt;
use std::hash::{Hash, Hasher};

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
    /// The index of a list or the key of a map.
    Item(Index),
}

/// It outlasts a reload, which may give an enum's values other numbers.
#[derive(Clone, Debug)]
struct Index(Value);

impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Value::Enum { name, .. }, Value::Enum { name: other, .. }) => name == other,
            (one, other) => one == other,
        }
    }
}

impl Eq for Index {}

impl Hash for Index {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Value::Int(number) => number.hash(state),
            Value::Text(text) => text.hash(state),
            _ => {}
        }
    }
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
            (Value::List(items), Selector::Item(Index(index))) => {
                items.into_iter().nth(index.as_int()?.try_into().ok()?)
            }
            (Value::Map(pairs), Selector::Item(index)) => {
                pairs.into_iter().find_map(|(key, item)| (Index(key) == *index).then_some(item))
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
            Selector::Item(Index(index)) => write!(out, "[{}]", index.quoted()),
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
            (base, Selector::Item(Index(self.value(env, index)?)))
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
