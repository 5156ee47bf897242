//! `never-switched`: an entity starts off and is only ever sent Off, or starts on and is only sent On.
//!
//! The usual cause is a relay without a `triggerstate`, which sends Off. Each name is reported once.

use rustc_hash::FxHashSet;

use crate::lint::senders::{Mode, Senders};
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring, senders: &Senders) -> Vec<Diagnostic> {
    let first_mode = |entity: PlacedId| {
        let starts = [(Trait::StartsOff, Mode::Off), (Trait::StartsOn, Mode::On)];
        starts.into_iter().find(|&(start, _)| level.has(entity, start)).map(|(_, mode)| mode)
    };
    let mut judged = FxHashSet::default();
    let warn = |entity: PlacedId| {
        let (name, mode) = (level.name(entity)?, first_mode(entity)?);
        let fires = senders.of(entity).filter(|_| judged.insert((name, mode)))?;
        let sender =
            fires.first().filter(|_| fires.iter().all(|&link| senders.mode(link) == mode))?;
        // What is on is seen to work, and the fire may be meant for another of its name.
        if mode == Mode::On && !wiring.named(name).all(|other| first_mode(other) == Some(mode)) {
            return None;
        }
        let (state, sent, other) =
            if mode == Mode::Off { ("off", "Off", "On") } else { ("on", "On", "Off") };
        let message =
            format!("{} starts {state}, and is only ever sent {sent}", level.describe(entity));
        let warning = Diagnostic::warning("never-switched", level.head_of(entity), message);
        let note = format!("{} sends {sent}", level.describe(sender.source));
        Some(
            warning.hint(format!("have the sender send {other} or Toggle")).note(sender.span, note),
        )
    };
    level.entities().filter_map(warn).collect()
}
