//! What the readers of maps and of FGD files share: blanks, comments and "expected this".

use super::Problem;
use crate::value::Text;

pub(super) const CURLY_QUOTES: [char; 3] = ['“', '”', '„'];

/// A place in a text whose comments start with `//`.
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// Skips blanks and comments, and gives the byte after them.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.rest() {
                [b'/', b'/', ..] => _ = self.take_while(|byte| !matches!(byte, b'\n' | b'\r')),
                [..=b' ', ..] => self.at += 1,
                rest => return rest.first().copied(),
            }
        }
    }

    /// The same, with the comments that only editors and compilers read: `;`, `#` and `/* */`.
    pub fn peek_in_source(&mut self) -> Option<u8> {
        loop {
            self.peek();
            match self.rest() {
                [b';' | b'#', ..] => _ = self.take_while(|byte| !matches!(byte, b'\n' | b'\r')),
                [b'/', b'*', inside @ ..] => match inside.windows(2).position(|end| end == b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return Some(b'/'),
                },
                rest => return rest.first().copied(),
            }
        }
    }

    /// Takes the next byte if it is this one.
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Reports that the next word is not what the format needs.
    pub fn expected(&mut self, what: &str) -> Problem {
        if self.peek().is_none() {
            let end = self.text.trim_ascii_end().len();
            return Problem::damage(end..end, format!("expected {what}, but the file ends"));
        }
        let start = self.at;
        let word = Text::decode(self.take_while(|byte| byte > b' '));
        let found = match word.chars().next() {
            Some(first) if CURLY_QUOTES.contains(&first) => "a curly quote".into(),
            Some('\u{A0}') => "a non-breaking space".into(),
            _ => format!("`{}`", word.chars().take(24).collect::<String>()),
        };
        Problem::damage(start..self.at, format!("expected {what}, found {found}"))
    }
}
