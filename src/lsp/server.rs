//! The conversation with the editor: its start and end, edits, and diagnostics.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Notification as _, PublishDiagnostics,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    PublishDiagnosticsParams, Uri,
};
use serde_json::{Value as Json, from_value, json};

use super::analysis::{Analysis, Drafts};
use super::diagnostics::{self, ByFile};
use super::position;
use super::requests::{capabilities, refusal};
use super::workspace::{Document, Workspace, path_of};

/// With more text than this open, a check is slower than typing, so it waits for a pause.
const CHECKED_AT_ONCE: usize = 200_000;
const PAUSE: Duration = Duration::from_millis(150);

/// Serves one editor until it leaves. Gives whether it asked the server to shut down first.
pub fn serve(connection: &Connection) -> bool {
    let Ok((id, params)) = connection.initialize_start() else { return false };
    let mut server = Server {
        connection,
        workspace: Workspace::new(folders(&params)),
        analyses: IndexMap::new(),
        published: IndexMap::new(),
        is_stale: false,
        is_shut_down: false,
    };
    let about = json!({ "name": "tickwire", "version": env!("CARGO_PKG_VERSION") });
    server
        .send(Response::new_ok(id, json!({ "capabilities": capabilities(), "serverInfo": about })));
    while let Some(message) = server.receive() {
        match message {
            Message::Request(request) => server.on_request(request),
            Message::Notification(notice) if notice.method == "exit" => break,
            // A notification has no answer in which to say that it was malformed.
            Message::Notification(notice) => drop(server.on_notification(notice)),
            Message::Response(_) => {}
        }
    }
    server.is_shut_down
}

fn folders(params: &Json) -> Vec<PathBuf> {
    let listed = params["workspaceFolders"].as_array().into_iter().flatten();
    let uris = listed.map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
    uris.filter_map(|uri| Some(path_of(&uri.as_str()?.parse().ok()?))).collect()
}

pub struct Server<'a> {
    connection: &'a Connection,
    pub(super) workspace: Workspace,
    /// By level, since the last edit.
    analyses: IndexMap<PathBuf, Rc<Analysis>>,
    /// The files for which the editor shows what was last published.
    published: IndexMap<PathBuf, Uri>,
    is_stale: bool,
    is_shut_down: bool,
}

impl Server<'_> {
    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next `receive` says so.
        let _ = self.connection.sender.send(message.into());
    }

    fn receive(&mut self) -> Option<Message> {
        if std::mem::take(&mut self.is_stale) {
            let open: usize = self.workspace.documents.values().map(|open| open.text.len()).sum();
            if open > CHECKED_AT_ONCE
                && let Ok(message) = self.connection.receiver.recv_timeout(PAUSE)
            {
                self.is_stale = true;
                return Some(message);
            }
            self.publish();
        }
        self.connection.receiver.recv().ok()
    }

    fn on_request(&mut self, Request { id, method, params }: Request) {
        let response_result = match method.as_str() {
            _ if self.is_shut_down => {
                Err(refusal(ErrorCode::InvalidRequest, "the server is shut down"))
            }
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            _ => self.answer(&method, params),
        };
        self.send(Response { id, response_result });
    }

    fn on_notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => self.open(from_value(params)?),
            DidChangeTextDocument::METHOD => self.change(from_value(params)?),
            DidCloseTextDocument::METHOD => self.close(from_value(params)?),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => self.workspace.search(),
            _ => return Ok(()),
        }
        self.analyses.clear();
        self.is_stale = true;
        Ok(())
    }

    fn open(
        &mut self,
        DidOpenTextDocumentParams { text_document: item }: DidOpenTextDocumentParams,
    ) {
        let document = Document { uri: item.uri, version: item.version, text: item.text };
        self.workspace.documents.insert(path_of(&document.uri), document);
        self.workspace.search();
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        let Some(document) = self.workspace.documents.get_mut(&path) else { return };
        document.version = params.text_document.version;
        for change in params.content_changes {
            let offset = |position| position::offset(&document.text, position);
            let whole = (0, document.text.len());
            let (start, end) =
                change.range.map_or(whole, |range| (offset(range.start), offset(range.end)));
            document.text.replace_range(start..end.max(start), &change.text);
        }
        self.workspace.note_edit(&path);
    }

    fn close(&mut self, params: DidCloseTextDocumentParams) {
        let uri = &params.text_document.uri;
        self.workspace.documents.retain(|_, document| document.uri != *uri);
        self.workspace.search();
    }

    fn analysis(&mut self, level: &Path) -> Rc<Analysis> {
        let analyse = || Rc::new(Analysis::new(&self.workspace, level, &Drafts::new()));
        self.analyses.entry(level.into()).or_insert_with(analyse).clone()
    }

    /// The level in which a file is read, where any one will do.
    pub(super) fn first_level(&mut self, path: &Path) -> Rc<Analysis> {
        self.analysis(&self.workspace.levels_of(path)[0])
    }

    pub(super) fn levels(&mut self, path: &Path) -> Vec<(PathBuf, Rc<Analysis>)> {
        let levels = self.workspace.levels_of(path).into_iter();
        levels.map(|level| (level.clone(), self.analysis(&level))).collect()
    }

    fn publish(&mut self) {
        let open: Vec<_> = self.workspace.documents.keys().cloned().collect();
        let levels: IndexSet<_> =
            open.iter().map(|path| self.workspace.levels_of(path).swap_remove(0)).collect();
        let mut found: ByFile = open.into_iter().map(|path| (path, vec![])).collect();
        for level in &levels {
            let analysis = self.analysis(level);
            diagnostics::collect(&self.workspace, level, &analysis, &mut found);
        }
        let mut outdated = std::mem::take(&mut self.published);
        for (path, diagnostics) in found {
            let Some(uri) = self.workspace.uri(&path) else { continue };
            let version = self.workspace.documents.get(&path).map(|document| document.version);
            outdated.shift_remove(&path);
            self.published.insert(path, uri.clone());
            self.notify(PublishDiagnosticsParams { uri, diagnostics, version });
        }
        for uri in outdated.into_values() {
            self.notify(PublishDiagnosticsParams { uri, diagnostics: vec![], version: None });
        }
    }

    fn notify(&self, params: PublishDiagnosticsParams) {
        self.send(Notification::new(PublishDiagnostics::METHOD.into(), params));
    }
}
