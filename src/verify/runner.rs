//! Runs steps on the VM: from a key to a world, through one step, and back to a key.

use super::chooser::{Chooser, Gap};
use super::codec::Codec;
use super::rules::{Move, MoveResult, Rules};
use crate::runtime::snapshot::{Decoder, Encoder, Pool};
use crate::runtime::{Event, World};

pub struct Runner<'a> {
    pub rules: &'a Rules<'a>,
    pub codec: Codec,
    pub pool: Pool,
    pub encoder: Encoder,
    decoder: Decoder,
    /// The state that is being visited.
    pub key: Vec<u64>,
    /// Its cells, or none until they are needed.
    cells: Vec<u64>,
    /// Whether the decoder's world is in that state.
    is_decoded: bool,
    next: Vec<u64>,
    pub problems: Problems,
    /// What its runs have cost, in states that a search finds without one.
    pub work: usize,
}

/// What the steps have met since it was last taken.
#[derive(Default)]
pub struct Problems {
    pub faults: Vec<Event>,
    pub gaps: Vec<Gap>,
    /// How many steps ran out of budget, or of runs.
    pub overruns: usize,
    /// Why a state could not be restored.
    pub failure: Option<String>,
}

impl Problems {
    #[inline]
    pub fn is_none(&self) -> bool {
        self.faults.is_empty() && self.gaps.is_empty() && self.failure.is_none()
    }
}

/// Is given each outcome of a step: the key after it, or `None` if the guard forbade it.
type Visit<'v> = dyn FnMut(Option<&[u64]>, &Chooser) + 'v;

impl<'a> Runner<'a> {
    pub fn new(rules: &'a Rules<'a>) -> Result<Self, String> {
        Ok(Self {
            rules,
            codec: Codec::default(),
            pool: Pool::default(),
            encoder: Encoder::default(),
            decoder: Decoder::new(rules.program, &rules.slice.plan, rules.slice.limits.clone())?,
            key: vec![],
            cells: vec![],
            is_decoded: false,
            next: vec![],
            problems: Problems::default(),
            work: 0,
        })
    }

    #[inline]
    pub fn visit(&mut self, key: &[u64]) {
        self.key.clear();
        self.key.extend(key);
        self.cells.clear();
        self.is_decoded = false;
        self.fit_key();
    }

    /// Gives the key all the words that are in use.
    #[inline]
    pub fn fit_key(&mut self) {
        self.key.resize(self.key.len().max(self.codec.bits().div_ceil(64) as usize), 0);
    }

    fn decode(&mut self) -> bool {
        if self.cells.is_empty() {
            self.codec.unpack(&self.key, &mut self.cells);
        }
        self.work += 1;
        if !self.is_decoded {
            self.work += 4 + self.cells.len() / 8;
            let (program, plan) = (self.rules.program, &self.rules.slice.plan);
            match self.decoder.decode(program, plan, &self.pool, &self.cells) {
                Ok(()) => self.is_decoded = true,
                Err(failure) => self.problems.failure = Some(failure.into()),
            }
        }
        self.is_decoded
    }

    /// Of any world, be it a whole level.
    pub fn key_of(&mut self, world: &World) -> &[u64] {
        self.encoder.encode(self.rules.program, &self.rules.slice.plan, world, &mut self.pool);
        self.codec.repack(&mut self.next, &[], &self.encoder.cells);
        &self.next
    }

    fn note_problems(&mut self, chooser: &mut Chooser) {
        self.problems.faults.append(&mut chooser.faults);
        if let Some(gap) = chooser.gap.take().filter(|gap| !self.problems.gaps.contains(gap)) {
            self.problems.gaps.push(gap);
        }
    }

    /// Whether to run the step again, for another outcome.
    fn goes_on(&mut self, chooser: &mut Chooser, has_overrun: bool) -> bool {
        self.note_problems(chooser);
        let goes_on = chooser.advance();
        self.problems.overruns += usize::from(has_overrun || chooser.is_spent());
        if goes_on && has_overrun {
            self.problems.failure = Some("a step runs out of budget".into());
        }
        self.note_problems(chooser);
        goes_on && !has_overrun
    }

    /// Goes through the outcomes of the load, until one `is_last`.
    pub fn load(&mut self, is_last: &mut dyn FnMut(&[u64], &Chooser) -> bool) {
        let mut chooser = self.rules.chooser(vec![]);
        loop {
            let mut world = self.rules.load(&mut chooser);
            self.rules.start_up(&mut world, &mut chooser);
            let is_last = is_last(self.key_of(&world), &chooser);
            if !self.goes_on(&mut chooser, world.budget().has_overrun) || is_last {
                return;
            }
        }
    }

    /// Whether a property is true for some answers of the host, or with `wanted` false, false.
    /// One that faults is neither.
    pub fn may_be(&mut self, property: usize, wanted: bool) -> bool {
        let (mut chooser, mut may_be) = (self.rules.chooser(vec![]), false);
        while self.decode() {
            let holds = self.rules.holds(&mut self.decoder.world, property, &mut chooser);
            may_be |= holds == wanted && chooser.faults.is_empty();
            if !self.goes_on(&mut chooser, self.decoder.world.budget().has_overrun) {
                break;
            }
        }
        may_be
    }

    pub fn step(&mut self, step: &Move, visit: &mut Visit) {
        let (rules, mut chooser) = (self.rules, self.rules.chooser(vec![]));
        while self.decode() {
            let Decoder { world, entities, .. } = &mut self.decoder;
            if let MoveResult::Refused(_) = rules.make(world, entities, step, &mut chooser) {
                visit(None, &chooser);
            } else {
                self.is_decoded = false;
                self.encoder.encode(rules.program, &rules.slice.plan, world, &mut self.pool);
                self.next.clone_from(&self.key);
                self.codec.repack(&mut self.next, &self.cells, &self.encoder.cells);
                visit(Some(&self.next), &chooser);
            }
            if !self.goes_on(&mut chooser, self.decoder.world.budget().has_overrun) {
                return;
            }
        }
    }
}
