//! The built-in functions.

use crate::check::Checker;
use crate::check::names::TypeName;
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::check::types::PLAIN_TYPES;
use crate::limits::COMPARED_VALUES;
use crate::syntax::Span;
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::value::{Type, TypeId, Value};

pub(in crate::check) const BUILT_IN_NAMES: [&str; 45] = [
    "abs",
    "all",
    "atan2",
    "bool",
    "box",
    "can_see",
    "ceil",
    "chance",
    "change",
    "clamp",
    "cos",
    "cross",
    "distance",
    "dot",
    "exp",
    "find",
    "float",
    "floor",
    "get_key",
    "has_key",
    "ignore",
    "int",
    "length",
    "lerp",
    "log",
    "max",
    "min",
    "nearest",
    "normalize",
    "pow",
    "random",
    "raycast",
    "reenter",
    "round",
    "seconds",
    "sign",
    "sin",
    "sphere",
    "sqrt",
    "string",
    "tan",
    "target",
    "ticks",
    "vec3",
    "within",
];

/// The operation, parameters and result of a function that takes the same types every time.
fn fixed_signature(name: &str) -> Option<(Intrinsic, &'static [TypeId], TypeId)> {
    use Intrinsic::*;
    const FLOAT: TypeId = TypeId::FLOAT;
    const VEC3: TypeId = TypeId::VEC3;
    const ENTITY: TypeId = TypeId::MAYBE_ENTITY;
    Some(match name {
        "sqrt" => (Sqrt, &[FLOAT], FLOAT),
        "sin" => (Sin, &[FLOAT], FLOAT),
        "cos" => (Cos, &[FLOAT], FLOAT),
        "tan" => (Tan, &[FLOAT], FLOAT),
        "exp" => (Exp, &[FLOAT], FLOAT),
        "log" => (Log, &[FLOAT], FLOAT),
        "pow" => (Pow, &[FLOAT, FLOAT], FLOAT),
        "atan2" => (Atan2, &[FLOAT, FLOAT], FLOAT),
        "length" => (Length, &[VEC3], FLOAT),
        "dot" => (Dot, &[VEC3, VEC3], FLOAT),
        "distance" => (Distance, &[VEC3, VEC3], FLOAT),
        "cross" => (Cross, &[VEC3, VEC3], VEC3),
        "normalize" => (Normalize, &[VEC3], VEC3),
        "seconds" => (Seconds, &[FLOAT], TypeId::TIME),
        "chance" => (Chance, &[FLOAT], TypeId::BOOL),
        "sphere" => (Sphere, &[FLOAT], TypeId::SHAPE),
        "box" => (Box, &[VEC3, VEC3], TypeId::SHAPE),
        "ignore" => (Ignore, &[ENTITY, ENTITY], TypeId::VOID),
        "can_see" => (CanSee, &[ENTITY, ENTITY], TypeId::BOOL),
        "get_key" => (GetKey, &[ENTITY, TypeId::TEXT], TypeId::TEXT),
        "has_key" => (HasKey, &[ENTITY, TypeId::TEXT], TypeId::BOOL),
        "reenter" => (Reenter, &[], TypeId::VOID),
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn built_in(&mut self, name: &Name, args: &[ast::Expr], at: Span) -> Expr {
        if let Some((op, params, result)) = fixed_signature(&name.text) {
            let args = self.arguments(name, args, params, None);
            return self.fold(Expr::intrinsic(op, args, result, at));
        }
        match (name.text.as_str(), args) {
            ("abs", [_]) => self.numeric(Intrinsic::Abs, name, args, at),
            ("sign", [_]) => self.numeric(Intrinsic::Sign, name, args, at),
            ("floor", [_]) => self.numeric(Intrinsic::Floor, name, args, at),
            ("ceil", [_]) => self.numeric(Intrinsic::Ceil, name, args, at),
            ("round", [_]) => self.numeric(Intrinsic::Round, name, args, at),
            ("min" | "max", _) if args.len() > COMPARED_VALUES => {
                let message = format!("`{}` takes {COMPARED_VALUES} arguments at most", name.text);
                self.fail("limit", name.span, message)
            }
            ("min", [_, _, ..]) => self.numeric(Intrinsic::Min, name, args, at),
            ("max", [_, _, ..]) => self.numeric(Intrinsic::Max, name, args, at),
            ("clamp", [_, _, _]) => self.numeric(Intrinsic::Clamp, name, args, at),
            ("lerp", [_, _, _]) => self.numeric(Intrinsic::Lerp, name, args, at),
            ("vec3", [_, _, _]) => self.vector(args, at),
            ("ticks", [count]) => self.ticks(count, at),
            ("random", [range]) => self.random(range, at),
            ("find", [target]) => self.find(target, at),
            ("all", [class]) => self.query(Intrinsic::All, class, vec![], at),
            ("within", [class, rest @ ..]) if rest.len() == 2 => {
                let args = self.arguments(name, rest, &[TypeId::VEC3, TypeId::FLOAT], None);
                self.query(Intrinsic::Within, class, args, at)
            }
            ("nearest", [class, point, radius, filter @ ..]) if filter.len() < 2 => {
                self.nearest(class, point, radius, filter.first(), at)
            }
            ("raycast", _) => {
                let args = self.arguments(name, args, &[TypeId::VEC3; 2], None);
                let hit = self.built_in_type("Hit");
                Expr::intrinsic(Intrinsic::Raycast, args, self.optional(hit), at)
            }
            ("change", _) => self.change(name, args, at),
            _ => self.conversion(name, args, at),
        }
    }

    /// `int(x)` and `Status(3)`. Anything else that comes here is a mistake.
    fn conversion(&mut self, name: &Name, args: &[ast::Expr], at: Span) -> Expr {
        let word = name.text.as_str();
        let is_built_in = BUILT_IN_NAMES.contains(&word);
        let plain =
            PLAIN_TYPES.iter().find(|plain| is_built_in && plain.0 == word).map(|plain| plain.1);
        let to = if let Some(TypeName::Enum(ty)) = self.find_type(name) { Some(ty) } else { plain };
        if let (Some(to), [value]) = (to, args) {
            let value = self.value(value, Some(to));
            return self.explicit(value, to, at);
        }
        let (count, example) = match word {
            "min" | "max" => (2, None),
            "clamp" => (3, Some("clamp(x, low, high)")),
            "lerp" => (3, Some("lerp(from, to, share)")),
            "random" => (1, Some("random(1..=6)")),
            "within" => (3, Some("within(Ring, point, radius)")),
            "nearest" => (3, Some("nearest(Player, point, radius)")),
            _ if is_built_in || to.is_some() => (1, None),
            _ => return self.unknown_function(name, args),
        };
        let mut error = self.wrong_count(name, count, args);
        error.hint = example.map(|example| format!("as in `{example}`"));
        self.report(error)
    }

    /// A function of ints, times, floats or vectors, whose arguments and result are all alike.
    fn numeric(&mut self, op: Intrinsic, name: &Name, written: &[ast::Expr], at: Span) -> Expr {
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
                return self.fail(
                    "type-mismatch",
                    at,
                    format!("`{}` does not work on {}", name.text, self.a_type(ty)),
                );
            }
        };
        let widen = |value: Expr| match has_vector && self.fits(&value, TypeId::FLOAT) {
            true => self.explicit(value, ty, at),
            false => self.coerce(value, ty),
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
            return self.fold(Expr::intrinsic(
                Intrinsic::RoundTicks,
                vec![count],
                TypeId::TIME,
                at,
            ));
        }
        let count = self.coerce(count, TypeId::INT);
        self.step(count, TypeId::TIME).at(at)
    }

    fn random(&mut self, range: &ast::Expr, at: Span) -> Expr {
        let ast::ExprKind::Range { start, end, inclusive } = &range.kind else {
            return self.fail_with_hint(
                "type-mismatch",
                range.span,
                "`random` takes a range",
                "as in `random(1..=6)`",
            );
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
        let target =
            if self.is_target(target.ty) { target } else { self.coerce(target, TypeId::TARGET) };
        let Type::Target(class) = *self.kind(target.ty) else { return Expr::error(at) };
        let item = self.entity_type(class);
        Expr::intrinsic(Intrinsic::Find, vec![target], self.list_of(item, at), at)
    }

    /// The type of the entities of the class that an argument names.
    fn class_argument(&mut self, class: &ast::Expr) -> TypeId {
        let ast::ExprKind::Name(text) = &class.kind else {
            return self.fail("type-mismatch", class.span, "expected the name of a class").ty;
        };
        let class = self.class_by_name(&Name { text: text.clone(), span: class.span });
        class.map_or(TypeId::ERROR, |class| self.entity_type(class))
    }

    fn query(&mut self, op: Intrinsic, class: &ast::Expr, args: Vec<Expr>, at: Span) -> Expr {
        let item = self.class_argument(class);
        Expr::intrinsic(op, args, self.list_of(item, at), at)
    }

    fn nearest(
        &mut self,
        class: &ast::Expr,
        point: &ast::Expr,
        radius: &ast::Expr,
        filter: Option<&ast::Expr>,
        at: Span,
    ) -> Expr {
        let entity = self.class_argument(class);
        let (point, radius) =
            (self.typed(point, TypeId::VEC3).into(), self.typed(radius, TypeId::FLOAT).into());
        let filter = filter.map(|filter| self.lambda(filter, entity, Some(TypeId::BOOL)));
        let filter = filter.map(|(local, test)| (local, test.into()));
        Expr::new(ExprKind::Nearest { point, radius, filter }, self.optional(entity), at)
    }

    fn change(&mut self, name: &Name, written: &[ast::Expr], at: Span) -> Expr {
        let axes = self.built_in_type("Axes");
        let params =
            [TypeId::MAYBE_ENTITY, TypeId::TEXT, self.built_in_type("Change"), TypeId::TEXT, axes];
        let mut args = self.arguments(name, written, &params[..written.len().clamp(4, 5)], None);
        args.resize_with(5, || {
            Expr::constant(Value::Bits { names: "0".into(), number: 0 }, axes, at)
        });
        Expr::intrinsic(Intrinsic::Change, args, TypeId::BOOL, at)
    }
}
