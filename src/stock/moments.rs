//! The times that the logic measures from `now`. No game has a clock, but each has delays.

use std::collections::BTreeSet;

use super::logic::{Logic, Run};
use super::{Refusal, refuse};
use crate::flow::{Aspect, Atom, Demand, Place};
use crate::program::{KeyId, PlacedId, Program};
use crate::runtime::World;
use crate::syntax::Span;

/// A key that is given `now`, or the start of the level. Its age is `now` less its value.
#[derive(Clone)]
pub struct Moment {
    pub place: Place,
    /// The start of the level has none.
    pub key: Option<(PlacedId, KeyId)>,
    /// Some code that uses it.
    pub span: Span,
    /// The ages from which the logic may do otherwise than a tick before.
    pub marks: BTreeSet<i64>,
    /// No code tells this age from a greater one.
    pub oldest: i64,
}

impl Moment {
    pub fn is_used_by(&self, logic: &Logic, run: Run) -> bool {
        logic.used(run).any(|cell| cell.0 == self.place)
    }

    /// The tick that it stands for.
    pub fn tick(&self, program: &Program, world: &World) -> i64 {
        let key = self.key.map(|(entity, key)| (world.placed(entity), key));
        let key = key.filter(|key| world.exists(key.0));
        key.map_or(0, |(entity, key)| world.with_key(program, entity, key, |it| it[0] as i64))
    }

    pub fn age(&self, program: &Program, world: &World) -> i64 {
        world.now().saturating_sub(self.tick(program, world))
    }

    pub fn next_mark(&self, age: i64) -> Option<i64> {
        self.marks.range(age.saturating_add(1)..).next().copied()
    }

    /// Gives all ages past the last mark one value.
    pub fn folded(&self, age: i64) -> i64 {
        if self.next_mark(age).is_some() { age } else { self.oldest }
    }
}

pub fn needs_clock(span: Span) -> Refusal {
    let hint = "`now` can be compared with a fixed time, or with a key that was given `now`. \
        For more, use `wait`, `every`, or a state with `for` and `then`";
    refuse(span, "the game has no clock for this use of `now`").hint(hint).into()
}

/// Their marks are a first guess, on each side of the times that they are compared with.
pub fn find(logic: &Logic) -> Result<Vec<Moment>, Refusal> {
    let user = |place| {
        let mut runs = logic.runs.iter().copied();
        runs.find(|&run| logic.used(run).any(|it| it.0 == place)).map(|run| logic.span_of(run))
    };
    let Some(first) = user(Place::Now) else { return Ok(vec![]) };
    let (mut limits, mut horizons) = (vec![], vec![]);
    for &(node, demand) in logic.graph.notes.demands.iter() {
        match demand {
            _ if !logic.matters[node as usize] => {}
            Demand::Memory(ticks) => limits.push((ticks, logic.needed_by([node]))),
            Demand::Horizon(ticks) => horizons.push(ticks),
            Demand::Period(_) => return Err(needs_clock(first)),
        }
    }
    let moment = |place, key, span, times: Vec<i64>| {
        let around = |time: i64| [-1, 0, 1].map(|step| time.saturating_add(step));
        let marks = BTreeSet::from_iter(times.into_iter().flat_map(around));
        Moment { place, key, span, oldest: marks.last().copied().unwrap_or(0), marks }
    };
    let mut all = vec![];
    for (&place, cell) in logic.graph.cells.iter().filter(|it| it.1.values.has(&Atom::Stamp)) {
        let (Place::Of(object, aspect), Some(span)) = (place, user(place)) else { continue };
        let (Some(entity), Aspect::Key(home)) = (logic.placed(object), aspect) else {
            return Err(needs_clock(span));
        };
        let own = limits.iter().filter(|limit| limit.1[cell.node as usize]);
        let times = own.flat_map(|limit| [limit.0, -limit.0]).collect();
        let found = moment(place, Some((entity, logic.key(entity, home))), span, times);
        if cell.is_given_a_number && logic.matters[cell.node as usize] {
            // The age that a fixed time gives it depends on how long the level has run.
            let ticks =
                cell.values.without(&Atom::Stamp).ints().ok_or_else(|| needs_clock(span))?;
            horizons.extend(ticks.into_iter().map(|tick| tick.saturating_add(found.oldest)));
        }
        all.push(found);
    }
    horizons.retain(|&tick| tick >= logic.startup());
    all.extend((!horizons.is_empty()).then(|| moment(Place::Now, None, first, horizons)));
    Ok(all)
}
