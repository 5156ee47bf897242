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
    let mut tree = symbols(file, decls);
    use_known_kinds(client, &mut tree);
    if client.nests_symbols {
        return DocumentSymbolResponse::Nested(tree);
    }
    let mut list = vec![];
    flatten(tree, None, uri, &mut list);
    DocumentSymbolResponse::Flat(list)
}

fn use_known_kinds(client: &Client, tree: &mut [DocumentSymbol]) {
    for symbol in tree {
        symbol.kind = client.symbol_kind(symbol.kind);
        use_known_kinds(client, symbol.children.as_deref_mut().unwrap_or_default());
    }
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

fn symbols(file: &SourceFile, decls: &[Decl]) -> Vec<DocumentSymbol> {
    decls.iter().filter_map(|decl| entry(file, decl)).collect()
}

fn entry(file: &SourceFile, decl: &Decl) -> Option<DocumentSymbol> {
    let leaf = |name: &Name, kind| symbol(file, name, kind, name.span, vec![]);
    let title = |span| Name { text: heading(file, decl), span };
    let (name, kind, children) = match &decl.kind {
        DeclKind::Class(class) => {
            (class.name.clone(), SymbolKind::CLASS, symbols(file, &class.members))
        }
        DeclKind::Entity(entity) => {
            (entity.name.clone(), SymbolKind::OBJECT, symbols(file, &entity.members))
        }
        DeclKind::State { name, members } => {
            (name.clone(), SymbolKind::NAMESPACE, symbols(file, members))
        }
        DeclKind::Enum { name, variants, .. } => {
            let values =
                variants.iter().map(|variant| leaf(&variant.name, SymbolKind::ENUM_MEMBER));
            (name.clone(), SymbolKind::ENUM, values.collect())
        }
        DeclKind::Struct { name, fields } => {
            let fields = fields.iter().map(|field| leaf(&field.name, SymbolKind::FIELD));
            (name.clone(), SymbolKind::STRUCT, fields.collect())
        }
        DeclKind::Flag { name, .. } => (name.clone(), SymbolKind::VARIABLE, vec![]),
        DeclKind::Const { name, .. } => (name.clone(), SymbolKind::CONSTANT, vec![]),
        DeclKind::Key { name, .. } => (name.clone(), SymbolKind::PROPERTY, vec![]),
        DeclKind::Fn(function) => (function.name.clone(), SymbolKind::FUNCTION, vec![]),
        DeclKind::Input(input) => (input.name.clone(), SymbolKind::METHOD, vec![]),
        DeclKind::Output { name, .. } => (name.clone(), SymbolKind::EVENT, vec![]),
        DeclKind::Goal { name, .. } | DeclKind::Invariant { name, .. } => {
            (name.clone(), SymbolKind::BOOLEAN, vec![])
        }
        DeclKind::Reaction { trigger, .. } => {
            (title(trigger.output.span), SymbolKind::EVENT, vec![])
        }
        DeclKind::Every { period: head, .. } | DeclKind::When { condition: head, .. } => {
            (title(head.span), SymbolKind::EVENT, vec![])
        }
        _ => return None,
    };
    let detail = Some(heading(file, decl)).filter(|detail| *detail != name.text);
    Some(DocumentSymbol { detail, ..symbol(file, &name, kind, decl.span, children) })
}

fn symbol(
    file: &SourceFile,
    name: &Name,
    kind: SymbolKind,
    whole: Span,
    children: Vec<DocumentSymbol>,
) -> DocumentSymbol {
    #[expect(deprecated, reason = "the struct has no default, so every field must be named")]
    DocumentSymbol {
        name: name.text.clone(),
        detail: None,
        kind,
        tags: None,
        deprecated: None,
        range: range(file, whole),
        selection_range: range(file, name.span),
        children: Some(children).filter(|children| !children.is_empty()),
    }
}
