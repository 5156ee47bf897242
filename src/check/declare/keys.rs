//! Declares keys and flags, and names the values of a class or of the top level.

use super::about;
use super::outline::Outline;
use crate::check::Checker;
use crate::check::index::Symbol;
use crate::check::names::ValueName;
use crate::id;
use crate::program::{Home, Key, KeyId, KeyRole};
use crate::syntax::ast::{Decl, DeclKind, Name, Quoted};
use crate::syntax::{CONTEXT_WORDS, Diagnostic, Span};
use crate::value::{ClassId, Type, TypeId};

impl Checker<'_> {
    pub(super) fn declare_key<'a>(
        &mut self,
        class: ClassId,
        decl: &'a Decl,
        outline: &mut Outline<'a>,
    ) {
        let new_key = |name: &Name, ty, role| Key {
            name: name.text.clone(),
            spelling: None,
            ty,
            // Its slot is chosen when all the keys of its class are known.
            home: Home::ORIGIN,
            role,
            class,
            attributes: Default::default(),
            about: about(decl, name.span),
        };
        match &decl.kind {
            DeclKind::Flag { name, regional, ty, value } => {
                let known = ty.as_ref().map_or(TypeId::BOOL, |ty| self.stored_type(ty));
                let id = self.add_key(new_key(name, known, KeyRole::Flag { regional: *regional }));
                if let (None, Some(value)) = (ty, value) {
                    self.names.untyped_flags.insert(id);
                    outline.untyped_flags.insert(id, value);
                }
                self.name_value(name, ValueName::Key(id));
                outline.declared_keys.insert(name.span, id);
            }
            DeclKind::Key { name, ty, spelling, .. } => {
                let mut key = new_key(name, self.stored_type(ty), KeyRole::Plain);
                key.spelling = Some(name.text.as_str().into());
                let id = self.plain_key(key, name, spelling.as_ref());
                outline.declared_keys.insert(name.span, id);
                outline.key_attributes.push((id, &decl.attributes));
            }
            _ => {}
        }
    }

    pub(in crate::check) fn add_key(&mut self, key: Key) -> KeyId {
        let class = key.class;
        let id = id::push(&mut self.schema.keys, key);
        self.schema.classes[class].keys.push(id);
        id
    }

    fn plain_key(&mut self, mut key: Key, name: &Name, spelling: Option<&Quoted>) -> KeyId {
        let class = key.class;
        let inherited = self
            .names
            .key_named(self.schema, class, &name.text)
            .filter(|&old| self.schema.keys[old].class != class);
        if let Some(old) = inherited {
            let old = &self.schema.keys[old];
            (key.spelling, key.role) = (old.spelling.clone(), old.role);
        }
        if let Some(spelling) = spelling {
            self.spell(&mut key, spelling);
        }
        let Some(old) = inherited else {
            let id = self.add_key(key);
            self.name_member(class, name, ValueName::Key(id));
            return id;
        };
        self.check_redeclaration(old, &key, name);
        let id = id::push(&mut self.schema.keys, key);
        self.names.originals.insert(id, self.names.original(old));
        self.mention_declaration(name.span, Symbol::Value(ValueName::Key(id)));
        self.schema.classes[class]
            .keys
            .iter_mut()
            .filter(|key| **key == old)
            .for_each(|key| *key = id);
        self.names.members[class.index()].values.insert(name.text.clone(), ValueName::Key(id));
        id
    }

    fn spell(&mut self, key: &mut Key, spelling: &Quoted) {
        (key.spelling, key.role) = match spelling.bytes.as_slice() {
            b"" => (None, KeyRole::Plain),
            b"*" if self.rest_fields(key.ty).is_some() => (None, KeyRole::Rest),
            b"*" if key.ty == TypeId::ERROR => return,
            b"*" => {
                let message = "only a list of a two-field struct can collect a map's other pairs";
                let hint =
                    "the first field takes the key and the second the value, both read as map text";
                self.fail_with_hint("bad-type", spelling.span, message, hint);
                return;
            }
            bytes => (Some(bytes.into()), KeyRole::Plain),
        };
    }

    /// The struct's name and its two fields, if this type can be an `as "*"` list.
    pub(super) fn rest_fields(&self, list: TypeId) -> Option<(&str, &[(String, TypeId); 2])> {
        let Type::List(item) = *self.kind(list) else { return None };
        let Type::Struct(id) = *self.kind(item) else { return None };
        let info = &self.schema.types.structs[id];
        let fields: &[_; 2] = info.fields.as_slice().try_into().ok()?;
        let is_readable = |field: &(_, TypeId)| self.read_map_text(field.1, b"").is_some();
        fields.iter().all(is_readable).then_some((&info.name, fields))
    }

    /// A key keeps its type in every subclass, but that an int may become bits.
    fn check_redeclaration(&mut self, old: KeyId, new: &Key, name: &Name) {
        let old = &self.schema.keys[old];
        let is_mask = |ty| matches!(self.kind(ty), Type::Int | Type::Bits(_));
        if old.ty == new.ty
            || [old.ty, new.ty].contains(&TypeId::ERROR)
            || is_mask(old.ty) && is_mask(new.ty)
        {
            return;
        }
        let (text, ty) = (&name.text, self.type_name(old.ty));
        let owner = match old.class {
            ClassId::ENTITY => "every entity".to_owned(),
            class => format!("`{}`", self.class_label(class)),
        };
        let message = format!("{owner} already has a key `{text}`, of type `{ty}`");
        let mut error =
            Diagnostic::error("duplicate", name.span, message).hint("choose another name");
        error.notes.extend(old.about.span.map(|at| (at, "it is declared here".into())));
        self.report(error);
    }

    /// Names a key or a constant of a class. Those of `world` can be seen from everywhere.
    pub(super) fn name_member(&mut self, class: ClassId, name: &Name, meaning: ValueName) {
        if class == ClassId::WORLD {
            return self.name_value(name, meaning);
        }
        self.mention_declaration(name.span, Symbol::Value(meaning));
        let values = &mut self.names.members[class.index()].values;
        if let Some(other) = values.insert(name.text.clone(), meaning) {
            self.duplicate(name, self.declared_at(other));
        }
    }

    pub(super) fn name_value(&mut self, name: &Name, meaning: ValueName) {
        self.mention_declaration(name.span, Symbol::Value(meaning));
        let layer = self.names.layer(name.span);
        match self.names.values.in_layer(&name.text, layer) {
            Some(other) => self.duplicate(name, self.declared_at(other)),
            None if name.text == "world" || CONTEXT_WORDS.contains(&name.text.as_str()) => {
                self.duplicate(name, None)
            }
            None => self.names.values.add(&name.text, layer, meaning),
        }
    }

    pub(in crate::check) fn declared_at(&self, value: ValueName) -> Option<Span> {
        match value {
            ValueName::Key(key) => self.schema.keys[key].about.span,
            ValueName::Const(id) => Some(self.names.consts[id].span),
            ValueName::Entity(id) => self.schema.placed[id].about.span,
        }
    }
}
