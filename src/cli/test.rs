//! `tickwire test`

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::files::WriteOptions;
use super::options::{Format, LevelOptions};
use super::output::{BAD, GOOD};
use super::scenario_run::{ScenarioRun, Tested};
use super::{Failure, Outcome, Output, Status, files, junit};
use crate::check::counted;
use crate::tools::scenario::{Coverage, Item, Kind};
use crate::value::escape::one_line;
use crate::watch::Stamps;
use crate::write;

#[derive(clap::Args)]
pub struct Args {
    /// Scenarios, and folders to search for `NAME.test.yaml`
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write the golden trace of each scenario whose steps pass
    #[arg(long)]
    bless: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    write: WriteOptions,
    /// List the wires, inputs and states that no scenario ran
    #[arg(long)]
    coverage: bool,
    /// Run again whenever a scenario, a golden trace or a level is saved
    #[arg(long)]
    watch: bool,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    options: LevelOptions,
}

pub fn run(args: Args, out: &mut Output) -> Outcome {
    let mut read = vec![];
    loop {
        let status = run_all(&args, &mut read, out)?;
        if !args.watch || out.has_failed() || out.is_closed() {
            return Ok(status);
        }
        out.note("waiting for a file to be saved; Ctrl-C ends");
        let paths = || [find(&args).unwrap_or_default(), read.clone()].concat();
        let mut stamps = Stamps::of(paths());
        while !stamps.poll(paths) {}
        read.clear();
    }
}

fn find(args: &Args) -> Outcome<Vec<PathBuf>> {
    let is_scenario = |name: &str| name.ends_with(".test.yaml") || name.ends_with(".test.yml");
    let found = files::find(&args.paths, &args.options.roots(), is_scenario)?;
    if found.is_empty() {
        return Err(Failure::wrong_call("found no scenario; one is named `NAME.test.yaml`"));
    }
    Ok(found)
}

/// Adds the files that the results depend on to `read`.
fn run_all(args: &Args, read: &mut Vec<PathBuf>, out: &mut Output) -> Outcome {
    let (mut outcomes, mut coverage) = (vec![], args.coverage.then(Coverage::default));
    for path in find(args)? {
        let run = ScenarioRun::new(&path, args.bless, args.options.file_size());
        let mut outcome = run.run(coverage.as_mut(), |config| args.options.over(config));
        read.append(&mut outcome.files);
        if args.format == Format::Text {
            print(&outcome, out)?;
        }
        outcomes.push(outcome);
    }
    let failed = outcomes.iter().filter(|outcome| outcome.status != Status::Fine).count();
    let passed = outcomes.len() - failed;
    match args.format {
        Format::Text => {
            if let Some(coverage) = &coverage {
                print_coverage(coverage, out)?;
            }
            writeln!(out, "{passed} passed, {failed} failed")?;
        }
        Format::Json => {
            let scenarios = outcomes.iter().map(|outcome| {
                let failure = outcome.failure();
                json!({ "name": outcome.name, "passed": failure.is_none(), "failure": failure })
            });
            let scenarios: Vec<_> = scenarios.collect();
            let mut json = json!({ "passed": passed, "failed": failed, "scenarios": scenarios });
            if let Some(coverage) = &coverage {
                json["never_run"] = never_run(coverage).map(item_json).collect();
            }
            out.json(&json)?;
        }
    }
    if let Some(path) = &args.junit {
        let report = junit::report(&outcomes);
        out.write_to(Some(args.write.to(path, read)), write::Kind::Junit, report.as_bytes())?;
    }
    Ok(outcomes.iter().map(|outcome| outcome.status).max().unwrap_or(Status::Fine))
}

fn print(outcome: &Tested, out: &mut Output) -> Outcome<()> {
    let (style, word) = match outcome.status {
        Status::Fine if outcome.is_blessed => (out.style(GOOD), "blessed"),
        Status::Fine => (out.style(GOOD), "ok"),
        Status::Failed | Status::WrongCall | Status::Undecided => (out.style(BAD), "FAILED"),
    };
    writeln!(out, "{style}{word:<7}{style:#} {}", outcome.name)?;
    if let Some(plain) = outcome.failure() {
        let report = if style.is_plain() { &plain } else { outcome.report.text.trim_end() };
        writeln!(out, "\n{report}\n")?;
    }
    Ok(out.flush()?)
}

fn never_run(coverage: &Coverage) -> impl Iterator<Item = &Item> {
    coverage.items.iter().filter(|(_, has_run)| !**has_run).map(|(item, _)| item)
}

fn item_json(item: &Item) -> serde_json::Value {
    json!({ "kind": item.kind.name(), "name": item.name, "file": item.file, "line": item.line })
}

fn print_coverage(coverage: &Coverage, out: &mut Output) -> Outcome<()> {
    for Item { file, line, kind, name, .. } in never_run(coverage) {
        let text = format!("{file}:{line}: never run: {} {name}", kind.name());
        writeln!(out, "{}", one_line(&text))?;
    }
    let shares = Kind::ALL.map(|kind| {
        let all = || coverage.items.iter().filter(|(item, _)| item.kind == kind);
        let run = all().filter(|(_, has_run)| **has_run).count();
        format!("{run} of {}", counted(all().count(), kind.name()))
    });
    Ok(writeln!(out, "ran {}", shares.join(", "))?)
}
