//! Which code, on which entity, could meet a need; and which needs a condition has.

use super::sites::{Site, definition};
use super::{Inquiry, Need};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{FnId, FnKind, Intrinsic, Key, KeyId, KeyRole, MethodId, Purpose};
use crate::runtime::Handle;
use crate::session::explain::Clause;
use crate::session::subject::handle;
use crate::syntax::ast::BinaryOp;
use crate::syntax::deeper;
use crate::value::{Slot, Type, TypeId, Types, Value};

/// How many calls deep the keys that a condition reads are looked for.
const CALL_DEPTH: usize = 3;

/// A function as it would run on one entity.
#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub function: FnId,
    pub this: Handle,
}

impl<'a> Inquiry<'a, '_> {
    /// Each site that could meet a need, with each entity on which it could.
    pub(super) fn ways(&self, need: &Need) -> Vec<(&'a Site<'a>, Run)> {
        let mut ways = vec![];
        for site in self.sites {
            let Some(subject) = self.subject_of(site, need) else { continue };
            for this in self.owners(site.function) {
                let run = Run { function: site.function, this };
                let is_way = match subject {
                    None => this == need.entity(),
                    Some(subject) => self.may_be(run, subject, need.entity()),
                };
                ways.extend((is_way && self.fits_value(site, run, need)).then_some((site, run)));
            }
        }
        ways
    }

    /// The entities whose class has a function, and has not put another in its place.
    fn owners(&self, function: FnId) -> impl Iterator<Item = Handle> {
        let (session, schema) = (&*self.session, self.schema());
        let owner = schema.functions[function].class;
        let method =
            schema.classes[owner].methods.iter().find(|own| own.1 == function).map(|own| own.0);
        session.world().handles().filter(move |&entity| {
            let class = session.class_of(entity);
            session.level().program.is_subclass(class, owner)
                && method.is_none_or(|method| self.method_of(entity, method) == Some(function))
        })
    }

    fn method_of(&self, entity: Handle, method: MethodId) -> Option<FnId> {
        self.schema().method(self.session.class_of(entity), method)
    }

    /// If a site is of the right kind: the expression for the entity that it acts on, or `None`
    /// where that is `self`.
    fn subject_of(&self, site: &Site<'a>, need: &Need) -> Option<Option<&'a Expr>> {
        let schema = self.schema();
        let written = |place: &'a Expr, wanted: KeyId| match &place.root().kind {
            ExprKind::Key { entity, key } if schema.keys[*key].name == schema.keys[wanted].name => {
                Some(&**entity)
            }
            ExprKind::FlagValue(flag) => Some(&**flag),
            _ => None,
        };
        let subject = match (&site.code.kind, need) {
            (ExprKind::Fire(fire), Need::Fire(_, input)) => (schema.inputs[fire.input].name
                == schema.inputs[*input].name)
                .then_some(&fire.target),
            (ExprKind::Emit { source, output, .. }, Need::Emit(_, wanted)) => {
                (output == wanted).then_some(&**source)
            }
            (ExprKind::Assign { place, .. }, Need::Write(_, key, _)) => written(place, *key),
            (ExprKind::Intrinsic { op: Intrinsic::Change, args }, Need::Write(..)) => args.first(),
            (ExprKind::Intrinsic { args, .. }, Need::Write(_, key, _)) => {
                written(args.first()?, *key)
            }
            (ExprKind::Remove(target), Need::Removal(_)) => Some(&**target),
            (ExprKind::Call { receiver, function, .. }, Need::Call(_, wanted)) => {
                (function == wanted).then_some(&**receiver)
            }
            (ExprKind::Method { receiver, method, .. }, Need::Call(entity, wanted)) => {
                (self.method_of(*entity, *method) == Some(*wanted)).then_some(&**receiver)
            }
            (ExprKind::Goto(to), Need::Enter(entity, state)) => {
                let program = &self.session.level().program;
                let class = self.session.class_of(*entity);
                if !program.is_subclass(class, schema.functions[site.function].class) {
                    return None;
                }
                let row = program.state_row(program.layouts[class.index()].root, *to);
                return program.is_in_state(program.rows[row].leaf, *state).then_some(None);
            }
            (ExprKind::Goto(to), Need::Leave(entity, state)) => {
                let from = schema.functions[site.function].state;
                let is_inside = |inner| schema.enclosing(Some(inner)).any(|outer| outer == *state);
                let is_elsewhere =
                    from.is_some_and(|from| !is_inside(from) && !self.is_in(*entity, from));
                return (!is_inside(*to) && !is_elsewhere).then_some(None);
            }
            _ => None,
        };
        subject.map(Some)
    }

    /// A write of another key, or of another constant than the one wanted, is no help.
    fn fits_value(&self, site: &Site, run: Run, need: &Need) -> bool {
        let Need::Write(entity, key, wanted) = need else { return true };
        let (program, world) = (&self.session.level().program, self.session.world());
        let any = |expr, test: &dyn Fn(&Value) -> bool| {
            self.values(run, expr).is_none_or(|all| all.iter().any(test))
        };
        match &site.code.kind {
            ExprKind::Intrinsic { op: Intrinsic::Change, args } => any(&args[1], &|name| {
                world
                    .find_key(program, *entity, name.to_string().as_bytes())
                    .is_some_and(|found| found.key == *key)
            }),
            ExprKind::Assign { place, op, value, .. } => {
                let name = &program.schema.keys[*key].name;
                let is_other_flag = matches!(&place.kind, ExprKind::FlagValue(flag)
                    if !any(flag, &|flag| matches!(flag, Value::Flag(own) if own == name)));
                let is_whole = op.is_none() && std::ptr::eq(place.root(), &**place);
                let is_other_value = wanted
                    .as_ref()
                    .zip(constants(value))
                    .is_some_and(|(wanted, all)| !all.contains(&wanted));
                !(is_other_flag || is_whole && is_other_value)
            }
            _ => true,
        }
    }

    /// Whether an expression may mean this entity. If only a run could tell, it may where `self`
    /// holds the entity or its name in some key, or where the level's own code has the right type.
    fn may_be(&self, run: Run, subject: &Expr, entity: Handle) -> bool {
        let session = &*self.session;
        if subject.ty == TypeId::FLAG_REF {
            return entity == Handle::WORLD;
        }
        if let Some(values) = self.values(run, subject) {
            return values.iter().any(|value| self.mentions(value, entity, run.this));
        }
        let types = &self.schema().types;
        let class = types.entity_class(subject.ty);
        if class.is_some_and(|class| {
            !session.level().program.is_subclass(session.class_of(entity), class)
        }) {
            return false;
        }
        let is_own_code = !self.is_library(subject.span);
        let mut links = session.keys(session.class_of(run.this)).filter(|(_, key)| {
            key.role == KeyRole::Rest || !matches!(types[key.ty], Type::Text) && !is_passive(key)
        });
        // A fire at a name cannot come from a key that holds entities.
        let fits = |ty| {
            class.is_some() || !types.layout(item_type(types, ty)).slots.contains(&Slot::Entity)
        };
        class.is_some() && is_own_code
            || links.any(|(key, about)| {
                fits(about.ty)
                    && self.mentions(&session.key_value(run.this, key), entity, Handle::NONE)
            })
    }

    fn mentions(&self, value: &Value, entity: Handle, this: Handle) -> bool {
        match value {
            Value::Entity(other) => handle(other) == entity,
            Value::Text(name) | Value::Target(name) => {
                self.session.bears(entity, name) || name.as_bytes() == b"!self" && this == entity
            }
            Value::List(items) => items.iter().any(|item| self.mentions(item, entity, this)),
            Value::Struct { fields, .. } => {
                fields.iter().any(|field| self.mentions(&field.1, entity, this))
            }
            Value::Map(pairs) => pairs.iter().any(|pair| self.mentions(&pair.1, entity, this)),
            _ => false,
        }
    }

    /// What an expression would be now, as far as keys and constants tell. A list stands for its
    /// items, and a name for its matches.
    fn values(&self, run: Run, expr: &Expr) -> Option<Vec<Value>> {
        let (session, world) = (&*self.session, self.session.world());
        let entity = |entity| {
            Some(Vec::from_iter(
                world.role_ref(&session.level().program, entity).map(Value::Entity),
            ))
        };
        let of = |expr| deeper(|| self.values(run, expr));
        match &expr.kind {
            ExprKind::Const(value) => Some(vec![value.clone()]),
            ExprKind::This => entity(run.this),
            ExprKind::Placed(placed) => entity(world.placed[placed.index()]),
            ExprKind::ById(id) => entity(world.entities.by_id(*id)?),
            ExprKind::FlagRef(key) => {
                Some(vec![Value::Flag(self.schema().keys[*key].name.clone())])
            }
            ExprKind::Convert(inner) => of(inner),
            ExprKind::Block(all) => of(all.last()?),
            ExprKind::Local(local) => of(definition(&self.bodies[run.function.index()], *local)?),
            ExprKind::Intrinsic { op: Intrinsic::Find, args } => of(args.first()?),
            ExprKind::Key { entity, key } => {
                let owners = self
                    .entities(run, entity)?
                    .into_iter()
                    .filter(|&owner| self.has_key(owner, *key));
                Some(owners.map(|owner| session.key_value(owner, *key)).collect())
            }
            ExprKind::If { branches, otherwise } => {
                let results = branches.iter().map(|branch| &branch.1).chain(otherwise.as_deref());
                Some(results.map(of).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }

    pub(super) fn entities(&self, run: Run, expr: &Expr) -> Option<Vec<Handle>> {
        Some(
            self.values(run, expr)?
                .iter()
                .flat_map(|value| self.session.entities_in(value))
                .collect(),
        )
    }

    fn has_key(&self, entity: Handle, key: KeyId) -> bool {
        let program = &self.session.level().program;
        program.is_subclass(self.session.class_of(entity), program.schema.keys[key].class)
    }

    /// What would have to change for a clause that is not met.
    pub(super) fn needs(&self, run: Run, clause: Clause) -> Vec<Need> {
        let entities = |entity| self.entities(run, entity).unwrap_or_default().into_iter();
        let is_equal = |op| op == if clause.wanted { BinaryOp::Equal } else { BinaryOp::NotEqual };
        let (read, wanted) = match &clause.test.kind {
            ExprKind::InState { entity, state } => {
                let need = if clause.wanted { Need::Enter } else { Need::Leave };
                return entities(entity).map(|entity| need(entity, *state)).collect();
            }
            ExprKind::HasValue(entity)
                if !clause.wanted && matches!(entity.kind, ExprKind::Placed(_)) =>
            {
                return entities(entity).map(Need::Removal).collect();
            }
            ExprKind::Key { .. } => (clause.test, Some(Value::Bool(clause.wanted))),
            ExprKind::Binary { op, left, right } if is_equal(*op) => {
                match (constants(left), constants(right)) {
                    (None, Some(only)) if only.len() == 1 => (&**left, Some(only[0].clone())),
                    (Some(only), None) if only.len() == 1 => (&**right, Some(only[0].clone())),
                    _ => (clause.test, None),
                }
            }
            _ => (clause.test, None),
        };
        let mut needs = vec![];
        self.reads(run, read, wanted.as_ref(), CALL_DEPTH, &mut needs);
        needs
    }

    /// The keys that an expression reads. `wanted` is what its value should be, if that is known.
    fn reads(
        &self,
        run: Run,
        expr: &Expr,
        wanted: Option<&Value>,
        depth: usize,
        needs: &mut Vec<Need>,
    ) {
        let entities = |entity| self.entities(run, entity).unwrap_or_default();
        let mut callees = vec![];
        match &expr.kind {
            ExprKind::Key { entity, key } => {
                let owners =
                    entities(entity).into_iter().filter(|&owner| self.has_key(owner, *key));
                for need in owners.map(|owner| Need::Write(owner, *key, wanted.cloned())) {
                    needs.extend((!needs.contains(&need)).then_some(need));
                }
                return;
            }
            ExprKind::Local(local) => {
                let value = definition(&self.bodies[run.function.index()], *local);
                let is_link = self.schema().types.entity_class(expr.ty).is_some();
                return value
                    .into_iter()
                    .filter(|_| !is_link)
                    .for_each(|value| self.reads(run, value, wanted, depth, needs));
            }
            // The head of `a?.b` only leads to the key that matters.
            ExprKind::If { branches, .. }
                if expr.ty != TypeId::VOID
                    && branches.iter().all(|b| matches!(b.0.kind, ExprKind::Bind { .. })) =>
            {
                return branches
                    .iter()
                    .for_each(|branch| self.reads(run, &branch.1, wanted, depth, needs));
            }
            ExprKind::Convert(inner) => return self.reads(run, inner, wanted, depth, needs),
            ExprKind::Call { receiver, function, .. } => {
                callees.extend(
                    entities(receiver).into_iter().map(|this| Run { function: *function, this }),
                );
            }
            ExprKind::Method { receiver, method, .. } => {
                let run = |this| Some(Run { function: self.method_of(this, *method)?, this });
                callees.extend(entities(receiver).into_iter().filter_map(run));
            }
            _ => {}
        }
        for callee in callees.into_iter().filter(|callee| {
            depth > 0 && self.schema().functions[callee.function].kind == FnKind::Plain
        }) {
            self.reads(callee, &self.bodies[callee.function.index()].code, None, depth - 1, needs);
        }
        expr.each_child(&mut |child| deeper(|| self.reads(run, child, None, depth, needs)));
    }
}

fn item_type(types: &Types, ty: TypeId) -> TypeId {
    if let Type::List(item) = types[ty] { item } else { ty }
}

/// Whether a key names an entity without ever firing at it.
fn is_passive(key: &Key) -> bool {
    let attributes = &key.attributes;
    attributes.is_ignored || attributes.has(Purpose::Master) || attributes.has(Purpose::Mentions)
}

/// Every value that an expression can have, if all of them are constants.
fn constants(expr: &Expr) -> Option<Vec<&Value>> {
    match &expr.kind {
        ExprKind::Const(Value::None) => None,
        ExprKind::Const(value) => Some(vec![value]),
        ExprKind::Block(all) => constants(all.last()?),
        ExprKind::If { branches, otherwise } => {
            let results = branches.iter().map(|branch| &branch.1).chain(otherwise.as_deref());
            Some(results.map(constants).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}
