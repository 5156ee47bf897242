//! Compares a trace with its golden file.

use std::time::Duration;

use similar::TextDiff;

/// After the first difference the rest of a trace usually differs too.
const MOST_LINES: usize = 60;
/// After this long the diff is still right, but may be longer than it need be.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// A unified diff, unless they agree. Line endings, and blanks at the end of a line or of the
/// file, do not count: editors and checkouts change those.
pub fn difference(golden: &str, actual: &str) -> Option<String> {
    let [golden, actual] =
        [golden, actual].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    if golden == actual {
        return None;
    }
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&golden, &actual);
    let whole = diff.unified_diff().header("golden", "this run").to_string();
    let mut lines: Vec<_> = whole.lines().map(str::to_owned).collect();
    if lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES).len();
        lines.push(format!("... and {more} more lines"));
    }
    Some(lines.join("\n"))
}
