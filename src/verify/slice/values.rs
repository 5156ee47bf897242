//! Expressions.

use super::clock::Timed;
use super::control::Reach;
use super::places::{Aspect, Place};
use super::{Analysis, Atom, Line, Maybe, NOTHING, Node, Object, Sort, Val};
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, FnKind, Home, KeyId};
use crate::syntax::ast::{BinaryOp, UnaryOp};
use crate::syntax::{Span, deeper};
use crate::value::{ClassId, TypeId};

/// A string that is put together is known only up to this length.
const LONGEST_TEXT: usize = 128;

impl Analysis<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Val {
        let timed = self.timed(expr);
        self.untimed(timed)
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Vec<Val> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// The value of an expression that is given to a key.
    pub(super) fn stored(&mut self, expr: &Expr) -> Val {
        let timed = self.timed(expr);
        self.storable_time(timed, expr.ty)
    }

    pub(super) fn timed(&mut self, expr: &Expr) -> Timed {
        self.patience -= 1;
        deeper(|| match &expr.kind {
            ExprKind::Now => (Val::fixed(Atom::AnyNumber), Some(Line::NOW)),
            ExprKind::Local(local) => {
                let binding = self.walk.frame().locals[local.index()].clone().unwrap_or_default();
                (binding.value, binding.line)
            }
            ExprKind::Key { entity, key } => self.key(entity, *key),
            ExprKind::Convert(inner) if self.is_same_time(expr) => self.timed(inner),
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right } => {
                (self.short_circuit(*op == BinaryOp::Or, left, right), None)
            }
            ExprKind::Binary { op, left, right } => {
                let operands = [self.timed(left), self.timed(right)];
                self.binary(*op, operands, [left.ty, expr.ty], expr.span)
            }
            _ => (self.operation(expr), None),
        })
    }

    fn operation(&mut self, expr: &Expr) -> Val {
        use ExprKind::*;
        match &expr.kind {
            Const(value) => Val::fixed(Maybe::constant(&self.schema.types, expr.ty, value)),
            This => self.this(),
            Caller => self.walk.caller.clone(),
            Activator => self.walk.activator.clone(),
            Placed(placed) => Val::fixed(Atom::Object(Object(placed.0))),
            ById(id) => self.by_id(*id),
            FlagRef(key) => Val::fixed(Atom::Flag(*key)),
            FlagValue(flag) => {
                let (flags, node) = self.flags(flag);
                let nodes = Vec::from_iter(
                    flags.into_iter().map(|flag| self.read_key(Object::WORLD, flag).0.node),
                );
                Val {
                    node: self.join_all(nodes.into_iter().chain([node])),
                    maybe: Atom::AnyNumber.into(),
                }
            }
            Index { base, index } => {
                let parts = self.item(base, index, true);
                self.blend(expr.ty, &parts)
            }
            Concat(parts) => self.concat(parts),
            Convert(inner) => self.convert(inner, expr.ty),
            Unary { op, operand } => {
                let operand = self.value(operand);
                let apply = |int: i64| match op {
                    UnaryOp::Not => Atom::Int(1 - int),
                    UnaryOp::Negate => Atom::Int(int.wrapping_neg()),
                    UnaryOp::Complement => Atom::Int(!int),
                };
                match operand.maybe.ints().filter(|_| self.sort(expr.ty) == Sort::Number) {
                    Some(ints) => Val { maybe: ints.into_iter().map(apply).collect(), ..operand },
                    None => self.blend(expr.ty, &[operand]),
                }
            }
            Bind { local, value } => {
                let value = self.value(value);
                let ty = self.level.bodies[self.walk.frame().function.index()].locals[*local].ty;
                self.bind(*local, Val { maybe: value.maybe.fitted(self.sort(ty)), ..value }, true);
                self.blend(TypeId::BOOL, &[value])
            }
            Is { entity, class } => self.is(entity, *class),
            InState { entity, .. } => {
                let entity = self.value(entity);
                let states = self.aspect_of_all(&entity.maybe, Aspect::State);
                Val { node: self.join(entity.node, states), maybe: Atom::AnyNumber.into() }
            }
            Field { .. } | Compose(_) | List(_) | Map(_) => {
                let parts = self.operands(expr);
                self.assemble(expr.ty, &parts)
            }
            HasValue(_) | Error => {
                let parts = self.operands(expr);
                self.blend(expr.ty, &parts)
            }
            If { branches, otherwise } => self.branches(branches, otherwise.as_deref()),
            Block(statements) => {
                let mut last = Val::default();
                for statement in statements {
                    last = if self.walk.is_live { self.value(statement) } else { Val::default() };
                }
                last
            }
            Intrinsic { op, args } => self.intrinsic(expr, *op, args),
            Nearest { point, radius, filter } => self.nearest(expr.ty, [point, radius], filter),
            Call { .. } | Method { .. } | Super { .. } | Host { .. } => self.any_call(expr),
            Spawn { class, keys } => self.spawn(*class, keys),
            _ => {
                self.statement(expr);
                Val::default()
            }
        }
    }

    fn statement(&mut self, expr: &Expr) {
        use ExprKind::*;
        match &expr.kind {
            Let { local, value } => {
                let value = self.timed(value);
                self.bind_time(*local, value);
            }
            Assign { place, op, value, .. } => self.assign(place, *op, value, expr.span),
            While { condition, body } => self.while_loop(condition, body),
            ForRange { local, start, end, body, .. } => self.for_range(*local, [start, end], body),
            ForEach { key, item, over, body } => self.for_each(*key, *item, over, body),
            Break | Continue => self.leave_turn(matches!(expr.kind, Continue)),
            Return(value) => self.leave(value.as_deref()),
            Fail(message) => {
                self.value(message);
                self.fault(expr.span, NOTHING);
                self.walk.is_live = false;
            }
            Fire(fire) => self.fire(fire),
            Emit { source, output, args } => self.emit(source, *output, args),
            Remove(target) => self.remove(target),
            Goto(state) => {
                self.goto(*state);
                self.jump(Reach::Function);
                self.walk.is_live = false;
            }
            Wait(ticks) => self.wait(expr.span, Some(ticks), None),
            WaitUntil { condition, within } => {
                self.wait(expr.span, within.as_deref(), Some(condition))
            }
            Every { period, body } => self.every(expr.span, period, body),
            When { condition, body } => self.when(expr.span, condition, body),
            Listen { source, reaction } => self.listen(source, *reaction),
            Wire(wire) => self.wire(wire),
            Unwire { source, output, target, .. } => self.unwire(source, *output, target),
            // A wire's count depends on its guard, as its fire does.
            _ => {}
        }
    }

    fn operands(&mut self, expr: &Expr) -> Vec<Val> {
        let mut parts = vec![];
        expr.each_child(&mut |child| parts.push(self.value(child)));
        parts
    }

    /// A value that is put together from these, or taken out of them.
    pub(super) fn assemble(&mut self, ty: TypeId, parts: &[Val]) -> Val {
        let (node, sort) = (self.join_all(parts.iter().map(|part| part.node)), self.sort(ty));
        let contents = parts.iter().filter(|_| sort != Sort::Number);
        Val {
            node,
            maybe: contents.fold(Maybe::default(), |all, part| all.or(&part.maybe)).fitted(sort),
        }
    }

    /// The same, where it may matter whether an entity among them is `none` by now.
    pub(super) fn blend(&mut self, ty: TypeId, parts: &[Val]) -> Val {
        let mut value = self.assemble(ty, parts);
        for part in parts {
            let presence = self.presence(&part.maybe);
            value.node = self.join(value.node, presence);
        }
        value
    }

    /// An entity whose keys or code are about to be used. That faults if it is `none`.
    pub(super) fn present(&mut self, entity: &Expr) -> Val {
        let value = self.value(entity);
        let frame = self.walk.frame();
        let is_sure = match entity.bare().kind {
            ExprKind::This => self.schema.functions[frame.function].kind != FnKind::Wire,
            ExprKind::Local(local) => {
                !frame.may_wait
                    && frame.locals[local.index()].as_ref().is_some_and(|b| b.is_present)
            }
            _ => false,
        };
        if is_sure {
            return value;
        }
        let presence = self.presence(&value.maybe);
        let may_be_missing =
            value.maybe.objects().any(|one| self.is_marked(one.at(Aspect::Exists)));
        if may_be_missing || value.maybe.has(&Atom::Nobody) {
            let cause = self.join(value.node, presence);
            self.fault(entity.span, cause);
        } else {
            // It would fault if the entity were left out.
            self.need(self.walk.ground, presence);
            self.seed(entity.span, presence);
        }
        value
    }

    fn key(&mut self, entity: &Expr, key: KeyId) -> Timed {
        let entity = self.present(entity);
        let mut all = Val { node: entity.node, maybe: Maybe::default() };
        let owners = Vec::from_iter(entity.maybe.objects().filter(|&one| self.has_key(one, key)));
        if let [only] = owners[..] {
            let (value, line) = self.read_key(only, key);
            return (self.either(value, &all), line);
        }
        for owner in owners {
            let value = self.read_key(owner, key);
            let value = self.untimed(value);
            all = self.either(all, &value);
        }
        (all, None)
    }

    pub(super) fn read_key(&mut self, object: Object, key: KeyId) -> Timed {
        let value = self.read(object.at(Aspect::Key(self.schema.keys[key].home)));
        self.stored_time(value)
    }

    /// The flags that a reference may mean, and what decides which.
    pub(super) fn flags(&mut self, flag: &Expr) -> (Vec<KeyId>, Node) {
        let value = self.present(flag);
        let key = |atom: &Atom| if let Atom::Flag(key) = *atom { Some(key) } else { None };
        (value.maybe.atoms().iter().filter_map(key).collect(), value.node)
    }

    fn by_id(&mut self, id: u32) -> Val {
        let placed = self.schema.placed.get(..=id as usize);
        if placed.is_some_and(|placed| placed.iter().all(|one| one.condition.is_none())) {
            return Val::fixed(Atom::Object(Object(id)));
        }
        let maybe = self.members(ClassId::ENTITY).or(&Atom::Nobody.into());
        let (ids, presence) = (self.node(Place::Ids), self.presence(&maybe));
        Val { node: self.join(ids, presence), maybe }
    }

    fn is(&mut self, entity: &Expr, class: ClassId) -> Val {
        let entity = self.value(entity);
        let fitting = self.only(&entity.maybe, class);
        let presence = self.presence(&fitting);
        let truth = if fitting.objects().next().is_some() { Atom::AnyNumber } else { Atom::Int(0) };
        Val { node: self.join(entity.node, presence), maybe: truth.into() }
    }

    fn only(&self, entities: &Maybe, class: ClassId) -> Maybe {
        entities.filter(|atom| !matches!(*atom, Atom::Object(object) if !self.is_a(object, class)))
    }

    fn convert(&mut self, inner: &Expr, ty: TypeId) -> Val {
        let value = self.value(inner);
        match (self.sort(inner.ty), self.sort(ty)) {
            (Sort::Reference, Sort::Text) => {
                let nameless = Val { node: value.node, maybe: Atom::text(b"").into() };
                value.maybe.objects().fold(nameless, |all, object| {
                    let name = self.builtin(object, Builtin::Name);
                    self.either(all, &name)
                })
            }
            (Sort::Reference, Sort::Reference) => match self.schema.types.entity_class(ty) {
                Some(class) => Val { maybe: self.only(&value.maybe, class), ..value },
                None => value,
            },
            (Sort::Text, Sort::Text) => value,
            (Sort::Number, Sort::Number) if inner.ty != TypeId::FLOAT => {
                let floats = value.maybe.numbers().filter(|_| ty == TypeId::FLOAT);
                let floats =
                    floats.map(|all| all.into_iter().map(|x| Atom::Float(x.to_bits())).collect());
                Val { maybe: floats.unwrap_or(value.maybe), ..value }
            }
            _ => self.assemble(ty, &[value]),
        }
    }

    fn concat(&mut self, parts: &[Expr]) -> Val {
        let mut whole = Val::fixed(Atom::text(b""));
        for part in parts {
            let value = self.value(part);
            let texts = value.maybe.texts().filter(|_| self.sort(part.ty) == Sort::Text);
            // An empty target prints as `none`.
            let texts = texts
                .filter(|texts| part.ty == TypeId::TEXT || texts.iter().all(|t| !t.is_empty()));
            let maybe = Maybe::pairwise((whole.maybe.texts(), texts), Atom::AnyText, |a, b| {
                if a.len() + b.len() > LONGEST_TEXT {
                    Atom::AnyText
                } else {
                    Atom::text(&[a, b].concat())
                }
            });
            let printed = self.printed(&value);
            whole = Val { node: self.join(whole.node, printed), maybe };
        }
        whole
    }

    /// An entity prints as its name, or else as its classname and id.
    pub(super) fn printed(&mut self, value: &Val) -> Node {
        let labels = [Builtin::Name, Builtin::Classname, Builtin::Id];
        let labels =
            labels.map(|key| self.aspect_of_all(&value.maybe, Aspect::Key(Home::Builtin(key))));
        self.join_all(labels.into_iter().chain([value.node]))
    }

    fn short_circuit(&mut self, decisive: bool, left: &Expr, right: &Expr) -> Val {
        let left = self.value(left);
        if !left.maybe.may_be(!decisive) {
            return left;
        }
        let right = self.maybe_run(left.node, |this| this.value(right));
        let right =
            if right.maybe.is_empty() { self.assemble(TypeId::BOOL, &[right]) } else { right };
        let decided = left.maybe.may_be(decisive).then_some(Atom::Int(decisive.into()));
        self.either(right, &Val { node: left.node, maybe: decided.into_iter().collect() })
    }

    /// The types are those of the left side and of the result.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        [left, right]: [Timed; 2],
        [from, ty]: [TypeId; 2],
        span: Span,
    ) -> Timed {
        use BinaryOp::*;
        if let Some(timed) = self.time_binary(op, &left, &right) {
            return timed;
        }
        let operands = [self.untimed(left), self.untimed(right)];
        let [left, right] = &operands;
        let is_known =
            |holds: fn(f64) -> bool| !right.maybe.is_empty() && right.maybe.is_always(holds);
        let is_safe = match op {
            Div | Rem => is_known(|divisor| divisor != 0.0),
            ShiftLeft | ShiftRight => is_known(|count| (0.0..64.0).contains(&count)),
            _ => true,
        };
        if !is_safe {
            self.fault(span, right.node);
        }
        let mut result = self.blend(ty, &operands);
        result.maybe = match (self.sort(from), self.sort(ty)) {
            (_, Sort::Text) => Atom::AnyText.into(),
            (Sort::Number | Sort::Text, Sort::Number) => {
                fold(op, &left.maybe, &right.maybe).unwrap_or(result.maybe)
            }
            _ => result.maybe,
        };
        (result, None)
    }
}

/// Only what tests of constant keys need is worked out.
fn fold(op: BinaryOp, left: &Maybe, right: &Maybe) -> Option<Maybe> {
    use BinaryOp::*;
    let ints = (left.ints(), right.ints());
    let is_empty = left.is_empty() || right.is_empty();
    let compare = |order: Option<std::cmp::Ordering>| {
        Atom::Int(i64::from(order.is_some_and(|order| match op {
            Equal => order.is_eq(),
            NotEqual => order.is_ne(),
            Less => order.is_lt(),
            LessEqual => order.is_le(),
            Greater => order.is_gt(),
            _ => order.is_ge(),
        })))
    };
    let any = Atom::AnyNumber;
    Some(match op {
        _ if is_empty => return None,
        BitAnd => Maybe::pairwise(ints, any, |a, b| Atom::Int(a & b)),
        BitOr => Maybe::pairwise(ints, any, |a, b| Atom::Int(a | b)),
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => match ints {
            (Some(_), Some(_)) => Maybe::pairwise(ints, any, |a, b| compare(a.partial_cmp(&b))),
            _ if left.texts().is_some() => {
                Maybe::pairwise((left.texts(), right.texts()), any, |a, b| {
                    compare(a.partial_cmp(b))
                })
            }
            _ => Maybe::pairwise((left.numbers(), right.numbers()), any, |a, b| {
                compare(a.partial_cmp(&b))
            }),
        },
        _ => return None,
    })
}
