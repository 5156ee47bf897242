//! Keys that are chosen at run time: `change`, `get_key` and `has_key`.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::dependence::NOTHING;
use super::places::Aspect;
use super::set::Set;
use super::sites::Effect;
use super::value_set::{Atom, Sort, ValueSet};
use crate::check::tree::Expr;
use crate::digraph::Node;
use crate::program::{Builtin, Intrinsic, KeyId, KeyRole};
use crate::value::TypeId;
use crate::value::change::{self, Change};

impl<'a> Analysis<'a> {
    /// The keys that these names may find, and whether one of the names may find none.
    fn keys_named(&self, object: Object, names: &ValueSet) -> (Vec<KeyId>, bool) {
        let (schema, class) = (self.schema, self.code.class_of(object));
        let mut all = schema.classes[class].keys.clone();
        all.retain(|&key| !schema.keys[key].role.is_read_only());
        let Some(names) = names.texts() else { return (all, true) };
        let (mut found, mut may_miss) = (vec![], false);
        for name in names {
            let count = found.len();
            found.extend(all.iter().filter(|&&key| schema.keys[key].is_spelled(name)));
            if found.len() == count {
                found.extend(all.iter().filter(|&&key| schema.keys[key].is_named(name)));
                may_miss |= found.len() == count;
                found.extend(all.iter().filter(|&&key| schema.keys[key].role == KeyRole::Rest));
            }
        }
        (found, may_miss)
    }

    pub fn by_name(&mut self, op: Intrinsic, args: &[Val], mut result: Val) -> Val {
        let (asked, mut contents) = (result.node, ValueSet::default());
        for &object in args[0].values.objects() {
            let (keys, may_miss) = self.keys_named(object, &args[1].values);
            let pairs = self.pairs(object, &keys);
            result.node = self.join(result.node, pairs);
            if op == Intrinsic::HasKey {
                continue;
            }
            if may_miss {
                let cause = self.join(asked, pairs);
                self.fault(cause);
            }
            for key in keys {
                let value = self.read_key(object, key);
                let (value, ty) = (self.untimed(value), self.schema.keys[key].ty);
                let printed = self.printed(&value);
                result.node = self.join(result.node, printed);
                if self.sort(ty) == Sort::Text {
                    contents.absorb(&value.values);
                } else {
                    contents.absorb(&self.as_printed(&value.values, ty));
                }
            }
        }
        Val { values: if op == Intrinsic::GetKey { contents } else { result.values }, ..result }
    }

    /// Which pairs it has, if its `as "*"` list is among these keys.
    fn pairs(&mut self, object: Object, keys: &[KeyId]) -> Node {
        let mut keys = keys.iter().map(|&key| &self.schema.keys[key]);
        keys.find(|key| key.role == KeyRole::Rest)
            .map_or(NOTHING, |rest| self.node(object.at(Aspect::Key(rest.home))))
    }

    /// One that fails is a fault, but the handler goes on.
    pub fn change(&mut self, code: &'a Expr, args: &[Val], mut result: Val) -> Val {
        let [entity, name, action, source, _] = args else { unreachable!("it has five arguments") };
        let mut actions = Change::ALL.to_vec();
        actions.retain(|one| action.values.covers(&Atom::Int(one.number())));
        let is_defined = action.values.ints().is_some_and(|all| all.len() == actions.len());
        let node = self.flow_and(result.node);
        let mut may_fail = !is_defined || entity.values.has(&Atom::None);
        for &object in entity.values.objects() {
            let (keys, may_miss) = self.keys_named(object, &name.values);
            let pairs = self.pairs(object, &keys);
            result.node = self.join(result.node, pairs);
            may_fail |= may_miss;
            for key in keys {
                let (home, ty) = (self.schema.keys[key].home, self.schema.keys[key].ty);
                may_fail |=
                    key == Builtin::Id.key() || self.may_refuse(ty, &actions, &source.values);
                if key == Builtin::Id.key() || self.sort(ty) == Sort::Reference {
                    continue;
                }
                let old = self.read(object.at(Aspect::Key(home)));
                let values = self.changed(ty, &old.values, &actions, &source.values);
                let is_float = matches!(ty, TypeId::FLOAT | TypeId::VEC3);
                let limit = if is_float { f64::MAX } else { i64::MAX as f64 };
                if values.size.may_reach(limit)
                    && actions.iter().any(|&action| may_overflow(action))
                {
                    may_fail = true;
                    result.node = self.join(result.node, old.node);
                }
                let effect = Effect::Write(home);
                self.aimed_site(code, effect, &entity.values, Set::One(object), &values);
                self.write_key(object, home, &Val { node, values }, false);
            }
        }
        if may_fail {
            let failure = self.flow_and(result.node);
            self.seed(failure);
        }
        result
    }

    /// Whether a change may fail whatever the key holds.
    fn may_refuse(&self, ty: TypeId, actions: &[Change], source: &ValueSet) -> bool {
        let ty = &self.schema.types[self.schema.types.required(ty)];
        let Some(texts) = source.texts() else { return !actions.is_empty() };
        let fails = |action, text| change::must_fail(ty, action, Some(text), Some(0)).is_some();
        actions.iter().any(|&action| texts.iter().any(|text| fails(action, text)))
    }

    fn changed(
        &self,
        ty: TypeId,
        old: &ValueSet,
        actions: &[Change],
        source: &ValueSet,
    ) -> ValueSet {
        use Change::*;
        let (amount, mut new) = (self.size_as_text(source, ty), ValueSet::default());
        for action in actions {
            let size = match action {
                Replace | Min | Max | Mod => amount,
                Add | Sub => old.size.plus(amount),
                Mul | Div | Pow | And | Or | Xor | ClearBits => Bound::NONE,
                Append => {
                    new.absorb(&ValueSet::any_text(old.length.plus(source.length)));
                    Bound::ZERO
                }
            };
            new.absorb(&source.clone().sized(size));
        }
        if self.sort(ty) == Sort::Text { new.sized(Bound::ZERO) } else { new.fitted(self.sort(ty)) }
    }
}

/// Whether the old value can make it fail.
fn may_overflow(action: Change) -> bool {
    use Change::*;
    match action {
        Add | Sub | Mul | Div | Pow => true,
        Replace | Min | Max | Mod | And | Or | Xor | ClearBits | Append => false,
    }
}
