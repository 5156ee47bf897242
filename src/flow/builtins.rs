//! The built-in functions.

use super::Object;
use super::analysis::{Analysis, Val};
use super::bound::Bound;
use super::operators::PRINTED;
use super::places::{Aspect, Place, subjects};
use super::sites::Effect;
use super::stores::Store;
use super::value_set::{Atom, Sort, ValueSet};
use crate::check::tree::{Expr, ExprKind, LocalId};
use crate::digraph::Node;
use crate::program::{Home, Intrinsic};
use crate::value::{ClassId, TypeId};

/// No float has a larger logarithm or tangent.
const LARGEST_LOG: f64 = 745.0;
const LARGEST_TAN: f64 = 1e20;

impl<'a> Analysis<'a> {
    pub fn intrinsic(&mut self, expr: &'a Expr, op: Intrinsic, args: &'a [Expr]) -> Val {
        use Intrinsic::*;
        if let Some(found) = self.query(expr) {
            let count = found.iter().map(|found| self.instances(found.0)).sum();
            let values = ValueSet::from(subjects(&found)).with_length(Bound::of(count));
            return Val { node: self.join_all(found.iter().map(|found| found.1)), values };
        }
        if let (Get, [list, index]) = (op, args)
            && let Some(member) = self.member(list, index, false)
        {
            return member;
        }
        let mut operands = vec![];
        for (at, arg) in args.iter().enumerate() {
            let needs_entity = matches!((op, at), (CanSee, _) | (GetKey | StateName, 0));
            operands.push(if needs_entity { self.present(arg) } else { self.value(arg) });
        }
        let mut result = self.blend(expr.ty, &operands);
        if !is_in_domain(op, &operands) {
            self.fault(result.node);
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
                let origin = |end: &Val| self.aspect_of_all(&end.values, Aspect::Key(Home::ORIGIN));
                let ends = Vec::from_iter(operands.iter().map(origin));
                let ends = Val { node: self.join_all(ends), values: ValueSet::default() };
                let solids = self.read(Place::Solids);
                return self.assemble(expr.ty, &[result, solids, ends]);
            }
            Change => return self.change(expr, &operands, result),
            GetKey | HasKey => return self.by_name(op, &operands, result),
            StateName => {
                let states = self.aspect_of_all(&operands[0].values, Aspect::State);
                result.node = self.join(result.node, states);
                result.values = ValueSet::any_text(PRINTED);
            }
            Cancel => {
                self.site(expr, Effect::Cancel, &this.into());
                let mut cause = flow;
                if let Some(target) = operands.first() {
                    let activator = self.walk.activator.clone();
                    // The class of a name does not narrow what is cancelled.
                    let ty = self
                        .schema
                        .types
                        .target_class(args[0].ty)
                        .map_or(args[0].ty, |_| TypeId::TARGET);
                    for (_, aim) in self.receivers(target, ty, &activator) {
                        cause = self.join(cause, aim);
                    }
                }
                self.mark(this.at(Aspect::Cancel), cause);
            }
            Reenter => self.mark(Place::Reenter, flow),
            Push | Insert | Pop | RemoveAt | Clear | Reverse | RemoveKey => {
                let mut new = self.assemble(args[0].ty, &operands);
                if matches!(op, Push | Insert) {
                    new.values.length =
                        new.values.length.max(operands[0].values.length.plus(Bound::ONE));
                    new = self.checked(args[0].ty, new);
                }
                self.store(&args[0], new, Store { code: expr, resizes: true, is_there: true });
            }
            Abs | Sign | Min | Max | Clamp | Lerp | Floor | Ceil | Round | Sqrt | Sin | Cos
            | Tan | Exp | Log | Pow | Atan2 | Length | Dot | Distance | Cross | Normalize
            | Seconds | InSeconds | RoundTicks | Len | FindText | IndexOf => {
                let (size, inner) = self.size_of(op, &operands);
                if inner.may_reach(f64::MAX) {
                    self.fault(result.node);
                }
                result.values = result.values.sized(size);
                if matches!(op, Abs | Seconds | RoundTicks) {
                    result = self.checked(expr.ty, result);
                }
            }
            Split | Trim | Lower | Upper | Slice | Replace | Join => {
                let [first, last] =
                    [0, operands.len() - 1].map(|at| operands[at].values.length.max(Bound::ONE));
                let multiplies = matches!(op, Replace | Join);
                let length = if multiplies { first.times(first.plus(last)) } else { first };
                if op == Split || self.sort(expr.ty) == Sort::Text {
                    result.values = ValueSet::any_text(length);
                }
                result = self.checked(expr.ty, result);
            }
            // What these give is made of their arguments, and no more.
            StartsWith | EndsWith | Get | SortBy | ContainsKey | Keys | Values | Sphere | Box
            | Print => {}
            All | Within | Find => unreachable!("a query has been answered"),
        }
        let first = self.sort(args.first().map_or(expr.ty, |arg| arg.ty));
        Val { values: known_result(op, first, &operands).unwrap_or(result.values), ..result }
    }

    /// For a function of numbers: the size of its result, and that of what may overflow on the way.
    fn size_of(&self, op: Intrinsic, args: &[Val]) -> (Bound, Bound) {
        use Intrinsic::*;
        let size = |at: usize| args[at].values.size;
        let largest = args.iter().fold(Bound::ZERO, |size, arg| size.max(arg.values.size));
        let (rate, three) = (Bound::of(self.schema.tickrate.into()), Bound::of(3.0));
        let safe = |size| (size, Bound::ZERO);
        let risky = |size| (size, size);
        let is_share = |at: usize| args[at].values.is_always(|share| (0.0..=1.0).contains(&share));
        #[expect(clippy::wildcard_enum_match_arm, reason = "it takes the rest to be unbounded")]
        match op {
            Len | FindText | IndexOf => safe(args[0].values.length),
            Abs | Min | Max | InSeconds => safe(largest),
            Clamp => safe(size(1).max(size(2))),
            Floor | Ceil | Round | RoundTicks | Sqrt => safe(largest.rounded_up()),
            Sign | Sin | Cos | Atan2 => safe(Bound::of(4.0)),
            Log => safe(Bound::of(LARGEST_LOG)),
            Tan => safe(Bound::of(LARGEST_TAN)),
            Seconds => safe(largest.times(rate).rounded_up()),
            Lerp if is_share(2) => (size(0).max(size(1)), largest.times(three)),
            Lerp => risky(size(0).max(size(1)).times(size(2).max(Bound::ONE)).times(three)),
            Length | Distance => (largest.times(Bound::of(4.0)), largest.squared()),
            Normalize => (Bound::ONE, largest.squared()),
            Dot | Cross => risky(size(0).times(size(1)).times(three)),
            Exp => risky(Bound::of(libm::exp(size(0).limit()))),
            Pow if args[1].values.is_always(|power| power >= 0.0) => {
                risky(Bound::of(libm::pow(size(0).limit().max(1.0), size(1).limit())))
            }
            _ => risky(Bound::NONE),
        }
    }

    /// For `all`, `within` and `find`: each entity that it may give, and what decides that it does.
    pub fn query(&mut self, expr: &'a Expr) -> Option<Vec<(Object, Node)>> {
        let ExprKind::Intrinsic { op, args } = &expr.kind else { return None };
        let types = &self.schema.types;
        let (mut found, aspect) = if *op == Intrinsic::Find {
            let (name, activator) = (self.value(&args[0]), self.walk.activator.clone());
            let found = self.receivers(&name, args[0].ty, &activator);
            let (subjects, nothing) = (subjects(&found), ValueSet::default());
            self.aimed_site(expr, Effect::Find, &name.values, subjects, &nothing);
            (found, Aspect::Exists)
        } else if matches!(op, Intrinsic::All | Intrinsic::Within) {
            let args = self.values(args);
            let node = self.join_all(args.iter().map(|arg| arg.node));
            let members =
                self.members(types.entity_class(types.item(expr.ty)).unwrap_or(ClassId::ENTITY));
            let aspect = if args.is_empty() { Aspect::Exists } else { Aspect::Key(Home::ORIGIN) };
            (members.objects().iter().map(|&object| (object, node)).collect(), aspect)
        } else {
            return None;
        };
        for (object, node) in &mut found {
            let own = self.node(object.at(aspect));
            *node = self.join(*node, own);
        }
        Some(found)
    }

    pub fn nearest(
        &mut self,
        ty: TypeId,
        ball: [&'a Expr; 2],
        filter: &'a Option<(LocalId, Box<Expr>)>,
    ) -> Val {
        let [point, radius] = ball.map(|part| self.value(part).node);
        let members = self.members(self.schema.types.entity_class(ty).unwrap_or(ClassId::ENTITY));
        let origins = self.aspect_of_all(&members, Aspect::Key(Home::ORIGIN));
        let mut node = self.join_all([point, radius, origins]);
        if let Some((local, filter)) = filter {
            let passes = self.read_conditional(node, |this| {
                this.bind(*local, Val { node, values: members.clone() }, true);
                this.value(filter)
            });
            node = self.join(node, passes.node);
        }
        Val { node, values: members.or_none() }
    }
}

/// Whether a call surely has a result for its arguments, an overflow aside.
fn is_in_domain(op: Intrinsic, args: &[Val]) -> bool {
    use Intrinsic::*;
    let is_always = |at: usize, holds: &dyn Fn(f64) -> bool| args[at].values.is_always(holds);
    match op {
        Sqrt | Sphere => is_always(0, &|x| x >= 0.0),
        Log => is_always(0, &|x| x > 0.0),
        Pow => is_always(0, &|x| x > 0.0) || is_always(1, &|x| x >= 0.0 && x.fract() == 0.0),
        RandomInt | RandomFloat => is_always(0, &|low| is_always(1, &|high| low <= high)),
        Insert | RemoveAt => false,
        Abs | Sign | Min | Max | Clamp | Lerp | Floor | Ceil | Round | Sin | Cos | Tan | Exp
        | Atan2 | Length | Dot | Distance | Cross | Normalize | Seconds | InSeconds
        | RoundTicks | Chance | Len | StartsWith | EndsWith | FindText | Slice | Split | Trim
        | Lower | Upper | Replace | Join | Push | Pop | Clear | Reverse | IndexOf | Get
        | SortBy | RemoveKey | ContainsKey | Keys | Values | Box | Ignore | Raycast | CanSee
        | All | Within | Find | StateName | Print | Cancel | Reenter => true,
        // These work out their own faults.
        Change | GetKey | HasKey => true,
    }
}

/// The values themselves, for the few functions by which libraries decide what an entity does.
/// `first` is the sort of the first argument.
fn known_result(op: Intrinsic, first: Sort, args: &[Val]) -> Option<ValueSet> {
    use Intrinsic::*;
    let texts = |at: usize| args[at].values.texts();
    let each = |apply: fn(&[u8]) -> Atom| Some(texts(0)?.into_iter().map(apply).collect());
    let test = |holds: fn(&[u8], &[u8]) -> bool| {
        ValueSet::pairwise((texts(0), texts(1)), |a, b| Atom::Int(holds(a, b).into()))
    };
    match (op, first) {
        (Min | Max, Sort::Number) => {
            ValueSet::pairwise((args[0].values.ints(), args[1].values.ints()), |a, b| {
                Atom::Int(if op == Min { a.min(b) } else { a.max(b) })
            })
        }
        (Len, Sort::Text) => each(|text| Atom::Int(text.len() as i64)),
        (StartsWith, _) => test(|text, start| text.starts_with(start)),
        (EndsWith, _) => test(|text, end| text.ends_with(end)),
        (Lower, _) => each(|text| Atom::text(&text.to_ascii_lowercase())),
        (Upper, _) => each(|text| Atom::text(&text.to_ascii_uppercase())),
        (Split, _) => {
            let [&[separator]] = texts(1)?[..] else { return None };
            let parts =
                texts(0)?.into_iter().flat_map(|text| text.split(move |&byte| byte == separator));
            let length = args[0].values.length.plus(Bound::ONE);
            Some(ValueSet::from_iter(parts.map(Atom::text)).with_length(length))
        }
        _ => None,
    }
}
