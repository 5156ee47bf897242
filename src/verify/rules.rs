//! What a player can do to a world, be it the search's or a replay's.

use super::dice::{Dice, Script};
use super::slice::Slice;
use crate::level::Level;
use crate::limits::Limits;
use crate::program::{Action, Choices, FnId, InputId, PlacedId, Program, combinations};
use crate::runtime::{Handle, World};
use crate::value::Value;

pub struct Rules<'a> {
    pub level: &'a Level,
    pub program: &'a Program,
    pub slice: &'a Slice,
    pub limits: &'a Limits,
    /// The conditions of the goals, then those of the invariants.
    pub properties: &'a [FnId],
    pub grain: u64,
    pub player: Option<PlacedId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// The seat is the entity's place in a snapshot.
    Act {
        seat: usize,
        input: InputId,
        args: Vec<Value>,
    },
    Wait,
}

impl<'a> Rules<'a> {
    pub fn dice(&self, script: Script) -> Dice<'a> {
        Dice::new(self.program, &self.slice.plan, script)
    }

    pub fn load(&self, dice: &mut Dice) -> World {
        let mut world = World::new(self.program, 0, self.limits.clone());
        world.begin_load();
        world.run(self.program, dice);
        world
    }

    /// One that faults is false.
    fn test(
        &self,
        world: &mut World,
        condition: FnId,
        roles: [Handle; 3],
        args: &[Value],
        dice: &mut Dice,
    ) -> bool {
        if world.begin_call(self.program, condition, roles, args).is_ok() {
            world.run(self.program, dice);
        }
        matches!(world.answer.take(), Some(Value::Bool(true)))
    }

    pub fn holds(&self, world: &mut World, property: usize, dice: &mut Dice) -> bool {
        let roles = [Handle::WORLD, Handle::NONE, Handle::NONE];
        self.test(world, self.properties[property], roles, &[], dice)
    }

    /// The moves of some entities, each given by its part, in the order in which they are tried.
    pub fn moves(&self, parts: impl Iterator<Item = usize>) -> Vec<Move> {
        let mut moves = vec![];
        for (seat, part) in parts.enumerate() {
            for &(input, _) in &self.slice.actions[part] {
                let class = self.slice.plan.parts[part].class;
                let mut all = vec![];
                for choices in
                    self.program.schema.actions(class, input).filter_map(Action::constants)
                {
                    let mut more = combinations(&choices);
                    more.retain(|args| !all.contains(args));
                    all.append(&mut more);
                }
                moves.extend(all.into_iter().map(|args| Move::Act { seat, input, args }));
            }
        }
        moves.extend(self.slice.is_timed.then_some(Move::Wait));
        moves
    }

    /// It changes nothing.
    pub fn allows(
        &self,
        world: &mut World,
        entity: Handle,
        input: InputId,
        args: &[Value],
        dice: &mut Dice,
    ) -> bool {
        let Some(record) = world.entities.get(entity) else { return false };
        let (schema, row) = (&self.program.schema, &self.program.rows[record.row]);
        let Some(action) = schema.action(row.class, row.state, input) else { return false };
        // The arguments may be those of another state's action, but only if there is one.
        let is_offered = |choices: &Vec<Choices>| {
            schema.actions(row.class, input).nth(1).is_none()
                || choices
                    .iter()
                    .zip(args)
                    .all(|(all, arg)| all.values.iter().any(|it| it.as_value() == Some(arg)))
        };
        let roles = [entity, Handle::NONE, world.player(self.player)];
        action.choices.as_ref().is_some_and(is_offered)
            && action.guard.is_none_or(|guard| self.test(world, guard, roles, args, dice))
    }

    pub fn act(
        &self,
        world: &mut World,
        entity: Handle,
        input: InputId,
        args: &[Value],
        dice: &mut Dice,
    ) {
        if world.begin_fire(self.program, entity, input, args, world.player(self.player)).is_ok() {
            world.run(self.program, dice);
            world.begin_settle();
            world.run(self.program, dice);
        }
    }

    /// Lets a grain pass, and says how many ticks that was. It stops early at a draw or a fault,
    /// and when a goal or an invariant changes, so that none is missed.
    pub fn wait(&self, world: &mut World, dice: &mut Dice) -> u64 {
        let truths = |world: &mut World| {
            let tested = if self.grain > 1 { 0..self.properties.len() } else { 0..0 };
            Vec::from_iter(
                tested.map(|property| self.holds(world, property, &mut self.dice(vec![]))),
            )
        };
        let before = truths(world);
        for ticks in 1..self.grain {
            self.tick(world, dice);
            if dice.has_drawn() || !dice.faults.is_empty() || truths(world) != before {
                return ticks;
            }
        }
        self.tick(world, dice);
        self.grain
    }

    fn tick(&self, world: &mut World, dice: &mut Dice) {
        world.begin_ticks(1);
        world.run(self.program, dice);
    }
}
