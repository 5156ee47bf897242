//! Half-Life, Sven Co-op and Quake maps, to and from entity declarations.

mod brush;
mod bsp;
#[cfg(feature = "tools")]
pub mod built;
mod cursor;
mod editor;
mod fgd;
mod game;
mod layers;
mod lower;
mod mode;
#[cfg(feature = "tools")]
mod origins;
mod scan;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "tools")]
pub mod write;

use std::ops::Range;
use std::path::Path;

pub use editor::EditorFormat;
pub use fgd::Fgd;
pub use game::Game;
pub use mode::Mode;
use text::MapText;

use crate::syntax::{Diagnostic, FileId, FileKind, Sources, Span, ast};
use crate::value::Vec3;

const CLASSNAME: &[u8] = b"classname";
const MODEL: &[u8] = b"model";
const TARGETNAME: &[u8] = b"targetname";
const WORLDSPAWN: &[u8] = b"worldspawn";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// An editor's source, with brushes.
    Map,
    Bsp,
    /// The entities of a `.bsp`, as text.
    Ent,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "map" => Some(Self::Map),
            "bsp" => Some(Self::Bsp),
            "ent" => Some(Self::Ent),
            _ => None,
        }
    }
}

pub fn is_map(path: impl AsRef<Path>) -> bool {
    Format::of(path).is_some()
}

/// One entity, as the file has it. Ranges are offsets into the map's bytes.
#[derive(Debug, Default)]
struct Block {
    pairs: Vec<Pair>,
    /// From the opening brace to the closing one.
    range: Range<usize>,
    /// The text of each brush.
    brushes: Vec<Range<usize>>,
    /// Relative to the entity's origin.
    bounds: Option<Bounds>,
    /// The centre of its origin brush, which the compiler turns into `origin`.
    pivot: Option<Vec3>,
    /// Whether it is in a layer that the editor leaves out of the game.
    is_omitted: bool,
}

impl Block {
    /// The pair that decides a key's value, which is the last.
    fn pair(&self, key: &[u8]) -> Option<&Pair> {
        self.pairs.iter().rfind(|pair| pair.key.bytes == key && !pair.value.bytes.is_empty())
    }

    fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.pair(key).map(|pair| &pair.value.bytes[..])
    }

    /// The engine chooses the class before it reads any other key, so here the first pair wins.
    fn class(&self) -> Option<&Word> {
        self.pairs.iter().find(|pair| pair.key.bytes == CLASSNAME).map(|pair| &pair.value)
    }
}

#[derive(Debug)]
struct Pair {
    key: Word,
    value: Word,
}

#[derive(Debug)]
struct Word {
    bytes: Vec<u8>,
    /// With its quotes, if it has any.
    range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bounds {
    mins: Vec3,
    maxs: Vec3,
}

/// Something wrong with a file, before it has a place among the sources.
#[derive(Debug)]
struct Problem {
    code: &'static str,
    message: String,
    hint: Option<&'static str>,
    range: Range<usize>,
}

impl Problem {
    fn damage(range: Range<usize>, message: impl Into<String>) -> Self {
        Self { code: "damaged-map", message: message.into(), hint: None, range }
    }

    fn hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }

    fn warning(self, at: Span) -> Diagnostic {
        Diagnostic::warning(self.code, at, self.message).maybe_hint(self.hint)
    }
}

/// A map that was read.
struct Map {
    text: MapText,
    blocks: Vec<Block>,
    /// What a `.bsp` says about its engine.
    engine: Option<Game>,
    /// If one is an error, there are no blocks.
    diagnostics: Vec<Diagnostic>,
}

impl Map {
    /// Reads a file, and adds the text of its entities to the sources.
    fn read(name: &str, bytes: &[u8], sources: &mut Sources) -> Self {
        let format = Format::of(name).unwrap_or(Format::Ent);
        let mut warnings = vec![];
        let (text, engine, blocks) = if format == Format::Bsp {
            match bsp::Bsp::parse(bytes, &mut warnings) {
                Ok(bsp) => {
                    (bsp.entity_text().to_vec(), Some(bsp.engine), bsp.entities(&mut warnings))
                }
                Err(problem) => (vec![], None, Err(problem)),
            }
        } else {
            let text = text::without_encoding(bytes).into_owned();
            let blocks = scan::entities(&text, format, &mut warnings);
            (text, None, blocks)
        };
        let text = MapText::new(name, FileKind::Map, text, sources);
        let mut diagnostics: Vec<_> = warnings.into_iter().map(|p| text.warning(p)).collect();
        let mut blocks = blocks.unwrap_or_else(|problem| {
            diagnostics = vec![text.error(problem)];
            vec![]
        });
        if format == Format::Map {
            for (index, is_omitted) in layers::omitted(&blocks, Block::get).into_iter().enumerate()
            {
                blocks[index].is_omitted = is_omitted;
            }
        }
        Self { text, blocks, engine, diagnostics }
    }
}

/// A map, in the form of a Wire file.
pub struct Opened {
    pub file: FileId,
    /// A `use` of the game's library, then the entities.
    pub tree: ast::File,
    pub game: Game,
    /// How many the file has.
    pub entities: usize,
    pub pairs: usize,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a map for a game. Without one, the game is detected.
pub fn open(name: &str, bytes: &[u8], game: Option<Game>, sources: &mut Sources) -> Opened {
    let map = Map::read(name, bytes, sources);
    let game = game.unwrap_or_else(|| Game::detect(&map));
    let tree = lower::file(&map, game);
    let (entities, pairs) = (map.blocks.len(), map.blocks.iter().map(|b| b.pairs.len()).sum());
    Opened { file: map.text.file, tree, game, entities, pairs, diagnostics: map.diagnostics }
}

/// The brushes of each entity of a `.map`, in the file's order. One in an omitted layer has none.
#[cfg(feature = "tools")]
pub fn brushes(bytes: &[u8]) -> Vec<Vec<brush::Brush>> {
    let map = Map::read("brushes.map", bytes, &mut Sources::default());
    let of = |block: &Block| {
        brush::Solid::brushes(&map.text.bytes, if block.is_omitted { &[] } else { &block.brushes })
    };
    map.blocks.iter().map(of).collect()
}
