//! How much of `now` a snapshot must keep.

use super::Relevance;
use crate::flow::{Aspect, Atom, Demand, Place, magnitude};
use crate::runtime::snapshot::Clock;

impl Relevance<'_> {
    pub(super) fn clock(&self, may_reenter: bool) -> Clock {
        let mut resets = vec![];
        for (&place, cell) in &self.graph.cells {
            if let Place::Of(object, Aspect::Key(_)) = place
                && cell.values.has(&Atom::Stamp)
                && self.matters[cell.node as usize]
                && (cell.is_given_a_number || may_reenter || self.code.placed(object).is_none())
            {
                resets.push(magnitude(&cell.values.without(&Atom::Stamp)).unwrap_or(i64::MAX));
            }
        }
        let demands =
            self.graph.notes.demands.iter().filter(|demand| self.matters[demand.0 as usize]);
        let bounded = clock(demands.map(|demand| demand.1), resets.into_iter().max());
        bounded.filter(|_| !self.matters(Place::ExactTime)).unwrap_or(Clock::EXACT)
    }
}

/// `resets` is the largest constant that a stored moment can be given after the load, if any.
fn clock(demands: impl Iterator<Item = Demand>, resets: Option<i64>) -> Option<Clock> {
    let mut clock = Clock::default();
    for demand in demands {
        match demand {
            Demand::Horizon(ticks) => clock.horizon = clock.horizon.max(ticks.checked_add(1)?),
            Demand::Memory(ticks) => clock.memory = clock.memory.max(ticks.checked_add(1)?),
            Demand::Period(ticks) => {
                clock.period = clock.period.checked_mul(ticks / divisor(clock.period, ticks))?;
            }
        }
    }
    if let Some(constant) = resets {
        clock.horizon = clock.horizon.max(constant.checked_add(clock.memory)?);
    }
    Some(clock)
}

/// The greatest that two positive numbers share.
fn divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { divisor(b, a % b) }
}
