//! The protocol counts lines from 0, and columns in UTF-16 code units.

use lsp_types::{Position, Range};

use crate::syntax::{SourceFile, Span};

pub fn position(file: &SourceFile, offset: u32) -> Position {
    let line = file.line(offset);
    let start = file.line_start(line).unwrap_or(0);
    let before = file.text.get(start as usize..offset as usize).unwrap_or("");
    let character = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
    Position::new(line as u32 - 1, character as u32)
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range::new(position(file, span.start), position(file, span.end))
}

/// A column past the end of its line means that end, and a line past the last the end of the text.
pub fn offset(text: &str, position: Position) -> usize {
    let line_end = |from: usize| text[from..].find(['\r', '\n']).map(|length| from + length);
    let mut start = 0;
    for _ in 0..position.line {
        let Some(end) = line_end(start) else { return text.len() };
        start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
    }
    let line = &text[start..line_end(start).unwrap_or(text.len())];
    let mut units = 0;
    let reached = line.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > position.character as usize
    });
    start + reached.map_or(line.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_count_utf16_and_every_line_end() {
        let text = "a\r\n😀é!\rz";
        let at = |line, character| offset(text, Position::new(line, character));
        assert_eq!(
            [at(0, 9), at(1, 1), at(1, 2), at(1, 3), at(2, 0), at(7, 0)],
            [1, 3, 7, 9, 11, 12]
        );
    }
}
