//! Games of several levels, through the command and the library.

use std::io;
use std::path::Path;

use tempfile::TempDir;
use tickwire::{FileSystem, Host, IfChanged, Level, Options, Simulation};

use crate::support::{call, folder_with, screen, write};

/// Each level has a `gate`, an `enum Room`, a `Walk` and a `Leave` of its own.
const TOWN: &str = r#"
use "shared.wire"
enum Room { Square, Inn }
flag coins: int = 3
regional flag room: Room
entity gate { open: bool; input Open { wait 2t; open = true; print "town gate" } }
entity player { }
OnSpawn { print "in town with {coins}" }
every 2t { print "bell" }
action Walk(to: Room) { room = to; print "{activator} walks to {to}" }
action Leave { coins += 1; leave "road.wire" }
input Reset { print "town reset" }
"#;
const ROAD: &str = r#"
state Day { action Sleep { goto Night } }
state Night { OnEnter { print "night falls" }; action Leave { leave "caves/cave.wire" } }
OnTick { print "dust" }
"#;
const CAVE: &str = r#"
use "../shared.wire"
enum Room { Mouth, Lake }
flag coins: int = 100
flag depth: int = gate.depth + coins
regional flag room: Room = Lake
entity rock { }
entity gate { depth: int = 7; input Open { wait 2t; print "cave gate" } }
entity player { name = "diver" }
OnSpawn { print "in the cave with {coins} at {depth}"; fire "*".Reset }
action Walk(to: Room) { room = to; print "{activator} swims to {to}" }
action Leave { depth += 1; leave "../town.wire" }
"#;
const SHARED: &str = r#"entity purse { input Reset { }; action Count { print "{coins} coins" } }"#;
const TO_CAVE: &str = "do Leave; do Sleep; do Leave";

fn game() -> TempDir {
    folder_with(&[
        ("town.wire", TOWN),
        ("road.wire", ROAD),
        ("caves/cave.wire", CAVE),
        ("shared.wire", SHARED),
    ])
}

/// What a script prints and answers, with `|` between the lines.
fn play(folder: &TempDir, level: &str, script: &str) -> String {
    write(&folder.path().join("script"), script.replace("; ", "\n").as_bytes());
    let args = shlex::split(&format!("run {level} -q --script script")).unwrap();
    let output = screen(folder.path(), &args, "");
    assert!(!output.contains("error") && !output.contains("note:"), "{output}");
    Vec::from_iter(output.lines()).join("|")
}

fn errors(files: &[(&str, &str)]) -> String {
    let (status, output, errors) = call(&folder_with(files), "check a.wire", "");
    assert_eq!(status, 1);
    output + &errors
}

#[test]
fn each_level_runs_only_its_own_code() {
    let script = "do Walk(Inn); fire gate.Open; tick; do Leave; tick 2; do Sleep; do Leave; tick 3; room; do Walk(Mouth); do purse.Count";
    assert_eq!(
        play(&game(), "town.wire", script),
        "in town with 3|player walks to Inn|dust|dust|night falls|in the cave with 4 at 11|Lake|diver swims to Mouth|4 coins"
    );
    assert_eq!(call(&game(), "check . --allow never-fired", ""), (0, String::new(), String::new()));
}

#[test]
fn coming_back_keeps_flags_and_nothing_else() {
    let script = format!(
        "do Walk(Inn); gate.open = true; {TO_CAVE}; do Leave; room; gate.open; tick 2; {TO_CAVE}"
    );
    let shown = play(&game(), "town.wire", &script);
    assert!(
        shown.ends_with("in town with 4|Square|false|bell|night falls|in the cave with 5 at 12"),
        "{shown}"
    );
}

#[test]
fn a_first_value_comes_from_the_first_level_entered() {
    let cave = "in the cave with 100 at 107";
    assert_eq!(play(&game(), "road.wire", "do Sleep; do Leave"), format!("night falls|{cave}"));
    assert_eq!(
        play(&game(), "town.wire --set current_level=cave", "do Leave"),
        format!("{cave}|in town with 100")
    );
    assert_eq!(
        play(&game(), "town.wire --set coins=9", "leave cave"),
        "in town with 9|in the cave with 9 at 16"
    );
}

#[test]
fn a_save_goes_on_in_its_level_from_any_start() {
    let folder = game();
    play(&folder, "town.wire", &format!("{TO_CAVE}; do Walk(Mouth); fire gate.Open; tick; save s"));
    for start in ["town.wire", "road.wire"] {
        let shown = play(&folder, start, "load s; tick 4; current_level; room; do Leave");
        assert!(shown.ends_with("cave gate|cave|Mouth|in town with 4"), "{shown}");
    }
    let shown =
        play(&folder, "town.wire", "do Leave; do Sleep; save s; load s; reload; state; tick");
    assert_eq!(shown, "in town with 3|night falls|\"Night\"|dust");
}

#[test]
fn a_save_from_before_the_campaign_opens_in_its_level() {
    let folder = game();
    write(&folder.path().join("town.wire"), TOWN.replace("leave \"road.wire\"", "").as_bytes());
    play(&folder, "town.wire", "do Leave; fire gate.Open; tick; save s");
    write(&folder.path().join("town.wire"), TOWN.as_bytes());
    assert_eq!(play(&folder, "road.wire", "load s; tick; coins"), "bell|town gate|4");
}

#[test]
fn the_prompt_follows() {
    let script = format!(
        "gate.OnRemove {{ print \"gone\" }}; tick; {TO_CAVE}; remove gate; why coins; back 1; remove gate"
    );
    let shown = play(&game(), "town.wire", &script);
    assert_eq!(shown.matches("gone").count(), 1, "{shown}");
    assert!(
        shown.ends_with("gone") && shown.contains("coins is 4") && shown.contains("town.wire:11"),
        "{shown}"
    );
    let (_, _, errors) = call(&game(), "run town.wire -e 'show rock'", "");
    assert!(errors.contains("it belongs to the level `cave`"), "{errors}");
}

#[test]
fn mistakes_between_levels_are_explained() {
    let both = |a: &str, b: &str| {
        errors(&[("a.wire", &format!("action Go {{ leave \"b.wire\" }}\n{a}")), ("b.wire", b)])
    };
    for (a, b, wanted) in [
        (
            "flag n: int",
            "flag n = 0.5",
            &["flag-clash", "`float` here, but `int`", "a.wire:2", "b.wire:1"][..],
        ),
        ("enum E { X }; flag e: E", "enum E { X }; flag e: E", &["each level has its own `E`"]),
        ("flag n", "regional flag n", &["regional here"]),
        ("flag n", "OnSpawn { n = true }", &["declare it here too"]),
        ("entity gate { }", "OnSpawn { remove gate }", &["belongs to the level `a`"]),
        ("OnSpawn { current_level = b }", "", &["cannot be set"]),
        ("OnSpawn { leave \"{now}.wire\" }", "", &["must be known before"]),
        ("tickrate 10", "tickrate 20", &["the tickrate is already 10"]),
        ("use std.quake", "use std.goldsrc", &["but the campaign is for"]),
    ] {
        let shown = both(a, b);
        assert!(wanted.iter().all(|text| shown.contains(text)), "{shown}");
    }
    for slip in ["temlpe.wire", "temple"] {
        let shown = errors(&[
            ("a.wire", &format!("action Go {{ leave \"{slip}\" }}")),
            ("temple.wire", ""),
        ]);
        assert!(
            shown.contains("there is no level") && shown.contains("did you mean `temple.wire`?"),
            "{shown}"
        );
    }
    assert!(
        errors(&[("a.wire", "action Go { leave \"../b.wire\" }")]).contains("outside the folders")
    );
}

#[test]
fn a_campaign_has_128_levels_at_most() {
    for (count, status) in [(128, 0), (129, 1)] {
        let level = |n: usize| {
            (format!("l{n}.wire"), format!("action Go {{ leave \"l{}.wire\" }}", (n + 1) % count))
        };
        let files: Vec<_> = (0..count).map(level).collect();
        let folder =
            folder_with(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))));
        assert_eq!(call(&folder, "run l0.wire -e 'leave l127' -e 'do Go'", "").0, status);
    }
}

#[test]
fn lints_look_at_each_level_alone() {
    let a = "flag on\nentity gate { input Open { } }\naction Go { on = true; fire gate.Open; leave \"b.wire\" }";
    let b = "flag on\nentity lamp { state Dark { OnEnter if on { goto Lit } }; state Lit { } }\nOnSpawn { fire \"gate\" }";
    let (_, output, errors) =
        call(&folder_with(&[("a.wire", a), ("b.wire", b)]), "check a.wire", "");
    let shown = output + &errors;
    assert!(shown.contains("dangling-target") && shown.contains("1 warning in"), "{shown}");
}

#[test]
fn a_softlock_across_levels_replays() {
    let folder = folder_with(&[]);
    let village = Path::new("examples/quest/village.wire").canonicalize().unwrap();
    let village = shlex::try_quote(village.to_str().unwrap()).unwrap();
    for reduction in ["slice", "none"] {
        let (_, report, _) =
            call(&folder, &format!("verify {village} --format json --reduce {reduction}"), "");
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        let steps = report["findings"][0]["steps"].as_array().unwrap();
        let steps: Vec<_> = steps.iter().map(|step| step.as_str().unwrap()).collect();
        assert_eq!(steps, ["do EnterTemple", "do gem.Take", "do Leave"]);
        assert_eq!(play(&folder, &village, &(steps.join("; ") + "; do")), "EnterMarsh");
    }
}

#[test]
fn goals_and_invariants_count_in_their_own_levels() {
    let a = "flag n: int\nentity coin { action Take { remove self } }\ngoal done: coin == none\ninvariant calm: n == 0\naction Go { leave \"b.wire\" }";
    let b = "flag n: int\nOnSpawn { n = 1 }\nentity bell { rung: bool; action Ring { rung = true } }\ngoal done: bell.rung";
    let folder = folder_with(&[("a.wire", a), ("b.wire", b)]);
    let (status, report, _) = call(&folder, "verify a.wire --out found.test.yaml", "");
    assert!(
        status == 1 && report.contains("softlock: goal `a.done`") && !report.contains("calm"),
        "{report}"
    );
    assert_eq!(call(&folder, "test found.test.yaml", "").0, 0);
    for (goal, status) in [("b.done", 0), ("bell.rung", 0), ("n == 1", 0), ("coin == none", 1)] {
        assert_eq!(
            call(&folder, &format!("verify a.wire --goal '{goal}'"), "").0,
            status,
            "{goal}"
        );
    }
}

#[test]
fn a_level_on_a_map_follows_its_level_change() {
    let map = |title: &str, to: &str| {
        format!(
            "{{ \"classname\" \"worldspawn\" \"message\" \"{title}\" }}\n\
             {{ \"classname\" \"trigger_changelevel\" \"targetname\" \"exit\" \"map\" \"{to}\" }}"
        )
    };
    let level = "use \"one.ent\"\nwhen next_map == \"two\" { next_map = \"\"; leave \"two.ent\" }";
    let folder = folder_with(&[
        ("a.wire", level),
        ("one.ent", &map("One", "two")),
        ("two.ent", &map("Two", "three")),
    ]);
    let script = "get_key(world, \"message\"); do exit.Touch; get_key(world, \"message\"); do exit.Touch; next_map";
    assert_eq!(play(&folder, "a.wire --game quake", script), "\"One\"|\"Two\"|\"three\"");
}

#[test]
fn pictures_keep_the_levels_apart() {
    let (_, levels, _) = call(&game(), "graph town.wire --levels --format dot", "");
    assert_eq!(levels.matches(" -> ").count(), 3, "{levels}");
    let (_, wiring, _) = call(&game(), "graph town.wire --format dot", "");
    assert!(wiring.contains("in town") && wiring.contains("in cave"), "{wiring}");
}

struct Archive;

impl FileSystem for Archive {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        let files = [
            ("town.wire", TOWN),
            ("road.wire", ROAD),
            ("caves/cave.wire", CAVE),
            ("shared.wire", SHARED),
        ];
        let file = files.iter().find(|file| Path::new(file.0) == path);
        file.map(|file| file.1.into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

#[test]
fn a_game_reads_a_campaign_from_its_own_files() -> Result<(), tickwire::Error> {
    let level = Level::load("town.wire", &Options::default(), &Archive)?;
    assert_eq!(level.levels(), ["town", "road", "cave"]);
    let mut game = Simulation::start(&level, Host::new(()))?;
    assert!(game.perform(&game.world(), "Leave", &[])?);
    assert_eq!(game.current_level(), Some("road"));
    assert!(game.entity("gate").is_err() && game.set_flag("current_level", "town").is_err());
    assert!(game.leave("cav").unwrap_err().to_string().contains("did you mean `cave`?"));
    game.leave("cave")?;
    let (game, notes) =
        Simulation::resume(&level, Host::new(()), &game.save()?, IfChanged::Refuse)?;
    assert_eq!(
        (game.current_level(), game.flag("coins")?, notes),
        (Some("cave"), 4.into(), vec![])
    );
    assert_eq!(game.get(&game.entity("gate")?, "depth")?, 7.into());
    Ok(())
}

/// Each level has rooms, and another file as its module `wing`.
fn game_of_rooms() -> TempDir {
    let temple = r#"use std.rooms
use "vault.wire" as wing
entity hall: Room { start = true; entity stairs: Way { to = wing.room }; entity arch: Way { to = road } }
entity road: Room { OnEntered { leave "swamp.wire" } }"#;
    let vault = r#"use std.rooms
use "boots.wire"
entity room: Room { entity lever[i in 0..2]: Lever { OnPulled if i == 1 { has_boots = true } } }"#;
    let swamp = r#"use std.rooms
use "boots.wire"
use "isle.wire" as wing
flag has_crown
entity hall: Room {
    start = true
    entity ford: Way { to = wing.room; fn is_clear() -> bool { return has_boots } }
}
action Dig if has_boots { has_crown = here == wing.room }
goal win: has_crown"#;
    folder_with(&[
        ("temple.wire", temple),
        ("vault.wire", vault),
        ("swamp.wire", swamp),
        ("isle.wire", "use std.rooms\nentity room: Room { OnEntered { print \"ashore\" } }"),
        ("boots.wire", "flag has_boots"),
    ])
}

const TO_ISLE: &str = "do Walk(wing.room); do wing.room.lever[1].Pull; do Walk(hall); do Walk(road); do Walk(wing.room)";

#[test]
fn levels_may_have_modules_and_rooms() {
    let folder = game_of_rooms();
    assert_eq!(call(&folder, "check temple.wire", ""), (0, String::new(), String::new()));
    assert_eq!(play(&folder, "temple.wire", &format!("{TO_ISLE}; save s.json")), "ashore");
    assert_eq!(play(&folder, "temple.wire", "load s.json; do Dig; print has_crown"), "true");
    for reduction in ["", "--reduce none"] {
        let (status, report, _) = call(&folder, &format!("verify temple.wire {reduction}"), "");
        assert!(status == 1 && report.contains("do Walk(road)  // the step of no"), "{report}");
    }
}

#[test]
fn whynot_leads_to_the_level_that_has_the_code() {
    let answer = play(&game_of_rooms(), "temple.wire", "whynot has_crown");
    for part in ["it is in the level swamp", "`has_boots` is false", "can `do Walk(road)`"] {
        assert!(answer.contains(part), "{part}\n{answer}");
    }
    let answer = play(&game_of_rooms(), "temple.wire", "whynot here == wing.room");
    assert!(answer.contains("can `do Walk(wing.room)`") && !answer.contains("swamp"), "{answer}");
}

#[test]
fn a_floor_plan_and_a_page_show_every_level() {
    let folder = game_of_rooms();
    let (_, plan, _) = call(&folder, "graph temple.wire --rooms --format dot", "");
    assert!(plan.contains("temple: level") && plan.contains("swamp: level"), "{plan}");
    assert_eq!(plan.matches(" -> ").count(), 3, "{plan}");

    let (_, page, notes) = call(&folder, &format!("view temple.wire --rooms -e '{TO_ISLE}'"), "");
    assert!(page.contains("ashore") && notes.is_empty(), "{notes}");
    let start = page.find("{\"tickrate\"").or(page.find("{\"entities\"")).unwrap();
    let mut values = serde_json::Deserializer::from_str(&page[start..]).into_iter();
    let run: serde_json::Value = values.next().unwrap().unwrap();
    let rooms = run["plan"]["rooms"].as_array().unwrap().iter();
    let room = |index: &serde_json::Value| {
        let room = &run["entities"][index.as_u64().unwrap() as usize];
        let exists = &room["lives"].as_array().unwrap().last().unwrap()[1];
        format!("{} {exists}", room["label"].as_str().unwrap())
    };
    let expected = ["wing.room false", "hall false", "road false", "wing.room true", "hall true"];
    assert_eq!(Vec::from_iter(rooms.map(room)), expected);
}
