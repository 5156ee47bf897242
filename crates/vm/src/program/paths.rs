//! The path of a declaration: its name, after the scope of the file that declares it.
//!
//! A library's scope is its name, as in `std.logic.Door`. The level's own files have none, so their
//! names and folders play no part. A path depends on no other declaration, so saves can rely on it.

use super::{FnId, KeyId, PlacedId, Schema, Signature};
use crate::span::Span;
use crate::value::{ClassId, TypeId};

/// A path without the library that it may start with.
pub fn without_library(path: &str) -> &str {
    let inside = path.strip_prefix("std.").and_then(|rest| rest.split_once('.'));
    inside.map_or(path, |(_, name)| name)
}

pub fn is_library_path(path: &str) -> bool {
    without_library(path) != path
}

impl Schema {
    pub fn scope(&self, declared_at: Span) -> Option<&str> {
        self.scopes.get(declared_at.file.index())?.as_deref()
    }

    pub fn path(&self, name: &str, declared_at: Option<Span>) -> String {
        match declared_at.and_then(|span| self.scope(span)) {
            Some(scope) => format!("{scope}.{name}"),
            None => name.to_owned(),
        }
    }

    /// The class of one entity alone has its base's.
    pub fn class_path(&self, class: ClassId) -> String {
        let named = self.lineage(class).find(|&class| self.classes[class].is_named());
        let class = &self.classes[named.unwrap_or(class)];
        self.path(&class.name, class.about.span)
    }

    /// For messages: its name, or the identifier or path of the entity whose body it is.
    pub fn class_label(&self, class: ClassId) -> &str {
        let class = &self.classes[class];
        let identifier = class.only_for.and_then(|id| self.placed[id].identifier.as_deref());
        let path = class.part.as_ref().map(|part| &*part.path);
        identifier.or(path).or(class.row.as_ref().map(|row| &*row.word)).unwrap_or(&class.name)
    }

    /// Other keys are known by their names within their class.
    pub fn flag_path(&self, key: KeyId) -> String {
        self.path(&self.keys[key].name, self.keys[key].about.span)
    }

    /// `None` for an entity without an identifier.
    pub fn placed_path(&self, placed: PlacedId) -> Option<String> {
        let outermost = self.with_owners(placed).last()?;
        let declared_at = self.placed[outermost].about.span.filter(|_| placed != PlacedId::WORLD);
        Some(self.path(self.placed[placed].identifier.as_ref()?, declared_at))
    }

    /// Such as `std.logic.Door.Opening.OnEnter`. Several reactions may share one.
    pub fn function_path(&self, function: FnId) -> String {
        let function = &self.functions[function];
        let name = function.name.rsplit_once('#').map_or(&*function.name, |(name, _)| name);
        self.path(name, Some(function.span))
    }

    pub fn type_path(&self, ty: TypeId) -> String {
        self.types.name(ty, &|class| self.class_path(class), &|name, span| self.path(name, span))
    }

    /// Such as `Say(string, vec3)`. Inputs of one name and the same parameters are one input,
    /// whoever declares them, and so are outputs.
    pub fn signature_path(&self, signature: &Signature) -> String {
        signature.name.clone() + &self.type_path(signature.params)
    }
}
