//! The built-in functions.

use super::BodyChecker;
use super::call::Call;
use crate::check::names::TypeName;
use crate::check::tree::{Expr, ExprKind, Intrinsic};

use crate::limits::COMPARED_VALUES;
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp};
use crate::value::{Type, TypeId, Value};

const FLOAT: TypeId = TypeId::FLOAT;
const VEC3: TypeId = TypeId::VEC3;
const TEXT: TypeId = TypeId::TEXT;
const ENTITY: TypeId = TypeId::MAYBE_ENTITY;

/// How a call is checked.
#[derive(Clone, Copy)]
enum Rule {
    /// It takes and gives the same types every time.
    Fixed(Intrinsic, &'static [TypeId], TypeId),
    /// It takes this many numbers or vectors, and gives another like them.
    Numeric(Intrinsic, usize),
    /// The same, for two or more.
    Extreme(Intrinsic),
    Conversion(TypeId),
    Vector,
    Ticks,
    Random,
    Find,
    All,
    Within,
    Nearest,
    Raycast,
    Change,
}

const FUNCTIONS: &[(&str, Rule)] = &[
    ("abs", Rule::Numeric(Intrinsic::Abs, 1)),
    ("all", Rule::All),
    ("atan2", Rule::Fixed(Intrinsic::Atan2, &[FLOAT, FLOAT], FLOAT)),
    ("bool", Rule::Conversion(TypeId::BOOL)),
    ("box", Rule::Fixed(Intrinsic::Box, &[VEC3, VEC3], TypeId::SHAPE)),
    ("can_see", Rule::Fixed(Intrinsic::CanSee, &[ENTITY, ENTITY], TypeId::BOOL)),
    ("ceil", Rule::Numeric(Intrinsic::Ceil, 1)),
    ("chance", Rule::Fixed(Intrinsic::Chance, &[FLOAT], TypeId::BOOL)),
    ("change", Rule::Change),
    ("clamp", Rule::Numeric(Intrinsic::Clamp, 3)),
    ("cos", Rule::Fixed(Intrinsic::Cos, &[FLOAT], FLOAT)),
    ("cross", Rule::Fixed(Intrinsic::Cross, &[VEC3, VEC3], VEC3)),
    ("distance", Rule::Fixed(Intrinsic::Distance, &[VEC3, VEC3], FLOAT)),
    ("dot", Rule::Fixed(Intrinsic::Dot, &[VEC3, VEC3], FLOAT)),
    ("exp", Rule::Fixed(Intrinsic::Exp, &[FLOAT], FLOAT)),
    ("find", Rule::Find),
    ("float", Rule::Conversion(FLOAT)),
    ("floor", Rule::Numeric(Intrinsic::Floor, 1)),
    ("get_key", Rule::Fixed(Intrinsic::GetKey, &[ENTITY, TEXT], TEXT)),
    ("has_key", Rule::Fixed(Intrinsic::HasKey, &[ENTITY, TEXT], TypeId::BOOL)),
    ("ignore", Rule::Fixed(Intrinsic::Ignore, &[ENTITY, ENTITY], TypeId::VOID)),
    ("int", Rule::Conversion(TypeId::INT)),
    ("length", Rule::Fixed(Intrinsic::Length, &[VEC3], FLOAT)),
    ("lerp", Rule::Numeric(Intrinsic::Lerp, 3)),
    ("log", Rule::Fixed(Intrinsic::Log, &[FLOAT], FLOAT)),
    ("max", Rule::Extreme(Intrinsic::Max)),
    ("min", Rule::Extreme(Intrinsic::Min)),
    ("nearest", Rule::Nearest),
    ("normalize", Rule::Fixed(Intrinsic::Normalize, &[VEC3], VEC3)),
    ("pow", Rule::Fixed(Intrinsic::Pow, &[FLOAT, FLOAT], FLOAT)),
    ("random", Rule::Random),
    ("raycast", Rule::Raycast),
    ("reenter", Rule::Fixed(Intrinsic::Reenter, &[], TypeId::VOID)),
    ("round", Rule::Numeric(Intrinsic::Round, 1)),
    ("seconds", Rule::Fixed(Intrinsic::Seconds, &[FLOAT], TypeId::TIME)),
    ("sign", Rule::Numeric(Intrinsic::Sign, 1)),
    ("sin", Rule::Fixed(Intrinsic::Sin, &[FLOAT], FLOAT)),
    ("sphere", Rule::Fixed(Intrinsic::Sphere, &[FLOAT], TypeId::SHAPE)),
    ("sqrt", Rule::Fixed(Intrinsic::Sqrt, &[FLOAT], FLOAT)),
    ("string", Rule::Conversion(TEXT)),
    ("tan", Rule::Fixed(Intrinsic::Tan, &[FLOAT], FLOAT)),
    ("target", Rule::Conversion(TypeId::TARGET)),
    ("ticks", Rule::Ticks),
    ("vec3", Rule::Vector),
    ("within", Rule::Within),
];

impl Rule {
    /// How many arguments an error asks for, and the example that it gives.
    fn usage(self) -> (usize, Option<&'static str>) {
        match self {
            Self::Numeric(Intrinsic::Clamp, count) => (count, Some("clamp(x, low, high)")),
            Self::Numeric(Intrinsic::Lerp, count) => (count, Some("lerp(from, to, share)")),
            Self::Numeric(_, count) => (count, None),
            Self::Extreme(_) => (2, None),
            Self::Random => (1, Some("random(1..=6)")),
            Self::Within => (3, Some("within(Ring, point, radius)")),
            Self::Nearest => (3, Some("nearest(Player, point, radius)")),
            _ => (1, None),
        }
    }
}

pub(in crate::check) fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    FUNCTIONS.iter().map(|function| function.0)
}

pub(super) fn is_function(word: &str) -> bool {
    function_names().any(|name| name == word)
}

impl BodyChecker<'_> {
    /// A call of a built-in function, or of an enum's name, as in `Status(3)`.
    pub(super) fn built_in(&mut self, call @ Call { name, args, span: at }: Call) -> Expr {
        let rule = match FUNCTIONS.iter().find(|function| function.0 == name.text) {
            Some(&(_, rule)) => rule,
            None => match self.env.find_type(name) {
                Some(TypeName::Enum(ty)) => Rule::Conversion(ty),
                _ => return self.unknown_function(call),
            },
        };
        match (rule, args) {
            (Rule::Fixed(op, params, result), _) => {
                let args = self.arguments(call, params, None);
                self.fold(Expr::intrinsic(op, args, result, at))
            }
            (Rule::Numeric(op, count), _) if args.len() == count => self.numeric(op, call),
            (Rule::Extreme(_), _) if args.len() > COMPARED_VALUES => {
                let message = format!("`{}` takes {COMPARED_VALUES} arguments at most", name.text);
                self.fail("limit", name.span, message)
            }
            (Rule::Extreme(op), [_, _, ..]) => self.numeric(op, call),
            (Rule::Conversion(to), [value]) => self.conversion(value, to, at),
            (Rule::Vector, [value]) => self.conversion(value, VEC3, at),
            (Rule::Vector, [_, _, _]) => self.vector(args, at),
            (Rule::Ticks, [count]) => self.ticks(count, at),
            (Rule::Random, [range]) => self.random(range, at),
            (Rule::Find, [target]) => self.find(target, at),
            (Rule::All, [class]) => self.query(Intrinsic::All, class, vec![], at),
            (Rule::Within, [class, rest @ ..]) if rest.len() == 2 => {
                let args = self.arguments(Call { args: rest, ..call }, &[VEC3, FLOAT], None);
                self.query(Intrinsic::Within, class, args, at)
            }
            (Rule::Nearest, _) if matches!(args.len(), 3 | 4) => self.nearest(args, at),
            (Rule::Raycast, _) => {
                let args = self.arguments(call, &[VEC3, VEC3], None);
                let hit = self.env.built_in_type("Hit");
                Expr::intrinsic(Intrinsic::Raycast, args, self.env.optional(hit), at)
            }
            (Rule::Change, _) => self.change(call),
            _ => {
                let (count, example) = rule.usage();
                let error = self.wrong_count(call, count);
                self.report(error.maybe_hint(example.map(|call| format!("as in `{call}`"))))
            }
        }
    }

    pub(super) fn conversion(&mut self, value: &ast::Expr, to: TypeId, at: Span) -> Expr {
        let value = self.value(value, Some(to));
        self.explicit(value, to, at)
    }

    /// A function of ints, times, floats or vectors, whose arguments and result are all alike.
    fn numeric(&mut self, op: Intrinsic, Call { name, args: written, span: at }: Call) -> Expr {
        let (alike, share) =
            written.split_at(if op == Intrinsic::Lerp { 2 } else { written.len() });
        let values: Vec<_> = alike.iter().map(|arg| self.value(arg, None)).collect();
        let needs_floats =
            matches!(op, Intrinsic::Floor | Intrinsic::Ceil | Intrinsic::Round | Intrinsic::Lerp);
        let has_vector = values.iter().any(|value| value.ty == TypeId::VEC3);
        let ty = match self.common_type(&values.iter().collect::<Vec<_>>(), None) {
            TypeId::ERROR => return Expr::error(at),
            _ if has_vector => TypeId::VEC3,
            ty @ (TypeId::INT | TypeId::TIME) if !needs_floats => ty,
            TypeId::INT | TypeId::FLOAT => TypeId::FLOAT,
            ty => {
                let message = format!("`{}` does not work on {}", name.text, self.env.a_type(ty));
                return self.fail("type-mismatch", at, message);
            }
        };
        let widen = |value: Expr| {
            let fills_axes = has_vector && self.fits(&value, FLOAT);
            if fills_axes { self.explicit(value, ty, at) } else { self.coerce(value, ty) }
        };
        let mut args: Vec<_> = values.into_iter().map(widen).collect();
        args.extend(share.iter().map(|share| self.typed(share, TypeId::FLOAT)));
        let result = if op == Intrinsic::Sign && ty == TypeId::TIME { TypeId::INT } else { ty };
        // `min` and `max` take several arguments, two at a time.
        while matches!(op, Intrinsic::Min | Intrinsic::Max) && args.len() > 2 {
            let last_two = args.split_off(args.len() - 2);
            args.push(self.fold(Expr::intrinsic(op, last_two, result, at)));
        }
        self.fold(Expr::intrinsic(op, args, result, at))
    }

    fn ticks(&mut self, count: &ast::Expr, at: Span) -> Expr {
        let count = self.value(count, None);
        if count.ty == TypeId::FLOAT {
            let rounded = Expr::intrinsic(Intrinsic::RoundTicks, vec![count], TypeId::TIME, at);
            return self.fold(rounded);
        }
        let count = self.coerce(count, TypeId::INT);
        self.cast_once(count, TypeId::TIME).at(at)
    }

    fn random(&mut self, range: &ast::Expr, at: Span) -> Expr {
        let ast::ExprKind::Range { start, end, inclusive } = &range.kind else {
            let message = "`random` takes a range";
            let hint = "as in `random(1..=6)`";
            return self.fail_with_hint("type-mismatch", range.span, message, hint);
        };
        let bounds = [start, end].map(|bound| self.value(bound, None));
        let ty = match self.common_type(&bounds.each_ref(), None) {
            ty @ (TypeId::FLOAT | TypeId::TIME | TypeId::ERROR) => ty,
            _ => TypeId::INT,
        };
        let [low, high] = bounds.map(|bound| self.coerce(bound, ty));
        if ty == TypeId::FLOAT {
            return Expr::intrinsic(Intrinsic::RandomFloat, vec![low, high], ty, at);
        }
        let high = if *inclusive {
            high
        } else {
            self.fold(high.combined(BinaryOp::Sub, Expr::int(1, at), ty))
        };
        Expr::intrinsic(Intrinsic::RandomInt, vec![low, high], ty, at)
    }

    fn find(&mut self, target: &ast::Expr, at: Span) -> Expr {
        let target = self.value(target, Some(TypeId::TARGET));
        let target = if self.env.is_target(target.ty) {
            target
        } else {
            self.coerce(target, TypeId::TARGET)
        };
        let Type::Target(class) = *self.env.kind(target.ty) else { return Expr::error(at) };
        let item = self.env.entity_type(class);
        Expr::intrinsic(Intrinsic::Find, vec![target], self.env.list_of(item, at), at)
    }

    /// The type of the entities of the class that an argument names.
    fn class_argument(&mut self, class: &ast::Expr) -> TypeId {
        let Some(name) = self.as_name(class) else {
            return self.fail("type-mismatch", class.span, "expected the name of a class").ty;
        };
        let class = self.env.class_by_name(&name);
        class.map_or(TypeId::ERROR, |class| self.env.entity_type(class))
    }

    fn query(&mut self, op: Intrinsic, class: &ast::Expr, args: Vec<Expr>, at: Span) -> Expr {
        let item = self.class_argument(class);
        Expr::intrinsic(op, args, self.env.list_of(item, at), at)
    }

    fn nearest(&mut self, args: &[ast::Expr], at: Span) -> Expr {
        let entity = self.class_argument(&args[0]);
        let point = self.typed(&args[1], VEC3).into();
        let radius = self.typed(&args[2], FLOAT).into();
        let filter = args.get(3).map(|filter| self.lambda(filter, entity, Some(TypeId::BOOL)));
        let filter = filter.map(|(local, test)| (local, test.into()));
        Expr::new(ExprKind::Nearest { point, radius, filter }, self.env.optional(entity), at)
    }

    fn change(&mut self, call @ Call { span: at, .. }: Call) -> Expr {
        let axes = self.env.built_in_type("Axes");
        let params = [ENTITY, TEXT, self.env.built_in_type("Change"), TEXT, axes];
        let mut args = self.arguments(call, &params[..call.args.len().clamp(4, 5)], None);
        args.resize_with(5, || {
            Expr::constant(Value::Bits { names: "0".into(), number: 0 }, axes, at)
        });
        Expr::intrinsic(Intrinsic::Change, args, TypeId::BOOL, at)
    }
}
