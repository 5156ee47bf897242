//! The answer to each request that the server offers.

use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, ResponseError};
use lsp_types::request::{self, Request};
use lsp_types::{
    DocumentSymbol, Position, Range, RenameParams, TextDocumentPositionParams, TextEdit,
};
use serde_json::{Value as Json, json};

use super::analysis::Analysis;
use super::project::Project;
use super::workspace::{Document, path_of};
use super::{completion, navigation, outline, position, rename};
use crate::limits::Limits;
use crate::load::text;
use crate::syntax::{FileId, FileKind, Sources, parse_file};

type Answer = Result<Json, ResponseError>;

pub fn capabilities() -> Json {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": 2, "save": true },
        "completionProvider": { "triggerCharacters": ["."] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
    })
}

pub fn refusal(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

fn read<R: Request>(params: Json) -> Result<R::Params, ResponseError> {
    serde_json::from_value(params).map_err(|error| refusal(ErrorCode::InvalidParams, error))
}

fn cursor(params: &TextDocumentPositionParams) -> (PathBuf, Position) {
    (path_of(&params.text_document.uri), params.position)
}

impl Project {
    pub fn answer(&mut self, method: &str, params: Json) -> Answer {
        use request::*;
        Ok(match method {
            Completion::METHOD => {
                let (path, at) = cursor(&read::<Completion>(params)?.text_document_position);
                json!(completion::complete(&self.workspace, &path, at))
            }
            HoverRequest::METHOD => {
                let (path, at) =
                    cursor(&read::<HoverRequest>(params)?.text_document_position_params);
                json!(navigation::hover(&self.first_level(&path), &path, at))
            }
            GotoDefinition::METHOD => {
                let (path, at) =
                    cursor(&read::<GotoDefinition>(params)?.text_document_position_params);
                let level = self.first_level(&path);
                json!(navigation::definitions(&self.workspace, &level, &path, at))
            }
            DocumentHighlightRequest::METHOD => {
                let params = read::<DocumentHighlightRequest>(params)?;
                let (path, at) = cursor(&params.text_document_position_params);
                json!(navigation::highlights(&self.first_level(&path), &path, at))
            }
            References::METHOD => self.references(read::<References>(params)?),
            PrepareRenameRequest::METHOD => {
                let (path, at) = cursor(&read::<PrepareRenameRequest>(params)?);
                let level = self.first_level(&path);
                rename::words(&level, &path, at).map_err(failed)?;
                json!(level.mention(&path, at).map(|mention| level.range(mention.span)))
            }
            Rename::METHOD => self.rename(read::<Rename>(params)?)?,
            DocumentSymbolRequest::METHOD => {
                let uri = read::<DocumentSymbolRequest>(params)?.text_document.uri;
                json!(self.outline(&path_of(&uri)))
            }
            Formatting::METHOD => {
                json!(self.format(&path_of(&read::<Formatting>(params)?.text_document.uri)))
            }
            _ => return Err(refusal(ErrorCode::MethodNotFound, format!("no method `{method}`"))),
        })
    }

    fn references(&mut self, params: lsp_types::ReferenceParams) -> Json {
        let (path, at) = cursor(&params.text_document_position);
        let mut found = vec![];
        for (_, level) in self.levels(&path) {
            let with_declarations = params.context.include_declaration;
            found.extend(navigation::references(
                &self.workspace,
                &level,
                (&path, at),
                with_declarations,
            ));
        }
        // Several levels may share a file.
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|place| seen.insert((place.uri.to_string(), place.range.start)));
        json!(found)
    }

    fn rename(&mut self, params: RenameParams) -> Answer {
        let (mut path, mut at) = cursor(&params.text_document_position);
        // Every level that uses the declaration's file must follow, not only this file's.
        let level = self.first_level(&path);
        let declared = level.mention(&path, at).and_then(|m| level.index.entries[m.entry].declared);
        if let Some((span, file)) = declared.and_then(|span| Some((span, level.path(span.file)?))) {
            rename::words(&level, &path, at).map_err(failed)?;
            (path, at) = (file.into(), level.range(span).start);
        }
        let levels = self.levels(&path);
        let levels: Vec<(&Path, &Analysis)> =
            levels.iter().map(|(path, level)| (&**path, &**level)).collect();
        let edits = rename::rename(&self.workspace, &levels, (&path, at), &params.new_name);
        let changes = edits.map_err(failed)?.into_iter().filter_map(|(path, edits)| {
            Some((self.workspace.uri(&path)?.to_string(), json!(edits)))
        });
        Ok(json!({ "changes": Json::Object(changes.collect()) }))
    }

    fn outline(&self, path: &Path) -> Option<Vec<DocumentSymbol>> {
        let (sources, id) = alone(self.workspace.documents.get(path)?);
        let tree = parse_file(&sources.file(id).text, id, &Limits::default(), &mut vec![]);
        Some(outline::outline(sources.file(id), &tree.decls))
    }

    /// One edit for the whole text, or none if it is formatted already or has a syntax error.
    fn format(&self, path: &Path) -> Option<Vec<TextEdit>> {
        let document = self.workspace.documents.get(path)?;
        let (sources, id) = alone(document);
        let old = sources.file(id);
        let new = crate::fmt::format(&old.text, id, &Limits::default())
            .ok()
            .filter(|new| *new != old.text);
        let edit = new.map(|new| TextEdit {
            range: Range::new(Position::default(), position::position(old, old.text.len() as u32)),
            new_text: String::from_utf8_lossy(&text::encode_like(document.text.as_bytes(), &new))
                .into(),
        });
        Some(edit.into_iter().collect())
    }
}

/// A document as a source of its own, outside any level.
fn alone(document: &Document) -> (Sources, FileId) {
    let mut sources = Sources::default();
    let id = sources.add("", FileKind::Wire, text::normalised(&document.text));
    (sources, id)
}

fn failed(reason: String) -> ResponseError {
    refusal(ErrorCode::RequestFailed, reason)
}
