//! The conversation with the editor: its start and end, edits, and diagnostics.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidChangeWorkspaceFolders, DidCloseTextDocument,
    DidOpenTextDocument, DidSaveTextDocument, Exit, Initialized, LogMessage, Notification as _,
    PublishDiagnostics,
};
use lsp_types::request::{Initialize, RegisterCapability, Request as _, Shutdown};
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, LogMessageParams, MessageType, PublishDiagnosticsParams, Url,
};
use serde_json::{Value as Json, from_value, json};

use super::capabilities::Client;
use super::diagnostics::{self, ByFile};
use super::position;
use super::project::Project;
use super::requests::{Answer, response_error};
use super::transport::{self, Incoming};
use super::workspace::{Document, Workspace, path_of};

/// With more text than this open, a check is slower than typing, so it waits for a pause.
const CHECKED_AT_ONCE: usize = 200_000;
const PAUSE: Duration = Duration::from_millis(150);

/// Serves one editor until it leaves. Gives whether it asked the server to shut down first.
pub fn serve(input: impl Read + Send + 'static, output: impl Write) -> bool {
    let mut server = Server {
        input: transport::listen(input),
        output,
        phase: Phase::Starting,
        project: Project::new(Client::new(&Json::Null), IndexSet::new()),
        published: IndexMap::new(),
        is_stale: false,
    };
    while let Some(incoming) = server.receive() {
        match incoming {
            Ok(Message::Request(Request { id, method, params })) => {
                let response_result = server.answer(&method, params);
                server.send(Response { id, response_result });
            }
            Ok(Message::Notification(notice)) if notice.method == Exit::METHOD => break,
            Ok(Message::Notification(notice)) => server.on_notification(notice),
            Ok(Message::Response(_)) => {}
            Err(error) => _ = transport::refuse(&mut server.output, &error),
        }
    }
    server.phase == Phase::ShutDown
}

fn folders(params: &Json) -> IndexSet<PathBuf> {
    let listed = params["workspaceFolders"].as_array().into_iter().flatten();
    let uris = listed.map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
    uris.filter_map(path_in).collect()
}

fn path_in(uri: &Json) -> Option<PathBuf> {
    Some(path_of(&uri.as_str()?.parse().ok()?))
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server<W> {
    input: Receiver<Incoming>,
    output: W,
    phase: Phase,
    project: Project,
    /// The files for which the editor shows what was last published.
    published: IndexMap<PathBuf, Url>,
    is_stale: bool,
}

impl<W: Write> Server<W> {
    fn send(&mut self, message: impl Into<Message>) {
        // If the editor has gone, the next `receive` says so.
        let _ = message.into().write(&mut self.output);
    }

    fn receive(&mut self) -> Option<Incoming> {
        if std::mem::take(&mut self.is_stale) {
            let open: usize =
                self.project.workspace.documents.values().map(|open| open.text.len()).sum();
            if open > CHECKED_AT_ONCE
                && let Ok(message) = self.input.recv_timeout(PAUSE)
            {
                self.is_stale = true;
                return Some(message);
            }
            self.publish();
        }
        self.input.recv().ok()
    }

    fn answer(&mut self, method: &str, params: Json) -> Answer {
        match (self.phase, method) {
            (Phase::Starting, Initialize::METHOD) => {
                let client = Client::new(&params["capabilities"]);
                let offered = client.server_capabilities();
                self.phase = Phase::Serving;
                self.project = Project::new(client, folders(&params));
                let about = json!({ "name": "tickwire", "version": env!("CARGO_PKG_VERSION") });
                Ok(json!({ "capabilities": offered, "serverInfo": about }))
            }
            (Phase::Starting, _) => {
                Err(response_error(ErrorCode::ServerNotInitialized, "`initialize` must come first"))
            }
            (Phase::Serving, Shutdown::METHOD) => {
                self.phase = Phase::ShutDown;
                self.is_stale = false;
                Ok(Json::Null)
            }
            (Phase::Serving, _) => {
                // Not every editor tells of changes on the disk.
                if self.project.is_outdated() {
                    self.project.edit().search();
                    self.is_stale = true;
                }
                self.project.answer(method, params)
            }
            (Phase::ShutDown, _) => {
                Err(response_error(ErrorCode::InvalidRequest, "the server is shut down"))
            }
        }
    }

    fn on_notification(&mut self, Notification { method, params }: Notification) {
        if self.phase != Phase::Serving {
            return;
        }
        let subject = path_in(&params["textDocument"]["uri"]);
        let Err(error) = self.apply_notification(&method, params) else { return };
        if method == DidChangeTextDocument::METHOD
            && let Some(path) = subject
            && let Some(document) = self.project.edit().documents.get_mut(&path)
        {
            document.has_missed_change = true;
        }
        // A notification has no answer in which to say that it was malformed.
        let message = format!("cannot read `{method}`: {error}");
        let params = LogMessageParams { typ: MessageType::ERROR, message };
        self.send(Notification::new(LogMessage::METHOD.into(), params));
    }

    fn apply_notification(&mut self, method: &str, params: Json) -> serde_json::Result<()> {
        match method {
            Initialized::METHOD if self.project.client.watches_files => self.watch_files(),
            DidOpenTextDocument::METHOD => open(self.project.edit(), from_value(params)?),
            DidChangeTextDocument::METHOD => change(self.project.edit(), from_value(params)?),
            DidCloseTextDocument::METHOD => close(self.project.edit(), from_value(params)?),
            DidChangeWorkspaceFolders::METHOD => {
                change_folders(self.project.edit(), from_value(params)?)
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.project.edit().search()
            }
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    /// A map that is compiled, or a file that is checked out, changes a level that is open.
    fn watch_files(&mut self) {
        let watchers = [json!({ "globPattern": "**/*.{wire,map,bsp,ent,fgd}" })];
        let registration = json!({
            "id": "levels",
            "method": DidChangeWatchedFiles::METHOD,
            "registerOptions": { "watchers": watchers },
        });
        let params = json!({ "registrations": [registration] });
        self.send(Request::new(0.into(), RegisterCapability::METHOD.into(), params));
    }

    fn publish(&mut self) {
        let open: Vec<_> = self.project.workspace.documents.keys().cloned().collect();
        let levels: IndexSet<_> =
            open.iter().map(|path| self.project.workspace.levels_of(path).swap_remove(0)).collect();
        let mut found: ByFile = open.into_iter().map(|path| (path, vec![])).collect();
        for level in &levels {
            let analysis = self.project.analysis(level);
            diagnostics::collect(&self.project, level, &analysis, &mut found);
        }
        let mut outdated = std::mem::take(&mut self.published);
        for (path, diagnostics) in found {
            let Some(uri) = self.project.workspace.uri(&path) else { continue };
            let version = self.project.workspace.version(&path);
            let version = version.filter(|_| self.project.client.takes_diagnostic_versions);
            outdated.swap_remove(&path);
            self.published.insert(path, uri.clone());
            self.notify(PublishDiagnosticsParams { uri, diagnostics, version });
        }
        for uri in outdated.into_values() {
            self.notify(PublishDiagnosticsParams { uri, diagnostics: vec![], version: None });
        }
    }

    fn notify(&mut self, params: PublishDiagnosticsParams) {
        self.send(Notification::new(PublishDiagnostics::METHOD.into(), params));
    }
}

fn open(workspace: &mut Workspace, params: DidOpenTextDocumentParams) {
    let lsp_types::TextDocumentItem { uri, version, text, .. } = params.text_document;
    let document = Document { uri, version, text, has_missed_change: false };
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
        document.has_missed_change &= change.range.is_some();
    }
    workspace.note_edit(&path);
}

fn close(workspace: &mut Workspace, params: DidCloseTextDocumentParams) {
    let uri = &params.text_document.uri;
    workspace.documents.retain(|_, document| document.uri != *uri);
    workspace.search();
}

fn change_folders(workspace: &mut Workspace, params: DidChangeWorkspaceFoldersParams) {
    for folder in params.event.removed {
        workspace.folders.shift_remove(&path_of(&folder.uri));
    }
    workspace.folders.extend(params.event.added.iter().map(|folder| path_of(&folder.uri)));
    workspace.search();
}
