//! Links each event of a replay to its cause.

mod conditions;
mod silent;

use std::rc::Rc;

use conditions::{Conditions, Support, Waiter};
use rustc_hash::FxHashMap;
use silent::Silent;

use super::explain::{Evaluator, Fact, Fragments, Part};
use super::history::{Listener, Move};
use crate::compile::Level;
use crate::program::{FnKind, Op, OutputId, Pc, Program};
use crate::runtime::{Cause, Event, EventKind, Handle, Outcome, World};
use crate::syntax::Span;
use crate::value::{EntityRef, Value};

/// The latest happening of some kind. Entities are given by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Latest {
    /// Or the spawn that gave the key its first value.
    Write(u32, String),
    /// The same, of the writes that changed this part of the key.
    Part(u32, String, Part),
    Spawn(u32),
    State(u32),
    Removal(u32),
    /// The coming or going of an entity of the class that has this name.
    Members(String),
    /// What began a wait or a `when`, or sent a delayed fire.
    Timer(u64),
    /// What set off an overlap or an `OnTick` at a tick: the last of these changes, if it came in
    /// that tick or the one before, or else the last change of this entity's state.
    Trigger {
        changes: Vec<Support>,
        tick: i64,
        state: Option<u32>,
    },
    /// What caused the code that is running.
    Running,
}

impl Latest {
    pub fn change_of(fact: Fact, level: &Level, world: &World) -> Option<Self> {
        let schema = &level.program.schema;
        match fact {
            Fact::Key(entity, key) => Some(Self::Write(entity.id(), schema.keys[key].name.clone())),
            Fact::State(entity) => Some(Self::State(entity.id())),
            Fact::Existence(placed) => {
                let entity = world.placed(placed);
                (entity != Handle::NONE).then(|| Self::Removal(entity.id()))
            }
            Fact::Members(class) => Some(Self::Members(schema.classes[class].name.clone())),
            Fact::Time => None,
        }
    }

    /// What the key or state that it is about is in some world.
    pub fn subject_in(&self, level: &Level, world: &World) -> Option<Value> {
        match self {
            Self::Write(id, name) => {
                let (entity, key) = silent::find_key(level, world, *id, name)?;
                Some(world.key_value(&level.program, entity, key))
            }
            Self::Part(id, name, part) => {
                part.of(&Self::Write(*id, name.clone()).subject_in(level, world)?)
            }
            Self::State(id) => Fact::State(world.by_id(*id)?).value(level, world),
            Self::Spawn(_) | Self::Removal(_) | Self::Members(_) => None,
            Self::Timer(_) | Self::Trigger { .. } | Self::Running => None,
        }
    }
}

#[derive(Clone, Default)]
pub enum Origin {
    Known(Rc<Node>),
    /// It lies before the segment that is being replayed.
    Earlier(Latest),
    #[default]
    Nothing,
}

impl Origin {
    fn node(&self) -> Option<&Rc<Node>> {
        if let Self::Known(node) = self { Some(node) } else { None }
    }
}

pub struct Node {
    /// The tracker's `place` when it was made.
    place: usize,
    /// How many events came before it in its segment.
    order: u64,
    pub tick: i64,
    pub what: NodeKind,
    pub origin: Origin,
}

pub enum NodeKind {
    Event(Event),
    Start,
    Tick(EntityRef, Span),
    Command(Span),
    Wait(EntityRef, Span),
    /// Code that sends a delayed fire.
    Send(EntityRef, Span),
    Reentry,
    /// What a game did, in words.
    Game(&'static str),
}

/// A chain can be as long as the run, so it must not be dropped by recursion.
impl Drop for Node {
    fn drop(&mut self) {
        let mut origin = std::mem::take(&mut self.origin);
        while let Origin::Known(node) = origin {
            let Some(mut node) = Rc::into_inner(node) else { break };
            origin = std::mem::take(&mut node.origin);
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

/// It watches one segment of the history.
#[derive(Default)]
pub(super) struct Tracker {
    /// Where a recording will put the next event or command.
    pub place: usize,
    latest: FxHashMap<Latest, Origin>,
    /// How many events there have been.
    events: u64,
    stack: Stack,
    /// That of the tick, while a command runs at a stop.
    paused: Option<Stack>,
    /// The running instruction, and its entity if it may begin a delay.
    instruction: (Pc, Option<EntityRef>),
    tick: i64,
    depth: u16,
    /// Whether no code has run since the chain began.
    is_fresh: bool,
    /// How many frames there are while the `OnTick` that began the chain is on top.
    ticker: Option<usize>,
    last_change: Origin,
    conditions: Conditions,
    silent: Silent,
    /// The part of the watched key that is asked about, unless that is all of it.
    part: Option<Part>,
    /// The build that it watches, and the parts of that which it has compiled.
    level: *const Level,
    fragments: Fragments,
    /// Whether it has seen the world of this segment.
    has_begun: bool,
}

impl Tracker {
    /// Forgets what it has seen, so as to look for something in another segment.
    pub fn seeking(self, wanted: &Latest) -> Self {
        let mut tracker = Self { level: self.level, fragments: self.fragments, ..Self::default() };
        if let Latest::Write(id, name) | Latest::Part(id, name, _) = wanted {
            tracker.silent.watched = Some((*id, name.clone()));
        }
        if let Latest::Part(.., part) = wanted {
            tracker.part = Some(part.clone());
        }
        tracker
    }

    pub fn find(&self, wanted: Latest) -> Origin {
        let found = match &wanted {
            Latest::Running => {
                Some(self.cause_at(self.depth.max(self.stack.events.last().map_or(0, |e| e.0) + 1)))
            }
            Latest::Trigger { changes, tick, state } => {
                let recent = self.changes(changes).into_iter().filter(|node| node.tick >= tick - 1);
                let entry =
                    state.and_then(|id| self.latest.get(&Latest::State(id))?.node().cloned());
                recent.chain(entry).max_by_key(|node| node.order).map(Origin::Known)
            }
            Latest::Write(id, _) | Latest::Part(id, ..) => {
                self.latest.get(&wanted).or(self.latest.get(&Latest::Spawn(*id))).cloned()
            }
            _ => self.latest.get(&wanted).cloned(),
        };
        let reentry = self.silent.reentry.as_ref().filter(|reentry| !reentry.keeps(&wanted));
        found.or(reentry.map(|reentry| reentry.origin.clone())).unwrap_or(Origin::Earlier(wanted))
    }

    /// Notes a change of the watched key, if it touches the part that is asked about.
    fn note_part(&mut self, [old, new]: [&Value; 2], origin: Origin) {
        if let (Some((id, name)), Some(part)) = (&self.silent.watched, &self.part)
            && part.of(old) != part.of(new)
        {
            self.latest.insert(Latest::Part(*id, name.clone(), part.clone()), origin);
        }
    }

    fn cause_at(&self, depth: u16) -> Origin {
        let parent = self.stack.events.iter().rfind(|event| event.0 < depth);
        parent.map_or_else(|| self.stack.root.clone(), |event| Origin::Known(event.1.clone()))
    }

    fn node(&self, what: NodeKind, origin: Origin) -> Origin {
        let Self { place, tick, events: order, .. } = *self;
        Origin::Known(Rc::new(Node { place, order, tick, what, origin }))
    }

    /// The place of the event or command that caused the latest event.
    pub fn place_of_last_cause(&self) -> Option<usize> {
        let mut origin = &self.stack.events.last()?.1.origin;
        while let Origin::Known(node) = origin {
            if let NodeKind::Event(_) | NodeKind::Command(_) = node.what {
                return Some(node.place);
            }
            origin = &node.origin;
        }
        None
    }

    fn begin_chain(&mut self, root: Origin) {
        self.stack.root = root;
        self.ticker = None;
        self.stack.events.clear();
    }
}

/// What an event is the latest of.
fn kinds(event: &EventKind) -> Vec<Latest> {
    match event {
        EventKind::Set { entity, key, .. } => vec![Latest::Write(entity.id(), key.clone())],
        EventKind::State { entity, .. } => vec![Latest::State(entity.id())],
        EventKind::Remove { entity, .. } => vec![Latest::Removal(entity.id())],
        EventKind::Spawn { entity, .. } => {
            let id = entity.id();
            vec![Latest::Spawn(id), Latest::State(id), Latest::Write(id, "origin".into())]
        }
        _ => vec![],
    }
}

/// Whether an instruction does something that `why` may be asked about.
pub fn has_effect(program: &Program, pc: Pc) -> bool {
    use Op::*;
    program.sites[pc as usize].write.is_some()
        || match program.code[pc as usize] {
            Native { index, .. } => program.natives[index as usize].op.has_effect(),
            Fire { .. } | FireAt { .. } | Emit { .. } | EmitOwn { .. } | Goto { .. } => true,
            Spawn { .. } | Remove { .. } | Wire { .. } | Edit { .. } => true,
            _ => false,
        }
}

fn may_lead_to_events(program: &Program, pc: Pc) -> bool {
    use Op::*;
    match program.code[pc as usize] {
        Call { .. } | CallWorld { .. } | CallOn { .. } | CallMethod { .. } | CallHost { .. } => {
            true
        }
        _ => has_effect(program, pc),
    }
}

impl Listener for Tracker {
    fn event(&mut self, _: &Level, event: &Event) {
        let origin = match &event.kind {
            EventKind::Emit { entity, args, .. } if event.span.is_none() && event.depth == 0 => {
                let other =
                    if let [Value::Entity(other)] = args.as_slice() { other } else { entity };
                let moves =
                    [entity, other].map(|one| (Latest::Write(one.id(), "origin".into()), None));
                self.find(Latest::Trigger { changes: moves.into(), tick: event.tick, state: None })
            }
            _ => self.cause_at(event.depth),
        };
        let (place, order, what) = (self.place, self.events, NodeKind::Event(event.clone()));
        let node = Rc::new(Node { place, order, tick: event.tick, what, origin });
        self.events += 1;
        let known = Origin::Known(node.clone());
        if !matches!(event.kind, EventKind::Fire { .. } | EventKind::Emit { .. }) {
            // An instruction wakes conditions before its write is reported.
            for (_, change) in &mut self.conditions.woken {
                *change = known.clone();
            }
            self.last_change = known.clone();
        }
        self.silent.event(&event.kind, &known);
        if let EventKind::Set { entity, key, old, new, .. } = &event.kind
            && self.silent.watches(entity, key)
        {
            self.note_part([old, new], known.clone());
        }
        self.latest.extend(kinds(&event.kind).into_iter().map(|kind| (kind, known.clone())));
        let events = &mut self.stack.events;
        events.truncate(events.partition_point(|outer| outer.0 < event.depth));
        events.push((event.depth, node));
        self.is_fresh = false;
    }

    fn cause(&mut self, level: &Level, cause: Cause, depth: u16) {
        let (pc, entity) = self.instruction.clone();
        let op = level.program.code[pc as usize];
        match cause {
            Cause::Root => {
                self.is_fresh = true;
                let reentry = self.silent.reentry.as_ref().filter(|reentry| reentry.is_loading);
                self.begin_chain(reentry.map_or(&self.stack.command, |it| &it.origin).clone());
            }
            Cause::Resumed(serial) => {
                self.is_fresh = false;
                self.conditions.resume(serial, self.events);
                self.begin_chain(self.find(Latest::Timer(serial)));
            }
            Cause::Woken(serial) => {
                let follows_store = matches!(
                    op,
                    Op::Wake { .. }
                        | Op::WakeOwn { .. }
                        | Op::WakeWorld { .. }
                        | Op::WakeLikelyOwn { .. }
                        | Op::WakeLikelyWorld { .. }
                );
                let change =
                    if follows_store { self.last_change.clone() } else { self.cause_at(depth) };
                self.conditions.woken.push((serial, change));
            }
            Cause::Scheduled(serial) => {
                self.conditions.schedule(serial, self.events);
                let mut origin = self.cause_at(depth);
                if let Some(entity) = entity {
                    let delay =
                        if matches!(op, Op::Fire { .. }) { NodeKind::Send } else { NodeKind::Wait };
                    origin =
                        self.node(delay(entity, level.program.sites[pc as usize].span), origin);
                }
                self.latest.insert(Latest::Timer(serial), origin);
            }
        }
    }

    fn instruction(&mut self, level: &Level, world: &World, pc: Pc) -> bool {
        let (program, Some((this, depth))) = (&level.program, world.top_frame()) else {
            return false;
        };
        let is_other_build = !std::ptr::eq(std::mem::replace(&mut self.level, level), level);
        if is_other_build {
            self.fragments = Fragments::default();
        }
        let is_new = !std::mem::replace(&mut self.has_begun, true) || is_other_build;
        if is_new {
            self.conditions = Conditions::of(level, world);
        }
        self.notice_silent_changes(level, world, is_new);
        self.conditions.instruction(level, world, pc);
        let may_delay = matches!(
            program.code[pc as usize],
            Op::Wait { .. } | Op::Until { .. } | Op::UntilWithin { .. } | Op::Fire { .. }
        );
        let function = program.function_at(pc);
        let is_told =
            may_delay && function.is_some_and(|function| function.kind != FnKind::Command);
        self.instruction = (pc, is_told.then(|| world.entity_ref(program, this)));
        self.tick = world.now();
        self.depth = depth;
        if let Some(function) = function {
            let is_tick = function.kind == FnKind::Reaction(OutputId::ON_TICK);
            if std::mem::take(&mut self.is_fresh) && is_tick {
                self.ticker = Some(world.frame_count());
            }
            let is_on_top = self.ticker == Some(world.frame_count());
            if is_tick && is_on_top && may_lead_to_events(program, pc) {
                self.conditions.ticking = Waiter::running(level, world);
            }
        }
        false
    }

    fn wants_world(&self) -> bool {
        self.conditions.has_questions()
    }

    fn borrow_world(&mut self, level: &Level, world: &mut World) {
        let mut fragments = std::mem::take(&mut self.fragments);
        self.answer_questions(&mut Evaluator { level, world, fragments: &mut fragments });
        self.fragments = fragments;
    }

    fn before(&mut self, action: &Move, world: &World) {
        self.tick = world.now();
        let what = match (action, action.command()) {
            (Move::Load, _) => NodeKind::Start,
            (_, Some(command)) => NodeKind::Command(command),
            (Move::Game(step), _) if let Some(deed) = step.deed() => NodeKind::Game(deed),
            _ => return,
        };
        self.paused = world.is_paused().then(|| self.stack.clone());
        self.stack.command = self.node(what, Origin::Nothing);
        // A game's write runs no code, so nothing else says that a chain begins.
        if let Move::Game(_) = action {
            self.begin_chain(self.stack.command.clone());
        }
    }

    fn after(&mut self, _: &Move, outcome: Outcome) {
        match self.paused.take() {
            Some(stack) => self.stack = stack,
            None if outcome == Outcome::Done => self.stack.command = Origin::Nothing,
            None => {}
        }
    }
}
