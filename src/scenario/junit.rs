//! Results in the JUnit XML that CI servers read.

use std::time::Duration;

use crate::value::escape::printable;

pub struct Case<'a> {
    pub name: &'a str,
    pub time: Duration,
    /// Its first line is the summary.
    pub failure: Option<&'a str>,
}

pub fn report(cases: &[Case]) -> String {
    let failures = cases.iter().filter(|case| case.failure.is_some()).count();
    let seconds = cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64();
    let totals =
        format!(r#"tests="{}" failures="{failures}" errors="0" time="{seconds:.3}""#, cases.len());
    let cases: String = cases.iter().map(test_case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  \
         <testsuite name=\"tickwire\" {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn test_case(case: &Case) -> String {
    let (name, seconds) = (escape(case.name), case.time.as_secs_f64());
    let head = format!(r#"    <testcase name="{name}" classname="tickwire" time="{seconds:.3}""#);
    let Some(failure) = case.failure else { return format!("{head}/>\n") };
    let (summary, failure) = (escape(failure.lines().next().unwrap_or("")), escape(failure));
    format!("{head}>\n      <failure message=\"{summary}\">{failure}</failure>\n    </testcase>\n")
}

/// XML cannot hold control characters or U+FFFE and U+FFFF, not even as references.
fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
