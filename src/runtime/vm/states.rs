//! Changes of state.

use super::frames::{FrameKind, Roles};
use super::{Machine, Task};
use crate::program::{OutputId, Pc, Program, RowId, StateId, Topic};
use crate::runtime::entities::{Entity, Status, Stay};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::timers::TimerKind;
use crate::runtime::{EventKind, Handle, World};
use crate::value::TypeId;

/// The `keep` of a transit that has nothing more to leave.
const ENTERING: u16 = u16::MAX;

impl World {
    /// Takes note of whether an entity has an `OnTick` to run.
    #[inline]
    pub fn refresh_ticking(&mut self, program: &Program, handle: Handle) {
        let entity = &self.entities[handle];
        let is_heard =
            entity.has_extra() && self.entities.extra(handle).wiring.hears(OutputId::ON_TICK);
        let ticks = (program.rows[entity.row].ticks || is_heard) && !entity.paused;
        self.tickers.set(entity.rank, ticks && entity.status != Status::Removed);
    }

    /// Holds back, until the next tick, each `OnTick` that is written `depth` states deep or more.
    #[inline]
    pub(super) fn unsettle(&mut self, handle: Handle, depth: u16) {
        let settled = &mut self.entities[handle].settled_depth;
        if *settled == Entity::SETTLED {
            self.tickers.unsettled.push(handle);
        }
        *settled = depth.min(u16::from(*settled)).min(u16::from(Entity::SETTLED) - 1) as u8;
    }
}

impl Machine<'_> {
    pub(super) fn goto(&mut self, state: StateId) -> Result {
        let (program, frame) = (self.program, *self.world.top());
        let (this, entity) = (frame.this, self.world.entities[frame.this]);
        if entity.status != Status::Alive {
            self.end_top_frame();
            return Ok(());
        }
        if frame.depth >= self.world.limits.chain_depth {
            let limit = self.world.limits.chain_depth;
            return Err(Fault::of_chain(format!(
                "this chain of state changes is more than {limit} deep: is it a ring without a wait?"
            )));
        }
        let root = program.rows[entity.row].root;
        let target = program.state_row(root, state);
        let leaf = program.rows[target].leaf;
        if self.is_tracing {
            let [old, new] = [entity.row, leaf].map(|row| program.state_path(row).to_owned());
            self.report(EventKind::State {
                entity: self.world.entity_ref(program, this),
                old,
                new,
            });
        }
        self.end_top_frame();
        // It takes over from any change of state that this one interrupts.
        self.each_task_of(this, |task| {
            if matches!(task, Task::Transit { .. }) {
                *task = Task::Nothing;
            }
        });
        let mut keep = self.shared_depth(entity.row, program.rows[target].outer);
        match entity.stay {
            Stay::Inside => {}
            Stay::Leaving => keep = keep.min(program.rows[entity.row].depth - 1),
            Stay::Unentered => {
                program.enclosing_rows(entity.row).for_each(|_| self.leave_state(this));
                keep = 0;
            }
        }
        self.open_batch(frame.base, TypeId::NO_PARAMS, frame.roles(), frame.depth + 1);
        self.transit(this, leaf, keep)
    }

    /// How many states two rows are both in.
    #[inline]
    fn shared_depth(&self, mut a: RowId, mut b: RowId) -> u16 {
        let rows = &self.program.rows;
        while a != b && rows[b].depth > 0 {
            if rows[a].depth >= rows[b].depth { a = rows[a].outer } else { b = rows[b].outer }
        }
        rows[b].depth
    }

    pub(super) fn enter_first_state(&mut self, this: Handle) -> Result {
        let entity = &mut self.world.entities[this];
        if (entity.status, entity.stay) != (Status::Alive, Stay::Unentered) {
            return Ok(());
        }
        let leaf = entity.row;
        (entity.row, entity.stay) = (self.program.rows[leaf].root, Stay::Inside);
        self.transit(this, leaf, ENTERING)
    }

    pub(super) fn descend(&mut self, this: Handle, depth: u16) {
        if let Some(entity) = self.world.entities.get(this) {
            let leaf = self.program.rows[entity.row].leaf;
            self.open_batch_above(
                Roles::alone(this),
                depth + 1,
                [Task::Transit { leaf, keep: ENTERING }],
            );
        }
    }

    /// Leaves and enters states until one has reactions, which must run before it goes on.
    pub(super) fn transit(&mut self, this: Handle, leaf: RowId, keep: u16) -> Result {
        let program = self.program;
        if self.world.entities[this].status != Status::Alive {
            return Ok(());
        }
        while program.rows[self.world.entities[this].row].depth > keep {
            let entity = &mut self.world.entities[this];
            let exits = program.reactions(entity.row, OutputId::ON_EXIT);
            if entity.stay == Stay::Inside && !exits.is_empty() {
                entity.stay = Stay::Leaving;
                self.world.agenda.push(Task::Transit { leaf, keep });
                return self.run_all(exits);
            }
            self.leave_state(this);
        }
        while self.world.entities[this].row != leaf {
            let current = self.world.entities[this].row;
            let inner =
                program.enclosing_rows(leaf).find(|&row| program.rows[row].outer == current);
            let inner = inner.unwrap_or(leaf);
            self.set_row(this, inner);
            if program.rows[inner].ticks {
                self.world.unsettle(this, program.rows[inner].depth);
            }
            let entries = program.reactions(inner, OutputId::ON_ENTER);
            if !entries.is_empty() {
                if inner != leaf {
                    self.world.agenda.push(Task::Transit { leaf, keep: ENTERING });
                }
                return self.run_all(entries);
            }
        }
        Ok(())
    }

    /// Runs some of the batch's entity's own reactions, which have no arguments.
    #[inline]
    fn run_all(&mut self, reactions: &[Pc]) -> Result {
        let Some((&first, rest)) = reactions.split_first() else { return Ok(()) };
        self.world.agenda.extend(rest.iter().rev().map(|&pc| Task::Call { pc }));
        let batch = self.world.top();
        let (base, roles, depth): (u32, Roles, u16) = (batch.base, batch.roles(), batch.depth);
        self.enter(FrameKind::Handler, first, base, roles, depth)
    }

    /// Finishes a change of state whose chain is being abandoned, without running anything.
    pub(super) fn cut_short(&mut self, this: Handle, leaf: RowId, keep: u16) {
        if self.world.entities[this].status == Status::Alive {
            while self.program.rows[self.world.entities[this].row].depth > keep {
                self.leave_state(this);
            }
            self.set_row(this, leaf);
        }
    }

    #[inline]
    fn set_row(&mut self, this: Handle, row: RowId) {
        let entity = &mut self.world.entities[this];
        (entity.row, entity.stay) = (row, Stay::Inside);
        if entity.has_extra() {
            self.world.refresh_stays(self.program, this);
        }
        self.world.refresh_ticking(self.program, this);
        self.wake(this, Topic::STATE);
    }

    /// Leaves the innermost state, and ends all that is written in it: what is running, what is
    /// about to run, and what waits.
    fn leave_state(&mut self, this: Handle) {
        let program = self.program;
        let row = &program.rows[self.world.entities[this].row];
        let is_its =
            |pc: Pc| program.function_at(pc).is_some_and(|function| function.state == row.state);

        let mut is_ending = false;
        for index in 0..self.world.frames.len() {
            let frame = &self.world.frames[index];
            is_ending &= frame.kind == FrameKind::Call;
            is_ending |= frame.this == this && is_its(frame.current());
            if is_ending {
                self.end_frame(index);
            }
        }
        self.world.budget.fuel -= (self.world.frames.len() / 16) as i64;
        self.each_task_of(this, |task| {
            if matches!(*task, Task::Call { pc } if is_its(pc)) {
                *task = Task::Nothing;
            }
        });
        self.drop_timers(this, |timer, payload| {
            let mut places = payload.callers.iter().map(|caller| caller.0).chain([timer.pc]);
            timer.kind != TimerKind::Fire && places.any(|pc| is_its(pc - 1))
        });
        self.set_row(this, row.outer);
    }
}
