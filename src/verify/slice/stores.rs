//! Places: their items, and stores to them.

use super::places::Aspect;
use super::{Analysis, Atom, Maybe, Node, Object, Sort, Val};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, Home, Intrinsic};
use crate::syntax::Span;
use crate::syntax::ast::BinaryOp;
use crate::value::{Type, Value};

impl Analysis<'_> {
    /// The base and the index. `must_exist` says whether a missing entry of a map is a fault.
    pub(super) fn item(&mut self, base: &Expr, index: &Expr, must_exist: bool) -> [Val; 2] {
        let parts = [self.value(base), self.value(index)];
        let is_list = matches!(self.schema.types[base.ty], Type::List(_));
        if (must_exist || is_list)
            && let Some(cause) = self.may_lack(base, &parts)
        {
            self.fault(base.span, cause);
        }
        parts
    }

    /// What decides whether an item is missing, unless it never is.
    fn may_lack(&mut self, base: &Expr, [whole, index]: &[Val; 2]) -> Option<Node> {
        let mut extent = whole.node;
        match &base.kind {
            ExprKind::Intrinsic { op: Intrinsic::Split, args }
                if index.maybe.atoms() == [Atom::Int(0)]
                    && !self.value(&args[1]).maybe.admits_zero(Sort::Text) =>
            {
                return None;
            }
            ExprKind::Key { entity, key } => {
                let (entity, home) = (self.value(entity), self.schema.keys[*key].home);
                let owners = Vec::from_iter(entity.maybe.objects());
                if owners.iter().all(|owner| !self.is_marked(owner.at(Aspect::Extent(home)))) {
                    if owners
                        .iter()
                        .all(|&owner| has_items(self.constant(owner, home), &index.maybe))
                    {
                        return None;
                    }
                    extent = entity.node;
                }
            }
            _ => {}
        }
        Some(self.join(extent, index.node))
    }

    pub(super) fn assign(&mut self, place: &Expr, op: Option<BinaryOp>, value: &Expr, span: Span) {
        let mut new = self.timed(value);
        if let Some(op) = op {
            let old = self.timed(place);
            new = self.binary(op, [old, new], [place.ty; 2], span);
        }
        let new = match place.kind {
            ExprKind::Key { .. } => self.storable_time(new, place.ty),
            _ => self.untimed(new),
        };
        let keeps_extent = op.is_some() && self.sort(place.ty) == Sort::Number;
        self.store(place, new, Store { resizes: true, is_there: keeps_extent });
    }

    pub(super) fn store(&mut self, place: &Expr, value: Val, how: Store) {
        match &place.kind {
            ExprKind::Field { base, .. } => {
                let whole = self.assemble(base.ty, &[value]);
                self.store(base, whole, Store::INSIDE);
            }
            ExprKind::Index { base, index } => {
                let [_, index] = self.item(base, index, how.is_there);
                let is_map = matches!(self.schema.types[base.ty], Type::Map(..));
                let whole = self.assemble(base.ty, &[value, index]);
                self.store(base, whole, Store { resizes: is_map && !how.is_there, is_there: true });
            }
            ExprKind::Local(local) => {
                let stored = self.flow_and(value.node);
                let Some(binding) = &mut self.walk.frame().locals[local.index()] else { return };
                let (node, grew) = (binding.value.node, binding.value.maybe.absorb(&value.maybe));
                binding.is_present = false;
                let grown = if grew { binding.number } else { usize::MAX };
                self.walk.oldest_grown = self.walk.oldest_grown.min(grown);
                self.need(node, stored);
            }
            ExprKind::Key { entity, key } => {
                let (entity, home) = (self.present(entity), self.schema.keys[*key].home);
                let node = self.join_all([self.walk.flow, entity.node, value.node]);
                let value = Val { node, ..value };
                for owner in
                    Vec::from_iter(entity.maybe.objects().filter(|&one| self.has_key(one, *key)))
                {
                    self.write_key(owner, home, &value, how.resizes);
                    self.adopt(owner, home, place.span);
                }
            }
            ExprKind::FlagValue(flag) => {
                let (flags, node) = self.flags(flag);
                let value =
                    Val { node: self.join_all([self.walk.flow, node, value.node]), ..value };
                for flag in flags {
                    self.write_key(Object::WORLD, self.schema.keys[flag].home, &value, false);
                }
            }
            ExprKind::Convert(inner) => self.store(inner, value, how),
            _ => _ = self.value(place),
        }
    }

    /// A new parent faults if it is a descendant.
    fn adopt(&mut self, child: Object, home: Home, span: Span) {
        if home == Home::Builtin(Builtin::Parent) {
            let parent = self.node(child.at(Aspect::Key(home)));
            self.fault(span, parent);
        }
    }
}

/// What a store does to its place.
#[derive(Clone, Copy)]
pub struct Store {
    /// Whether the place may have other items afterwards.
    pub resizes: bool,
    /// Whether the place must be there already, if it is an entry of a map.
    pub is_there: bool,
}

impl Store {
    const INSIDE: Self = Self { resizes: false, is_there: true };
}

fn has_items(collection: &Value, indices: &Maybe) -> bool {
    let has = |index: &Atom| match (collection, index) {
        (Value::List(items), &Atom::Int(index)) => (0..items.len() as i64).contains(&index),
        (Value::Map(pairs), &Atom::Int(key)) => {
            pairs.iter().any(|pair| pair.0.as_int() == Some(key))
        }
        (Value::Map(pairs), Atom::Text(key)) => pairs
            .iter()
            .any(|pair| matches!(&pair.0, Value::Text(text) if text.as_bytes() == &**key)),
        _ => false,
    };
    !indices.is_empty() && indices.atoms().iter().all(has)
}
