//! The search against others that leave nothing out, on small random levels.
//!
//! `TICKWIRE_LEVELS=5000` makes a long run of these tests.

mod levels;
mod naive;
mod reduction;
mod sets;

use levels::{Grammar, TANGLES};
pub use reduction::Case;

use super::report::{Kind, Step};
use super::{Options, Report, Task, Verdict};
use crate::compile::tests::level;

/// A level with more states than this, with nothing left out, is passed over.
const MOST_STATES: usize = 250;

fn level_count(usual: usize) -> usize {
    std::env::var("TICKWIRE_LEVELS").ok().and_then(|count| count.parse().ok()).unwrap_or(usual)
}

/// Each action is a move, and so is each tick.
fn length(steps: &[Step]) -> usize {
    let moves = |command: &str| match command.split_once(' ') {
        Some(("tick", ticks)) => ticks.parse().unwrap(),
        Some(("do", _)) => 1,
        _ => 0,
    };
    steps.iter().map(|step| moves(&step.command)).sum()
}

/// Each kind of finding, with its fewest moves.
fn shortest(report: &Report) -> Vec<(Kind, usize)> {
    let mut found =
        Vec::from_iter(report.findings.iter().map(|found| (found.kind, length(&found.steps))));
    found.dedup_by_key(|found| found.0);
    found
}

#[test]
fn the_findings_are_those_of_a_naive_search() {
    let grammar = Grammar::new(TANGLES);
    let cases = (0..).filter_map(|seed| {
        let source = grammar.level(seed);
        let level = level(&source);
        Some((naive::search(&level.program, MOST_STATES)?, level, source))
    });
    for (expected, level, source) in cases.take(level_count(200) / 5) {
        let options = Options { max_states: Some(20 * MOST_STATES), ..Options::default() };
        let report = Task::new(&level, &Default::default(), &[], &options).run(&mut |_| false);
        assert_eq!(shortest(&report), expected, "{source}\n{report}");
        let verdict = if expected.is_empty() { Verdict::Proved } else { Verdict::Violated };
        assert_eq!((report.verdict, &report.reasons[..]), (verdict, &[][..]), "{source}\n{report}");
    }
}
