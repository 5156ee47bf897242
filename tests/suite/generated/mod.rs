//! Seeded random levels. `SEEDS=100..200` in the environment tries other seeds.

mod answers;
mod arithmetic;
mod dice;
mod level;
mod puzzle;

use std::ops::Range;
use std::path::Path;

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{folder_with, same, text, tickwire, write};

fn seeds(usual: u64) -> Range<u64> {
    let given = std::env::var("SEEDS").ok();
    let bounds = given.as_deref().and_then(|given| given.split_once(".."));
    bounds.map_or(0..usual, |(start, end)| start.parse().unwrap()..end.parse().unwrap())
}

/// Two levels that lead to each other. Both have rooms, and the same module.
const GAME: [(&str, &str); 3] = [
    ("level.wire", "use \"rooms.wire\"\nOnSpawn { wait 13t; leave \"cave.wire\" }"),
    (
        "cave.wire",
        "use std.rooms\nuse \"rooms.wire\"\nentity pit: Room\nevery 9t { leave \"level.wire\" }",
    ),
    (
        "rooms.wire",
        r#"use std.rooms
use "module.wire" as m
entity hall: Room { entity door: Door { to = yard; travel = 1t; hold = 4t; takes = 2t } }
entity yard: Room { OnEntered -> m.a.In0(1); OnLeft -> "m.pack".Use }
m.line.OnPing -> hall.door.Open
every 5t -> hall.door.Open
every 2t { fire world.Walk(if here == hall { yard } else { hall }) }
fn report() { m.report(); print "{current_level} {here} {crossing} {hall.door.state}" }
"#,
    ),
];

/// Every other level is a module in a game of several levels.
fn for_games(seeds: Range<u64>, check: impl Fn(u64, &Path) -> Result<(), String>) {
    for_levels(seeds, level::source, |seed, folder| {
        if seed % 2 == 1 {
            std::fs::rename(folder.join("level.wire"), folder.join("module.wire")).unwrap();
            for (name, source) in GAME {
                write(&folder.join(name), source.as_bytes());
            }
        }
        check(seed, folder)
    });
}

/// Tries a level for each seed, and keeps the first that fails.
fn for_levels(
    seeds: Range<u64>,
    make: impl Fn(u64) -> String,
    check: impl Fn(u64, &Path) -> Result<(), String>,
) {
    for seed in seeds {
        let folder: TempDir = folder_with(&[("level.wire", &make(seed))]);
        if let Err(why) = check(seed, folder.path()) {
            panic!("seed {seed}, kept in {}\n{why}", folder.keep().display());
        }
    }
}

/// The events of a run. Faults are allowed, and errors are not.
fn run(folder: &Path, options: &[&str], commands: &[&str]) -> Result<Vec<Json>, String> {
    let mut run = tickwire();
    run.current_dir(folder).args(["run", "level.wire", "--format", "jsonl"]).args(options);
    let done = run.args(commands.iter().flat_map(|command| ["-e", command])).output().unwrap();
    let errors = text(&done.stderr);
    let is_error = |line: &str| line.starts_with("error") && !line.starts_with("error[fault]");
    if !matches!(done.status.code(), Some(0 | 1)) || errors.lines().any(is_error) {
        return Err(format!("{}\n{errors}", done.status));
    }
    Ok(text(&done.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn lines<'a>(events: impl IntoIterator<Item = &'a Json>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

/// What follows the last `print "mark"`.
fn after_mark(events: &[Json]) -> String {
    let mark = events.iter().rposition(|event| event["text"] == "mark").unwrap();
    lines(&events[mark..])
}

const MARK: &str = "print \"mark\"";
const SUM_UP: &str = "report()";

#[test]
fn a_quiet_run_agrees_with_a_traced_one() {
    for_games(seeds(8), |_, folder| {
        let traced = run(folder, &[], &["tick 40", SUM_UP])?;
        let quiet = run(folder, &["--quiet"], &["tick 40", SUM_UP])?;
        assert!(traced.len() > quiet.len() && !quiet.is_empty());
        let is_loud = |event: &&Json| event["event"] == "print" || event["event"] == "fault";
        same("quiet", &lines(traced.iter().filter(is_loud)), &lines(quiet.iter().filter(is_loud)))
    });
}

#[test]
fn saving_and_loading_changes_nothing() {
    for_games(seeds(6), |seed, folder| {
        let start = format!("tick {}", seed % 20);
        let straight = run(folder, &[], &[&start, "save game.save", MARK, "tick 20", SUM_UP])?;
        let loaded = run(folder, &[], &["load game.save", MARK, "tick 20", SUM_UP])?;
        same("after loading", &after_mark(&straight), &after_mark(&loaded))
    });
}

#[test]
fn rewinding_changes_nothing() {
    for_games(seeds(6), |seed, folder| {
        let (start, seek) = (format!("tick {}", 1 + seed % 20), format!("seek {}", 1 + seed % 20));
        let straight = run(folder, &[], &[&start, MARK, "tick 20", SUM_UP])?;
        let rewound = run(folder, &[], &["tick 30", &seek, MARK, "tick 20", SUM_UP])?;
        same("after rewinding", &after_mark(&straight), &after_mark(&rewound))
    });
}

#[test]
fn formatting_changes_nothing() {
    for_games(seeds(3), |_, folder| {
        let trace = || {
            let mut events = run(folder, &[], &["tick 30", SUM_UP])?;
            events.iter_mut().for_each(|event| {
                ["line", "column"].iter().for_each(|place| event[place] = Json::Null)
            });
            Ok::<_, String>(lines(&events))
        };
        let before = trace()?;
        tickwire().current_dir(folder).args(["fmt", "."]).assert().success();
        tickwire().current_dir(folder).args(["fmt", "--check", "."]).assert().success();
        same("after formatting", &before, &trace()?)
    });
}

#[test]
fn arithmetic_matches_a_plain_model() {
    let source = |seed| arithmetic::programs(seed).0;
    for_levels(seeds(3), source, |seed, folder| {
        let outcome = |event: &Json| match event["event"].as_str()? {
            "print" => Some(arithmetic::canonical(event["text"].as_str()?)),
            "fault" => Some("fault".into()),
            _ => None,
        };
        let events = run(folder, &["--quiet"], &["tick 0"])?;
        let outcomes: Vec<_> = events.iter().filter_map(outcome).collect();
        same("outcomes", &arithmetic::programs(seed).1.join("\n"), &outcomes.join("\n"))
    });
}
