//! Diagnostics in the protocol's form, sorted into their files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range};

use super::analysis::Analysis;
use super::project::Project;
use crate::syntax::{Diagnostic, FileKind};

/// An editor shows no more than this for one file, and slows down with more.
const MOST_IN_A_FILE: usize = 500;

pub type ByFile = IndexMap<PathBuf, Vec<lsp_types::Diagnostic>>;

/// Adds a level's diagnostics. Those that another level gave for the same file count once.
pub fn collect(project: &Project, level: &Path, analysis: &Analysis, found: &mut ByFile) {
    for diagnostic in &analysis.diagnostics {
        let file = analysis.loaded.sources.file(diagnostic.span.file);
        let own_path = analysis.path(diagnostic.span.file).filter(|_| file.kind == FileKind::Wire);
        let list = found.entry(own_path.unwrap_or(level).into()).or_default();
        if list.len() == MOST_IN_A_FILE || own_path.is_none() && !diagnostic.is_error() {
            continue;
        }
        let mut converted = convert(project, analysis, diagnostic);
        if own_path.is_none() {
            // An error in a map or a library stops the level, so it shows at the level's top.
            converted.message = format!("{}: {}", file.name, converted.message);
            converted.range = Range::default();
        }
        if !list.contains(&converted) {
            list.push(converted);
        }
    }
}

fn convert(project: &Project, analysis: &Analysis, from: &Diagnostic) -> lsp_types::Diagnostic {
    let notes = from.notes.iter().filter(|_| project.client.shows_related_places);
    let notes = notes.filter_map(|(span, message)| {
        let location = analysis.location(&project.workspace, *span)?;
        Some(DiagnosticRelatedInformation { location, message: message.clone() })
    });
    let severity =
        if from.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING };
    lsp_types::Diagnostic {
        range: analysis.range(from.span),
        severity: Some(severity),
        code: Some(NumberOrString::String(from.code.into())),
        source: Some("tickwire".into()),
        message: match &from.hint {
            Some(hint) => format!("{}\nhelp: {hint}", from.message),
            None => from.message.clone(),
        },
        related_information: Some(notes.collect::<Vec<_>>()).filter(|notes| !notes.is_empty()),
        ..Default::default()
    }
}
