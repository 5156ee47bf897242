//! Runs one scenario from the disk, and words how it went.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use similar::TextDiff;

use super::output::{BAD, GOOD};
use super::{Failure, Outcome, Status, diagnostics, files, level};
use crate::load::{Disk, FileSystem, Roots, has_ending, text};
use crate::tools::BuildConfig;
use crate::tools::scenario::{self, Coverage, first_difference, golden_path, significant_lines};
use crate::tools::session::{Console, Destination};
use crate::value::escape::{one_line, printable};
use crate::write::Kind;
use crate::{Diagnostic, DiagnosticKind};

/// After the first difference the rest of a trace usually differs too.
const DIFF_LINES: usize = 60;
/// After this long the diff is still right, but may be longer than it need be.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// What went wrong.
#[derive(Default)]
pub struct Report {
    /// The first thing, on one plain line.
    pub summary: Option<String>,
    /// All of it, with colours.
    pub text: String,
}

impl Report {
    fn add(&mut self, summary: &str, text: &str) {
        self.summary.get_or_insert_with(|| summary.lines().next().unwrap_or("").into());
        self.text.extend([text, "\n"]);
    }

    fn error(&mut self, message: &str) {
        let message = printable(message);
        self.add(&format!("error: {message}"), &format!("{BAD}error{BAD:#}: {message}"));
    }

    fn surround(&mut self, before: Self, advice: &str) {
        self.summary = before.summary.or(self.summary.take());
        self.text.insert_str(0, &before.text);
        self.add(advice, advice);
    }
}

/// How a scenario went.
#[derive(Default)]
pub struct Tested {
    /// The scenario's path.
    pub name: String,
    pub time: Duration,
    pub status: Status,
    pub report: Report,
    /// Whether the file could be read as a scenario.
    is_well_formed: bool,
    pub is_blessed: bool,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

impl Tested {
    /// The report without colours, if it has failed.
    pub fn failure(&self) -> Option<String> {
        (self.status != Status::Fine)
            .then(|| anstream::adapter::strip_str(self.report.text.trim_end()).to_string())
    }

    /// Whether it could not be run at all, which is no verdict on the level.
    pub fn is_error(&self) -> bool {
        !self.is_well_formed || self.status == Status::WrongCall
    }
}

#[derive(Default)]
pub struct ScenarioRun {
    path: PathBuf,
    blesses: bool,
    /// A golden trace is a file like any other, and has the same limit.
    file_size: usize,
    /// `None` if no golden trace needs it.
    trace: Option<String>,
    tested: Tested,
    /// Faults join the report only if the scenario fails.
    faults: Report,
    /// So do broken invariants.
    breaches: Report,
}

impl ScenarioRun {
    pub fn new(path: &Path, blesses: bool, file_size: usize) -> Self {
        let golden = golden_path(path);
        let trace = (blesses || golden.exists()).then(String::new);
        let name = one_line(&path.to_string_lossy()).into_owned();
        let tested = Tested { name, files: vec![path.into(), golden], ..Tested::default() };
        Self { path: path.into(), blesses, file_size, trace, tested, ..Self::default() }
    }

    /// `adapt` puts the caller's options in the place of the scenario's.
    pub fn run(
        mut self,
        coverage: Option<&mut Coverage>,
        adapt: impl FnOnce(BuildConfig) -> BuildConfig,
    ) -> Tested {
        let started = Instant::now();
        let status = match self.play(coverage, adapt) {
            Ok(status) => status,
            Err(Failure::Message(status, message)) => {
                self.tested.report.error(&message);
                status
            }
            Err(Failure::Source(status, errors)) => {
                self.diagnostics(&errors);
                status
            }
        };
        Tested { status, time: started.elapsed(), ..self.tested }
    }

    fn play(
        &mut self,
        coverage: Option<&mut Coverage>,
        adapt: impl FnOnce(BuildConfig) -> BuildConfig,
    ) -> Outcome {
        let scenario = level::scenario(&self.path, self.file_size)?;
        self.tested.is_well_formed = true;
        let config = adapt(scenario.config);
        self.confine_golden(&config)?;
        self.tested.files.extend(config.path.clone());
        let checked = level::check(config)?;
        self.tested.files.extend(checked.paths().iter().cloned());
        let (checked, is_quiet) = (level::require_no_errors(checked)?, self.trace.is_none());
        let failures = scenario::run(checked, &scenario.script, is_quiet, coverage, self, &Disk)?;
        if self.is_interrupted() {
            let message = format!("the trace is too long: {}", files::file_limit(self.file_size));
            return Err(Failure::Message(Status::Failed, message));
        }
        if failures.faults > 0 {
            let advice = "If a fault is meant, say so with a step `expect fault \"text\"`.";
            self.tested.report.surround(std::mem::take(&mut self.faults), advice);
        }
        if failures.breaches > 0 {
            let advice = "If a broken invariant is meant, say so with a step `expect broken NAME`.";
            self.tested.report.surround(std::mem::take(&mut self.breaches), advice);
        }
        if failures.is_any() { Ok(failures.into()) } else { self.compare() }
    }

    /// A difference quotes it, so it must not be a link to just any file.
    fn confine_golden(&self, config: &BuildConfig) -> Outcome<()> {
        let (golden, mut roots) =
            (golden_path(&self.path), Roots::new(&Disk, &config.options.roots));
        roots.add_folder_of(&self.path);
        if roots.contain(&golden) && has_ending(&Disk.identify(&golden), "trace") {
            return Ok(());
        }
        let name = golden.display();
        Err(Failure::wrong_call(format_args!("{name} is a link out of its folder, or to no trace")))
    }

    fn compare(&mut self) -> Outcome {
        let Some(trace) = &self.trace else { return Ok(Status::Fine) };
        let path = golden_path(&self.path);
        let golden = path.exists().then(|| files::read(&path, self.file_size)).transpose()?;
        let golden = match golden.as_deref().map(text::decode) {
            Some(Err(error)) if !self.blesses => {
                return Err(files::not_text(&path.to_string_lossy(), error.line(), &error));
            }
            golden => golden.and_then(Result::ok),
        };
        if golden.as_ref().is_some_and(|golden| first_difference(golden, trace).is_none()) {
            return Ok(Status::Fine);
        }
        if self.blesses {
            self.tested.is_blessed = true;
            let scenario_folder = self.path.parent().map(Into::into);
            let file = Destination { scenario_folder, ..Destination::new(path) };
            file.write(Kind::GoldenTrace, trace.as_bytes()).map_err(Failure::wrong_call)?;
            return Ok(Status::Fine);
        }
        self.tested.report.error(&format!("the trace differs from {}", path.display()));
        for line in printable(&diff(&golden.unwrap_or_default(), trace)).lines() {
            let style = [('-', BAD), ('+', GOOD)].into_iter().find(|mark| line.starts_with(mark.0));
            let style = style.map(|mark| mark.1).unwrap_or_default();
            let _ = writeln!(self.tested.report.text, "{style}{line}{style:#}");
        }
        self.tested.report.text +=
            "If this run is right, `tickwire test --bless` takes it as the new one.\n";
        Ok(Status::Failed)
    }
}

fn diff(golden: &str, actual: &str) -> String {
    let [golden, actual] = [golden, actual].map(significant_lines);
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&golden, &actual);
    let whole = diff.unified_diff().header("golden", "this run").to_string();
    let mut lines: Vec<_> = whole.lines().map(str::to_owned).collect();
    if lines.len() > DIFF_LINES {
        let more = lines.split_off(DIFF_LINES).len();
        lines.push(format!("... and {more} more lines"));
    }
    lines.join("\n")
}

impl Console for ScenarioRun {
    fn result(&mut self, text: &str) {
        // The run ends only between ticks, and one tick can print a great deal.
        if !self.is_interrupted()
            && let Some(trace) = &mut self.trace
        {
            trace.extend([text, "\n"]);
        }
    }

    fn note(&mut self, text: &str) {
        let line = format!("note: {}", printable(text));
        self.faults.add(&line, &line);
    }

    fn diagnostics(&mut self, all: &[Diagnostic]) {
        for one in all.iter().take(diagnostics::MOST_SHOWN) {
            let report = match one.kind {
                DiagnosticKind::Fault => &mut self.faults,
                DiagnosticKind::Invariant => &mut self.breaches,
                DiagnosticKind::Source | DiagnosticKind::File | DiagnosticKind::Unmet => {
                    &mut self.tested.report
                }
            };
            let summary = format!("{}[{}]: {}", one.severity, one.code, one_line(&one.message));
            report.add(&summary, &(diagnostics::render(one) + "\n"));
        }
    }

    fn is_interrupted(&self) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.len() > self.file_size)
    }
}

#[test]
fn a_difference_is_a_unified_diff() {
    assert_eq!(diff("a\nb\n", "a\nc\n"), "--- golden\n+++ this run\n@@ -1,2 +1,2 @@\n a\n-b\n+c");
}
