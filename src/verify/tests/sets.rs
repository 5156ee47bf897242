//! A search of sets may leave a question open, but whatever it answers is what the whole level does.

use super::level_count;
use super::levels::{CLOCKS, Grammar, TANGLES};
use super::reduction::{Case, cases, ending};
use crate::verify::report::{Finding, Kind};
use crate::verify::sets::Halt;
use crate::verify::{Prospect, Verdict};

/// A level that takes more is left open.
const EFFORT: u64 = 1_000_000;
const MOST_STATES: usize = 3000;

/// The verdict, or else how it is wrong.
fn check(case: &Case) -> Result<Verdict, String> {
    let (task, whole) = (case.task(), &case.whole);
    let Some(slice) = task.slice().map(ending) else { return Ok(Verdict::Inconclusive) };
    let (report, halt) = task.search_sets(&slice, EFFORT, &mut |_| false);
    let is_real = |found: &Finding| {
        whole.findings.iter().any(|real| (real.kind, real.line) == (found.kind, found.line))
    };
    let is_sought = |found: &Finding| found.kind != Kind::Fault || !case.is_library;
    let is_right = !matches!(halt, Some(Halt::Diverged))
        && report.findings.iter().all(is_real)
        && report.wins.iter().all(|win| whole.wins.iter().any(|real| real.name == win.name))
        && (report.verdict != Verdict::Proved || !whole.findings.iter().any(is_sought))
        && (!report.reasons.is_empty() || report.wins.len() == whole.wins.len());
    let shown = || format!("{}\nsets:\n{report}\nwhole:\n{whole}", case.source);
    if is_right { Ok(report.verdict) } else { Err(shown()) }
}

/// How many were proved, violated and left open.
fn check_all(cases: impl Iterator<Item = Case>) -> [usize; 3] {
    let (mut counts, mut failures) = ([0; 3], vec![]);
    for case in cases.filter(Case::is_whole) {
        match check(&case) {
            Ok(verdict) => counts[verdict as usize] += 1,
            Err(failure) => failures.push(failure),
        }
    }
    failures.sort_by_key(String::len);
    assert!(
        failures.is_empty(),
        "{} in all:\n{}",
        failures.len(),
        failures[..failures.len().min(3)].join("\n\n")
    );
    println!("{counts:?}");
    counts
}

fn generated(grammar: &'static str, count: usize) -> impl Iterator<Item = Case> {
    let grammar = Grammar::new(grammar);
    (0..count as u64).map(move |seed| Case::up_to(grammar.level(seed), false, MOST_STATES))
}

#[test]
fn verdicts_that_turn_on_timing_are_those_of_the_whole_level() {
    let [proved, violated, open] = check_all(generated(CLOCKS, level_count(200) / 4));
    assert!(proved.min(violated) > 3 * open, "{proved} proved, {violated} violated, {open} open");
}

#[test]
fn every_construct_gives_the_verdict_of_the_whole_level() {
    let tangles = generated(TANGLES, level_count(200) / 20);
    let [proved, violated, open] = check_all(cases(level_count(200) / 2).chain(tangles));
    assert!(proved + violated > open, "{proved} proved, {violated} violated, {open} open");
}

#[test]
fn levels_that_need_a_rare_rule_are_decided_as_the_whole_level_is() {
    for source in include_str!("sets.txt").split("\n\n").skip(1) {
        let case = Case::up_to(source.into(), false, MOST_STATES);
        assert!(case.is_whole(), "{source}");
        assert_eq!(check(&case), Ok(case.whole.verdict), "{source}");
    }
}

#[test]
fn a_library_that_reads_an_entity_just_removed_is_left_open() {
    let placed = "entity victim { n: int = 1 }
        action Arm if code == 6 && !armed { armed = true; remove victim }
        when armed { seen = victim.n }";
    let new = "class Imp { n: int = 1 }; flag go
        action Arm if code == 6 && !armed {
            armed = true; let imp = spawn Imp { }; remove imp; wait until go; seen = imp.n
        }
        when armed { go = true }";
    for removal in [placed, new] {
        let source = format!(
            "// as a library
            flag code: int; flag armed; flag seen: int
            action Key(n: 0..9) if code < 6 {{ if n == 7 {{ code += 1 }} else {{ code = 0 }} }}
            invariant blind: seen == 0
            {removal}"
        );
        let case = Case::up_to(source, false, MOST_STATES);
        let verdicts = (case.whole.verdict, check(&case));
        assert_eq!(verdicts, (Verdict::Violated, Ok(Verdict::Inconclusive)), "{removal}");
    }
}

#[test]
fn a_fault_that_only_the_sets_have_is_not_called_a_bug() {
    let source = "entity victim { n: int = 1 }; flag armed; flag seen: int
        action Arm if !armed { armed = true; remove victim }
        when armed { seen = victim.n }
        goal read: seen == 1";
    let case = Case::up_to(source.into(), false, MOST_STATES);
    assert_eq!((case.whole.verdict, check(&case)), (Verdict::Proved, Ok(Verdict::Inconclusive)));
}

#[test]
fn a_goal_is_lost_just_where_a_softlock_ends() {
    let source = "flag key = true; flag out\n\
        action Drop if key { key = false }\n\
        action Leave if key { out = true }\n\
        goal escape: out";
    let case = Case::up_to(source.into(), false, MOST_STATES);
    let (task, program) = (case.task(), &case.level.program);
    let slice = task.slice().unwrap();
    let (rules, mut lengths) = (task.rules(&slice), vec![]);
    let mut world = rules.load(&mut rules.chooser(vec![]));
    for _ in 0..2 {
        lengths.push(match &task.solve(&world, &mut |_| false)[0].prospect {
            Prospect::Winnable(win) => Some(win.steps.len()),
            Prospect::Lost => None,
            Prospect::Unknown(reasons) => panic!("{reasons:?}"),
        });
        let (this, drop) = (
            crate::runtime::Handle::WORLD,
            world.choices(program, crate::runtime::Handle::WORLD)[0].input,
        );
        rules.act(&mut world, this, drop, &[], &mut rules.chooser(vec![]));
    }
    assert_eq!(lengths, [Some(1), None]);
}
