//! Lists the states of a piece, and what each input and timer does in each.
//!
//! Time is left out: a timer that is pending may come due at any moment. The game keeps the time.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::clock::Clock;
use super::logic::Logic;
use super::moments::Moment;
use super::outputs::Output;
use super::pieces::{Input, Piece};
use super::stepper::{Step, Stepper, Trigger};
use super::timers::{Ageing, Timer};
use super::{Refusal, hooks, refuse, variables};
use crate::flow::{Aspect, Object};
use crate::program::FnKind;
use crate::runtime::TimerKind;
use crate::syntax::Span;

/// A piece with more states than this is taken to have no bound.
pub const MOST_STATES: usize = 20_000;
/// The same for states that also differ in what is pending.
const MOST_VISITS: usize = 3 * MOST_STATES;
/// Each kind of timer costs an entity, and a game has room for about this many.
const MOST_TIMERS: usize = 1000;
/// Of one kind at once, where they are counted.
const MOST_PENDING: usize = 250;
/// In bytes, for the strings and lists of all states.
const MOST_MEMORY: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Input(Input),
    Timer(usize),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Move {
    pub next: usize,
    pub outputs: Vec<Output>,
    pub starts: Vec<usize>,
    /// The timers that it ends if they are pending, and those that it leaves. Others never are.
    pub cancels: Vec<usize>,
    pub spares: Vec<usize>,
}

#[derive(Default)]
pub struct Machine {
    /// The cells of each state, and then a number for its held timers. It starts in the first.
    pub states: IndexSet<Vec<u64>, FxBuildHasher>,
    /// By cause and state. A state in which a cause cannot come has no move for it.
    pub moves: IndexMap<Cause, IndexMap<usize, Move, FxBuildHasher>, FxBuildHasher>,
    pub delays: Vec<Delay>,
    /// The timers that are pending at the startup.
    pub opening: Vec<usize>,
    pub moments: Vec<Moment>,
}

pub struct Delay {
    pub ticks: i64,
    pub span: Span,
    /// Whether it may be started again while it is pending.
    pub overlaps: bool,
    pub ageing: Option<Ageing>,
}

struct Kind {
    timer: Timer,
    /// Whether other code can tell that it is pending, which makes it a part of the state.
    is_held: bool,
    /// Whether it is not counted. Once started, it may come due any number of times.
    is_crowded: bool,
    overlaps: bool,
    /// Whether something that has no least gap starts it, and whether a count was ruled out by one.
    is_unpaced: bool,
    is_capped: bool,
    /// The output of a watched entity that tells when it is due.
    sign: Option<Input>,
}

struct Search<'s, 'a> {
    stepper: &'s mut Stepper<'a>,
    piece: &'s Piece,
    clock: &'s Clock,
    kinds: IndexMap<String, Kind, FxBuildHasher>,
    /// Whether timers that overlap are counted too.
    counts_all: bool,
    has_crowded: bool,
    uses_roles: bool,
    machine: Machine,
    held: IndexSet<Vec<usize>, FxBuildHasher>,
    /// By state and counted timers: the crowded ones that may be pending too.
    visits: IndexMap<(usize, Vec<usize>), Vec<usize>, FxBuildHasher>,
    queue: VecDeque<usize>,
}

/// A piece that reads `now` is searched until it is known at which ages it changes its mind.
pub fn explore(
    stepper: &mut Stepper,
    piece: &Piece,
    mut clock: Clock,
    cells: &[u64],
    opening: &[Timer],
) -> Result<Machine, Refusal> {
    stepper.recorder.at = piece.span;
    let mut is_settled = clock.moments.is_empty();
    loop {
        let mut cells = cells.to_vec();
        let opening = [&clock.start(&mut cells), opening].concat();
        let machine = search(stepper, piece, &clock, &cells, &opening)?;
        if is_settled {
            return Ok(Machine { moments: clock.moments, ..machine });
        }
        is_settled = clock.settle(&machine)?;
    }
}

/// Counting every timer multiplies the states, so it is done only if a value grows without it, as
/// in `n += 1; wait 1s; n -= 1`.
fn search(
    stepper: &mut Stepper,
    piece: &Piece,
    clock: &Clock,
    cells: &[u64],
    opening: &[Timer],
) -> Result<Machine, Refusal> {
    let mut search = Search::new(stepper, piece, clock, false);
    match search.run(cells, opening) {
        Err(refusal) if search.has_crowded => {
            Search::new(stepper, piece, clock, true).run(cells, opening).map_err(|_| refusal)
        }
        result => result,
    }
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(
        stepper: &'s mut Stepper<'a>,
        piece: &'s Piece,
        clock: &'s Clock,
        counts_all: bool,
    ) -> Self {
        let (kinds, machine, held, visits, queue) = Default::default();
        let uses_roles = piece.runs.iter().any(|&run| stepper.logic.is_partial(run));
        let has_crowded = false;
        Self {
            stepper,
            piece,
            clock,
            kinds,
            counts_all,
            has_crowded,
            uses_roles,
            machine,
            held,
            visits,
            queue,
        }
    }

    fn run(&mut self, cells: &[u64], opening: &[Timer]) -> Result<Machine, Refusal> {
        let opening = Vec::from_iter(opening.iter().map(|timer| self.kind(timer.clone())));
        opening.iter().for_each(|&kind| self.kinds[kind].is_unpaced = true);
        'again: loop {
            (self.machine, self.held, self.visits, self.queue) = Default::default();
            if self.arrive(cells.to_vec(), vec![], vec![], &opening)?.is_none() {
                continue;
            }
            while let Some(visit) = self.queue.pop_front() {
                if !self.expand(visit)? {
                    continue 'again;
                }
            }
            break;
        }
        if let Some(kind) = self.kinds.values().position(|it| it.is_capped && it.is_unpaced) {
            return Err(self.piles_up(kind));
        }
        let (kinds, mut machine) = (&self.kinds, std::mem::take(&mut self.machine));
        let is_timed =
            |&kind: &usize| kinds[kind].timer.ticks.is_some() && kinds[kind].sign.is_none();
        for step in machine.moves.values_mut().flat_map(IndexMap::values_mut) {
            for list in [&mut step.starts, &mut step.cancels, &mut step.spares] {
                list.retain(is_timed);
            }
        }
        machine.opening = opening.into_iter().filter(is_timed).collect();
        machine.delays = Vec::from_iter(kinds.values().map(|kind| Delay {
            ticks: kind.timer.ticks.unwrap_or(0),
            span: kind.timer.span(self.stepper.program),
            overlaps: kind.overlaps,
            ageing: kind.timer.ageing,
        }));
        Ok(machine)
    }

    fn kind(&mut self, mut timer: Timer) -> usize {
        let (logic, program) = (self.stepper.logic, self.stepper.program);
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
            let is_crowded = is_fire_and_forget(logic, &timer);
            Kind {
                is_held: timer.kind == TimerKind::Until || is_in_every,
                is_crowded,
                overlaps: is_crowded,
                is_unpaced: false,
                is_capped: false,
                sign: None,
                timer,
            }
        });
        index
    }

    /// False if a timer has turned out to be crowded, so that the search must start again.
    fn expand(&mut self, visit: usize) -> Result<bool, Refusal> {
        let Some(((state, counted), crowded)) = self.visits.get_index(visit) else {
            return Ok(true);
        };
        let (state, counted, crowded) = (*state, counted.clone(), crowded.clone());
        // Two of a kind are enough to see what the first does to the rest.
        let mut pending = vec![];
        for &kind in counted.iter().chain(&crowded).chain(&crowded) {
            if self.kinds[kind].is_held || count(&pending, kind) < 2 {
                pending.push(kind);
            }
        }
        let piece = self.piece;
        let is_first = |&at: &usize| !pending[..at].contains(&pending[at]);
        let due = (0..pending.len()).filter(is_first);
        let due = Vec::from_iter(due.filter(|&at| self.kinds[pending[at]].timer.ticks.is_some()));
        for trigger in
            piece.inputs.iter().map(Trigger::Input).chain(due.into_iter().map(Trigger::Due))
        {
            let timers = Vec::from_iter(pending.iter().map(|&kind| &self.kinds[kind].timer));
            let cells = &self.machine.states[state];
            let step =
                self.clock.step(self.stepper, &cells[..cells.len() - 1], &timers, trigger)?;
            if !self.follow((state, &counted, &crowded), &pending, trigger, step)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn follow(
        &mut self,
        (state, counted, crowded): (usize, &[usize], &[usize]),
        pending: &[usize],
        trigger: Trigger,
        mut step: Step,
    ) -> Result<bool, Refusal> {
        let (logic, mut counted, mut crowded) =
            (self.stepper.logic, counted.to_vec(), crowded.to_vec());
        let (cause, gap) = match trigger {
            Trigger::Input(input) => (Cause::Input(input.clone()), hooks::least_gap(logic, input)),
            Trigger::Due(at) => {
                if let Some(first) = counted.iter().position(|&kind| kind == pending[at]) {
                    counted.remove(first);
                }
                let kind = &mut self.kinds[pending[at]];
                let sign = step.emitted.filter(|&(entity, output)| {
                    kind.timer.owner == Some(entity) && hooks::can_hear(logic, entity, output)
                });
                kind.sign = sign.map(|(entity, output)| Input::Output(entity, output));
                (kind.sign.clone().map_or(Cause::Timer(pending[at]), Cause::Input), None)
            }
        };
        let (mut cancels, mut spares) = (vec![], vec![]);
        for (at, &kind) in pending.iter().enumerate() {
            if !matches!(trigger, Trigger::Due(due) if due == at) {
                if step.is_left[at] { &mut spares } else { &mut cancels }.push(kind);
            }
        }
        counted.retain(|kind| !cancels.contains(kind));
        crowded.retain(|kind| !cancels.contains(kind));

        step.started.sort_by_key(Timer::turn);
        let starts = Vec::from_iter(step.started.into_iter().map(|timer| self.kind(timer)));
        for &index in &starts {
            let (kind, each) = (&mut self.kinds[index], count(&starts, index));
            kind.is_unpaced |= gap.is_none();
            if let Some((gap, ticks)) = gap.zip(kind.timer.ticks)
                && (self.counts_all || kind.is_held)
                && count(&counted, index)
                    >= (ticks / gap + 1) as usize * self.piece.inputs.len() * each
            {
                kind.is_capped = true;
                return Ok(true);
            }
        }
        let Some(next) = self.arrive(step.cells, counted, crowded, &starts)? else {
            return Ok(false);
        };
        let moves = self.machine.moves.entry(cause).or_default();
        let known = moves.entry(state).or_insert(Move {
            next,
            outputs: step.outputs,
            starts,
            ..Move::default()
        });
        add_all(&mut known.cancels, &cancels);
        add_all(&mut known.spares, &spares);
        Ok(true)
    }

    /// Gives the state, unless a timer has turned out to be crowded.
    fn arrive(
        &mut self,
        mut cells: Vec<u64>,
        mut counted: Vec<usize>,
        mut crowded: Vec<usize>,
        starts: &[usize],
    ) -> Result<Option<usize>, Refusal> {
        for &index in starts {
            let (kind, earlier) = (&mut self.kinds[index], count(&counted, index));
            kind.overlaps |= earlier > 0;
            if kind.is_crowded {
                add_all(&mut crowded, &[index]);
            } else if earlier > 0 && !kind.is_held && !self.counts_all {
                (kind.is_crowded, self.has_crowded) = (true, true);
                return Ok(None);
            } else {
                counted.push(index);
            }
            if earlier >= MOST_PENDING || index >= MOST_TIMERS {
                return Err(self.piles_up(index));
            }
        }
        counted.sort_unstable();
        let held = counted.iter().copied().filter(|&kind| self.kinds[kind].is_held).collect();
        cells.push(self.held.insert_full(held).0 as u64);
        let state = self.machine.states.insert_full(cells).0;
        let entry = self.visits.entry((state, counted));
        let (visit, is_new) = (entry.index(), matches!(entry, indexmap::map::Entry::Vacant(_)));
        if add_all(entry.or_default(), &crowded) || is_new {
            self.queue.push_back(visit);
        }
        if state >= MOST_STATES || visit >= MOST_VISITS || self.stepper.pool.memory() > MOST_MEMORY
        {
            return Err(variables::too_many(self.stepper, self.piece, &self.machine));
        }
        Ok(Some(state))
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
