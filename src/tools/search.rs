//! The options and the results of [`verify`] and [`solve`].

use crate::api::Result;
pub use crate::unmodelled::Description as Unmodelled;
pub use crate::verify::{
    Finding, Growth, Kind, Options, Outlook, Progress, Prospect, Reduction, Report, Step, Verdict,
    Win,
};
use crate::{Level, Simulation};

/// Tries everything that a player can do. It fails only if one of [`Options::goals`] has errors.
///
/// `should_stop` is asked many times a second. If it says so, the search ends with what it has.
pub fn verify(
    level: &Level,
    options: &Options,
    mut should_stop: impl FnMut(Progress) -> bool,
) -> Result<Report> {
    Ok(level.build.search(options, |task| task.run(&mut should_stop))?)
}

/// Says of each goal whether it can still be reached from a simulation's present state, and how.
///
/// The simulation is left as it is, and its host is not asked: every result of a `host fn` is tried.
pub fn solve<G>(
    simulation: &Simulation<G>,
    options: &Options,
    mut should_stop: impl FnMut(Progress) -> bool,
) -> Result<Vec<Outlook>> {
    let build = &simulation.level().build;
    Ok(build.search(options, |task| task.solve(&simulation.world, &mut should_stop))?)
}
