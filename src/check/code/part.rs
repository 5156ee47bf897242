//! The code of a part: how it reaches its owner and its siblings, and what it is given unasked.

use super::BodyChecker;
use crate::check::Env;
use crate::check::names::ValueName;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, KeyId, KeyRole, PlacedId};
use crate::syntax::Span;
use crate::syntax::ast::{BinaryOp, Name};
use crate::value::{ClassId, TypeId};

/// What a part calls its owner. Anywhere else it is a name like any other.
pub const OUTER: &str = "outer";

impl Env {
    /// The class in whose body a part is declared.
    pub fn owner_of(&self, class: ClassId) -> Option<ClassId> {
        Some(self.schema.part(class)?.owner)
    }

    /// That class, its owner, and so on outwards.
    pub fn owners(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(self.owner_of(class), |&class| self.owner_of(class))
    }

    pub fn is_part(&self, value: ValueName) -> bool {
        matches!(value, ValueName::Key(key) if self.schema.keys[key].role == KeyRole::Part)
    }

    /// The part or the owner that a placed entity holds in a key, if it is such a key.
    pub(super) fn placed_link(&self, entity: PlacedId, key: KeyId) -> Option<PlacedId> {
        let (schema, placed) = (&self.schema, &self.schema.placed[entity]);
        let is_in_key = |&part: &PlacedId| {
            let part = schema.part(schema.placed[part].class);
            part.is_some_and(|part| self.names.original(part.key) == self.names.original(key))
        };
        match schema.keys[key].role {
            KeyRole::Part => placed.parts.iter().copied().find(is_in_key),
            KeyRole::Outer => placed.owner,
            _ => None,
        }
    }
}

impl BodyChecker<'_> {
    /// `self`, or the entity of this class that it is a part of.
    pub(super) fn enclosing(&mut self, class: ClassId, at: Span) -> Expr {
        let (mut entity, mut reached) = (self.this(at), self.frame.class);
        while let Some(part) = self.env.schema.part(reached).filter(|_| reached != class) {
            reached = part.owner;
            entity = self.key_of(entity, part.outer, at);
        }
        entity
    }

    /// The nearest owner that has a part, key or constant of this name.
    pub(super) fn owners_value(&self, name: &Name) -> Option<(ClassId, ValueName)> {
        let owners = self.env.owners(self.frame.class);
        let found = owners.filter_map(|class| Some((class, self.env.member_value(class, name)?)));
        // Every owner has the built-in keys, which must not hide a part further out.
        found.min_by_key(|&(_, value)| self.env.declared_at(value).is_none())
    }

    /// The nearest owner that has this output, if `self` lacks it.
    pub fn owner_with_output(&mut self, name: &Name) -> Option<Expr> {
        let has_it = |class| self.env.output_named(class, &name.text).is_some();
        let owner = self.env.owners(self.frame.class).find(|&class| has_it(class));
        let owner = owner.filter(|_| !has_it(self.frame.class))?;
        Some(self.enclosing(owner, name.span))
    }

    /// The first value of a part's `parent`.
    pub fn owner_as_parent(&mut self, owner: ClassId, at: Span) -> Expr {
        let owner = self.enclosing(owner, at);
        self.coerce(owner, TypeId::MAYBE_ENTITY)
    }

    /// The first value of its `name`: its owner's and then its own word, if the owner has one.
    pub fn path_as_name(&mut self, owner: ClassId, word: &Name) -> Expr {
        let at = word.span;
        let owner = self.enclosing(owner, at);
        let start = self.key_of(owner, Builtin::Name.key(), at);
        let has_name = start.clone().combined(BinaryOp::NotEqual, Expr::text("", at), TypeId::BOOL);
        let mut pieces = vec![start, Expr::text(format!(".{}", word.text), at)];
        if let Some(index) = self.env.schema.row(self.frame.class).map(|row| row.index) {
            let index = self.key_of(self.this(at), index, at);
            pieces.extend([Expr::text("[", at), index, Expr::text("]", at)]);
        }
        Expr::new(ExprKind::Concat(pieces), TypeId::TEXT, at).if_else(has_name, Expr::text("", at))
    }

    /// Whether the instance in hand exists. No text stands for it.
    pub fn instance_exists(&self, at: Span) -> Expr {
        self.this(Span { end: at.start, ..at }).has_value().at(at)
    }

    /// An instance that is gone keeps its invariants.
    pub fn instance_invariant(&self, condition: Expr) -> Expr {
        let is_gone = self.instance_exists(condition.span).negated();
        is_gone.combined(BinaryOp::Or, condition, TypeId::BOOL)
    }

    /// One that is gone cannot reach a goal that needs its keys. One that its `if` has left out,
    /// as a key of `world` says, has no goal.
    pub fn instance_goal(&mut self, mut condition: Expr, was_placed: Option<KeyId>) -> Expr {
        let at = condition.span;
        let needs_instance = |expr: &Expr| match &expr.kind {
            ExprKind::Key { entity, .. } => {
                !matches!(entity.kind, ExprKind::Placed(PlacedId::WORLD))
            }
            kind => matches!(kind, ExprKind::Method { .. } | ExprKind::Intrinsic { .. }),
        };
        if condition.contains(needs_instance) {
            condition = self.instance_exists(at).combined(BinaryOp::And, condition, TypeId::BOOL);
        }
        let Some(key) = was_placed else { return condition };
        let is_left_out = self.key_of(self.world(at), key, at).negated();
        is_left_out.combined(BinaryOp::Or, condition, TypeId::BOOL)
    }
}
