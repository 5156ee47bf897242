//! `check FOLDER`: what crosses from one map to another.

use super::*;

/// A map with an `info_landmark`, and a level change that names one.
fn linked(own: &str, to: &str, wanted: &str) -> String {
    ent(&[
        &format!("classname=info_landmark|targetname={own}"),
        &format!("classname=trigger_changelevel|map={to}|landmark={wanted}"),
    ])
}

#[test]
fn a_landmark_is_needed_on_both_sides() {
    let folder = folder_with(&[
        ("good/a.ent", &linked("hall", "B", "hall")),
        ("good/more/b.MAP", &linked("hall", "a", "hall")),
        ("bad/a.ent", &linked("hall", "b", "hall")),
        ("bad/b.ent", &linked("halls", "a", "hall")),
        ("bad/b.map", &linked("hall", "a", "hall")),
    ]);
    assert_eq!(run(&folder, "check good --game halflife").err, "");
    assert_eq!(codes(&folder, "check bad/a.ent"), [""; 0]);
    assert_eq!(codes(&folder, "check bad/b.ent"), ["missing-landmark"]);
    assert_eq!(codes(&folder, "check bad"), ["missing-landmark"; 2]);
    assert_eq!(codes(&folder, "check bad --allow missing-landmark"), [""; 0]);
    assert_eq!(codes(&folder, "check bad --game sven"), [""; 0]);

    let Ran { status, err, .. } = run(&folder, "check bad --deny-warnings");
    assert!(status == 1 && err.contains("a.ent:11:") && err.contains("did you mean `halls`?"));
    assert!(err.contains(r#"leads to "b", which has no info_landmark "hall""#), "{err}");
}

#[test]
fn another_class_of_that_name_is_no_landmark() {
    let map = linked("hall", "b", "hall").replace("info_landmark", "info_target");
    assert_eq!(codes(&folder_with(&[("a.ent", &map)]), "check a.ent"), ["missing-landmark"]);
}

#[test]
fn a_map_that_the_folder_lacks_is_a_note() {
    let folder = folder_with(&[
        ("a.ent", &ent(&["classname=trigger_changelevel|map=celar"; 2])),
        ("cellar.ent", &ent(&[])),
    ]);
    for game in ["halflife", "sven", "quake"] {
        let line = format!("check . --deny-warnings --allow duplicate-entity --game {game}");
        let Ran { status, err, .. } = run(&folder, &line);
        let note =
            "note: a.ent leads to \"celar\", which is not in the folder; did you mean `cellar`?\n";
        assert_eq!((status, &*err), (0, note));
    }
}

#[test]
fn a_global_state_that_is_read_is_set_somewhere() {
    let reader = ent(&[
        "classname=trigger_auto|globalstate=power",
        "classname=trigger_auto|globalstate=tram",
        "classname=multisource|targetname=lock|globalstate=Power",
    ]);
    let setter = ent(&[
        "classname=env_global|globalstate=power|spawnflags=1|initialstate=1",
        "classname=func_wall|globalname=tram",
    ]);
    let folder = folder_with(&[("a.ent", &reader), ("b.ent", &setter)]);
    let unset = |line| run(&folder, line).err.matches("[unset-global]").count();
    assert_eq!((unset("check ."), unset("check a.ent")), (1, 0));
    assert!(run(&folder, "check .").err.contains("did you mean `power`?"));

    // The damaged map may be the one that sets it.
    write(&folder.path().join("c.ent"), b"{");
    assert_eq!(unset("check ."), 0);
}

#[test]
fn a_level_in_wire_counts_as_its_map() {
    let folder = folder_with(&[
        ("a.ent", &linked("hall", "b", "hall")),
        ("b.ent", &ent(&[])),
        ("extra.wire", "use std.goldsrc\nuse \"b.ent\"\nentity hall: info_landmark { }"),
    ]);
    assert_eq!(run(&folder, "check . --game halflife").err, "");
}
