//! That whatever 0.1.0 could save of a library opens whole.
//!
//! Each save in `tests/saves/libraries` was put together from the compiled library of that release.
//! It has an entity of every class in every state, a value for every key and flag, every value of
//! every enum, a wait at every place where one could be, every `when` and `every`, a fire of every
//! input and a wire from every output. The `tags` of a class's first entity are its classnames.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value as Json, json};
use tickwire::{Host, IfChanged, Level, NoFiles, Options, Simulation};

use crate::support::{text, tickwire};

const LIBRARIES: [&str; 5] = ["logic", "goldsrc", "featureful", "sven", "quake"];

/// The waits whose handlers have been edited since, and where each goes on: the code, its
/// fingerprint and the number of the wait. Before you add or change a line, make sure that the old
/// wait has the right successor. If it has not, the handler needs a `@resumes`. The one that has
/// ended is a `wait until` whose condition holds.
const EDITED: [&str; 4] = [
    "MakerBase.Making.OnEnter 2 has ended",
    "event_lightning.Use 2 -> std.quake.event_lightning.Crackling.OnEnter 488a5edab03052c4 1",
    "trigger_counter.Use 1 -> std.quake.trigger_counter.Use 8db53a630f29deb0 1",
    "trigger_teleport.Live.OnEnter 1 -> std.quake.trigger_teleport.Live.OnEnter 7f8b3468ca2cc058 1",
];

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn released(library: &str) -> Json {
    serde_json::from_str(&read(format!("tests/saves/libraries/{library}.save"))).unwrap()
}

fn items<'a>(save: &'a Json, field: &str) -> &'a [Json] {
    save[field].as_array().map_or(&[], Vec::as_slice)
}

fn level(source: &str) -> Level {
    Level::from_text(source, &Options::default()).unwrap()
}

fn host() -> Host<()> {
    Host::new(()).function("show_text(string)", |_, _| Ok(()))
}

fn saved(simulation: &Simulation<()>) -> Json {
    serde_json::from_slice(&simulation.save().unwrap()).unwrap()
}

/// Loads a save, which must lose nothing, and saves it again.
fn reopened(library: &str, save: &Json) -> Json {
    let level = level(&format!("use std.{library}\nflag marker\n"));
    let bytes = save.to_string().into_bytes();
    let (simulation, notes) = Simulation::resume(&level, host(), &bytes, IfChanged::Drop).unwrap();
    assert!(notes.is_empty(), "std.{library}: {notes:#?}");
    saved(&simulation)
}

/// The code in which a wait, a `when` or an `every` stands, and the number of its site.
fn place<'a>(save: &'a Json, pending: &Json) -> Option<(&'a Json, u64)> {
    let (_, work) = pending["what"].as_object()?.iter().next()?;
    let at = work["frames"].as_array().map_or(&Json::Null, |all| &all[all.len() - 1]["at"]);
    let code = at[0].as_u64().or(work["code"].as_u64())?;
    Some((&save["code"][code as usize], at[1].as_u64().unwrap_or(0)))
}

#[test]
fn every_key_state_and_wait_of_each_library_is_found_again() {
    let mut edited = BTreeSet::new();
    for library in LIBRARIES {
        let old = released(library);
        let new = reopened(library, &old);
        for pending in items(&old, "pending") {
            let Some((was, place_was)) = place(&old, pending) else { continue };
            let kept = items(&new, "pending").iter().find(|it| it["serial"] == pending["serial"]);
            let Some(kept) = kept else {
                edited.insert(format!("{} {place_was} has ended", was["name"].as_str().unwrap()));
                continue;
            };
            let (is, number) = place(&new, kept).unwrap();
            if number > 0 && is["fingerprint"] != was["fingerprint"] {
                let [was, is, fingerprint] =
                    [&was["name"], &is["name"], &is["fingerprint"]].map(|it| it.as_str().unwrap());
                edited.insert(format!("{was} {place_was} -> {is} {fingerprint} {number}"));
            }
        }
    }
    assert_eq!(Vec::from_iter(edited), EDITED);
}

/// Every name and spelling in the heads of the libraries' classes, with `x` for a `*`.
fn classnames() -> BTreeSet<String> {
    let folders = ["", "goldsrc", "featureful", "sven", "quake"];
    let folders = folders.map(|it| Path::new(env!("CARGO_MANIFEST_DIR")).join("src/std").join(it));
    let files = folders.iter().flat_map(|it| it.read_dir().unwrap()).map(|it| it.unwrap().path());
    let source = String::from_iter(files.filter(|path| path.is_file()).map(read));
    let heads = source.split("\nclass ").skip(1).map(|rest| rest.split('{').next().unwrap());
    let words = heads.flat_map(|head| head.split([' ', '\n', '\r', ':', ',', '"']));
    words.filter(|word| word.contains('_')).map(|word| word.replace('*', "x")).collect()
}

/// The class that took a classname: an exact spelling, or else the longest pattern.
fn released_class<'a>(save: &'a Json, classname: &str) -> Option<&'a str> {
    let spellings = items(save, "entities").iter().flat_map(|entity| {
        items(&entity["keys"], "tags").iter().map(move |tag| (tag.as_str().unwrap(), entity))
    });
    let ranked = spellings.filter_map(|(spelling, entity)| match spelling.strip_suffix('*') {
        Some(start) => classname.starts_with(start).then_some((start.len(), entity)),
        None => (spelling == classname).then_some((usize::MAX, entity)),
    });
    ranked.max_by_key(|&(rank, _)| rank)?.1["class"].as_str()
}

/// Adds a copy of each entity of a class, with its waits, as an entity of another class.
fn copy_as(save: &mut Json, original: &Json, old_class: &str, new_class: &str) {
    let mut add = |field: &str, mut item: Json, number: &str, next: &str| {
        let taken = save[next].as_u64().unwrap();
        save[next] = json!(taken + 1);
        item[number] = json!(taken);
        save[field].as_array_mut().unwrap().push(item);
        taken
    };
    for entity in items(original, "entities").iter().filter(|it| it["class"] == old_class) {
        let mut copy = entity.clone();
        copy["class"] = json!(new_class);
        let id = add("entities", copy, "id", "next_id");
        for pending in items(original, "pending").iter().filter(|it| it["owner"] == entity["id"]) {
            let mut copy = pending.clone();
            copy["owner"] = json!(id);
            add("pending", copy, "serial", "next_serial");
        }
    }
}

#[test]
fn a_classname_that_has_another_class_now_keeps_what_the_old_one_held() {
    for library in &LIBRARIES[1..] {
        let original = released(library);
        let entity = |name: &String| format!("entity _: {name:?} if false {{ name = {name:?} }}\n");
        let entities = String::from_iter(classnames().iter().map(entity));
        let level = level(&format!("use std.{library}\n{entities}"));
        let present = saved(&Simulation::start(&level, host()).unwrap());
        let labels = items(&present, "placed").iter().map(|it| it["label"].as_str().unwrap());
        let mut changes = BTreeMap::new();
        for (class, classname) in labels.filter_map(|label| label.split_once(':')) {
            changes.insert((released_class(&original, classname).unwrap(), class), classname);
        }
        changes.retain(|(old, new), _| old != new);
        assert!(!changes.is_empty());
        let mut save = original.clone();
        for (old, new) in changes.keys() {
            copy_as(&mut save, &original, old, new);
        }
        reopened(library, &save);
    }
}

/// What a level prints in the 80 ticks after a save of 0.1.0.
fn prints_after(name: &str) -> String {
    let (level, save) =
        (format!("tests/saves/{name}.wire"), format!("load tests/saves/{name}.save"));
    let call = tickwire().args(["run", &level, "-q", "-e", &save, "--ticks", "80"]).assert();
    text(&call.success().stderr("").get_output().stdout)
}

#[test]
fn numbered_names_and_mended_handlers_go_on_as_they_did_in_the_release() {
    let prints = "damage 6\nland 7\ntally goes at 16t\nfirst\nfalse false 3 4 5 Live\nLive\nClosed\nClosing\n";
    assert_eq!(prints_after("v1_shadows"), prints);
}

#[test]
fn a_script_that_the_release_saved_still_plays_at_its_first_use() {
    assert_eq!(prints_after("v1_script"), "played\n");
}

/// The labels in a save of a level that has just started.
fn labels(source: &str, file: &str) -> BTreeSet<String> {
    let level =
        Level::from_bytes(Path::new(file), source.as_bytes(), &Options::default(), &NoFiles);
    let save = saved(&Simulation::start(&level.unwrap(), host()).unwrap());
    let fields = [
        ("placed", "label"),
        ("entities", "class"),
        ("code", "name"),
        ("wires", "input"),
        ("wires", "output"),
    ];
    let values =
        fields.iter().flat_map(|(list, field)| items(&save, list).iter().map(move |it| &it[field]));
    let values = values.chain(items(&save["level"], "flags"));
    values.map(|label| label.as_str().unwrap().into()).collect()
}

#[test]
fn adding_or_shadowing_a_declaration_changes_no_other_label() {
    let source = "use std.quake
        flag alarm
        class Lamp { output OnLit(level: int); input Damage(points: int) { wait 1s } }
        entity lamp: Lamp { }
        OnSpawn { wire lamp.OnLit -> lamp.Damage(1); fire lamp.Damage(2); fire spawn trigger_multiple { } }";
    let before = labels(source, "a.wire");
    for label in [
        "alarm",
        "lamp",
        "Lamp",
        "Lamp.Damage",
        "Damage(int)",
        "OnLit(int)",
        "std.quake.player",
        "std.quake.registered",
        "std.quake.Client",
        "std.quake.trigger_multiple.Resting.OnEnter",
    ] {
        assert!(before.contains(label), "{label} in {before:?}");
    }
    assert_eq!(labels(source, "elsewhere/b.wire"), before);
    for (added, new_labels) in [
        ("use std.logic", &[][..]),
        ("flag registered", &["registered"]),
        ("entity player { }", &["player"]),
        ("class Client { }\nentity _: Client { }", &["Client", "Client:"]),
        ("class Bulb { output OnLit }", &[]),
        ("OnSpawn { print 1 }", &[]),
    ] {
        let expected = before.iter().cloned().chain(new_labels.iter().map(|&it| it.into()));
        assert_eq!(labels(&format!("{added}\n{source}"), "a.wire"), expected.collect(), "{added}");
    }
}
