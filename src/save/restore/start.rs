//! The last step of a restore, which cannot fail: it starts what the edit has added.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Restorer;
use crate::check::tree::{Expr, ExprKind};
use crate::program::{Builtin, FnId, Home, OutputId, Pc, PlacedId, ReactionId, VtableId};
use crate::runtime::{Handle, Observer, PartStep, Task, TimerKind, World};
use crate::save::placement::first_placements;
use crate::value::{ClassId, Vec3};

/// What has to run once all of the save is known to fit.
#[derive(Default)]
pub(super) struct Plan {
    pub new_placed: Vec<PlacedId>,
    /// The parts that spawned entities have gained: each owner, and the part's class and index.
    pub new_parts: Vec<(Handle, (ClassId, u32))>,
    pub deleted: Vec<Handle>,
    /// The first values to compute, and every listener.
    pub setup: Vec<(Handle, FnId)>,
    /// The entities whose offset is the save's, and those whose offset is to be computed.
    pub kept_offsets: FxHashSet<Handle>,
    pub computed_offsets: FxHashSet<Handle>,
    /// The listeners that have their sources from the save.
    pub listening: FxHashSet<(Handle, ReactionId)>,
    /// New `every`s and `when`s.
    pub repeats: Vec<(Handle, FnId)>,
    /// `OnEnter`s whose waits were dropped.
    pub restarts: Vec<(Handle, FnId)>,
    /// The handlers that wait in unchanged code, or are to restart.
    pub waiting: FxHashSet<(Handle, FnId)>,
    pub dropped: Vec<String>,
    pub vtables: FxHashMap<ClassId, FxHashMap<String, VtableId>>,
}

impl Restorer<'_> {
    pub(super) fn start(mut self, observer: &mut dyn Observer) -> World {
        self.build().finish();
        if !self.is_edited {
            // Left to the next tick, one that faults would report what the saved run does not.
            self.build().test_whens_unseen();
        }
        self.build().wake_conditions(TimerKind::Until);
        let lacks_inner_state = |&entity: &Handle| {
            let vtable = self.world.vtable(entity);
            self.program.vtables[vtable].leaf != vtable
        };
        let unfinished: Vec<_> = self.world.handles().filter(lacks_inner_state).collect();
        if self.is_edited || self.plan.setup.len() + unfinished.len() + self.plan.restarts.len() > 0
        {
            self.build().wake_conditions(TimerKind::When);
            let offsets = self.offsets();
            self.set_up(observer);
            self.place_children(offsets);
            self.run_new_code(unfinished, observer);
        }
        if self.save.reenter {
            self.build().request_reenter();
            self.build().settle(observer);
        }
        if let Some(overruns) = self.save.overruns {
            let mut budget = *self.world.budget();
            budget.overruns = overruns.count;
            budget.has_overrun = overruns.in_last_tick;
            budget.granted = budget.fuel + i64::from(overruns.steps_needed);
            self.build().set_budget(budget);
        }
        self.world
    }

    /// In the order of a load: early flags, then new entities, then first values and listeners.
    fn set_up(&mut self, observer: &mut dyn Observer) {
        let schema = &self.program.schema;
        let is_early: FxHashSet<_> = schema.early_setup.iter().collect();
        let steps =
            std::mem::take(&mut self.plan.setup).into_iter().filter(|&step| self.is_needed(step));
        let (early, late): (Vec<_>, Vec<_>) = steps.partition(|(_, step)| is_early.contains(step));
        let places =
            self.plan.new_placed.iter().map(|&placed| Task::Place { placed, is_asked: false });
        let tasks = self
            .calls(&early)
            .into_iter()
            .chain(places)
            .chain(self.new_parts(PartStep::Ask))
            .collect();
        self.build().run(tasks, observer);

        let new = self.new_entities().flat_map(|(entity, placed)| {
            schema.placed[placed].setup.iter().map(move |&step| (entity, step))
        });
        let mut tasks = self.calls(&Vec::from_iter(late.into_iter().chain(new)));
        tasks.extend(self.new_parts(PartStep::SetUp));
        self.build().run(tasks, observer);
    }

    /// Of the children whose offset set-up must not change.
    fn offsets(&self) -> FxHashMap<Handle, Vec3> {
        let children = self.world.handles().filter(|child| {
            self.world.parent(*child).is_some() && !self.plan.computed_offsets.contains(child)
        });
        children.map(|child| (child, self.world.offset(child))).collect()
    }

    /// Puts each child at its parent's origin plus its offset, either of which the edit may have
    /// changed. Set-up alone would derive an offset from where play has since taken the parent.
    fn place_children(&mut self, mut offsets: FxHashMap<Handle, Vec3>) {
        let (program, Plan { kept_offsets, computed_offsets, .. }) = (self.program, &self.plan);
        for (child, first) in first_placements(program, &self.world) {
            let is_moved = self.world.is_dirty(program, child, Home::ORIGIN);
            if !is_moved && !kept_offsets.contains(&child) && !computed_offsets.contains(&child) {
                offsets.insert(child, first.offset);
            }
        }
        let world = &mut self.world;
        for child in Vec::from_iter(world.handles()) {
            let Some(parent) = world.parent(child) else { continue };
            let offset = offsets.get(&child).copied().unwrap_or(world.offset(child));
            // Either may have been derived from the other, and rounded.
            let (base, origin) = (world.origin(parent), world.origin(child));
            let is_in_place = base + offset == origin || origin - base == offset;
            if offset != world.offset(child) || !is_in_place {
                // One that would lie beyond the range of floats stays where it is.
                _ = world.builder(program).store(child, Builtin::Offset.key(), &offset.to_slots());
            }
        }
    }

    /// A listener keeps its sources, but one that listens to a name or a list may hear new entities.
    fn is_needed(&self, (entity, step): (Handle, FnId)) -> bool {
        let (list, code) = match &self.level.bodies[step.index()].code {
            Expr { kind: ExprKind::ForEach { over, body, .. }, .. } => (Some(over), &**body),
            code => (None, code),
        };
        let ExprKind::Listen { source, reaction } = &code.kind else { return true };
        let keys = &self.program.schema.keys;
        let is_open = match list {
            Some(list) => !list.contains(|part| {
                matches!(part.kind, ExprKind::Key { key, .. } if !keys[key].role.is_read_only())
            }),
            None => matches!(source.kind, ExprKind::Const(_)),
        };
        let may_hear_new = is_open && !self.plan.new_placed.is_empty();
        may_hear_new || !self.plan.listening.contains(&(entity, *reaction))
    }

    /// The entities in `unfinished` have an inner state to enter.
    fn run_new_code(&mut self, unfinished: Vec<Handle>, observer: &mut dyn Observer) {
        let plan = &self.plan;
        let mut tasks = self.missed_spawns();
        tasks.extend(self.calls(&plan.repeats));
        tasks.extend(self.calls(&plan.restarts));
        tasks.extend(unfinished.into_iter().map(Task::Descend));
        tasks.extend(plan.deleted.iter().copied().map(Task::Remove));
        tasks.extend(self.new_entities().map(|(entity, _)| Task::Start(entity)));
        tasks.extend(self.new_parts(PartStep::Start));
        self.build().run(tasks, observer);
        self.build().settle(observer);
    }

    /// The `OnSpawn`s that a library has gained since the save was written.
    fn missed_spawns(&self) -> Vec<Task> {
        let Some(version) = self.save.upgraded_from else { return vec![] };
        let (program, since) = (self.program, &self.level.names.since);
        let is_missed = |&&pc: &&Pc| {
            let since = program.function_at(pc).and_then(|function| since.get(&function.span));
            since.is_some_and(|&since| since > version)
        };
        let saved = self.save.entities.iter().filter_map(|saved| self.handles.get(&saved.id));
        let calls = saved.flat_map(|&entity| {
            let all = program
                .reactions(program.vtables[self.world.vtable(entity)].root, OutputId::ON_SPAWN);
            all.iter().filter(is_missed).map(move |&pc| Task::CallOn { entity, pc })
        });
        calls.collect()
    }

    fn new_entities(&self) -> impl Iterator<Item = (Handle, PlacedId)> {
        let all = self.plan.new_placed.iter().map(|&id| (self.world.placed(id), id));
        all.filter(|&(entity, _)| self.world.exists(entity))
    }

    fn new_parts(&self, step: PartStep) -> impl Iterator<Item = Task> {
        self.plan.new_parts.iter().map(move |&(owner, (class, index))| Task::Part {
            owner,
            class,
            index,
            step,
        })
    }

    fn calls(&self, all: &[(Handle, FnId)]) -> Vec<Task> {
        all.iter()
            .map(|&(entity, code)| Task::CallOn { entity, pc: self.program.entry(code) })
            .collect()
    }
}
