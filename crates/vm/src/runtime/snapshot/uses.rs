//! Runs one job of a tick on an assembled world, and notes which of its pieces that uses.
//!
//! What a job does is a function of the pieces that it has read. An entity's existence counts as
//! read wherever code comes by its handle, and not wherever it uses one. For a handle that is stored
//! in a piece, that is left to the caller, who also notes the timers that a job starts.
//!
//! A use that is overlooked would make a false proof, so every match names its variants.

use rustc_hash::FxHashSet;

use super::{Decoder, KeptKey, Layout, Part, Pieces, Plan, Pool, head, piece};
use crate::program::{
    Builtin, Candidate, Choices, Home, HostId, InputId, Intrinsic, KeyRole, Native, Op, Pc,
    Program, Reg, Root,
};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{FrameKind, Task};
use crate::runtime::ids::{NameId, TimerId};
use crate::runtime::timers::{Receiver, TimerKind};
use crate::runtime::{Call, Draw, Event, Handle, Observer, World};
use crate::value::{ClassId, TypeId, Value, matches_wildcard};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read(usize),
    /// The cell was stored to before it was read.
    Write(usize),
    /// The cell of a moment was stored to, whether or not it was read first.
    Stamp(usize),
    /// The timers of the entity at a position.
    Waits(usize),
    Fires(usize),
}

/// Entities are given by their positions, and timers by their places among the pieces.
pub enum Job<'a> {
    /// The choices are combined in order, and this is the number of the combination.
    Act(usize, InputId, usize),
    Holds(Call<'a>),
    /// Those that have no time left come due, in this order.
    Expire(&'a [usize]),
    Tick(usize),
    /// All the exits, enters and stays of a tick.
    Overlaps,
    /// One sweep over an entity's conditions.
    Test(usize),
    /// Loads the level again, if that is wanted. The timers of the old world are left to the caller.
    Reenter,
}

pub struct Tracker<'a> {
    program: &'a Program,
    plan: &'a Plan,
    layout: &'a Layout,
    before: &'a Pieces,
    inner: &'a mut dyn Observer,
    entities: Vec<Handle>,
    /// By an entity's index: its position.
    positions: Vec<usize>,
    /// By part: whether it starts with a shape.
    has_shape: Vec<bool>,
    is_used: Vec<bool>,
    listed: FxHashSet<ClassId>,
    /// In order.
    pub uses: Vec<Use>,
    /// For an action: how many combinations of arguments it has, unless they cannot be listed.
    pub combinations: Option<usize>,
    /// How much of a budget the job took, and how many entities, timers and wires it made.
    pub steps: u64,
    pub made: u64,
}

impl<'a> Tracker<'a> {
    /// `inner` gets the faults, and makes the draws.
    pub fn new(
        (program, plan, layout): (&'a Program, &'a Plan, &'a Layout),
        before: &'a Pieces,
        inner: &'a mut dyn Observer,
    ) -> Self {
        Self {
            program,
            plan,
            layout,
            before,
            inner,
            entities: vec![],
            positions: vec![],
            has_shape: vec![],
            is_used: vec![false; before.cells.len() + layout.stride],
            listed: FxHashSet::default(),
            uses: vec![],
            combinations: Some(0),
            steps: 0,
            made: 0,
        }
    }

    /// Says whether the action was allowed, the condition held, a `when` or `wait until` ran, or the
    /// level was loaded.
    pub fn run(&mut self, decoder: &mut Decoder, pool: &Pool, job: &Job) -> Result<bool> {
        let program = self.program;
        let ids = decoder.assemble_timers((program, self.plan, self.layout), pool, self.before)?;
        self.entities.clone_from(&decoder.entities);
        let existing = self.entities.iter().enumerate().filter(|it| *it.1 != Handle::NONE);
        self.positions = existing.map(|(position, _)| position).collect();
        self.has_shape = (0..self.plan.parts.len()).map(|part| decoder.has_shape(part)).collect();
        let world = &mut decoder.world;
        let made = |world: &World| {
            world.timers.next_serial + world.next_wire + u64::from(world.entities.next_id)
        };
        let made_before = made(world);
        let result = match *job {
            Job::Act(position, input, index) => self.act(world, position, input, index)?,
            Job::Holds(call) => world.driver(program, self).holds(call) == Ok(true),
            Job::Expire(timers) => {
                let due = Vec::from_iter(timers.iter().map(|&it| world.timers.reference(ids[it])));
                for timer in due {
                    let has_time = world.timers[timer.id].ticks_left(world.now) != Some(0);
                    if world.timers.is_live(timer) && !has_time {
                        self.expire(world, timer.id);
                    }
                }
                false
            }
            Job::Tick(position) => self.tick(world, position),
            Job::Overlaps => self.overlaps(world)?,
            Job::Test(position) => self.test(world, position),
            Job::Reenter => self.reenter(world),
        };
        self.steps = (world.budget.granted - world.budget.fuel).max(0) as u64;
        self.made = made(world).saturating_sub(made_before);
        if result && matches!(job, Job::Reenter) {
            // A new entity may have the handle of an old one.
            decoder.entities.fill(Handle::NONE);
        }
        Ok(result)
    }

    fn entity_at(&mut self, position: usize) -> Handle {
        self.read(self.layout.start(position));
        self.entities.get(position).copied().unwrap_or_default()
    }

    fn act(
        &mut self,
        world: &mut World,
        position: usize,
        input: InputId,
        index: usize,
    ) -> Result<bool> {
        let (program, entity) = (self.program, self.entity_at(position));
        self.piece(entity, piece::STATE);
        let Some(action) = world.action(program, entity, input) else { return Ok(false) };
        for choices in action.choices.iter().flatten() {
            self.choices(choices);
        }
        let found = world.arguments(program, action, index);
        self.combinations = found.as_ref().map(|found| found.0);
        let Some((_, Some(args))) = found else { return Ok(false) };
        for &player in &program.players {
            self.placed(player);
        }
        self.named(b"player");
        if world.driver(program, self).allows(entity, input, &args) != Ok(true) {
            return Ok(false);
        }
        world.act_alone(program, self, (entity, input), &args)?;
        Ok(true)
    }

    fn expire(&mut self, world: &mut World, id: TimerId) {
        match world.timers[id].kind {
            TimerKind::Fire => self.fired(world, world.timers.message(id).to),
            TimerKind::Until => {
                self.piece(world.timers.owner(&world.entities, id), piece::CONDITIONS)
            }
            TimerKind::Wait | TimerKind::Every | TimerKind::When => {}
        }
        world.expire_alone(self.program, self, id);
    }

    fn tick(&mut self, world: &mut World, position: usize) -> bool {
        let turn = self.layout.start(position) + piece::TURN;
        self.read(turn);
        let entity = self.entity_at(position);
        if entity != Handle::NONE && self.before.cells[turn] != 0 {
            self.piece(entity, piece::STATE);
            self.key(entity, Home::Builtin(Builtin::Paused));
            world.tick_alone(self.program, self, entity);
        }
        false
    }

    fn overlaps(&mut self, world: &mut World) -> Result<bool> {
        self.read(head::SPACE);
        self.bodies();
        // Whether these are told of a stay depends on who listens.
        let touching = world.contacts().into_iter().flat_map(<[u64; 2]>::from);
        let mut overlaps = vec![];
        let found = world.space.update(world.limits.contacts, &mut overlaps);
        found.map_err(|_| Fault::new("too many pairs overlap"))?;
        for entity in touching.chain(overlaps.iter().map(|overlap| overlap.receiver)) {
            self.overlapped(Handle(entity));
        }
        for overlap in overlaps {
            world.overlap_alone(self.program, self, overlap);
        }
        Ok(false)
    }

    /// Nothing of the old world is left but its time and the flags that last, so the load is not tracked.
    fn reenter(&mut self, world: &mut World) -> bool {
        self.read(head::REENTER);
        if !world.wants_reenter {
            return false;
        }
        let keys = &self.program.schema.keys;
        self.keys(Handle::WORLD, |key| keys[key.key].role.outlasts_reentry(), false);
        self.read(head::NOW);
        self.members(|_, part| !part.is_placed());
        let cells = self.layout.start(0)..self.layout.start(self.entities.len());
        for cell in cells.chain([head::SPACE]) {
            self.write(cell);
        }
        world.begin_settle();
        world.run(self.program, self.inner);
        true
    }

    fn test(&mut self, world: &mut World, position: usize) -> bool {
        let entity = self.entity_at(position);
        self.piece(entity, piece::CONDITIONS);
        let Some(record) = world.entities.get(entity) else { return false };
        let ids = world.timers.siblings(record.timers);
        let conditions = ids.filter(|&id| world.timers[id].kind.is_condition());
        let mut conditions = Vec::from_iter(conditions.map(|id| world.timers.reference(id)));
        conditions.sort_unstable();
        if conditions.iter().any(|it| world.timers[it.id].ticks_left(world.now).is_some()) {
            self.uses.push(Use::Waits(position));
        }
        for condition in conditions {
            if world.timers.is_live(condition) {
                self.key(entity, Home::Builtin(Builtin::Paused));
                world.test_alone(self.program, self, condition.id);
            }
        }
        world.conditions.has_run
    }
}

/// Pieces.
impl<'a> Tracker<'a> {
    fn read(&mut self, cell: usize) {
        // Past the first vacant position, nothing is known to be used.
        if self.is_used.get_mut(cell).is_none_or(|is_used| !std::mem::replace(is_used, true)) {
            self.uses.push(Use::Read(cell));
        }
    }

    fn write(&mut self, cell: usize) {
        if !std::mem::replace(&mut self.is_used[cell], true) {
            self.uses.push(Use::Write(cell));
        }
    }

    /// The position and the part of an entity that was there before the job.
    fn find(&mut self, entity: Handle) -> Option<(usize, usize)> {
        let position =
            self.positions.get(entity.index()).filter(|&&at| self.entities[at] == entity);
        let position = *position?;
        self.read(self.layout.start(position));
        Some((position, self.layout.part(&self.before.cells, position)?))
    }

    fn piece(&mut self, entity: Handle, piece: usize) {
        if let Some((position, _)) = self.find(entity) {
            self.read(self.layout.start(position) + piece);
        }
    }

    fn keys(&mut self, entity: Handle, is_meant: impl Fn(&KeptKey) -> bool, may_overwrite: bool) {
        let Some((position, part)) = self.find(entity) else { return };
        for key in self.plan.parts[part].keys.iter().filter(|key| is_meant(key)) {
            if key.is_stamp {
                self.read(head::NOW);
                let cell = self.layout.key(position, part, key).start;
                self.uses.extend(may_overwrite.then_some(Use::Stamp(cell)));
            }
            let is_overwritten = may_overwrite && self.program.schema.types.size(key.ty) == 1;
            for cell in self.layout.key(position, part, key) {
                if is_overwritten { self.write(cell) } else { self.read(cell) }
            }
        }
    }

    fn key(&mut self, entity: Handle, home: Home) {
        self.keys(entity, |key| key.home == home, false);
    }

    /// The key that one of an entity's slots belongs to.
    fn slot(&mut self, entity: Handle, at: impl Into<u32>, is_store: bool) {
        let (at, types) = (at.into(), &self.program.schema.types);
        let holds = |key: &KeptKey| matches!(key.home, Home::Slot(first) if (first..first + types.size(key.ty) as u32).contains(&at));
        self.keys(entity, holds, is_store);
    }

    fn timers(&mut self, entity: Handle) {
        if let Some((position, _)) = self.find(entity) {
            self.uses.push(Use::Waits(position));
            self.piece(entity, piece::CONDITIONS);
        }
    }

    fn hearers(&mut self, entity: Handle) {
        self.piece(entity, piece::STATE);
        self.piece(entity, piece::WIRING);
    }

    fn overlapped(&mut self, entity: Handle) {
        if self.find(entity).is_some_and(|(_, part)| self.plan.parts[part].overlaps) {
            self.hearers(entity);
        }
    }

    fn changes_state(&mut self, entity: Handle) {
        self.piece(entity, piece::STATE);
        self.timers(entity);
        let keys = &self.program.schema.keys;
        self.keys(entity, |key| matches!(keys[key.key].role, KeyRole::History(_)), false);
        self.piece(entity, piece::TURN);
    }

    fn everything(&mut self, entity: Handle) {
        self.hearers(entity);
        self.timers(entity);
        self.keys(entity, |_| true, false);
        self.read(head::SPACE);
    }

    /// Notes which entities there are of some parts, and gives them.
    fn members(&mut self, is_meant: impl Fn(usize, &Part) -> bool) -> Vec<Handle> {
        let (parts, placed) = (&self.plan.parts, self.layout.placed());
        let is_meant = |&part: &usize| is_meant(part, &parts[part]);
        let has_spawned = (placed..parts.len()).any(|part| is_meant(&part));
        let spawned = if has_spawned { self.entities.len() + 1 } else { 0 };
        let positions = (0..placed).filter(is_meant).chain(placed..spawned);
        let mut members = vec![];
        for position in positions {
            let entity = self.entity_at(position);
            let part = self.layout.part(&self.before.cells, position);
            members.extend(part.filter(is_meant).map(|_| entity));
        }
        members
    }

    fn of_class(&mut self, class: ClassId) -> Vec<Handle> {
        let program = self.program;
        self.members(|_, part| program.is_subclass(part.class, class))
    }

    fn list(&mut self, class: ClassId) {
        if self.listed.insert(class) {
            self.of_class(class);
        }
    }

    fn placed(&mut self, placed: crate::program::PlacedId) {
        let parts = &self.plan.parts[..self.layout.placed()];
        let wanted = super::Origin::Placed(placed);
        if let Ok(position) = parts.binary_search_by_key(&wanted, |part| part.origin) {
            self.entity_at(position);
        }
    }

    fn choices(&mut self, choices: &Choices) {
        for candidate in &choices.values {
            match *candidate {
                Candidate::Value(_) => {}
                Candidate::Entity(placed) => self.placed(placed),
                Candidate::Each(class) => self.list(class),
            }
        }
    }

    /// Notes all that decides who bears a name.
    fn named(&mut self, pattern: &[u8]) {
        let fits = |name: &crate::value::Text| matches_wildcard(pattern, name.as_bytes());
        let may_fit =
            |_, part: &Part| part.names.as_ref().is_none_or(|names| names.iter().any(fits));
        for entity in self.members(may_fit) {
            self.key(entity, Home::Builtin(Builtin::Name));
        }
    }

    /// An entity is spelled as its name, or else as its classname.
    fn labels(&mut self) {
        let homes = [Builtin::Name, Builtin::Classname].map(Home::Builtin);
        let is_label = |key: &KeptKey| homes.contains(&key.home);
        for entity in self.members(|_, part| part.keys.iter().any(is_label)) {
            self.keys(entity, is_label, false);
        }
    }

    fn matches(&mut self, world: &World, to: Receiver) -> Vec<Handle> {
        if to.name <= NameId::SELF {
            return vec![to.entity];
        }
        let pattern = world.names.text(&world.heap, to.name);
        self.named(pattern);
        world.named(pattern)
    }

    fn fired(&mut self, world: &World, to: Receiver) {
        for entity in self.matches(world, to) {
            self.piece(entity, piece::STATE);
        }
    }

    /// Any entity that has a parent may be carried along.
    fn moves(&mut self, entity: Handle) {
        let parent = Home::Builtin(Builtin::Parent);
        let places = [Home::ORIGIN, Home::Builtin(Builtin::Offset), parent];
        let keeps =
            |part: &Part, homes: &[Home]| part.keys.iter().any(|it| homes.contains(&it.home));
        let has_parents = self.plan.parts.iter().any(|part| keeps(part, &[parent]));
        let all =
            if has_parents { self.members(|_, part| keeps(part, &places)) } else { vec![entity] };
        for entity in all {
            self.keys(entity, |key| places.contains(&key.home), false);
        }
    }

    /// Notes all that decides what space each entity takes up.
    fn bodies(&mut self) {
        let homes = [Builtin::Shape, Builtin::Trigger, Builtin::Solid].map(Home::Builtin);
        let is_spatial = |key: &KeptKey| key.home == Home::ORIGIN || homes.contains(&key.home);
        let has_shape = self.has_shape.clone();
        for entity in self.members(|at, part| has_shape[at] || part.keys.iter().any(is_spatial)) {
            self.keys(entity, is_spatial, false);
        }
    }

    fn stores(&mut self, entity: Handle, home: Home) {
        self.key(entity, home);
        match home {
            Home::Builtin(Builtin::Paused) => self.timers(entity),
            Home::ORIGIN | Home::Builtin(Builtin::Parent | Builtin::Offset) => self.moves(entity),
            Home::Slot(_) | Home::Builtin(_) => {}
        }
    }

    fn near(&mut self, class: ClassId, only_if: Option<u32>) {
        for entity in self.of_class(class) {
            self.key(entity, Home::ORIGIN);
            if let Some(at) = only_if {
                self.slot(entity, at, false);
            }
        }
    }
}

/// Code.
impl Tracker<'_> {
    fn batch(&mut self, world: &World) {
        let Some(batch) = world.frames.last().filter(|it| it.kind == FrameKind::Batch) else {
            return;
        };
        let this = batch.this;
        if batch.cursor.next < batch.cursor.end {
            for wire in &world.entities.extra(this).wiring.wires {
                if wire.output == batch.cursor.output && !wire.by_name {
                    self.piece(Handle(wire.target), piece::STATE);
                }
            }
        }
        let Some(&task) = world.agenda[batch.mark as usize..].last() else { return };
        match task {
            Task::CallOn { entity, pc } => {
                if self.program.function_at(pc).is_some_and(|function| function.state.is_some()) {
                    self.piece(entity, piece::STATE);
                }
            }
            Task::Fire { to, .. } => self.fired(world, to),
            Task::Announce(_) => self.hearers(this),
            Task::Remove(entity) => self.everything(entity),
            Task::Part { owner, class, index, .. } => {
                if world.exists(owner) {
                    self.everything(world.part_of(self.program, owner, (class, index)));
                }
            }
            Task::FinishRemoval => self.everything(this),
            Task::Overlap(overlap) => self.overlapped(Handle(overlap.receiver)),
            // These go on with what has been noted, or are about entities that are new.
            Task::Nothing
            | Task::Call { .. }
            | Task::Deliver { .. }
            | Task::Transit { .. }
            | Task::EnterFirstState
            | Task::EndOverlaps => {}
            // No job that is tracked has these.
            Task::Start(_)
            | Task::Descend(_)
            | Task::Load
            | Task::Place { .. }
            | Task::StartAll
            | Task::Settle
            | Task::Refuel(_) => {}
        }
    }

    #[rustfmt::skip]
    fn instruction(&mut self, world: &World, op: Op) {
        use Op::*;
        let (program, Some(frame)) = (self.program, world.frames.last()) else { return };
        let raw = |register: Reg| world.stack[frame.base as usize + usize::from(register)];
        let (this, entity) = (frame.this, |register| Handle(raw(register)));
        let receiver = |register, is_name| match is_name {
            true => frame.roles().address(NameId(raw(register) as u32), ClassId::ENTITY),
            false => Receiver::entity(entity(register)),
        };
        let is_name = |ty| program.schema.types.target_class(ty).is_some();
        match op {
            Now { .. } => self.read(head::NOW),
            Placed { placed, .. } => self.placed(placed),
            ById { .. } => self.list(ClassId::ENTITY),

            GetOwn { at, .. } | GetOwn3 { at, .. } | SetOwn3 { at, .. } | IfOwnFloatLtK { at, .. }
            | IfOwnFloatGtK { at, .. } | IfOwnFloatLt { at, .. } | IfOwnFloatGt { at, .. }
            | OwnIntAdd { at, .. } | OwnIntAddK { at, .. } | OwnFloatAdd { at, .. }
            | OwnFloatSub { at, .. } | OwnFloatMul { at, .. } | OwnFloatAddK { at, .. }
            | OwnFloatMulK { at, .. } | OwnVecAdd { at, .. } | OwnVecScale { at, .. }
            | OwnVecScaleK { at, .. } | IntAddOwnK { at, .. } | IntMulOwnK { at, .. }
            | IntAddOwn { at, .. } | IntSubOwn { at, .. } | IntMulOwn { at, .. }
            | IntRemOwn { at, .. } | GetOwnItem { at, .. } => self.slot(this, at, false),
            IfOwnIntLtOwn { at, from, .. } | OwnFloatAddOwn { at, from, .. }
            | OwnFloatSubOwn { at, from, .. } | OwnVecAddOwn { at, from, .. } => {
                self.slot(this, at, false);
                self.slot(this, from, false);
            }
            SetOwn { at, .. } | SetOwnK { at, .. } | SetOwnRemK { at, .. } => self.slot(this, at, true),
            GetFlag { at, .. } | GetFlag3 { at, .. } => self.slot(Handle::WORLD, at, false),
            SetFlag { at, .. } => self.slot(Handle::WORLD, at, true),
            GetFlagAt { a, .. } => self.slot(Handle::WORLD, raw(a) as u32, false),
            GetKey { entity: of, at, .. } | GetKey3 { entity: of, at, .. }
            | SetKey3 { entity: of, at, .. } | KeyIntAdd { entity: of, at, .. } => self.slot(entity(of), at, false),
            SetKey { entity: of, at, .. } => self.slot(entity(of), at, true),
            GetBuiltin { entity: of, key, .. } => self.key(entity(of), Home::Builtin(key)),
            NameOf { a, .. } => self.key(entity(a), Home::Builtin(Builtin::Name)),
            MovedSelf => self.moves(this),
            Moved { entity: of } => self.moves(entity(of)),
            Edit { index, .. } => match program.edits[index as usize].root {
                Root::Local(_) => {}
                Root::Own(at) => self.slot(this, at, false),
                Root::World(at) => self.slot(Handle::WORLD, at, false),
                Root::Flag(a) => self.slot(Handle::WORLD, raw(a) as u32, false),
                Root::Key { entity: of, home: Home::Slot(at) } => self.slot(entity(of), at, false),
                Root::Key { entity: of, home } => self.stores(entity(of), home),
            },
            Print { index, .. } => {
                let types = &program.schema.types;
                if program.prints[index as usize].iter().any(|part| types.holds_entities(part.1)) {
                    self.labels();
                }
            }
            InState { a, .. } => self.piece(entity(a), piece::STATE),
            CallSuper { .. } => self.piece(this, piece::STATE),
            CallHost { host, .. } => {
                if let Some(results) = &program.schema.hosts[host].results {
                    self.choices(results);
                }
            }
            Native { index, .. } => {
                let call = &program.natives[index as usize];
                let first = call.args.first().map(|&(register, ty)| receiver(register, is_name(ty)));
                self.native(world, call, this, first.unwrap_or_default());
            }
            Nearest { class, only_if, .. } => self.near(class, only_if),
            BeginSearch { class, .. } => self.near(class, None),

            FireAt { entity: of, .. } => self.piece(entity(of), piece::STATE),
            Fire { index } => {
                let fire = &program.fires[index as usize];
                if fire.delay.is_none_or(|delay| raw(delay) == 0) {
                    self.fired(world, receiver(fire.target, fire.by_name.is_some()));
                }
            }
            Emit { entity: of, .. } => self.hearers(entity(of)),
            EmitOwn { .. } => self.hearers(this),
            Spawn { index, .. } => {
                let parent = Builtin::Parent.key();
                if program.spawns[index as usize].keys.iter().any(|key| key.0 == parent) {
                    self.moves(Handle::NONE);
                }
            }
            Remove { a, ty } => {
                for entity in self.matches(world, receiver(a, is_name(ty))) {
                    self.everything(entity);
                }
            }
            Listen { a, by_name, .. } => {
                for source in self.matches(world, receiver(a, by_name)) {
                    self.piece(source, piece::WIRING);
                }
            }
            Wire { index } | Unwire { index } => {
                let wire = &program.wires[index as usize];
                for source in self.matches(world, receiver(wire.source, is_name(wire.source_type))) {
                    self.piece(source, piece::WIRING);
                }
            }
            SpendWire => self.piece(frame.caller, piece::WIRING),
            Goto { .. } => self.changes_state(this),
            Until { .. } | UntilWithin { .. } | Watch => self.piece(this, piece::CONDITIONS),
            ReturnIfBusy => self.timers(this),
            Schedule => self.batch(world),

            // These use only registers, or start a timer.
            Number { .. } | Vector { .. } | Constant { .. } | Zero { .. } | Move { .. } | Move3 { .. }
            | Retain { .. } | Release { .. } | This { .. } | Caller { .. } | Activator { .. }
            | IntAdd { .. } | IntSub { .. } | IntMul { .. } | IntDiv { .. } | IntRem { .. }
            | BitAnd { .. } | BitOr { .. } | BitXor { .. } | ShiftLeft { .. } | ShiftRight { .. }
            | IntAddK { .. } | IntMulK { .. } | IntRemK { .. } | BitXorK { .. } | FloatAdd { .. }
            | FloatSub { .. } | FloatMul { .. } | FloatDiv { .. } | FloatRem { .. } | FloatAddK { .. }
            | FloatMulK { .. } | FloatNeg { .. } | IntToFloat { .. } | FloatToInt { .. } | VecAdd { .. }
            | VecSub { .. } | VecScale { .. } | VecLength { .. } | Equal { .. } | CompareText { .. }
            | Jump { .. } | Loop { .. } | CountUp { .. } | NextItem { .. } | IfIntLt { .. }
            | IfIntLe { .. } | IfIntEq { .. } | IfIntNe { .. } | IfIntLtK { .. } | IfIntGtK { .. }
            | IfIntEqK { .. } | IfIntNeK { .. } | IfFloatLt { .. } | IfFloatLe { .. } | IfFloatEq { .. }
            | IfFloatNe { .. } | IfFloatLtK { .. } | IfFloatGtK { .. } | IfEntity { .. }
            | MarkDirty { .. } | GetItem { .. } | GetEntry { .. } | Len { .. } | Extend { .. }
            | Parse { .. } | NameText { .. } | Is { .. } | NextNearer { .. } | AcceptNearer { .. }
            | Call { .. } | CallWorld { .. } | CallOn { .. } | CallMethod { .. } | Return
            | ReturnOne { .. } | Answer { .. } | Fail { .. } | Wait { .. } | Repeat { .. }
            | ReturnUnlessRisen { .. } | Track { .. } | TrackWorld { .. } | Poll
            | Wake { .. } | WakeOwn { .. } | WakeWorld { .. } | WakeLikelyOwn { .. }
            | WakeLikelyWorld { .. } => {}
        }
    }

    /// `first` is what its first argument means, if that is an entity or a target.
    #[rustfmt::skip]
    fn native(&mut self, world: &World, call: &Native, this: Handle, first: Receiver) {
        use Intrinsic::*;
        let types = &self.program.schema.types;
        let class = |list: TypeId| types.entity_class(types.item(list)).unwrap_or_default();
        match call.op {
            All => self.list(class(call.result)),
            Within => self.near(class(call.result), None),
            Find => _ = self.matches(world, first),
            StateName => self.piece(first.entity, piece::STATE),
            HasKey => self.keys(first.entity, |_| true, false),
            // The key may hold an entity.
            GetKey => {
                self.keys(first.entity, |_| true, false);
                self.labels();
            }
            Change => {
                self.everything(first.entity);
                self.moves(first.entity);
            }
            Cancel => {
                let sender = self.find(this).map(|(position, _)| Use::Fires(position));
                self.uses.extend(sender);
            }
            Ignore => self.read(head::SPACE),
            Raycast | CanSee => self.bodies(),
            Reenter => self.read(head::REENTER),
            Abs | Sign | Min | Max | Clamp | Lerp | Floor | Ceil | Round | Sqrt | Sin | Cos | Tan
            | Exp | Log | Pow | Atan2 | Length | Dot | Distance | Cross | Normalize | Seconds
            | InSeconds | RoundTicks | RandomInt | RandomFloat | Chance | Len | StartsWith | EndsWith
            | FindText | Slice | Split | Trim | Lower | Upper | Replace | Join | Push | Pop | Insert
            | RemoveAt | Clear | Reverse | IndexOf | Get | SortBy | RemoveKey | ContainsKey | Keys
            | Values | Sphere | Box | Print => {}
        }
    }
}

impl Observer for Tracker<'_> {
    fn is_tracing(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        self.inner.event(event);
    }

    fn should_pause(&mut self, world: &World, pc: Pc) -> bool {
        self.instruction(world, self.program.code[pc as usize]);
        false
    }

    fn answers(&self, host: HostId) -> bool {
        self.inner.answers(host)
    }

    fn answer(
        &mut self,
        world: &World,
        host: HostId,
        args: Vec<Value>,
        is_test: bool,
    ) -> Option<Value> {
        self.inner.answer(world, host, args, is_test)
    }

    fn draw(&mut self, world: &World, draw: Draw) -> Option<Value> {
        self.inner.draw(world, draw)
    }
}
