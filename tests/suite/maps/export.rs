//! `export` loses nothing and ignores nothing in silence.

use super::*;

/// A brush entity that reaches from `x` to `x + 32`.
fn brush_entity(pairs: &str, x: i32, texture: &str) -> String {
    let end = x + 32;
    let faces = [
        format!("( {x} 0 0 ) ( {x} 1 0 ) ( {x} 0 1 )"),
        format!("( {end} 0 0 ) ( {end} 0 1 ) ( {end} 1 0 )"),
        "( 0 0 0 ) ( 0 0 1 ) ( 1 0 0 )".into(),
        "( 0 32 0 ) ( 1 32 0 ) ( 0 32 1 )".into(),
        "( 0 0 0 ) ( 1 0 0 ) ( 0 1 0 )".into(),
        "( 0 0 32 ) ( 0 1 32 ) ( 1 0 32 )".into(),
    ];
    let faces = faces.map(|face| format!("{face} {texture} 0 0 0 1 1\n")).concat();
    let block = ent(&[pairs]).replace(&ent(&[]), "");
    block.replace("}\n", &format!("{{\n{faces}}}\n}}\n"))
}

/// A wooden door and a steel one, each with its pairs and its place.
fn doors([(wood, x), (steel, other_x)]: [(&str, i32); 2]) -> String {
    let door =
        |pairs, x, texture| brush_entity(&format!("classname=func_door|{pairs}"), x, texture);
    ent(&[]) + &door(wood, x, "WOOD") + &door(steel, other_x, "STEEL")
}

/// Exports the entities of one map into another. Gives the new map, and what was said.
fn merged(level: &str, map: &str) -> (String, String) {
    let folder = folder_with(&[("level.map", level), ("a.map", map), ("b.map", "")]);
    succeed(&folder, "import level.map --game halflife -o a.wire");
    let said = run(&folder, "export a.wire --into a.map -o b.map").err;
    (read(&folder, "b.map"), said)
}

fn exported(level: &str, map: &str, options: &str) -> (Ran, TempDir) {
    let folder = folder_with(&[("a.wire", level), ("a.map", map), ("a.ent", map)]);
    (run(&folder, &format!("export a.wire {options}")), folder)
}

#[test]
fn named_doors_that_change_places_in_the_editor_keep_their_brushes() {
    let (shed, vault) = ("targetname=shed", "targetname=vault");
    let moved = doors([(shed, 64), (vault, 0)]);
    let (map, said) = merged(&doors([(shed, 0), (vault, 64)]), &moved);
    assert_eq!((map, said.matches("warning[kept-brushes]").count()), (moved.clone(), 2));

    let edited =
        |x, other_x| doors([("targetname=shed|lip=1", x), ("targetname=vault|lip=2", other_x)]);
    assert_eq!(merged(&edited(0, 64), &moved).0, edited(64, 0));
}

#[test]
fn doors_that_change_names_in_the_level_keep_their_brushes() {
    let renamed = doors([("targetname=vault|lip=1", 0), ("targetname=shed|lip=2", 64)]);
    let map = doors([("targetname=shed|lip=1", 0), ("targetname=vault|lip=2", 64)]);
    assert_eq!(merged(&renamed, &map), (renamed, String::new()));
}

#[test]
fn unnamed_doors_go_by_their_bounds_and_a_doubt_is_told() {
    let level = doors([("lip=1", 0), ("lip=2", 64)]);
    let (map, said) = merged(&level, &doors([("lip=2", 0), ("lip=1", 64)]));
    assert_eq!((map, said.matches("the keys of another").count()), (level.clone(), 2));

    let moved = doors([("lip=1", 0), ("lip=2", 512)]);
    assert_eq!(merged(&level, &moved).0, moved);
}

#[test]
fn an_edit_of_bounds_is_told_to_have_no_effect() {
    let (ran, map) = edited("brush_mins = (192, 0, 48)", "brush_mins = (100, 0, 48)");
    assert!(ran.err.contains("bounds are not those of its brushes"), "{}", ran.err);
    assert_eq!(map, LOCKDOWN);
}

#[test]
fn each_point_entity_that_goes_is_named_and_an_edited_one_is_not() {
    let level = ent(&["classname=light|origin=1 2 3|style=1", "classname=light|targetname=a"]);
    let map = ent(&[
        "classname=light|origin=1 2 3",
        "classname=light|targetname=a|origin=9 9 9",
        "classname=monster_zombie|targetname=late",
    ]);
    let (map, said) = merged(&level, &map);
    assert_eq!((map, said.matches("warning[").count()), (level, 1), "{said}");
    assert!(said.contains("[removed-entity]: the level lacks this monster_zombie \"late\""));
}

#[test]
fn a_brush_class_needs_brushes() {
    let map = ent(&["classname=info_target|targetname=spot|origin=1 2 3"]);
    for (entity, status) in [
        ("_: func_door { }", 1),
        ("_: trigger_once { }", 1),
        ("spot: func_wall { origin = (1, 2, 3) }", 1),
        ("_: func_wall { model = \"a.mdl\" }", 0),
        ("_: func_group { }", 0),
        ("_: trigger_counter { }", 0),
    ] {
        for library in ["goldsrc", "sven", "quake"] {
            let level = format!("use std.{library}\nentity {entity}");
            let (ran, _) = exported(&level, &map, "--into a.map -o b.map");
            assert_eq!(ran.status, status, "{level}: {}", ran.err);
            let (ran, _) = exported(&level, &map, "-o b.ent");
            assert_eq!((ran.status, ran.err.contains("[no-model]")), (0, status == 1), "{level}");
        }
    }
}

#[test]
fn one_format_is_not_written_under_the_name_of_another() {
    for options in ["--into a.map -o b.ent", "--into a.ent -o b.map", "-o b.rmf"] {
        assert_eq!(exported("use std.quake", LOCKDOWN, options).0.status, 2, "{options}");
    }
}

#[test]
fn a_pair_may_be_any_constant() {
    let level = "use std.goldsrc
        const PAUSE = 0.255s
        const CODE = \"007\"
        const SEVEN = 7
        entity show: multi_manager { \"a\" = PAUSE; \"b\" = PAUSE * 2; \"c\" = CODE; \"d\" = SEVEN / 2 }
        entity _: trigger_relay { const PAUSE = 3s; delay = PAUSE * (SEVEN / 2); target = none }";
    let (ran, folder) = exported(level, "", "-o b.ent");
    let expected = ent(&[
        "classname=multi_manager|targetname=show|a=0.255|b=0.51|c=007|d=3",
        "classname=trigger_relay|delay=9",
    ]);
    assert_eq!((ran.err, read(&folder, "b.ent")), (String::new(), expected));

    let level = "use std.goldsrc\nconst PAUSE = 2s\nentity _: multi_manager { lamp = PAUSE }";
    let (_, folder) = exported(level, "", "-o b.ent");
    assert_eq!(read(&folder, "b.ent"), ent(&["classname=multi_manager|lamp=2"]));

    let level = "use std.goldsrc\nentity _: multi_manager { \"a\" = random(1..9) }";
    assert!(exported(level, "", "-o b.ent").0.err.contains("must be a constant"));
}

#[test]
fn an_edit_through_a_constant_or_to_a_used_world_is_written() {
    let level = "use std.goldsrc\nconst CODE = \"007\"\nentity _: light { message = CODE }";
    let (_, folder) =
        exported(level, &ent(&["classname=light|message=7"]), "--into a.map -o b.map");
    assert_eq!(read(&folder, "b.map"), ent(&["classname=light|message=007"]));

    let level = "use std.goldsrc\nuse \"a.map\"\nentity world { \"skyname\" = \"night\" }";
    let map = ent(&[]).replace("}", "\"wad\" \"a.wad\"\n}");
    let (ran, folder) = exported(level, &map, "--into a.map -o b.map");
    assert_eq!(ran.err, "");
    assert_eq!(read(&folder, "b.map"), map.replace("}", "\"skyname\" \"night\"\n}"));
}

#[test]
fn a_quote_that_only_editors_read_is_written_with_a_warning() {
    let (ran, _) = edited("\"220\"", "\"\\\"2\\\" \\\"0\\\"\"");
    assert!(ran.status == 0 && ran.err.contains("warning[escaped-quote]"), "{}", ran.err);
}

const AIRLOCK: &str = r#"use std.goldsrc
class Airlock {
    lag: time = 1s
    is_lit: bool
    entity timer: trigger_relay { offset = (0, 0, 8); target = siren; delay = lag }
    entity siren: ambient_generic { message = "a.wav" }
    entity lamp: light if is_lit { }
}
entity north: Airlock { origin = (64, 0, 0); lag = 0.255s; is_lit = true }
entity south: Airlock { entity siren { message = "b.wav" } }
entity _: trigger_auto { target = north.timer }
"#;

#[test]
fn parts_become_entities_of_their_own() {
    let (ran, folder) = exported(AIRLOCK, "", "-o b.ent");
    assert_eq!(ran.status, 0, "{}", ran.err);
    let expected = ent(&[
        "classname=trigger_relay|targetname=north.timer|target=north.siren|delay=0.255|origin=64 0 8",
        "classname=ambient_generic|targetname=north.siren|message=a.wav|origin=64 0 0",
        "classname=light|targetname=north.lamp|origin=64 0 0",
        "classname=trigger_relay|targetname=south.timer|target=south.siren|delay=1|origin=0 0 8",
        "classname=ambient_generic|targetname=south.siren|message=b.wav",
        "classname=trigger_auto|target=north.timer",
    ]);
    assert_eq!(read(&folder, "b.ent"), expected);
    // Only `south.timer` is left without anything to fire it.
    assert_eq!(codes(&folder, "check a.wire"), codes(&folder, "check b.ent --game halflife"));
}

#[test]
fn what_a_map_cannot_hold_of_parts_is_said_once() {
    for (from, to, said) in [
        ("lag: time = 1s", "lag: time = random(1s..2s)", "may differ from run to run"),
        ("is_lit: bool", "is_lit: bool; OnSpawn { }", "the handler for `OnSpawn`"),
        ("\"a.wav\"", "\"a.wav\"; count: int", "the new key `count`"),
        ("delay = lag", "delay = seconds(1 / (id - id))", "faults: division by zero"),
    ] {
        let (ran, _) = exported(&AIRLOCK.replace(from, to), "", "-o b.ent");
        assert_eq!((ran.status, ran.err.matches(said).count()), (1, 1), "{}", ran.err);
    }
}

#[test]
fn each_member_of_a_row_becomes_an_entity() {
    let source = r#"use std.goldsrc
entity lamp[i in 0..3]: light if i != 1 { origin = (i * 8, 0, 0); style = 2 }
entity relay[n in [0, 2]]: trigger_relay { target = lamp[n] }
entity _: trigger_auto { target = relay[1] }
"#;
    let (ran, folder) = exported(source, "", "-o b.ent");
    assert_eq!(ran.status, 0, "{}", ran.err);
    let expected = ent(&[
        "classname=light|targetname=lamp[0]|origin=0 0 0|style=2",
        "classname=light|targetname=lamp[2]|origin=16 0 0|style=2",
        "classname=trigger_relay|targetname=relay[0]|target=lamp[0]",
        "classname=trigger_relay|targetname=relay[1]|target=lamp[2]",
        "classname=trigger_auto|target=relay[1]",
    ]);
    assert_eq!(read(&folder, "b.ent"), expected);
}
