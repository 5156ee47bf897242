//! What a game's library already says about the classes that an FGD describes.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::syntax::ast::{Attribute, Class, Decl, DeclKind, File, Function, Type, TypeKind};

pub(super) struct Library<'a> {
    /// A later class replaces an earlier one of its name.
    classes: IndexMap<&'a str, &'a Class, FxBuildHasher>,
    /// The names of its enums and structs.
    other_types: FxHashSet<&'a str>,
}

pub(super) struct KnownKey<'a> {
    pub name: &'a str,
    pub spelling: &'a [u8],
    pub ty: &'a Type,
    pub attributes: &'a [Attribute],
}

impl<'a> Library<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a File>) -> Self {
        let mut library = Self { classes: IndexMap::default(), other_types: FxHashSet::default() };
        for decl in files.into_iter().flat_map(|file| &file.decls) {
            if let DeclKind::Class(class) = &decl.kind {
                library.classes.insert(&class.name.text, class);
            } else if let DeclKind::Enum { name, .. } | DeclKind::Struct { name, .. } = &decl.kind {
                library.other_types.insert(&name.text);
            }
        }
        library
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.classes.contains_key(name) || self.other_types.contains(name)
    }

    /// The class that a map gets for a classname, unless that is the one for unknown classes.
    pub fn spelled(&self, classname: &str) -> Option<&'a Class> {
        let fit = |spelling: &[u8]| match spelling.strip_suffix(b"*") {
            Some([]) => None,
            Some(start) => classname.as_bytes().starts_with(start).then_some(start.len()),
            None => (spelling == classname.as_bytes()).then_some(usize::MAX),
        };
        let fits = self.classes.values().filter_map(|&class| {
            let name = class.spellings.is_empty().then_some(class.name.text.as_bytes());
            let spellings = class.spellings.iter().map(|spelling| &spelling.bytes[..]).chain(name);
            Some((spellings.filter_map(fit).max()?, class))
        });
        fits.max_by_key(|(fit, _)| *fit).map(|(_, class)| class)
    }

    /// The class that takes unknown classnames.
    pub fn unknown(&self) -> Option<&'a Class> {
        let takes_any = |class: &&Class| class.spellings.iter().any(|s| s.bytes == b"*");
        self.classes.values().copied().rfind(takes_any)
    }

    /// A class's keys, its own before the inherited ones.
    pub fn keys(&self, class: &'a Class) -> Vec<KnownKey<'a>> {
        self.members(class).filter_map(known_key).collect()
    }

    pub fn function(&self, class: &'a Class, name: &str) -> Option<&'a Function> {
        self.members(class).find_map(|decl| {
            let DeclKind::Fn(function) = &decl.kind else { return None };
            (function.name.text == name).then_some(function)
        })
    }

    fn members(&self, class: &'a Class) -> impl Iterator<Item = &'a Decl> {
        let lineage = std::iter::successors(Some(class), |class| self.base(class));
        lineage.flat_map(|class| &class.members)
    }

    /// The keys of every class.
    pub fn all_keys(&self) -> impl Iterator<Item = KnownKey<'a>> {
        self.classes.values().flat_map(|class| &class.members).filter_map(known_key)
    }

    fn base(&self, class: &Class) -> Option<&'a Class> {
        self.classes.get(&class.base.as_ref()?.text[..]).copied()
    }
}

fn known_key(decl: &Decl) -> Option<KnownKey<'_>> {
    let DeclKind::Key { name, ty, spelling, .. } = &decl.kind else { return None };
    let spelling = spelling.as_ref().map_or(name.text.as_bytes(), |spelling| &spelling.bytes);
    Some(KnownKey { name: &name.text, spelling, ty, attributes: &decl.attributes })
}

impl KnownKey<'_> {
    pub fn is_spelled(&self, key: &str) -> bool {
        self.spelling.eq_ignore_ascii_case(key.as_bytes())
    }

    /// Whether it can hold a name.
    pub fn is_text(&self) -> bool {
        matches!(&self.ty.kind, TypeKind::Named { name, .. } if matches!(&*name.text, "string" | "target"))
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|own| own.name.text == attribute)
    }
}
