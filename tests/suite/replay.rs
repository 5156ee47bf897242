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
        (0..2).try_for_each(|_| {
            let (first, rest) = steps.split_at(rng.random_range(0..=steps.len()));
            let first = [first, &[format!("tick {}", rng.random_range(0..40))]].concat();
            let rest = [&["tick".to_owned()], rest, &["tick 60".to_owned()]].concat();
            check(&folder.path().join("start.yaml"), &first, &rest)
        })
    });
}

/// A step that drives the level. One that waits for it may never end once time has been added.
fn command(line: &str) -> Option<String> {
    let step = line.trim().strip_prefix("- ")?;
    let step = step.strip_prefix('\'').and_then(|step| step.strip_suffix('\'')).unwrap_or(step);
    match step.split_once(": ") {
        _ if step.starts_with("expect") || step.starts_with("verify") => None,
        Some(("until", condition)) if !condition.contains(" within ") => {
            Some(format!("until {condition} within 300"))
        }
        Some((verb, argument)) if !verb.contains(' ') => Some(format!("{verb} {argument}")),
        _ => Some(step.to_owned()),
    }
}

/// Compares what `rest` traces after `first` in each way of getting there. It must start with time.
pub fn check(level: &Path, first: &[String], rest: &[String]) -> Result<(), String> {
    let folder = folder_with(&[]);
    let save = folder.path().join("cut.sav").display().to_string();
    let (first, rest) =
        (first.join("\n"), format!("print \"{MARK}\"\n{}\nprint \"{MARK}\"", rest.join("\n")));
    let plain = parts(level, &format!("{first}\nsave \"{save}\"\nnow\n{rest}"));
    let cut =
        plain[0].lines().last().and_then(|now| serde_json::from_str::<serde_json::Value>(now).ok());
    let cut = &cut.ok_or("the first part did not run")?["value"];
    let again =
        parts(level, &format!("{first}\n{rest}\nseek {cut}\n{rest}\nseek {cut}\nreload\n{rest}"));
    let loaded = parts(level, &format!("load \"{save}\"\n{rest}"));
    let ways = [
        ("a rerun", &again, 1),
        ("a rewind", &again, 3),
        ("a reload", &again, 5),
        ("a load", &loaded, 1),
    ];
    ways.into_iter().try_for_each(|(way, parts, index)| {
        let what = format!("the trace after {way} at tick {cut}, after\n{first}\n");
        same(&what, &plain[1], parts.get(index).ok_or(format!("{way} did not run"))?)
    })
}

/// The trace between the marks. Faults are left out, since their repeats are only counted.
fn parts(level: &Path, script: &str) -> Vec<String> {
    let mut run = tickwire();
    run.args(["run", "--format", "jsonl", "--script", "-"]).arg(level).write_stdin(script);
    let mut parts = vec![String::new()];
    for line in text(&run.output().unwrap().stdout).lines() {
        if line.contains(MARK) {
            parts.push(String::new());
        } else if !line.contains(r#""event":"fault""#) {
            parts.last_mut().unwrap().extend([line, "\n"]);
        }
    }
    parts
}
