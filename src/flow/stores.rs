//! Places: their items, and stores to them.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::dependence::MAX_INSTANCES;
use super::loops::is_time_to_widen;
use super::places::Aspect;
use super::value_set::{Atom, Sort, ValueSet};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::digraph::Node;
use crate::program::{Builtin, Home, Intrinsic, KeyId};
use crate::syntax::ast::BinaryOp;
use crate::value::{Type, Value};

/// What a store does to its place.
#[derive(Clone, Copy)]
pub struct Store<'a> {
    /// The statement that makes it.
    pub code: &'a Expr,
    /// Whether the place may have other items afterwards.
    pub resizes: bool,
    /// Whether the place must be there already, if it is an entry of a map.
    pub is_there: bool,
}

impl<'a> Analysis<'a> {
    /// The base and the index. `must_exist` says whether a missing entry of a map is a fault.
    pub fn item(&mut self, base: &'a Expr, index: &'a Expr, must_exist: bool) -> [Val; 2] {
        let parts = [self.value(base), self.value(index)];
        let is_list = matches!(self.schema.types[base.ty], Type::List(_));
        if (must_exist || is_list)
            && !self.wants_sites()
            && let Some(cause) = self.may_lack(base, &parts)
        {
            self.fault(cause);
        }
        parts
    }

    /// What decides whether an item is missing, unless it never is.
    fn may_lack(&mut self, base: &'a Expr, [whole, index]: &[Val; 2]) -> Option<Node> {
        let mut extent = whole.node;
        if let ExprKind::Intrinsic { op: Intrinsic::Split, args } = &base.kind
            && index.values.atoms() == [Atom::Int(0)]
            && !self.value(&args[1]).values.admits_zero(Sort::Text)
        {
            return None;
        }
        if let ExprKind::Key { entity, key } = &base.kind {
            let (entity, home) = (self.value(entity), self.schema.keys[*key].home);
            let owners = entity.values.objects();
            if owners.iter().all(|owner| !self.is_marked(owner.at(Aspect::Extent(home)))) {
                let mut constants = owners.iter().map(|&owner| self.code.constant(owner, home));
                if constants.all(|constant| has_items(constant, &index.values)) {
                    return None;
                }
                extent = entity.node;
            }
        }
        Some(self.join(extent, index.node))
    }

    pub fn assign(
        &mut self,
        code: &'a Expr,
        place: &'a Expr,
        op: Option<BinaryOp>,
        value: &'a Expr,
    ) {
        let mut new = self.timed(value);
        if let Some(op) = op {
            let old = self.timed(place);
            new = self.binary(op, [old, new], [place, value], place.ty);
        }
        let is_key = matches!(place.kind, ExprKind::Key { .. });
        let new = if is_key { self.storable_time(new, place.ty) } else { self.untimed(new) };
        self.store(place, new, Store { code, resizes: true, is_there: op.is_some() });
    }

    pub fn store(&mut self, place: &'a Expr, value: Val, how: Store<'a>) {
        if let ExprKind::Field { base, .. } = &place.kind {
            let whole = self.assemble(base.ty, &[value]);
            self.store(base, whole, Store { resizes: false, is_there: true, ..how });
        } else if let ExprKind::Index { base, index } = &place.kind {
            let [old, index] = self.item(base, index, how.is_there);
            let resizes = matches!(self.schema.types[base.ty], Type::Map(..)) && !how.is_there;
            // A map has no more entries than there are keys for it.
            let length = if !resizes {
                Bound::ZERO
            } else if index.values.texts().is_some() || index.values.ints().is_some() {
                Bound::of(MAX_INSTANCES)
            } else {
                old.values.length.plus(Bound::ONE)
            };
            let mut whole = self.assemble(base.ty, &[value, index]);
            whole.values.length = whole.values.length.max(length);
            self.store(base, whole, Store { resizes, is_there: true, ..how });
        } else if let ExprKind::Local(local) = place.kind {
            self.store_local(local, &value);
        } else if let ExprKind::Key { entity, key } = &place.kind {
            let entity = self.present(entity);
            self.store_key(&entity, *key, value, how);
        } else if let ExprKind::FlagValue(flag) = &place.kind {
            let (flags, node) = self.flags(flag);
            let world = Val { node, values: Object::WORLD.into() };
            for flag in flags {
                self.store_key(&world, flag, value.clone(), how);
            }
        } else if let ExprKind::Convert(inner) = &place.kind {
            self.store(inner, value, how);
        } else {
            unreachable!("the checker lets only a place be assigned");
        }
    }

    fn store_local(&mut self, local: LocalId, value: &Val) {
        let (stored, values) = (self.flow_and(value.node), self.measured(&value.values));
        let (dead_since, is_in_loop) = (self.walk.dead_since, self.walk.loops > 0);
        let Some(binding) = &mut self.walk.frame().locals[local.index()] else { return };
        if dead_since.is_some_and(|first| binding.number < first) {
            return;
        }
        let keeps_rising = |degree| {
            binding.rises += u8::from(is_in_loop);
            is_time_to_widen(&mut binding.rises, degree)
        };
        let (node, grew) = (binding.value.node, binding.value.values.store(&values, keeps_rising));
        binding.is_present = false;
        let grown = if grew { binding.number } else { usize::MAX };
        self.walk.oldest_grown = self.walk.oldest_grown.min(grown);
        self.need(node, stored);
    }

    fn store_key(&mut self, entity: &Val, key: KeyId, value: Val, how: Store<'a>) {
        let (owners, home) = (self.owners(&entity.values, key), self.schema.keys[key].home);
        self.write_site(how.code, home, &owners, &value);
        let value = Val { node: self.join_all([self.walk.flow, entity.node, value.node]), ..value };
        for &owner in owners.objects() {
            self.write_key(owner, home, &value, how.resizes);
            // A new parent faults if it is a descendant.
            if home == Home::Builtin(Builtin::Parent) {
                let parent = self.node(owner.at(Aspect::Key(home)));
                self.fault(parent);
            }
        }
    }
}

fn has_items(collection: &Value, indices: &ValueSet) -> bool {
    let has = |index: &Atom| match (collection, index) {
        (Value::List(items), &Atom::Int(index)) => (0..items.len() as i64).contains(&index),
        (Value::Map(pairs), &Atom::Int(key)) => {
            pairs.iter().any(|pair| pair.0.as_int() == Some(key))
        }
        (Value::Map(pairs), Atom::Text(key)) => {
            let key = Value::Text((**key).into());
            pairs.iter().any(|pair| pair.0 == key)
        }
        _ => false,
    };
    !indices.is_empty() && indices.atoms().iter().all(has)
}
