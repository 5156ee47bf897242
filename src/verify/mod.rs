//! Tries everything that a player can do, to prove that no goal is ever out of reach.
//!
//! [`slice`] finds what can matter. [`search`] lists the states, each a packed snapshot of only
//! that, and [`goals`] judges them. If they are too many, [`sets`] takes over. [`replay`] and [`walks`] check all this on the whole level.

mod caveats;
mod chooser;
mod codec;
mod commands;
mod cores;
mod doubts;
mod findings;
mod goals;
mod keys;
mod memo;
mod methods;
mod model;
mod property;
mod replay;
mod report;
mod rules;
mod runner;
mod search;
mod sets;
mod slice;
mod solve;
mod stuck;
#[cfg(test)]
mod tests;
mod walks;

pub use property::{condition_text, goal};
pub use report::{Finding, Growth, Kind, Report, Step, Verdict, Win};
use serde::Serialize;
use slice::Slice;
pub use slice::dependences;
pub use solve::{Outlook, Prospect};

use crate::build::{Build, SourceErrors};
use crate::compile::Level;
use crate::flow::Scope;
use crate::limits::Limits;
use crate::program::{FnId, Property};
use crate::runtime::World;
use crate::syntax::FileKind;

/// What to search for, and how far. Start from [`Options::default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Conditions in Wire, or names of the level's goals. If there are any, they replace the
    /// level's own, and the search keeps to what can affect them.
    pub goals: Vec<String>,
    /// The ticks that pass in one step. Zero counts as one.
    pub grain: u64,
    /// What the search may leave out.
    pub reduction: Reduction,
    /// With one, the states are only listed. Without one there is a default, and a list also ends at
    /// a value that keeps growing.
    pub max_states: Option<usize>,
    /// In bytes.
    pub max_memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            goals: vec![],
            grain: 1,
            reduction: Reduction::Auto,
            max_states: None,
            max_memory: 1 << 30,
        }
    }
}

/// What a search may leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Reduction {
    /// Try `slice`, and then `sets` if the states are too many to list
    Auto,
    /// List the states, less what cannot affect a goal, an invariant, a guard or a fault
    Slice,
    /// Leave out the same, and search sets of states, with times as ranges
    Sets,
    /// Search the whole level
    None,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The states whose steps have been tried.
    pub explored: usize,
    /// All states so far.
    pub found: usize,
    /// In bytes.
    pub memory: usize,
}

impl Build {
    /// The goals are compiled into a copy of the level.
    pub(crate) fn search<T>(
        &self,
        options: &Options,
        run: impl FnOnce(Task) -> T,
    ) -> Result<T, SourceErrors> {
        let (mut level, limits) =
            (std::borrow::Cow::Borrowed(&self.level), &self.config.options.limits);
        let goals = options.goals.iter().map(|text| property::goal(level.to_mut(), text, limits));
        let goals = Result::<Vec<_>, _>::from_iter(goals)
            .map_err(|errors| SourceErrors { sources: level.sources.clone(), errors })?;
        Ok(run(Task::new(&level, limits, &goals, options)))
    }
}

/// A level, and what is to be proved of it.
pub struct Task<'a> {
    level: &'a Level,
    limits: &'a Limits,
    options: &'a Options,
    goals: &'a [Property],
    /// The conditions of the goals, then those of the invariants.
    properties: Vec<FnId>,
    has_map: bool,
    /// Play goes on from this, and not from a load.
    start: Option<&'a World>,
}

impl<'a> Task<'a> {
    /// If any goals are `given`, they replace the level's own.
    pub fn new(
        level: &'a Level,
        limits: &'a Limits,
        given: &'a [Property],
        options: &'a Options,
    ) -> Self {
        let schema = &level.program.schema;
        let goals = if given.is_empty() { &schema.goals } else { given };
        let properties =
            goals.iter().chain(&schema.invariants).map(|found| found.condition).collect();
        let has_map = level.sources.files().any(|file| file.1.kind == FileKind::Map);
        Self { level, limits, options, goals, properties, has_map, start: None }
    }

    /// `should_stop` is asked many times a second.
    pub fn run(&self, should_stop: &mut dyn FnMut(Progress) -> bool) -> Report {
        let mut report = self.explore(should_stop);
        doubts::raise(self, &mut report);
        report
    }

    fn slice(&self) -> Option<Slice> {
        let is_focused =
            !self.options.goals.is_empty() || self.has_map && !self.properties.is_empty();
        Slice::new(self.level, &self.properties, is_focused, self.scope())
    }

    /// Nearly every class of a game might fault, for all that can be shown. To keep them all would
    /// be to search the whole map, whatever the goal.
    fn scope(&self) -> Scope<'a> {
        let has_libraries = !self.has_map || self.properties.is_empty();
        Scope { limits: self.limits, has_libraries }
    }
}
