//! Collects diagnostics, words those that many places share, and tidies them all at the end.

use rustc_hash::FxHashMap;
use tickwire_vm::sort::SharedSort;

use crate::load::{Loaded, LoadedFile};
use crate::syntax::ast::{Decl, DeclKind, ExprKind, Name};
use crate::syntax::{Diagnostic, FileKind, MapSite, Severity, Span, did_you_mean};
use crate::value::Text;

/// Looking for a likely name reads all the others, so only this many errors get one.
const SUGGESTIONS: usize = 100;

#[derive(Default)]
pub(super) struct Reporter {
    diagnostics: Vec<Diagnostic>,
}

/// A point in the list of diagnostics, for a check that may have to be taken back.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl Reporter {
    #[inline(never)]
    pub fn add(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn extend(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
    }

    #[inline(never)]
    pub fn error(&mut self, code: &'static str, at: Span, message: impl Into<String>) {
        self.add(Diagnostic::error(code, at, message));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.diagnostics.len())
    }

    pub fn take_since(&mut self, mark: Mark) -> Vec<Diagnostic> {
        self.diagnostics.split_off(mark.0)
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// Reports the repeats among fields, parameters or variants.
    pub fn unique_names<'n>(&mut self, names: impl Iterator<Item = &'n Name>) {
        let mut seen = FxHashMap::default();
        for name in names.filter(|name| name.text != "_") {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.duplicate(name, Some(first));
            }
        }
    }

    pub fn require_capital(&mut self, name: &Name, what: &str) {
        if name.text.starts_with(char::is_lowercase) {
            let message = format!("the name of {what} must start with a capital letter");
            self.error("bad-name", name.span, message);
        }
    }

    pub fn may_suggest(&self) -> bool {
        self.diagnostics.len() < SUGGESTIONS
    }

    pub fn did_you_mean<'n>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        if !self.may_suggest() {
            return None;
        }
        did_you_mean(name, sorted(&mut candidates.into_iter()))
    }

    /// Reports the later of two declarations.
    pub fn duplicate(&mut self, name: &Name, other: Option<Span>) {
        let text = &name.text;
        let diagnostic = match other {
            None => Diagnostic::error("duplicate", name.span, format!("`{text}` is built in"))
                .hint("choose another name"),
            Some(other) => {
                let is_later = other.file == name.span.file && other > name.span;
                let (first, second) =
                    if is_later { (name.span, other) } else { (other, name.span) };
                Diagnostic::error("duplicate", second, format!("`{text}` is declared twice"))
                    .note(first, "it is first declared here")
            }
        };
        self.add(diagnostic);
    }
}

/// Of equally likely names the first is suggested, which must not depend on a hash table.
pub(super) fn sorted<'n>(names: &mut dyn Iterator<Item = &'n str>) -> Vec<&'n str> {
    let mut names = Vec::from_iter(names);
    names.shared_sort();
    names
}

/// `1 argument` or `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Puts diagnostics in order, each once. In a map, each says where it is and is only a warning.
pub(super) fn in_source_order(
    mut diagnostics: Vec<Diagnostic>,
    loaded: &Loaded,
) -> Vec<Diagnostic> {
    diagnostics.shared_sort_by_key(|diagnostic| diagnostic.span);
    diagnostics.dedup();
    for diagnostic in &mut diagnostics {
        diagnostic.site = map_site(loaded, diagnostic.span).map(Box::new);
        if diagnostic.site.is_some() {
            diagnostic.severity = Severity::Warning;
        }
    }
    diagnostics
}

/// The entity and pair at a place, if that is in a map.
pub fn map_site(loaded: &Loaded, at: Span) -> Option<MapSite> {
    let is_map = |file: &&LoadedFile| file.id == at.file && file.kind == FileKind::Map;
    let file = loaded.files.iter().find(is_map)?;
    let is_entity = |decl: &Decl| matches!(decl.kind, DeclKind::Entity(_));
    let entities = &file.tree.decls[file.tree.decls.iter().position(is_entity)?..];
    let index = entities.partition_point(|decl| decl.span.start <= at.start).checked_sub(1)?;
    let DeclKind::Entity(entity) = &entities[index].kind else { return None };
    let text = |bytes: &[u8]| Text::decode(bytes).into_owned();
    // The pairs that brushes imply come last, and have the place of the opening brace.
    let brace = entities[index].span.start;
    let written = &entity.members[..entity.members.partition_point(|pair| pair.span.start > brace)];
    let pair = written.get(written.partition_point(|pair| pair.span.end <= at.start));
    let pair = pair.filter(|pair| pair.span.start <= at.start);
    let (key, value) = match pair.map(|pair| &pair.kind) {
        Some(DeclKind::Pair { key, value }) => match &value.kind {
            ExprKind::Text(value) => (text(&key.bytes), text(value)),
            _ => Default::default(),
        },
        _ => Default::default(),
    };
    let classname = entity.class.as_ref().map(|class| text(&class.bytes)).unwrap_or_default();
    Some(MapSite { entity: index, classname, key, value })
}
