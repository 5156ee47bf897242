//! A play that breaks an invariant fails, unless it expects that.

use tempfile::TempDir;

use crate::support::{call, folder_with, write};

/// `n` is 2 at tick 2, and again every five ticks.
const LEVEL: &str = "flag n: int\nflag greedy\nevery 1t { n = (n + 1) % 5 }\n\
                     action Grab { greedy = true }\n\
                     invariant not_two: n != 2\ninvariant modest: !greedy // always\n";

fn level() -> TempDir {
    folder_with(&[("a.wire", LEVEL)])
}

#[test]
fn each_tick_and_each_command_is_looked_at() {
    let folder = level();
    for (commands, code) in [
        ("tick 1", 0),
        ("tick 4", 1),
        ("until n == 4", 1),
        ("break n == 99; tick 4", 1),
        ("do Grab", 1),
        ("n = 2; n = 0", 0),
        ("n = 2\nn = 0", 1),
        ("tick 4; expect n == 4", 1),
        ("tick 4; expect broken not_two", 0),
        ("tick 2; expect !(n!=2); tick 4", 0),
        ("tick 2; expect n == 2", 0),
        ("tick 2; expect n > 1 && n < 3 && !greedy", 0),
        ("tick 2; expect n > 1", 1),
        ("tick 2; expect n == 2 || greedy", 1),
        ("do Grab; expect greedy", 0),
        ("tick 4; expect broken not_two; tick 4", 1),
        ("tick 4; do Grab; expect broken modest", 1),
        ("tick 1; expect broken not_two", 1),
    ] {
        for args in ["run a.wire -q --script -", "repl a.wire"] {
            assert_eq!(call(&folder, args, commands).0, code, "{args}: {commands}");
        }
    }
}

#[test]
fn the_error_comes_once_and_names_the_first_tick() {
    let (_, _, err) = call(&level(), "run a.wire -q --ticks 50", "");
    assert!(err.starts_with("error[invariant]: the invariant `not_two` is broken (at tick 2)"));
    assert!(err.matches("error").count() == 1 && err.contains("n is 2"), "{err}");
}

#[test]
fn the_load_counts_and_so_does_a_fault() {
    let (code, _, err) = call(&level(), "run a.wire -q --set greedy=true --ticks 0", "");
    assert!(code == 1 && err.contains("`modest` is broken (at tick 0)"), "{err}");
    let folder = folder_with(&[("a.wire", "flag n: int\ninvariant sane: 1 / n < 5")]);
    let (code, _, err) = call(&folder, "run a.wire", "");
    assert!(code == 1 && err.contains("division by zero"), "{err}");
}

#[test]
fn a_scenario_fails_unless_it_expects_it() {
    let folder = level();
    for (steps, code) in [
        ("[tick 4]", 1),
        ("[tick 4, expect broken: not_two]", 0),
        ("[do Grab, \"expect !(!greedy)\"]", 0),
        ("[tick 4, do Grab, \"expect !(!greedy)\"]", 1),
        ("[tick 4, \"expect !(n == 0)\"]", 1),
    ] {
        write(
            &folder.path().join("a.test.yaml"),
            format!("level: a.wire\nsteps: {steps}").as_bytes(),
        );
        let (status, out, _) = call(&folder, "test", "");
        assert_eq!(
            (status, out.contains("`not_two` is broken")),
            (code, code == 1),
            "{steps}: {out}"
        );
    }
}

#[test]
fn recordings_and_findings_pass() {
    let folder = folder_with(&[(
        "a.wire",
        "flag n: int\naction Go if n < 3 { n += 1 }\naction Win if n < 3 { n = 9 }\n\
         invariant not_two: n != 2",
    )]);
    call(&folder, "repl a.wire", "n = 2\nn = 0\nn = 2\nrecord a");
    call(&folder, "verify a.wire --out b.test.yaml", "");
    call(&folder, "verify a.wire --goal 'n == 9' --out c.test.yaml", "");
    let (_, out, _) = call(&folder, "test", "");
    assert!(out.ends_with("3 passed, 0 failed\n"), "{out}");
}
