//! What every level has without declaring it.

use super::Declarer;
use crate::check::names::{Layer, StructInfo, TypeName, ValueName};
use crate::check::new_key;
use crate::id;
use crate::program::{
    About, Builtin, Class, Home, Key, KeyRole, OutputId, Placed, PlacedId, Signature,
};
use crate::value::change::{AXES, Change};
use crate::value::{ClassId, EnumType, StructId, StructType, Type, TypeId, Value};

const DEFAULT_TICKRATE: u32 = 60;
const USE_TYPES: [(&str, i64); 4] = [("Off", 0), ("On", 1), ("Set", 2), ("Toggle", 3)];

impl Declarer<'_> {
    pub(super) fn prelude(&mut self) {
        self.env.schema.tickrate = DEFAULT_TICKRATE;
        let owned = |(name, number): (&str, i64)| (name.to_owned(), number);
        let use_type = self.built_in_enum("UseType", false, USE_TYPES.map(owned).into());
        let actions = Change::ALL.map(|action| (action.to_string(), action.number()));
        self.built_in_enum("Change", false, actions.into());
        self.built_in_enum("Axes", true, AXES.map(owned).into());
        self.built_in_hit();
        self.built_in_classes();

        let input = self.built_in_signature("Use", Some(("mode", use_type)));
        let input = id::push(&mut self.env.schema.inputs, input);
        self.env.names.inputs.add("Use", Layer::BUILT_IN, input);
        for name in OutputId::BUILT_IN {
            let other = name.starts_with("OnTrigger").then_some(("other", TypeId::ENTITY));
            let output = self.built_in_signature(name, other);
            let output = id::push(&mut self.env.schema.outputs, output);
            self.env.names.outputs.add(name, Layer::BUILT_IN, output);
            self.env.names.members[ClassId::ENTITY.index()].outputs.insert(name.into(), output);
        }
    }

    pub(super) fn built_in_enum(
        &mut self,
        name: &str,
        is_bits: bool,
        variants: Vec<(String, i64)>,
    ) -> TypeId {
        let words = variants.iter().map(|variant| variant.0.clone()).collect();
        let info = EnumType { name: name.into(), span: None, variants };
        let ty = self.add_enum(info, is_bits, words);
        self.env.names.types.add(name, Layer::BUILT_IN, TypeName::Enum(ty));
        ty
    }

    fn built_in_hit(&mut self) {
        let fields = vec![("entity".into(), TypeId::MAYBE_ENTITY), ("point".into(), TypeId::VEC3)];
        let first =
            fields.iter().map(|(name, ty): &(String, _)| (name.clone(), self.env.first_value(*ty)));
        let first_value = Some(Value::Struct { name: "Hit".into(), fields: first.collect() });
        let hit = StructType { name: "Hit".into(), span: None, fields };
        let hit: StructId = id::push(&mut self.env.schema.types.structs, hit);
        let ty = Some(self.env.schema.types.intern(Type::Struct(hit)));
        self.env.names.structs.push(StructInfo { ty, first_value });
        self.env.names.types.add("Hit", Layer::BUILT_IN, TypeName::Struct(hit));
    }

    fn built_in_classes(&mut self) {
        self.add_class(Class { name: "Entity".into(), ..Class::default() });
        self.env.names.types.add("Entity", Layer::BUILT_IN, TypeName::Class(ClassId::ENTITY));
        let others = Builtin::ALL.map(|(key, name, ty)| (Home::Builtin(key), name, ty));
        for (home, name, ty) in [(Home::ORIGIN, "origin", TypeId::VEC3)].into_iter().chain(others) {
            let key = new_key(ClassId::ENTITY, name.into(), ty, KeyRole::Plain, None);
            let spelling = (home == Home::ORIGIN).then(|| name.into());
            let key = self.env.add_key(Key { home, spelling, ..key });
            let members = &mut self.env.names.members[ClassId::ENTITY.index()];
            members.values.insert(name.into(), ValueName::Key(key));
        }
        self.add_class(Class {
            name: "world".into(),
            base: Some(ClassId::ENTITY),
            only_for: Some(PlacedId::WORLD),
            ..Class::default()
        });
        self.env.schema.placed.push(Placed {
            identifier: Some("world".into()),
            class: ClassId::WORLD,
            ..Placed::default()
        });
        self.env.names.values.add("world", Layer::BUILT_IN, ValueName::Entity(PlacedId::WORLD));
    }

    fn built_in_signature(&mut self, name: &str, param: Option<(&str, TypeId)>) -> Signature {
        Signature {
            name: name.into(),
            params: self.env.tuple(param.iter().map(|param| param.1).collect()),
            param_names: param.iter().map(|param| param.0.into()).collect(),
            about: About::default(),
        }
    }
}
