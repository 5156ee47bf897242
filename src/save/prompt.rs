//! The variables that the prompt has added to a level, as a save holds them.

use tickwire_vm::sort::SharedSort;

use super::format::{TypeName, Variable};
use crate::compile::Level;
use crate::program::{KeyId, PlacedId};
use crate::value::{ClassId, Type, TypeId};

pub fn variables(level: &Level) -> Vec<Variable> {
    let mut all: Vec<_> = level.names.variables.values().copied().collect();
    all.shared_sort();
    let variable = |(key, mutable): (KeyId, bool)| {
        let key = &level.program.schema.keys[key];
        Variable { name: key.name.clone(), ty: type_name(level, key.ty), mutable }
    };
    all.into_iter().map(variable).collect()
}

fn type_name(level: &Level, ty: TypeId) -> TypeName {
    let schema = &level.program.schema;
    let inner = |ty| Box::new(type_name(level, ty));
    let class = |class: ClassId| {
        let identifier = |placed: PlacedId| schema.placed[placed].identifier.clone();
        schema.classes[class]
            .only_for
            .and_then(identifier)
            .or_else(|| Some(schema.part(class)?.path.clone()))
            .unwrap_or_else(|| schema.class_path(class))
    };
    match schema.types[ty] {
        Type::Entity(id) => TypeName::Entity(class(id)),
        Type::Target(id) => TypeName::Target(class(id)),
        Type::Optional(ty) => TypeName::Optional(inner(ty)),
        Type::List(item) => TypeName::List(inner(item)),
        Type::Map(key, value) => TypeName::Map(inner(key), inner(value)),
        Type::Error
        | Type::Void
        | Type::Tuple(_)
        | Type::Bool
        | Type::Int
        | Type::Float
        | Type::Vec3
        | Type::Text
        | Type::Time
        | Type::Shape
        | Type::FlagRef
        | Type::Enum(_)
        | Type::Bits(_)
        | Type::Struct(_) => TypeName::Named(schema.type_name(ty)),
    }
}
