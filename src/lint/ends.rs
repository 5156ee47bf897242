//! Turns what a site may be aimed at into the ends of links, each with where it was written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::wiring::End;
use super::{Level, Wiring};
use crate::check::tree::{Expr, ExprKind};
use crate::flow::{Atom, Object, Site, ValueSet};
use crate::program::{KeyId, PlacedId};
use crate::syntax::Span;
use crate::value::{ClassId, Text, Value};

/// A name or an entity in the first value of a key.
pub struct Held {
    pub key: KeyId,
    pub end: End,
    /// Whether it is only a string, which need not be meant as a name.
    pub is_string: bool,
}

pub struct Aim {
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

pub struct Ends<'a> {
    level: Level<'a>,
    /// By placed entity.
    pub held: Vec<Vec<Held>>,
    /// Where the level's own code writes each name, in order.
    literals: FxHashMap<Text, Vec<Span>>,
}

impl<'a> Ends<'a> {
    pub fn new(level: Level<'a>) -> Self {
        let mut literals = FxHashMap::<_, Vec<_>>::default();
        for (_, _, body) in level.own_functions() {
            body.code.walk(&mut |expr| {
                if let Some(value) = expr.as_constant() {
                    each_target(value, &mut |name| {
                        literals.entry(name.clone()).or_default().push(expr.span)
                    });
                }
            });
        }
        literals.values_mut().for_each(|spans| spans.sort_unstable());
        let held = level.declared().map(|entity| held_by(level, entity)).collect();
        Self { level, held, literals }
    }

    pub fn of_object(&self, object: Object) -> End {
        let code = self.level.flow_code();
        code.placed_id(object).map_or_else(|| End::Spawned(code.class_of(object)), End::Entity)
    }

    /// What an operand of a site stands for, given the values that it may have.
    pub fn aims(
        &self,
        site: &Site,
        operand: &Expr,
        values: &ValueSet,
        wiring: &Wiring,
    ) -> Vec<Aim> {
        let end = match &operand.bare().kind {
            ExprKind::This => self.of_object(site.run.this),
            ExprKind::Placed(entity) => End::Entity(*entity),
            ExprKind::Activator => End::Name("!activator".into()),
            ExprKind::Caller => End::Name("!caller".into()),
            ExprKind::Const(Value::Target(name)) => End::Name(name.clone()),
            ExprKind::Const(_) => return vec![],
            _ => return self.computed(site, operand, values, wiring),
        };
        vec![Aim { end, origin: Origin::Site }]
    }

    fn computed(
        &self,
        site: &Site,
        operand: &Expr,
        values: &ValueSet,
        wiring: &Wiring,
    ) -> Vec<Aim> {
        let mut aims = self.in_keys(site, operand, values);
        let known: FxHashSet<_> = aims.iter().map(|aim| aim.end.clone()).collect();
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
                aims.push(Aim { end, origin: Origin::Literal(at) });
            } else if wiring.named(&name).next().is_some() {
                aims.push(Aim { end, origin: Origin::Site });
            }
        }
        let mut others = values
            .objects()
            .iter()
            .map(|&object| self.of_object(object))
            .filter(|end| !known.contains(end));
        match (others.next(), others.next()) {
            (Some(end), None) if !is_vague => aims.push(Aim { end, origin: Origin::Site }),
            (first, _) => is_vague |= first.is_some(),
        }
        if is_vague || aims.is_empty() && own_key(operand).is_none() {
            let types = &self.level.schema.types;
            let class = types.entity_class(operand.ty).or(types.target_class(operand.ty));
            aims.push(Aim {
                end: End::Some(class.unwrap_or(ClassId::ENTITY)),
                origin: Origin::Site,
            });
        }
        aims
    }

    fn in_keys(&self, site: &Site, operand: &Expr, values: &ValueSet) -> Vec<Aim> {
        let Some(this) = self.level.flow_code().placed_id(site.run.this) else { return vec![] };
        let home = |key: KeyId| self.level.schema.keys[key].home;
        let is_meant = |held: &&Held| match (own_key(operand), &held.end) {
            (Some(key), _) => home(key) == home(held.key),
            (None, End::Name(name)) => values.has(&Atom::text(name.as_bytes())),
            (None, &End::Entity(entity)) => {
                !values.has(&Atom::AnyEntity)
                    && values.objects().binary_search(&entity.into()).is_ok()
            }
            (None, _) => false,
        };
        let aim = |held: &Held| Aim { end: held.end.clone(), origin: Origin::Key(this, held.key) };
        self.held[this.index()].iter().filter(is_meant).map(aim).collect()
    }

    /// Where a name is written: in the site's handler if it is there.
    fn literal(&self, name: &Text, site: &Site) -> Option<Span> {
        let (spans, handler) =
            (self.literals.get(name)?, self.level.schema.functions[site.handler.function].span);
        let next = spans
            .get(spans.partition_point(|at| (at.file, at.start) < (handler.file, handler.start)));
        next.filter(|at| at.file == handler.file && at.end <= handler.end)
            .or(spans.first())
            .copied()
    }
}

/// The key of `self` that an expression reads, if that is all that it does.
pub fn own_key(expr: &Expr) -> Option<KeyId> {
    match &expr.bare().kind {
        ExprKind::Key { entity, key } if matches!(entity.kind, ExprKind::This) => Some(*key),
        _ => None,
    }
}

fn held_by(level: Level, entity: PlacedId) -> Vec<Held> {
    let mut held = vec![];
    let mut add = |key, end, is_string| held.push(Held { key, end, is_string });
    for (key, value) in level.constants(entity) {
        each_target(value, &mut |name| add(key, End::Name(name.clone()), false));
        // A built-in string, such as `name`, says what the entity itself is.
        if level.schema.keys[key].about.span.is_some() {
            each_string(value, &mut |name| add(key, End::Name(name.clone()), true));
        }
    }
    for (key, code) in level.computed(entity) {
        let key = level.own_key(entity, key);
        code.walk(&mut |expr| match &expr.kind {
            ExprKind::Placed(other) if *other != PlacedId::WORLD => {
                add(key, End::Entity(*other), false)
            }
            ExprKind::Const(value) => {
                each_target(value, &mut |name| add(key, End::Name(name.clone()), false))
            }
            _ => {}
        });
    }
    held
}

fn each_target(value: &Value, visit: &mut dyn FnMut(&Text)) {
    match value {
        Value::Target(name) if !name.as_bytes().is_empty() => visit(name),
        Value::List(items) => items.iter().for_each(|item| each_target(item, visit)),
        Value::Map(pairs) => pairs.iter().for_each(|pair| each_target(&pair.1, visit)),
        Value::Struct { fields, .. } => {
            fields.iter().for_each(|field| each_target(&field.1, visit))
        }
        _ => {}
    }
}

fn each_string(value: &Value, visit: &mut dyn FnMut(&Text)) {
    match value {
        Value::Text(text) if !text.as_bytes().is_empty() => visit(text),
        Value::List(items) => items.iter().for_each(|item| each_string(item, visit)),
        _ => {}
    }
}
