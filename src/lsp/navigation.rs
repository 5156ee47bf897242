//! Hover, definitions and references.

use std::path::Path;

use lsp_types::{DocumentHighlight, Hover, HoverContents, Location, MarkupKind, Position, Range};

use super::analysis::Analysis;
use super::builtins;
use super::declaration::Description;
use super::workspace::Workspace;
use crate::check::{EntryKind, Mention};
use crate::load;
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::{Span, TokenKind, tokenize};
use crate::value::Text;

/// A position in a file, and a level that the file is part of.
pub struct Cursor<'a> {
    pub workspace: &'a Workspace,
    pub analysis: &'a Analysis,
    pub path: &'a Path,
    pub position: Position,
}

impl Cursor<'_> {
    fn mention(&self) -> Option<Mention> {
        self.analysis.mention(self.path, self.position)
    }

    fn place(&self) -> Option<Span> {
        self.analysis.place(self.path, self.position)
    }

    fn locations(&self, spans: impl IntoIterator<Item = Span>) -> Vec<Location> {
        spans.into_iter().filter_map(|span| self.analysis.location(self.workspace, span)).collect()
    }

    pub fn hover(&self, format: &MarkupKind) -> Option<Hover> {
        let Analysis { index, loaded, .. } = self.analysis;
        let (span, text) = if let Some(mention) = self.mention() {
            let entry = &index.entries[mention.entry];
            // An override's own doc comment says more than the one that it inherits.
            let own = Description::declared_at(mention.span, entry, loaded);
            let own = own.filter(|own| mention.declares && !own.docs.is_empty());
            let description = own.unwrap_or_else(|| Description::of(entry, loaded));
            (mention.span, description.markup(format, entry.owner.as_deref()))
        } else {
            let (span, description) = built_in_at(self.analysis, self.place()?)?;
            (span, description.markup(format, None))
        };
        Some(Hover {
            contents: HoverContents::Markup(text),
            range: Some(self.analysis.range(span)),
        })
    }

    /// The file of the level that a `leave` or a value of the type `Level` names.
    fn level_file(&self) -> Option<Location> {
        let (levels, place) = (self.analysis.loaded.levels.as_ref()?, self.place()?);
        let entry = self.mention().map(|mention| &self.analysis.index.entries[mention.entry]);
        let value = entry.filter(|it| it.kind == EntryKind::Variant && it.declared.is_none());
        let named =
            value.and_then(|value| levels.names.iter().position(|name| *name == value.name));
        let level =
            named.or(levels.exit_in(|written| written.contains(place)).map(|it| it.index()))?;
        let uri = self.workspace.uri(&levels.paths[level])?;
        Some(Location { uri, range: Range::default() })
    }

    /// One place, or for a fire at a name, the input of each class that it may reach.
    pub fn definitions(&self) -> Vec<Location> {
        if let Some(level) = self.level_file() {
            return vec![level];
        }
        let Some(mention) = self.mention() else { return Vec::from_iter(self.used_file()) };
        let entry = &self.analysis.index.entries[mention.entry];
        match entry.declared {
            Some(declared) if entry.kind != EntryKind::EntityName => self.locations([declared]),
            _ => self.locations(self.mentions().filter(|m| m.declares).map(|m| m.span)),
        }
    }

    /// The file that a `use` names.
    fn used_file(&self) -> Option<Location> {
        let place = self.place()?;
        let file = self.analysis.loaded.files.iter().find(|file| file.id == place.file)?;
        let is_here = |decl: &&Decl| (decl.span.start..=decl.span.end).contains(&place.start);
        let used = match &file.tree.decls.iter().find(is_here)?.kind {
            DeclKind::UseLibrary(name) => self.workspace.library_path(&name.text)?,
            DeclKind::UseFile(written, _) => {
                load::resolve(self.path, &Text::decode(&written.bytes))
            }
            _ => return None,
        };
        let uri = self.workspace.uri(&used).filter(|_| used.exists())?;
        Some(Location { uri, range: Range::default() })
    }

    /// All those of the thing that is mentioned here.
    fn mentions(&self) -> impl Iterator<Item = Mention> {
        self.mention().into_iter().flat_map(|here| self.analysis.index.mentions_of(here.entry))
    }

    pub fn references(&self, with_declarations: bool) -> Vec<Location> {
        let wanted = self.mentions().filter(|mention| with_declarations || !mention.declares);
        self.locations(wanted.map(|mention| mention.span))
    }

    pub fn highlights(&self) -> Vec<DocumentHighlight> {
        let file = self.analysis.file(self.path);
        let here = self.mentions().filter(|m| m.is_spelled && Some(m.span.file) == file);
        here.map(|m| DocumentHighlight { range: self.analysis.range(m.span), kind: None }).collect()
    }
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
