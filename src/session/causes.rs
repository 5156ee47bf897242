//! Follows an event back to its first cause, by replaying the past from its end backwards.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::history::{History, Move, Witness};
use super::{Console, trace};
use crate::level::Level;
use crate::program::{FnKind, Op, OutputId, Pc};
use crate::runtime::{Cause, Event, EventKind, Outcome, World};
use crate::syntax::Span;
use crate::value::{EntityRef, Value};

/// A very long chain keeps this many links at each end.
const CHAIN_END: usize = 30;

/// The latest happening of some kind. Entities are given by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Latest {
    /// Or the spawn that gave the key its first value.
    Write(u32, String),
    State(u32),
    Removal(u32),
    /// What began a wait, sent a delayed fire or woke a condition.
    Timer(u64),
    /// The move of either of two entities that made them meet or part at this tick.
    Approach([u32; 2], i64),
    /// What caused the code that is running.
    Running,
}

/// One step of a chain, ready to print.
pub struct Step {
    pub tick: i64,
    pub text: String,
    pub place: String,
}

#[derive(Default)]
pub struct Chain {
    /// The first cause comes first.
    pub steps: Vec<Step>,
    /// How many are left out after the first [`CHAIN_END`].
    omitted: usize,
    /// The last step, if it is an event.
    pub last_event: Option<Event>,
    /// Whether the history ends, or the user's patience did, before the first cause.
    pub is_cut: bool,
}

impl Chain {
    pub fn of(mut wanted: Latest, history: &History, console: &dyn Console) -> Self {
        let mut chain = Self::default();
        let mut latest_first = std::collections::VecDeque::new();
        for stretch in history.stretches() {
            let mut tracker = Tracker::new(&wanted, console);
            stretch.replay(&mut tracker);
            if console.is_interrupted() {
                break;
            }
            let mut origin = tracker.find(wanted);
            while let Origin::Known(node) = origin {
                if let (What::Event(event), true) = (&node.what, latest_first.is_empty()) {
                    chain.last_event = Some(event.clone());
                }
                latest_first.push_back(node.step(stretch.level));
                if latest_first.len() > 2 * CHAIN_END {
                    latest_first.remove(CHAIN_END);
                    chain.omitted += 1;
                }
                origin = node.origin.clone();
            }
            match origin {
                Origin::Earlier(Latest::Approach(_, tick)) if stretch.world.now < tick - 1 => {}
                Origin::Earlier(earlier) => {
                    (wanted, chain.is_cut) = (earlier, !history.is_whole());
                    continue;
                }
                _ => {}
            }
            chain.is_cut = false;
            break;
        }
        chain.is_cut |= console.is_interrupted();
        chain.steps = latest_first.into_iter().rev().collect();
        chain
    }

    pub fn lines(&self) -> Vec<String> {
        let row =
            |step: &Step| vec![format!("{:>5}", step.tick), step.text.clone(), step.place.clone()];
        let mut lines = super::look::table(self.steps.iter().map(row).collect());
        if self.omitted > 0 {
            lines.insert(CHAIN_END, format!("       ... {} more ...", self.omitted));
        }
        if self.is_cut {
            lines.insert(0, "       ... what came before is not known ...".into());
        }
        lines
    }
}

#[derive(Clone, Default)]
enum Origin {
    Known(Rc<Node>),
    /// It lies before the stretch that is being replayed.
    Earlier(Latest),
    #[default]
    Nothing,
}

struct Node {
    /// The tracker's `place` when it was made.
    place: usize,
    tick: i64,
    what: What,
    origin: Origin,
}

enum What {
    Event(Event),
    Start,
    Tick(EntityRef, Span),
    Command(Span),
    /// Code that waits, or sends a delayed fire.
    Delay(Option<EntityRef>, Span),
}

impl Node {
    fn step(&self, level: &Level) -> Step {
        let sources = &level.sources;
        let (text, span) = match &self.what {
            What::Event(event) => (trace::text(event, sources), event.span),
            What::Start => ("the level starts".into(), None),
            What::Tick(entity, span) => (format!("{entity} runs OnTick"), Some(*span)),
            What::Command(span) => (format!("the command {}", trace::quote(sources, *span)), None),
            What::Delay(entity, span) => {
                let entity = entity.as_ref().map_or("", EntityRef::label);
                let is_wait = sources.text(*span).starts_with("wait");
                let verb = if is_wait { "runs" } else { "sends" };
                (format!("{entity} {verb} {}", trace::quote(sources, *span)), Some(*span))
            }
        };
        let span = span.filter(|span| sources.file(span.file).name != super::PROMPT);
        Step {
            tick: self.tick,
            text,
            place: span.map_or(String::new(), |s| trace::place(sources, s)),
        }
    }
}

/// A chain can be as long as the run, so it must not be dropped by recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut origin = std::mem::take(&mut self.origin);
        while let Origin::Known(node) = origin {
            origin = Rc::into_inner(node)
                .map(|mut node| std::mem::take(&mut node.origin))
                .unwrap_or_default();
        }
    }
}

/// The events that the running code descends from, each with its depth, and what began them.
#[derive(Clone, Default)]
struct Stack {
    root: Origin,
    events: Vec<(u16, Rc<Node>)>,
    /// The command, or the start of the level, that is under way.
    command: Origin,
}

/// Links each event of one stretch to its cause.
pub(super) struct Tracker<'a> {
    /// Where a recording will put the next event or command.
    pub place: usize,
    console: &'a dyn Console,
    /// The only key whose writes matter, besides `origin`.
    key: Option<String>,
    latest: FxHashMap<Latest, Origin>,
    stack: Stack,
    /// That of the tick, while a command runs at a stop.
    paused: Option<Stack>,
    /// The running instruction, and its entity if it may begin a delay.
    instruction: (Pc, Option<EntityRef>),
    tick: i64,
    depth: u16,
    /// Whether no code has run since the chain began.
    is_fresh: bool,
    /// The conditions that the running instruction has woken. Its write is reported after that.
    woken: Vec<u64>,
    last_change: Origin,
}

impl<'a> Tracker<'a> {
    pub fn new(wanted: &Latest, console: &'a dyn Console) -> Self {
        Self {
            place: 0,
            console,
            key: if let Latest::Write(_, key) = wanted { Some(key.clone()) } else { None },
            latest: FxHashMap::default(),
            stack: Stack::default(),
            paused: None,
            instruction: (0, None),
            tick: 0,
            depth: 0,
            is_fresh: false,
            woken: vec![],
            last_change: Origin::Nothing,
        }
    }

    fn find(&self, wanted: Latest) -> Origin {
        let found = match &wanted {
            Latest::Running => {
                Some(self.cause_at(self.depth.max(self.stack.events.last().map_or(0, |e| e.0) + 1)))
            }
            Latest::Approach(pair, tick) => {
                let moves = pair
                    .iter()
                    .filter_map(|&id| self.latest.get(&Latest::Write(id, "origin".into())));
                let when =
                    |origin: &&Origin| if let Origin::Known(node) = origin { node.tick } else { 0 };
                moves.filter(|origin| when(origin) >= tick - 1).max_by_key(when).cloned()
            }
            _ => self.latest.get(&wanted).cloned(),
        };
        found.unwrap_or(Origin::Earlier(wanted))
    }

    fn cause_at(&self, depth: u16) -> Origin {
        let parent = self.stack.events.iter().rfind(|event| event.0 < depth);
        parent.map_or_else(|| self.stack.root.clone(), |event| Origin::Known(event.1.clone()))
    }

    fn node(&self, what: What, origin: Origin) -> Origin {
        Origin::Known(Rc::new(Node { place: self.place, tick: self.tick, what, origin }))
    }

    /// The place of the event or command that caused the latest event.
    pub fn place_of_last_cause(&self) -> Option<usize> {
        let mut origin = &self.stack.events.last()?.1.origin;
        while let Origin::Known(node) = origin {
            if let What::Event(_) | What::Command(_) = node.what {
                return Some(node.place);
            }
            origin = &node.origin;
        }
        None
    }

    fn begin_chain(&mut self, root: Origin) {
        self.stack.root = root;
        self.stack.events.clear();
    }

    /// What an event is the latest of.
    fn kinds(&self, event: &EventKind) -> Vec<Latest> {
        match event {
            EventKind::Set { entity, key, .. }
                if key == "origin" || Some(key) == self.key.as_ref() =>
            {
                vec![Latest::Write(entity.id(), key.clone())]
            }
            EventKind::State { entity, .. } => vec![Latest::State(entity.id())],
            EventKind::Remove { entity, .. } => vec![Latest::Removal(entity.id())],
            EventKind::Spawn { entity, .. } => {
                let keys = self.key.iter().cloned().chain(["origin".into()]);
                keys.map(|key| Latest::Write(entity.id(), key))
                    .chain([Latest::State(entity.id())])
                    .collect()
            }
            _ => vec![],
        }
    }
}

impl Witness for Tracker<'_> {
    fn event(&mut self, _: &Level, event: &Event) {
        let origin = match &event.kind {
            EventKind::Emit { entity, args, .. } if event.span.is_none() && event.depth == 0 => {
                let other =
                    if let [Value::Entity(other)] = args.as_slice() { other } else { entity };
                self.find(Latest::Approach([entity.id(), other.id()], event.tick))
            }
            _ => self.cause_at(event.depth),
        };
        let node = Rc::new(Node {
            place: self.place,
            tick: event.tick,
            what: What::Event(event.clone()),
            origin,
        });
        let known = Origin::Known(node.clone());
        let mut kinds = self.kinds(&event.kind);
        if !matches!(event.kind, EventKind::Fire { .. } | EventKind::Emit { .. }) {
            kinds.extend(self.woken.drain(..).map(Latest::Timer));
            self.last_change = known.clone();
        }
        self.latest.extend(kinds.into_iter().map(|kind| (kind, known.clone())));
        self.stack
            .events
            .truncate(self.stack.events.partition_point(|outer| outer.0 < event.depth));
        self.stack.events.push((event.depth, node));
        self.is_fresh = false;
    }

    fn cause(&mut self, level: &Level, cause: Cause, depth: u16) {
        let (origin, serial) = match cause {
            Cause::Root => {
                self.is_fresh = true;
                return self.begin_chain(self.stack.command.clone());
            }
            Cause::Resumed(serial) => {
                self.is_fresh = false;
                return self.begin_chain(self.find(Latest::Timer(serial)));
            }
            Cause::Woken(serial) => {
                self.woken.push(serial);
                let is_store = matches!(
                    level.program.code[self.instruction.0 as usize],
                    Op::Wake { .. } | Op::WakeOwn { .. }
                );
                (if is_store { self.last_change.clone() } else { self.cause_at(depth) }, serial)
            }
            Cause::Scheduled(serial) => {
                let (pc, entity) = self.instruction.clone();
                let site = level.program.site(pc).filter(|_| entity.is_some());
                let delay = site
                    .map(|site| self.node(What::Delay(entity, site.span), self.cause_at(depth)));
                (delay.unwrap_or_else(|| self.cause_at(depth)), serial)
            }
        };
        self.latest.insert(Latest::Timer(serial), origin);
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        let (program, Some(frame)) = (&level.program, world.frames.last()) else { return false };
        let may_delay = matches!(
            program.code[pc as usize],
            Op::Wait { .. } | Op::Until { .. } | Op::UntilWithin { .. } | Op::Fire { .. }
        );
        let function = program.function_at(pc);
        let is_told =
            may_delay && function.is_some_and(|function| function.kind != FnKind::Command);
        self.instruction = (pc, is_told.then(|| world.entity_ref(program, frame.this)));
        (self.tick, self.depth) = (world.now, frame.depth);
        self.woken.clear();
        if let Some(function) = function
            && std::mem::take(&mut self.is_fresh)
            && function.kind == FnKind::Reaction(OutputId::ON_TICK)
        {
            // A state's `OnTick` runs because its entity went into that state.
            let entered = function.state.map(|_| self.find(Latest::State(frame.this.id())));
            let what = What::Tick(world.entity_ref(program, frame.this), function.span);
            self.stack.root = self.node(what, entered.unwrap_or_default());
        }
        false
    }

    fn before(&mut self, action: &Move, world: &World) {
        self.tick = world.now;
        let what = match (action, action.command()) {
            (Move::Load, _) => What::Start,
            (_, Some(command)) => What::Command(command),
            _ => return,
        };
        self.paused = world.is_paused().then(|| self.stack.clone());
        self.stack.command = self.node(what, Origin::Nothing);
    }

    fn after(&mut self, _: &Move, outcome: Outcome) {
        match self.paused.take() {
            Some(stack) => self.stack = stack,
            None if outcome == Outcome::Done => self.stack.command = Origin::Nothing,
            None => {}
        }
    }

    fn should_stop(&mut self, _: &World) -> bool {
        self.console.is_interrupted()
    }
}
