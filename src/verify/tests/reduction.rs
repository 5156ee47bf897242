//! A slice gives the verdict of the whole level.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::levels::{Grammar, RELAYS, TANGLES};
use super::{MOST_STATES, length, level_count, shortest};
use crate::check::tree::ExprKind;
use crate::compile::Level;
use crate::compile::tests::level;
use crate::flow::mutation;
use crate::limits::{Limit, Limits};
use crate::runtime::snapshot::Clock;
use crate::syntax::{FileKind, Sources};
use crate::verify::report::Kind;
use crate::verify::slice::Slice;
use crate::verify::{Options, Reduction, Report, Task, Verdict};

/// The generated levels stop reading `now` before this tick.
const LATE: i64 = 8;

/// A search that keeps the tick itself would never end.
pub fn ending(mut slice: Slice) -> Slice {
    if slice.plan.clock == Clock::EXACT {
        slice.plan.clock.horizon = LATE;
    }
    slice
}

/// A level asks for lower ones with `// small limits`, or as in `// limit entities 6`.
fn limits_for(source: &str) -> Limits {
    let mut limits = Limits::default();
    if source.contains("// small limits") {
        (limits.entities, limits.pending_fires, limits.waiting_handlers) = (12, 6, 8);
        (limits.wires, limits.contacts, limits.list_size, limits.string_size) = (6, 1, 6, 24);
        (limits.chain_depth, limits.steps_per_tick) = (6, 2000);
    }
    for line in source.lines().filter_map(|line| line.strip_prefix("// limit ")) {
        let (name, most) = line.split_once(' ').unwrap();
        limits.set(Limit::named(name).unwrap(), most.parse().unwrap());
    }
    limits
}

pub struct Case {
    pub source: String,
    pub level: Level,
    limits: Limits,
    options: Options,
    /// Whether it is searched as a map would be, with its own code in the place of the game's.
    pub is_library: bool,
    pub whole: Report,
}

impl Case {
    fn new(source: String, is_focused: bool) -> Self {
        Self::up_to(source, is_focused, MOST_STATES)
    }

    pub fn up_to(source: String, is_focused: bool, most_states: usize) -> Self {
        let (mut level, is_library) = (level(&source), source.contains("// as a library"));
        if is_library {
            let mut sources = Sources::default();
            sources.add("test.wire", FileKind::Library, source.as_str().into());
            level.sources = sources;
        }
        let limits = limits_for(&source);
        let names = level.program.schema.goals.iter().map(|goal| goal.name.clone());
        let goals = if is_focused { names.collect() } else { vec![] };
        let options = Options { goals, max_states: Some(most_states), ..Options::default() };
        let task = Task::new(&level, &limits, &[], &options);
        // A level that reads `now` for ever can be listed only by its slice.
        let slice = source.contains("// for ever").then(|| task.slice()).flatten();
        let slice = slice.unwrap_or_else(|| ending(Slice::whole(level.code(), &limits)));
        let whole = task.search(&slice, Reduction::None, &mut |_| false);
        let whole = whole.unwrap_or_else(|_| panic!("the whole level diverges:\n{source}"));
        Self { source, level, limits, options, is_library, whole }
    }

    pub fn is_whole(&self) -> bool {
        self.whole.reasons.is_empty()
    }

    pub fn task(&self) -> Task<'_> {
        Task {
            has_map: self.is_library,
            ..Task::new(&self.level, &self.limits, &[], &self.options)
        }
    }

    /// The search that a user gets would go on to the whole level if the slice diverged.
    fn check(&self) -> Result<(), String> {
        let task = self.task();
        let Some(slice) = task.slice().map(ending) else { return Ok(()) };
        let reduced = task.search(&slice, Reduction::Slice, &mut |_| false);
        let reduced = reduced.map_err(|_| "the slice diverges")?;
        let summary = |report: &Report| {
            let wins = Vec::from_iter(report.wins.iter().map(|win| length(&win.steps)));
            let is_sought = |kind| kind != Kind::Fault || !self.is_library;
            let findings = report.findings.iter().filter(|found| is_sought(found.kind));
            let lines = BTreeSet::from_iter(findings.map(|found| found.line));
            let shortest =
                Vec::from_iter(shortest(report).into_iter().filter(|it| is_sought(it.0)));
            (report.reasons.is_empty(), shortest, wins, lines)
        };
        let agrees = if self.is_whole() {
            summary(&reduced) == summary(&self.whole)
        } else {
            self.is_library
                || self.whole.verdict != Verdict::Violated
                || reduced.verdict != Verdict::Proved
        };
        if agrees { Ok(()) } else { Err(format!("reduced:\n{reduced}")) }
    }
}

fn sources() -> impl Iterator<Item = String> {
    let (relays, tangles) = (Grammar::new(RELAYS), Grammar::new(TANGLES));
    (0..).map(move |seed| if seed % 15 == 14 { tangles.level(seed) } else { relays.level(seed) })
}

/// The witnesses, and then as many as it takes for this number to be searched to their end.
pub fn cases(mut left: usize) -> impl Iterator<Item = Case> {
    // A level can be left or entered on any tick, so a campaign would read `now` after `LATE`.
    let is_listable =
        |source: &String| !(source.contains("leave ") && source.contains("flag late"));
    let all = sources().enumerate().filter(move |(_, source)| is_listable(source));
    let all = all.map(|(index, source)| Case::new(source, index % 2 == 0));
    let witnesses = include_str!("witnesses.txt").split("\n\n").skip(1);
    let witnesses = witnesses.flat_map(|it| [true, false].map(|focus| Case::new(it.into(), focus)));
    let relays = Grammar::new(RELAYS);
    let games = (0..left as u64 / 5).map(move |seed| (relays.level_from("game", seed), seed));
    let games = games.filter(move |(source, _)| is_listable(source));
    let games = games.map(|(source, seed)| Case::new(source, seed % 2 == 0));
    witnesses.chain(games).chain(all.take_while(move |case| {
        let goes_on = left > 0;
        left -= usize::from(goes_on && case.is_whole());
        goes_on
    }))
}

#[test]
fn a_slice_gives_the_verdict_of_the_whole_level() {
    let failure = |case: Case| {
        Some(format!("{}\n{}\nwhole:\n{}", case.source, case.check().err()?, case.whole))
    };
    let failures = Vec::from_iter(cases(level_count(200)).filter_map(failure).take(5));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// The names of an enum's variants, from its source.
fn variants(source: &'static str, name: &str) -> impl Iterator<Item = &'static str> {
    let body =
        source.split(&format!("pub enum {name} {{")).nth(1).unwrap().split("\n}").next().unwrap();
    let words =
        body.lines().filter_map(|line| line.strip_prefix("    ")?.split([' ', '(', ',']).next());
    words.filter(|word| word.starts_with(char::is_uppercase))
}

#[test]
fn the_levels_use_every_construct() {
    let kinds = variants(include_str!("../../check/tree.rs"), "ExprKind");
    let mut unused =
        BTreeSet::from_iter(kinds.chain(variants(
            include_str!("../../../crates/vm/src/program/intrinsic.rs"),
            "Intrinsic",
        )));
    // One is never compiled, and only a command can have the other.
    unused.retain(|&kind| kind != "Error" && kind != "ById");
    let mut seen = FxHashSet::default();
    for source in sources().take(5000) {
        for body in level(&source).bodies {
            body.code.walk(&mut |expr| {
                let op =
                    if let ExprKind::Intrinsic { op, .. } = expr.kind { Some(op) } else { None };
                if !seen.insert((std::mem::discriminant(&expr.kind), op)) {
                    return;
                }
                let shown = match &expr.kind {
                    ExprKind::Intrinsic { op, .. } => format!("{op:?} Intrinsic"),
                    kind => format!("{kind:?}").split([' ', '(']).next().unwrap().into(),
                };
                for name in shown.split(' ') {
                    unused.remove(name);
                }
            });
        }
        if unused.is_empty() {
            return;
        }
    }
    panic!("no level uses {unused:?}");
}

#[test]
#[ignore = "it takes minutes, so .ci/run runs it"]
fn deleting_any_rule_of_the_analysis_makes_a_slice_wrong() {
    let (mut used, mut needed) = (BTreeSet::new(), BTreeSet::new());
    let only = std::env::var("ONLY").unwrap_or_default();
    for case in cases(level_count(5000)) {
        let mut rules =
            mutation::rules_used(|| assert_eq!(case.check(), Ok(()), "{}", case.source));
        rules.retain(|rule| rule.to_string().contains(&only));
        let has_slice = case.task().slice().is_some();
        // To give up on a level that has a slice is wrong too, though it is safe.
        let goes_wrong = || case.check().is_err() || has_slice && case.task().slice().is_none();
        for &rule in &rules {
            if !needed.contains(&rule) && mutation::without(rule, goes_wrong) {
                needed.insert(rule);
            }
        }
        used.extend(rules);
    }
    let idle = Vec::from_iter(used.difference(&needed).map(|rule| rule.to_string()));
    println!("{} rules", used.len());
    assert!(idle.is_empty(), "no level needs these rules:\n{}", idle.join("\n"));
}
