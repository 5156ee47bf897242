//! Where a run stops: `break`, `watch` and `delete`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::command::Word;
use super::history::History;
use super::probe::{Probe, Scope};
use super::subject::Message;
use super::{Request, Result, Session, pattern, trace};
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::program::{FnKind, Op, Pc, Signature};
use crate::runtime::{Call, Event, EventKind, FrameInfo, Handle, World};
use crate::syntax::{Diagnostic, FileId, FileKind, SourceFile, Span, did_you_mean};
use crate::value::{EntityRef, TypeId, Value};

/// The built-in outputs that no trace shows.
const NO_EVENTS: [&str; 5] = ["OnSpawn", "OnRemove", "OnTick", "OnEnter", "OnExit"];

#[derive(Default)]
pub struct Stops {
    pub all: BTreeMap<usize, Breakpoint>,
    pub last_number: usize,
    /// The build of the level for which their code was compiled.
    build: usize,
    /// While `step` runs.
    pub events_left: Option<usize>,
    /// While an editor steps by lines.
    pub stride: Option<Stride>,
    /// The first that an event or a line has set off.
    hit: Option<usize>,
    wants_pause: bool,
}

/// The way to the start of the next line.
pub struct Stride {
    /// In order.
    starts: Vec<Pc>,
    /// The most frames that there may be then.
    pub deepest: usize,
    has_arrived: bool,
}

impl Stride {
    #[cfg(feature = "cli")]
    pub fn new(level: &Level, deepest: usize) -> Self {
        let starts = line_starts(level, None).into_iter().map(|(_, pc)| pc).collect();
        Self { starts, deepest, has_arrived: false }
    }

    pub fn starts_line(&self, pc: Pc) -> bool {
        self.starts.binary_search(&pc).is_ok()
    }

    fn arrives(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        // Once the handler is over, any other will do.
        let is_over = world.running(&level.program).next().is_none();
        self.deepest = if is_over { usize::MAX } else { self.deepest };
        self.has_arrived |=
            world.frame_count() <= self.deepest && self.starts_line(pc) && !world.is_testing();
        self.has_arrived
    }
}

/// An attached game is sent each, less what is compiled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Breakpoint {
    /// What followed the verb.
    pub text: String,
    pub kind: Kind,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    /// Without a name, any fire at the subject.
    Message { subject: Option<Subject>, name: Option<String> },
    Line {
        file: String,
        line: usize,
        #[serde(skip)]
        instructions: Vec<Pc>,
    },
    /// A `break` stops when its value turns true, and a `watch` at any change.
    Value {
        #[serde(skip)]
        probe: Option<Probe>,
        #[serde(skip)]
        last: Option<Value>,
        is_watch: bool,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Subject {
    Id(u32),
    Pattern(String),
}

impl Subject {
    fn is(&self, entity: &EntityRef) -> bool {
        match self {
            Self::Id(id) => entity.id() == *id,
            Self::Pattern(pattern) => pattern::fits(entity.label(), pattern),
        }
    }
}

impl Stops {
    pub fn is_any(&self) -> bool {
        !self.all.is_empty() || self.events_left.is_some() || self.stride.is_some()
    }

    pub fn were_ever_set(&self) -> bool {
        self.last_number > 0
    }

    /// The first that an event sets off.
    pub fn set_off_by(&self, event: &Event) -> Option<usize> {
        let is_hit = |stop: &Breakpoint| match &stop.kind {
            Kind::Message { subject, name } => {
                is_about(&event.kind, subject.as_ref(), name.as_ref())
            }
            Kind::Line { .. } | Kind::Value { .. } => false,
        };
        self.all.iter().find(|stop| is_hit(stop.1)).map(|stop| *stop.0)
    }

    pub fn event(&mut self, event: &Event) {
        self.events_left = self.events_left.map(|left| left.saturating_sub(1));
        self.hit = self.hit.or_else(|| self.set_off_by(event));
        let may_change = !matches!(event.kind, EventKind::Print(_) | EventKind::Host { .. });
        let has_values = || self.all.values().any(|stop| matches!(stop.kind, Kind::Value { .. }));
        self.wants_pause |= self.events_left == Some(0) || may_change && has_values();
    }

    /// The first that stands at an instruction.
    pub fn at(&self, pc: Pc) -> Option<usize> {
        let is_here = |stop: &Breakpoint| matches!(&stop.kind, Kind::Line { instructions, .. } if instructions.contains(&pc));
        self.all.iter().find(|stop| is_here(stop.1)).map(|stop| *stop.0)
    }

    pub fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        self.hit = self.hit.or_else(|| self.at(pc));
        let has_arrived = self.stride.as_mut().is_some_and(|it| it.arrives(level, world, pc));
        has_arrived || self.wants_pause || self.hit.is_some()
    }

    /// Asked at each pause, and after each move. It gives a stop that holds, and its description.
    pub fn reason(&mut self, query: impl FnMut(Call) -> Option<Value>) -> Option<(usize, String)> {
        self.wants_pause = false;
        let hit = self.hit.take().map(|number| (number, self.all[&number].describe(number)));
        hit.or(self.changed_value(query))
    }

    /// Reads every value again, and describes the first change that is a reason to stop.
    fn changed_value(
        &mut self,
        mut query: impl FnMut(Call) -> Option<Value>,
    ) -> Option<(usize, String)> {
        let mut reason = None;
        for (number, Breakpoint { text, kind }) in &mut self.all {
            let Kind::Value { probe: Some(probe), last, is_watch } = kind else { continue };
            let old = std::mem::replace(last, query(probe.call()));
            let shown =
                |value: &Option<Value>| value.as_ref().map_or("no value".into(), trace::brief);
            if old != *last && *is_watch {
                let change = format!("{} => {}", shown(&old), shown(last));
                reason.get_or_insert((*number, format!("watch {number}, {text}: {change}")));
            } else if old != *last && *last == Some(Value::Bool(true)) {
                reason.get_or_insert((*number, format!("break {number}, {text}")));
            }
        }
        reason
    }
}

fn is_about(event: &EventKind, subject: Option<&Subject>, name: Option<&String>) -> bool {
    match event {
        EventKind::Fire { target, input, matches, .. } => {
            let is_target = |subject: &Subject| {
                matches.iter().any(|entity| subject.is(entity))
                    || matches!(subject, Subject::Pattern(pattern) if pattern::fits(&target.to_str(), pattern))
            };
            name.is_none_or(|name| name == input) && subject.is_none_or(is_target)
        }
        EventKind::Emit { entity, output, .. } => {
            name == Some(output) && subject.is_none_or(|subject| subject.is(entity))
        }
        _ => false,
    }
}

impl Session<'_> {
    pub(super) fn break_on(&mut self, span: Span) -> Result {
        let whole = self.word(span);
        let kind = if let Some(Message { subject, name, .. }) = self.message(span) {
            self.require_message(&name)?;
            if NO_EVENTS.contains(&name.text.as_str()) {
                let error = Diagnostic::error("usage", name.span, "this output is no event");
                return Err(error.hint("stop at a line of its reaction, as in `break 23`").into());
            }
            let subject = subject.map(|subject| self.subject(&subject, Some(&name))).transpose()?;
            Kind::Message { subject, name: Some(name.text) }
        } else if whole.is_quoted || !self.lookup(&whole).is_empty() && !whole.text.contains(' ') {
            Kind::Message { subject: Some(self.subject(&whole, None)?), name: None }
        } else {
            self.value_stop(span, false)?
        };
        self.add_stop(self.text(span).to_owned(), kind)
    }

    pub(super) fn watch(&mut self, span: Span) -> Result {
        let kind = self.value_stop(span, true)?;
        self.add_stop(self.text(span).to_owned(), kind)
    }

    fn value_stop(&mut self, span: Span, is_watch: bool) -> Result<Kind> {
        let probe = self.probe(span, (!is_watch).then_some(TypeId::BOOL), Scope::World)?;
        Ok(Kind::Value { last: self.read(&probe).ok(), probe: Some(probe), is_watch })
    }

    pub(super) fn require_message(&self, name: &Word) -> Result {
        let schema = &self.level().program.schema;
        let names =
            || schema.inputs.iter().chain(&schema.outputs).map(|one: &Signature| &*one.name);
        if names().any(|known| known == name.text) {
            return Ok(());
        }
        let message = format!("no class has an input or an output `{}`", name.text);
        let hint = did_you_mean(&name.text, names());
        Err(Diagnostic { hint, ..Diagnostic::error("unknown-input", name.span, message) }.into())
    }

    /// A name in quotes or a pattern need not match anything yet.
    fn subject(&mut self, word: &Word, name: Option<&Word>) -> Result<Subject> {
        if word.is_quoted || word.text.contains('*') {
            return Ok(Subject::Pattern(word.name().to_string()));
        }
        let found = self.find(word)?;
        // Everything takes `Use`.
        if let Some(name) = name.filter(|name| name.text != "Use") {
            let has_it = |&entity: &Handle| {
                self.input_of(entity, &name.text).is_some()
                    || self.output_of(entity, &name.text).is_some()
            };
            if !found.iter().any(has_it) {
                let hint = format!("`break {}` stops at that of any entity", name.text);
                return Err(self.no_message(found[0], name).hint(hint).into());
            }
        }
        Ok(match found.as_slice() {
            [only] if self.label(*only) != word.text => Subject::Id(only.id()),
            _ => Subject::Pattern(word.text.clone()),
        })
    }

    pub(super) fn break_at_line(&mut self, file: Option<&Word>, line: usize) -> Result {
        let own = self.history.build().config.path.as_ref().map(|path| path.to_string_lossy());
        let file =
            file.map_or_else(|| own.unwrap_or_default().into_owned(), |file| file.text.clone());
        self.stop_at_line(file, line)
    }

    pub(super) fn stop_at_line(&mut self, file: String, line: usize) -> Result {
        if file_named(self.level(), &file).is_none() {
            return Err(self.error("usage", format!("the level has no file `{file}`")).into());
        }
        let instructions = instructions_on(self.level(), &file, line);
        if instructions.is_empty() {
            return Err(self
                .error("usage", format!("nothing runs on line {line} of {file}"))
                .into());
        }
        self.add_stop(format!("{file}:{line}"), Kind::Line { file, line, instructions })
    }

    fn add_stop(&mut self, text: String, kind: Kind) -> Result {
        self.refresh_stops();
        self.stops.last_number += 1;
        let (number, build) = (self.stops.last_number, self.history.build_number());
        let mut stop = Breakpoint { text, kind };
        // It must not hold in a tick that a game has run without knowing of it.
        self.catch_up_with(&self.stops_for_game(Some(&stop)));
        if build != self.history.build_number() {
            self.compile_again(number, &mut stop);
        }
        self.stops.all.insert(number, stop);
        self.refresh_stops();
        self.reply(self.stops.all[&number].describe(number))
    }

    fn stops_for_game(&self, new: Option<&Breakpoint>) -> Request {
        let spell_out = |stop: &Breakpoint| match &stop.kind {
            // The user may have typed the name of a goal.
            Kind::Value { probe: Some(probe), .. } => {
                Breakpoint { text: self.text(probe.span).into(), ..stop.clone() }
            }
            Kind::Value { .. } | Kind::Message { .. } | Kind::Line { .. } => stop.clone(),
        };
        Request::Stops(self.stops.all.values().chain(new).map(spell_out).collect())
    }

    pub(super) fn list_stops(&mut self) -> Result {
        let lines = self.stops.all.iter().map(|(&number, stop)| stop.describe(number)).collect();
        self.reply_lines(lines, "there is no `break` or `watch`")
    }

    pub(super) fn delete(&mut self, number: usize) -> Result {
        if self.stops.all.remove(&number).is_none() {
            let error = self.error("usage", format!("there is no stop {number}"));
            return Err(error.hint("a bare `break` lists them").into());
        }
        self.tell_game(&self.stops_for_game(None));
        Ok(())
    }

    pub(super) fn delete_all(&mut self) -> Result {
        self.stops.all.clear();
        self.tell_game(&Request::Stops(vec![]));
        Ok(())
    }

    /// Takes the world as it is for the stops' starting point, after it has jumped.
    pub(super) fn refresh_stops(&mut self) {
        let build = self.history.build_number();
        if std::mem::replace(&mut self.stops.build, build) != build {
            let mut all = std::mem::take(&mut self.stops.all);
            for (&number, stop) in &mut all {
                self.compile_again(number, stop);
            }
            self.stops.all = all;
            // A step that crosses a reload ends there.
            if let Some(stride) = &mut self.stops.stride {
                stride.has_arrived = true;
            }
        }
        self.stops.changed_value(reader(&mut self.history));
    }

    fn compile_again(&mut self, number: usize, stop: &mut Breakpoint) {
        let is_lost = match &mut stop.kind {
            Kind::Message { .. } => false,
            Kind::Line { file, line, instructions } => {
                *instructions = instructions_on(self.level(), file, *line);
                instructions.is_empty()
            }
            Kind::Value { probe, is_watch, .. } => {
                let span = self.add_typed(stop.text.clone());
                *probe = self.probe(span, (!*is_watch).then_some(TypeId::BOOL), Scope::World).ok();
                probe.is_none()
            }
        };
        if is_lost {
            self.console
                .note(&format!("stop {number} has no effect in this source: {}", stop.text));
        }
    }

    /// Asked at each pause, and after each move. It says where the level has stopped, if it has.
    pub(super) fn has_stopped(&mut self) -> Result<bool> {
        let Some((number, reason)) = self.stops.reason(reader(&mut self.history)) else {
            let has_arrived = self.stops.stride.as_ref().is_some_and(|stride| stride.has_arrived);
            return Ok(has_arrived || self.stops.events_left == Some(0));
        };
        let (tick, location) = (self.world().now(), self.location());
        self.console.stopped(super::Stop { number, tick, location });
        let mut text = format!("stopped at tick {tick} by {reason}");
        if let Some(position) = self.frame().and_then(|frame| self.position(&frame)) {
            text += &format!("\n  in {position}");
        }
        self.reply(text).map(|()| true)
    }

    /// A running handler, and the line that it has come to.
    pub(super) fn position(&self, frame: &FrameInfo) -> Option<String> {
        let Level { program, sources, .. } = self.level();
        let span = program.site(frame.pc)?.span;
        if program.schema.functions[frame.function].kind == FnKind::Command {
            return Some(format!("the command {}", trace::quote(sources, span)));
        }
        let file = sources.file(span.file);
        let start = file.line_start(file.line(span.start))? as usize;
        let line = trace::clip(file.text[start..].lines().next()?.trim().to_owned(), 100);
        let (function, entity) =
            (&program.schema.functions[frame.function].name, self.label(frame.this));
        Some(format!("{function} of {entity} ({}): {line}", trace::place(sources, span)))
    }
}

impl Breakpoint {
    fn describe(&self, number: usize) -> String {
        match &self.kind {
            Kind::Value { is_watch: true, last: Some(value), .. } => {
                format!("watch {number}, {}: now {}", self.text, trace::brief(value))
            }
            Kind::Value { is_watch: true, .. } => format!("watch {number}, {}", self.text),
            Kind::Message { .. } | Kind::Line { .. } | Kind::Value { is_watch: false, .. } => {
                format!("break {number}, {}", self.text)
            }
        }
    }
}

/// Nothing has a value before the level has loaded.
fn reader(history: &mut History) -> impl FnMut(Call) -> Option<Value> {
    |call| history.world().exists(Handle::WORLD).then(|| history.query(call).ok())?
}

/// A file's name may be given without its folders.
fn file_named(level: &Level, name: &str) -> Option<FileId> {
    let is_it = |file: &SourceFile| {
        file.kind != FileKind::Command
            && std::path::Path::new(&file.name).ends_with(name.trim_start_matches("./"))
    };
    let all = level.sources.files().filter(|file| is_it(file.1));
    all.min_by_key(|file| file.1.name != name).map(|file| file.0)
}

/// In each function, the first instruction of a line.
pub fn instructions_on(level: &Level, file: &str, line: usize) -> Vec<Pc> {
    let starts = file_named(level, file).into_iter().flat_map(|id| line_starts(level, Some(id)));
    starts.filter(|start| start.0 == line).map(|start| start.1).collect()
}

/// The same for every line, of one file or of all, in the order of the code.
pub fn line_starts(level: &Level, file: Option<FileId>) -> Vec<(usize, Pc)> {
    let (mut seen, mut starts) = (FxHashSet::default(), vec![]);
    for (pc, site) in (0..).zip(&level.program.sites).skip(Op::PRELUDE.len()) {
        // The head of a `when` or an `every` runs at other times than its body.
        let start = match &level.bodies[site.function.index()].code.kind {
            ExprKind::Every { body, .. } | ExprKind::When { body, .. } => body.span.start,
            _ => 0,
        };
        let kind = level.program.schema.functions[site.function].kind;
        let is_handler = !matches!(kind, FnKind::Setup(_) | FnKind::Condition | FnKind::Command);
        let span = site.span;
        if is_handler && file.is_none_or(|file| file == span.file) && span.start >= start {
            let line = level.sources.place(span).1;
            if seen.insert((site.function, span.file, line)) {
                starts.push((line, pc));
            }
        }
    }
    starts
}
