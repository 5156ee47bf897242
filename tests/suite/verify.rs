//! `tickwire verify`.
//!
//! Each level in `tests/verify` has its result, worked out beforehand, in its first comments:
//! `expect: VERDICT STATES STUCK`, each `finding: KIND NAME: STEPS`, part of a line that is
//! `assumed:` or a `reason:`, the key that `grew:` most, and any `args:`.

use std::path::Path;

use serde_json::Value;

use crate::support::{check_each, files, folder_with, same, text, tickwire};

const DUNGEON: &str = "benches/workloads/dungeon.wire";
const SNOWPEAK: &str = "examples/snowpeak_lock/snowpeak_lock.wire";

/// The report, after checking that the exit status fits it and that its scenario passes.
fn verify(level: &Path, args: &[&str]) -> Result<Value, String> {
    let folder = folder_with(&[]);
    let scenario = folder.path().join("found.test.yaml");
    let mut command = tickwire();
    command.arg("verify").arg(level).args(args).args(["--format=json", "--out"]).arg(&scenario);
    let output = command.output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).map_err(|_| text(&output.stderr))?;
    let verdicts = ["proved", "violated", "", "inconclusive"];
    same("verdict", verdicts[output.status.code().unwrap() as usize], word(&report["verdict"]))?;
    if report["verdict"] == "violated" || scenario.exists() {
        // No file can set a limit.
        let limits = args.iter().filter(|arg| arg.starts_with("--limit"));
        let replay = tickwire().arg("test").arg(&scenario).args(limits).output().unwrap();
        if !replay.status.success() {
            return Err(text(&[replay.stdout, replay.stderr].concat()));
        }
    }
    Ok(report)
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn summary(report: &Value) -> String {
    let mut lines = vec![format!(
        "{} {} {}",
        word(&report["verdict"]),
        report["states"],
        report["stuck_states"]
    )];
    lines.extend(items(&report["findings"]).iter().map(|finding| {
        let steps = Vec::from_iter(items(&finding["steps"]).iter().map(word)).join("; ");
        format!("{} {}: {steps}", word(&finding["kind"]), word(&finding["name"])).trim().into()
    }));
    lines.join("\n")
}

#[test]
fn small_levels_have_the_results_worked_out_for_them() {
    check_each(files("tests/verify", ".wire"), |path| {
        let source = std::fs::read_to_string(path).unwrap();
        let said = |label: &str| {
            let prefix = format!("// {label}: ");
            Vec::from_iter(source.lines().filter_map(|line| line.strip_prefix(&prefix)))
        };
        let report =
            verify(path, &Vec::from_iter(said("args").iter().flat_map(|args| args.split(' '))))?;
        same("result", &[said("expect"), said("finding")].concat().join("\n"), &summary(&report))?;
        said("grew")
            .iter()
            .try_for_each(|key| same("grew", key, word(&report["grew"][0]["name"])))?;
        for (label, field) in [("assumed", "assumptions"), ("reason", "reasons")] {
            let lines = report[field].to_string();
            if let Some(part) = said(label).iter().find(|part| !lines.contains(**part)) {
                return Err(format!("{lines} lacks {part}"));
            }
        }
        // A slice that is wrong gives way to the whole level, which would hide it here.
        same(
            "reduction",
            if source.contains("--reduce") { "none" } else { "slice" },
            word(&report["reduction"]),
        )
    });
}

/// Each level in `tests/sets` is sound, unless its name says that it has a softlock.
#[test]
fn sets_decide_levels_that_turn_on_timing() {
    check_each(files("tests/sets", ".wire"), |path| {
        let report = verify(path, &["--reduce=sets"])?;
        let is_stuck = path.to_string_lossy().ends_with("-stuck.wire");
        let found =
            format!("{} {}", word(&report["verdict"]), word(&report["findings"][0]["kind"]));
        same("result", if is_stuck { "violated softlock" } else { "proved " }, &found)
    });
}

#[test]
fn sets_take_over_when_the_states_are_too_many_to_list() {
    let report = verify(Path::new("tests/sets/plant.wire"), &["--max-memory=12"]).unwrap();
    assert_eq!((word(&report["verdict"]), word(&report["reduction"])), ("proved", "sets"));
    assert_eq!(report["wins"][0]["is_shortest"], false);
}

#[test]
fn sets_count_the_states_of_a_level_without_timers_exactly() {
    let [listed, sets] = ["--reduce=slice", "--reduce=sets"]
        .map(|how| verify(Path::new(DUNGEON), &["--set=n=4", how]).unwrap());
    assert_eq!((&sets["verdict"], &sets["states"]), (&listed["verdict"], &listed["states"]));
}

fn check_dungeons(most_rooms: u64) {
    let expected: Value =
        serde_json::from_str(include_str!("../../benches/workloads/expected.json")).unwrap();
    for row in
        items(&expected["dungeon"]).iter().filter(|row| row["n"].as_u64() <= Some(most_rooms))
    {
        let flags =
            [format!("--set=n={}", row["n"]), format!("--set=softlock={}", row["softlock"])];
        let report = verify(Path::new(DUNGEON), &[&flags[0], &flags[1]]).unwrap();
        assert_eq!(
            (&report["states"], &report["stuck_states"]),
            (&row["states"], &row["softlocked"])
        );
        let (found, shortest) = match row["softlock"] == true {
            true => (&report["findings"][0], &row["shortest_softlock"]),
            false => (&report["wins"][0], &row["shortest_goal"]),
        };
        assert_eq!(items(&found["steps"]).len(), *shortest, "{row}");
    }
}

/// `cargo test --release` goes on to the millions of states.
#[test]
fn dungeons_have_the_known_counts() {
    check_dungeons(if cfg!(debug_assertions) { 6 } else { u64::MAX });
}

#[test]
fn the_snowpeak_lock_sticks_without_a_whole_fix() {
    for fix in ["NoFix", "HalfFix", "ForceOpen", "SkipFall", "TimedFall", "FollowPlayer"] {
        let found = summary(&verify(Path::new(SNOWPEAK), &[&format!("--set=fix={fix}")]).unwrap());
        match fix {
            "NoFix" | "HalfFix" => {
                let steps = "softlock get_through: do TakeKey; do ChangeSides; do TryDoor";
                assert!(found.ends_with(steps), "{fix}: {found}");
            }
            _ => assert!(found.starts_with("proved"), "{fix}: {found}"),
        }
    }
}

#[test]
fn a_goal_on_a_map_finds_the_jammed_button() {
    let args = ["--goal", "blast_door in Open", "--grain", "0.25s"];
    let report = verify(Path::new("examples/lockdown/lockdown.map"), &args).unwrap();
    assert_eq!((&report["grain"], &report["ignores_walls"]), (&15.into(), &true.into()));
    let finding = &report["findings"][0];
    assert_eq!(finding["kind"], "softlock");
    assert!(finding["details"].to_string().contains("plunger in Jammed"), "{finding}");
}

#[test]
fn a_list_that_keeps_growing_ends_the_search_and_is_named() {
    let level = "flag log: list<string>\nflag word = \"a\"\n\
        action Note { for i in 0..100 { log.push(word) } }\ngoal odd: log.len() == 1\n";
    let folder = folder_with(&[("log.wire", level)]);
    let report = verify(&folder.path().join("log.wire"), &[]).unwrap();
    assert_eq!(
        (word(&report["verdict"]), word(&report["grew"][0]["name"])),
        ("inconclusive", "log")
    );
}

#[test]
fn the_limit_on_memory_is_inconclusive() {
    let report = verify(Path::new(DUNGEON), &["--max-memory=1"]).unwrap();
    assert_eq!(report["verdict"], "inconclusive");
    assert_eq!(report["reasons"][0], "the limit on memory was reached");
}

#[test]
fn wrong_options_are_wrong_calls() {
    for option in
        ["--goal=nowhere", "--goal=1 +", "--goal=3", "--grain=0s", "--grain=soon", "--out=a.wire"]
    {
        let output = tickwire().args(["verify", SNOWPEAK, option]).output().unwrap();
        assert_eq!((option, output.status.code()), (option, Some(2)));
        assert!(output.stdout.is_empty());
    }
}

/// No walk climbs thirty steps without a reset, and neither loop is over the budget alone.
#[test]
fn the_steps_of_what_is_left_out_count_against_the_budget() {
    let source = "flag n: int
        flag last: int
        entity lamp { glow: int; input Flash { for i in 0..400 { glow = i } } }
        action Reset { n = 0 }
        action Up if n < 30 {
            n += 1
            if n == 30 { fire lamp.Flash; for i in 0..1700 { last = i } }
        }
        goal home: n == 0";
    let folder = folder_with(&[("a.wire", source)]);
    for (budget, verdict) in [(2000, "violated"), (2200, "proved")] {
        let limit = format!("--limit=steps_per_tick={budget}");
        assert_eq!(verify(&folder.path().join("a.wire"), &[&limit]).unwrap()["verdict"], verdict);
    }
}
