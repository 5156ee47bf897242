//! Types as they are written, and which of them may stand where.

use super::Env;

use super::declare::Pending;
use super::index::Wanted;
use super::names::ValueName;
use super::names::{Layer, TypeName};
use super::report::counted;
use crate::limits;
use crate::syntax::ast::{self, Name, TypeKind};
use crate::syntax::{Diagnostic, Span};

use crate::value::{ClassId, EnumId, Slot, Type, TypeId};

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

impl Env {
    pub fn kind(&self, ty: TypeId) -> &Type {
        &self.schema.types[ty]
    }

    /// A type without its `?`.
    pub fn required(&self, ty: TypeId) -> TypeId {
        self.schema.types.required(ty)
    }

    pub fn entity_type(&self, class: ClassId) -> TypeId {
        self.names.members[class.index()].ty
    }

    /// What indexes a list or a map, and what it holds.
    pub fn key_and_item(&self, ty: TypeId) -> Option<(TypeId, TypeId)> {
        match *self.kind(ty) {
            Type::List(item) => Some((TypeId::INT, item)),
            Type::Map(key, value) => Some((key, value)),
            Type::Error => Some((ty, ty)),
            _ => None,
        }
    }

    pub fn tuple(&mut self, members: Vec<TypeId>) -> TypeId {
        self.schema.types.intern(Type::Tuple(members))
    }

    pub fn tuple_members(&self, tuple: TypeId) -> Vec<TypeId> {
        if let Type::Tuple(members) = self.kind(tuple) { members.clone() } else { vec![] }
    }

    /// Whether `none` is one of its values by right. Any entity may turn out to be `none` too.
    pub fn takes_none(&self, ty: TypeId) -> bool {
        use Type::*;
        matches!(self.kind(ty), Optional(_) | Target(_) | Shape | FlagRef | Error)
    }

    /// `T?`, which is `T` itself if that takes `none` already.
    pub fn optional(&mut self, ty: TypeId) -> TypeId {
        if self.takes_none(ty) { ty } else { self.schema.types.intern(Type::Optional(ty)) }
    }

    pub fn bad_type(&mut self, at: Span, message: impl Into<String>, hint: Option<&str>) -> TypeId {
        self.report.add(Diagnostic::error("bad-type", at, message).maybe_hint(hint));
        TypeId::ERROR
    }

    pub fn list_of(&mut self, item: TypeId, at: Span) -> TypeId {
        self.nested(Type::List(item), &[item], at)
    }

    pub fn map_of(&mut self, key: TypeId, value: TypeId, at: Span) -> TypeId {
        let slots = &self.schema.types.layout(key).slots;
        if slots.contains(&Slot::Entity) {
            let hint = "use the entity's `id` as the key";
            return self.bad_type(at, "an entity cannot be a map key", Some(hint));
        }
        if !self.schema.types.can_be_key(key) {
            let message = format!("{} cannot be a map key", self.a_type(key));
            return self.bad_type(at, message, None);
        }
        self.nested(Type::Map(key, value), &[key, value], at)
    }

    /// Interns a type that holds others, unless it is too deep.
    pub fn nested(&mut self, ty: Type, parts: &[TypeId], at: Span) -> TypeId {
        if parts.contains(&TypeId::ERROR) {
            return TypeId::ERROR;
        }
        let depth_of = |part| self.names.type_depths.get(&self.required(part));
        let depth = 1 + parts.iter().copied().filter_map(depth_of).max().unwrap_or(&0);
        if depth > limits::TYPE_DEPTH {
            let message = format!("this type is nested more than {} deep", limits::TYPE_DEPTH);
            self.report.error("limit", at, message);
            return TypeId::ERROR;
        }
        let id = self.schema.types.intern(ty);
        self.names.type_depths.insert(id, depth);
        id
    }

    pub fn resolve_type(&mut self, ty: &ast::Type) -> TypeId {
        match &ty.kind {
            TypeKind::Named { name, args } => self.named_type(name, args, ty.span),
            TypeKind::Optional(inner) => {
                let inner = self.resolve_type(inner);
                self.optional(inner)
            }
            TypeKind::Range { .. } => {
                let message = "only an action's parameter can be a range";
                self.bad_type(ty.span, message, Some("write `int`"))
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
                _ => self.bad_type(at, "only a class can restrict a `target`", None),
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
        self.bad_type(name.span, message, Some(&format!("as in `{example}`")))
    }

    pub fn type_by_name(&mut self, name: &Name) -> TypeId {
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
                let known = self.names.types.visible_names(self.names.layer(name.span));
                let known = known.chain(PLAIN_TYPES.iter().map(|plain| plain.0));
                let hint = self.report.did_you_mean(&name.text, known);
                let message = format!("there is no type `{}`", name.text);
                self.unknown("unknown-type", name, message, hint).ty
            }
        }
    }

    pub fn built_in_type(&mut self, name: &str) -> TypeId {
        match self.names.types.get(name, Layer::BUILT_IN) {
            Some(TypeName::Enum(ty)) => ty,
            Some(TypeName::Struct(id)) => self.schema.types.intern(Type::Struct(id)),
            _ => TypeId::ERROR,
        }
    }

    /// The type of a key, flag or field. An entity in it may be removed, so it must be optional.
    pub fn stored_type(&mut self, written: &ast::Type) -> TypeId {
        let ty = self.resolve_type(written);
        let stored = self.storable(ty, written.span);
        if stored == ty {
            return ty;
        }
        let message = "a stored entity may be removed, so its type must be optional";
        let hint = format!("write `{}`", self.type_name(stored));
        self.bad_type(written.span, message, Some(&hint))
    }

    /// The same type, with every entity in it optional.
    pub fn storable(&mut self, ty: TypeId, at: Span) -> TypeId {
        self.map_entities(ty, at, &|env, class| {
            let entity = env.entity_type(class);
            env.optional(entity)
        })
    }

    /// The type for a variable that starts as one entity, and may later hold others like it.
    pub fn widened(&mut self, ty: TypeId, at: Span) -> TypeId {
        self.map_entities(ty, at, &|env, class| {
            let is_needed = |&class: &ClassId| {
                let (own, info) = (&env.names.members[class.index()], &env.schema.classes[class]);
                let outer = info.part.as_ref().map(|part| ValueName::Key(part.outer));
                info.is_named()
                    || own.values.values().any(|&value| Some(value) != outer)
                    || own.fns.len() + own.inputs.len() + own.outputs.len() + own.states.len() > 0
            };
            env.entity_type(env.schema.lineage(class).find(is_needed).unwrap_or(class))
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

    pub fn type_name(&self, ty: TypeId) -> String {
        self.schema.type_name(ty)
    }

    /// A type's name in backticks, after "a" or "an".
    pub fn a_type(&self, ty: TypeId) -> String {
        let name = self.type_name(ty);
        let has_vowel = name.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']);
        format!("{} `{name}`", if has_vowel { "an" } else { "a" })
    }

    /// Those of an enum or of bits, with their numbers. Any other type has none.
    pub fn variants(&self, ty: TypeId) -> &[(String, i64)] {
        self.enum_id(ty).map_or(&[], |id| &self.schema.types.enums[id].variants)
    }

    pub fn enum_id(&self, ty: TypeId) -> Option<EnumId> {
        if let Type::Enum(id) | Type::Bits(id) = *self.kind(ty) { Some(id) } else { None }
    }

    pub fn is_target(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Target(_))
    }

    pub fn class_of(&self, ty: TypeId) -> Option<ClassId> {
        self.schema.types.entity_class(ty)
    }

    /// Whether a value of one type is, as it lies, a value of the other.
    pub fn has_same_slots(&self, from: TypeId, to: TypeId) -> bool {
        use Type::*;
        match (self.kind(from), self.kind(to)) {
            _ if from == to => true,
            (Error, _) | (_, Error) | (Bits(_), Int) | (Int, Bits(_)) => true,
            (&Entity(from), &Entity(to)) => {
                self.schema.is_subclass(from, to) || self.is_broken(from)
            }
            (&Target(from), &Target(to)) => self.are_related(from, to),
            (Entity(_), &Optional(to)) => self.has_same_slots(from, to),
            (&Optional(from), &Optional(to)) | (&List(from), &List(to)) => {
                self.has_same_slots(from, to)
            }
            (&Map(from_key, from), &Map(to_key, to)) => {
                from_key == to_key && self.has_same_slots(from, to)
            }
            _ => false,
        }
    }

    fn are_related(&self, a: ClassId, b: ClassId) -> bool {
        self.schema.is_subclass(a, b) || self.schema.is_subclass(b, a) || self.is_broken(a)
    }

    pub fn type_fits(&self, from: TypeId, to: TypeId) -> bool {
        use Type::*;
        match (self.kind(from), self.kind(to)) {
            _ if self.has_same_slots(from, to) => true,
            (Int | Bits(_), Float) | (Text, Target(_)) => true,
            (_, &Target(to)) => self.class_of(from).is_some_and(|from| self.are_related(from, to)),
            (Optional(_), _) => false,
            (_, &Optional(to)) => self.type_fits(from, to),
            _ => false,
        }
    }

    pub fn join(&mut self, a: TypeId, b: TypeId) -> TypeId {
        match (self.kind(a), self.kind(b)) {
            (Type::Error, _) | (_, Type::Error) => TypeId::ERROR,
            (&Type::Entity(a), &Type::Entity(b)) => {
                let shared = self.schema.lineage(a).find(|&base| self.schema.is_subclass(b, base));
                self.entity_type(shared.unwrap_or(ClassId::ENTITY))
            }
            (Type::Entity(_), Type::Text) | (Type::Text, Type::Entity(_)) => TypeId::TARGET,
            (Type::Int, Type::Time | Type::Vec3 | Type::Bits(_)) => b,
            _ if !self.type_fits(b, a) && self.type_fits(a, b) => b,
            _ => a,
        }
    }

    pub fn may_be_none(&self, ty: TypeId) -> bool {
        self.takes_none(ty) || self.class_of(ty).is_some()
    }

    pub fn has_order(&self, ty: TypeId) -> bool {
        use Type::*;
        matches!(self.kind(ty), Int | Float | Time | Text | Enum(_) | Bits(_) | Error)
    }
}
