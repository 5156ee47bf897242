//! The prompt, without a terminal.

use std::fmt;

use super::output::{Collector, Overlay};
use super::{Graph, Output};
use crate::api::{Result, locate};
use crate::build::{PROMPT, SourceErrors};
use crate::session::{Completion, Script, Session, Settings};
use crate::{FileSystem, Level, Location, NoFiles, Value, graph};

/// The bytes of trace in one call. An event takes many times the room of its line.
const TRACE_SIZE: usize = 16 << 20;
const CONNECTED: &str = "an earlier call has panicked";

/// A running level with its history, driven by the commands of `tickwire repl`.
///
/// It has no [`Host`](crate::Host): the command `answer` says what a `host fn` gives.
pub struct Debugger {
    /// `None` only during a call.
    session: Option<Session<'static>>,
}

impl Debugger {
    /// Loads the level, and gives what its `OnSpawn`s did.
    pub fn start(level: &Level) -> (Self, Output) {
        let mut build = (*level.build).clone();
        build.config.limits.trace_size = TRACE_SIZE;
        let settings = Settings { folds_chains: false, ..Settings::for_prompt(&build) };
        let mut console =
            Collector { output: Output::default(), keeps_events: true, should_stop: &|| false };
        let mut session = Session::start(build, settings, &mut console, &NoFiles);
        session.summarise();
        (Self { session: Some(session.disconnect()) }, console.output)
    }

    /// Runs commands, such as `break gate.Open`, `tick 30`, `back` or `why gate.state`. One that
    /// fails adds to [`Output::diagnostics`], and the rest go on.
    ///
    /// `load`, `reload` and a declaration read from `files`.
    pub fn execute(&mut self, commands: &str, files: &(dyn FileSystem + Sync)) -> Output {
        self.execute_until(commands, files, || false)
    }

    /// The same, but it ends early once `should_stop` says so, as the prompt does at Ctrl-C.
    pub fn execute_until(
        &mut self,
        commands: &str,
        files: &(dyn FileSystem + Sync),
        should_stop: impl Fn() -> bool + Sync,
    ) -> Output {
        let files = Overlay::new(files);
        let mut console =
            Collector { output: Output::default(), keeps_events: true, should_stop: &should_stop };
        let mut session = self.session.take().expect(CONNECTED).connect(&mut console, &files);
        session.execute(&Script::new(PROMPT, commands.into()));
        session.summarise();
        self.session = Some(session.disconnect());
        Output { files: std::mem::take(&mut files.written()), ..console.output }
    }

    /// The value of an expression that changes nothing. At a stop it sees the handler's names.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let session = self.session.as_mut().expect(CONNECTED);
        let value = session.value_of(expression);
        let sources = || session.level().sources.clone();
        Ok(value.map_err(|errors| SourceErrors { sources: sources(), errors })?)
    }

    /// The words that may follow `line`, which is the text before a cursor. Each replaces the text
    /// from the given byte on.
    pub fn complete(&self, line: &str) -> (usize, Vec<String>) {
        match self.session().complete(line) {
            Completion::Words { start, words } => (start, words),
            Completion::Path => (line.len(), vec![]),
        }
    }

    /// The HTML page of `tickwire view`, which plays the history so far on the level's wiring.
    pub fn page(&self, wiring: &Graph) -> Result<String> {
        Ok(graph::page(&wiring.0, &self.session().recording(), "")?)
    }

    /// The tick that the level has come to.
    pub fn now(&self) -> i64 {
        self.session().world().now()
    }

    /// What runs next, if the level has stopped in a handler.
    pub fn location(&self) -> Option<Location> {
        Some(locate(&self.session().level().sources, self.session().next_span()?))
    }

    /// Whether `quit` has been given. No command runs after it.
    pub fn has_quit(&self) -> bool {
        self.session().has_quit()
    }

    fn session(&self) -> &Session<'static> {
        self.session.as_ref().expect(CONNECTED)
    }
}

impl fmt::Debug for Debugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Debugger").field("now", &self.now()).finish_non_exhaustive()
    }
}
