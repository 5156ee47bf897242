//! The part of a level that nothing the player does can disturb, such as a press that never stops.
//!
//! Its state follows from the time alone, and in the end repeats. So there is a *moment*, with exact
//! times, that comes round again and again in every play.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Halt;
use super::agenda::Source;
use super::columns::{Column, Content, FAULT, value_in};
use super::diagram::{ANY, Set, Value};
use super::model::{Event, Knowledge, Model};
use super::play::{Input, Play, Running};
use super::space::Space;
use super::zone::Zone;
use crate::runtime::Generator;

/// An event with more cases that differ in the clockwork is taken to disturb it.
const MOST_CASES: usize = 2000;
/// A piece of clockwork that has not repeated after this many steps is not relied on.
const MOST_STEPS: usize = 100_000;
/// How many plays try to disturb it, and for how many steps.
const TRIALS: usize = 64;
const TRIAL_STEPS: usize = 48;

/// The columns of the clockwork, and a play that is at the moment.
pub struct Moment {
    pub columns: BTreeSet<Column>,
    pub play: Play,
}

impl Moment {
    pub fn values(&self) -> Vec<(Column, Value)> {
        self.columns.iter().map(|&it| (it, value_in(&self.play.state, it))).collect()
    }
}

/// An outcome, as far as some columns go: what it reads, and what it does.
#[derive(PartialEq, Eq, Hash)]
struct Projection {
    reads: BTreeMap<Column, Value>,
    writes: BTreeMap<Column, (Value, Vec<Edit>)>,
    /// The agenda of each new timer, the oldest first. Fires that are due together come in this order.
    started: Vec<Column>,
}

/// A timer that stays, or the length of a new one.
type Edit = Result<usize, i64>;

/// Those of some columns whose change by an event depends on more than those columns.
fn disturbed(knowledge: &Knowledge, columns: &BTreeSet<Column>) -> Vec<Column> {
    let mut all = FxHashSet::default();
    for case in &knowledge.cases {
        for outcome in &case.outcomes {
            let own = |pair: &&(Column, Value)| columns.contains(&pair.0);
            let reads = BTreeMap::from_iter(case.reads.iter().filter(own).copied());
            let mut writes = BTreeMap::from_iter(
                outcome.writes.iter().filter(own).map(|it| (it.0, (it.1, vec![]))),
            );
            let mut started = BTreeMap::new();
            for (column, sources) in outcome.edits.iter().filter(|edit| columns.contains(&edit.0)) {
                let edits = sources.iter().map(|source| match *source {
                    Source::Old(index) => Ok(index),
                    Source::New { left, age } => {
                        started.insert(age, *column);
                        Err(left)
                    }
                });
                writes.entry(*column).or_insert((ANY, vec![])).1 = edits.collect();
            }
            all.insert(Projection { reads, writes, started: started.into_values().collect() });
        }
    }
    let written = Vec::from_iter(knowledge.written.intersection(columns).copied());
    if all.len() > MOST_CASES {
        return written;
    }
    let mut found = BTreeSet::new();
    for (index, a) in all.iter().enumerate() {
        for b in all.iter().take(index) {
            if a.reads
                .iter()
                .all(|(column, value)| b.reads.get(column).is_none_or(|it| it == value))
            {
                found.extend(written.iter().filter(|it| a.writes.get(it) != b.writes.get(it)));
                if a.writes == b.writes && a.started != b.started {
                    found.extend(&a.started);
                }
            }
        }
    }
    found.into_iter().collect()
}

/// A play's values and times in some columns, and the order in which those timers began.
fn projection(play: &Play, columns: &BTreeSet<Column>) -> (Vec<Value>, Vec<(Column, i64)>) {
    let mut timers = Vec::from_iter(play.timers.iter().filter(|it| columns.contains(&it.column)));
    timers.sort_by_key(|timer| timer.age);
    let values = columns.iter().map(|&column| value_in(&play.state, column));
    (values.collect(), timers.iter().map(|timer| (timer.column, timer.left)).collect())
}

impl Model<'_, '_> {
    pub fn moment(
        &mut self,
        mut pieces: Vec<BTreeSet<Column>>,
        starts: &[Play],
    ) -> Result<Moment, Halt> {
        let mut play = starts[0].clone();
        let mut seen = vec![FxHashSet::default(); pieces.len()];
        let mut columns = BTreeSet::new();
        for _ in 0..MOST_STEPS {
            for at in (0..pieces.len()).rev() {
                if !seen[at].insert(projection(&play, &pieces[at])) {
                    columns.append(&mut pieces.swap_remove(at));
                    seen.swap_remove(at);
                }
            }
            if pieces.is_empty() {
                break;
            }
            let ticks = self.player().longest_wait(&play)?.unwrap_or(1);
            play = self.player().step(&play, Input::Wait(ticks))?.pop().ok_or(Halt::Diverged)?.1;
        }
        Ok(Moment { columns, play })
    }

    /// Its pieces, none of which depends on another. Every event must have a case for each state
    /// that can be reached from the starts.
    pub fn clockwork(&self, starts: &[Play]) -> Vec<BTreeSet<Column>> {
        let (all, placed) = (&self.columns, self.columns.layout.placed());
        let may_be = |&column: &Column| {
            let alone = BTreeSet::from([column]);
            column != FAULT
                && starts.iter().all(|it| projection(it, &alone) == projection(&starts[0], &alone))
                && !all.mentions_spawned(column)
        };
        let mut columns = BTreeSet::from_iter((0..all.layout.first_spawned).filter(may_be));
        // Each agenda starts in one way, but their timers may have begun in different orders.
        if starts.iter().any(|it| projection(it, &columns) != projection(&starts[0], &columns)) {
            columns.retain(|&column| starts[0].timers.iter().all(|timer| timer.column != column));
        }
        loop {
            let count = columns.len();
            for (event, knowledge) in &self.events {
                let lost = match *event {
                    _ if knowledge.written.is_disjoint(&columns) => vec![],
                    Event::Expire(at) | Event::Tick(at) | Event::Test(at) if at < placed => {
                        disturbed(knowledge, &columns)
                    }
                    Event::Deliver(column) if columns.contains(&column) => {
                        disturbed(knowledge, &columns)
                    }
                    _ => knowledge.written.iter().copied().collect(),
                };
                columns.retain(|column| !lost.contains(column));
            }
            if columns.len() == count {
                break;
            }
        }
        let changes = |column: &Column| {
            all.content(*column) == Content::Clock && all.values(*column).len() > 1
                || self.events.values().any(|it| it.written.contains(column))
        };
        let mut pieces =
            Vec::from_iter(columns.iter().filter(|it| changes(it)).map(|&it| BTreeSet::from([it])));
        for knowledge in self.events.values().filter(|it| !it.written.is_disjoint(&columns)) {
            let joined = pieces.extract_if(.., |piece| !piece.is_disjoint(&knowledge.support));
            let joined = BTreeSet::from_iter(joined.flatten());
            pieces.push(joined);
        }
        pieces
    }

    /// Whether some columns keep in step while one player waits, and another does anything.
    fn keep_in_step(
        &mut self,
        columns: &BTreeSet<Column>,
        [mut idle, mut busy]: [Play; 2],
        random: &mut Generator,
    ) -> Result<bool, Halt> {
        let mut player = self.player();
        for _ in 0..TRIAL_STEPS {
            if projection(&idle, columns) != projection(&busy, columns) {
                return Ok(false);
            } else if idle.state[FAULT] != 0 || busy.state[FAULT] != 0 {
                break;
            }
            let actions = player.actions(&busy)?;
            let input = match actions.get(random.up_to(2 * actions.len() as u64) as usize) {
                Some(&action) => Input::Act(action),
                None => {
                    let waits = [player.longest_wait(&idle)?, player.longest_wait(&busy)?];
                    let wait = Input::Wait(waits.into_iter().flatten().min().unwrap_or(1));
                    idle = player.any_step(&idle, wait, random)?.1;
                    wait
                }
            };
            busy = player.any_step(&busy, input, random)?.1;
        }
        Ok(true)
    }
}

impl Space<'_, '_, '_> {
    /// One play in a state at the moment, and all the times that its timers may have left.
    pub fn at_moment(&self, state: &[Value], moment: &Moment) -> (Play, Zone) {
        let mut play = Play { state: state.into(), timers: vec![], ..moment.play };
        let mut times = Zone::default();
        for column in self.agendas() {
            if moment.columns.contains(&column) {
                let exact = moment.play.timers.iter().filter(|timer| timer.column == column);
                times =
                    times.product(&Zone::default().select(exact.clone().map(|it| (0, it.left))));
                play.timers.extend(exact);
                continue;
            }
            let zone = &self.model.columns.agenda(column, value_in(state, column)).zone;
            times = times.product(zone);
            for &left in &zone.middle()[1..] {
                play.timers.push(Running { column, left, age: play.next_age });
                play.next_age += 1;
            }
        }
        (play, times)
    }

    /// A proof rests on the clockwork, so real plays try to disturb it: from the starts, and from all
    /// over a set, also where no random walk would come.
    pub fn check_clockwork(
        &mut self,
        moment: &Moment,
        set: Set,
        starts: &[Play],
    ) -> Result<(), Halt> {
        if moment.columns.is_empty() {
            return Ok(());
        }
        let (at_moment, mut random) = (self.cube(&moment.values(), &[]), Generator::new(0));
        let set = self.diagrams.image(set, at_moment);
        self.check()?;
        let mut pairs = Vec::from_iter(starts.iter().map(|it| [starts[0].clone(), it.clone()]));
        for _ in 0..TRIALS {
            let state = self.pick(set, |count| random.up_to(count as u64 - 1) as usize);
            pairs.extend(state.map(|it| [moment.play.clone(), self.at_moment(&it, moment).0]));
        }
        for pair in pairs {
            if !self.model.keep_in_step(&moment.columns, pair, &mut random)? {
                return Err(Halt::Diverged);
            }
        }
        Ok(())
    }
}

#[test]
fn what_the_player_can_disturb_does_not_pass_for_clockwork() {
    use super::Effort;
    use super::agenda::Groups;
    use crate::verify::tests::Case;

    // No random walk finds the code.
    let source = "flag code: int
        action Key(n: 0..9) if code < 6 { if n == 7 { code += 1 } else { code = 0 } }
        entity free { state Up for 2t then Down; state Down for 3t then Up }
        entity held {
            state Up for 2t then Down { action Jam if code == 6 { goto Up } }
            state Down for 3t then Up
        }
        goal both: free in Up && held in Down";
    let case = Case::up_to(source.into(), false, 1000);
    let (task, never) = (case.task(), &mut |_| false);
    let slice = task.slice().unwrap();
    let (rules, mut effort) = (task.rules(&slice), Effort::new(u64::MAX, usize::MAX, never));
    let mut model = Model::new(&rules, Groups::new(slice.plan.parts.len()), &mut effort).unwrap();
    let (starts, order) = (model.starts().unwrap().0, model.order());
    let mut space = Space::new(&mut model, order);
    let start = space.single(&starts[0].state);
    let all = space.reach(start, None).unwrap().0;
    let passes = [1, 2].map(|position| {
        let layout = &space.model.columns.layout;
        let piece = (layout.start(position)..layout.start(position + 1)).collect();
        let moment = space.model.moment(vec![piece], &starts).unwrap();
        space.check_clockwork(&moment, all, &starts).is_ok()
    });
    assert_eq!(passes, [true, false]);
}
