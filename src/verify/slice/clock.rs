//! How much of `now` a snapshot must keep.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Relevance;
use crate::flow::{Aspect, Atom, Demand, Place};
use crate::runtime::snapshot::Clock;

/// Each costs a search of sets a timer.
const MOST_MARKS: usize = 8;

/// By moment: the ages, in order, between which no code can tell one from another.
pub type MarksByMoment = FxHashMap<Place, Vec<i64>>;

impl Relevance<'_> {
    pub(super) fn clock(&self, may_reenter: bool) -> (Clock, MarksByMoment) {
        let mut resets = vec![];
        for (&place, cell) in &self.graph.cells {
            if let Place::Of(object, Aspect::Key(_)) = place
                && cell.values.has(&Atom::Stamp)
                && self.matters[cell.node as usize]
                && (cell.is_given_a_number || may_reenter || self.code.placed(object).is_none())
            {
                let constants = cell.values.without(&Atom::Stamp).ints();
                resets.push(constants.map_or(i64::MAX, |all| all.into_iter().max().unwrap_or(0)));
            }
        }
        let demands =
            self.graph.notes.demands.iter().filter(|demand| self.matters[demand.0 as usize]);
        let reset = resets.into_iter().max();
        let bounded = clock(demands.map(|demand| demand.1), reset);
        let Some(clock) = bounded.filter(|_| !self.matters(Place::ExactTime)) else {
            return (Clock::EXACT, MarksByMoment::default());
        };
        let mut marks = self.marks();
        // The age that a constant gives a moment depends on the very tick.
        if let Some(mut ticks) = marks.remove(&Place::Now)
            && reset.is_none_or(|constant| constant + clock.memory <= 0)
        {
            ticks.retain(|tick| (1..clock.horizon).contains(tick));
            ticks.push(clock.horizon);
            marks.insert(Place::Now, ticks);
        }
        (clock, marks)
    }

    fn marks(&self) -> MarksByMoment {
        let mut all = FxHashMap::<Place, Option<BTreeSet<i64>>>::default();
        for marks in self.graph.notes.marks.iter().filter(|it| self.matters[it.user as usize]) {
            let known = all.entry(marks.moment).or_insert(Some(BTreeSet::new()));
            match (known.as_mut(), &marks.ages) {
                (Some(known), Some(ages)) => known.extend(ages),
                _ => *known = None,
            }
        }
        let few = |(moment, ages): (Place, Option<BTreeSet<i64>>)| {
            Some((moment, Vec::from_iter(ages.filter(|ages| ages.len() <= MOST_MARKS)?)))
        };
        all.into_iter().filter_map(few).collect()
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
