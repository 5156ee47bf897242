//! Collects as data what the command would print and write.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::api::{locate, located};
use crate::build::BuildConfig;
use crate::session::{Console, Destination, Files, Step};
use crate::syntax::{self, Sources, Span};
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

/// A `break` or `watch` that has been reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    /// As `delete` takes it.
    pub number: usize,
    /// When it was reached.
    pub tick: i64,
    /// What runs next, if the level stands in a handler.
    pub location: Option<Location>,
}

pub(super) struct Collector<'a> {
    pub output: Output,
    pub keeps_events: bool,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Console for Collector<'_> {
    fn event(&mut self, sources: &Sources, event: &Event, line: &str) {
        self.output.text.extend([line, "\n"]);
        if self.keeps_events {
            let location = event.span.map(|span| locate(sources, span));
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

    fn diagnostics(&mut self, sources: &Sources, all: &[syntax::Diagnostic]) {
        self.output.diagnostics.extend(all.iter().map(|one| located(sources, one)));
    }

    fn stopped(&mut self, sources: &Sources, number: usize, tick: i64, at: Option<Span>) {
        let location = at.map(|span| locate(sources, span));
        self.output.stops.push(Stop { number, tick, location });
    }

    fn is_interrupted(&self) -> bool {
        (self.should_stop)()
    }
}

/// Keeps what is written in memory, where a later `load` finds it.
pub(super) struct Overlay<'a> {
    below: &'a (dyn FileSystem + Sync),
    written: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl<'a> Overlay<'a> {
    pub fn new(below: &'a (dyn FileSystem + Sync)) -> Self {
        Self { below, written: Mutex::default() }
    }

    pub fn written(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Vec<u8>>> {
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
