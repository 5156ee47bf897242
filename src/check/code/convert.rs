//! Conversions: those that happen by themselves, and those that `int(x)` or `x as T` ask for.

use super::BodyChecker;
use crate::check::tree::{Expr, ExprKind};
use crate::syntax::ast::{self, BinaryOp, Name};
use crate::syntax::{Diagnostic, Span};
use crate::value::{Type, TypeId, Value};

impl BodyChecker<'_> {
    pub(super) fn is_none(&self, value: &Expr) -> bool {
        value.as_constant() == Some(&Value::None) && self.env.takes_none(value.ty)
    }

    pub(super) fn fits(&self, value: &Expr, to: TypeId) -> bool {
        let takes_zero = matches!(self.env.required(to), TypeId::TIME | TypeId::VEC3);
        match &value.kind {
            _ if self.env.type_fits(value.ty, to) => true,
            ExprKind::Const(Value::Int(0)) => takes_zero,
            ExprKind::Block(code) if value.ty != TypeId::VOID => {
                code.last().is_some_and(|last| self.fits(last, to))
            }
            _ => self.is_none(value) && self.env.takes_none(to),
        }
    }

    /// Converts a value to the type that is wanted, or reports that it cannot be.
    pub fn coerce(&mut self, value: Expr, to: TypeId) -> Expr {
        let value = if self.fits(&value, to) { value } else { self.narrowed(value) };
        if self.fits(&value, to) {
            return self.convert(value, to);
        }
        let found = if self.is_none(&value) { "none".into() } else { self.env.type_name(value.ty) };
        let wanted = self.env.type_name(to);
        let message = format!("expected `{wanted}`, found `{found}`");
        let hint = if wanted == found {
            Some("two types have this name: the level's own shadows a library's".into())
        } else {
            self.mismatch_hint(&value, to)
        };
        self.report(Diagnostic::error("type-mismatch", value.span, message).maybe_hint(hint))
    }

    fn mismatch_hint(&self, value: &Expr, to: TypeId) -> Option<String> {
        use Type::*;
        let required = self.env.required(to);
        let wanted = self.env.type_name(required);
        Some(match (self.env.kind(value.ty), self.env.kind(required)) {
            _ if self.is_none(value) => {
                format!("only an optional, such as `{wanted}?`, can be `none`")
            }
            (Optional(_) | Entity(_) | Target(_), Bool) => "to test it, write `!= none`".into(),
            (&Optional(inner), _) if self.env.type_fits(inner, to) => {
                "it may be `none`: use `if let`, or give a fallback with `??`".into()
            }
            (Optional(_) | Entity(_), Entity(_)) if self.env.class_of(value.ty).is_some() => {
                format!("to test its class, write `if let x = ... as {wanted}`")
            }
            (Target(_) | Text, Entity(_)) => {
                "a name may match many entities: `find` lists them".into()
            }
            (Float | Enum(_) | Bool, Int) => "convert it with `int(...)`".into(),
            (Int | Bits(_), Bool) => "compare it, as in `!= 0`".into(),
            (Int | Float, Time) => {
                "give it a unit, as in `2s` or `30t`, or use `seconds(...)`".into()
            }
            (Time, Int | Float) => "take its `.ticks` or its `.seconds`".into(),
            (Int | Float, Vec3) => "a vector is written `(1, 2, 3)`".into(),
            (Bool, FlagRef) => "to refer to a flag, put `&` before it".into(),
            (FlagRef, Bool) => "read it with `.value`".into(),
            (Int | Text, &Enum(id)) => {
                let first = &self.env.schema.types.enums[id].variants.first()?.0;
                format!("use one of its names, such as `{first}`")
            }
            (_, Text) if value.as_constant().is_some() => "put it in quotes".into(),
            (_, Text) => "convert it with `string(...)`".into(),
            _ => return None,
        })
    }

    /// For a value that [`Self::fits`].
    fn convert(&mut self, mut value: Expr, to: TypeId) -> Expr {
        if value.ty == to {
            return value;
        }
        if value.is_error() || to == TypeId::ERROR {
            return Expr::error(value.span);
        }
        if let ExprKind::Block(code) = &mut value.kind
            && let Some(last) = code.pop()
        {
            code.push(self.convert(last, to));
            return Expr { ty: to, ..value };
        }
        match *self.env.kind(to) {
            _ if self.is_none(&value) => Expr { ty: to, ..value },
            _ if self.env.has_same_slots(value.ty, to) => self.cast_once(value, to),
            Type::Optional(inner) => {
                let inner = self.convert(value, inner);
                self.cast_once(inner, to)
            }
            Type::Time | Type::Vec3 => Expr::constant(self.env.first_value(to), to, value.span),
            Type::Float => {
                let int = self.cast_once(value, TypeId::INT);
                self.cast_once(int, to)
            }
            _ => self.cast_once(value, to),
        }
    }

    /// One [`ExprKind::Convert`].
    pub(super) fn cast_once(&mut self, value: Expr, to: TypeId) -> Expr {
        let value = if self.env.is_target(to) { self.as_entity_name(value) } else { value };
        if value.ty == to { value } else { self.fold(value.wrapped(ExprKind::Convert, to)) }
    }

    /// The type that suits all of some values. If none does, it is the first one's. A hint counts
    /// only where the values would not reach it otherwise: `(if a { 1 } else { 3 }) / 2` divides
    /// ints, whatever is wanted of the result.
    pub(super) fn common_type(&mut self, values: &[&Expr], hint: Option<TypeId>) -> TypeId {
        let own = self.own_common_type(values);
        let suits = |ty| values.iter().all(|value| self.fits(value, ty));
        match hint {
            Some(hint) if suits(hint) && !(suits(own) && self.env.type_fits(own, hint)) => hint,
            _ => own,
        }
    }

    fn own_common_type(&mut self, values: &[&Expr]) -> TypeId {
        let (mut common, mut may_be_none) = (None, false);
        for value in values {
            may_be_none |=
                matches!(self.env.kind(value.ty), Type::Optional(_)) || self.is_none(value.tail());
            if !self.is_none(value.tail()) {
                let ty = self.env.required(value.ty);
                common = Some(common.map_or(ty, |common| self.env.join(common, ty)));
            }
        }
        match common {
            Some(common) if may_be_none => self.env.optional(common),
            Some(common) => common,
            None => values.first().map_or(TypeId::ERROR, |value| value.ty),
        }
    }

    /// `int(x)`, `Status(3)`, `x as float` and the like.
    pub(super) fn explicit(&mut self, value: Expr, to: TypeId, at: Span) -> Expr {
        use Type::*;
        let converted = match (self.env.kind(value.ty), self.env.kind(to)) {
            _ if self.fits(&value, to) => self.convert(value, to),
            (Float | Text | Bool | Time | Enum(_), Int)
            | (Text, Float | Vec3)
            | (Float, Vec3)
            | (Int | Bits(_), Enum(_) | Bits(_))
            | (Target(_), Text) => self.cast_once(value, to),
            (Bool | Enum(_), Float) | (Float | Text, Enum(_) | Bits(_)) => {
                let int = self.cast_once(value, TypeId::INT);
                self.cast_once(int, to)
            }
            (Int, Vec3) => {
                let float = self.cast_once(value, TypeId::FLOAT);
                self.cast_once(float, to)
            }
            (Int | Bits(_) | Float, Bool) => {
                self.operation(BinaryOp::NotEqual, value, Expr::int(0, at), at)
            }
            (_, Text) => self.printed(value),
            _ => {
                let (from, wanted) = (self.env.a_type(value.ty), self.env.type_name(to));
                let message = format!("{from} cannot be converted to `{wanted}`");
                let hint = self.mismatch_hint(&value, to);
                self.report(Diagnostic::error("type-mismatch", at, message).maybe_hint(hint))
            }
        };
        converted.at(at)
    }

    pub(super) fn printed(&mut self, value: Expr) -> Expr {
        if value.ty == TypeId::TEXT {
            return value;
        }
        self.fold(value.wrapped(|value| ExprKind::Concat(vec![*value]), TypeId::TEXT))
    }

    pub(super) fn is(&mut self, value: &ast::Expr, class: &Name, at: Span) -> Expr {
        let entity = self.typed(value, TypeId::MAYBE_ENTITY).unconverted();
        if self.env.has_state(entity.ty, &class.text) && self.env.find_type(class).is_none() {
            let message = format!("`{}` is a state, not a class", class.text);
            let hint = format!("test it with `in {}`", class.text);
            return self.fail_with_hint("unknown-class", class.span, message, hint);
        }
        match self.env.class_by_name(class) {
            Some(class) => {
                Expr::new(ExprKind::Is { entity: entity.into(), class }, TypeId::BOOL, at)
            }
            None => Expr::error(at),
        }
    }

    pub(super) fn cast(&mut self, value: &ast::Expr, ty: &ast::Type, at: Span) -> Expr {
        let to = self.env.resolve_type(ty);
        let Some(class) = self.env.class_of(to) else { return self.conversion(value, to, at) };
        let to = self.env.optional(to);
        let entity = self.typed(value, TypeId::MAYBE_ENTITY);
        let (keep, entity) = self.frame.spill(entity);
        let test = entity.clone().wrapped(|entity| ExprKind::Is { entity, class }, TypeId::BOOL);
        let none = Expr::constant(Value::None, to, at);
        self.cast_once(entity, to).if_else(test, none).after(vec![keep]).at(at)
    }
}

impl Expr {
    /// The expression inside any conversions.
    pub(super) fn unconverted(self) -> Self {
        if let ExprKind::Convert(inner) = self.kind { inner.unconverted() } else { self }
    }

    /// The expression that gives a block its value.
    fn tail(&self) -> &Self {
        match &self.kind {
            ExprKind::Block(code) => code.last().map_or(self, Self::tail),
            _ => self,
        }
    }
}
