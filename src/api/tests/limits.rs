//! Both sides of each of the limits that a host can change.

use super::host;
use crate::{Level, Limits, Options, Simulation};

/// The errors or faults of a level's load and first tick.
fn trouble(source: &str, limits: &Limits) -> Vec<String> {
    let options = Options { limits: limits.clone(), ..Options::default() };
    match Level::from_text(source, &options) {
        Err(error) => error.to_string().lines().map(str::to_owned).collect(),
        Ok(level) => {
            let mut simulation = Simulation::start(&level, host()).unwrap();
            simulation.tick();
            simulation.into_host().game
        }
    }
}

/// `level` asks for as much as it is told to. At 50 it must run, and at 51 get one message.
fn holds_at_50(set: fn(&mut Limits), message: &str, level: impl Fn(usize) -> String) {
    holds_between((50, 51), set, message, level);
}

fn holds_between(
    (fits, exceeds): (usize, usize),
    set: fn(&mut Limits),
    message: &str,
    level: impl Fn(usize) -> String,
) {
    let mut limits = Limits::default();
    set(&mut limits);
    assert_eq!(trouble(&level(fits), &limits), [""; 0]);
    let found = trouble(&level(exceeds), &limits);
    assert!(found.len() == 1 && found[0].contains(message), "{found:?}");
    assert_eq!(trouble(&level(exceeds), &Limits::default()), [""; 0]);
}

fn repeated(declarations: &'static str, statement: &'static str) -> impl Fn(usize) -> String {
    move |n| format!("{declarations}\nOnSpawn {{ for i in 0..{n} {{ {statement} }} }}")
}

#[test]
fn file_size() {
    holds_at_50(|limits| limits.file_size = 50, "the limit is 50 bytes", |n| " ".repeat(n));
}

#[test]
fn tokens() {
    let level = |n| format!("flag a{}", ";".repeat(n - 2));
    holds_at_50(|limits| limits.tokens = 50, "the limit is 50 tokens", level);
}

#[test]
fn nesting() {
    let level = |n| format!("const A = {}1{}", "(".repeat(n), ")".repeat(n));
    holds_at_50(|limits| limits.nesting = 50, "the limit is 50 levels", level);
}

#[test]
fn operators() {
    let level = |n| format!("const A = 1{}", " + 1".repeat(n));
    holds_at_50(|limits| limits.operators = 50, "the limit is 50 operators", level);
}

#[test]
fn the_greatest_nesting_and_operators_still_fit_the_stack() {
    let mut limits = Limits::default();
    limits.nesting = usize::MAX;
    limits.operators = usize::MAX;
    let level = |levels: usize, operators| {
        let (open, close) = ("(".repeat(levels - 1), ")".repeat(levels - 1));
        format!("flag n: int\nOnSpawn {{ n = {open}n{}{close} }}", " + n".repeat(operators))
    };
    assert_eq!(trouble(&level(1000, 5000), &limits), [""; 0]);
    for (levels, operators, message) in [
        (1001, 0, "the limit is 1000 levels"),
        (100_000, 0, "the limit is 1000 levels"),
        (1, 5001, "the limit is 5000 operators"),
    ] {
        let found = trouble(&level(levels, operators), &limits);
        assert!(found.len() == 1 && found[0].contains(message), "{found:?}");
    }
}

#[test]
fn chain_depth() {
    let go = "input Go(n: int) { if n > 1 { fire self.Go(n - 1) } }";
    let level = |n| format!("{go}\nOnTick -> self.Go({n})");
    holds_at_50(|limits| limits.chain_depth = 50, "more than 50 deep", level);
}

#[test]
fn the_greatest_chain_depth_still_ends_a_ring() {
    let mut limits = Limits::default();
    limits.chain_depth = u16::MAX;
    limits.call_depth = usize::MAX;
    for ring in [
        "input Go { fire self.Go }\nOnSpawn -> self.Go",
        "output OnGo\nOnGo { emit OnGo }\nOnSpawn { emit OnGo }",
        "class A { OnSpawn { spawn A { } } }\nentity a: A { }",
    ] {
        let found = trouble(ring, &limits);
        assert!(found.len() == 1 && found[0].contains("more than 65000 deep"), "{found:?}");
    }
}

/// The engine's own few frames count too.
#[test]
fn call_depth() {
    let level = |n| format!("fn go(n: int) {{ if n > 1 {{ go(n - 1) }} }}\nOnTick {{ go({n}) }}");
    holds_between((45, 51), |limits| limits.call_depth = 50, "more than 50 deep", level);
}

#[test]
fn steps_per_tick() {
    let level = repeated("flag n: int = 0", "n += 1");
    holds_between((990, 1010), |limits| limits.steps_per_tick = 1000, "budget of 1000", level);
}

/// `world` is one.
#[test]
fn entities() {
    let level = repeated("class A { }", "spawn A { }");
    holds_at_50(|limits| limits.entities = 51, "too many entities", level);
}

#[test]
fn pending_fires() {
    let level = repeated("input Go { }", "fire self.Go after 9t");
    holds_at_50(|limits| limits.pending_fires = 50, "too many delayed fires", level);
}

#[test]
fn waiting_handlers() {
    let level = repeated("input Go { wait 9t }", "fire self.Go");
    holds_at_50(|limits| limits.waiting_handlers = 50, "too many waiting handlers", level);
}

#[test]
fn wires() {
    let level = repeated("input Go { }\noutput OnGo", "wire OnGo -> self.Go");
    holds_at_50(|limits| limits.wires = 50, "too many run-time wires", level);
}

#[test]
fn contacts() {
    let declarations = "class A { shape = sphere(1) }\nentity zone: A { trigger = true }";
    let level = repeated(declarations, "spawn A { }");
    holds_at_50(|limits| limits.contacts = 50, "too many overlapping pairs", level);
}

#[test]
fn string_size() {
    let level = repeated("flag text: string", r#"text += "x""#);
    holds_at_50(|limits| limits.string_size = 50, "too many bytes in one string", level);
}

#[test]
fn list_size() {
    for level in [
        repeated("flag all: list<int>", "all.push(i)"),
        repeated("flag all: map<int, int>", "all[i] = i"),
    ] {
        holds_at_50(|limits| limits.list_size = 50, "too many items in one list or map", level);
    }
}

/// An empty level takes about 3,000 bytes, and an int 8.
#[test]
fn heap_size() {
    let level = repeated("flag all: list<int>", "all.push(i)");
    holds_between((12_000, 12_500), |limits| limits.heap_size = 100_000, "too many bytes", level);
}

#[test]
fn large_locals_count_as_heap() {
    let declarations = "output OnGo\ninput Go(a: shape, b: shape, c: shape) { wait 9t }";
    for statement in [
        "fire self.Go(none, none, none)",
        "fire self.Go(none, none, none) after 9t",
        "let a = shape; let b = a; let c = a; wire OnGo -> self.Go(a, b, c)",
    ] {
        let level = repeated(declarations, statement);
        let mut limits = Limits::default();
        limits.heap_size = 20_000;
        assert_eq!(trouble(&level(50), &limits), [""; 0]);
        assert!(trouble(&level(500), &limits)[0].contains("too many bytes"), "{statement}");
    }
}

#[test]
fn the_registers_of_a_function() {
    let level = |n| {
        let locals: String = (0..n).map(|i| format!("var v{i} = now\n")).collect();
        format!("OnSpawn {{ {locals} }}")
    };
    assert_eq!(trouble(&level(255), &Limits::default()), [""; 0]);
    let found = trouble(&level(256), &Limits::default());
    assert!(found.len() == 1 && found[0].contains("256 slots"), "{found:?}");
}

#[test]
fn the_diagnostics_that_are_given() {
    let given = |errors| {
        let source: String = (0..errors).map(|n| format!("flag f{n}: int = true\n")).collect();
        trouble(&source, &Limits::default()).len()
    };
    assert_eq!([99, 100, 101].map(given), [99, 100, 100]);
}

#[test]
fn no_limit_is_too_small_or_too_large() {
    let source = include_str!("../../../tests/saves/v1.wire");
    let setters: [fn(&mut Limits, usize); 15] = [
        |limits, n| limits.tokens = n,
        |limits, n| limits.file_size = n,
        |limits, n| limits.nesting = n,
        |limits, n| limits.operators = n,
        |limits, n| limits.chain_depth = n as u16,
        |limits, n| limits.call_depth = n,
        |limits, n| limits.steps_per_tick = n as u32,
        |limits, n| limits.entities = n,
        |limits, n| limits.pending_fires = n,
        |limits, n| limits.waiting_handlers = n,
        |limits, n| limits.wires = n,
        |limits, n| limits.contacts = n,
        |limits, n| limits.string_size = n,
        |limits, n| limits.list_size = n,
        |limits, n| limits.heap_size = n,
    ];
    let mut largest = Limits::default();
    for (index, set) in setters.into_iter().enumerate() {
        set(&mut largest, usize::MAX);
        let mut limits = Limits::default();
        set(&mut limits, 0);
        let options = Options { limits, ..Options::default() };
        let started =
            Level::from_text(source, &options).and_then(|level| Simulation::start(&level, host()));
        let Ok(mut simulation) = started else { continue };
        for _ in 0..30 {
            simulation.tick();
        }
        _ = (simulation.flag("rings"), simulation.world(), simulation.save());
        assert!(simulation.game().iter().any(|line| line.starts_with("fault")), "limit {index}");
    }
    assert_eq!(trouble(source, &largest), ["ada enters"]);
}
