//! Parts, in the tools. `tests/lang/parts` has the rules of the language.

use tickwire::{Fire, Host, Level, Options, Simulation, Value};

use crate::support::{call, folder_with};

const CELLS: &str = "class Cell {
    opened: bool
    entity lever { action Pull { fire gate.Lift } }
    entity gate { weight: int; input Lift { opened = true } }
    goal opened: opened
    invariant light: gate.weight < 5
}
entity east: Cell { }
entity _: Cell { entity lever { action Snap { remove self } } }
entity west: Cell { entity gate { action Load { weight = 5 } } }
";

/// The exit code, and both output streams.
fn said(source: &str, args: &str) -> (i32, String) {
    let (code, out, err) = call(&folder_with(&[("a.wire", source)]), args, "");
    (code, out + &err)
}

#[test]
fn each_instance_has_its_own_findings_and_they_replay() {
    let folder = folder_with(&[("a.wire", CELLS)]);
    let (code, out, _) = call(&folder, "verify a.wire --out found.test.yaml", "");
    let expected =
        ["`east.opened` can", "`Cell#4.opened`", "do #5.Snap", "`west.light`", "do west.gate.Load"];
    assert!(code == 1 && expected.iter().all(|text| out.contains(text)), "{out}");
    assert!(!out.contains("east.light"), "{out}");
    let (code, out, err) = call(&folder, "test .", "");
    assert_eq!(code, 0, "{out}{err}");
}

#[test]
fn the_prompt_speaks_in_paths() {
    for (commands, expected) in [
        ("whynot east.gate.Lift", "in east.lever.Pull (a.wire:3)"),
        ("whynot east.gate.Lift", "`do east.lever.Pull`"),
        ("whynot holds(\"east.opened\")", "`do east.lever.Pull`"),
        ("do east.lever.Pull' -e 'why east.opened", "east.lever -> east.gate.Lift"),
        ("remove east.gate' -e 'why east.gate.weight", "east.gate has been removed"),
        ("remove east' -e 'why east.gate", "east.gate has been removed"),
        ("wires west.gate", "west.lever.Pull -> west.gate.Lift"),
        ("do west.gate.Load", "the invariant `west.light` is broken"),
        ("expect east.light && true", "has no key or part `light`"),
        ("do west.gate.Load' -e 'expect west.light", "is false (at tick 0)"),
        ("do west.gate.Load", "= note: gate.weight is 5\n"),
        ("print holds(\"east.opend\")", "did you mean `east.opened`?"),
        ("east.gate = west.gate", "cannot be changed"),
        ("change(east, east.name.slice(0, 0) + \"gate\", Replace, \"\")", "no key"),
    ] {
        let (_, output) = said(CELLS, &format!("run a.wire -e '{commands}'"));
        assert!(output.contains(expected), "{commands}:\n{output}");
    }
    assert_eq!(said(CELLS, "check a.wire --deny-warnings").0, 0);
}

#[test]
fn a_scenario_can_expect_one_instance_to_break_its_invariant() {
    for (claim, code) in [
        ("broken west.light", 0),
        ("!(holds(\"west.light\"))", 0),
        ("west.gate.weight == 5", 0),
        ("east.gate.weight == 0", 1),
    ] {
        let ran = said(CELLS, &format!("run a.wire -e 'do west.gate.Load' -e 'expect {claim}'"));
        assert_eq!(ran.0, code, "{claim}: {}", ran.1);
    }
}

#[test]
fn a_picture_follows_an_output_from_a_part_to_its_owner() {
    let level = "class Bell { output OnRung; entity rope { action Pull { emit OnRung } } }
        entity a: Bell { }";
    let (_, picture) = said(level, "graph a.wire --format dot");
    assert!(picture.contains("n1 -> n0 [label=\"Pull → emit OnRung\""), "{picture}");
    let (_, wires) = said(level, "run a.wire -e 'wires a'");
    assert!(wires.contains("a.rope.Pull emits a.OnRung"), "{wires}");
}

#[test]
fn a_game_reaches_a_part_by_its_path() {
    let level = Level::from_text(CELLS, &Options::default()).unwrap();
    let mut game = Simulation::start(&level, Host::new(())).unwrap();
    game.fire(Fire::new("east.gate", "Lift")).unwrap();
    let [east, west] = ["east", "west"].map(|name| game.entity(name).unwrap());
    assert_eq!(
        [&east, &west].map(|it| game.get(it, "opened").unwrap()),
        [true, false].map(Value::from)
    );
    assert_eq!(game.get(&east, "gate").unwrap(), game.entity("east.gate").unwrap().into());
    let refusal = game.set(&east, "gate", Value::None).unwrap_err();
    assert!(refusal.to_string().contains("`gate` cannot be changed"), "{refusal}");
}

/// Classes `C0` and on, each of which has these parts of the one before.
fn nested(depth: usize, words: &[&str]) -> String {
    let class = |n: usize| {
        let parts = words.iter().map(|word| format!("entity {word}: C{} {{ }}\n", n - 1));
        format!("class C{n} {{\n{}}}\n", String::from_iter(parts))
    };
    format!("class C0 {{ }}\n{}", String::from_iter((1..=depth).map(class)))
}

#[test]
fn too_many_parts_are_refused_before_any_is_made() {
    let (code, output) = said(&(nested(90, &["a", "b"]) + "entity e: C90 { }"), "check a.wire");
    let message = "one `C20` with its parts is 2097151 entities, and the limit is 2000000";
    assert_eq!((code, output.matches("error[").count()), (1, 1), "{output}");
    assert!(output.contains(message), "{output}");

    // `world`, and twice seven.
    let two = nested(2, &["a", "b"]) + "entity e: C2 { }\nentity f: C2 { }";
    assert_eq!(said(&two, "run a.wire --limit entities=15").0, 0);
    let (_, output) = said(&two, "check a.wire --limit entities=14");
    assert!(output.contains("with these parts the level has 15 entities"), "{output}");
}

#[test]
fn parts_nest_a_hundred_deep() {
    let level = |depth| {
        nested(depth, &["a"]) + &format!("entity e: C{depth} {{ }}\nOnSpawn {{ remove e }}")
    };
    assert_eq!(said(&level(100), "run a.wire -q").0, 0);
    let (_, output) = said(&level(101), "check a.wire");
    assert!(output.contains("the parts of `C101` are more than 100 deep"), "{output}");
}
