//! An instruction that walks something long must cost steps, or a loop of them could run for hours.

use super::{Tracer, advance, level, started};
use crate::runtime::{EventKind, Observer};

const HOARDER: &str = r#"
struct Pair { key: string, value: string }
flag long: string
fn letter() -> string { return "y" }
flag counts: map<string, int>
entity hoarder {
    n: int = 0
    rest: list<Pair> as "*"
    output OnWired
    output OnSpare
    input Idle { }
    input Send { fire self.Idle after 100t }
    input Await { wait until n < 0 }
    state A { input Flip { goto B } }
    state B { input Flip { goto A } }
}
entity onlooker { input Await { wait until hoarder.n < 0 } }
"#;

/// Whether `using` a hundred times takes over 2,000 steps, after so many `turns` of `hoard`.
fn overruns(hoard: &str, using: &str, turns: u32) -> bool {
    let level = level(&format!(
        "{HOARDER} OnSpawn {{ for i in 0..{turns} {{ {hoard} }}; counts[long] = 1 }}
        OnTick {{ for i in 0..100 {{ {using} }} }}"
    ));
    let run = |observer: &mut dyn Observer| {
        let mut world = started(&level, &mut vec![]);
        let mut limits = world.limits().clone();
        limits.steps_per_tick = 2000;
        world.builder(&level.program).set_limits(limits);
        advance(&level, &mut world, 1, observer);
        *world.budget()
    };
    let (mut faults, mut tracer) = (vec![], Tracer { events: vec![], pauses: false });
    assert_eq!(format!("{:?}", run(&mut faults)), format!("{:?}", run(&mut tracer)), "{using}");
    faults.iter().any(
        |event| matches!(&event.kind, EventKind::Fault { message, .. } if message.contains("budget")),
    )
}

#[test]
fn a_long_walk_costs_steps() {
    let wire = "wire hoarder.OnWired -> hoarder.Idle";
    let pair = r#"hoarder.rest.push(Pair { key = "k", value = "v" })"#;
    let cases = [
        (wire, "emit hoarder.OnSpare"),
        (wire, "fire hoarder.Flip"),
        (wire, "hoarder.solid = true"),
        ("fire hoarder.Send", "fire hoarder.Flip"),
        ("fire hoarder.Send", "hoarder.paused = !hoarder.paused"),
        ("fire hoarder.Await", "hoarder.n += 1"),
        ("fire onlooker.Await", "hoarder.n += 1"),
        (r#"long += "x""#, "hoarder.n = counts[long]"),
        (r#"long += "x""#, "hoarder.n = counts.get(long) ?? 0"),
        (r#"long += "x""#, "counts[long] = 2"),
        (pair, r#"if has_key(hoarder, "other") { }"#),
    ];
    for (hoard, using) in cases {
        assert!(!overruns(hoard, using, 1), "{using}");
        assert!(overruns(hoard, using, 3200), "{using}");
    }
}

#[test]
fn adding_the_result_of_a_call_does_not_copy_the_string() {
    assert!(!overruns(r#"long += "x""#, "long += letter()", 3200));
    assert!(overruns(r#"long += "x""#, "let shared = long; long += letter()", 3200));
}
