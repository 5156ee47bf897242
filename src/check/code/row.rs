//! Rows in code: what one runs over, its variable, and the member that an index picks.

use super::{BodyChecker, Role};
use crate::check::Env;
use crate::check::copies::ITEM;
use crate::check::declare::Pending;
use crate::check::index::Symbol;
use crate::check::names::ValueName;
use crate::check::report::counted;
use crate::check::tree::{Expr, ExprKind, Intrinsic, LocalId};
use crate::program::{FnKind, KeyId, KeyRole, PlacedId, Row};
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{ClassId, Type, TypeId, Value};

/// The values that a row's variable takes.
#[derive(Clone, Debug)]
pub enum Sequence {
    Range {
        start: i64,
        len: u128,
    },
    List(Vec<Expr>),
    /// Its values serve as indices too.
    Enum(TypeId, Vec<Expr>),
    /// It is in error, which is reported.
    Failed,
}

impl Sequence {
    pub fn len(&self) -> u128 {
        match self {
            Self::Range { len, .. } => *len,
            Self::List(items) | Self::Enum(_, items) => items.len() as u128,
            Self::Failed => 0,
        }
    }

    pub fn item(&self, index: u32, at: Span) -> Expr {
        match self {
            Self::Range { start, .. } => Expr::int(start.wrapping_add(index.into()), at),
            Self::List(items) | Self::Enum(_, items) => {
                items.get(index as usize).map_or(Expr::error(at), |item| item.clone().at(at))
            }
            Self::Failed => Expr::error(at),
        }
    }
}

impl Expr {
    /// The first value of a type, for code that never runs.
    pub(in crate::check) fn zero(ty: TypeId, at: Span) -> Self {
        Self::constant(Value::None, ty, at)
    }

    pub(in crate::check) fn with_local(self, local: LocalId, value: Self) -> Self {
        let bind = value.wrapped(|value| ExprKind::Let { local, value }, TypeId::VOID);
        self.after(vec![bind])
    }
}

impl Env {
    /// The variable of this name of the nearest row around some code, and that row's class.
    pub fn row_variable(&self, class: ClassId, name: &Name) -> Option<(ClassId, KeyId)> {
        self.row_variables(class).find(|found| self.schema.keys[found.1].name == name.text)
    }

    pub fn row_variables(&self, class: ClassId) -> impl Iterator<Item = (ClassId, KeyId)> {
        let classes = [class].into_iter().chain(self.owners(class));
        classes.filter_map(|class| Some((class, self.schema.row(class)?.variable)))
    }

    /// The row that an expression is, and the entity that has it.
    fn as_row<'x>(&self, expr: &'x Expr) -> Option<(&Row, &'x Expr)> {
        let ExprKind::Key { entity, key } = &expr.kind else { return None };
        Some((self.schema.row_in(*key)?, entity.bare()))
    }

    fn sequence(&self, row: &Row) -> &Sequence {
        self.names.sequences.get(&row.first).unwrap_or(&Sequence::Failed)
    }

    /// What a `const` stands for, where it is too large to be copied, or holds entities.
    fn through_const<'x>(&'x self, expr: &'x Expr) -> &'x Expr {
        let mut expr = expr.bare();
        while let ExprKind::Call { function, .. } = expr.kind
            && let info = &self.schema.functions[function]
            && (info.kind, info.about.span, self.is_command()) == (FnKind::Plain, None, false)
            && let ExprKind::Return(Some(value)) = &self.bodies[function.index()].code.kind
        {
            expr = value.bare();
        }
        expr
    }

    /// Whether it is made of constants and placed entities alone.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        !expr.contains(|part| match &part.kind {
            Const(_) | Placed(_) | FlagRef(_) | Convert(_) | Compose(_) | List(_) | Map(_) => false,
            Index { .. } | Field { .. } => false,
            Call { function, .. } => self.schema.functions[*function].about.span.is_some(),
            Key { key, .. } => self.schema.row_in(*key).is_none(),
            _ => !part.is_error(),
        })
    }
}

impl BodyChecker<'_> {
    /// What follows `in` in the head of a row, and the type of its items.
    pub fn sequence(&mut self, over: &ast::Expr) -> (Sequence, TypeId) {
        const FAILED: (Sequence, TypeId) = (Sequence::Failed, TypeId::ERROR);
        if let ast::ExprKind::Range { start, end, inclusive } = &over.kind {
            let [Some(start), Some(end)] = [start, end].map(|end| self.constant_int(end)) else {
                return FAILED;
            };
            let len = i128::from(end) - i128::from(start) + i128::from(*inclusive);
            return (Sequence::Range { start, len: len.max(0) as u128 }, TypeId::INT);
        }
        let (is_enum, list) = (self.enum_named(over).is_some(), self.walked(over));
        let hint = match *self.env.kind(list.ty) {
            _ if list.has_error() => return FAILED,
            Type::List(ty) => match self.items_of(&list, ty) {
                Some(items) if is_enum => return (Sequence::Enum(ty, items), ty),
                Some(items) => return (Sequence::List(items), ty),
                None => "write the list out, here or in a `const`",
            },
            Type::Int => "to count, write `0..n`",
            _ => "as in `0..8`, `[1s, 2s]` or `Room`",
        };
        let message = "a row runs over a constant range, list or enum";
        self.fail_with_hint("bad-constant", over.span, message, hint);
        FAILED
    }

    fn items_of(&mut self, list: &Expr, ty: TypeId) -> Option<Vec<Expr>> {
        let (at, list) = (list.span, self.env.through_const(list));
        let items = match &list.kind {
            ExprKind::Const(Value::List(values)) => {
                values.iter().map(|value| Expr::constant(value.clone(), ty, at)).collect()
            }
            ExprKind::List(items) if self.env.is_fixed(list) => items.clone(),
            ExprKind::Binary { op: BinaryOp::Add, left, right } => {
                let (left, right) = (left.clone(), right.clone());
                let mut items = self.items_of(&left, ty)?;
                items.extend(self.items_of(&right, ty)?);
                return self.env.may_copy(at, |_| items.len() * ITEM).then_some(items);
            }
            _ => {
                let (row, owner) = self.env.as_row(list)?;
                let ExprKind::Placed(owner) = owner.kind else { return None };
                // While rows are only measured, none has members.
                let members = self.env.schema.members(owner, row);
                let member = |index| members.get(index).copied().unwrap_or(PlacedId::WORLD);
                let indices = 0..self.env.sequence(row).len() as usize;
                indices.map(|index| Expr::new(ExprKind::Placed(member(index)), ty, at)).collect()
            }
        };
        let items: Vec<_> = items;
        self.env.may_copy(at, |_| items.len() * ITEM);
        Some(items.into_iter().map(|item| self.cast_once(item, ty)).collect())
    }

    /// It hides all but locals, so that `kind = kind` sets a key of the same name.
    pub(super) fn row_variable(&mut self, name: &Name) -> Option<Expr> {
        let at = name.span;
        if let Some((key, value)) = self.frame.row_item.clone()
            && self.env.schema.keys[key].name == name.text
        {
            self.env.mention(at, Symbol::Value(ValueName::Key(key)));
            return Some(value.at(at));
        }
        let (class, key) = self.env.row_variable(self.frame.class, name)?;
        let member = match self.frame.role {
            Role::Constant => Expr::error(at),
            _ => self.enclosing(class, at),
        };
        Some(self.value_named(ValueName::Key(key), member, at))
    }

    /// A key of a row, where that needs more than a key does: it may be known before the run.
    pub(super) fn row_key(&mut self, entity: &Expr, key: KeyId, at: Span) -> Option<Expr> {
        let (schema, info) = (&self.env.schema, &self.env.schema.keys[key]);
        let row = match info.role {
            KeyRole::RowVariable => schema.row(info.class),
            _ => schema.row_in(key),
        }?;
        let Some(sequence) = self.env.names.sequences.get(&row.first) else {
            self.env.blocked.push(Pending::Row(row.first));
            return Some(Expr::error(at));
        };
        let ExprKind::Placed(placed) = entity.bare().kind else { return None };
        let index = schema.placed[placed].index;
        Some(match key {
            _ if key == row.variable => sequence.item(index, at),
            _ if key == row.index => Expr::int(index.into(), at),
            _ => Expr::new(ExprKind::Key { entity: entity.clone().into(), key }, info.ty, at),
        })
    }

    /// The index into a row, which may be given as a value of the row's enum.
    pub(super) fn row_index(&mut self, base: &Expr, index: &ast::Expr) -> Option<Expr> {
        let row = self.env.as_row(base)?.0;
        let (word, sequence) = (row.word.clone(), self.env.sequence(row));
        let (len, is_failed) = (sequence.len(), matches!(sequence, Sequence::Failed));
        let (hint, values) = match sequence {
            Sequence::Enum(ty, items) => {
                (*ty, items.iter().filter_map(Expr::as_constant).cloned().collect())
            }
            _ => (TypeId::INT, vec![]),
        };
        let index = self.value(index, Some(hint));
        if index.ty == hint && hint != TypeId::INT {
            return Some(self.index_of_value(index, values));
        }
        let index = self.coerce(index, TypeId::INT);
        // With a member's own values filled in, a test may rule the index out.
        let is_as_written = self.frame.instance.is_none() && self.frame.row_item.is_none();
        match index.as_constant().and_then(Value::as_int) {
            Some(at) if !(0..len as i128).contains(&at.into()) && is_as_written && !is_failed => {
                let message = format!("there is no `{word}[{at}]`");
                let hint = match len {
                    0 => "the row is empty".into(),
                    _ => format!(
                        "the row has {}, indexed from 0 to {}",
                        counted(len as usize, "member"),
                        len - 1
                    ),
                };
                Some(self.fail_with_hint("bad-constant", index.span, message, hint))
            }
            _ => Some(index),
        }
    }

    fn index_of_value(&mut self, value: Expr, values: Vec<Value>) -> Expr {
        if values.iter().zip(0..).all(|(value, index)| value.as_int() == Some(index)) {
            return self.cast_once(value, TypeId::INT);
        }
        let (at, count) = (value.span, values.len());
        if !self.env.may_copy(at, |_| count * ITEM) {
            return Expr::error(at);
        }
        let indices = Value::Map(values.into_iter().zip((0..).map(Value::Int)).collect());
        let ty = self.env.schema.types.intern(Type::Map(value.ty, TypeId::INT));
        let base = Expr::constant(indices, ty, at).into();
        self.fold(Expr::new(ExprKind::Index { base, index: value.into() }, TypeId::INT, at))
    }

    /// What an index, a field or `len` picks from a row or a table, if that is known before the run.
    pub(super) fn picked(&self, expr: &Expr) -> Option<Expr> {
        let (env, at) = (&*self.env, expr.span);
        let picked = match &expr.kind {
            ExprKind::Index { base, index } => {
                self.item_at(env.through_const(base), index.as_constant()?, expr)?
            }
            ExprKind::Field { base, offset } => {
                let ExprKind::Compose(parts) = &base.kind else { return None };
                let part = parts.iter().find(|part| part.0 == *offset)?;
                env.is_fixed(base).then(|| part.1.clone())?
            }
            ExprKind::Intrinsic { op: Intrinsic::Len, args } => {
                let len = match (&env.through_const(&args[0]).kind, env.as_row(&args[0])) {
                    (ExprKind::Const(Value::List(items)), _) => items.len(),
                    (ExprKind::List(items), _)
                        if env.is_fixed(&args[0]) && items.iter().all(|it| env.is_fixed(it)) =>
                    {
                        items.len()
                    }
                    (_, Some((row, Expr { kind: ExprKind::This | ExprKind::Placed(_), .. }))) => {
                        env.sequence(row).len() as usize
                    }
                    _ => return None,
                };
                Expr::int(len as i64, at)
            }
            _ => return None,
        };
        let is_member =
            matches!(picked.kind, ExprKind::Placed(_)) && env.has_same_slots(picked.ty, expr.ty);
        (picked.ty == expr.ty || is_member).then(|| picked.at(at))
    }

    fn item_at(&self, whole: &Expr, index: &Value, item: &Expr) -> Option<Expr> {
        let position = || usize::try_from(index.as_int()?).ok();
        let constant = |value: &Value| Expr::constant(value.clone(), item.ty, item.span);
        match &whole.kind {
            ExprKind::Const(Value::List(items)) => items.get(position()?).map(constant),
            ExprKind::Const(Value::Map(pairs)) => {
                pairs.iter().find(|pair| pair.0 == *index).map(|pair| constant(&pair.1))
            }
            ExprKind::List(items) if self.env.is_fixed(whole) => items.get(position()?).cloned(),
            _ => {
                let (row, owner) = self.env.as_row(whole)?;
                let ExprKind::Placed(owner) = owner.kind else { return None };
                Some(self.placed(*self.env.schema.members(owner, row).get(position()?)?, item.span))
            }
        }
    }
}
