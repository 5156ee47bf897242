//! Expressions and statements, by kind.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::clock::{LinearTime, Timed};
use super::control::JumpScope;
use super::dependence::NOTHING;
use super::places::{Aspect, Place};
use super::value_set::{Atom, Sort, ValueSet};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::digraph::Node;
use crate::program::{Builtin, FnKind, Home, KeyId};
use crate::syntax::ast::BinaryOp;
use crate::syntax::deeper;
use crate::value::{ClassId, Type, TypeId};

impl<'a> Analysis<'a> {
    pub fn value(&mut self, expr: &'a Expr) -> Val {
        let timed = self.timed(expr);
        self.untimed(timed)
    }

    pub fn values(&mut self, exprs: &'a [Expr]) -> Vec<Val> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// The value of an expression that is given to a key.
    pub fn stored(&mut self, expr: &'a Expr) -> Val {
        let timed = self.timed(expr);
        self.storable_time(timed, expr.ty)
    }

    pub fn timed(&mut self, expr: &'a Expr) -> Timed {
        self.budget -= 1;
        let outer = self.walk.span.replace(expr.span);
        let (mut value, linear) = deeper(|| self.evaluate(expr));
        self.walk.span = outer;
        if matches!(
            expr.kind,
            ExprKind::Binary { .. } | ExprKind::Field { .. } | ExprKind::Index { .. }
        ) && let Some(exact) = self.exact_value(expr)
        {
            value.values = exact;
        }
        if expr.ty == TypeId::BOOL {
            value.values.size = Bound::ONE;
        }
        if value.values.objects.has(&self.walk.object)
            && !matches!(expr.bare().kind, ExprKind::This)
        {
            self.access(|accesses| accesses.is_aliased = true);
        }
        (value, linear)
    }

    fn evaluate(&mut self, expr: &'a Expr) -> Timed {
        use ExprKind::*;
        let (code, schema, span) = (self.code, self.schema, expr.span);
        // A statement leaves it empty.
        let mut result = Val::default();
        match &expr.kind {
            // These may have to do with `now`.
            Now => {
                self.node(Place::Now);
                return (Val::fixed(ValueSet::number(Bound::TICKS)), Some(LinearTime::NOW));
            }
            Local(local) => return self.local(*local),
            Key { entity, key } => return self.key(entity, *key),
            Convert(inner) if self.is_same_time(expr) => return self.timed(inner),
            Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                result = self.short_circuit(*op == BinaryOp::Or, left, right);
            }
            Binary { op, left, right } => {
                let operands = [self.timed(left), self.timed(right)];
                return self.binary(*op, operands, [left, right], expr.ty);
            }

            // The other expressions.
            Error => {}
            Const(value) => result = Val::fixed(ValueSet::constant(&schema.types, expr.ty, value)),
            This => result = self.walk.this(),
            Caller => {
                self.use_roles();
                result = self.walk.caller.clone();
            }
            Activator => {
                self.use_roles();
                result = self.walk.activator.clone();
            }
            Placed(placed) => result = Val::fixed(Object::from(*placed)),
            ById(id) => result = self.by_id(*id),
            FlagRef(key) => result = Val::fixed(Atom::Flag(*key)),
            FlagValue(flag) => result = self.flag_value(flag),
            Index { base, index } => {
                let known = self.member(base, index, true);
                result =
                    known.or_else(|| self.exact_item(expr, base, index)).unwrap_or_else(|| {
                        let parts = self.item(base, index, true);
                        self.assemble(expr.ty, &parts)
                    });
            }
            Field { .. } | Compose(_) => {
                let parts = self.operands(expr);
                result = self.assemble(expr.ty, &parts);
            }
            List(_) | Map(_) => {
                let parts = self.operands(expr);
                result = self.assemble(expr.ty, &parts);
                result.values.length = result.values.length.max(Bound::of(parts.len() as f64));
            }
            Concat(parts) => result = self.concat(parts),
            Convert(inner) => result = self.convert(inner, expr.ty),
            Unary { op, operand } => result = self.unary(*op, operand),
            HasValue(operand) => {
                let operand = self.value(operand);
                result = self.blend(expr.ty, &[operand]);
            }
            Bind { local, value } => result = self.bind_present(*local, value),
            Is { entity, class } => result = self.is(entity, *class),
            InState { entity, .. } => {
                let entity = self.value(entity);
                let states = self.aspect_of_all(&entity.values, Aspect::State);
                result.node = self.join(entity.node, states);
                result.values = ValueSet::number(Bound::ONE);
            }
            Block(statements) => result = self.block(statements),
            If { branches, otherwise } => result = self.branches(branches, otherwise.as_deref()),
            Call { receiver, function, args } => {
                result = self.call_on(expr, receiver, args, |_| Some(*function));
            }
            Method { receiver, method, args } => {
                let callee = |object| schema.method(code.class_of(object), *method);
                result = self.call_on(expr, receiver, args, callee);
            }
            Host { host, args } => result = self.call_host(expr, *host, args),
            Intrinsic { op, args } => result = self.intrinsic(expr, *op, args),
            Nearest { point, radius, filter } => {
                result = self.nearest(expr.ty, [point, radius], filter)
            }
            Spawn { class, keys } => result = self.spawn(expr, *class, keys),

            // Statements.
            Let { local, value } => {
                let value = self.timed(value);
                self.bind_time(*local, value);
            }
            Assign { place, op, value, .. } => self.assign(expr, place, *op, value),
            While { condition, body } => self.while_loop(condition, body),
            ForRange { local, start, end, inclusive, body } => {
                self.for_range(*local, [start, end], *inclusive, body)
            }
            ForEach { key, item, over, body } => self.for_items(*key, *item, over, body),
            Break => self.leave_turn(false),
            Continue => self.leave_turn(true),
            Return(value) => self.leave(value.as_deref()),
            Fail(message) => {
                self.value(message);
                self.fault(NOTHING);
                self.exit(JumpScope::Function);
            }
            Super { input, args } => self.call_super(expr, *input, args),
            Fire(fire) => self.fire(expr, fire),
            Emit { source, output, args } => self.emit(expr, source, *output, args),
            Remove(target) => self.remove(expr, target),
            Goto(state) => {
                self.goto(expr, *state);
                self.exit(JumpScope::Function);
            }
            Wait(ticks) => self.wait(span, Some(ticks), None),
            WaitUntil { condition, within } => self.wait(span, within.as_deref(), Some(condition)),
            Every { period, body } => self.every(span, period, body),
            When { condition, body } => self.when(span, condition, body),
            Listen { source, reaction } => self.listen(expr, source, *reaction),
            Wire(wire) => self.wire(expr, wire),
            Unwire(wire) => self.unwire(expr, &wire.source, wire.output, &wire.target),
            // A wire's count depends on its guard, as its fire does.
            SpendWire => {}
        }
        (result, None)
    }

    pub fn local(&mut self, local: LocalId) -> Timed {
        let binding = self.walk.frame().locals[local.index()].clone().unwrap_or_default();
        (binding.value, binding.linear)
    }

    fn operands(&mut self, expr: &'a Expr) -> Vec<Val> {
        let mut parts = vec![];
        expr.each_child(&mut |child| parts.push(self.value(child)));
        parts
    }

    /// A value that is put together from these, or taken out of them.
    pub fn assemble(&mut self, ty: TypeId, parts: &[Val]) -> Val {
        let (node, sort) = (self.join_all(parts.iter().map(|part| part.node)), self.sort(ty));
        if sort == Sort::Number {
            let size = parts.iter().fold(Bound::ZERO, |size, part| size.max(part.values.size));
            return Val { node, values: ValueSet::number(size) };
        }
        let all = parts.iter().fold(ValueSet::default(), |all, part| all.or(&part.values));
        let values = all.fitted(sort);
        match self.schema.types.entity_class(ty) {
            Some(class) => Val { node, values: self.only(&values, class) },
            None => Val { node, values },
        }
    }

    /// The same, where it may matter whether an entity among them is `none` by now.
    pub fn blend(&mut self, ty: TypeId, parts: &[Val]) -> Val {
        let mut value = self.assemble(ty, parts);
        for part in parts {
            let presence = self.presence(&part.values);
            value.node = self.join(value.node, presence);
        }
        value
    }

    /// An entity whose keys or code are about to be used. That faults if it is `none`.
    pub fn present(&mut self, entity: &'a Expr) -> Val {
        let value = self.value(entity);
        let frame = self.walk.frame();
        let is_sure = if let ExprKind::Local(local) = entity.bare().kind {
            !frame.may_wait && frame.locals[local.index()].as_ref().is_some_and(|b| b.is_present)
        } else {
            // A run-time wire outlasts its maker.
            matches!(entity.bare().kind, ExprKind::This)
                && self.schema.functions[frame.function].kind != FnKind::Wire
        };
        if is_sure || self.wants_sites() {
            return value;
        }
        let presence = self.presence(&value.values);
        let may_be_missing = value.values.has(&Atom::None)
            || value.values.objects().iter().any(|one| self.is_marked(one.at(Aspect::Exists)));
        if may_be_missing {
            let cause = self.join(value.node, presence);
            self.fault(cause);
        } else {
            // It would fault if the entity were left out.
            self.seed(presence);
            if !self.is_in_scope(self.walk.span) {
                self.cut_short(presence);
            }
        }
        value
    }

    /// Those among some entities that have a key.
    pub fn owners(&mut self, entities: &ValueSet, key: KeyId) -> ValueSet {
        self.only(entities, self.schema.keys[key].class)
    }

    fn key(&mut self, entity: &'a Expr, key: KeyId) -> Timed {
        let entity = self.present(entity);
        let mut all = Val { node: entity.node, values: ValueSet::default() };
        let owners = self.owners(&entity.values, key);
        self.keep_links(&owners, key);
        if let [only] = *owners.objects() {
            let (value, linear) = self.read_key(only, key);
            return (self.either(value, &all), linear);
        }
        for &owner in owners.objects() {
            let value = self.read_key(owner, key);
            let value = self.untimed(value);
            all = self.either(all, &value);
        }
        (all, None)
    }

    pub fn read_key(&mut self, object: Object, key: KeyId) -> Timed {
        self.stored_time(object.at(Aspect::Key(self.schema.keys[key].home)))
    }

    /// The flags that a reference may mean, and what decides which.
    pub fn flags(&mut self, flag: &'a Expr) -> (Vec<KeyId>, Node) {
        let value = self.present(flag);
        let key = |atom: &Atom| if let Atom::Flag(key) = *atom { Some(key) } else { None };
        (value.values.atoms().iter().filter_map(key).collect(), value.node)
    }

    fn flag_value(&mut self, flag: &'a Expr) -> Val {
        let (flags, mut node) = self.flags(flag);
        for flag in flags {
            let value = self.read_key(Object::WORLD, flag).0;
            node = self.join(node, value.node);
        }
        Val { node, values: ValueSet::number(Bound::ONE) }
    }

    fn bind_present(&mut self, local: LocalId, value: &'a Expr) -> Val {
        let value = self.value(value);
        let ty = self.code.bodies[self.walk.frame().function.index()].locals[local].ty;
        self.bind(local, Val { values: value.values.fitted(self.sort(ty)), ..value }, true);
        let is_never = matches!(self.schema.types[ty], Type::Entity(_))
            && value.values.objects().is_empty()
            && !value.values.is_empty();
        let truth = self.blend(TypeId::BOOL, &[value]);
        if is_never { Val { values: Atom::Int(0).into(), ..truth } } else { truth }
    }

    fn by_id(&mut self, id: u32) -> Val {
        let placed = self.schema.placed.get(..=id as usize);
        if placed.is_some_and(|placed| placed.iter().all(|one| one.condition.is_none())) {
            return Val::fixed(ValueSet::from(Object(id)).or_none());
        }
        let values = self.any_entity();
        let (ids, presence) = (self.node(Place::Ids), self.presence(&values));
        Val { node: self.join(ids, presence), values }
    }

    fn is(&mut self, entity: &'a Expr, class: ClassId) -> Val {
        let entity = self.value(entity);
        let fitting = self.only(&entity.values, class);
        let presence = self.presence(&fitting);
        let is_never = fitting.objects().is_empty();
        let values = if is_never { Atom::Int(0).into() } else { ValueSet::number(Bound::ONE) };
        Val { node: self.join(entity.node, presence), values }
    }

    /// An entity prints as its name, or else as its classname and id.
    pub fn printed(&mut self, value: &Val) -> Node {
        let [name, classname, id] = [Builtin::Name, Builtin::Classname, Builtin::Id]
            .map(|key| self.aspect_of_all(&value.values, Aspect::Key(Home::Builtin(key))));
        self.join_all([value.node, name, classname, id])
    }
}
