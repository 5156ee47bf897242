//! Fingerprints of source text. They need only its tokens, so any release can compute them.

use crate::compile::Level;
use crate::program::PlacedId;
use crate::syntax::{Bracket, FileKind, Sources, Span, Token, TokenKind, tokenize};

/// 64-bit FNV-1a over parts, each followed by a byte that UTF-8 never has.
fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0xff]));
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.fold(0xcbf2_9ce4_8422_2325, step))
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

/// What identifies a piece of code, whatever its comments and layout.
pub struct Print {
    pub fingerprint: String,
    /// Where the words start that [`Self::place`] counts.
    landmarks: Vec<u32>,
}

impl Print {
    pub fn of(sources: &Sources, span: Span) -> Self {
        let (file, text) = (sources.file(span.file), sources.text(span));
        if file.kind == FileKind::Map {
            return Self { fingerprint: hash(text.split_whitespace()), landmarks: vec![] };
        }
        let tokens = tokenize(text, 0..text.len());
        let is_landmark = |token: &&Token| {
            matches!(token.text(text), "wait" | "super" | "fire" | "wire" | "unwire")
        };
        let landmarks = tokens.iter().filter(is_landmark).map(|token| span.start + token.start);
        Self { fingerprint: hash(words(text, &tokens)), landmarks: landmarks.collect() }
    }

    /// How many of the words that begin a wait, a fire or a wire have begun at an offset.
    pub fn place(&self, offset: u32) -> usize {
        self.landmarks.partition_point(|&start| start <= offset)
    }
}

/// Commas, semicolons and ends of lines are all one word, and count only between two items.
fn words<'a>(text: &'a str, tokens: &[Token]) -> Vec<&'a str> {
    let (mut words, mut is_separated, mut can_separate) = (vec![], false, false);
    for token in tokens {
        if token.kind == TokenKind::EndOfLine || matches!(token.text(text), "," | ";") {
            is_separated = can_separate;
        } else if token.is_code() {
            let is_between =
                std::mem::take(&mut is_separated) && !matches!(token.kind, TokenKind::Close(_));
            words.extend(is_between.then_some(";"));
            words.push(token.text(text));
            can_separate =
                !matches!(token.kind, TokenKind::Open(_) | TokenKind::Close(Bracket::Curly));
        }
    }
    words
}
