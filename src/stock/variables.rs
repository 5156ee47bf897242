//! Two ways to hold a machine's state: in the values that the source has, or in one number.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::machine::{Machine, Move, State};
use super::pieces::Piece;
use super::stepper::Stepper;
use super::{Refusal, refuse};
use crate::program::{KeyId, PlacedId, VtableId};
use crate::runtime::snapshot::{Origin, cell};
use crate::value::TypeId;

/// The games keep a number as a float, and write it with six digits.
const LARGEST: u64 = 100_000;
/// Minimising is given up after this many rounds, once it has looked at this many moves. A long
/// count takes a round for each value.
const ROUNDS: usize = 16;
const MINIMISING_WORK: usize = 2_000_000;

#[derive(Clone, Default)]
pub struct Variable {
    pub name: String,
    /// By state.
    pub values: Vec<i64>,
    /// Each value, with a word for it.
    pub words: BTreeMap<i64, String>,
    /// Whether the source has it as a number.
    pub is_number: bool,
    /// Whether it is changed by adding to it.
    pub is_counted: bool,
}

impl Variable {
    fn new(name: String, values: Vec<i64>) -> Self {
        let distinct: FxHashSet<_> = values.iter().copied().collect();
        let word = |value: i64| value.to_string().replace('-', "minus");
        let words = distinct.into_iter().map(|value| (value, word(value))).collect();
        Self { name, values, words, ..Self::default() }
    }

    /// Its share of a number that stands for the values of several variables together.
    pub fn share(&self, index: usize, state: usize) -> u64 {
        mix(mix(index as u64).wrapping_add(self.values[state] as u64))
    }
}

/// The last step of SplitMix64.
pub fn mix(number: u64) -> u64 {
    let mut bits = number.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

/// What a cell holds. The order is that in which cells are dropped if others imply them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    /// Waits, wires, and how each `when` came out last.
    Activity,
    /// The age of a clock.
    Time,
    Key(KeyId),
    State,
}

/// What differs between states, with its cell in each.
fn columns(stepper: &Stepper, machine: &Machine) -> Vec<(Content, PlacedId, Vec<u64>)> {
    let (mut all, states) = (vec![], &machine.states);
    let mut add = |content, entity, cell: &mut dyn FnMut(&State) -> u64| {
        let first = cell(&states[0]);
        if states.iter().any(|state| cell(state) != first) {
            all.push((content, entity, states.iter().map(cell).collect()));
        }
    };
    let mut first = cell::FIRST_ENTITY;
    for part in &stepper.plan.parts {
        let Origin::Placed(entity) = part.origin else { continue };
        let keys =
            part.keys.iter().flat_map(|it| it.cells.clone().map(|at| (Content::Key(it.key), at)));
        for (content, at) in
            keys.chain([(Content::State, cell::STATE), (Content::Activity, cell::ACTIVITY)])
        {
            add(content, entity, &mut |state| state.snapshot.cells[first + at]);
        }
        first += part.size();
    }
    let (world, mut orders) = (PlacedId::WORLD, IndexSet::<_, FxBuildHasher>::default());
    add(Content::Activity, world, &mut |state| {
        let mut order = Vec::from_iter(0..state.held.len());
        order.sort_by_key(|&at| state.held[at]);
        orders.insert_full(Some(order).filter(|it| !it.is_sorted())).0 as u64
    });
    for kind in BTreeSet::from_iter(states.iter().flat_map(|state| &state.held)) {
        add(Content::Activity, world, &mut |it| {
            it.held.iter().filter(|&it| it == kind).count() as u64
        });
    }
    let (ages, cell) =
        (states.iter().map(|it| &it.snapshot.ages), |age: Option<&i64>| *age.unwrap_or(&-1) as u64);
    for clock in BTreeSet::from_iter(ages.clone().flat_map(|ages| ages.present.keys())) {
        add(Content::Time, world, &mut |state| cell(state.snapshot.ages.present.get(clock)));
    }
    for pair in BTreeSet::from_iter(ages.flat_map(|ages| ages.past.keys())) {
        add(Content::Time, world, &mut |state| cell(state.snapshot.ages.past.get(pair)));
    }
    all.sort_by_key(|column| (column.0, column.1));
    all
}

fn describe(stepper: &Stepper, content: Content, entity: PlacedId) -> String {
    let what = match content {
        Content::Activity => "waiting",
        Content::Time => "age",
        Content::Key(key) if stepper.logic.schema.keys[key].role.is_internal() => "memory",
        Content::Key(key) => &stepper.logic.schema.keys[key].name,
        Content::State => "state",
    };
    match entity {
        PlacedId::WORLD => what.into(),
        _ => format!("{}.{what}", stepper.logic.label(entity)),
    }
}

/// The keys and states of the source, less those that follow from the others.
pub fn of_source(stepper: &Stepper, machine: &Machine) -> Vec<Variable> {
    let mut all = vec![];
    for (content, entity, cells) in columns(stepper, machine) {
        let cells = || cells.iter().copied();
        let is_number = matches!(content, Content::Key(key)
            if [TypeId::INT, TypeId::BOOL].contains(&stepper.logic.schema.keys[key].ty))
            && cells().all(|cell| (cell as i64).unsigned_abs() < LARGEST);
        let order: IndexSet<_, FxBuildHasher> = cells().collect();
        let number = |cell| match order.get_index_of(&cell) {
            Some(index) if !is_number => index as i64,
            _ => cell as i64,
        };
        let name = describe(stepper, content, entity);
        let mut variable =
            Variable { is_number, ..Variable::new(name, cells().map(number).collect()) };
        if content == Content::State {
            for (word, &cell) in variable.words.values_mut().zip(&order) {
                let path =
                    (cell as u32).checked_sub(2).map(|it| stepper.program.state_path(VtableId(it)));
                *word = path.map_or("gone", |it| if it.is_empty() { "there" } else { it }).into();
            }
        }
        all.push(variable);
    }
    let sum = |state| all.iter().enumerate().fold(0, |sum, (at, it)| sum ^ it.share(at, state));
    let (mut sums, mut kept) = (Vec::from_iter((0..machine.states.len()).map(sum)), vec![]);
    for (at, variable) in all.into_iter().enumerate() {
        let without = sums.iter().enumerate().map(|(state, sum)| sum ^ variable.share(at, state));
        let (without, mut seen) = (Vec::from_iter(without), FxHashSet::default());
        if without.iter().all(|&sum| seen.insert(sum)) {
            sums = without;
        } else {
            kept.push(variable);
        }
    }
    kept
}

/// One number, which states share if nothing that follows tells them apart.
pub fn minimal(piece: &Piece, machine: &Machine) -> Option<Variable> {
    let count = machine.states.len();
    let mut kinds = FxHashMap::default();
    let mut rows = vec![vec![]; count];
    for (cause, moves) in machine.moves.values().enumerate() {
        for (&state, step) in moves {
            let fresh = kinds.len();
            let kind = *kinds.entry((cause, Move { next: 0, ..step.clone() })).or_insert(fresh);
            rows[state].push((kind, step.next));
        }
    }
    let (mut classes, mut known) = (vec![0; count], 1);
    for _ in 0..=ROUNDS.max(MINIMISING_WORK / rows.iter().map(Vec::len).sum::<usize>().max(1)) {
        let mut seen = IndexSet::<_, FxBuildHasher>::default();
        classes = Vec::from_iter(rows.iter().map(|row| {
            seen.insert_full(Vec::from_iter(row.iter().map(|it| (it.0, classes[it.1])))).0 as i64
        }));
        if std::mem::replace(&mut known, seen.len()) == known {
            return Some(Variable::new(format!("{}.state", piece.name), classes));
        }
    }
    None
}

/// Blames the value that has taken the most forms.
pub fn too_many(stepper: &Stepper, piece: &Piece, machine: &Machine) -> Refusal {
    /// With fewer forms, it is the combinations that are many.
    const MANY: usize = 32;
    let forms = |cells| FxHashSet::<u64>::from_iter(cells).len();
    let columns = columns(stepper, machine).into_iter().rev();
    let widest = columns
        .map(|(content, entity, cells)| (forms(cells), content, entity))
        .max_by_key(|it| it.0);
    let Some((forms, content, entity)) = widest.filter(|it| it.0 >= MANY) else {
        let message =
            format!("`{}` had {} states when the search gave up", piece.name, machine.states.len());
        let hint = "all that shares a value or an input is built as one; give its parts their own";
        return refuse(piece.span, message).hint(hint).into();
    };
    let message = format!(
        "`{}` keeps growing: it had taken {forms} values when the search gave up",
        describe(stepper, content, entity)
    );
    let mut error = refuse(piece.span, message)
        .hint("give it a bound that rests on no timing, as with `min` or `%`");
    if let Content::Key(key) = content {
        let key = &stepper.logic.schema.keys[key];
        let writer = stepper.recorder.writers.get(&(entity, key.name.clone()));
        error.span = writer.copied().unwrap_or(piece.span);
        let declared = key.about.span.filter(|&span| !stepper.logic.source.is_library(span));
        error = error.maybe_note(declared, "it is declared here");
    }
    error.into()
}
