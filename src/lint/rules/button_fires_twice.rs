//! `button-fires-twice`: a toggle button that is touched fires twice on its way out.
//!
//! The game fires once at the touch, and again when the button arrives.

use super::Context;
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    for button in level.entities_with(Trait::FiresTwice) {
        let stays_in = level.number_named(button, "wait") == -i64::from(level.schema.tickrate);
        if !stays_in {
            let at = level.span_named(button, "spawnflags");
            let fact = "toggles by touch, so it fires twice on its way out";
            let hint = "clear spawnflag 256, or use a trigger_multiple";
            found.push(level.warning("button-fires-twice", at, button, fact).hint(hint));
        }
    }
}
