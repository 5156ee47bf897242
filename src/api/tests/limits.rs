//! Both sides of each of the limits that a host can change.

use super::host;
use crate::{Level, Limit, Limits, Options, Simulation};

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

/// The defaults, but for one.
fn with(name: &str, value: usize) -> Limits {
    let mut all = Limits::default();
    all.set(Limit::named(name).unwrap(), value);
    all
}

fn assert_refused(source: &str, limits: &Limits, message: &str) {
    let found = trouble(source, limits);
    assert!(found.len() == 1 && found[0].contains(message), "{message}: {found:?}");
}

/// `level` asks for as much as it is told to. At 50 it must run, and at 51 get one message.
fn holds_at_50(name: &str, message: &str, level: impl Fn(usize) -> String) {
    holds_between((50, 51), with(name, 50), message, level);
}

fn holds_between(
    (fits, exceeds): (usize, usize),
    limits: Limits,
    message: &str,
    level: impl Fn(usize) -> String,
) {
    assert_eq!(trouble(&level(fits), &limits), [""; 0], "{message}");
    assert_refused(&level(exceeds), &limits, message);
    assert_eq!(trouble(&level(exceeds), &Limits::default()), [""; 0], "{message}");
}

fn repeated(declarations: &'static str, statement: &'static str) -> impl Fn(usize) -> String {
    move |n| format!("{declarations}\nOnSpawn {{ for i in 0..{n} {{ {statement} }} }}")
}

#[test]
fn the_limits_on_source() {
    holds_at_50("file_size", "the limit is 50 bytes", |n| " ".repeat(n));
    holds_at_50("tokens", "the limit is 50 tokens", |n| format!("flag a{}", ";".repeat(n - 2)));
    let brackets = |n| format!("const A = {}1{}", "(".repeat(n), ")".repeat(n));
    holds_at_50("nesting", "the limit is 50 levels", brackets);
    let sum = |n| format!("const A = 1{}", " + 1".repeat(n));
    holds_at_50("operators", "the limit is 50 operators", sum);
}

#[test]
fn the_greatest_nesting_and_operators_still_fit_the_stack() {
    let mut limits = with("nesting", usize::MAX);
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
        assert_refused(&level(levels, operators), &limits, message);
    }
}

#[test]
fn chain_depth() {
    let go = "input Go(n: int) { if n > 1 { fire self.Go(n - 1) } }";
    let level = |n| format!("{go}\nOnTick -> self.Go({n})");
    holds_at_50("chain_depth", "more than 50 deep", level);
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
        assert_refused(ring, &limits, "more than 65000 deep");
    }
}

/// The engine's own few frames count too.
#[test]
fn call_depth() {
    let level = |n| format!("fn go(n: int) {{ if n > 1 {{ go(n - 1) }} }}\nOnTick {{ go({n}) }}");
    holds_between((45, 51), with("call_depth", 50), "more than 50 deep", level);
}

#[test]
fn steps_per_tick() {
    let level = repeated("flag n: int = 0", "n += 1");
    holds_between((990, 1010), with("steps_per_tick", 1000), "budget of 1000", level);
}

/// `world` is one.
#[test]
fn entities() {
    let level = repeated("class A { }", "spawn A { }");
    holds_between((50, 51), with("entities", 51), "too many entities", level);
}

#[test]
fn the_limits_on_what_a_loop_piles_up() {
    let zone = "class A { shape = sphere(1) }\nentity zone: A { trigger = true }";
    for (name, things, declarations, statement) in [
        ("pending_fires", "delayed fires", "input Go { }", "fire self.Go after 9t"),
        ("waiting_handlers", "waiting handlers", "input Go { wait 9t }", "fire self.Go"),
        ("wires", "run-time wires", "input Go { }\noutput OnGo", "wire OnGo -> self.Go"),
        ("contacts", "overlapping pairs", zone, "spawn A { }"),
        ("string_size", "bytes in one string", "flag text: string", r#"text += "x""#),
        ("list_size", "items in one list or map", "flag all: list<int>", "all.push(i)"),
        ("list_size", "items in one list or map", "flag all: map<int, int>", "all[i] = i"),
    ] {
        holds_at_50(name, &format!("too many {things}"), repeated(declarations, statement));
    }
}

/// An empty level takes about 3,000 bytes, and an int 8.
#[test]
fn heap_size() {
    let level = repeated("flag all: list<int>", "all.push(i)");
    holds_between((12_000, 12_500), with("heap_size", 100_000), "too many bytes", level);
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
        let limits = with("heap_size", 20_000);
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
    assert_refused(&level(256), &Limits::default(), "256 slots");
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
    let mut largest = Limits::default();
    for &limit in Limit::ALL {
        largest.set(limit, usize::MAX);
        // Only the debugger meets these.
        if let Limit::HistorySize | Limit::TraceSize = limit {
            continue;
        }
        let name = limit.name();
        let options = Options { limits: with(name, 0), ..Options::default() };
        let started =
            Level::from_text(source, &options).and_then(|level| Simulation::start(&level, host()));
        let Ok(mut simulation) = started else { continue };
        for _ in 0..30 {
            simulation.tick();
        }
        _ = (simulation.flag("rings"), simulation.world(), simulation.save());
        assert!(simulation.game().iter().any(|line| line.starts_with("fault")), "{name}");
    }
    assert_eq!(trouble(source, &largest), ["ada enters"]);
}
