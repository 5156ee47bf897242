//! Chance that can be drawn through a shared reference, in the middle of a `format!`.

use std::cell::RefCell;

use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

pub struct Dice(RefCell<Pcg64Mcg>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(Pcg64Mcg::seed_from_u64(seed)))
    }

    pub fn below(&self, bound: usize) -> usize {
        (self.0.borrow_mut().next_u64() % bound as u64) as usize
    }

    pub fn one_in(&self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
