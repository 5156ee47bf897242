//! The order of the columns in a diagram, on which its size depends.

use std::collections::BTreeSet;

use super::columns::Column;
use super::model::{Event, Model};

/// A column that so many entities use comes first, such as where the player is.
const CROWD: usize = 5;

impl Model<'_, '_> {
    /// The placed entities that change most of what the others' actions depend on, such as who walks.
    pub fn leaders(&self) -> Vec<usize> {
        let layout = &self.columns.layout;
        let mut users = vec![BTreeSet::new(); layout.first_spawned];
        let mut written = vec![(BTreeSet::<Column>::new(), false); layout.placed()];
        for (event, knowledge) in &self.events {
            if let Event::Act(position, ..) = *event {
                for &column in knowledge.support.range(..layout.first_spawned) {
                    users[column].insert(position.min(layout.placed()));
                }
            }
            if let Event::Act(position, ..) | Event::Expire(position) = *event
                && let Some((written, acts)) = written.get_mut(position)
            {
                written.extend(knowledge.written.range(..layout.first_spawned));
                *acts |= matches!(event, Event::Act(..));
            }
        }
        let crowd = |&column: &Column| Some(users[column].len()).filter(|&count| count >= CROWD);
        let most = |(written, acts): &(BTreeSet<Column>, bool)| {
            written.iter().filter_map(crowd).reduce(|a, b| a + b).filter(|_| *acts)
        };
        let scores = Vec::from_iter(written.iter().map(most));
        let best = scores.iter().flatten().max().copied();
        (0..scores.len()).filter(|&position| best.is_some() && scores[position] == best).collect()
    }

    /// The entities stay in the order written. A flag goes beside those that use it.
    pub fn order(&self) -> Vec<Column> {
        let layout = &self.columns.layout;
        let mut users = vec![BTreeSet::new(); layout.first_spawned];
        for (event, knowledge) in &self.events {
            if let Event::Act(position, ..) | Event::Expire(position) | Event::Test(position) =
                *event
            {
                for &column in knowledge.support.range(..layout.first_spawned) {
                    users[column].insert(position.min(layout.placed()));
                }
            }
        }
        let mut order = Vec::from_iter(0..layout.first_spawned);
        order.sort_by_cached_key(|&column| {
            let (users, owner) = (&users[column], layout.locate(column).map_or(0, |it| it.0));
            let others = Vec::from_iter(users.range(1..));
            match others.get(others.len() / 2) {
                _ if users.len() >= CROWD => (0, usize::MAX - users.len()),
                Some(&&user) if owner == 0 => (1, user),
                _ => (1, owner),
            }
        });
        order
    }
}
