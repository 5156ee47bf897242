//! `never-fills`: a multisource has an input that never fires it, and so stays locked.
//!
//! Every entity whose `target` names it is an input, even one that only changes or follows its target.

use rustc_hash::FxHashSet;

use super::multisource_stranger::{estrangement, inputs_by_name};
use crate::lint::senders::Senders;
use crate::lint::{Level, Wiring};
use crate::program::{PlacedId, Trait};
use crate::syntax::Diagnostic;

pub(super) fn check(level: Level, wiring: &Wiring, senders: &Senders) -> Vec<Diagnostic> {
    let (mut inputs, mut incoming) = (inputs_by_name(level, wiring), wiring.fires_by_name(level));
    let warn = |gate: PlacedId| {
        let name = level.name(gate)?;
        let (mut inputs, fires) = (inputs.remove(name)?, incoming.remove(name).unwrap_or_default());
        // A stranger stands in for the last input.
        if fires.iter().any(|&link| estrangement(level, link, name).is_some()) {
            inputs.pop();
        }
        let firing: FxHashSet<_> = fires.iter().map(|link| link.source).collect();
        let is_mute = |&input: &PlacedId| {
            !firing.contains(&input) && level.is_stock(input) && !senders.is_changed(input)
        };
        let mute = inputs.into_iter().find(is_mute)?;
        let (gate, input) = (level.describe(gate), level.describe(mute));
        let message =
            format!("{gate} stays locked: {input} is one of its inputs, and never fires it");
        let warning = Diagnostic::warning("never-fills", level.span_named(mute, "target"), message);
        Some(warning.hint("every entity whose `target` names a multisource is an input of it"))
    };
    level.entities().filter(|&entity| level.has(entity, Trait::Gate)).filter_map(warn).collect()
}
