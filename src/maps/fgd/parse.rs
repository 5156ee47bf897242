//! Reads the classes of an FGD file: their names, bases and keys. The rest is for editors.

use std::ops::Range;

use crate::limits::FGD_KEY_LENGTH;
use crate::maps::Problem;
use crate::maps::cursor::Cursor;
use crate::value::Text;

#[derive(Default)]
pub(super) struct Definitions {
    pub includes: Vec<Word>,
    pub classes: Vec<Class>,
    /// What could not be read. Each has cost a part of one definition at most.
    pub errors: Vec<Problem>,
}

pub(super) struct Class {
    pub name: Word,
    /// A `@BaseClass` only lends its keys to others.
    pub is_base: bool,
    pub bases: Vec<String>,
    pub keys: Vec<Key>,
}

pub(super) struct Key {
    pub name: Word,
    /// In lower case. `choices` whose values are all whole numbers count as `integer`.
    pub ty: String,
}

pub(super) struct Word {
    pub text: String,
    pub range: Range<usize>,
}

type Parsed<T> = Result<T, Problem>;

pub(super) fn definitions(text: &[u8]) -> Definitions {
    let (mut found, mut start) = (Definitions::default(), 0);
    // No quote or bracket that is left open reaches past a line that starts a definition.
    let ends = lines(text, 0).filter(|line| starts_definition(&text[line.clone()]));
    for end in ends.map(|line| line.start).chain([text.len()]) {
        let cursor = &mut Cursor { text: &text[..end], at: start };
        while cursor.peek().is_some() {
            if let Err(error) = definition(cursor, &mut found) {
                found.errors.push(error);
                break;
            }
        }
        start = end;
    }
    found
}

fn lines(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    text[at..].split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).map(move |line| {
        at += line.len();
        at - line.len()..at
    })
}

fn starts_definition(line: &[u8]) -> bool {
    let cursor = &mut Cursor { text: line, at: 0 };
    cursor.eat(b'@') && {
        let kind = cursor.take_while(is_in_word).to_ascii_lowercase();
        kind == b"include" || kind.ends_with(b"class")
    }
}

fn definition(cursor: &mut Cursor, found: &mut Definitions) -> Parsed<()> {
    if !cursor.eat(b'@') {
        return Err(cursor.expected("a definition, such as `@PointClass`"));
    }
    let kind = word(cursor)?.text.to_ascii_lowercase();
    if kind == "include" {
        found.includes.push(word(cursor)?);
        return Ok(());
    }
    if !kind.ends_with("class") {
        return skip_until(cursor, b"@");
    }
    let (bases, name) = (bases(cursor)?, word(cursor)?);
    let mut class = Class { name, is_base: kind == "baseclass", bases, keys: vec![] };
    let outcome = body(cursor, &mut class);
    if outcome.is_err() {
        let read = class.keys.last().map_or(&class.name, |key| &key.name).range.start;
        let rest = lines(cursor.text, class.name.range.end).filter_map(|line| {
            let cursor = &mut Cursor { text: &cursor.text[..line.end], at: line.start };
            let name = word(cursor).ok()?;
            cursor.eat(b'(').then(|| key(cursor, name).ok())?
        });
        // An open quote may have hidden keys before the error too. Those that were read know better.
        let (before, after): (Vec<_>, _) = rest.partition(|key| key.name.range.start <= read);
        class.keys = before.into_iter().chain(class.keys).chain(after).collect();
    }
    found.classes.push(class);
    outcome
}

/// Reads up to the `=` before a class's name.
fn bases(cursor: &mut Cursor) -> Parsed<Vec<String>> {
    let mut bases = vec![];
    while !cursor.eat(b'=') {
        if matches!(cursor.peek(), None | Some(b'[' | b'@')) {
            return Err(cursor.expected("`=` and the class's name"));
        } else if !cursor.peek().is_some_and(is_in_word) {
            skip(cursor)?;
        } else if word(cursor)?.text.eq_ignore_ascii_case("base") && cursor.eat(b'(') {
            while !cursor.eat(b')') && cursor.peek() != Some(b'=') {
                if !cursor.eat(b',') {
                    bases.push(word(cursor)?.text);
                }
            }
        }
    }
    Ok(bases)
}

/// A key is a word with a type in brackets after it.
fn body(cursor: &mut Cursor, Class { name, keys, .. }: &mut Class) -> Parsed<()> {
    skip_until(cursor, b"[@")?;
    let (start, mut is_signal) = (cursor.at, false);
    if !cursor.eat(b'[') {
        return Err(Problem::damage(name.range.clone(), "this class has no `[ ]` for its keys"));
    }
    while !cursor.eat(b']') {
        match cursor.peek() {
            None | Some(b'@') => return Err(unclosed(start, "`[`")),
            Some(b'[') => {
                let list = cursor.at;
                skip(cursor)?;
                let choices = keys.last_mut().filter(|key| key.ty == "choices");
                if let Some(key) = choices.filter(|_| are_whole(&cursor.text[list + 1..cursor.at]))
                {
                    key.ty = "integer".into();
                }
            }
            Some(next) if is_in_word(next) => {
                let name = word(cursor)?;
                if cursor.eat(b'(') {
                    let key = key(cursor, name)?;
                    if !std::mem::take(&mut is_signal) {
                        keys.push(key);
                    }
                } else {
                    is_signal = matches!(&name.text[..], "input" | "output");
                }
            }
            _ => skip(cursor)?,
        }
    }
    Ok(())
}

/// Reads from after the `(` of its type.
fn key(cursor: &mut Cursor, name: Word) -> Parsed<Key> {
    if name.range.len() > FGD_KEY_LENGTH {
        let message = format!("this is too long: the limit is {FGD_KEY_LENGTH} bytes");
        return Err(Problem::damage(name.range, message));
    }
    let ty = word(cursor)?.text.to_ascii_lowercase();
    // Source 2 has types such as `resource:model`.
    cursor.take_while(|byte| byte == b':' || is_in_word(byte));
    if cursor.eat(b')') { Ok(Key { name, ty }) } else { Err(cursor.expected("`)`")) }
}

/// Whether the value at the start of each line of a list of choices is a whole number.
fn are_whole(list: &[u8]) -> bool {
    let list = Text::decode(list);
    let lines = list.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    let mut values =
        lines.filter_map(|line| Some(line.split_once(':')?.0.trim().trim_matches('"')));
    values.all(|value| value.parse::<i64>().is_ok())
}

fn is_in_word(byte: u8) -> bool {
    byte > b' ' && !b"@()[]{}:=,\"".contains(&byte)
}

fn word(cursor: &mut Cursor) -> Parsed<Word> {
    cursor.peek();
    let start = cursor.at;
    let bytes = if cursor.eat(b'"') {
        let inside = cursor.take_while(|byte| byte != b'"');
        cursor.eat(b'"').then_some(inside).ok_or_else(|| unclosed(start, "quote"))?
    } else {
        Some(cursor.take_while(is_in_word))
            .filter(|bare| !bare.is_empty())
            .ok_or_else(|| cursor.expected("a name"))?
    };
    Ok(Word { text: Text::decode(bytes).into(), range: start..cursor.at })
}

fn skip_until(cursor: &mut Cursor, stops: &[u8]) -> Parsed<()> {
    while cursor.peek().is_some_and(|next| !stops.contains(&next)) {
        skip(cursor)?;
    }
    Ok(())
}

/// Skips one token, or one pair of brackets and all that they hold.
fn skip(cursor: &mut Cursor) -> Parsed<()> {
    let (start, mut depth) = (cursor.at, 0);
    loop {
        match cursor.peek().ok_or_else(|| unclosed(start, "bracket"))? {
            b'"' => _ = word(cursor)?,
            other => {
                depth += i64::from(b"([{".contains(&other)) - i64::from(b")]}".contains(&other));
                cursor.at += 1;
            }
        }
        if depth <= 0 {
            return Ok(());
        }
    }
}

fn unclosed(at: usize, what: &str) -> Problem {
    Problem::damage(at..at + 1, format!("this {what} is never closed"))
}
