//! Why no exit was reached, and whether something that is not modelled could change that.

use std::collections::VecDeque;

use tickwire_vm::sort::SharedSort;

use crate::movement::{Kind, Link};
use crate::play::Game;
use crate::play::flood::Flood;
use crate::play::optimist::Run;
use crate::play::steps::Leg;
use crate::report::{Blocked, Report};
use crate::scene::{Entity, Role};
use crate::space::{Bounds, Point};

/// What these do to a player's movement is not modelled.
const MOVES_OTHERWISE: &str = "func_pushable func_rotating func_pendulum func_conveyor func_tracktrain \
    func_track*change func_platrot func_vehicle func_guntarget trigger_gravity trigger_ladder \
    item_longjump misc_teleporttrain monster_barnacle";
/// These end a game without a change of level.
const ENDINGS: &str = "monster_oldone trigger_endsection game_end player_loadsaved";
/// How near to the player such a thing must be to count.
const NEAR: f64 = 256.0;

impl Game<'_> {
    pub(crate) fn explain(&self, report: &mut Report, runs: &[Run], maps: &[String]) {
        let (scene, Some(run)) = (self.scene, runs.first()) else { return };
        let is_exit = |it: &&Entity| {
            it.is("trigger_changelevel") && maps.iter().any(|map| map == it.text("map"))
        };
        let exits = Vec::from_iter(scene.entities.iter().filter(is_exit));
        report.obstacles.extend(exits.iter().map(|exit| exit.placed));
        for link in self
            .graph
            .links
            .iter()
            .filter(|it| run.flood.has(it.from as usize) && !run.flood.has(it.to as usize))
        {
            let bodies = self.graph.space.guards.unmet(link.guard, &run.flood.poses);
            report.obstacles.extend(bodies.map(|body| scene.entity_of(body).placed));
        }
        report.obstacles.shared_sort();
        report.obstacles.dedup();
        self.doubt(report, runs);

        let is_hopeful = runs.iter().any(|run| run.exits.iter().any(|map| maps.contains(map)));
        let (nearest, message) = if let Some(link) = self.first_obstacle(&run.flood, &exits) {
            let bodies = self.graph.space.guards.unmet(link.guard, &run.flood.poses);
            let names = String::from_iter(
                bodies.take(1).map(|body| self.obstacle(scene.entity_of(body), &run.flood)),
            );
            let at = self.start_of(&link);
            self.draw_way(report, &run.flood, link);
            (at, format!("the way ends at {at}, at {names}"))
        } else if let Some((place, exit)) = exits
            .iter()
            .filter_map(|&it| Some((self.nearest(&run.flood, it.bounds())?, it)))
            .min_by(|a, b| a.0.1.total_cmp(&b.0.1))
        {
            let at = self.graph.space.point(place.0).rounded();
            let from = self.graph.space.places[place.0 as usize].region.unwrap_or_default();
            self.draw_way(
                report,
                &run.flood,
                Link {
                    from,
                    to: from,
                    guard: crate::movement::guards::ALWAYS,
                    ends: [Some(place.0); 2],
                },
            );
            let why = if is_hopeful {
                "the player can get to each thing that it takes, but not to all in one play".into()
            } else if place.1 < 64.0 {
                "nothing that the player can do there sets it off".into()
            } else {
                format!("no walk, jump or ride covers the last {} units", place.1.round())
            };
            (at, format!("the nearest place to the {} is {at}; {why}", exit.label()))
        } else {
            let why = if exits.is_empty() {
                "the map has no exit"
            } else {
                "there is no room or no floor at the start"
            };
            (scene.start().unwrap_or_default().rounded(), why.into())
        };
        report.blocked = Some(Blocked { message, nearest });
    }

    fn draw_way(&self, report: &mut Report, flood: &Flood, last: Link) {
        let path =
            [flood.path(last.from as usize), vec![Link { ends: [last.ends[0], None], ..last }]]
                .concat();
        report
            .picture
            .add_route(self.graph, &[Leg { path, open: flood.order.clone(), is_hurried: false }]);
    }

    /// The first link that cannot be followed, on the way to an exit that has the fewest such.
    fn first_obstacle(&self, flood: &Flood, exits: &[&Entity]) -> Option<Link> {
        let is_exit =
            |&action: &usize| exits.iter().any(|it| it.placed == self.scene.subject(action).placed);
        let mut queue =
            VecDeque::from_iter((0..self.scene.actions.len()).filter(is_exit).map(|it| (it, None)));
        let mut is_seen = vec![false; self.graph.nodes.len()];
        while let Some((node, last)) = queue.pop_front() {
            if flood.has(node) {
                return last;
            }
            if !std::mem::replace(&mut is_seen[node], true) {
                for link in
                    self.graph.incoming[node].iter().map(|&link| self.graph.links[link as usize])
                {
                    if self.graph.space.guards.holds(link.guard, &flood.poses) {
                        queue.push_front((link.from as usize, Some(link)));
                    } else {
                        queue.push_back((link.from as usize, Some(link)));
                    }
                }
            }
        }
        None
    }

    /// Names a mover, and what it waits for.
    fn obstacle(&self, mover: &Entity, flood: &Flood) -> String {
        let entities = self.scene.entities.iter();
        let key = mover.lock(self.scene.player.engine);
        let is_cause = |it: &&Entity| match key {
            Some(key) => it.label() == key,
            None => it.targets().any(|name| name == mover.name()),
        };
        let state = |cause: &Entity| {
            let mut actions = (0..self.scene.actions.len())
                .filter(|&it| self.scene.subject(it).placed == cause.placed)
                .peekable();
            let is_out_of_reach = cause.name().is_empty()
                && actions.peek().is_some()
                && !actions.any(|it| flood.has(it));
            let at = cause.bounds().centre();
            format!(
                "the {} at {at}{}",
                cause.label(),
                if is_out_of_reach { ", out of reach" } else { "" }
            )
        };
        let causes = Vec::from_iter(entities.filter(is_cause).take(3).map(state));
        let why = match key {
            _ if !causes.is_empty() => format!(", which waits for {}", causes.join(" or ")),
            Some(key) => format!(", which needs a {key} that the map lacks"),
            None if mover.name().is_empty() => String::new(),
            None => ", which no target names".into(),
        };
        format!("the {}{why}", mover.label())
    }

    /// The reached place that is nearest to a box, and its distance.
    fn nearest(&self, flood: &Flood, to: Bounds) -> Option<(u32, f64)> {
        let regions = flood.order.iter().map(|&node| &self.graph.nodes[node]);
        let places =
            regions.filter(|it| matches!(it.kind, Kind::Region(_))).flat_map(|it| &it.places);
        let distance = |&place: &u32| {
            let (top, low) =
                (self.graph.space.point(place), self.graph.space.places[place as usize].low);
            let at: Point = top.at_height(to.centre().z().max(low).min(top.z()));
            (place, to.distance(at))
        };
        places.map(distance).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn doubt(&self, report: &mut Report, runs: &[Run]) {
        let scene = self.scene;
        let is_near = |it: &Entity| {
            self.nearest(&runs[0].flood, it.bounds()).is_some_and(|near| near.1 < NEAR)
        };
        for entity in &scene.entities {
            let role = entity.body.map(|body| scene.bodies[body].role);
            let is_foreign =
                entity.is_foreign && entity.model.is_some() && role != Some(Role::Solid);
            let is_switched =
                entity.is("trigger_push") && role.is_none() && !entity.name().is_empty();
            if entity.is(ENDINGS) {
                report.reasons.push(format!("the {} may end the game", entity.label()));
            } else if (is_foreign || is_switched || entity.is(MOVES_OTHERWISE)) && is_near(entity) {
                let at = entity.bounds().centre();
                report
                    .reasons
                    .push(format!("how the {} at {at} moves, or moves the player", entity.label()));
            } else if entity.is("monstermaker squadmaker scripted_* aiscripted_* env_explosion") {
                report
                    .doubts
                    .push((entity.placed, format!("what comes of the {}", entity.label())));
            } else if entity.is("monster_*")
                && entity.sends
                && scene.player.engine != crate::Engine::Quake
            {
                report.doubts.push((entity.placed, format!("where the {} goes", entity.label())));
            }
        }
        for (entity, action) in &scene.untried {
            let entity = &scene.entities[*entity];
            report
                .doubts
                .push((entity.placed, format!("the action `{action}` of the {}", entity.label())));
        }
        let mut toggles = runs[0].toggles.clone();
        toggles.shared_sort();
        toggles.dedup();
        for entity in toggles.into_iter().map(|action| scene.subject(action)) {
            report.doubts.push((
                entity.placed,
                format!("each order in which to switch the {}", entity.label()),
            ));
        }
        if let Some(body) = self.stray.get() {
            report.reasons.push(format!(
                "some of the places that the {} goes to",
                scene.entity_of(body).label()
            ));
        }
        if self.has_given_up.get() {
            report.reasons.push("each order of the steps, since there are too many".into());
        }
        if runs[0].flood.order.iter().all(|&node| self.graph.nodes[node].places.is_empty()) {
            report.reasons.push("a start with no room or no floor".into());
        }
    }
}
