//! What the editor shows about a name: how it is declared, and its doc comment.

use lsp_types::{MarkupContent, MarkupKind};

use super::builtins;
use crate::check::{Entry, EntryKind};
use crate::load::Loaded;
use crate::reference::prose;
use crate::runtime::trace::clip;
use crate::syntax::ast::{Decl, DeclKind, Response};
use crate::syntax::{SourceFile, Span, on_one_line};

/// A longer heading, such as that of a key with a table for its value, is cut.
const LONGEST_HEADING: usize = 200;

#[derive(Default)]
pub struct Description {
    pub heading: String,
    pub docs: String,
}

impl Description {
    pub fn of(entry: &Entry, loaded: &Loaded) -> Self {
        let described = match entry.declared {
            Some(name) => Self::declared_at(name, entry, loaded),
            None => builtins::describe(&entry.name, entry.kind),
        };
        described.unwrap_or_else(|| Self::bare(entry))
    }

    fn bare(entry: &Entry) -> Self {
        let ty = entry.ty.as_ref().map_or(String::new(), |ty| format!(": {ty}"));
        Self { heading: format!("{}{ty}", entry.name), docs: String::new() }
    }

    /// From the declaration whose name is at this place.
    pub fn declared_at(name: Span, entry: &Entry, loaded: &Loaded) -> Option<Self> {
        let tree = &loaded.files.iter().find(|file| file.id == name.file)?.tree;
        let decl = innermost(&tree.decls, name).filter(|_| entry.kind != EntryKind::Local)?;
        if let Some((_, docs)) = decl.parts().find(|(part, _)| part.span == name) {
            return Some(Self { docs: docs.into(), ..Self::bare(entry) });
        }
        let heading = heading(loaded.sources.file(name.file), decl);
        Some(Self { heading, docs: decl.docs.clone() })
    }

    pub fn markup(&self, kind: &MarkupKind, owner: Option<&str>) -> MarkupContent {
        let owner = owner.map_or(String::new(), |owner| format!("// in {owner}\n"));
        let Self { heading, docs } = self;
        let value = match kind {
            MarkupKind::Markdown => format!("```wire\n{owner}{heading}\n```\n\n{}", prose(docs)),
            MarkupKind::PlainText => format!("{owner}{heading}\n\n{docs}"),
        };
        MarkupContent { kind: kind.clone(), value: value.trim_end().into() }
    }
}

fn innermost(decls: &[Decl], place: Span) -> Option<&Decl> {
    let decl = decls[..decls.partition_point(|decl| decl.span.start <= place.start)].last();
    let decl = decl.filter(|decl| place.end <= decl.span.end)?;
    innermost(decl.members(), place).or(Some(decl))
}

/// A declaration without its body, on one line.
pub fn heading(file: &SourceFile, decl: &Decl) -> String {
    let block_start = |response: &Response| match response {
        Response::Block(block) => Some(block.span.start),
        Response::Wire(_) => None,
    };
    let brace_after = |from: u32| {
        Some(from + file.text.get(from as usize..decl.span.end as usize)?.find('{')? as u32)
    };
    let body = match &decl.kind {
        DeclKind::Fn(function) => function.body.as_ref().map(|body| body.span.start),
        DeclKind::Input(input) => block_start(&input.response),
        DeclKind::Reaction { response, .. }
        | DeclKind::Every { response, .. }
        | DeclKind::When { response, .. } => block_start(response),
        DeclKind::Class(class) => brace_after(class.name.span.end),
        DeclKind::Entity(entity) => {
            brace_after(entity.row.as_ref().map_or(entity.name.span, |row| row.over.span).end)
        }
        DeclKind::State { timeout: Some(timeout), .. } => Some(timeout.goto.span.end),
        DeclKind::State { name, .. }
        | DeclKind::Enum { name, .. }
        | DeclKind::Struct { name, .. } => Some(name.span.end),
        _ => None,
    };
    let text = file.text.get(decl.span.start as usize..body.unwrap_or(decl.span.end) as usize);
    clip(on_one_line(text.unwrap_or("")), LONGEST_HEADING)
}
