//! Completion. The editor puts a made-up word at the cursor, and where the checker looks that word
//! up, it lists what it would have found.

use super::{BuiltIn, Symbol};
use crate::check::code::{Frame, function_names, method_names, part_names};
use crate::check::names::{Layer, TypeName, ValueName};
use crate::check::types::PLAIN_TYPES;
use crate::check::{Env, last_word};
use crate::syntax::CONTEXT_WORDS;
use crate::syntax::ast::Name;
use crate::value::{ClassId, Type, TypeId};

/// It parses as a name of any kind, an input's or an output's included.
pub const CURSOR: &str = "On_cursor_";

/// What a word is looked up as.
#[derive(Clone, Copy)]
pub(in crate::check) enum Wanted<'a> {
    /// A bare word, the type that it should have, and the function that it is in.
    Value(Option<TypeId>, &'a Frame),
    /// What follows a dot after a value of this type.
    Member(TypeId),
    /// What follows a dot after a type's name.
    InType(TypeName),
    /// What a body or a literal of this type can set.
    Setting(TypeId),
    /// Of a class, or of any.
    Input(Option<ClassId>),
    Output(Option<ClassId>),
    State(ClassId),
    /// The parts and the owner of one of this class.
    Relative(ClassId),
    Entity,
    Flag,
    Class,
    Type,
}

impl Env {
    pub fn offer(&mut self, name: &Name, wanted: Wanted) {
        if name.text.ends_with(CURSOR)
            && let Some(mut recorder) = self.recorder.take()
        {
            recorder.offers.extend(self.candidates_or_modules(name, wanted));
            self.recorder = Some(recorder);
        }
    }

    /// After a module and a dot, that is what the module declares.
    fn candidates_or_modules(&self, name: &Name, wanted: Wanted) -> Vec<Symbol> {
        use Wanted::*;
        let names = &self.names;
        let Some((layer, word)) = names.layer(name.span).follow(&names.modules, &name.text) else {
            return vec![];
        };
        let mut found = match wanted {
            Value(..) if word != name.text => (names.values.visible(layer).map(Symbol::Value))
                .chain(names.fns.visible(layer).map(Symbol::Fn))
                .chain(names.types.visible(layer).map(Symbol::Type))
                .chain(names.variants.visible(layer).map(|it| Symbol::Variant(it.0, it.1)))
                .collect(),
            Type if word != name.text => names.types.visible(layer).map(Symbol::Type).collect(),
            Input(_) | Output(_) if word != name.text => {
                [self.candidates(layer, wanted), self.candidates(layer, Entity)].concat()
            }
            _ => self.candidates(layer, wanted),
        };
        // Of what `world` has, only this file's and this module's can be named here.
        found.retain(|symbol| {
            let path = match *symbol {
                Symbol::Input(id, Some(ClassId::WORLD)) => &self.schema.inputs[id].name,
                Symbol::Output(id, Some(ClassId::WORLD)) => &self.schema.outputs[id].name,
                _ => return true,
            };
            let text = name.text.replace(CURSOR, last_word(path));
            names.signal_named(&Name { text, span: name.span }).as_ref() == Some(path)
        });
        if word != name.text || matches!(wanted, Value(..) | Entity | Flag | Class | Type) {
            found.extend(names.aliases_in(layer).map(|(_, alias)| Symbol::Module(alias.span)));
        }
        found
    }

    /// The likeliest come first.
    fn candidates(&self, layer: Layer, wanted: Wanted) -> Vec<Symbol> {
        let names = &self.names;
        let values = names.values.visible(layer).map(Symbol::Value);
        let types = names.types.visible(layer).map(Symbol::Type);
        match wanted {
            Wanted::Value(ty, frame) => [
                ty.map_or(vec![], |ty| self.variants_of(self.required(ty))),
                frame.visible_locals().map(|(at, ty)| Symbol::Local(at, ty)).collect(),
                self.row_variables(frame.class)
                    .map(|it| Symbol::Value(ValueName::Key(it.1)))
                    .collect(),
                self.values_and_fns(frame.class),
                self.owners(frame.class).flat_map(|owner| self.values_and_fns(owner)).collect(),
                values.collect(),
                names.fns.visible(layer).map(Symbol::Fn).collect(),
                built_in(CONTEXT_WORDS, BuiltIn::Local),
                built_in(function_names(), BuiltIn::Function),
                types.collect(),
            ]
            .concat(),
            Wanted::Member(ty) => self.members_of(layer, ty),
            Wanted::InType(TypeName::Enum(ty)) => self.variants_of(ty),
            Wanted::InType(TypeName::Class(class)) => {
                let values = self.values_and_fns(class).into_iter();
                values.filter(|value| matches!(value, Symbol::Value(ValueName::Const(_)))).collect()
            }
            Wanted::InType(TypeName::Struct(_)) => vec![],
            Wanted::Setting(ty) => {
                let mut members = match self.class_of(ty) {
                    Some(class) => self.values_and_fns(class),
                    None => self.members_of(layer, ty),
                };
                members.retain(|member| match *member {
                    Symbol::Value(ValueName::Key(key)) => !self.schema.keys[key].role.is_link(),
                    member => matches!(member, Symbol::Field(..)),
                });
                members
            }
            Wanted::Input(None) => {
                names.inputs.visible(layer).map(|id| Symbol::Input(id, None)).collect()
            }
            Wanted::Input(Some(class)) => {
                let inputs = self.lineage(class).flat_map(|members| members.inputs.values());
                inputs.map(|&id| Symbol::Input(id, Some(class))).collect()
            }
            Wanted::Output(None) => {
                names.outputs.visible(layer).map(|id| Symbol::Output(id, None)).collect()
            }
            Wanted::Output(Some(class)) => {
                let outputs = self.lineage(class).flat_map(|members| members.outputs.values());
                outputs.map(|&id| Symbol::Output(id, Some(class))).collect()
            }
            Wanted::State(ClassId::ENTITY) => {
                names.states.visible(layer).map(Symbol::State).collect()
            }
            Wanted::State(class) => {
                self.schema.classes[class].states.iter().copied().map(Symbol::State).collect()
            }
            Wanted::Relative(class) => {
                let mut members = self.values_and_fns(class);
                members.retain(|member| {
                    matches!(*member, Symbol::Value(ValueName::Key(key)) if self.schema.keys[key].role.is_link())
                });
                members
            }
            Wanted::Entity => values
                .filter(|value| matches!(value, Symbol::Value(ValueName::Entity(_))))
                .collect(),
            Wanted::Flag => {
                values.filter(|value| matches!(value, Symbol::Value(ValueName::Key(_)))).collect()
            }
            Wanted::Class => {
                types.filter(|ty| matches!(ty, Symbol::Type(TypeName::Class(_)))).collect()
            }
            Wanted::Type => [
                built_in(PLAIN_TYPES.map(|plain| plain.0), BuiltIn::PlainType),
                built_in(["list", "map"], BuiltIn::PlainType),
                types.collect(),
            ]
            .concat(),
        }
    }

    fn members_of(&self, layer: Layer, ty: TypeId) -> Vec<Symbol> {
        match *self.kind(self.required(ty)) {
            Type::Entity(class) => {
                let mut members = self.values_and_fns(class);
                members.extend(built_in(["state"], BuiltIn::Field));
                if class == ClassId::WORLD {
                    members.extend(self.candidates(layer, Wanted::Flag));
                }
                members
            }
            Type::Struct(id) => {
                let places = 0..self.schema.types.structs[id].fields.len();
                places.map(|place| Symbol::Field(id, place)).collect()
            }
            _ => [
                built_in(part_names(self.kind(ty)).iter().copied(), BuiltIn::Field),
                built_in(method_names(self.kind(ty)), BuiltIn::Method),
            ]
            .concat(),
        }
    }

    fn variants_of(&self, ty: TypeId) -> Vec<Symbol> {
        (0..self.variants(ty).len()).map(|place| Symbol::Variant(ty, place)).collect()
    }

    fn values_and_fns(&self, class: ClassId) -> Vec<Symbol> {
        let mut symbols = vec![];
        for members in self.lineage(class) {
            symbols.extend(members.values.values().copied().map(Symbol::Value));
            symbols.extend(members.fns.values().copied().map(Symbol::Fn));
        }
        symbols
    }
}

fn built_in(names: impl IntoIterator<Item = &'static str>, kind: BuiltIn) -> Vec<Symbol> {
    names.into_iter().map(|name| Symbol::BuiltIn(name, kind)).collect()
}
