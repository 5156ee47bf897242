//! `tickwire graph` and `tickwire view`. The page's script is tested in a browser, from `tests/page`.

use serde_json::{Value as Json, json};

use crate::support::{folder_with, same, text, tickwire};

const KINDS: &str = "tests/graph/kinds.wire";
const NAMES: &str = "tests/graph/names.wire";

fn output(args: &[&str]) -> String {
    text(&tickwire().args(args).assert().success().get_output().stdout)
}

/// Each edge of a DOT graph as `from -> to: label`, by the titles of its ends.
fn edges(args: &[&str]) -> Vec<String> {
    let dot = output(&[&["graph", "--format", "dot"], args].concat());
    let label = |line: &str| line.split('"').nth(1).unwrap().to_owned();
    let title = |node: &str| {
        let line = dot.lines().find(|line| line.starts_with(&format!("  {node} ["))).unwrap();
        label(line).split(r"\n").next().unwrap().to_owned()
    };
    let edge = |line: &str| {
        let [from, "->", to, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(format!("{} -> {}: {}", title(from), title(to), label(line).replace(r"\n", " / ")))
    };
    let mut edges: Vec<_> = dot.lines().filter_map(edge).collect();
    edges.sort();
    edges
}

#[test]
fn wires_carry_their_output_input_guard_and_delay() {
    assert_eq!(
        edges(&[KINDS]),
        [
            "alarm -> lever: OnPressed",
            "alarm -> when alarm: ",
            "gate -> alarm: OnOpened",
            "gate -> crate: OnOpened → remove",
            "lever -> gaet: OnReleased → Use",
            "lever -> gate: OnPressed → Open / if !alarm / after 1.5s 2 times",
            "lever -> lamp_1: OnPressed → Use",
            "lever -> lamp_2: OnPressed → Use",
            "power -> lever: master",
            "when alarm -> gate: Close / after 7t",
        ]
    );
}

#[test]
fn links_go_only_where_the_code_can_reach() {
    assert_eq!(
        edges(&["tests/graph/flow.wire"]),
        [
            "Button -> lock: OnPressed → Cycle",
            "bell -> left: next → Use",
            "bell -> right: Ring → Use / Swap → Use / unless paused / 3 times",
            "doorbell -> gate: OnPressed → Open",
            "doorbell -> lit: OnReleased",
            "lock -> Button: OnSpawn → Disable",
            "some Button -> gate: OnReleased → Close",
        ]
    );
}

#[test]
fn a_label_leaves_out_the_comments_in_its_guard() {
    let source = "entity a { input Use { if 1 < id || // why\n paused { fire b } } }\nentity b { input Use { } }";
    let folder = folder_with(&[("a.wire", source)]);
    let level = folder.path().join("a.wire");
    assert_eq!(edges(&[level.to_str().unwrap()]), ["a -> b: Use → Use / if 1 < id || paused"]);
}

#[test]
fn kinds_of_link_look_different_and_unwired_entities_are_hidden() {
    let svg = output(&["graph", KINDS]);
    for kind in ["fire", "kill", "master", "data", "broken"] {
        assert!(svg.contains(&format!("<g class=\"edge {kind}\"")), "{kind}");
    }
    assert!(svg.contains("Relay ×2") && !svg.contains("unwired"));
}

#[test]
fn around_follows_links_one_way_at_a_time() {
    assert_eq!(
        edges(&[KINDS, "--around", "lamp_1"]),
        ["alarm -> lever: OnPressed", "lever -> lamp_1: OnPressed → Use", "power -> lever: master"]
    );
    assert_eq!(
        edges(&[KINDS, "--around", "#7", "--depth", "1"]),
        ["gate -> crate: OnOpened → remove"]
    );
}

#[test]
fn states_of_a_class_without_entities_follow_super_and_leave_out_what_it_replaces() {
    assert_eq!(
        edges(&["tests/graph/states.wire", "--states", "CagedLamp"]),
        ["Lit -> Broken: OnBlown", "any state -> Lit: Switch", "start -> Dark: "]
    );
}

#[test]
fn states_show_what_leads_from_one_to_the_next() {
    let door =
        ["Closed -> Opening: Open", "Opened -> Closed: Close", "Opening -> Opened: after travel"];
    for subject in ["Door", "gate"] {
        assert_eq!(
            edges(&[KINDS, "--states", subject]),
            [&door[..], &["start -> Closed: "]].concat()
        );
    }
}

#[test]
fn a_wrong_name_gets_the_likely_one() {
    for (flag, wrong, right) in [("--around", "levre", "`lever`"), ("--states", "Dor", "`Door`")] {
        let run = tickwire().args(["graph", KINDS, flag, wrong]).assert().code(2);
        assert!(text(&run.get_output().stderr).contains(right));
    }
}

#[test]
fn a_map_folds_its_paths_and_merges_its_twins() {
    let stop = |at, to| {
        format!(r#"{{ "classname" "path_corner" "targetname" "p{at}" "target" "p{to}" }}"#)
    };
    let button = r#"{ "classname" "func_button" "target" "cart" "delay" "2" }"#;
    let train = r#"{ "classname" "func_train" "targetname" "cart" "target" "p1" }"#;
    let world = r#"{ "classname" "worldspawn" }"#;
    let map = [world, button, button, train, &stop(1, 2), &stop(2, 3), &stop(3, 1)].join("\n");
    let folder = folder_with(&[("yard.ent", &map)]);
    let path = folder.path().join("yard.ent");
    assert_eq!(
        edges(&[path.to_str().unwrap()]),
        ["cart -> p1 … p3: ", "func_button -> cart: after 2s"]
    );
}

#[test]
fn names_stay_text_in_every_format() {
    let [svg, dot, mermaid] =
        ["svg", "dot", "mermaid"].map(|f| output(&["graph", NAMES, "--format", f]));
    let page = output(&["view", NAMES]);
    assert!(svg.contains("&lt;/script&gt;&lt;img src=x"));
    assert!(dot.contains(r#"label="\"] `*b*` \\N &amp;lt;"#));
    assert!(mermaid.contains("#60;#47;script#62;"));
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(
        [&svg, &mermaid, &page].iter().all(|text| !text.contains("<img") && !text.contains("<!--"))
    );
    assert!([&svg, &dot, &mermaid, &page].iter().all(|text| !text.contains('\x1B')));
}

#[test]
fn a_graph_that_mermaid_would_refuse_gets_a_note() {
    let notes = |links: usize, name: &str| {
        let entity = |at| {
            format!("entity {name}{at} {{ input Use -> {name}{} after 1s }}\n", (at + 1) % links)
        };
        let folder = folder_with(&[("ring.wire", &String::from_iter((0..links).map(entity)))]);
        let mut command = tickwire();
        command.current_dir(&folder).args(["graph", "ring.wire", "--format", "mermaid"]);
        text(&command.assert().success().get_output().stderr)
    };
    assert_eq!(notes(500, "a"), "");
    assert!(
        notes(501, "a")
            .contains("501 links, and Mermaid draws at most 500; narrow it with `--around")
    );
    assert!(notes(400, &"a".repeat(100)).contains("Mermaid reads at most 50000"));
}

#[test]
fn the_pictures_in_the_docs_are_current() {
    for (file, args) in [
        ("docs/vault.svg", &["examples/vault/vault.wire"][..]),
        ("docs/lockdown.svg", &["examples/lockdown/lockdown.map"]),
        ("docs/door.svg", &["examples/vault/vault.wire", "--states", "Door"]),
        ("examples/temple/temple.svg", &["examples/temple/temple.wire", "--rooms"]),
        ("docs/keep.svg", &["tests/graph/keep.wire", "--rooms"]),
    ] {
        let drawn = output(&[&["graph"], args].concat());
        let hint = format!("`tickwire graph {} -o {file}` differs", args.join(" "));
        same(&hint, &std::fs::read_to_string(file).unwrap(), &drawn).unwrap();
    }
}

/// The run that a page holds.
fn recording(args: &[&str]) -> Json {
    let page = output(&[&["view"], args].concat());
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The ticks and values of one key.
fn history(recording: &Json, label: &str, key: &str) -> Json {
    let find = |all: &Json, test: &dyn Fn(&Json) -> bool| {
        all.as_array().unwrap().iter().find(|item| test(item)).unwrap().clone()
    };
    let entity = find(&recording["entities"], &|entity| entity["label"] == label);
    let writes = find(&entity["keys"], &|entry| entry[0] == key);
    let tick =
        |event: &Json| event.as_u64().map(|at| recording["events"][at as usize]["tick"].clone());
    writes[1].as_array().unwrap().iter().map(|write| json!([tick(&write[0]), write[1]])).collect()
}

#[test]
fn a_page_knows_each_key_at_each_tick() {
    let run = recording(&["examples/vault/vault.wire", "-e", "fire gate.Open", "--ticks", "200"]);
    assert_eq!(history(&run, "crate", "health"), json!([[null, "40"], [120, "65"]]));
    assert_eq!(run["lastTick"], 200);
}

#[test]
fn a_page_shows_the_past_that_time_travel_leaves() {
    let script = "crate.health = 1; tick 5; crate.health = 2; back 3; crate.health = 3";
    let run = recording(&["examples/vault/vault.wire", "-e", script]);
    assert_eq!(history(&run, "crate", "health"), json!([[null, "40"], [0, "1"], [2, "3"]]));
}

#[test]
fn a_page_follows_a_level_that_loads_afresh() {
    let script = "crate.health = 1; tick 5; reenter(); tick 1";
    let run = recording(&["examples/vault/vault.wire", "-e", script]);
    assert_eq!(history(&run, "crate", "health"), json!([[null, "40"], [0, "1"], [5, "40"]]));
}

#[test]
fn an_entity_whose_links_are_all_hidden_is_still_wired() {
    let folder = folder_with(&[(
        "a.wire",
        "entity a { input Use { fire b } }\nentity b { input Use { } }\nentity c { }",
    )]);
    for (name, is_wired) in [("a", true), ("c", false)] {
        let args = ["graph", "a.wire", "--around", name, "--depth", "0"];
        let ran = tickwire().current_dir(&folder).args(args).assert().success();
        assert_eq!(text(&ran.get_output().stderr).contains("nothing here is wired"), !is_wired);
    }
}

#[test]
fn a_floor_plan_spreads_from_the_start_and_says_what_each_way_takes() {
    let ways = "tests/rooms/ways.wire";
    assert_eq!(
        edges(&[ways, "--rooms"]),
        [
            "hall -> beach: if low_tide",
            "hall -> cellar: takes 2s",
            "hall -> lake: sluice / key iron_key / takes 3s / hold 1s",
            "hall -> pit: ",
            "hall -> tower: ladder / master winch / needs gloves",
            "hall -> vault: grate / key iron_key",
            "hall -> yard: gate / hold 3s / by_hand",
        ]
    );
    let near = |format| {
        output(&["graph", ways, "--rooms", "--around", "pit", "--depth", "1", "--format", format])
    };
    assert_eq!(
        near("mermaid"),
        "flowchart LR\n  n0[\"hall<br>(start)<br>#43;6 links\"]\n  style n0 stroke-width:3px\n  \
         n1[\"pit\"]\n  style n1 stroke-width:3px\n  n0 --> n1\n"
    );
    assert_eq!(near("svg").matches("marker-end").count(), 1);
    let whole = |format| output(&["graph", ways, "--rooms", "--format", format]);
    assert_eq!(whole("dot").matches("dir=both").count(), 5);
    assert_eq!(whole("svg").matches("marker-end").count(), 2);
    assert!(whole("mermaid").contains("cellar<br>gloves"));
}

#[test]
fn a_floor_plan_needs_rooms_of_any_class() {
    let source = "class Cave { }\n@plan(here)\nflag cave: Cave? = deep\nentity top: Cave { }\nentity deep: Cave { }
class Tunnel { @plan(from) a: Cave?; @plan(to) b: Cave? }\nentity _: Tunnel { a = top; b = deep }";
    let folder = folder_with(&[("caves.wire", source)]);
    let caves = folder.path().join("caves.wire");
    assert_eq!(edges(&[caves.to_str().unwrap(), "--rooms"]), ["deep -> top: "]);
    let refused = tickwire().args(["graph", KINDS, "--rooms"]).assert().code(2);
    assert!(text(&refused.get_output().stderr).contains("has no rooms"));
}

const BOXES: &str = "tests/graph/boxes.wire";

#[test]
fn modules_rows_and_entities_with_parts_are_boxes() {
    let dot = output(&["graph", "--format", "dot", BOXES]);
    let north = dot.split("subgraph").find(|part| part.contains("north: Gatehouse")).unwrap();
    assert!(north.contains("north.lever") && north.contains("north.gate"), "{dot}");
    assert!(!north.contains("torch"), "{dot}");
    let mermaid = output(&["graph", "--format", "mermaid", BOXES]);
    assert_eq!([mermaid.matches("subgraph").count(), mermaid.matches("  end\n").count()], [3, 3]);
}

#[test]
fn the_wires_of_a_folded_box_end_at_it() {
    assert_eq!(
        edges(&[BOXES, "--fold", "north", "--fold", "torch"]),
        [
            "crypt.gate -> crypt.opened: OnOpened",
            "north -> crypt.gate: OnPassed → Open",
            "north -> torch: OnOpened → Light",
        ]
    );
    let refusal = tickwire().args(["graph", BOXES, "--fold", "nroth"]).assert().code(2);
    assert!(text(&refusal.get_output().stderr).contains("did you mean `north`?"));
}
