//! `never-switched`: an entity starts off and is only ever sent Off, or starts on and is only sent On.
//!
//! The usual cause is a relay without a `triggerstate`, which sends Off. Each name is reported once.

use rustc_hash::FxHashSet;

use super::Context;
use crate::lint::senders::Mode;
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let first_mode = |entity: PlacedId| {
        let starts = [(Trait::StartsOff, Mode::Off), (Trait::StartsOn, Mode::On)];
        starts.into_iter().find(|&(start, _)| level.has(entity, start)).map(|(_, mode)| mode)
    };
    let mut judged = FxHashSet::default();
    for entity in level.entities() {
        let (Some(name), Some(mode)) = (level.name(entity), first_mode(entity)) else { continue };
        let Some(fires @ [sender, ..]) = senders.of(entity) else { continue };
        if !judged.insert((name, mode)) || fires.iter().any(|&link| senders.mode(link) != mode) {
            continue;
        }
        // What is on is seen to work, and the fire may be meant for another of its name.
        if mode == Mode::On && !wiring.named(name).all(|other| first_mode(other) == Some(mode)) {
            continue;
        }
        let (state, sent, other) =
            if mode == Mode::Off { ("off", "Off", "On") } else { ("on", "On", "Off") };
        let fact = format!("starts {state}, and is only ever sent {sent}");
        let warning = level
            .warning("never-switched", level.head_of(entity), entity, &fact)
            .hint(format!("have the sender send {other} or Toggle"));
        let note = format!("{} sends {sent}", level.describe(sender.source));
        found.push(warning.note(sender.span, note));
    }
}
