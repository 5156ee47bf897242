//! Tokens, and the words that mean something to the parser.

use pest::unicode::{XID_CONTINUE, XID_START};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub start: u32,
    /// Equal to `start` for a token that is not in the text, such as a bracket that was left out.
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// A number, a time, or an entity's `#12`.
    Number,
    /// A whole string, with its quotes and holes.
    String,
    Symbol,
    /// The `<` or `>` around a type's arguments.
    Angle,
    Open(Bracket),
    Close(Bracket),
    Comment,
    /// A line break after which the statement goes on, or a blank line.
    LineBreak,
    /// A line break that ends a statement.
    EndOfLine,
    /// Something that has been reported as an error.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    Round,
    Square,
    Curly,
}

impl Bracket {
    pub fn opener(self) -> &'static str {
        ["(", "[", "{"][self as usize]
    }

    pub fn closer(self) -> &'static str {
        [")", "]", "}"][self as usize]
    }
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }

    /// Whether it is a bracket that the text lacks. That has been reported.
    pub fn is_supplied(self) -> bool {
        self.start == self.end && !self.is_line_break()
    }

    pub fn is_line_break(self) -> bool {
        matches!(self.kind, TokenKind::LineBreak | TokenKind::EndOfLine)
    }

    /// Whether it is neither a comment nor a line break.
    pub fn is_code(self) -> bool {
        self.kind != TokenKind::Comment && !self.is_line_break()
    }
}

/// The words that can start a declaration.
pub const DECLARATION_WORDS: &[&str] = &[
    "action",
    "bits",
    "class",
    "const",
    "entity",
    "enum",
    "every",
    "flag",
    "fn",
    "goal",
    "history",
    "host",
    "input",
    "invariant",
    "output",
    "regional",
    "state",
    "struct",
    "tickrate",
    "use",
    "when",
];

/// The words that can start a statement.
pub const STATEMENT_WORDS: &[&str] = &[
    "assert", "break", "cancel", "continue", "emit", "fire", "for", "goto", "if", "leave", "let",
    "match", "print", "remove", "return", "spawn", "unwire", "var", "wait", "while", "wire",
];

/// The words that a handler has without declaring them.
pub const CONTEXT_WORDS: [&str; 4] = ["self", "now", "caller", "activator"];

/// The words that cannot be read as a name. Every other keyword is one only in its own place.
const RESERVED_WORDS: &[&str] = &[
    "as", "break", "continue", "else", "false", "fn", "for", "if", "in", "is", "let", "match",
    "none", "return", "super", "true", "var", "while",
];

pub fn is_reserved(word: &str) -> bool {
    RESERVED_WORDS.contains(&word)
}

/// Whether a text can be declared and then read as a name.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_word) && text.chars().all(continues_word) && !is_reserved(text)
}

pub(super) fn starts_word(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphabetic() || c == '_' } else { XID_START(c) }
}

/// Accents may be characters of their own. The invisible joiners would let two names look alike.
pub fn continues_word(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric() || c == '_'
    } else {
        XID_CONTINUE(c) && !matches!(c, '\u{200c}' | '\u{200d}')
    }
}
