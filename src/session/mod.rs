//! A running level and the command language that drives it: the prompt, scripts and scenarios.

mod actions;
mod answer;
mod arguments;
mod attached;
mod causes;
mod chain;
mod command;
mod complete;
mod console;
mod contradiction;
mod expect;
mod explain;
mod faults;
mod files;
mod fold;
mod help;
mod history;
mod invariants;
#[cfg(feature = "cli")]
mod lines;
mod look;
mod numbering;
mod pattern;
mod pending;
mod play;
mod probe;
mod recording;
mod reload;
mod report;
#[cfg(feature = "live")]
mod sentry;
mod settings;
mod solve;
mod stops;
mod subject;
mod table;
mod tape;
pub mod trace;
mod transcribe;
mod travel;
mod why;
mod whynot;
mod wires;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "cli")]
pub use attached::Remote;
pub use attached::Request;
pub use command::{Open, Script};
pub use complete::Completion;
pub use console::{Console, Destination, Files, NoConsole, Stop};
pub use explain::result_of;
pub use history::{Hosting, Listener};
#[cfg(feature = "cli")]
pub use lines::Motion;
pub use numbering::Numbering;
pub use recording::{Effect, EntityHistory, Entry, Recording, Values};
#[cfg(feature = "live")]
pub use sentry::Sentry;
pub use settings::Settings;
#[cfg(feature = "live")]
pub use stops::Breakpoint;
pub use travel::Step;

use crate::build::{Build, BuildConfig};
use crate::compile::Level;
use crate::load::NoFiles;
use crate::runtime::{Handle, World};
use crate::syntax::ast::ExprKind;
use crate::syntax::{
    Diagnostic, DiagnosticKind, FileKind, STATEMENT_WORDS, Span, TokenKind, did_you_mean,
    parse_expr, tokenize,
};
use crate::{Error, Host};
use attached::Attached;
use command::{Command, verbs};
use history::{History, Move};
use invariants::Breaches;
use play::Plan;
use report::Reporter;
use stops::Stops;
use tape::Tape;
use travel::Journal;

/// An error that is not about the text of a command.
fn error_of(kind: DiagnosticKind, code: &'static str, at: Span, message: String) -> Diagnostic {
    Diagnostic { kind, ..Diagnostic::error(code, at, message) }
}

/// Why a command failed, unless that has been printed. Its spans lie in the running level's sources.
struct CommandError(Vec<Diagnostic>);

type Result<T = ()> = std::result::Result<T, CommandError>;

impl From<Diagnostic> for CommandError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// What went wrong in a session.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Failures {
    pub failed_commands: usize,
    /// Whether one of those could not read or write a file.
    pub has_file_error: bool,
    /// Whether the console cut a script short.
    pub was_interrupted: bool,
    /// Faults that no `expect fault` has claimed.
    pub faults: usize,
    /// Broken invariants that no `expect` has claimed.
    pub breaches: usize,
}

impl Failures {
    /// Whether anything but an interruption has gone wrong.
    pub fn is_any(self) -> bool {
        self.failed_commands + self.faults + self.breaches > 0
    }
}

/// A running level with its history. It takes the commands of `tickwire repl`, and gives their
/// results to a [`Console`] as they come.
pub struct Session<'a> {
    console: &'a mut dyn Console,
    files: &'a dyn Files,
    /// Someone else who wants to see the level run. It cannot pause it.
    listener: Option<&'a mut (dyn Listener + Send)>,
    history: History,
    reporter: Reporter,
    stops: Stops,
    /// What was under way at the last stop.
    plan: Option<Plan>,
    journal: Journal,
    breaches: Breaches,
    failures: Failures,
    has_quit: bool,
    /// The command that is running.
    at: Span,
    /// Where its paths start, if it is a scenario's.
    scenario_folder: Option<PathBuf>,
    /// Those of the scripts so far.
    script_files: Vec<PathBuf>,
    /// Whether the last `load` failed, so that this is not the game that was asked for.
    has_failed_load: bool,
    /// The recording that it plays, and the game that is still making it.
    tape: Option<Tape>,
    attached: Option<Attached>,
}

impl<'a> Session<'a> {
    /// Loads the level, which runs its `OnSpawn`s.
    pub fn start(
        level: crate::Level,
        settings: Settings,
        console: &'a mut dyn Console,
        files: &'a dyn Files,
    ) -> Self {
        Self::open(level, settings, console, files, Hosting::default(), None)
    }

    /// The same, with a game's functions and listeners. Going back and asking why call none of them
    /// again. It fails if one has another signature than the level's. Any may be missing.
    pub fn with_host<G: Send + 'static>(
        level: crate::Level,
        host: Host<G>,
        settings: Settings,
        console: &'a mut dyn Console,
        files: &'a dyn Files,
    ) -> std::result::Result<Self, Error> {
        let hosting = Hosting::new(host, &level.build)?;
        Ok(Self::open(level, settings, console, files, hosting, None))
    }

    pub(crate) fn open(
        level: crate::Level,
        settings: Settings,
        console: &'a mut dyn Console,
        files: &'a dyn Files,
        hosting: Hosting,
        listener: Option<&'a mut (dyn Listener + Send)>,
    ) -> Self {
        let mut session = Self::new(level, settings, console, files, hosting, listener);
        session.reporter.hides_changes = session.settings().hides_load;
        session.perform(Move::Load);
        session.send_queued();
        session.reporter.hides_changes = false;
        // Limits that leave no room even for `world` have caused a fault, and no command can run.
        session.has_quit = !session.world().exists(Handle::WORLD);
        if !session.has_quit {
            session.test_invariants();
        }
        session.expect_what_went_wrong();
        session
    }

    /// One whose level has yet to be loaded.
    fn new(
        level: crate::Level,
        settings: Settings,
        console: &'a mut dyn Console,
        files: &'a dyn Files,
        hosting: Hosting,
        listener: Option<&'a mut (dyn Listener + Send)>,
    ) -> Self {
        let build = Arc::unwrap_or_clone(level.build);
        let trace_size = build.config.options.limits.trace_size;
        Self {
            console,
            files,
            listener,
            history: History::new(build, hosting, settings.keeps_checkpoints),
            reporter: Reporter::new(settings, trace_size),
            stops: Stops::default(),
            plan: None,
            journal: Journal::default(),
            breaches: Breaches::default(),
            failures: Failures::default(),
            has_quit: false,
            at: Span::default(),
            scenario_folder: None,
            script_files: vec![],
            has_failed_load: false,
            tape: None,
            attached: None,
        }
    }

    /// The state of the host that it was started with, if that is a `G`.
    pub fn game<G: 'static>(&mut self) -> Option<&mut G> {
        self.history.hosting.game()
    }

    /// Goes on with another console and other files.
    pub fn connect<'b>(self, console: &'b mut dyn Console, files: &'b dyn Files) -> Session<'b> {
        Session {
            console,
            files,
            listener: None,
            history: self.history,
            reporter: self.reporter,
            stops: self.stops,
            plan: self.plan,
            journal: self.journal,
            breaches: self.breaches,
            failures: self.failures,
            has_quit: self.has_quit,
            at: self.at,
            scenario_folder: self.scenario_folder,
            script_files: self.script_files,
            has_failed_load: self.has_failed_load,
            tape: self.tape,
            attached: self.attached,
        }
    }

    /// Lets go of the console and the files, so that it can be kept between commands.
    pub fn disconnect(self) -> Session<'static> {
        // It has no size, so nothing is leaked.
        self.connect(Box::leak(Box::new(NoConsole)), &NoFiles)
    }

    pub(crate) fn level(&self) -> &Level {
        &self.history.build().level
    }

    pub(crate) fn world(&self) -> &World {
        self.history.world()
    }

    /// The tick that the level has come to.
    pub fn now(&self) -> i64 {
        self.world().now()
    }

    /// Whether it has stopped in the middle of that tick.
    pub fn is_paused(&self) -> bool {
        self.world().is_paused()
    }

    /// Those of the files that the level is made of.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.history.build().loaded.paths.clone()
    }

    /// What has gone wrong so far.
    pub fn failures(&self) -> Failures {
        let (faults, breaches) = (self.reporter.unclaimed_faults, self.breaches.unexpected());
        Failures { faults, breaches, ..self.failures }
    }

    /// Whether `quit` has been given. No command runs after it.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Runs a script to its end, or to a `quit`, an interruption or a `load` that fails.
    pub fn execute(&mut self, script: &Script) {
        self.scenario_folder.clone_from(&script.scenario_folder);
        self.script_files.extend(script.path.clone());
        let mut added = None;
        for range in &script.commands {
            let has_failed = self.settings().stops_at_failure && self.failures.failed_commands > 0;
            if self.has_quit || has_failed || self.console.is_interrupted() {
                break;
            }
            self.follow_game();
            // Each build of the level has sources of its own.
            let build = self.history.build_number();
            let file = match added {
                Some((number, file)) if number == build => file,
                _ if script.is_typed => self.add_typed(script.text.clone()).file,
                _ => self.add_source(&script.name, script.text.clone()).file,
            };
            added = Some((build, file));
            self.at = Span { file, start: range.start as u32, end: range.end as u32 };
            if self.execute_one(&script.text[range.clone()]).is_break() {
                break;
            }
        }
        self.failures.was_interrupted |= self.console.is_interrupted();
    }

    /// Says how often the faults so far were repeated. Each is then shown anew.
    pub fn summarise(&mut self) {
        self.reporter.summarise(self.console);
    }

    fn execute_one(&mut self, line: &str) -> ControlFlow<()> {
        self.reporter.fault_counts.begin_command();
        let before = self.history.begin_command();
        let parsed = command::parse(line, self.at, &|word| self.is_name(word));
        self.reporter.is_question = matches!(parsed, Ok(Command::Why(_) | Command::WhyNot(_)));
        let is_load = match &parsed {
            Ok(command) => matches!(command, Command::Load { .. }),
            Err(_) => command::first_word(line) == "load",
        };
        let result = parsed.map_err(CommandError::from).and_then(|command| {
            let result = self.dispatch_to_game(&command).unwrap_or_else(|| self.dispatch(&command));
            self.reporter.folder.flush(self.console);
            self.test_invariants();
            self.note_in_journal(&command, line, before, result.is_ok());
            result
        });
        if is_load {
            self.has_failed_load = result.is_err();
        }
        self.report_failure(result);
        if !is_load || !self.has_failed_load {
            return ControlFlow::Continue(());
        }
        // What follows was meant for the saved game. Only at the prompt can someone try again.
        if !self.settings().is_prompt {
            self.has_quit = true;
            self.console.note("the script ends here, since its game was not loaded");
        }
        ControlFlow::Break(())
    }

    fn report_failure(&mut self, result: Result) {
        let Err(CommandError(diagnostics)) = result else { return };
        self.failures.failed_commands += 1;
        self.failures.has_file_error |=
            diagnostics.iter().any(|one| one.kind == DiagnosticKind::File);
        self.console.report(&self.history.build().level.sources, &diagnostics);
    }

    fn dispatch(&mut self, command: &Command) -> Result {
        match command {
            Command::Wire(span) => self.wire(*span).map_err(|error| self.with_verb_hint(error)),
            Command::Tick(amount) => self.tick(*amount),
            Command::Until { condition, within } => self.until(*condition, *within),
            Command::Do(Some(action)) => self.act(*action),
            Command::Do(None) => self.list_actions(),
            Command::Draw(outcomes) => self.draw(outcomes),
            Command::Answer { question, results } => self.fix_answer(*question, *results),
            Command::EntFire(words) => self.ent_fire(words),
            Command::Expect(condition) => self.expect(*condition),
            Command::ExpectFault(text) => self.expect_fault(*text),
            Command::ExpectTrace(text) => self.expect_trace(*text),
            Command::ExpectBroken(name) => self.expect_broken(name),
            Command::Show(name) => self.show(name),
            Command::List(pattern) => self.list(pattern.as_ref()),
            Command::Flags => self.flags(),
            Command::Pending(name) => self.pending(name.as_ref()),
            Command::Wires(name) => self.wires(name),
            Command::Trace(choice) => self.choose_trace(choice.as_ref()),
            Command::Break(Some(what)) => self.break_on(*what),
            Command::Break(None) => self.list_stops(),
            Command::BreakAtLine { file, line } => self.break_at_line(file.as_ref(), *line),
            Command::Watch(value) => self.watch(*value),
            Command::Delete(number) => self.delete(*number),
            Command::DeleteAll => self.delete_all(),
            Command::Step(count) => self.step(*count),
            Command::Continue => self.go_on(),
            Command::Where => self.chain_to_here(),
            Command::Why(what) => self.why(*what),
            Command::WhyNot(what) => self.why_not(*what),
            Command::Solve(goal) => self.solve(*goal),
            Command::Locals => self.locals(),
            Command::Back(amount) => self.back(*amount),
            Command::Seek(tick) => self.seek(*tick),
            Command::Undo => self.undo(),
            Command::Restart => self.restart(),
            Command::Reload { force } => self.reload(*force),
            Command::Save { file, force } => self.save(file, *force),
            Command::Load { file, force } => self.load(file, *force),
            Command::Record { file, force } => self.record_scenario(file, *force),
            Command::Help(topic) => self.help(topic.as_ref()),
            Command::Quit if self.settings().stops_at_failure => {
                let message =
                    "a scenario cannot `quit`: its later steps would pass without running";
                Err(Diagnostic::error("usage", self.at, message).into())
            }
            Command::Quit => {
                self.has_quit = true;
                Ok(())
            }
            Command::Verify(verdict) => self.expect_verdict(*verdict),
        }
    }

    /// `tikc 5` is a mistyped verb rather than bad Wire.
    fn with_verb_hint(&self, CommandError(mut diagnostics): CommandError) -> CommandError {
        let word = command::first_word(self.text(self.at));
        let line = self.text(self.at);
        let mut rest = tokenize(line, word.len()..line.len());
        rest.retain(|token| token.is_code());
        let has_gap = rest.first().is_none_or(|next| next.start as usize > word.len());
        let looks_like_verb = has_gap
            && !rest
                .iter()
                .any(|token| token.kind == TokenKind::Symbol && token.text(line).contains('='));
        let is_known = diagnostics.iter().any(|one| one.code == "usage")
            || self.is_name(word)
            || STATEMENT_WORDS.contains(&word);
        let hint = did_you_mean(word, verbs::all().map(|verb| verb.word));
        if let Some(hint) = hint.filter(|_| looks_like_verb && !is_known) {
            let span = Span { end: self.at.start + word.len() as u32, ..self.at };
            let message = format!("there is no command `{word}`");
            diagnostics = vec![Diagnostic::error("usage", span, message).hint(hint)];
        } else if let [only] = &mut diagnostics[..]
            && self.parse(self.at, parse_expr).is_ok_and(|it| matches!(it.kind, ExprKind::Name(_)))
        {
            only.hint.get_or_insert_with(|| "`help` lists the commands".into());
        }
        CommandError(diagnostics)
    }

    fn add_source(&mut self, name: &str, text: String) -> Span {
        let end = text.len() as u32;
        let file = self.history.level_mut().sources.add(name, FileKind::Command, text);
        Span { file, start: 0, end }
    }

    fn add_typed(&mut self, text: String) -> Span {
        crate::replay::add_typed(self.history.level_mut(), &text)
    }

    fn settings(&self) -> &Settings {
        &self.reporter.settings
    }

    fn text(&self, span: Span) -> &str {
        self.level().sources.text(span)
    }

    /// An error about the running command as a whole.
    fn error(&self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, self.at, message)
    }

    /// The one that it writes to.
    pub fn console(&mut self) -> &mut dyn Console {
        self.console
    }
}
