//! Drives the prompt through a real terminal, and the watchers through real saves.

use std::path::Path;

use rexpect::session::{Options, PtySession, spawn_with_options};

use crate::support::{folder_with, plain_command, write};

const LEVEL: &str = "\
flag count: int = 0
entity gateway { travel: int = 7; input Open { count += 1 } }
fn answer() -> int { return 41 }
every 1t { count += 0 }
";

fn start(folder: &Path, args: &[&str]) -> PtySession {
    let mut command = plain_command();
    command.current_dir(folder).args(args).env("TERM", "xterm").env("TICKWIRE_HISTORY", "history");
    let options = Options::new().timeout_ms(Some(60_000)).strip_ansi_escape_codes(true);
    spawn_with_options(command, options).unwrap()
}

/// Types at a prompt that is ready, and waits for a text and then for the next prompt.
fn ask(prompt: &mut PtySession, keys: &str, answer: &str) {
    prompt.send(keys).and_then(|_| prompt.flush()).unwrap();
    prompt.exp_string(answer).and_then(|_| prompt.exp_string("> ")).unwrap();
}

#[test]
fn the_prompt_completes_continues_and_remembers() {
    let folder = folder_with(&[("a.wire", LEVEL)]);
    let mut prompt = start(folder.path(), &["repl", "a.wire"]);
    prompt.exp_string("0> ").unwrap();
    ask(&mut prompt, "gatew\t.tra\t * 111\r", "777");
    ask(&mut prompt, "fire gatew\t.O\t\r", "count: 0 => 1");
    ask(&mut prompt, "if count == 1 {\r count = 20\r}\r", "count: 1 => 20");
    ask(&mut prompt, "fla\t\r", "count = 20");
    prompt.send_control('d').and_then(|()| prompt.exp_eof()).unwrap();

    let mut again = start(folder.path(), &["repl", "a.wire"]);
    again.exp_string("0> ").unwrap();
    ask(&mut again, "\x1b[A\r", "count = 0");
}

#[test]
fn ctrl_c_ends_a_long_run_and_keeps_the_state() {
    let folder = folder_with(&[("a.wire", LEVEL)]);
    let mut prompt = start(folder.path(), &["repl", "a.wire"]);
    prompt.exp_string("0> ").unwrap();
    prompt.send_line("count = 123; tick 4000000000").unwrap();
    prompt.exp_string("0 => 123").unwrap();
    ask(&mut prompt, "\x03", "");
    ask(&mut prompt, "count * 2\r", "246");
}

#[test]
fn a_saved_file_is_reloaded() {
    let folder = folder_with(&[("a.wire", LEVEL)]);
    let mut prompt = start(folder.path(), &["repl", "a.wire", "--watch"]);
    prompt.exp_string("0> ").unwrap();
    ask(&mut prompt, "count = 1000\r", "=> 1000");
    write(&folder.path().join("a.wire"), LEVEL.replace("41", "234").as_bytes());
    ask(&mut prompt, "", "reloaded");
    ask(&mut prompt, "count + answer()\r", "1234");
}

#[test]
fn tests_run_again_when_their_level_is_saved() {
    let scenario = "level: a.wire\nsteps:\n  - expect: answer() == 420\n";
    let folder = folder_with(&[("a.wire", LEVEL), ("a.test.yaml", scenario)]);
    let mut watcher = start(folder.path(), &["test", "--watch"]);
    watcher.exp_string("0 passed, 1 failed").and_then(|_| watcher.exp_string("waiting")).unwrap();
    write(&folder.path().join("a.wire"), LEVEL.replace("41", "420").as_bytes());
    watcher.exp_string("1 passed, 0 failed").unwrap();
}
