//! Types as they are written, and which of them may stand where.

use super::Checker;
use super::copies::footprint;
use super::declare::Pending;
use super::index::{Symbol, Wanted};
use super::names::{Layer, TypeName};
use super::report::counted;
use crate::limits;
use crate::syntax::Span;
use crate::syntax::ast::{self, Name, TypeKind};
use crate::value::{ClassId, Slot, Type, TypeId, Value, Vec3};

pub(super) const PLAIN_TYPES: [(&str, TypeId); 9] = [
    ("bool", TypeId::BOOL),
    ("int", TypeId::INT),
    ("float", TypeId::FLOAT),
    ("vec3", TypeId::VEC3),
    ("string", TypeId::TEXT),
    ("time", TypeId::TIME),
    ("shape", TypeId::SHAPE),
    ("flag", TypeId::FLAG_REF),
    ("target", TypeId::TARGET),
];

impl Checker<'_> {
    pub(super) fn kind(&self, ty: TypeId) -> &Type {
        &self.schema.types[ty]
    }

    pub(super) fn entity_type(&self, class: ClassId) -> TypeId {
        self.names.members[class.index()].ty
    }

    pub(super) fn tuple(&mut self, members: Vec<TypeId>) -> TypeId {
        self.schema.types.intern(Type::Tuple(members))
    }

    pub(super) fn tuple_members(&self, tuple: TypeId) -> Vec<TypeId> {
        if let Type::Tuple(members) = self.kind(tuple) { members.clone() } else { vec![] }
    }

    /// Whether `none` is one of its values by right. Any entity may turn out to be `none` too.
    pub(super) fn takes_none(&self, ty: TypeId) -> bool {
        use Type::*;
        matches!(self.kind(ty), Optional(_) | Target(_) | Shape | FlagRef | Error)
    }

    /// `T?`, which is `T` itself if that takes `none` already.
    pub(super) fn optional(&mut self, ty: TypeId) -> TypeId {
        if self.takes_none(ty) { ty } else { self.schema.types.intern(Type::Optional(ty)) }
    }

    pub(super) fn list_of(&mut self, item: TypeId, at: Span) -> TypeId {
        self.nested(Type::List(item), &[item], at)
    }

    pub(super) fn map_of(&mut self, key: TypeId, value: TypeId, at: Span) -> TypeId {
        let slots = &self.schema.types.layout(key).slots;
        if slots.contains(&Slot::Entity) {
            let hint = "use the entity's `id` as the key";
            return self.fail_with_hint("bad-type", at, "an entity cannot be a map key", hint).ty;
        }
        if !self.schema.types.can_be_key(key) {
            let message = format!("{} cannot be a map key", self.a_type(key));
            return self.fail("bad-type", at, message).ty;
        }
        self.nested(Type::Map(key, value), &[key, value], at)
    }

    /// Interns a type that holds others, unless it is too deep.
    pub(super) fn nested(&mut self, ty: Type, parts: &[TypeId], at: Span) -> TypeId {
        if parts.contains(&TypeId::ERROR) {
            return TypeId::ERROR;
        }
        let depth_of = |part| self.names.type_depths.get(&self.schema.types.required(part));
        let depth = 1 + parts.iter().copied().filter_map(depth_of).max().unwrap_or(&0);
        if depth > limits::TYPE_DEPTH {
            let message = format!("this type is nested more than {} deep", limits::TYPE_DEPTH);
            return self.fail("limit", at, message).ty;
        }
        let id = self.schema.types.intern(ty);
        self.names.type_depths.insert(id, depth);
        id
    }

    pub(super) fn resolve_type(&mut self, ty: &ast::Type) -> TypeId {
        match &ty.kind {
            TypeKind::Named { name, args } => self.named_type(name, args, ty.span),
            TypeKind::Optional(inner) => {
                let inner = self.resolve_type(inner);
                self.optional(inner)
            }
            TypeKind::Range { .. } => {
                let message = "only an action's parameter can be a range";
                self.fail_with_hint("bad-type", ty.span, message, "write `int`").ty
            }
        }
    }

    fn named_type(&mut self, name: &Name, args: &[ast::Type], at: Span) -> TypeId {
        let args: Vec<_> = args.iter().map(|arg| self.resolve_type(arg)).collect();
        match (name.text.as_str(), args.as_slice()) {
            (_, args) if args.contains(&TypeId::ERROR) => TypeId::ERROR,
            ("list", &[item]) => self.list_of(item, at),
            ("map", &[key, value]) => self.map_of(key, value, at),
            ("target", &[class]) => match *self.kind(class) {
                Type::Entity(class) => self.schema.types.intern(Type::Target(class)),
                _ => self.fail("bad-type", at, "only a class can restrict a `target`").ty,
            },
            ("list", _) => self.wrong_type_arguments(name, 1, "list<int>"),
            ("map", _) => self.wrong_type_arguments(name, 2, "map<string, int>"),
            (_, []) => self.type_by_name(name),
            ("target", _) => self.wrong_type_arguments(name, 1, "target<Door>"),
            (text, _) => self.wrong_type_arguments(name, 0, text),
        }
    }

    fn wrong_type_arguments(&mut self, name: &Name, count: usize, example: &str) -> TypeId {
        let message = format!("`{}` takes {}", name.text, counted(count, "type"));
        self.fail_with_hint("bad-type", name.span, message, format!("as in `{example}`")).ty
    }

    pub(super) fn type_by_name(&mut self, name: &Name) -> TypeId {
        self.offer(name, Wanted::Type);
        if let Some(plain) = PLAIN_TYPES.iter().find(|plain| plain.0 == name.text) {
            return plain.1;
        }
        match self.find_type(name) {
            Some(TypeName::Class(class)) => self.entity_type(class),
            Some(TypeName::Enum(ty)) => ty,
            Some(TypeName::Struct(id)) => self.names.structs[id.index()].ty.unwrap_or_else(|| {
                self.blocked.push(Pending::Fields(id));
                TypeId::ERROR
            }),
            None => {
                let known = self.names.types.names().chain(PLAIN_TYPES.iter().map(|plain| plain.0));
                let hint = self.did_you_mean(&name.text, known);
                let message = format!("there is no type `{}`", name.text);
                self.unknown("unknown-type", name, message, hint).ty
            }
        }
    }

    pub(super) fn find_type(&mut self, name: &Name) -> Option<TypeName> {
        let found = self.names.types.get(&name.text, self.names.layer(name.span))?;
        self.mention(name.span, Symbol::Type(found));
        Some(found)
    }

    pub(super) fn built_in_type(&mut self, name: &str) -> TypeId {
        match self.names.types.get(name, Layer::BUILT_IN) {
            Some(TypeName::Enum(ty)) => ty,
            Some(TypeName::Struct(id)) => self.schema.types.intern(Type::Struct(id)),
            _ => TypeId::ERROR,
        }
    }

    pub(super) fn class_by_name(&mut self, name: &Name) -> Option<ClassId> {
        match self.find_type(name) {
            Some(TypeName::Class(class)) => return Some(class),
            Some(_) => self.fail("bad-type", name.span, format!("`{}` is not a class", name.text)),
            None => self.unknown_class(name),
        };
        None
    }

    pub(super) fn unknown_class(&mut self, name: &Name) -> super::tree::Expr {
        self.offer(name, Wanted::Class);
        let has_library = self.names.layers.iter().any(|&layer| layer != Layer::LEVEL);
        let hint = self.did_you_mean(&name.text, self.names.types.names()).or_else(|| {
            (!has_library).then(|| "declare it, or add `use std.logic` if it is from there".into())
        });
        self.unknown("unknown-class", name, format!("there is no class `{}`", name.text), hint)
    }

    /// The type of a key, flag or field. An entity in it may be removed, so it must be optional.
    pub(super) fn stored_type(&mut self, written: &ast::Type) -> TypeId {
        let ty = self.resolve_type(written);
        let stored = self.storable(ty, written.span);
        if stored == ty {
            return ty;
        }
        let message = "a stored entity may be removed, so its type must be optional";
        let hint = format!("write `{}`", self.type_name(stored));
        self.fail_with_hint("bad-type", written.span, message, hint).ty
    }

    /// The same type, with every entity in it optional.
    pub(super) fn storable(&mut self, ty: TypeId, at: Span) -> TypeId {
        self.map_entities(ty, at, &|checker, class| {
            let entity = checker.entity_type(class);
            checker.optional(entity)
        })
    }

    /// The type for a variable that starts as one entity, and may later hold others like it.
    pub(super) fn widened(&mut self, ty: TypeId, at: Span) -> TypeId {
        self.map_entities(ty, at, &|checker, class| {
            let own = &checker.names.members[class.index()];
            let adds_nothing = own.values.is_empty()
                && own.fns.is_empty()
                && own.inputs.is_empty()
                && own.outputs.is_empty()
                && own.states.is_empty();
            let info = &checker.schema.classes[class];
            let base = info.base.filter(|_| adds_nothing && info.only_for.is_some());
            checker.entity_type(base.unwrap_or(class))
        })
    }

    fn map_entities(
        &mut self,
        ty: TypeId,
        at: Span,
        replace: &dyn Fn(&mut Self, ClassId) -> TypeId,
    ) -> TypeId {
        let inner = match *self.kind(ty) {
            Type::Entity(class) => return replace(self, class),
            Type::Optional(inner) | Type::List(inner) | Type::Map(_, inner) => inner,
            _ => return ty,
        };
        let inner = self.map_entities(inner, at, replace);
        match *self.kind(ty) {
            Type::List(_) => self.list_of(inner, at),
            Type::Map(key, _) => self.map_of(key, inner, at),
            _ => self.optional(inner),
        }
    }

    /// An int as a value of a type that is one int underneath.
    pub(super) fn numbered(&self, ty: TypeId, number: i64) -> Value {
        match *self.kind(ty) {
            Type::Bool => Value::Bool(number != 0),
            Type::Time => Value::Time(number),
            Type::Enum(id) => self.schema.types.enums[id].enum_value(number),
            Type::Bits(id) => self.schema.types.enums[id].bits_value(number),
            _ => Value::Int(number),
        }
    }

    /// What something holds that was given no value: zero, empty, `none`, or a struct's defaults.
    pub(super) fn first_value(&mut self, ty: TypeId) -> Value {
        match *self.kind(ty) {
            Type::Bool | Type::Int | Type::Time | Type::Enum(_) | Type::Bits(_) => {
                self.numbered(ty, 0)
            }
            Type::Float => Value::Float(0.0),
            Type::Vec3 => Value::Vec3(Vec3::default()),
            Type::Text => Value::Text("".into()),
            Type::List(_) => Value::List(vec![]),
            Type::Map(..) => Value::Map(vec![]),
            Type::Struct(id) => {
                let at = self.names.structs[id.index()].span.unwrap_or_default();
                let size =
                    |checker: &Self| checker.names.struct_first_value(id).map_or(0, footprint);
                if !self.may_copy(at, size) {
                    return Value::None;
                }
                self.names.structs[id.index()].first_value.clone().unwrap_or_else(|| {
                    self.blocked.push(Pending::Defaults(id));
                    Value::None
                })
            }
            _ => Value::None,
        }
    }
}
