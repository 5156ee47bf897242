//! Saves that are cut, foreign, newer or lying.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{Run, V1_LEVEL, V1_SAVE, V2_SAVE};
use crate::limits::Limits;
use crate::save::{Save, SaveError};

fn refusal(save: &str) -> SaveError {
    Run::after(V1_LEVEL, 0).load(save).err().expect("it is refused")
}

#[test]
fn a_save_that_is_cut_anywhere_says_so() {
    for end in (0..V1_SAVE.trim_end().len()).filter(|end| *end < 1000 || end % 37 == 0) {
        let read = Save::read(&V1_SAVE.as_bytes()[..end], &Limits::default());
        assert_eq!(read.unwrap_err(), SaveError::CutShort, "at {end}");
    }
}

#[test]
fn other_files_and_newer_saves_are_told_apart() {
    for foreign in ["PK\u{3}\u{4}", "[1, 2]", r#"{"format":"other","version":1}"#, V1_LEVEL, "{}"] {
        assert_eq!(refusal(foreign), SaveError::NotASave);
    }
    assert_eq!(refusal(r#"{"format":"tickwire-save","version":3,"new":[]}"#), SaveError::Newer(3));
    let other = Run::after("flag a; entity b { }; entity c { }", 0);
    assert_eq!(refusal(&other.save()), SaveError::OtherLevel("test.wire".into()));
}

#[test]
fn a_save_that_an_editor_has_rewritten_opens() {
    let json: Json = serde_json::from_str(V1_SAVE).unwrap();
    let text = format!("\u{feff}{json:#}").replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let again = Save::read(bytes, &Limits::default()).unwrap().to_bytes(&Limits::default());
        assert_eq!(again.unwrap(), V1_SAVE.replace('\r', "").as_bytes());
    }
}

#[test]
fn each_lie_is_named() {
    let deep = (0..100).fold(json!(0), |inner, _| json!([inner]));
    for (place, lie, message) in [
        ("/tick", json!(i64::MAX), "its tick is out of range"),
        ("/level/tickrate", json!(0), "its tickrate is wrong"),
        ("/entities/1/counters/0/spent", json!(-1), "a fire has been sent fewer than no times"),
        ("/generator", json!("zz"), "its generator is no hexadecimal number"),
        ("/next_id", json!(3), "its ids are out of order"),
        ("/next_id", json!(u32::MAX), "its next id is out of range"),
        ("/entities/2/id", json!(1), "its ids are out of order"),
        ("/placed/2/id", json!(1), "two placed entities have one id"),
        ("/entities/2/state", json!("Asleep"), "`Guard` has no state `Asleep`"),
        ("/entities/2/keys/luck", json!("x"), "a saved value of `Guard.luck` is no `int`"),
        ("/entities/2/keys/tags", deep, "a saved value of `Entity.tags` is no `list<string>`"),
        ("/entities/5/keys/parent/entity", json!(5), "its parents form a ring"),
        ("/entities/5/keys/parent/entity", json!(99), "entity #99 was never created"),
        ("/entities/0/keys/banner/shared", json!(1), "it has no shared value 1"),
        ("/shared/0", json!({"shared": 0}), "a saved value of `banner` is no `string`"),
        ("/pending/1/serial", json!(2), "its serial numbers are out of order"),
        ("/pending/1/left", json!(0), "something is due in the past"),
        ("/pending/1/what/fire/args", json!([]), "a delayed fire of `Say` fits no input"),
        ("/pending/0/what/when/code", json!(99), "it has no code 99"),
        ("/pending/4/what/wait/frames", json!([]), "a handler has no frame"),
        ("/wires/1/input", json!("Patrol"), "a wire from `OnRung` to `Patrol` fits nothing"),
        ("/overlaps", json!([[2, 6], [2, 6]]), "its pairs of entities are out of order"),
        ("/listeners/0/sources/0", json!(7), "it has no entity #7"),
    ] {
        let mut json: Json = serde_json::from_str(&Run::after(V1_LEVEL, 12).save()).unwrap();
        *json.pointer_mut(place).unwrap() = lie;
        assert_eq!(refusal(&json.to_string()), SaveError::Damaged(message.into()));
    }
    let nested = V1_SAVE.replace(r#"["tall"]"#, &("[".repeat(100_000) + &"]".repeat(100_000)));
    assert!(refusal(&nested).to_string().contains("recursion limit"));
}

#[test]
fn a_save_cannot_pass_the_limits() {
    let lower: [fn(&mut Limits); 9] = [
        |limits| limits.file_size = 1000,
        |limits| limits.entities = 6,
        |limits| limits.pending_fires = 1,
        |limits| limits.waiting_handlers = 7,
        |limits| limits.wires = 5,
        |limits| limits.contacts = 0,
        |limits| limits.string_size = 149,
        |limits| limits.list_size = 1,
        |limits| limits.heap_size = 4000,
    ];
    for (index, lower) in lower.into_iter().enumerate() {
        let mut run = Run::after(V1_LEVEL, 0);
        let mut limits = run.world.limits().clone();
        lower(&mut limits);
        run.world.builder(&run.level.program).set_limits(limits);
        assert!(matches!(run.load(V1_SAVE).err(), Some(SaveError::TooLarge(_))), "limit {index}");
    }
}

/// The JSON pointer of every value.
fn places(json: &Json, path: String, all: &mut Vec<String>) {
    match json {
        Json::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                places(item, format!("{path}/{at}"), all);
            }
        }
        Json::Object(fields) => {
            for (name, field) in fields {
                places(field, format!("{path}/{name}"), all);
            }
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn whatever_is_swapped_in_a_save_nothing_panics() {
    swap_values_in(V1_SAVE);
    swap_values_in(V2_SAVE);
}

fn swap_values_in(save: &str) {
    let original: Json = serde_json::from_str(save).unwrap();
    let mut all = vec![];
    places(&original, String::new(), &mut all);
    let runs = [Run::after(V1_LEVEL, 0), Run::after(&V1_LEVEL.replace("gate", "door"), 0)];
    let last_word = |place: &str| {
        place.trim_end_matches(|c: char| !c.is_alphabetic()).rsplit('/').next().map(str::to_owned)
    };
    let edit = (proptest::sample::select(all.clone()), any::<prop::sample::Index>(), -1..12i64);
    proptest!(crate::tests::seeded(200), |(edits in prop::collection::vec(edit, 1..3))| {
        let mut json = original.clone();
        for (place, pick, number) in edits {
            // A value from a place of the same kind gets past the parser.
            let alike: Vec<_> = all.iter().filter(|other| last_word(other) == last_word(&place)).collect();
            let Some(value) = json.pointer_mut(&place) else { continue };
            *value = if value.is_i64() { json!(number) } else { original.pointer(pick.get(&alike).as_str()).unwrap().clone() };
        }
        for mut run in runs.iter().filter_map(|run| run.load(&json.to_string()).ok()) {
            run.tick(30);
        }
    });
}
