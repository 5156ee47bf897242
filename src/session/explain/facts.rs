//! What an expression reads of the world, and what it asks of each of those things.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::part::item;
use super::{Atom, Env, Evaluator, Part};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::compile::Level;
use crate::program::{KeyId, LevelSet, PlacedId, Schema};
use crate::runtime::{Handle, World};
use crate::session::subject::handle;
use crate::session::trace;
use crate::syntax::ast::BinaryOp;
use crate::syntax::deeper;
use crate::value::{ClassId, Value};

/// How many calls deep, and through how many expressions, a walk goes. It must end on recursion.
pub const MOST_CALLS: usize = 8;
const MOST_STEPS: usize = 100_000;

/// Something about the world that can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Key(Handle, KeyId),
    State(Handle),
    Existence(PlacedId),
    /// Which entities of this class there are.
    Members(ClassId),
    Time,
}

impl Fact {
    /// The value of a key, or the path of a state.
    pub fn value(self, level: &Level, world: &World) -> Option<Value> {
        match self {
            Self::Key(entity, _) | Self::State(entity) if !world.exists(entity) => None,
            Self::Key(entity, key) => Some(world.key_value(&level.program, entity, key)),
            Self::State(entity) => {
                Some(Value::Text(world.state_path(&level.program, entity).into()))
            }
            Self::Existence(_) | Self::Members(_) | Self::Time => None,
        }
    }

    /// Whether it is about a placed entity that is not there.
    pub fn is_gone(self, world: &World) -> bool {
        matches!(self, Self::Existence(placed) if !world.exists(world.placed(placed)))
    }

    /// What it is in a world. `verb` gives the tense, and `show` writes a value.
    pub fn describe(
        self,
        verb: &str,
        level: &Level,
        world: &World,
        show: fn(&Value) -> String,
    ) -> String {
        let (program, schema) = (&level.program, &level.program.schema);
        match self {
            Self::Key(entity, key) => {
                let name =
                    trace::key_name(&world.entity_ref(program, entity), &schema.keys[key].name);
                format!("{name} {verb} {}", show(&world.key_value(program, entity, key)))
            }
            Self::State(entity) => {
                let label = world.entity_ref(program, entity);
                format!("{label} {verb} in {}", world.state_path(program, entity))
            }
            Self::Existence(placed) => {
                let name = schema.placed[placed].identifier.as_deref().unwrap_or("an entity");
                let levels = schema.levels_of(placed);
                match world.placed(placed) {
                    Handle::NONE if !levels.has(world.level(program)) => {
                        format!("{name} {verb} in {}", level_names(schema, levels))
                    }
                    Handle::NONE => format!("{name} was left out by its `if`"),
                    entity if world.exists(entity) => format!("{name} exists"),
                    _ => format!("{name} has been removed"),
                }
            }
            Self::Members(class) => {
                let count = members(level, world, class).count();
                format!("the number of {} is {count}", schema.classes[class].name)
            }
            Self::Time => format!("now {verb} {}t", world.now()),
        }
    }
}

/// "the level swamp"
pub fn level_names(schema: &Schema, levels: LevelSet) -> String {
    let names = Vec::from_iter(schema.each_level(levels).filter_map(|id| schema.level_name(id)));
    format!("the level {}", names.join(" or "))
}

/// The entities of a class and of its subclasses.
pub fn members(level: &Level, world: &World, class: ClassId) -> impl Iterator<Item = Handle> {
    let program = &level.program;
    world.handles().filter(move |&one| program.is_subclass(world.class_of(program, one), class))
}

/// What a value must be: `> 3`, `== Crypt`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub op: BinaryOp,
    pub value: Value,
}

/// No float is NaN.
impl Eq for Bound {}

impl Hash for Bound {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.as_int().hash(state);
    }
}

impl Bound {
    pub fn exactly(value: Value) -> Self {
        Self { op: BinaryOp::Equal, value }
    }

    /// For a number that it does not admit: `Greater` if that must rise, and `Less` if it must fall.
    pub fn direction_from(&self, value: &Value) -> Option<Ordering> {
        match self.op {
            _ if !matches!(value, Value::Int(_) | Value::Float(_) | Value::Time(_)) => None,
            BinaryOp::Less | BinaryOp::LessEqual => Some(Ordering::Less),
            BinaryOp::Greater | BinaryOp::GreaterEqual => Some(Ordering::Greater),
            BinaryOp::Equal => compare(&self.value, value),
            _ => None,
        }
    }

    pub fn admits(&self, value: &Value) -> bool {
        match compare(value, &self.value) {
            Some(order) => self.op.comparison().is_some_and(|accepts| accepts(order)),
            None => self.op == BinaryOp::NotEqual,
        }
    }
}

/// `None` for two values that differ and have no order.
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Text(a), Value::Text(b)) => Some(a.as_bytes().cmp(b.as_bytes())),
        _ => match a.as_int().zip(b.as_int()) {
            Some((a, b)) => Some(a.cmp(&b)),
            None => (a == b).then_some(Ordering::Equal),
        },
    }
}

/// A comparison, its opposite, and the same two with their sides swapped.
fn variants(op: BinaryOp) -> Option<[BinaryOp; 4]> {
    use BinaryOp::*;
    Some(match op {
        Equal => [Equal, NotEqual, Equal, NotEqual],
        NotEqual => [NotEqual, Equal, NotEqual, Equal],
        Less => [Less, GreaterEqual, Greater, LessEqual],
        LessEqual => [LessEqual, Greater, GreaterEqual, Less],
        Greater => [Greater, LessEqual, Less, GreaterEqual],
        GreaterEqual => [GreaterEqual, Less, LessEqual, Greater],
        _ => return None,
    })
}

impl<'a> Evaluator<'a, '_> {
    /// What some code reads, but not the keys that only lead to an entity.
    pub fn facts(&mut self, env: &Env<'a>, code: &'a Expr) -> Vec<Fact> {
        self.walk(env, code).0
    }

    /// The same, with the parts that it reads of each.
    pub fn parts(&mut self, env: &Env<'a>, code: &'a Expr) -> Vec<(Fact, Part)> {
        let (facts, parts) = self.walk(env, code);
        let of_one = |fact| {
            let own = Vec::from_iter(parts.iter().filter(|part| part.0 == fact).cloned());
            let is_whole = own.is_empty() || own.iter().any(|part| part.1.is_whole());
            if is_whole { vec![(fact, Part::default())] } else { own }
        };
        facts.into_iter().flat_map(of_one).collect()
    }

    fn walk(&mut self, env: &Env<'a>, code: &'a Expr) -> (Vec<Fact>, Vec<(Fact, Part)>) {
        let (facts, parts) = Default::default();
        let mut walk = Walk { eval: self, facts, parts, steps: 0 };
        walk.visit(env, code);
        (walk.facts.into_iter().collect(), walk.parts.into_iter().collect())
    }

    /// What an atom reads, each with the bound that would satisfy the atom, if one plainly would.
    pub fn demands(&mut self, atom: &Atom<'a>) -> Vec<(Fact, Option<Bound>)> {
        let (env, mut bounds) = (&atom.env, vec![]);
        match &atom.test.kind {
            ExprKind::Binary { op, left, right } => {
                let sides = [(&**left, &**right, 0), (right, left, 2)];
                for (key, other, swapped) in sides {
                    let op = variants(*op).map(|ops| ops[swapped + usize::from(!atom.wanted)]);
                    let bound =
                        op.zip(self.value(env, other)).map(|(op, value)| Bound { op, value });
                    bounds.extend(self.key(env, key).zip(bound));
                }
            }
            ExprKind::HasValue(value) | ExprKind::Bind { value, .. } => {
                let op = if atom.wanted { BinaryOp::NotEqual } else { BinaryOp::Equal };
                bounds.extend(self.key(env, value).zip(Some(Bound { op, value: Value::None })));
            }
            _ => {
                let bound = Bound::exactly(Value::Bool(atom.wanted));
                bounds.extend(self.key(env, atom.test).zip(Some(bound)));
            }
        }
        let with_bound = |fact| {
            let found = bounds.iter().find(|((entity, key), _)| Fact::Key(*entity, *key) == fact);
            (fact, found.map(|found| found.1.clone()))
        };
        self.facts(env, atom.test).into_iter().map(with_bound).collect()
    }
}

struct Walk<'r, 'a, 'w> {
    eval: &'r mut Evaluator<'a, 'w>,
    facts: IndexSet<Fact, FxBuildHasher>,
    parts: IndexSet<(Fact, Part), FxBuildHasher>,
    steps: usize,
}

impl<'a> Walk<'_, 'a, '_> {
    fn visit(&mut self, env: &Env<'a>, code: &'a Expr) {
        self.steps += 1;
        if self.steps < MOST_STEPS {
            deeper(|| self.visit_parts(env, code));
        }
    }

    fn visit_children(&mut self, env: &Env<'a>, code: &'a Expr) {
        code.each_child(&mut |child| self.visit(env, child));
    }

    fn visit_parts(&mut self, env: &Env<'a>, code: &'a Expr) {
        match &code.kind {
            ExprKind::Key { .. } | ExprKind::FlagValue(_) | ExprKind::Field { .. } => {
                self.visit_place(env, code)
            }
            _ if item(code).is_some() => self.visit_place(env, code),
            ExprKind::InState { entity, .. } => self.visit_entity(env, entity, Fact::State),
            ExprKind::Placed(placed) => _ = self.facts.insert(Fact::Existence(*placed)),
            ExprKind::Now => _ = self.facts.insert(Fact::Time),
            ExprKind::Local(local) => {
                if let Some((code, env)) = env.binding(*local).and_then(|b| b.definition.as_ref()) {
                    self.visit(env, code);
                }
            }
            ExprKind::Block(all) => {
                for (env, statement) in self.eval.statements(env, all) {
                    self.visit(&env, statement);
                }
            }
            ExprKind::If { branches, otherwise } => {
                for (test, body) in branches {
                    let is_lead = matches!(test.kind, ExprKind::Bind { .. })
                        && self.eval.is_met(env, test) == Some(true);
                    if !is_lead {
                        self.visit(env, test);
                    }
                    let inside = self.eval.inside(env, test);
                    self.visit(&inside, body);
                }
                if let Some(body) = otherwise {
                    self.visit(env, body);
                }
            }
            ExprKind::ForEach { over, body, .. } => {
                self.visit(env, over);
                for turn in self.eval.turns(env, code).unwrap_or_else(|| vec![env.clone()]) {
                    self.visit(&turn, body);
                }
            }
            ExprKind::Call { .. } | ExprKind::Method { .. } => {
                match self.eval.callee(env, code).filter(|callee| callee.depth < MOST_CALLS) {
                    Some(callee) => self.visit(&callee, &self.eval.body(callee.function).code),
                    None => self.visit_children(env, code),
                }
            }
            ExprKind::Nearest { .. } => self.visit_query(env, code, true),
            ExprKind::Intrinsic { op, args } => self.visit_intrinsic(env, code, *op, args),
            _ => self.visit_children(env, code),
        }
    }

    fn visit_place(&mut self, env: &Env<'a>, code: &'a Expr) {
        let mut indices = vec![];
        let Some((fact, part)) = self.eval.part(env, code, &mut indices) else {
            return self.visit_children(env, code);
        };
        // Which entities are its parts, or the members of a row, explains nothing.
        if !matches!(fact, Fact::Key(_, key) if self.eval.schema().keys[key].role.is_link()) {
            self.facts.insert(fact);
            self.parts.insert((fact, part));
        }
        for index in indices.into_iter().rev() {
            self.visit(env, index);
        }
    }

    fn visit_intrinsic(&mut self, env: &Env<'a>, code: &'a Expr, op: Intrinsic, args: &'a [Expr]) {
        match op {
            Intrinsic::StateName => self.visit_entity(env, &args[0], Fact::State),
            Intrinsic::All | Intrinsic::Find => self.visit_query(env, code, false),
            Intrinsic::Within => self.visit_query(env, code, true),
            Intrinsic::CanSee => {
                for entity in args {
                    self.visit_entity(env, entity, |entity| Fact::Key(entity, KeyId::ORIGIN));
                }
            }
            Intrinsic::GetKey => {
                let eval = &mut *self.eval;
                if let Some(entity) = eval.entity(env, &args[0])
                    && let Some(Value::Text(name)) = eval.value(env, &args[1])
                    && let Some(found) =
                        eval.world.find_key(&eval.level.program, entity, name.as_bytes())
                {
                    self.facts.insert(Fact::Key(entity, found.key));
                }
            }
            _ => self.visit_children(env, code),
        }
    }

    /// Without an entity, what matters is why there is none.
    fn visit_entity(&mut self, env: &Env<'a>, code: &'a Expr, fact: fn(Handle) -> Fact) {
        match self.eval.entity(env, code) {
            Some(entity) => _ = self.facts.insert(fact(entity)),
            None => self.visit(env, code),
        }
    }

    fn visit_query(&mut self, env: &Env<'a>, code: &'a Expr, is_spatial: bool) {
        let types = &self.eval.schema().types;
        let class = types.entity_class(code.ty).or_else(|| types.entity_class(types.item(code.ty)));
        self.facts.extend(class.map(Fact::Members));
        self.visit_children(env, code);
        if is_spatial {
            let found = match self.eval.value(env, code) {
                Some(Value::List(items)) => items,
                one => Vec::from_iter(one),
            };
            for value in found {
                if let Value::Entity(entity) = value {
                    self.facts.insert(Fact::Key(handle(&entity), KeyId::ORIGIN));
                }
            }
        }
    }
}
