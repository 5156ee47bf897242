//! Real wins from one state, whatever its timers have left, which then serve for all states like it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Halt;
use super::clockwork::Moment;
use super::columns::{Column, Content, value_in};
use super::diagram::{Relation, Set, Value};
use super::hunt::{Hunt, Timing};
use super::play::{Input, Move, Play, Player};
use super::space::Space;
use super::zone::Zone;
use crate::runtime::TimerKind;

/// A state whose fires may have been sent in more orders than this gets no plans.
const MOST_ORDERS: usize = 120;
/// How hard a win is looked for, one try after another.
pub const TRIES: [(Timing, usize); 3] =
    [(Timing::Prompt, 3000), (Timing::Aimed, 4000), (Timing::Aimed, 30_000)];

/// The orders in which some fires may have been sent. Those of one agenda are in order already.
fn orders(fires: &[(usize, Column)]) -> Vec<Vec<usize>> {
    let mut all = vec![];
    for (at, &(timer, column)) in fires.iter().enumerate() {
        if (at == 0 || fires[at - 1].1 != column) && all.len() <= MOST_ORDERS {
            let rest = orders(&[&fires[..at], &fires[at + 1..]].concat());
            all.extend(rest.into_iter().map(|rest| [vec![timer], rest].concat()));
        }
    }
    if fires.is_empty() { vec![vec![]] } else { all }
}

impl Space<'_, '_, '_> {
    /// Plans that lead from a state at the moment to `sure`, each as a relation. Whatever the other
    /// timers have left, one of them works. Otherwise it gives a play for which none was found.
    pub fn plans(
        &mut self,
        state: &[Value],
        moment: &Moment,
        ranks: &[Set],
        sure: Set,
    ) -> Result<Result<BTreeSet<Relation>, Play>, Halt> {
        let (mut play, times) = self.at_moment(state, moment);
        let fires =
            self.model.timers(&play).enumerate().filter(|(_, it)| it.1.kind == TimerKind::Fire);
        let fires = Vec::from_iter(fires.map(|(index, (timer, _))| (index, timer.column)));
        let mut ages = Vec::from_iter(fires.iter().map(|&(index, _)| play.timers[index].age));
        ages.sort_unstable();
        let (orders, mut plans) = (orders(&fires), BTreeSet::new());
        for order in &orders {
            for (&timer, &age) in order.iter().zip(&ages) {
                play.timers[timer].age = age;
            }
            let mut uncovered = vec![times.clone()];
            while let Some(point) = uncovered.last().map(Zone::middle) {
                for (timer, &left) in play.timers.iter_mut().zip(&point[1..]) {
                    timer.left = left;
                }
                let moves = if orders.len() > MOST_ORDERS {
                    None
                } else {
                    self.win(&play, ranks, sure, &TRIES)?
                };
                let Some(moves) = moves else { return Ok(Err(play)) };
                let (plan, zone) = self.generalise(&play, &moves, times.clone())?;
                plans.insert(plan);
                self.model
                    .effort
                    .spend((uncovered.len() * point.len() * point.len()) as u64 / 4)?;
                uncovered = uncovered.iter().flat_map(|it| it.minus(&zone)).collect();
            }
        }
        Ok(Ok(plans))
    }

    pub fn win(
        &mut self,
        play: &Play,
        ranks: &[Set],
        end: Set,
        tries: &[(Timing, usize)],
    ) -> Result<Option<Vec<Move>>, Halt> {
        for (seed, &(timing, patience)) in (0..).zip(tries) {
            let hunt = Hunt { ranks, end, timing, patience, seed };
            let trail = self.hunt(hunt, std::slice::from_ref(play))?;
            if let Some(trail) = trail.filter(|trail| trail.is_found) {
                return Ok(Some(trail.moves));
            }
        }
        Ok(None)
    }

    /// What some moves do to the columns that they use, and for which `times` of the first timers.
    ///
    /// Each later time is a constant away from the end of one of those timers, its *anchor*, or from
    /// the start. The moves do the same as long as the timers end in the same order.
    fn generalise(
        &mut self,
        start: &Play,
        moves: &[Move],
        mut times: Zone,
    ) -> Result<(Relation, Zone), Halt> {
        let point =
            Vec::from_iter([0].into_iter().chain(start.timers.iter().map(|timer| timer.left)));
        // That `a` is at most so much later than here, compared with `b`.
        let mut bounds: Vec<(usize, usize, i64)> = vec![];
        let mut anchors = FxHashMap::from_iter(start.timers.iter().map(|timer| timer.age).zip(1..));
        let (mut play, mut now) = (start.clone(), 0);
        let mut player = Player { model: self.model, used: Some(BTreeSet::new()) };
        for next in moves {
            let timers =
                Vec::from_iter(player.model.timers(&play).map(|(it, timer)| (it, timer.is_frozen)));
            if let Input::Wait(ticks) = next.input {
                let running = || timers.iter().filter(|timer| !timer.1).map(|timer| timer.0);
                if !player.is_busy(&play)? {
                    now =
                        running().find(|it| it.left == ticks).map_or(now, |due| anchors[&due.age]);
                }
                for timer in running() {
                    let (anchor, left) = (anchors[&timer.age], timer.left - ticks);
                    bounds.push((now, anchor, (left - 1).max(0)));
                    bounds.extend((left == 0).then_some((anchor, now, 0)));
                }
            }
            let ends = player.step(&play, next.input)?;
            play = ends.into_iter().find(|end| end.0.draws == next.draws).ok_or(Halt::Diverged)?.1;
            for (running, timer) in player.model.timers(&play) {
                let anchor = anchors.entry(running.age).or_insert(now);
                // What a frozen timer has left must not vary, so its anchor is then the start.
                match timers.iter().find(|it| it.0.age == running.age).map(|it| it.1) {
                    None if timer.is_frozen => *anchor = 0,
                    Some(was_frozen) if was_frozen != timer.is_frozen => {
                        let (before, after) = if was_frozen { (0, now) } else { (now, 0) };
                        bounds.extend([(*anchor, before, 0), (before, *anchor, 0)]);
                        *anchor = after;
                    }
                    None | Some(_) => {}
                }
            }
        }
        let mut used = player.used.unwrap_or_default();
        for (a, b, most) in bounds {
            times = times.within(a, b, point[a] - point[b] + most).ok_or(Halt::Diverged)?;
        }
        used.extend(self.model.columns.holding(Content::Agenda));
        let values =
            |play: &Play| Vec::from_iter(used.iter().map(|&it| (it, value_in(&play.state, it))));
        Ok((self.cube(&values(start), &values(&play)), times))
    }
}
