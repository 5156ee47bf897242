//! What the editor says that it understands, and what the server offers it.

use lsp_types::{CompletionItemKind, MarkupKind, SymbolKind};
use serde_json::{Value as Json, json};

pub struct Client {
    pub hover_format: MarkupKind,
    pub completion_format: MarkupKind,
    pub nests_symbols: bool,
    pub shows_related_places: bool,
    pub takes_diagnostic_versions: bool,
    pub takes_edit_versions: bool,
    pub watches_files: bool,
    prepares_renames: bool,
    /// One that lists its kinds promises to cope with any. The others know those of the first
    /// version of the protocol.
    lists_symbol_kinds: bool,
    lists_completion_kinds: bool,
}

impl Client {
    /// Each is read by itself, so that one which is malformed costs no other.
    pub fn new(capabilities: &Json) -> Self {
        let (document, workspace) = (&capabilities["textDocument"], &capabilities["workspace"]);
        let (symbols, completion) = (&document["documentSymbol"], &document["completion"]);
        Self {
            hover_format: preferred(&document["hover"]["contentFormat"]),
            completion_format: preferred(&completion["completionItem"]["documentationFormat"]),
            nests_symbols: symbols["hierarchicalDocumentSymbolSupport"] == true,
            shows_related_places: document["publishDiagnostics"]["relatedInformation"] == true,
            takes_diagnostic_versions: document["publishDiagnostics"]["versionSupport"] == true,
            takes_edit_versions: workspace["workspaceEdit"]["documentChanges"] == true,
            watches_files: workspace["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            prepares_renames: document["rename"]["prepareSupport"] == true,
            lists_symbol_kinds: symbols["symbolKind"]["valueSet"].is_array(),
            lists_completion_kinds: completion["completionItemKind"]["valueSet"].is_array(),
        }
    }

    pub fn server_capabilities(&self) -> Json {
        let rename =
            if self.prepares_renames { json!({ "prepareProvider": true }) } else { json!(true) };
        json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "completionProvider": { "triggerCharacters": ["."] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": rename,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        })
    }

    /// The nearest kind that the editor knows, as is the next.
    pub fn symbol_kind(&self, kind: SymbolKind) -> SymbolKind {
        match kind {
            _ if self.lists_symbol_kinds => kind,
            SymbolKind::OBJECT => SymbolKind::VARIABLE,
            SymbolKind::ENUM_MEMBER => SymbolKind::CONSTANT,
            SymbolKind::STRUCT => SymbolKind::CLASS,
            SymbolKind::EVENT => SymbolKind::METHOD,
            _ => kind,
        }
    }

    pub fn completion_kind(&self, kind: CompletionItemKind) -> CompletionItemKind {
        match kind {
            _ if self.lists_completion_kinds => kind,
            CompletionItemKind::ENUM_MEMBER | CompletionItemKind::CONSTANT => {
                CompletionItemKind::VALUE
            }
            CompletionItemKind::STRUCT => CompletionItemKind::CLASS,
            CompletionItemKind::EVENT => CompletionItemKind::METHOD,
            _ => kind,
        }
    }
}

fn preferred(formats: &Json) -> MarkupKind {
    if formats[0] == "markdown" { MarkupKind::Markdown } else { MarkupKind::PlainText }
}
