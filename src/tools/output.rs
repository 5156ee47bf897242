//! Collects as data what the command would print and write.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::build::BuildConfig;
use crate::session::{Console, Destination, Files, Step, Stop};
use crate::{Diagnostic, Event, FileSystem, Location, scenario};

/// What came of some commands.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// What happened in the level, as far as `trace` lets it through.
    pub events: Vec<Traced>,
    /// The lines of the answers, such as those of `why`, `whynot` and `show`.
    pub answer: Vec<String>,
    /// The lines of both, in the order in which the prompt prints them.
    pub text: String,
    /// Each `break` and `watch` that stopped the level.
    pub stops: Vec<Stop>,
    /// Commands that failed, faults and broken invariants.
    pub diagnostics: Vec<Diagnostic>,
    /// Remarks, such as what a `load` had to drop.
    pub notes: Vec<String>,
    /// What `save` and `record` would write. Storing these is up to the caller.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

/// An event, with its place in the source and in the trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Traced {
    /// What happened.
    pub event: Event,
    /// The code that did it. What the engine does of itself has none.
    pub location: Option<Location>,
    /// Its line of the trace.
    pub line: String,
}

/// Runs something with a console and files that keep all that they are given.
pub(super) fn collect<T>(
    files: &(dyn FileSystem + Sync),
    keeps_events: bool,
    should_stop: &(dyn Fn() -> bool + Sync),
    run: impl FnOnce(&mut dyn Console, &dyn Files) -> T,
) -> (T, Output) {
    let files = Overlay { below: files, written: Mutex::default() };
    let mut console = Collector { output: Output::default(), keeps_events, should_stop };
    let done = run(&mut console, &files);
    (done, Output { files: std::mem::take(&mut files.written()), ..console.output })
}

struct Collector<'a> {
    output: Output,
    keeps_events: bool,
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Console for Collector<'_> {
    fn event(&mut self, event: &Event, line: &str, locate: &dyn Fn() -> Option<Location>) {
        self.output.text.extend([line, "\n"]);
        if self.keeps_events {
            let location = locate();
            self.output.events.push(Traced { event: event.clone(), location, line: line.into() });
        }
    }

    fn result(&mut self, text: &str) {
        self.output.text.extend([text, "\n"]);
        self.output.answer.extend(text.lines().map(String::from));
    }

    fn note(&mut self, text: &str) {
        self.output.notes.push(text.into());
    }

    fn diagnostics(&mut self, all: &[Diagnostic]) {
        self.output.diagnostics.extend_from_slice(all);
    }

    fn stopped(&mut self, stop: Stop) {
        self.output.stops.push(stop);
    }

    fn is_interrupted(&self) -> bool {
        (self.should_stop)()
    }
}

/// Keeps what is written in memory, where a later `load` finds it.
struct Overlay<'a> {
    below: &'a (dyn FileSystem + Sync),
    written: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Overlay<'_> {
    fn written(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<u8>>> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FileSystem for Overlay<'_> {
    fn read(&self, path: &Path, most: usize) -> io::Result<Vec<u8>> {
        match self.written().get(path) {
            Some(bytes) => Ok(bytes.clone()),
            None => self.below.read(path, most),
        }
    }

    fn identify(&self, path: &Path) -> PathBuf {
        self.below.identify(path)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        self.below.list(folder)
    }
}

impl Files for Overlay<'_> {
    fn save(&self, to: &Destination, bytes: &[u8]) -> Result<(), String> {
        to.confine(self, &crate::load::without_dots(&to.path)).map_err(|why| to.cannot(why))?;
        if !to.force
            && to.inputs.iter().any(|input| self.identify(input) == self.identify(&to.path))
        {
            return Err(to.cannot("this command reads it"));
        }
        self.written().insert(to.path.clone(), bytes.into());
        Ok(())
    }

    fn record(
        &self,
        to: Destination,
        config: &BuildConfig,
        steps: &[Step],
    ) -> Result<String, String> {
        self.save(&to, scenario::write(config, steps, &to.path, self).as_bytes())?;
        Ok(format!("recorded {}", to.path.display()))
    }
}
