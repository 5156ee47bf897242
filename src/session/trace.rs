//! Events as lines of text, and as JSON.

use serde_json::Value as Json;

use crate::check::tree::{Expr, ExprKind};
use crate::program::Function;
pub use crate::runtime::trace::{Arguments, brief, clip, key_name, kind, subjects};
use crate::runtime::trace::{describe, fields};
use crate::runtime::{Event, EventKind};
use crate::syntax::{FileKind, Sources, Span};
use crate::value::escape::{one_line, printable_json};

/// An event that is deeper shows its depth as a number.
pub const DEEPEST: u16 = 24;

/// A whole line: the tick, and the event indented under its cause.
pub fn line(event: &Event, sources: &Sources) -> String {
    indented(event.tick, event.depth, &text(event, sources))
}

pub fn indented(tick: i64, depth: u16, text: &str) -> String {
    let indent = 2 * usize::from(depth.min(DEEPEST));
    let depth = if depth > DEEPEST { format!("[{depth}] ") } else { String::new() };
    format!("{tick:>5}  {:indent$}{depth}{text}", "")
}

/// What happened, on one line.
pub fn text(event: &Event, sources: &Sources) -> String {
    let mut text = describe(&event.kind);
    if let (EventKind::Fault { .. }, Some(span)) = (&event.kind, event.span) {
        // A library's lines move from release to release, and must not move a golden trace.
        let file = sources.file(span.file);
        let at = if file.kind == FileKind::Library { &file.name } else { &place(sources, span) };
        text += &format!(" ({at})");
    }
    match one_line(&text) {
        std::borrow::Cow::Owned(escaped) => escaped,
        std::borrow::Cow::Borrowed(_) => text,
    }
}

/// `vault.wire:12`. It leaves the folder out, so that a trace is the same from anywhere.
pub fn place(sources: &Sources, span: Span) -> String {
    let file = sources.file(span.file);
    format!("{}:{}", file.short_name(), file.line(span.start))
}

/// A piece of source on one line, in backquotes.
pub fn quote(sources: &Sources, span: Span) -> String {
    format!("`{}`", excerpt(sources, span))
}

/// The same without its backticks.
pub fn excerpt(sources: &Sources, span: Span) -> String {
    let words: Vec<_> = sources.text(span).split_whitespace().take(40).collect();
    clip(words.join(" "), 70)
}

/// The same for code in a function. A wire gets its arrow, which is no part of its span.
pub fn quote_code(sources: &Sources, function: &Function, code: &Expr) -> String {
    let text = quote(sources, code.span);
    // A wire ends its declaration, where a block has a brace still to come.
    let is_wire = matches!(code.kind, ExprKind::Fire(_)) && code.span.end == function.span.end;
    if is_wire { text.replacen('`', "`-> ", 1) } else { text }
}

pub fn json(event: &Event, sources: &Sources) -> String {
    let mut fields = fields(&event.kind);
    if let EventKind::Fault { .. } = event.kind {
        let (file, line) = event.span.map(|span| sources.place(span)).unzip();
        fields["file"] = file.into();
        fields["line"] = line.into();
    }
    json_line(event.tick, kind(&event.kind), &fields)
}

/// One object, with `tick` and `event` before the fields.
pub fn json_line(tick: i64, event: &str, fields: &Json) -> String {
    let fields = fields.to_string();
    printable_json(format!(r#"{{"tick":{tick},"event":"{event}",{}"#, &fields[1..]))
}
