//! Parts, across an edit.

use super::Run;
use super::edits::edit;

#[test]
fn a_new_part_comes_to_each_owner_that_exists_and_leaves_the_others_as_they_were() {
    let source = r#"
        class Hut {
            size: int = 1
            <<|entity lamp { watts: int = size * 10; entity wick { }; OnSpawn { print "{name} {watts} {wick}" } }>>
            entity door { knocks: int }
        }
        entity a: Hut { }
        entity gone: Hut { }
        entity last { }
        flag b: Hut?
        OnSpawn { a.door.knocks = 3; remove gone; b = spawn Hut { name = "b", size = 2 }; b?.door.knocks = 4 }"#;
    let question = r#"print "{a.door.knocks} {a.door.id} {last.id} {b?.door.knocks} {b?.lamp.parent} {gone.lamp}""#;
    let said = edit(source, 1, 1, question);
    assert_eq!(said, ["a.lamp 10 a.lamp.wick", "b.lamp 20 b.lamp.wick", "3 2 5 4 b none"]);
}

#[test]
fn a_deleted_part_goes_and_one_that_play_removed_stays_away() {
    let source = r#"
        class Hut {
            <<entity lamp { entity wick { } }|>>
            entity door { size: int = <<1|2>> }
            entity mat { }
        }
        entity a: Hut { }
        OnSpawn { remove a.mat; remove (spawn Hut { name = "b" }).mat }"#;
    let said = edit(source, 1, 1, r#"print "{all(Entity)} {all(Hut).map(|hut| hut.door.size)}""#);
    let note = "`Hut` has no part `lamp`: it is removed";
    assert_eq!(said, [note, "[world, a, a.door, b, b.door] [2, 2]"]);
}

#[test]
fn parts_without_names_stay_with_their_owners() {
    let source = r#"
        class Mouse { seen: int }
        class Hut { size: int; entity _: Mouse { OnSpawn { seen = size } }; entity door { seen: int } }
        <<|entity _: Hut { size = 1 }>>
        entity _: Hut { size = 2; OnSpawn { door.seen = 2 } }
        <<|entity a: Hut { size = 3 }>>
        entity b: Hut { size = 4 }"#;
    let question = r#"print "{all(Mouse).map(|it| it.seen)} {all(Hut).map(|it| it.door.seen)}""#;
    assert_eq!(edit(source, 1, 1, question), ["[2, 4, 1, 3] [2, 0, 0, 0]"]);
}

#[test]
fn a_save_that_mixes_up_parts_is_damaged() {
    let run = Run::after("class Hut { entity a { }; entity b { } }\nOnSpawn { spawn Hut { } }", 1);
    let saved: serde_json::Value = serde_json::from_str(&run.save()).unwrap();
    for parts in [r#"[["a", 2], ["b", 2]]"#, r#"[["a", 0], ["b", 3]]"#, r#"[["a", 2]]"#] {
        let mut save = saved.clone();
        save["entities"][1]["parts"] = serde_json::from_str(parts).unwrap();
        let error = run.load(&save.to_string()).err().unwrap().to_string();
        assert!(error.contains("damaged"), "{parts}: {error}");
    }
}
