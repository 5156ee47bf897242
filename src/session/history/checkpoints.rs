//! Copies of the world, close together near the present and ever further apart before it.

use super::Moment;
use crate::compile::Level;
use crate::runtime::World;

/// Thinning walks them all, so their number has a limit, as their size does.
const MOST: usize = 512;
/// The fewest of the VM's steps between two, which is about what going back a little costs.
const SPACING: u64 = 40_000;
/// A large world's lie further apart, so that far more time goes to running than to copying.
const BYTES_PER_STEP: u64 = 16;
/// An instruction with its share of the trees and tables that a level keeps.
const BYTES_PER_INSTRUCTION: usize = 400;

pub struct Checkpoint {
    pub moment: Moment,
    pub build: usize,
    /// How many calls of host functions came before it.
    pub calls: u64,
    pub world: World,
    bytes: usize,
    /// No replay leads to it, so it can go only with all that came before.
    is_pinned: bool,
}

pub struct Checkpoints {
    /// In order. There is always a first.
    all: Vec<Checkpoint>,
    is_on: bool,
    builds: usize,
    steps_since_last: u64,
    spacing: u64,
    /// The bytes that all together may take.
    budget: usize,
}

impl Checkpoints {
    pub fn new(empty: &World, is_on: bool, budget: usize) -> Self {
        let (moment, world) = (Moment::default(), empty.clone());
        Self {
            all: vec![Checkpoint { moment, build: 0, calls: 0, world, bytes: 0, is_pinned: true }],
            is_on,
            builds: 0,
            steps_since_last: 0,
            spacing: SPACING,
            budget,
        }
    }

    pub fn first(&self) -> Moment {
        self.all[0].moment
    }

    pub fn up_to(&self, moment: Moment) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.all[..self.count_up_to(moment)].iter()
    }

    pub fn at_or_before(&self, moment: Moment) -> &Checkpoint {
        &self.all[self.count_up_to(moment).saturating_sub(1)]
    }

    fn count_up_to(&self, moment: Moment) -> usize {
        self.all.partition_point(|checkpoint| checkpoint.moment <= moment)
    }

    pub fn forget_after(&mut self, moment: Moment) {
        self.all.truncate(self.count_up_to(moment).max(1));
    }

    pub fn next_build(&mut self) -> usize {
        self.builds += 1;
        self.builds
    }

    pub fn uses_build(&self, build: usize) -> bool {
        self.all.iter().any(|checkpoint| checkpoint.build == build)
    }

    /// Keeps a copy if enough work has been done since the last.
    pub fn offer(&mut self, moment: Moment, build: usize, calls: u64, world: &World, steps: u64) {
        self.steps_since_last += steps;
        if !self.is_on || self.steps_since_last < self.spacing || world.is_paused() {
            return;
        }
        let bytes = world.bytes();
        if bytes <= self.budget / 2 && self.at_or_before(moment).moment != moment {
            self.add(Checkpoint {
                moment,
                build,
                calls,
                world: world.clone(),
                bytes,
                is_pinned: false,
            });
        }
        self.spacing = SPACING.max(bytes as u64 / BYTES_PER_STEP);
        self.steps_since_last = 0;
    }

    pub fn pin(&mut self, moment: Moment, build: usize, calls: u64, world: &World, level: &Level) {
        let bytes = world.bytes() + level.program.code.len() * BYTES_PER_INSTRUCTION;
        self.add(Checkpoint { moment, build, calls, world: world.clone(), bytes, is_pinned: true });
    }

    fn add(&mut self, checkpoint: Checkpoint) {
        let present = checkpoint.moment;
        self.all.insert(self.count_up_to(present), checkpoint);
        while self.all.len() > MOST || self.bytes() > self.budget {
            match self.least_useful(present) {
                Some(at) => drop(self.all.remove(at)),
                None if self.count_up_to(present) > 1 => drop(self.all.remove(0)),
                None => break,
            }
        }
    }

    fn bytes(&self) -> usize {
        self.all.iter().map(|checkpoint| checkpoint.bytes).sum()
    }

    /// The one that leaves the smallest gap for its distance from the present.
    fn least_useful(&self, present: Moment) -> Option<usize> {
        let tick = |at: usize| self.all.get(at).map_or(present.tick, |one| one.moment.tick);
        let use_of = |at: usize| {
            let gap = tick(at + 1).abs_diff(tick(at - 1)) as f64;
            ordered_float::OrderedFloat(
                (gap + 1.0) / (present.tick.abs_diff(tick(at)) as f64 + 1.0),
            )
        };
        (1..self.all.len()).filter(|&at| !self.all[at].is_pinned).min_by_key(|&at| use_of(at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Program;

    #[test]
    fn their_number_has_a_limit() {
        let world = World::new(&Program::default(), 0, Default::default());
        let mut checkpoints = Checkpoints::new(&world, true, usize::MAX);
        for tick in 1..=MOST {
            assert_eq!(checkpoints.all.len(), tick);
            let (moment, world) = (Moment { entries: 1, tick: tick as i64 }, world.clone());
            checkpoints.add(Checkpoint {
                moment,
                build: 0,
                calls: 0,
                world,
                bytes: 1,
                is_pinned: false,
            });
        }
        assert_eq!(checkpoints.all.len(), MOST);
    }

    #[test]
    fn a_long_run_stays_in_its_budget_and_dense_near_the_present() {
        let world = World::new(&Program::default(), 0, Default::default());
        let mut checkpoints = Checkpoints::new(&world, true, 4000);
        for tick in 1..=5000 {
            let (moment, world) = (Moment { entries: 1, tick }, world.clone());
            checkpoints.add(Checkpoint {
                moment,
                build: 0,
                calls: 0,
                world,
                bytes: 100,
                is_pinned: false,
            });
            assert!(checkpoints.bytes() <= 4000);
        }
        for back in [1, 10, 100, 1000] {
            let found = checkpoints.at_or_before(Moment { entries: 1, tick: 5000 - back });
            assert!(5000 - found.moment.tick <= 2 * back, "{back}: {:?}", found.moment);
        }
    }
}
