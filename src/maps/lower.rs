//! Turns a map's blocks into the declarations that the same entities would have in Wire.

use rustc_hash::FxHashMap;

use super::text::MapText;
use super::{Block, CLASSNAME, Game, Map, Pair, TARGETNAME, WORLDSPAWN, Word};
use crate::syntax::ast::{Decl, DeclKind, Entity, Expr, ExprKind, File, Name, Quoted};
use crate::syntax::{CONTEXT_WORDS, is_name};
use crate::value::map_text::Vec3Text;

/// Keys for what the brushes say about an entity. No game reads them.
pub(super) const MINS: &[u8] = b"_mins";
pub(super) const MAXS: &[u8] = b"_maxs";
pub(super) const PIVOT: &[u8] = b"_pivot";
pub(super) const DERIVED: [&[u8]; 3] = [MINS, MAXS, PIVOT];

pub(super) fn file(map: &Map, game: Game) -> File {
    let start = map.text.span(&(0..0));
    let library = DeclKind::UseLibrary(Name { text: game.library().into(), span: start });
    let named = map.blocks.iter().zip(identifiers(&map.blocks));
    let entities = named.map(|(block, name)| entity(block, name.unwrap_or("_"), &map.text));
    File { decls: [Decl::new(library, start)].into_iter().chain(entities).collect() }
}

/// Each entity's name, where it is the only one of that name and Wire can spell it as a word.
pub(super) fn identifiers(blocks: &[Block]) -> Vec<Option<&str>> {
    let mut counts = FxHashMap::<_, usize>::default();
    for name in blocks.iter().filter_map(name_in_game) {
        *counts.entry(name).or_default() += 1;
    }
    let unique_words = blocks.iter().map(|block| {
        let name = name_in_game(block).filter(|name| counts[name] == 1)?;
        str::from_utf8(name).ok().filter(|name| is_free_word(name))
    });
    let mut names: Vec<_> = unique_words.collect();
    if blocks.first().and_then(Block::class).is_some_and(|class| class.bytes == WORLDSPAWN) {
        names[0] = Some("world");
    }
    names
}

fn name_in_game(block: &Block) -> Option<&[u8]> {
    block.get(TARGETNAME).filter(|_| !block.is_omitted)
}

fn is_free_word(name: &str) -> bool {
    is_name(name) && !CONTEXT_WORDS.contains(&name) && !matches!(name, "_" | "world" | "player")
}

/// The pairs that the brushes imply, unless the file has them already.
pub(super) fn derived_pairs(block: &Block) -> impl Iterator<Item = (&'static [u8], String)> {
    let mins = block.bounds.map(|bounds| bounds.mins);
    let maxs = block.bounds.map(|bounds| bounds.maxs);
    let all = DERIVED.into_iter().zip([mins, maxs, block.pivot]);
    all.filter(|(key, _)| block.get(key).is_none())
        .filter_map(|(key, value)| Some((key, Vec3Text(value?).to_string())))
}

fn entity(block: &Block, identifier: &str, text: &MapText) -> Decl {
    let quoted = |word: &Word| Quoted { bytes: word.bytes.clone(), span: text.span(&word.range) };
    let brace = text.span(&(block.range.start..block.range.start + 1));
    let class = block.class().map_or(Quoted { bytes: vec![], span: brace }, quoted);
    let span = block.pair(TARGETNAME).map_or(class.span, |name| text.span(&name.value.range));

    // Some compilers repeat the classname. Only one that differs says anything new.
    let repeats_class =
        |pair: &Pair| pair.key.bytes == CLASSNAME && pair.value.bytes == class.bytes;
    let written = block.pairs.iter().filter(|pair| class.bytes.is_empty() || !repeats_class(pair));
    let written = written.map(|pair| (quoted(&pair.key), quoted(&pair.value)));
    let implied = |bytes| Quoted { bytes, span: brace };
    let derived =
        derived_pairs(block).map(|(key, text)| (implied(key.into()), implied(text.into())));
    let mut members: Vec<_> = written.chain(derived).map(|(key, value)| pair(key, value)).collect();
    members.shrink_to_fit();

    let name = Name { text: identifier.into(), span };
    // It is still declared, so that `import` and `export` lose nothing.
    let condition = block.is_omitted.then_some(Expr { kind: ExprKind::Bool(false), span: brace });
    let entity =
        Entity { name, row: None, class: Some(class), has_classname: true, condition, members };
    Decl::new(DeclKind::Entity(entity), text.span(&block.range))
}

fn pair(key: Quoted, value: Quoted) -> Decl {
    let span = key.span.to(value.span);
    let value = Expr { kind: ExprKind::Text(value.bytes), span: value.span };
    Decl::new(DeclKind::Pair { key, value }, span)
}
