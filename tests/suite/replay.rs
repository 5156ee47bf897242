//! A rerun, a rewind, a reload, and a save and load each leave the rest of the trace as it was.

use std::path::Path;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::{check_each, files, folder_with, same, text, tickwire};

const MARK: &str = "-- mark --";

/// Each example is cut at a random step of each of its scenarios, and some random ticks later.
#[test]
fn every_example_at_random_ticks() {
    check_each(files("examples", ".test.yaml"), |path| {
        let source = text(&std::fs::read(path).unwrap());
        let (head, steps) = source.split_once("steps:").unwrap();
        let steps: Vec<_> = steps.lines().filter_map(command).collect();
        let level =
            format!("level: {}/", std::path::absolute(path.parent().unwrap()).unwrap().display());
        let folder =
            folder_with(&[("start.yaml", &(head.replace("level: ", &level) + "steps: []"))]);
        let mut seed = [0; 32];
        seed.iter_mut().zip(source.bytes().rev()).for_each(|(to, from)| *to = from);
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let (first, rest) = steps.split_at(rng.random_range(0..=steps.len()));
        let first = [first, &[format!("tick {}", rng.random_range(0..40))]].concat();
        let rest = [&["tick".to_owned()], rest, &["tick 60".to_owned()]].concat();
        check(&folder.path().join("start.yaml"), &first, &rest, true)
    });
}

/// A step that drives the level. One that waits for it may never end once time has been added.
fn command(line: &str) -> Option<String> {
    let step = line.trim().strip_prefix("- ")?;
    let step = step.strip_prefix('\'').and_then(|step| step.strip_suffix('\'')).unwrap_or(step);
    match step.split_once(": ") {
        _ if ["expect", "verify", "trace"].iter().any(|verb| step.starts_with(verb)) => None,
        Some(("until", condition)) if !condition.contains(" within ") => {
            Some(format!("until {condition} within 300"))
        }
        Some((verb, argument)) if !verb.contains(' ') => Some(format!("{verb} {argument}")),
        _ => Some(step.to_owned()),
    }
}

/// Compares what `rest` traces after `first` in each way of getting there. It must start with time.
/// The ways that compile the level again are tried only if `is_thorough`.
pub fn check(
    level: &Path,
    first: &[String],
    rest: &[String],
    is_thorough: bool,
) -> Result<(), String> {
    let folder = folder_with(&[]);
    let save = folder.path().join("cut.sav").display().to_string();
    let first = format!(
        "{}
let the_cut = now",
        first.join(
            "
"
        )
    );
    let rest = format!(
        "print \"{MARK}\"
{}
print \"{MARK}\"",
        rest.join(
            "
"
        )
    );
    let mut ways = vec!["seek the_cut".to_owned(), format!("load \"{save}\"")];
    ways.extend(is_thorough.then(|| "seek the_cut; reload".to_owned()));
    let again: String = ways
        .iter()
        .map(|way| {
            format!(
                "
{way}
{rest}"
            )
        })
        .collect();
    let mut all = parts(
        level,
        &format!(
            "{first}
save \"{save}\"
{rest}{again}"
        ),
    );
    if is_thorough {
        ways.push("a rerun".into());
        all.extend(parts(
            level,
            &format!(
                "{first}
{rest}"
            ),
        ));
    }
    if all.len() != ways.len() + 1 {
        return Err(format!(
            "this did not run to its end:
{first}
{rest}"
        ));
    }
    let mut others = ways.iter().zip(&all[1..]);
    others.try_for_each(|(way, trace)| {
        same(
            &format!(
                "{first}
and then {way}"
            ),
            &all[0],
            trace,
        )
    })
}

/// The trace between each pair of marks.
fn parts(level: &Path, script: &str) -> Vec<String> {
    let mut run = tickwire();
    run.args(["run", "--format", "jsonl", "--script", "-"]).arg(level).write_stdin(script);
    let mut parts = vec![String::new()];
    for line in text(&run.output().unwrap().stdout).lines() {
        if line.contains(MARK) {
            parts.push(String::new());
        } else {
            parts.last_mut().unwrap().extend([line, "\n"]);
        }
    }
    parts.into_iter().skip(1).step_by(2).collect()
}
