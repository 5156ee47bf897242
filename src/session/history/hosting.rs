//! A game's host in a session. Its functions are called once, and a replay gets what they gave then.

use std::any::Any;
use std::collections::BTreeMap;

use crate::api::{Bridge, Queue, supplier};
use crate::build::Build;
use crate::compile::Level;
use crate::runtime::{Event, EventKind, Observer};
use crate::value::Value;
use crate::{Error, Host};

/// A [`Bridge`], whatever the type of the game's state.
pub trait Game: Observer + Any + Send {
    fn bind(&mut self, bound: Vec<Option<usize>>);
    fn queue(&mut self) -> &mut Queue;
}

impl<G: Send + 'static> Game for Bridge<G> {
    fn bind(&mut self, bound: Vec<Option<usize>>) {
        self.bound = bound;
    }

    fn queue(&mut self) -> &mut Queue {
        &mut self.queue
    }
}

impl dyn Game {
    /// The session may trace though the game does not.
    pub fn hear(&mut self, event: &Event) {
        if self.is_tracing() || matches!(event.kind, EventKind::Print(_) | EventKind::Fault { .. })
        {
            self.event(event.clone());
        }
    }
}

#[derive(Default)]
pub struct CallLog {
    /// Those of the functions that the game supplies.
    pub names: Vec<String>,
    /// By the number of calls before it. One that gave nothing is left out.
    pub results: BTreeMap<u64, Result<Value, String>>,
    /// If they are from a recording: the number of calls after which no game answers any more.
    pub end: Option<u64>,
}

#[derive(Default)]
pub struct Hosting {
    pub(super) game: Option<Box<dyn Game>>,
    pub(super) log: CallLog,
}

impl Hosting {
    pub fn new<G: Send + 'static>(host: Host<G>, build: &Build) -> Result<Self, Error> {
        let bound = host.bind(&build.level.program.schema, false)?;
        let log = CallLog { names: host.names(), ..CallLog::default() };
        Ok(Self {
            game: Some(Box::new(Bridge::new(host, bound, &build.config.options.limits))),
            log,
        })
    }

    /// For a game whose answers come from its recording.
    pub fn recorded(names: Vec<String>) -> Self {
        Self { game: None, log: CallLog { names, end: Some(0), ..CallLog::default() } }
    }

    pub fn add_answer(&mut self, calls_before: u64, answer: Result<Value, String>) {
        if answer != Ok(Value::None) {
            self.log.results.insert(calls_before, answer);
        }
    }

    pub fn end_answers(&mut self, calls: u64) {
        self.log.end = Some(calls);
    }

    /// The game, ready for the calls of one build of the level.
    pub fn lend(&mut self, level: &Level) -> Option<&mut dyn Game> {
        let (game, hosts) = (self.game.as_deref_mut()?, level.program.schema.hosts.iter());
        game.bind(hosts.map(|host| supplier(&self.log.names, &host.name)).collect());
        Some(game)
    }

    pub fn hear(&mut self, event: &Event) {
        if let Some(game) = &mut self.game {
            game.hear(event);
        }
    }

    pub fn queue(&mut self) -> Option<&mut Queue> {
        Some(self.game.as_mut()?.queue())
    }

    pub fn has_queued(&mut self) -> bool {
        self.queue().is_some_and(|queue| !queue.fires.is_empty())
    }

    pub fn game<G: 'static>(&mut self) -> Option<&mut G> {
        let game: &mut dyn Any = self.game.as_deref_mut()?;
        Some(&mut game.downcast_mut::<Bridge<G>>()?.host.game)
    }
}
