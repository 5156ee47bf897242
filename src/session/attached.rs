//! The prompt on a running game. The session follows the game's recording on a world of its own.
//! A change is sent to the game, and comes back as a step of that recording.

use serde::{Deserialize, Serialize};

use super::command::Command;
use super::stops::Breakpoint;
use super::{CommandError, Result, Session};
use crate::load::FileSystem;
use crate::replay::{Source, Step, compile_command};
use crate::syntax::Span;
use crate::value::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Whether the game's ticks are to let no time pass.
    Hold(bool),
    /// One tick, in spite of that.
    Tick,
    Step(Step),
    /// All of them. The game halts after a step that reaches one, until it is sent a `Hold`.
    Stops(Vec<Breakpoint>),
}

/// A running game, and the files as that sees them.
pub trait Remote: FileSystem + Send {
    fn send(&mut self, request: &Request);

    /// Waits for the replies to all that was sent, and gives the last.
    fn wait(&mut self, should_stop: &dyn Fn() -> bool) -> std::result::Result<(), String>;

    /// The same, for a game that need not answer.
    fn wait_briefly(&mut self);

    /// The steps that have come since the last call. `None` once the game has gone.
    fn receive(&mut self) -> Option<Vec<Step>>;

    /// Whether the game has halted in the steps that have been received, since this was last asked.
    fn has_halted(&mut self) -> bool;
}

pub struct Attached {
    remote: Box<dyn Remote>,
    is_held: bool,
    /// Whether the steps that are being played may be the user's own.
    is_asking: bool,
}

#[cfg(feature = "cli")]
impl Session<'_> {
    /// Goes on with the game whose recording it has played. A game does much, so the trace is off.
    pub(crate) fn attach(&mut self, remote: Box<dyn Remote>) {
        self.attached = Some(Attached { remote, is_held: false, is_asking: false });
        self.reporter.show_trace(false);
        self.reporter.unclaimed_faults = 0;
    }

    pub(crate) fn is_attached(&self) -> bool {
        self.attached.is_some()
    }
}

impl Session<'_> {
    /// Whether it is attached to a game that is running freely.
    pub(crate) fn is_following(&self) -> bool {
        self.attached.as_ref().is_some_and(|attached| !attached.is_held)
    }

    pub(super) fn is_asking(&self) -> bool {
        self.attached.as_ref().is_some_and(|attached| attached.is_asking)
    }

    /// Plays what the game has done since the last call, unless it is held.
    pub(crate) fn follow_game(&mut self) {
        let is_following = self.is_following();
        self.receive();
        let has_halted = self.attached.as_mut().is_some_and(|it| it.remote.has_halted());
        if is_following && self.has_tape_left() {
            let played = self.play_to_present();
            self.report_failure(played);
            self.journal.steps.clear();
        }
        // It was for a stop that has been deleted, or for another debugger's.
        if has_halted && self.is_following() {
            self.tell_game(&Request::Hold(false));
        }
    }

    pub(super) fn tell_game(&mut self, request: &Request) {
        if let Some(attached) = &mut self.attached {
            attached.remote.send(request);
        }
    }

    /// Sends a request, and follows the game at least to where that took it.
    pub(super) fn catch_up_with(&mut self, request: &Request) {
        self.tell_game(request);
        if let Some(attached) = self.attached.as_mut().filter(|attached| !attached.is_held) {
            attached.remote.wait_briefly();
            self.follow_game();
        }
    }

    /// Holds a game that is running freely, with the copy at the same tick.
    pub(crate) fn hold_game(&mut self) {
        if self.is_following() {
            self.catch_up_with(&Request::Hold(true));
            self.hold(true);
        }
    }

    fn play_to_present(&mut self) -> Result {
        self.play_tape()?;
        if self.plan.take().is_some() {
            self.hold(true);
        }
        Ok(())
    }

    fn receive(&mut self) {
        let Some(attached) = &mut self.attached else { return };
        match attached.remote.receive() {
            Some(steps) => self.add_to_tape(steps),
            None => {
                self.attached = None;
                self.console.note("the game has gone; what is left here is its recording");
            }
        }
    }

    fn hold(&mut self, is_on: bool) {
        if let Some(attached) = self.attached.as_mut().filter(|attached| attached.is_held != is_on)
        {
            attached.is_held = is_on;
            attached.remote.send(&Request::Hold(is_on));
            if is_on {
                self.console.note("the game's level is held; `continue` lets it go on");
            }
        }
    }

    pub(super) fn ask(&mut self, request: &Request) -> Result {
        let Some(attached) = &mut self.attached else { return Ok(()) };
        attached.remote.send(request);
        let reply = attached.remote.wait(&|| self.console.is_interrupted());
        self.receive();
        reply.map_err(|why| self.error("game", why).into())
    }

    /// Does a command that means something else in a running game, or else gives `None`.
    pub(super) fn dispatch_to_game(&mut self, command: &Command) -> Option<Result> {
        self.attached.as_ref()?;
        match command {
            Command::Continue => Some(self.let_game_go()),
            Command::Reload { .. } => Some(self.reload_game()),
            Command::Tick(_)
            | Command::Until { .. }
            | Command::Step(_)
            | Command::Back(_)
            | Command::Seek(_) => {
                let build = self.history.build_number();
                self.hold_game();
                let message = "the game has reloaded meanwhile; ask again";
                (build != self.history.build_number()).then(|| Err(self.replay_error(message)))
            }
            Command::Draw(_)
            | Command::Answer { .. }
            | Command::Undo
            | Command::Restart
            | Command::Load { .. } => {
                let error = self.error("usage", "this cannot be done to a running game");
                Some(Err(error.hint("`save FILE`, and `load` that in `tickwire repl`").into()))
            }
            _ => None,
        }
    }

    /// The copy may be in the game's past, and a stop on its way keeps the game held.
    pub(super) fn let_game_go(&mut self) -> Result {
        self.play_tape()?;
        let has_stopped = self.plan.take().is_some();
        self.hold(has_stopped);
        Ok(())
    }

    pub(super) fn command_game(&mut self, span: Span) -> Result<Option<Value>> {
        let text = self.text(span).to_owned();
        let is_in_handler = self.frame().is_some();
        let (level, world) = self.history.level_and_world();
        if let Err(mut errors) = compile_command(level, world, &text) {
            for error in errors.iter_mut().filter(|error| is_in_handler && error.code != "usage") {
                error.hint = Some("a change goes to the game, which has left this handler".into());
            }
            return Err(CommandError(errors));
        }
        let build = self.history.build_number();
        self.change_game(Step::Command(text))?;
        if build != self.history.build_number() {
            return Err(self
                .error("game", "the game has done this, but has also reloaded meanwhile")
                .into());
        }
        Ok(self.tape.as_mut().and_then(|tape| tape.value.take()))
    }

    pub(super) fn change_game(&mut self, step: Step) -> Result {
        if !self.is_following() && (self.is_paused() || self.has_tape_left()) {
            let stops = std::mem::take(&mut self.stops);
            let played = self.play_tape();
            self.stops = stops;
            self.refresh_stops();
            played?;
            self.console.note(&format!("this goes to the game, which is at tick {}", self.now()));
        }
        self.ask(&Request::Step(step))?;
        self.attached.iter_mut().for_each(|attached| attached.is_asking = true);
        let played = self.play_to_present();
        self.attached.iter_mut().for_each(|attached| attached.is_asking = false);
        played
    }

    fn reload_game(&mut self) -> Result {
        let Some(attached) = self.attached.take() else { return Ok(()) };
        let mut config = self.history.build().config.clone();
        // The game has let the level use these.
        config
            .options
            .roots
            .extend(self.paths().iter().filter_map(|path| Some(path.parent()?.into())));
        let build = self.build_from(config, &*attached.remote);
        self.attached = Some(attached);
        self.change_game(Step::Reload { level: Box::new(Source::of(&build?)), force: true })?;
        self.reply(format!("reloaded, at tick {}", self.now()))
    }
}
