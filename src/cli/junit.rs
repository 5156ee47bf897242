//! Results in the JUnit XML that CI servers read.

use std::time::Duration;

use super::scenario_run::Tested;
use crate::value::escape::xml;

pub fn report(cases: &[Tested]) -> String {
    let errors = cases.iter().filter(|case| case.is_error()).count();
    let failures = cases.iter().filter(|case| case.failure().is_some() && !case.is_error()).count();
    let seconds = cases.iter().map(|case| case.time).sum::<Duration>().as_secs_f64();
    let totals = format!(
        r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#,
        cases.len()
    );
    let cases: String = cases.iter().map(test_case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  \
         <testsuite name=\"tickwire\" {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn test_case(case: &Tested) -> String {
    let (name, seconds) = (xml(&case.name), case.time.as_secs_f64());
    let head = format!(
        r#"    <testcase name="{name}" classname="tickwire" file="{name}" time="{seconds:.3}""#
    );
    let Some(failure) = case.failure() else { return format!("{head}/>\n") };
    let (summary, failure) = (xml(case.report.summary.as_deref().unwrap_or("")), xml(&failure));
    let tag = if case.is_error() { "error" } else { "failure" };
    format!("{head}>\n      <{tag} message=\"{summary}\">{failure}</{tag}>\n    </testcase>\n")
}
