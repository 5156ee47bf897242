//! Wiring that a mod adds: followed where its meaning is known, and otherwise named in the answers.

use serde_json::{Value, json};

use crate::maps::{Ran, ent, run};
use crate::support::folder_with;

const GATE: &str = "classname=func_door|targetname=gate|wait=-1";
const BUTTON: &str = "classname=func_button|target=gate";
const LAMP: &str = "classname=light|targetname=lamp";
const OPENS: &str = "goal opens: gate in Open";

const FGD: &str = "
@BaseClass = Names [ targetname(target_source) targetname2(target_source) ]
@BaseClass = Targets [ target(target_destination) target2(target_destination) ]
@SolidClass base(Targets) = func_button [ killtarget(string) killtarget2(string) ]
@SolidClass base(Targets) = trigger_once [ on_leave(target_destination) ]
@SolidClass base(Names) = func_door [ master(string) ]
@PointClass = misc_explobox [ target(target_destination) ]
@PointClass base(Names, Targets) = mod_timer []
";

/// `game` may go on with more options.
fn call(verb: &str, game: &str, rules: &str, entities: &[&str]) -> Ran {
    let level = format!("use \"a.ent\"\n{rules}\n");
    let files = [("a.ent", &ent(entities)[..]), ("a.wire", &level), ("mod.fgd", FGD)];
    let folder = folder_with(&[&files[..], &[("ask", "whynot gate in Open")]].concat());
    run(&folder, &format!("{verb} a.wire --game {game} --tickrate 10"))
}

fn report(game: &str, rules: &str, entities: &[&str]) -> Value {
    let ran = call("verify --format json", game, rules, entities);
    let report: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    assert_eq!(ran.status == 3, report["verdict"] == "inconclusive");
    report
}

/// The verdict on whether the gate opens, and then the key of each link that is named.
fn verdict(game: &str, others: &[&str]) -> String {
    let report = report(game, OPENS, &[&[GATE], others].concat());
    let keys = report["unmodelled"].as_array().unwrap().iter().map(|link| &link["key"]);
    let words = [&report["verdict"]].into_iter().chain(keys);
    Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" ")
}

#[test]
fn a_link_that_may_bring_a_goal_about_is_named() {
    let relay = "classname=trigger_relay|targetname=relay|target=gate";
    let hack = "classname=info_notnull|targetname=hack|use=SUB_UseTargets|target=gate";
    for (game, others, key) in [
        ("quake", &["classname=func_button|target2=gate"][..], "target2"),
        ("quake", &["classname=func_button|target2=relay", relay], "target2"),
        ("quake", &["classname=trigger_once|target=hack", hack], "use"),
        ("quake --fgd mod.fgd", &["classname=trigger_once|on_leave=gate"], "on_leave"),
        ("quake --fgd mod.fgd", &["classname=mod_timer|target=gate"], "target"),
        ("quake --fgd mod.fgd", &["classname=misc_explobox|target=gate"], "target"),
        ("halflife", &["classname=func_button|OnPressed=gate,Open,0"], "OnPressed"),
        ("halflife", &["classname=mod_timer|netname=ga*"], "netname"),
        ("halflife", &["classname=mod_manager|gate#1=0.5"], "gate#1"),
        ("halflife", &["classname=func_button|target=+gate"], "target"),
    ] {
        assert_eq!(verdict(game, others), format!("inconclusive {key}"), "{others:?}");
    }
}

#[test]
fn the_worldspawn_may_have_a_link_but_its_title_is_none() {
    for (key, status) in [("start_target", 3), ("message", 1)] {
        let pair = format!("\"worldspawn\" \"{key}\" \"gate\"");
        let folder = folder_with(&[
            ("a.ent", &ent(&[GATE]).replace("\"worldspawn\"", &pair)),
            ("a.wire", &format!("use \"a.ent\"\n{OPENS}")),
        ]);
        assert_eq!(run(&folder, "verify a.wire --game quake").status, status, "{key}");
    }
}

#[test]
fn a_second_name_is_named_if_anything_uses_it() {
    let gate = format!("{GATE}|targetname2=pair");
    for game in ["quake", "quake --fgd mod.fgd"] {
        let used = report(game, OPENS, &[&gate, "classname=func_button|target=pair"]);
        assert_eq!(used["unmodelled"][0]["key"], "targetname2");
        assert_eq!(report(game, OPENS, &[&gate])["verdict"], "violated");
    }
    let ran =
        call("check", "quake --fgd mod.fgd", "", &[&gate, "classname=func_button|target=pair"]);
    assert!(ran.status == 0 && !ran.err.contains("dangling"), "{}", ran.err);
}

#[test]
fn a_link_that_may_stand_in_the_way_takes_a_proof_back() {
    let locked = format!("{BUTTON}|master=lock");
    let asking = format!("{BUTTON}|needs=lamp");
    for (game, others, key) in [
        ("quake", &[BUTTON, "classname=mod_eraser|killtarget=gate"][..], "killtarget"),
        ("quake", &[&asking, LAMP], "needs"),
        ("halflife", &[&locked, "classname=mod_lock|targetname=lock"], "classname"),
    ] {
        assert_eq!(verdict(game, others), format!("inconclusive {key}"), "{others:?}");
    }
}

#[test]
fn a_verdict_that_no_link_could_change_stands() {
    for (game, other) in [
        ("quake", "classname=func_button|target2=lamp"),
        ("quake", "classname=mod_timer|target=lamp"),
        ("quake", "classname=mod_timer|target=gate|spawnflags=512"),
        ("quake", "classname=mod_sprite|targetname=lamp"),
        ("quake", "classname=info_notnull|use=SUB_UseTargets|target=lamp"),
        ("halflife", "classname=env_beam|LightningStart=gate|_note=gate"),
        ("halflife", "classname=info_target|killtarget=gate"),
    ] {
        assert_eq!(verdict(game, &[other, LAMP]), "violated", "{other}");
        assert_eq!(verdict(game, &[other, LAMP, BUTTON]), "proved", "{other}");
    }
    assert_eq!(verdict("quake", &[&format!("{BUTTON}|target2=lamp"), LAMP]), "proved");
}

#[test]
fn a_finding_stands_beside_one_that_is_doubted() {
    let rules = format!("{OPENS}\ngoal dark: lamp.spawnflags & 1 != 0");
    let report = report("quake", &rules, &[GATE, LAMP, "classname=mod_timer|target=gate"]);
    let doubts = [0, 1].map(|at| &report["findings"][at]["is_doubted"]);
    assert_eq!(json!([report["verdict"], doubts]), json!(["violated", [true, false]]));
}

#[test]
fn numbered_targets_of_a_quake_fgd_are_followed() {
    let game = "quake --fgd mod.fgd";
    assert_eq!(verdict(game, &["classname=func_button|target2=gate"]), "proved");
    assert_eq!(verdict(game, &["classname=func_button|target=gate|killtarget2=gate"]), "violated");
    let both = format!("{BUTTON}|killtarget=lamp");
    assert_eq!(verdict("quake", &[&both, LAMP]), "violated");
    let ran = call("verify", game, OPENS, &[GATE, &both, LAMP]);
    assert!(
        ran.status == 0 && ran.out.contains("together with `target`: `killtarget`"),
        "{}",
        ran.out
    );
    // The FGD does not say whether this class does both.
    let trigger = "classname=trigger_once|target=gate|killtarget=lamp";
    assert_eq!(verdict(game, &[trigger, LAMP]), "inconclusive target");
}

#[test]
fn verify_and_whynot_tell_of_a_link_in_the_same_words() {
    let entities =
        [GATE, "classname=func_button|target2=gate", LAMP, "classname=mod_timer|target=lamp"];
    for verb in ["verify", "run --quiet --script ask"] {
        let out = call(verb, "quake", OPENS, &entities).out;
        let told = Vec::from_iter(out.lines().filter(|line| line.starts_with("not modelled")));
        assert_eq!(told, ["not modelled: func_button#2 names \"gate\" in `target2` (a.ent:9)"]);
        assert!(!out.contains("can never be reached"), "{out}");
    }
}

#[test]
fn an_fgd_does_not_make_a_door_a_possible_master() {
    let entities = [GATE, "classname=trigger_multiple|master=gate"];
    let ran = call("check", "halflife --fgd mod.fgd", "", &entities);
    assert!(ran.err.contains("master-not-multisource"), "{}", ran.err);
}

#[test]
fn a_reversed_master_is_modelled_only_in_the_game_that_reads_it() {
    let button = format!("{BUTTON}|master=~lock");
    let lock = "classname=multisource|targetname=lock";
    // With an input that never fires, the multisource stays locked. With none, it is open.
    let input = "classname=trigger_relay|targetname=idle|target=lock";
    assert_eq!(verdict("featureful", &[&button, lock, input]), "proved");
    assert_eq!(verdict("featureful", &[&button, lock]), "violated");
    assert_eq!(verdict("halflife", &[&button, lock]), "inconclusive master");
}
