//! Takes a step through each of its outcomes, one run at a time.

use crate::program::Program;
use crate::runtime::snapshot::Plan;
use crate::runtime::{Draw, Event, EventKind, Observer, World};
use crate::syntax::Span;
use crate::value::Value;

/// A wider range is only sampled.
pub const WIDEST_RANGE: u64 = 1 << 16;
/// One step makes no more draws than this in all its runs together.
const MOST_WORK: usize = 1 << 20;
/// One run does not branch more often than this.
const MOST_DRAWS: usize = 64;

/// The outcome that each draw takes, and how many it has.
pub type Script = Vec<(u64, u64)>;

pub struct Dice<'a> {
    program: &'a Program,
    plan: &'a Plan,
    pub script: Script,
    /// How many draws of the script this run has made.
    made: usize,
    work: usize,
    /// Of this run: the outcomes of all draws, whether they matter or not, and the faults.
    pub outcomes: Vec<Value>,
    pub faults: Vec<Event>,
    /// A draw of which only some outcomes were tried.
    pub sampled: Option<Span>,
    last: Option<Span>,
}

impl<'a> Dice<'a> {
    pub fn new(program: &'a Program, plan: &'a Plan, script: Script) -> Self {
        let (outcomes, faults) = (vec![], vec![]);
        Self {
            program,
            plan,
            script,
            made: 0,
            work: 0,
            outcomes,
            faults,
            sampled: None,
            last: None,
        }
    }

    /// Whether a draw that matters has been made in this run.
    pub fn has_drawn(&self) -> bool {
        self.last.is_some()
    }

    /// Whether the step has had all the runs that it may.
    pub fn is_spent(&self) -> bool {
        self.work >= MOST_WORK
    }

    /// Gets ready for the next run, if an outcome is left.
    pub fn advance(&mut self) -> bool {
        while self.script.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        let Some((taken, _)) = self.script.last_mut() else { return false };
        *taken += 1;
        self.work += self.outcomes.len();
        if self.is_spent() {
            self.sampled = self.last;
            return false;
        }
        (self.made, self.last) = (0, None);
        self.outcomes.clear();
        self.faults.clear();
        true
    }

    fn choose(&mut self, draw: Draw, at: Span) -> Option<Value> {
        let (count, is_all) = count(draw);
        self.last = Some(at);
        if !is_all || self.made == MOST_DRAWS && count > 1 {
            self.sampled = Some(at);
        }
        if count == 1 {
            return Some(outcome(draw, 0));
        }
        if self.made == MOST_DRAWS {
            // Always the same outcome might never end a loop.
            return Some(outcome(draw, self.outcomes.len() as u64 % count));
        }
        if self.made == self.script.len() {
            self.script.push((0, count));
        }
        self.made += 1;
        Some(outcome(draw, self.script[self.made - 1].0))
    }
}

impl Observer for Dice<'_> {
    fn event(&mut self, event: Event) {
        if matches!(event.kind, EventKind::Fault { .. }) {
            self.faults.push(event);
        }
    }

    fn draw(&mut self, world: &World, draw: Draw) -> Option<Value> {
        let frame = world.running(self.program).next()?;
        let at = self.program.site(frame.pc)?.span;
        let part = world
            .entities
            .readable(frame.this)
            .and_then(|_| self.plan.part_of(self.program, world, frame.this));
        let matters = part.is_some_and(|part| !self.plan.parts[part].idle_draws.contains(&at));
        let value = if matters { self.choose(draw, at)? } else { outcome(draw, 0) };
        self.outcomes.push(value.clone());
        Some(value)
    }
}

/// How many outcomes are tried, and whether those are all.
fn count(draw: Draw) -> (u64, bool) {
    match draw {
        Draw::Chance(probability) => (1 + u64::from(probability > 0.0 && probability < 1.0), true),
        Draw::Int { low, high } if high.abs_diff(low) < WIDEST_RANGE => {
            (high.abs_diff(low) + 1, true)
        }
        Draw::Float { low, high } if low == high => (1, true),
        _ => (3, false),
    }
}

fn outcome(draw: Draw, index: u64) -> Value {
    match draw {
        Draw::Chance(probability) => Value::Bool(index == 1 || probability >= 1.0),
        Draw::Int { low, .. } if count(draw).1 => Value::Int(low.wrapping_add_unsigned(index)),
        Draw::Int { low, high } => Value::Int([low, low.midpoint(high), high][index as usize % 3]),
        Draw::Float { low, high } => {
            Value::Float([low, low.midpoint(high), high][index as usize % 3])
        }
    }
}
