//! Tasks: the steps of a fan-out, a change of state, a removal or a tick. A batch pushes all of
//! its tasks at once, last first, so it walks the entities that existed when it began.

use super::frames::{Frame, FrameKind, Roles};
use super::{Machine, Phase};
use crate::program::{InputId, OutputId, Pc, PlacedId, RowId};
use crate::runtime::fault::Result;
use crate::runtime::space::Overlap;
use crate::runtime::timers::{Addressee, TimerRef};
use crate::runtime::{Cause, Handle};

/// Unless it names an entity, a task is about its batch's `this`.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// One that has been called off.
    Nothing,
    /// Runs a function or one of the entity's own reactions.
    Call {
        pc: Pc,
    },
    /// Runs a listener's reaction, or a step of an entity's set-up.
    CallOn {
        entity: Handle,
        pc: Pc,
    },
    /// Runs an input on one match of a fire.
    Deliver {
        entity: Handle,
        input: InputId,
    },
    Fire {
        to: Addressee,
        input: InputId,
    },
    /// Fires a run-time wire that has no code and no limit.
    Relay {
        target: Handle,
        input: InputId,
        delay: i64,
        pc: Pc,
    },
    /// Fires any other, if it is still there.
    Wire {
        serial: u64,
    },
    /// Runs the reactions to a built-in output, which is no event.
    Announce(OutputId),
    /// Leaves the states deeper than `keep`, then enters those down to `leaf`.
    Transit {
        leaf: RowId,
        keep: u16,
    },

    /// Runs a new entity's `OnSpawn`, and then enters its first state.
    Start(Handle),
    EnterFirstState,
    /// Enters the first states inside the one in which a restore has left an entity.
    Descend(Handle),
    Remove(Handle),
    /// The middle and the end of a removal.
    Separate,
    Vanish,

    Load,
    /// Creates a placed entity, first asking its `if` unless `is_asked`.
    Place {
        placed: PlacedId,
        is_asked: bool,
    },
    /// Sets up and starts the placed entities.
    StartAll,

    Tick {
        left: u64,
    },
    /// The same, unless the observer wants to stop.
    NextTick {
        left: u64,
    },
    /// Goes on with a tick, after which `left` more follow.
    Phase {
        phase: Phase,
        left: u64,
    },
    Due {
        order: u64,
        timer: TimerRef,
    },
    Overlap(Overlap),
    Refuel(i64),
}

impl Machine<'_> {
    /// Starts the running batch's next task, or leaves the batch.
    #[inline]
    pub(super) fn next_task(&mut self) -> Result {
        let frame = *self.world.top();
        if self.world.agenda.len() <= frame.mark as usize {
            self.discard(frame.args, frame.base);
            self.world.frames.pop();
            return Ok(());
        }
        let Some(task) = self.world.agenda.pop() else { return Ok(()) };
        if frame.depth == 0 {
            self.begin_chain();
        }
        match task {
            Task::Call { pc } => self.react(frame.this, pc, &frame),
            Task::Relay { target, input, delay, pc } => {
                self.relay(target, input, delay, pc, &frame)
            }
            Task::Transit { leaf, keep } => self.transit(frame.this, leaf, keep),
            Task::Due { timer, .. } => self.come_due(timer),
            _ => self.do_task(task, &frame),
        }
    }

    #[inline]
    pub(super) fn begin_chain(&mut self) {
        self.world.budget.chain_start = self.world.budget.fuel;
        self.note_cause(Cause::Root);
    }

    #[inline(never)]
    fn do_task(&mut self, task: Task, batch: &Frame) -> Result {
        match task {
            Task::CallOn { entity, pc } => {
                let state = self.program.function_at(pc).and_then(|function| function.state);
                let row = self.world.entities.get(entity).map(|entity| entity.row);
                if row.is_some_and(|row| {
                    state.is_none_or(|state| self.program.is_in_state(row, state))
                }) {
                    self.react(entity, pc, batch)?;
                }
            }
            Task::Deliver { entity, input } => {
                let base = self.lend_args();
                self.dispatch(input, base, Roles { this: entity, ..batch.roles() }, batch.depth)?;
            }
            Task::Fire { to, input } => {
                let base = self.lend_args();
                self.deliver(to, input, base, batch.roles(), batch.depth, 0)?;
            }
            Task::Wire { serial } => self.fire_wire(serial, batch)?,
            Task::Announce(output) => self.push_reactions(batch.this, output),
            Task::Start(entity) => self.start(entity, batch.depth),
            Task::EnterFirstState => self.enter_first_state(batch.this)?,
            Task::Descend(entity) => self.descend(entity, batch.depth),
            Task::Remove(entity) => self.remove(entity, batch.roles(), batch.depth)?,
            Task::Separate => self.separate(batch.this),
            Task::Vanish => self.vanish(batch.this),
            Task::Load => self.load(&[])?,
            Task::Place { placed, is_asked } => self.place(placed, is_asked)?,
            Task::StartAll => self.start_all(),
            Task::Tick { left } => self.tick(left)?,
            Task::NextTick { left } => self.next_tick(left)?,
            Task::Phase { phase, left } => self.run_phase(phase, left)?,
            Task::Overlap(overlap) => self.overlap(overlap, batch.depth)?,
            Task::Refuel(fuel) => {
                let budget = &mut self.world.budget;
                budget.granted += fuel - budget.fuel;
                (budget.fuel, budget.chain_start) = (fuel, fuel);
            }
            _ => {}
        }
        Ok(())
    }

    /// Runs code on an entity with the batch's arguments, unless the entity has been removed.
    #[inline]
    fn react(&mut self, this: Handle, pc: Pc, batch: &Frame) -> Result {
        if !self.world.entities.exists(this) {
            return Ok(());
        }
        let base = self.lend_args();
        self.enter(FrameKind::Handler, pc, base, Roles { this, ..batch.roles() }, batch.depth)
    }

    /// Visits the tasks of the batches that are about an entity.
    #[inline]
    pub(super) fn each_task_of(&mut self, entity: Handle, mut visit: impl FnMut(&mut Task)) {
        let world = &mut *self.world;
        let mut end = world.agenda.len();
        let batches =
            world.frames.iter().enumerate().filter(|(_, frame)| frame.kind == FrameKind::Batch);
        for (index, frame) in batches.rev() {
            let start = frame.mark as usize;
            // The two frames at the root are about the whole tick.
            if frame.this == entity && index > 1 {
                world.agenda[start..end].iter_mut().for_each(&mut visit);
                world.budget.fuel -= ((end - start) / 16) as i64;
            }
            end = start;
        }
    }
}
