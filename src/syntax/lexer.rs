//! Cuts text into tokens, and names the characters that do not belong in it.

use std::ops::Range;

use super::errors::Errors;
use super::token::{Bracket, Token, TokenKind, continues_word, starts_word};

/// It stops once it has more than `most` tokens.
pub fn lex(text: &str, range: Range<usize>, most: usize, errors: &mut Errors) -> Vec<Token> {
    let tokens = Vec::with_capacity(most.min(range.len() / 4));
    let text = &text[..range.end];
    let mut lexer = Lexer { text, at: range.start, tokens, type_end: 0, scanned: 0, errors };
    if range.start == 0 && text.starts_with('\u{feff}') {
        lexer.at = '\u{feff}'.len_utf8();
    }
    while let Some(&byte) = text.as_bytes().get(lexer.at)
        && lexer.tokens.len() <= most
    {
        let start = lexer.at as u32;
        if let Some(kind) = lexer.token(byte) {
            lexer.tokens.push(Token { kind, start, end: lexer.at as u32 });
        }
    }
    lexer.tokens
}

struct Lexer<'a, 'e, 't> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token>,
    /// Where the type arguments that are being read end.
    type_end: usize,
    /// How far type arguments have been looked for, so that no text is searched twice.
    scanned: usize,
    errors: &'e mut Errors<'t>,
}

impl<'a> Lexer<'a, '_, '_> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, length: usize, kind: TokenKind) -> Option<TokenKind> {
        self.at += length;
        Some(kind)
    }

    /// Moves past one token, or past something that gives none.
    fn token(&mut self, first: u8) -> Option<TokenKind> {
        let rest = self.rest();
        let second = rest.as_bytes().get(1).copied().unwrap_or(0);
        match (first, second) {
            (b' ' | b'\t' | b'\r', _) => {
                self.at += rest.bytes().take_while(|b| matches!(b, b' ' | b'\t' | b'\r')).count();
                None
            }
            (b'\n', _) => self.take(1, TokenKind::LineBreak),
            (b'/', b'/') => self.take(line(rest).trim_end().len(), TokenKind::Comment),
            (b'/', b'*') => self.block_comment(),
            (b'"', _) | (b'r', b'"') => self.string(),
            (b'0'..=b'9', _) => self.take(number_length(rest), TokenKind::Number),
            (b'#', b'0'..=b'9') => self.take(1 + word_length(&rest[1..]), TokenKind::Number),
            (b'.', b'0'..=b'9') => {
                let length = 1 + word_length(&rest[1..]);
                self.invalid(length, "a number cannot start with `.`", "write a 0 before it")
            }
            (b'(', _) => self.take(1, TokenKind::Open(Bracket::Round)),
            (b'[', _) => self.take(1, TokenKind::Open(Bracket::Square)),
            (b'{', _) => self.take(1, TokenKind::Open(Bracket::Curly)),
            (b')', _) => self.take(1, TokenKind::Close(Bracket::Round)),
            (b']', _) => self.take(1, TokenKind::Close(Bracket::Square)),
            (b'}', _) => self.take(1, TokenKind::Close(Bracket::Curly)),
            (b'<' | b'>', _) if self.in_type_arguments() => self.take(1, TokenKind::Angle),
            _ if rest.starts_with(starts_word) => self.take(word_length(rest), TokenKind::Word),
            _ => match symbol_length(rest.as_bytes()) {
                Some(length) => self.take(length, TokenKind::Symbol),
                None => self.foreign(rest.chars().next()?),
            },
        }
    }

    /// Tells the `<` of `target<Door>` from that of `target < limit` by looking for its `>`.
    fn in_type_arguments(&mut self) -> bool {
        let generic = |token: &Token| matches!(token.text(self.text), "list" | "map" | "target");
        if self.at >= self.scanned && self.tokens.last().is_some_and(generic) {
            let is_map = self.tokens.last().is_some_and(|token| token.text(self.text) == "map");
            let mut depth = 0;
            for (offset, c) in self.rest().char_indices() {
                self.scanned = self.at + offset + 1;
                match c {
                    '<' => depth += 1,
                    '>' if depth > 1 => depth -= 1,
                    '>' if depth == 1 => {
                        self.type_end = self.scanned;
                        break;
                    }
                    ',' if depth > 1 || is_map => {}
                    '?' | ' ' | '\t' => {}
                    '.' if self.rest()[offset + 1..].starts_with(char::is_alphabetic) => {}
                    _ if continues_word(c) => {}
                    _ => break,
                }
            }
        }
        self.at < self.type_end
    }

    fn string(&mut self) -> Option<TokenKind> {
        if let Some(length) = string_length(self.rest().as_bytes()) {
            return self.take(length, TokenKind::String);
        }
        let line = line(self.rest()).trim_end();
        if line.contains(['“', '”']) {
            let message = "this string ends in a curly quote, so it is never closed";
            self.invalid(line.len(), message, "write a straight quote, `\"`")
        } else if line.contains('{') && line.matches('"').count() > 1 {
            let message = "a `{` in this string is never closed";
            self.invalid(line.len(), message, "write `{{` for a brace itself")
        } else {
            let hint =
                "end it with `\"` on the same line; `\\n` is a line break and `\\\\` a backslash";
            self.invalid(line.len(), "this string is never closed", hint)
        }
    }

    fn block_comment(&mut self) -> Option<TokenKind> {
        let length = self.rest().find("*/").map_or(self.rest().len(), |end| end + 2);
        let end = self.at + length;
        self.invalid(2, "Wire has no `/* */` comments", "start each line with `//`");
        self.at = end;
        None
    }

    /// A character that starts no token.
    fn foreign(&mut self, c: char) -> Option<TokenKind> {
        let line = self.rest();
        if let Some((name, closers)) = foreign_quote(c) {
            let inside = &line[c.len_utf8()..];
            let close = inside.char_indices().find(|&(_, c)| c == '\n' || closers.contains(c));
            let length = close.map_or(inside.len(), |(at, c)| match c {
                '\n' => at,
                _ => at + c.len_utf8(),
            });
            let hint = "a string stands between straight double quotes: `\"text\"`";
            return self.invalid(c.len_utf8() + length, &format!("found {name}"), hint);
        }
        if c == '#' {
            let length = self::line(line).len();
            self.invalid(length, "unexpected `#`", "a comment starts with `//`");
            return None;
        }
        let code = format!("U+{:04X}", c as u32);
        if let Some(name) = invisible(c) {
            let hint = "delete it, or type a plain space in its place";
            self.invalid(c.len_utf8(), &format!("found {name} ({code})"), hint);
            return None;
        }
        if matches!(c, '‐'..='―' | '−') {
            let message = format!("found a typographic dash, `{c}` ({code})");
            return self.invalid(c.len_utf8(), &message, "write a plain `-`");
        }
        let span = self.errors.span(self.at as u32, (self.at + c.len_utf8()) as u32);
        self.errors.error(span, format!("unexpected character `{c}` ({code})"));
        self.take(c.len_utf8(), TokenKind::Invalid)
    }

    fn invalid(&mut self, length: usize, message: &str, hint: &str) -> Option<TokenKind> {
        let span = self.errors.span(self.at as u32, (self.at + length) as u32);
        self.errors.hinted(span, message, hint);
        self.take(length, TokenKind::Invalid)
    }
}

fn line(text: &str) -> &str {
    text.find('\n').map_or(text, |end| &text[..end])
}

fn word_length(text: &str) -> usize {
    text.find(|c| !continues_word(c)).unwrap_or(text.len())
}

/// A number takes any letters after it, so that `5sec` is one bad token.
fn number_length(text: &str) -> usize {
    let mut length = word_length(text);
    let digit_follows = |at: usize| text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit);
    if text[length..].starts_with('.') && digit_follows(length) {
        length += 1 + word_length(&text[length + 1..]);
    }
    let exponent = text[..length].ends_with(['e', 'E']) && !text.starts_with("0x");
    if exponent && text[length..].starts_with(['+', '-']) && digit_follows(length) {
        length += 1 + word_length(&text[length + 1..]);
    }
    length
}

fn symbol_length(bytes: &[u8]) -> Option<usize> {
    Some(match bytes {
        [b'.', b'.', b'=', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => 3,
        [b'-' | b'=', b'>', ..] | [b'?', b'.', ..] => 2,
        [first @ (b'.' | b'&' | b'|' | b'?' | b'<' | b'>'), second, ..] if first == second => 2,
        [first, b'=', ..] if b"+-*/%&|^<>=!".contains(first) => 2,
        [first, ..] if b"+-*/%&|^<>=!~?.,:;@".contains(first) => 1,
        _ => return None,
    })
}

/// The length of the string that starts here, if it ends on its line.
fn string_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'r', inside @ ..] => Some(1 + raw_length(inside)?),
        _ => nested_length(bytes, Inside::Text, usize::MAX),
    }
}

/// The length of the `{hole}` that starts here, unless it holds more than `nesting` levels of
/// strings.
pub fn hole_length(bytes: &[u8], nesting: usize) -> Option<usize> {
    nested_length(bytes, Inside::Hole, nesting.saturating_mul(2))
}

fn raw_length(bytes: &[u8]) -> Option<usize> {
    let length = bytes[1..].iter().position(|b| matches!(b, b'"' | b'\n'))?;
    (bytes[1 + length] == b'"').then_some(length + 2)
}

#[derive(Clone, Copy)]
enum Inside {
    Text,
    Hole,
}

/// Strings and holes nest in each other, so the way out is kept on a stack.
fn nested_length(bytes: &[u8], mut inside: Inside, deepest: usize) -> Option<usize> {
    let mut outer = vec![];
    let mut at = 1;
    while outer.len() <= deepest {
        match (inside, bytes.get(at..)?) {
            (_, [] | [b'\n', ..] | [b'\\', b'\n', ..]) => return None,
            (Inside::Text, [b'\\', ..] | [b'{', b'{', ..]) => at += 1,
            (Inside::Hole, [b'r', b'"', ..]) => at += raw_length(&bytes[at + 1..])?,
            (_, [b'{', ..]) => outer.push(std::mem::replace(&mut inside, Inside::Hole)),
            (Inside::Hole, [b'"', ..]) => outer.push(std::mem::replace(&mut inside, Inside::Text)),
            (Inside::Text, [b'"', ..]) | (Inside::Hole, [b'}', ..]) => match outer.pop() {
                Some(around) => inside = around,
                None => return Some(at + 1),
            },
            _ => {}
        }
        at += 1;
    }
    None
}

/// The name of a quote that Wire does not use, and the characters that may close it.
fn foreign_quote(c: char) -> Option<(String, &'static str)> {
    Some(match c {
        '“' | '”' | '„' | '«' | '»' => (format!("a curly quote, `{c}`"), "“”«»\""),
        '‘' | '’' => (format!("a curly quote, `{c}`"), "‘’'"),
        '\'' => ("a single quote".into(), "'"),
        '`' => ("a backtick".into(), "`"),
        _ => return None,
    })
}

fn invisible(c: char) -> Option<&'static str> {
    Some(match c {
        '\u{a0}' | '\u{202f}' | '\u{2007}' => "a non-breaking space",
        '\u{200b}'..='\u{200d}' | '\u{2060}' => "a zero-width space",
        '\u{feff}' => "a byte order mark in the middle of the text",
        '\u{ad}' => "a soft hyphen",
        '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            "an invisible mark of text direction"
        }
        _ if c.is_control() => "a control character",
        _ if c.is_whitespace() => "an unusual space",
        _ => return None,
    })
}
