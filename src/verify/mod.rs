//! Tries everything that a player can do, to prove that no goal is ever out of reach.
//!
//! [`slice`] finds what can matter. [`search`] lists the states, each a packed snapshot of only
//! that, and [`goals`] judges them. [`replay`] plays each finding on the whole level.

mod caveats;
mod codec;
mod dice;
mod findings;
mod goals;
mod keys;
mod memo;
mod model;
mod property;
mod replay;
mod report;
mod rules;
mod runner;
mod search;
mod slice;
mod stuck;
#[cfg(test)]
mod tests;

pub use property::{condition_text, goal};
pub use report::{Report, Verdict};

use crate::level::Level;
use crate::limits::Limits;
use crate::program::Property;
use crate::syntax::FileKind;

#[derive(Clone, Debug)]
pub struct Options {
    /// If there are any, they replace the level's own, and the search keeps to what can affect them.
    pub goals: Vec<Property>,
    /// The ticks that pass in one step.
    pub grain: u64,
    /// Without one there is a default, and the search also ends at a value that keeps growing.
    pub max_states: Option<usize>,
    /// In bytes.
    pub max_memory: usize,
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            goals: vec![],
            grain: 1,
            max_states: None,
            max_memory: 1 << 30,
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub explored: usize,
    pub found: usize,
    pub memory: usize,
}

/// `should_stop` is asked many times a second.
pub fn verify(
    level: &Level,
    options: &Options,
    should_stop: &mut dyn FnMut(Progress) -> bool,
) -> Report {
    let (program, schema) = (&level.program, &level.program.schema);
    let goals = if options.goals.is_empty() { &schema.goals } else { &options.goals };
    let properties =
        Vec::from_iter(goals.iter().chain(&schema.invariants).map(|found| found.condition));
    let has_map = level.sources.files().any(|file| file.1.kind == FileKind::Map);
    let is_focused = !options.goals.is_empty() || has_map && !properties.is_empty();
    let slice = slice::Slice::new(level.code(), &properties, is_focused, &options.limits)
        .unwrap_or_else(|| slice::Slice::whole(level.code(), &options.limits));
    let rules = rules::Rules {
        level,
        program,
        slice: &slice,
        limits: &options.limits,
        properties: &properties,
        grain: options.grain,
        player: schema.player(),
    };
    let mut report = Report::inconclusive(caveats::assumptions(&rules));
    match runner::Runner::new(&rules) {
        Ok(runner) => explore(model::Model::new(runner), goals, options, should_stop, &mut report),
        Err(failure) => report.reasons.push(failure),
    }
    report
}

fn explore(
    mut model: model::Model,
    goals: &[Property],
    options: &Options,
    should_stop: &mut dyn FnMut(Progress) -> bool,
    report: &mut Report,
) {
    let survey = search::search(&mut model, goals.len(), options, should_stop);
    report.states = survey.keys.len();
    report.grew = caveats::growth(&model.runner, &survey);
    report.reasons = caveats::reasons(model.runner.rules, &survey);
    let results = findings::results(&mut model.runner, &survey, goals);
    (report.findings, report.stuck_states) = (results.findings, results.stuck_states);
    if results.has_diverged {
        let reason = "a path did not replay on the whole level, so something that was left out faults or overflows";
        report.reasons.push(reason.into());
    } else {
        report.wins = results.wins;
    }
    if !report.findings.is_empty() {
        report.verdict = Verdict::Violated;
    } else if report.reasons.is_empty() {
        report.verdict = Verdict::Proved;
    }
}
