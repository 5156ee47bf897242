//! The search against a naive one, on small random levels.

mod levels;
mod naive;

use proptest::prelude::*;

use super::{Options, Verdict, verify};
use crate::runtime::tests::level;

/// A level with more states than this, with nothing left out, is passed over.
const MOST_STATES: usize = 250;

/// `TICKWIRE_LEVELS=5000` makes a long run of it.
fn cases() -> u32 {
    std::env::var("TICKWIRE_LEVELS").ok().and_then(|count| count.parse().ok()).unwrap_or(40)
}

/// Draws and `restart` are no moves, and each tick is one.
fn length(steps: &[super::report::Step]) -> usize {
    let moves = |command: &str| match command.split_once(' ') {
        Some(("tick", ticks)) => ticks.parse().unwrap(),
        Some(("do", _)) => 1,
        _ => 0,
    };
    steps.iter().map(|step| moves(&step.command)).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, max_global_rejects: 1 << 20, ..crate::value::seeded(cases()) })]

    #[test]
    fn the_findings_are_those_of_a_naive_search(seed: u64) {
        let source = levels::random_level(seed);
        let level = level(&source);
        let expected = naive::search(&level.program, MOST_STATES);
        prop_assume!(expected.is_some());
        let expected = expected.unwrap();

        let options = Options { max_states: Some(20 * MOST_STATES), ..Options::default() };
        let report = verify(&level, &options, &mut |_| false);
        let found = report.findings.iter().map(|found| (found.kind, length(&found.steps)));
        let mut found = Vec::from_iter(found);
        // Only the nearest fault is compared.
        found.dedup_by_key(|found| found.0);
        prop_assert_eq!(&found, &expected, "{}\n{}", source, report);
        let verdict = if expected.is_empty() { Verdict::Proved } else { Verdict::Violated };
        prop_assert_eq!(report.verdict, verdict, "{}\n{}", source, report);
        prop_assert!(report.reasons.is_empty(), "{}\n{}", source, report);
    }
}
