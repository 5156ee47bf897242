//! The patterns of `list`, `trace` and `break`.

use crate::value::matches_wildcard;

/// Whether a text has a part that fits a pattern, in which `*` stands for any text.
pub fn contains(text: &str, pattern: &str) -> bool {
    matches_wildcard(format!("*{pattern}*").as_bytes(), text.as_bytes())
}

pub fn fits(text: &str, pattern: &str) -> bool {
    matches_wildcard(pattern.as_bytes(), text.as_bytes())
}
