//! A part's `if` is tested before any first value is computed, so it must not read such a key,
//! whether by itself or through what it calls.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Declarer;
use crate::check::Env;
use crate::check::tree::{Expr, ExprKind};
use crate::id;
use crate::limits::PART_DEPTH;
use crate::program::{FnId, FnKind, KeyId, KeyRole, MethodId, PlacedId};
use crate::syntax::{Diagnostic, deeper};
use crate::value::ClassId;

/// Whose key is read, as seen from an entity that has parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    /// Its own, or that of the owner which is so many steps further out.
    Owner(usize),
    Part(ClassId),
    Placed(PlacedId),
    Unknown,
}

/// Each with a condition that reads it.
type Reads = BTreeMap<(Holder, KeyId), FnId>;

struct Reader<'a> {
    env: &'a Env,
    overrides: FxHashMap<MethodId, Vec<FnId>>,
    by_class: FxHashMap<ClassId, Rc<Reads>>,
}

impl Declarer<'_> {
    pub(super) fn require_early_conditions(&mut self) {
        let (env, schema) = (&*self.env, &self.env.schema);
        let mut reader = Reader::new(env);
        let classes = id::enumerate::<ClassId, _>(&schema.classes);
        let spawnable = classes.filter(|(_, it)| it.is_named() || it.part.is_some());
        let spawnable = spawnable.map(|(id, class)| (id, &class.setup, false));
        let placed = schema.placed.iter().map(|it| (it.class, &it.setup, true));
        let mut errors = BTreeMap::new();
        for (class, own, is_placed) in spawnable.chain(placed) {
            if schema.classes[class].parts.is_empty() {
                continue;
            }
            for (&(holder, key), &condition) in reader.of_parts(class).iter() {
                let setup = match holder {
                    Holder::Owner(0) | Holder::Unknown => own,
                    Holder::Part(part) => &schema.classes[part].setup,
                    Holder::Placed(other) if is_placed => &schema.placed[other].setup,
                    Holder::Owner(_) | Holder::Placed(_) => continue,
                };
                for step in setup.iter().map(|&step| &schema.functions[step]) {
                    if matches!(step.kind, FnKind::Setup(Some(set)) if env.names.original(set) == key)
                    {
                        errors.entry(schema.functions[condition].span).or_insert((key, step.span));
                    }
                }
            }
        }
        for (condition, (key, setting)) in errors {
            let name = &self.env.schema.keys[key].name;
            let message = format!("this `if` is tested before `{name}` has its first value");
            let error = Diagnostic::error("bad-constant", condition, message).hint(
                "a part's `if` can read flags, and the keys that its owner sets to constants",
            );
            self.env.report.add(error.note(setting, "that is computed here"));
        }
    }
}

impl<'a> Reader<'a> {
    fn new(env: &'a Env) -> Self {
        Self { env, overrides: env.schema.overrides(), by_class: FxHashMap::default() }
    }

    /// What the conditions of a class's parts read, and what those of their parts read outside them.
    fn of_parts(&mut self, class: ClassId) -> Rc<Reads> {
        if let Some(known) = self.by_class.get(&class) {
            return known.clone();
        }
        // A class may contain itself, which is reported elsewhere.
        self.by_class.insert(class, Rc::default());
        let (env, mut reads) = (self.env, Reads::new());
        let schema = &env.schema;
        let parts = schema.each_part(class);
        let conditions = parts.filter_map(|(part, index)| schema.part_condition(part, index));
        let mut seen = FxHashSet::default();
        for condition in conditions {
            self.add_reads(class, condition, &mut seen, &mut reads);
        }
        for &part in &schema.classes[class].parts {
            for (&(holder, key), &condition) in deeper(|| self.of_parts(part)).iter() {
                let holder = match holder {
                    Holder::Owner(0) | Holder::Part(_) => continue,
                    Holder::Owner(steps) => Holder::Owner(steps - 1),
                    Holder::Placed(_) | Holder::Unknown => holder,
                };
                reads.entry((holder, key)).or_insert(condition);
            }
        }
        let reads = Rc::new(reads);
        self.by_class.insert(class, reads.clone());
        reads
    }

    fn add_reads(
        &self,
        class: ClassId,
        condition: FnId,
        seen: &mut FxHashSet<(FnId, Holder)>,
        reads: &mut Reads,
    ) {
        let (env, mut pending) = (self.env, vec![(condition, Holder::Owner(0))]);
        while let Some((function, this)) = pending.pop() {
            if !seen.insert((function, this)) {
                continue;
            }
            env.bodies[function.index()].code.walk(&mut |expr| match &expr.kind {
                ExprKind::Key { entity, key } => {
                    let read = (self.holder(entity, this), env.names.original(*key));
                    reads.entry(read).or_insert(condition);
                }
                ExprKind::Call { receiver, function, .. } => {
                    pending.push((*function, self.holder(receiver, this)));
                }
                ExprKind::Method { receiver, method, .. } => match self.holder(receiver, this) {
                    holder @ Holder::Owner(0) => {
                        pending.extend(env.schema.method(class, *method).map(|it| (it, holder)));
                    }
                    holder => {
                        let all = self.overrides.get(method).into_iter().flatten();
                        pending.extend(all.map(|&it| (it, holder)));
                    }
                },
                _ => {}
            });
        }
    }

    fn holder(&self, entity: &Expr, this: Holder) -> Holder {
        match &entity.bare().kind {
            ExprKind::This => this,
            ExprKind::Placed(id) => Holder::Placed(*id),
            ExprKind::Key { entity: inner, key } => {
                let key = &self.env.schema.keys[*key];
                match (key.role, deeper(|| self.holder(inner, this))) {
                    (KeyRole::Outer, Holder::Owner(steps)) if steps < PART_DEPTH => {
                        Holder::Owner(steps + 1)
                    }
                    (KeyRole::Part, _) => {
                        self.env.class_of(key.ty).map_or(Holder::Unknown, Holder::Part)
                    }
                    _ => Holder::Unknown,
                }
            }
            _ => Holder::Unknown,
        }
    }
}
