//! Text files as editors really save them.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::value::unicode_form;

/// Reads UTF-8, UTF-16 or Windows-1252, with or without a byte order mark. Every line ends in `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let (encoding, mark) = detect(bytes);
    let text = encoding.decode_without_bom_handling(&bytes[mark..]).0;
    // DOS editors end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// Writes decoded text back with the encoding, the mark and the line ends of the original.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = detect(original);
    let old = encoding.decode_without_bom_handling(&original[mark..]).0;
    let has_crlf = old.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let text = text.replace('\n', if has_crlf { "\r\n" } else { "\n" });
    let mut bytes = original[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend_from_slice(&encoding.encode(&text).0);
    }
    bytes
}

/// The encoding, and the length of the byte order mark.
fn detect(bytes: &[u8]) -> (&'static Encoding, usize) {
    let (encoding, mark) = unicode_form(bytes);
    let is_legacy = encoding == UTF_8 && std::str::from_utf8(bytes).is_err();
    (if is_legacy { WINDOWS_1252 } else { encoding }, mark)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text_and_comes_back() {
        let files: [&[u8]; 7] = [
            b"a\xC3\xA9\n",
            b"\xEF\xBB\xBFa\xC3\xA9\r\n",
            b"a\xE9\r\n",
            b"\xFF\xFEa\0\xE9\0\r\0\n\0",
            b"\xFE\xFF\0a\0\xE9\0\n",
            b"a\0\xE9\0\n\0",
            b"\0a\0\xE9\0\n",
        ];
        for bytes in files {
            assert_eq!(decode(bytes), "aé\n");
            assert_eq!(encode_like(bytes, "aé\n"), bytes);
        }
    }

    #[test]
    fn old_line_ends_become_line_feeds() {
        assert_eq!(decode(b"a\rb\r\nc\x1a"), "a\nb\nc");
    }
}
