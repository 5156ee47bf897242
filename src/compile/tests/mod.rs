//! Compiled code on the VM. What a level's own output cannot show: that nothing leaks, and that
//! pausing changes nothing.

mod budget;
mod shortcuts;

use crate::check;
use crate::compile::Level;
use crate::limits::Limits;
use crate::program::Pc;
use crate::runtime::{Event, EventKind, Observer, World};

pub fn level(source: &str) -> Level {
    let loaded = check::tests::loaded("test.wire", source);
    let checked = check::check(&loaded, &check::Options::default());
    assert_eq!(checked.diagnostics.iter().find(|found| found.is_error()), None);
    Level::compile(loaded.sources, checked).unwrap()
}

fn started(level: &Level, observer: &mut dyn Observer) -> World {
    let mut world = World::new(&level.program, 0, Limits::default());
    world.driver(&level.program, observer).load();
    world
}

fn advance(level: &Level, world: &mut World, ticks: u64, observer: &mut dyn Observer) {
    world.driver(&level.program, observer).tick(ticks);
}

#[test]
fn a_level_may_load_a_hundred_times_in_a_row_and_no_more() {
    for (wanted, faults) in [(100, 0), (101, 1)] {
        let source =
            format!("flag n: int\nOnSpawn {{ n += 1; print n; if n < {wanted} {{ reenter() }} }}");
        let mut events: Vec<Event> = vec![];
        let world = started(&level(&source), &mut events);
        let is_fault = |event: &&Event| matches!(event.kind, EventKind::Fault { .. });
        assert_eq!((events.iter().filter(is_fault).count(), events.len()), (faults, 100 + faults));
        assert!(world.is_idle());
    }
}

/// Each tick makes and drops values in every way that a handler can end.
const CHURN: &str = r#"
struct Bag { label: string, items: list<string> }
flag n: int = 0
flag bags: map<string, Bag>
fn bag() -> Bag { return Bag { label = "bag {n % 7}", items = ["a{n % 3}", "b"] } }

class Worker {
    kept: Bag = bag()
    output OnWork(what: Bag)
    input Take(what: Bag) { let copy = what; wait 2t; kept = copy }
    fn weigh(what: Bag) -> int { return 1 }
    input Fail(what: Bag) { print "{what.label}{what.items[9]}" }
    state A {
        OnEnter { let held = bag(); for item in held.items { wait 5t } }
        input Take(what: Bag) { let held = bag(); fire self.Leave; print held.label }
        input Leave { let held = bag(); goto B }
    }
    state B { OnEnter { let held = bag(); wait until n < 0 && held.label != "" } }
}

class Heavy: Worker { fn weigh(what: Bag) -> int { return 2 } }
flag absent
entity nobody: Worker if absent { }
OnTick { print nobody.weigh(bag()) }

OnTick {
    n += 1
    let a = spawn Worker { name = "w", tags = ["t{n % 2}"] }
    let b = spawn Worker { name = "w" }
    let held = bag()
    wire a.OnWork(what) -> b.Take(held)
    emit a.OnWork(bag())
    fire "w".Take(bag())
    fire "w".Fail(bag())
    fire b.Take(bag()) after 3t
    bags["k{n % 4}"] = held
    bags["k{n % 4}"].items.push("c")
    bags["k{n % 4}"].items += bag().items
    bags.remove("k{(n + 2) % 4}")
    for label, found in bags { if found.items.len() > 1 { break } }
    remove a
    remove b
}
"#;

#[test]
fn no_way_of_ending_a_handler_leaks() {
    let (level, mut events) = (level(CHURN), vec![]);
    let mut world = started(&level, &mut events);
    let period = 7 * 3 * 4;
    advance(&level, &mut world, period, &mut events);
    let size = world.heap_size();
    advance(&level, &mut world, period * 3, &mut events);
    assert_eq!(world.heap_size(), size);
    let is_expected = |event: &Event| matches!(&event.kind, EventKind::Fault { message, .. } if message.starts_with("index 9") || message.contains("none"));
    assert!(events.iter().all(is_expected), "{events:#?}");
    assert_eq!(events.len() as u64, period * 4 * 3);
}

struct Tracer {
    events: Vec<Event>,
    pauses: bool,
}

impl Observer for Tracer {
    fn is_tracing(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        self.events.push(event);
    }

    fn should_pause(&mut self, _: &World, _: Pc) -> bool {
        self.pauses
    }

    fn goes_on(&mut self, _: &mut World) -> bool {
        true
    }
}

#[test]
fn a_write_is_one_event_even_where_the_stack_must_grow() {
    let level = level(
        "flag items: list<int>
        fn dive(n: int) { items.push(n); if n > 1 { dive(n - 1) } }
        OnSpawn { for i in 0..1000 { items.push(i) } }
        OnTick { dive(1500) }",
    );
    let mut world = started(&level, &mut vec![]);
    let mut tracer = Tracer { events: vec![], pauses: false };
    advance(&level, &mut world, 1, &mut tracer);
    assert_eq!(tracer.events.len(), 1500);
}

#[test]
fn pausing_at_every_instruction_changes_no_event() {
    let level = level(CHURN);
    let [plain, paused] = [false, true].map(|pauses| {
        let mut tracer = Tracer { events: vec![], pauses };
        let mut world = started(&level, &mut tracer);
        advance(&level, &mut world, 8, &mut tracer);
        tracer.events
    });
    assert!(plain.len() > 100);
    assert_eq!(plain, paused);
}
