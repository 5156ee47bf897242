//! The phases of a tick. They are instructions of the prelude, which one frame steps through.
//! Most start one handler and stay where they are, until they have none left to start.

use super::frames::{FrameKind, Roles};
use super::recover::MAX_FAULTS;
use super::{Machine, Task};
use crate::program::{Op, OutputId, Pc};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::tickers::Ticker;
use crate::runtime::{Cause, Handle};

impl Machine<'_> {
    #[inline]
    fn go_on_to(&mut self, phase: Pc) {
        self.world.top_mut().pc = phase;
    }

    #[inline]
    pub(super) fn begin_chain(&mut self) {
        self.world.budget.chain_start = self.world.budget.fuel;
        self.note_cause(Cause::Root);
    }

    #[inline(never)]
    pub(super) fn begin_tick(&mut self) {
        let world = &mut *self.world;
        world.now += 1;
        world.ticks_left -= 1;
        world.budget.start_tick(&world.limits);
        while let Some(entity) = world.tickers.unsettled.pop() {
            if let Some(rank) = world.entities.readable(entity).map(|entity| entity.rank) {
                world.tickers.settle(rank);
                world.refresh_ticking(self.program, entity);
            }
        }
        world.timers.advance(world.now, &world.entities, &world.arena);
        world.tickers.cursor = 0;
        let is_any_due = !world.timers.due.is_empty();
        self.go_on_to(if is_any_due { Op::NEXT_DUE } else { Op::NEXT_TICKER });
    }

    #[inline]
    pub(super) fn next_due(&mut self) -> Result {
        let Some((_, timer)) = self.world.timers.due.pop() else {
            self.go_on_to(Op::NEXT_TICKER);
            return Ok(());
        };
        self.begin_chain();
        self.come_due(timer)
    }

    #[inline(never)]
    pub(super) fn next_ticker(&mut self) {
        let Some((rank, ticker)) = self.world.tickers.advance() else {
            let is_idle = self.world.space.is_idle();
            return self.go_on_to(if is_idle { Op::NEXT_CONDITION } else { Op::FIND_OVERLAPS });
        };
        self.begin_chain();
        if ticker.pc == Ticker::IN_BATCH {
            return self.tick_in_batch(ticker.entity, self.world.tickers.settled_depth(rank));
        }
        let base = self.world.top().base;
        self.world.push_frame(FrameKind::Ticker, ticker.pc, base, Roles::alone(ticker.entity), 0);
    }

    /// For an entity with more than one `OnTick`, or one that has just entered a state.
    #[inline(never)]
    fn tick_in_batch(&mut self, this: Handle, settled_depth: u8) {
        let (program, row) = (self.program, self.world.entities[this].row);
        let is_settled = |pc: Pc| {
            let state = program.function_at(pc).and_then(|function| function.state);
            program.schema.enclosing(state).count() < usize::from(settled_depth)
        };
        let is_heard = self.world.entities.extra(this).wiring.hears(OutputId::ON_TICK);
        let own = program.reactions(row, OutputId::ON_TICK);
        if settled_depth > 0 && (is_heard || own.iter().any(|&pc| is_settled(pc))) {
            self.announce(OutputId::ON_TICK, Roles::alone(this), 0);
            let start = self.world.top().mark as usize;
            for task in &mut self.world.agenda[start..] {
                if matches!(*task, Task::Call { pc } if !is_settled(pc)) {
                    *task = Task::Nothing;
                }
            }
        }
    }

    pub(super) fn find_overlaps(&mut self) -> Result {
        self.go_on_to(Op::NEXT_OVERLAP);
        let (limit, world) = (self.world.limits.contacts, &mut *self.world);
        let result = world.space.update(limit, &mut world.overlaps);
        world.overlaps.reverse();
        result.map_err(|_| Fault::limit("overlapping pairs", limit))
    }

    #[inline(never)]
    pub(super) fn next_overlap(&mut self) -> Result {
        let Some(overlap) = self.world.overlaps.pop() else {
            self.go_on_to(Op::NEXT_CONDITION);
            return Ok(());
        };
        self.begin_chain();
        self.overlap(overlap, 0)
    }

    #[inline]
    pub(super) fn next_condition(&mut self) -> Result {
        let world = &mut *self.world;
        let turn = if world.conditions.is_settled() { None } else { world.next_turn() };
        let Some(id) = turn else { return self.end_tick() };
        if world.conditions.sweeps > 1 || world.budget.has_overrun {
            world.budget.fuel -= 1;
            // A chain that runs backwards through the entities takes one sweep for each link.
            let sweeps = world.conditions.sweeps;
            if sweeps > usize::from(world.limits.chain_depth) + world.timers.count()
                || sweeps > 2 && world.budget.fuel < 0
                || world.budget.has_overrun && (sweeps > 16 || world.budget.faults > MAX_FAULTS)
            {
                let pc = world.timers[id].pc;
                world.conditions.give_up(&mut world.timers);
                self.report_fault_at(
                    Fault::new("`when`s keep waking each other, so the level never settles"),
                    pc,
                );
                return self.end_tick();
            }
        }
        self.begin_chain();
        self.test(id);
        Ok(())
    }

    fn end_tick(&mut self) -> Result {
        if !self.world.entities.removed.is_empty() {
            self.reap();
        }
        // A level that asks to be loaded again while it loads must wait for the next tick.
        if !std::mem::take(&mut self.world.just_loaded) && self.world.wants_reenter {
            return self.reenter();
        }
        if self.world.ticks_left > 0 && !self.observer.should_stop(self.world) {
            self.go_on_to(Op::BEGIN_TICK);
        } else {
            self.world.ticks_left = 0;
            self.world.frames.pop();
        }
        Ok(())
    }
}
