//! What follows a dot or stands in square brackets: keys, fields, axes and items.

use crate::check::Checker;
use crate::check::index::Wanted;
use crate::check::names::{TypeName, ValueName};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name};
use crate::value::{ClassId, Shape, Type, TypeId, Value};

/// The mask for `x`, `xz` and the like. The axes must be in order.
pub(super) fn axes_named(word: &str) -> Option<u8> {
    let masks = ["x", "y", "xy", "z", "xz", "yz", "xyz"];
    (1..).zip(masks).find(|mask| mask.1 == word).map(|mask| mask.0)
}

impl Checker<'_> {
    pub(super) fn member(
        &mut self,
        base: &ast::Expr,
        name: &Name,
        optional: bool,
        at: Span,
    ) -> Expr {
        if let Some(member) = self.member_of_type(base, name) {
            return member.at(at);
        }
        self.through(base, optional, at, &mut |checker, base| checker.member_of(base, name, at))
    }

    /// `Status.Locked` or `Door.MAX`.
    fn member_of_type(&mut self, base: &ast::Expr, name: &Name) -> Option<Expr> {
        let ast::ExprKind::Name(text) = &base.kind else { return None };
        let base = Name { text: text.clone(), span: base.span };
        if self.is_value(&base) {
            return None;
        }
        let found = self.find_type(&base)?;
        self.offer(name, Wanted::InType(found));
        match found {
            TypeName::Enum(ty) => {
                Some(self.variant(ty, name).unwrap_or_else(|| self.unknown_variant(ty, name)))
            }
            TypeName::Class(class) => match self.member_value(class, name)? {
                constant @ ValueName::Const(_) => {
                    Some(self.named(constant, Expr::error(base.span), name.span))
                }
                _ => None,
            },
            TypeName::Struct(_) => None,
        }
    }

    pub(super) fn member_of(&mut self, base: Expr, name: &Name, at: Span) -> Expr {
        self.offer(name, Wanted::Member(base.ty));
        if let Some(class) = self.class_of(base.ty) {
            return self.member_of_entity(base, class, name, at);
        }
        let member = match (self.kind(base.ty), name.text.as_str()) {
            (Type::Error, _) => return Expr::error(at),
            (Type::Struct(_), _) => match self.field_named(base.ty, name) {
                Some((offset, ty)) => base.field(offset, ty),
                None => return Expr::error(at),
            },
            (Type::Vec3, word) => match axes_named(word) {
                Some(axes) => self.axes_of(base, axes),
                None => return self.no_member(base.ty, name),
            },
            (Type::Shape, "mins") => base.field(Shape::MINS_SLOT, TypeId::VEC3),
            (Type::Shape, "maxs") => base.field(Shape::MAXS_SLOT, TypeId::VEC3),
            (Type::Time, "seconds") => {
                Expr::intrinsic(Intrinsic::InSeconds, vec![base], TypeId::FLOAT, at)
            }
            (Type::Time, "ticks") => base.wrapped(ExprKind::Convert, TypeId::INT),
            (Type::FlagRef, "value") => base.wrapped(ExprKind::FlagValue, TypeId::BOOL),
            _ => return self.no_member(base.ty, name),
        };
        self.fold(member.at(at))
    }

    /// What may follow a dot after a value of a built-in type, methods aside.
    pub(in crate::check) fn part_names(&self, ty: TypeId) -> &'static [&'static str] {
        match self.kind(ty) {
            Type::Vec3 => &["x", "y", "z", "xy", "xz", "yz"],
            Type::Shape => &["mins", "maxs"],
            Type::Time => &["seconds", "ticks"],
            Type::FlagRef => &["value"],
            _ => &[],
        }
    }

    fn no_member(&mut self, ty: TypeId, name: &Name) -> Expr {
        let members = self.part_names(ty);
        let hint = match self.kind(ty) {
            Type::Target(_) => {
                Some("a name may match many entities: `for e in find(...)` walks them".into())
            }
            _ if self.method_names(ty).contains(&name.text.as_str()) => {
                Some(format!("call it, as in `.{}()`", name.text))
            }
            _ => (!members.is_empty()).then(|| format!("it has `.{}`", members.join("`, `."))),
        };
        self.unknown(
            "unknown-key",
            name,
            format!("{} has no `.{}`", self.a_type(ty), name.text),
            hint,
        )
    }

    /// One axis as a float, or several as a vector that is zero in the others.
    fn axes_of(&mut self, vector: Expr, axes: u8) -> Expr {
        if axes.is_power_of_two() {
            return vector.field(axes.trailing_zeros() as u16, TypeId::FLOAT);
        }
        let at = vector.span;
        let (keep, vector) = self.keep(vector);
        let part = |axis: u16| match axes >> axis & 1 {
            0 => (axis, Expr::constant(Value::Float(0.0), TypeId::FLOAT, at)),
            _ => (axis, vector.clone().field(axis, TypeId::FLOAT)),
        };
        Expr::new(ExprKind::Compose((0..3).map(part).collect()), TypeId::VEC3, at).after(vec![keep])
    }

    fn member_of_entity(&mut self, entity: Expr, class: ClassId, name: &Name, at: Span) -> Expr {
        if let Some(member) = self.member_value(class, name) {
            return self.named(member, entity, at);
        }
        let word = name.text.as_str();
        if word == "state" {
            return Expr::intrinsic(Intrinsic::StateName, vec![entity], TypeId::TEXT, at);
        }
        let (names, schema) = (&*self.names, &*self.schema);
        let hint = if names.member(schema, class, word, |all| &all.fns).is_some() {
            Some(format!("it is a `fn`: call it, as in `.{word}()`"))
        } else if names.member(schema, class, word, |all| &all.inputs).is_some() {
            Some("it is an input: put `fire` before it".into())
        } else if names.member(schema, class, word, |all| &all.outputs).is_some() {
            Some(format!("it is an output: react to it with `.{word} {{ }}` or `.{word} ->`"))
        } else if self.states_named(class, word).next().is_some() {
            Some(format!("it is a state: test it with `in {word}`"))
        } else {
            let top_level = names.values.names().filter(|_| class == ClassId::WORLD);
            let own = names.member_names(schema, class, |all| &all.values);
            let inputs = names.member_names(schema, class, |all| &all.inputs);
            let likely = self.did_you_mean(word, own.chain(inputs).chain(top_level));
            likely.or_else(|| self.subclass_hint(class))
        };
        self.unknown_member(class, "key", name, hint)
    }

    pub(super) fn subclass_hint(&self, class: ClassId) -> Option<String> {
        (class == ClassId::ENTITY)
            .then(|| "its class is not known here: test it, as in `if let d = e as Door`".into())
    }

    pub(super) fn index(&mut self, base: &ast::Expr, index: &ast::Expr, at: Span) -> Expr {
        self.through(base, false, at, &mut |checker, base| checker.item_of(base, index, at))
    }

    pub(super) fn item_of(&mut self, base: Expr, index: &ast::Expr, at: Span) -> Expr {
        let (key, item) = match *self.kind(base.ty) {
            Type::List(item) => (TypeId::INT, item),
            Type::Map(key, value) => (key, value),
            Type::Error => (TypeId::ERROR, TypeId::ERROR),
            _ => {
                let message =
                    format!("only a list or a map has items, and this is {}", self.a_type(base.ty));
                (TypeId::ERROR, self.fail("type-mismatch", base.span, message).ty)
            }
        };
        let index = self.typed(index, key);
        Expr::new(ExprKind::Index { base: base.into(), index: index.into() }, item, at)
    }
}
