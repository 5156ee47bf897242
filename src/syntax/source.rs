//! Source files, and places in them.

use std::sync::Arc;

pub use tickwire_vm::span::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Wire that the user wrote.
    Wire,
    /// One of the embedded `std` libraries.
    Library,
    /// The text of a map's entities.
    Map,
    /// A line typed at the prompt, or a step of a script.
    Command,
}

/// What diagnostics call the text that is typed at the prompt.
pub const PROMPT: &str = "<prompt>";

const STRIDE: usize = 4096;

#[derive(Debug)]
pub struct SourceFile {
    /// The path as the user would write it, or a library's name.
    pub name: String,
    pub kind: FileKind,
    pub text: Arc<str>,
    line_starts: Vec<u32>,
    /// The characters before each [`STRIDE`] bytes. A map may be one line, with many findings.
    char_counts: Vec<u32>,
}

impl SourceFile {
    /// Its name without the folder.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or(&self.name)
    }

    /// The line that holds an offset, from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The offset at which a line starts, counting lines from 1.
    pub fn line_start(&self, line: usize) -> Option<u32> {
        self.line_starts.get(line.checked_sub(1)?).copied()
    }

    /// The column of an offset, in characters from 1.
    pub fn column(&self, offset: u32) -> usize {
        let start = self.line_start(self.line(offset)).unwrap_or(0);
        (self.chars_before(offset) - self.chars_before(start)) as usize + 1
    }

    fn chars_before(&self, offset: u32) -> u32 {
        let offset = self.text.len().min(offset as usize);
        let stride = offset / STRIDE;
        self.char_counts[stride] + count_chars(&self.text.as_bytes()[stride * STRIDE..offset])
    }
}

fn count_chars(utf8: &[u8]) -> u32 {
    utf8.iter().filter(|byte| !matches!(byte, 0x80..0xC0)).count() as u32
}

/// Every file of a level. Cloning shares the text.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
    /// Those that were typed at the prompt, and so are nowhere to be looked up. They are in order.
    pub typed: Vec<FileId>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, kind: FileKind, text: String) -> FileId {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let mut char_counts = vec![0];
        for stride in text.as_bytes().chunks(STRIDE) {
            char_counts.push(char_counts[char_counts.len() - 1] + count_chars(stride));
        }
        let file =
            SourceFile { name: name.into(), kind, text: text.into(), line_starts, char_counts };
        crate::id::push(&mut self.files, Arc::new(file))
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        crate::id::enumerate(&self.files).map(|(id, file)| (id, &**file))
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.start as usize..span.end as usize).unwrap_or("")
    }

    /// The file's name and the line on which a span starts.
    pub fn place(&self, span: Span) -> (&str, usize) {
        let file = self.file(span.file);
        (&file.name, file.line(span.start))
    }
}
