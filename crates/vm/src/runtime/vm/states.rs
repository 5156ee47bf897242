//! Changes of state.

use super::Machine;
use crate::limits::Limit;
use crate::program::{OutputId, Pc, Program, StateId, Topic, VtableId};
use crate::runtime::entities::{StatePhase, Status};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{FrameKind, Roles, Task};
use crate::runtime::tickers::Ticker;
use crate::runtime::timers::TimerKind;
use crate::runtime::{EventKind, Handle, World};
use crate::value::TypeId;

/// The `keep` of a transit that has nothing more to leave.
const ENTERING: u16 = u16::MAX;

impl World {
    /// A state's `OnTick` first runs on the tick after it is entered.
    #[inline(always)]
    pub(super) fn note_entry(&mut self, program: &Program, this: Handle, vtable: VtableId) {
        if program.vtables[vtable].ticks {
            self.tickers.unsettle(this, self.entities[this].rank, program.vtables[vtable].depth);
        }
    }

    /// Takes note of whether an entity has an `OnTick` to run.
    #[inline(always)]
    pub(crate) fn refresh_ticking(&mut self, program: &Program, handle: Handle) {
        let is_heard =
            self.entities[handle].has_extra() && self.is_heard(handle, OutputId::ON_TICK);
        let entity = &self.entities[handle];
        let vtable = &program.vtables[entity.vtable];
        let only = vtable.only_tick.filter(|_| !is_heard);
        let pc = match only {
            _ if entity.paused || entity.status == Status::Removed => None,
            Some(only) => self.tickers.is_settled(entity.rank, only.depth).then_some(only.pc),
            None => (vtable.ticks || is_heard).then_some(Ticker::IN_BATCH),
        };
        let ticker = pc.map(|pc| Ticker { entity: handle, keys: entity.keys, pc });
        self.tickers.set(entity.rank, ticker, only.and_then(|only| only.group));
    }
}

#[cold]
fn too_many_changes(limit: u16) -> Fault {
    Fault::too_deep(Limit::ChainDepth, "state changes", limit.into(), "a ring without a wait")
}

impl<'a> Machine<'a> {
    pub(super) fn goto(&mut self, state: StateId) -> Result {
        let (program, frame) = (self.program, self.world.top());
        let (roles, base, depth) = (frame.roles(), frame.base, frame.depth);
        let entity = &self.world.entities[roles.this];
        if entity.status != Status::Alive {
            self.end_top_frame();
            return Ok(());
        }
        if depth >= self.world.limits.chain_depth {
            return Err(too_many_changes(self.world.limits.chain_depth));
        }
        let target = program.state_vtable(program.vtables[entity.vtable].root, state);
        let leaf = self.world.destination(program, roles.this, target);
        if self.is_tracing {
            self.report_change(roles.this, leaf);
        }
        self.end_top_frame();
        match self.begin_transit(roles.this, target, leaf) {
            ([], _) => Ok(()),
            (&[only], None) => self.enter(only, base, roles, depth + 1),
            (reactions, rest) => {
                self.open_batch(base, TypeId::NO_PARAMS, roles, depth + 1);
                self.push_steps(reactions, rest);
                Ok(())
            }
        }
    }

    fn report_change(&mut self, this: Handle, leaf: VtableId) {
        let program = self.program;
        let vtables = [self.world.entities[this].vtable, leaf];
        let [old, new] = vtables.map(|vtable| program.state_path(vtable).to_owned());
        self.report(EventKind::State { entity: self.world.entity_ref(program, this), old, new });
    }

    /// Goes as far as the first reactions, and gives what [`Self::advance`] gives.
    fn begin_transit(
        &mut self,
        this: Handle,
        target: VtableId,
        leaf: VtableId,
    ) -> (&'a [Pc], Option<Task>) {
        let (program, entity) = (self.program, self.world.entities[this]);
        // It takes over from any change of state that this one interrupts.
        if self.is_involved(this) {
            self.cancel_tasks(this, |task| matches!(task, Task::Transit { .. }));
        }
        let mut keep = self.shared_depth(entity.vtable, program.vtables[target].outer);
        match entity.phase {
            StatePhase::Inside => {}
            StatePhase::Leaving => keep = keep.min(program.vtables[entity.vtable].depth - 1),
            StatePhase::Unentered => {
                for _ in program.enclosing_vtables(entity.vtable) {
                    self.leave_state(this);
                }
                self.world.entities[this].phase = StatePhase::Inside;
                keep = 0;
            }
        }
        self.advance(this, leaf, keep)
    }

    /// Whether any frame is about an entity. In a plain tick, none is.
    #[inline]
    fn is_involved(&self, entity: Handle) -> bool {
        self.world.frames.iter().any(|frame| frame.this == entity)
    }

    /// How many states two vtables are both in.
    #[inline]
    fn shared_depth(&self, mut a: VtableId, mut b: VtableId) -> u16 {
        let vtables = &self.program.vtables;
        while a != b && vtables[b].depth > 0 {
            if vtables[a].depth >= vtables[b].depth {
                a = vtables[a].outer
            } else {
                b = vtables[b].outer
            }
        }
        vtables[b].depth
    }

    pub(super) fn enter_first_state(&mut self, this: Handle) {
        let entity = &mut self.world.entities[this];
        if (entity.status, entity.phase) != (Status::Alive, StatePhase::Unentered) {
            return;
        }
        let leaf = entity.vtable;
        (entity.vtable, entity.phase) = (self.program.vtables[leaf].root, StatePhase::Inside);
        self.transit(this, leaf, ENTERING);
    }

    pub(super) fn descend(&mut self, this: Handle, depth: u16) {
        if let Some(entity) = self.world.entities.get(this) {
            let leaf = self.world.destination(self.program, this, entity.vtable);
            let transit = Task::Transit { leaf, keep: ENTERING };
            self.open_batch_above(Roles::alone(this), depth + 1, [transit]);
        }
    }

    /// Goes on with a change of state, in its batch.
    pub(super) fn transit(&mut self, this: Handle, leaf: VtableId, keep: u16) {
        if self.world.entities[this].status == Status::Alive {
            let (reactions, rest) = self.advance(this, leaf, keep);
            self.push_steps(reactions, rest);
        }
    }

    fn push_steps(&mut self, reactions: &[Pc], rest: Option<Task>) {
        self.world.agenda.extend(rest);
        self.world.agenda.extend(reactions.iter().rev().map(|&pc| Task::Call { pc }));
    }

    /// Leaves and enters states until one has reactions. Gives those, and the task that must follow.
    fn advance(&mut self, this: Handle, leaf: VtableId, keep: u16) -> (&'a [Pc], Option<Task>) {
        let program = self.program;
        let (mut vtable, mut stop) = (self.world.entities[this].vtable, (&[][..], None));
        while program.vtables[vtable].depth > keep {
            let entity = &mut self.world.entities[this];
            let exits = program.reactions(vtable, OutputId::ON_EXIT);
            if entity.phase == StatePhase::Inside && !exits.is_empty() {
                entity.phase = StatePhase::Leaving;
                stop = (exits, Some(Task::Transit { leaf, keep }));
                break;
            }
            vtable = self.leave_state(this);
        }
        while stop.0.is_empty() && vtable != leaf {
            let inner = program
                .enclosing_vtables(leaf)
                .find(|&inner| program.vtables[inner].outer == vtable);
            vtable = inner.unwrap_or(leaf);
            self.world.note_entry(program, this, vtable);
            if program.vtables[vtable].has_history {
                self.world.remember(program, this, vtable, leaf);
            }
            let rest = (vtable != leaf).then_some(Task::Transit { leaf, keep: ENTERING });
            stop = (program.reactions(vtable, OutputId::ON_ENTER), rest);
        }
        self.set_vtable(this, vtable);
        stop
    }

    /// Finishes a change of state whose chain is being abandoned, without running anything.
    pub(super) fn cut_short(&mut self, this: Handle, leaf: VtableId, keep: u16) {
        if self.world.entities[this].status == Status::Alive {
            while self.program.vtables[self.world.entities[this].vtable].depth > keep {
                self.leave_state(this);
            }
            self.world.remember(self.program, this, leaf, leaf);
            self.set_vtable(this, leaf);
        }
    }

    fn set_vtable(&mut self, this: Handle, vtable: VtableId) {
        let entity = &mut self.world.entities[this];
        entity.vtable = vtable;
        if entity.has_extra() {
            self.world.refresh_stays(self.program, this);
        }
        self.world.refresh_ticking(self.program, this);
        self.wake(this, Topic::STATE);
    }

    /// Leaves the innermost state, and ends all that is written in it: what is running, what is
    /// about to run, and what waits. The caller must go on to `set_vtable`.
    #[inline]
    fn leave_state(&mut self, this: Handle) -> VtableId {
        let (program, entity) = (self.program, &mut self.world.entities[this]);
        let vtable = &program.vtables[entity.vtable];
        (entity.vtable, entity.phase) = (vtable.outer, StatePhase::Inside);
        let is_its =
            |pc: Pc| program.function_at(pc).is_some_and(|function| function.state == vtable.state);
        if self.is_involved(this) {
            self.end_running(this, &is_its);
        }
        self.drop_timers(this, |timer, payload| {
            let mut places = payload.callers.iter().map(|caller| caller.0).chain([timer.pc]);
            timer.kind != TimerKind::Fire && places.any(|pc| is_its(pc - 1))
        });
        vtable.outer
    }

    /// Ends those of an entity's handlers, running or about to run, whose code `is_ended` picks.
    #[inline(never)]
    fn end_running(&mut self, this: Handle, is_ended: &dyn Fn(Pc) -> bool) {
        let mut is_ending = false;
        for index in 0..self.world.frames.len() {
            let frame = &self.world.frames[index];
            is_ending &= frame.kind == FrameKind::Call;
            is_ending |= frame.this == this && is_ended(frame.current());
            if is_ending {
                self.end_frame(index);
            }
        }
        self.world.budget.charge_looks(self.world.frames.len());
        self.cancel_tasks(this, |task| matches!(*task, Task::Call { pc } if is_ended(pc)));
    }
}
