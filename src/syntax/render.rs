//! A diagnostic as text for a terminal, and as JSON.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::json;

use super::{Diagnostic, Severity, Sources, Span};

/// How many characters of a long line are shown before a span, and from its start on.
const BEFORE: usize = 100;
const AFTER: usize = 140;

/// The longest message, in characters. One may quote a name of any length.
const MAX_MESSAGE: usize = 1000;

impl Diagnostic {
    /// The message, its source line and its hint. The text ends in a line break.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(short(&self.message)).id(self.code));
        let excerpt = Excerpt::new(sources, self.span);
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            self.notes.iter().partition(|(span, _)| excerpt.range_of(*span).is_some());
        let labels = here.iter().map(|(span, text)| (*span, Some(text.as_str())));
        group = excerpt.add_to(group, [(self.span, None)].into_iter().chain(labels));
        if let Some(hint) = &self.hint {
            let lines: Vec<_> = hint.lines().map(short).collect();
            group = group.element(Level::HELP.message(lines.join("\n")));
        }
        let notes = elsewhere.iter().map(|(span, text)| {
            let note = Group::with_title(Level::NOTE.secondary_title(short(text)));
            Excerpt::new(sources, *span).add_to(note, [(*span, None)].into_iter())
        });
        let groups: Vec<_> = [group].into_iter().chain(notes).collect();
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(BEFORE + AFTER + 20).render(&groups) + "\n"
    }

    /// One element of the array that `check --format json` prints.
    pub fn to_json(&self, sources: &Sources) -> serde_json::Value {
        let file = sources.file(self.span.file);
        let mut object = json!({
            "severity": match self.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
            },
            "code": self.code,
            "message": self.message,
            "file": file.name,
            "line": file.line(self.span.start),
            "column": file.column(self.span.start),
        });
        if let Some(hint) = &self.hint {
            object["hint"] = json!(hint);
        }
        if let Some(site) = &self.site {
            object["entity"] = json!(site.entity);
            object["classname"] = json!(site.classname);
            object["key"] = json!(site.key);
            object["value"] = json!(site.value);
        }
        object
    }
}

/// The line on which a span starts, cut down to what fits a screen.
struct Excerpt<'a> {
    sources: &'a Sources,
    span: Span,
    shown: Range<usize>,
    /// Whether the line's start is left out.
    is_cut: bool,
}

impl<'a> Excerpt<'a> {
    fn new(sources: &'a Sources, span: Span) -> Self {
        let text = &sources.file(span.file).text;
        let at = span.start as usize;
        let (before, after) = text.split_at_checked(at).unwrap_or_default();
        let width = |side: &mut dyn Iterator<Item = char>, most| -> usize {
            side.take(most).take_while(|&c| c != '\n').map(char::len_utf8).sum()
        };
        let start = before.len() - width(&mut before.chars().rev(), BEFORE);
        let end = before.len() + width(&mut after.chars(), AFTER);
        let is_cut = start > 0 && !text[..start].ends_with('\n');
        Self { sources, span, shown: start..end, is_cut }
    }

    fn text(&self, end: usize) -> Cow<'a, str> {
        let text = &self.sources.file(self.span.file).text;
        escape(text.get(self.shown.start..end).unwrap_or(""), |c| c != '\t' && c != '\r')
    }

    /// Where a span lies in the printed text, if it starts there.
    fn range_of(&self, span: Span) -> Option<Range<usize>> {
        let (start, end) = (span.start as usize, self.shown.end.min(span.end as usize));
        (span.file == self.span.file && (self.shown.start..=self.shown.end).contains(&start))
            .then(|| self.text(start).len()..self.text(end.max(start)).len())
    }

    /// The first mark is the main one.
    fn add_to(
        &self,
        group: Group<'a>,
        marks: impl Iterator<Item = (Span, Option<&'a str>)>,
    ) -> Group<'a> {
        let file = self.sources.file(self.span.file);
        let (name, line) = (printable(&file.name), file.line(self.span.start));
        let text = self.text(self.shown.end).trim_end_matches('\r').replace('\r', " ");
        let length = text.len();
        let annotations = marks.enumerate().filter_map(|(index, (span, label))| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let range = self.range_of(span)?;
            Some(kind.span(range.start.min(length)..range.end.min(length)).label(label.map(short)))
        });
        let snippet = Snippet::source(text).line_start(line).fold(false).annotations(annotations);
        if self.is_cut {
            // The renderer would count the column from the cut.
            let origin = Origin::path(name).line(line).char_column(file.column(self.span.start));
            group.element(origin).element(snippet)
        } else {
            group.element(snippet.path(name))
        }
    }
}

fn short(text: &str) -> String {
    match text.char_indices().nth(MAX_MESSAGE) {
        Some((cut, _)) => format!("{}...", printable(&text[..cut])),
        None => printable(text).into_owned(),
    }
}

/// The text with every character that could drive a terminal written as its escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |_| true)
}

fn escape(text: &str, applies: impl Fn(char) -> bool) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        (c.is_control() || reorders) && applies(c)
    };
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    Cow::Owned(escaped)
}
