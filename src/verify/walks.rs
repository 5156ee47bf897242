//! Plays the whole level at random, and sees that it does what the graph of states says.
//!
//! The graph rests on an analysis of the code, and a walk does not. So a slip in the analysis ends
//! in a longer search, where it would otherwise end in a wrong verdict.

use super::dice::Dice;
use super::keys::is_same;
use super::runner::Runner;
use super::search::Survey;
use crate::digraph::Node;
use crate::runtime::Generator;
use crate::runtime::World;

const WALKS: u64 = 8;
/// Together they take this many steps for each state, within these bounds.
const STEPS_PER_STATE: usize = 32;
const FEWEST_STEPS: usize = 640;
const MOST_STEPS: usize = 16_000;
/// A step costs as much as the level has entities, so a large level gets fewer.
const MOST_WORK: usize = 400_000;
/// The player may wait this long at a time.
const LONGEST_PAUSE: u64 = 255;

struct Walk<'w, 'a> {
    runner: &'w mut Runner<'a>,
    survey: &'w Survey,
    world: World,
    state: Node,
    dice: Dice<'a>,
    luck: Generator,
}

/// Why a walk has ended early.
enum End {
    /// The graph does not say what comes next.
    Frontier,
    Divergence,
}

pub fn agree(runner: &mut Runner, survey: &Survey) -> bool {
    let entities = runner.rules.program.schema.placed.len();
    let steps = (survey.keys.len() * STEPS_PER_STATE).clamp(FEWEST_STEPS, MOST_STEPS);
    let steps = steps.min(MOST_WORK / entities) / WALKS as usize;
    (0..WALKS).all(|seed| !matches!(walk(runner, survey, seed, steps), Err(End::Divergence)))
}

fn walk(runner: &mut Runner, survey: &Survey, seed: u64, steps: usize) -> Result<(), End> {
    let mut dice = runner.rules.dice(vec![]);
    dice.luck = Some(Generator::new(seed));
    let (mut world, luck) = (runner.rules.load(&mut dice), Generator::new(!seed));
    runner.rules.start_up(&mut world, &mut dice);
    let mut walk = Walk { runner, survey, world, state: 0, dice, luck };
    let is_whole = survey.stop.is_none() && survey.gaps.is_empty();
    let start = walk.arrive(&Vec::from_iter(0..survey.roots));
    start.map_err(|end| if is_whole { end } else { End::Frontier })?;
    let mut pause = 0;
    for _ in 0..steps {
        if walk.state as usize >= survey.graph.nodes() || survey.open.contains(&walk.state) {
            return Err(End::Frontier);
        }
        walk.test_properties()?;
        if pause == 0 && !walk.act() {
            // Each walk is more patient than the last.
            pause = 1 + walk.luck.up_to(LONGEST_PAUSE >> (WALKS - seed));
        }
        if pause > 0 {
            pause -= 1;
            // A choice for an action that was refused must not end the grain.
            walk.renew_dice();
            walk.runner.rules.wait(&mut walk.world, &mut walk.dice);
        }
        walk.arrive(&[&[walk.state], survey.graph.successors(walk.state)].concat())?;
    }
    Ok(())
}

impl<'a> Walk<'_, 'a> {
    /// Gives the old ones.
    fn renew_dice(&mut self) -> Dice<'a> {
        let mut dice = self.runner.rules.dice(vec![]);
        dice.luck = self.dice.luck.take();
        std::mem::replace(&mut self.dice, dice)
    }

    /// Tries any action of any entity, also those that the search left out.
    fn act(&mut self) -> bool {
        let (rules, world) = (self.runner.rules, &mut self.world);
        let offers = world.handles().flat_map(|entity| {
            world
                .choices(rules.program, entity)
                .into_iter()
                .map(move |choice| (entity, choice.input))
        });
        let mut offers = Vec::from_iter(offers);
        // One turn in three is spent waiting.
        while !offers.is_empty() && self.luck.up_to(2 * offers.len() as u64) > 0 {
            let (entity, input) =
                offers.swap_remove(self.luck.up_to(offers.len() as u64 - 1) as usize);
            let Some(args) = rules.choose_arguments(world, entity, input, false, &mut self.dice)
            else {
                continue;
            };
            if rules.act(world, entity, input, &args, &mut self.dice) {
                return true;
            }
        }
        false
    }

    /// Finds the world among the states that may come next.
    fn arrive(&mut self, next: &[Node]) -> Result<(), End> {
        let Dice { faults, gap, .. } = self.renew_dice();
        if gap.is_some() {
            return Err(End::Frontier);
        }
        let is_known = |at| {
            !self.runner.rules.covers(at) || self.survey.faults.keys().any(|known| known.0 == at)
        };
        if !faults.iter().all(|fault| is_known(fault.span)) {
            return Err(End::Divergence);
        }
        let key = self.runner.key_of(&self.world);
        let found = next.iter().find(|&&state| is_same(key, self.survey.keys.get(state as usize)));
        self.state = *found.ok_or(End::Divergence)?;
        Ok(())
    }

    fn test_properties(&mut self) -> Result<(), End> {
        let (rules, survey) = (self.runner.rules, self.survey);
        for property in 0..rules.properties.len() {
            let mut dice = rules.dice(vec![]);
            let holds = rules.holds(&mut self.world, property, &mut dice);
            let agrees = match survey.met.get(property) {
                _ if !dice.faults.is_empty() => !survey.faults.is_empty(),
                // Another answer of the host might meet it.
                Some(_) if dice.has_chosen() && !holds => true,
                Some(met) => met.binary_search(&self.state).is_ok() == holds,
                None => holds || survey.broken[property - survey.met.len()].is_some(),
            };
            if !agrees {
                return Err(End::Divergence);
            }
        }
        Ok(())
    }
}
