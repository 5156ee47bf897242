//! The built-in functions.

use super::places::{Aspect, Place};
use super::stores::Store;
use super::{Analysis, Atom, Maybe, NOTHING, Node, Object, Sort, Val};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::program::{Builtin, Home, Intrinsic, KeyId, KeyRole};
use crate::value::change::Change;
use crate::value::{ClassId, TypeId};

impl Analysis<'_> {
    pub(super) fn intrinsic(&mut self, expr: &Expr, op: Intrinsic, args: &[Expr]) -> Val {
        use Intrinsic::*;
        if let Some(found) = self.query(expr) {
            let maybe = found.iter().map(|found| Atom::Object(found.0)).collect();
            return Val { node: self.join_all(found.iter().map(|found| found.1)), maybe };
        }
        let needs_entity = |at: usize| matches!((op, at), (CanSee, _) | (GetKey | StateName, 0));
        let values = args.iter().enumerate();
        let values =
            Vec::from_iter(values.map(|(at, arg)| {
                if needs_entity(at) { self.present(arg) } else { self.value(arg) }
            }));
        let mut result = self.blend(expr.ty, &values);
        if let Some(doubtful) = doubtful_arguments(op, &values) {
            let cause = self.join_all(doubtful.iter().map(|value| value.node));
            self.fault(expr.span, cause);
        }
        let (this, flow) = (self.walk.frame().this, self.walk.flow);
        match op {
            RandomInt | RandomFloat | Chance => {
                let cause = self.flow_and(result.node);
                result.node = self.node(this.at(Aspect::Draw(expr.span)));
                self.need(result.node, cause);
            }
            Ignore => {
                let cause = self.flow_and(result.node);
                self.mark(Place::Ignores, cause);
            }
            Raycast | CanSee => {
                let solids = self.read(Place::Solids);
                let ends = values.iter().filter(|_| op == CanSee);
                let mut parts = Vec::from_iter(ends.map(|end| self.origins(&end.maybe)));
                parts.extend([result, solids]);
                return self.assemble(expr.ty, &parts);
            }
            Change => return self.change(expr, &values, result),
            GetKey | HasKey => return self.by_name(expr, op, &values, result),
            StateName => {
                let states = self.aspect_of_all(&values[0].maybe, Aspect::State);
                result.node = self.join(result.node, states);
            }
            Cancel => self.mark(this.at(Aspect::Cancel), flow),
            Reenter => self.mark(Place::Reenter, flow),
            _ if op.edits_place() => {
                let new = self.assemble(args[0].ty, &values);
                self.store(&args[0], new, Store { resizes: true, is_there: true });
            }
            _ => {}
        }
        let sorts = (self.sort(args.first().map_or(expr.ty, |arg| arg.ty)), self.sort(expr.ty));
        Val { maybe: known_result(op, sorts, &values).unwrap_or(result.maybe), ..result }
    }

    fn origins(&mut self, entities: &Maybe) -> Val {
        Val {
            node: self.aspect_of_all(entities, Aspect::Key(Home::ORIGIN)),
            maybe: Maybe::default(),
        }
    }

    /// For `all`, `within` and `find`: each entity that it may give, and what decides that it does.
    pub(super) fn query(&mut self, expr: &Expr) -> Option<Vec<(Object, Node)>> {
        let ExprKind::Intrinsic { op, args } = &expr.kind else { return None };
        let types = &self.schema.types;
        let (mut found, aspect) = match op {
            Intrinsic::Find => {
                let (name, activator) = (self.value(&args[0]), self.walk.activator.clone());
                (self.addressees(&name, args[0].ty, &activator), Aspect::Exists)
            }
            Intrinsic::All | Intrinsic::Within => {
                let args = self.values(args);
                let node = self.join_all(args.iter().map(|arg| arg.node));
                let members = self.members(types.entity_class(types.item(expr.ty))?);
                let aspect =
                    if args.is_empty() { Aspect::Exists } else { Aspect::Key(Home::ORIGIN) };
                (members.objects().map(|object| (object, node)).collect(), aspect)
            }
            _ => return None,
        };
        for (object, node) in &mut found {
            let own = self.node(object.at(aspect));
            *node = self.join(*node, own);
        }
        Some(found)
    }

    pub(super) fn nearest(
        &mut self,
        ty: TypeId,
        ball: [&Expr; 2],
        filter: &Option<(LocalId, Box<Expr>)>,
    ) -> Val {
        let [point, radius] = ball.map(|part| self.value(part).node);
        let members = self.members(self.schema.types.entity_class(ty).unwrap_or(ClassId::ENTITY));
        let origins = self.origins(&members).node;
        let mut node = self.join_all([point, radius, origins]);
        if let Some((local, filter)) = filter {
            let passes = self.maybe_run(node, |this| {
                this.bind(*local, Val { node, maybe: members.clone() }, true);
                this.value(filter)
            });
            node = self.join(node, passes.node);
        }
        Val { node, maybe: members.or(&Atom::Nobody.into()) }
    }

    /// The keys that these names may find, and whether one of the names may find none.
    fn keys_named(&self, object: Object, names: &Maybe) -> (Vec<KeyId>, bool) {
        let (schema, names) = (self.schema, names.texts());
        let all = &schema.classes[self.class_of(object)].keys;
        let mut found = vec![];
        let mut may_miss = names.is_none();
        for name in names.iter().flatten() {
            let count = found.len();
            found.extend(all.iter().filter(|&&key| schema.keys[key].is_spelled(name)));
            if found.len() == count {
                found.extend(all.iter().filter(|&&key| schema.keys[key].is_named(name)));
                may_miss |= found.len() == count;
                found.extend(all.iter().filter(|&&key| schema.keys[key].role == KeyRole::Rest));
            }
        }
        (if names.is_some() { found } else { all.clone() }, may_miss)
    }

    fn by_name(&mut self, expr: &Expr, op: Intrinsic, args: &[Val], mut result: Val) -> Val {
        let (asked, mut contents) = (result.node, Maybe::default());
        for object in args[0].maybe.objects() {
            let (keys, may_miss) = self.keys_named(object, &args[1].maybe);
            if may_miss && op == Intrinsic::GetKey {
                let pairs = self.pairs(object, &keys);
                let cause = self.join(asked, pairs);
                self.fault(expr.span, cause);
            }
            for key in keys {
                if op == Intrinsic::GetKey || self.schema.keys[key].role == KeyRole::Rest {
                    let value = self.read_key(object, key);
                    let value = self.untimed(value);
                    let printed = self.printed(&value);
                    result.node = self.join(result.node, printed);
                    let is_text = self.sort(self.schema.keys[key].ty) == Sort::Text;
                    contents.absorb(&if is_text { value.maybe } else { Atom::AnyText.into() });
                }
            }
        }
        Val { maybe: if op == Intrinsic::GetKey { contents } else { result.maybe }, ..result }
    }

    /// Which pairs it has, if its `as "*"` list is among these keys.
    fn pairs(&mut self, object: Object, keys: &[KeyId]) -> Node {
        let rest =
            keys.iter().map(|&key| &self.schema.keys[key]).find(|key| key.role == KeyRole::Rest);
        match rest.map(|key| key.home) {
            Some(home) if self.is_marked(object.at(Aspect::Extent(home))) => {
                self.node(object.at(Aspect::Key(home)))
            }
            _ => NOTHING,
        }
    }

    /// It may always fail, but the handler goes on.
    fn change(&mut self, expr: &Expr, args: &[Val], mut result: Val) -> Val {
        let may_be =
            |action: Change| args[2].maybe.ints().is_none_or(|all| all.contains(&action.number()));
        let node = self.flow_and(result.node);
        for object in args[0].maybe.objects() {
            let (keys, _) = self.keys_named(object, &args[1].maybe);
            let pairs = self.pairs(object, &keys);
            result.node = self.join(result.node, pairs);
            for key in keys.into_iter().filter(|&key| key != Builtin::Id.key()) {
                let (home, sort) =
                    (self.schema.keys[key].home, self.sort(self.schema.keys[key].ty));
                let texts = if may_be(Change::Append) {
                    Atom::AnyText.into()
                } else {
                    args[3].maybe.clone()
                };
                if sort != Sort::Reference {
                    let maybe = if sort == Sort::Text { texts } else { texts.fitted(sort) };
                    self.write_key(object, home, &Val { node, maybe }, false);
                }
                if may_be(Change::Pow) {
                    let old = self.node(object.at(Aspect::Key(home)));
                    result.node = self.join(result.node, old);
                }
            }
        }
        let failure = self.flow_and(result.node);
        self.seed(expr.span, failure);
        result
    }
}

/// Those that decide whether a call faults, if it may. An overflow does not count.
fn doubtful_arguments(op: Intrinsic, args: &[Val]) -> Option<&[Val]> {
    use Intrinsic::*;
    let is_always = |at: usize, holds: &dyn Fn(f64) -> bool| {
        !args[at].maybe.is_empty() && args[at].maybe.is_always(holds)
    };
    let is_safe = match op {
        Sqrt | Sphere => is_always(0, &|x| x >= 0.0),
        Log => is_always(0, &|x| x > 0.0),
        Pow => is_always(0, &|x| x > 0.0) || is_always(1, &|x| x >= 0.0 && x.fract() == 0.0),
        RandomInt | RandomFloat => is_always(0, &|low| is_always(1, &|high| low <= high)),
        Insert | RemoveAt => return Some(&args[..2]),
        _ => true,
    };
    (!is_safe).then_some(args)
}

/// `sorts` are those of the first argument and of the result. `None` leaves the result as one
/// that is made of its arguments.
fn known_result(op: Intrinsic, sorts: (Sort, Sort), args: &[Val]) -> Option<Maybe> {
    use Intrinsic::*;
    let texts = |at: usize| args[at].maybe.texts();
    let ints = || (args[0].maybe.ints(), args[1].maybe.ints());
    let each = |apply: fn(&[u8]) -> Atom| texts(0).map(|all| all.into_iter().map(apply).collect());
    let known = match (op, sorts) {
        (Min, (Sort::Number, Sort::Number)) => {
            Some(Maybe::pairwise(ints(), Atom::AnyNumber, |a, b| Atom::Int(a.min(b))))
        }
        (Max, (Sort::Number, Sort::Number)) => {
            Some(Maybe::pairwise(ints(), Atom::AnyNumber, |a, b| Atom::Int(a.max(b))))
        }
        (Len, (Sort::Text, _)) => each(|text| Atom::Int(text.len() as i64)),
        (StartsWith | EndsWith, _) => {
            Some(Maybe::pairwise((texts(0), texts(1)), Atom::AnyNumber, |text, end| {
                Atom::Int(
                    if op == StartsWith { text.starts_with(end) } else { text.ends_with(end) }
                        .into(),
                )
            }))
        }
        (Lower, _) => each(|text| Atom::text(&text.to_ascii_lowercase())),
        (Upper, _) => each(|text| Atom::text(&text.to_ascii_uppercase())),
        (Split, _) => match (texts(0), texts(1).as_deref()) {
            (Some(all), Some([[separator]])) => Some(
                all.into_iter()
                    .flat_map(|text| text.split(|byte| byte == separator))
                    .map(Atom::text)
                    .collect(),
            ),
            _ => None,
        },
        _ => None,
    };
    let makes_text = matches!(op, Split | Trim | Lower | Upper | Replace | Join | StateName)
        || op == Slice && sorts.1 == Sort::Text;
    known.or(makes_text.then(|| Atom::AnyText.into()))
}
