//! Timers whose times are known only as a zone, and which of them share one.

use super::moments::MARK;
use super::zone::Zone;
use crate::program::Pc;
use crate::runtime::TimerKind;

/// Some timers, in the order in which they run if they are due together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Agenda {
    pub timers: Vec<Timer>,
    pub zone: Zone,
    /// Whether a timer has begun, ended or come due in this step. Time then stands still for them.
    pub is_stirred: bool,
    /// Whether it has been stirred since a tick last began, and its zone is still that of then.
    pub is_fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timer {
    pub record: u64,
    pub kind: TimerKind,
    /// The position of who waits, in an agenda that several may share.
    pub owner: Option<usize>,
    /// For an `every`: where it is written. For a [mark](super::moments): which moment it is of.
    pub pc: Pc,
    pub is_frozen: bool,
    pub is_due: bool,
}

/// Where a timer of a changed agenda comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Old(usize),
    /// `age` orders those that one job has started.
    New {
        left: i64,
        age: u32,
    },
}

impl Timer {
    /// Those that are equal in this go by their ages.
    pub fn order(&self) -> (usize, Pc, bool) {
        (self.owner.unwrap_or(usize::MAX), self.pc, self.kind == MARK)
    }
}

impl Agenda {
    /// The timers are given the oldest first. Also gives where each of its timers comes from.
    pub fn changed(&self, mut timers: Vec<(Timer, Source)>) -> (Self, Vec<Source>) {
        timers.sort_by_key(|(timer, _)| timer.order());
        let (timers, sources): (Vec<_>, Vec<_>) = timers.into_iter().unzip();
        let zone = self.zone.select(sources.iter().map(|source| match *source {
            Source::Old(index) => (index + 1, 0),
            Source::New { left, .. } => (0, left),
        }));
        (Self { is_stirred: !timers.is_empty(), is_fresh: false, timers, zone }, sources)
    }

    pub fn is_running(&self) -> bool {
        self.timers.iter().any(|timer| !timer.is_frozen)
    }

    /// The most of its timers that would do the same.
    pub fn most_alike(&self) -> usize {
        let timers =
            || self.timers.iter().filter(|it| it.kind != MARK).map(|it| (it.record, it.owner));
        timers().map(|timer| timers().filter(|&other| other == timer).count()).max().unwrap_or(0)
    }

    pub fn has_due_fire(&self) -> bool {
        self.timers.iter().any(|timer| timer.is_due && timer.kind == TimerKind::Fire)
    }

    /// At the end of a step. Any time may pass from there, or if it `stays_fresh`, from the next tick.
    pub fn rested(&self, stays_fresh: bool) -> Option<Self> {
        let is_fresh = stays_fresh && self.is_running();
        let rested = Self { is_stirred: false, is_fresh, ..self.clone() };
        let has_none_due = self.timers.iter().all(|timer| !timer.is_due);
        has_none_due.then(|| if is_fresh { rested } else { rested.elapsed() })
    }

    fn elapsed(self) -> Self {
        let zone = self.zone.elapsed(|index| !self.timers[index].is_frozen);
        Self { zone, is_fresh: false, ..self }
    }

    /// Each way in which a tick may begin, with some timers due or none.
    pub fn beginnings(&self) -> Vec<Self> {
        let timers = (1..).zip(&self.timers);
        let later = timers.clone().map(|(clock, timer)| (clock, -i64::from(!timer.is_frozen)));
        let mut all = vec![Self { zone: self.zone.select(later), ..self.clone() }];
        for (clock, _) in timers.filter(|(_, timer)| !timer.is_frozen) {
            let split = |agenda: Self| {
                let due = agenda.zone.clone().within(clock, 0, 0).map(|zone| {
                    let mut timers = agenda.timers.clone();
                    timers[clock - 1].is_due = true;
                    Self { timers, zone, is_stirred: true, is_fresh: false }
                });
                let waiting = agenda.zone.clone().within(0, clock, -1);
                waiting.map(|zone| Self { zone, ..agenda }).into_iter().chain(due)
            };
            all = all.into_iter().flat_map(split).collect();
        }
        for agenda in all.iter_mut().filter(|agenda| !agenda.is_stirred) {
            // Any other zone already holds all that time makes of it.
            *agenda = if self.is_fresh { agenda.clone().elapsed() } else { self.clone() };
        }
        all
    }
}

/// Which parts of the plan keep their timers in one agenda. One more part, after the last, stands
/// for the senders that are gone.
#[derive(Clone, Debug, PartialEq)]
pub struct Groups {
    /// By part: the first of its group.
    leaders: Vec<usize>,
    /// By part: whether it has been joined. A spawned entity waits in an agenda of its own till then.
    is_joined: Vec<bool>,
    /// How many timers that are alike an agenda may hold, and how many entities may be spawned.
    pub most_alike: usize,
    pub most_spawned: usize,
    /// How many zones the same timers have, before one may stand for another.
    pub exact_zones: usize,
}

impl Groups {
    pub fn new(parts: usize) -> Self {
        let (leaders, is_joined) = ((0..=parts).collect(), vec![false; parts + 1]);
        Self { leaders, is_joined, most_alike: 4, most_spawned: 32, exact_zones: 16 }
    }

    pub fn leader(&self, part: usize) -> usize {
        self.leaders[part]
    }

    pub fn is_joined(&self, part: usize) -> bool {
        self.is_joined[part]
    }

    /// Says whether that changed anything. The parts from `first_spawned` on are classes.
    pub fn join(&mut self, parts: &[usize], first_spawned: usize) -> bool {
        let (before, leaders) =
            (self.clone(), Vec::from_iter(parts.iter().map(|&it| self.leaders[it])));
        let Some(&first) = leaders.iter().min() else { return false };
        for leader in self.leaders.iter_mut().filter(|leader| leaders.contains(leader)) {
            *leader = first;
        }
        for &part in parts.iter().filter(|&&part| part >= first_spawned) {
            self.is_joined[part] = true;
        }
        *self != before
    }

    /// Says whether that changed anything.
    pub fn keep_zones_apart(&mut self) -> bool {
        std::mem::replace(&mut self.exact_zones, usize::MAX) != usize::MAX
    }

    /// Allows for larger piles, up to a point.
    pub fn make_room(&mut self) -> bool {
        (self.most_alike, self.most_spawned) = (self.most_alike * 2, self.most_spawned * 2);
        self.most_alike <= 16
    }
}
