//! `tickwire attach`, on a game that the test itself runs.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;
use tickwire::{Disk, Fire, Level, Options, Simulation, Value};

use crate::recordings::{Game, LEVEL, host};
use crate::support::{files, folder_with, plain_command, write};

struct Running {
    folder: TempDir,
    game: Simulation<Game>,
}

impl Running {
    fn new() -> Self {
        let folder = folder_with(&[("a.wire", LEVEL)]);
        let level = Level::load(folder.path().join("a.wire"), &Options::default(), &Disk).unwrap();
        let host = host().on_event(|game, event| game.events.push(event.clone()));
        let mut game = Simulation::start(&level, host).unwrap();
        game.listen_in(folder.path().join("games")).unwrap();
        Self { folder, game }
    }

    /// Ticks until something holds. The time is only a guard against a test that hangs.
    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&mut Simulation<Game>) -> bool) {
        let start = Instant::now();
        while !is_done(&mut self.game) {
            assert!(start.elapsed() < Duration::from_secs(120), "it never came to that");
            self.game.tick();
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn command(&self) -> std::process::Command {
        let mut command = plain_command();
        command.arg("attach").current_dir(&self.folder).env("TICKWIRE_GAMES", "games");
        command
    }

    fn attach(&self, commands: &str) -> Child {
        let mut command = self.command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut client = command.spawn().unwrap();
        type_in(&mut client, commands);
        client
    }

    fn finish(&mut self, mut client: Child) -> (i32, String, String) {
        drop(client.stdin.take());
        self.run_until(|_| client.try_wait().unwrap().is_some());
        let done = client.wait_with_output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (done.status.code().unwrap(), out, err)
    }

    #[track_caller]
    fn ask(&mut self, commands: &str) -> String {
        let (code, out, err) = self.finish(self.attach(commands));
        assert_eq!(code, 0, "{out}{err}");
        out
    }

    fn address_file(&self) -> PathBuf {
        files(self.folder.path().join("games"), "").pop().unwrap()
    }

    /// A bare connection to this game, and its token.
    fn connect(&self) -> (TcpStream, String) {
        let address: Json =
            serde_json::from_slice(&std::fs::read(self.address_file()).unwrap()).unwrap();
        let socket = TcpStream::connect(("127.0.0.1", address["port"].as_u64().unwrap() as u16));
        (socket.unwrap(), address["token"].as_str().unwrap().into())
    }
}

fn type_in(client: &mut Child, commands: &str) {
    writeln!(client.stdin.as_mut().unwrap(), "{commands}").unwrap();
}

#[test]
fn it_reads_sets_fires_and_asks_why() {
    let mut running = Running::new();
    running.game.set_flag("gold", 5).unwrap();
    let out = running.ask("gold\nwhy gold\ngold += 2\nfire chest.Loot(100)\nwhy gold\nluck(hero)");
    assert!(out.starts_with("5\ngold is 5\n    0  the game sets a key\n"), "{out}");
    assert!(out.contains("the command `fire chest.Loot(100)`") && out.ends_with("\n30\n"), "{out}");
    assert_eq!(running.game.flag("gold").unwrap(), Value::Int(127));
    // A later debugger, and a bug report, have what the first one did.
    assert_eq!(running.ask("gold"), "127\n");
    write(&running.folder.path().join("bug.replay"), &running.game.recording().unwrap());
    assert_eq!(crate::support::call(&running.folder, "repl bug.replay", "gold").1, "127\n");
}

#[test]
fn a_breakpoint_holds_the_level_and_not_the_game() {
    let mut running = Running::new();
    let mut client = running.attach("break chest.Loot\nfire gate.Open");
    running.run_until(|game| game.is_held());
    let now = running.game.now();
    (0..100).for_each(|_| running.game.tick());
    assert_eq!(running.game.now(), now);

    type_in(&mut client, "extra\ngold\nstep 2\ngold\ncontinue");
    running.run_until(|game| game.now() > now + 5);
    let (code, out, err) = running.finish(client);
    assert!(
        code == 0 && out.contains("in chest.Loot of chest") && out.contains("\n1\n0\n"),
        "{out}{err}"
    );
    assert!(out.ends_with("gold: 0 => 21\n21\n"), "{out}");
}

/// The gate is fired at tick 0, and opens three ticks later. Line 12 is its `OnOpened`.
#[test]
fn the_game_is_held_in_the_very_tick_of_a_stop() {
    let stops = [
        ("break gate.Open", 0),
        ("break gate.OnOpened", 3),
        ("break chest", 3),
        ("break 12", 3),
        ("watch gold", 3),
        ("break gate in Opened", 3),
        // It holds only between the sound and the fire that this queues.
        ("break gate in Opened && gold == 0", 3),
    ];
    let mut running = Running::new();
    let before = running.game.snapshot();
    for (stop, ticks) in stops {
        let mut client = running.attach(&format!("{stop}\nnights = 7"));
        running.run_until(|game| game.flag("nights").unwrap() == Value::Int(7));
        // A load must not make it forget.
        running.game.restore(&before).unwrap();
        running.game.fire(Fire::new("gate", "Open")).unwrap();
        (0..50).for_each(|_| running.game.tick());
        assert_eq!((running.game.now(), running.game.is_held()), (ticks, true), "{stop}");
        type_in(&mut client, "delete 1");
        running.finish(client);
        running.run_until(|game| game.now() > 10);
        running.game.restore(&before).unwrap();
    }
    // Its listener has not asked for a trace.
    assert_eq!(running.game.game().events.len(), 0);
    // Nor has looking out for them changed anything.
    running.ask("watch gold\ngold += random(1..=99)\ntick 9");
    write(&running.folder.path().join("bug.replay"), &running.game.recording().unwrap());
    assert_eq!(crate::support::call(&running.folder, "repl bug.replay", "").0, 0);
}

#[test]
fn a_stop_at_every_tick_shows_the_tick_that_the_game_is_at() {
    let mut running = Running::new();
    let mut client = running.attach("watch now");
    running.run_until(|game| game.is_held());
    let now = running.game.now();
    let mut lines = BufReader::new(client.stdout.take().unwrap()).lines().map(Result::unwrap);
    let shown = std::thread::spawn(move || (lines.find(|line| line.contains("stopped")), lines));
    running.run_until(|_| shown.is_finished());
    let (stop, _lines) = shown.join().unwrap();
    // A halt in the tick in which the game learns of the stop may be waved through.
    let held = running.game.now();
    assert!(held >= now && stop.unwrap().starts_with(&format!("stopped at tick {held} ")));
    client.kill().and_then(|()| client.wait()).unwrap();
}

#[test]
fn a_client_that_does_not_answer_a_halt_gets_no_other() {
    let mut running = Running::new();
    let (mut socket, token) = running.connect();
    let stop = r#"{"text":"now","kind":{"Value":{"is_watch":true}}}"#;
    writeln!(socket, "{token}\n{{\"stops\":[{stop}]}}").unwrap();
    running.run_until(|game| game.is_held());
    running.run_until(|game| socket.write_all(b"\n").is_ok() && !game.is_held());
    let now = running.game.now();
    (0..5).for_each(|_| running.game.tick());
    assert_eq!(running.game.now(), now + 5);
}

#[test]
fn a_client_cannot_pile_up_requests_and_rubbish_ends_it() {
    let mut running = Running::new();
    let (mut socket, token) = running.connect();
    writeln!(socket, "{token}").and_then(|()| socket.set_nonblocking(true)).unwrap();
    let (requests, mut sent) = ("{\"hold\":false}\n".repeat(70_000), 0);
    for _ in 0..200 {
        sent += socket.write(&requests.as_bytes()[sent % requests.len()..]).unwrap_or(0);
        running.game.tick();
    }
    // The sockets' own buffers take a few megabytes.
    assert!(sent < 50 << 20 && running.game.now() == 200, "{sent}");

    let (mut socket, token) = running.connect();
    writeln!(socket, "{token}\n{{\"hold\":true}}").unwrap();
    running.run_until(|game| game.is_held());
    socket.write_all(b"\xFF\0rubbish\n").unwrap();
    running.run_until(|game| socket.write_all(b"\n").is_err() && !game.is_held());
}

#[test]
fn ticks_at_the_prompt_are_the_game_s() {
    let out = Running::new()
        .ask("tick 0\nfire gate.Open\ntick 2\ngate.state\ntick\ngold\nback 1\ngold\ngold += 1");
    assert!(out.contains("\"Opening\"\n21\nat tick") && out.ends_with("gold: 21 => 22\n"), "{out}");
}

#[test]
fn reload_reaches_the_game_whose_snapshots_still_fit() {
    let mut running = Running::new();
    let (before, file) = (running.game.snapshot(), running.folder.path().join("a.wire"));
    write(&file, b"flag gold: int =");
    assert!(running.finish(running.attach("reload")).2.contains("nothing has changed"));
    write(&file, format!("{LEVEL}\naction Dig {{ gold = 77 }}").as_bytes());
    running.ask("reload\ndo Dig\nexpect gold == 77");
    assert_eq!(running.game.flag("gold").unwrap(), Value::Int(77));
    running.game.restore(&before).unwrap();
    assert_eq!(running.ask("gold"), "0\n");
}

#[test]
fn what_a_game_cannot_take_is_refused() {
    let mut running = Running::new();
    let commands = "var x = 1\nflag y\ngate.OnOpened -> chest.Loot(1)\nrestart\nundo\ndo Sleep";
    let (code, _, err) = running.finish(running.attach(commands));
    assert_eq!(
        (code, err.matches("error[").count(), err.matches("a running game").count()),
        (1, 6, 5),
        "{err}"
    );
    // The default body of `is_night` still says no.
    running.game.game_mut().is_night = true;
    running.ask("do Sleep\nexpect gold > 0");
}

#[test]
fn a_client_that_dies_lets_the_level_go() {
    let mut running = Running::new();
    let mut client = running.attach("tick 0");
    running.run_until(|game| game.is_held());
    client.kill().and_then(|()| client.wait()).unwrap();
    let now = running.game.now();
    running.game.tick();
    assert_eq!(running.game.now(), now + 1);
}

#[test]
fn a_client_that_stalls_lets_the_level_go() {
    let mut running = Running::new();
    let (mut socket, token) = running.connect();
    writeln!(socket, "{token}\n{{\"hold\":true}}").unwrap();
    running.run_until(|game| game.is_held());
    // It reads nothing either, and this is more than a socket takes.
    let (chest, name) = (running.game.entity("chest").unwrap(), "x".repeat(100_000));
    for _ in 0..150 {
        running.game.set(&chest, "name", name.as_str()).unwrap();
        running.game.tick();
    }
    let now = running.game.now();
    running.run_until(|game| game.now() > now + 5);
}

#[test]
fn without_the_token_nothing_is_told_or_done() {
    let mut running = Running::new();
    let silent = Vec::from_iter((0..20).map(|_| running.connect()));
    let (mut socket, token) = running.connect();
    writeln!(socket, "{}\n{{\"step\":{{\"command\":\"gold = 9\"}}}}", "0".repeat(token.len()))
        .unwrap();
    socket.set_nonblocking(true).unwrap();
    running.run_until(|_| match socket.read(&mut [0]) {
        Ok(count) => count == 0 || panic!("it was sent something"),
        Err(error) => error.kind() != ErrorKind::WouldBlock,
    });
    assert_eq!(running.ask("gold"), "0\n");
    drop(silent);
}

#[test]
fn the_token_is_private_and_goes_with_the_game() {
    let mut running = Running::new();
    let file = running.address_file();
    #[cfg(unix)]
    for (path, mode) in [(&*file, 0o600), (file.parent().unwrap(), 0o700)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_ne!(running.connect().1, Running::new().connect().1);
    let left = std::fs::read(&file).unwrap();
    running.game.stop_recording();
    assert!(!file.exists());
    // As after a crash.
    write(&file, &left);
    let (code, _, err) = running.finish(running.attach(""));
    assert!(code == 2 && err.contains("no game is listening") && !file.exists(), "{err}");
}

#[test]
fn of_several_games_one_must_be_named() {
    let mut running = Running::new();
    let mut other =
        Simulation::start(&Level::from_text("", &Options::default()).unwrap(), host()).unwrap();
    other.listen_in(running.folder.path().join("games")).unwrap();
    assert!(running.finish(running.attach("")).2.contains("name one of these games"));
    let mut command = running.command();
    let client = command.arg("a").stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(running.finish(client).2.contains("attached to a"));
}

#[cfg(unix)]
#[test]
fn a_stop_shows_at_a_prompt_that_is_waiting() {
    let mut running = Running::new();
    let mut command = running.command();
    command.env("TERM", "xterm");
    let user = std::thread::spawn(move || {
        let options =
            rexpect::session::Options::new().timeout_ms(Some(60_000)).strip_ansi_escape_codes(true);
        let mut prompt = rexpect::session::spawn_with_options(command, options).unwrap();
        prompt.exp_string("live> ").unwrap();
        prompt
            .send("gate.travel = 1s; break gate.OnOpened; fire gate.Open\r")
            .and_then(|_| prompt.flush())
            .unwrap();
        prompt.exp_string("by break 1").and_then(|_| prompt.exp_string("> ")).unwrap();
        prompt.send_control('d').and_then(|()| prompt.exp_eof()).unwrap();
    });
    running.run_until(|_| user.is_finished());
    user.join().unwrap();
}
