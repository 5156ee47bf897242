//! Strings are bytes, since two names in a map may differ only in a byte that is not UTF-8.

use std::borrow::Cow;
use std::fmt;

/// The characters of the bytes from 0x80 in Windows-1252. Any other byte is its own code point.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž', '\u{8F}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}', 'ž', 'Ÿ',
];

fn from_windows_1252(byte: u8) -> char {
    WINDOWS_1252.get(usize::from(byte.wrapping_sub(0x80))).copied().unwrap_or(byte.into())
}

/// A Wire string: bytes that are usually UTF-8.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(Vec<u8>);

impl Text {
    /// The exact bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The text as UTF-8 if it is that, and otherwise read as Windows-1252.
    pub fn to_str(&self) -> Cow<'_, str> {
        Self::decode(&self.0)
    }

    #[doc(hidden)]
    pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
        match std::str::from_utf8(bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => bytes.iter().copied().map(from_windows_1252).collect(),
        }
    }

    /// The same characters as an old map would have them, if it can.
    #[doc(hidden)]
    pub fn to_windows_1252(&self) -> Option<Vec<u8>> {
        let encode = |c| (0..=u8::MAX).find(|&byte| from_windows_1252(byte) == c);
        self.to_str().chars().map(encode).collect()
    }
}

impl<T: Into<Vec<u8>>> From<T> for Text {
    fn from(bytes: T) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}

#[test]
fn what_is_not_utf8_is_windows_1252() {
    let (bytes, text) = (b"a\x7F\x80\x81\x99\x9F\xA0\xE9\xFF", "a\x7F€\u{81}™Ÿ\u{A0}éÿ");
    assert_eq!(Text::decode(bytes), text);
    assert_eq!(Text::from(text).to_windows_1252().unwrap(), bytes);
    assert_eq!(Text::from("aж").to_windows_1252(), None);
}
