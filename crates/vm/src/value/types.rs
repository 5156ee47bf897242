//! Types, interned, and how each lies in untagged slots.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Shape;
use crate::id::define_id;
use crate::span::Span;

define_id!(
    /// An interned [`Type`]. Equal ids are equal types.
    TypeId
);
define_id!(EnumId => EnumType);
define_id!(StructId => StructType);
define_id!(ClassId);

impl ClassId {
    /// The root of every class.
    pub const ENTITY: Self = Self(0);
    /// The class of `world`, whose body is the top level.
    pub const WORLD: Self = Self(1);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of an expression whose error was reported. It fits everywhere.
    Error,
    /// Of a statement, or of a call without a result.
    Void,
    Bool,
    Int,
    Float,
    Vec3,
    Text,
    Time,
    Shape,
    /// `flag`: a reference to a bool flag.
    FlagRef,
    Entity(ClassId),
    Target(ClassId),
    Enum(EnumId),
    Bits(EnumId),
    Struct(StructId),
    /// The same slots as the inner type if that [`Types::has_none`]. Otherwise a bool comes
    /// first, and all is zero for `none`.
    Optional(TypeId),
    List(TypeId),
    Map(TypeId, TypeId),
    /// The parameters of an input, output or function, side by side. No source spells it.
    Tuple(Vec<TypeId>),
}

impl TypeId {
    pub const ERROR: Self = Self(0);
    pub const VOID: Self = Self(1);
    pub const BOOL: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const FLOAT: Self = Self(4);
    pub const VEC3: Self = Self(5);
    pub const TEXT: Self = Self(6);
    pub const TIME: Self = Self(7);
    pub const SHAPE: Self = Self(8);
    pub const FLAG_REF: Self = Self(9);
    pub const ENTITY: Self = Self(10);
    pub const TARGET: Self = Self(11);
    pub const MAYBE_ENTITY: Self = Self(12);
    pub const TEXT_LIST: Self = Self(13);
    pub const NO_PARAMS: Self = Self(14);
}

/// What one slot holds. In every kind, zero is the empty value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A bool, int, time, enum, bits or flag reference.
    Int,
    Float,
    /// An entity's handle.
    Entity,
    /// An interned name.
    Name,
    /// A counted reference to a string, list or map.
    Heap,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub slots: Vec<Slot>,
    /// The offsets of the `Heap` slots.
    pub references: Vec<u16>,
    /// For a list or a map: the slots of one item or entry, and the references among those.
    pub stride: usize,
    pub inner_references: Vec<u16>,
}

#[derive(Clone, Debug)]
pub struct EnumType {
    pub name: String,
    /// Of its name. `None` if it is built in.
    pub span: Option<Span>,
    pub variants: Vec<(String, i64)>,
}

#[derive(Clone, Debug)]
pub struct StructType {
    pub name: String,
    /// Of its name. `None` if it is built in.
    pub span: Option<Span>,
    /// They lie in slots in this order.
    pub fields: Vec<(String, TypeId)>,
}

#[derive(Clone, Debug)]
pub struct Types {
    layouts: IndexMap<Type, Layout, FxBuildHasher>,
    pub enums: Vec<EnumType>,
    /// A struct is complete before its type is interned, so none can contain itself.
    pub structs: Vec<StructType>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self { layouts: IndexMap::default(), enums: vec![], structs: vec![] };
        // In the order of the constants of `TypeId`.
        for ty in [
            Type::Error,
            Type::Void,
            Type::Bool,
            Type::Int,
            Type::Float,
            Type::Vec3,
            Type::Text,
            Type::Time,
            Type::Shape,
            Type::FlagRef,
            Type::Entity(ClassId::ENTITY),
            Type::Target(ClassId::ENTITY),
            Type::Optional(TypeId::ENTITY),
            Type::List(TypeId::TEXT),
            Type::Tuple(vec![]),
        ] {
            types.intern(ty);
        }
        types
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        self.layouts.get_index(id.index()).expect("ids come from this table").0
    }
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(index) = self.layouts.get_index_of(&ty) {
            return index.into();
        }
        let slots = self.slots_of(&ty);
        let of = |id: TypeId| &self.layout(id).slots[..];
        let inner = match ty {
            Type::List(item) => of(item).to_vec(),
            // An entry starts with its hash.
            Type::Map(key, value) => [&[Slot::Int], of(key), of(value)].concat(),
            _ => vec![],
        };
        let [references, inner_references] = [&slots, &inner].map(|slots| {
            let offsets = (0..=u16::MAX).zip(slots);
            offsets.filter(|(_, slot)| **slot == Slot::Heap).map(|(at, _)| at).collect()
        });
        let layout = Layout { slots, references, stride: inner.len(), inner_references };
        self.layouts.insert_full(ty, layout).0.into()
    }

    #[inline]
    pub fn layout(&self, id: TypeId) -> &Layout {
        &self.layouts[id.index()]
    }

    /// How many slots a value takes.
    #[inline]
    pub fn size(&self, id: TypeId) -> usize {
        self.layout(id).slots.len()
    }

    /// Whether zero already means `none`, so that `T?` needs no extra slot.
    pub fn has_none(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Entity(_) | Type::Target(_) | Type::Shape | Type::FlagRef)
    }

    /// Whether a map can have keys of this type.
    pub fn can_be_key(&self, id: TypeId) -> bool {
        let is_plain = |slot: &Slot| !matches!(slot, Slot::Entity | Slot::Heap);
        id == TypeId::TEXT || self.layout(id).slots.iter().all(is_plain)
    }

    /// `T` for `T?`, and any other type unchanged.
    pub fn required(&self, id: TypeId) -> TypeId {
        if let Type::Optional(inner) = self[id] { inner } else { id }
    }

    /// The class of an entity, optional or not.
    pub fn entity_class(&self, id: TypeId) -> Option<ClassId> {
        if let Type::Entity(class) = self[self.required(id)] { Some(class) } else { None }
    }

    /// `T` for `list<T>`, and any other type unchanged.
    #[inline]
    pub fn item(&self, id: TypeId) -> TypeId {
        if let Type::List(item) = self[id] { item } else { id }
    }

    /// The class of a target, optional or not.
    pub fn target_class(&self, id: TypeId) -> Option<ClassId> {
        if let Type::Target(class) = self[self.required(id)] { Some(class) } else { None }
    }

    /// Whether an entity can be anywhere inside a value.
    pub fn holds_entities(&self, id: TypeId) -> bool {
        match self[id] {
            Type::Entity(_) => true,
            Type::Optional(inner) | Type::List(inner) | Type::Map(_, inner) => {
                self.holds_entities(inner)
            }
            _ => self.members(id).iter().any(|member| self.holds_entities(member.1)),
        }
    }

    /// The members of a struct or tuple, each with the offset of its first slot.
    pub fn members(&self, id: TypeId) -> Vec<(usize, TypeId)> {
        let types = match &self[id] {
            Type::Struct(id) => self.structs[*id].fields.iter().map(|field| field.1).collect(),
            Type::Tuple(types) => types.clone(),
            _ => vec![],
        };
        let mut next = 0;
        let place = |ty| {
            next += self.size(ty);
            (next - self.size(ty), ty)
        };
        types.into_iter().map(place).collect()
    }

    fn slots_of(&self, ty: &Type) -> Vec<Slot> {
        let of = |id: &TypeId| self.layout(*id).slots.clone();
        match ty {
            Type::Error | Type::Void => vec![],
            Type::Bool | Type::Int | Type::Time | Type::FlagRef | Type::Enum(_) | Type::Bits(_) => {
                vec![Slot::Int]
            }
            Type::Float => vec![Slot::Float],
            Type::Vec3 => vec![Slot::Float; 3],
            Type::Shape => [vec![Slot::Int], vec![Slot::Float; Shape::SLOTS - 1]].concat(),
            Type::Text | Type::List(_) | Type::Map(..) => vec![Slot::Heap],
            Type::Entity(_) => vec![Slot::Entity],
            Type::Target(_) => vec![Slot::Name],
            Type::Optional(inner) if self.has_none(*inner) => of(inner),
            Type::Optional(inner) => [vec![Slot::Int], of(inner)].concat(),
            // A list tells its length by its slots, so even this takes one.
            Type::Struct(id) if self.structs[*id].fields.is_empty() => vec![Slot::Int],
            Type::Struct(id) => self.structs[*id].fields.iter().flat_map(|f| of(&f.1)).collect(),
            Type::Tuple(types) => types.iter().flat_map(of).collect(),
        }
    }
}
