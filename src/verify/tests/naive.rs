//! A search that clones worlds and leaves nothing out. It shares only the VM with the real one.

use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::limits::Limits;
use crate::program::{Program, combinations};
use crate::runtime::{Call, Draw, Event, EventKind, Handle, Observer, World};
use crate::value::{TypeId, Value};
use crate::verify::report::Kind;

/// It takes the given outcomes, and notes the first draw that comes after them.
#[derive(Default)]
struct Watcher {
    given: Vec<Value>,
    made: usize,
    unplanned: Option<Draw>,
    has_faulted: bool,
}

impl Observer for Watcher {
    fn event(&mut self, event: Event) {
        self.has_faulted |= matches!(event.kind, EventKind::Fault { .. });
    }

    fn draw(&mut self, _: &World, draw: Draw) -> Option<Value> {
        self.made += 1;
        let outcome = self.given.get(self.made - 1).cloned();
        self.unplanned = self.unplanned.or(outcome.is_none().then_some(draw));
        outcome
    }
}

/// Each world that a step can lead to, with whether it faulted.
fn outcomes(from: &World, step: impl Fn(&mut World, &mut Watcher)) -> Vec<(World, bool)> {
    let (mut pending, mut found) = (vec![vec![]], vec![]);
    while let Some(given) = pending.pop() {
        let (mut world, mut watcher) = (from.clone(), Watcher { given, ..Watcher::default() });
        step(&mut world, &mut watcher);
        let values = match watcher.unplanned {
            None => {
                found.push((world, watcher.has_faulted));
                continue;
            }
            Some(Draw::Int { low, high }) => (low..=high).map(Value::Int).collect(),
            Some(_) => vec![Value::Bool(false), Value::Bool(true)],
        };
        pending.extend(values.into_iter().map(|value| [&watcher.given[..], &[value]].concat()));
    }
    found
}

fn successors(program: &Program, world: &mut World) -> Vec<(World, bool)> {
    let mut all = outcomes(world, |world, watcher| _ = world.driver(program, watcher).tick(1));
    for entity in Vec::from_iter(world.handles()) {
        for choice in world.choices(program, entity) {
            for args in combinations(&choice.action.constants().unwrap()) {
                if world.driver(program, &mut vec![]).allows(entity, choice.input, &args).unwrap() {
                    all.extend(outcomes(world, |world, watcher| {
                        world.driver(program, watcher).act(entity, choice.input, &args).unwrap();
                    }));
                }
            }
        }
    }
    all
}

/// All of a world but its clock and its ids. Every entity has a name.
fn describe(program: &Program, world: &World) -> String {
    let handles = Vec::from_iter(world.handles());
    let place = |entity: Handle| handles.iter().position(|&other| other == entity);
    let show = |ty: TypeId, slots: &[u64]| match world.export(program, ty, slots) {
        Value::Entity(entity) => format!("{:?}", place(Handle(entity.handle))),
        value => value.to_string(),
    };
    let mut text = format!("{}", world.wants_reenter());
    for &entity in &handles {
        text += world.state_path(program, entity);
        let keys = program.schema.classes[world.class_of(program, entity)].keys.iter();
        for &key in keys.filter(|&&key| program.schema.keys[key].name != "id") {
            let value = world
                .with_key(program, entity, key, |slots| show(program.schema.keys[key].ty, slots));
            write!(text, ",{value}").unwrap();
        }
        for wire in world.wires_from(entity) {
            write!(text, "{:?}", (wire.pc, wire.left)).unwrap();
        }
    }
    for timer in world.timers() {
        let roles = [timer.owner, timer.roles.0, timer.roles.1, timer.message.to.entity].map(place);
        write!(text, "{:?}", (timer.pc, timer.left, timer.was_true, roles, timer.slots)).unwrap();
    }
    let contacts = world.contacts().into_iter();
    text.extend(contacts.map(|(a, b)| format!("{:?}", [place(Handle(a)), place(Handle(b))])));
    text
}

#[derive(Default)]
struct Graph {
    seen: IndexSet<String, FxBuildHasher>,
    worlds: Vec<World>,
    depths: Vec<usize>,
    edges: Vec<Vec<usize>>,
    nearest_fault: Option<usize>,
}

impl Graph {
    fn add(
        &mut self,
        program: &Program,
        (world, has_faulted): (World, bool),
        depth: usize,
    ) -> usize {
        self.nearest_fault = self.nearest_fault.or(has_faulted.then_some(depth));
        let (state, is_new) = self.seen.insert_full(describe(program, &world));
        if is_new {
            self.worlds.push(world);
            self.depths.push(depth);
        }
        state
    }

    /// The fewest moves to a state from which the goal is out of reach, without meeting it.
    fn softlock(&self, is_met: &[bool]) -> Option<usize> {
        let states = 0..is_met.len();
        let mut can_win = is_met.to_vec();
        while let Some(state) =
            states.clone().rfind(|&s| !can_win[s] && self.edges[s].iter().any(|&to| can_win[to]))
        {
            can_win[state] = true;
        }
        let mut layer = Vec::from_iter(states.clone().filter(|&state| self.depths[state] == 0));
        states.into_iter().find(|_| {
            let is_stuck = layer.iter().any(|&state| !can_win[state]);
            layer = layer
                .iter()
                .filter(|&&state| !is_met[state])
                .flat_map(|&state| self.edges[state].clone())
                .collect();
            layer.sort_unstable();
            layer.dedup();
            is_stuck
        })
    }
}

/// For a level with one goal and one invariant: each kind of finding, with its fewest moves.
pub fn search(program: &Program, most_states: usize) -> Option<Vec<(Kind, usize)>> {
    let mut graph = Graph::default();
    let starts = outcomes(&World::new(program, 0, Limits::default()), |world, watcher| {
        world.driver(program, watcher).load();
    });
    for start in starts {
        graph.add(program, start, 0);
    }
    while let Some(world) = graph.worlds.get_mut(graph.edges.len()) {
        let (next, depth) = (successors(program, world), graph.depths[graph.edges.len()] + 1);
        let edges = next.into_iter().map(|outcome| graph.add(program, outcome, depth)).collect();
        graph.edges.push(edges);
        if graph.worlds.len() > most_states {
            return None;
        }
    }
    let [is_met, is_kept] =
        [&program.schema.goals[0], &program.schema.invariants[0]].map(|property| {
            let test = |world: &mut World| {
                world.query(program, Call::at_top_level(property.condition), None)
                    == Ok(Value::Bool(true))
            };
            Vec::from_iter(graph.worlds.iter_mut().map(test))
        });
    let goal = if is_met.contains(&true) {
        graph.softlock(&is_met).map(|moves| (Kind::Softlock, moves))
    } else {
        Some((Kind::Unreachable, 0))
    };
    let broken = is_kept.iter().position(|&is_kept| !is_kept);
    let broken = broken.map(|state| (Kind::Invariant, graph.depths[state]));
    let fault = graph.nearest_fault.map(|moves| (Kind::Fault, moves));
    Some([goal, broken, fault].into_iter().flatten().collect())
}
