//! What a write may replace, and where it may go.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use tempfile::TempDir;

use crate::support::{BINARY, call, folder_with, write};

const LEVEL: &str = "flag won\naction Win { won = true }\ngoal win: won\n\
                     entity a { input Go { } }\nOnSpawn -> a.Go\n";
const SCENARIO: &str = "level: a.wire\nsteps:\n  - tick 1\n";
const ENTITIES: &str = "{\n\"classname\" \"worldspawn\"\n\"message\" \"hall\"\n}\n";
const MAP: &str = include_str!("../../examples/lockdown/lockdown.map");

/// Each writes the file that stands beside it. `FORCE` is where the option goes.
const WRITES: [(&str, &str); 11] = [
    ("graph a.wire -o out.svg FORCE", "out.svg"),
    ("graph a.wire -o out.dot FORCE", "out.dot"),
    ("graph a.wire -o out.mmd FORCE", "out.mmd"),
    ("view a.wire -o out.html FORCE", "out.html"),
    ("import a.ent -o out.wire FORCE", "out.wire"),
    ("export a.ent -o out.ent FORCE", "out.ent"),
    ("export b.map --into a.map -o out.map FORCE", "out.map"),
    ("test a.test.yaml --junit out.xml FORCE", "out.xml"),
    ("verify a.wire --out out.test.yaml FORCE", "out.test.yaml"),
    ("run a.wire -e 'do Win; record out FORCE'", "out.test.yaml"),
    ("run a.wire -e 'save out.save FORCE'", "out.save"),
];

fn project() -> TempDir {
    folder_with(&[
        ("a.wire", LEVEL),
        ("a.test.yaml", SCENARIO),
        ("a.ent", ENTITIES),
        ("a.map", MAP),
        ("b.map", MAP),
    ])
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn edit(folder: &TempDir, name: &str, from: &str, to: &str) {
    let text = read(folder, name);
    assert!(text.contains(from), "{name} has no {from}");
    write(&folder.path().join(name), text.replace(from, to).as_bytes());
}

#[track_caller]
fn succeeds(folder: &TempDir, args: &str) {
    let (code, out, err) = call(folder, args, "");
    assert_eq!(code, 0, "{args}: {out}{err}");
}

#[track_caller]
fn keeps(folder: &TempDir, args: &str, name: &str, reason: &str) {
    let old = read(folder, name);
    let (code, out, err) = call(folder, args, "");
    assert!(code == 2 && (out.clone() + &err).contains(reason), "{args}: {out}{err}");
    assert_eq!(read(folder, name), old, "{args}");
}

#[test]
fn another_kind_of_file_is_replaced_only_by_force() {
    for (args, name) in WRITES {
        let folder = project();
        write(&folder.path().join(name), b"my notes\n");
        keeps(&folder, &args.replace("FORCE", ""), name, "add `--force`");
        succeeds(&folder, &args.replace("FORCE", "--force"));
        assert!(!read(&folder, name).contains("my notes"), "{args}");
    }
}

#[test]
fn a_command_replaces_its_own_output_and_an_empty_file() {
    for (args, name) in WRITES {
        let (folder, args) = (project(), args.replace("FORCE", ""));
        write(&folder.path().join(name), b"");
        succeeds(&folder, &args);
        edit(&folder, name, "\n", "\r\n");
        edit(&folder, "a.wire", "a.Go", "a.Go after 1t");
        edit(&folder, "a.ent", "hall", "yard");
        edit(&folder, "b.map", "beacon", "siren");
        let is_seeded = args.starts_with("run") || args.starts_with("verify");
        succeeds(&folder, &format!("{args} {}", if is_seeded { "--seed 3" } else { "" }));
        assert!(!read(&folder, name).contains('\r'), "{args}");
    }
}

#[test]
fn what_a_person_has_written_or_edited_stays() {
    let folder = project();
    keeps(&folder, "verify a.wire --out a.test.yaml", "a.test.yaml", "did not write it");
    keeps(&folder, "run a.wire -e 'record a'", "a.test.yaml", "did not write it");
    keeps(&folder, "import a.ent -o a.wire", "a.wire", "did not write it");

    succeeds(&folder, "run a.wire -e 'tick 7; record b'");
    keeps(&folder, "verify a.wire --out b.test.yaml", "b.test.yaml", "did not write it");
    edit(&folder, "b.test.yaml", "tick 7", "tick 8");
    keeps(&folder, "run a.wire -e 'record b'", "b.test.yaml", "edited");

    succeeds(&folder, "import a.ent -o b.wire");
    edit(&folder, "b.wire", "hall", "yard");
    keeps(&folder, "import a.ent -o b.wire", "b.wire", "edited");

    for (name, text, args) in [
        ("c.trace", "mine", "run a.wire -e 'record c'"),
        ("c.ent", "// mine\n{\n}\n", "export a.ent -o c.ent"),
        ("c.dot", "digraph plan {\n  a -> b\n}\n", "graph a.wire -o c.dot"),
        ("c.mmd", "flowchart LR\n  north --> south\n", "graph a.wire -o c.mmd"),
    ] {
        write(&folder.path().join(name), text.as_bytes());
        keeps(&folder, args, name, "add `--force`");
    }
}

#[test]
fn an_input_is_known_by_any_path() {
    let folder = project();
    let at = |name| folder.path().join(name);
    symlink("a.map", at("soft.map")).unwrap();
    symlink(".", at("here")).unwrap();
    fs::hard_link(at("a.map"), at("hard.map")).unwrap();
    for name in ["a.map", "./a.map", "here/a.map", "soft.map", "hard.map"] {
        keeps(&folder, &format!("export b.map --into a.map -o {name}"), name, "reads it");
    }
    write(&at("user.wire"), b"use \"a.ent\"");
    keeps(&folder, "export user.wire -o a.ent", "a.ent", "reads it");
    succeeds(&folder, "verify a.wire --out b.test.yaml");
    keeps(&folder, "verify b.test.yaml --out b.test.yaml", "b.test.yaml", "reads it");
}

#[test]
fn a_copy_of_a_map_loses_no_brush_that_was_added_to_it() {
    let (folder, export) = (project(), "export b.map --into a.map -o c.map");
    let face = MAP.lines().find(|line| line.starts_with('(')).unwrap();
    let age = |name| {
        let file = fs::File::options().write(true).open(folder.path().join(name)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(1)).unwrap();
    };
    succeeds(&folder, export);
    age("c.map");
    edit(&folder, "a.map", face, &format!("{face} // moved"));
    succeeds(&folder, export);
    age("a.map");
    edit(&folder, "c.map", "// moved", "// by hand");
    keeps(&folder, export, "c.map", "not an earlier copy");
}

#[test]
fn a_link_stays_one() {
    let folder = project();
    symlink("later.svg", folder.path().join("link.svg")).unwrap();
    succeeds(&folder, "graph a.wire -o link.svg");
    succeeds(&folder, "graph a.wire -o link.svg --format dot");
    assert!(read(&folder, "later.svg").starts_with("digraph"));
}

#[test]
fn a_stream_is_added_to_in_order() {
    for (name, redirection) in
        [("/dev/stdout", ">>log"), ("/dev/stderr", ">>log 2>&1"), ("/dev/fd/3", ">>log 3>>log")]
    {
        let folder = project();
        let script =
            format!("{{ echo before; \"$0\" test --junit {name}; echo after; }} {redirection}");
        Command::new("sh").args(["-c", &script, BINARY]).current_dir(&folder).status().unwrap();
        let log = read(&folder, "log");
        assert!(log.starts_with("before\nok      a.test.yaml\n1 passed, 0 failed\n<?xml"), "{log}");
        assert!(log.ends_with("</testsuites>\nafter\n"), "{log}");
    }
    succeeds(&project(), "graph a.wire -o /dev/null");
}

#[test]
fn a_scenario_writes_only_inside_its_folder() {
    let folder = folder_with(&[("pack/a.wire", LEVEL), ("pack/notes", "mine"), ("notes", "mine")]);
    let at = |name| folder.path().join(name);
    symlink("..", at("pack/up")).unwrap();
    symlink("../new", at("pack/link")).unwrap();
    let scenario = |step: &str| {
        write(&at("pack/a.test.yaml"), format!("{SCENARIO}  - {step}\n").as_bytes());
    };
    let absolute = format!("save {}", at("new").display());
    for step in ["save ../new", "save up/new", "save link", "record ../new", &absolute] {
        scenario(step);
        for args in
            ["test pack", "run pack/a.test.yaml", "run pack/a.wire --script pack/a.test.yaml"]
        {
            keeps(&folder, args, "notes", "only inside its own folder");
            assert!(!at("new").exists() && !at("new.test.yaml").exists(), "{step}");
        }
    }
    scenario("save notes --force");
    keeps(&folder, "test pack", "pack/notes", "cannot force");
    scenario("save game");
    succeeds(&folder, "test pack");
    symlink("../notes", at("pack/a.trace")).unwrap();
    keeps(&folder, "test pack --bless", "notes", "is a link");
}

#[test]
fn a_failed_load_does_not_cost_the_saved_game() {
    let folder = folder_with(&[("a.wire", "flag n: int\nOnSpawn { wait 9t; print 1 }")]);
    succeeds(&folder, "run a.wire -e 'n = 40; save s'");
    edit(&folder, "a.wire", "print 1", "print 2");
    let saved = read(&folder, "s");
    let (code, out, _) = call(&folder, "run a.wire -e 'load s' -e 'print 7' -e 'save s'", "");
    assert_eq!((code, out.as_str()), (1, ""));
    let (_, out, err) = call(&folder, "repl a.wire", "load typo\nsave s\nsave other\n");
    assert!(err.contains("the last `load` failed") && out.contains("to other"), "{out}{err}");
    assert_eq!(read(&folder, "s"), saved);
    succeeds(&folder, "run a.wire -e 'load s --force; tick; save s'");
}
