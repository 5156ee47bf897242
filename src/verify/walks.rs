//! Plays the whole level at random, and sees that it does what the graph of states says.
//!
//! The graph rests on an analysis of the code, and a walk does not. So a slip in the analysis ends
//! in a longer search, where it would otherwise end in a wrong verdict.

use super::chooser::Chooser;
use super::keys::is_same;
use super::rules::Rules;
use super::runner::Runner;
use super::search::StateSpace;
use crate::digraph::Node;
use crate::runtime::{Generator, World};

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
    space: &'w StateSpace,
    world: World,
    state: Node,
    chooser: Chooser<'a>,
    random: Generator,
}

/// Why a walk has ended early.
enum End {
    /// The graph does not say what comes next.
    Frontier,
    Divergence,
}

pub fn agree(runner: &mut Runner, space: &StateSpace) -> bool {
    let entities = runner.rules.program.schema.placed.len();
    let steps = (space.keys.len() * STEPS_PER_STATE).clamp(FEWEST_STEPS, MOST_STEPS);
    let steps = steps.min(MOST_WORK / entities) / WALKS as usize;
    (0..WALKS).all(|seed| !matches!(walk(runner, space, seed, steps), Err(End::Divergence)))
}

fn walk(runner: &mut Runner, space: &StateSpace, seed: u64, steps: usize) -> Result<(), End> {
    let mut chooser = runner.rules.chooser(vec![]);
    chooser.random = Some(Generator::new(seed));
    let (mut world, random) = (runner.rules.load(&mut chooser), Generator::new(!seed));
    runner.rules.start_up(&mut world, &mut chooser);
    let mut walk = Walk { runner, space, world, state: 0, chooser, random };

    let start = walk.arrive(&Vec::from_iter(0..space.roots));
    start.map_err(|end| if space.is_whole() { end } else { End::Frontier })?;
    let mut pause = 0;
    for _ in 0..steps {
        if walk.state as usize >= space.graph.nodes() || space.open.contains(&walk.state) {
            return Err(End::Frontier);
        }
        walk.test_properties()?;
        if pause == 0
            && !act_at_random(
                walk.runner.rules,
                &mut walk.world,
                &mut walk.chooser,
                &mut walk.random,
            )
        {
            // Each walk may wait longer than the last.
            pause = 1 + walk.random.up_to(LONGEST_PAUSE >> (WALKS - seed));
        }
        if pause > 0 {
            pause -= 1;
            // A choice for an action that was refused must not end the grain.
            walk.renew_chooser();
            walk.runner.rules.wait(&mut walk.world, &mut walk.chooser);
        }
        walk.arrive(&[&[walk.state], space.graph.successors(walk.state)].concat())?;
    }
    Ok(())
}

/// Tries any action of any entity, also those that the search left out.
pub fn act_at_random(
    rules: &Rules,
    world: &mut World,
    chooser: &mut Chooser,
    random: &mut Generator,
) -> bool {
    let mut offers = vec![];
    for entity in world.handles() {
        let choices = world.choices(rules.program, entity);
        offers.extend(choices.iter().map(|choice| (entity, choice.input)));
    }
    // One turn in three is spent waiting.
    while !offers.is_empty() && random.up_to(2 * offers.len() as u64) > 0 {
        let (entity, input) = offers.swap_remove(random.up_to(offers.len() as u64 - 1) as usize);
        let Some(args) = rules.choose_arguments(world, entity, input, false, chooser) else {
            continue;
        };
        if rules.act(world, entity, input, &args, chooser) {
            return true;
        }
    }
    false
}

impl<'a> Walk<'_, 'a> {
    /// Gives the old one.
    fn renew_chooser(&mut self) -> Chooser<'a> {
        let mut chooser = self.runner.rules.chooser(vec![]);
        chooser.random = self.chooser.random.take();
        std::mem::replace(&mut self.chooser, chooser)
    }

    /// Finds the world among the states that may come next.
    fn arrive(&mut self, next: &[Node]) -> Result<(), End> {
        let Chooser { faults, gap, .. } = self.renew_chooser();
        if gap.is_some() {
            return Err(End::Frontier);
        }
        let is_known = |at| {
            !self.runner.rules.covers(at) || self.space.faults.keys().any(|known| known.0 == at)
        };
        if !faults.iter().all(|fault| is_known(fault.span)) {
            return Err(End::Divergence);
        }
        let key = self.runner.key_of(&self.world);
        let found = next.iter().find(|&&state| is_same(key, self.space.keys.get(state as usize)));
        self.state = *found.ok_or(End::Divergence)?;
        Ok(())
    }

    fn test_properties(&mut self) -> Result<(), End> {
        let (rules, space) = (self.runner.rules, self.space);
        for property in 0..rules.properties.len() {
            let mut chooser = rules.chooser(vec![]);
            let holds = rules.holds(&mut self.world, property, &mut chooser);
            let agrees = match space.met.get(property) {
                _ if !chooser.faults.is_empty() => !space.faults.is_empty(),
                // Another answer of the host might meet it.
                Some(_) if chooser.has_chosen() && !holds => true,
                Some(met) => met.binary_search(&self.state).is_ok() == holds,
                None => holds || space.broken[property - space.met.len()].is_some(),
            };
            if !agrees {
                return Err(End::Divergence);
            }
        }
        Ok(())
    }
}
