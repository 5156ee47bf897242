//! The answer to each request that the server offers.

use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, ResponseError};
use lsp_types::{Position, Range, RenameParams, TextDocumentPositionParams, TextEdit};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::navigation::Cursor;
use super::project::Project;
use super::workspace::{Document, path_of};
use super::{completion, outline, position, rename};
use crate::limits::Limits;
use crate::load::text;
use crate::syntax::{FileId, FileKind, Sources, parse_file};

pub type Answer = Result<Json, ResponseError>;

pub fn response_error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

fn read<T: DeserializeOwned>(params: Json) -> Result<T, ResponseError> {
    serde_json::from_value(params).map_err(|error| response_error(ErrorCode::InvalidParams, error))
}

fn cursor(params: &TextDocumentPositionParams) -> (PathBuf, Position) {
    (path_of(&params.text_document.uri), params.position)
}

impl Project {
    pub fn answer(&mut self, method: &str, params: Json) -> Answer {
        use lsp_types::request::*;
        Ok(match method {
            Completion::METHOD => {
                let (path, at) = cursor(&read(params)?);
                json!(completion::complete(self, &path, at))
            }
            HoverRequest::METHOD => {
                let format = self.client.hover_format.clone();
                self.at_cursor(params, |cursor| json!(cursor.hover(&format)))?
            }
            GotoDefinition::METHOD => {
                self.at_cursor(params, |cursor| json!(cursor.definitions()))?
            }
            DocumentHighlightRequest::METHOD => {
                self.at_cursor(params, |cursor| json!(cursor.highlights()))?
            }
            References::METHOD => self.references(read(params)?),
            PrepareRenameRequest::METHOD => {
                let (path, at) = cursor(&read(params)?);
                let level = self.first_level(&path);
                rename::words(&level, &path, at).map_err(failed)?;
                json!(level.mention(&path, at).map(|mention| level.range(mention.span)))
            }
            Rename::METHOD => self.rename(read(params)?)?,
            DocumentSymbolRequest::METHOD => {
                let uri = read::<lsp_types::DocumentSymbolParams>(params)?.text_document.uri;
                json!(self.outline(&path_of(&uri)))
            }
            Formatting::METHOD => {
                let params: lsp_types::DocumentFormattingParams = read(params)?;
                json!(self.format(&path_of(&params.text_document.uri))?)
            }
            _ => {
                let message = format!("no method `{method}`");
                return Err(response_error(ErrorCode::MethodNotFound, message));
            }
        })
    }

    /// Answers a request that takes only a position, in any level of its file.
    fn at_cursor(&mut self, params: Json, answer: impl Fn(Cursor) -> Json) -> Answer {
        let (path, position) = cursor(&read(params)?);
        let analysis = &self.first_level(&path);
        Ok(answer(Cursor { workspace: &self.workspace, analysis, path: &path, position }))
    }

    fn references(&mut self, params: lsp_types::ReferenceParams) -> Json {
        let (path, at) = cursor(&params.text_document_position);
        // A level may have come to use this file, unknown to the editor.
        self.workspace.search();
        let mut found = vec![];
        for (_, analysis) in &self.levels(&path) {
            let cursor = Cursor { workspace: &self.workspace, analysis, path: &path, position: at };
            found.extend(cursor.references(params.context.include_declaration));
        }
        // Several levels may share a file.
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|place| seen.insert((place.uri.to_string(), place.range.start)));
        json!(found)
    }

    fn rename(&mut self, params: RenameParams) -> Answer {
        let (mut path, mut at) = cursor(&params.text_document_position);
        // An edit must fit the files as they are now, and their times may not show a change.
        self.edit().search();
        self.workspace.documents.values().try_for_each(require_present_text)?;
        // Every level that uses the declaration's file must follow, not only this file's.
        let level = self.first_level(&path);
        let declared = level.mention(&path, at).and_then(|m| level.index.entries[m.entry].declared);
        if let Some((span, file)) = declared.and_then(|span| Some((span, level.path(span.file)?))) {
            rename::words(&level, &path, at).map_err(failed)?;
            path = file.into();
            at = level.range(span).start;
        }
        let levels = self.levels(&path);
        let edits = rename::rename(&self.workspace, &levels, (&path, at), &params.new_name);
        let edits = edits.map_err(failed)?.into_iter().filter_map(|(path, edits)| {
            Some((self.workspace.uri(&path)?, self.workspace.version(&path), edits))
        });
        if self.client.takes_edit_versions {
            // The editor then refuses an edit of text that has been typed in since.
            let changes = edits.map(|(uri, version, edits)| {
                json!({ "textDocument": { "uri": uri, "version": version }, "edits": edits })
            });
            return Ok(json!({ "documentChanges": Json::from_iter(changes) }));
        }
        let changes = edits.map(|(uri, _, edits)| (uri.to_string(), json!(edits)));
        Ok(json!({ "changes": Json::Object(changes.collect()) }))
    }

    fn outline(&self, path: &Path) -> Option<lsp_types::DocumentSymbolResponse> {
        let document = self.workspace.documents.get(path)?;
        let (sources, id) = alone(document);
        let tree = parse_file(&sources.file(id).text, id, &Limits::default(), &mut vec![]);
        Some(outline::outline(&self.client, &document.uri, sources.file(id), &tree.decls))
    }

    /// One edit for the whole text, or none if it is formatted already or has a syntax error.
    fn format(&self, path: &Path) -> Result<Vec<TextEdit>, ResponseError> {
        let Some(document) = self.workspace.documents.get(path) else { return Ok(vec![]) };
        require_present_text(document)?;
        // It may stand for something else in the editor, which the edit would write over.
        if document.text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(failed("this file has a broken character; mend that first".into()));
        }
        let (sources, id) = alone(document);
        let old = sources.file(id);
        let Ok(new) = crate::fmt::format(&old.text, id, &Limits::default()) else {
            return Ok(vec![]);
        };
        let new = text::encode_like(document.text.as_bytes(), &new);
        if new == document.text.as_bytes() {
            return Ok(vec![]);
        }
        let range = Range::new(Position::default(), position::position(old, old.text.len() as u32));
        Ok(vec![TextEdit { range, new_text: String::from_utf8_lossy(&new).into() }])
    }
}

fn require_present_text(document: &Document) -> Result<(), ResponseError> {
    if document.has_missed_change {
        let uri = &document.uri;
        return Err(failed(format!("a change to {uri} was lost; close it and open it again")));
    }
    Ok(())
}

/// A document as a source of its own, outside any level.
fn alone(document: &Document) -> (Sources, FileId) {
    let mut sources = Sources::default();
    let id = sources.add("", FileKind::Wire, document.source());
    (sources, id)
}

fn failed(reason: String) -> ResponseError {
    response_error(ErrorCode::RequestFailed, reason)
}
