//! Names with `*` in them.

/// Whether a name fits a pattern in which each `*` stands for any run of bytes, even an empty one.
pub fn matches_wildcard(pattern: &[u8], name: &[u8]) -> bool {
    let mut parts = pattern.split(|&byte| byte == b'*');
    let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let Some(mut rest) = rest.strip_suffix(last) else { return false };
    for part in parts {
        let Some(at) = memchr::memmem::find(rest, part) else { return false };
        rest = &rest[at + part.len()..];
    }
    true
}

#[cfg(test)]
mod tests {
    use super::matches_wildcard;

    #[test]
    fn a_star_stands_for_any_run() {
        let fits =
            |pattern: &str, name: &str| matches_wildcard(pattern.as_bytes(), name.as_bytes());
        assert!(
            fits("lamp", "lamp")
                && fits("lamp_*", "lamp_")
                && fits("*", "")
                && fits("a*b**c", "a-b-b-c")
        );
        assert!(!fits("lamp", "lamps") && !fits("a*a", "a") && !fits("*b*c*", "cb"));
    }
}
