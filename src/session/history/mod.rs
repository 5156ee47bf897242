//! The world with its past: a log of what was done to it, and checkpoints to replay that from.
//!
//! Plain ticks are not in the log. They are what happens between its entries.

mod checkpoints;
mod hosting;
#[cfg(feature = "cli")]
mod places;
mod replay;

use std::collections::BTreeMap;

use checkpoints::Checkpoints;
use hosting::CallLog;
pub use hosting::Hosting;
use replay::{Entry, Executor};
pub use replay::{Listener, Move, NoListener};

use super::{Build, Console};
use crate::Fire;
use crate::compile::Level;
use crate::runtime::{Call, Collector, Event, Outcome, World};
use crate::save::{Restored, Save, SaveError};
use crate::value::Value;

/// Ticks run in batches of this many, with a chance for a checkpoint after each.
const BATCH: i64 = 32;

/// A point in the history: after this many entries of the log, at this tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    entries: usize,
    pub tick: i64,
}

pub struct History {
    builds: BTreeMap<usize, Build>,
    build: usize,
    world: World,
    log: Vec<Entry>,
    /// How many of the log's entries lie in the past.
    played: usize,
    /// The end of the future that going back has left.
    horizon: Moment,
    /// Entries before this belong to earlier commands, to which `undo` can return.
    sealed: usize,
    checkpoints: Checkpoints,
    pub hosting: Hosting,
    /// How many calls of host functions lie in the past.
    calls: u64,
    /// The entries of the log that are steps of a recording.
    marks: Vec<usize>,
}

impl History {
    pub fn new(build: Build, hosting: Hosting, keeps_checkpoints: bool) -> Self {
        let world = build.empty_world();
        let budget = build.config.options.limits.history_size;
        Self {
            checkpoints: Checkpoints::new(&world, keeps_checkpoints, budget),
            builds: [(0, build)].into(),
            build: 0,
            world,
            log: vec![],
            played: 0,
            horizon: Moment::default(),
            sealed: 0,
            hosting,
            calls: 0,
            marks: vec![],
        }
    }

    pub fn build(&self) -> &Build {
        &self.builds[&self.build]
    }

    /// No two builds of a session have the same.
    pub fn build_number(&self) -> usize {
        self.build
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// For adding sources and commands, which changes nothing that has run.
    pub fn level_mut(&mut self) -> &mut Level {
        self.level_and_world().0
    }

    pub fn level_and_world(&mut self) -> (&mut Level, &World) {
        let build = self.builds.get_mut(&self.build).expect("the present is never forgotten");
        (&mut build.level, &self.world)
    }

    pub fn calls(&self) -> u64 {
        self.calls
    }

    pub fn end_answers_here(&mut self) {
        self.hosting.end_answers(self.calls);
    }

    /// Says that the next entry is a step of a recording.
    pub fn mark(&mut self) {
        self.forget_future();
        self.marks.push(self.played);
    }

    /// How many of those come before a moment, and the tick of the last.
    pub fn marks_before(&self, moment: Moment) -> (usize, i64) {
        let count = self.marks.partition_point(|&entry| entry < moment.entries);
        (count, self.marks[..count].last().map_or(0, |&entry| self.log[entry].tick))
    }

    /// The world after one of those that was a load, unless that has been forgotten.
    pub fn after_mark(&self, mark: usize) -> Option<(&Level, &World)> {
        let moment =
            Moment { entries: self.marks[mark] + 1, tick: self.log[self.marks[mark]].tick };
        let kept = self.checkpoints.at_or_before(moment);
        (kept.moment == moment).then(|| (&self.builds[&kept.build].level, &kept.world))
    }

    /// Restores a save as a game has, with the recording's answers. It must then be put in place.
    pub fn restore_as_game(
        &mut self,
        save: &Save,
        build: Option<&Build>,
        force: bool,
    ) -> Result<(Restored, Vec<Event>), SaveError> {
        let Build { level, config, .. } = build.unwrap_or(&self.builds[&self.build]);
        let mut silent = NoListener;
        let mut executor = Executor::new(level, &mut silent, &self.hosting.log, self.calls);
        let mut collector = Collector { host: Some(&mut executor), ..Collector::tracing() };
        let limits = config.options.limits.clone();
        let restored = save.restore_without_prompt(level, limits, force, &mut collector)?;
        let events = collector.events;
        self.calls = executor.calls;
        Ok((restored, events))
    }

    /// Runs pure code, which is no part of the history. A fault in it is the error.
    pub fn query(&mut self, call: Call) -> Result<Value, String> {
        let level = &self.builds[&self.build].level;
        let Some(game) = self.hosting.lend(level) else {
            return self.world.query(&level.program, call, None);
        };
        let queued = game.queue().fires.len();
        let value = self.world.query(&level.program, call, Some(game));
        game.queue().fires.truncate(queued);
        value
    }

    pub fn next_queued(&mut self) -> Option<Result<Fire, Box<Event>>> {
        self.hosting.queue()?.next(&self.world)
    }

    /// Runs the present world, for the first time or again. It also gives the steps that this took.
    fn run<T>(
        &mut self,
        listener: &mut dyn Listener,
        is_new: bool,
        work: impl FnOnce(&mut Executor, &mut World, &[Entry]) -> T,
    ) -> (T, u64) {
        let level = &self.builds[&self.build].level;
        self.hosting.lend(level);
        let mut executor = Executor::new(level, listener, &self.hosting.log, self.calls);
        executor.game = self.hosting.game.as_deref_mut().filter(|_| is_new);
        let done = work(&mut executor, &mut self.world, &self.log);
        let Executor { calls, results, steps, .. } = executor;
        self.calls = calls;
        self.hosting.log.results.extend(results);
        (done, steps)
    }

    pub fn now(&self) -> Moment {
        Moment { entries: self.played, tick: self.world.now() }
    }

    pub fn begin_command(&mut self) -> Moment {
        self.sealed = self.played;
        self.now()
    }

    /// Makes a move, and gives the value of a command that has one.
    pub fn perform(
        &mut self,
        action: Move,
        listener: &mut dyn Listener,
    ) -> (Outcome, Option<Value>) {
        self.forget_future();

        let mut entry = Entry { action, tick: 0, paused_after: None };
        let (((outcome, answer), instructions), steps) =
            self.run(listener, true, |executor, world, _| {
                (executor.perform(world, &entry), executor.instructions)
            });
        entry.tick = self.world.now();
        entry.paused_after = (outcome == Outcome::Paused).then_some(instructions);
        self.append(entry);
        self.horizon = self.now();
        self.checkpoints.offer(self.now(), self.build, self.calls, &self.world, steps);
        (outcome, answer)
    }

    /// A pause that nobody made use of leaves nothing in the log.
    fn append(&mut self, mut entry: Entry) {
        if let Move::Resume = entry.action
            && self.log.len() > self.sealed
            && let Some(paused) = self.log.pop_if(|last| last.paused_after.is_some())
        {
            let total = entry.paused_after.zip(paused.paused_after).map(|(a, b)| a + b);
            entry = Entry { paused_after: total, ..paused };
        }
        if !matches!(entry.action, Move::Tick) || entry.paused_after.is_some() {
            self.log.push(entry);
        }
        self.played = self.log.len();
    }

    /// Lets time pass up to a tick, until the listener wants to stop, or until a host function has
    /// queued a fire. It must not pause.
    pub fn advance(&mut self, to: i64, listener: &mut dyn Listener) {
        self.forget_future();
        self.run_ticks(to, listener, true);
        self.horizon = self.now();
    }

    fn run_ticks(&mut self, to: i64, listener: &mut dyn Listener, is_new: bool) {
        while self.world.now() < to
            && !listener.should_stop(&self.world)
            && !self.hosting.has_queued()
        {
            let end = to.min(self.world.now().saturating_add(BATCH));
            let (_, steps) =
                self.run(listener, is_new, |executor, world, _| executor.tick_to(world, end));
            self.checkpoints.offer(self.now(), self.build, self.calls, &self.world, steps);
        }
    }

    /// Puts another world in the place of this one, and perhaps another build of the level.
    pub fn replace(&mut self, action: Move, world: World, build: Option<Build>) {
        self.forget_future();
        if let Some(build) = build {
            self.build = self.checkpoints.next_build();
            self.builds.insert(self.build, build);
        }
        self.world = world;
        self.append(Entry { action, tick: self.world.now(), paused_after: None });
        self.horizon = self.now();
        let (moment, level) = (self.now(), &self.builds[&self.build].level);
        self.checkpoints.pin(moment, self.build, self.calls, &self.world, level);
        self.builds.retain(|&number, _| self.checkpoints.uses_build(number));
    }

    pub fn forget_future(&mut self) {
        if self.horizon != self.now() {
            self.log.truncate(self.played);
            self.marks.truncate(self.marks.partition_point(|&entry| entry < self.played));
            if self.hosting.log.end.is_none() {
                self.hosting.log.results.split_off(&self.calls);
            }
            self.horizon = self.now();
            self.checkpoints.forget_after(self.horizon);
        }
    }

    /// The end of the future that going back has left, or else the present.
    pub fn horizon(&self) -> Moment {
        self.horizon
    }

    /// Whether a moment is still in the history, past or future.
    pub fn holds(&self, moment: Moment) -> bool {
        (self.checkpoints.first()..=self.horizon).contains(&moment)
    }

    /// The ticks that can be reached by number. A saved game brings its own, so they start there.
    pub fn ticks(&self) -> std::ops::RangeInclusive<i64> {
        self.beginning().tick..=self.horizon.tick
    }

    fn beginning(&self) -> Moment {
        let restored = self.log.iter().rposition(|entry| matches!(entry.action, Move::Restore));
        let moment = restored.map(|at| Moment { entries: at + 1, tick: self.log[at].tick });
        moment.unwrap_or_default().max(self.checkpoints.first())
    }

    /// Whether the history of the present world goes back to the start of the level.
    pub fn is_whole(&self) -> bool {
        self.log
            .get(self.beginning().entries)
            .is_some_and(|first| matches!(first.action, Move::Load))
    }

    /// The last moment of one of [`Self::ticks`].
    pub fn end_of(&self, tick: i64) -> Moment {
        let first = self.beginning().entries;
        Moment { entries: first + self.log[first..].partition_point(|e| e.tick <= tick), tick }
    }

    /// Goes to a moment that it [holds](Self::holds). The future stays.
    pub fn go_to(&mut self, moment: Moment) {
        if let Some(queue) = self.hosting.queue() {
            queue.fires.clear();
        }
        let nearest = self.checkpoints.at_or_before(moment);
        if !(nearest.moment..=moment).contains(&self.now()) {
            self.world = nearest.world.clone();
            (self.build, self.calls) = (nearest.build, nearest.calls);
            self.played = nearest.moment.entries;
        }
        for at in self.played..moment.entries {
            self.run_ticks(self.log[at].start(), &mut NoListener, false);
            self.run(&mut NoListener, false, |executor, world, log| {
                executor.replay(world, &log[at])
            });
            self.played += 1;
        }
        self.run_ticks(moment.tick, &mut NoListener, false);
    }

    /// The past in segments from one checkpoint to the next, the latest first.
    pub fn segments(&self) -> impl Iterator<Item = Segment<'_>> {
        let (beginning, mut end) = (self.beginning(), self.now());
        let starts = self.checkpoints.up_to(end).rev();
        starts.take_while(move |start| start.moment >= beginning).map(move |start| {
            let segment = Segment {
                level: &self.builds[&start.build].level,
                world: &start.world,
                entries: &self.log[start.moment.entries..end.entries],
                last_tick: end.tick,
                log: &self.hosting.log,
                calls: start.calls,
            };
            end = start.moment;
            segment
        })
    }
}

/// A part of the past, in one build of the level.
pub struct Segment<'a> {
    pub level: &'a Level,
    /// As it was at the start.
    pub world: &'a World,
    entries: &'a [Entry],
    pub last_tick: i64,
    log: &'a CallLog,
    calls: u64,
}

impl Segment<'_> {
    /// Runs it again, on a copy, and gives that.
    pub fn replay(&self, listener: &mut dyn Listener, console: &dyn Console) -> World {
        let (mut world, mut executor) =
            (self.world.clone(), Executor::new(self.level, listener, self.log, self.calls));
        executor.console = console;
        for entry in self.entries {
            if !executor.tick_to(&mut world, entry.start()) {
                return world;
            }
            executor.replay(&mut world, entry);
        }
        executor.tick_to(&mut world, self.last_tick);
        world
    }
}
