//! Guesses which timers to join, when the diagrams lead where no real timing does.
//!
//! A zone of many timers is costly, so the fewest come first. A wrong guess costs only time.

use std::collections::BTreeSet;

use super::Halt;
use super::columns::Column;
use super::diagram::Set;
use super::model::{Event, Model};
use super::play::{Input, Play};
use super::space::Space;

impl Space<'_, '_, '_> {
    /// Lists of parts, for a play from which the hunt could not go on down some ranks.
    pub fn suspects(
        &mut self,
        play: &Play,
        ranks: &[Set],
        starts: &[Play],
    ) -> Result<Vec<Vec<usize>>, Halt> {
        let (mut decisive, mut running) = (vec![], vec![]);
        for own in play.timers.chunk_by(|a, b| a.column == b.column) {
            let parts = self.model.columns.parts_in(&play.state, own[0].column);
            if self.is_decisive(play, ranks, own[0].column)? {
                decisive.extend(&parts);
            }
            running.extend(parts);
        }
        let (model, columns) = (&*self.model, &self.model.columns);
        // A plan knows the clockwork's times already, as long as that has agendas of its own.
        let clockwork = BTreeSet::from_iter(model.clockwork(starts).into_iter().flatten());
        let free = |parts: &[usize]| {
            let is_free = |&part: &usize| !clockwork.contains(&columns.shared_agenda(part));
            Vec::from_iter(parts.iter().copied().filter(is_free))
        };
        let with_starters =
            |parts: &[usize]| free(&[parts, &model.starters(play, parts)[..]].concat());
        let is_partner =
            |&part: &usize| decisive.iter().any(|&it| model.are_used_together(it, part));
        let partners = Vec::from_iter(running.iter().copied().filter(is_partner));
        let is_timed = |&part: &usize| {
            part >= columns.layout.placed() || columns.is_used(columns.shared_agenda(part))
        };
        let all = (0..=columns.plan.parts.len()).filter(is_timed).collect();
        let (near, far) = (with_starters(&free(&partners)), with_starters(&free(&running)));
        Ok(vec![free(&decisive), near, decisive, partners, far, running, all])
    }

    /// Whether the rank would change if the next timer of an agenda were the first to end.
    fn is_decisive(&mut self, play: &Play, ranks: &[Set], column: Column) -> Result<bool, Halt> {
        let own = self.model.timers(play).filter(|it| it.0.column == column && !it.1.is_frozen);
        let (left, mut early) = (own.map(|it| it.0.left).min().unwrap_or(1), play.clone());
        for timer in &mut early.timers {
            timer.left += if timer.column == column { 1 - left } else { 1 };
        }
        let ends = match self.model.player().step(&early, Input::Wait(1)) {
            // Another agenda's timers cannot wait.
            Err(Halt::Diverged) => vec![],
            ends => ends?,
        };
        Ok(ends.iter().any(|end| self.rank(ranks, &end.1) != self.rank(ranks, play)))
    }
}

impl Model<'_, '_> {
    /// The parts whose timers start or stop those of some others.
    fn starters(&self, play: &Play, parts: &[usize]) -> Vec<usize> {
        let (columns, mut starters) = (&self.columns, vec![]);
        for (event, knowledge) in &self.events {
            if parts.iter().any(|&part| knowledge.written.contains(&columns.shared_agenda(part))) {
                starters.extend(event.timed_parts(columns, &play.state));
            }
        }
        starters
    }

    /// Whether one event uses what the timers of both parts change.
    fn are_used_together(&self, a: usize, b: usize) -> bool {
        let changes = |part| self.events.get(&Event::Expire(part)).map(|it| &it.written);
        let Some((a, b)) = changes(a).zip(changes(b)) else { return a == b };
        self.events.values().any(|it| !it.support.is_disjoint(a) && !it.support.is_disjoint(b))
    }
}
