//! `door-stays-shut`: a rotating door that starts open closes once, and never opens again.
//!
//! The game loses its open angle when it swaps the two ends. The door still fires as if it moved.

use crate::lint::{Level, Wiring};
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let is_meant_to_stay =
        |door| level.number_named(door, "wait") < 0 && !level.has(door, Trait::Toggles);
    let warn = |door| {
        let message = format!(
            "{} starts open, so once it has closed it never opens again",
            level.describe(door)
        );
        Diagnostic::warning("door-stays-shut", level.span_named(door, "spawnflags"), message)
            .hint("draw it in the open position, clear spawnflag 1 and reverse its direction")
    };
    level
        .entities()
        .filter(|&door| level.has(door, Trait::StaysShut) && !is_meant_to_stay(door))
        .map(warn)
        .collect()
}
