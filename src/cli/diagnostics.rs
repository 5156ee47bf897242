//! Diagnostics as text with their source lines, and as JSON.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value as Json, json};

use super::Output;
use crate::limits;
use crate::syntax::{Diagnostic, DiagnosticKind, Sources, Span};
use crate::value::escape::{one_line, printable};

/// More than this many at once bury the first, which is usually the cause.
pub const MOST_SHOWN: usize = 100;
/// How many bytes of a very long line or span are quoted, on either side of its start.
const REACH: usize = 600;

impl Output {
    /// Prints diagnostics on standard error. If there are too many, warnings give way.
    pub fn diagnostics(&mut self, sources: &Sources, all: &[Diagnostic]) {
        let mut shown: Vec<_> = all.iter().collect();
        if shown.len() > MOST_SHOWN {
            shown.sort_by_key(|diagnostic| !diagnostic.is_error());
            shown.truncate(MOST_SHOWN);
        }
        for diagnostic in &shown {
            self.aside(format_args!("{}\n", render(sources, diagnostic)));
        }
        if all.len() > shown.len() {
            let more = all.len() - shown.len();
            self.note(format_args!("{more} more are not shown"));
        }
    }
}

/// A diagnostic with colours, and without a last line break.
pub fn render(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(one_line(&diagnostic.message)).id(diagnostic.code);
    let mut first = Group::with_title(title).element(snippet(sources, diagnostic.span));
    if let Some(hint) = &diagnostic.hint {
        let level = match diagnostic.kind {
            DiagnosticKind::Source | DiagnosticKind::File => Level::HELP,
            DiagnosticKind::Unmet | DiagnosticKind::Fault | DiagnosticKind::Invariant => {
                Level::NOTE
            }
        };
        first = first.element(level.message(printable(hint)));
    }
    if let Some(limit) = diagnostic.limit {
        first = first.element(Level::HELP.message(limits::hint(limit.name())));
    }
    let notes = diagnostic.notes.iter().map(|(span, text)| {
        Level::NOTE.secondary_title(one_line(text)).element(snippet(sources, *span))
    });
    Renderer::styled().render(&[first].into_iter().chain(notes).collect::<Vec<_>>())
}

/// The lines of a span, with the span underlined. The renderer's cost grows with the text that it
/// is given, so it gets no more than these.
fn snippet(sources: &Sources, span: Span) -> Snippet<'_, Annotation<'_>> {
    let file = sources.file(span.file);
    let text = &file.text;
    let start = text.floor_char_boundary(span.start as usize);
    let line = file.line(start as u32);
    let from = (file.line_start(line).unwrap_or(0) as usize).max(start.saturating_sub(REACH));
    let (from, limit) = (text.floor_char_boundary(from), text.floor_char_boundary(start + REACH));
    let end = text.floor_char_boundary(span.end as usize).clamp(start, limit);
    let end = start + text[start..end].trim_end().len();
    let to = text[end..limit].find(['\r', '\n']).map_or(limit, |length| end + length);

    let safe = |range: Range<usize>| printable(&text[range].replace("\r\n", "\n")).into_owned();
    let (before, marked, after) = (safe(from..start), safe(start..end), safe(end..to));
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    Snippet::source(before + &marked + &after)
        .line_start(line)
        .path(one_line(&file.name))
        .annotation(mark)
}

pub fn to_json(sources: &Sources, diagnostic: &Diagnostic) -> Json {
    let (file, start) = (sources.file(diagnostic.span.file), diagnostic.span.start);
    let mut json = json!({
        "severity": diagnostic.severity.to_string(),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "file": file.name,
        "line": file.line(start),
        "column": file.column(start),
    });
    if let Some(hint) = &diagnostic.hint {
        json["hint"] = json!(hint);
    }
    if let Some(site) = &diagnostic.site {
        json["entity"] = json!(site.entity);
        json["classname"] = json!(site.classname);
        json["key"] = json!(site.key);
        json["value"] = json!(site.value);
    }
    json
}
