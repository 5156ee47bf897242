//! A mod's classes, from the FGD files that describe them to an editor.
//!
//! An FGD gives keys their types and marks the links, but has no behaviour. Its defaults are what
//! an editor writes, not what an absent key means, so they are left out.

mod library;
mod parse;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text::{MapText, without_encoding};
use crate::limits::FGD_ITEMS;
use crate::syntax::ast::{self, Attribute, Decl, DeclKind, Name, Quoted, Type, TypeKind};
use crate::syntax::{Diagnostic, FileId, FileKind, Sources, Span};
use library::{KnownKey, Library};

/// The keys that every Wire entity has, which a map's key of the same name must not become.
const BUILT_IN: [&str; 10] =
    ["id", "name", "classname", "parent", "offset", "tags", "shape", "paused", "trigger", "solid"];

/// Keys by their names in lower case.
type Keys = IndexMap<String, Key, FxBuildHasher>;

#[derive(Clone)]
struct Key {
    spelling: String,
    ty: &'static str,
    span: Span,
}

/// One FGD file that was read.
pub struct Fgd {
    text: MapText,
    definitions: parse::Definitions,
}

impl Fgd {
    pub fn read(name: &str, bytes: &[u8], sources: &mut Sources) -> Result<Self, Box<Diagnostic>> {
        let text = MapText::new(name, FileKind::Library, without_encoding(bytes).into(), sources);
        match parse::definitions(&text.bytes) {
            Ok(definitions) => Ok(Self { text, definitions }),
            Err(problem) => Err(Diagnostic { code: "damaged-fgd", ..text.error(problem) }.into()),
        }
    }

    pub fn file(&self) -> FileId {
        self.text.file
    }

    /// The files that it asks for with `@include`.
    pub fn includes(&self) -> impl Iterator<Item = (&str, Span)> {
        self.definitions.includes.iter().map(|word| (&word.text[..], self.text.span(&word.range)))
    }

    /// The classes of these files, each after those that it includes, on top of a game's library.
    /// Without such a library there is nothing to build on.
    pub fn classes<'a>(
        files: &[Self],
        libraries: impl IntoIterator<Item = &'a ast::File>,
    ) -> Result<Option<ast::File>, Box<Diagnostic>> {
        let library = Library::new(libraries);
        let Some(root) = library.root() else { return Ok(None) };
        let link_keys = library.all_keys().filter(|key| key.has("kills") || key.has("master"));
        let builder = Builder { library: &library, root, link_keys: link_keys.collect() };

        let mut keys_of = FxHashMap::<String, Keys>::default();
        let mut decls = IndexMap::<_, _, FxBuildHasher>::default();
        let mut count = 0;
        for file in files {
            for class in &file.definitions.classes {
                let span = file.text.span(&class.name.range);
                let bases = class.bases.iter().map(|base| base.to_ascii_lowercase());
                let bases: Vec<_> = bases.filter_map(|base| keys_of.get(&base)).collect();
                count += 1 + class.keys.len() + bases.iter().map(|keys| keys.len()).sum::<usize>();
                if count > FGD_ITEMS {
                    let message = format!("too many classes and keys: the limit is {FGD_ITEMS}");
                    return Err(Diagnostic::error("limit", span, message).into());
                }
                let keys = file.keys(class, &bases);
                if !class.is_base {
                    decls.insert(&class.name.text, builder.class(&class.name.text, span, &keys));
                }
                keys_of.insert(class.name.text.to_ascii_lowercase(), keys);
            }
        }
        Ok(Some(ast::File { decls: decls.into_values().flatten().collect() }))
    }

    fn keys(&self, class: &parse::Class, bases: &[&Keys]) -> Keys {
        let inherited = bases.iter().flat_map(|keys| keys.values()).cloned();
        let own = class.keys.iter().map(|key| Key {
            spelling: key.name.text.clone(),
            ty: wire_type(&key.ty),
            span: self.text.span(&key.name.range),
        });
        inherited.chain(own).map(|key| (key.spelling.to_ascii_lowercase(), key)).collect()
    }
}

fn wire_type(fgd_type: &str) -> &'static str {
    match fgd_type {
        "integer" | "flags" => "int",
        "float" => "float",
        "boolean" => "bool",
        "vector" | "origin" | "angle" => "vec3",
        "target_destination" => "target",
        _ => "string",
    }
}

struct Builder<'a> {
    library: &'a Library<'a>,
    root: &'a ast::Class,
    /// The library's keys that kill or lock. An FGD has no word for either.
    link_keys: Vec<KnownKey<'a>>,
}

impl Builder<'_> {
    /// A new class, or else one that adds the mod's keys to the library's class.
    fn class(&self, classname: &str, span: Span, keys: &Keys) -> Option<Decl> {
        let modelled = self.library.spelled(classname);
        let base = modelled.unwrap_or(self.root);
        let known = self.library.keys(base);
        let members: Vec<_> =
            keys.values().filter_map(|key| self.key(key, &known, modelled.is_none())).collect();
        // A key that a manager's class spelled would no longer be among its targets.
        let is_closed = base.base.is_none() || known.iter().any(|key| key.has("cues"));
        if modelled.is_some() && (members.is_empty() || is_closed) {
            return None;
        }
        let suffix = if self.library.has_class(classname) { " of the mod" } else { "" };
        let class = ast::Class {
            name: Name { text: format!("{classname}{suffix}"), span },
            base: Some(Name { text: base.name.text.clone(), span }),
            spellings: vec![Quoted { bytes: classname.into(), span }],
            members,
        };
        Some(Decl::new(DeclKind::Class(class), span))
    }

    fn key(&self, key: &Key, known: &[KnownKey], is_new_class: bool) -> Option<Decl> {
        let name = |text: &str| Name { text: text.into(), span: key.span };
        let link = match self.link_keys.iter().find(|link| link.is_spelled(&key.spelling)) {
            Some(link) => Some(if link.has("kills") { "kills" } else { "master" }),
            None => (key.ty == "target").then_some("fires"),
        };
        let (own_name, ty) = match known.iter().find(|known| known.is_spelled(&key.spelling)) {
            Some(known) if is_new_class && link.is_some() && known.is_text() => {
                (known.name.into(), known.ty.clone())
            }
            Some(_) => return None,
            None if key.spelling.eq_ignore_ascii_case("origin") => return None,
            None => {
                let is_taken = BUILT_IN.contains(&&key.spelling[..])
                    || known.iter().any(|known| known.name == key.spelling);
                let ty = name(if link.is_some() { "target" } else { key.ty });
                let ty = Type { kind: TypeKind::Named { name: ty, args: vec![] }, span: key.span };
                (format!("{}{}", key.spelling, if is_taken { "_" } else { "" }), ty)
            }
        };
        let spelling = Some(Quoted { bytes: key.spelling.clone().into(), span: key.span });
        let kind = DeclKind::Key { name: name(&own_name), ty, spelling, value: None };
        let attributes =
            Vec::from_iter(link.map(|link| Attribute { name: name(link), args: vec![] }));
        Some(Decl { attributes, ..Decl::new(kind, key.span) })
    }
}
