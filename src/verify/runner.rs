//! Runs steps on the VM: from a key to a world, through one step, and back to a key.

use super::codec::Codec;
use super::dice::{Dice, Gap};
use super::rules::{Made, Move, Rules};
use crate::runtime::snapshot::{Camera, Pool, Stage};
use crate::runtime::{Event, World};

pub struct Runner<'a> {
    pub rules: &'a Rules<'a>,
    pub codec: Codec,
    pub pool: Pool,
    pub camera: Camera,
    stage: Stage,
    /// The state that is being visited.
    pub key: Vec<u64>,
    /// Its cells, or none until they are needed.
    cells: Vec<u64>,
    /// Whether the stage's world is in that state.
    is_staged: bool,
    next: Vec<u64>,
    pub trouble: Trouble,
}

/// What the steps have met since it was last taken.
#[derive(Default)]
pub struct Trouble {
    pub faults: Vec<Event>,
    pub gaps: Vec<Gap>,
    /// How many steps ran out of budget, or of runs.
    pub overruns: usize,
    /// Why a state could not be restored.
    pub failure: Option<String>,
}

impl Trouble {
    #[inline]
    pub fn is_none(&self) -> bool {
        self.faults.is_empty() && self.gaps.is_empty() && self.failure.is_none()
    }
}

/// Is given each outcome of a step: the key after it, or `None` if the guard forbade it.
type Visit<'v> = dyn FnMut(Option<&[u64]>, &Dice) + 'v;

impl<'a> Runner<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Result<Self, String> {
        Ok(Self {
            rules,
            codec: Codec::default(),
            pool: Pool::default(),
            camera: Camera::default(),
            stage: Stage::new(rules.program, &rules.slice.plan, rules.slice.limits.clone())?,
            key: vec![],
            cells: vec![],
            is_staged: false,
            next: vec![],
            trouble: Trouble::default(),
        })
    }

    #[inline]
    pub fn visit(&mut self, key: &[u64]) {
        self.key.clear();
        self.key.extend(key);
        self.cells.clear();
        self.is_staged = false;
        self.fit_key();
    }

    /// Gives the key all the words that are in use.
    #[inline]
    pub fn fit_key(&mut self) {
        self.key.resize(self.key.len().max(self.codec.bits().div_ceil(64) as usize), 0);
    }

    fn stage(&mut self) -> bool {
        if self.cells.is_empty() {
            self.codec.unpack(&self.key, &mut self.cells);
        }
        if !self.is_staged {
            let (program, plan) = (self.rules.program, &self.rules.slice.plan);
            match self.stage.restore(program, plan, &self.pool, &self.cells) {
                Ok(()) => self.is_staged = true,
                Err(failure) => self.trouble.failure = Some(failure),
            }
        }
        self.is_staged
    }

    /// Of any world, be it a whole level.
    pub fn key_of(&mut self, world: &World) -> &[u64] {
        self.camera.capture(self.rules.program, &self.rules.slice.plan, world, &mut self.pool);
        self.codec.repack(&mut self.next, &[], &self.camera.cells);
        &self.next
    }

    fn heed(&mut self, dice: &mut Dice) {
        self.trouble.faults.append(&mut dice.faults);
        self.trouble.gaps.extend(dice.gap.take().filter(|gap| !self.trouble.gaps.contains(gap)));
    }

    /// Whether to run the step again, for another outcome.
    fn goes_on(&mut self, dice: &mut Dice, has_overrun: bool) -> bool {
        self.heed(dice);
        let goes_on = dice.advance();
        self.trouble.overruns += usize::from(has_overrun || dice.is_spent());
        if goes_on && has_overrun {
            self.trouble.failure = Some("a step runs out of budget".into());
        }
        self.heed(dice);
        goes_on && !has_overrun
    }

    /// Goes through the outcomes of the load, until one `is_last`.
    pub fn load(&mut self, is_last: &mut dyn FnMut(&[u64], &Dice) -> bool) {
        let mut dice = self.rules.dice(vec![]);
        loop {
            let mut world = self.rules.load(&mut dice);
            self.rules.start_up(&mut world, &mut dice);
            let is_last = is_last(self.key_of(&world), &dice);
            if !self.goes_on(&mut dice, world.budget().has_overrun) || is_last {
                return;
            }
        }
    }

    /// Whether a property is true for some answers of the host, or with `wanted` false, false.
    /// One that faults is neither.
    pub fn may_be(&mut self, property: usize, wanted: bool) -> bool {
        let (mut dice, mut may_be) = (self.rules.dice(vec![]), false);
        while self.stage() {
            let holds = self.rules.holds(&mut self.stage.world, property, &mut dice);
            may_be |= holds == wanted && dice.faults.is_empty();
            if !self.goes_on(&mut dice, self.stage.world.budget().has_overrun) {
                break;
            }
        }
        may_be
    }

    pub fn step(&mut self, step: &Move, visit: &mut Visit) {
        let (rules, mut dice) = (self.rules, self.rules.dice(vec![]));
        while self.stage() {
            let Stage { world, seats, .. } = &mut self.stage;
            if let Made::Refused(_) = rules.make(world, seats, step, &mut dice) {
                visit(None, &dice);
                if self.goes_on(&mut dice, self.stage.world.budget().has_overrun) {
                    continue;
                }
                return;
            }
            self.is_staged = false;
            self.camera.capture(rules.program, &rules.slice.plan, world, &mut self.pool);
            self.next.clone_from(&self.key);
            self.codec.repack(&mut self.next, &self.cells, &self.camera.cells);
            visit(Some(&self.next), &dice);
            if !self.goes_on(&mut dice, self.stage.world.budget().has_overrun) {
                return;
            }
        }
    }
}
