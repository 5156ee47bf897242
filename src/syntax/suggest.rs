//! "Did you mean": the known name that is closest to an unknown one.

/// Nobody mistypes a name longer than this, and comparing two costs the square of their length.
const MAX_LENGTH: usize = 64;

/// With more candidates than this, the rest are compared only for their letter case.
const MAX_COMPARISONS: usize = 2000;

/// Another letter case wins. Then come the fewest edits, up to a third of the length, and then the
/// earliest candidate.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    closest(name, &mut candidates.into_iter())
}

/// It is not generic, since many kinds of iterator come here.
fn closest<'a>(name: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_ascii_lowercase();
    let mut allowed = if name.len() > MAX_LENGTH { 0 } else { name.chars().count() / 3 };
    let mut comparisons = 0;
    let mut best = None;
    for candidate in candidates.filter(|&candidate| candidate != name) {
        if candidate.eq_ignore_ascii_case(name) {
            return Some(candidate);
        }
        if allowed == 0 || candidate.len().abs_diff(name.len()) > allowed {
            continue;
        }
        let edits = strsim::osa_distance(&lower, &candidate.to_ascii_lowercase());
        if edits <= allowed {
            best = Some(candidate);
            allowed = edits.saturating_sub(1);
        }
        comparisons += 1;
        if comparisons == MAX_COMPARISONS {
            allowed = 0;
        }
    }
    best
}

/// The suggestion as a diagnostic's hint.
pub fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    suggest(name, candidates).map(|known| format!("did you mean `{known}`?"))
}

#[cfg(test)]
mod tests {
    use super::suggest;

    #[test]
    fn letter_case_beats_an_earlier_near_miss() {
        assert_eq!(suggest("open", ["opens", "Open"]), Some("Open"));
    }

    #[test]
    fn edits_reach_a_third_of_the_length() {
        assert_eq!(suggest("gaet", ["crate", "gate"]), Some("gate"));
        assert_eq!(suggest("traffl", ["travel"]), Some("travel"));
        assert_eq!(suggest("trxffl", ["travel"]), None);
        assert_eq!(suggest("x", ["y"]), None);
    }

    #[test]
    fn the_closest_wins_and_then_the_first() {
        assert_eq!(suggest("lamp_10", ["lamp_23", "lamp_11", "lamp_12"]), Some("lamp_11"));
    }
}
