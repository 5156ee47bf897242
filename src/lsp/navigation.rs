//! Hover, definitions and references.

use std::path::Path;

use lsp_types::{DocumentHighlight, Hover, HoverContents, Location, MarkupKind, Position, Range};

use super::analysis::Analysis;
use super::builtins;
use super::declaration::Description;
use super::workspace::Workspace;
use crate::check::EntryKind;
use crate::load;
use crate::syntax::ast::DeclKind;
use crate::syntax::{Span, TokenKind, tokenize};
use crate::value::Text;

pub fn hover(
    analysis: &Analysis,
    path: &Path,
    position: Position,
    format: &MarkupKind,
) -> Option<Hover> {
    let (span, text) = match analysis.mention(path, position) {
        Some(mention) => {
            let entry = &analysis.index.entries[mention.entry];
            // An override's own doc comment says more than the one that it inherits.
            let own = Description::declared_at(mention.span, entry, &analysis.loaded);
            let own = own.filter(|own| mention.declares && !own.docs.is_empty());
            let description = own.unwrap_or_else(|| Description::of(entry, &analysis.loaded));
            (mention.span, description.markup(format, entry.owner.as_deref()))
        }
        None => {
            let (span, description) = built_in_at(analysis, analysis.place(path, position)?)?;
            (span, description.markup(format, None))
        }
    };
    Some(Hover { contents: HoverContents::Markup(text), range: Some(analysis.range(span)) })
}

/// A word that no source declares is told apart by its neighbours.
fn built_in_at(analysis: &Analysis, place: Span) -> Option<(Span, Description)> {
    let text = &analysis.loaded.sources.file(place.file).text;
    let tokens = tokenize(text, 0..text.len());
    let at = tokens.iter().position(|token| {
        token.kind == TokenKind::Word && (token.start..=token.end).contains(&place.start)
    })?;
    let neighbour = |index: usize| tokens.get(index).map_or("", |token| token.text(text));
    let describe = |kind| builtins::describe(neighbour(at), kind);
    let description = match (neighbour(at.wrapping_sub(1)), neighbour(at + 1)) {
        ("." | "?.", _) => describe(EntryKind::Method),
        (_, "(") => describe(EntryKind::Function),
        _ => (builtins::describe_keyword(neighbour(at)))
            .or_else(|| describe(EntryKind::PlainType))
            .or_else(|| describe(EntryKind::Local)),
    };
    Some((Span { start: tokens[at].start, end: tokens[at].end, ..place }, description?))
}

/// One place, or for a fire at a name, the input of each class that it may reach.
pub fn definitions(
    workspace: &Workspace,
    analysis: &Analysis,
    path: &Path,
    position: Position,
) -> Vec<Location> {
    let Some(mention) = analysis.mention(path, position) else {
        return used_file(workspace, analysis, path, position).into_iter().collect();
    };
    let index = &analysis.index;
    let entry = &index.entries[mention.entry];
    let spans: Vec<_> = match entry.declared {
        Some(declared) if entry.kind != EntryKind::EntityName => vec![declared],
        _ => index.mentions_of(mention.entry).filter(|m| m.declares).map(|m| m.span).collect(),
    };
    spans.into_iter().filter_map(|span| analysis.location(workspace, span)).collect()
}

/// The file that a `use` names.
fn used_file(
    workspace: &Workspace,
    analysis: &Analysis,
    path: &Path,
    position: Position,
) -> Option<Location> {
    let place = analysis.place(path, position)?;
    let file = analysis.loaded.files.iter().find(|file| file.id == place.file)?;
    let decl =
        file.tree.decls.iter().find(|d| (d.span.start..=d.span.end).contains(&place.start))?;
    let used = match &decl.kind {
        DeclKind::UseLibrary(name) => workspace.library_path(&name.text)?,
        DeclKind::UseFile(written) => load::resolve(path, &Text::decode(&written.bytes)),
        _ => return None,
    };
    let uri = workspace.uri(&used).filter(|_| used.exists())?;
    Some(Location { uri, range: Range::default() })
}

pub fn references(
    workspace: &Workspace,
    analysis: &Analysis,
    (path, position): (&Path, Position),
    with_declarations: bool,
) -> Vec<Location> {
    let Some(mention) = analysis.mention(path, position) else { return vec![] };
    let mentions = analysis.index.mentions_of(mention.entry);
    let wanted = mentions.filter(|mention| with_declarations || !mention.declares);
    wanted.filter_map(|mention| analysis.location(workspace, mention.span)).collect()
}

pub fn highlights(analysis: &Analysis, path: &Path, position: Position) -> Vec<DocumentHighlight> {
    let Some(chosen) = analysis.mention(path, position) else { return vec![] };
    let mentions = analysis.index.mentions_of(chosen.entry);
    let here =
        mentions.filter(|mention| mention.is_spelled && mention.span.file == chosen.span.file);
    here.map(|mention| DocumentHighlight { range: analysis.range(mention.span), kind: None })
        .collect()
}
