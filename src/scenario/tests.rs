//! Tests of reading and writing scenarios.

use super::*;
use crate::load::Disk;

fn steps(text: &str) -> Vec<String> {
    let Script { text, commands, .. } = Scenario::read("".as_ref(), text).unwrap().script;
    commands.into_iter().map(|range| text[range].to_owned()).collect()
}

fn mistake(text: &str) -> String {
    let Mistake { line, message } = Scenario::read("".as_ref(), text).unwrap_err();
    format!("{line}: {message}")
}

#[test]
fn steps_work_as_typed() {
    for (typed, command) in [
        ("expect: !passed", "expect !passed"),
        ("expect: !a && !b # why", "expect !a && !b"),
        ("show: *player", "show *player"),
        ("show: #12", "show #12"),
        ("#12.health = 1.10", "#12.health = 1.10"),
        ("f = &won", "f = &won"),
        (r#"print "fx #1: a # b""#, r#"print "fx #1: a # b""#),
        (r#"fire: "lamp_*".Use(Off)"#, r#"fire "lamp_*".Use(Off)"#),
        (r#"expect: "a" == "b""#, r#"expect "a" == "b""#),
        ("let x: int = 3", "let x: int = 3"),
        ("expect: [1, 2] == xs", "expect [1, 2] == xs"),
        ("tick: 0x10", "tick 0x10"),
        ("tick:", "tick"),
        ("expect: a &&\n      !b", "expect a && !b"),
    ] {
        assert_eq!(steps(&format!("steps:\n  - {typed}\n")), [command]);
    }
}

#[test]
fn yamls_own_forms_keep_their_meaning() {
    let text = "steps:\n- expect: \"!a\" # why\n- 'it''s #1'\n- { tick: 5 }\n- |\n  a = 1\n  !b\n\
                - expect fault: \"by {zero}\"\n";
    let expected =
        ["expect !a", "it's #1", "tick 5", "a = 1", "!b", "expect fault \"by {{zero}}\""];
    assert_eq!(steps(text), expected);
    assert_eq!(steps(r#"{"steps":["!a",{"tick":2}]}"#), ["!a", "tick 2"]);
}

#[test]
fn what_would_be_misread_is_refused() {
    for text in [
        "steps: [{ expect: !passed }]",
        "steps: [{ expect: !!passed }]",
        "set: { who: *player }",
        "set:\n  f: &won",
        "set: { at: (1, 2, 3) }",
        "set: { at: [1, 2, 3] }",
        "level: fx #1.wire",
        "a: &a [x, x]\nb: [*a, *a]",
        "--- &a\nsteps: []",
    ] {
        assert!(mistake(text).contains("quote it"), "{text}: {}", mistake(text));
    }
}

#[test]
fn mistakes_name_their_line() {
    assert!(mistake("level: a.wire\nstep:\n  - tick").starts_with("2: unknown field `step`"));
    assert_eq!(mistake("steps:\n  - tick: 1\n    expect: a"), "2: `expect` needs a `-` of its own");
    assert!(mistake("steps:\n  - tick\n    - tick").contains("align it"));
    assert!(mistake("steps: []\nset: { a: 1, a: 2 }").starts_with("2: set: `a` is set twice"));
    assert!(mistake(&format!("steps: {}", "[".repeat(100_000))).contains("nested"));
}

#[test]
fn uneven_indentation_is_named() {
    for (text, message) in [
        ("steps:\n\t- a\n\n  - b", "4: this line is indented with spaces, and line 2 with a tab"),
        ("steps:\n  - a\n\t- b", "3: this line is indented with a tab, and line 2 with spaces"),
        ("set:\n\ta: 1\n  b: 2\nsteps: []", "3: this line is indented with spaces, and line 2"),
        ("steps:\n    - a\n  - b", "3: this step is indented less than the one above"),
        ("steps:\n  -tick: 1", "2: steps: each one starts with a `-` and a space"),
        ("steps: ~", "1: steps: each one starts with a `-` and a space"),
        ("steps:\n  tick 1", "2: steps: each one starts with a `-` and a space"),
    ] {
        assert!(mistake(text).starts_with(message), "{text}: {}", mistake(text));
    }
    assert_eq!(steps("steps:\n\t- a\n    - b"), ["a", "b"]);
}

#[test]
fn brackets_have_a_limit() {
    let nested = |depth| format!("steps: {}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(protect::protect(&nested(16)).is_ok());
    assert_eq!(mistake(&nested(17)), "1: brackets are nested more than 16 deep");
}

#[test]
fn text_from_editors_and_web_pages_works_or_is_named() {
    assert_eq!(steps("steps:\n\t- tick: 1\n\t- expect: a &&\n\t\tb"), ["tick 1", "expect a && b"]);
    assert!(mistake("level:\u{A0}a.wire").contains("non-breaking space"));
    assert!(mistake("level: “a.wire”").contains("curly quote"));
    assert!(mistake("```yaml\nsteps: []\n```").contains("Markdown fence"));
}

#[test]
fn a_step_keeps_its_line() {
    let scenario =
        Scenario::read("".as_ref(), "level: a.wire\nsteps:\n  # first\n  - tick\n\n  - a\n")
            .unwrap();
    assert_eq!(scenario.script.text, "\n\n\ntick\n\na\n");
}

#[test]
fn what_is_written_reads_back() {
    let head = "level: \"my #1.wire\"
game: quake
fgd: [\"a, b.fgd\"]
\
                set: { at: \"(1, 2, 3)\", ratio: 1.10 }
seed: 7
tickrate: 35
steps: []
";
    let config = Scenario::read("levels/a.test.yaml".as_ref(), head).unwrap().config;
    assert_eq!(config.path, Some(Path::new("levels").join("my #1.wire")));
    assert_eq!(write(&config, &[], "levels/b.test.yaml".as_ref(), &Disk), head);
    let commands =
        ["!a", "show #1", "if a {\n  b()\n}", "\"a\"", "m = [\"a\": 1]"].map(String::from);
    let text = write(&config, &commands.clone().map(Step::Command), "a.test.yaml".as_ref(), &Disk);
    assert_eq!(steps(&text), commands);
}

#[test]
fn a_golden_trace_ignores_line_endings() {
    assert_eq!(first_difference("a\r\nb \r\n\r\n", "a\nb\n"), None);
    assert_eq!(first_difference("a\nb\n", "a\nc\n"), Some(2));
    assert_eq!(first_difference("a\n", "a\nc\n"), Some(2));
    assert_eq!(golden_path(Path::new("a.b.TEST.yml")), Path::new("a.b.trace"));
}
