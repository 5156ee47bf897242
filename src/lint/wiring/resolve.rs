//! Turns what a site may be aimed at into the ends of links, each with where it was written.

use rustc_hash::{FxHashMap, FxHashSet};
use tickwire_vm::sort::SharedSort;

use super::{End, Wiring};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Atom, Object, Site, ValueSet};
use crate::lint::Level;
use crate::program::{Builtin, Home, KeyId, PlacedId};
use crate::syntax::Span;
use crate::value::{ClassId, Text, Value};

/// A longer list is one end, which stands for some entities of a class.
const LISTED_ENDS: usize = 64;

/// A name or an entity in the first value of a key.
pub struct KeyTarget {
    pub key: KeyId,
    pub end: End,
    /// Whether it is only a string, which need not be meant as a name.
    pub is_string: bool,
}

/// One thing that an operand may stand for.
pub struct Resolved {
    pub end: End,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// The site names it, or only a run can tell.
    Site,
    /// The first value of a key of the entity that runs the site.
    Key(PlacedId, KeyId),
    /// A name in the level's own code, which is passed on to the site.
    Literal(Span),
}

impl Origin {
    pub fn span(self, level: Level, site: Span) -> Span {
        match self {
            Self::Site => site,
            Self::Literal(at) => at,
            Self::Key(entity, key) => level.span_of(entity, key),
        }
    }
}

pub struct Resolver<'a> {
    level: Level<'a>,
    /// It has no links yet.
    pub wiring: &'a Wiring,
    /// By placed entity.
    key_targets: &'a [Vec<KeyTarget>],
    /// Where the level's own code writes each name, in order.
    literals: FxHashMap<Text, Vec<Span>>,
}

impl<'a> Resolver<'a> {
    pub fn new(level: Level<'a>, wiring: &'a Wiring, key_targets: &'a [Vec<KeyTarget>]) -> Self {
        let mut literals = FxHashMap::<_, Vec<_>>::default();
        for (_, _, body) in level.own_functions() {
            body.code.walk(&mut |expr| {
                for name in expr.as_constant().map(targets_in).unwrap_or_default() {
                    literals.entry(name.clone()).or_default().push(expr.span);
                }
            });
        }
        for spans in literals.values_mut() {
            spans.shared_sort();
        }
        Self { level, wiring, key_targets, literals }
    }

    pub fn of_object(&self, object: Object) -> End {
        let code = self.level.flow_code();
        code.placed_id(object).map_or_else(|| End::Spawned(code.class_of(object)), End::Entity)
    }

    /// What an operand of a site stands for, given the values that it may have.
    pub fn resolve(&self, site: &Site, operand: &Expr, values: &ValueSet) -> Vec<Resolved> {
        let end = match &operand.bare().kind {
            ExprKind::This => self.of_object(site.run.this),
            ExprKind::Placed(entity) => End::Entity(*entity),
            ExprKind::Activator => End::Name("!activator".into()),
            ExprKind::Caller => End::Name("!caller".into()),
            ExprKind::Const(Value::Target(name)) => End::Name(name.clone()),
            ExprKind::Const(_) => return vec![],
            _ => return self.computed(site, operand, values),
        };
        vec![Resolved { end, origin: Origin::Site }]
    }

    fn computed(&self, site: &Site, operand: &Expr, values: &ValueSet) -> Vec<Resolved> {
        let mut found = self.in_keys(site, operand, values);
        let known: FxHashSet<_> = found.iter().map(|aim| aim.end.clone()).collect();
        let mut is_vague = values.has(&Atom::AnyText) || values.has(&Atom::AnyEntity);
        for atom in values.atoms() {
            let (Atom::Text(text) | Atom::Pattern(text)) = atom else { continue };
            let name = Text::from(&**text);
            let end = End::Name(name.clone());
            if text.is_empty() || known.contains(&end) {
                continue;
            }
            // The flow knows a list or a struct by all the texts in it, so not each is a name.
            if let Some(at) = self.literal(&name, site) {
                found.push(Resolved { end, origin: Origin::Literal(at) });
            } else if self.wiring.named(&name).next().is_some() {
                found.push(Resolved { end, origin: Origin::Site });
            }
        }
        let objects = values.objects().iter().map(|&object| self.of_object(object));
        let most = if self.is_each_of_a_list(site, operand) { LISTED_ENDS } else { 1 };
        let others = Vec::from_iter(objects.filter(|end| !known.contains(end)).take(most + 1));
        is_vague |= others.len() > most;
        if !is_vague {
            found.extend(others.into_iter().map(|end| Resolved { end, origin: Origin::Site }));
        }
        // The first or the last member of a row may well have no neighbour.
        let is_idle = || {
            own_key(operand).is_some()
                || self.level.flow_code().is_in_row(site.run.this) && !values.has_text()
        };
        if is_vague || found.is_empty() && !is_idle() {
            let types = &self.level.schema.types;
            let class = types.entity_class(operand.ty).or(types.target_class(operand.ty));
            let end = End::Some(class.unwrap_or(ClassId::ENTITY));
            found.push(Resolved { end, origin: Origin::Site });
        }
        found
    }

    /// The checker walks a list that is fired at or listened to with a local that has no name.
    fn is_each_of_a_list(&self, site: &Site, operand: &Expr) -> bool {
        let locals = &self.level.flow_code().bodies[site.run.function.index()].locals;
        matches!(operand.bare().kind, ExprKind::Local(local) if locals[local].name.is_empty())
    }

    fn in_keys(&self, site: &Site, operand: &Expr, values: &ValueSet) -> Vec<Resolved> {
        let Some(this) = self.level.flow_code().placed_id(site.run.this) else { return vec![] };
        let home = |key: KeyId| self.level.schema.keys[key].home;
        let is_meant = |held: &&KeyTarget| match (own_key(operand), &held.end) {
            (Some(key), _) => home(key) == home(held.key),
            (None, End::Name(name)) => values.has(&Atom::text(name.as_bytes())),
            (None, &End::Entity(entity)) => {
                !values.has(&Atom::AnyEntity)
                    && values.objects().binary_search(&entity.into()).is_ok()
            }
            (None, _) => false,
        };
        let aim = |held: &KeyTarget| Resolved {
            end: held.end.clone(),
            origin: Origin::Key(this, held.key),
        };
        self.key_targets[this.index()].iter().filter(is_meant).map(aim).collect()
    }

    /// Where a name is written: in the site's handler if it is there.
    fn literal(&self, name: &Text, site: &Site) -> Option<Span> {
        let spans = self.literals.get(name)?;
        let handler = self.level.schema.functions[site.handler.function].span;
        let next = spans.partition_point(|at| (at.file, at.start) < (handler.file, handler.start));
        spans.get(next).filter(|at| handler.contains(**at)).or(spans.first()).copied()
    }
}

/// The key of `self` that an expression reads, if that is all that it does.
pub fn own_key(expr: &Expr) -> Option<KeyId> {
    match &expr.bare().kind {
        ExprKind::Key { entity, key } if matches!(entity.kind, ExprKind::This) => Some(*key),
        _ => None,
    }
}

pub fn key_targets(level: Level, entity: PlacedId) -> Vec<KeyTarget> {
    let mut held = vec![];
    let mut add = |key, end, is_string| held.push(KeyTarget { key, end, is_string });
    for (key, value) in level.constants(entity) {
        for name in targets_in(value) {
            add(key, End::Name(name.clone()), false);
        }
        // A built-in string, such as `name`, says what the entity itself is.
        if level.schema.keys[key].about.span.is_some() {
            for name in strings_in(value) {
                add(key, End::Name(name.clone()), true);
            }
        }
    }
    for (key, code) in level.computed(entity) {
        let key = level.own_key(entity, key);
        if level.schema.keys[key].home != Home::Builtin(Builtin::Parent)
            && let Some(other) = level.relative(entity, code).filter(|&other| other != entity)
        {
            add(key, End::Entity(other), false);
        }
        code.walk(&mut |expr| match &expr.kind {
            ExprKind::Placed(other) if *other != PlacedId::WORLD => {
                add(key, End::Entity(*other), false)
            }
            ExprKind::Const(value) => {
                for name in targets_in(value) {
                    add(key, End::Name(name.clone()), false);
                }
            }
            _ => {}
        });
    }
    held
}

fn targets_in(value: &Value) -> Vec<&Text> {
    match value {
        Value::Target(name) if !name.as_bytes().is_empty() => vec![name],
        Value::List(items) => items.iter().flat_map(targets_in).collect(),
        Value::Map(pairs) => pairs.iter().flat_map(|pair| targets_in(&pair.1)).collect(),
        Value::Struct { fields, .. } => fields.iter().flat_map(|it| targets_in(&it.1)).collect(),
        _ => vec![],
    }
}

fn strings_in(value: &Value) -> Vec<&Text> {
    match value {
        Value::Text(text) if !text.as_bytes().is_empty() => vec![text],
        Value::List(items) => items.iter().flat_map(strings_in).collect(),
        _ => vec![],
    }
}
