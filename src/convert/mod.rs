//! Between a map and Wire source: what `import` and `export` do.

mod exact;
mod export;
mod import;
mod parts;

pub use export::{USE_BUILD, export, export_without_logic};
pub use import::import;

use rustc_hash::FxHashMap;

use crate::check::{Checked, Written};
use crate::load::Loaded;
use crate::program::{Placed, PlacedId};
use crate::syntax::FileKind;
use crate::syntax::ast::{self, Decl, DeclKind};

/// An entity as it was written, beside what the checker made of it.
struct Declared<'a> {
    id: PlacedId,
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

/// These, and all that their bodies hold.
fn all_decls<'a>(decls: impl Iterator<Item = &'a Decl>) -> impl Iterator<Item = &'a Decl> {
    let mut pending = Vec::from_iter(decls);
    std::iter::from_fn(move || pending.pop().inspect(|decl| pending.extend(decl.members())))
}

/// The level's own entities and their parts, in order of creation.
fn entities<'a>(loaded: &'a Loaded, checked: &'a Checked) -> Vec<Declared<'a>> {
    let by_span = all_decls(own_decls(loaded)).filter_map(|decl| match &decl.kind {
        DeclKind::Entity(entity) => Some((decl.span, entity)),
        _ => None,
    });
    let by_span: FxHashMap<_, _> = by_span.collect();
    let all = crate::id::enumerate(&checked.schema.placed).zip(&checked.written);
    all.filter_map(|((id, placed), written)| {
        Some(Declared { id, syntax: by_span.get(&placed.span)?, placed, written })
    })
    .collect()
}
