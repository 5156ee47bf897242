//! The wording that many errors share, and the tidying of all of them at the end.

use super::Checker;
use super::tree::Expr;
use crate::load::{Loaded, LoadedFile};
use crate::syntax::ast::{Decl, DeclKind, ExprKind, Name};
use crate::syntax::{Diagnostic, FileKind, MapSite, Severity, Span, did_you_mean};
use crate::value::{ClassId, Text, TypeId};

/// Looking for a likely name reads all the others, so only this many errors get one.
const SUGGESTIONS: usize = 100;

impl Checker<'_> {
    /// Records a diagnostic, and gives an expression to stand in for what was wrong.
    pub(super) fn report(&mut self, diagnostic: Diagnostic) -> Expr {
        let stand_in = Expr::error(diagnostic.span);
        self.diagnostics.push(diagnostic);
        stand_in
    }

    pub(super) fn fail(&mut self, code: &'static str, at: Span, text: impl Into<String>) -> Expr {
        self.report(Diagnostic::error(code, at, text))
    }

    pub(super) fn fail_with_hint(
        &mut self,
        code: &'static str,
        at: Span,
        text: impl Into<String>,
        hint: impl Into<String>,
    ) -> Expr {
        self.report(Diagnostic::error(code, at, text).hint(hint))
    }

    pub(super) fn did_you_mean<'n>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        if self.diagnostics.len() >= SUGGESTIONS {
            return None;
        }
        let mut candidates: Vec<_> = candidates.into_iter().filter(|&c| c != name).collect();
        candidates.sort_unstable();
        did_you_mean(name, candidates)
    }

    /// Reports a name that stands for nothing, unless an earlier error explains that.
    pub(super) fn unknown(
        &mut self,
        code: &'static str,
        name: &Name,
        message: String,
        hint: Option<String>,
    ) -> Expr {
        if self.names.is_incomplete || self.names.broken.contains(&name.text) {
            return Expr::error(name.span);
        }
        self.report(Diagnostic { hint, ..Diagnostic::error(code, name.span, message) })
    }

    /// The same for a member of a class. `kind` is `key`, `fn`, `input`, `output` or `state`.
    pub(super) fn unknown_member(
        &mut self,
        class: ClassId,
        kind: &str,
        name: &Name,
        hint: Option<String>,
    ) -> Expr {
        if self.is_broken(class) {
            return Expr::error(name.span);
        }
        let code = match kind {
            "key" => "unknown-key",
            "input" => "unknown-input",
            "output" => "unknown-output",
            "state" => "unknown-state",
            _ => "unknown-name",
        };
        let message = format!("`{}` has no {kind} `{}`", self.class_label(class), name.text);
        self.unknown(code, name, message, hint)
    }

    pub(super) fn is_broken(&self, class: ClassId) -> bool {
        self.names.lineage(self.schema, class).any(|members| members.is_broken)
    }

    /// Reports the later of two declarations.
    pub(super) fn duplicate(&mut self, name: &Name, other: Option<Span>) {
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
        self.report(diagnostic);
    }

    pub(super) fn type_name(&self, ty: TypeId) -> String {
        self.schema.type_name(ty)
    }

    /// A type's name in backticks, after "a" or "an".
    pub(super) fn a_type(&self, ty: TypeId) -> String {
        let name = self.type_name(ty);
        let has_vowel = name.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']);
        format!("{} `{name}`", if has_vowel { "an" } else { "a" })
    }

    pub(super) fn class_span(&self, class: ClassId) -> Span {
        self.schema.classes[class].about.span.unwrap_or_default()
    }

    /// A class's name, or its entity's if it is the body of one that has an identifier.
    pub(super) fn class_label(&self, class: ClassId) -> &str {
        let class = &self.schema.classes[class];
        let identifier = class.only_for.and_then(|id| self.schema.placed[id].identifier.as_deref());
        identifier.unwrap_or(&class.name)
    }
}

/// `1 argument` or `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Puts diagnostics in order, each once. In a map, each says where it is and is only a warning.
pub(super) fn settle(mut diagnostics: Vec<Diagnostic>, loaded: &Loaded) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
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
