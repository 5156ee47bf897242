//! A state's successors. The VM is asked only what it has not been asked before.

use rustc_hash::FxHashMap;

use super::codec::Codec;
use super::keys::{Keys, is_same};
use super::memo::Memo;
use super::rules::Move;
use super::runner::Runner;
use super::slice::Seat;
use crate::runtime::snapshot::cell;

/// When the menus have this many dishes and cases between them, they are all forgotten.
const MOST_REMEMBERED: usize = 1 << 21;
/// What a dish counts for, in cases.
const DISH: usize = 16;

pub struct Model<'a> {
    pub runner: Runner<'a>,
    /// The menu of the state that is being visited, and the others by their rosters.
    menu: Menu,
    menus: FxHashMap<u64, Menu>,
    remembered: usize,
}

/// What can be asked of the states that have the same spawned entities.
#[derive(Default)]
struct Menu {
    roster: Option<u64>,
    /// The codec's, when the memos were last fitted.
    bits: u32,
    properties: Vec<Option<Memo>>,
    dishes: Vec<Dish>,
}

struct Dish {
    step: Move,
    /// It gives zero for a step that is forbidden.
    memo: Option<Memo>,
    /// Whether the memo knows what the step changes, and not only whether it is allowed.
    knows_effect: bool,
}

impl Menu {
    fn new(runner: &Runner, roster: u64) -> Self {
        let (rules, codec) = (runner.rules, &runner.codec);
        let seats = Vec::from_iter(rules.slice.plan.seats(&runner.pool, roster));
        let property = |&condition| {
            Some(Memo::new(rules.slice.footprint(&seats, seats[0], [condition])?, codec))
        };
        let moves = rules.moves(seats.iter().map(|seat| seat.0)).into_iter();
        let dishes = moves.map(|step| Dish::new(runner, &seats, step)).collect();
        Self {
            roster: Some(roster),
            bits: codec.bits(),
            properties: rules.properties.iter().map(property).collect(),
            dishes,
        }
    }

    #[inline]
    fn refit(&mut self, codec: &Codec) {
        if std::mem::replace(&mut self.bits, codec.bits()) != self.bits {
            let dishes = self.dishes.iter_mut().map(|dish| &mut dish.memo);
            dishes.chain(&mut self.properties).flatten().for_each(|memo| memo.refit(codec));
        }
    }
}

impl Dish {
    fn new(runner: &Runner, seats: &[Seat], step: Move) -> Self {
        let Move::Act { seat, input, args: Some(_), .. } = step else {
            return Self { step, memo: None, knows_effect: false };
        };
        let (rules, schema) = (runner.rules, &runner.rules.program.schema);
        let class = rules.slice.plan.parts[seats[seat].0].class;
        let guards = || schema.actions(class, input).filter_map(|action| action.guard);
        let handlers = schema.all_handlers(class).filter(|handler| handler.input == input);
        let handlers = handlers.map(|handler| handler.function);
        let whole = rules.slice.footprint(seats, seats[seat], guards().chain(handlers));
        let whole = whole.filter(|_| !rules.slice.has_hidden_effects);
        let knows_effect = whole.is_some();
        let cells = whole.or_else(|| rules.slice.footprint(seats, seats[seat], guards()));
        Self { step, memo: cells.map(|cells| Memo::new(cells, &runner.codec)), knows_effect }
    }
}

impl<'a> Model<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        Self { runner, menu: Menu::default(), menus: FxHashMap::default(), remembered: 0 }
    }

    #[inline]
    pub fn visit(&mut self, key: &[u64]) {
        self.runner.visit(key);
        let roster = self.runner.codec.cell(key, cell::ROSTER);
        if self.menu.roster != Some(roster) {
            self.change_menu(roster);
        }
        self.menu.refit(&self.runner.codec);
    }

    fn change_menu(&mut self, roster: u64) {
        if self.remembered > MOST_REMEMBERED {
            self.menus.clear();
            self.remembered = 0;
        }
        let menu = self.menus.remove(&roster).unwrap_or_else(|| {
            let menu = Menu::new(&self.runner, roster);
            self.remembered += DISH * (1 + menu.dishes.len());
            menu
        });
        let old = std::mem::replace(&mut self.menu, menu);
        self.menus.extend(old.roster.map(|roster| (roster, old)));
    }

    /// Each property is always asked the same way: whether a goal may be true, or an invariant false.
    #[inline]
    pub fn may_be(&mut self, property: usize, wanted: bool) -> bool {
        let memo = &mut self.menu.properties[property];
        if let Some(known) = memo.as_ref().and_then(|memo| memo.recall(&self.runner.key)) {
            return known != 0;
        }
        let may_be = self.runner.may_be(property, wanted);
        if let Some(memo) = memo.as_mut().filter(|_| self.runner.trouble.is_none()) {
            self.remembered += usize::from(memo.learn(&self.runner.key, may_be.into()));
        }
        may_be
    }

    /// Appends the keys of the other states that one step leads to.
    #[inline]
    pub fn expand(&mut self, out: &mut Keys) {
        for index in 0..self.menu.dishes.len() {
            let (dish, key) = (&self.menu.dishes[index], &self.runner.key);
            match dish.memo.as_ref().and_then(|memo| Some((memo, memo.recall(key)?))) {
                Some((_, 0)) => {}
                Some((memo, difference)) if dish.knows_effect => {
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
        self.runner.step(&self.menu.dishes[index].step, &mut |next, _| {
            is_allowed |= next.is_some();
            next.filter(|next| !is_same(next, &here)).map(|next| out.push(next));
        });
        self.runner.fit_key();
        self.menu.refit(&self.runner.codec);
        let (dish, key) = (&mut self.menu.dishes[index], &self.runner.key);
        let may_learn =
            !is_known && self.runner.trouble.is_none() && self.remembered <= MOST_REMEMBERED;
        if let Some(memo) = dish.memo.as_mut().filter(|_| may_learn) {
            let result = match dish.knows_effect {
                true if out.len() > start => memo.difference(key, out.get(start)),
                true => 0,
                false => is_allowed.into(),
            };
            self.remembered += usize::from(memo.learn(key, result));
        }
    }
}
