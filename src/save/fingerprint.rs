//! Fingerprints of source text. They need only its tokens, so any release can compute them.

use crate::compile::Level;
use crate::program::PlacedId;
use crate::syntax::{Bracket, FileKind, Sources, Span, Token, TokenKind, tokenize};

/// 64-bit FNV-1a, which is the same on every platform.
pub fn hash_bytes(bytes: impl IntoIterator<Item = u8>) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step))
}

/// Each part is followed by a byte that UTF-8 never has.
fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    hash_bytes(parts.into_iter().flat_map(|part| part.bytes().chain([0xff])))
}

/// Of all that decides how a level starts.
pub fn edition(level: &Level) -> String {
    let schema = &level.program.schema;
    let constants = schema.placed[PlacedId::WORLD].constants.iter();
    let presets = constants.filter(|(key, _)| level.names.presets.contains(key));
    let presets = presets.map(|(key, value)| format!("{}={value}", schema.keys[*key].name));
    let settings: Vec<String> = presets.chain([schema.tickrate.to_string()]).collect();
    let files =
        level.sources.files().take(level.names.declared_files()).map(|(_, file)| &*file.text);
    hash(files.chain(settings.iter().map(String::as_str)))
}

/// What identifies a declaration, whatever its comments and layout.
pub fn fingerprint(sources: &Sources, span: Span) -> String {
    let text = sources.text(span);
    if sources.file(span.file).kind == FileKind::Map {
        return hash(text.split_whitespace());
    }
    hash(words(text, &tokenize(text, 0..text.len())))
}

/// The words by which sites are numbered, each with its offset. One that names a member, as in
/// `self.wait`, has its dot.
pub fn keywords(sources: &Sources, span: Span) -> Vec<(u32, String)> {
    let text = sources.text(span);
    let keyword = |token: &Token| {
        let word = token.text(text);
        let dot = if text[..token.start as usize].ends_with('.') { "." } else { "" };
        matches!(word, "wait" | "super" | "fire" | "wire" | "unwire")
            .then(|| (span.start + token.start, format!("{dot}{word}")))
    };
    tokenize(text, 0..text.len()).iter().filter_map(keyword).collect()
}

/// Commas, semicolons and ends of lines are all one word, and count only between two items.
fn words<'a>(text: &'a str, tokens: &[Token]) -> Vec<&'a str> {
    let mut words = vec![];
    let (mut is_separated, mut can_separate) = (false, false);
    for token in tokens {
        if token.kind == TokenKind::EndOfLine || matches!(token.text(text), "," | ";") {
            is_separated = can_separate;
        } else if token.is_code() {
            if std::mem::take(&mut is_separated) && !matches!(token.kind, TokenKind::Close(_)) {
                words.push(";");
            }
            words.push(token.text(text));
            can_separate =
                !matches!(token.kind, TokenKind::Open(_) | TokenKind::Close(Bracket::Curly));
        }
    }
    words
}
