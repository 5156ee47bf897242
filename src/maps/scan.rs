//! Reads the entity blocks of a `.map`, an `.ent` or a `.bsp`'s entity lump.

use std::ops::Range;

use super::brush::Solid;
use super::cursor::{CURLY_QUOTES, Cursor};
use super::{Block, CLASSNAME, Format, Pair, Problem, WORLDSPAWN, Word};
use crate::limits::{MAP_ENTITIES, MAP_PAIRS};
use crate::value::Text;
use crate::value::map_text::read_vec3;

type Scanned<T> = Result<T, Problem>;

pub(super) fn entities(
    text: &[u8],
    format: Format,
    warnings: &mut Vec<Problem>,
) -> Scanned<Vec<Block>> {
    let cursor = Cursor { text: before_terminator(text)?, at: 0 };
    let mut scanner = Scanner { cursor, format, warnings, pairs: 0 };
    let mut blocks = vec![];
    while scanner.find_block(blocks.is_empty())? {
        scanner.stay_below(MAP_ENTITIES, blocks.len(), "entities")?;
        blocks.push(scanner.block()?);
    }
    Ok(blocks)
}

/// The engine stops at a NUL. Some compilers leave one stray byte in front of it.
fn before_terminator(text: &[u8]) -> Scanned<&[u8]> {
    let Some(end) = text.iter().position(|&byte| byte == 0) else { return Ok(text) };
    if text[end..].contains(&b'{') {
        let problem = Problem::damage(end..end + 1, "a NUL byte stands in the middle of the text");
        return Err(problem.hint("the game would ignore every entity after it"));
    }
    Ok(match &text[..end] {
        [.., b'}', b'\n', b'"' | b'{'] => &text[..end - 1],
        whole => whole,
    })
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    format: Format,
    warnings: &'a mut Vec<Problem>,
    /// How many it has read.
    pairs: usize,
}

impl Scanner<'_> {
    /// The first byte of the next entity, key or brush.
    fn peek(&mut self) -> Option<u8> {
        match self.format {
            Format::Map => self.cursor.peek_in_source(),
            Format::Bsp | Format::Ent => self.cursor.peek(),
        }
    }

    /// Moves to the next opening brace, if there is one.
    fn find_block(&mut self, is_first: bool) -> Scanned<bool> {
        /// Files that a script loads put this line before each block.
        const HEADING: &[u8] = b"\"entity\"";

        self.peek();
        // DarkRadiant starts with the number of its format.
        if is_first && self.format == Format::Map && self.cursor.rest().starts_with(b"Version ") {
            self.cursor.take_while(|byte| byte != b'\n' && byte != b'{');
        }
        if self.cursor.rest().get(..HEADING.len()).is_some_and(|w| w.eq_ignore_ascii_case(HEADING))
        {
            self.cursor.at += HEADING.len();
        }
        if self.peek() == Some(b'{') {
            return Ok(true);
        }
        if is_first || self.cursor.rest().iter().any(|byte| b"{}\"".contains(byte)) {
            return Err(self.cursor.expected("the `{` of an entity"));
        }
        Ok(false)
    }

    fn block(&mut self) -> Scanned<Block> {
        let start = self.cursor.at;
        self.cursor.at += 1;
        let (mut block, mut solid) = (Block::default(), Solid::default());
        let mut is_world = false;
        let unclosed = || Problem::damage(start..start + 1, "this entity has no closing `}`");
        while self.peek().ok_or_else(unclosed)? != b'}' {
            if self.cursor.rest().starts_with(b"/*") {
                let range = self.cursor.at..self.cursor.at + 2;
                return Err(Problem::damage(range, "expected a key or `}`, found `/*`"));
            }
            if self.peek() != Some(b'{') {
                self.stay_below(MAP_PAIRS, self.pairs, "pairs")?;
                self.pairs += 1;
                let pair = self.pair().map_err(|problem| self.blame(&block, problem))?;
                is_world |= pair.key.bytes == CLASSNAME && pair.value.bytes == WORLDSPAWN;
                block.pairs.push(pair);
                continue;
            }
            let brush_start = self.cursor.at;
            self.cursor.at += 1;
            if self.peek() == Some(b'"') {
                return Err(unclosed());
            }
            // Nothing needs the world's size, and it has most of the brushes.
            solid.read_brush(&mut self.cursor, !is_world)?;
            block.brushes.push(brush_start..self.cursor.at);
        }
        self.cursor.at += 1;
        block.range = start..self.cursor.at;
        if !is_world {
            let origin = read_vec3(block.get(b"origin").unwrap_or_default()).value;
            block.bounds = solid.bounds_around(origin);
            block.pivot = solid.pivot;
        }
        Ok(block)
    }

    fn stay_below(&self, limit: usize, count: usize, things: &str) -> Scanned<()> {
        if count < limit {
            return Ok(());
        }
        let message = format!("this map has too many {things}: the limit is {limit}");
        Err(Problem { code: "limit", ..Problem::damage(self.cursor.at..self.cursor.at, message) })
    }

    /// A lost word shifts every later pair, so the first one that straddles two lines is the cause.
    fn blame(&self, block: &Block, problem: Problem) -> Problem {
        let gap = |pair: &Pair| &self.cursor.text[pair.key.range.end..pair.value.range.start];
        match block.pairs.iter().find(|pair| gap(pair).contains(&b'\n')) {
            Some(pair) => no_value(&pair.key),
            None => problem,
        }
    }

    fn pair(&mut self) -> Scanned<Pair> {
        let key = self.word("a key or `}`")?;
        if matches!(self.cursor.peek(), None | Some(b'{' | b'}')) {
            return Err(no_value(&key));
        }
        Ok(Pair { key, value: self.word("a value")? })
    }

    fn word(&mut self, what: &str) -> Scanned<Word> {
        let first = self.cursor.peek();
        let start = self.cursor.at;
        let bytes = match first {
            Some(b'"') => self.quoted()?,
            Some(b'(' | 0x80..) => return Err(self.cursor.expected(what)),
            _ => {
                let bare = self.cursor.take_while(|byte| byte > b' ' && !b"{}\"".contains(&byte));
                if self.cursor.rest().starts_with(b"\"") {
                    let range = start..self.cursor.at + 1;
                    return Err(Problem::damage(range, "this text has no opening quote"));
                }
                bare.to_vec()
            }
        };
        Ok(Word { bytes, range: start..self.cursor.at })
    }

    fn quoted(&mut self) -> Scanned<Vec<u8>> {
        let start = self.cursor.at;
        let text = self.cursor.text;
        let unclosed = || unclosed_quote(text, start);
        let (mut bytes, mut has_escape) = (vec![], false);
        loop {
            self.cursor.at += 1;
            let part = self.cursor.take_while(|byte| byte != b'"');
            let after = self.cursor.rest().get(1..).ok_or_else(unclosed)?;
            match part.strip_suffix(b"\\") {
                Some(part) if self.format == Format::Map && !ends_pair(after) => {
                    bytes.extend([part, b"\""].concat());
                    has_escape = true;
                }
                _ => break bytes.extend(part),
            }
        }
        self.cursor.at += 1;
        // A value may span lines, but then its last quote is not the first of the next key.
        if bytes.contains(&b'\n')
            && self.cursor.rest().first().is_some_and(|&next| next > b' ' && next != b'}')
        {
            return Err(unclosed());
        }
        if has_escape {
            self.warnings.push(escaped_quote(start..self.cursor.at));
        }
        Ok(bytes)
    }
}

pub(super) fn escaped_quote(range: Range<usize>) -> Problem {
    Problem {
        code: "escaped-quote",
        message: "the game does not understand `\\\"` in a value".into(),
        hint: Some("it ends the value at that quote; write `'` instead"),
        range,
    }
}

fn unclosed_quote(text: &[u8], at: usize) -> Problem {
    let line = Cursor { text, at }.take_while(|byte| byte != b'\n');
    let message = if Text::decode(line).contains(CURLY_QUOTES) {
        "this text ends in a curly quote, so it is never closed"
    } else {
        "this quote is never closed"
    };
    Problem::damage(at..at + 1, message)
}

fn no_value(key: &Word) -> Problem {
    Problem::damage(key.range.clone(), "this key has no value")
}

/// Whether a quote with this text after it closes its value, even if a backslash precedes it.
pub(super) fn ends_pair(after: &[u8]) -> bool {
    let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let has_quote = |text: &[u8]| text.iter().find(|byte| b"\"\n".contains(byte)) == Some(&b'"');
    match &after[blanks..] {
        [] | [b'\n' | b'\r' | b'}', ..] | [b'/', b'/', ..] => true,
        // The next word on the line, unless that quote is the one that closes this value.
        [b'"', word @ ..] => blanks > 0 && word.first().is_some_and(|&b| b > b' ' && b != b'}'),
        [b'{', brush @ ..] if brush.trim_ascii_start().starts_with(b"(") => true,
        [b';' | b'#' | b'{', rest @ ..] => !has_quote(rest),
        _ => false,
    }
}
