//! Lists the states and moves of a piece, by running it.
//!
//! Time is left out: a timer that is pending may come due at any moment. The game keeps the time.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::clocks::{Clocks, START};
use super::logic::Logic;
use super::machine::{Cause, Delay, Machine, Move, State, Turn};
use super::pieces::{Input, Piece};
use super::stepper::{Snapshot, Step, Stepper, Trigger};
use super::timers::{Ageing, Timer};
use super::{Refusal, hooks, refuse, variables};
use crate::flow::{Aspect, Object};
use crate::program::FnKind;
use crate::runtime::TimerKind;

/// A piece with more states than this is taken to have no bound.
const MOST_STATES: usize = 20_000;
/// It may have this many if each is only so many moves from the start, as in a long code.
const MOST_NEAR_STATES: usize = 200_000;
const NEAR: usize = 24;
/// How many more there may be that differ only in what is pending.
const MOST_VISITS: usize = 40_000;
/// Each kind of timer costs an entity, and a game has room for about this many.
const MOST_TIMERS: usize = 1000;
/// Of one kind at once, where they are counted.
const MOST_PENDING: usize = 250;
/// The order in which handlers began to wait is kept for this many, as it multiplies the states.
const MOST_IN_ORDER: usize = 4;
/// In bytes, for the strings and lists of all states.
const MOST_MEMORY: usize = 32 << 20;

struct Kind {
    timer: Timer,
    /// Whether other code can tell that it is pending, which makes it a part of the state.
    is_held: bool,
    /// Whether any number may be pending, once one was started. If it is held too, it is a queue.
    is_crowded: bool,
    /// Whether a second was started while one was counted.
    has_piled_up: bool,
    /// Whether something that has no least gap starts it, and whether a count was ruled out by one.
    is_unpaced: bool,
    is_capped: bool,
    /// The output of a watched entity that tells when it is due.
    sign: Option<Input>,
}

impl Kind {
    fn is_queue(&self) -> bool {
        self.is_held && self.is_crowded
    }
}

/// The kinds of the timers that are pending in a state.
#[derive(Clone, Default)]
struct Pending {
    /// Those that are held come first.
    counted: Vec<usize>,
    crowded: Vec<usize>,
}

enum Stop {
    /// Something new is known of the timers or the clocks, so the search starts again.
    Again,
    Refused(Refusal),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

struct Search<'s, 'a> {
    stepper: &'s mut Stepper<'a>,
    piece: &'s Piece,
    kinds: IndexMap<String, Kind, FxBuildHasher>,
    /// Whether timers that overlap are counted too.
    counts_all: bool,
    uses_roles: bool,
    machine: Machine,
    /// By state and counted timers: the crowded ones.
    visits: IndexMap<(usize, Vec<usize>), Vec<usize>, FxBuildHasher>,
    /// Each visit that is yet to be expanded has its distance from the start.
    queue: VecDeque<(usize, usize)>,
    distance: usize,
}

/// Counting every timer multiplies the states, so it is done only if a value grows without it, as
/// in `n += 1; wait 1s; n -= 1`.
pub fn explore(
    stepper: &mut Stepper,
    piece: &Piece,
    cells: &[u64],
    opening: &[Timer],
) -> Result<Machine, Refusal> {
    let cells = &stepper.turn_to(piece, cells)?;
    let mut search = Search::new(stepper, piece, false);
    match search.run(cells, opening) {
        Err(refusal) if search.kinds.values().any(|kind| kind.has_piled_up) => {
            Search::new(stepper, piece, true).run(cells, opening).map_err(|_| refusal)
        }
        result => result,
    }
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(stepper: &'s mut Stepper<'a>, piece: &'s Piece, counts_all: bool) -> Self {
        let (kinds, machine, visits, queue, distance) = Default::default();
        let uses_roles = piece.runs.iter().any(|&run| stepper.logic.is_partial(run));
        Self { stepper, piece, kinds, counts_all, uses_roles, machine, visits, queue, distance }
    }

    fn run(&mut self, cells: &[u64], opening: &[Timer]) -> Result<Machine, Refusal> {
        while let Err(stop) = self.list(cells, opening) {
            if let Stop::Refused(refusal) = stop {
                return Err(refusal);
            }
        }
        if let Some(kind) = self.kinds.values().position(|it| it.is_capped && it.is_unpaced) {
            return Err(self.piles_up(kind));
        }
        let (kinds, mut machine) = (&self.kinds, std::mem::take(&mut self.machine));
        let is_timed = |&at: &usize| kinds[at].timer.ticks.is_some() && kinds[at].sign.is_none();
        let moves = machine.moves.values_mut().flat_map(IndexMap::values_mut);
        for step in moves.chain([&mut machine.opening]) {
            step.starts.retain(is_timed);
            for list in [&mut step.cancels, &mut step.spares] {
                list.retain(|kind| is_timed(kind) || kinds[*kind].is_queue());
            }
        }
        machine.delays = Vec::from_iter(kinds.values().map(|kind| Delay {
            ticks: kind.timer.ticks.unwrap_or(0),
            span: kind.timer.span(self.stepper.program),
            overlaps: kind.has_piled_up || kind.is_crowded,
        }));
        machine.has_queue = kinds.values().any(Kind::is_queue);
        machine.is_paced = kinds.values().any(|kind| kind.is_capped);
        machine.stamps =
            self.stepper.recorder.clocks.as_ref().map(Clocks::stamps).unwrap_or_default();
        Ok(machine)
    }

    fn list(&mut self, cells: &[u64], opening: &[Timer]) -> Result<(), Stop> {
        (self.machine, self.visits, self.queue, self.distance) = Default::default();
        let (mut snapshot, mut started) =
            (Snapshot { cells: cells.into(), ..<_>::default() }, vec![]);
        if let Some(clocks) = &mut self.stepper.recorder.clocks {
            (started, snapshot.ages) = (clocks.begin(), clocks.ages.clone());
        }
        let starts = started.into_iter().chain(opening.iter().cloned());
        let mut opening =
            Move { starts: starts.map(|it| self.kind(it)).collect(), ..Move::default() };
        opening.starts.iter().for_each(|&kind| self.kinds[kind].is_unpaced = true);
        self.arrive(snapshot, Pending::default(), &mut opening)?;
        self.machine.opening = opening;
        while let Some((visit, distance)) = self.queue.pop_front() {
            self.distance = distance + 1;
            self.expand(visit)?;
        }
        Ok(())
    }

    fn kind(&mut self, mut timer: Timer) -> usize {
        let Stepper { logic, program, recorder, .. } = &*self.stepper;
        if !self.uses_roles {
            timer.roles = [None; 2];
        }
        let entry = self.kinds.entry(format!("{timer:?}"));
        let index = entry.index();
        entry.or_insert_with(|| {
            // An `every` skips its turn while it waits.
            let is_in_every = timer.kind == TimerKind::Wait
                && timer.ageing.is_none()
                && program
                    .function_at(timer.handler_pc())
                    .is_some_and(|it| it.kind == FnKind::Every);
            let mut readings = recorder.clocks.iter().flat_map(|clocks| timer.readings(clocks));
            let keeps_clock = readings.any(|it| it.from != START || it.to != START);
            let is_crowded = is_fire_and_forget(logic, &timer) && !keeps_clock;
            Kind {
                is_held: timer.kind == TimerKind::Until || is_in_every || keeps_clock,
                is_crowded,
                has_piled_up: false,
                is_unpaced: false,
                is_capped: false,
                sign: None,
                timer,
            }
        });
        index
    }

    fn expand(&mut self, visit: usize) -> Result<(), Stop> {
        let Some(((state, counted), crowded)) = self.visits.get_index(visit) else { return Ok(()) };
        let (state, mut pending) =
            (*state, Pending { counted: counted.clone(), crowded: crowded.clone() });
        // A queue without a first handler is served at once, or else it is empty.
        let is_headless = |kind: &usize| self.kinds[*kind].is_queue() && !counted.contains(kind);
        let headless = Vec::from_iter(crowded.iter().copied().filter(is_headless));
        for &kind in &headless {
            let mut pending = pending.clone();
            pending.counted.push(kind);
            self.sort(&mut pending.counted);
            self.follow(state, pending, Cause::Next(kind))?;
        }
        pending.crowded.retain(|kind| !headless.contains(kind));
        if self.stepper.recorder.clocks.is_some() {
            // Its conditions may have marks to add.
            self.step(state, &self.instances(&pending), Trigger::Nothing)?;
        }
        let mut due = Vec::from_iter(pending.counted.iter().chain(&pending.crowded).copied());
        due.sort_unstable();
        due.dedup();
        // A clock passes its marks in order.
        let marks = Vec::from_iter(due.iter().filter_map(|&kind| self.kinds[kind].timer.ageing));
        let is_next =
            |own: Ageing| marks.iter().all(|it| it.clock != own.clock || it.mark >= own.mark);
        due.retain(|&kind| {
            let timer = &self.kinds[kind].timer;
            timer.ticks.is_some() && timer.ageing.is_none_or(is_next)
        });
        let inputs = self.piece.inputs.iter().cloned().map(Cause::Input);
        let mut causes = inputs.chain(due.into_iter().map(Cause::Timer));
        causes.try_for_each(|cause| self.follow(state, pending.clone(), cause))
    }

    /// The timers to run a step with, and how many of them are counted. Two of a kind are enough
    /// to see what the first does to the rest.
    fn instances(&self, Pending { counted, crowded }: &Pending) -> (Vec<usize>, usize) {
        let mut all = vec![];
        for &kind in counted {
            if self.kinds[kind].is_held || count(&all, kind) < 2 {
                all.push(kind);
            }
        }
        let known = all.len();
        all.extend(crowded.iter().chain(crowded));
        (all, known)
    }

    fn step(
        &mut self,
        state: usize,
        (instances, counted): &(Vec<usize>, usize),
        trigger: Trigger,
    ) -> Result<Step, Stop> {
        let timers = Vec::from_iter(instances.iter().map(|&kind| &self.kinds[kind].timer));
        let snapshot = &self.machine.states[state].snapshot;
        let step = self.stepper.step(snapshot, (&timers, *counted), trigger)?;
        let clocks = self.stepper.recorder.clocks.as_mut();
        if clocks.is_some_and(|it| std::mem::take(&mut it.has_learnt)) {
            Err(Stop::Again)
        } else {
            Ok(step)
        }
    }

    fn follow(&mut self, state: usize, mut pending: Pending, mut cause: Cause) -> Result<(), Stop> {
        let (logic, instances) = (self.stepper.logic, self.instances(&pending));
        let (trigger, gap) = match &cause {
            Cause::Input(input) => (Trigger::Input(input), hooks::least_gap(logic, input)),
            Cause::Timer(kind) => (
                instances.0.iter().position(|it| it == kind).map_or(Trigger::Nothing, Trigger::Due),
                None,
            ),
            Cause::Next(_) => (Trigger::Nothing, None),
        };
        let Step { snapshot, outputs, is_left, started, emitted } =
            self.step(state, &instances, trigger)?;
        let mut step = Move { outputs, ..Move::default() };
        let mut woken = vec![];
        for (at, &kind) in instances.0.iter().enumerate() {
            let (own, is_due) = (&self.kinds[kind], trigger == Trigger::Due(at));
            let is_single = own.is_held && at < instances.1;
            if (is_due || is_single && !is_left[at])
                && let Some(first) = pending.counted.iter().position(|&other| other == kind)
            {
                pending.counted.remove(first);
            }
            if own.is_queue() && is_single {
                // Those behind it sleep, so they end only if they are cancelled.
                woken
                    .extend((!is_left[at]).then_some((kind, !is_due && own.timer.ticks.is_some())));
            } else if !is_due {
                add_all(if is_left[at] { &mut step.spares } else { &mut step.cancels }, &[kind]);
            }
        }
        pending.counted.retain(|&kind| self.kinds[kind].is_held || !step.cancels.contains(&kind));
        pending.crowded.retain(|kind| !step.cancels.contains(kind));
        for (kind, is_early) in woken.into_iter().filter(|it| !step.cancels.contains(&it.0)) {
            step.turns.extend(
                is_early.then_some(Turn::Wake(kind)).into_iter().chain([Turn::Leave(kind)]),
            );
        }
        if let Cause::Timer(kind) = cause {
            let kind = &mut self.kinds[kind];
            let sign = emitted.filter(|&(entity, output)| {
                kind.timer.owner == Some(entity) && hooks::can_hear(logic, entity, output)
            });
            kind.sign = sign.map(|(entity, output)| Input::Output(entity, output));
            cause = kind.sign.clone().map_or(cause, Cause::Input);
        }

        step.starts = started.into_iter().map(|timer| self.kind(timer)).collect();
        for &index in &step.starts {
            let (kind, each) = (&mut self.kinds[index], count(&step.starts, index));
            kind.is_unpaced |= gap.is_none();
            if let Some((gap, ticks)) = gap.zip(kind.timer.ticks).filter(|_| self.counts_all)
                && count(&pending.counted, index)
                    >= (ticks / gap + 1) as usize * self.piece.inputs.len() * each
            {
                kind.is_capped = true;
                return Ok(());
            }
        }
        self.arrive(snapshot, pending, &mut step)?;
        let known = self
            .machine
            .moves
            .entry(cause)
            .or_default()
            .entry(state)
            .or_insert_with(|| step.clone());
        add_all(&mut known.cancels, &step.cancels);
        add_all(&mut known.spares, &step.spares);
        Ok(())
    }

    /// Adds the timers that a move starts, and gives it its next state.
    fn arrive(
        &mut self,
        snapshot: Snapshot,
        pending: Pending,
        step: &mut Move,
    ) -> Result<(), Stop> {
        let Pending { mut counted, mut crowded } = pending;
        for &index in &step.starts {
            let (kind, earlier) = (&mut self.kinds[index], count(&counted, index));
            kind.has_piled_up |= earlier > 0;
            let may_crowd = !kind.is_held || kind.timer.kind == TimerKind::Until;
            if earlier > 0 && may_crowd && !kind.is_crowded && !self.counts_all {
                kind.is_crowded = true;
                return Err(Stop::Again);
            }
            if kind.is_queue() && (earlier > 0 || step.turns.contains(&Turn::Leave(index))) {
                step.turns.push(Turn::Join(index));
            } else if kind.is_held || !kind.is_crowded {
                counted.push(index);
            }
            if kind.is_crowded {
                add_all(&mut crowded, &[index]);
            }
            if earlier >= MOST_PENDING || index >= MOST_TIMERS {
                return Err(self.piles_up(index).into());
            }
        }
        self.sort(&mut counted);
        let held = counted.iter().copied().filter(|&kind| self.kinds[kind].is_held).collect();
        step.next = self.machine.states.insert_full(State { snapshot, held }).0;
        let entry = self.visits.entry((step.next, counted));
        let (visit, is_new) = (entry.index(), matches!(entry, indexmap::map::Entry::Vacant(_)));
        if add_all(entry.or_default(), &crowded) || is_new {
            self.queue.push_back((visit, self.distance));
        }
        let states = self.machine.states.len();
        if states > if self.distance <= NEAR { MOST_NEAR_STATES } else { MOST_STATES }
            || visit > states + MOST_VISITS
            || self.stepper.pool.memory() > MOST_MEMORY
        {
            return Err(variables::too_many(self.stepper, self.piece, &self.machine).into());
        }
        Ok(())
    }

    /// One entity's `wait until`s are tested in the order in which they began.
    fn sort(&self, counted: &mut [usize]) {
        let is_until = |&kind: &usize| self.kinds[kind].timer.kind == TimerKind::Until;
        let has_order = counted.iter().filter(|it| is_until(it)).count() <= MOST_IN_ORDER;
        counted.sort_by_key(|at| {
            let Kind { is_held, timer, .. } = &self.kinds[*at];
            (!is_held, timer.owner, Some(*at).filter(|_| !has_order || !is_until(at)))
        });
    }

    fn piles_up(&self, kind: usize) -> Refusal {
        let (timer, logic) = (&self.kinds[kind].timer, self.stepper.logic);
        let at = logic.own_span(timer.owner.unwrap_or_default(), timer.span(self.stepper.program));
        let sites: FxHashSet<_> = self.kinds.values().map(|kind| kind.timer.pc).collect();
        let (message, hint) = if self.kinds.len() > 2 * sites.len() + MOST_TIMERS / 2 {
            ("the time or the values of this delay grow without a bound", "give them a limit")
        } else {
            (
                "any number of handlers can be waiting here",
                "let a state or a flag admit one at a time",
            )
        };
        refuse(at, message).hint(hint).into()
    }
}

/// Whether it is a delayed fire that only the map hears, and that nothing can cancel.
fn is_fire_and_forget(logic: &Logic, timer: &Timer) -> bool {
    let is_plain = |&entity: &_| logic.is_in_map(entity) && !logic.watched.contains(&entity);
    let cancel = timer.owner.map(|owner| Object::from(owner).at(Aspect::Cancel));
    timer.kind == TimerKind::Fire
        && !crate::lint::wiring::is_pattern(&timer.name)
        && timer.entity.iter().chain(logic.named(&timer.name)).all(is_plain)
        && !cancel.and_then(|place| logic.graph.cells.get(&place)).is_some_and(|it| it.is_written)
}

fn count(kinds: &[usize], wanted: usize) -> usize {
    kinds.iter().filter(|&&kind| kind == wanted).count()
}

/// Adds to a sorted set, and tells whether it has grown.
fn add_all(set: &mut Vec<usize>, items: &[usize]) -> bool {
    let before = set.len();
    for &item in items {
        if let Err(at) = set.binary_search(&item) {
            set.insert(at, item);
        }
    }
    set.len() > before
}
