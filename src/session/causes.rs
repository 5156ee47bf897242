//! Links each event of a replay to its cause.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Console;
use super::history::{Move, Witness};
use crate::check::tree::{Expr, ExprKind};
use crate::level::Level;
use crate::program::{FnKind, Op, OutputId, Pc};
use crate::runtime::{Cause, Event, EventKind, Handle, Outcome, World};
use crate::syntax::Span;
use crate::value::{EntityRef, Value};

/// The latest happening of some kind. Entities are given by id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Latest {
    /// Or the spawn that gave the key its first value.
    Write(u32, String),
    Spawn(u32),
    State(u32),
    Removal(u32),
    /// What began a wait, sent a delayed fire or woke a condition.
    Timer(u64),
    /// What set off an overlap or an `OnTick` at a tick: the last of these writes, if it came in
    /// that tick or the one before, or else the last change of this entity's state.
    Trigger {
        writes: Vec<(u32, String)>,
        tick: i64,
        state: Option<u32>,
    },
    /// What caused the code that is running.
    Running,
}

#[derive(Clone, Default)]
pub enum Origin {
    Known(Rc<Node>),
    /// It lies before the stretch that is being replayed.
    Earlier(Latest),
    #[default]
    Nothing,
}

impl Origin {
    fn node(&self) -> Option<&Rc<Node>> {
        if let Self::Known(node) = self { Some(node) } else { None }
    }

    /// Whether it came of the other, within one tick.
    fn follows(&self, other: &Self) -> bool {
        let Some(other) = other.node() else { return false };
        let causes = std::iter::successors(self.node(), |node| node.origin.node());
        causes.take_while(|node| node.tick == other.tick).any(|node| Rc::ptr_eq(node, other))
    }
}

pub struct Node {
    /// The tracker's `place` when it was made.
    place: usize,
    /// How many events came before it in its stretch.
    order: u64,
    pub tick: i64,
    pub what: What,
    pub origin: Origin,
}

pub enum What {
    Event(Event),
    Start,
    Tick(EntityRef, Span),
    Command(Span),
    /// Code that waits, or sends a delayed fire.
    Delay(Option<EntityRef>, Span),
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

/// It watches one stretch of the history.
pub(super) struct Tracker<'a> {
    /// Where a recording will put the next event or command.
    pub place: usize,
    console: &'a dyn Console,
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
    /// The conditions that the running instruction has woken. Its write is reported after that.
    woken: Vec<u64>,
    last_change: Origin,
}

impl<'a> Tracker<'a> {
    pub fn new(console: &'a dyn Console) -> Self {
        Self {
            place: 0,
            console,
            events: 0,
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

    pub fn find(&self, wanted: Latest) -> Origin {
        let found = match &wanted {
            Latest::Running => {
                Some(self.cause_at(self.depth.max(self.stack.events.last().map_or(0, |e| e.0) + 1)))
            }
            Latest::Trigger { writes, tick, state } => {
                let node = |kind| self.latest.get(&kind)?.node();
                let writes =
                    writes.iter().filter_map(|(id, key)| node(Latest::Write(*id, key.clone())));
                let recent = writes.filter(|write| write.tick >= tick - 1);
                let last = recent
                    .chain(state.and_then(|id| node(Latest::State(id))))
                    .max_by_key(|node| node.order);
                last.cloned().map(Origin::Known)
            }
            Latest::Write(id, _) => {
                self.latest.get(&wanted).or(self.latest.get(&Latest::Spawn(*id))).cloned()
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
        Origin::Known(Rc::new(Node {
            place: self.place,
            order: self.events,
            tick: self.tick,
            what,
            origin,
        }))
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

/// The keys that the `if`s of an `OnTick` test, but for those that it writes itself.
fn tested_keys(level: &Level, world: &World, body: &Expr, this: Handle) -> Vec<(u32, String)> {
    let key = |expr: &Expr| {
        let ExprKind::Key { entity, key } = &expr.kind else { return None };
        let owner = match entity.kind {
            ExprKind::This => this,
            ExprKind::Placed(placed) => world.placed[placed.index()],
            _ => return None,
        };
        Some((owner.id(), level.program.schema.keys[*key].name.clone()))
    };
    let (mut tested, mut written) = (vec![], vec![]);
    body.walk(&mut |code| match &code.kind {
        ExprKind::If { branches, .. } => {
            branches.iter().for_each(|branch| branch.0.walk(&mut |part| tested.extend(key(part))));
        }
        ExprKind::Assign { place, .. } => written.extend(key(place.root())),
        _ => {}
    });
    tested.retain(|key| !written.contains(key));
    tested
}

impl Witness for Tracker<'_> {
    fn event(&mut self, _: &Level, event: &Event) {
        let origin = match &event.kind {
            EventKind::Emit { entity, args, .. } if event.span.is_none() && event.depth == 0 => {
                let other =
                    if let [Value::Entity(other)] = args.as_slice() { other } else { entity };
                let writes = [entity, other].map(|one| (one.id(), "origin".into())).into();
                self.find(Latest::Trigger { writes, tick: event.tick, state: None })
            }
            _ => self.cause_at(event.depth),
        };
        let node = Rc::new(Node {
            place: self.place,
            order: self.events,
            tick: event.tick,
            what: What::Event(event.clone()),
            origin,
        });
        self.events += 1;
        let known = Origin::Known(node.clone());
        let mut kinds = kinds(&event.kind);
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
                    Op::Wake { .. } | Op::WakeOwn { .. } | Op::WakeWorld { .. }
                );
                let origin = if is_store { self.last_change.clone() } else { self.cause_at(depth) };
                // A change of state wakes once it is over, and what its `OnExit` wrote says more.
                if self
                    .latest
                    .get(&Latest::Timer(serial))
                    .is_some_and(|known| known.follows(&origin))
                {
                    return;
                }
                (origin, serial)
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
            let body = &level.bodies[program.sites[pc as usize].function.index()].code;
            let (writes, state) = (
                tested_keys(level, world, body, frame.this),
                function.state.map(|_| frame.this.id()),
            );
            let origin = self.find(Latest::Trigger { writes, tick: world.now, state });
            let what = What::Tick(world.entity_ref(program, frame.this), function.span);
            self.stack.root = self.node(what, origin);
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
