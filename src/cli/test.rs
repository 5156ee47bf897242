//! `tickwire test`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;

use super::files::WriteOptions;
use super::options::{Format, LevelOptions};
use super::output::{BAD, GOOD};
use super::trial::Trial;
use super::watch::Stamps;
use super::{Failure, Outcome, Output, Status, files};
use crate::check::counted;
use crate::scenario::coverage::{Coverage, Item, Kind};
use crate::scenario::{self, junit};
use crate::value::escape::one_line;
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

struct Verdict {
    name: String,
    time: Duration,
    status: Status,
    /// What went wrong, with colours.
    report: String,
    is_well_formed: bool,
    is_blessed: bool,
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
    let found = files::find(&args.paths, &args.options.roots(), scenario::is_scenario_name)?;
    if found.is_empty() {
        return Err(Failure::wrong_call("found no scenario; one is named `NAME.test.yaml`"));
    }
    Ok(found)
}

/// Adds the files that the results depend on to `read`.
fn run_all(args: &Args, read: &mut Vec<PathBuf>, out: &mut Output) -> Outcome {
    let (mut verdicts, mut coverage) = (vec![], args.coverage.then(Coverage::default));
    for path in find(args)? {
        let verdict = judge(&path, args, coverage.as_mut(), read);
        if args.format == Format::Text {
            print(&verdict, out)?;
        }
        verdicts.push(verdict);
    }
    let failed = verdicts.iter().filter(|verdict| verdict.status != Status::Fine).count();
    let passed = verdicts.len() - failed;
    let failures: Vec<_> = verdicts.iter().map(Verdict::failure).collect();
    let results = || verdicts.iter().zip(&failures);
    match args.format {
        Format::Text => {
            coverage.iter().try_for_each(|coverage| print_coverage(coverage, out))?;
            writeln!(out, "{passed} passed, {failed} failed")?;
        }
        Format::Json => {
            let scenarios = results().map(|(verdict, failure)| {
                json!({ "name": verdict.name, "passed": failure.is_none(), "failure": failure })
            });
            let scenarios: Vec<_> = scenarios.collect();
            let mut json = json!({ "passed": passed, "failed": failed, "scenarios": scenarios });
            coverage.iter().for_each(|coverage| {
                json["never_run"] = never_run(coverage).map(item_json).collect()
            });
            out.json(&json)?;
        }
    }
    if let Some(path) = &args.junit {
        let cases = results().map(|(verdict, failure)| junit::Case {
            name: &verdict.name,
            time: verdict.time,
            is_error: !verdict.is_well_formed || verdict.status == Status::WrongCall,
            failure: failure.as_deref(),
        });
        let report = junit::report(&cases.collect::<Vec<_>>());
        out.write_to(Some(args.write.to(path, read)), write::Kind::Junit, report.as_bytes())?;
    }
    Ok(verdicts.iter().map(|verdict| verdict.status).max().unwrap_or(Status::Fine))
}

fn judge(
    path: &Path,
    args: &Args,
    coverage: Option<&mut Coverage>,
    read: &mut Vec<PathBuf>,
) -> Verdict {
    let (started, mut trial) =
        (Instant::now(), Trial::new(path, args.bless, args.options.file_size()));
    trial.coverage = coverage;
    let status = trial.run(|config| args.options.over(config));
    read.push(path.into());
    read.append(&mut trial.files);
    let name = one_line(&path.to_string_lossy()).into_owned();
    Verdict {
        name,
        time: started.elapsed(),
        status,
        report: trial.report,
        is_well_formed: trial.is_well_formed,
        is_blessed: trial.is_blessed,
    }
}

impl Verdict {
    fn failure(&self) -> Option<String> {
        (self.status != Status::Fine)
            .then(|| anstream::adapter::strip_str(self.report.trim_end()).to_string())
    }
}

fn print(verdict: &Verdict, out: &mut Output) -> Outcome<()> {
    let (style, word) = match verdict.status {
        Status::Fine if verdict.is_blessed => (out.style(GOOD), "blessed"),
        Status::Fine => (out.style(GOOD), "ok"),
        _ => (out.style(BAD), "FAILED"),
    };
    writeln!(out, "{style}{word:<7}{style:#} {}", verdict.name)?;
    if let Some(plain) = verdict.failure() {
        let report = if style.is_plain() { &plain } else { verdict.report.trim_end() };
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
        writeln!(
            out,
            "{}",
            one_line(&format!("{file}:{line}: never run: {} {name}", kind.name()))
        )?;
    }
    let shares = Kind::ALL.map(|kind| {
        let all = || coverage.items.iter().filter(|(item, _)| item.kind == kind);
        let run = all().filter(|(_, has_run)| **has_run).count();
        format!("{run} of {}", counted(all().count(), kind.name()))
    });
    Ok(writeln!(out, "ran {}", shares.join(", "))?)
}
