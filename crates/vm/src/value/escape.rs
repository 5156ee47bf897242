//! Text made safe for a terminal, for XML, and for Wire source.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Shows each character that could drive a terminal as an escape. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_hidden(c) && c != '\n' && c != '\t')
}

/// Like [`printable`], for text that must stay on one line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    escape_where(text, is_hidden)
}

/// Like [`printable`], for an element or an attribute of XML or HTML.
pub fn xml(text: &str) -> String {
    // XML cannot hold control characters or U+FFFE and U+FFFF, not even as references.
    let text = printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Displays bytes as a Wire string literal that gives back exactly those bytes.
pub struct Literal<'a>(pub &'a [u8]);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '"' | '\\' => write!(f, "\\{c}")?,
                    '{' | '}' => write!(f, "{c}{c}")?,
                    _ if is_hidden(c) => Escaped(c).fmt(f)?,
                    _ => f.write_char(c)?,
                }
            }
            write_bytes(f, chunk.invalid())?;
        }
        f.write_char('"')
    }
}

/// Displays bytes in quotes as a map has them, so that a search of the map finds them.
pub struct Shown<'a>(pub &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            f.write_str(&one_line(chunk.valid()))?;
            write_bytes(f, chunk.invalid())?;
        }
        f.write_char('"')
    }
}

/// Control characters, and those that break a line or reverse the text after them.
fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

fn escape_where(text: &str, must_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&must_escape) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        if must_escape(c) { safe += &Escaped(c).to_string() } else { safe.push(c) }
    }
    safe.into()
}

struct Escaped(char);

impl fmt::Display for Escaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            '\n' | '\r' | '\t' => self.0.escape_default().fmt(f),
            c => write_bytes(f, c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
}

fn write_bytes(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "\\x{byte:02X}"))
}

/// JSON lets some control characters stand in a string, and a terminal would obey them.
pub fn printable_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7F) {
        return json;
    }
    let safe = |c: char| {
        if c.is_control() && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }
    };
    json.chars().map(safe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_keeps_every_byte() {
        let literal = Literal(b"\"{a}\\\n\xB8\xC3\xA9\x1B").to_string();
        assert_eq!(literal, r#""\"{{a}}\\\n\xB8é\x1B""#);
    }

    #[test]
    fn nothing_reaches_the_terminal() {
        assert_eq!(printable("a\x1B[2J\r\n\t\u{9B}"), "a\\x1B[2J\\r\n\t\\xC2\\x9B");
        assert_eq!(one_line("a\nb\u{202E}"), r"a\nb\xE2\x80\xAE");
    }
}
