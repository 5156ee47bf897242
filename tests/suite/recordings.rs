//! A game records, and the command plays that again.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tempfile::TempDir;
use tickwire::tools::{Debugger, Replay};
use tickwire::{
    Disk, Event, Fire, Host, IfChanged, Level, NoFiles, Options, Simulation, Value, Vec3,
};

use crate::support::{call, folder_with, text, write};

pub const LEVEL: &str = r#"use std.logic
host fn luck(who: Entity) -> int { return -1 }
host fn is_night() -> bool { return false }
host fn sound(name: string)
enum Mood { Calm, Angry }
flag gold: int = 0
flag first: int = 0
flag mood: Mood = Calm
flag nights: int = 0
entity hero: Player { }
entity plate: Trigger { origin = (4, 0, 0); shape = sphere(1); OnTriggerEnter -> gate.Open }
entity gate: Door { travel = 3t; OnOpened { sound("creak") } }
entity chest {
    delay: time = 1t
    input Loot(extra: int) { gold += luck(self) + extra }
}
action Sleep if is_night() { gold += random(1..=6) }
when is_night() { nights += 1 }
OnSpawn { first = luck(hero) }
"#;

#[derive(Default)]
pub struct Game {
    calls: i64,
    pub is_night: bool,
    pub events: Vec<Event>,
}

/// Each `luck` is ten more than the last, and each sound has the chest looted.
pub fn host() -> Host<Game> {
    Host::new(Game::default())
        .function("luck(who: Entity) -> int", |game, _| {
            game.calls += 1;
            if game.calls == 9 { Err("out of luck".into()) } else { Ok(game.calls * 10) }
        })
        .function("is_night() -> bool", |game, _| Ok(game.is_night))
        .function("sound(name: string)", |_, call| {
            call.queue(Fire::new("chest", "Loot").arg(1));
            Ok(())
        })
}

fn level() -> Level {
    Level::from_text(LEVEL, &Options::default()).unwrap()
}

/// The hero comes to the plate in tick 4, so the gate is open at 7, and the chest gives 20 + 1.
fn walk(game: &mut Simulation<Game>) {
    let hero = game.entity("hero").unwrap();
    for step in 0..10 {
        game.set(&hero, "origin", Vec3::new(f64::from(step), 0.0, 0.0)).unwrap();
        game.tick();
    }
}

fn walked() -> Simulation<Game> {
    let mut game = Simulation::start(&level(), host().recording()).unwrap();
    walk(&mut game);
    game
}

fn report(game: &Simulation<Game>) -> TempDir {
    folder_with(&[("bug.replay", &text(&game.recording().unwrap()))])
}

#[track_caller]
fn ask(folder: &TempDir, commands: &str) -> String {
    let (code, out, err) = call(folder, "repl bug.replay", format!("trace off\n{commands}"));
    assert!(code == 0 && !err.contains("differs") && !err.contains("another state"), "{out}{err}");
    out
}

#[test]
fn the_prompt_goes_back_in_a_recording_and_says_why() {
    let folder = report(&walked());
    assert_eq!(
        ask(&folder, "first\ngold\nback 5\ngold\ntick 5\ngold"),
        "10\n21\nat tick 5\n0\n21\n"
    );
    let why = ask(&folder, "why gate.state");
    assert!(
        why.contains("3  the game sets a key\n    3  hero.origin: (2, 0, 0) => (3, 0, 0)"),
        "{why}"
    );
}

#[test]
fn a_stop_in_a_recording_lets_the_rest_of_it_follow() {
    let out =
        ask(&report(&walked()), "seek 0\nbreak chest.Loot\ncontinue\nextra\ncontinue\nnow\ngold");
    assert!(out.contains("stopped at tick 7 by break 1") && out.ends_with("1\n10t\n21\n"), "{out}");
}

#[test]
fn a_change_leaves_the_recording_until_it_is_taken_back() {
    let commands =
        "seek 1\nfire chest.Loot(5)\ntick 9\ngold\nhero.origin\nundo\nundo\ncontinue\ngold";
    let out = ask(&report(&walked()), commands);
    assert!(out.starts_with("at tick 1\n4\n(1, 0, 0)\n") && out.ends_with("\n21\n"), "{out}");
}

#[test]
fn a_recording_becomes_a_scenario() {
    let mut game = walked();
    let (chest, hero) = (game.entity("chest").unwrap(), game.entity("hero").unwrap());
    game.set_flag("mood", "Angry").unwrap();
    game.set(&chest, "delay", 7).unwrap();
    game.fire(Fire::new(&chest, "Loot").arg(2).by(&hero)).unwrap();
    game.game_mut().is_night = true;
    game.tick();
    assert!(game.perform(&game.world(), "Sleep", &[]).unwrap());
    let (folder, gold) = (report(&game), game.flag("gold").unwrap());
    ask(&folder, &format!("expect gold == {gold}\nrecord bug"));
    let scenario = text(&std::fs::read(folder.path().join("bug.test.yaml")).unwrap());
    let steps =
        ["restart", "mood = Angry", "chest.delay = 7t", "fire chest.Loot(2) by hero", "do Sleep"];
    for step in steps.into_iter().chain([&*format!("expect gold == {gold}")]) {
        assert!(scenario.contains(&format!("  - {step}\n")), "{step} in {scenario}");
    }
    assert_eq!(call(&folder, "test bug.test.yaml", "").0, 0);
}

#[test]
fn a_scenario_starts_from_the_last_load_and_undo_reaches_before_that() {
    let mut game = Simulation::start(&level(), host()).unwrap();
    game.set_flag("gold", 100).unwrap();
    game.record().unwrap();
    let start = game.snapshot();
    walk(&mut game);
    game.restore(&start).unwrap();
    walk(&mut game);
    let folder = report(&game);
    assert_eq!(ask(&folder, "gold\nundo\ngold"), "131\nundid `the game's load`; at tick 10\n121\n");
    ask(&folder, "expect gold == 131\nrecord bug");
    assert!(folder.path().join("bug.save").exists());
}

#[test]
fn a_scenario_says_so_if_it_cannot_be_exact() {
    let mut game = walked();
    (0..7).for_each(|_| game.fire(Fire::new("chest", "Loot").arg(0)).unwrap());
    let (_, _, err) = call(&report(&game), "repl bug.replay", "record bug");
    assert!(err.contains("out of luck") && err.contains("ends in another state"), "{err}");
}

fn play_at_random(game: &mut Simulation<Game>, seed: u64, moves: usize) {
    let (mut chance, mut save) = (Pcg32::new(seed, 1), game.save().unwrap());
    let edited = Level::from_text(
        &format!("{LEVEL}\nevery 2t {{ gold += luck(gate) }}"),
        &Options::default(),
    );
    let hero = game.entity("hero").unwrap();
    for _ in 0..moves {
        let number = chance.next_u32();
        match chance.next_u32() % 24 {
            0..4 => game
                .set(&hero, "origin", Vec3::new(f64::from(number % 60) / 7.0, 0.0, 0.0))
                .unwrap(),
            4 => game.fire(Fire::new("gate", "Close").by(&hero)).unwrap(),
            5 => game.fire(Fire::new("che*", "Loot").arg(i64::from(number % 5))).unwrap(),
            6 | 7 => _ = game.perform(&game.world(), "Sleep", &[]).unwrap(),
            8 | 9 => game.game_mut().is_night = number % 2 == 0,
            10 => assert!(game.set_flag("gold", f64::NAN).is_err()),
            11 => save = game.save().unwrap(),
            12 if number % 4 == 0 => _ = game.load(&save, IfChanged::Drop).unwrap(),
            13 if number % 8 == 0 => {
                _ = game.reload(edited.as_ref().unwrap(), IfChanged::Drop).unwrap()
            }
            _ => game.tick(),
        }
    }
}

#[test]
fn any_play_is_replayed_event_for_event() {
    for seed in 0..12 {
        // A game that does not trace takes the machine's shortcuts, which a replay may not.
        let games = [host(), host().tracing()].map(|host| {
            let host = host.on_event(|game, event| game.events.push(event.clone())).recording();
            let mut game = Simulation::start(&level(), host).unwrap();
            play_at_random(&mut game, seed, 150);
            game
        });
        assert_eq!(text(&games[0].recording().unwrap()), text(&games[1].recording().unwrap()));
        let (_, out, err) = call(&report(&games[0]), "run bug.replay --format jsonl", "");
        assert!(!err.contains("differs") && !err.contains("cannot be played"), "{seed}: {err}");
        let tick = |line| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["tick"].as_i64().unwrap()
        };
        let heard = games[1].game().events.iter().map(|event| event.tick);
        assert_eq!(Vec::from_iter(out.lines().map(tick)), Vec::from_iter(heard), "{seed}");
    }
}

#[test]
fn a_long_recording_keeps_its_end() {
    let mut options = Options::default();
    options.limits.file_size = 20_000;
    let level = Level::from_text(LEVEL, &options).unwrap();
    let (mut game, folder) = (Simulation::start(&level, host()).unwrap(), folder_with(&[]));
    game.record_to(folder.path().join("bug.replay")).unwrap();
    for gold in 0..3000 {
        game.set_flag("gold", gold).unwrap();
        game.tick();
    }
    let whole = game.recording().unwrap();
    game.stop_recording();
    assert!(whole.len() < 40_000);
    assert_eq!(text(&std::fs::read(folder.path().join("bug.replay")).unwrap()), text(&whole));
    assert_eq!(ask(&folder, "now\nback 70\ngold"), "3000t\nat tick 2930\n2930\n");
}

#[test]
fn a_recording_in_a_file_outlasts_a_crash() {
    let folder = folder_with(&[]);
    let path = folder.path().join("bug.replay");
    let mut game = Simulation::start(&level(), host().recording()).unwrap();
    game.record_to(&path).unwrap();
    walk(&mut game);
    game.fire(Fire::new("chest", "Loot").arg(2)).unwrap();
    // No destructor runs in a crash.
    std::mem::forget(game);
    let (code, out, err) = call(&folder, "repl bug.replay", "now\ngold");
    assert!(code == 0 && out == "10t\n53\n" && err.contains("cut short"), "{out}{err}");

    let crashed = std::fs::read(&path).unwrap();
    let mut game = Simulation::start(&level(), host()).unwrap();
    game.record_to(&path).unwrap();
    game.set_flag("gold", 4).unwrap();
    let whole = game.recording().unwrap();
    game.stop_recording();
    assert_eq!(text(&std::fs::read(&path).unwrap()), text(&whole));
    assert_eq!(std::fs::read(folder.path().join("bug.replay.old")).unwrap(), crashed);
}

#[test]
fn a_recording_replaces_no_other_kind_of_file() {
    let folder = folder_with(&[("a.wire", LEVEL)]);
    let mut game = Simulation::start(&level(), host()).unwrap();
    for (name, why) in [("a.wire", "no recording"), (".", "a folder"), ("no/bug", "cannot record")]
    {
        let error = game.record_to(folder.path().join(name)).unwrap_err().to_string();
        assert!(error.contains(why) && game.recording().is_err(), "{error}");
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn it_holds_all_of_a_level_s_files_and_options() {
    let files = [
        ("a/temple.wire", "use \"../lib/coins.wire\"\naction Jump { leave \"swamp.wire\" }"),
        ("a/swamp.wire", "use \"../lib/coins.wire\"\nOnSpawn { coins += random(1..=1000) }"),
        ("lib/coins.wire", "flag coins: int = 0"),
    ];
    let (home, mut options) = (folder_with(&files), Options::default());
    (options.seed, options.roots) = (77, vec![home.path().into()]);
    options.flags.push(("coins".into(), "5000".into()));
    let level = Level::load(home.path().join("a/temple.wire"), &options, &Disk).unwrap();
    let mut game = Simulation::start(&level, host().recording()).unwrap();
    game.leave("swamp").unwrap();
    let (folder, coins) = (report(&game), game.flag("coins").unwrap());
    write(&home.path().join("bug.replay"), &game.recording().unwrap());
    ask(&home, &format!("expect coins == {coins} && coins > 5000\nrecord bug"));
    drop(home);
    assert_eq!(ask(&folder, "coins"), format!("{coins}\n"));
}

#[test]
fn a_map_is_recorded_too() {
    let level = Level::load("examples/lockdown/lockdown.map", &Options::default(), &Disk).unwrap();
    let host = Host::new(()).function("show_text(string)", |_, _| Ok(()));
    let mut game = Simulation::start(&level, host.recording()).unwrap();
    (0..60).for_each(|_| game.tick());
    assert!(game.perform(&game.entity("breaker").unwrap(), "Press", &[]).unwrap());
    (0..200).for_each(|_| game.tick());
    let replay = Replay::read(&game.recording().unwrap(), &Options::default()).unwrap();
    let (mut debugger, output) = Debugger::replay(replay);
    assert_eq!((debugger.now(), output.notes), (260, vec![]));
    assert_eq!(debugger.evaluate("power.unset").unwrap(), Value::Int(0));
    debugger.execute("seek 59", &NoFiles);
    assert_eq!(debugger.evaluate("power.unset").unwrap(), Value::Int(1));
}

#[test]
fn a_recording_that_is_not_as_it_was_made_is_told_from_one_that_is() {
    let good = text(&walked().recording().unwrap());
    let cases = [
        (format!("\u{FEFF}{}\n", good.replace('\n', "\r\n")), 0, "played the recording to tick 10"),
        (good.replacen("\":\"", "\": \"", 1), 0, "played the recording to tick 10"),
        (good[..good.len() - 9].into(), 0, "cut short"),
        (format!("{}\0\0\0", &good[..good.len() - 9]), 0, "cut short"),
        (good[..20].into(), 2, "has lost its start"),
        (String::new(), 2, "has lost its start"),
        (good.replace("{\"level.wire\":", "{\"other.wire\":"), 2, "it lacks level.wire"),
        (good.replace("],20]", "],25]"), 1, "differs from what happened"),
        (good.replacen("\"version\":1", "\"version\":2", 1), 2, "needs a newer Tickwire"),
        (good.replace("\"start\"\n", ""), 2, "never starts"),
        (good.replace("\"start\"\n", "\"start\"\n\"start\"\n"), 1, "out of place"),
        (good.replace("\"start\"\n", "\"start\"\n{\"set\":7}\n"), 2, "damaged on line"),
        (
            good.replace("\"start\"\n", "\"start\"\n{\"command\":\"gold =\"}\n"),
            1,
            "cannot be played past",
        ),
        (good.replace("{\"set\":[1,", "{\"set\":[99,"), 1, "differs"),
    ];
    let folder = folder_with(&[]);
    for (recording, code, words) in cases {
        write(&folder.path().join("bug.replay"), recording.as_bytes());
        let (actual, _, err) = call(&folder, "repl bug.replay", "tick 2\nwhy gold");
        assert!(actual == code && err.contains(words), "{words}: {actual}, {err}");
    }
}

#[test]
fn a_recording_cannot_raise_a_limit() {
    let (code, _, err) = call(&report(&walked()), "run bug.replay --limit entities=2", "");
    assert!(code == 1 && err.contains("entities"), "{err}");
}

#[test]
fn until_ends_where_the_game_reloads() {
    let mut game = walked();
    game.reload(&level(), IfChanged::Drop).unwrap();
    game.set_flag("gold", 99).unwrap();
    let (_, out, err) = call(
        &report(&game),
        "repl bug.replay",
        "trace off\nseek 0\nuntil gold == 99\nuntil gold == 99\ngold",
    );
    assert!(err.contains("the game reloads at tick 10") && out.ends_with("\n99\n"), "{out}{err}");
}

#[test]
fn nothing_is_recorded_unless_that_is_asked_for() {
    let mut game = Simulation::start(&level(), host()).unwrap();
    assert!(game.recording().is_err());
    game.record().unwrap();
    game.stop_recording();
    assert!(game.recording().is_err());
}
