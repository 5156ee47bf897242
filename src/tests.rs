//! Damaged source goes through every pass from text to bytecode, and none of them may panic.

use std::path::Path;

use proptest::prelude::*;

use crate::check::check_for_editor;
use crate::compile::Level;
use crate::lint;
use crate::load::{NoFiles, Options, load_bytes};
use crate::syntax::Diagnostic;
use crate::syntax::mutate::{FORMS, damaged, soup};

const LOGIC: &str = include_str!("std/logic.wire");

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_text_is_refused_with_true_spans_or_compiles(
        text in prop_oneof![damaged(FORMS), damaged(LOGIC), soup()],
    ) {
        let loaded = load_bytes(Path::new("a.wire"), text.as_bytes(), &Options::default(), &NoFiles);
        let (checked, index) = check_for_editor(&loaded);
        let findings = lint::findings(&loaded, &checked);
        let mentions = index.mentions.iter().map(|mention| mention.span);
        for span in findings.iter().map(|finding| finding.span).chain(mentions) {
            let text = &loaded.sources.file(span.file).text;
            prop_assert!(text.get(span.start as usize..span.end as usize).is_some());
        }
        if !findings.iter().any(Diagnostic::is_error) {
            prop_assert!(Level::compile(loaded.sources, checked).is_ok());
        }
    }
}

/// Settings for a property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
