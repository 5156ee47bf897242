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

#[test]
fn the_player_of_a_module_acts_unless_the_level_has_one() {
    let level = "use \"hero.wire\" as hero\naction Wave { print activator }\n";
    for (own, expected) in [("", "hero.player\n"), ("entity player", "player\n")] {
        let level = format!("{level}{own}");
        let folder = folder_with(&[("level.wire", &level), ("hero.wire", "entity player")]);
        assert_eq!(output(&folder, 0, &["run", "level.wire", "-q", "-e", "do Wave"]), expected);
    }
}

#[test]
fn the_matches_of_a_name_take_their_turns_whatever_their_signatures() {
    let room =
        |ty| format!("entity e {{ input Set(to: {ty}) {{ print \"{{self}} {{caller}}\" }} }}");
    let level = format!("{LEVEL}use \"c.wire\" as c\nOnSpawn {{ fire \"*.e\".Set(1) }}");
    let (int, float) = (room("int"), room("float"));
    let files = [("a.wire", &int), ("b.wire", &float), ("c.wire", &int), ("level.wire", &level)];
    let folder = folder_with(&files.map(|(name, text)| (name, text.as_str())));
    let printed = output(&folder, 0, &["run", "level.wire", "-q"]);
    assert_eq!(printed, "a.e world\nb.e world\nc.e world\n");
    assert_eq!(output(&folder, 0, &["check", "level.wire"]), "");
}

#[test]
fn a_map_gets_the_paths_and_the_constants_of_each_module() {
    let room = r#"use std.goldsrc
const LAG = 0.33s
entity gate: info_target
entity relay: trigger_relay { "target" = "gate"; delay = LAG }
entity cues: multi_manager { "gate" = "1"; "gate#1" = "2"; "relay_2" = "3" }"#;
    let level = r#"use std.goldsrc
use "a.wire" as a
const LAG = 2.01s
entity gate: trigger_relay { target = a.gate; delay = LAG }
entity relay_2: trigger_relay { target = gate; delay = a.LAG * 2 }"#;
    let folder = folder_with(&[("a.wire", room), ("level.wire", level)]);
    output(&folder, 0, &["export", "level.wire", "-o", "out.ent"]);
    let map = text(&std::fs::read(folder.path().join("out.ent")).unwrap());
    let map = Vec::from_iter(map.replace('"', "").split_whitespace().map(String::from)).join(" ");
    for entity in [
        "targetname a.gate }",
        "targetname a.relay target a.gate delay 0.33 }",
        "targetname a.cues a.gate 1 a.gate#1 2 relay_2 3 }",
        "targetname gate target a.gate delay 2.01 }",
        "targetname relay_2 target gate delay 0.66 }",
    ] {
        assert!(map.contains(entity), "{entity}\n{map}");
    }
}

#[test]
fn coverage_and_reference_pages_name_modules() {
    let folder = two_rooms();
    write(&folder.path().join("b.wire"), b"entity bat { state Asleep { }; state Awake { } }");
    write(&folder.path().join("a.test.yaml"), b"level: level.wire\nsteps:\n  - do a.Search\n");
    let report = output(&folder, 0, &["test", "--bless", "--coverage", "a.test.yaml"]);
    assert!(report.contains("never run: state b.bat.Awake\n"), "{report}");
    assert!(output(&folder, 0, &["doc", "level.wire"]).contains("| `use \"b.wire\" as b` |"));
}
