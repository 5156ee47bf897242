//! Runs a scenario, and holds it against its golden trace.

use std::io;
use std::path::Path;

use super::Output;
use super::output::{Collector, Overlay};
use crate::api::Result;
use crate::limits::Limit;
use crate::load::text;
use crate::scenario::{Mistake, Scenario, first_difference, golden_path};
use crate::session::Session;
use crate::{Diagnostic, Error, FileSystem, Location, Options, Severity};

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
    let Scenario { mut config, script } = Scenario::read(path, &read_text(path, file_size, files)?)
        .map_err(|Mistake { line, message }| invalid(path, line, message))?;
    let golden = match read_text(&golden_path(path), file_size, files) {
        Err(Error::Unreadable { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => None,
        golden => Some(golden?),
    };
    config.load.limits = options.limits.clone();
    config.load.roots.clone_from(&options.roots);
    config.limits.trace_size = file_size;
    let build = config.open(files)?.build()?;

    let files = Overlay::new(files);
    let mut console =
        Collector { output: Output::default(), keeps_events: false, should_stop: &should_stop };
    let failures = Session::run_scenario(build, &script, false, &mut console, &files).failures();
    let output = Output { files: std::mem::take(&mut files.written()), ..console.output };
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
