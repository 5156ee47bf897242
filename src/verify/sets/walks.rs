//! Plays the whole level, and sees that it does what the model says.

use tickwire_vm::sort::SharedSort;

use super::Halt;
use super::diagram::Value;
use super::model::{Event, Model};
use super::play::{Input, Move, Play};
use crate::runtime::{Generator, World};
use crate::verify::chooser::ChoicePath;
use crate::verify::keys::is_same;
use crate::verify::replay::Replay;
use crate::verify::rules;
use crate::verify::runner::Runner;
use crate::verify::walks::act_at_random;

const WALKS: u64 = 4;
const STEPS: usize = 150;
const LONGEST_WAIT: i64 = 600;
const MOST_STARTS: usize = 1 << 10;

/// The ways in which the level may start, and the draws of each.
pub type Starts = (Vec<Play>, Vec<ChoicePath>);

impl<'a> Model<'a, '_> {
    pub fn starts(&mut self) -> Result<Starts, Halt> {
        let (rules, mut starts) = (self.rules, Starts::default());
        let mut chooser = rules.chooser(vec![]);
        loop {
            let mut world = rules.load(&mut chooser);
            rules.start_up(&mut world, &mut chooser);
            if chooser.faults.iter().any(|fault| rules.covers(fault.span)) {
                return Err(Halt::Unsupported("the load faults"));
            }
            starts.0.push(self.enter(&world)?);
            starts.1.push(chooser.path.clone());
            let goes_on = chooser.advance();
            if chooser.gap.is_some() || starts.0.len() > MOST_STARTS {
                return Err(Halt::UNTRIED);
            } else if !goes_on {
                break;
            }
        }
        // A condition is tested only once what it is known to read has changed.
        for position in 0..self.columns.positions {
            for start in &starts.0 {
                let test = self.event(Event::Test(position));
                self.case(test, &start.state)?;
            }
        }
        Ok(starts)
    }

    fn is_at(&mut self, runner: &mut Runner, play: &Play, key: &[u64]) -> Result<bool, Halt> {
        Ok(is_same(runner.key_of(self.world(play)?), key))
    }

    /// Walks at random, also by the actions and draws that were left out. Gives the states on the way.
    pub fn walk(&mut self, runner: &mut Runner, starts: &[Play]) -> Result<Vec<Vec<Value>>, Halt> {
        let (rules, mut visited) = (self.rules, vec![]);
        for seed in 0..WALKS {
            let (mut chooser, mut random) = (rules.chooser(vec![]), Generator::new(!seed));
            chooser.random = Some(Generator::new(seed));
            let mut world = rules.load(&mut chooser);
            rules.start_up(&mut world, &mut chooser);
            let mut candidates = starts.to_vec();
            for _ in 0..STEPS {
                let play = self.find(runner, candidates, &world)?;
                let mut inputs =
                    self.player().actions(&play)?.into_iter().map(Input::Act).collect();
                candidates = vec![play.clone()];
                if !act_at_random(rules, &mut world, &mut chooser, &mut random) {
                    let longest = self.player().longest_wait(&play)?.unwrap_or(1).min(LONGEST_WAIT);
                    let ticks = longest.min(1 + random.up_to(3 * longest as u64) as i64);
                    for _ in 0..ticks {
                        chooser.questions.clear();
                        rules.wait(&mut world, &mut chooser);
                    }
                    (inputs, candidates) = (vec![Input::Wait(ticks)], vec![]);
                }
                chooser.questions.clear();
                if !chooser.faults.is_empty() {
                    break;
                }
                for input in inputs {
                    candidates
                        .extend(self.player().step(&play, input)?.into_iter().map(|end| end.1));
                }
                visited.push(play.state);
            }
        }
        Ok(visited)
    }

    fn find(
        &mut self,
        runner: &mut Runner,
        mut plays: Vec<Play>,
        world: &World,
    ) -> Result<Play, Halt> {
        let key = runner.key_of(world).to_vec();
        plays.shared_sort_by_key(|play| play.state[super::columns::FAULT]);
        for play in plays {
            if self.is_at(runner, &play, &key)? {
                return Ok(play);
            }
        }
        Err(Halt::Diverged)
    }

    /// Makes some moves on the whole level, which must bring it to `end`.
    pub fn replay<'r, 'l>(
        &mut self,
        runner: &'r mut Runner<'l>,
        load: &ChoicePath,
        moves: &[Move],
        end: &Play,
    ) -> Result<Replay<'r, 'l>, Halt> {
        let replay = Replay::load(runner, &|_, chooser| chooser.path == *load);
        let mut replay = replay.ok_or(Halt::Diverged)?;
        for next in moves {
            self.remake(&mut replay, next).ok_or(Halt::Diverged)?;
        }
        let key = replay.runner.key_of(&replay.world).to_vec();
        if self.is_at(replay.runner, end, &key)? { Ok(replay) } else { Err(Halt::Diverged) }
    }

    fn remake(&self, replay: &mut Replay, next: &Move) -> Option<()> {
        let (program, entities) = (self.rules.program, replay.moves().1);
        let step = match next.input {
            Input::Wait(ticks) => {
                (1..ticks).try_for_each(|_| replay.make(&entities, rules::Move::Wait, vec![]))?;
                rules::Move::Wait
            }
            Input::Act(event) => {
                let &Event::Act(position, input, index) = self.events.get_index(event)?.0 else {
                    return None;
                };
                let action = replay.world.action(program, *entities.get(position)?, input)?;
                let args = replay.world.arguments(program, action, index)?.1;
                rules::Move::Act { position, input, args, matters: true }
            }
        };
        replay.make(&entities, step, next.draws.clone())
    }
}
