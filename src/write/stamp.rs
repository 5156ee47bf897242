//! A first line with a checksum of the rest, which tells a generated file from an edited one.

/// The text under a stamp. `comment` starts a comment in its language.
pub fn add(comment: &str, writer: &str, text: &str) -> String {
    let sum = checksum(text);
    format!(
        "{comment} Written by `{writer}`, which replaces it only while it is unedited ({sum:08x}).\n{text}"
    )
}

pub fn is_intact(comment: &str, writer: &str, stamped: &str) -> bool {
    stamped.split_once('\n').is_some_and(|(_, text)| add(comment, writer, text) == stamped)
}

/// FNV-1a, which is the same on every platform and in every release.
fn checksum(text: &str) -> u32 {
    text.bytes().fold(0x811C_9DC5, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[test]
fn the_checksum_has_its_published_values() {
    assert_eq!(
        [checksum(""), checksum("a"), checksum("foobar")],
        [0x811C_9DC5, 0xE40C_292C, 0xBF9C_F968]
    );
}
