//! A state's successors. The VM is asked only what it has not been asked before.

use rustc_hash::FxHashMap;

use super::codec::Codec;
use super::keys::{Keys, is_same};
use super::memo::Memo;
use super::rules::Move;
use super::runner::Runner;
use crate::runtime::snapshot::{EntityCells, cell};

/// When the tables have this many moves and cases between them, they are all forgotten.
const MOST_REMEMBERED: usize = 1 << 21;
/// What a move counts for, in cases.
const MOVE_COST: usize = 16;

pub struct Model<'a> {
    pub runner: Runner<'a>,
    /// The table of the state that is being visited, and the others by their spawned entities.
    table: MoveTable,
    tables: FxHashMap<u64, MoveTable>,
    remembered: usize,
}

/// What can be asked of the states that have the same spawned entities.
#[derive(Default)]
struct MoveTable {
    spawned_set: Option<u64>,
    /// The codec's, when the memos were last fitted.
    bits: u32,
    properties: Vec<Option<Memo>>,
    moves: Vec<CachedMove>,
}

struct CachedMove {
    step: Move,
    /// It gives zero for a step that is forbidden.
    memo: Option<Memo>,
    /// Whether the memo knows what the step changes, and not only whether it is allowed.
    knows_effect: bool,
}

impl MoveTable {
    fn new(runner: &Runner, spawned_set: u64) -> Self {
        let (rules, codec) = (runner.rules, &runner.codec);
        let entities = Vec::from_iter(rules.slice.plan.layout(&runner.pool, spawned_set));
        let property = |&condition| {
            Some(Memo::new(rules.slice.footprint(&entities, entities[0], [condition])?, codec))
        };
        let moves = rules.moves(entities.iter().map(|entity| entity.part)).into_iter();
        let moves = moves.map(|step| CachedMove::new(runner, &entities, step)).collect();
        Self {
            spawned_set: Some(spawned_set),
            bits: codec.bits(),
            properties: rules.properties.iter().map(property).collect(),
            moves,
        }
    }

    #[inline]
    fn refit(&mut self, codec: &Codec) {
        if std::mem::replace(&mut self.bits, codec.bits()) != self.bits {
            let moves = self.moves.iter_mut().map(|cached| &mut cached.memo);
            for memo in moves.chain(&mut self.properties).flatten() {
                memo.refit(codec);
            }
        }
    }
}

impl CachedMove {
    fn new(runner: &Runner, entities: &[EntityCells], step: Move) -> Self {
        let Move::Act { position, input, args: Some(_), .. } = step else {
            return Self { step, memo: None, knows_effect: false };
        };
        let (rules, schema) = (runner.rules, &runner.rules.program.schema);
        let class = rules.slice.plan.parts[entities[position].part].class;
        let guards = || schema.actions(class, input).filter_map(|action| action.guard);
        let handlers = schema.all_handlers(class).filter(|handler| handler.input == input);
        let handlers = handlers.map(|handler| handler.function);
        let whole = rules.slice.footprint(entities, entities[position], guards().chain(handlers));
        // With either, any step may run code that no footprint shows.
        let whole = whole.filter(|_| !rules.slice.polls_host && !rules.slice.plan.may_reenter);
        let knows_effect = whole.is_some();
        let cells = whole.or_else(|| rules.slice.footprint(entities, entities[position], guards()));
        Self { step, memo: cells.map(|cells| Memo::new(cells, &runner.codec)), knows_effect }
    }
}

impl<'a> Model<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        Self { runner, table: MoveTable::default(), tables: FxHashMap::default(), remembered: 0 }
    }

    #[inline]
    pub fn visit(&mut self, key: &[u64]) {
        self.runner.visit(key);
        let spawned_set = self.runner.codec.cell(key, cell::SPAWNED);
        if self.table.spawned_set != Some(spawned_set) {
            self.change_table(spawned_set);
        }
        self.table.refit(&self.runner.codec);
    }

    fn change_table(&mut self, spawned_set: u64) {
        if self.remembered > MOST_REMEMBERED {
            self.tables.clear();
            self.remembered = 0;
        }
        let table = self.tables.remove(&spawned_set).unwrap_or_else(|| {
            let table = MoveTable::new(&self.runner, spawned_set);
            self.remembered += MOVE_COST * (1 + table.moves.len());
            table
        });
        let old = std::mem::replace(&mut self.table, table);
        self.tables.extend(old.spawned_set.map(|spawned_set| (spawned_set, old)));
    }

    /// Each property is always asked the same way: whether a goal may be true, or an invariant false.
    #[inline]
    pub fn may_be(&mut self, property: usize, wanted: bool) -> bool {
        let memo = &mut self.table.properties[property];
        if let Some(known) = memo.as_ref().and_then(|memo| memo.recall(&self.runner.key)) {
            return known != 0;
        }
        let may_be = self.runner.may_be(property, wanted);
        if let Some(memo) = memo.as_mut().filter(|_| self.runner.problems.is_none()) {
            self.remembered += usize::from(memo.learn(&self.runner.key, may_be.into()));
        }
        may_be
    }

    /// Appends the keys of the other states that one step leads to.
    #[inline]
    pub fn expand(&mut self, out: &mut Keys) {
        for index in 0..self.table.moves.len() {
            let (cached, key) = (&self.table.moves[index], &self.runner.key);
            match cached.memo.as_ref().and_then(|memo| Some((memo, memo.recall(key)?))) {
                Some((_, 0)) => {}
                Some((memo, difference)) if cached.knows_effect => {
                    memo.apply(out.push(key), difference)
                }
                known => self.run(index, known.is_some(), out),
            }
        }
    }

    #[inline(never)]
    fn run(&mut self, index: usize, is_known: bool, out: &mut Keys) {
        let (start, here) = (out.len(), self.runner.key.clone());
        let mut is_allowed = false;
        self.runner.step(&self.table.moves[index].step, &mut |next, _| {
            is_allowed |= next.is_some();
            if let Some(next) = next.filter(|next| !is_same(next, &here)) {
                out.push(next);
            }
        });
        self.runner.fit_key();
        self.table.refit(&self.runner.codec);
        let (cached, key) = (&mut self.table.moves[index], &self.runner.key);
        let may_learn =
            !is_known && self.runner.problems.is_none() && self.remembered <= MOST_REMEMBERED;
        if let Some(memo) = cached.memo.as_mut().filter(|_| may_learn) {
            let result = if !cached.knows_effect {
                is_allowed.into()
            } else if out.len() > start {
                memo.difference(key, out.get(start))
            } else {
                0
            };
            self.remembered += usize::from(memo.learn(key, result));
        }
    }
}
