//! What scripts rely on in `run`, `repl` and `test`: streams, exit codes, limits and files.

use std::fs;

use tempfile::TempDir;

use crate::support::{call, folder_with, plain_command, text, write};

const COUNTER: &str = "flag n: int = 0\nevery 1t { n += 1 }\n";
const SCENARIO: &str = "level: a.wire\nsteps:\n  - tick: 2\n  - expect: n == 2 # é\n";

fn level(source: &str) -> TempDir {
    folder_with(&[("a.wire", source), ("a.test.yaml", SCENARIO)])
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn exit_codes() {
    let folder = level(COUNTER);
    write(&folder.path().join("bad.wire"), b"flag n: int = true");
    write(&folder.path().join("lint.wire"), b"OnSpawn -> \"nobody\"");
    for (args, code) in [
        ("run a.wire --ticks 1", 0),
        ("run bad.wire", 1),
        ("run a.wire -e 1/n", 1),
        ("run a.wire -e 1/n -e 'expect fault \"zero\"'", 0),
        ("run a.wire -e 'expect n == 1'", 1),
        ("run a.wire -e 'until n == 5 within 4'", 1),
        ("run a.wire -e 'until n == 5 within 5'", 0),
        ("run none.wire", 2),
        ("run a.wire --script none", 2),
        ("run a.wire -e 'load none'", 2),
        ("run a.wire --set m=1", 2),
        ("run a.wire --ticks many", 2),
        ("check lint.wire", 0),
        ("check lint.wire --deny-warnings", 1),
        ("check lint.wire --deny-warnings --allow dangling-target", 0),
        ("check bad.wire none.wire", 2),
        ("test --set n=1", 1),
        ("test none", 2),
    ] {
        assert_eq!(call(&folder, args, "").0, code, "{args}");
    }
}

#[cfg(unix)]
#[test]
fn a_level_that_cannot_be_read_does_not_end_the_check_of_its_folder() {
    let folder = folder_with(&[("b.wire", "flag n: int = true")]);
    std::os::unix::fs::symlink("nowhere", folder.path().join("a.wire")).unwrap();
    let (code, _, err) = call(&folder, "check .", "");
    assert!(code == 2 && err.contains("cannot read a.wire") && err.contains("b.wire:1"), "{err}");
}

#[test]
fn a_quiet_run_prints_only_prints_and_faults() {
    let (code, out, err) =
        call(&level(COUNTER), "run a.wire -q --script -", "tick 3\nprint n\nn\n1/(n-3)");
    assert_eq!((code, out.as_str()), (1, "3\n"));
    assert!(
        err.starts_with("3\nerror[fault]: division by zero (at tick 3)\n --> <stdin>:4:1"),
        "{err}"
    );
}

#[test]
fn a_run_with_no_length_says_where_it_stopped() {
    let (code, _, err) = call(&level(COUNTER), "run a.wire -q", "");
    assert!(code == 0 && err.contains("stopped after 100000 ticks"), "{err}");
}

#[test]
fn repeats_of_a_fault_are_counted() {
    let folder = level("flag n: int = 0\nevery 1t { n = 1 / n }");
    let (_, out, err) = call(&folder, "run a.wire --ticks 500 -e 'print 0'", "");
    assert_eq!((out.matches("fault").count(), err.matches("error[fault]").count()), (10, 1));
    assert!(err.ends_with("note: this fault came 500 times: division by zero\n"), "{err}");
    assert!(call(&folder, "run a.wire", "").2.contains("gave up at tick 20"));
}

#[test]
fn a_deep_chain_is_not_indented_without_end() {
    let folder = level("entity a { input Go(n: int) { if n > 0 { fire self.Go(n - 1) } } }");
    let (_, out, _) = call(&folder, "run a.wire -e 'fire a.Go(500)'", "");
    assert!(out.ends_with(&format!("    0  {}[500] a -> a.Go(0)\n", " ".repeat(48))));
}

#[test]
fn no_name_can_drive_the_terminal() {
    let folder = level(r#"entity a { name = "\x1B[2J\xC2\x9B"; input Go { print name } }"#);
    let commands = "fire a.Go\nshow a\nlist\nwires a\nwhynot a.Go\nwhy a.name\nexpect a.name == \"\"\nassert false, a.name";
    for args in ["repl a.wire", "repl a.wire --format jsonl"] {
        let (_, out, err) = call(&folder, args, commands);
        assert!(
            out.contains("[2J") && !(out + &err).contains(|c: char| c.is_control() && c != '\n')
        );
    }
}

#[test]
fn a_closed_pipe_changes_no_status_and_skips_no_file() {
    let folder = level("flag n: int\nevery 1t { n = (n + 1) % 9 }\ngoal nine: n == 9");
    write(&folder.path().join("b.wire"), "flag   a\n".repeat(20_000).as_bytes());
    for (args, code) in [
        ("run a.wire --ticks 50000", 0),
        ("run a.wire -e 'tick 50000' -e 'save s' -e 'expect false'", 1),
        ("test --set n=1 --junit out.xml", 1),
        ("verify a.wire --out found.test.yaml", 1),
        ("fmt --check", 1),
        ("graph a.wire -o /dev/null", 0),
        ("completions bash", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = plain_command();
        command.current_dir(&folder).args(shlex::split(args).unwrap()).stdout(writer);
        let done = command.output().unwrap();
        assert_eq!(done.status.code(), Some(code), "{args}: {}", text(&done.stderr));
    }
    for name in ["s", "out.xml", "found.test.yaml"] {
        assert!(folder.path().join(name).exists(), "{name}");
    }
}

#[test]
fn a_ring_is_folded_in_text_but_whole_in_json_and_in_a_golden_trace() {
    let folder = level(
        "entity a { input Go { fire b.Go } }\nentity b { input Go { if now < 1t { fire a.Go } } }",
    );
    // The fires are at depths 0 to 100. Those from 25 on make 38 rounds, of which two are shown.
    let ring = "run a.wire --limit chain_depth=100 -e 'fire a.Go'";
    let (_, out, _) = call(&folder, ring, "");
    let end: Vec<_> = out.lines().skip(25).map(|line| line[5..].trim()).collect();
    let count = "... 36 more rounds like the 2 lines above ...";
    let shown = ["[25] a -> b.Go", "[26] b -> a.Go", count, "[99] a -> b.Go", "[100] b -> a.Go"];
    assert!(end[..5] == shown && end.len() == 6 && end[5].contains("fault"), "{out}");

    assert_eq!(call(&folder, &format!("{ring} --format jsonl"), "").1.lines().count(), 102);
    let scenario = "level: a.wire\nsteps: [fire a.Go, expect fault: ring]";
    write(&folder.path().join("a.test.yaml"), scenario.as_bytes());
    call(&folder, "test --bless --limit chain_depth=100", "");
    assert_eq!(fs::read_to_string(folder.path().join("a.trace")).unwrap().lines().count(), 102);
}

#[test]
fn only_a_limit_earns_the_hint_about_one() {
    let folder = level("OnSpawn { assert false, \"too many entities: the limit is 5\" }");
    for args in ["run a.wire", "test", "run a.wire -e 'load too many delayed fires'"] {
        let (_, out, err) = call(&folder, args, "");
        assert!(!(out + &err).contains("--limit"), "{args}");
    }
}

#[test]
fn a_used_file_is_checked_as_a_part_of_its_level() {
    let folder = folder_with(&[
        ("a/gate.wire", "use \"../main.wire\"\nentity gate: Door { travel = true }"),
        ("b.wire", "entity lamp: Relay { }"),
        ("main.wire", "use std.logic\nuse \"a/gate.wire\"\nuse \"b.wire\""),
    ]);
    for args in ["check . --allow never-fired", "check b.wire main.wire --allow never-fired"] {
        let (_, _, err) = call(&folder, args, "");
        assert!(err.ends_with("1 error and 0 warnings in 1 level\n"), "{err}");
    }
}

#[test]
fn a_name_means_the_same_to_every_verb() {
    let folder = level(
        r#"class Rat { action Poke { print "poked" } }
           entity a: Rat { name = "t\xFCr \"{{1}}\"" }
           entity b: Rat { name = "rat_2" }"#,
    );
    let name = r#""t\xFCr \"{{1}}\"""#;
    for (command, said) in [
        (format!("do {name}.Poke"), "poked"),
        (format!("ent_fire {name} Poke"), "poked"),
        (format!("show {name}"), "Rat"),
        (format!("list {name}"), "Rat"),
        (format!("wires {name}"), "tür"),
        (format!("pending {name}"), "nothing"),
        (format!("break {name}.Poke\ndo a.Poke\nwhere"), "Poke"),
        ("do \"rat_{1 + 1}\".Poke".into(), "poked"),
        ("do all(Rat)[2 - 1].Poke".into(), "-> rat_2.Poke"),
    ] {
        let (code, out, err) = call(&folder, "repl a.wire", command.clone());
        assert!(code == 0 && err.is_empty() && out.contains(said), "{command}: {out}{err}");
    }
}

#[test]
fn a_malformed_scenario_is_an_error_to_junit() {
    let folder = level("flag n: int");
    write(&folder.path().join("b.test.yaml"), b"stepz: []");
    call(&folder, "test --junit out.xml", "");
    let xml = fs::read_to_string(folder.path().join("out.xml")).unwrap();
    let (first, second) = xml.split_once(r#"file="b.test.yaml""#).unwrap();
    assert!(first.contains(r#"tests="2" failures="1" errors="1""#), "{xml}");
    assert!(first.contains("<failure ") && second.contains("<error message="), "{xml}");
}

#[test]
fn scripts_are_read_as_people_save_them() {
    let (folder, script) =
        (level(COUNTER), "# note\r\nif n == 0 {\r\n\tprint \"é\"\r\n}\r\n\r\ntick");
    for input in [format!("\u{FEFF}{script}").into(), utf16(script)] {
        for args in ["run a.wire --script -", "repl a.wire"] {
            let expected = (0, "    0  print: é\n    1  n: 0 => 1\n".into(), String::new());
            assert_eq!(call(&folder, args, input.clone()), expected, "{args}");
        }
    }
}

#[test]
fn golden_traces_are_blessed_and_compared() {
    let folder = level(COUNTER);
    let golden = folder.path().join("a.trace");
    assert_eq!(call(&folder, "test --bless", "").1, "blessed a.test.yaml\n1 passed, 0 failed\n");
    let trace = fs::read_to_string(&golden).unwrap();
    assert_eq!(trace, "    1  n: 0 => 1\n    2  n: 1 => 2\n");

    write(&golden, &utf16(&trace.replace('\n', "\r\n")));
    fs::remove_file(folder.path().join("a.test.yaml")).unwrap();
    write(&folder.path().join("a.TEST.YML"), &utf16(SCENARIO));
    assert_eq!(call(&folder, "test", "").0, 0);

    write(&golden, b"<old>\n");
    assert_eq!(call(&folder, "test --junit out.xml", "").0, 1);
    let xml = fs::read_to_string(folder.path().join("out.xml")).unwrap();
    assert!(
        xml.contains(r#"tests="1" failures="1""#) && xml.contains("\n-&lt;old&gt;\n+    1"),
        "{xml}"
    );
    assert_eq!(call(&folder, "test --bless --set n=5", "").0, 1);
    assert_eq!(fs::read(&golden).unwrap(), b"<old>\n", "a failing scenario is not blessed");
}

#[test]
fn a_recording_passes_from_another_folder() {
    let folder = level(COUNTER);
    fs::create_dir(folder.path().join("tests")).unwrap();
    let typed =
        "tick 3\nn = 50\nundo\ntypo\nsave s\ntick\nload s\n1/(n-3)\nexpect n == 3\nrecord tests/b";
    call(&folder, "repl a.wire --seed 4", typed);
    let steps = "tick 3\n  - tick\n  - load \"../s\"\n  - \"1/(n-3)\"\n  - expect fault \"division by zero\"";
    let expected = format!("level: ../a.wire\nseed: 4\nsteps:\n  - {steps}\n  - expect n == 3\n");
    let written = fs::read_to_string(folder.path().join("tests/b.test.yaml")).unwrap();
    assert_eq!(written.split_once('\n').unwrap().1, expected);
    assert_eq!(call(&folder, "test tests", "").0, 0);
}

#[test]
fn a_script_must_force_a_load_whose_waiting_code_has_changed() {
    let source = "OnSpawn { wait 5t; print 1 }";
    let folder = level(source);
    call(&folder, "run a.wire -e 'tick; save s'", "");
    write(&folder.path().join("a.wire"), source.replace('1', "2").as_bytes());
    let (code, out, err) = call(&folder, "run a.wire -q -e 'load s; print now'", "");
    assert!((code, out.as_str()) == (1, "") && err.contains("--force"), "{err}");
    assert_eq!(call(&folder, "run a.wire -q -e 'load s --force; print now'", "").1, "1t\n");
    assert_eq!(call(&folder, "repl a.wire", "load s").1, "loaded s, at tick 1\n");
}

/// A long run has checkpoints, and a chain of causes leads through all of them.
#[test]
fn going_back_and_asking_why_work_across_checkpoints() {
    let source = "flag n: int = 0\nflag sum: int = 0\nentity a { input Go { n += 1; fire self.Go after 1t } }\n\
                  OnTick { for i in 0..50 { sum += random(0..=9) } }";
    let typed = "trace off\nfire a.Go\ntick 700\nsum\ntick 300\nback 300\nsum\nwhy n";
    let (_, out, _) = call(&level(source), "repl a.wire", typed);
    let lines: Vec<_> = out.lines().collect();
    assert_eq!((lines[0], lines[1], lines[3]), (lines[2], "at tick 700", "n is 701"));
    assert!(
        lines[4].contains("the command `fire a.Go`") && out.contains("... 1343 more ..."),
        "{out}"
    );
}

#[test]
fn a_new_level_passes_its_checks() {
    let folder = folder_with(&[]);
    for args in ["new 'my level'", "check 'my level' --deny-warnings", "test", "completions bash"] {
        assert_eq!(call(&folder, args, "").0, 0, "{args}");
    }
    assert_eq!(call(&folder, "new 'my level'", "").0, 2);
}

#[test]
fn a_spawn_is_traced_with_its_class_whatever_its_name() {
    let folder = level("class Fx { }\nOnSpawn { spawn Fx { name = \"fx #1\" }; spawn Fx { } }");
    let (_, trace, _) = call(&folder, "run a.wire", "");
    assert_eq!(trace, "    0  spawn fx #1 (Fx#1)\n    0  spawn Fx#2\n");
}

#[test]
fn a_hint_offers_no_attribute_that_is_only_for_libraries() {
    let folder = level("@resume\nOnSpawn { }\n@sinc\nOnSpawn { }");
    let (_, out, errors) = call(&folder, "check a.wire", "");
    assert_eq!(
        (out + &errors).matches("what may stand here is `@allow`, `@fragment`\n").count(),
        2
    );
}

#[test]
fn the_prompt_explains_timeouts_inherited_guards_and_memories() {
    let folder = level(
        "flag power; flag key
        class Door { action Open if power { } }
        entity vault: Door { action Open if super && key { } }
        entity guard {
            history state Patrol { state Out for 2t then Back; state Back { action Alarm { goto Chase } } }
            state Chase for 5t then Patrol
        }",
    );
    let script = "tick 2\ndo guard.Alarm\nshow guard\nwhynot guard in Back\ndo vault.Open\n";
    let (_, out, errors) = call(&folder, "repl a.wire", script);
    let said = out + &errors;
    for expected in [
        "(Patrol was left in Patrol.Back)",
        "`then Patrol` in guard.Chase.timeout (a.wire:6) waits until tick 7",
        "power is false",
    ] {
        assert!(said.contains(expected), "{expected}\n{said}");
    }
}
