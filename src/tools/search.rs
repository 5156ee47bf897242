//! The options and the report of [`verify`].

use crate::Level;
use crate::api::Result;
use crate::build::{Build, SourceErrors};
pub use crate::unmodelled::Description as Unmodelled;
use crate::verify as search;
pub use crate::verify::{Finding, Growth, Kind, Progress, Reduction, Report, Step, Verdict, Win};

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
    /// Without one there is a default, and the search also ends at a value that keeps growing.
    pub max_states: Option<usize>,
    /// In bytes.
    pub max_memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        let search::Options { grain, reduction, max_states, max_memory, .. } = Default::default();
        Self { goals: vec![], grain, reduction, max_states, max_memory }
    }
}

/// Tries everything that a player can do. It fails only if one of [`Options::goals`] has errors.
///
/// `should_stop` is asked many times a second. If it says so, the search ends with what it has.
pub fn verify(
    level: &Level,
    options: &Options,
    mut should_stop: impl FnMut(Progress) -> bool,
) -> Result<Report> {
    Ok(level.build().clone().verify(options, &mut should_stop)?)
}

impl Build {
    /// The goals are compiled into the level.
    pub(crate) fn verify(
        &mut self,
        options: &Options,
        should_stop: &mut dyn FnMut(Progress) -> bool,
    ) -> std::result::Result<Report, SourceErrors> {
        let (level, limits) = (&mut self.level, self.config.load.limits.clone());
        let goals = options.goals.iter().map(|text| search::goal(level, text, &limits));
        let options = search::Options {
            goals: goals
                .collect::<std::result::Result<_, _>>()
                .map_err(|errors| SourceErrors { sources: level.sources.clone(), errors })?,
            grain: options.grain.max(1),
            reduction: options.reduction,
            max_states: options.max_states,
            max_memory: options.max_memory,
            limits,
        };
        Ok(search::verify(level, &options, should_stop))
    }
}
