//! Runs an event on the VM, and makes a case of what it read and wrote.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Halt;
use super::agenda::{Source, Timer};
use super::columns::{Column, Content, FAULT, NOW, Unpacked, value_in};
use super::diagram::Value;
use super::model::{Case, Event, MOST_SWEEPS, Model, Outcome};
use super::moments::MARK;
use crate::program::{Builtin, Home};
use crate::runtime::snapshot::{Job, Pieces, Tracker, Use, piece};
use crate::runtime::{Call, TimerKind};

/// What a run counts for, beside a unit for each column and each step.
const RUN: u64 = 40;

type Reads = IndexSet<Column, FxBuildHasher>;

/// One event in one state, through all its draws.
struct Lesson<'s> {
    event: Event,
    state: &'s [Value],
    before: Pieces,
    /// For each of its timers: the agenda, and the place in it.
    places: Vec<(Column, usize)>,
    marks: Vec<(Column, usize)>,
    reads: Reads,
    /// The columns that this run has stored to: moments, and others that it had not read.
    stores: FxHashSet<Column>,
    /// Whether it has loaded the level again.
    has_reentered: bool,
    /// The columns that are constant no longer.
    woken: Vec<Column>,
}

impl Model<'_, '_> {
    /// Also gives the columns that have got their second value.
    pub fn run(&mut self, number: usize, state: &[Value]) -> Result<(Case, Vec<Column>), Halt> {
        // Code cannot tell how long a timer has left, nor a moment until its next mark.
        let left = |timer: &Timer, _, _| match timer.kind {
            _ if timer.is_due => 0,
            MARK => 1,
            _ => 100,
        };
        let (rules, Unpacked { pieces: before, places, marks }) =
            (self.rules, self.columns.unpack(state, left));
        let event = *self.events.get_index(number).ok_or(Halt::Diverged)?.0;
        let mut lesson = Lesson {
            event,
            state,
            before,
            places,
            marks,
            reads: Reads::default(),
            stores: FxHashSet::default(),
            has_reentered: false,
            woken: vec![],
        };
        let due = self.due(&mut lesson);
        let job = match event {
            Event::Act(position, input, index) => Job::Act(position, input, index),
            Event::Expire(_) | Event::Deliver(_) => Job::Expire(&due),
            Event::Tick(position) => Job::Tick(position),
            Event::Overlaps => Job::Overlaps,
            Event::Test(position) => Job::Test(position),
            Event::Reenter => Job::Reenter,
            Event::Property(index) => Job::Holds(Call::at_top_level(rules.properties[index])),
        };
        let (mut chooser, mut outcomes) = (rules.chooser(vec![]), vec![]);
        loop {
            let shape = (rules.program, &rules.slice.plan, &self.columns.layout);
            let mut tracker = Tracker::new(shape, &lesson.before, &mut chooser);
            let has_run = tracker.run(&mut self.decoder, &self.columns.pool, &job);
            let has_run = has_run.map_err(|_| Halt::LIMIT)?;
            let Tracker { uses, combinations, steps, made, .. } = tracker;
            self.effort.spend(RUN + steps + self.columns.len() as u64 / 4)?;
            let knowledge = &mut self.events[number];
            (knowledge.steps, knowledge.made) =
                (knowledge.steps.max(steps), knowledge.made.max(made));
            if self.decoder.world.budget().has_overrun {
                return Err(Halt::LIMIT);
            }
            let has_faulted = chooser.faults.iter().any(|fault| rules.covers(fault.span));
            self.has_removed |= chooser.has_removed;
            self.check_removals(event, !chooser.faults.is_empty(), has_faulted)?;
            lesson.has_reentered = has_run && event == Event::Reenter;
            lesson.stores.clear();
            self.note_uses(&mut lesson, &uses);
            let mut outcome = match event {
                Event::Property(_) if has_faulted => {
                    return Err(Halt::Unsupported("a condition faults"));
                }
                Event::Property(index) => {
                    let is_goal =
                        index + rules.program.schema.invariants.len() < rules.properties.len();
                    Outcome { is_active: has_run == is_goal, ..Outcome::default() }
                }
                Event::Act(..) if !has_run && !has_faulted => Outcome::default(),
                _ => self.outcome(&mut lesson, has_faulted)?,
            };
            outcome.is_active |= has_run && matches!(event, Event::Test(_));
            if let Event::Act(position, input, _) = event {
                self.note_combinations(&lesson, (position, input), combinations)?;
            }
            if outcome.is_active || !matches!(event, Event::Act(..)) {
                outcomes.push(Outcome { draws: chooser.path.clone(), ..outcome });
            }
            let goes_on = chooser.advance();
            if chooser.gap.is_some() {
                return Err(Halt::UNTRIED);
            } else if !goes_on {
                let reads = lesson.reads.iter().map(|&it| (it, value_in(state, it))).collect();
                return Ok((Case { reads, outcomes }, lesson.woken));
            }
        }
    }

    /// A real step can still read the keys of an entity that it has removed, where a later event
    /// faults. That is safe only if the fault forbids a proof.
    fn check_removals(
        &mut self,
        event: Event,
        has_fault: bool,
        is_sought: bool,
    ) -> Result<(), Halt> {
        if has_fault && !matches!(event, Event::Act(..) | Event::Property(_)) {
            self.has_late_fault = true;
            self.has_ignored_fault |= !is_sought;
        }
        if self.has_removed && self.has_ignored_fault { Err(Halt::REMOVED) } else { Ok(()) }
    }

    fn note_combinations(
        &mut self,
        lesson: &Lesson,
        (position, input): (usize, crate::program::InputId),
        combinations: Option<usize>,
    ) -> Result<(), Halt> {
        const MOST_COMBINATIONS: usize = 1 << 16;
        let Some(part) = self.columns.part(lesson.state, position) else { return Ok(()) };
        match combinations.filter(|&count| count <= MOST_COMBINATIONS) {
            Some(count) => self.offer(position, input, count),
            None if self.rules.slice.actions[part].contains(&(input, true)) => {
                return Err(Halt::UNTRIED);
            }
            None => {}
        }
        Ok(())
    }

    /// The timers that an event runs.
    fn due(&self, lesson: &mut Lesson) -> Vec<usize> {
        let (column, owner, most) = match lesson.event {
            Event::Expire(position) => {
                self.note_uses(lesson, &[Use::Read(self.columns.layout.start(position))]);
                let Some(part) = self.columns.part(lesson.state, position) else { return vec![] };
                (self.columns.own_agenda(position, part), Some(position), usize::MAX)
            }
            Event::Deliver(column) => (column, None, 1),
            Event::Act(..)
            | Event::Tick(_)
            | Event::Overlaps
            | Event::Test(_)
            | Event::Reenter
            | Event::Property(_) => return vec![],
        };
        self.note_read(lesson, column);
        let is_due = |&index: &usize| {
            let timer = &lesson.before.timers[index];
            lesson.places[index].0 == column && timer.owner == owner && timer.left == 0
        };
        (0..lesson.places.len()).filter(is_due).take(most).collect()
    }

    /// Whether the entities that a value mentions exist is read with it.
    fn note_read(&self, lesson: &mut Lesson, column: Column) {
        if self.columns.content(column) == Content::Marked {
            let owner = self.columns.layout.locate(column).map_or(0, |(position, _)| position);
            self.note_uses(lesson, &[Use::Waits(owner)]);
        } else if lesson.reads.insert(column) {
            let mentions = self.columns.mentions(column, value_in(lesson.state, column));
            lesson.reads.extend(mentions.into_iter().map(|it| self.columns.layout.start(it)));
        }
    }

    fn note_uses(&self, lesson: &mut Lesson, uses: &[Use]) {
        let columns = &self.columns;
        for &used in uses {
            let part = |position| columns.part(lesson.state, position);
            let read = match used {
                Use::Read(column) => Some(column),
                Use::Waits(position) => part(position).map(|it| columns.own_agenda(position, it)),
                Use::Fires(position) => part(position).map(|it| columns.shared_agenda(it)),
                Use::Write(column) => {
                    lesson.stores.insert(column);
                    None
                }
                // Its old marks are stopped.
                Use::Stamp(column) => {
                    lesson.stores.insert(column);
                    Some(column).filter(|_| columns.content(column) == Content::Marked)
                }
            };
            if let Some(column) = read {
                self.note_read(lesson, column);
            }
        }
    }

    /// How the decoder's world differs from the state.
    fn outcome(&mut self, lesson: &mut Lesson, has_faulted: bool) -> Result<Outcome, Halt> {
        let (columns, known) = (&mut self.columns, self.decoder.entities.len());
        let (shape, origin) = (
            (columns.program, columns.plan, &columns.layout),
            (&self.decoder.entities[..], &lesson.before),
        );
        let after =
            self.encoder.take_apart(shape, &self.decoder.world, &mut columns.pool, Some(origin));
        let mut after = after.ok_or(Halt::HEARD)?;
        columns.note_size(&after);
        let (layout, first_new) = (&columns.layout, columns.layout.start(known));
        if after.cells.len() > first_new {
            lesson.reads.extend((layout.placed()..=known).map(|position| layout.start(position)));
        }
        let end = after.cells.len();
        // A new entity's moments count from now, also those that no code has touched.
        let is_moment =
            |column| matches!(columns.content(column), Content::Clock | Content::Marked);
        let needs_tick = columns.content(NOW) == Content::Clock && (first_new..end).any(is_moment);
        lesson.reads.extend(needs_tick.then_some(NOW));
        after.cells.extend(lesson.before.cells.iter().skip(end));
        after.cells[FAULT] = lesson.before.cells[FAULT] | u64::from(has_faulted);
        lesson.reads.extend(has_faulted.then_some(FAULT));
        if let Event::Tick(position) = lesson.event {
            after.cells[layout.start(position) + piece::TURN] = 0;
        }
        let kept_marks = self.renew_marks(lesson, &mut after, first_new);
        let mut outcome = self.edit_agendas(lesson, &after, &kept_marks, end)?;
        for (column, cell) in self.columns.stored(after.cells.clone()).into_iter().enumerate() {
            let columns = &mut self.columns;
            if matches!(columns.content(column), Content::Agenda | Content::Marked) {
                continue;
            }
            let is_changed = cell != columns.cell(column, value_in(lesson.state, column));
            // A vacant position is all zeros, but for the turn that each tick gives it.
            let is_new = (first_new..end).contains(&column)
                && (is_changed || columns.content(column) == Content::Turn);
            let is_stored = is_new || lesson.stores.contains(&column);
            if is_stored || is_changed && lesson.reads.contains(&column) {
                lesson.woken.extend((is_changed && columns.is_constant(column)).then_some(column));
                outcome.writes.push((column, columns.intern(column, cell)?));
            } else if is_changed {
                self.explain_change(lesson, &after, column)?;
            }
        }
        let is_spent = |&(column, value): &(Column, Value)| {
            lesson.reads.contains(&column) && value == value_in(lesson.state, column)
        };
        outcome.writes.retain(|write| !is_spent(write));
        outcome.is_active = !outcome.writes.is_empty() || !outcome.edits.is_empty();
        if self.columns.positions > self.columns.layout.placed() + self.columns.groups.most_spawned
        {
            let last = self.columns.layout.part(&after.cells, self.columns.positions - 1);
            return Err(self.pile(lesson, last));
        }
        Ok(outcome)
    }

    /// A column that a run did not use may differ only in how it refers to an entity that is gone.
    fn explain_change(&self, lesson: &Lesson, after: &Pieces, column: Column) -> Result<(), Halt> {
        let layout = &self.columns.layout;
        let mentions = self.columns.mentions(column, value_in(lesson.state, column));
        let is_stale = mentions.into_iter().any(|it| layout.part(&after.cells, it).is_none());
        let is_wiring = layout.locate(column).is_some_and(|(_, piece)| piece == piece::WIRING);
        if is_stale || is_wiring { Ok(()) } else { Err(Halt::Diverged) }
    }

    /// Starts the marks of the moments that have been set, and gives the places of those that go on.
    fn renew_marks(
        &self,
        lesson: &Lesson,
        after: &mut Pieces,
        first_new: Column,
    ) -> Vec<(Column, usize)> {
        let columns = &self.columns;
        let is_new = |column, cell| {
            column >= first_new
                || lesson.stores.contains(&column)
                || cell != lesson.before.cells[column]
        };
        let goes_on = |&(column, index): &(Column, usize)| {
            let timer = &columns.agenda(column, value_in(lesson.state, column)).timers[index];
            columns.waiter(column, timer).is_some_and(|owner| {
                let moment = columns.marked(owner, timer.pc);
                let has_ended = timer.is_due && lesson.event == Event::Expire(owner);
                !has_ended
                    && columns.layout.part(&after.cells, owner).is_some()
                    && !is_new(moment, after.cells[moment])
            })
        };
        let kept = lesson.marks.iter().copied().filter(goes_on).collect();
        columns.start_marks(after, is_new);
        kept
    }

    /// The world has the columns before `end`.
    fn edit_agendas(
        &mut self,
        lesson: &mut Lesson,
        after: &Pieces,
        kept_marks: &[(Column, usize)],
        end: Column,
    ) -> Result<Outcome, Halt> {
        let mut timers: Vec<(Column, (Timer, Source))> = vec![];
        let mut started = 0..;
        for timed in &after.timers {
            let mut new = || Source::New { left: timed.left, age: started.next().unwrap_or(0) };
            let Some(old) = timed.old else {
                let (column, timer) = self.columns.home(after, timed)?;
                if !lesson.has_reentered {
                    self.note_start(lesson, column, self.columns.waiter(column, &timer));
                }
                self.durations.insert(timed.left);
                timers.push((column, (timer, new())));
                continue;
            };
            // One that is paused as it comes due gets another tick.
            let (column, index) = lesson.places[old];
            let is_same = timed.left == lesson.before.timers[old].left;
            let timer = self.columns.agenda(column, value_in(lesson.state, column)).timers[index];
            let timer =
                Timer { is_frozen: timed.is_frozen, is_due: timer.is_due && is_same, ..timer };
            timers.push((column, (timer, if is_same { Source::Old(index) } else { new() })));
        }
        for &(column, index) in kept_marks {
            let timer = self.columns.agenda(column, value_in(lesson.state, column)).timers[index];
            timers.push((column, (timer, Source::Old(index))));
        }
        timers.sort_by_key(|(_, (timer, _))| timer.order());
        let before = lesson.places.iter().chain(&lesson.marks).map(|it| it.0);
        let mut columns = Vec::from_iter(before.chain(timers.iter().map(|it| it.0)));
        // A load replaces each agenda, whatever that held.
        if lesson.has_reentered {
            columns.extend((0..end).filter(|&it| self.columns.content(it) == Content::Agenda));
        }
        columns.sort_unstable();
        columns.dedup();
        let mut outcome = Outcome::default();
        for column in columns {
            let old = self.columns.agenda(column, value_in(lesson.state, column));
            let own = Vec::from_iter(timers.iter().filter(|it| it.0 == column).map(|it| it.1));
            let is_same =
                own.iter().copied().eq(old.timers.iter().copied().zip((0..).map(Source::Old)));
            let is_replaced =
                lesson.has_reentered && own.iter().all(|it| matches!(it.1, Source::New { .. }));
            if is_same && !is_replaced {
                continue;
            } else if !is_replaced && !lesson.reads.contains(&column) {
                return Err(Halt::Diverged);
            }
            let (agenda, sources) = old.changed(own);
            if agenda.most_alike() > self.columns.groups.most_alike
                || agenda.timers.len() > MOST_SWEEPS
            {
                return Err(self.pile(lesson, None));
            }
            let cell = self.columns.agenda_cell(agenda);
            outcome.writes.push((column, self.columns.intern(column, cell)?));
            outcome.edits.push((column, sources));
        }
        Ok(outcome)
    }

    /// A new timer joins its agenda, and is frozen if whoever waits is paused.
    fn note_start(&self, lesson: &mut Lesson, column: Column, owner: Option<usize>) {
        self.note_read(lesson, column);
        let Some((position, part)) =
            owner.and_then(|it| Some((it, self.columns.part(lesson.state, it)?)))
        else {
            return;
        };
        let keys = self.columns.plan.parts[part].keys.iter();
        for key in keys.filter(|key| key.home == Home::Builtin(Builtin::Paused)) {
            lesson.reads.extend(self.columns.layout.key(position, part, key));
        }
    }

    /// Timers or entities pile up. It may be only because some timers are not known to hold others
    /// back: those that the event has used, and those that change what it has read.
    fn pile(&self, lesson: &Lesson, spawned: Option<usize>) -> Halt {
        let (columns, mut parts) = (&self.columns, Vec::from_iter(spawned));
        let agendas = lesson.reads.iter().filter(|&&it| columns.content(it) == Content::Agenda);
        parts.extend(agendas.flat_map(|&column| columns.parts_in(lesson.state, column)));
        for (event, knowledge) in &self.events {
            if lesson.reads.iter().any(|column| knowledge.written.contains(column)) {
                parts.extend(event.timed_parts(columns, lesson.state));
            }
        }
        Halt::Pile(parts)
    }

    /// Whether an agenda has ever held a fire.
    pub fn holds_fires(&self, column: Column) -> bool {
        let timers =
            self.columns.values(column).flat_map(|it| &self.columns.agenda(column, it).timers);
        timers.into_iter().any(|timer| timer.kind == TimerKind::Fire)
    }
}
