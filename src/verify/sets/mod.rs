//! The search for levels whose states are too many to list. docs/search.md has its arguments.
//!
//! It holds sets of states in decision [diagrams](diagram), and timers as ranges in
//! [agendas](agenda), so it finds more than can really be reached. What is wrong in none of that is
//! never wrong. All else needs real steps: a [`hunt`] finds those, and the [`game`] shows that some
//! lead to the goal from everywhere. Where neither works, more timers are tied to each other.

mod agenda;
mod clockwork;
mod columns;
mod diagram;
mod game;
mod hunt;
mod learn;
mod model;
mod moments;
mod order;
mod plans;
mod play;
mod space;
mod suspects;
mod verdicts;
mod walks;
mod zone;

use agenda::Groups;
use model::Model;
pub use model::obstacle;
use verdicts::Round;

use super::Progress;
use super::report::{Finding, Win};
use super::rules::Rules;
use super::runner::Runner;
use crate::program::{FnId, Property};

/// A unit takes about a quarter of a microsecond.
pub const USUAL_EFFORT: u64 = 400_000_000;
/// Whether to stop is asked after this much.
const BETWEEN_ASKS: u64 = 100_000;
/// An operation on diagrams goes as deep as they have levels.
const STACK: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// All that `verify` asks.
    All,
    /// Only whether this goal can be reached.
    Win(usize),
}

pub enum Answer {
    Holds,
    Win(Win),
    Finding(Finding),
}

pub struct Answers {
    /// For the goals, and then the invariants.
    pub properties: Vec<Option<Answer>>,
    pub faults: Option<Answer>,
    pub states: u64,
}

/// Why a search has ended without all its answers.
#[derive(Debug)]
pub enum Halt {
    /// The level has something that this search cannot hold.
    Unsupported(&'static str),
    /// A variable of this handler and name holds a moment.
    Variable(FnId, String),
    Effort,
    Memory,
    Interrupt,
    Values,
    /// Timers or entities pile up, which the timers of these parts might prevent.
    Pile(Vec<usize>),
    Undecided(Suspicion),
    /// The whole level has not done what the model says.
    Diverged,
}

impl Halt {
    const LIMIT: Self = Self::Unsupported("the level may come near to a limit");
    const UNTRIED: Self = Self::Unsupported("some outcomes cannot all be tried");
    const HEARD: Self = Self::Unsupported("one entity listens to another's `OnTick`");
    const REMOVED: Self = Self::Unsupported("code may use an entity that was just removed");
    const UNSETTLED: Self = Self::Unsupported("`when`s may keep waking each other");
}

/// Something that could not be shown, and the parts whose timers may be to blame, the likeliest first.
#[derive(Debug)]
pub struct Suspicion {
    pub what: String,
    pub parts: Vec<Vec<usize>>,
}

/// Work is counted and not timed, so that a report is the same on every machine.
pub struct Effort<'e> {
    spent: u64,
    most: u64,
    memory: usize,
    most_memory: usize,
    /// The most that have been found.
    pub states: u64,
    next_ask: u64,
    should_stop: &'e mut dyn FnMut(Progress) -> bool,
}

impl<'e> Effort<'e> {
    pub fn new(
        most: u64,
        most_memory: usize,
        should_stop: &'e mut dyn FnMut(Progress) -> bool,
    ) -> Self {
        Self { spent: 0, most, memory: 0, most_memory, states: 0, next_ask: 0, should_stop }
    }

    fn left(&self) -> u64 {
        self.most.saturating_sub(self.spent)
    }

    #[inline]
    fn spend(&mut self, work: u64) -> Result<(), Halt> {
        self.spent += work;
        if self.spent > self.most {
            return Err(Halt::Effort);
        } else if self.memory > self.most_memory {
            return Err(Halt::Memory);
        } else if self.spent >= self.next_ask {
            self.next_ask = self.spent + BETWEEN_ASKS;
            let found = usize::try_from(self.states).unwrap_or(usize::MAX);
            if (self.should_stop)(Progress { explored: found, found, memory: self.memory }) {
                return Err(Halt::Interrupt);
            }
        }
        Ok(())
    }
}

pub struct Prover<'a> {
    rules: &'a Rules<'a>,
    goals: &'a [Property],
    groups: Groups,
}

impl<'a> Prover<'a> {
    pub fn new(rules: &'a Rules<'a>, goals: &'a [Property]) -> Self {
        let groups = Groups::new(rules.slice.plan.parts.len());
        Self { rules, goals, groups }
    }

    pub fn answer(mut self, question: Question, effort: &mut Effort) -> (Answers, Option<Halt>) {
        let properties = self.rules.properties.iter().map(|_| None).collect();
        let mut answers = Answers { properties, faults: None, states: 0 };
        let halt =
            stacker::maybe_grow(STACK / 2, STACK, || self.refine(question, effort, &mut answers));
        (answers, halt.err())
    }

    fn refine(
        &mut self,
        question: Question,
        effort: &mut Effort,
        answers: &mut Answers,
    ) -> Result<(), Halt> {
        let placed = self.rules.slice.plan.placed().count();
        let mut runner = Runner::new(self.rules).map_err(|_| Halt::LIMIT)?;
        loop {
            effort.memory = 0;
            let mut model = Model::new(self.rules, self.groups.clone(), effort)?;
            let halt = match Round::run(&mut model, &mut runner, self.goals, question, answers) {
                Ok(None) => return Ok(()),
                Ok(Some(suspicion)) => Halt::Undecided(suspicion),
                Err(Halt::Diverged) if model.has_removed && model.has_late_fault => Halt::REMOVED,
                Err(halt) => halt,
            };
            let mut found = answers.properties.iter().chain([&answers.faults]).flatten();
            let goes_on = match &halt {
                _ if found.any(|answer| matches!(answer, Answer::Finding(_))) => false,
                Halt::Pile(parts) => self.groups.join(parts, placed) || self.groups.make_room(),
                Halt::Undecided(why) => {
                    why.parts.iter().any(|parts| self.groups.join(parts, placed))
                        || self.groups.keep_zones_apart()
                }
                _ => false,
            };
            if !goes_on {
                return Err(halt);
            }
        }
    }
}
