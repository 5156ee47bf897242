//! Takes a step through each of its outcomes, one run at a time. An outcome is made of the draws,
//! the results of host functions, and the arguments that only the state can list.

use super::slice::Slice;
use crate::program::{FnKind, HostId, InputId, Program};
use crate::runtime::{Draw, Event, EventKind, Generator, Observer, World};
use crate::syntax::Span;
use crate::value::Value;

/// A wider range is only sampled.
pub const WIDEST_RANGE: u64 = 1 << 16;
/// One step makes no more draws than this in all its runs together.
const MOST_WORK: usize = 1 << 20;
/// One run does not branch more often than this.
const MOST_DRAWS: usize = 64;

/// The outcome that each draw takes, and how many it has.
pub type ChoicePath = Vec<(u64, u64)>;

/// Something of which not every outcome was tried.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Draw(Span),
    Host(HostId),
    Action(InputId),
}

/// The results that one question to the host has had in a run. `None` is the default body's.
pub struct Question {
    pub host: HostId,
    pub args: Vec<Value>,
    /// One for each call in a handler.
    pub called: Vec<Option<Value>>,
    /// The one that all conditions get.
    pub tested: Option<Option<Value>>,
}

pub struct Chooser<'a> {
    program: &'a Program,
    slice: &'a Slice,
    pub path: ChoicePath,
    /// With this, a run takes any outcome, also where none should matter.
    pub random: Option<Generator>,
    /// How many draws of the path this run has made.
    made: usize,
    work: usize,
    /// Of this run: the outcomes of all draws, whether they matter or not, and the faults.
    pub outcomes: Vec<Value>,
    pub questions: Vec<Question>,
    pub faults: Vec<Event>,
    pub gap: Option<Gap>,
    /// Whether a traced run has removed an entity.
    pub has_removed: bool,
    /// The latest choice that matters.
    last: Option<Gap>,
}

impl<'a> Chooser<'a> {
    pub fn new(program: &'a Program, slice: &'a Slice, path: ChoicePath) -> Self {
        Self {
            program,
            slice,
            path,
            random: None,
            made: 0,
            work: 0,
            outcomes: vec![],
            questions: vec![],
            faults: vec![],
            gap: None,
            has_removed: false,
            last: None,
        }
    }

    /// Whether a choice that matters has been made in this run.
    pub fn has_chosen(&self) -> bool {
        self.last.is_some()
    }

    /// Whether the step has had all the runs that it may.
    pub fn is_spent(&self) -> bool {
        self.work >= MOST_WORK
    }

    /// Gets ready for the next run, if an outcome is left.
    pub fn advance(&mut self) -> bool {
        while self.path.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
        let Some((taken, _)) = self.path.last_mut() else { return false };
        *taken += 1;
        self.work += self.outcomes.len().max(self.made);
        if self.is_spent() {
            self.gap = self.last;
            return false;
        }
        (self.made, self.last) = (0, None);
        self.outcomes.clear();
        self.questions.clear();
        self.faults.clear();
        true
    }

    /// One of `count` outcomes, which is not zero.
    pub fn choose(&mut self, count: u64, of: Gap) -> u64 {
        self.last = Some(of);
        if count == 1 || self.random.is_some() {
            return self.any(count);
        }
        self.made += 1;
        if self.made > MOST_DRAWS {
            self.gap = Some(of);
            // Always the same outcome might never end a loop.
            return self.made as u64 % count;
        }
        if self.made > self.path.len() {
            self.path.push((0, count));
        }
        self.path[self.made - 1].0
    }

    /// For a choice that does not matter.
    fn any(&mut self, count: u64) -> u64 {
        self.random.as_mut().map_or(0, |random| random.up_to(count - 1))
    }

    /// Where the running code stands, and whether a choice there matters.
    fn site(&self, world: &World) -> Option<(Span, bool)> {
        let (frame, plan) = (world.running(self.program).next()?, &self.slice.plan);
        let at = self.program.site(frame.pc)?.span;
        let matters = if world.is_readable(frame.this) {
            let part = plan.part_of(self.program, world, frame.this);
            part.is_some_and(|part| !plan.parts[part].idle_draws.contains(&at))
        } else {
            // A run-time wire outlasts its maker.
            plan.parts.iter().any(|part| {
                part.handlers.contains_key(&frame.function) && !part.idle_draws.contains(&at)
            }) || self.program.schema.functions[frame.function].kind != FnKind::Wire
        };
        Some((at, matters))
    }
}

impl Observer for Chooser<'_> {
    fn event(&mut self, event: Event) {
        self.has_removed |= matches!(event.kind, EventKind::Remove { .. });
        if matches!(event.kind, EventKind::Fault { .. }) {
            self.faults.push(event);
        }
    }

    fn draw(&mut self, world: &World, draw: Draw) -> Option<Value> {
        let ((at, matters), (count, is_all)) = (self.site(world)?, count(draw));
        if matters && !is_all {
            self.gap = Some(Gap::Draw(at));
        }
        let index = if matters { self.choose(count, Gap::Draw(at)) } else { self.any(count) };
        self.outcomes.push(outcome(draw, index));
        self.outcomes.last().cloned()
    }

    fn answers(&self, host: HostId) -> bool {
        self.slice.hosts.contains(&host)
    }

    fn answer(
        &mut self,
        world: &World,
        id: HostId,
        args: Vec<Value>,
        is_test: bool,
    ) -> Option<Value> {
        let (host, (_, matters)) = (&self.program.schema.hosts[id], self.site(world)?);
        let Some(results) = &host.results else {
            if matters {
                self.gap = Some(Gap::Host(id));
            }
            return None;
        };
        let known = self.questions.iter().position(|known| known.host == id && known.args == args);
        let index = known.unwrap_or_else(|| {
            self.questions.push(Question { host: id, args, called: vec![], tested: None });
            self.questions.len() - 1
        });
        if is_test && let Some(tested) = &self.questions[index].tested {
            return tested.clone();
        }
        // The last outcome is the default body, which may have effects and results of its own.
        let results = world.candidates(self.program, results);
        let count = results.len() as u64 + 1;
        let outcome = if matters { self.choose(count, Gap::Host(id)) } else { self.any(count) };
        let (question, result) = (&mut self.questions[index], results.get(outcome as usize));
        if !is_test {
            question.called.push(result.cloned());
        } else if matters {
            question.tested = Some(result.cloned());
        }
        result.cloned()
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
        Draw::Int { .. } | Draw::Float { .. } => (3, false),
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
