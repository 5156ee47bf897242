//! `button-fires-twice`: a toggle button that is touched fires twice on its way out.
//!
//! The game fires once at the touch, and again when the button arrives.

use crate::lint::{Level, Wiring};
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, _: &Wiring) -> Vec<Diagnostic> {
    let stays_in = |button| level.number_named(button, "wait") == -i64::from(level.schema.tickrate);
    let warn = |button| {
        let message = format!(
            "{} toggles by touch, so it fires twice on its way out",
            level.describe(button)
        );
        Diagnostic::warning("button-fires-twice", level.span_named(button, "spawnflags"), message)
            .hint("clear spawnflag 256, or use a trigger_multiple")
    };
    level
        .entities()
        .filter(|&button| level.has(button, Trait::FiresTwice) && !stays_in(button))
        .map(warn)
        .collect()
}
