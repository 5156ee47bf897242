//! Plays a path of the search on the whole level, with nothing left out, and writes it as commands.

use super::chooser::{ChoicePath, Chooser, Question};
use super::commands::{action, call, literal};
use super::keys::{Keys, is_same};
use super::property::condition_text;
use super::report::Step;
use super::rules::{Move, MoveResult};
use super::runner::Runner;
use super::search::{FaultSite, fault_site};
use crate::digraph::Node;
use crate::runtime::snapshot::cell;
use crate::runtime::{Event, EventKind, Handle, World};
use crate::value::Value;

pub struct Replay<'r, 'a> {
    pub runner: &'r mut Runner<'a>,
    pub world: World,
    /// The same, just after the load.
    pub start: World,
    pub steps: Vec<Step>,
    /// Those of the load, and those of the last step.
    pub load_faults: Vec<Event>,
    pub faults: Vec<Event>,
    /// The ticks of the last step, if more can be added to it.
    ticks: Option<u64>,
}

/// Picks one outcome of a step.
type Wanted<'w> = dyn Fn(Option<&[u64]>, &Chooser) -> bool + 'w;

/// Each of these gives `None` if the whole level does not do as the search did.
impl<'r, 'a> Replay<'r, 'a> {
    pub fn along(runner: &'r mut Runner<'a>, keys: &Keys, path: &[Node]) -> Option<Self> {
        let leads_to = |state: Node| {
            move |key: Option<&[u64]>, _: &Chooser| {
                key.is_some_and(|key| is_same(key, keys.get(state as usize)))
            }
        };
        let mut replay = Self::load(runner, &leads_to(*path.first()?))?;
        path[1..].iter().try_for_each(|&state| replay.step(&leads_to(state)))?;
        Some(replay)
    }

    /// Up to and with the step in which the search met a fault, if it was a step's.
    pub fn to_fault(
        runner: &'r mut Runner<'a>,
        keys: &Keys,
        path: &[Node],
        site: &FaultSite,
    ) -> Option<Self> {
        let is_it = |faults: &[Event]| faults.iter().any(|event| fault_site(event) == *site);
        if path.is_empty() {
            return Self::load(runner, &|_, chooser| is_it(&chooser.faults));
        }
        let mut replay = Self::along(runner, keys, path)?;
        let rules = replay.runner.rules;
        for property in 0..rules.properties.len() {
            let faults_there =
                |_, chooser: &Chooser| chooser.faults.iter().any(|event| event.span == site.0);
            if let Some(chooser) = replay.test(property, faults_there) {
                replay.write(condition_text(rules.level, rules.properties[property]), chooser);
                return Some(replay);
            }
        }
        replay.step(&|_, chooser| is_it(&chooser.faults))?;
        Some(replay)
    }

    /// Has the host answer so that a property comes out as wanted. One that faults is false.
    pub fn make_property(&mut self, property: usize, wanted: bool) -> Option<()> {
        let chooser = self.test(property, |holds, _| holds == wanted)?;
        self.write_answers(&chooser);
        Some(())
    }

    /// The first run of a property's condition that is wanted.
    fn test(
        &mut self,
        property: usize,
        is_wanted: impl Fn(bool, &Chooser) -> bool,
    ) -> Option<Chooser<'a>> {
        let (rules, mut chooser) = (self.runner.rules, self.runner.rules.chooser(vec![]));
        while !is_wanted(rules.holds(&mut self.world, property, &mut chooser), &chooser) {
            if !chooser.advance() {
                return None;
            }
        }
        Some(chooser)
    }

    pub fn load(runner: &'r mut Runner<'a>, wanted: &Wanted) -> Option<Self> {
        let mut found = None;
        runner.load(&mut |key, chooser| {
            pick(&mut found, wanted, Some(key), chooser);
            found.is_some()
        });
        let mut chooser = runner.rules.chooser(found?.0);
        let mut world = runner.rules.load(&mut chooser);
        let (loaded, mut starting) = (chooser.faults.len(), runner.rules.chooser(vec![]));
        let ticks = runner.rules.start_up(&mut world, &mut chooser);
        starting.faults = chooser.faults.split_off(loaded);
        let (start, faults) = (world.clone(), chooser.faults.clone());
        let mut replay =
            Self { runner, world, start, steps: vec![], load_faults: vec![], faults, ticks: None };
        if chooser.has_chosen() {
            replay.write("restart".into(), chooser);
        } else {
            replay.load_faults = chooser.faults;
        }
        if ticks > 0 {
            let earlier = replay.faults.clone();
            replay.write_ticks(ticks, starting);
            replay.faults.extend(earlier);
        }
        Some(replay)
    }

    /// What may be tried in the present state, and the entities by their positions.
    pub fn moves(&mut self) -> (Vec<Move>, Vec<Handle>) {
        let key = self.runner.key_of(&self.world).to_vec();
        self.runner.visit(&key);
        let Runner { rules, encoder, pool, .. } = &*self.runner;
        let parts =
            rules.slice.plan.layout(pool, encoder.cells[cell::SPAWNED]).map(|entity| entity.part);
        (rules.moves(parts), encoder.entities.iter().map(|&(entity, _)| entity).collect())
    }

    fn step(&mut self, wanted: &Wanted) -> Option<()> {
        let (moves, entities) = self.moves();
        let (step, (script, expected)) = moves.into_iter().rev().find_map(|step| {
            let mut found = None;
            self.runner.step(&step, &mut |key, chooser| pick(&mut found, wanted, key, chooser));
            Some((step, found?))
        })?;
        self.runner.problems = Default::default();
        self.make(&entities, step, script)?;
        expected
            .is_none_or(|expected| is_same(self.runner.key_of(&self.world), &expected))
            .then_some(())
    }

    /// `entities` are by their positions.
    pub fn make(&mut self, entities: &[Handle], step: Move, draws: ChoicePath) -> Option<()> {
        let (rules, mut chooser) = (self.runner.rules, self.runner.rules.chooser(draws));
        // An action may remove the entities that it names.
        let before = matches!(step, Move::Act { .. }).then(|| self.world.clone());
        match (rules.make(&mut self.world, entities, &step, &mut chooser), step, before) {
            (MoveResult::Waited(ticks), ..) => self.write_ticks(ticks, chooser),
            (
                MoveResult::Acted(args) | MoveResult::Refused(Some(args)),
                Move::Act { position, input, .. },
                Some(before),
            ) => {
                let (command, note) =
                    action(rules.program, &before, entities[position], input, &args);
                self.write(format!("do {command}"), chooser);
                self.steps.last_mut()?.note = note;
            }
            _ => return None,
        }
        Some(())
    }

    fn write_answers(&mut self, chooser: &Chooser) {
        let (program, world) = (self.runner.rules.program, &self.world);
        for Question { host, args, called, tested } in &chooser.questions {
            let question = call(program, world, &program.schema.hosts[*host].name, args);
            let stays = tested.iter().filter(|&result| called.last() != Some(result));
            let results = Vec::from_iter(called.iter().chain(stays).map(|result| {
                result.as_ref().map_or("default".into(), |value| literal(program, world, value))
            }));
            if !results.is_empty() {
                self.steps.push(Step::new(format!("answer {question} = {}", results.join(", "))));
            }
        }
    }

    fn write(&mut self, command: String, chooser: Chooser) {
        self.write_answers(&chooser);
        if chooser.has_chosen() && !chooser.outcomes.is_empty() {
            let outcomes = Vec::from_iter(chooser.outcomes.iter().map(Value::to_string));
            self.steps.push(Step::new(format!("draw {}", outcomes.join(" "))));
        }
        let faults = chooser.faults.iter().filter_map(message).map(String::from).collect();
        self.steps.push(Step { faults, ..Step::new(command) });
        self.faults = chooser.faults;
        self.ticks = None;
    }

    fn write_ticks(&mut self, mut ticks: u64, chooser: Chooser) {
        let is_quiet = !chooser.has_chosen() && chooser.faults.is_empty();
        if let Some(earlier) = self.ticks.filter(|_| !chooser.has_chosen()) {
            ticks += earlier;
            self.steps.pop();
        }
        self.write(format!("tick {ticks}"), chooser);
        self.ticks = is_quiet.then_some(ticks);
    }
}

fn pick(
    found: &mut Option<(ChoicePath, Option<Vec<u64>>)>,
    wanted: &Wanted,
    key: Option<&[u64]>,
    chooser: &Chooser,
) {
    if found.is_none() && wanted(key, chooser) {
        *found = Some((chooser.path.clone(), key.map(<[u64]>::to_vec)));
    }
}

pub fn message(event: &Event) -> Option<&str> {
    if let EventKind::Fault { message, .. } = &event.kind { Some(message) } else { None }
}
