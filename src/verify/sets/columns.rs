//! A state as a row of small numbers. Each cell of a world's pieces is a *column*, which numbers its
//! values as they turn up. The timers go into the columns that hold agendas.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Halt;
use super::agenda::{Agenda, Groups, Source, Timer};
use super::diagram::{ANY, Value};
use super::moments::MARK;
use super::zone::LONGEST_WAIT;
use crate::program::Program;
use crate::runtime::TimerKind;
use crate::runtime::snapshot::{Layout, Pieces, Plan, Pool, Timed, head, piece};

pub type Column = usize;
/// Where each timer of a state comes from, with the column of its agenda.
type Sources = Vec<(Column, Source)>;

pub const NOW: Column = head::NOW;
/// It is not zero once something has faulted.
pub const FAULT: Column = head::FREE;
/// From here on come the agendas of the spawned classes, and of the senders that are gone.
const FIRST_SHARED: Column = FAULT + 1;

/// The value of a spawned entity's first column, if it has been removed in this step.
pub const GAP: Value = 1;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Number,
    /// A cell of the pool, which may mention entities.
    Pooled,
    Agenda,
    /// The time, or a moment, which each tick changes.
    Clock,
    /// The same, where [timers](super::moments) stand for it. The column stays zero.
    Marked,
    Turn,
}

/// A world in some state, and for each of its timers the agenda and the place in it.
pub struct Unpacked {
    pub pieces: Pieces,
    pub places: Vec<(Column, usize)>,
    /// The same for the marks, which are no timers of a world.
    pub marks: Vec<(Column, usize)>,
}

pub struct Columns<'a> {
    pub program: &'a Program,
    pub plan: &'a Plan,
    pub layout: Layout,
    pub groups: Groups,
    pub pool: Pool,
    /// These two go by column, but all spawned entities share those of the first.
    contents: Vec<Content>,
    tables: Vec<IndexSet<u64, FxBuildHasher>>,
    agendas: IndexSet<Agenda, FxBuildHasher>,
    /// By agenda: what it becomes as a tick begins.
    beginnings: FxHashMap<u64, Vec<u64>>,
    rested: FxHashMap<u64, Option<u64>>,
    /// By their timers: the agendas that a step has ended with.
    zones: FxHashMap<Vec<Timer>, Vec<u64>>,
    /// By part and piece: the first cell that a spawned entity had there. Its numbers are stored as
    /// their difference from that, so that a fresh one takes a single node of a diagram.
    firsts: FxHashMap<(usize, usize), u64>,
    /// How many entities any state has had.
    pub positions: usize,
}

/// A state is zero past its end.
#[inline]
pub fn value_in(state: &[Value], column: Column) -> Value {
    state.get(column).copied().unwrap_or(0)
}

impl<'a> Columns<'a> {
    pub fn new(program: &'a Program, plan: &'a Plan, groups: Groups) -> Self {
        let placed = plan.placed().count();
        let layout = Layout::new(program, plan, FIRST_SHARED + plan.parts.len() - placed + 1);
        let mut contents = vec![Content::Number; layout.first_spawned + layout.stride];
        contents[FIRST_SHARED..layout.start(0)].fill(Content::Agenda);
        contents[head::SPACE] = Content::Pooled;
        let clock = |marks: &[i64]| if marks.is_empty() { Content::Clock } else { Content::Marked };
        if plan.clock.horizon > 0 || plan.clock.period > 1 {
            contents[NOW] = clock(&plan.tick_marks);
        }
        for (index, part) in plan.parts.iter().enumerate() {
            let position = index.min(placed);
            let own = &mut contents[layout.start(position)..];
            own[piece::CONDITIONS..=piece::WIRING].fill(Content::Pooled);
            own[piece::AGENDA] = Content::Agenda;
            if layout.ticks[index] {
                own[piece::TURN] = Content::Turn;
            }
            for key in part.keys.iter().filter(|key| key.is_stamp || !key.is_numeric) {
                let content = if key.is_stamp { clock(&key.marks) } else { Content::Pooled };
                contents[layout.key(position, index, key)].fill(content);
            }
        }
        // The value zero takes no room in a diagram. For most columns it is the first that turns up.
        let table = |(column, &content): (Column, &Content)| {
            let starts_empty = content == Content::Agenda || column >= layout.first_spawned;
            IndexSet::from_iter(starts_empty.then_some(0))
        };
        let mut tables = Vec::from_iter(contents.iter().enumerate().map(table));
        IndexSet::insert(&mut tables[layout.first_spawned], piece::GAP);
        Self {
            program,
            plan,
            layout,
            groups,
            pool: Pool::default(),
            contents,
            tables,
            agendas: IndexSet::from_iter([Agenda::default()]),
            beginnings: FxHashMap::default(),
            rested: FxHashMap::default(),
            zones: FxHashMap::default(),
            firsts: FxHashMap::default(),
            positions: placed,
        }
    }

    /// How many are in use.
    pub fn len(&self) -> usize {
        self.layout.start(self.positions)
    }

    #[inline]
    fn table(&self, column: Column) -> usize {
        let first = self.layout.first_spawned;
        if column < first { column } else { first + (column - first) % self.layout.stride }
    }

    #[inline]
    pub fn content(&self, column: Column) -> Content {
        self.contents[self.table(column)]
    }

    /// An `OnTick` can tell whether a timer has taken more than one tick.
    fn has_tickers(&self) -> bool {
        self.layout.ticks.contains(&true)
    }

    /// Whether a tick may change something though no timer is due.
    pub fn may_be_busy(&self) -> bool {
        self.plan.has_space
            || self.contents.iter().any(|it| matches!(it, Content::Clock | Content::Turn))
    }

    pub fn holding(&self, content: Content) -> Vec<Column> {
        (0..self.len()).filter(|&column| self.content(column) == content).collect()
    }

    /// The values that a column has had.
    #[inline]
    pub fn values(&self, column: Column) -> std::ops::Range<Value> {
        0..self.tables[self.table(column)].len() as Value
    }

    /// Whether it has had but one value, and only code could give it another. A value that refers
    /// to a spawned entity also changes when a gap is closed.
    pub fn is_constant(&self, column: Column) -> bool {
        column < self.layout.first_spawned
            && matches!(self.contents[column], Content::Number | Content::Pooled)
            && self.tables[column].len() == 1
            && !self.mentions_spawned(column)
    }

    /// Whether it has ever held anything.
    #[inline]
    pub fn is_used(&self, column: Column) -> bool {
        let table = &self.tables[self.table(column)];
        table.len() > 1 || table.first().is_some_and(|&cell| cell != 0)
    }

    #[inline]
    pub fn cell(&self, column: Column, value: Value) -> u64 {
        self.tables[self.table(column)][usize::from(value)]
    }

    pub fn intern(&mut self, column: Column, cell: u64) -> Result<Value, Halt> {
        let table = self.table(column);
        let value = Value::try_from(self.tables[table].insert_full(cell).0).ok();
        value.filter(|&value| value < ANY - 1).ok_or(Halt::Values)
    }

    pub fn agenda(&self, column: Column, value: Value) -> &Agenda {
        &self.agendas[self.cell(column, value) as usize]
    }

    pub fn agenda_cell(&mut self, agenda: Agenda) -> u64 {
        self.agendas.insert_full(agenda).0 as u64
    }

    /// The column of the agenda that a part shares.
    pub fn shared_agenda(&self, part: usize) -> Column {
        let leader = self.groups.leader(part);
        match leader.checked_sub(self.layout.placed()) {
            Some(class) => FIRST_SHARED + class,
            None => self.layout.start(leader) + piece::AGENDA,
        }
    }

    /// The column in which an entity of a part waits.
    pub fn own_agenda(&self, position: usize, part: usize) -> Column {
        if position < self.layout.placed() || self.groups.is_joined(part) {
            self.shared_agenda(part)
        } else {
            self.layout.start(position) + piece::AGENDA
        }
    }

    /// The part of the entity at a position, if there is one.
    pub fn part(&self, state: &[Value], position: usize) -> Option<usize> {
        let kind = self.layout.start(position);
        let kind =
            Some(self.cell(kind, value_in(state, kind))).filter(|&kind| kind != piece::GAP)?;
        (kind as usize).checked_sub(1)
    }

    /// The position of who waits. An agenda of a spawned entity's own leaves that to its column.
    pub fn waiter(&self, column: Column, timer: &Timer) -> Option<usize> {
        let own = self.layout.locate(column).filter(|_| column >= self.layout.first_spawned);
        own.map(|(position, _)| position).or(timer.owner)
    }

    /// The parts that a state's timers in a column belong to.
    pub fn parts_in(&self, state: &[Value], column: Column) -> Vec<usize> {
        let timers = &self.agenda(column, value_in(state, column)).timers;
        let owners = timers.iter().filter_map(|timer| self.part(state, timer.owner?));
        let home = match self.layout.locate(column) {
            Some((position, _)) if position < self.layout.placed() => Some(position),
            Some((position, _)) => self.part(state, position),
            None => Some(self.layout.placed() + column - FIRST_SHARED),
        };
        owners.chain(home).collect()
    }

    /// The column that a new timer goes to, and the timer as an agenda holds it.
    pub fn home(&self, pieces: &Pieces, timed: &Timed) -> Result<(Column, Timer), Halt> {
        if timed.left > LONGEST_WAIT {
            return Err(Halt::Unsupported("a timer runs for ever"));
        }
        let part = timed.owner.and_then(|position| self.layout.part(&pieces.cells, position));
        let owner = timed.owner.filter(|_| timed.kind != TimerKind::Fire);
        let column = match owner.zip(part) {
            Some((position, part)) => self.own_agenda(position, part),
            None => self.shared_agenda(part.unwrap_or(self.plan.parts.len())),
        };
        let Timed { record, kind, is_frozen, .. } = *timed;
        let owner = owner.filter(|_| column < self.layout.first_spawned);
        let pc = if matches!(kind, TimerKind::Every | MARK) { timed.pc } else { 0 };
        Ok((column, Timer { record, kind, owner, pc, is_frozen, is_due: false }))
    }

    /// The state of a world between two steps, and its timers by column, in their agendas' order.
    pub fn enter(&mut self, pieces: &mut Pieces) -> Result<(Vec<Value>, Sources), Halt> {
        self.note_size(pieces);
        self.start_marks(pieces, |_, _| true);
        let (mut cells, mut homes, mut sources) =
            (self.stored(pieces.cells.clone()), vec![], vec![]);
        for (age, timed) in (0..).zip(&pieces.timers) {
            let (column, timer) = self.home(pieces, timed)?;
            homes.push((column, (timer, Source::New { left: timed.left, age })));
        }
        homes.sort_by_key(|home| home.0);
        for timers in homes.chunk_by(|a, b| a.0 == b.0) {
            let column = timers[0].0;
            let (agenda, from) = Agenda::default().changed(timers.iter().map(|it| it.1).collect());
            cells[column] = self.agenda_cell(agenda.rested(self.has_tickers()).unwrap_or_default());
            sources.extend(from.into_iter().map(|source| (column, source)));
        }
        let state = cells.into_iter().enumerate().map(|(column, cell)| self.intern(column, cell));
        Ok((state.collect::<Result<_, _>>()?, sources))
    }

    /// Turns a world's cells into those that the columns hold, or back.
    pub fn stored(&mut self, mut cells: Vec<u64>) -> Vec<u64> {
        for position in 0..self.positions {
            let Some(part) = self.layout.part(&cells, position) else { continue };
            let stamps = self.plan.parts[part].keys.iter().filter(|key| key.is_stamp);
            for key in stamps.filter(|key| key.marks.is_empty()) {
                cells[self.layout.key(position, part, key).start] ^= self.long_ago();
            }
            if position < self.layout.placed() {
                continue;
            }
            let start = self.layout.start(position);
            let keys = self.plan.parts[part]
                .keys
                .iter()
                .flat_map(|it| self.layout.key(position, part, it));
            for column in keys.chain([start + piece::STATE]) {
                if self.contents[self.layout.first_spawned + column - start] == Content::Number {
                    cells[column] ^=
                        *self.firsts.entry((part, column - start)).or_insert(cells[column]);
                }
            }
        }
        cells
    }

    /// The moment that time no longer changes. It is stored as zero, so that a column stays zero
    /// while no entity has it.
    fn long_ago(&self) -> u64 {
        -self.plan.clock.memory as u64
    }

    pub fn note_size(&mut self, pieces: &Pieces) {
        while self.len() < pieces.cells.len() {
            self.positions += 1;
        }
    }

    /// `left` gives the time that a timer has left, also from its column and its place there.
    pub fn unpack(
        &mut self,
        state: &[Value],
        left: impl Fn(&Timer, Column, usize) -> i64,
    ) -> Unpacked {
        let (mut pieces, mut places, mut marks, mut times) =
            (Pieces::default(), vec![], vec![], vec![]);
        for column in 0..self.len() {
            let value = value_in(state, column);
            let is_agenda = self.content(column) == Content::Agenda;
            pieces.cells.push(if is_agenda { 0 } else { self.cell(column, value) });
            if !is_agenda {
                continue;
            }
            for (index, timer) in self.agenda(column, value).timers.iter().enumerate() {
                let Timer { record, kind, pc, is_frozen, .. } = *timer;
                let (owner, left) = (self.waiter(column, timer), left(timer, column, index));
                if let Some(owner) = owner.filter(|_| kind == MARK) {
                    times.push((self.marked(owner, pc), left));
                    marks.push((column, index));
                } else {
                    pieces.timers.push(Timed {
                        record,
                        kind,
                        pc,
                        owner,
                        left,
                        is_frozen,
                        old: None,
                    });
                    places.push((column, index));
                }
            }
        }
        pieces.cells = self.stored(pieces.cells);
        self.fill_moments(&mut pieces.cells, &times);
        Unpacked { pieces, places, marks }
    }

    /// The positions of the entities that a value refers to.
    pub fn mentions(&self, column: Column, value: Value) -> Vec<usize> {
        match self.content(column) {
            Content::Pooled => self.pool.mentions(self.cell(column, value)).collect(),
            Content::Agenda => {
                let timers = self.agenda(column, value).timers.iter();
                timers.flat_map(|it| self.pool.mentions(it.record).chain(it.owner)).collect()
            }
            Content::Number | Content::Clock | Content::Marked | Content::Turn => vec![],
        }
    }

    /// Whether any of its values refers to a spawned entity.
    pub fn mentions_spawned(&self, column: Column) -> bool {
        self.values(column)
            .flat_map(|it| self.mentions(column, it))
            .any(|it| it >= self.layout.placed())
    }

    /// What a value may become as a tick begins. There is nothing for one that no tick begins with.
    pub fn begun(&mut self, column: Column, value: Value) -> Result<Vec<Value>, Halt> {
        let (cell, clock) = (self.cell(column, value), self.plan.clock);
        let cells = match self.content(column) {
            Content::Agenda if self.agendas[cell as usize].is_stirred => vec![],
            Content::Agenda => {
                if !self.beginnings.contains_key(&cell) {
                    let all = self.agendas[cell as usize].beginnings().into_iter();
                    let all = all.map(|agenda| self.agenda_cell(agenda)).collect();
                    self.beginnings.insert(cell, all);
                }
                self.beginnings[&cell].clone()
            }
            Content::Clock if column == NOW => vec![clock.fold(cell as i64 + 1) as u64],
            Content::Clock => vec![clock.relative(cell ^ self.long_ago(), 1) ^ self.long_ago()],
            Content::Turn => vec![piece::WHOLE_TURN],
            Content::Number | Content::Pooled | Content::Marked => vec![cell],
        };
        cells.into_iter().map(|cell| self.intern(column, cell)).collect()
    }

    /// What an agenda becomes as a step ends, unless none ends with it.
    pub fn rested(&mut self, column: Column, value: Value) -> Result<Option<Value>, Halt> {
        let cell = self.cell(column, value);
        if !self.agendas[cell as usize].is_stirred {
            return Ok(Some(value));
        }
        if !self.rested.contains_key(&cell) {
            let rested =
                self.agendas[cell as usize].rested(self.has_tickers()).map(|it| self.widened(it));
            self.rested.insert(cell, rested);
        }
        self.rested[&cell].map(|cell| self.intern(column, cell)).transpose()
    }

    /// Once some timers have had many zones, the least of those that holds a new one stands for it.
    fn widened(&mut self, agenda: Agenda) -> u64 {
        let known = self.zones.entry(agenda.timers.clone()).or_default();
        let zone = |&cell: &u64| &self.agendas[cell as usize].zone;
        let wider = known.iter().copied().filter(|cell| zone(cell).holds(&agenda.zone));
        let least = wider.reduce(|a, b| if zone(&a).holds(zone(&b)) { b } else { a });
        least
            .filter(|cell| known.len() >= self.groups.exact_zones || *zone(cell) == agenda.zone)
            .unwrap_or_else(|| {
                let cell = self.agendas.insert_full(agenda).0 as u64;
                known.push(cell);
                cell
            })
    }

    /// What a value becomes when the gap at a position is closed.
    pub fn without(&mut self, column: Column, value: Value, gap: usize) -> Result<Value, Halt> {
        let cell = self.cell(column, value);
        let cell = match self.content(column) {
            Content::Pooled => self.pool.without(cell, gap),
            Content::Agenda => {
                let mut agenda = self.agendas[cell as usize].clone();
                for timer in &mut agenda.timers {
                    timer.record = self.pool.without(timer.record, gap);
                    timer.owner = timer.owner.map(|owner| owner - usize::from(owner > gap));
                }
                self.agenda_cell(agenda)
            }
            Content::Number | Content::Clock | Content::Marked | Content::Turn => cell,
        };
        self.intern(column, cell)
    }

    pub fn memory(&self) -> usize {
        let largest = self.agendas.last().map_or(0, |agenda| agenda.timers.len() + 2);
        self.pool.memory() + self.agendas.len() * (128 + 16 * largest * largest)
    }
}
