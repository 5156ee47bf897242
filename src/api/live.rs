//! Letting a debugger into a running game.

use std::path::Path;
use std::sync::Arc;

use super::diagnostics::locate_first;
use super::{Error, IfChanged, Level, Result, Simulation};
use crate::live::{Server, games_folder};
use crate::load::describe;
use crate::replay::{Exact, Step, compile_command};
use crate::runtime::Call;
use crate::session::Sentry;

impl<G> Simulation<G> {
    /// Lets `tickwire attach` and `tickwire dap` in, until the simulation is dropped. It needs the
    /// feature `live`, and starts to [`record`](Self::record).
    ///
    /// It listens on this machine only. A client needs a token, which is written to a file that only
    /// this user can read, in `.tickwire/games` in the home folder or else in `$TICKWIRE_GAMES`.
    /// There is no thread: each [`tick`](Self::tick) serves the clients, and never waits for one.
    pub fn listen(&mut self) -> Result {
        self.listen_in(games_folder().map_err(|cause| cannot_listen(&cause))?)
    }

    /// The same, with the token's file in another folder.
    pub fn listen_in(&mut self, folder: impl AsRef<Path>) -> Result {
        if self.server.is_none() {
            let name = self.level.build.level.name();
            let server =
                Server::new(folder.as_ref(), name).map_err(|cause| cannot_listen(&cause))?;
            self.record()?;
            self.server = Some(Box::new(server));
        }
        Ok(())
    }

    /// Whether a debugger has stopped the level, so that [`tick`](Self::tick) lets no time pass. A
    /// game may then stop its own physics too.
    pub fn is_held(&self) -> bool {
        self.server.as_deref().is_some_and(Server::is_held)
    }

    /// Serves the debuggers without a tick, for a game that stands in a menu.
    pub fn serve(&mut self) {
        let Some(server) = &mut self.server else { return };
        server.receive();
        while let Some((client, step)) = self.server.as_deref_mut().and_then(Server::next_step) {
            let reply = self.obey(step).map_err(|error| error.to_string());
            if let Some(server) = &mut self.server {
                server.reply(client, reply);
            }
        }
        self.publish();
    }

    /// Halts the level if it has reached a debugger's stop. Whatever changes the level's code takes
    /// the sentry away first, and this posts a new one.
    pub(super) fn look_for_stops(&mut self) {
        let (Some(server), sentry) = (&mut self.server, &mut self.bridge.sentry) else { return };
        if sentry.as_mut().is_some_and(|sentry| sentry.was_set_off(&mut self.world)) {
            server.halt();
        }
        if server.have_stops_changed() {
            *sentry = None;
        }
        if sentry.is_none()
            && let stops = server.stops()
            && !stops.is_empty()
        {
            *sentry = Some(Box::new(Sentry::new(stops, &mut self.level.build, &mut self.world)));
        }
    }

    fn publish(&mut self) {
        self.look_for_stops();
        if let (Some(server), Some(recorder)) = (&mut self.server, &mut self.bridge.recorder) {
            server.send(recorder);
        }
    }

    pub(super) fn may_tick(&mut self) -> bool {
        self.serve();
        !self.is_held() || self.server.as_deref().is_some_and(Server::is_tick_wanted)
    }

    pub(super) fn publish_tick(&mut self) {
        if let Some(server) = &mut self.server {
            server.has_ticked();
        }
        self.publish();
    }

    fn obey(&mut self, step: Step) -> Result {
        match step {
            Step::Command(text) => self.command(text),
            Step::Do(action) => {
                let gone = || Error::NotFound("the entity has been removed".into());
                let entity = self.world.by_id(action.entity).ok_or_else(gone)?;
                let entity = self.world.entity_ref(self.level.program(), entity);
                let is_done = self.perform(&entity, &action.name, &Exact::values(&action.args))?;
                let refusal = || Error::Value(format!("`{}` is not possible now", action.name));
                is_done.then_some(()).ok_or_else(refusal)
            }
            Step::Reload { level, .. } => {
                let edited = level.compile(&self.level.build.config.options)?;
                let edited = Level { identity: self.level.identity.clone(), ..edited };
                self.reload(&edited, IfChanged::Drop).map(drop)
            }
            _ => Err(Error::Value("a debugger cannot ask for that".into())),
        }
    }

    fn command(&mut self, text: String) -> Result {
        self.bridge.sentry = None;
        let level = &mut Arc::make_mut(&mut self.level.build).level;
        let (function, _) = compile_command(level, &self.world, &text)
            .map_err(|errors| Error::Invalid(locate_first(&level.sources, errors)))?;
        self.look_for_stops();
        self.driver().command(Call::at_top_level(function)).map_err(Error::Value)?;
        self.note(|| Step::Command(text));
        self.send_queued();
        Ok(())
    }
}

fn cannot_listen(cause: &std::io::Error) -> Error {
    Error::Host(format!("cannot listen for a debugger: {}", describe(cause)))
}
