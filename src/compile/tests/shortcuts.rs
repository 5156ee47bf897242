//! A quiet run takes shortcuts and a traced one takes none, so each checks the other.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Tracer, advance, level};
use crate::compile::Level;
use crate::limits::Limits;
use crate::program::{KeyId, MAX_TAG, Op, Test};
use crate::runtime::{Event, EventKind, Observer, World};

/// It comes to each shortcut both where it holds and where it just fails to.
const BUSY: &str = r#"
flag log: int = 0
flag ticks_seen: int = 0
fn note(what: int) { log = (log * 31 + what) % 1000003 }

class Node {
    hits: int = 0
    lit: bool = false
    output OnPass
    output OnSpare
    fn bump() -> int { hits += 1; return hits }
    fn share() -> int { return 60 / (hits % 5) }
    fn deep() -> int { note(hits); return bump() }
    fn touch() { hits += 1 }
    input Pass { note(id); touch(); emit OnPass; note(bump()) }
    input Risk { note(share() + deep()) }
    input Flip { }
    state Dark {
        input Flip { goto Bright }
    }
    state Bright {
        OnEnter { lit = true }
        input Pass { note(-1); emit OnSpare; wait 2t; emit OnPass }
        input Flip { goto Fading }
        OnTick { note(id * 2); if bump() % 4 == 0 { goto Fading } }
    }
    state Fading {
        OnEnter { lit = false; wait 3t; goto Gone }
        state Early { OnTick { goto Late } }
        state Late { OnTick { note(7); goto Late } OnExit { note(8) } }
    }
    state Gone { OnTick { note(9); goto Dark } }
}

class Spinner {
    turns: int = 0
    state Left { OnTick { turns += 1; goto Right } }
    state Right { OnEnter { turns += 2 } OnTick { note(turns); goto Rest } }
    state Rest { OnEnter { wait 1t; goto Left } }
}

// Its wires of every kind follow each other in one frame, as do its waits and fires when they are due.
class Hub {
    sent: int = 0
    output OnPlain
    output OnValue(text: string)
    input Mark { note(id * 3 + (caller?.id ?? 50) * 5 + (activator?.id ?? 60)) }
    input Read(text: string) { note(text.len()) }
    input Nap { wait 2t; note(caller?.id ?? 70); wait 1t }
    input Send {
        let before = sent
        sent += 1
        emit OnPlain
        emit OnValue("sent {sent}")
        note(before)
        fire self.Read("later {sent}") after 2t
        if sent % 6 == 0 { cancel }
    }
}

class DeepHub: Hub {
    input Nap { super(); note(11) }
}

fn join(from: Hub, to: Hub) {
    wire from.OnPlain -> to.Mark after 2t
    wire from.OnPlain -> to.Read("a closure")
    wire from.OnPlain -> to.Mark
    wire from.OnPlain -> to.Nap
    wire from.OnValue(text) -> to.Read(text)
    wire from.OnValue -> to.Mark
    wire from.OnValue -> to.Nap after 1t
    wire from.OnValue(text) -> to.Read(text)
}

entity hub: Hub { }
entity deep_hub: DeepHub { }
entity doomed_hub: Hub { }
OnSpawn { join(hub, deep_hub); join(deep_hub, doomed_hub); join(doomed_hub, hub) }
every 2t { fire hub.Send; fire deep_hub.Send after 1t; fire doomed_hub.Send }
OnSpawn { wait 31t; remove doomed_hub }

flag nodes: list<Node?> = []
entity spinner: Spinner { }
entity watched: Spinner { }
when watched in Rest { note(5) }

OnSpawn {
    for i in 0..6 { nodes.push(spawn Node { origin = (i, 0, 0) }) }
    for i in 0..5 {
        if let from = nodes[i] { if let to = nodes[i + 1] {
            wire from.OnPass -> to.Pass
            wire from.OnSpare -> to.Risk
            wire from.OnPass -> to.Flip after 2t
            wire from.OnPass -> to.Risk 3 times
            wire from.OnPass -> to.Risk
        } }
    }
    spawn Spinner { }
    if let first = nodes[0] { for i in 0..16 { wire first.OnRemove -> first.Risk } }
}

OnTick {
    ticks_seen += 1
    fire nodes[0].Pass
    fire nodes[ticks_seen % 6].Flip after 1t
    if let near = nearest(Node, (2.5, 0, 0), 9, |node| node.lit) { note(near.id) }
    if ticks_seen % 7 == 0 { spinner.paused = !spinner.paused }
    if ticks_seen == 20 { remove nodes[4]; spawn Spinner { } }
    if ticks_seen == 25 { if let from = nodes[0] { unwire from.OnPass -> nodes[1].Risk } }
    print "{log}"
}
"#;

/// Simple conditions of each form, whose keys change and change back within a tick.
const WATCHFUL: &str = r#"
flag log: int = 0
flag n: int = 0
flag power: bool = false
flag jammed: bool = false
flag wind: vec3
fn note(what: int) { log = (log * 31 + what) % 1000003 }
fn is_odd() -> bool { return n % 2 == 1 }

class Gate {
    charge: int = 0
    limit: int = 3
    next: Gate? = none
    input Charge(amount: int) { charge += amount }
    input Blip { charge += 100; charge -= 100 }
    when charge >= limit { note(id); charge = 0; fire next.Charge(2) }
}
class Busy: Gate {
    heat: float = 0
    input Charge(amount: int) { heat += 0.5; super(amount); note(caller?.id ?? 0) }
    when heat > 2.0 && !jammed && power { note(-id); heat = -0.0 }
    when heat == 0.0 || charge == 2 { note(id * 7) }
    when is_odd() && charge > 0 { note(id * 9) }
    OnSpawn { while true { wait until wind.y > heat within 5t; note(id * 11); wait 1t } }
}
// Its condition stays true for a while, and it has no other.
class Latch {
    level: int = 0
    input Add(amount: int) { level += amount; note(60 / (level + 1)) }
    when level > 1 { note(13) }
}

entity c: Gate { next = b }
entity a: Gate { next = c }
entity b: Busy { limit = 5 }
entity d: Gate { next = a; limit = 4 }
entity latch: Latch { }
entity ping { x: int = 0; when x == 1 { x = 0; pong.x = 1 } }
entity pong { x: int = 0; when x == 1 { x = 0; if n < 33 { ping.x = 1 } } }
when power && jammed { note(17) }
when c.charge == 2 { note(19) }
OnSpawn { wait until n == 7; note(23); wait until !(n < 9 || jammed); note(29) }

OnTick {
    n += 1
    power = n % 4 != 0
    jammed = true
    jammed = n % 5 == 2
    wind.y = n % 3
    fire a.Charge(n % 3); fire b.Charge(1); fire d.Charge(n % 4); fire c.Blip
    fire latch.Add(if n % 8 < 4 { 1 } else { -1 })
    if n % 6 == 0 { b.paused = !b.paused }
    if n == 21 { change(d, "charge", Add, "9") }
    if n == 32 { ping.x = 1 }
    if n == 36 { remove c }
    print "{log}"
}
"#;

/// Each class has one condition that a store can test by itself, until some entities get another.
const GUESSED: &str = r#"
flag log: int = 0
flag n: int = 0
flag bar: int = 6
fn note(what: int) { log = (log * 31 + what) % 1000003 }
class Tank {
    fuel: float = 0
    input Fill(by: int) { fuel += by * 0.5 }
    when 1.0 <= fuel { note(id) }
}
class Leaky: Tank {
    state Whole { input Crack { goto Cracked } }
    state Cracked for 5t then Whole { when fuel == 0.5 { note(-id) } }
}
class Scale {
    left: int = 0
    right: int = 1
    input Fill(by: int) { left += by; right = (right + 1) % 3; wait 2t; right -= left % 2 }
    when !(left > right) { note(id * 3) }
}
class Waiter {
    count: int = 0
    input Fill(by: int) { count += by }
    OnSpawn { while true { wait until count != 0; note(id * 5); wait 3t; count = 0 } }
}
entity plain: Tank { }
entity leaky: Leaky { }
entity spied: Tank { }
entity scale: Scale { }
entity waiter: Waiter { }
when bar < n { note(7); bar += 9 }
OnSpawn { wait 11t; wait until spied.fuel > 1.0; note(9) }
OnTick {
    n += 1
    let by = if n % 7 < 3 { 2 } else { -1 }
    fire plain.Fill(by); fire leaky.Fill(by); fire spied.Fill(by); fire scale.Fill(by)
    fire waiter.Fill(n % 2)
    if n % 13 == 0 { fire leaky.Crack; plain.fuel = 0 }
    print "{log}"
}
"#;

/// Lists, maps and strings are edited both while shared and while not.
const COLLECTING: &str = r#"
entity shop {
    names: list<string> = []
    prices: list<int> = []
    stock: map<string, int> = [:]
    notes: map<int, string> = [:]
    receipt: string = ""
    n: int = 0
    OnTick {
        n += 1
        names.push("item {n % 7}")
        prices.push(n * n)
        let words = names[n - 1].split(" ")
        stock[words[1]] = (stock.get(words[1]) ?? 0) + prices[n / 2]
        notes[n % 3] = words[0]
        receipt += "{words[1]}={n};"
        if n % 4 == 0 {
            let before = names
            let counts = stock
            let text = receipt
            names.push("late")
            stock["late"] = n
            receipt += "{n}!"
            print "{before.len()} {counts.get("late") ?? 0} {text.len()}"
            names.pop()
        }
        print "{names.index_of("item 3") ?? -1} {receipt.split(";").len()} {prices[n % 20 * 2]}"
    }
}
"#;

/// Enough `OnTick`s to run in groups, some of which stop half way, with others between them.
const CROWD: &str = r#"
flag log: int = 0
flag pull: float = 1
flag drops: list<Drop?> = []

class Drop {
    height: float = 9
    speed: float = 0
    left: int = 5
    fn bounce(by: int) -> int { left -= 1; return by + 1 }
    state Falling {
        OnTick { speed += pull; height -= speed; if height < 0 { goto Resting } }
    }
    state Resting { OnEnter { speed = 0; print "{id} rests"; wait 2t; goto Rising } }
    state Rising {
        OnTick {
            let old = height * 2
            if height > 1 { left += bounce(left) % 2 }
            height = old / 2 + 3
            if height > 8 { goto Falling }
        }
        OnExit { left -= 1 }
    }
}
class Fuse { left: int = 9; share: int = 0; OnTick { left -= 1; share += 60 / (left % 4) } }
class Gauge { level: int = 0; OnTick { level += 1 } when level > 2 { level = 0; log += id } }

// Each of these can tell, or change, which have had their turn.
class Spy { seen: float = 0; OnTick { for drop in drops { seen += drop?.height ?? 0.0 } } }
class Gust { fn blow() { pull = 2.5 - pull } OnTick { blow() } }
class Bell {
    n: int = 0
    state Still { OnTick { n += 1; if n % 3 == 0 { goto Ringing } } }
    state Ringing { OnEnter { pull += 0.125; goto Still } }
}

OnSpawn {
    for i in 0..150 {
        if i == 70 { spawn Spy { } }
        if i == 90 { spawn Gust { } }
        if i == 20 { spawn Bell { } }
        if i % 25 == 3 { spawn Fuse { left = i }; spawn Gauge { level = i % 2 } }
        if i % 3 == 0 { drops.push(spawn Drop { height = i % 11 }) } else { spawn Entity { } }
    }
    wait 9t
    if let drop = drops[4] { drop.paused = true }
    remove drops[5]
}
OnTick { print "{log}" }
"#;

/// The same strings serve as names and sources for several classes and kinds of key, and are edited.
const CHANGING: &str = r#"
class Box { count: int = 1; size: float = 1; label: string; door: target; on: bool; delay: time; spare: int? }
class Crate { size: int = 2; count: float = 3; label: string = "c" }
struct Pair { key: string, value: string }
entity box: Box { }
entity crate: Crate { }
entity seen: Crate { when size > 40 { size = 0 } }
entity child: Box { parent = mover }
entity mover: Box { }
entity open { rest: list<Pair> as "*"; count: int = 0 }
flag n: int = 0
flag source: string = "1"
flag key: string = "siz"

OnTick {
    n += 1
    if n % 5 == 0 { source += "2" }
    if n % 16 == 0 { source = "{n}.5 1" }
    if n == 3 { key += "e" }
    if n == 9 { open.rest.push(Pair { key = "count", value = "7" }) }
    for thing in all(Entity) {
        if thing != world && n % 3 == thing.id % 3 {
            for i in 0..3 { change(thing, key, Add, source) }
            for i in 0..3 { change(thing, "COUNT", Mul, "-3") }
            for i in 0..3 { change(thing, "origin", Add, source, Axes.Y) }
        }
    }
    for how in [Replace, Append, Div, Or] {
        for name in ["label", "door", "on", "delay", "spare", "count", "size"] {
            for i in 0..2 { change(box, name, how, if n % 4 == 0 { "0" } else { source }) }
        }
    }
    for i in 0..2 { change(crate, "label", Append, "{i}"); change(crate, "size", Add, "1e999") }
    print box.label
}
"#;

/// What the world holds after each tick.
fn history(level: &Level, limits: &Limits, observer: &mut dyn Observer) -> Vec<String> {
    let program = &level.program;
    let mut world = World::new(program, 0, limits.clone());
    world.driver(program, observer).load();
    let step = |_| {
        advance(level, &mut world, 1, observer);
        let entity = |entity| {
            let keys = program.schema.classes[world.class_of(program, entity)].keys.iter();
            let key = |&key: &KeyId| {
                let is_dirty = world.is_dirty(program, entity, program.schema.keys[key].home);
                (world.key_value(program, entity, key), is_dirty)
            };
            (world.vtable(entity), Vec::from_iter(keys.map(key)))
        };
        let entities = Vec::from_iter(world.handles().map(entity));
        format!("{:?}", (entities, world.pending(program), world.budget()))
    };
    (0..40).map(step).collect()
}

fn is_shown_quietly(event: &Event) -> bool {
    matches!(event.kind, EventKind::Print { .. } | EventKind::Fault { .. })
}

/// Runs a level both ways: as it is, with each limit of `sizes`, and with each budget of `steps`.
fn compare(level: &Level, sizes: Range<usize>, steps: impl IntoIterator<Item = u32>) {
    let mut all = vec![Limits::default()];
    let mut with = |change: &dyn Fn(&mut Limits)| {
        all.push(Limits::default());
        change(all.last_mut().unwrap());
    };
    for size in sizes {
        with(&|limits| limits.chain_depth = size as u16);
        with(&|limits| limits.call_depth = size + 3);
        with(&|limits| limits.pending_fires = size - 3);
        with(&|limits| limits.waiting_handlers = size - 3);
    }
    for steps in steps {
        with(&|limits| limits.steps_per_tick = steps);
    }
    for limits in all {
        compare_with(level, &limits);
    }
}

fn compare_with(level: &Level, limits: &Limits) {
    let (mut quiet, mut tracer) = (vec![], Tracer { events: vec![], pauses: false });
    let histories = [history(level, limits, &mut quiet), history(level, limits, &mut tracer)];
    tracer.events.retain(is_shown_quietly);
    assert!(quiet.len() >= 40);
    for (quiet, traced) in quiet.iter().zip(&tracer.events) {
        assert_eq!(quiet, traced, "{limits:?}");
    }
    assert_eq!(quiet.len(), tracer.events.len());
    for (quiet, traced) in histories[0].iter().zip(&histories[1]) {
        assert_eq!(quiet, traced, "{limits:?}");
    }
}

#[test]
fn a_quiet_run_meets_each_limit_where_a_traced_one_does() {
    compare(&level(BUSY), 3..20, 70..170);
}

#[test]
fn simple_conditions_run_just_when_their_code_would_have_them() {
    let level = level(WATCHFUL);
    let is_simple = |test: &&Test| !test.comparisons.is_empty();
    assert_eq!(level.program.tests.len() - level.program.tests.iter().filter(is_simple).count(), 2);
    compare(&level, 3..7, (2..40).step_by(2));
}

#[test]
fn a_store_that_knows_its_condition_wakes_what_any_store_would() {
    let level = level(GUESSED);
    let count = |is_it: fn(&&Op) -> bool| level.program.code.iter().filter(is_it).count();
    // One for `fuel`, three for the scale and two for `count`; then `n` and `bar`.
    assert_eq!(count(|op| matches!(op, Op::WakeLikelyOwn { .. })), 6);
    assert_eq!(count(|op| matches!(op, Op::WakeLikelyWorld { .. })), 2);
    compare(&level, 0..0, [10, 14, 20]);
}

#[test]
fn conditions_work_on_once_their_tags_have_run_out() {
    let count = usize::from(MAX_TAG) + 10;
    let entity = |at| {
        format!(
            "entity e{at} {{ n: int; OnTick {{ n += 1 }} when n > {} {{ n = 0; print id }} }}\n",
            at % 5
        )
    };
    let level = level(&String::from_iter((0..count).map(entity)));
    let tags = level.program.tests.iter().filter_map(|test| test.tag);
    assert_eq!(BTreeSet::from_iter(tags).len(), usize::from(MAX_TAG));
    compare(&level, 0..0, []);
}

#[test]
fn a_quick_edit_of_a_list_a_map_or_a_string_does_what_the_general_one_does() {
    let level = level(COLLECTING);
    compare(&level, 0..0, [20, 60]);
    for size in 2..30 {
        let mut limits = Limits::default();
        (limits.list_size, limits.string_size, limits.heap_size) =
            (size, size * 5, 2600 + size * 100);
        compare_with(&level, &limits);
    }
}

#[test]
fn handlers_that_run_in_groups_seem_to_run_in_order() {
    let level = level(CROWD);
    let program = &level.program;
    let ticks = program.vtables.iter().filter_map(|vtable| vtable.only_tick);
    let grouped = ticks.filter(|tick| tick.group.is_some());
    let paths =
        grouped.map(|tick| program.schema.function_path(program.sites[tick.pc as usize].function));
    assert_eq!(
        Vec::from_iter(BTreeSet::from_iter(paths)),
        ["Drop.Falling.OnTick", "Drop.Rising.OnTick", "Fuse.OnTick", "Gauge.OnTick"]
    );
    compare(&level, 12..13, [70, 3000]);
}

#[test]
fn a_change_that_remembers_its_strings_does_what_one_that_reads_them_does() {
    compare(&level(CHANGING), 0..0, [100, 130]);
}
