//! Modules in the tools. The rules of the language are under `tests/lang/modules`.

use tempfile::TempDir;
use tickwire::{Disk, Fire, Host, Level, Options, Simulation, Value};

use crate::support::{folder_with, text, tickwire, write};

const ROOM: &str = "use std.logic
flag lit
entity gate: Door { }
entity torch[i in 0..2] { lit: bool; input Light { lit = true } }
action Search if !lit { lit = true; fire torch.Light; wait 2t; fire gate.Open }
goal open: gate in Opened
";
const LEVEL: &str = "use \"a.wire\" as a\nuse \"b.wire\" as b\n";

fn two_rooms() -> TempDir {
    folder_with(&[("a.wire", ROOM), ("b.wire", ROOM), ("level.wire", LEVEL)])
}

/// All that it prints, once it has ended with this status.
fn output(folder: &TempDir, status: i32, args: &[&str]) -> String {
    let done = tickwire().current_dir(folder.path()).args(args).assert().code(status);
    text(&done.get_output().stdout) + &text(&done.get_output().stderr)
}

#[test]
fn a_module_is_told_which_use_it_lacks() {
    let level = "use std.logic\nuse \"shared.wire\"\nuse \"rooms/a.wire\" as a\n\
                 use \"rooms/b.wire\" as b\n";
    let room = "entity gate: Door\nOnSpawn { print coins; print b.lit; print lit }\nstate Dark { }";
    let folder = folder_with(&[
        ("level.wire", level),
        ("shared.wire", "flag coins"),
        ("rooms/a.wire", room),
        ("rooms/b.wire", "flag lit"),
    ]);
    let errors = output(&folder, 1, &["check", "level.wire"]);
    for advice in [
        "add `use std.logic` to this file",
        "add `use \"../shared.wire\"` to this one",
        "add `use \"b.wire\" as b` to this file\n",
        "add `use \"b.wire\" as b` to this file, and write `b.lit`",
        "the top level of a module cannot have states",
    ] {
        assert!(errors.contains(advice), "{advice}\n{errors}");
    }
}

#[test]
fn a_save_keeps_rooms_apart_when_they_are_reordered() {
    let folder = two_rooms();
    output(&folder, 0, &["run", "level.wire", "-e", "do b.Search; save game.json"]);
    let reordered = b"use \"b.wire\" as b\nuse \"a.wire\" as a\nentity gate\n";
    write(&folder.path().join("level.wire"), reordered);
    let play = "load game.json; tick 5s; expect b.lit && !a.lit && b.torch[1].lit; \
                expect b.open; expect a.gate in Closed; expect b.torch[1].name == \"b.torch[1]\"";
    output(&folder, 0, &["run", "level.wire", "-e", play]);
}

#[test]
fn a_finding_in_a_module_replays() {
    let folder = two_rooms();
    let proof = output(&folder, 0, &["verify", "level.wire", "--goal", "a.open"]);
    assert!(proof.contains("do a.Search") && !proof.contains("b.Search"), "{proof}");
    output(&folder, 1, &["verify", "level.wire", "--set", "b.lit=true"]);
    write(&folder.path().join("b.wire"), format!("{ROOM}invariant dark: !lit").as_bytes());
    output(&folder, 1, &["verify", "level.wire", "--out", "found.test.yaml"]);
    let scenario = text(&std::fs::read(folder.path().join("found.test.yaml")).unwrap());
    assert!(scenario.contains("do b.Search") && scenario.contains("b.dark"), "{scenario}");
}

#[test]
fn a_game_fires_at_each_input_that_fits() {
    let folder = two_rooms();
    for (file, ty) in [("a.wire", "int"), ("b.wire", "string")] {
        let room = format!("flag got\nentity gate {{ input Set(to: {ty}) {{ got = true }} }}");
        write(&folder.path().join(file), room.as_bytes());
    }
    let level = Level::load(folder.path().join("level.wire"), &Options::default(), &Disk).unwrap();
    let mut game = Simulation::start(&level, Host::new(())).unwrap();
    game.fire(Fire::new("*.gate", "Set").arg(3)).unwrap();
    let got = ["a.got", "b.got"].map(|flag| game.flag(flag).unwrap());
    assert_eq!(got, [true, false].map(Value::Bool));
}

#[test]
fn a_path_in_a_type_is_formatted_as_a_type() {
    let folder = folder_with(&[("level.wire", "flag bones: list<list<crypt.Bone>>\n")]);
    output(&folder, 0, &["fmt", "--check", "level.wire"]);
}

#[test]
fn modules_are_limited_in_depth() {
    let folder = folder_with(&[("33.wire", "")]);
    for depth in 0..33 {
        let next = format!("use \"{}.wire\" as next", depth + 1);
        write(&folder.path().join(format!("{depth}.wire")), next.as_bytes());
    }
    output(&folder, 0, &["check", "1.wire"]);
    assert!(output(&folder, 1, &["check", "0.wire"]).contains("more than 32 modules deep"));
}
