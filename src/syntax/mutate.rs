//! Seeded damage to real source, for the tests of whatever reads Wire.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::tokenize;

/// One sample of every form of the syntax.
pub const FORMS: &str = include_str!("../../tests/syntax/forms.wire");

const PIECES: &[&str] = &[
    "",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "\"{",
    "\n",
    ";",
    ",",
    ".",
    "?",
    "?.",
    "..",
    ":",
    "=",
    "-",
    "->",
    "=>",
    "|",
    "&",
    "<",
    ">",
    "!",
    "@",
    "#",
    "\\",
    "//",
    "/// d\n",
    "“",
    "é",
    "\u{a0}",
    "0",
    "1e9",
    "9223372036854775807",
    "2s",
    "none",
    "self",
    "super",
    "if",
    "else",
    "match",
    "as",
    "in",
    "spawn",
    "wait",
    "list<",
    "[]",
    "[:]",
    "()",
    "(1, 2, 3)",
    "world",
    "_",
];

/// The text with a few tokens replaced by, or put beside, odd pieces or other tokens of its own.
pub fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let tokens: Vec<_> = tokenize(text, 0..text.len()).iter().map(|t| t.text(text)).collect();
    let piece = prop_oneof![select(PIECES), select(tokens)];
    let edits = prop::collection::vec((any::<Index>(), piece, any::<bool>()), 1..4);
    edits.prop_map(move |edits| {
        let mut text = text.to_owned();
        for (place, piece, replaces) in edits {
            let token = *place.get(&tokenize(&text, 0..text.len()));
            let end = if replaces { token.end } else { token.start };
            text.replace_range(token.start as usize..end as usize, &format!(" {piece} "));
        }
        text
    })
}

/// Pieces in any order.
pub fn soup() -> impl Strategy<Value = String> {
    let piece = prop_oneof![select(PIECES), Just(" "), Just("OnSpawn {"), Just("x = ")];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}
