//! Reading, running and writing scenarios, and what they cover of a level.

use std::io;
use std::path::Path;

use super::CheckedLevel;
use super::Output;
use super::output::collect;
use crate::api::Result;
use crate::limits::Limit;
use crate::load::text;
use crate::scenario::Mistake;
pub use crate::scenario::coverage::{Coverage, Item, Kind};
pub use crate::scenario::{Scenario, first_difference, golden_path, significant_lines, write};
pub use crate::session::Step;
use crate::session::{Console, Failures, Files, Hosting, NoConsole, Script, Session, Settings};
use crate::{Diagnostic, Error, FileSystem, Level, Location, NoFiles, Options, Severity};

impl Scenario {
    /// From the text of the file at `path`. A mistake is an [`Error::Invalid`].
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        Self::read(path, text).map_err(|Mistake { line, message }| invalid(path, line, message))
    }
}

/// Runs a scenario's steps on its level, up to the first that fails. Unless it `is_quiet`, the
/// console's results are the trace. It fails if the level has errors.
pub fn run(
    level: CheckedLevel,
    steps: &Script,
    is_quiet: bool,
    mut coverage: Option<&mut Coverage>,
    console: &mut dyn Console,
    files: &dyn Files,
) -> Result<Failures> {
    level.require_no_errors()?;
    if let Some(coverage) = &mut coverage {
        coverage.begin(&level);
    }
    let settings = Settings { is_quiet, stops_at_failure: true, ..Settings::for_scripts([steps]) };
    let listener = coverage.map(|coverage| coverage as _);
    let mut session =
        Session::open(level.compile()?, settings, console, files, Hosting::default(), listener);
    session.execute(steps);
    Ok(session.failures())
}

/// The steps of a finding of `verify`, and one more for each invariant that they break but do not
/// expect.
pub fn steps_of_finding(level: Level, commands: &[String]) -> Vec<Step> {
    let (mut commands, script) = (commands.to_vec(), Script::new("", commands.join("\n")));
    let (settings, mut console) =
        (Settings { is_quiet: true, ..Settings::for_scripts([&script]) }, NoConsole);
    let mut session = Session::start(level, settings, &mut console, &NoFiles);
    session.execute(&script);
    if session.failures().breaches > 0 {
        commands.extend(session.broken_invariants().map(|name| format!("expect broken {name}")));
    }
    commands.into_iter().map(Step::Command).collect()
}

/// How a scenario went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestResult {
    /// Whether every step ran and passed, every fault and broken invariant was expected, and the
    /// trace is the golden one, if there is one.
    pub passed: bool,
    /// The first line, from 1, at which the trace is not the golden one.
    pub differs_at: Option<usize>,
    /// Its `text` is the trace, which `NAME.trace` should hold. Its `events` are empty.
    pub output: Output,
}

/// Runs the scenario in a `.test.yaml` file. It fails if that or its level cannot be read, or has
/// errors. A run that `should_stop` ends does not pass.
///
/// Of `options`, only the limits and the roots count: a scenario names all the rest itself.
pub fn test(
    path: impl AsRef<Path>,
    options: &Options,
    files: &(dyn FileSystem + Sync),
    should_stop: impl Fn() -> bool + Sync,
) -> Result<TestResult> {
    let (path, file_size) = (path.as_ref(), options.limits.file_size);
    let Scenario { mut config, script } =
        Scenario::parse(path, &read_text(path, file_size, files)?)?;
    let golden = match read_text(&golden_path(path), file_size, files) {
        Err(Error::Unreadable { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => None,
        golden => Some(golden?),
    };
    config.options.limits = options.limits.clone();
    config.options.limits.trace_size = file_size;
    config.options.roots.clone_from(&options.roots);
    let level = config.open(files)?;
    let (failures, output) = collect(files, false, &should_stop, |console, files| {
        run(level, &script, false, None, console, files)
    });
    let failures = failures?;
    let differs_at = golden.and_then(|golden| first_difference(&golden, &output.text));
    let passed = !failures.is_any() && !failures.was_interrupted && differs_at.is_none();
    Ok(TestResult { passed, differs_at, output })
}

fn read_text(path: &Path, limit: usize, files: &dyn FileSystem) -> Result<String> {
    let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
    let bytes = files.read(path, limit.saturating_add(1)).map_err(unreadable)?;
    if bytes.len() > limit {
        let message = format!("it is over the limit `{}`", Limit::FileSize.name());
        return Err(unreadable(io::Error::other(message)));
    }
    text::decode(&bytes).map_err(|error| invalid(path, error.line(), error.to_string()))
}

fn invalid(path: &Path, line: usize, message: String) -> Error {
    let location = Location::new(path.to_string_lossy().into(), line, 1);
    Error::Invalid(vec![Diagnostic::new(Severity::Error, "scenario", message, location)])
}
