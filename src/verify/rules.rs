//! What a player can do to a world, be it the search's or a replay's.

use super::chooser::{ChoicePath, Chooser, Gap};
use super::slice::Slice;
use crate::compile::Level;
use crate::flow::Scope;
use crate::program::{Action, FnId, InputId, Program, combinations};
use crate::runtime::{Call, Handle, World};
use crate::syntax::Span;
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub level: &'a Level,
    pub program: &'a Program,
    pub slice: &'a Slice,
    pub scope: Scope<'a>,
    /// The conditions of the goals, then those of the invariants.
    pub properties: &'a [FnId],
    pub grain: u64,
    /// Play goes on from this, and not from a load.
    pub start: Option<&'a World>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// The entity is given by its position in a snapshot.
    Act {
        position: usize,
        input: InputId,
        /// Without any, they are chosen from what the entity's state and the world offer.
        args: Option<Vec<Value>>,
        /// Whether it can affect a property or a fault.
        matters: bool,
    },
    Wait,
}

/// What has come of a move.
pub enum MoveResult {
    Acted(Vec<Value>),
    /// With the arguments, if it was the guard that refused.
    Refused(Option<Vec<Value>>),
    /// For this many ticks.
    Waited(u64),
}

impl<'a> Rules<'a> {
    pub fn chooser(&self, path: ChoicePath) -> Chooser<'a> {
        Chooser::new(self.program, self.slice, path)
    }

    /// Whether the slice has kept all that a fault here depends on.
    pub fn covers(&self, fault: Option<Span>) -> bool {
        self.scope.includes(self.level.code(), fault)
    }

    pub fn load(&self, chooser: &mut Chooser) -> World {
        let mut world = World::new(self.program, 0, self.scope.limits.clone());
        if let Some(start) = self.start {
            // Every outcome is tried, whatever a command has fixed.
            let blank = std::mem::replace(&mut world, start.clone());
            world.builder(self.program).copy_answers(&blank);
            world.builder(self.program).set_draws([]);
            return world;
        }
        world.driver(self.program, chooser).load();
        world
    }

    /// Lets the ticks pass in which the player has yet to arrive, and says how many that was. It
    /// hands over to the search as soon as there is something to judge.
    pub fn start_up(&self, world: &mut World, chooser: &mut Chooser) -> u64 {
        let schema = &self.program.schema;
        let is_here = |&&it: &&_| schema.levels_of(it).has(world.level(self.program));
        let class = self
            .program
            .players
            .iter()
            .find(is_here)
            .map(|&player| &schema.classes[schema.placed[player].class]);
        let ticks = class.map_or(0, |class| class.attributes.arrival);
        let goals = self.properties.len() - schema.invariants.len();
        let is_notable = |it| self.holds(world, it, &mut self.chooser(vec![])) == (it < goals);
        if ticks == 0 || self.start.is_some() || (0..self.properties.len()).any(is_notable) {
            return 0;
        }
        self.pass(world, ticks, chooser)
    }

    /// One that faults is false.
    pub fn holds(&self, world: &mut World, property: usize, chooser: &mut Chooser) -> bool {
        let condition = Call::at_top_level(self.properties[property]);
        world.driver(self.program, chooser).holds(condition) == Ok(true)
    }

    /// The moves of some entities, each given by its part, in the order in which they are tried.
    pub fn moves(&self, parts: impl Iterator<Item = usize>) -> Vec<Move> {
        let mut moves = vec![];
        for (position, part) in parts.enumerate() {
            for &(input, matters) in &self.slice.actions[part] {
                let actions = self.program.schema.actions(self.slice.plan.parts[part].class, input);
                let mut lists = Vec::from_iter(actions.map(Action::constants));
                lists.dedup();
                let all = match &lists[..] {
                    [Some(constants)] => combinations(constants).into_iter().map(Some).collect(),
                    _ => vec![None],
                };
                moves.extend(all.into_iter().map(|args| Move::Act {
                    position,
                    input,
                    args,
                    matters,
                }));
            }
        }
        if self.slice.is_timed {
            moves.push(Move::Wait);
        }
        moves
    }

    /// Gives nothing if the entity does not have the action now, or there are none to choose from.
    pub fn choose_arguments(
        &self,
        world: &World,
        entity: Handle,
        input: InputId,
        matters: bool,
        chooser: &mut Chooser,
    ) -> Option<Vec<Value>> {
        let Some(choices) = &world.action(self.program, entity, input)?.choices else {
            if matters {
                chooser.gap = Some(Gap::Action(input));
            }
            return None;
        };
        let choose = |choices| {
            let mut all =
                Some(world.candidates(self.program, choices)).filter(|all| !all.is_empty())?;
            Some(all.swap_remove(chooser.choose(all.len() as u64, Gap::Action(input)) as usize))
        };
        choices.iter().map(choose).collect()
    }

    /// Does an action, and says whether it was allowed.
    pub fn act(
        &self,
        world: &mut World,
        entity: Handle,
        input: InputId,
        args: &[Value],
        chooser: &mut Chooser,
    ) -> bool {
        let mut driver = world.driver(self.program, chooser);
        driver.allows(entity, input, args) == Ok(true) && driver.act(entity, input, args).is_ok()
    }

    pub fn wait(&self, world: &mut World, chooser: &mut Chooser) -> u64 {
        self.pass(world, self.grain, chooser)
    }

    /// Lets time pass, and says how many ticks that was. It stops early at a draw or a fault,
    /// and when a goal or an invariant changes, so that none is missed.
    fn pass(&self, world: &mut World, most: u64, chooser: &mut Chooser) -> u64 {
        let truths = |world: &mut World| {
            let tested = if most > 1 { 0..self.properties.len() } else { 0..0 };
            let holds = |property| self.holds(world, property, &mut self.chooser(vec![]));
            Vec::from_iter(tested.map(holds))
        };
        let before = truths(world);
        for ticks in 1..most {
            world.driver(self.program, chooser).tick(1);
            let has_faulted = chooser.faults.iter().any(|fault| self.covers(fault.span));
            if chooser.has_chosen() || has_faulted || truths(world) != before {
                return ticks;
            }
        }
        world.driver(self.program, chooser).tick(1);
        most
    }

    pub fn make(
        &self,
        world: &mut World,
        entities: &[Handle],
        step: &Move,
        chooser: &mut Chooser,
    ) -> MoveResult {
        let &Move::Act { position, input, ref args, matters } = step else {
            return MoveResult::Waited(self.wait(world, chooser));
        };
        let entity = entities[position];
        let chosen =
            args.clone().or_else(|| self.choose_arguments(world, entity, input, matters, chooser));
        match chosen {
            Some(args) if self.act(world, entity, input, &args, chooser) => MoveResult::Acted(args),
            args => MoveResult::Refused(args),
        }
    }
}
