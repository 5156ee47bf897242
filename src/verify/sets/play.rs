//! Real play on the model: a state, with the very time that each of its timers has left.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Halt;
use super::agenda::{Source, Timer};
use super::columns::{Column, Content, GAP, Unpacked, value_in};
use super::diagram::Value;
use super::model::{Event, MOST_SWEEPS, Model, Outcome};
use crate::runtime::snapshot::piece;
use crate::runtime::{Generator, TimerKind, World};
use crate::verify::chooser::ChoicePath;

/// No step is followed through more of its outcomes.
const MOST_OUTCOMES: usize = 1 << 12;

#[derive(Clone, Debug)]
pub struct Play {
    pub state: Vec<Value>,
    /// By column, and then in their agenda's order.
    pub timers: Vec<Running>,
    pub next_age: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Running {
    pub column: Column,
    pub left: i64,
    /// Timers are numbered as they start.
    pub age: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// By the number of its event.
    Act(usize),
    /// Nothing happens before the last of these ticks.
    Wait(i64),
}

#[derive(Clone, Debug)]
pub struct Move {
    pub input: Input,
    pub draws: ChoicePath,
}

/// One way in which a step goes, as far as it has gone.
#[derive(Clone)]
struct Course {
    play: Play,
    draws: ChoicePath,
    changed: BTreeSet<Column>,
    is_active: bool,
}

/// Takes steps. It may note all the columns that they use.
pub struct Player<'m, 'a, 'e> {
    pub model: &'m mut Model<'a, 'e>,
    pub used: Option<BTreeSet<Column>>,
}

impl Course {
    fn new(play: &Play) -> Self {
        Self { play: play.clone(), draws: vec![], changed: BTreeSet::new(), is_active: false }
    }
}

impl Play {
    fn range(&self, column: Column) -> std::ops::Range<usize> {
        let start = self.timers.partition_point(|timer| timer.column < column);
        start..start + self.timers[start..].partition_point(|timer| timer.column == column)
    }

    pub fn set(&mut self, column: Column, value: Value) {
        self.state.resize(self.state.len().max(column + 1), 0);
        self.state[column] = value;
    }

    fn apply(&mut self, outcome: &Outcome) {
        for &(column, value) in &outcome.writes {
            self.set(column, value);
        }
        let first_age = self.next_age;
        for &(column, ref sources) in &outcome.edits {
            let range = self.range(column);
            let timers = Vec::from_iter(sources.iter().map(|&source| match source {
                Source::Old(index) => self.timers[range.start + index],
                Source::New { left, age } => Running { column, left, age: first_age + age },
            }));
            self.next_age = timers.iter().map(|timer| timer.age + 1).fold(self.next_age, u32::max);
            self.timers.splice(range, timers);
        }
    }

    /// Its state, without the zeros at the end.
    fn values(&self) -> &[Value] {
        &self.state[..self.state.iter().rposition(|&value| value != 0).map_or(0, |last| last + 1)]
    }

    /// A hash of its state, and one that takes in its times too.
    pub fn hashes(&self) -> (u64, u64) {
        let state = FxBuildHasher.hash_one(self.values());
        let add = |hash: u64, timer: &Running| FxBuildHasher.hash_one((hash, timer.left));
        (state, self.timers.iter().fold(state, add))
    }
}

impl<'a, 'e> Model<'a, 'e> {
    pub fn player(&mut self) -> Player<'_, 'a, 'e> {
        Player { model: self, used: None }
    }

    /// Of any world between two steps, be it a whole level.
    pub fn enter(&mut self, world: &World) -> Result<Play, Halt> {
        let columns = &mut self.columns;
        let shape = (columns.program, columns.plan, &columns.layout);
        let mut pieces =
            self.encoder.take_apart(shape, world, &mut columns.pool, None).ok_or(Halt::HEARD)?;
        let (state, sources) = columns.enter(&mut pieces)?;
        let timers = sources.into_iter().filter_map(|(column, source)| match source {
            Source::New { left, age } => Some(Running { column, left, age }),
            Source::Old(_) => None,
        });
        Ok(Play { state, timers: timers.collect(), next_age: pieces.timers.len() as u32 })
    }

    /// Each timer of a play, with what it is.
    pub fn timers<'p>(&'p self, play: &'p Play) -> impl Iterator<Item = (Running, &'p Timer)> {
        play.timers.chunk_by(|a, b| a.column == b.column).flat_map(|timers| {
            let column = timers[0].column;
            timers.iter().copied().zip(&self.columns.agenda(column, play.state[column]).timers)
        })
    }

    /// The ticks until a timer is due.
    pub fn next_due(&self, play: &Play) -> Option<i64> {
        self.timers(play).filter(|(_, timer)| !timer.is_frozen).map(|(timer, _)| timer.left).min()
    }

    /// The decoder's world, in the very state of a play.
    pub fn world(&mut self, play: &Play) -> Result<&World, Halt> {
        let running = |column, index| play.timers[play.range(column).start + index];
        let Unpacked { mut pieces, places, .. } =
            self.columns.unpack(&play.state, |_, column, index| running(column, index).left);
        let mut timers = Vec::from_iter(pieces.timers.drain(..).zip(places));
        timers.sort_by_key(|&(timed, (column, index))| {
            (timed.kind == TimerKind::Fire).then(|| running(column, index).age)
        });
        pieces.timers.extend(timers.into_iter().map(|(timed, _)| timed));
        let columns = &self.columns;
        let shape = (columns.program, columns.plan, &columns.layout);
        self.decoder.assemble(shape, &columns.pool, &pieces).map_err(|_| Halt::LIMIT)?;
        Ok(&self.decoder.world)
    }
}

impl Player<'_, '_, '_> {
    /// The actions that change something.
    pub fn actions(&mut self, play: &Play) -> Result<Vec<usize>, Halt> {
        let (model, mut actions) = (&mut *self.model, vec![]);
        for position in 0..model.columns.positions {
            let mut next = 0..;
            while let Some(event) = next.next().and_then(|index| model.action(position, index)) {
                let case = model.case(event, &play.state)?;
                actions.extend(
                    (!model.events[event].cases[case].outcomes.is_empty()).then_some(event),
                );
            }
            model.effort.spend(next.start as u64 / 4)?;
        }
        Ok(actions)
    }

    /// Each outcome of a step.
    pub fn step(&mut self, play: &Play, input: Input) -> Result<Vec<(Move, Play)>, Halt> {
        self.model.effort.spend(12 + play.state.len() as u64 / 16)?;
        let courses = match input {
            Input::Act(event) => self.apply(event, Course::new(play))?,
            Input::Wait(ticks) => self.tick(Course::new(play), ticks, true)?,
        };
        let (mut courses, mut ends) = (self.settle(courses)?, vec![]);
        if self.model.columns.plan.may_reenter {
            courses = self.apply_to_all(Event::Reenter, courses)?;
            if courses.iter().any(|course| course.is_active) {
                courses = self.settle(courses)?;
            }
        }
        for mut course in courses {
            self.close_gaps(&mut course.play)?;
            for index in 0..course.play.timers.len() {
                let column = course.play.timers[index].column;
                let rested = self.model.columns.rested(column, course.play.state[column])?;
                course.play.state[column] = rested.ok_or(Halt::Diverged)?;
            }
            ends.push((Move { input, draws: course.draws }, course.play));
        }
        Ok(ends)
    }

    pub fn any_step(
        &mut self,
        play: &Play,
        input: Input,
        random: &mut Generator,
    ) -> Result<(Move, Play), Halt> {
        let mut ends = self.step(play, input)?;
        Ok(ends.swap_remove(random.up_to(ends.len() as u64 - 1) as usize))
    }

    /// How long the player can wait in one step: until a timer is due, if no other tick does anything.
    pub fn longest_wait(&mut self, play: &Play) -> Result<Option<i64>, Halt> {
        Ok(if self.is_busy(play)? { Some(1) } else { self.model.next_due(play) })
    }

    /// Whether a tick does anything though no timer is due.
    pub fn is_busy(&mut self, play: &Play) -> Result<bool, Halt> {
        let columns = &self.model.columns;
        if play.timers.iter().any(|it| columns.agenda(it.column, play.state[it.column]).is_fresh) {
            return Ok(true);
        }
        let is_same =
            |course: &Course| course.play.values() == play.values() && course.draws.is_empty();
        Ok(self.model.columns.may_be_busy()
            && !self.tick(Course::new(play), 0, false)?.iter().all(is_same))
    }

    fn apply(&mut self, event: usize, course: Course) -> Result<Vec<Course>, Halt> {
        let case = self.model.case(event, &course.play.state)?;
        let case = &self.model.events[event].cases[case];
        if let Some(used) = &mut self.used {
            let writes = case.outcomes.iter().flat_map(|outcome| &outcome.writes);
            used.extend(case.reads.iter().chain(writes).map(|pair| pair.0));
        }
        let mut courses = vec![course; case.outcomes.len().min(MOST_OUTCOMES)];
        for (course, outcome) in courses.iter_mut().zip(&case.outcomes) {
            course.play.apply(outcome);
            course.draws.extend(&outcome.draws);
            course.changed.extend(outcome.writes.iter().map(|write| write.0));
            course.is_active |= outcome.is_active;
        }
        self.model.effort.spend(2 * courses.len() as u64)?;
        Ok(courses)
    }

    fn apply_to_all(&mut self, event: Event, courses: Vec<Course>) -> Result<Vec<Course>, Halt> {
        let (event, mut all) = (self.model.event(event), vec![]);
        for course in courses {
            if all.len() < MOST_OUTCOMES {
                all.extend(self.apply(event, course)?);
            }
        }
        Ok(all)
    }

    /// All of a tick but its conditions.
    fn tick(
        &mut self,
        mut course: Course,
        ticks: i64,
        has_timers: bool,
    ) -> Result<Vec<Course>, Halt> {
        let (model, play, mut waiters) = (&mut *self.model, &mut course.play, BTreeSet::new());
        for column in model.timed() {
            let (value, range) = (value_in(&play.state, column), play.range(column));
            let is_agenda = model.columns.content(column) == Content::Agenda;
            if is_agenda && (!has_timers || range.is_empty()) {
                continue;
            }
            let mut begun = model.columns.begun(column, value)?;
            if is_agenda {
                let (timers, running) =
                    (&model.columns.agenda(column, value).timers, &mut play.timers[range]);
                for (running, timer) in running.iter_mut().zip(timers).filter(|it| !it.1.is_frozen)
                {
                    running.left -= ticks;
                    waiters
                        .extend(model.columns.waiter(column, timer).filter(|_| running.left == 0));
                }
                begun.retain(|&next| {
                    let timers = model.columns.agenda(column, next).timers.iter();
                    timers
                        .zip(&*running)
                        .all(|(timer, running)| timer.is_due == (running.left == 0))
                });
            }
            play.set(column, *begun.first().ok_or(Halt::Diverged)?);
            course.changed.extend((play.state[column] != value).then_some(column));
            if let Some(used) = &mut self.used {
                used.insert(column);
            }
        }
        let mut courses = vec![course];
        for position in waiters {
            courses = self.apply_to_all(Event::Expire(position), courses)?;
        }
        let mut delivered = vec![];
        while let Some(course) = courses.pop().filter(|_| delivered.len() < MOST_OUTCOMES) {
            let fires = self.model.timers(&course.play).filter(|(_, timer)| timer.is_due);
            match fires
                .min_by_key(|(running, _)| running.age)
                .map(|(running, it)| (running.column, it.kind))
            {
                Some((column, TimerKind::Fire)) => {
                    courses.extend(self.apply_to_all(Event::Deliver(column), vec![course])?)
                }
                Some(_) => return Err(Halt::Diverged),
                None => delivered.push(course),
            }
        }
        for position in 0..self.model.columns.positions {
            let columns = &self.model.columns;
            if columns.content(columns.layout.start(position) + piece::TURN) == Content::Turn {
                delivered = self.apply_to_all(Event::Tick(position), delivered)?;
            }
        }
        if self.model.columns.plan.has_space {
            delivered = self.apply_to_all(Event::Overlaps, delivered)?;
        }
        Ok(delivered)
    }

    fn settle(&mut self, mut courses: Vec<Course>) -> Result<Vec<Course>, Halt> {
        let mut settled = vec![];
        for _ in 0..MOST_SWEEPS {
            for course in &mut courses {
                course.is_active = false;
            }
            let mut position = 0;
            while position < self.model.columns.positions {
                for course in std::mem::take(&mut courses) {
                    match self.model.test_after(position, &course.changed) {
                        Some(test) if courses.len() < MOST_OUTCOMES => {
                            courses.extend(self.apply(test, course)?)
                        }
                        Some(_) => {}
                        None => courses.push(course),
                    }
                }
                position += 1;
            }
            settled.extend(courses.extract_if(.., |course| !course.is_active));
            if courses.is_empty() {
                return Ok(settled);
            }
        }
        Err(Halt::UNSETTLED)
    }

    fn close_gaps(&mut self, play: &mut Play) -> Result<(), Halt> {
        let columns = &mut self.model.columns;
        let stride = columns.layout.stride;
        for position in (columns.layout.placed()..columns.positions).rev() {
            let start = columns.layout.start(position);
            if value_in(&play.state, start) != GAP {
                continue;
            }
            play.state.resize(columns.len(), 0);
            play.state.drain(start..start + stride);
            for timer in play.timers.iter_mut().filter(|timer| timer.column >= start) {
                timer.column -= stride;
            }
            for (column, value) in play.state.iter_mut().enumerate() {
                if matches!(columns.content(column), Content::Pooled | Content::Agenda) {
                    *value = columns.without(column, *value, position)?;
                }
            }
            if let Some(used) = &mut self.used {
                used.extend(0..columns.len());
            }
        }
        Ok(())
    }
}
