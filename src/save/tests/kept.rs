//! That a save keeps what the player did, and says so when it cannot.

use super::Run;
use super::edits::{edit, editions};
use crate::runtime::Handle;
use crate::value::Value;

#[test]
fn a_key_that_play_wrote_back_to_its_first_value_keeps_that() {
    // Far enough into an entity, keys and flags have their dirty bits apart.
    for padding in [0, 40, 300] {
        let keys =
            |word: &str| String::from_iter((0..padding).map(|n| format!("{word}p{n}: int\n")));
        let source = format!(
            r#"{flags}
            flag coins: int = <<0|9>>; flag seen: bool = <<false|true>>; flag which: flag
            flag way: vec3 = (<<0|9>>, 0, 0); flag idle: int = <<0|9>>
            class Hero {{
                {keys}
                sum: int = <<0|9>>; set: int = <<0|9>>; other: int = <<0|9>>; named: int = <<0|9>>
                half: float = <<1|9>>; items: list<int> = [<<|9>>]; text: string = "<<a|b>>"
                derived: int = idle + 1; idle_key: int = <<0|9>>
                solid = <<false|true>>; origin = (<<0|9>>, 0, 0)
                input Play {{
                    sum += 5; sum -= 5; set = 0; half *= 2; half *= 0.5; derived = 1
                    items.push(1); items.clear(); text = "a"; solid = false; origin.y = 0
                }}
            }}
            entity hero: Hero {{ }}
            OnSpawn {{
                fire hero.Play; hero.other += 0; change(hero, "named", Replace, "0")
                coins = 0; way = (0, 0, 0); which = &seen; which.value = false
                spawn Hero {{ set = 0 }}
            }}"#,
            flags = keys("flag "),
            keys = keys(""),
        );
        let show = r#"print "{coins} {seen} {way} {idle}"
            for h in all(Hero) {
                print "{h.sum} {h.set} {h.other} {h.named} {h.half} {h.items} {h.text} {h.derived}"
                print "{h.idle_key} {h.solid} {h.origin}"
            }"#;
        let shown = "0 false (0, 0, 0) 9; 0 0 0 0 1 [] a 1; 9 false (0, 0, 0); \
                     9 0 9 9 9 [9] b 10; 9 true (9, 0, 0)";
        assert_eq!(edit(&source, 1, 0, show), [shown], "{padding}");
    }
}

#[test]
fn a_key_stays_written_through_loads_and_reentries_whoever_wrote_it() {
    let [old, new] = editions(
        "flag typed: int = <<0|9>>; flag hosted: int = <<0|9>>; flag idle: int = <<0|9>>
        regional flag local: int = <<0|9>>",
    );
    let mut run = Run::after(&old, 0);
    let program = &run.level.program;
    let (key, _) = program.schema.world_keys().find(|(_, key)| key.name == "hosted").unwrap();
    run.world.driver(program, &mut vec![]).set_key(Handle::WORLD, key, &Value::Int(0)).unwrap();
    run.command("typed = 0; local = 0; reenter()");
    run.reload(&old, false).unwrap();
    run.reload(&format!("{old}\nflag more"), false).unwrap();
    run.reload(&new, false).unwrap();
    assert_eq!(run.command(r#"print "{typed} {hosted} {idle} {local}""#), "0 0 9 9");
}

#[test]
fn each_value_without_a_place_gets_a_note() {
    let source = "
        flag <<has_key|has_gold_key>>; flag <<idle|lazy>>; flag a; flag b; flag c
        class Crate { <<hits|blows>>: int; input Use { } }
        entity crate: Crate { }
        entity safe { <<code|pin>>: int }
        entity <<lamp|torch>> { lit: bool }
        entity <<coin|gem>> { }
        entity <<rock|stone>> { }
        <<OnSpawn { has_key = true; crate.hits = 1; safe.code = 0; lamp.lit = true; remove coin }|>>
        <<OnSpawn -> crate once|>>";
    assert_eq!(
        edit(source, 1, 0, ""),
        [
            "`Crate` has no key `hits`: its saved value is dropped",
            "`safe` has no key `code`: its saved value is dropped",
            "nothing counts the fires of `world.OnSpawn -> crate.Use`: its saved count is dropped",
            "there is no entity `coin`: its removal is forgotten",
            "there is no entity `lamp`: its saved values are dropped",
            "there is no flag `has_key`: its saved value is dropped",
        ]
    );
    let many =
        String::from_iter((0..50).map(|n| format!("<<flag f{n}; OnSpawn {{ f{n} = true }}|>>\n")));
    let kept = String::from_iter((0..50).map(|n| format!("flag g{n}\n")));
    assert_eq!(edit(&(many + &kept), 0, 0, "").len(), 50);
}

#[test]
fn times_keep_their_seconds_at_another_tickrate() {
    let source = r#"
        tickrate <<10|40>>
        flag since: time; flag all_times: list<time>
        output OnBeat
        input Say(what: string, span: time) { print "{what} {span.seconds} at {now.seconds}" }
        input Hear { print "wire at {now.seconds}" }
        every 2s { emit OnBeat }
        OnSpawn { wire OnBeat -> self.Hear after 0.5s; fire self.Say("fire", 4s) after 1.5s }
        OnSpawn { let local = 3s; wait 0.5s; since = now; all_times = [-1s]; wait 2.5s; fire self.Say("wait", local) }"#;
    assert_eq!(
        edit(source, 10, 90, r#"print "{since.seconds} {all_times[0].seconds}""#),
        [
            "the tickrate was 10 and is 40: saved times keep their seconds",
            "fire 4 at 1.5",
            "wire at 2.5",
            "wait 3 at 3",
            "0.5 -1"
        ]
    );
    let brief = r#"tickrate <<60|10>>; OnSpawn { wait 2t; print now.ticks }"#;
    assert_eq!(edit(brief, 1, 5, "")[1..], ["2"]);
}

#[test]
fn a_once_stays_with_its_own_wire() {
    let with = |wires: &str| {
        let source = format!(
            r#"output OnBeat; every 1t {{ emit OnBeat }}; input Say(text: string) {{ print text }}
            {wires}"#
        );
        edit(&source, 1, 1, "")
    };
    let say = |text: &str| format!("OnBeat -> self.Say({text:?}) once\n");
    let [a, b] = [say("a"), say("b")];
    assert_eq!(with(&format!("<<|{b}>>{a}")), ["b"]);
    assert_eq!(with(&format!("<<{a}|{b}>>")), [""; 0]);
    let late = r#"OnBeat if now > 1t -> self.Say("a") once"#;
    assert_eq!(with(&format!("<<{a}{late}|{late}\n{a}>>")), ["a"]);
    assert_eq!(with(&format!("<<{a}|>>{late}"))[1..], ["a"]);
    let in_block = r#"OnBeat { <<|fire self.Say("b") once;>> fire self.Say("a") once }"#;
    assert_eq!(with(in_block), ["b"]);
}

#[test]
fn a_child_takes_its_new_place_unless_play_has_placed_it() {
    for (cart, lamp, play, origin) in [
        ("2", "parent = cart; origin = (<<1|5>>, 0, 0)", "", 5),
        ("<<2|7>>", "parent = cart; origin = (1, 0, 0)", "", 1),
        ("<<2|7>>", "parent = cart; offset = (1, 0, 0)", "", 8),
        ("2", "parent = cart; offset = (<<1|0>>, 0, 0)", "", 2),
        ("2", "<<parent = cart; offset = (1, 0, 0)|>>", "", 0),
        ("2", "parent = cart; origin = (<<1|5>>, 0, 0)", "cart.origin.x += 10", 15),
        ("2", "<<|parent = cart;>> origin = (1, 0, 0)", "cart.origin.x += 10", 11),
        ("2", "parent = cart; origin = (<<1|5>>, 0, 0)", "lamp.origin.x = 1", 1),
        ("2", "parent = cart; offset = (<<1|5>>, 0, 0)", "lamp.origin.x = 2", 2),
        ("<<2|7>>", "parent = cart", "lamp.offset.x = 0", 7),
        ("<<2|7>>", "offset = (1, 0, 0)", "lamp.parent = cart", 8),
    ] {
        let source = format!(
            "entity lamp {{ {lamp} }}; entity cart {{ origin = ({cart}, 0, 0) }}
            entity flame {{ parent = lamp; offset = (0, 0, 1) }}
            OnSpawn {{ {play} }}"
        );
        let shown = format!("({origin}, 0, 0); ({origin}, 0, 1)");
        assert_eq!(
            edit(&source, 1, 0, "print lamp.origin; print flame.origin"),
            [shown],
            "{source}"
        );
    }
}

#[test]
fn an_entity_keeps_its_class_when_its_name_is_shadowed_or_no_longer_is() {
    for declarations in [
        "use std.logic\n<<|class Door: Door { squeaks: bool }>>",
        "use std.logic\n<<class Door: Door { squeaks: bool }|>>",
        "use std.logic\n<<|class Door { travel: time }>>",
        "<<|use std.logic>>\nclass Door { travel: time }",
    ] {
        let source = format!(
            r#"{declarations}
            flag door: Door?
            entity _: Door {{ name = "side" }}
            OnSpawn {{ door = spawn Door {{ }}; for each in all(Door) {{ each.travel = 7t }} }}"#
        );
        let said = edit(&source, 1, 0, "print door?.travel; print all(Door).map(|d| d.travel)");
        // The level's own `Door` has no states, which is worth a note.
        assert_eq!(said.last().unwrap(), "7t; [7t, 7t]", "{declarations}: {said:?}");
    }
}

#[test]
fn a_flag_stays_the_levels_or_the_librarys_when_one_comes_to_shadow_the_other() {
    let show = r#"print "{registered} {which.value}""#;
    for (declarations, shown) in [
        ("<<|use std.quake>>\nflag registered = true", "false false"),
        ("<<use std.quake|>>\nflag registered = true", "false false"),
        ("use std.quake\n<<|flag registered = true>>", "true false"),
    ] {
        let source = format!(
            "{declarations}
            flag which: flag; entity a {{ }}; entity b {{ }}
            OnSpawn {{ registered = false; which = &registered }}"
        );
        assert_eq!(edit(&source, 1, 0, show), [shown], "{declarations}");
    }
}

#[test]
fn a_fire_finds_its_input_when_a_new_library_has_one_of_that_name() {
    let source = "<<|use std.logic>>
        entity safe { input Open(code: int) { print code } }
        OnSpawn { fire safe.Open(7) after 2t }";
    assert_eq!(edit(source, 1, 1, ""), ["7"]);
}

#[test]
fn a_spawner_counts_a_child_whose_class_is_gone() {
    let source = "use std.logic
        class <<Rat|Bat>> { }
        entity nest: Spawner { fn make() -> Entity { return spawn <<Rat|Bat>> { } } }
        OnSpawn -> nest";
    assert_eq!(edit(source, 1, 0, "print nest.alive")[1..], ["0"]);
}

#[test]
fn a_mover_arrives_on_time_at_another_tickrate() {
    let source = "use std.logic
        tickrate <<10|40>>
        entity lift: Mover { stroke = (2, 0, 0); OnArrived { print now.seconds } }
        OnSpawn -> lift";
    assert_eq!(edit(source, 5, 100, "")[1..], ["2"]);
}

#[test]
fn what_the_first_release_saved_of_its_library_opens() {
    let mut run = Run::after(include_str!("../../../tests/saves/v1_logic.wire"), 0)
        .load(include_str!("../../../tests/saves/v1_logic.save"))
        .unwrap();
    let prints = ["open at 60t", "up at 70t", "both at 80t", "arrived at 90t", "cleared at 100t"];
    assert_eq!(run.tick(80).prints, prints);
}
