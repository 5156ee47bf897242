//! A machine as entities.
//!
//! | What | Is built as |
//! |---|---|
//! | A test | A relay, whose `target` a `trigger_changetarget` changes whenever the variable does |
//! | A counted variable | A `game_counter` for each value at which some test changes |
//! | Either, in Sven Co-op | A number in an `info_target`, which a `trigger_condition` tests |
//! | Either, in Featureful | A number in a `game_counter` that is never used, which a `trigger_compare` tests |
//! | A timer | See [`delays`](super::delays) |

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Field, Gate, GroupId, Label};
use super::decision::{Act, Decisions, Test};
use super::delays::Delay;
use super::logic::Logic;
use super::machine::{Cause, Machine, Turn};
use super::outputs::{Effect, Output};
use super::pieces::{Input, OFF, ON, Piece, SET};
use super::variables::Variable;
use crate::maps::Game;

/// Half-Life counts by one, so a step takes as many relays.
const LARGEST_STEP: i64 = 16;
/// The numbers of a `trigger_changevalue`'s actions.
const REPLACE: i64 = 0;
const ADD: i64 = 1;
/// A `trigger_condition` that is off, tests once for each use, and keeps the activator.
const ON_DEMAND: i64 = 1 | 32 | 64;
const CONDITION_LESS: i64 = 2;
const COMPARE_LESS: i64 = 4;

struct Lowering<'a> {
    logic: &'a Logic<'a>,
    piece: &'a Piece,
    machine: &'a Machine,
    variables: &'a [Variable],
    tests: &'a [Test],
    circuit: Circuit,
    bodies: FxHashMap<Vec<Act>, GroupId>,
    /// By test.
    switches: BTreeMap<usize, GroupId>,
    /// By variable: the entities that hold its number.
    stores: Vec<GroupId>,
    /// By variable and value: what is fired as it takes that value.
    arrivals: BTreeMap<(usize, i64), GroupId>,
    /// Each variable and amount that is added one at a time.
    steps: BTreeSet<(usize, i64)>,
    timers: Vec<Delay>,
}

/// Whether a game can hold a number, add to it and compare it.
pub fn has_numbers(game: Game) -> bool {
    matches!(game, Game::Sven | Game::Featureful)
}

/// Gives the group to fire for each input too. `outputs` are for the startup.
pub fn lower(
    logic: &Logic,
    piece: &Piece,
    machine: &Machine,
    variables: &[Variable],
    outputs: &[Output],
) -> Option<(Circuit, Vec<(Input, GroupId)>)> {
    let largest_step = if has_numbers(logic.game) { i64::MAX } else { LARGEST_STEP };
    let mut decisions = Decisions::new(machine, variables, largest_step);
    let programs =
        Option::<Vec<_>>::from_iter(machine.moves.values().map(|it| decisions.decide(it)))?;
    let tests = &Vec::from_iter(decisions.tests);
    let (circuit, bodies, switches, stores, arrivals, steps, timers) = Default::default();
    let mut lowering = Lowering {
        logic,
        piece,
        machine,
        variables,
        tests,
        circuit,
        bodies,
        switches,
        stores,
        arrivals,
        steps,
        timers,
    };
    for variable in variables {
        // A `trigger_compare` would read a name that starts with a digit as a number.
        let first = variable.name.chars().find(char::is_ascii_alphanumeric);
        let prefix = if first.is_some_and(|it| it.is_ascii_digit()) { "of." } else { "" };
        let store =
            lowering.circuit.add(Label::Fixed(format!("{prefix}{}", variable.name)), vec![]);
        lowering.stores.push(store);
    }
    for timer in 0..machine.delays.len() {
        let name = lowering.timer_name(timer);
        lowering.timers.push(Delay::new(&mut lowering.circuit, machine, timer, &name));
    }
    let mut entries = vec![];
    for (cause, acts) in machine.moves.keys().zip(&programs) {
        let (timer, role, group) = match *cause {
            Cause::Input(ref input) => {
                entries.push((input.clone(), lowering.body(acts, &lowering.input_name(input))));
                continue;
            }
            Cause::Timer(timer) => (timer, "done", lowering.timers[timer].done),
            Cause::Next(timer) => (timer, "next", lowering.timers[timer].next),
        };
        let body = lowering.body(acts, &format!("{}.{role}", lowering.timer_name(timer)));
        lowering.circuit.groups[group].gates.push(Gate::call(body));
    }
    let mut opening = Vec::from_iter(outputs.iter().cloned().map(Act::Output));
    opening.extend(machine.opening.starts.iter().copied().map(Act::Start));
    opening.extend(machine.opening.turns.iter().copied().map(Act::Turn));
    if !opening.is_empty() {
        let body = lowering.body(&opening, &format!("{}.begin", piece.name));
        // Unless it is removed, it fires again each time that a saved game is loaded.
        let keys = [
            ("target", Field::Fires(body)),
            ("triggerstate", Field::text(2)),
            ("spawnflags", Field::text(1)),
        ];
        lowering
            .circuit
            .add(Label::Given(Default::default()), vec![Gate::other("trigger_auto", keys)]);
    }
    (0..variables.len()).for_each(|variable| lowering.add_variable(variable));
    Some((lowering.circuit, entries))
}

impl Lowering<'_> {
    fn input_name(&self, input: &Input) -> String {
        match input {
            &Input::Output(entity, output) => {
                let output = &self.logic.schema.outputs[output].name;
                format!("{}.{}", self.logic.label(entity), output.trim_start_matches("On"))
            }
            Input::Use { name, mode: OFF, .. } => format!("{name}.off"),
            Input::Use { name, mode: ON, .. } => format!("{name}.on"),
            Input::Use { name, .. } => format!("{name}.use"),
        }
    }

    fn timer_name(&self, timer: usize) -> String {
        let span = self.machine.delays[timer].span;
        let is_own = !self.logic.source.is_library(span);
        let line = is_own.then(|| self.logic.level.sources.place(span).1.to_string());
        format!("{}.wait{}", self.piece.name, line.unwrap_or_default())
    }

    fn body(&mut self, acts: &[Act], name: &str) -> GroupId {
        if let Some(&known) = self.bodies.get(acts) {
            return known;
        }
        let group = self.circuit.add(Label::Free(name.into()), vec![]);
        self.bodies.insert(acts.to_vec(), group);
        let gates = acts.iter().flat_map(|act| self.gates(act, name)).collect();
        self.circuit.groups[group].gates = gates;
        group
    }

    fn gates(&mut self, act: &Act, name: &str) -> Vec<Gate> {
        match *act {
            Act::Output(ref output) => vec![output_gate(output)],
            Act::Start(timer) => vec![Gate::call(self.timers[timer].start)],
            Act::Cancel(timer) => vec![Gate::call(self.timers[timer].cancel)],
            Act::Turn(Turn::Join(timer)) => vec![Gate::call(self.timers[timer].join)],
            Act::Turn(Turn::Leave(timer)) => vec![Gate::call(self.timers[timer].leave)],
            Act::Turn(Turn::Wake(timer)) => vec![Gate::call(self.timers[timer].wake)],
            Act::Serve(timer) => vec![Gate::call(self.timers[timer].serve)],
            Act::Test(test) => vec![Gate::call(self.test(test, name))],
            Act::Set(variable, _) | Act::Add(variable, _)
                if self.tests.iter().all(|test| test.variable != variable) =>
            {
                vec![]
            }
            Act::Set(variable, value) => vec![self.set(variable, value)],
            Act::Add(variable, amount) => self.add(variable, amount),
        }
    }

    fn set(&mut self, variable: usize, value: i64) -> Gate {
        let store = Field::Means(self.stores[variable]);
        if has_numbers(self.logic.game) {
            change(store, Field::text("frags"), REPLACE, Field::text(value))
        } else if self.variables[variable].is_counted {
            Gate::other("game_counter_set", [("target", store), ("frags", Field::text(value))])
        } else {
            Gate::call(self.arrival(variable, value))
        }
    }

    fn add(&mut self, variable: usize, amount: i64) -> Vec<Gate> {
        let (store, key) = (Field::Means(self.stores[variable]), Field::text("frags"));
        if has_numbers(self.logic.game) {
            vec![change(store, key, ADD, Field::text(amount))]
        } else {
            self.steps.insert((variable, amount));
            let mode = if amount > 0 { ON } else { OFF };
            vec![Gate::Relay { target: store, mode, delay: 0 }; amount.unsigned_abs() as usize]
        }
    }

    fn arrival(&mut self, variable: usize, value: i64) -> GroupId {
        let Variable { name, words, .. } = &self.variables[variable];
        *self.arrivals.entry((variable, value)).or_insert_with(|| {
            let word = words.get(&value).cloned().unwrap_or_else(|| value.to_string());
            self.circuit.add(Label::Free(format!("{name}.to.{word}")), vec![])
        })
    }

    fn test(&mut self, index: usize, name: &str) -> GroupId {
        if let Some(&known) = self.switches.get(&index) {
            return known;
        }
        let (test, variable) = (&self.tests[index], &self.variables[self.tests[index].variable]);
        let stem = name.split('?').next().unwrap_or(name);
        let word = variable.name.rsplit('.').next().unwrap_or_default();
        let label = format!("{stem}?if.{word}");
        let mut bodies = vec![];
        for (from, acts) in &test.branches {
            let value = variable.words.range(*from..).next().map_or("", |first| first.1);
            bodies.push(Field::Fires(self.body(acts, &format!("{stem}?{word}.{value}"))));
        }
        let group = if has_numbers(self.logic.game) {
            let mut above = bodies.pop().unwrap_or_else(Field::nothing);
            let mut group = 0;
            for (below, (limit, _)) in bodies.into_iter().zip(&test.branches[1..]).rev() {
                let gates = vec![self.comparison(test.variable, *limit, below, above)];
                group = self.circuit.add(Label::Free(label.clone()), gates);
                above = Field::Fires(group);
            }
            group
        } else {
            let first = self.bodies[test.branch(variable.values[0])];
            self.circuit.switch(label, Field::Fires(first))
        };
        self.switches.insert(index, group);
        group
    }

    /// Fires `below` if a variable is less than `limit`, and else `above`.
    fn comparison(&self, variable: usize, limit: i64, below: Field, above: Field) -> Gate {
        let (store, limit) = (Field::Means(self.stores[variable]), Field::text(limit));
        if self.logic.game == Game::Featureful {
            let keys = [
                ("initial_value", store),
                ("testtype", Field::text(COMPARE_LESS)),
                ("compare_value", limit),
                ("pass_target", below),
                ("fail_target", above),
            ];
            return Gate::other("trigger_compare", keys);
        }
        let keys = [
            ("target", store),
            ("m_iszValueName", Field::text("frags")),
            ("m_iCheckType", Field::text(CONDITION_LESS)),
            ("m_iszCheckValue", limit),
            ("netname", below),
            ("message", above),
            ("spawnflags", Field::text(ON_DEMAND)),
        ];
        Gate::other("trigger_condition", keys)
    }

    /// Has each change of a variable point the switches that it concerns.
    fn add_variable(&mut self, index: usize) {
        let (variable, store) = (&self.variables[index], self.stores[index]);
        if has_numbers(self.logic.game) {
            let class = if self.logic.game == Game::Sven { "info_target" } else { "game_counter" };
            let holder = Gate::other(class, [("frags", Field::text(variable.values[0]))]);
            return self.circuit.groups[store].gates.push(holder);
        }
        let mut changes = BTreeSet::new();
        for (&state, step) in self.machine.moves.values().flatten() {
            let (old, new) = (variable.values[state], variable.values[step.next]);
            changes.insert((new, old));
            if self.steps.contains(&(index, new - old)) {
                let unit = (new - old).signum();
                changes.extend(
                    (0..(new - old).abs()).map(|at| (old + (at + 1) * unit, old + at * unit)),
                );
            }
        }
        let tests = self.tests;
        let switches = self.switches.iter().map(|(&test, &switch)| (&tests[test], switch));
        for (test, switch) in Vec::from_iter(switches.filter(|it| it.0.variable == index)) {
            let differs = |change: &&(i64, i64)| test.branch(change.0) != test.branch(change.1);
            for value in BTreeSet::from_iter(changes.iter().filter(differs).map(|it| it.0)) {
                let (arrival, body) = (self.arrival(index, value), self.bodies[test.branch(value)]);
                self.circuit.groups[arrival].gates.push(Gate::point(switch, Field::Fires(body)));
            }
        }
        if variable.is_counted {
            let arrivals = self.arrivals.range((index, i64::MIN)..=(index, i64::MAX));
            let counters = arrivals.map(|(&(_, value), &group)| {
                Gate::counter(variable.values[0], value, Field::Fires(group))
            });
            self.circuit.groups[store].gates.extend(counters);
        }
    }
}

fn change(target: Field, key: Field, action: i64, value: Field) -> Gate {
    let keys = [
        ("target", target),
        ("m_iszValueName", key),
        ("m_iszValueType", Field::text(action)),
        ("m_iszNewValue", value),
    ];
    Gate::other("trigger_changevalue", keys)
}

fn output_gate(Output { name, effect, .. }: &Output) -> Gate {
    let target = Field::Text(name.clone());
    match effect {
        Effect::Use(SET) => Gate::other("game_counter_set", [("target", target)]),
        &Effect::Use(mode) => Gate::Relay { target, mode, delay: 0 },
        Effect::Kill => Gate::other("trigger_relay", [("killtarget", target)]),
        Effect::Write { key, value } if key.as_bytes() == b"target" => {
            let keys = [("target", target), ("m_iszNewTarget", Field::Text(value.clone()))];
            Gate::other("trigger_changetarget", keys)
        }
        Effect::Write { key, value } => {
            let [key, value] = [key, value].map(|text| Field::Text(text.clone()));
            change(target, key, REPLACE, value)
        }
    }
}
