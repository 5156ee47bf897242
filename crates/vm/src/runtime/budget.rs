//! The step budget, which turns an endless loop into a fault.

use super::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

/// Copying or scanning this many bytes takes about as long as one turn of a loop.
pub const BYTES_PER_STEP: usize = 32;
/// So does looking at this many wires, timers or conditions.
pub const LOOKS_PER_STEP: usize = 16;
/// A budget shrinks by at most this many halvings.
const MAX_HALVINGS: u32 = 10;

/// A level that overruns again and again would take minutes to say so each time. So each overrun
/// leaves less for the next, though never less than twice what the well-behaved code has needed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// Steps left.
    pub fuel: i64,
    /// What was left when the running chain began.
    pub chain_start: i64,
    /// What this tick has been given, less what its abandoned chains burnt.
    pub granted: i64,
    /// Overruns since the last tick without one.
    pub overruns: u32,
    pub has_overrun: bool,
    /// Faults in this tick.
    pub faults: u32,
}

impl Budget {
    /// At the start of a command, which has the whole budget.
    #[inline]
    pub fn fill(&mut self, limits: &Limits) {
        self.granted += i64::from(limits.steps_per_tick) - self.fuel;
        self.fuel = limits.steps_per_tick.into();
        self.chain_start = self.fuel;
        self.faults = 0;
    }

    #[inline]
    pub fn start_tick(&mut self, limits: &Limits) {
        let (needed, whole) = (self.granted - self.fuel, limits.steps_per_tick.into());
        if std::mem::take(&mut self.has_overrun) {
            std::hint::cold_path();
            self.fuel = self.allowance(limits).max(needed * 2).min(whole);
        } else {
            (self.fuel, self.overruns) = (whole, 0);
        }
        (self.granted, self.chain_start, self.faults) = (self.fuel, self.fuel, 0);
    }

    #[inline(always)]
    pub fn spend(&mut self, limits: &Limits, steps: usize) -> Result {
        self.fuel -= steps as i64;
        if self.fuel < 0 { Err(self.overrun(limits)) } else { Ok(()) }
    }

    /// Charges for bulk work, in bytes, and clears its count. It faults only at the next call or
    /// turn of a loop, so that the instruction that did the work is whole.
    #[inline(always)]
    pub fn charge_work(&mut self, work: &mut usize) {
        self.fuel -= (std::mem::take(work) / BYTES_PER_STEP) as i64;
    }

    /// Charges for a walk along a list. Like bulk work, it faults only at the next call or turn.
    #[inline(always)]
    pub fn charge_looks(&mut self, count: usize) {
        self.fuel -= (count / LOOKS_PER_STEP) as i64;
    }

    fn allowance(&self, limits: &Limits) -> i64 {
        (limits.steps_per_tick >> self.overruns.min(MAX_HALVINGS)).max(1).into()
    }

    /// Makes the fault, and leaves the rest of the tick something to run on.
    #[cold]
    pub fn overrun(&mut self, limits: &Limits) -> Fault {
        self.overruns = self.overruns.saturating_add(1);
        self.has_overrun = true;
        self.fuel = self.allowance(limits);
        self.granted += self.fuel - self.chain_start;
        self.chain_start = self.fuel;
        let limit = limits.steps_per_tick;
        Fault::of_chain(
            Limit::StepsPerTick,
            format!("this tick is over its budget of {limit} steps: is this an endless loop?"),
        )
    }
}
