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

pub(super) fn definitions(text: &[u8]) -> Parsed<Definitions> {
    let (cursor, mut found) = (&mut Cursor { text, at: 0 }, Definitions::default());
    while cursor.peek().is_some() {
        if !cursor.eat(b'@') {
            return Err(cursor.expected("a definition, such as `@PointClass`"));
        }
        let kind = word(cursor)?.text.to_ascii_lowercase();
        if kind == "include" {
            found.includes.push(word(cursor)?);
        } else if kind.ends_with("class") {
            found.classes.push(class(cursor, kind == "baseclass")?);
        } else {
            skip_until(cursor, b"@")?;
        }
    }
    Ok(found)
}

fn class(cursor: &mut Cursor, is_base: bool) -> Parsed<Class> {
    let mut bases = vec![];
    while !cursor.eat(b'=') {
        if cursor.peek() == Some(b'(') {
            skip(cursor)?;
        } else if matches!(cursor.peek(), None | Some(b'[' | b'@')) {
            return Err(cursor.expected("`=` and the class's name"));
        } else if word(cursor)?.text.eq_ignore_ascii_case("base") && cursor.eat(b'(') {
            while !cursor.eat(b')') {
                bases.push(word(cursor)?.text);
                cursor.eat(b',');
            }
        }
    }
    let name = word(cursor)?;
    skip_until(cursor, b"[@")?;
    Ok(Class { name, is_base, bases, keys: keys(cursor)? })
}

/// A key is a word with a type in brackets after it.
fn keys(cursor: &mut Cursor) -> Parsed<Vec<Key>> {
    let start = cursor.at;
    if !cursor.eat(b'[') {
        return Err(cursor.expected("the `[` of the class's keys"));
    }
    let (mut keys, mut is_signal) = (Vec::<Key>::new(), false);
    loop {
        match cursor.peek() {
            None | Some(b'@') => return Err(unclosed(start, "`[`")),
            Some(b']') => break cursor.at += 1,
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
                if name.range.len() > FGD_KEY_LENGTH {
                    let message = format!("this is too long: the limit is {FGD_KEY_LENGTH} bytes");
                    return Err(Problem::damage(name.range, message));
                }
                let announces_signal = matches!(&name.text[..], "input" | "output");
                if !cursor.eat(b'(') {
                    is_signal = announces_signal;
                    continue;
                }
                let ty = word(cursor)?.text.to_ascii_lowercase();
                if !cursor.eat(b')') {
                    return Err(cursor.expected("`)`"));
                }
                if !std::mem::take(&mut is_signal) {
                    keys.push(Key { name, ty });
                }
            }
            _ => skip(cursor)?,
        }
    }
    Ok(keys)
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
