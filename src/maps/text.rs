//! A map is bytes and a source file is UTF-8. This keeps both, and the way from one to the other.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::Problem;
use crate::syntax::{Diagnostic, FileId, FileKind, Severity, Sources, Span};
use crate::value::Text;

/// Drops a byte order mark and turns UTF-16 into UTF-8. All other bytes stay as they are.
pub(super) fn without_encoding(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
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
        Diagnostic { severity: Severity::Error, ..self.warning(problem) }
    }

    pub fn warning(&self, problem: Problem) -> Diagnostic {
        let at = self.span(&problem.range);
        problem.warning(at)
    }

    fn offset(&self, at: usize) -> u32 {
        let at = at.min(self.bytes.len()) as u32;
        let before = self.widened.partition_point(|&(stray, _)| stray < at);
        at + before.checked_sub(1).map_or(0, |last| self.widened[last].1)
    }
}
