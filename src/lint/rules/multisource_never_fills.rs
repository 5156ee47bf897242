//! `never-fills`: a multisource has an input that never fires it, and so stays locked.
//!
//! Every entity whose `target` names it is an input, even one that only changes or follows its target.

use rustc_hash::FxHashSet;

use super::Context;
use super::multisource_stranger::{inputs_by_name, why_unknown};
use crate::program::Trait;
use crate::syntax::Diagnostic;

pub(super) fn check(Context { level, wiring, senders, .. }: Context, found: &mut Vec<Diagnostic>) {
    let mut inputs = inputs_by_name(level, wiring);
    for gate in level.entities_with(Trait::Gate) {
        let Some(name) = level.name(gate) else { continue };
        let Some(mut inputs) = inputs.remove(name) else { continue };
        let fires = || senders.fires.get(name).into_iter().flatten();
        // A stranger stands in for the last input.
        if fires().any(|&link| why_unknown(level, link, name).is_some()) {
            inputs.pop();
        }
        let firing: FxHashSet<_> = fires().map(|link| link.source).collect();
        inputs.retain(|&it| !firing.contains(&it) && level.is_stock(it) && !senders.is_changed(it));
        let Some(&silent) = inputs.first() else { continue };
        let (input, at) = (level.describe(silent), level.span_named(silent, "target"));
        let fact = format!("stays locked: {input} is one of its inputs, and never fires it");
        let hint = "every entity whose `target` names a multisource is an input of it";
        found.push(level.warning("never-fills", at, gate, &fact).hint(hint));
    }
}
