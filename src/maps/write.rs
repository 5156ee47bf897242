//! Writes entities as an `.ent`, or into a copy of a `.map`.

use super::lower::{DERIVED, MINS, PIVOT};
use super::origins::{Origin, Origins};
use super::scan::{ends_pair, escaped_quote};
use super::{Block, CLASSNAME, Format, MODEL, Map, TARGETNAME, WORLDSPAWN, layers};
use crate::syntax::{Diagnostic, Sources, Span};
use crate::value::Text;
use crate::value::escape::Shown;

/// An entity on its way into a map.
pub struct Entity {
    pub pairs: Vec<Pair>,
    pub span: Span,
    /// Whether the game makes its class of brushes.
    pub needs_brushes: bool,
    /// Whether the level has it with `if false`.
    pub is_absent: bool,
}

pub struct Pair {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    /// Whether other digits for the same value would do as well.
    pub is_number: bool,
    pub span: Span,
}

impl Entity {
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.pairs.iter().map(|pair| (&pair.key[..], &pair.value[..]))
    }

    fn get(&self, key: &[u8]) -> Option<&[u8]> {
        let pair = self.pairs.iter().rfind(|pair| pair.key == key && !pair.value.is_empty());
        pair.map(|pair| &pair.value[..])
    }

    fn is_world(&self) -> bool {
        self.get(CLASSNAME) == Some(WORLDSPAWN)
    }

    /// Whether it has a shape in the game only if the map gives it brushes.
    fn lacks_shape(&self) -> bool {
        (self.needs_brushes || self.get(MINS).is_some()) && self.get(MODEL).is_none()
    }
}

/// The text of an `.ent`. It is of no use if an error was added to the diagnostics.
pub fn write(entities: &[Entity], needs_world: bool, diagnostics: &mut Vec<Diagnostic>) -> Vec<u8> {
    let mut writer = Writer { text: vec![], newline: b"\n", format: Format::Ent, diagnostics };
    writer.check_layers(entities);
    writer.check_models(entities);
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
/// text. A block that no entity claims stays as it is if it has brushes, and goes if it has none.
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
    writer.check_layers(entities);
    if format == Format::Ent {
        writer.check_models(entities);
    }

    let mut origins = Origins::find(entities, &map.blocks);
    // The heading, which names the game for TrenchBroom, stays in front.
    writer.text.extend(&old[..map.blocks[0].range.start]);
    let world = map.blocks.iter().position(|block| block.get(CLASSNAME) == Some(WORLDSPAWN));
    if let Some(world) = world.filter(|&world| !origins.is_claimed[world]) {
        writer.text.extend(&old[map.blocks[world].range.clone()]);
        origins.is_claimed[world] = true;
    }
    for (entity, &origin) in entities.iter().zip(&origins.of_entity) {
        match origin {
            Some(origin) => writer.replace(entity, &map, origin),
            None => writer.add(entity),
        }
    }
    for index in (0..map.blocks.len()).filter(|&index| !origins.is_claimed[index]) {
        writer.keep_or_drop(&map, index);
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
    /// Only an omitted layer of a `.map` keeps an entity out of the game.
    fn check_layers(&mut self, entities: &[Entity]) {
        let mut differing = vec![];
        for (entity, is_omitted) in entities.iter().zip(layers::omitted(entities, Entity::get)) {
            if entity.is_absent && !is_omitted {
                let message = "a map cannot hold an entity's `if`";
                let hint = "delete the entity, or keep it in a layer that is omitted from export";
                self.refuse(entity.span, message, hint);
            } else if entity.is_absent != (is_omitted && self.format == Format::Map) {
                differing.push(entity);
            }
        }
        let (fact, hint) = match self.format {
            Format::Map => (
                "is in a layer that is omitted from export, so the game will not have it",
                "move it to another layer, or say so with `if false`",
            ),
            Format::Bsp | Format::Ent => (
                "is in an omitted layer, but an `.ent` has no layers, so the game will have it",
                "delete it from the level",
            ),
        };
        self.warn_of_all("omitted-layer", &differing, fact, hint);
    }

    fn check_models(&mut self, entities: &[Entity]) {
        let shapeless: Vec<_> = entities.iter().filter(|entity| entity.lacks_shape()).collect();
        let fact = "has no `model`, so the game will find no brushes for it";
        let hint = "only a compiler makes one: export `--into` the `.map`, or import the `.bsp`";
        self.warn_of_all("no-model", &shapeless, fact, hint);
    }

    fn warn_of_all(&mut self, code: &'static str, entities: &[&Entity], fact: &str, hint: &str) {
        let [first, others @ ..] = entities else { return };
        let others = match others.len() {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        let message = format!("this entity{others} {fact}");
        self.diagnostics.push(Diagnostic::warning(code, first.span, message).hint(hint));
    }

    /// Copies the blanks and comments in front of a block.
    fn lead_in(&mut self, map: &Map, index: usize) {
        match index.checked_sub(1) {
            Some(before) => {
                let gap = map.blocks[before].range.end..map.blocks[index].range.start;
                self.text.extend(&map.text.bytes[gap]);
            }
            None => self.end_line(),
        }
    }

    fn end_line(&mut self) {
        if self.text.ends_with(b"}") {
            self.text.extend(self.newline);
        }
    }

    fn replace(&mut self, entity: &Entity, map: &Map, origin: Origin) {
        let (old, block) = (&map.text.bytes, &map.blocks[origin.block]);
        self.lead_in(map, origin.block);
        if origin.is_unchanged {
            return self.text.extend(&old[block.range.clone()]);
        }
        if self.format != Format::Map {
            return self.entity(entity, &[PIVOT], &[]);
        }
        let was_shapeless =
            || block.get(CLASSNAME) == entity.get(CLASSNAME) && entity.get(MINS).is_none();
        if block.brushes.is_empty() && block.get(MINS).is_none() && !was_shapeless() {
            self.require_shape(entity);
        } else if origin.has_other_bounds && block.get(MINS).is_none() {
            let message =
                "this entity's bounds are not those of its brushes, which stay as they are";
            let warning = Diagnostic::warning("kept-brushes", entity.span, message)
                .hint("brushes are moved in the editor; import the map again for their bounds");
            self.diagnostics
                .push(warning.note(head(map, block), "it gets the brushes of this one"));
        } else if let Some(rival) = origin.rival {
            let message = "this entity has the bounds of one in the map, and the keys of another";
            let warning = Diagnostic::warning("kept-brushes", entity.span, message)
                .hint("if the two have changed places in the editor, import the map again")
                .note(head(map, block), "it gets the brushes of this one");
            self.diagnostics
                .push(warning.note(head(map, &map.blocks[rival]), "this one has its keys"));
        }
        let implied: Vec<_> = DERIVED.into_iter().filter(|key| block.get(key).is_none()).collect();
        self.entity(entity, &implied, &brush_text(block, old));
    }

    fn add(&mut self, entity: &Entity) {
        if self.format == Format::Map {
            self.require_shape(entity);
        }
        self.end_line();
        self.entity(entity, &[PIVOT], &[]);
    }

    fn require_shape(&mut self, entity: &Entity) {
        // A `model` such as `*3` is of the last compile, which gave the bounds too.
        if entity.lacks_shape() || entity.get(MINS).is_some() {
            let hint = "draw them in the editor, as an entity of the same class and name";
            self.refuse(entity.span, "the map has no brushes for this entity", hint);
        }
    }

    /// Deals with a block that the level lacks.
    fn keep_or_drop(&mut self, map: &Map, index: usize) {
        let block = &map.blocks[index];
        let class = block.get(CLASSNAME).map_or("entity".into(), Text::decode);
        let name = block.get(TARGETNAME).map(|name| format!(" {}", Shown(name)));
        let lack = format!("the level lacks this {class}{}", name.unwrap_or_default());
        let warning = if block.brushes.is_empty() {
            Diagnostic::warning("removed-entity", head(map, block), lack + ", so the copy does too")
                .hint("if it was placed in the editor since the import, add it to the level")
        } else {
            self.lead_in(map, index);
            self.text.extend(&map.text.bytes[block.range.clone()]);
            let message = lack + ", but it has brushes, so it stays as it is";
            Diagnostic::warning("kept-brushes", head(map, block), message)
                .hint("delete brushes in the editor")
        };
        self.diagnostics.push(warning);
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
        let parts: Vec<_> = word.split(|&byte| byte == b'"').collect();
        let quoted = [b"\"", &parts.join(&b"\\\""[..])[..], b"\""].concat();
        // Only editors read an escaped quote, and only where it cannot be a closing one.
        let is_misread = |at: usize| {
            quoted[at] == b'"' && (self.format != Format::Map || ends_pair(&quoted[at + 1..]))
        };
        let obstacle = if word.contains(&0) {
            Some("a NUL byte")
        } else {
            (1..quoted.len() - 1).any(is_misread).then_some("a double quote")
        };
        if let Some(what) = obstacle {
            let message = format!("a map cannot hold {what}, as in `{}`", Text::decode(word));
            self.diagnostics.push(Diagnostic::error("cannot-export", span, message));
        } else if parts.len() > 1 {
            self.diagnostics.push(escaped_quote(0..0).warning(span));
        }
        self.text.extend(quoted);
    }

    fn refuse(&mut self, span: Span, message: &str, hint: &str) {
        self.diagnostics.push(Diagnostic::error("cannot-export", span, message).hint(hint));
    }
}

fn head(map: &Map, block: &Block) -> Span {
    map.text.span(block.class().map_or(&block.range, |class| &class.range))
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
