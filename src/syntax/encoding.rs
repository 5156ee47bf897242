//! A file is UTF-8, or UTF-16 if its byte order mark says so.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// That of a file, and what follows its mark.
    pub fn of(file: &[u8]) -> (Self, &[u8]) {
        match file {
            [0xFF, 0xFE, rest @ ..] => (Self::Utf16Le, rest),
            [0xFE, 0xFF, rest @ ..] => (Self::Utf16Be, rest),
            [0xEF, 0xBB, 0xBF, rest @ ..] | rest => (Self::Utf8, rest),
        }
    }
}

/// Drops a byte order mark and turns UTF-16 into UTF-8. All other bytes stay as they are, and what
/// is broken in UTF-16 becomes a byte that is broken in UTF-8.
pub fn to_utf8(file: &[u8]) -> Cow<'_, [u8]> {
    const BROKEN: u8 = 0xFF;
    let (encoding, rest) = Encoding::of(file);
    let unit = match encoding {
        Encoding::Utf8 => return rest.into(),
        Encoding::Utf16Le => u16::from_le_bytes,
        Encoding::Utf16Be => u16::from_be_bytes,
    };
    let (pairs, odd) = rest.as_chunks();
    let mut bytes = Vec::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match decoded {
            Ok(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(_) => bytes.push(BROKEN),
        }
    }
    if !odd.is_empty() {
        bytes.push(BROKEN);
    }
    bytes.into()
}

#[test]
fn surrogates_pair_up_and_what_is_left_over_is_broken() {
    assert_eq!(*to_utf8(b"\xFE\xFF\xD8\x3D\xDE\x00"), *"😀".as_bytes());
    assert_eq!(*to_utf8(b"\xFF\xFEa\0\x3D\xD8b\0c"), *b"a\xFFb\xFF");
}
