//! The last step: each key gets its slots, and each entity the order of its set-up.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Computed, Outline};
use crate::check::Checker;
use crate::check::copies::ID;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::limits;
use crate::program::{DIRTY_SLOT, FnId, Home, KeyId, KeyRole, PlacedId};
use crate::value::ClassId;

impl Checker<'_> {
    pub(super) fn lay_out(&mut self, outline: &Outline) {
        self.schema.classes[ClassId::ENTITY].size = u32::from(DIRTY_SLOT) + 1;
        for &class in &outline.base_first {
            let Some(base) = self.schema.classes[class].base else { continue };
            let count = self.schema.classes[base].keys.len();
            if !self.may_copy(self.class_span(class), |_| count * ID) {
                return;
            }
            let mut keys = std::mem::take(&mut self.schema.classes[class].keys);
            let base = &self.schema.classes[base];
            let mut size = base.size;
            for &id in &keys {
                let original = self.names.original(id);
                if original != id {
                    self.schema.keys[id].home = self.schema.keys[original].home;
                } else if self.schema.keys[id].class == class {
                    self.schema.keys[id].home = Home::Slot(size);
                    size += self.schema.types.size(self.schema.keys[id].ty) as u32;
                }
            }
            // A `once` gets its key when its code is checked, after subclasses have copied the rest.
            keys.extend(
                base.keys.iter().filter(|&&key| self.schema.keys[key].role == KeyRole::Spent),
            );
            // The slot of dirty bits is no key's.
            let (taken, inherited) = (size - 1, base.size - 1);
            if class != ClassId::WORLD
                && taken > limits::CLASS_SLOTS
                && inherited <= limits::CLASS_SLOTS
            {
                let message = format!(
                    "these keys take {taken} slots, and the limit is {}",
                    limits::CLASS_SLOTS
                );
                self.fail("limit", self.class_span(class), message);
            }
            let class = &mut self.schema.classes[class];
            (class.keys, class.size) = (keys, size);
        }
    }

    pub(super) fn order_setups(&mut self, outline: &Outline) {
        let mut listeners: Vec<Vec<FnId>> = vec![vec![]; self.schema.classes.len()];
        for &id in &outline.base_first {
            let base = self.schema.classes[id].base;
            let inherited = base.map_or(&[][..], |base| &listeners[base.index()]);
            if !self.may_copy(self.class_span(id), |_| inherited.len() * ID) {
                return;
            }
            listeners[id.index()] = [inherited, &self.schema.classes[id].setup].concat();
            let steps = self.in_order_of_need(outline.computed[id.index()].clone());
            self.schema.classes[id].setup =
                functions(&steps).chain(listeners[id.index()].clone()).collect();
        }
        for (id, own) in crate::id::enumerate::<PlacedId, _>(&outline.placed) {
            let class = self.schema.placed[id].class.index();
            let count = outline.computed[class].len() + listeners[class].len();
            if !self.may_copy(self.schema.placed[id].span, |_| count * ID) {
                return;
            }
            let placed = &self.schema.placed[id];
            let mut steps = outline.computed[class].clone();
            if !steps.is_empty() {
                let set = placed
                    .constants
                    .iter()
                    .map(|set| set.0)
                    .chain(own.computed.iter().map(|set| set.0));
                let set: FxHashSet<_> = set.map(|key| self.names.original(key)).collect();
                steps.retain(|step| !set.contains(&self.names.original(step.0)));
            }
            steps.extend(&own.computed);
            let mut steps = self.in_order_of_need(steps);
            if id == PlacedId::WORLD {
                steps = self.hoist_early(steps);
            }
            self.schema.placed[id].setup =
                functions(&steps).chain(listeners[class].clone()).collect();
        }
    }

    /// First values in the order of their keys, but each after those that it reads.
    fn in_order_of_need(&mut self, mut steps: Computed) -> Computed {
        if steps.len() < 2 {
            return steps;
        }
        steps.sort_by_key(|step| self.names.original(step.0));
        let places: FxHashMap<_, _> =
            steps.iter().map(|step| self.names.original(step.0)).zip(0..).collect();
        let (mut started, mut done) = (vec![false; steps.len()], vec![false; steps.len()]);
        let mut stack: Vec<usize> = (0..steps.len()).rev().collect();
        let mut ordered = vec![];
        while let Some(&step) = stack.last() {
            if std::mem::replace(&mut started[step], true) {
                stack.pop();
                ordered.extend((!std::mem::replace(&mut done[step], true)).then_some(steps[step]));
                continue;
            }
            let read = self.own_keys_read(steps[step].1);
            for &other in
                read.iter().filter_map(|key| places.get(key)).filter(|&&other| other != step)
            {
                if !started[other] {
                    stack.push(other);
                } else if !done[other] {
                    let message = format!(
                        "the first value of `{}` depends on itself",
                        self.schema.keys[steps[step].0].name
                    );
                    self.fail("ring", self.schema.functions[steps[step].1].span, message);
                }
            }
        }
        ordered
    }

    fn own_keys_read(&self, function: FnId) -> Vec<KeyId> {
        let mut keys = vec![];
        self.bodies[function.index()].code.walk(&mut |expr| {
            if let ExprKind::Key { entity, key } = &expr.kind
                && matches!(entity.kind, ExprKind::This | ExprKind::Placed(PlacedId::WORLD))
            {
                keys.push(self.names.original(*key));
            }
        });
        keys
    }

    /// Moves the flags that need no other entity to the early set-up, and gives the rest.
    fn hoist_early(&mut self, steps: Computed) -> Computed {
        if steps.is_empty() {
            return steps;
        }
        let late_calls = self.through_calls(|expr| needs_entities(expr).then_some(()));
        let (mut late, mut late_keys) = (vec![], FxHashSet::default());
        for (key, function) in steps {
            let mut is_late =
                self.own_keys_read(function).iter().any(|key| late_keys.contains(key));
            self.bodies[function.index()].code.walk(&mut |expr| {
                is_late |= needs_entities(expr)
                    || self.callee(expr).is_some_and(|callee| late_calls.contains_key(&callee));
            });
            if is_late {
                late_keys.insert(key);
                late.push((key, function));
            } else {
                self.schema.early_setup.push(function);
            }
        }
        late
    }
}

fn functions(steps: &[(KeyId, FnId)]) -> impl Iterator<Item = FnId> {
    steps.iter().map(|step| step.1)
}

fn needs_entities(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Placed(id) => *id != PlacedId::WORLD,
        ExprKind::Intrinsic { op, .. } => {
            matches!(op, Intrinsic::All | Intrinsic::Within | Intrinsic::Find | Intrinsic::Raycast)
        }
        ExprKind::ById(_)
        | ExprKind::Nearest { .. }
        | ExprKind::Spawn { .. }
        | ExprKind::Fire(_) => true,
        _ => false,
    }
}
