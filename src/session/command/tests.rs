//! Tests of the command language's parser.

use super::*;

fn read(line: &str, names: &[&str]) -> Result<Command, Diagnostic> {
    parse(line, Span { end: line.len() as u32, ..Span::default() }, &|name| names.contains(&name))
}

fn commands(text: &str) -> Vec<&str> {
    Script::new("", text.into()).commands.into_iter().map(|range| &text[range]).collect()
}

fn part(line: &str, span: Span) -> &str {
    &line[span.start as usize..span.end as usize]
}

#[test]
fn within_is_found_outside_strings_and_calls() {
    let line = r#"until within(Ring, p, 1).len() > 0 && s == "a within b"  within 2s"#;
    let Ok(Command::Until { condition, within: Some(limit) }) = read(line, &[]) else { panic!() };
    assert_eq!(part(line, condition), r#"within(Ring, p, 1).len() > 0 && s == "a within b""#);
    assert_eq!(part(line, limit), "2s");
}

#[test]
fn a_levels_own_names_stay_usable() {
    for line in ["step += 1", "list.len()", "list = [1]", "step(2)", "step in Open", "list + [1]"] {
        assert!(matches!(read(line, &["step", "list"]), Ok(Command::Wire(_))), "{line}");
    }
    assert_eq!(read("step 2", &["step"]), Ok(Command::Step(2)));
    assert!(matches!(read("list *", &["list"]), Ok(Command::List(Some(_)))));
    assert!(matches!(read("ticks(3)", &[]), Ok(Command::Wire(_))));
    assert!(matches!(read("expect trace == 3", &["trace"]), Ok(Command::Expect(_))));
}

#[test]
fn a_misused_verb_shows_its_usage() {
    let error = read("delete one", &[]).unwrap_err();
    assert_eq!(error.hint.as_deref(), Some("write `delete N | all`"));
}

#[test]
fn paths_keep_their_spaces_and_backslashes() {
    let Ok(Command::Load { file, force }) = read(r"load c:\my saves\1 --force // again", &[])
    else {
        panic!()
    };
    assert_eq!((file.text.as_str(), force), (r"c:\my saves\1", true));
    let Ok(Command::BreakAtLine { file, line }) = read(r"break c:\a.wire:12", &[]) else {
        panic!()
    };
    assert_eq!((file.unwrap().text.as_str(), line), (r"c:\a.wire", 12));
}

#[test]
fn a_command_goes_on_as_wire_would() {
    let text = "# note\nlist a*\nif a {\n  b()\n}\nelse { c() }\n\nexpect a &&\r\n  b\n#12.name";
    let long = "if a {\n  b()\n}\nelse { c() }";
    assert_eq!(commands(text), ["list a*", long, "expect a &&\r\n  b", "#12.name"]);
}

#[test]
fn a_stray_bracket_swallows_no_command() {
    let text = "f(1 +\nprint 2\nif a {\nprint 3\ntick 5";
    assert_eq!(commands(text), ["f(1 +", "print 2", "if a {\nprint 3", "tick 5"]);
}

#[test]
fn semicolons_separate_verbs() {
    let text = r#"a = 1; b = ";"; tick 5; if a { b; c }; // done"#;
    assert_eq!(commands(text), [r#"a = 1; b = ";""#, "tick 5", "if a { b; c }"]);
}
