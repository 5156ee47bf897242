//! What could be typed at the cursor.
//!
//! The word there is replaced by a marker, and the line is finished in each way that parses. The
//! checker then says what it would have accepted in the marker's place.

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;
use lsp_types::{CompletionItem, CompletionItemKind, Documentation, MarkupKind, Position};

use super::analysis::{Analysis, Overrides};
use super::capabilities::Client;
use super::declaration::Description;
use super::project::Project;
use super::{builtins, position};
use crate::check::{CURSOR, Entry, EntryKind};
use crate::limits::Limits;
use crate::load::library;
use crate::syntax::{
    DECLARATION_WORDS, FileId, STATEMENT_WORDS, Token, TokenKind, continues_word, parse_file,
    tokenize,
};

/// What may be missing after the word on a line that is half typed.
const ENDINGS: [&str; 5] = [" = 0", " { }", " => 0", " -> self", ") { }"];
const VALUE_WORDS: &[&str] = &["true", "false", "none", "if", "match", "spawn"];
const FIRE_WORDS: &[&str] = &["after", "by", "once"];

pub fn complete(project: &Project, path: &Path, position: Position) -> Vec<CompletionItem> {
    let Project { workspace, client, .. } = project;
    let Some(document) = workspace.documents.get(path) else { return vec![] };
    let text = document.source();
    let word = word_around(&text, position::offset(&text, position));
    let line_start = text[..word.start].rfind('\n').map_or(0, |end| end + 1);
    let before = tokenize(&text, line_start..word.start);
    let words: Vec<_> = before.iter().map(|token| token.text(&text)).collect();
    if before.last().is_some_and(|token| token.kind == TokenKind::Comment) {
        return vec![];
    }
    if let ["use", typed @ ..] = &words[..] {
        return libraries(&typed.concat());
    }

    let mut items = IndexMap::new();
    let level = &workspace.levels_of(path)[0];
    for trial in trial_texts(&text, word) {
        let analysis = Analysis::new(workspace, level, &Overrides::from([(path.into(), trial)]));
        let entries = analysis.index.offers.iter().map(|&offer| &analysis.index.entries[offer]);
        for entry in entries.filter(|entry| entry.name != CURSOR) {
            items.entry(entry.name.clone()).or_insert_with(|| item(client, entry, &analysis));
        }
    }
    for &word in keywords(&before, &words, &items) {
        items.entry(word.into()).or_insert_with(|| keyword(client, word));
    }
    let ranked = items.into_values().enumerate();
    ranked
        .map(|(rank, item)| CompletionItem { sort_text: Some(format!("{rank:06}")), ..item })
        .collect()
}

fn word_around(text: &str, at: usize) -> Range<usize> {
    text[..at].trim_end_matches(continues_word).len()
        ..text.len() - text[at..].trim_start_matches(continues_word).len()
}

/// The text with the marker in it, finished in whichever ways give the fewest syntax errors.
fn trial_texts(text: &str, word: Range<usize>) -> Vec<String> {
    let attempt = |ending: &str| {
        let trial = [&text[..word.start], CURSOR, ending, &text[word.end..]].concat();
        let mut errors = vec![];
        parse_file(&trial, FileId::default(), &Limits::default(), &mut errors);
        (errors.len(), trial)
    };
    let plain = attempt("");
    if plain.0 == 0 {
        return vec![plain.1];
    }
    let mut finished = Vec::from(ENDINGS.map(attempt));
    let fewest = finished.iter().map(|attempt| attempt.0).min().unwrap_or(0);
    finished.retain(|attempt| attempt.0 == fewest);
    if fewest >= plain.0 { vec![plain.1] } else { finished.into_iter().map(|a| a.1).collect() }
}

/// The names on offer tell code from the body of a class, and both from a literal.
fn keywords(
    before: &[Token],
    words: &[&str],
    names: &IndexMap<String, CompletionItem>,
) -> &'static [&'static str] {
    let (in_code, in_body) = (names.contains_key("self"), names.contains_key("OnSpawn"));
    let follows_operand = before.last().is_some_and(|token| {
        matches!(
            token.kind,
            TokenKind::Word | TokenKind::Number | TokenKind::String | TokenKind::Close(_)
        )
    });
    match words.last().copied() {
        None | Some("{" | ";") if in_code => STATEMENT_WORDS,
        None | Some("{" | ";") if in_body || names.is_empty() => DECLARATION_WORDS,
        Some("wait") => &["until"],
        _ if in_code => VALUE_WORDS,
        _ if names.is_empty()
            && follows_operand
            && (words.contains(&"->") || words.contains(&"fire")) =>
        {
            FIRE_WORDS
        }
        _ => &[],
    }
}

/// The rest of each library's name, after the part up to the last dot that has been typed.
fn libraries(typed: &str) -> Vec<CompletionItem> {
    let names = library::main_names().filter_map(|name| name.strip_prefix(typed));
    let kind = Some(CompletionItemKind::MODULE);
    names.map(|name| CompletionItem { label: name.into(), kind, ..Default::default() }).collect()
}

fn keyword(client: &Client, word: &str) -> CompletionItem {
    let description = builtins::describe_keyword(word).unwrap_or_default();
    described(client, word, CompletionItemKind::KEYWORD, description)
}

fn item(client: &Client, entry: &Entry, analysis: &Analysis) -> CompletionItem {
    let kind = match entry.kind {
        EntryKind::Class => CompletionItemKind::CLASS,
        EntryKind::Enum => CompletionItemKind::ENUM,
        EntryKind::Struct | EntryKind::PlainType => CompletionItemKind::STRUCT,
        EntryKind::Variant | EntryKind::State => CompletionItemKind::ENUM_MEMBER,
        EntryKind::Field => CompletionItemKind::FIELD,
        EntryKind::Key => CompletionItemKind::PROPERTY,
        EntryKind::Entity | EntryKind::EntityName => CompletionItemKind::REFERENCE,
        EntryKind::Flag | EntryKind::Local => CompletionItemKind::VARIABLE,
        EntryKind::Const => CompletionItemKind::CONSTANT,
        EntryKind::Function => CompletionItemKind::FUNCTION,
        EntryKind::Method | EntryKind::Input => CompletionItemKind::METHOD,
        EntryKind::Output => CompletionItemKind::EVENT,
        EntryKind::Module => CompletionItemKind::MODULE,
    };
    described(client, &entry.name, kind, Description::of(entry, &analysis.loaded))
}

fn described(
    client: &Client,
    label: &str,
    kind: CompletionItemKind,
    description: Description,
) -> CompletionItem {
    let documentation = match &client.completion_format {
        _ if description.docs.is_empty() => None,
        MarkupKind::PlainText => Some(Documentation::String(description.docs.clone())),
        format => Some(Documentation::MarkupContent(description.markup(format, None))),
    };
    CompletionItem {
        label: label.into(),
        kind: Some(client.completion_kind(kind)),
        documentation,
        detail: Some(description.heading).filter(|heading| !heading.is_empty()),
        ..Default::default()
    }
}
