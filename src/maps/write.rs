//! Writes entities as an `.ent`, or into a copy of a `.map`.

use std::ops::Range;

use super::lower::{DERIVED, MINS, PIVOT};
use super::origins::Origins;
use super::scan::ends_pair;
use super::{Block, CLASSNAME, Format, Map, WORLDSPAWN};
use crate::syntax::{Diagnostic, Sources, Span};
use crate::value::Text;

/// An entity on its way into a map.
pub struct Entity {
    pub pairs: Vec<Pair>,
    pub span: Span,
}

pub struct Pair {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    /// Whether the source has the value in quotes.
    pub is_string: bool,
    pub span: Span,
}

impl Entity {
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.pairs.iter().map(|pair| (&pair.key[..], &pair.value[..]))
    }

    fn is_world(&self) -> bool {
        self.pairs().any(|pair| pair == (CLASSNAME, WORLDSPAWN))
    }
}

/// The text of an `.ent`. It is of no use if an error was added to the diagnostics.
pub fn write(entities: &[Entity], needs_world: bool, diagnostics: &mut Vec<Diagnostic>) -> Vec<u8> {
    let mut writer = Writer { text: vec![], newline: b"\n", format: Format::Ent, diagnostics };
    if needs_world && !entities.iter().any(Entity::is_world) {
        writer.text.extend(b"{\n\"classname\" \"worldspawn\"\n}\n");
    }
    for entity in entities {
        writer.entity(entity, &[PIVOT], &[]);
        writer.text.push(b'\n');
    }
    writer.text
}

/// A copy of a map with these entities in the place of its own.
///
/// Each entity gets the brushes of the block that it came from, and one that is unchanged keeps its
/// text. A block with brushes that no entity claims stays as it is.
pub fn write_into(
    (name, bytes): (&str, &[u8]),
    entities: &[Entity],
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<u8> {
    let map = Map::read(name, bytes, sources);
    diagnostics.extend(map.diagnostics.iter().filter(|found| found.is_error()).cloned());
    let Some(last) = map.blocks.last() else { return vec![] };
    let old = &map.text.bytes;
    let newline: &[u8] = if old.windows(2).any(|pair| pair == b"\r\n") { b"\r\n" } else { b"\n" };
    let format = Format::of(name).unwrap_or(Format::Ent);
    let mut writer = Writer { text: vec![], newline, format, diagnostics };

    let origins = Origins::find(entities, &map.blocks);
    if !origins.is_claimed[0] {
        writer.text.extend(&old[..map.blocks[0].range.end]);
    }
    for (entity, &origin) in entities.iter().zip(&origins.of_entity) {
        match origin {
            Some((index, is_same)) => writer.replace(entity, &map, index, is_same),
            None => writer.add(entity),
        }
    }
    for (index, block) in map.blocks.iter().enumerate().skip(1) {
        if !origins.is_claimed[index] && !block.brushes.is_empty() {
            writer.keep(&map, index);
        }
    }
    writer.text.extend(&old[last.range.end..]);
    writer.text
}

struct Writer<'a> {
    text: Vec<u8>,
    newline: &'a [u8],
    format: Format,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl Writer<'_> {
    fn replace(&mut self, entity: &Entity, map: &Map, index: usize, is_same: bool) {
        let (old, block) = (&map.text.bytes, &map.blocks[index]);
        self.text.extend(&old[lead_in(&map.blocks, index)]);
        if is_same {
            return self.text.extend(&old[block.range.clone()]);
        }
        let implied: Vec<_> = DERIVED.into_iter().filter(|key| block.get(key).is_none()).collect();
        self.entity(entity, &implied, &brush_text(block, old));
    }

    fn add(&mut self, entity: &Entity) {
        if self.format == Format::Map && entity.pairs().any(|(key, _)| key == MINS) {
            let message = "the map has no brushes for this entity";
            let hint = "draw them in the editor, as an entity of the same name";
            self.diagnostics
                .push(Diagnostic::error("cannot-export", entity.span, message).hint(hint));
        }
        self.text.extend(self.newline);
        self.entity(entity, &[PIVOT], &[]);
    }

    fn keep(&mut self, map: &Map, index: usize) {
        let block = &map.blocks[index];
        self.text.extend(&map.text.bytes[lead_in(&map.blocks, index).start..block.range.end]);
        let span = map.text.span(block.class().map_or(&block.range, |class| &class.range));
        let message = "the level lacks this brush entity, so it stays as it is";
        let warning = Diagnostic::warning("kept-brushes", span, message);
        self.diagnostics.push(warning.hint("delete brushes in the editor"));
    }

    fn entity(&mut self, entity: &Entity, left_out: &[&[u8]], brushes: &[u8]) {
        self.text.push(b'{');
        for pair in entity.pairs.iter().filter(|pair| !left_out.contains(&&pair.key[..])) {
            self.text.extend(self.newline);
            self.quote(&pair.key, pair.span);
            self.text.push(b' ');
            self.quote(&pair.value, pair.span);
        }
        self.text.extend([brushes, self.newline, b"}"].concat());
    }

    fn quote(&mut self, word: &[u8], span: Span) {
        let quoted = [word, b"\""].concat();
        self.text.push(b'"');
        for (at, &byte) in word.iter().enumerate() {
            match byte {
                // Only editors read an escaped quote, and only where it cannot be a closing one.
                b'"' if self.format == Format::Map && !ends_pair(&quoted[at + 1..]) => {
                    self.text.extend(b"\\\"")
                }
                b'"' => return self.refuse("a double quote", word, span),
                0 => return self.refuse("a NUL byte", word, span),
                _ => self.text.push(byte),
            }
        }
        self.text.push(b'"');
    }

    fn refuse(&mut self, what: &str, word: &[u8], span: Span) {
        let message = format!("a map cannot hold {what}, as in `{}`", Text::decode(word));
        self.diagnostics.push(Diagnostic::error("cannot-export", span, message));
    }
}

/// The blanks and comments in front of a block.
fn lead_in(blocks: &[Block], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| blocks[before].range.end)..blocks[index].range.start
}

/// A block's brushes, each with the comments in front of it.
fn brush_text(block: &Block, text: &[u8]) -> Vec<u8> {
    let (mut kept, mut done) = (vec![], block.range.start + 1);
    let mut pair_ends = block.pairs.iter().map(|pair| pair.value.range.end).peekable();
    for brush in &block.brushes {
        while let Some(end) = pair_ends.next_if(|&end| end <= brush.start) {
            done = end;
        }
        kept.extend(&text[done..brush.end]);
        done = brush.end;
    }
    kept
}
