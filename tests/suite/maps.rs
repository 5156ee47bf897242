//! Maps through the command: `check`, `import`, `export` and `--fgd`.

mod editors;
mod export;
mod folders;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{check_each, files, folder_with, text, tickwire, write};

const LOCKDOWN: &str = include_str!("../../examples/lockdown/lockdown.map");

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn run(folder: &TempDir, line: &str) -> Ran {
    let done = tickwire().current_dir(folder).args(line.split(' ')).output().unwrap();
    Ran { status: done.status.code().unwrap(), out: text(&done.stdout), err: text(&done.stderr) }
}

fn succeed(folder: &TempDir, line: &str) -> String {
    let ran = run(folder, line);
    assert_eq!(ran.status, 0, "{line}: {}", ran.err);
    ran.out
}

fn read(folder: &TempDir, name: &str) -> String {
    text(&fs::read(folder.path().join(name)).unwrap())
}

/// Those of the findings of a `check`.
fn codes(folder: &TempDir, line: &str) -> Vec<String> {
    let found = succeed(folder, &format!("{line} --format json"));
    let found: Vec<Value> = serde_json::from_str(&found).unwrap();
    found.iter().map(|finding| finding["code"].as_str().unwrap().into()).collect()
}

/// Blocks whose pairs are written as `key=value`, and parted by `|`.
pub fn ent(blocks: &[&str]) -> String {
    let pair = |pair: &str| format!("\"{}\"\n", pair.replacen('=', "\" \"", 1));
    let block =
        |block: &&str| format!("{{\n{}}}\n", block.split('|').map(pair).collect::<String>());
    ["classname=worldspawn"].iter().chain(blocks).map(block).collect()
}

/// The lockdown map, imported, edited and exported into itself.
fn edited(from: &str, to: &str) -> (Ran, String) {
    let folder = folder_with(&[("a.map", LOCKDOWN), ("b.map", "")]);
    let source = succeed(&folder, "import a.map");
    assert!(source.contains(from), "{source}");
    write(&folder.path().join("a.wire"), source.replacen(from, to, 1).as_bytes());
    let ran = run(&folder, "export a.wire --into a.map -o b.map");
    assert_eq!(read(&folder, "a.map"), LOCKDOWN);
    (ran, read(&folder, "b.map"))
}

#[test]
fn a_finding_names_the_entity_its_key_and_its_line() {
    let map = ent(&["classname=trigger_once|targetname=hall|origin=8 -16 64|target=dor"]);
    let ran = run(&folder_with(&[("A.ENT", &map)]), "check A.ENT --format json");
    let found: Value = serde_json::from_str(&ran.out).unwrap();
    let fields = ["code", "entity", "classname", "key", "value", "line"].map(|key| &found[0][key]);
    assert_eq!(json!(fields), json!(["dangling-target", 1, "trigger_once", "target", "dor", 8]));
    assert!(
        found[0]["message"].as_str().unwrap().starts_with("trigger_once \"hall\" at (8 -16 64)")
    );
    assert!(ran.status == 0 && ran.err.contains("looks like a halflife map"), "{}", ran.err);
}

#[test]
fn a_damaged_map_is_one_error() {
    let folder = folder_with(&[("a.map", "{\n\"classname\" \"worldspawn\n}\n")]);
    for line in ["check a.map", "run a.map", "import a.map"] {
        let ran = run(&folder, line);
        assert_eq!((ran.status, ran.err.matches("error[").count()), (1, 1), "{}", ran.err);
        assert!(ran.err.contains("a.map:2:"), "{}", ran.err);
    }
}

#[test]
fn import_writes_names_and_times() {
    let map = ent(&[
        "classname=trigger_changevalue|targetname=heal|target=crate|m_iszValueName=health|m_iszValueType=1",
        "classname=func_breakable|targetname=crate|delay=.25|spawnflags=2049|gibmodel=a.mdl",
    ]);
    let source = succeed(&folder_with(&[("a.ent", &map)]), "import a.ent --game featureful");
    let expected = r#"// The entities of a.ent.

use std.featureful

entity world: worldspawn { }

entity heal: trigger_changevalue {
    target = crate
    key = "health"
    action = Add
}

entity crate: func_breakable {
    delay = 0.25s
    spawnflags = TriggerOnly | 2048
    "gibmodel" = "a.mdl"
}
"#;
    assert_eq!(source, expected);
}

#[test]
fn every_oddity_comes_back_byte_for_byte() {
    let map = ent(&[
        "classname=multi_manager|targetname=a b|x=0.001|x=-1|x#1=,4|y=1#2|delay=3|empty=|wait=1",
        "classname=func_door|Speed=5|speed=6|wait=128S|origin=lift|angle=-30 0 0|lip=1e2|$i_a-b=1",
        "classname=trigger_relay|targetname=Toggle|triggerstate=7|spawnflags=2147483648|delay=0.255",
        "classname=game_text|targetname=world|message={a} \\n // \u{7} c:\\|netname=1\n2",
        "classname=light|targetname=player|target=origin",
        "classname=Base|targetname=origin|target=if",
        "classname=//off|targetname=if",
        "classname=info_target|targetname=twice|targetname=again|classname=other",
        "classname=vec3|targetname=light|target=light",
        "origin=-0 0.1 12345.6789012345678",
        "classname=info_target|targetname=t?r|target=t?r",
    ]);
    let map: Vec<_> = map.bytes().map(|byte| if byte == b'?' { 0xFC } else { byte }).collect();
    let folder = folder_with(&[]);
    write(&folder.path().join("a.ent"), &map);
    for game in ["halflife", "featureful", "sven", "quake"] {
        succeed(&folder, &format!("import a.ent --game {game} -o a.wire"));
        succeed(&folder, "fmt --check a.wire");
        succeed(&folder, "export a.wire -o b.ent");
        let back = fs::read(folder.path().join("b.ent")).unwrap();
        assert_eq!(back.escape_ascii().to_string(), map.escape_ascii().to_string(), "{game}");
    }
}

#[test]
fn a_file_without_a_world_gets_none() {
    let light = "{\n\"classname\" \"light\"\n}\n";
    let folder = folder_with(&[("a.ent", light)]);
    succeed(&folder, "import a.ent -o a.wire");
    succeed(&folder, "export a.wire -o b.ent");
    assert_eq!(read(&folder, "b.ent"), light);
}

#[test]
fn an_imported_level_plays_like_its_map() {
    let puzzles = files("tests/conformance", "level.ent").into_iter();
    check_each(
        puzzles.filter(|path| path.to_string_lossy().contains("puzzle")).collect(),
        |path| {
            let folder = folder_with(&[("a.ent", &fs::read_to_string(path).unwrap())]);
            write(
                &folder.path().join("script"),
                b"tick 1s\nfire \"call\".Press\nfire \"gen*\"\ntick 9s",
            );
            succeed(&folder, "import a.ent -o a.wire");
            let trace = |level| succeed(&folder, &format!("run {level} --script script"));
            assert!(trace("a.ent").contains(".Use(Toggle)"));
            crate::support::same("the trace", &trace("a.ent"), &trace("a.wire"))
        },
    );
}

#[test]
fn written_logic_exports_from_the_source() {
    let level = "use std.sven
        const PAUSE = 0.1s
        entity opener: trigger_relay { target = gate; delay = PAUSE + 205ms; triggerstate = On }
        entity gate: func_door { name = \"big gate\"; wait = 30t; spawnflags = Toggle | UseOnly }
        entity _: trigger_changevalue { key = \"skin\"; action = Nand; origin = (1, 2, 3) * 0.5 }
        entity _: multi_manager { \"opener\" = 1ms }
        goal open: gate in Open";
    let folder = folder_with(&[("a.wire", level)]);
    succeed(&folder, "export a.wire -o a.ent");
    let expected = ent(&[
        "classname=trigger_relay|targetname=opener|target=big gate|delay=0.305|triggerstate=1",
        "classname=func_door|targetname=big gate|wait=0.5|spawnflags=288",
        "classname=trigger_changevalue|m_iszValueName=skin|m_iszValueType=7|origin=0.5 1 1.5",
        "classname=multi_manager|opener=0.001",
    ]);
    assert_eq!(read(&folder, "a.ent"), expected);
}

#[test]
fn what_a_map_cannot_hold_is_named_and_nothing_is_written() {
    for (level, named) in [
        ("class Lamp: light { }", "the class `Lamp`"),
        ("flag lit", "the flag `lit`"),
        ("entity a: func_door { OnOpened -> a }", "the handler for `OnOpened`"),
        ("entity a: func_door { charge: int }", "the new key `charge`"),
        ("entity a: func_door { tags = [\"x\"] }", "the key `tags`"),
        ("entity a: func_door { speed = random(1..9) }", "a computed value for `speed`"),
        ("entity a: func_door if game_ended { }", "an entity's `if`"),
        ("entity a { }", "`a`, which has no class"),
        ("use std.rooms\nentity a: \"Room\" { }", "the game has no class `Room`"),
        ("entity a: Monster { }", "`Monster` stands for many"),
        ("entity a: light { message = \"a \\\"b\" }", "a double quote"),
    ] {
        let folder =
            folder_with(&[("a.wire", &format!("use std.goldsrc\n{level}")), ("a.ent", "old")]);
        let ran = run(&folder, "export a.wire -o a.ent");
        assert!(ran.status == 1 && ran.err.contains(named), "{level}: {}", ran.err);
        assert_eq!(read(&folder, "a.ent"), "old");
    }
}

#[test]
fn an_unchanged_level_leaves_its_map_as_it_was() {
    assert_eq!(edited("speed = 20", "speed = 20.0").1, LOCKDOWN);
}

#[test]
fn an_edit_changes_only_its_own_pair() {
    for (from, to, old, new) in [
        ("speed = 20", "speed = 35", "\"speed\" \"20\"", "\"speed\" \"35\""),
        ("entity breaker", "entity fuse", "\"breaker\"", "\"fuse\""),
        (
            "plunger: func_button",
            "plunger: func_door",
            "button\"\n\"targetname\" \"pl",
            "door\"\n\"targetname\" \"pl",
        ),
        ("\"220\"", "\"0220\"", "\"220\"", "\"0220\""),
        ("\"220\"", "\"2\\\"0\"", "\"220\"", "\"2\\\"0\""),
    ] {
        assert_eq!(edited(from, to).1, LOCKDOWN.replacen(old, new, 1));
    }
}

#[test]
fn point_entities_come_and_go_but_brushes_stay() {
    let start = "entity _: info_player_start { origin = (64, 128, 36) }";
    let old = "\"classname\" \"info_player_start\"\n\"origin\" \"64 128 36\"";
    let new = "\"classname\" \"info_target\"\n\"targetname\" \"spot\"";
    assert_eq!(edited(start, "entity spot: info_target { }").1, LOCKDOWN.replace(old, new));

    let (ran, map) = edited(start, "entity _: func_wall { brush_mins = (1, 1, 1) }");
    assert!(ran.status == 1 && ran.err.contains("no brushes for") && map.is_empty(), "{}", ran.err);

    let folder = folder_with(&[("a.map", LOCKDOWN), ("a.wire", "use std.goldsrc")]);
    let ran = run(&folder, "export a.wire --into a.map -o b.map");
    assert_eq!((ran.status, ran.err.matches("kept-brushes").count()), (0, 3), "{}", ran.err);
    let faces =
        |map: &str| Vec::from_iter(map.lines().filter(|l| l.starts_with('(')).map(String::from));
    assert_eq!(faces(&read(&folder, "b.map")), faces(LOCKDOWN));
}

#[test]
fn an_fgd_gives_a_mod_its_keys_and_links() {
    let folder = folder_with(&[
        ("base.fgd", "@BaseClass = Exit [ exit(target_destination) ]"),
        (
            "mod.fgd",
            "@include \"base.fgd\"\n@PointClass base(Exit) = env_portal [ size2(float) ]\n@SolidClass base(Exit) = func_door []",
        ),
        (
            "a.ent",
            &ent(&[
                "classname=env_portal|targetname=p|exit=gone|size2=2",
                "classname=func_door|targetname=d|exit=lost",
            ]),
        ),
        ("script", "p.size2 *= 1.5\nfire d\ntick 1s\nprint \"{p.size2} {d.state}\""),
    ]);
    assert_eq!(codes(&folder, "check a.ent"), ["unknown-class"]);
    assert_eq!(codes(&folder, "check a.ent --fgd mod.fgd"), ["dangling-target"; 2]);
    assert_eq!(succeed(&folder, "run a.ent --fgd mod.fgd --quiet --script script"), "3 Open\n");
    assert_eq!(run(&folder, "check a.ent --fgd none.fgd").status, 2);
}

/// Comparing each door with all the later ones would take more steps than a load may.
#[test]
fn ten_thousand_quake_doors_find_their_teams() {
    let door = |at: i32| {
        let (x, y) = (at / 2 % 70 * 256 - 9024 + at % 2 * 64, at / 140 * 256 - 9000);
        format!("classname=func_door|_mins={x} {y} 0|_maxs={} {} 64", x + 64, y + 8)
    };
    let doors = Vec::from_iter((0..10_000).map(door));
    let pairs = "all(func_door).count(|door| door.leader?.id == door.id - 1)";
    let folder = folder_with(&[
        ("a.ent", &ent(&Vec::from_iter(doors.iter().map(String::as_str)))),
        ("count.txt", &format!("print {pairs}")),
    ]);
    assert_eq!(succeed(&folder, "run a.ent --game quake --quiet --script count.txt"), "5000\n");
}

/// A tower of doors shares one spot of the floor plan, and a heap of them is one team.
#[test]
fn three_thousand_quake_doors_in_one_place_find_their_teams() {
    for (rise, followers) in [(16, "0\n"), (0, "2999\n")] {
        let door = |z: i32| format!("classname=func_door|_mins=0 0 {z}|_maxs=8 8 {}", z + 8);
        let doors = Vec::from_iter((0..3000).map(|at| door(at * rise)));
        let folder = folder_with(&[
            ("a.ent", &ent(&Vec::from_iter(doors.iter().map(String::as_str)))),
            ("count.txt", "print all(func_door).count(|door| door.leader != none)"),
        ]);
        assert_eq!(succeed(&folder, "run a.ent --game quake -q --script count.txt"), followers);
    }
}

#[test]
fn a_proof_takes_in_only_the_quake_doors_that_touch() {
    let verdict = |x: i32| {
        let other = format!("classname=func_door|targetname=b|_mins={x} 0 0|_maxs=99 8 8");
        let map = ent(&[
            "classname=func_door|targetname=a|_mins=0 0 0|_maxs=8 8 8",
            &other,
            "classname=trigger_once|target=b",
        ]);
        let goal = "verify a.ent --game quake --goal a.is_out() --format json";
        let (_, out, _) = crate::support::call(&folder_with(&[("a.ent", &map)]), goal, "");
        let report: Value = serde_json::from_str(&out).unwrap();
        assert_eq!(report["reduction"], "slice");
        (report["verdict"] == "proved", report["states"] == 1)
    };
    assert_eq!(verdict(8), (true, false));
    assert_eq!(verdict(9), (false, true));
}

#[test]
fn check_and_graph_heed_the_mode() {
    let map = ent(&[
        "classname=trigger_once|target=alone",
        "classname=func_wall|targetname=alone|spawnflags=2048",
        "classname=trigger_once|targetname=spare|target=gone|spawnflags=2048",
    ]);
    let folder = folder_with(&[("a.ent", &map)]);
    for game in ["quake", "halflife"] {
        for (mode, missing, has_spare) in [("coop", "gone", true), ("deathmatch", "alone", false)] {
            let options = format!("a.ent --game {game} --mode {mode}");
            let said = run(&folder, &format!("check {options}")).err;
            assert_eq!(said.matches("[dangling-target]").count(), 1, "{said}");
            assert!(said.contains(&format!("fires \"{missing}\"")), "{said}");
            assert_eq!(succeed(&folder, &format!("graph {options}")).contains("spare"), has_spare);
        }
    }
}

#[test]
fn a_mode_leaves_out_what_the_game_would() {
    let map = ent(&[
        "classname=light|targetname=alone|spawnflags=2048",
        "classname=light|targetname=arena|spawnflags=1792",
        "classname=monster_zombie|targetname=zombie",
        "classname=monster_turret|targetname=turret",
        "classname=trigger_autosave|targetname=save",
    ]);
    let scenario =
        "level: a.ent\ngame: quake\nmode: Deathmatch\nsteps:\n  - expect: all(light) == [arena]";
    let script = "print all(Base)";
    let folder = folder_with(&[("a.ent", &map), ("a.test.yaml", scenario), ("script", script)]);
    for (options, left) in [
        ("quake", "alone, zombie, turret, save"),
        ("quake --mode coop", "alone, zombie, turret, save"),
        ("quake --mode deathmatch --set skill=0", "arena, save"),
        ("halflife --mode coop", "alone, arena, zombie, turret, save"),
        ("halflife --mode deathmatch", "arena, turret"),
    ] {
        let printed = succeed(&folder, &format!("run a.ent -q --script script --game {options}"));
        assert_eq!(printed, format!("[{left}, player]\n"), "{options}");
    }
    succeed(&folder, "test a.test.yaml");
    assert_eq!(run(&folder, "test a.test.yaml --mode single").status, 1);
}

/// The message and hint of each finding, in a Quake or a Half-Life map.
fn findings(game: &str, blocks: &[&str]) -> Vec<(String, Value)> {
    let folder = folder_with(&[("a.ent", &ent(blocks))]);
    let found = succeed(&folder, &format!("check a.ent --game {game} --format json"));
    let found: Vec<Value> = serde_json::from_str(&found).unwrap();
    found.iter().map(|it| (it["message"].as_str().unwrap().into(), it["hint"].clone())).collect()
}

#[test]
fn a_hint_does_not_offer_the_senders_own_name() {
    let blocks = [
        "classname=trigger_auto|target=pump_mm",
        "classname=multi_manager|targetname=pump_mm|pump_m=0",
    ];
    let [(message, hint)] = &findings("halflife", &blocks)[..] else { panic!() };
    assert!(message.contains("fires \"pump_m\"") && hint.is_null(), "{message}: {hint}");
}

#[test]
fn a_save_keeps_an_entity_that_has_since_got_a_class_of_its_own() {
    let map = ent(&["classname=mod_fan|origin=1 2 3"]);
    let folder = folder_with(&[("a.ent", &map), ("a.fgd", "@PointClass = mod_fan []")]);
    write(&folder.path().join("first"), b"all(Unknown)[0].health = 77\nsave a.save\n");
    write(&folder.path().join("second"), b"load a.save\nprint all(mod_fan)[0].health\n");
    succeed(&folder, "run a.ent --game halflife --script first");
    let out = succeed(&folder, "run a.ent --game halflife --fgd a.fgd --quiet --script second");
    assert!(out.contains("77"), "{out}");
}

#[test]
fn quake_takes_an_empty_value_for_a_name() {
    for (key, deed) in [("target", "fires"), ("killtarget", "removes")] {
        let button = format!("classname=func_button|{key}=");
        let fact = format!("has an empty `{key}`, so it {deed} every entity without a name");
        let [(message, _)] = &findings("quake", &[&button])[..] else { panic!("{key}") };
        assert!(message.ends_with(&fact), "{message}");
        assert_eq!(findings("halflife", &[&button]), []);
    }
    let [(message, _)] = &findings("quake", &["classname=func_plat|targetname="])[..] else {
        panic!()
    };
    assert!(message.ends_with("so it waits for a fire"), "{message}");
}

#[test]
fn lights_may_have_as_many_names_as_the_game_has_styles() {
    let found = |count: usize| {
        let lights = Vec::from_iter((0..count).map(|n| format!("classname=light|targetname=l{n}")));
        findings("quake", &Vec::from_iter(lights.iter().map(String::as_str))).len()
    };
    assert_eq!([found(32), found(33)], [0, 1]);
}

#[test]
fn a_classname_key_in_another_case_is_named_as_the_cause() {
    let folder = folder_with(&[("a.ent", "{\n\"ClassName\" \"func_door\"\n}\n")]);
    let ran = run(&folder, "check a.ent --game halflife");
    let said = ran.out + &ran.err;
    assert!(said.contains("has no classname") && said.contains("in lower case"), "{said}");
}
