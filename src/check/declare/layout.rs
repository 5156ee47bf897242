//! The last step: each key gets its slots, and each entity the order of its set-up.

use rustc_hash::FxHashSet;
use tickwire_vm::sort::SharedSort;

use super::Declarer;
use super::outline::Computed;
use crate::check::copies::ID;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::limits::CLASS_SLOTS;
use crate::program::{DIRTY_SLOT, FnId, Home, KeyId, KeyRole, PlacedId, Schema};
use crate::value::ClassId;

impl Declarer<'_> {
    pub(super) fn lay_out(&mut self) {
        self.env.schema.classes[ClassId::ENTITY].size = u32::from(DIRTY_SLOT) + 1;
        for &class in &self.outline.base_first {
            let Some(base) = self.env.schema.classes[class].base else { continue };
            let count = self.env.schema.classes[base].keys.len();
            if !self.env.may_copy(self.env.class_span(class), |_| count * ID) {
                return;
            }
            let mut keys = std::mem::take(&mut self.env.schema.classes[class].keys);
            let base = &self.env.schema.classes[base];
            let mut size = base.size;
            for &id in &keys {
                let original = self.env.names.original(id);
                if original != id {
                    self.env.schema.keys[id].home = self.env.schema.keys[original].home;
                } else if self.env.schema.keys[id].class == class {
                    self.env.schema.keys[id].home = Home::Slot(size);
                    size += self.env.schema.types.size(self.env.schema.keys[id].ty) as u32;
                }
            }
            // A `once` gets its key when its code is checked, after subclasses have copied the rest.
            keys.extend(
                base.keys.iter().filter(|&&key| self.env.schema.keys[key].role == KeyRole::Spent),
            );
            // The slot of dirty bits is no key's.
            let (taken, inherited) = (size - 1, base.size - 1);
            if class != ClassId::WORLD && taken > CLASS_SLOTS && inherited <= CLASS_SLOTS {
                let message =
                    format!("these keys take {taken} slots, and the limit is {CLASS_SLOTS}");
                self.env.report.error("limit", self.env.class_span(class), message);
            }
            let class = &mut self.env.schema.classes[class];
            class.keys = keys;
            class.size = size;
        }
    }

    pub(super) fn order_setups(&mut self) {
        let mut listeners: Vec<Vec<FnId>> = vec![vec![]; self.env.schema.classes.len()];
        for id in self.outline.base_first.clone() {
            let base = self.env.schema.classes[id].base;
            let inherited = base.map_or(&[][..], |base| &listeners[base.index()]);
            if !self.env.may_copy(self.env.class_span(id), |_| inherited.len() * ID) {
                return;
            }
            listeners[id.index()] = [inherited, &self.env.schema.classes[id].setup].concat();
            let steps = self.in_dependency_order(self.outline.computed[id.index()].clone());
            self.env.schema.classes[id].setup =
                functions(&steps).chain(listeners[id.index()].clone()).collect();
        }
        for id in (0..self.outline.placed.len()).map(PlacedId::from) {
            let class = self.env.schema.placed[id].class.index();
            let count = self.outline.computed[class].len() + listeners[class].len();
            if !self.env.may_copy(self.env.schema.placed[id].span, |_| count * ID) {
                return;
            }
            let (placed, own) = (&self.env.schema.placed[id], &self.outline.placed[id.index()]);
            let mut steps = self.outline.computed[class].clone();
            if !steps.is_empty() {
                let constants = placed.constants.iter().map(|set| set.0);
                let set = constants.chain(own.computed.iter().map(|set| set.0));
                let set: FxHashSet<_> = set.map(|key| self.env.names.original(key)).collect();
                steps.retain(|step| !set.contains(&self.env.names.original(step.0)));
            }
            steps.extend(&own.computed);
            let mut steps = self.in_dependency_order(steps);
            if id == PlacedId::WORLD {
                steps = self.hoist_early(steps);
            }
            self.env.schema.placed[id].setup =
                functions(&steps).chain(listeners[class].clone()).collect();
        }
    }

    /// First values in the order of their keys, but each after those that it reads.
    fn in_dependency_order(&mut self, mut steps: Computed) -> Computed {
        if steps.len() < 2 {
            return steps;
        }
        steps.shared_sort_by_key(|step| self.env.names.original(step.0));
        // In a campaign, a flag may have a step for each level.
        let keys: Vec<_> = steps.iter().map(|step| self.env.names.original(step.0)).collect();
        let places =
            |key: &KeyId| keys.partition_point(|it| it < key)..keys.partition_point(|it| it <= key);
        let (mut started, mut done) = (vec![false; steps.len()], vec![false; steps.len()]);
        let mut stack: Vec<usize> = (0..steps.len()).rev().collect();
        let mut ordered = vec![];
        while let Some(&step) = stack.last() {
            if std::mem::replace(&mut started[step], true) {
                stack.pop();
                if !std::mem::replace(&mut done[step], true) {
                    ordered.push(steps[step]);
                }
                continue;
            }
            let read = self.own_keys_read(steps[step].1);
            let levels = |step: usize| {
                self.env.schema.levels_at(self.env.schema.functions[steps[step].1].span)
            };
            let needed = read.iter().flat_map(|key| places(key).rev());
            let needed: Vec<_> = needed
                .filter(|&it| keys[it] != keys[step] && levels(it).meets(levels(step)))
                .collect();
            for other in needed {
                if !started[other] {
                    stack.push(other);
                } else if !done[other] {
                    let (key, function) = steps[step];
                    let name = &self.env.schema.keys[key].name;
                    let message = format!("the first value of `{name}` depends on itself");
                    let at = self.env.schema.functions[function].span;
                    self.env.report.error("ring", at, message);
                }
            }
        }
        ordered
    }

    fn own_keys_read(&self, function: FnId) -> Vec<KeyId> {
        let mut keys = vec![];
        self.env.bodies[function.index()].code.walk(&mut |expr| {
            if let ExprKind::Key { entity, key } = &expr.kind
                && matches!(entity.kind, ExprKind::This | ExprKind::Placed(PlacedId::WORLD))
            {
                keys.push(self.env.names.original(*key));
            }
        });
        keys
    }

    /// Moves the flags that need no other entity to the early set-up, and gives the rest.
    fn hoist_early(&mut self, steps: Computed) -> Computed {
        if steps.is_empty() {
            return steps;
        }
        let late_calls =
            self.env.through_calls(|expr| needs_entities(&self.env.schema, expr).then_some(()));
        let (mut late, mut late_keys) = (vec![], FxHashSet::default());
        for (key, function) in steps {
            let is_late = |expr: &Expr| {
                needs_entities(&self.env.schema, expr)
                    || self.env.callee(expr).is_some_and(|callee| late_calls.contains_key(&callee))
            };
            let reads_late = self.own_keys_read(function).iter().any(|key| late_keys.contains(key));
            if reads_late || self.env.bodies[function.index()].code.contains(is_late) {
                late_keys.insert(key);
                late.push((key, function));
            } else {
                self.env.schema.early_setup.push(function);
            }
        }
        late
    }
}

fn functions(steps: &[(KeyId, FnId)]) -> impl Iterator<Item = FnId> {
    steps.iter().map(|step| step.1)
}

fn needs_entities(schema: &Schema, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Key { key, .. } => schema.row_in(*key).is_some(),
        ExprKind::Placed(id) => *id != PlacedId::WORLD,
        ExprKind::Intrinsic { op, .. } => {
            use Intrinsic::{CanSee, GetKey, HasKey, StateName};
            // These four look only at the entities that they are given.
            op.reads_world() && !matches!(op, CanSee | GetKey | HasKey | StateName)
        }
        ExprKind::ById(_)
        | ExprKind::Nearest { .. }
        | ExprKind::Spawn { .. }
        | ExprKind::Fire(_) => true,
        _ => false,
    }
}
