//! The phases of a tick. They are places in the prelude, which one frame steps through.
//! Most start one handler and stay where they are, until they have none left to start.

use super::Machine;
use super::recover::MAX_FAULTS;
use crate::limits::Limit;
use crate::program::{Op, OutputId, Pc, Program};
use crate::runtime::arena::prefetch_keys;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::frame::{Frame, FrameKind, Roles, Task};
use crate::runtime::tickers::Ticker;
use crate::runtime::timers::Mark;
use crate::runtime::{Cause, Handle, Observer, World};

impl World {
    /// Gives the next phase.
    #[inline(always)]
    fn begin_tick(&mut self) -> Pc {
        self.now += 1;
        self.ticks_left -= 1;
        self.budget.start_tick(&self.limits);
        self.timers.advance(self.now, &self.entities, self.arena.all());
        self.tickers.rewind(self.entities.order.len());
        if self.timers.due.is_empty() { Op::NEXT_TICKER } else { Op::NEXT_DUE }
    }

    #[inline(never)]
    fn settle_tickers(&mut self, program: &Program) {
        while let Some(entity) = self.tickers.unsettled.pop() {
            self.tickers.settle(self.entities[entity].rank);
            self.refresh_ticking(program, entity);
        }
    }

    /// Overlaps come at entities all over the level, so the next few are prefetched early.
    #[inline(always)]
    fn prefetch_receivers(&self) {
        let [.., later, sooner, _, _] = self.overlaps[..] else { return };
        self.entities.prefetch(later.receiver as u32);
        if let Some(entity) = self.entities.readable(Handle(sooner.receiver)) {
            self.entities.prefetch_wiring(entity);
            prefetch_keys(self.arena.all(), entity.keys);
        }
    }
}

/// Tests conditions until one has code to run, and says whether one has. A traced run tests just one.
#[inline(never)]
fn test_conditions<const TRACING: bool>(
    program: &Program,
    world: &mut World,
    observer: &mut dyn Observer,
) -> bool {
    let mut machine = Machine { program, world, observer, is_tracing: TRACING };
    while let Some(id) = machine.world.next_turn() {
        let world = &mut *machine.world;
        let (timer, keys) = (world.timers[id], world.timers.waiter(&world.entities, id).keys);
        let test = program.test_before(timer.pc);
        let outcome = test.outcome(world.arena.cells(), keys);
        // A quiet run need not even have woken such a one, so it must cost nothing.
        let is_unchanged = timer.is(Mark::Tested) && outcome == Some(timer.was_true());
        let is_late = world.conditions.sweeps > 1 || world.budget.has_overrun;
        if is_late && !is_unchanged && !machine.reborrow().may_go_on_testing(timer.pc) {
            break;
        }
        machine.begin_chain();
        if machine.test(id, test, outcome) || TRACING {
            return true;
        }
    }
    false
}

impl Machine<'_> {
    /// Steps through the prelude from `pc`, until there is code to run, the observer must be asked,
    /// or it comes to a phase that [`Self::pass_ticks`] takes.
    #[inline(never)]
    pub(super) fn schedule(&mut self, mut pc: Pc) -> Result {
        loop {
            match pc {
                Op::NEXT_TASK => self.next_task()?,
                Op::NEXT_WIRE => self.next_wire()?,
                Op::NEXT_DUE => self.next_due()?,
                Op::FIND_OVERLAPS => self.find_overlaps()?,
                Op::NEXT_OVERLAP => self.next_overlap()?,
                _ => return Ok(()),
            }
            if self.is_tracing {
                return Ok(());
            }
            pc = self.world.top().pc;
        }
    }

    /// Steps through the phases that every tick has. A quiet run goes straight from one to the next.
    #[inline(always)]
    pub(super) fn pass_ticks(&mut self, mut phase: Pc) -> Result {
        loop {
            if phase == Op::NEXT_CONDITION {
                if self.next_condition() || !self.end_tick()? {
                    return Ok(());
                }
                phase = Op::BEGIN_TICK;
                if self.is_tracing {
                    break;
                }
            }
            if phase == Op::BEGIN_TICK {
                phase = self.world.begin_tick();
                if self.is_tracing || phase != Op::NEXT_TICKER {
                    break;
                }
                self.go_on_to(phase);
            }
            if self.next_ticker() {
                return Ok(());
            }
            phase = self.end_tickers();
            if self.is_tracing || phase != Op::NEXT_CONDITION {
                break;
            }
            self.go_on_to(phase);
        }
        self.go_on_to(phase);
        Ok(())
    }

    #[inline(always)]
    fn go_on_to(&mut self, phase: Pc) {
        self.world.top_mut().pc = phase;
    }

    #[inline(always)]
    pub(super) fn begin_chain(&mut self) {
        self.world.budget.chain_start = self.world.budget.fuel;
        self.note_cause(Cause::Root);
    }

    #[inline(always)]
    fn next_due(&mut self) -> Result {
        let Some((_, timer)) = self.world.timers.due.pop() else {
            self.go_on_to(Op::NEXT_TICKER);
            return Ok(());
        };
        self.begin_chain();
        self.come_due(timer)
    }

    /// Says whether there was one.
    #[inline(always)]
    fn next_ticker(&mut self) -> bool {
        if !self.is_tracing && self.world.resume_grouped(self.program) {
            return true;
        }
        let Some(ticker) = self.world.tickers.advance(self.world.arena.all()) else { return false };
        self.start_ticker(ticker);
        true
    }

    #[inline(always)]
    pub(super) fn start_ticker(&mut self, ticker: Ticker) {
        self.begin_chain();
        if ticker.pc == Ticker::IN_BATCH {
            return self.reborrow().tick_in_batch(ticker.entity);
        }
        let (place, roles) = ((self.world.top().base, ticker.keys), Roles::alone(ticker.entity));
        self.world.frames.push(Frame::new(FrameKind::Handler, ticker.pc, place, roles, 0));
    }

    /// Gives the next phase.
    #[inline(always)]
    fn end_tickers(&mut self) -> Pc {
        let world = &mut *self.world;
        if !world.tickers.unsettled.is_empty() {
            world.settle_tickers(self.program);
        }
        if world.space.is_idle() { Op::NEXT_CONDITION } else { Op::FIND_OVERLAPS }
    }

    /// For an entity with more than one `OnTick`, or whose `OnTick` others hear.
    #[inline(never)]
    fn tick_in_batch(&mut self, this: Handle) {
        let (program, rank) = (self.program, self.world.entities[this].rank);
        if self.world.tickers.is_new(rank) {
            return;
        }
        self.announce(OutputId::ON_TICK, Roles::alone(this), 0);
        let (start, world) = (self.world.top().mark as usize, &mut *self.world);
        let is_settled = |pc| world.tickers.is_settled(rank, program.state_depth(pc));
        for task in &mut world.agenda[start..] {
            if matches!(*task, Task::Call { pc } if !is_settled(pc)) {
                *task = Task::Nothing;
            }
        }
    }

    #[inline(never)]
    fn find_overlaps(&mut self) -> Result {
        self.go_on_to(Op::NEXT_OVERLAP);
        let (limit, world) = (self.world.limits.contacts, &mut *self.world);
        let result = world.space.update(limit, &mut world.overlaps);
        world.overlaps.reverse();
        result.map_err(|_| Fault::limit(Limit::Contacts, "overlapping pairs", limit))
    }

    #[inline(never)]
    fn next_overlap(&mut self) -> Result {
        self.world.prefetch_receivers();
        let Some(overlap) = self.world.overlaps.pop() else {
            self.go_on_to(Op::NEXT_CONDITION);
            return Ok(());
        };
        self.begin_chain();
        self.overlap(overlap, 0)
    }

    #[inline(always)]
    fn next_condition(&mut self) -> bool {
        let test = if self.is_tracing { test_conditions::<true> } else { test_conditions::<false> };
        !self.world.conditions.is_settled() && test(self.program, self.world, self.observer)
    }

    /// Charges for a test after the first sweep, and gives up on conditions that never settle.
    #[inline(never)]
    fn may_go_on_testing(&mut self, pc: Pc) -> bool {
        let world = &mut *self.world;
        world.budget.fuel -= 1;
        // A chain that runs backwards through the entities takes one sweep for each link.
        let sweeps = world.conditions.sweeps;
        let is_endless = sweeps > usize::from(world.limits.chain_depth) + world.timers.count()
            || sweeps > 2 && world.budget.fuel < 0
            || world.budget.has_overrun && (sweeps > 16 || world.budget.faults > MAX_FAULTS);
        if is_endless {
            let pc = if sweeps > 1 { world.conditions.last_run } else { pc };
            world.conditions.give_up(&mut world.timers);
            let message = "`when`s keep waking each other, so the level never settles";
            self.report_fault_at(Fault::new(message), pc);
        }
        !is_endless
    }

    /// Says whether the next tick is to begin now.
    #[inline(always)]
    fn end_tick(&mut self) -> Result<bool> {
        if !self.world.entities.removed.is_empty() {
            self.reborrow().free_removed();
        }
        if self.world.wants_reenter {
            return self.reborrow().reenter().map(|()| false);
        }
        self.world.loads_in_a_row = 0;
        self.world.budget.chain_start = self.world.budget.fuel;
        let goes_on = self.world.ticks_left > 0 && !self.observer.should_stop(self.world);
        if !goes_on {
            self.world.ticks_left = 0;
            self.world.frames.pop();
        }
        Ok(goes_on)
    }
}
