//! Runs one scenario, and holds it against its golden trace.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::output::{BAD, GOOD};
use super::{Failure, Outcome, Status, diagnostics, files, level};
use crate::load::{Disk, FileSystem, Roots, has_ending, text};
use crate::scenario::coverage::Coverage;
use crate::scenario::{golden, golden_path};
use crate::session::{Build, BuildConfig, Console, FAULT, INVARIANT, Listener, Session, Settings};
use crate::syntax::{Diagnostic, Sources};
use crate::value::escape::printable;
use crate::write::{Destination, Kind};

pub struct Trial<'a> {
    path: &'a Path,
    blesses: bool,
    /// A golden trace is a file like any other, and has the same limit.
    file_size: usize,
    /// `None` if no golden trace needs it.
    trace: Option<String>,
    /// What went wrong, with colours.
    pub report: String,
    /// Faults join the report only if the scenario fails.
    faults: String,
    /// So do broken invariants.
    breaches: String,
    /// Whether the file could be read as a scenario.
    pub is_well_formed: bool,
    pub is_blessed: bool,
    pub coverage: Option<&'a mut Coverage>,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
}

impl<'a> Trial<'a> {
    pub fn new(path: &'a Path, blesses: bool, file_size: usize) -> Self {
        let golden = golden_path(path);
        let trace = (blesses || golden.exists()).then(String::new);
        let (report, faults, breaches) = Default::default();
        Self {
            path,
            blesses,
            file_size,
            trace,
            report,
            faults,
            breaches,
            is_well_formed: false,
            is_blessed: false,
            coverage: None,
            files: vec![golden],
        }
    }

    /// `adapt` puts the caller's options in the place of the scenario's.
    pub fn run(&mut self, adapt: impl FnOnce(BuildConfig) -> BuildConfig) -> Status {
        match self.play(adapt).and_then(|()| self.compare()) {
            Ok(()) => Status::Fine,
            Err(Failure::Reported(status)) => status,
            Err(Failure::Message(status, message)) => {
                let _ = writeln!(self.report, "{BAD}error{BAD:#}: {}", printable(&message));
                status
            }
        }
    }

    fn play(&mut self, adapt: impl FnOnce(BuildConfig) -> BuildConfig) -> Outcome<()> {
        let scenario = level::scenario(self.path, self.file_size)?;
        self.is_well_formed = true;
        let config = adapt(scenario.config);
        self.confine_golden(&config)?;
        self.files.extend(config.path.clone());
        let unit = level::check(&config)?;
        self.files.extend(unit.loaded.paths.iter().cloned());
        if let Some(coverage) = &mut self.coverage
            && unit.errors().is_empty()
        {
            coverage.begin(&unit);
        }
        let build = Build::compile(config, unit).map_err(|(sources, errors)| {
            self.diagnostics(&sources, &errors);
            Failure::Reported(Status::Failed)
        })?;
        let settings = Settings {
            is_quiet: self.trace.is_none(),
            stops_at_failure: true,
            ..Settings::for_scripts([&scenario.script])
        };
        let mut session = Session::start(build, settings, self, &Disk);
        session.execute(&scenario.script);
        let record = session.failures();
        if self.is_interrupted() {
            let message = format!("the trace is too long: {}", files::file_limit(self.file_size));
            return Err(Failure::Message(Status::Failed, message));
        }
        if record.faults > 0 {
            self.report.insert_str(0, &self.faults);
            self.report += "If a fault is meant, say so with a step `expect fault \"text\"`.\n";
        }
        if record.breaches > 0 {
            self.report.insert_str(0, &self.breaches);
            self.report +=
                "If a broken invariant is meant, say so with a step `expect broken NAME`.\n";
        }
        match record.into() {
            Status::Fine => Ok(()),
            status => Err(Failure::Reported(status)),
        }
    }

    /// A difference quotes it, so it must not be a link to just any file.
    fn confine_golden(&self, config: &BuildConfig) -> Outcome<()> {
        let (golden, mut roots) = (golden_path(self.path), Roots::new(&Disk, &config.load.roots));
        roots.add_folder_of(self.path);
        if roots.contain(&golden) && has_ending(&Disk.identify(&golden), "trace") {
            return Ok(());
        }
        let name = golden.display();
        Err(Failure::wrong_call(format_args!("{name} is a link out of its folder, or to no trace")))
    }

    fn compare(&mut self) -> Outcome<()> {
        let (Some(trace), path) = (&self.trace, golden_path(self.path)) else { return Ok(()) };
        let golden = path.exists().then(|| files::read(&path, self.file_size)).transpose()?;
        let golden = match golden.as_deref().map(text::decode) {
            Some(Err(error)) if !self.blesses => {
                return Err(files::not_text(&path.to_string_lossy(), error.line(), &error));
            }
            golden => golden.and_then(Result::ok),
        };
        let difference = golden.map(|golden| golden::difference(&golden, trace));
        if difference == Some(None) {
            return Ok(());
        }
        if self.blesses {
            self.is_blessed = true;
            let scenario_folder = self.path.parent().map(Into::into);
            let file = Destination { scenario_folder, ..Destination::new(path) };
            return file.write(Kind::GoldenTrace, trace.as_bytes()).map_err(Failure::wrong_call);
        }
        let name = path.display().to_string();
        let _ =
            writeln!(self.report, "{BAD}error{BAD:#}: the trace differs from {}", printable(&name));
        for line in printable(&difference.flatten().unwrap_or_default()).lines() {
            let style = [('-', BAD), ('+', GOOD)].into_iter().find(|mark| line.starts_with(mark.0));
            let style = style.map(|mark| mark.1).unwrap_or_default();
            let _ = writeln!(self.report, "{style}{line}{style:#}");
        }
        self.report += "If this run is right, `tickwire test --bless` takes it as the new one.\n";
        Err(Failure::Reported(Status::Failed))
    }
}

impl Console for Trial<'_> {
    fn result(&mut self, text: &str) {
        // The run ends only between ticks, and one tick can print a great deal.
        if !self.is_interrupted() {
            self.trace.iter_mut().for_each(|trace| trace.extend([text, "\n"]));
        }
    }

    fn aside(&mut self, _: &str) {}

    fn note(&mut self, text: &str) {
        let _ = writeln!(self.faults, "note: {}", printable(text));
    }

    fn diagnostics(&mut self, sources: &Sources, all: &[Diagnostic]) {
        for one in all.iter().take(diagnostics::MOST_SHOWN) {
            let report = match one.code {
                FAULT => &mut self.faults,
                INVARIANT => &mut self.breaches,
                _ => &mut self.report,
            };
            let _ = writeln!(report, "{}\n", diagnostics::render(sources, one));
        }
    }

    fn listener(&mut self) -> Option<&mut dyn Listener> {
        Some(*self.coverage.as_mut()?)
    }

    fn is_interrupted(&self) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.len() > self.file_size)
    }
}
