//! No game has a clock, but each has delays.
//!
//! A clock starts with the level, and another whenever the logic keeps `now`. Its *marks* are the
//! ages at which some [reading](super::readings) of it comes out otherwise. A state knows only the
//! last mark that each clock has passed, and a timer takes it to the next.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::logic::Logic;
use super::readings::Reading;
use super::timers::Timer;
use super::{Refusal, refuse};
use crate::program::{KeyId, Pc, PlacedId};
use crate::runtime::snapshot;
use crate::syntax::Span;

pub type ClockId = usize;

pub const START: ClockId = 0;
/// The clock that would start with the running step.
pub const NOW: ClockId = usize::MAX;
/// With more, the logic is taken to depend on the exact time.
const MOST_MARKS: usize = 64;
/// For one holder. They multiply the states.
const MOST_CLOCKS: usize = 6;

/// Where a clock's start was first kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Key(PlacedId, KeyId),
    Wait(Option<PlacedId>, Pc),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Start,
    /// The number tells apart those that run at once, as after a copy.
    Kept(Holder, usize),
    /// It starts with another, and again after each period.
    Round(ClockId, i64),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Ages {
    /// Of the clocks that run.
    pub present: BTreeMap<ClockId, i64>,
    /// How old the second was when the first started.
    pub past: BTreeMap<(ClockId, ClockId), i64>,
}

/// All that has been learnt of one piece's clocks.
pub struct Clocks {
    pub tickrate: u32,
    /// Without this, an exact reading goes only where it does not matter.
    pub needs_exact_time: bool,
    pub readings: IndexSet<Reading, FxBuildHasher>,
    /// In the running step.
    pub ages: Ages,
    /// The code that has last asked.
    pub at: Span,
    /// Whether a mark, or the like, is new. The search must then start again.
    pub has_learnt: bool,
    startup: i64,
    /// Each mark has the code that needs it.
    marks: IndexMap<Source, BTreeMap<i64, Span>, FxBuildHasher>,
    /// Those whose starts are compared.
    pairs: BTreeSet<(ClockId, ClockId)>,
    /// The keys that have held a tick of the level, and the furthest that any was from `now`.
    stamped: BTreeSet<(PlacedId, KeyId)>,
    furthest: i64,
}

impl Clocks {
    pub fn new(logic: &Logic) -> Self {
        Self {
            tickrate: logic.schema.tickrate,
            needs_exact_time: logic.needs_exact_time(),
            readings: IndexSet::default(),
            ages: Ages::default(),
            at: Span::default(),
            has_learnt: false,
            startup: logic.startup(),
            marks: IndexMap::from_iter([(Source::Start, BTreeMap::new())]),
            pairs: BTreeSet::new(),
            stamped: BTreeSet::new(),
            furthest: 0,
        }
    }

    fn source(&self, clock: ClockId) -> Option<Source> {
        self.marks.get_index(clock).map(|it| *it.0)
    }

    fn clock(&mut self, source: Source) -> ClockId {
        let entry = self.marks.entry(source);
        let clock = entry.index();
        entry.or_default();
        clock
    }

    /// The one with which it starts.
    pub fn base(&self, clock: ClockId) -> ClockId {
        if let Some(Source::Round(base, _)) = self.source(clock) { base } else { clock }
    }

    pub fn period(&self, clock: ClockId) -> Option<i64> {
        if let Source::Round(_, period) = self.source(clock)? { Some(period) } else { None }
    }

    pub fn going_round(&mut self, base: ClockId, period: i64) -> Option<ClockId> {
        let source = Some(Source::Round(base, period)).filter(|_| self.base(base) == base)?;
        self.has_learnt |= !self.marks.contains_key(&source);
        Some(self.clock(source))
    }

    /// The clock whose age decides a reading, that age, and whether it counts up or down.
    pub fn locate(&mut self, Reading { from, to, .. }: Reading) -> (ClockId, i64, i64) {
        for (older, newer, sign) in [(from, to, 1), (to, from, -1)] {
            let Ages { present, past } = &self.ages;
            let age = if newer == NOW { present.get(&older) } else { past.get(&(newer, older)) };
            if let Some(&age) = age {
                return (older, age, sign);
            }
        }
        if from != NOW && to != NOW {
            self.has_learnt |= self.pairs.insert((from, to)) | self.pairs.insert((to, from));
        }
        (from.min(to), 0, if from < to { 1 } else { -1 })
    }

    pub fn mark(&mut self, clock: ClockId, age: i64) {
        let first = if clock == START { self.startup } else { 0 };
        if first < age && self.period(clock).is_none_or(|period| age < period) {
            self.has_learnt |= !self.marks[clock].contains_key(&age);
            self.marks[clock].entry(age).or_insert(self.at);
        }
    }

    pub fn require_few_marks(&self) -> Result<(), Refusal> {
        let crowded = self.marks.values().find(|marks| marks.len() > MOST_MARKS);
        let Some((_, &at)) = crowded.and_then(BTreeMap::last_key_value) else { return Ok(()) };
        let message = format!("this use of `now` tells more than {MOST_MARKS} times apart");
        let hint = "the game has no clock, and needs a delay for each; \
            compare the time with a limit, or wait in a state";
        Err(refuse(at, message).hint(hint).into())
    }

    /// Starts the level's own clock, as at the startup.
    pub fn begin(&mut self) -> Vec<Timer> {
        self.ages = Ages::default();
        self.start_with(START, self.startup)
    }

    fn start_with(&mut self, base: ClockId, age: i64) -> Vec<Timer> {
        let clocks = Vec::from_iter((0..self.marks.len()).filter(|&it| self.base(it) == base));
        clocks.into_iter().flat_map(|clock| self.start(clock, age)).collect()
    }

    /// All its timers start at once, so that each is due before any wait that ends with it.
    fn start(&mut self, clock: ClockId, age: i64) -> Vec<Timer> {
        let (period, marks) = (self.period(clock), &self.marks[clock]);
        let age = period.map_or(age, |period| age % period);
        self.ages.present.insert(clock, age);
        let ahead = marks.range(age + 1..).map(|(&mark, &at)| (mark, at));
        let ahead = ahead.chain(period.zip(marks.values().next().copied()));
        ahead.map(|(mark, at)| Timer::ageing(clock, mark, mark - age, at)).collect()
    }

    /// Gives the timers for the next round, if that begins.
    pub fn pass(&mut self, clock: ClockId, mark: i64) -> Vec<Timer> {
        self.ages.present.insert(clock, mark);
        if self.period(clock) == Some(mark) { self.start(clock, 0) } else { vec![] }
    }

    /// Ends a step that has left these readings, each with its holder and place. It stops the clocks
    /// that none of them reads. If one reads `now`, it gives the clock for that, and its timers.
    pub fn keep(
        &mut self,
        kept: &[(Reading, Holder, Span)],
    ) -> Result<Option<(ClockId, Vec<Timer>)>, Refusal> {
        let read = kept.iter().flat_map(|it| [it.0.from, it.0.to]).chain([START]);
        let read = BTreeSet::from_iter(read.map(|clock| self.base(clock)));
        let before = self.ages.present.clone();
        let running =
            BTreeSet::from_iter(before.keys().filter(|&&it| read.contains(&self.base(it))));
        self.ages.present.retain(|clock, _| running.contains(clock));
        self.ages.past.retain(|(a, b), _| running.contains(a) && running.contains(b));
        for &(reading, holder, _) in kept {
            if let (Some(offset), Holder::Key(entity, key)) = (reading.as_stamp(), holder) {
                self.stamped.insert((entity, key));
                self.furthest = self.furthest.max(offset.saturating_abs());
            }
        }
        let Some(&(_, holder, at)) = kept.iter().find(|it| it.0.from == NOW || it.0.to == NOW)
        else {
            return Ok(None);
        };
        let mut clocks = (0..MOST_CLOCKS).map(|number| self.clock(Source::Kept(holder, number)));
        let Some(clock) = clocks.find(|clock| !running.contains(clock)) else {
            let message = format!("more than {MOST_CLOCKS} times can be kept here at once");
            let hint =
                "each needs delays of its own; keep fewer, or let a state admit one at a time";
            return Err(refuse(at, message).hint(hint).into());
        };
        for &pair in self.pairs.iter().filter(|pair| pair.0 == clock && running.contains(&pair.1)) {
            self.ages.past.insert(pair, before[&pair.1]);
        }
        Ok(Some((clock, self.start_with(clock, 0))))
    }

    pub fn stamps(&self) -> Stamps {
        let mut stamps = Stamps { keys: self.stamped.clone(), ..Stamps::default() };
        stamps.folds[1].horizon = self.furthest;
        for (clock, marks) in self.marks.values().enumerate() {
            let (side, period) = (usize::from(self.base(clock) != START), self.period(clock));
            stamps.marks[side].extend(marks.keys().copied().chain(period).map(|it| (it, period)));
            let (fold, last) = (&mut stamps.folds[side], marks.keys().last().unwrap_or(&0));
            match period {
                Some(period) if fold.period % period != 0 => {
                    fold.period = fold.period.saturating_mul(period);
                }
                Some(_) => {}
                None if side == 0 => fold.horizon = *last,
                None => fold.horizon = fold.horizon.max(last.saturating_add(self.furthest)),
            }
        }
        if self.pairs.iter().any(|&(a, b)| a != START && b != START) {
            stamps.folds[1] = snapshot::Clock::EXACT;
        }
        stamps
    }
}

/// What a comparison must know of the clocks, since the level itself keeps real ticks.
#[derive(Default)]
pub struct Stamps {
    /// The keys that hold a tick of the level.
    pub keys: BTreeSet<(PlacedId, KeyId)>,
    /// For the level's start, and for those keys: which ages are alike, and each mark with its period.
    pub folds: [snapshot::Clock; 2],
    marks: [Vec<(i64, Option<i64>)>; 2],
}

impl Stamps {
    pub fn until_mark(&self, is_kept: bool, age: i64) -> Option<i64> {
        let until = |&(mark, period): &(i64, Option<i64>)| match period {
            Some(period) => (mark - age - 1).rem_euclid(period) + 1,
            None => mark - age,
        };
        self.marks[usize::from(is_kept)].iter().map(until).filter(|&ticks| ticks > 0).min()
    }
}
