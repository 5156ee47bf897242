//! The options and the report of [`verify`].

use crate::Level;
use crate::api::Result;
pub use crate::unmodelled::Description as Unmodelled;
pub use crate::verify::{
    Finding, Growth, Kind, Options, Progress, Reduction, Report, Step, Verdict, Win,
};

/// Tries everything that a player can do. It fails only if one of [`Options::goals`] has errors.
///
/// `should_stop` is asked many times a second. If it says so, the search ends with what it has.
pub fn verify(
    level: &Level,
    options: &Options,
    mut should_stop: impl FnMut(Progress) -> bool,
) -> Result<Report> {
    Ok(level.build.verify(options, &mut should_stop)?)
}
