//! Rows in the tools. Most compare a row with the same entities written out.

use crate::support::{call, folder_with};

const TORCH: &str = "class Torch {
    lit: bool
    output OnLit
    action Light if !lit { lit = true; emit OnLit }
}\n";

const CHAIN: &str = "
entity torch[i in 0..4]: Torch { OnLit if i < 3 -> torch[i + 1].Light }
entity decor[i in 0..40]: Torch { OnLit { if let next = decor.get(i + 1) { fire next.Light } } }
goal lit: torch[1].lit\n";

fn run(level: &str, args: &str, input: &str) -> (i32, String) {
    let folder = folder_with(&[("level.wire", &format!("{TORCH}{level}"))]);
    let (status, out, errors) = call(&folder, args, input);
    (status, out + &errors)
}

#[test]
fn a_search_keeps_only_the_members_that_matter() {
    // Of the 44 keys, only the one in the goal is ever read.
    let lamp = "class Lamp { lit: bool; output OnLit; action Light { lit = true; emit OnLit } }";
    let level = format!("{lamp}{}", CHAIN.replace("Torch", "Lamp"));
    let (status, report) = run(&level, "verify level.wire", "");
    assert_eq!(status, 0, "{report}");
    assert!(report.contains("proved: 2 states"), "{report}");
}

#[test]
fn a_finding_is_replayed_with_the_members_names() {
    let level = "entity torch[i in 0..3]: Torch\ninvariant dark: !torch[2].lit";
    let (status, report) = run(level, "verify level.wire", "");
    assert_eq!(status, 1, "{report}");
    assert!(report.contains("do torch[2].Light"), "{report}");
}

#[test]
fn each_member_is_wired_to_its_neighbour_alone() {
    let (_, wires) =
        run(CHAIN, "repl level.wire", "wires torch[2]\nwires torch[3]\nwires decor[39]\n");
    let arrows =
        Vec::from_iter(wires.lines().filter_map(|line| Some(line.split_once(" (")?.0.trim())));
    let to_last = "torch[2].OnLit -> torch[3].Light";
    let expected = [
        "torch[1].OnLit -> torch[2].Light",
        to_last,
        to_last,
        "decor[38].OnLit -> decor[39].Light",
    ];
    assert_eq!(arrows, expected, "{wires}");
    let (status, lints) = run(CHAIN, "check level.wire", "");
    assert!(status == 0 && !lints.contains("warning"), "{lints}");
}

#[test]
fn whynot_quotes_a_test_of_membership() {
    let level = "enum Room { Hall, Crypt, Tower }
        flag here: Room = Hall
        flag seen: list<Room>
        action Go(to: Room) { here = to }
        action Look { seen.push(here) }
        action Pray if here in [Crypt, Tower] && Hall in seen { }";
    let (_, answer) = run(level, "repl level.wire", "whynot Pray\n");
    let reasons =
        "`here in [Crypt, Tower]` is false, `Hall in seen` is false (here is Hall, seen is [])";
    assert!(answer.contains(reasons) && answer.contains("`do Go(Tower)`"), "{answer}");
    assert!(!answer.contains("Go(Hall)"), "{answer}");
}

#[test]
fn the_prompt_lists_the_actions_of_members_as_they_are_typed() {
    let level = "entity torch[i in 0..2]: Torch\naction Take(t: Torch) if t.lit { }";
    let (_, said) = run(level, "repl level.wire", "do torch[1].Light\ndo\n");
    assert!(said.ends_with("Take(torch[1])\ntorch[0].Light\n"), "{said}");
}

#[test]
fn a_scenario_names_members() {
    let level = format!("{TORCH}{CHAIN}");
    let scenario = "level: level.wire\nsteps:\n  - do: torch[2].Light\n  - fire: decor[38].Light\n  \
                    - expect: torch[3].lit && !torch[1].lit && decor[39].lit\n";
    let folder = folder_with(&[("level.wire", &level), ("row.test.yaml", scenario)]);
    let (status, out, errors) = call(&folder, "test row.test.yaml", "");
    assert_eq!(status, 0, "{out}{errors}");
}

#[test]
fn a_row_may_fill_the_limit_on_entities_and_no_more() {
    // `world` is one.
    let check = |level| run(level, "check level.wire --limit entities=10", "");
    assert_eq!(check("entity t[i in 0..9]").0, 0);
    assert_eq!(check("entity t[i in 0..3] { entity p[k in 0..2] }").0, 0);
    for (level, message) in [
        ("entity t[i in 0..10]", "the level has 11 entities, and the limit is 10"),
        ("entity t[i in 0..9]\nentity last", "the level has 11 entities"),
        ("entity t[i in 0..3] { entity p[k in 0..3] }", "the level has 13 entities"),
        ("class C { entity p[k in 0..10] }", "one `C` with its parts is 11 entities"),
        ("entity t[i in -9223372036854775808..=9223372036854775807]", "has 18446744073709551616"),
    ] {
        let (status, errors) = check(level);
        assert!(status != 0 && errors.contains(message), "{level}: {errors}");
    }
}
