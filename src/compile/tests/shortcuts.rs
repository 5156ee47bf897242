//! A quiet run takes shortcuts and a traced one takes none, so each checks the other.

use super::{Tracer, advance, level};
use crate::compile::Level;
use crate::limits::Limits;
use crate::program::KeyId;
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

#[test]
fn a_quiet_run_meets_each_limit_where_a_traced_one_does() {
    let (level, mut all) = (level(BUSY), vec![Limits::default()]);
    let mut with = |change: &dyn Fn(&mut Limits)| {
        all.push(Limits::default());
        change(all.last_mut().unwrap());
    };
    for size in 3..20 {
        with(&|limits| limits.chain_depth = size as u16);
        with(&|limits| limits.call_depth = size + 3);
        with(&|limits| limits.pending_fires = size - 3);
        with(&|limits| limits.waiting_handlers = size - 3);
    }
    for steps in 70..170 {
        with(&|limits| limits.steps_per_tick = steps);
    }
    for limits in all {
        let (mut quiet, mut tracer) = (vec![], Tracer { events: vec![], pauses: false });
        let histories =
            [history(&level, &limits, &mut quiet), history(&level, &limits, &mut tracer)];
        tracer.events.retain(is_shown_quietly);
        assert!(quiet.len() >= 40);
        for (quiet, traced) in quiet.iter().zip(&tracer.events) {
            assert_eq!(quiet, traced, "{limits:?}");
        }
        assert_eq!(quiet.len(), tracer.events.len());
        assert_eq!(histories[0], histories[1], "{limits:?}");
    }
}
