//! `door-stays-shut`: a rotating door that starts open closes once, and never opens again.
//!
//! The game loses its open angle when it swaps the two ends. The door still fires as if it moved.

use super::Context;
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, .. }: Context, found: &mut Vec<Diagnostic>) {
    for door in level.entities_with(Trait::StaysShut) {
        let is_meant = level.number_named(door, "wait") < 0 && !level.has(door, Trait::Toggles);
        if !is_meant {
            let at = level.span_named(door, "spawnflags");
            let fact = "starts open, so once it has closed it never opens again";
            let hint = "draw it in the open position, clear spawnflag 1 and reverse its direction";
            found.push(level.warning("door-stays-shut", at, door, fact).hint(hint));
        }
    }
}
