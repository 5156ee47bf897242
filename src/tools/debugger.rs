//! The prompt, without a terminal.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::output::collect;
use super::{Graph, Output, Replay};
use crate::api::Result;
use crate::check::counted;
use crate::session::{Completion, Failures, Hosting, Script, Session, Settings};
use crate::{FileSystem, Host, Level, Location, NoFiles, Value, graph};

/// The bytes of trace in one call. An event takes many times the room of its line.
const TRACE_SIZE: usize = 16 << 20;
const CONNECTED: &str = "an earlier call has panicked";

/// A running level with its history, driven by the commands of `tickwire repl`.
///
/// It gives the results of each call together. A [`Session`] gives them as they come.
pub struct Debugger<G = ()> {
    /// `None` only during a call.
    session: Option<Session<'static>>,
    game: PhantomData<G>,
}

impl Debugger {
    /// Loads the level, and gives what its `OnSpawn`s did. The command `answer` says what a
    /// `host fn` gives.
    pub fn start(level: &Level) -> (Self, Output) {
        Self::open(level, Hosting::default())
    }

    /// Plays a game's recording to its end, and gives its prints and faults.
    pub fn replay(replay: Replay) -> (Self, Output) {
        let settings = Settings { folds_chains: false, ..Settings::for_prompt(replay.level()) };
        let replay = Replay { level: with_short_trace(replay.level()), ..replay };
        let (session, output) = collect(&NoFiles, true, &|| false, |console, files| {
            let mut session = Session::replay(replay, settings, console, files);
            session.check_replay();
            session.disconnect()
        });
        (Self { session: Some(session), game: PhantomData }, output)
    }

    /// For a binding, which has one type for debuggers with a host and without.
    #[doc(hidden)]
    pub fn cast<G>(self) -> Debugger<G> {
        Debugger { session: self.session, game: PhantomData }
    }
}

impl<G: Send + 'static> Debugger<G> {
    /// The same, with a game's functions and listeners, as [`Session::with_host`] has them.
    pub fn with_host(level: &Level, host: Host<G>) -> Result<(Self, Output)> {
        Ok(Self::open(level, Hosting::new(host, &level.build)?))
    }

    /// The state that the host was made with, if there is a host. Going back does not change it.
    pub fn game(&mut self) -> Option<&mut G> {
        self.session.as_mut().expect(CONNECTED).game()
    }
}

impl<G> Debugger<G> {
    fn open(level: &Level, hosting: Hosting) -> (Self, Output) {
        let settings = Settings { folds_chains: false, ..Settings::for_prompt(level) };
        let level = with_short_trace(level);
        let (session, output) = collect(&NoFiles, true, &|| false, |console, files| {
            let mut session = Session::open(level, settings, console, files, hosting, None);
            session.summarise();
            session.disconnect()
        });
        (Self { session: Some(session), game: PhantomData }, output)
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
        let ((), output) = collect(files, true, &should_stop, |console, files| {
            let mut session = self.session.take().expect(CONNECTED).connect(console, files);
            session.execute(&Script::typed(commands.into()));
            session.summarise();
            self.session = Some(session.disconnect());
        });
        output
    }

    /// The value of an expression that changes nothing. At a stop it sees the handler's names.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        self.session.as_mut().expect(CONNECTED).value_of(expression)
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
        Ok(self.session().page(wiring)?.html)
    }

    /// What the script of that page reads, as JSON, with the future that going back has left.
    /// Its form may change in any release.
    #[doc(hidden)]
    pub fn timeline(&mut self, wiring: &Graph) -> serde_json::Value {
        let recording = self.session.as_mut().expect(CONNECTED).whole_recording();
        let cut = format!("The timeline is full at tick {}.", recording.last_tick);
        graph::page_data(&wiring.0, &recording, if recording.is_cut { &cut } else { "" })
    }

    /// What a player can do now, as [`Session::actions`] gives it.
    pub fn actions(&mut self) -> Vec<String> {
        self.session.as_mut().expect(CONNECTED).actions()
    }

    /// Whether nothing is pending, so that ticks alone would change nothing.
    pub fn is_idle(&self) -> bool {
        self.session().world().is_idle()
    }

    /// The tick that the level has come to.
    pub fn now(&self) -> i64 {
        self.session().now()
    }

    /// What runs next, if the level has stopped in a handler.
    pub fn location(&self) -> Option<Location> {
        self.session().location()
    }

    /// Whether `quit` has been given. No command runs after it.
    pub fn has_quit(&self) -> bool {
        self.session().has_quit()
    }

    fn session(&self) -> &Session<'static> {
        self.session.as_ref().expect(CONNECTED)
    }
}

fn with_short_trace(level: &Level) -> Level {
    let mut level = level.clone();
    let limits = &mut Arc::make_mut(&mut level.build).config.options.limits;
    limits.trace_size = limits.trace_size.min(TRACE_SIZE);
    level
}

impl<G> fmt::Debug for Debugger<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Debugger").field("now", &self.now()).finish_non_exhaustive()
    }
}

/// The page of `tickwire view`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// It needs no other file.
    pub html: String,
    /// What it says at its top about failures, or about a run that is too long. It may be empty.
    pub notice: String,
}

impl Session<'_> {
    /// A page that plays the history so far on the level's wiring.
    pub fn page(&self, wiring: &Graph) -> Result<Page> {
        let (Failures { failed_commands: failed, faults, breaches, .. }, recording) =
            (self.failures(), self.recording());
        let cut =
            format!("the page is full at tick {}, and leaves out the rest", recording.last_tick);
        let parts = [
            (failed > 0).then(|| format!("{} failed", counted(failed, "command"))),
            (faults > 0).then(|| format!("the run had {}", counted(faults, "fault"))),
            (breaches > 0).then(|| format!("the run broke {}", counted(breaches, "invariant"))),
            recording.is_cut.then_some(cut),
        ];
        let notice = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
        Ok(Page { html: graph::page(&wiring.0, &recording, &notice)?, notice })
    }
}
