//! Asks the questions in order, and words the answers.

use tickwire_vm::value::escape::Literal;

use crate::Input;
use crate::logic::Logic;
use crate::movement::columns::CELL;
use crate::movement::{Kind, Link, MOST_COLUMNS};
use crate::page::Picture;
use crate::play::optimist::{Goal, Run};
use crate::play::search::Stage;
use crate::play::steps::Leg;
use crate::play::{Game, State, traps};
use crate::player::Engine;
use crate::report::{Exit, Report, Step, Thing, Trap, Verdict};
use crate::scene::{Entity, Verb};
use crate::space::Point;

impl Game<'_> {
    /// `opening` is a map that the level asks for by itself.
    pub fn report(&self, start: &State, input: &Input, opening: Option<String>) -> Report {
        let mut report =
            Report { assumptions: self.scene.player.assumptions(), ..Report::default() };
        let mut runs = vec![];
        self.attempt(start, &self.standing(self.graph.start), Goal::default(), |run| {
            runs.push(run)
        });
        report.unreachable = self.unreachable(start, &runs);
        report.picture = Picture::new(self.graph, runs.iter().flat_map(|run| &run.flood.order));

        let mut plays = vec![];
        for exit in self.scene.entities.iter().filter(|it| it.is("trigger_changelevel")) {
            let map = exit.text("map").to_owned();
            if report.exits.iter().any(|old| old.map == map) {
                continue;
            }
            let goal = Goal { maps: std::slice::from_ref(&map), nodes: &[] };
            let play = if opening.as_ref() == Some(&map) {
                Some((vec![], vec![]))
            } else {
                let is_hopeful = runs.iter().any(|run| run.exits.contains(&map));
                is_hopeful.then(|| self.find_play(start, goal)).flatten().and_then(|stages| {
                    let legs = self.legs(&stages);
                    self.has_given_up.set(self.has_given_up.get() || legs.is_none());
                    Some((stages, legs?))
                })
            };
            report.exits.push(Exit {
                reached: play.is_some(),
                at: exit.bounds().centre().rounded(),
                map: map.clone(),
            });
            plays.extend(play.map(|play| (map, play)));
        }
        let back = if input.exit.is_some() { vec![] } else { ways_back(input, &report.exits) };
        let counts = |map: &&String| {
            input.exit.map_or(!back.contains(map), |it| it.eq_ignore_ascii_case(map))
        };
        let maps =
            Vec::from_iter(report.exits.iter().map(|exit| &exit.map).filter(counts).cloned());
        report.assumptions.extend(back.iter().map(|map| {
            format!("the exit to {map} leads back, since its name comes before this map's; `--exit` chooses one")
        }));
        plays.retain(|play| maps.contains(&play.0));
        match plays.into_iter().min_by_key(|play| play.1.1.len()) {
            Some((map, (stages, legs))) => {
                report.verdict = Verdict::Finishable;
                report.script = self.script(start, &legs, &map);
                self.describe_play(&mut report, &stages, &legs, &maps);
            }
            None => {
                if report.exits.iter().any(|exit| exit.reached && back.contains(&exit.map)) {
                    report.reasons.push("which exit leads on; `--exit` says so".into());
                }
                self.explain(&mut report, &runs, &maps);
                if !self.graph.is_complete {
                    report
                        .reasons
                        .push(format!("the rest of a map too large for {MOST_COLUMNS} columns"));
                }
                if report.reasons.is_empty() {
                    report.verdict = Verdict::Unfinishable;
                }
            }
        }
        report
    }

    fn unreachable(&self, start: &State, runs: &[Run]) -> Vec<Thing> {
        let mut is_reached = vec![false; self.scene.entities.len()];
        for run in runs {
            for action in run.flood.actions() {
                is_reached[self.scene.actions[action].entity] = true;
            }
        }
        let kinds = [
            ("trigger_secret", "secret"),
            ("item_* weapon_* ammo_*", "item"),
            ("func_button func_rot_button momentary_rot_button", "button"),
        ];
        let things = self.scene.entities.iter().enumerate().filter_map(|(index, entity)| {
            let kind = kinds.into_iter().find(|kind| entity.is(kind.0))?.1;
            let has_moved = |run: &Run| {
                entity.body.is_some_and(|body| run.flood.poses[body] != start.poses[body])
            };
            let is_fired = |run: &Run| {
                has_moved(run) || run.state.play.marks[index] != start.play.marks[index]
            };
            let has_action = self.scene.actions.iter().any(|action| action.entity == index);
            (has_action && !is_reached[index] && !runs.iter().any(is_fired)).then(|| {
                let (text, at) = (entity.label(), entity.bounds().centre().rounded());
                Thing { kind, text, entity: entity.handle.id(), at }
            })
        });
        things.collect()
    }

    pub(crate) fn deed(&self, action: usize) -> String {
        let entity: &Entity = self.scene.subject(action);
        let verb = match self.scene.actions[action].verb {
            Verb::Shoot if entity.is("monster_*") => "kill",
            Verb::Shoot if entity.is("func_breakable func_pushable") => "break",
            Verb::Shoot => "shoot",
            Verb::Alert => "alert",
            Verb::Touch if entity.is("item_* weapon_* trigger_changelevel") => "take",
            Verb::Touch if entity.is("func_door*") => "open",
            Verb::Touch | Verb::Press if entity.is("*button") => "press",
            Verb::Touch => "touch",
            Verb::Press => "use",
        };
        let lock = entity.lock(self.scene.player.engine).map(|key| format!(" with the {key}"));
        format!("{verb} the {}{}", entity.label(), lock.unwrap_or_default())
    }

    /// Where a link starts, or else what it leads to.
    pub(crate) fn start_of(&self, link: &Link) -> Point {
        let place = |end: Option<u32>| end.map(|place| self.graph.space.point(place));
        let subject =
            self.graph.is_action(link.to as usize).then(|| self.scene.subject(link.to as usize));
        // A step that is taken in the air is best found by its entity.
        let known = place(link.ends[0]).or(subject.map(|it| it.bounds().centre()));
        match self.graph.nodes[link.from as usize].kind {
            Kind::Arrival(at) | Kind::Pushed(_, at) => known.unwrap_or(at),
            _ => known.or(place(link.ends[1])).unwrap_or_default(),
        }
        .rounded()
    }

    fn describe_play(&self, report: &mut Report, stages: &[Stage], legs: &[Leg], maps: &[String]) {
        for leg in legs {
            let entity = self.scene.subject(leg.action());
            let mut at = leg.path.last().map(|link| self.start_of(link)).unwrap_or_default();
            if entity.is("trigger_*") && self.scene.actions[leg.action()].verb == Verb::Touch {
                // It may be touched in a jump.
                at = entity.bounds().met_by(self.scene.player.size).nearest(at).rounded();
            }
            let (text, classname) = (self.deed(leg.action()), entity.class.clone());
            report.steps.push(Step { text, entity: entity.handle.id(), classname, at });
        }
        report.picture.add_route(self.graph, legs);
        // By stage, the steps that come before it.
        let mut taken = vec![0];
        for stage in stages {
            let mut done = taken[taken.len() - 1];
            for link in &stage.turn {
                done += legs[done..]
                    .iter()
                    .position(|leg| leg.action() == link.to as usize)
                    .map_or(0, |it| it + 1);
            }
            taken.push(done);
        }
        for trap in self.find_traps(stages, maps) {
            report.picture.add_trap(&trap.regions, self.graph.is_action(trap.link.to as usize));
            report.traps.push(self.describe_trap(&trap, &taken));
        }
    }

    fn describe_trap(&self, trap: &traps::Trap, taken: &[usize]) -> Trap {
        let (link, from) = (&trap.link, self.start_of(&trap.link));
        let at = link.ends[1].map_or(from, |place| self.graph.space.point(place).rounded());
        let mut message = if self.graph.is_action(link.to as usize) {
            let cost = if trap.spends_key {
                "uses up a key that is needed elsewhere"
            } else {
                "leaves no way to an exit"
            };
            format!("to {}, at {at}, {cost}", self.deed(link.to as usize))
        } else {
            let early = trap
                .safe_from
                .map(|stage| format!(" before step {}", taken[stage]))
                .unwrap_or_default();
            format!("a player who goes from {from} to {at}{early} is stuck")
        };
        if trap.can_die {
            message += ", but can die";
        }
        Trap {
            message,
            at,
            after_steps: taken[trap.stage],
            area: trap.area as f64 * CELL * CELL,
            can_die: trap.can_die,
        }
    }

    /// Plays the steps once more, for the ticks between them.
    fn script(&self, start: &State, legs: &[Leg], map: &str) -> Option<Vec<String>> {
        let (mut play, mut exit) = (start.play.clone(), legs.is_empty().then(|| map.to_owned()));
        let tick = |ticks: i64| (ticks > 0).then(|| format!("tick {ticks}"));
        let mut commands = Vec::from_iter(tick(Logic::now(&play)));
        for turn in legs.split_inclusive(|leg| !leg.is_hurried) {
            let effect = self.logic.act(&mut play, &Vec::from_iter(turn.iter().map(Leg::action)));
            for (action, ticks) in effect.done {
                commands.push(format!("do {}", self.logic.command(action)));
                commands.extend(tick(ticks as i64));
            }
            exit = exit.or(effect.exit);
        }
        commands.push(format!("expect next_map == {}", Literal(map.as_bytes())));
        (exit? == map).then_some(commands)
    }
}

/// A Half-Life map has an exit to the one before it, and only their names tell which that is.
fn ways_back(input: &Input, exits: &[Exit]) -> Vec<String> {
    let is_earlier = |map: &&String| map.to_lowercase() < input.name.to_lowercase();
    let back = Vec::from_iter(exits.iter().map(|exit| &exit.map).filter(is_earlier).cloned());
    if input.engine == Engine::GoldSrc && back.len() < exits.len() { back } else { vec![] }
}
