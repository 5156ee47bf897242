//! Runs each level under `tests/lang` against the expectations in its comments.
//!
//! `// prints: TEXT` is the next line printed. `// error: TEXT`, `// warning: TEXT` and
//! `// fault: TEXT` are reported on that line, with that text in their code, message or hint.
//! `// run: COMMAND` lines run first, and then `// ticks: N`. Every error and fault must be
//! expected, and so must every warning in a file that expects one or lies under `lints`.
//! Those run only if they print something.

use std::path::Path;

use serde_json::Value as Json;

use crate::replay;
use crate::support::{check_each, files, same, text, tickwire};

const MARKS: [&str; 6] = ["prints", "error", "warning", "fault", "run", "ticks"];

#[test]
fn fixtures() {
    check_each(files("tests/lang", ".wire"), |path| {
        let source = text(&std::fs::read(path).unwrap());
        let fixture = Fixture { path, source: &source };
        fixture.check()?;
        let is_about_lints =
            path.starts_with("tests/lang/lints") && fixture.marks("prints").is_empty();
        if fixture.marks("error").is_empty() && !is_about_lints { fixture.run() } else { Ok(()) }
    });
}

struct Fixture<'a> {
    path: &'a Path,
    source: &'a str,
}

impl Fixture<'_> {
    /// The line and text of each comment of one kind. A line may have several.
    fn marks(&self, kind: &str) -> Vec<(u64, &str)> {
        let mut found = vec![];
        for (number, line) in (1..).zip(self.source.lines()) {
            for (at, mark) in line.match_indices(&format!("// {kind}:")) {
                let rest = &line[at + mark.len()..];
                let ends = MARKS.iter().filter_map(|next| rest.find(&format!("// {next}:")));
                let rest = rest[..ends.min().unwrap_or(rest.len())].trim_end();
                found.push((number, rest.strip_prefix(' ').unwrap_or(rest)));
            }
        }
        found
    }

    fn check(&self) -> Result<(), String> {
        let done = tickwire().args(["check", "--format", "json"]).arg(self.path).output().unwrap();
        let all: Vec<Json> =
            serde_json::from_slice(&done.stdout).map_err(|_| text(&done.stderr))?;
        let with = |severity: &str| all.iter().filter(|one| one["severity"] == severity).collect();
        self.compare("error", with("error"))?;
        if self.marks("warning").is_empty() && !self.path.starts_with("tests/lang/lints") {
            return Ok(());
        }
        self.compare("warning", with("warning"))
    }

    fn compare(&self, kind: &str, reported: Vec<&Json>) -> Result<(), String> {
        let expected = self.marks(kind);
        let fits = |report: &Json, (line, part): &(u64, &str)| {
            let has_part = |field| report[field].as_str().is_some_and(|text| text.contains(part));
            report["line"] == *line && ["code", "message", "hint"].into_iter().any(has_part)
        };
        let missing = expected.iter().filter(|mark| !reported.iter().any(|one| fits(one, mark)));
        let extra = reported.iter().filter(|one| !expected.iter().any(|mark| fits(one, mark)));
        let problems: Vec<_> = (missing.map(|mark| format!("no {kind} like {mark:?}")))
            .chain(extra.map(|one| format!("unexpected {kind}: {one}")))
            .collect();
        if problems.is_empty() { Ok(()) } else { Err(problems.join("\n")) }
    }

    fn run(&self) -> Result<(), String> {
        let mut commands: Vec<_> = self.marks("run").iter().map(|run| run.1.to_owned()).collect();
        commands.extend(self.marks("ticks").iter().map(|ticks| format!("tick {}", ticks.1)));
        let events = self.events(&commands, &[])?;
        let of_kind = |kind: &'static str| events.iter().filter(move |one| one["event"] == kind);
        let printed: Vec<_> = of_kind("print").map(|one| one["text"].as_str().unwrap()).collect();
        let printed: Vec<_> = printed.iter().flat_map(|text| text.split('\n')).collect();
        let printed: Vec<_> = printed.into_iter().map(str::trim_end).collect();
        let expected: Vec<_> = self.marks("prints").iter().map(|mark| mark.1).collect();
        self.compare("fault", of_kind("fault").collect())?;
        same("printed", &expected.join("\n"), &printed.join("\n"))?;

        self.check_replays(&commands, &events)?;
        let is_loud = |one: &&Json| one["event"] == "print" || one["event"] == "fault";
        let quiet = self.events(&commands, &["--quiet"])?;
        same(
            "a quiet run",
            &lines(events.iter().filter(is_loud)),
            &lines(quiet.iter().filter(is_loud)),
        )
    }

    /// The second half of the run must be the same again after a rewind, and after a save.
    fn check_replays(&self, commands: &[String], events: &[Json]) -> Result<(), String> {
        let (ticks, own) = (self.marks("ticks"), &commands[..self.marks("run").len()]);
        let last = events.last().map_or(0, |event| event["tick"].as_u64().unwrap());
        let total = ticks.first().map_or(last, |ticks| ticks.1.parse().unwrap()).clamp(1, 1000);
        let first = [own, &[format!("tick {}", total / 2)]].concat();
        replay::check(self.path, &first, &[format!("tick {}", total - total / 2)], false)
    }

    fn events(&self, commands: &[String], options: &[&str]) -> Result<Vec<Json>, String> {
        let mut run = tickwire();
        run.args(["run", "--format", "jsonl"]).arg(self.path).args(options);
        let done = run.args(commands.iter().flat_map(|command| ["-e", command])).output().unwrap();
        let events: Vec<Json> =
            text(&done.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let has_fault = events.iter().any(|event| event["event"] == "fault");
        let errors = text(&done.stderr);
        if done.status.code() != Some(has_fault.into()) || errors.lines().any(is_failed_command) {
            return Err(format!("{}\n{errors}", done.status));
        }
        Ok(events)
    }
}

fn is_failed_command(line: &str) -> bool {
    line.starts_with("error") && !line.starts_with("error[fault]")
}

fn lines<'a>(events: impl Iterator<Item = &'a Json>) -> String {
    events.map(|event| format!("{event}\n")).collect()
}
