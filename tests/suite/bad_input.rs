//! Files that are meant to do harm.

use std::fs;

use tempfile::TempDir;

use crate::support::{call, folder_with, text, tickwire, write};

const LEVEL: &str = "flag n: int = 0\nentity a { }\nOnTick { n += 1 }\n";

/// The exit status, and both output streams.
fn run(folder: &TempDir, args: &[&str]) -> (Option<i32>, String) {
    let output = tickwire().current_dir(folder).args(args).output().unwrap();
    (output.status.code(), text(&output.stdout) + &text(&output.stderr))
}

fn assert_one_message(folder: &TempDir, args: &[&str], message: &str) {
    let (status, said) = run(folder, args);
    let errors = said.lines().filter(|line| line.starts_with("error")).count();
    assert!(status == Some(1) && errors == 1 && said.contains(message), "{status:?}\n{said}");
    assert!(said.len() < 3000, "{said}");
}

fn assert_level_gets(source: &str, message: &str) {
    assert_one_message(&folder_with(&[("a.wire", source)]), &["run", "-q", "a.wire"], message);
}

#[test]
fn a_hundred_thousand_brackets() {
    for [open, close] in [["(", ")"], ["[", "]"], ["{", "}"], ["(", ""], ["-", ""], ["\"{", "}\""]]
    {
        let source = format!("const A = {}1{}", open.repeat(100_000), close.repeat(100_000));
        assert_level_gets(&source, "nested too deeply");
    }
}

#[test]
fn a_sum_of_half_a_million_terms() {
    let source = format!("flag a: int = 1\nOnSpawn {{ print a{} }}", " + a".repeat(500_000));
    assert_level_gets(&source, "the limit is 2000 operators");
}

#[test]
fn a_ring_of_classes_is_an_error_and_a_ring_of_uses_loads_each_file_once() {
    assert_level_gets("class A: B { }\nclass B: C { }\nclass C: A { }", "inherits from itself");
    let b = "use \"a.wire\"\nOnSpawn { print \"once\" }";
    let folder = folder_with(&[("a.wire", "use \"b.wire\"\nuse \"./a.wire\""), ("b.wire", b)]);
    assert_eq!(run(&folder, &["run", "-q", "a.wire"]), (Some(0), "once\n".into()));
}

#[test]
fn a_string_or_a_list_that_doubles_each_tick() {
    assert_level_gets("flag s: string = \"x\"\nOnTick { s += s }", "bytes in one string");
    assert_level_gets("flag l: list<int> = [1]\nOnTick { l += l }", "items in one list");
}

/// Two lines ask for more in each, and a run of any stated length ends.
#[test]
fn entities_delayed_fires_or_waits_that_double_each_tick() {
    for (limit, message, source) in [
        ("entities", "too many entities", "class A { OnTick { spawn A { } } }\nentity a: A { }"),
        (
            "entities",
            "too many entities",
            "class A { OnTick { spawn B { } } }\nclass B { OnTick { spawn A { } } }\nentity a: A { }",
        ),
        (
            "pending_fires",
            "too many delayed fires",
            "input Go { fire self.Go after 1t\nfire self.Go after 1t }\nOnSpawn -> self.Go",
        ),
        (
            "waiting_handlers",
            "too many waiting handlers",
            "input Go { wait 1t; fire self.Go\nfire self.Go }\nOnSpawn -> self.Go",
        ),
    ] {
        let (folder, limit) = (folder_with(&[("a.wire", source)]), format!("--limit={limit}=3000"));
        assert_one_message(&folder, &["run", "-q", "a.wire", &limit], message);
        assert_one_message(
            &folder,
            &["run", "-q", "a.wire", &limit, "--ticks=1000000000"],
            message,
        );
    }
}

#[test]
fn a_yaml_alias_bomb() {
    let layer = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9));
    let bomb =
        format!("level: a.wire\nk0: &k0 x\n{}steps: *k19\n", String::from_iter((1..20).map(layer)));
    let folder = folder_with(&[("a.wire", LEVEL), ("a.test.yaml", &bomb)]);
    assert_one_message(&folder, &["test", "a.test.yaml"], "anchor");
}

#[test]
fn a_bsp_with_lying_offsets() {
    let folder = folder_with(&[]);
    for lie in [i32::MAX, -1, 200] {
        let words = [30].into_iter().chain([lie; 30]);
        write(&folder.path().join("a.bsp"), &Vec::from_iter(words.flat_map(i32::to_le_bytes)));
        assert_one_message(&folder, &["run", "a.bsp"], "lump 0");
    }
}

#[test]
fn a_bad_save_is_refused_with_its_cause_and_the_level_goes_on() {
    let folder = folder_with(&[("a.wire", LEVEL)]);
    run(&folder, &["run", "a.wire", "-e", "tick 5", "-e", "save a.save"]);
    let good = fs::read_to_string(folder.path().join("a.save")).unwrap();
    for (bad, message) in [
        (good[..good.len() / 2].to_owned(), "cut short"),
        (LEVEL.to_owned(), "not a Tickwire save"),
        (good.replace(r#""version":"#, r#""version":99"#), "newer"),
        (good.replace(r#""n":5"#, r#""n":{"entity":4000000000}"#), "damaged"),
        (good.replace(r#""next_id":2"#, r#""next_id":1"#), "damaged"),
    ] {
        write(&folder.path().join("b.save"), bad.as_bytes());
        let args =
            ["run", "-q", "a.wire", "-e", "tick 2", "-e", "load b.save", "-e", "print n * 111"];
        assert_one_message(&folder, &args, message);
        let (_, out, _) =
            call(&folder, "repl a.wire", "trace off\ntick 2\nload b.save\nprint n * 111");
        assert_eq!(out, "222\n");
    }
}

#[test]
fn a_level_cannot_quote_a_file_that_is_no_level() {
    let folder = folder_with(&[("a.wire", r#"use "notes.txt""#), ("notes.txt", "private")]);
    assert_one_message(&folder, &["check", "a.wire"], "is not a level's file");
    assert!(!run(&folder, &["check", "a.wire"]).1.contains("private"));
}

#[test]
fn control_characters_in_a_name_never_reach_the_terminal() {
    let source = r#"entity a {
        name = "\x1b[2J\x07\xc2\x9b\r"
        classname = name
        input Use(mode: UseType) { wait 9t }
        OnSpawn { print name; fire name.Use; fire name.Use after 5t; assert false, name }
    }"#;
    let map = "{\n\"classname\" \"func_button\"\n\"target\" \"\u{1b}[2J\u{9b}\"\n}";
    let folder =
        folder_with(&[("a.wire", source), ("b.wire", "const A = \u{1b}[2J"), ("c.ent", map)]);
    let script = "list\nshow #1\npending\n#1.name\nwhy #1.name\nwires #1\nexpect #1.name == \"\"";
    write(&folder.path().join("script"), script.as_bytes());
    for args in [
        &["run", "a.wire", "--script", "script"][..],
        &["run", "a.wire", "--script", "script", "--format", "jsonl"],
        &["run", "a.wire", "-q"],
        &["verify", "a.wire"],
        &["verify", "a.wire", "--format", "json"],
        &["graph", "a.wire", "--format", "dot"],
        &["check", "b.wire"],
        &["check", "c.ent"],
        &["check", "c.ent", "--format", "json"],
        &["import", "c.ent"],
    ] {
        let said = run(&folder, args).1;
        assert!(!said.contains(|c: char| c.is_control() && c != '\n'), "{args:?}: {said:?}");
    }
}
