//! Diagnostics as text with their source lines, and as JSON.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value as Json, json};
use tickwire_vm::sort::SharedSort;

use super::Output;
use crate::value::escape::{one_line, printable};
use crate::{Diagnostic, DiagnosticKind, Excerpt, Location, Severity};

/// More than this many at once bury the first, which is usually the cause.
pub const MOST_SHOWN: usize = 100;

impl Output {
    /// Prints diagnostics on standard error. If there are too many, warnings give way.
    pub fn diagnostics(&mut self, all: &[Diagnostic]) {
        let mut shown: Vec<_> = all.iter().collect();
        if shown.len() > MOST_SHOWN {
            shown.shared_sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
            shown.truncate(MOST_SHOWN);
        }
        for diagnostic in &shown {
            self.aside(format_args!("{}\n", render(diagnostic)));
        }
        if all.len() > shown.len() {
            let more = all.len() - shown.len();
            self.note(format_args!("{more} more are not shown"));
        }
    }
}

/// A diagnostic with colours, and without a last line break.
pub fn render(diagnostic: &Diagnostic) -> String {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(one_line(&diagnostic.message)).id(diagnostic.code);
    let quoted = diagnostic.excerpts.first().map(|it| snippet(&diagnostic.location, it));
    let mut first = Group::with_title(title).elements(quoted);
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
        first = first.element(Level::HELP.message(limit.hint()));
    }
    let notes = diagnostic.notes.iter().zip(diagnostic.excerpts.iter().skip(1)).map(
        |((at, text), excerpt)| {
            Level::NOTE.secondary_title(one_line(text)).element(snippet(at, excerpt))
        },
    );
    Renderer::styled().render(&[first].into_iter().chain(notes).collect::<Vec<_>>())
}

/// The lines of an excerpt, with that underlined.
fn snippet<'a>(at: &'a Location, excerpt: &Excerpt) -> Snippet<'a, Annotation<'a>> {
    let [before, marked, after] =
        excerpt.parts().map(|part| printable(&part.replace("\r\n", "\n")).into_owned());
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    Snippet::source(before + &marked + &after)
        .line_start(at.line)
        .path(one_line(&at.file))
        .annotation(mark)
}

pub fn to_json(diagnostic: &Diagnostic) -> Json {
    let mut json = json!({
        "severity": diagnostic.severity.to_string(),
        "code": diagnostic.code,
        "message": diagnostic.message,
        "file": diagnostic.location.file,
        "line": diagnostic.location.line,
        "column": diagnostic.location.column,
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
