//! Declares keys and flags, and names the values of a class or of the top level.

use super::{Declarer, about};
use crate::check::index::Symbol;
use crate::check::names::ValueName;
use crate::check::new_key;
use crate::program::{Key, KeyId, KeyRole};
use crate::syntax::ast::{Decl, DeclKind, Name, Quoted};
use crate::syntax::{CONTEXT_WORDS, Diagnostic};
use crate::value::{ClassId, Type, TypeId};

impl<'a> Declarer<'a> {
    pub(super) fn declare_key(&mut self, class: ClassId, decl: &'a Decl) {
        let modules = self.env.names.modules.clone();
        let new_key = |name: &Name, ty, role| {
            let path = match class {
                ClassId::WORLD => modules.qualify(name.span.file, &name.text),
                _ => name.text.clone(),
            };
            Key { about: about(decl, name.span), ..new_key(class, path, ty, role, None) }
        };
        match &decl.kind {
            DeclKind::Flag { name, regional, .. } if self.join_flag(decl, name, *regional) => {}
            DeclKind::Flag { name, regional, ty, value } => {
                let known = ty.as_ref().map_or(TypeId::BOOL, |ty| self.env.stored_type(ty));
                let id =
                    self.env.add_key(new_key(name, known, KeyRole::Flag { regional: *regional }));
                if let (None, Some(value)) = (ty, value) {
                    self.env.names.untyped_flags.insert(id);
                    self.outline.untyped_flags.insert(id, value);
                }
                self.name_value(name, ValueName::Key(id));
                self.outline.declared_keys.insert(name.span, id);
                self.outline.key_attributes.push((id, &decl.attributes));
            }
            DeclKind::Key { name, ty, spelling, .. } => {
                let mut key = new_key(name, self.env.stored_type(ty), KeyRole::Plain);
                key.spelling = Some(key.name.as_str().into());
                let id = self.plain_key(key, name, spelling.as_ref());
                self.outline.declared_keys.insert(name.span, id);
                self.outline.key_attributes.push((id, &decl.attributes));
            }
            _ => {}
        }
    }

    fn plain_key(&mut self, mut key: Key, name: &Name, spelling: Option<&Quoted>) -> KeyId {
        let class = key.class;
        let known = self.env.names.key_named(&self.env.schema, class, &key.name);
        let inherited = known.filter(|&old| self.env.schema.keys[old].class != class);
        if let Some(old) = inherited {
            let old = &self.env.schema.keys[old];
            key.spelling = old.spelling.clone();
            key.role = old.role;
        }
        if let Some(spelling) = spelling {
            self.spell(&mut key, spelling);
        }
        let Some(old) = inherited else {
            let id = self.env.add_key(key);
            self.name_member(class, name, ValueName::Key(id));
            return id;
        };
        self.check_redeclaration(old, &key, name);
        let id = self.env.replace_key(old, key);
        self.env.mention_declaration(name.span, Symbol::Value(ValueName::Key(id)));
        self.env.names.members[class.index()].values.insert(name.text.clone(), ValueName::Key(id));
        id
    }

    fn spell(&mut self, key: &mut Key, spelling: &Quoted) {
        (key.spelling, key.role) = match spelling.bytes.as_slice() {
            b"" => (None, KeyRole::Plain),
            b"*" if self.env.rest_fields(key.ty).is_some() => (None, KeyRole::Rest),
            b"*" if key.ty == TypeId::ERROR => return,
            b"*" => {
                let message = "only a list of a two-field struct can collect a map's other pairs";
                let hint =
                    "the first field takes the key and the second the value, both read as map text";
                self.env.bad_type(spelling.span, message, Some(hint));
                return;
            }
            bytes => (Some(bytes.into()), KeyRole::Plain),
        };
    }

    /// A key keeps its type in every subclass, but that an int may become bits.
    fn check_redeclaration(&mut self, old: KeyId, new: &Key, name: &Name) {
        let old = &self.env.schema.keys[old];
        let is_mask = |ty| matches!(self.env.kind(ty), Type::Int | Type::Bits(_));
        if old.ty == new.ty
            || [old.ty, new.ty].contains(&TypeId::ERROR)
            || is_mask(old.ty) && is_mask(new.ty)
        {
            return;
        }
        let (text, ty) = (&name.text, self.env.type_name(old.ty));
        let owner = match old.class {
            ClassId::ENTITY => "every entity".to_owned(),
            class => format!("`{}`", self.env.class_label(class)),
        };
        let message = match old.role {
            KeyRole::Part => format!("{owner} already has a part `{text}`"),
            _ => format!("{owner} already has a key `{text}`, of type `{ty}`"),
        };
        let error = Diagnostic::error("duplicate", name.span, message).hint("choose another name");
        self.env.report.add(error.maybe_note(old.about.span, "it is declared here"));
    }

    /// Names a key or a constant of a class. Those of `world` can be seen from everywhere.
    pub(super) fn name_member(&mut self, class: ClassId, name: &Name, meaning: ValueName) {
        if class == ClassId::WORLD {
            return self.name_value(name, meaning);
        }
        self.env.mention_declaration(name.span, Symbol::Value(meaning));
        let values = &mut self.env.names.members[class.index()].values;
        let other = *values.entry(name.text.clone()).or_insert(meaning);
        if other != meaning {
            self.env.report.duplicate(name, self.env.declared_at(other));
        }
    }

    pub(super) fn name_value(&mut self, name: &Name, meaning: ValueName) {
        self.env.mention_declaration(name.span, Symbol::Value(meaning));
        let layer = self.env.names.layer(name.span);
        match self.env.names.values.in_layer(&name.text, layer) {
            Some(other) => self.env.report.duplicate(name, self.env.declared_at(other)),
            None if name.text == "world" || CONTEXT_WORDS.contains(&name.text.as_str()) => {
                self.env.report.duplicate(name, None)
            }
            None => self.env.names.values.add(&name.text, layer, meaning),
        }
    }
}
