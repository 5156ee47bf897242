//! A whole run as plain data: every event with its cause, and every value that each key has had.
//!
//! It comes from replaying the history, so what `back` or `undo` took away is not in it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::causes::Tracker;
use super::history::{Listener, Move};
use super::look::{is_in_heading, is_zero};
use super::subject::handle;
use super::{Numbering, Session, trace};
use crate::compile::Level;
use crate::program::{Home, KeyRole, Pc};
use crate::runtime::{Cause, Event, EventKind, Handle, Outcome, World};
use crate::syntax::Span;
use crate::value::EntityRef;

/// A recording ends at this many events, or bytes of text. It says so if the run had more.
const MOST_EVENTS: usize = 100_000;
const MOST_BYTES: usize = 32 << 20;
/// Of a class with more keys than this, as in a map, those that stay zero are left out.
const FEW_KEYS: usize = 30;

#[derive(Default)]
pub struct Recording {
    pub tickrate: u32,
    pub last_tick: i64,
    /// Whether it reached a limit before the run's end.
    pub is_cut: bool,
    pub entries: Vec<Entry>,
    /// By the numbers of a [`Numbering`], which the entries use too.
    pub entities: BTreeMap<u32, EntityHistory>,
}

/// An event or a command.
#[derive(Default)]
pub struct Entry {
    pub tick: i64,
    pub depth: u16,
    /// As in a JSON trace, or `command`.
    pub kind: &'static str,
    pub effect: Effect,
    pub text: String,
    pub span: Option<Span>,
    /// The index of an earlier entry.
    pub cause: Option<usize>,
    /// The entity that sent the fire, or whose code was running.
    pub actor: Option<u32>,
    /// The entities that it happened to.
    pub subjects: Vec<u32>,
    /// The name that was fired, or the key that was set.
    pub name: String,
}

/// What an entry does, as far as a picture of the wiring shows it.
#[derive(Clone, Copy, Default)]
pub enum Effect {
    Fire,
    Emit,
    Set,
    Remove,
    #[default]
    Other,
}

/// Each value with the entry from which it holds. `None` is the start of the run.
pub type Values<T> = Vec<(Option<usize>, T)>;

#[derive(Default)]
pub struct EntityHistory {
    /// The one that it had first.
    pub id: u32,
    pub label: String,
    pub class: String,
    pub exists: Values<bool>,
    pub states: Values<String>,
    pub keys: IndexMap<String, Values<String>, FxBuildHasher>,
}

impl Session<'_> {
    /// With the future that going back has left.
    pub(crate) fn whole_recording(&mut self) -> Recording {
        let (now, horizon) = (self.history.now(), self.history.horizon());
        if now >= horizon {
            return self.recording();
        }
        self.history.go_to(horizon);
        let recording = self.recording();
        self.history.go_to(now);
        recording
    }

    pub(crate) fn recording(&self) -> Recording {
        let mut recorder = Recorder {
            tracker: Tracker::default(),
            level: self.level(),
            recording: Recording::default(),
            unseen: vec![],
            is_afresh: true,
            reentry: None,
            numbers: Numbering::default(),
            running: None,
            bytes: 0,
        };
        let segments: Vec<_> = self.history.segments().collect();
        for segment in segments.iter().rev() {
            recorder.is_afresh |= !std::ptr::eq(recorder.level, segment.level);
            recorder.level = segment.level;
            recorder.numbers.forget_places();
            segment.replay(&mut recorder, self.console);
            if recorder.recording.is_cut {
                break;
            }
        }
        recorder.look(self.world());
        Recording { tickrate: self.level().program.schema.tickrate, ..recorder.recording }
    }
}

struct Recorder<'a> {
    tracker: Tracker,
    level: &'a Level,
    recording: Recording,
    /// Entities whose first values have yet to be read.
    unseen: Vec<Handle>,
    /// Whether the world was made anew, which no event tells.
    is_afresh: bool,
    /// The tick of a `reenter()` that has not been looked at yet.
    reentry: Option<i64>,
    numbers: Numbering,
    running: Option<u32>,
    bytes: usize,
}

impl Recorder<'_> {
    fn has_room(&mut self) -> bool {
        let is_full = self.recording.entries.len() >= MOST_EVENTS;
        self.recording.is_cut |= is_full || self.bytes >= MOST_BYTES;
        !self.recording.is_cut
    }

    /// Gives the index of the entry.
    fn add(&mut self, entry: Entry) -> Option<usize> {
        // A key's history holds the value again.
        self.bytes += 2 * entry.text.len() + 8 * entry.subjects.len();
        self.recording.last_tick = entry.tick;
        self.recording.entries.push(entry);
        self.tracker.place = self.recording.entries.len();
        Some(self.tracker.place - 1)
    }

    fn history_of(&mut self, entity: &EntityRef) -> &mut EntityHistory {
        let id = entity.id();
        let new = || EntityHistory { id, label: entity.label().into(), ..EntityHistory::default() };
        self.recording.entities.entry(self.numbers.of(id)).or_insert_with(new)
    }

    fn note_change(&mut self, event: &EventKind, at: Option<usize>) {
        match event {
            EventKind::Set { entity, key, old, new, .. } => {
                let history = self.history_of(entity);
                let spawned_at = history.exists.first().and_then(|first| first.0);
                let first = || vec![(spawned_at, trace::brief(old))];
                history.keys.entry(key.clone()).or_insert_with(first).push((at, trace::brief(new)));
            }
            EventKind::State { entity, old, new, .. } => {
                let history = self.history_of(entity);
                let spawned_at = history.exists.first().and_then(|first| first.0);
                if history.states.is_empty() {
                    history.states.push((spawned_at, old.clone()));
                }
                history.states.push((at, new.clone()));
            }
            EventKind::Spawn { entity, class, .. } | EventKind::Remove { entity, class, .. } => {
                let (history, is_spawn) =
                    (self.history_of(entity), matches!(event, EventKind::Spawn { .. }));
                history.class = class.to_string();
                if history.exists.is_empty() && !is_spawn {
                    history.exists.push((None, true));
                }
                history.exists.push((at, is_spawn));
                if is_spawn {
                    self.unseen.push(handle(entity));
                }
            }
            _ => {}
        }
    }

    /// Reads what no event has told, at a moment when no code is running.
    fn look(&mut self, world: &World) {
        if self.recording.is_cut {
            return;
        }
        let program = &self.level.program;
        self.numbers.follow(&program.schema, world);
        if let Some(tick) = self.reentry.take_if(|_| !world.wants_reenter()) {
            self.is_afresh = true;
            let tick = tick.max(self.recording.last_tick);
            let text = match program.schema.level_name(world.level(program)) {
                Some(name) => format!("the level {name} has loaded"),
                None => "the level has loaded afresh".into(),
            };
            self.add(Entry { tick, kind: "command", text, ..Entry::default() });
        }
        self.recording.last_tick = world.now();
        if self.is_afresh && world.handles().next().is_some() {
            self.is_afresh = false;
            let last = self.recording.entries.len().checked_sub(1);
            let present: FxHashSet<_> =
                world.handles().map(|it| self.numbers.of(it.id())).collect();
            for (number, history) in &mut self.recording.entities {
                update(&mut history.exists, None, last, present.contains(number));
            }
            if world.has_reentered() && !self.recording.entities.is_empty() {
                // Those that only this load has brought did not exist until now.
                for entity in world.handles() {
                    let history = self.history_of(&world.entity_ref(program, entity));
                    if history.exists.is_empty() {
                        history.exists.push((last, true));
                    }
                }
            }
            self.unseen = world.handles().collect();
        }
        for entity in std::mem::take(&mut self.unseen) {
            if world.is_readable(entity) && self.has_room() {
                self.read_keys(world, entity);
            }
        }
    }

    fn read_keys(&mut self, world: &World, entity: Handle) {
        let (program, last) = (&self.level.program, self.recording.entries.len().checked_sub(1));
        let ids = &program.schema.classes[world.class_of(program, entity)].keys;
        let history = self.history_of(&world.entity_ref(program, entity));
        let spawned_at = history.exists.first().and_then(|first| first.0);
        history.class = world.name_text(world.classname(program, entity)).to_string();
        if history.exists.is_empty() {
            history.exists.push((None, true));
        }
        update(&mut history.states, spawned_at, last, world.state_path(program, entity).to_owned());
        let (mut earlier, mut bytes) = (std::mem::take(&mut history.keys), 0);
        for &id in ids.iter().filter(|&&id| program.schema.has_key(world.level(program), id)) {
            let (key, value) = (&program.schema.keys[id], world.key_value(program, entity, id));
            let is_minor = matches!(key.home, Home::Builtin(_))
                || key.role == KeyRole::Plain && ids.len() > FEW_KEYS;
            let is_omitted =
                is_in_heading(key) || key.role.is_internal() || is_minor && is_zero(&value);
            if let Some(mut values) =
                earlier.swap_remove(&key.name).or((!is_omitted).then(Vec::new))
            {
                let text = trace::brief(&value);
                bytes += key.name.len() + text.len();
                update(&mut values, spawned_at, last, text);
                history.keys.insert(key.name.clone(), values);
            }
        }
        history.keys.extend(earlier);
        self.bytes += bytes;
    }
}

/// A first value holds from `spawned_at`, and one that differs from the latest from `last`.
fn update<T: PartialEq>(
    values: &mut Values<T>,
    spawned_at: Option<usize>,
    last: Option<usize>,
    value: T,
) {
    match values.last() {
        None => values.push((spawned_at, value)),
        Some(latest) if latest.1 != value => values.push((last, value)),
        Some(_) => {}
    }
}

impl Listener for Recorder<'_> {
    fn event(&mut self, level: &Level, event: &Event) {
        if !self.has_room() {
            return;
        }
        self.tracker.event(level, event);
        let (mut actor, mut name) = (self.running, String::new());
        let number = |entity: &EntityRef| self.numbers.of(entity.id());
        let mut subjects = Vec::from_iter(trace::subjects(&event.kind).0.iter().map(number));
        if let EventKind::Fire { caller, target, .. } = &event.kind {
            actor = caller.as_ref().map(number);
            name = target.to_string();
        } else if let EventKind::Set { key, .. } = &event.kind {
            name.clone_from(key);
        } else if subjects.is_empty() {
            subjects.extend(self.running);
        }
        let effect = match event.kind {
            EventKind::Fire { .. } => Effect::Fire,
            EventKind::Emit { .. } => Effect::Emit,
            EventKind::Set { .. } => Effect::Set,
            EventKind::Remove { .. } => Effect::Remove,
            _ => Effect::Other,
        };
        let Event { tick, depth, span, .. } = *event;
        let (kind, cause) = (trace::kind(&event.kind), self.tracker.place_of_last_cause());
        let text = trace::clip(trace::text(event, &level.sources), 400);
        let at =
            self.add(Entry { tick, depth, kind, effect, text, span, cause, actor, subjects, name });
        self.note_change(&event.kind, at);
    }

    fn cause(&mut self, level: &Level, cause: Cause, depth: u16) {
        self.tracker.cause(level, cause, depth);
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        self.numbers.follow(&level.program.schema, world);
        self.running = world.top_frame().map(|(this, _)| self.numbers.of(this.id()));
        self.reentry = self.reentry.or(world.wants_reenter().then_some(world.now()));
        self.tracker.instruction(level, world, pc)
    }

    fn wants_world(&self) -> bool {
        self.tracker.wants_world()
    }

    fn borrow_world(&mut self, level: &Level, world: &mut World) {
        self.tracker.borrow_world(level, world);
    }

    fn before(&mut self, action: &Move, world: &World) {
        self.look(world);
        self.tracker.before(action, world);
        if let Some(command) = action.command().filter(|_| self.has_room()) {
            let text =
                format!("> {}", trace::quote(&self.level.sources, command).trim_matches('`'));
            self.add(Entry { tick: world.now(), kind: "command", text, ..Entry::default() });
        }
    }

    fn after(&mut self, action: &Move, outcome: Outcome) {
        self.tracker.after(action, outcome);
    }

    fn should_stop(&mut self, world: &World) -> bool {
        self.look(world);
        self.recording.is_cut
    }
}
