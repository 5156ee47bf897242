//! What follows a dot or stands in square brackets: keys, fields, axes and items.

use super::BodyChecker;
use super::method::has_method;
use crate::check::index::Wanted;
use crate::check::lookup::MemberKind;
use crate::check::names::{TypeName, ValueName};
use crate::check::tree::{Expr, ExprKind, Intrinsic};
use crate::syntax::Span;
use crate::syntax::ast::{self, Name};
use crate::value::{ClassId, Shape, Type, TypeId, Value};

pub(super) const MANY_MATCHES: &str =
    "a name may match many entities: `for e in find(...)` walks them";

/// The mask for `x`, `xz` and the like. The axes must be in order.
pub(super) fn axes_named(word: &str) -> Option<u8> {
    let masks = ["x", "y", "xy", "z", "xz", "yz", "xyz"];
    (1..).zip(masks).find(|mask| mask.1 == word).map(|mask| mask.0)
}

impl BodyChecker<'_> {
    /// `Status.Locked` or `Door.MAX`.
    pub(super) fn member_of_type(&mut self, base: &ast::Expr, name: &Name) -> Option<Expr> {
        let base = self.as_name(base)?;
        if self.is_value(&base) {
            return None;
        }
        let found = self.env.find_type(&base)?;
        self.env.offer(name, Wanted::InType(found));
        match found {
            TypeName::Enum(ty) => {
                Some(self.variant(ty, name).unwrap_or_else(|| self.unknown_variant(ty, name)))
            }
            TypeName::Class(class) => match self.env.member_value(class, name)? {
                constant @ ValueName::Const(_) => {
                    Some(self.value_named(constant, Expr::error(base.span), name.span))
                }
                _ => None,
            },
            TypeName::Struct(_) => None,
        }
    }

    pub(super) fn member_of(&mut self, base: Expr, name: &Name, at: Span) -> Expr {
        self.env.offer(name, Wanted::Member(base.ty));
        if let Some(class) = self.env.class_of(base.ty) {
            return self.member_of_entity(base, class, name, at);
        }
        let member = match (self.env.kind(base.ty), name.text.as_str()) {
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

    fn no_member(&mut self, ty: TypeId, name: &Name) -> Expr {
        let members = part_names(self.env.kind(ty));
        let hint = match self.env.kind(ty) {
            Type::Target(_) => Some(MANY_MATCHES.into()),
            &Type::List(item) if self.env.class_of(item).is_some() && !has_method(self.env.kind(ty), &name.text) => {
                Some("pick one of them, as in `[0]`; only an input can be fired at all of them, with `fire`".into())
            }
            _ if has_method(self.env.kind(ty), &name.text) => {
                Some(format!("call it, as in `.{}()`", name.text))
            }
            _ => (!members.is_empty()).then(|| format!("it has `.{}`", members.join("`, `."))),
        };
        let message = format!("{} has no `.{}`", self.env.a_type(ty), name.text);
        self.env.unknown_here("unknown-key", name, message, hint)
    }

    /// One axis as a float, or several as a vector that is zero in the others.
    fn axes_of(&mut self, vector: Expr, axes: u8) -> Expr {
        if axes.is_power_of_two() {
            return vector.field(axes.trailing_zeros() as u16, TypeId::FLOAT);
        }
        let at = vector.span;
        let (keep, vector) = self.frame.spill(vector);
        let part = |axis: u16| match axes >> axis & 1 {
            0 => (axis, Expr::constant(Value::Float(0.0), TypeId::FLOAT, at)),
            _ => (axis, vector.clone().field(axis, TypeId::FLOAT)),
        };
        Expr::new(ExprKind::Compose((0..3).map(part).collect()), TypeId::VEC3, at).after(vec![keep])
    }

    fn member_of_entity(&mut self, entity: Expr, class: ClassId, name: &Name, at: Span) -> Expr {
        if let Some(member) = self.env.member_value(class, name) {
            return self.value_named(member, entity, at);
        }
        if let Some((_, key)) = self.env.row_variable(class, name).filter(|it| it.0 == class) {
            return self.value_named(ValueName::Key(key), entity, at);
        }
        let word = name.text.as_str();
        if word == "state" {
            return Expr::intrinsic(Intrinsic::StateName, vec![entity], TypeId::TEXT, at);
        }

        let hint = if self.env.fn_named(class, word).is_some() {
            Some(format!("it is a `fn`: call it, as in `.{word}()`"))
        } else if self.env.input_named(class, word).is_some() {
            Some("it is an input: put `fire` before it".into())
        } else if self.env.output_named(class, word).is_some() {
            Some(format!("it is an output: react to it with `.{word} {{ }}` or `.{word} ->`"))
        } else if self.env.states_named(class, word).next().is_some() {
            Some(format!("it is a state: test it with `in {word}`"))
        } else {
            let top_level = self.env.names.values.visible_names(self.env.names.layer(at));
            let top_level = top_level.filter(|_| class == ClassId::WORLD);
            let own = self.env.member_names(class, |all| &all.values);
            let inputs = self.env.member_names(class, |all| &all.inputs);
            let likely = self.env.report.did_you_mean(word, own.chain(inputs).chain(top_level));
            likely.or_else(|| self.env.subclass_hint(class))
        };
        let has_parts = !self.env.schema.classes[class].parts.is_empty();
        let kind = if has_parts { MemberKind::KeyOrPart } else { MemberKind::Key };
        self.env.unknown_member(class, kind, name, hint)
    }

    pub(super) fn item_of(&mut self, base: Expr, index: &ast::Expr, at: Span) -> Expr {
        let (key, item) = self.env.key_and_item(base.ty).unwrap_or_else(|| {
            let message =
                format!("only a list or a map has items, and this is {}", self.env.a_type(base.ty));
            (TypeId::ERROR, self.fail("type-mismatch", base.span, message).ty)
        });
        let index = self.row_index(&base, index).unwrap_or_else(|| self.typed(index, key));
        self.fold(Expr::new(ExprKind::Index { base: base.into(), index: index.into() }, item, at))
    }
}

/// What may follow a dot after a value of a built-in type, methods aside.
pub fn part_names(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Vec3 => &["x", "y", "z", "xy", "xz", "yz"],
        Type::Shape => &["mins", "maxs"],
        Type::Time => &["seconds", "ticks"],
        Type::FlagRef => &["value"],
        _ => &[],
    }
}
