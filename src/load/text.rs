//! Text files: UTF-8, or UTF-16 with a byte order mark. Maps and FGDs are bytes, and do not come here.

use std::fmt;

use encoding_rs::UTF_8;

/// A file that has a byte which is no part of any text.
#[derive(Debug, PartialEq)]
pub struct NotText {
    /// All that comes before that byte.
    pub before: String,
}

impl NotText {
    pub const MESSAGE: &str = "this line is not UTF-8 text";
    pub const HINT: &str = "save the file as UTF-8, or type the line's special letters again";

    pub fn line(&self) -> usize {
        self.before.matches('\n').count() + 1
    }
}

impl fmt::Display for NotText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", Self::MESSAGE, Self::HINT)
    }
}

/// Every line of the text ends in `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    let before = if !has_errors {
        // UTF-16 without its mark, and many a binary file, are sound UTF-8 but for their NULs.
        text.bytes().take(1024).position(|byte| byte == 0).map(|end| &text[..end])
    } else if encoding == UTF_8 {
        bytes.utf8_chunks().next().map(|chunk| chunk.valid())
    } else {
        text.split(char::REPLACEMENT_CHARACTER).next()
    };
    match before {
        Some(before) => Err(NotText { before: normalised(before) }),
        None => Ok(normalised(&text)),
    }
}

/// Without a byte order mark or the Ctrl-Z of DOS editors, and with `\n` for every line end.
pub fn normalised(text: &str) -> String {
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches('\x1a');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// Writes decoded text back with the encoding, the mark and the line ends of the original.
#[cfg(feature = "cli")]
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

    let (old, encoding, _) = UTF_8.decode(original);
    let has_crlf = old.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let text = text.replace('\n', if has_crlf { "\r\n" } else { "\n" });
    let mark = Encoding::for_bom(original).map_or(0, |(_, length)| length);
    let mut bytes = original[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.as_bytes());
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text_and_comes_back() {
        let files: [&[u8]; 4] = [
            b"a\xC3\xA9\n",
            b"\xEF\xBB\xBFa\xC3\xA9\r\n",
            b"\xFF\xFEa\0\xE9\0\r\0\n\0",
            b"\xFE\xFF\0a\0\xE9\0\n",
        ];
        for bytes in files {
            assert_eq!(decode(bytes).unwrap(), "aé\n");
            assert_eq!(encode_like(bytes, "aé\n"), bytes);
        }
    }

    #[test]
    fn anything_else_is_refused_at_its_line() {
        let files: [(&[u8], usize); 5] = [
            (b"T\xC3\xBCr\r\ncaf\xE9\n", 2),
            (b"\xEF\xBB\xBF\xEF\xBF\xBD\r\r\xE9", 3),
            (b"a\0\n\0", 1),
            (b"\xFF\xFEa\0\n\0\0\xD8b\0", 2),
            (b"\xFF\xFE\0\0a\0\0\0", 1),
        ];
        for (bytes, line) in files {
            assert_eq!(decode(bytes).unwrap_err().line(), line, "{bytes:?}");
        }
    }

    #[test]
    fn old_line_ends_become_line_feeds() {
        assert_eq!(decode(b"a\rb\r\nc\x1a").unwrap(), "a\nb\nc");
    }
}
