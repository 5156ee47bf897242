//! A file's declarations as a tree, for the editor's outline.

use lsp_types::{
    DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation, SymbolKind, Url,
};

use super::capabilities::Client;
use super::declaration::heading;
use super::position::range;
use crate::syntax::ast::{Decl, DeclKind, Name};
use crate::syntax::{SourceFile, Span};

pub fn outline(
    client: &Client,
    uri: &Url,
    file: &SourceFile,
    decls: &[Decl],
) -> DocumentSymbolResponse {
    let tree = symbols(client, file, decls);
    if client.nests_symbols {
        return DocumentSymbolResponse::Nested(tree);
    }
    let mut list = vec![];
    flatten(tree, None, uri, &mut list);
    DocumentSymbolResponse::Flat(list)
}

fn flatten(
    tree: Vec<DocumentSymbol>,
    container: Option<&str>,
    uri: &Url,
    list: &mut Vec<SymbolInformation>,
) {
    for DocumentSymbol { name, kind, range, children, .. } in tree {
        #[expect(deprecated, reason = "the struct has no default, so every field must be named")]
        list.push(SymbolInformation {
            name: name.clone(),
            kind,
            tags: None,
            deprecated: None,
            location: Location { uri: uri.clone(), range },
            container_name: container.map(String::from),
        });
        flatten(children.unwrap_or_default(), Some(&name), uri, list);
    }
}

fn symbols(client: &Client, file: &SourceFile, decls: &[Decl]) -> Vec<DocumentSymbol> {
    decls.iter().filter_map(|decl| entry(client, file, decl)).collect()
}

fn entry(client: &Client, file: &SourceFile, decl: &Decl) -> Option<DocumentSymbol> {
    let title = |span| Name { text: heading(file, decl), span };
    let (name, kind) = match &decl.kind {
        DeclKind::Class(class) => (&class.name, SymbolKind::CLASS),
        DeclKind::Entity(entity) => (&entity.name, SymbolKind::OBJECT),
        DeclKind::State { name, .. } => (name, SymbolKind::NAMESPACE),
        DeclKind::Enum { name, .. } => (name, SymbolKind::ENUM),
        DeclKind::Struct { name, .. } => (name, SymbolKind::STRUCT),
        DeclKind::Flag { name, .. } => (name, SymbolKind::VARIABLE),
        DeclKind::Const { name, .. } => (name, SymbolKind::CONSTANT),
        DeclKind::Key { name, .. } => (name, SymbolKind::PROPERTY),
        DeclKind::Fn(function) => (&function.name, SymbolKind::FUNCTION),
        DeclKind::Input(input) => (&input.name, SymbolKind::METHOD),
        DeclKind::Output { name, .. } => (name, SymbolKind::EVENT),
        DeclKind::Goal { name, .. } | DeclKind::Invariant { name, .. } => {
            (name, SymbolKind::BOOLEAN)
        }
        DeclKind::Reaction { trigger, .. } => (&title(trigger.output.span), SymbolKind::EVENT),
        DeclKind::Every { period: head, .. } | DeclKind::When { condition: head, .. } => {
            (&title(head.span), SymbolKind::EVENT)
        }
        DeclKind::UseFile(_, Some(name)) => (name, SymbolKind::MODULE),
        DeclKind::UseLibrary(_) | DeclKind::UseFile(_, None) | DeclKind::Tickrate(_) => {
            return None;
        }
        DeclKind::Set { .. } | DeclKind::Pair { .. } | DeclKind::Error(_) => return None,
    };
    let part_kind =
        if kind == SymbolKind::ENUM { SymbolKind::ENUM_MEMBER } else { SymbolKind::FIELD };
    let (kind, part_kind) = (client.symbol_kind(kind), client.symbol_kind(part_kind));
    let mut children = symbols(client, file, decl.members());
    children.extend(decl.parts().map(|(name, _)| symbol(file, name, part_kind, name.span)));
    let children = Some(children).filter(|children| !children.is_empty());
    let detail = Some(heading(file, decl)).filter(|detail| *detail != name.text);
    Some(DocumentSymbol { detail, children, ..symbol(file, name, kind, decl.span) })
}

fn symbol(file: &SourceFile, name: &Name, kind: SymbolKind, whole: Span) -> DocumentSymbol {
    #[expect(deprecated, reason = "the struct has no default, so every field must be named")]
    DocumentSymbol {
        name: name.text.clone(),
        detail: None,
        kind,
        tags: None,
        deprecated: None,
        range: range(file, whole),
        selection_range: range(file, name.span),
        children: None,
    }
}
