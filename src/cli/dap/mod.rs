//! `tickwire dap`: the debug adapter, which gives an editor a session.

mod breakpoints;
mod inspect;
mod protocol;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use clap::Parser;
use serde_json::{Value as Json, json};

use super::options::LevelOptions;
use super::{Failure, Outcome, Output, Status, attach, level};
use crate::tools::session::{Motion, Script, Session, Settings};
use inspect::Container;
use protocol::Link;

type Answer = Result<Json, String>;

/// The level is the one thread.
const THREAD: u32 = 1;
/// How often it looks for what an attached game has done.
const FOLLOWING: Duration = Duration::from_millis(5);

pub fn run() -> Outcome {
    let link: &'static Link = Box::leak(Box::default());
    let requests = link.read_requests()?;
    let (mut adapter, mut origin) = (None::<Adapter>, Origin { line: 1, column: 1 });
    loop {
        let wait = adapter.as_ref().map_or(Duration::MAX, Adapter::patience);
        let request = match requests.recv_timeout(wait) {
            Ok(request) => request,
            Err(RecvTimeoutError::Disconnected) => return Ok(Status::Fine),
            Err(RecvTimeoutError::Timeout) => {
                adapter.iter_mut().for_each(Adapter::work);
                continue;
            }
        };
        link.begin(&request);
        let args = &request["arguments"];
        match (request["command"].as_str().unwrap_or(""), &mut adapter) {
            ("initialize", _) => {
                let first = |name| usize::from(args[name] != false);
                origin = Origin { line: first("linesStartAt1"), column: first("columnsStartAt1") };
                link.respond(&request, Ok(capabilities()));
            }
            ("disconnect" | "terminate", _) => {
                link.respond(&request, Ok(json!({})));
                return Ok(Status::Fine);
            }
            (how @ ("launch" | "attach"), None) => {
                let opened = Adapter::open(link, origin, how == "attach", args);
                link.respond(&request, opened.as_ref().map(|_| json!({})).map_err(Clone::clone));
                adapter = opened.ok();
                // Breakpoints can be placed only now that there is a level.
                adapter.iter().for_each(|_| link.event("initialized", json!({})));
            }
            (command, Some(adapter)) => {
                link.respond(&request, adapter.answer(command, args));
                adapter.after(command);
            }
            (_, None) => link.respond(&request, Err("no level has been launched".into())),
        }
    }
}

fn capabilities() -> Json {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsStepBack": true,
        "supportsSetVariable": true,
        "supportsEvaluateForHovers": true,
        "supportsCompletionsRequest": true,
    })
}

/// What the editor calls the first line and the first column.
#[derive(Clone, Copy)]
struct Origin {
    line: usize,
    column: usize,
}

#[derive(Parser)]
#[command(name = "args", no_binary_name = true)]
struct LaunchOptions {
    #[command(flatten)]
    options: LevelOptions,
}

struct Adapter {
    link: &'static Link,
    session: Session<'static>,
    origin: Origin,
    /// Where the level's paths start.
    folder: PathBuf,
    stops_on_entry: bool,
    /// Whether a scenario's steps have run, so that the level is not to be loaded again.
    has_steps: bool,
    /// What the level is doing, unless it has stopped.
    motion: Option<Motion>,
    /// The numbers of the editor's stops, by their file. Those that are named have none.
    breakpoints: BTreeMap<Option<String>, Vec<usize>>,
    /// What each reference to variables stands for, until the level moves.
    containers: Vec<Container>,
    /// The files whose text the editor has been told to ask for.
    sources: Vec<String>,
    /// Whether a command in the console has moved or changed the level.
    has_moved: bool,
}

impl Adapter {
    fn open(
        link: &'static Link,
        origin: Origin,
        is_attach: bool,
        args: &Json,
    ) -> Result<Self, String> {
        // The load is shown when it runs again, with the breakpoints.
        link.state().captured = Some(String::new());
        let opened = if is_attach { attach_to(link, args) } else { launch(link, args) };
        let said = link.state().captured.take().unwrap_or_default();
        let (session, folder, has_steps) = opened.map_err(|failure| match failure {
            Failure::Message(_, message) => message,
            Failure::Source(_, errors) => {
                link.say("stderr", &protocol::plain(&errors));
                errors.first().map(ToString::to_string).unwrap_or_default()
            }
        })?;
        if session.has_quit() {
            return Err(said);
        }
        if has_steps {
            link.say("stdout", said.trim_end());
        }
        Ok(Self {
            link,
            session,
            origin,
            folder,
            stops_on_entry: args["stopOnEntry"] == true,
            has_steps,
            motion: None,
            breakpoints: BTreeMap::new(),
            containers: vec![],
            sources: vec![],
            has_moved: false,
        })
    }

    fn answer(&mut self, command: &str, args: &Json) -> Answer {
        match command {
            "setBreakpoints" => Ok(self.set_line_breakpoints(args)),
            "setFunctionBreakpoints" => Ok(self.set_named_breakpoints(args)),
            "threads" => Ok(json!({ "threads": [{ "id": THREAD, "name": "level" }] })),
            "stackTrace" => Ok(self.stack(args)),
            "scopes" => Ok(self.scopes(args)),
            "variables" => self.variables(args),
            "setVariable" => self.set_variable(args),
            "evaluate" if args["context"] == "repl" => {
                let text = args["expression"].as_str().unwrap_or("");
                let result = self.execute(text.into())?;
                self.has_moved = true;
                Ok(json!({ "result": result, "variablesReference": 0 }))
            }
            "evaluate" => self.evaluate(args),
            "completions" => Ok(self.completions(args)),
            "source" => self.source_text(args),
            "configurationDone"
            | "setExceptionBreakpoints"
            | "continue"
            | "next"
            | "stepIn"
            | "stepOut"
            | "stepBack"
            | "reverseContinue"
            | "pause" => Ok(json!({})),
            _ => Err(format!("`{command}` is not supported")),
        }
    }

    /// The protocol wants the response to a request first, and then the events that come of it.
    fn after(&mut self, command: &str) {
        match command {
            "configurationDone" => self.start(),
            "continue" => self.go(Motion::Continue),
            "next" => self.go(Motion::Over),
            "stepIn" => self.go(Motion::Into),
            "stepOut" => self.go(Motion::Out),
            "stepBack" | "reverseContinue" => {
                self.session.hold_game();
                match self.session.go_back(command == "stepBack") {
                    true if command == "stepBack" => self.stopped("step", None),
                    true => self.stopped("breakpoint", None),
                    false => self.stopped("entry", Some("at the start of the history")),
                }
            }
            "pause" => {
                self.session.hold_game();
                self.stopped("pause", None);
            }
            _ if std::mem::take(&mut self.has_moved) => self.after_command(),
            // A game may reach one breakpoint while another is being set.
            _ if self.motion.is_some() && self.has_reached_stop() => self.stopped("step", None),
            _ => {}
        }
    }

    fn after_command(&mut self) {
        if self.session.has_quit() {
            self.motion = None;
            self.link.event("terminated", json!({}));
        } else if self.session.is_following() {
            self.motion = Some(Motion::Continue);
            self.link.event("continued", json!({ "threadId": THREAD }));
        } else if self.motion.is_none() || self.session.is_attached() || self.session.is_paused() {
            // This has the editor read the stack and the variables again.
            self.stopped("step", None);
        }
    }

    fn start(&mut self) {
        let is_fresh = !self.has_steps && !self.session.is_attached();
        let has_stopped = is_fresh && self.session.start_again() || self.has_reached_stop();
        if has_stopped || self.has_steps || self.stops_on_entry {
            self.session.hold_game();
            self.stopped("entry", None);
        } else {
            self.motion = Some(Motion::Continue);
        }
    }

    /// One of which the editor has yet to be told.
    fn has_reached_stop(&self) -> bool {
        self.link.state().stop.is_some()
    }

    fn go(&mut self, motion: Motion) {
        self.motion = Some(motion);
        self.work();
    }

    /// How long it can wait for a request.
    fn patience(&self) -> Duration {
        match self.motion {
            None => Duration::MAX,
            Some(_) if self.session.is_following() => FOLLOWING,
            Some(_) => Duration::ZERO,
        }
    }

    /// Runs the level until it stops, or until a request comes.
    fn work(&mut self) {
        let Some(motion) = self.motion else { return };
        let was_attached = self.session.is_attached();
        let (has_stopped, is_interrupted) =
            if motion == Motion::Continue && self.session.is_following() {
                self.session.follow_game();
                (!self.session.is_following(), false)
            } else {
                self.session.hold_game();
                self.link.is_running.store(true, Ordering::Relaxed);
                let done = (self.session.go(motion), self.link.is_interrupted());
                self.link.is_running.store(false, Ordering::Relaxed);
                done
            };
        if was_attached && !self.session.is_attached() {
            self.stopped("pause", Some("the game has gone"));
        } else if has_stopped {
            self.stopped("step", None);
        } else if !is_interrupted && !self.session.is_following() {
            self.stopped("pause", Some("the run has ended; the console takes commands"));
        }
    }

    fn stopped(&mut self, reason: &str, description: Option<&str>) {
        self.motion = None;
        self.containers.clear();
        let mut body = json!({ "reason": reason, "threadId": THREAD, "allThreadsStopped": true });
        if let Some(stop) = self.link.state().stop.take() {
            (body["reason"], body["hitBreakpointIds"]) =
                ("breakpoint".into(), json!([stop.number]));
        }
        if let Some(description) = description {
            body["description"] = description.into();
        }
        self.link.event("stopped", body);
    }

    /// Runs something, and gives what the session has said instead of showing it.
    fn capture<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> (T, String) {
        self.link.state().captured = Some(String::new());
        let done = work(&mut self.session);
        (done, self.link.state().captured.take().unwrap_or_default().trim_end().into())
    }

    /// Runs commands of the prompt.
    fn execute(&mut self, text: String) -> Result<String, String> {
        let (has_failed, said) = self.capture(|session| {
            let before = session.failures().failed_commands;
            session.execute(&Script::typed(text));
            session.summarise();
            session.failures().failed_commands > before
        });
        if has_failed { Err(said) } else { Ok(said) }
    }
}

type Opened = (Session<'static>, PathBuf, bool);

fn launch(link: &'static Link, args: &Json) -> Outcome<Opened> {
    let program = args["program"].as_str();
    let program = program.ok_or_else(|| Failure::wrong_call("`program` must name a level"))?;
    if let Some(folder) = args["cwd"].as_str() {
        std::env::set_current_dir(folder)
            .map_err(|error| super::files::cannot("enter", folder.as_ref(), &error))?;
    }
    let words = args["args"].as_array().into_iter().flatten().filter_map(Json::as_str);
    let LaunchOptions { options } =
        LaunchOptions::try_parse_from(words).map_err(Failure::wrong_call)?;
    let opened = level::open(Some(Path::new(program)), &options, &mut Output::new())?;
    let (settings, has_steps) = (Settings::for_prompt(&opened.level), !opened.scripts.is_empty());
    let mut session = opened.play(settings, Box::leak(Box::new(link)));
    session.execute(&Script::typed("trace off".into()));
    Ok((session, PathBuf::new(), has_steps))
}

fn attach_to(link: &'static Link, args: &Json) -> Outcome<Opened> {
    let wanted =
        args["game"].as_str().map(String::from).or(args["game"].as_u64().map(|id| id.to_string()));
    let game = attach::find(wanted.as_deref())?;
    let folder = PathBuf::from(args["cwd"].as_str().unwrap_or(&game.folder));
    Ok((attach::open(&game, &folder, false, Box::leak(Box::new(link)))?, folder, false))
}
