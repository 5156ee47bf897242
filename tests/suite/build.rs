//! `tickwire build`. Its own comparison is not trusted here: both sides are played with `run`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{call, check_each, files, folder_with};

const RIG: &str = include_str!("../build/rig.ent");
const WIRED: &str = include_str!("../build/wired.ent");
const ROOM: &str = include_str!("../../examples/keypad/room.map");
const KEYPAD: &str = include_str!("../../examples/keypad/keypad.wire");

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn succeed(folder: &TempDir, args: &str) -> String {
    let (status, out, errors) = call(folder, args, "");
    assert_eq!((status, &errors[..]), (0, ""), "{args}");
    out
}

/// By tick and wall: whether it ends that tick hidden.
fn walls(
    folder: &TempDir,
    level: &str,
    game: &str,
    script: &str,
) -> BTreeMap<(u64, String), Value> {
    let args = format!("run {level} --game {game} --tickrate 100 --format jsonl --script -");
    let (status, out, errors) = call(folder, &args, script);
    assert_eq!(status, 0, "{errors}");
    let mut changes = BTreeMap::new();
    for event in out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        if event["key"] == "effects" && event["tick"].as_u64() > Some(10) {
            let at = (event["tick"].as_u64().unwrap(), event["entity"].to_string());
            changes.insert(at, event["new"].clone());
        }
    }
    changes
}

/// Gives the built map, once it has played as the level does.
fn build_and_play(level: &str, game: &str) -> Result<String, String> {
    let folder = folder_with(&[("level.wire", level), ("rig.ent", RIG), ("wired.ent", WIRED)]);
    let (status, _, errors) =
        call(&folder, &format!("build level.wire --game {game} -o built.ent"), "");
    if status != 0 || !errors.is_empty() {
        return Err(errors);
    }
    let is_used = |button: &String| level.contains(button) || level.contains("wired.ent");
    let buttons = Vec::from_iter((0..5).map(|number| format!("b{number}")).filter(is_used));
    let mut dice = Pcg32::seed_from_u64(1);
    let press = |_| {
        format!(
            "tick 47\nfire {}.Press by player\n",
            buttons[dice.next_u32() as usize % buttons.len()]
        )
    };
    let script = String::from_iter((0..120).map(press));
    let [source, built] = ["level.wire", "built.ent"].map(|it| walls(&folder, it, game, &script));
    if source.is_empty() {
        return Err("nothing was seen to change".into());
    }
    match source.iter().zip(&built).find(|(a, b)| a != b) {
        None if source.len() == built.len() => Ok(read(&folder, "built.ent")),
        first => Err(format!("the two differ, first at {first:?}")),
    }
}

fn new_entities(map: &str) -> usize {
    map.matches("\"_tickwire\" ").count()
}

#[test]
fn each_level_plays_alike_within_its_budget() {
    check_each(files("tests/build", ".wire"), |path: &Path| {
        let level = fs::read_to_string(path).unwrap();
        let budget = level.split("at most ").nth(1).unwrap().split(' ').next().unwrap();
        let made = new_entities(&build_and_play(&level, "halflife")?);
        if made <= budget.parse().unwrap() { Ok(()) } else { Err(format!("{made} entities")) }
    });
}

#[test]
fn other_games_do_arithmetic() {
    let level = include_str!("../build/strides.wire");
    let [sven, featureful] = ["sven", "featureful"].map(|it| build_and_play(level, it).unwrap());
    assert!(sven.contains("trigger_condition") && new_entities(&sven) <= 17, "{sven}");
    assert!(
        featureful.contains("trigger_compare") && new_entities(&featureful) <= 17,
        "{featureful}"
    );
    let level =
        "use \"rig.ent\"\nb0.OnPressed { w0.effects = 0 }\nb1.OnPressed { w0.effects = 128 }";
    assert!(build_and_play(level, "featureful").unwrap().contains("\"effects\""));
}

/// Builds some code for the rig, to which these entities are added.
fn build_with(code: &str, entities: &[&str], game: &str) -> (TempDir, i32, String, String) {
    let block = |entity: &&str| {
        let words = Vec::from_iter(entity.split(' ').map(|word| format!("\"{word}\"")));
        format!("{{\n{}}}\n", String::from_iter(words.chunks(2).map(|it| it.join(" ") + "\n")))
    };
    let map = RIG.to_owned() + &String::from_iter(entities.iter().map(block));
    let level = format!("use std.goldsrc\nuse \"rig.ent\"\n{code}");
    let folder = folder_with(&[("level.wire", &level), ("rig.ent", &map)]);
    let (status, out, errors) =
        call(&folder, &format!("build level.wire --game {game} -o built.ent"), "");
    (folder, status, out, errors)
}

#[test]
fn the_chosen_game_counts_even_if_the_level_names_a_library() {
    let code = "flag n: int\nb0.OnPressed { n = (n + 1) % 50; if n == 0 { fire w0 } }";
    let (folder, ..) = build_with(code, &[], "sven");
    assert!(read(&folder, "built.ent").contains("trigger_condition"));
    let (_, status, _, errors) = build_with(code, &[], "quake");
    assert!(status == 1 && errors.starts_with("error[cannot-build]: Quake has no"), "{errors}");
    assert_eq!(errors.matches("error[").count(), 1);
}

#[test]
fn the_summary_says_which_comparison_was_made() {
    for (code, expected) in [
        ("flag a\nb0.OnPressed { a = !a; if a { fire w0 } }", "at every tick\n"),
        ("b0.OnPressed if now % 2s < 1s -> w0", "at every tick\n"),
        ("b0.OnPressed -> w0 after 1s", "on a beat of 0.25s\n"),
        (
            "flag go\nb0.OnPressed { wait until go; fire w0 }\nb1.OnPressed { go = !go }",
            "at every tick, with up to 4 handlers waiting\n",
        ),
        ("flag go\nb0.OnPressed { fire w0; wait until go; fire w1 }", "4 handlers waiting\n"),
    ] {
        let (_, _, out, errors) = build_with(code, &[], "halflife");
        assert!(out.contains(expected), "{code}\n{out}{errors}");
    }
}

#[test]
fn what_only_the_built_map_shows_is_reported_in_the_source() {
    let code = "flag on\nb0.OnPressed { fire w0.Use(if on { On } else { Off }) }";
    let (_, status, _, errors) = build_with(code, &[], "halflife");
    assert_eq!((status, errors.matches("warning[").count()), (0, 1), "{errors}");
    assert!(errors.contains("never-switched") && errors.contains("--> rig.ent:"), "{errors}");
}

#[test]
fn a_name_that_the_map_fires_is_still_there() {
    let auto = "classname trigger_auto target brain";
    let (folder, status, _, errors) =
        build_with("entity brain { input Use(mode: UseType) { print mode } }", &[auto], "halflife");
    assert_eq!((status, &errors[..]), (0, ""));
    assert!(!call(&folder, "check built.ent --game halflife", "").2.contains("dangling"));
}

#[test]
fn the_map_can_be_given_the_logic_as_a_new_target() {
    let entities = [
        "classname trigger_relay targetname relay triggerstate 2",
        "classname trigger_changetarget targetname turn target relay m_iszNewTarget brain",
    ];
    let code = "entity brain { input Use(mode: UseType) { fire w0 } }\n\
        b0.OnPressed -> relay\nb1.OnPressed -> turn";
    let (folder, status, _, errors) = build_with(code, &entities, "halflife");
    assert_eq!((status, &errors[..]), (0, ""));
    let script =
        String::from_iter(["b0", "b1", "b0"].map(|it| format!("tick 50\nfire {it}.Press\n")));
    let changes = walls(&folder, "built.ent", "halflife", &script);
    assert_eq!(Vec::from_iter(changes.keys().map(|it| it.0)), [150]);
}

#[test]
fn links_that_new_entities_cannot_stand_in_are_refused() {
    for (code, entity, message) in [
        (
            "entity brain { }",
            "classname trigger_auto killtarget brain",
            "nothing to `brain` but fire",
        ),
        ("b0.OnPressed -> gate", "classname multisource targetname gate", "an input of its own"),
    ] {
        let (_, status, _, errors) = build_with(code, &[entity], "halflife");
        assert!(status == 1 && errors.contains(message), "{errors}");
    }
}

#[test]
fn a_plain_wire_is_a_key() {
    let built = build_and_play("use \"rig.ent\"\nb0.OnPressed -> w0", "halflife").unwrap();
    assert!(new_entities(&built) == 0 && built.contains("\"target\" \"w0\""));
}

#[test]
fn what_the_game_cannot_play_is_refused() {
    let ties =
        "entity a { every 1s { fire w0.Use(On) } }\nentity b { every 2s { fire w0.Use(Off) } }";
    let reactions = "flag go\nb1.OnPressed { go = !go }\n\
        b0.OnPressed { let t = now; wait until go; if now - t < 2s { fire w0 } }";
    for (code, line, message) in [
        (
            "flag s: string\nb0.OnPressed { s += \"x\"; if s == \"y\" { fire w0 } }",
            3,
            "`s` keeps growing",
        ),
        ("flag n: int\nb0.OnPressed { n += 1; if n % 3 == 0 { fire w0 } }", 3, "`n` keeps growing"),
        ("b0.OnPressed { if chance(0.5) { fire w0 } }", 2, "chance"),
        ("b0.OnPressed { if sin(now.seconds) > 0 { fire w0 } }", 2, "more than 64 times apart"),
        (reactions, 4, "more than 6 times can be kept"),
        ("class Rat { }\nb0.OnPressed { spawn Rat { } }", 3, "cannot `spawn`"),
        ("b0.OnPressed { d0.speed = 5 }", 2, "cannot write `d0.speed`"),
        ("b0.OnPressed { if b1 in In { fire w0 } }", 2, "cannot tell the logic `b1.state`"),
        ("w0.OnRemove -> w1", 2, "reports `w0.OnRemove`"),
        ("action Cheat { fire w0 }", 2, "no player can do the action `Cheat`"),
        (ties, 2, "would not play this as the level does: at 2s, `w0."),
    ] {
        let folder =
            folder_with(&[("level.wire", &format!("use \"rig.ent\"\n{code}")), ("rig.ent", RIG)]);
        let (status, _, errors) =
            call(&folder, "build level.wire --game halflife -o built.ent", "");
        let is_right = errors.contains(message) && errors.contains(&format!("level.wire:{line}:"));
        assert!(status == 1 && is_right, "{code}\n{errors}");
        assert!(!folder.path().join("built.ent").exists());
    }
}

#[test]
fn the_maps_own_entities_count_against_the_limit() {
    // The rig has 12, the delay needs one, and 100 of the 900 are kept for play.
    for (others, status) in [(787, 0), (788, 1)] {
        let map = RIG.to_owned() + &"{\n\"classname\" \"info_target\"\n}\n".repeat(others);
        let level = "use \"rig.ent\"\nb0.OnPressed -> w0 after 1s";
        let folder = folder_with(&[("level.wire", level), ("rig.ent", &map)]);
        let (found, _, errors) = call(&folder, "build level.wire --game halflife -o built.ent", "");
        assert_eq!((found, errors.contains("room for 0 more")), (status, status == 1), "{errors}");
    }
}

#[test]
fn new_entities_are_inside_the_room_and_in_a_layer() {
    let folder = folder_with(&[("keypad.wire", KEYPAD), ("room.map", ROOM)]);
    succeed(&folder, "build keypad.wire --game halflife --into room.map -o built.map");
    succeed(&folder, "check built.map --game halflife --deny-warnings");
    let built = read(&folder, "built.map");
    let mut places = vec![];
    for entity in built.split("}\n{").filter(|entity| entity.contains("\"_tickwire\" ")) {
        let value =
            |key| entity.split(&format!("\"{key}\" \"")).nth(1).unwrap().split('"').next().unwrap();
        assert!(value("_tb_layer") == "1" && value("targetname").len() < 32);
        let place = Vec::from_iter(value("origin").split(' ').map(|it| it.parse::<i32>().unwrap()));
        assert!(place.iter().zip([256, 256, 128]).all(|(&axis, end)| 0 < axis && axis < end));
        assert!(!places.contains(&place));
        places.push(place);
    }
    assert_eq!((places.len(), built.matches("\"_tb_name\" \"Tickwire\"").count()), (28, 1));
}

#[test]
fn building_again_replaces_only_what_was_built() {
    let folder = folder_with(&[("keypad.wire", KEYPAD), ("room.map", ROOM)]);
    succeed(&folder, "build keypad.wire --game halflife --into room.map -o first.map");
    let first = read(&folder, "first.map");
    succeed(&folder, "build keypad.wire --game halflife --into first.map -o second.map");
    assert_eq!(read(&folder, "second.map"), first);

    // The level now uses a built map, to which the mapper has added.
    let lamp = "{\n\"classname\" \"light\"\n\"origin\" \"9 9 9\"\n}\n";
    fs::write(folder.path().join("room.map"), first + lamp).unwrap();
    fs::write(folder.path().join("keypad.wire"), "use \"room.map\"\nkey1.OnPressed -> vault")
        .unwrap();
    call(&folder, "build keypad.wire --game halflife --into room.map -o room.map --force", "");
    let again = read(&folder, "room.map");
    assert!(again.contains(lamp) && new_entities(&again) == 0, "{again}");
    assert_eq!(again.matches("\"target\" ").count(), 1);
}
