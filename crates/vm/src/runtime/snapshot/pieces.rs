//! A world in pieces that change independently, for a search that holds sets of states.
//!
//! Unlike a plain snapshot, it lists the timers apart from the cells, may be taken in the middle of
//! a tick, and leaves a gap where a spawned entity was removed, so that no other moves.

use super::decode::Decoding;
use super::encode::Encoding;
use super::{Decoder, Encoder, KeptKey, Plan, Pool, cell};
use crate::program::{FnKind, OutputId, Pc, Program};
use crate::runtime::fault::Result;
use crate::runtime::ids::TimerId;
use crate::runtime::timers::{Clock, TimerKind};
use crate::runtime::{Handle, World};

/// The first cells, which are about the whole world.
pub mod head {
    pub const NOW: usize = 0;
    /// The pairs that overlap, or that ignore each other.
    pub const SPACE: usize = 1;
    /// Whether `reenter()` has been called in this step.
    pub const REENTER: usize = 2;
    /// From here to the first entity, they are left to the search.
    pub const FREE: usize = 3;
}

/// These count from an entity's first cell.
pub mod piece {
    /// Its part plus one, zero if there is no such entity, or [`GAP`].
    pub const KIND: usize = 0;
    pub const STATE: usize = 1;
    /// Its `when`s and `wait until`s, the oldest first.
    pub const CONDITIONS: usize = 2;
    pub const WIRING: usize = 3;
    /// Zero, or if its `OnTick` is still to come in this tick, its settled depth plus one.
    pub const TURN: usize = 4;
    /// Left free, for the search to keep the entity's timers in.
    pub const AGENDA: usize = 5;
    pub const FIRST_KEY: usize = 6;

    pub const GAP: u64 = u64::MAX;
    /// The turn of an entity that has entered no state in this tick.
    pub const WHOLE_TURN: u64 = 256;
}

/// The timers that a decoder is given are this far apart in age, with the conditions between them.
const SPACING: u64 = 1 << 24;

/// Where each entity's cells lie. Every spawned entity has as many, with room for the keys of each class.
pub struct Layout {
    /// By part: where a placed one starts, and where its keys start, counted from there.
    starts: Vec<usize>,
    keys: Vec<usize>,
    /// By part: whether it has an `OnTick` that matters.
    pub ticks: Vec<bool>,
    pub first_spawned: usize,
    pub stride: usize,
}

#[derive(Clone, Default)]
pub struct Pieces {
    pub cells: Vec<u64>,
    /// The oldest first.
    pub timers: Vec<Timed>,
}

/// A wait, an `every` or a delayed fire.
#[derive(Clone, Copy, Debug)]
pub struct Timed {
    /// All of it but the time that it has left.
    pub record: u64,
    pub kind: TimerKind,
    pub pc: Pc,
    /// The position of who waits, or of who sent it.
    pub owner: Option<usize>,
    pub left: i64,
    pub is_frozen: bool,
    /// Its place among those that the world was put together with. It then has no `record`.
    pub old: Option<usize>,
}

impl Layout {
    /// The entities start at the cell `first`.
    pub fn new(program: &Program, plan: &Plan, first: usize) -> Self {
        let (mut starts, mut keys) = (vec![], vec![]);
        let (mut first_spawned, mut stride) = (first, piece::FIRST_KEY);
        for part in &plan.parts {
            let size = part.size() - cell::FIRST_KEY;
            if part.is_placed() {
                starts.push(first_spawned);
                keys.push(piece::FIRST_KEY);
                first_spawned += piece::FIRST_KEY + size;
            } else {
                keys.push(stride);
                stride += size;
            }
        }
        let is_tick = |&function: &_| {
            let function: &crate::program::Function = &program.schema.functions[function];
            function.kind == FnKind::Reaction(OutputId::ON_TICK)
        };
        let ticks = plan.parts.iter().map(|part| part.handlers.keys().any(is_tick)).collect();
        Self { starts, keys, ticks, first_spawned, stride }
    }

    /// How many entities are placed. The position of each is its part.
    pub fn placed(&self) -> usize {
        self.starts.len()
    }

    pub fn start(&self, position: usize) -> usize {
        match self.starts.get(position) {
            Some(&start) => start,
            None => self.first_spawned + (position - self.placed()) * self.stride,
        }
    }

    pub fn key(&self, position: usize, part: usize, key: &KeptKey) -> std::ops::Range<usize> {
        let start = self.start(position) + self.keys[part] + key.cells.start - cell::FIRST_KEY;
        start..start + key.cells.len()
    }

    /// The position of the entity that a cell is about, and which of its pieces that is.
    pub fn locate(&self, cell: usize) -> Option<(usize, usize)> {
        let position = match cell.checked_sub(self.first_spawned) {
            Some(past) => self.placed() + past / self.stride,
            None => self.starts.partition_point(|&start| start <= cell).checked_sub(1)?,
        };
        Some((position, cell - self.start(position)))
    }

    /// The part of the entity at a position, if there is one.
    pub fn part(&self, cells: &[u64], position: usize) -> Option<usize> {
        let kind = cells.get(self.start(position)).filter(|&&kind| kind != piece::GAP)?;
        (*kind as usize).checked_sub(1)
    }
}

impl Decoder {
    /// Gives the id of each timer.
    pub(super) fn assemble_timers(
        &mut self,
        (program, plan, layout): (&Program, &Plan, &Layout),
        pool: &Pool,
        pieces: &Pieces,
    ) -> Result<Vec<TimerId>> {
        self.begin(program, plan, pool).assemble(layout, pieces)
    }

    /// It fails only if a limit is reached.
    pub fn assemble(
        &mut self,
        shape: (&Program, &Plan, &Layout),
        pool: &Pool,
        pieces: &Pieces,
    ) -> Result {
        self.assemble_timers(shape, pool, pieces).map(drop)
    }
}

impl Decoding<'_> {
    fn assemble(&mut self, layout: &Layout, pieces: &Pieces) -> Result<Vec<TimerId>> {
        let (plan, pool, cells) = (self.plan, self.pool, &pieces.cells);
        self.world.now = cells[head::NOW] as i64;
        self.world.wants_reenter = cells[head::REENTER] != 0;
        let is_taken = |&position: &usize| {
            position < layout.placed()
                || cells.get(layout.start(position)).is_some_and(|&it| it != 0)
        };
        for position in (0..).take_while(is_taken) {
            let state = cells[layout.start(position) + piece::STATE];
            let entity = match layout.part(cells, position) {
                Some(part) => self.create(part, state)?,
                None if position < layout.placed() => self.create(position, 0)?,
                None => Handle::NONE,
            };
            self.entities.push(entity);
        }
        self.world.tickers.rewind(self.world.entities.order.len());
        for position in 0..self.entities.len() {
            if let Some(part) = layout.part(cells, position) {
                self.fill_pieces(layout, pieces, position, part)?;
            }
        }
        let mut ids = vec![];
        for (age, timer) in (1..).zip(&pieces.timers) {
            let (serial, mut record) = (age * SPACING, pool.read(timer.record));
            let waiter = timer.owner.filter(|_| timer.kind != TimerKind::Fire);
            ids.push(match waiter.and_then(|at| Some((at, layout.part(cells, at)?))) {
                Some((position, part)) => {
                    let (entity, part) = (self.entities[position], &plan.parts[part]);
                    self.wait(entity, part, serial, Some(timer.left), &mut record)?
                }
                None => self.fire(serial, timer.left, &mut record)?,
            });
        }
        self.space(pool.read(cells[head::SPACE]));
        self.world.builder(self.program).finish();
        Ok(ids)
    }

    fn fill_pieces(
        &mut self,
        layout: &Layout,
        pieces: &Pieces,
        position: usize,
        index: usize,
    ) -> Result {
        let (entity, part) = (self.entities[position], &self.plan.parts[index]);
        for key in &part.keys {
            self.key(entity, key, &pieces.cells[layout.key(position, index, key)])?;
        }
        let cells = &pieces.cells[layout.start(position)..];
        let mut limited = (1..)
            .zip(&pieces.timers)
            .filter(|(_, timer)| timer.kind == TimerKind::Until && timer.owner == Some(position));
        let (mut conditions, mut serial) = (self.pool.read(cells[piece::CONDITIONS]), 0);
        while !conditions.is_empty() {
            if conditions.number() == 0 {
                serial = limited.next().map_or(serial, |(age, _)| age * SPACING);
            } else {
                serial += 1;
                self.wait(entity, part, serial, None, &mut conditions)?;
            }
        }
        self.wiring(entity, &mut self.pool.read(cells[piece::WIRING]))?;
        if let turn @ 1..piece::WHOLE_TURN = cells[piece::TURN] {
            let rank = self.world.entities[entity].rank;
            self.world.tickers.unsettle(entity, rank, turn as u16 - 1);
        }
        self.world.refresh_ticking(self.program, entity);
        if self.plan.has_space {
            self.world.refresh_body(self.program, entity);
        }
        Ok(())
    }
}

impl Encoder {
    /// Of any world, be it a whole level. If it was assembled, `origin` has its entities and pieces.
    /// Gives nothing if an `OnTick` is heard by another entity.
    pub fn take_apart(
        &mut self,
        (program, plan, layout): (&Program, &Plan, &Layout),
        world: &World,
        pool: &mut Pool,
        origin: Option<(&[Handle], &Pieces)>,
    ) -> Option<Pieces> {
        self.list_entities(program, plan, world);
        let (known, before) = origin.map_or((&[][..], None), |(known, it)| (known, Some(it)));
        for (position, &entity) in known.iter().enumerate().skip(layout.placed()) {
            if !world.exists(entity) {
                self.entities.insert(position, (Handle::NONE, 0));
            }
        }
        self.number_entities();
        let Self { entities, numbers, out, .. } = self;
        let mut encoding = Encoding { program, plan, world, entities, numbers, out, pool };
        let (mut cells, mut timers) = (vec![0; layout.start(entities.len())], vec![]);
        cells[head::NOW] = plan.clock.fold(world.now) as u64;
        cells[head::SPACE] = if plan.has_space { encoding.space() } else { 0 };
        cells[head::REENTER] = world.wants_reenter.into();
        let mut ids = vec![];
        for (position, &(entity, index)) in entities.iter().enumerate() {
            let start = layout.start(position);
            let turn = before.filter(|_| position < known.len());
            cells[start + piece::TURN] = turn.map_or(0, |it| it.cells[start + piece::TURN]);
            if entity == Handle::NONE {
                cells[start] = if position < layout.placed() { 0 } else { piece::GAP };
                continue;
            }
            if world.entities.extra(entity).wiring.hears(OutputId::ON_TICK) {
                return None;
            }
            for key in &plan.parts[index].keys {
                encoding.key(entity, key, &mut cells[layout.key(position, index, key)]);
            }
            encoding.pieces(entity, index, &mut cells[start..], &mut ids);
            timers.extend(ids.iter().filter(|&&id| world.timers[id].clock != Clock::Unset));
        }
        timers.extend(world.timers.ids().filter(|&id| world.timers[id].kind == TimerKind::Fire));
        timers.sort_unstable_by_key(|&id| world.timers[id].serial);
        let old = before.map_or(0, |before| before.timers.len());
        let timers = timers.into_iter().filter_map(|id| encoding.timed(id, old)).collect();
        Some(Pieces { cells, timers })
    }
}

impl Encoding<'_> {
    /// It leaves the entity's waits in `ids`.
    fn pieces(&mut self, entity: Handle, index: usize, cells: &mut [u64], ids: &mut Vec<TimerId>) {
        let (world, part) = (self.world, &self.plan.parts[index]);
        cells[piece::KIND] = index as u64 + 1;
        cells[piece::STATE] = self.state(entity, part);
        self.list_waits(entity, part, ids);
        ids.sort_unstable_by_key(|&id| world.timers[id].serial);
        for &id in ids.iter().filter(|&&id| world.timers[id].kind.is_condition()) {
            // One with a limit is among the timers, and only holds its place here.
            let is_here = world.timers[id].clock == Clock::Unset;
            self.out.number(is_here.into());
            if is_here {
                self.wait(id, part);
            }
        }
        cells[piece::CONDITIONS] = self.finish();
        self.wiring(entity);
        if self.out.bytes == [0] {
            self.out.bytes.clear();
        }
        cells[piece::WIRING] = self.finish();
        let depth = world.tickers.settled_depth(world.entities[entity].rank);
        cells[piece::TURN] = cells[piece::TURN].min(u64::from(depth) + 1);
    }

    /// The world was assembled with so many `old` timers.
    fn timed(&mut self, id: TimerId, old: usize) -> Option<Timed> {
        let (world, timer) = (self.world, &self.world.timers[id]);
        let owner = self.position_of(world.timers.owner(&world.entities, id));
        let age = (timer.serial / SPACING) as usize;
        let old = age.checked_sub(1).filter(|&at| at < old && timer.serial.is_multiple_of(SPACING));
        match timer.kind {
            _ if old.is_some() => {}
            TimerKind::Fire => self.fire(id, self.needs_of_fire(id)?),
            _ => self.wait(id, &self.plan.parts[self.entities[owner?].1]),
        }
        Some(Timed {
            record: self.finish(),
            kind: timer.kind,
            pc: timer.pc,
            owner,
            left: timer.ticks_left(world.now)?,
            is_frozen: timer.clock == Clock::Frozen,
            old,
        })
    }
}
