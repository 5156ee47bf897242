//! Ages the [moments](super::moments) of a piece with timers.
//!
//! In a snapshot, `now` stands still. A timer takes each moment from one of its marks to the next,
//! and giving the moment a new value starts that timer afresh.

use std::collections::BTreeSet;

use super::Refusal;
use super::machine::{Cause, Machine, Move};
use super::moments::{Moment, needs_clock};
use super::pieces::Piece;
use super::stepper::{Step, Stepper, Trigger};
use super::timers::Timer;

/// With more, the logic is taken to depend on the exact age, as it does if it copies a moment.
const MOST_MARKS: usize = 64;

pub struct Clock {
    pub moments: Vec<Moment>,
    /// By moment: its place in a snapshot.
    cells: Vec<usize>,
}

impl Clock {
    pub fn new(stepper: &Stepper, piece: &Piece) -> Self {
        let logic = stepper.logic;
        let is_used = |it: &&Moment| piece.runs.iter().any(|&run| it.is_used_by(logic, run));
        let own = logic.moments.iter().filter(is_used);
        let (moments, cells) = own.filter_map(|it| Some((it.clone(), stepper.cell(it)?))).unzip();
        Self { moments, cells }
    }

    /// A key's cell holds its distance from now, and so is negative in the past.
    fn sign(&self, moment: usize) -> i64 {
        if self.moments[moment].key.is_some() { -1 } else { 1 }
    }

    fn age(&self, moment: usize, cells: &[u64]) -> i64 {
        (cells[self.cells[moment]] as i64).saturating_mul(self.sign(moment))
    }

    fn set_age(&self, moment: usize, cells: &mut [u64], age: i64) {
        cells[self.cells[moment]] = age.saturating_mul(self.sign(moment)) as u64;
    }

    /// Gives the timer that takes a moment to its next mark.
    fn restart(&self, index: usize, cells: &mut [u64]) -> Option<Timer> {
        let (moment, age) = (&self.moments[index], self.age(index, cells));
        self.set_age(index, cells, moment.folded(age));
        Some(Timer::ageing(index, age, moment.next_mark(age)?, moment.span))
    }

    pub fn start(&self, cells: &mut [u64]) -> Vec<Timer> {
        (0..self.moments.len()).filter_map(|moment| self.restart(moment, cells)).collect()
    }

    /// As [`Stepper::step`], with the timers of the moments too.
    pub fn step(
        &self,
        stepper: &mut Stepper,
        cells: &[u64],
        pending: &[&Timer],
        trigger: Trigger,
    ) -> Result<Step, Refusal> {
        let mut before = cells.to_vec();
        let due = if let Trigger::Due(at) = trigger { pending[at].ageing } else { None };
        if let Some(due) = due {
            self.set_age(due.moment, &mut before, due.to);
        }
        let mut step = stepper.step(&before, pending, trigger)?;
        let mut started = vec![];
        for (index, moment) in self.moments.iter().enumerate() {
            let age = self.age(index, &before);
            let mut is_new =
                self.age(index, &step.cells) != age || due.is_some_and(|it| it.moment == index);
            if !is_new && moment.next_mark(age).is_some_and(|mark| mark > age + 1) {
                // It may have been given the value that it had. A tick later, that would show.
                let mut later = before.clone();
                self.set_age(index, &mut later, age + 1);
                is_new = self.age(index, &stepper.step(&later, pending, trigger)?.cells) == age;
            }
            if is_new {
                started.extend(self.restart(index, &mut step.cells));
            }
            for (timer, is_left) in pending.iter().zip(&mut step.is_left) {
                if timer.ageing.is_some_and(|it| it.moment == index) {
                    *is_left = !is_new;
                }
            }
        }
        step.started.splice(..0, started);
        Ok(step)
    }

    /// Keeps only the marks that make a difference to the machine. If some difference cannot be
    /// put at one tick yet, it adds marks instead, and gives false.
    pub fn settle(&mut self, machine: &Machine) -> Result<bool, Refusal> {
        let mut needed = vec![BTreeSet::new(); self.moments.len()];
        let mut is_settled = true;
        for (cause, moves) in &machine.moves {
            let &Cause::Timer(timer) = cause else { continue };
            let Some(ageing) = machine.delays[timer].ageing else { continue };
            let (index, from, to) = (ageing.moment, ageing.from, ageing.to);
            if moves.iter().all(|(&state, step)| self.changes_nothing(machine, index, state, step))
            {
                continue;
            }
            needed[index].insert(to);
            if from + 1 < to {
                let moment = &mut self.moments[index];
                moment.marks.insert(from.midpoint(to));
                if moment.marks.len() > MOST_MARKS {
                    return Err(needs_clock(moment.span));
                }
                is_settled = false;
            }
        }
        if is_settled {
            self.moments.iter_mut().zip(needed).for_each(|(moment, marks)| moment.marks = marks);
        }
        Ok(is_settled)
    }

    /// Whether a move that ages a moment does no more, and all else does the same after it.
    fn changes_nothing(&self, machine: &Machine, moment: usize, young: usize, step: &Move) -> bool {
        let is_own =
            |&timer: &usize| machine.delays[timer].ageing.is_some_and(|it| it.moment == moment);
        let others =
            |timers: &[usize]| Vec::from_iter(timers.iter().copied().filter(|it| !is_own(it)));
        let are_alike = |a: usize, b: usize| {
            let mut pairs = machine.states[a].iter().zip(&machine.states[b]).enumerate();
            pairs.all(|(at, (a, b))| a == b || at == self.cells[moment])
        };
        let oldest = self.moments[moment].oldest;
        let age = |state: usize| self.age(moment, &machine.states[state]);
        let given = |state: usize, step: &Move| {
            Some(age(step.next)).filter(|&it| it != age(state) || step.starts.iter().any(is_own))
        };
        let ends_more =
            |a: &Move, b: &Move| others(&a.cancels).iter().any(|it| b.spares.contains(it));
        let old = step.next;
        let mut causes = machine.moves.iter();
        step.outputs.is_empty()
            && others(&step.starts).is_empty()
            && step.cancels.is_empty()
            && are_alike(young, old)
            && causes.all(|(_, moves)| {
                let Some((a, b)) = moves.get(&young).zip(moves.get(&old)) else { return true };
                let (first, second) = (given(young, a), given(old, b));
                a.outputs == b.outputs
                    && others(&a.starts) == others(&b.starts)
                    && !(ends_more(a, b) || ends_more(b, a))
                    && are_alike(a.next, b.next)
                    && (first == second || first == Some(oldest) && age(b.next) == oldest)
            })
    }
}
