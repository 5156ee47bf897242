//! Shows that the goal can really be reached from every state, with the timers as the opponent.
//!
//! A state is *sure* if the goal can be reached from it whatever its timers have left. It is so if an
//! action leads to a sure state, or if the player cannot wait for ever without coming to one.

use std::collections::BTreeSet;

use super::Halt;
use super::diagram::{Relation, Set};
use super::play::Play;
use super::space::{Space, Step, Steps};

const ANYHOW: Relation = Relation::IDENTITY;

/// A play that may be no real one, and from which no win was found.
pub struct Doubt {
    pub play: Play,
    pub sure: Set,
}

impl Space<'_, '_, '_> {
    /// The first of the ranks has the goal, and the last has every state.
    pub fn doubt(
        &mut self,
        steps: &Steps,
        ranks: &[Set],
        starts: &[Play],
    ) -> Result<Option<Doubt>, Halt> {
        let (mut sure, all, tick) = (ranks[0], ranks[ranks.len() - 1], &steps.tick);
        self.learn_tests(all)?;
        let moment = self.model.moment(self.model.clockwork(starts), starts)?;
        let at_moment = self.cube(&moment.values(), &[]);
        let is_always =
            moment.columns.iter().all(|&column| self.model.columns.values(column).len() == 1);
        let open = self.diagrams.difference(all, sure);
        // A state that time could not leave would seem sure.
        let moving = self.before(tick, all, ANYHOW);
        let is_still = !self.diagrams.difference(open, moving).is_empty();
        self.check()?;
        if is_still {
            return Err(Halt::Diverged);
        }
        self.check_clockwork(&moment, open, starts)?;
        let (mut endless, fair) = self.endless(tick, open)?;
        // The states that are sure at the moment, and the plans that show it.
        let (mut won, mut plans) = (Set::EMPTY, Vec::<BTreeSet<Relation>>::new());
        loop {
            sure = self.by_actions(steps, sure)?;
            endless = self.diagrams.difference(endless, sure);
            let moments = self.diagrams.image(endless, at_moment);
            let moments = self.diagrams.difference(moments, won);
            endless = self.cycles(tick, endless, &fair, moments)?;
            let unsure = self.diagrams.difference(all, sure);
            let lost =
                self.closure(endless, unsure, |space, set| space.before(tick, set, ANYHOW))?;
            let new = self.diagrams.difference(unsure, lost);
            sure = self.diagrams.union(sure, new);
            self.check()?;
            if endless.is_empty() {
                return Ok(None);
            } else if !new.is_empty() {
                continue;
            }
            let moments = self.diagrams.intersection(moments, endless);
            let mut gained = Set::EMPTY;
            for plans in &plans {
                let more = self.won_by(plans, moments, sure);
                gained = self.diagrams.union(gained, more);
            }
            if gained.is_empty() {
                let rank =
                    ranks.partition_point(|&it| self.diagrams.intersection(it, moments).is_empty());
                let nearest = self.diagrams.intersection(ranks[rank.min(ranks.len() - 1)], moments);
                self.check()?;
                let state = self.first(nearest).ok_or(Halt::Diverged)?;
                match self.plans(&state, &moment, ranks, sure)? {
                    Ok(found) => {
                        gained = self.won_by(&found, moments, sure);
                        plans.push(found);
                    }
                    Err(play) => return Ok(Some(Doubt { play, sure })),
                }
                self.check()?;
                if gained.is_empty() {
                    return Err(Halt::Diverged);
                }
            }
            won = self.diagrams.union(won, gained);
            if is_always {
                sure = self.diagrams.union(sure, gained);
            }
        }
    }

    fn won_by(&mut self, plans: &BTreeSet<Relation>, from: Set, sure: Set) -> Set {
        plans.iter().fold(from, |from, &plan| self.diagrams.preimage(from, plan, sure))
    }

    /// All within a set that some steps lead to.
    fn closure(
        &mut self,
        mut all: Set,
        within: Set,
        next: impl Fn(&mut Self, Set) -> Set,
    ) -> Result<Set, Halt> {
        let (mut new, mut rest) = (all, self.diagrams.difference(within, all));
        while !new.is_empty() && !rest.is_empty() {
            let found = next(self, new);
            new = self.diagrams.intersection(found, rest);
            (all, rest) = (self.diagrams.union(all, new), self.diagrams.difference(rest, new));
            self.check()?;
        }
        Ok(all)
    }

    /// The states that a player who waits for ever may be in again and again. No timer runs for
    /// ever, so each agenda keeps being stirred, or stops. It gives the ticks in which that is so,
    /// for each agenda that still runs in those states.
    fn endless(&mut self, tick: &Step, mut set: Set) -> Result<(Set, Vec<Relation>), Halt> {
        let mut fair = vec![];
        for column in self.agendas() {
            let runs =
                self.filter(column, |model, it| model.columns.agenda(column, it).is_running());
            let filter = self.filter(column, |model, value| {
                let agenda = model.columns.agenda(column, value);
                agenda.is_stirred || !agenda.is_running()
            });
            // When a gap is closed, another entity's agenda may come to this column.
            let columns = &self.model.columns;
            let own = columns.layout.locate(column).map_or(0, |(position, _)| position);
            let mut ways =
                Vec::from_iter((columns.layout.placed()..=own).map(|it| self.gap_at(it)));
            ways.push(filter);
            fair.push((runs, self.diagrams.any(&ways)));
        }
        fair.push((ANYHOW, ANYHOW));
        loop {
            let before = set;
            for &(runs, filter) in &fair {
                if self.diagrams.outside(set, runs) != set {
                    let next = self.after(tick, set, filter);
                    let next = self.diagrams.intersection(next, set);
                    set = self.closure(next, set, |space, set| space.after(tick, set, ANYHOW))?;
                }
            }
            if set == before {
                fair.retain(|&(runs, _)| runs != ANYHOW && self.diagrams.outside(set, runs) != set);
                return Ok((set, fair.into_iter().map(|(_, filter)| filter).collect()));
            }
        }
    }

    /// Those from which such a player may stay in a set for ever, and keep passing through `marked`.
    fn cycles(
        &mut self,
        tick: &Step,
        mut set: Set,
        fair: &[Relation],
        marked: Set,
    ) -> Result<Set, Halt> {
        loop {
            let before = set;
            for (filter, from) in
                fair.iter().map(|&filter| (filter, before)).chain([(ANYHOW, marked)])
            {
                let next = self.before(tick, set, filter);
                let next =
                    [from, set].into_iter().fold(next, |a, b| self.diagrams.intersection(a, b));
                set = self.closure(next, set, |space, set| space.before(tick, set, ANYHOW))?;
            }
            if set == before {
                return Ok(set);
            }
        }
    }
}
