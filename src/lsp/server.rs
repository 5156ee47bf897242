//! The conversation with the editor: its start and end, edits, and diagnostics.

use std::path::PathBuf;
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

use super::diagnostics::{self, ByFile};
use super::position;
use super::project::Project;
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
        project: Project::new(folders(&params)),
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

struct Server<'a> {
    connection: &'a Connection,
    project: Project,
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
            let open: usize =
                self.project.workspace.documents.values().map(|open| open.text.len()).sum();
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
            _ => self.project.answer(&method, params),
        };
        self.send(Response { id, response_result });
    }

    fn on_notification(
        &mut self,
        Notification { method, params }: Notification,
    ) -> serde_json::Result<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => open(self.project.edit(), from_value(params)?),
            DidChangeTextDocument::METHOD => change(self.project.edit(), from_value(params)?),
            DidCloseTextDocument::METHOD => close(self.project.edit(), from_value(params)?),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.project.edit().search()
            }
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    fn publish(&mut self) {
        let open: Vec<_> = self.project.workspace.documents.keys().cloned().collect();
        let levels: IndexSet<_> =
            open.iter().map(|path| self.project.workspace.levels_of(path).swap_remove(0)).collect();
        let mut found: ByFile = open.into_iter().map(|path| (path, vec![])).collect();
        for level in &levels {
            let analysis = self.project.analysis(level);
            diagnostics::collect(&self.project.workspace, level, &analysis, &mut found);
        }
        let mut outdated = std::mem::take(&mut self.published);
        for (path, diagnostics) in found {
            let Some(uri) = self.project.workspace.uri(&path) else { continue };
            let version =
                self.project.workspace.documents.get(&path).map(|document| document.version);
            outdated.swap_remove(&path);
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

fn open(workspace: &mut Workspace, params: DidOpenTextDocumentParams) {
    let item = params.text_document;
    let document = Document { uri: item.uri, version: item.version, text: item.text };
    workspace.documents.insert(path_of(&document.uri), document);
    workspace.search();
}

fn change(workspace: &mut Workspace, params: DidChangeTextDocumentParams) {
    let path = path_of(&params.text_document.uri);
    let Some(document) = workspace.documents.get_mut(&path) else { return };
    document.version = params.text_document.version;
    for change in params.content_changes {
        let offset = |position| position::offset(&document.text, position);
        let whole = (0, document.text.len());
        let (start, end) =
            change.range.map_or(whole, |range| (offset(range.start), offset(range.end)));
        document.text.replace_range(start..end.max(start), &change.text);
    }
    workspace.note_edit(&path);
}

fn close(workspace: &mut Workspace, params: DidCloseTextDocumentParams) {
    let uri = &params.text_document.uri;
    workspace.documents.retain(|_, document| document.uri != *uri);
    workspace.search();
}
