//! Describes a symbol in words, so that an editor needs none of the checker's tables.

use super::{BuiltIn, Entry, EntryKind, Symbol};
use crate::check::names::{FnName, TypeName, ValueName};
use crate::check::{Env, last_word};
use crate::program::{FnId, KeyRole};
use crate::syntax::Sources;
use crate::value::{ClassId, Text, TypeId};

impl Env {
    pub fn entry(&self, symbol: Symbol, sources: &Sources) -> Entry {
        let schema = &self.schema;
        let new = |name: &str, kind| Entry {
            name: if kind == EntryKind::EntityName { name } else { last_word(name) }.into(),
            kind,
            declared: None,
            owner: None,
            ty: None,
            symbol,
        };
        let member = |name: &str, kind, class: Option<ClassId>| {
            let class = class.filter(|&class| class != ClassId::WORLD);
            Entry { owner: class.map(|class| self.class_label(class).into()), ..new(name, kind) }
        };
        let typed = |entry, ty: TypeId| Entry { ty: Some(self.type_name(ty)), ..entry };
        let function = |id: FnId| {
            let function = &schema.functions[id];
            let name = function.about.span.map_or("", |at| sources.text(at));
            member(name, EntryKind::Function, Some(function.class))
        };
        match symbol {
            Symbol::Type(TypeName::Class(id)) => new(&schema.classes[id].name, EntryKind::Class),
            Symbol::Type(TypeName::Enum(ty)) => new(&self.type_name(ty), EntryKind::Enum),
            Symbol::Type(TypeName::Struct(id)) => {
                new(&schema.types.structs[id].name, EntryKind::Struct)
            }
            Symbol::Variant(ty, place) => {
                let name = self.variants(ty).get(place).map_or("", |variant| &variant.0);
                Entry {
                    owner: Some(self.type_name(ty)),
                    ..typed(new(name, EntryKind::Variant), ty)
                }
            }
            Symbol::Field(id, place) => {
                let info = &schema.types.structs[id];
                let (name, ty) =
                    info.fields.get(place).map_or(("", TypeId::ERROR), |f| (&f.0, f.1));
                Entry { owner: Some(info.name.clone()), ..typed(new(name, EntryKind::Field), ty) }
            }
            Symbol::Value(ValueName::Key(id)) => {
                let key = &schema.keys[id];
                let kind = match key.role {
                    KeyRole::Flag { .. } => EntryKind::Flag,
                    KeyRole::Part => EntryKind::Entity,
                    KeyRole::RowVariable => EntryKind::Const,
                    _ => EntryKind::Key,
                };
                typed(member(&key.name, kind, Some(key.class)), key.ty)
            }
            Symbol::Value(ValueName::Const(id)) => {
                new(sources.text(self.names.consts[id].span), EntryKind::Const)
            }
            Symbol::Value(ValueName::Entity(id)) => {
                let placed = &schema.placed[id];
                let name = placed.identifier.as_deref().unwrap_or("_");
                typed(new(name, EntryKind::Entity), self.entity_type(placed.class))
            }
            Symbol::NameOf(id) => {
                let name = self.names.first_names[id.index()].as_deref().unwrap_or_default();
                new(&Text::decode(name), EntryKind::EntityName)
            }
            Symbol::Local(at, ty) => typed(new(sources.text(at), EntryKind::Local), ty),
            Symbol::Fn(FnName::Host(id)) => new(&schema.hosts[id].name, EntryKind::Function),
            Symbol::Fn(FnName::TopLevel(id) | FnName::Method(_, id)) => function(id),
            Symbol::Method(method) => function(self.names.methods[method.index()]),
            Symbol::Input(id, class) => member(&schema.inputs[id].name, EntryKind::Input, class),
            Symbol::Output(id, class) => member(&schema.outputs[id].name, EntryKind::Output, class),
            Symbol::State(id) => {
                let state = &schema.states[id];
                let name = state.path.rsplit('.').next().unwrap_or_default();
                member(name, EntryKind::State, Some(state.class))
            }
            Symbol::Module(at) => new(sources.text(at), EntryKind::Module),
            Symbol::BuiltIn(name, BuiltIn::PlainType) => new(name, EntryKind::PlainType),
            Symbol::BuiltIn(name, BuiltIn::Field) => new(name, EntryKind::Field),
            Symbol::BuiltIn(name, BuiltIn::Local) => new(name, EntryKind::Local),
            Symbol::BuiltIn(name, BuiltIn::Function) => new(name, EntryKind::Function),
            Symbol::BuiltIn(name, BuiltIn::Method) => new(name, EntryKind::Method),
        }
    }
}
