//! Between a map and Wire source: what `import` and `export` do.

mod exact;
mod export;
mod import;

pub use export::export;
pub use import::import;

use rustc_hash::FxHashMap;

use crate::check::{Checked, Written};
use crate::load::Loaded;
use crate::program::Placed;
use crate::syntax::FileKind;
use crate::syntax::ast::{self, Decl, DeclKind};

/// An entity as it was written, beside what the checker made of it.
struct Declared<'a> {
    syntax: &'a ast::Entity,
    placed: &'a Placed,
    written: &'a [Written],
}

/// Whether the level is only some entities, such as a script loads, and is to get no `worldspawn`.
pub fn is_fragment(loaded: &Loaded, checked: &Checked) -> bool {
    let is_world =
        |decl: &Decl| matches!(&decl.kind, DeclKind::Entity(it) if it.name.text == "world");
    let is_map = loaded.files.last().is_some_and(|file| file.kind == FileKind::Map);
    !own_decls(loaded).any(is_world) && (is_map || checked.remarks.is_fragment)
}

/// The top-level declarations that are the level's own.
fn own_decls(loaded: &Loaded) -> impl Iterator<Item = &Decl> {
    let files = loaded.files.iter().filter(|file| file.kind != FileKind::Library);
    files.flat_map(|file| &file.tree.decls)
}

/// The level's own entities, in order of creation.
fn entities<'a>(loaded: &'a Loaded, checked: &'a Checked) -> Vec<Declared<'a>> {
    let by_span = own_decls(loaded).filter_map(|decl| match &decl.kind {
        DeclKind::Entity(entity) => Some((decl.span, entity)),
        _ => None,
    });
    let by_span: FxHashMap<_, _> = by_span.collect();
    let all = checked.schema.placed.iter().zip(&checked.written);
    all.filter_map(|(placed, written)| {
        Some(Declared { syntax: by_span.get(&placed.span)?, placed, written })
    })
    .collect()
}
