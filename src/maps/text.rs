//! A map is bytes and a source file is UTF-8. This keeps both, and the way from one to the other.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Problem;
use crate::syntax::{Diagnostic, FileId, FileKind, Sources, Span};
use crate::value::Text;

/// Drops a byte order mark and turns UTF-16 into UTF-8. All other bytes stay as they are.
pub(super) fn without_encoding(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..128, 0, 1..128, 0, ..] => (UTF_16LE, 0),
        [0, 1..128, 0, 1..128, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding == UTF_8 {
        return bytes[mark..].into();
    }
    encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned().into_bytes().into()
}

pub(super) struct MapText {
    pub file: FileId,
    pub bytes: Vec<u8>,
    /// Each byte that is not UTF-8, and how much longer the source is by the end of it.
    widened: Vec<(u32, u32)>,
}

impl MapText {
    /// Adds the text to the sources, showing each stray byte as Windows-1252.
    pub fn new(name: &str, kind: FileKind, bytes: Vec<u8>, sources: &mut Sources) -> Self {
        let (mut shown, mut widened, mut at) = (String::with_capacity(bytes.len()), vec![], 0);
        for chunk in bytes.utf8_chunks() {
            shown += chunk.valid();
            at += chunk.valid().len() as u32;
            for &byte in chunk.invalid() {
                shown += &Text::decode(&[byte]);
                widened.push((at, shown.len() as u32 - at - 1));
                at += 1;
            }
        }
        Self { file: sources.add(name, kind, shown), bytes, widened }
    }

    pub fn span(&self, range: &Range<usize>) -> Span {
        Span { file: self.file, start: self.offset(range.start), end: self.offset(range.end) }
    }

    pub fn error(&self, problem: Problem) -> Diagnostic {
        let error = Diagnostic::error(problem.code, self.span(&problem.range), problem.message);
        Diagnostic { hint: problem.hint.map(String::from), ..error }
    }

    pub fn warning(&self, problem: Problem) -> Diagnostic {
        Diagnostic { severity: crate::syntax::Severity::Warning, ..self.error(problem) }
    }

    fn offset(&self, at: usize) -> u32 {
        let at = at.min(self.bytes.len()) as u32;
        let before = self.widened.partition_point(|&(stray, _)| stray < at);
        at + before.checked_sub(1).map_or(0, |last| self.widened[last].1)
    }
}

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
            Some('“' | '”' | '„') => "a curly quote".into(),
            Some('\u{A0}') => "a non-breaking space".into(),
            _ => format!("`{}`", word.chars().take(24).collect::<String>()),
        };
        Problem::damage(start..self.at, format!("expected {what}, found {found}"))
    }
}
