//! Types as the source spells them.

use super::{ClassId, Type, TypeId, Types};
use crate::span::Span;

impl Types {
    /// Classes are declared elsewhere, so the caller names them. `qualify` is given the name and the
    /// place of each enum and struct.
    pub fn name(
        &self,
        id: TypeId,
        class_name: &impl Fn(ClassId) -> String,
        qualify: &impl Fn(&str, Option<Span>) -> String,
    ) -> String {
        let name = |id: &TypeId| self.name(*id, class_name, qualify);
        match &self[id] {
            Type::Error => "_".into(),
            Type::Void => "nothing".into(),
            Type::Bool => "bool".into(),
            Type::Int => "int".into(),
            Type::Float => "float".into(),
            Type::Vec3 => "vec3".into(),
            Type::Text => "string".into(),
            Type::Time => "time".into(),
            Type::Shape => "shape".into(),
            Type::FlagRef => "flag".into(),
            Type::Entity(class) => class_name(*class),
            Type::Target(ClassId::ENTITY) => "target".into(),
            Type::Target(class) => format!("target<{}>", class_name(*class)),
            Type::Enum(id) | Type::Bits(id) => qualify(&self.enums[*id].name, self.enums[*id].span),
            Type::Struct(id) => qualify(&self.structs[*id].name, self.structs[*id].span),
            Type::Optional(inner) => format!("{}?", name(inner)),
            Type::List(item) => format!("list<{}>", name(item)),
            Type::Map(key, value) => format!("map<{}, {}>", name(key), name(value)),
            Type::Tuple(all) => {
                format!("({})", all.iter().map(name).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_types_read_like_source() {
        let mut types = Types::default();
        let list = types.intern(Type::List(TypeId::MAYBE_ENTITY));
        let map = types.intern(Type::Map(TypeId::TARGET, list));
        assert_eq!(
            types.name(map, &|_| "Entity".into(), &|name, _| name.into()),
            "map<target, list<Entity?>>"
        );
    }
}
