//! What an editor's debugger needs: steps by lines, both ways, and the stack as data.

use super::history::{Listener, Move};
use super::look::{is_in_heading, is_zero};
use super::stops::{Stops, Stride, line_starts};
use super::{Result, Session};
use crate::Location;
use crate::api::locate;
use crate::compile::Level;
use crate::program::{FnKind, Home, KeyRole, Pc};
use crate::runtime::{Event, Handle, World};
use crate::syntax::FileKind;
use crate::value::{EntityRef, Value};

/// How far the level is to run. A breakpoint ends each sooner.
#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Continue,
    /// To the next line, in whichever code.
    Into,
    /// The same, but past all that this line calls or fires.
    Over,
    Out,
}

/// A handler or function that is running.
pub struct Frame {
    pub name: String,
    pub location: Location,
    /// `self`, `caller` and `activator`, and then the locals.
    pub variables: Vec<(String, Value)>,
}

impl Session<'_> {
    /// Gives the stop's number, and the line, which is the first from `line` on that runs.
    pub(crate) fn add_line_stop(&mut self, file: &str, line: usize) -> Option<(usize, usize)> {
        let (id, _) = self.level().sources.files().find(|(_, own)| own.name == file)?;
        let lines = line_starts(self.level(), Some(id)).into_iter().map(|(own, _)| own);
        let line = lines.filter(|&own| own >= line).min()?;
        self.stop_at_line(file.into(), line).ok()?;
        Some((self.stops.last_number, line))
    }

    /// `what` is what would follow `break`.
    pub(crate) fn add_named_stop(&mut self, what: &str) -> std::result::Result<usize, String> {
        self.at = self.add_typed(what.into());
        match self.break_on(self.at) {
            Ok(()) => Ok(self.stops.last_number),
            Err(errors) => Err(errors.0.into_iter().map(|error| error.message).collect()),
        }
    }

    pub(crate) fn remove_stop(&mut self, number: usize) {
        // The user may have deleted it by a command.
        _ = self.delete(number);
    }

    /// False if it has not stopped: it has run out of things to do, was interrupted, or is following
    /// a game.
    pub(crate) fn go(&mut self, motion: Motion) -> bool {
        self.at = self.add_typed("continue".into());
        self.history.begin_command();
        self.plan = None;
        let depth = if self.frame().is_some() { self.world().frame_count() } else { usize::MAX };
        let deepest = match motion {
            Motion::Continue if self.attached.is_some() => {
                let gone = self.let_game_go();
                self.report_failure(gone);
                return !self.is_following();
            }
            Motion::Continue => None,
            Motion::Into => Some(usize::MAX),
            Motion::Over => Some(depth),
            Motion::Out => Some(depth - 1),
        };
        self.stops.stride = deepest.map(|deepest| Stride::new(self.level(), deepest));
        let gone = if deepest.is_some() { self.run_to_next_stop() } else { self.go_on() };
        self.stops.stride = None;
        self.report_failure(gone);
        self.summarise();
        self.plan.take().is_some()
    }

    /// Goes back to the line before, past what that called, or else to the last breakpoint that was
    /// passed. If there is none, it goes to the start of the history and gives false.
    pub(crate) fn go_back(&mut self, by_line: bool) -> bool {
        let depth = if self.frame().is_some() { self.world().frame_count() } else { usize::MAX };
        let stride = by_line.then(|| Stride::new(self.level(), depth));
        let mut finder = Finder { stride, ..Finder::new(&self.stops, self.level()) };
        let found = self.history.find_last(&mut finder, self.console);
        self.plan = None;
        match found {
            Some(place) => self.history.pause_at(place),
            None => self.history.go_to(self.history.end_of(*self.history.ticks().start())),
        }
        self.refresh_stops();
        found.is_some()
    }

    /// Loads the level again, with the stops in force. True if one holds.
    pub(crate) fn start_again(&mut self) -> bool {
        let gone = self.load_again();
        let has_stopped = matches!(gone, Ok(true));
        self.report_failure(gone.map(drop));
        has_stopped
    }

    fn load_again(&mut self) -> Result<bool> {
        if !self.history.holds(Default::default()) {
            return Ok(false);
        }
        self.history.go_to(Default::default());
        self.history.forget_future();
        let has_stopped = if self.tape.is_some() {
            self.play_cue()
        } else {
            let outcome = self.perform(Move::Load).0;
            self.finish(outcome)
        };
        self.refresh_stops();
        has_stopped
    }

    /// The innermost first.
    pub(crate) fn frames(&self) -> Vec<Frame> {
        let (Level { program, sources, .. }, world) = (self.level(), self.world());
        let role = |entity| world.role_ref(program, entity).map_or(Value::None, Value::Entity);
        let running = world.running(program).filter(|frame| world.is_readable(frame.this));
        let frames = running.filter_map(|frame| {
            let function = &program.schema.functions[frame.function];
            let span = program.site(frame.pc).filter(|_| function.kind != FnKind::Command)?.span;
            let roles =
                [("self", frame.this), ("caller", frame.caller), ("activator", frame.activator)];
            let roles = roles.into_iter().map(|(name, entity)| (name.to_owned(), role(entity)));
            let locals = self.locals_of(&frame).into_iter().map(|(name, _, value)| (name, value));
            Some(Frame {
                name: format!("{} of {}", function.name, self.label(frame.this)),
                location: locate(sources, span),
                variables: roles.chain(locals).collect(),
            })
        });
        frames.collect()
    }

    /// `world` is the first.
    pub(crate) fn entities(&self) -> Vec<EntityRef> {
        self.world().handles().map(|entity| self.entity_ref(entity)).collect()
    }

    /// Its state and its keys, but for the built-in ones that are not set.
    pub(crate) fn keys_of(&self, entity: &EntityRef) -> Vec<(String, Value)> {
        let Some(entity) = self.world().by_id(entity.id()) else { return vec![] };
        let state = Some(self.state_of(entity)).filter(|state| !state.is_empty());
        let keys = self.keys(self.class_of(entity)).filter_map(|(id, key)| {
            let value = self.key_value(entity, id);
            let is_unset = matches!(key.home, Home::Builtin(_)) && is_zero(&value);
            let is_shown = entity != Handle::WORLD
                || matches!(key.role, KeyRole::Flag { .. } | KeyRole::Variable | KeyRole::Plain);
            (is_shown && !is_unset && !is_in_heading(key)).then(|| (key.name.clone(), value))
        });
        state.map(|state| ("state".into(), state.into())).into_iter().chain(keys).collect()
    }

    /// The text of one of the level's files or libraries, and whether it is a library.
    pub(crate) fn source(&self, name: &str) -> Option<(&str, bool)> {
        let (_, file) = self.level().sources.files().find(|(_, file)| file.name == name)?;
        Some((&file.text, file.kind == FileKind::Library))
    }
}

/// Looks through a replay for the last instruction at which the level might have stopped. Each is
/// known by its number in the replay, from 1.
pub struct Finder<'a> {
    stops: &'a Stops,
    /// Without it, only breakpoints count.
    stride: Option<Stride>,
    /// The build that the stops and the stride are for.
    level: &'a Level,
    pub count: u64,
    /// Whether the present move could be paused.
    pub is_on: bool,
    is_set_off: bool,
    /// The one before this, and whether it is too deep. The present one is no part of the past.
    previous: Option<(u64, bool)>,
    /// The last, also if it is too deep. That counts once its handler is over.
    latest: Option<u64>,
    pub found: Option<u64>,
}

impl<'a> Finder<'a> {
    fn new(stops: &'a Stops, level: &'a Level) -> Self {
        let (previous, latest, found) = Default::default();
        Self {
            stops,
            stride: None,
            level,
            count: 0,
            is_on: true,
            is_set_off: false,
            previous,
            latest,
            found,
        }
    }

    pub fn begin_segment(&mut self) {
        (self.count, self.previous, self.latest, self.found) = Default::default();
    }
}

impl Listener for Finder<'_> {
    fn event(&mut self, _: &Level, event: &Event) {
        self.is_set_off |=
            self.is_on && self.stride.is_none() && self.stops.set_off_by(event).is_some();
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        self.count += 1;
        if let Some((number, is_too_deep)) = self.previous.take() {
            self.latest = Some(number);
            self.found = if is_too_deep { self.found } else { self.latest };
        }
        if world.running(&level.program).next().is_none() {
            self.found = self.latest;
        }
        if self.is_on && !world.is_testing() && std::ptr::eq(level, self.level) {
            let is_here = match &self.stride {
                Some(stride) => stride.starts_line(pc),
                None => std::mem::take(&mut self.is_set_off) || self.stops.at(pc).is_some(),
            };
            let is_too_deep =
                self.stride.as_ref().is_some_and(|it| world.frame_count() > it.deepest);
            self.previous = is_here.then_some((self.count, is_too_deep));
        }
        false
    }
}
